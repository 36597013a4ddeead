"""What `fuzz generate` writes, and `tokspec.strategies` draws."""

import copy
import itertools
import json

import pytest
from hypothesis import HealthCheck, given, settings

from scripts.verify.check_generated import (
    collect_schema_values,
    get_oracles,
    iter_problems,
    iter_values,
)
from tokspec import TokspecError, strategies
from tokspec.comparison.features import get_used_features
from tokspec.engines.session import start_session
from tokspec.files.schemas import get_schema_validator, load_schema
from tokspec.fuzzing import configs, families, schema_strategies
from tokspec.fuzzing.focus import build_feature_catalog
from tokspec.fuzzing.generate import GenerateOptions, generate_samples
from tokspec.reference import EncodingError, Tokenizer
from tokspec.tokenizer import parse_tokenizer


def take_samples(count, family, features=(), *, invalid=False):
    """Return the first `count` generated configs of `family` for seed 0."""
    stream = families.iter_samples(
        families.build_sample_strategy(family, features, invalid=invalid), seed=0
    )
    return list(itertools.islice(stream, count))


def collect_problems(samples, family, directory, oracles):
    """Return (index, problem) wherever `validate` or `oracles` contradict a sample's label."""
    problems = (
        iter_problems(s, family, directory / str(n), oracles) for n, s in enumerate(samples)
    )
    return [
        (number, problem)
        for number, sample_problems in enumerate(problems)
        for problem in sample_problems
    ]


@pytest.fixture(scope="module")
def tokenizer_samples():
    return take_samples(800, "tokenizer")


@pytest.mark.parametrize("invalid", [False, True], ids=["valid", "invalid"])
@pytest.mark.parametrize(
    "family", [f for f in families.list_family_names() if f != families.TEMPLATE_FAMILY]
)
def test_validate_agrees_with_generator(family, invalid, tmp_path):
    """`validate` accepts each valid generated config, and reports the fault in each invalid one."""
    samples = take_samples(6, family, invalid=invalid)
    assert [sample.fault is not None for sample in samples] == [invalid] * 6
    assert collect_problems(samples, family, tmp_path, []) == []


@pytest.mark.oracle
@pytest.mark.parametrize("invalid", [False, True], ids=["valid", "invalid"])
@pytest.mark.parametrize("family", ["tokenizer/1.0", "tokenizer/2.0"])
def test_oracle_agrees_with_generator(family, invalid, tmp_path):
    """The tokenizers library loads valid samples, and fails to load or encode invalid ones."""
    with start_session(get_oracles(family)[0]) as oracle:
        assert (
            collect_problems(take_samples(30, family, invalid=invalid), family, tmp_path, [oracle])
            == []
        )


def test_every_type_and_option_value_appears(tokenizer_samples):
    """The generated files cover each component type and option value of the 1.0 schema."""
    seen = {value for sample in tokenizer_samples for value in iter_values(sample.document)}
    assert collect_schema_values(schema_strategies.get_tokenizer_strategies("1.0")) - seen == set()


def test_nested_legacy_and_non_ascii_forms_appear(tokenizer_samples):
    """Generated files include nested Sequences, untyped models, string merges and CJK tokens."""
    documents = [sample.document for sample in tokenizer_samples]
    models = [document["model"] for document in documents]
    members = [(d.get("normalizer") or {}).get("normalizers", []) for d in documents]
    assert any(member["type"] == "Sequence" for listed in members for member in listed)
    assert any("type" not in model for model in models)
    assert any(isinstance(merge, str) for model in models for merge in model.get("merges", ()))
    assert any("你" in model["vocab"] for model in models)


def test_texts_exercise_merges_and_added_tokens(tokenizer_samples):
    """Removing merges or added tokens changes the encoding in over 80% of BPE samples."""
    assert {len(set(sample.texts)) for sample in tokenizer_samples} == {10}
    merging = [s for s in tokenizer_samples[:120] if s.document["model"].get("merges")]
    usable = [
        s
        for s in merging
        if s.document.get("added_tokens") and not s.document["model"].get("dropout")
    ]

    def compute_offsets(sample, **changes):
        tokenizer = Tokenizer(parse_tokenizer(sample.document | {"truncation": None} | changes))
        try:
            return [tokenizer.encode(text, None, False).offsets for text in sample.texts]
        except EncodingError:
            return None

    def compute_changed_fraction(get_changes):
        return sum(
            compute_offsets(sample) != compute_offsets(sample, **get_changes(sample))
            for sample in usable
        ) / len(usable)

    assert (
        compute_changed_fraction(
            lambda sample: {"model": sample.document["model"] | {"merges": []}}
        )
        > 0.8
    )
    assert compute_changed_fraction(lambda sample: {"added_tokens": []}) > 0.8


def test_every_feature_can_be_requested(tokenizer_samples):
    """Each feature that generated files use works as a `--feature` value."""
    reportable = set().union(
        *(get_used_features(parse_tokenizer(s.document)) for s in tokenizer_samples)
    )
    assert (
        reportable
        <= build_feature_catalog(schema_strategies.get_tokenizer_strategies("1.0")).keys()
    )
    for feature in sorted(reportable):
        (sample,) = take_samples(1, "tokenizer", [feature])
        assert feature in get_used_features(parse_tokenizer(sample.document))


@pytest.mark.parametrize(
    ("family", "schema", "definition"),
    [
        ("tokenizer", "tokenizer/1.0", "model.WordLevel"),
        ("tokenizer-config", "tokenizer-config/any", None),
        ("special-tokens-map", "special-tokens-map/v1", None),
        ("folder/v2", "tokenizer-config/v2", None),
    ],
)
def test_new_schema_field_is_fuzzed_automatically(family, schema, definition, monkeypatch):
    extended = copy.deepcopy(load_schema(schema))
    parent_schema = extended["definitions"]["WordLevelModel"] if definition else extended
    parent_schema["properties"]["flavour"] = {"enum": ["sweet", "sour"]}
    monkeypatch.setattr(
        schema_strategies, "load_schema", lambda n: extended if n == schema else load_schema(n)
    )
    caches = (schema_strategies.get_tokenizer_strategies, configs.get_config_strategies)
    try:
        for cache in caches:
            cache.cache_clear()
        written = json.dumps(
            [s.files for s in take_samples(30, family, [definition] if definition else [])]
        )
    finally:
        for cache in caches:
            cache.cache_clear()
    assert '"flavour": "sweet"' in written
    assert '"flavour": "sour"' in written


def test_same_seed_gives_same_bytes(cli, tmp_path, monkeypatch):
    def generate_files(seed, hash_seed):
        out = tmp_path / f"{seed} {hash_seed}"
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        options = ["--family", "folder", "--count", 8, "--seed", seed, "--invalid", "--out", out]
        assert cli("fuzz", "generate", *options, cwd=tmp_path).returncode == 0
        files = sorted(path for path in out.rglob("*") if path.is_file())
        return {path.relative_to(out).as_posix(): path.read_bytes() for path in files}

    first = generate_files(1, "1")
    assert first == generate_files(1, "2")
    assert not (tmp_path / ".hypothesis").exists()
    manifest = json.loads(first["manifest.json"])
    assert (manifest["version"], manifest["seed"], manifest["family"]) == (1, 1, "folder/any")
    assert manifest["versions"].keys() >= {"tokspec", "python", "hypothesis"}
    assert json.loads(first["0007/expected.json"]).keys() == {"version", "rule", "file", "pointer"}


def test_different_seeds_give_different_samples():
    strategy = families.build_sample_strategy("vocab")
    firsts = [next(families.iter_samples(strategy, seed)).document for seed in (1, -1, 2)]
    assert len({json.dumps(document) for document in firsts}) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (GenerateOptions("tokenizer/3.0", 1, 0), "Choose from: .*tokenizer/2.0"),
        (
            GenerateOptions("tokenizer", 1, 0, ("normalizer.NFKX",)),
            "closest are .*normalizer.NFK[CD]",
        ),
        (GenerateOptions("vocab", 1, 0, ("model.BPE",)), "only for the families .*, not `vocab`"),
    ],
)
def test_invalid_options_write_nothing(options, message, tmp_path):
    with pytest.raises(TokspecError, match=message):
        list(generate_samples(options, tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_nonempty_directory_is_not_modified(tmp_path):
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    with pytest.raises(TokspecError, match="not empty"):
        list(generate_samples(GenerateOptions("vocab", 1, 0), tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


# too_slow depends on machine load. The other health checks stay enabled, as they are for users.
@settings(
    max_examples=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
@given(strategies.samples(features=["model.BPE"]), strategies.invalid_samples("tokenizer-config"))
def test_strategies_work_under_hypothesis(valid, invalid):
    """The public `tokspec.strategies` give the requested samples inside a `@given` test."""
    assert get_schema_validator("tokenizer/1.0").is_valid(valid.document)
    assert "merges" in valid.document["model"]
    assert invalid.fault.file == "tokenizer_config.json"
