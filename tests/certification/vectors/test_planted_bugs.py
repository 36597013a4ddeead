"""A sample of the bugs that tools/scripts/verify/inject_bugs.py plants."""

import sys

import pytest

from scripts.verify import inject_bugs
from scripts.verify.certificates.first_failure import find_first_failure
from tokspec.engines.session import start_session


@pytest.mark.parametrize(
    ("bug", "profile", "feature"),
    [
        ("requires model.type", "wordpiece", "pipeline.bert"),
        ("keeps ids in 17 bits", "unigram", "scale.large_vocabulary"),
        ("caches words by Java's hash", "sentencepiece-bpe", "state.cache_keys"),
        ("skips merges that start with #", "byte-level-bpe", "model.BPE.merges"),
        ("keeps words in a JavaScript {}", "byte-level-bpe", "document.strings"),
    ],
)
def test_planted_bug_prevents_certification(groups, bug, profile, feature):
    with start_session(command=[sys.executable, inject_bugs.__file__, "--serve", bug]) as adapter:
        failure = find_first_failure(adapter, profile, groups, likely=[feature])
    assert (failure.group.feature, failure.grades["ids"].outcome != "blocked") == (feature, True)
