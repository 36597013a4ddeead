"""Compare the regex engines with Oniguruma and the oracle."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

import pytest

import tokspec
from tokspec.engines.session import start_session
from tokspec.readers.registry import TOKENIZERS_ORACLE
from tokspec.tokenizer import patterns
from tokspec.tokenizer.components import Pattern
from tokspec.tokenizer.patterns import (
    BacktrackLimitError,
    PatternTooSlowError,
    find_unsupported_syntax,
)

WILD = Path(__file__).parents[3] / "shared" / "wild"
WORDS = r"(?i:'s|'t)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|\s*[\r\n]+|\s+(?!\S)|\s+"


@pytest.fixture
def script():
    """The `compare_regexes` module. Skips the test if the Oniguruma binding is missing."""
    pytest.importorskip("onigurumacffi", reason="it has no wheel for this platform")
    from scripts.verify import compare_regexes

    return compare_regexes


def find_regex_spans(regex, text):
    return patterns.compile_pattern(Pattern("Regex", regex)).find_matches(text)


def validate_regex(directory, regex, slot="pre_tokenizer"):
    """Write a tokenizer with `regex` in the component `slot` to `directory`, and validate it."""
    step = {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
    if slot != "pre_tokenizer":
        step = {"type": "Replace", "pattern": {"Regex": regex}, "content": ""}
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    (directory / "tokenizer.json").write_text(
        json.dumps({"added_tokens": [], slot: step, "model": model})
    )
    (directory / "tokenizer_config.json").write_text(
        '{"tokenizer_class": "PreTrainedTokenizerFast"}'
    )
    return tokspec.validate(directory)


@pytest.mark.parametrize(
    ("kind", "count", "expected_outcome", "min_count"),
    [
        ("random", 1200, "texts matched alike", 3000),
        ("runaway", 12, "texts given up alike", 1),
        ("classes", 20, "texts matched alike", 50),
    ],
)
def test_agrees_with_oniguruma(script, kind, count, expected_outcome, min_count):
    """tokspec's regex engine agrees with Oniguruma on `count` generated cases of `kind`."""
    outcome_counts = Counter(script.KINDS[kind](script.Oniguruma, Random(0), count))
    assert [outcome for outcome in outcome_counts if outcome.startswith(script.DIFFERS)] == []
    assert outcome_counts[expected_outcome] >= min_count


@pytest.mark.oracle
def test_agrees_with_oracle(script):
    """tokspec's regex engine agrees with the tokenizers library on 200 random regexes."""
    with start_session(TOKENIZERS_ORACLE) as oracle:
        outcome_counts = Counter(
            script.compare_random_regexes(partial(script.Oracle, oracle), Random(1), 200)
        )
    assert [outcome for outcome in outcome_counts if outcome.startswith(script.DIFFERS)] == []
    assert outcome_counts["texts matched alike"] > 400


def test_every_public_model_regex_is_supported():
    if not WILD.is_dir():
        pytest.skip("the corpus of public model directories is missing")
    files = (path.read_bytes() for path in WILD.rglob("tokenizer.json"))
    regex_literals = {
        m for data in files for m in re.findall(rb'"Regex": ?("(?:[^"\\]|\\.)*")', data)
    }
    assert len(regex_literals) > 5
    assert {find_unsupported_syntax(Pattern("Regex", json.loads(w))) for w in regex_literals} == {
        None
    }


@pytest.mark.parametrize("slot", ["normalizer", "pre_tokenizer", "decoder"])
@pytest.mark.parametrize(
    "regex",
    [r"a\Kb", r"\p{InNothing}", "(?<=a+)b", "(" * 999 + ")" * 999],
    ids=lambda regex: regex[:9],
)
def test_unsupported_regex_gives_unknown_verdict(tmp_path, regex, slot):
    """`validate` does not predict whether a file loads if tokspec cannot parse its regex."""
    result = validate_regex(tmp_path, regex, slot)
    assert set(result.readers.values()) == {"unknown"}
    assert sum(f"/{slot}/pattern/Regex" in entry.reason for entry in result.unchecked) == 1


def test_compat_gives_no_handles_verdict_for_unsupported_regex(tmp_path, cli):
    """`compat` claims that no implementation supports a regex that tokspec cannot parse."""
    validate_regex(tmp_path, r"\p{InNothing}")
    implementations = json.loads(cli("compat", "--format", "json", tmp_path).stdout)[
        "implementations"
    ]
    assert "handles" not in {
        implementation["verdict"] for implementation in implementations.values()
    }


def test_backtracking_counterexample_includes_required_literal(tmp_path):
    """The text reported for catastrophic backtracking has the literal that the regex needs."""
    [finding] = (
        f for f in validate_regex(tmp_path, r"(\w+)+end").findings if f.severity == "error"
    )
    assert finding.rule == "regex-gives-up"
    assert "end" in finding.witness
    with pytest.raises(BacktrackLimitError):
        find_regex_spans(r"(\w+)+end", finding.witness)


@pytest.mark.parametrize("regex", [r"a*+a*b", r"(a)(?:a|b)*\1c"], ids=["re", "backtracking"])
def test_timeout_applies_in_worker_thread(monkeypatch, regex):
    """A slow regex match raises `PatternTooSlowError` outside the main thread too."""
    monkeypatch.setattr(patterns, "_BASE_TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(patterns, "_SECONDS_PER_CHARACTER", 0)
    with ThreadPoolExecutor() as pool, pytest.raises(PatternTooSlowError):
        pool.submit(find_regex_spans, regex, "a" * 200_000).result()


def test_long_text_does_not_use_backtracking_engine(monkeypatch):
    monkeypatch.delattr(patterns, "BacktrackingProgram")
    assert len(find_regex_spans(WORDS, (" " + "a" * 999) * 3000)) == 3000
