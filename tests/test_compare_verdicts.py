"""compare_verdicts.py when a reader does not finish."""

import pytest

from scripts.verify import compare_verdicts
from scripts.verify.verdicts.corpora import CorpusTarget
from scripts.verify.verdicts.real_readers import RealReaders
from tokspec.engines.engine import IncompleteRequestError
from tokspec.readers.registry import TOKENIZERS_ORACLE


@pytest.mark.oracle
def test_incomplete_load_is_counted_and_later_targets_run(examples, monkeypatch, capsys):
    targets = [CorpusTarget(name, examples / "arithmetic", ("1+2",), True) for name in "ab"]
    get_ids = RealReaders.get_ids

    def time_out_on_first(readers, reader, target, inputs):
        if target is targets[0]:
            raise IncompleteRequestError("timed out on loading the tokenizer")
        return get_ids(readers, reader, target, inputs)

    monkeypatch.setattr(RealReaders, "get_ids", time_out_on_first)
    monkeypatch.setattr(compare_verdicts.corpora, "iter_hub_targets", lambda: iter(targets))
    monkeypatch.setattr("sys.argv", ["script", "--corpus", "hub", "--reader", TOKENIZERS_ORACLE])
    assert compare_verdicts.main() == 2
    lines = capsys.readouterr().out.splitlines()
    assert "incomplete: a: timed out on loading the tokenizer" in lines
    assert "incomplete: 1" in lines
    assert any(line.startswith(f"| {TOKENIZERS_ORACLE} | 1 | 0 | 1 of 1 ") for line in lines)
    with pytest.raises(IncompleteRequestError):
        compare_verdicts.compare_targets(targets, [TOKENIZERS_ORACLE])
