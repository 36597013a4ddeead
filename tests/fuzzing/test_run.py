"""`fuzz run` against implementations whose faults are known."""

import itertools
import json
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from tokspec.certification.runner import run_group
from tokspec.certification.vectors import ORACLES, load_suite
from tokspec.cli import main
from tokspec.engines.engine import IncompleteRequestError
from tokspec.engines.session import start_session
from tokspec.files.schemas import get_schema_validator
from tokspec.fuzzing import families, shrinking
from tokspec.fuzzing import oracles as oracles_module
from tokspec.fuzzing.campaign import Campaign
from tokspec.fuzzing.comparer import FuzzComparer, MismatchSignature
from tokspec.fuzzing.findings import FindingStore
from tokspec.fuzzing.known_features import KnownFailingFeatures
from tokspec.fuzzing.oracles import FuzzOracles
from tokspec.fuzzing.probes import FuzzProbe
from tokspec.fuzzing.root_causes import RootCause
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.shrinking import DifferenceShrinker
from tokspec.reference import create_tokenizer
from tokspec.tokenizer import parse_exactly

FAULTY_COMMAND = [sys.executable, str(Path(__file__).with_name("faulty_adapter.py"))]
WORD_LEVEL_MODEL = {
    "type": "WordLevel",
    "vocab": {"<unk>": 0, "a": 1, "b": 2},
    "unk_token": "<unk>",
}
NO_KNOWN_FAILURES = KnownFailingFeatures()


def build_sample(texts=("b a b", "b"), **parts):
    """Return `texts` with a minimal WordLevel tokenizer.json, whose keys `parts` overrides."""
    defaults = {"version": "1.0", "added_tokens": [], "truncation": None, "padding": None}
    defaults |= dict.fromkeys(("normalizer", "pre_tokenizer", "post_processor", "decoder"))
    return Sample({"tokenizer.json": defaults | {"model": WORD_LEVEL_MODEL} | parts}, list(texts))


@pytest.fixture(scope="module")
def reference():
    """A session of tokspec's reference implementation, used as the oracle."""
    with start_session("reference") as adapter:
        yield adapter


@pytest.fixture
def start_campaign(reference, tmp_path):
    """A context manager factory for a Campaign on an adapter with the given faults."""

    @contextmanager
    def create_campaign(*faults, known=NO_KNOWN_FAILURES, timeout=60, **options):
        with start_session(command=[*FAULTY_COMMAND, *faults], timeout=timeout) as faulty:
            findings = FindingStore(tmp_path, "tokenizer-1.0", "a test")
            yield Campaign(FuzzComparer(faulty, FuzzOracles(reference)), findings, known, **options)

    return create_campaign


def run_campaign(campaign, feature, count):
    """Fuzz `count` configs that use one of the `feature` globs, and summarize the findings."""
    for generated in itertools.islice(
        families.iter_samples(families.build_sample_strategy("tokenizer", feature), 0), count
    ):
        campaign.run_sample(generated)
    return summarize_findings(campaign)


def summarize_findings(campaign):
    """Return an (outcome, aspect, *features) tuple for each finding of `campaign`."""
    return {
        (c.signature.outcome, c.signature.aspect, *c.trait_names)
        for c in campaign.findings.by_cause
    }


def run_fuzz_command(*arguments):
    return CliRunner().invoke(main, ["fuzz", "run", *map(str, arguments)], catch_exceptions=False)


def build_faulty_options(fault, out):
    """Return `fuzz run` options that compare an adapter that has `fault` with the reference."""
    return [
        "--command",
        shlex.join([*FAULTY_COMMAND, fault]),
        "--against",
        "reference",
        "--out",
        out,
    ]


def test_bug_is_shrunk_saved_once_and_replayed(start_campaign, reference, tmp_path):
    with start_campaign("ignores-lstrip") as campaign:
        actual = run_campaign(campaign, ["added_tokens.lstrip"], 8)
        groups = load_suite(tmp_path).groups
        replayed = [run_group(campaign.comparer.implementation, group) for group in groups]
    assert actual == {("wrong", "ids", "added_tokens.lstrip")}
    assert len(groups) == len(actual) < sum(campaign.cause_counts.values())
    assert {results[0].outcome for results in replayed} == {"wrong"}
    assert {run_group(reference, group)[0].outcome for group in groups} == {"pass"}
    for finding in campaign.findings.by_cause.values():
        assert get_schema_validator("vectors/v1").is_valid(json.loads(finding.path.read_bytes()))
    smallest = next(iter(campaign.findings.by_cause.values()))
    document = smallest.difference.document
    assert len(document["model"]["vocab"]) <= 6
    assert len(smallest.difference.probe.text) <= len(document["added_tokens"][0]["content"]) + 2


def test_bug_does_not_mask_another(start_campaign):
    """Three bugs that one config triggers give three findings."""
    ctc = {"type": "CTC", "pad_token": "_", "word_delimiter_token": "|", "cleanup": False}
    splitting = {"type": "WhitespaceSplit"}
    with start_campaign("drops-spaces", "bad-ctc", "crashes") as campaign:
        campaign.run_sample(
            build_sample(normalizer={"type": "Nmt"}, pre_tokenizer=splitting, decoder=ctc)
        )
    assert summarize_findings(campaign) == {
        ("crash", "ids", "normalizer.Nmt"),
        ("wrong", "decode", "decoder.CTC"),
        ("wrong", "decode", "decoder.none"),
    }


def test_timeout_is_reported_then_avoided(start_campaign, monkeypatch):
    monkeypatch.setattr(shrinking, "_MAX_SECONDS", 0)
    with start_campaign("hangs", timeout=5) as campaign:
        for _ in range(3):
            campaign.run_sample(build_sample(normalizer={"type": "Nmt"}))
    assert summarize_findings(campaign) == {("timeout", "ids", "normalizer.Nmt")}
    assert list(campaign.cause_counts.values()) == [1]
    assert campaign.compared_config_count == 3


def test_unsupported_feature_is_skipped(start_campaign, tmp_path):
    with start_campaign("rejects-digits") as campaign:
        assert run_campaign(campaign, ["pre_tokenizer.Digits"], 9) == set()
    assert [(cause.trait_names, count) for cause, count in campaign.cause_counts.items()] == [
        (("pre_tokenizer.Digits",), 5)
    ]
    assert campaign.compared_config_count == 9
    assert "pre_tokenizer.Digits" not in campaign.reached_features
    assert list(tmp_path.iterdir()) == []


def test_undefined_behavior_is_not_reported(start_campaign):
    """Requests with random output (BPE dropout) are counted as undefined, and not compared."""
    random = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"], "dropout": 0.5}
    with start_campaign("crashes") as campaign:
        files = build_sample(normalizer={"type": "Nmt"}, model=random).files
        campaign.run_sample(Sample(files, ["ab", "abab"]))
    assert (campaign.findings.by_cause, campaign.comparer.compared_count) == ({}, 0)
    assert campaign.comparer.undefined_count > 0


def test_known_failures_are_avoided_on_request(tmp_path):
    listing = tmp_path / "known.json"
    failing = {"ids": {"added_tokens.lstrip/any": {"wrong": ["case"]}}}
    listing.write_text(json.dumps({"version": 1, "not_passing": failing}), encoding="utf-8")
    options = [*build_faulty_options("ignores-lstrip", tmp_path / "out"), "--max-examples", 4]
    options += ["--feature", "added_tokens.lstrip"]
    avoiding, finding = (
        run_fuzz_command(*options, "--known-failures", listing),
        run_fuzz_command(*options),
    )
    assert (avoiding.exit_code, finding.exit_code) == (0, 1)
    assert "on 4 of 4 generated configs" in avoiding.stdout
    assert "wrong in ids: added_tokens.lstrip" in finding.stdout
    replay = shlex.split(finding.stdout.rpartition("Replay: tokspec ")[2])
    assert CliRunner().invoke(main, replay).exit_code == 1
    [report] = (tmp_path / "out").glob("*/finding.md")
    check_finding_directory(report.parent.rename(tmp_path / "filed"), report.parent)


def check_finding_directory(directory, original_directory):
    """Check that the moved `directory` of an lstrip finding is complete and reproduces it."""
    config, request, expected, actual = (
        json.loads((directory / f"{name}.json").read_bytes())
        for name in ("tokenizer", "input", "expected", "actual")
    )
    tokenizer = create_tokenizer(parse_exactly(config))
    ids = tokenizer.encode(request["text"], add_special_tokens=request["add_special_tokens"]).ids
    assert expected == {"ids": ids} != actual
    report = (directory / "finding.md").read_text(encoding="utf-8")
    assert "Requirement `added-token-lstrip`" in report
    *command, path = shlex.split(report.splitlines()[-2])
    assert path == str(original_directory)
    assert CliRunner().invoke(main, [*command[1:], str(directory)]).exit_code == 1
    assert replay_vectors(directory) == 0


def test_interrupt_keeps_findings(tmp_path, monkeypatch):
    def interrupt(shrinker):
        assert len(load_suite(tmp_path).groups) == 1  # it is on disk before shrinking starts
        raise KeyboardInterrupt

    monkeypatch.setattr(DifferenceShrinker, "shrink_pipeline", interrupt)
    result = run_fuzz_command(
        *build_faulty_options("ignores-lstrip", tmp_path), "--feature", "added_tokens.lstrip"
    )
    assert result.exit_code == 1
    assert "1 finding. Replay" in result.stdout
    assert len(load_suite(tmp_path).groups) == 1


def test_run_with_no_comparison_exits_2(tmp_path):
    result = run_fuzz_command(
        *build_faulty_options("rejects-all", tmp_path), "--max-seconds", 0.001
    )
    assert result.exit_code == 2
    assert "nothing could be compared on 1 config: no such pre-tokenizer" in result.stderr


@pytest.mark.oracle
def test_reference_agrees_with_oracle(tmp_path):
    """Fuzzing finds no difference between the reference and tokenizers on 60 generated files."""
    result = run_fuzz_command(
        "reference", "--seed", 7, "--max-examples", 60, "--timeout", 60, "--out", tmp_path
    )
    assert result.exit_code == 0, result.stdout
    assert "on 60 of 60 generated configs" in result.stdout
    assert "unsupported" not in result.stdout
    assert "fails to load" not in result.stdout


def test_decode_bug_is_not_attributed_to_encoding_step(start_campaign):
    splitters = ("WhitespaceSplit", "Whitespace", "BertPreTokenizer")
    with start_campaign("drops-spaces") as campaign:
        for splitter in splitters:
            campaign.run_sample(build_sample(pre_tokenizer={"type": splitter}))
    assert summarize_findings(campaign) == {("wrong", "decode", "decoder.none")}


SPLIT = {"type": "WhitespaceSplit"}


def replay_vectors(directory, *faults, options=()):
    """Return the exit status of `certify` on the vectors in `directory`, with `faults` injected."""
    command = [
        "certify",
        "--command",
        shlex.join([*FAULTY_COMMAND, *faults]),
        "--vectors",
        str(directory),
    ]
    return CliRunner().invoke(main, [*command, *options], catch_exceptions=False).exit_code


def test_cache_bug_finding_keeps_earlier_request(start_campaign, tmp_path):
    """A bug that needs an earlier request is saved with that request, so that it replays."""
    with start_campaign("short-key") as campaign:
        campaign.run_sample(build_sample(["b", "a a", "a b"], pre_tokenizer=SPLIT))
        campaign.run_sample(build_sample(["b a", "b b"], pre_tokenizer={"type": "Whitespace"}))
    assert summarize_findings(campaign) == {("wrong", "ids", "state.earlier_requests")}
    (group,) = load_suite(tmp_path).groups
    assert [case.name for case in group.cases] == ["earlier-1", "found"]
    assert (replay_vectors(tmp_path, "short-key"), replay_vectors(tmp_path)) == (1, 0)
    assert replay_vectors(tmp_path, "short-key", options=["--case", "*/found"]) == 1


def test_cross_load_cache_finding_keeps_earlier_load(start_campaign, tmp_path):
    """A bug that needs an earlier tokenizer load is saved with that load, so that it replays."""
    with start_campaign("keeps-cache") as campaign:
        campaign.run_sample(build_sample(["a a", "a"]))
        campaign.run_sample(build_sample())
        campaign.run_sample(build_sample(pre_tokenizer=SPLIT))
    assert summarize_findings(campaign) == {("wrong", "ids", "state.earlier_loads")}
    assert campaign.has_leaked_state
    assert len(load_suite(tmp_path).groups) == 2
    assert replay_vectors(tmp_path, "keeps-cache") == 1


def test_unreproduced_difference_is_not_saved(start_campaign, tmp_path):
    with start_campaign("wrong-once") as campaign:
        campaign.run_sample(build_sample())
    assert (summarize_findings(campaign), len(campaign.unconfirmed)) == (set(), 1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("fail_on_quirks", [False, True])
def test_quirk_is_labeled_and_fails_only_on_request(start_campaign, tmp_path, fail_on_quirks):
    """A difference that the specification allows is a finding only with `fail_on_quirks`."""
    letters = {"type": "Replace", "pattern": {"Regex": "[[:alpha:]]"}, "content": "a"}
    with start_campaign("ascii-posix", fail_on_quirks=fail_on_quirks) as campaign:
        campaign.run_sample(build_sample(["é", "b"], normalizer=letters))
    failing = [finding.quirk for finding in campaign.findings.by_cause.values()]
    label = ["quirk-regex-dialect"]
    assert (failing, list(campaign.quirks)) == ((label, []) if fail_on_quirks else ([], label))
    assert len(list(tmp_path.glob("*.json"))) == len(failing)


def test_bug_on_quirk_input_is_found(start_campaign):
    """A real bug is reported even if its input also triggers a quirk that allows differences."""
    letters = {"type": "Replace", "pattern": {"Regex": "[[:alpha:]]"}, "content": "a"}
    flags = dict.fromkeys(("single_word", "rstrip", "normalized", "special"), False)
    token = {"id": 3, "content": "<x>", "lstrip": True, **flags}
    with start_campaign("ignores-lstrip") as campaign:
        campaign.run_sample(build_sample(["é <x>", "b"], normalizer=letters, added_tokens=[token]))
    assert summarize_findings(campaign) == {("wrong", "ids", "added_tokens.lstrip")}


def test_directory_family_requires_adapter_support(tmp_path):
    result = run_fuzz_command("reference", "--family", "folder", "--out", tmp_path)
    assert (result.exit_code, "support the layer `folder`" in result.stderr) == (2, True)


@pytest.mark.oracle
def test_ignored_config_key_is_reported(tmp_path):
    """An adapter that ignores `split_special_tokens` gets a finding that names this key."""
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    token = {"id": 3, "content": "<x>", "special": True, **flags}
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "padding_side": "left"}
    files = build_sample(pre_tokenizer=SPLIT, added_tokens=[token]).files
    files |= {"tokenizer_config.json": config | {"split_special_tokens": True}}
    with (
        start_session(command=[*FAULTY_COMMAND, "claims-directory-layer"]) as faulty,
        start_session(ORACLES["folder"][1]) as oracle,
    ):
        findings = FindingStore(tmp_path, "folder", "a test")
        campaign = Campaign(
            FuzzComparer(faulty, FuzzOracles(oracle, "folder")), findings, NO_KNOWN_FAILURES
        )
        campaign.run_sample(Sample(files, ["a <x>", "b"]))
    assert summarize_findings(campaign) == {("wrong", "ids", "config.split_special_tokens")}
    assert replay_vectors(tmp_path, "claims-directory-layer") == 1


def test_shrinking_keeps_tokenizer_file_equal_to_vocabulary_file(start_campaign):
    document = build_sample(normalizer={"type": "Nmt"}, pre_tokenizer=SPLIT).document
    with start_campaign("drops-spaces") as campaign:
        probes = [FuzzProbe("a b", decode=True)]
        [difference] = campaign.comparer.iter_differences(document, {"vocab.txt": "a\nb"}, probes)
        shrinker = DifferenceShrinker(campaign.comparer, difference)
        shrinker.shrink_details()
    assert shrinker.best.document == document


def test_same_error_for_two_models_is_one_cause():
    def build_cause(model, message):
        return RootCause(MismatchSignature("ids", "wrong", message), (f"model.{model}",))

    assert build_cause("BPE", "raised: bad length").subsumes(
        build_cause("Unigram", "raised: bad length")
    )
    assert not build_cause("BPE", "").subsumes(build_cause("Unigram", ""))


@pytest.fixture
def inject_oracle_fault(monkeypatch):
    """A function that makes `fuzz run` use an adapter with the given fault as its oracle."""

    def inject(fault):
        monkeypatch.setattr(
            oracles_module,
            "start_session",
            lambda _: start_session(command=[*FAULTY_COMMAND, fault]),
        )

    return inject


def use_samples(monkeypatch, *samples):
    """Make `fuzz run` use `samples` instead of generated configs."""
    monkeypatch.setattr(families, "iter_samples", lambda *_: iter(samples))


def test_oracle_crash_exits_2_and_discards_findings(inject_oracle_fault, monkeypatch, tmp_path):
    use_samples(
        monkeypatch, build_sample(pre_tokenizer=SPLIT), build_sample(normalizer={"type": "Nmt"})
    )
    assert (
        run_fuzz_command(*build_faulty_options("drops-spaces", tmp_path / "control")).exit_code == 1
    )
    inject_oracle_fault("crashes")
    result = run_fuzz_command(*build_faulty_options("drops-spaces", tmp_path / "new" / "out"))
    assert result.exit_code == 2
    assert "config 2" in result.stderr
    assert "crashed on `encode`" in result.stderr
    assert not (tmp_path / "new").exists()


def test_oracle_that_keeps_panicking_exits_2(inject_oracle_fault, monkeypatch, tmp_path):
    use_samples(monkeypatch, build_sample())
    inject_oracle_fault("always-panics")
    result = run_fuzz_command("reference", "--out", tmp_path)
    assert (result.exit_code, "index out of bounds" in result.stderr) == (2, True)


def test_oracle_timeout_is_tolerated_only_if_undefined(reference):
    """An oracle timeout raises, unless the specification leaves the request's output undefined."""
    dropout = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"], "dropout": 0.5}
    undefined = build_sample(normalizer={"type": "Nmt"}, model=dropout).document
    defined = build_sample(normalizer={"type": "Nmt"}).document
    with start_session(command=[*FAULTY_COMMAND, "hangs"], timeout=2) as oracle:
        comparer = FuzzComparer(reference, FuzzOracles(oracle))
        assert not list(
            comparer.iter_differences(undefined, {}, [FuzzProbe("ab")], update_counts=True)
        )
        assert (comparer.undefined_count, len(comparer.oracle_crashes)) == (1, 1)
        with pytest.raises(IncompleteRequestError, match="timed out"):
            list(comparer.iter_differences(defined, {}, [FuzzProbe("ab")]))


def test_unconfirmed_crash_exits_1(monkeypatch, tmp_path):
    """A crash of the implementation fails the run even if it does not reproduce."""
    use_samples(monkeypatch, build_sample())
    result = run_fuzz_command(*build_faulty_options("crashes-once", tmp_path))
    assert (result.exit_code, "crash in ids, not saved" in result.stdout) == (1, True)


def test_listed_crash_exits_0(monkeypatch, tmp_path):
    """A crash on a feature in the `--known-failures` file does not fail the run."""
    use_samples(monkeypatch, build_sample(normalizer={"type": "Nmt"}))
    listing = tmp_path / "known.json"
    failing = {"ids": {"normalizer.Nmt/any": {"crash": ["case"]}}}
    listing.write_text(json.dumps({"version": 1, "not_passing": failing}), encoding="utf-8")
    assert (
        run_fuzz_command(
            *build_faulty_options("crashes", tmp_path), "--known-failures", listing
        ).exit_code
        == 0
    )
