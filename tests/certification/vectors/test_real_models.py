"""Each family's profile covers the forms in its real models' files, and requires no others."""

import json

import pytest

from scripts.record.written_cases.shorthands import get_token_ids
from scripts.support.real_models import HubSource, ModelUnavailableError, load_real_models
from tokspec.certification.profiles import load_profiles
from tokspec.certification.vectors import EncodeCase, to_file_bytes
from tokspec.comparison.features import get_used_features
from tokspec.comparison.source_features import iter_syntax_features
from tokspec.tokenizer import read_tokenizer

FAMILIES = sorted({model.profile for model in load_real_models()})
MODELS = [
    pytest.param(
        model,
        id=model.name,
        marks=pytest.mark.hub if type(model.source) is HubSource else pytest.mark.oracle,
    )
    for model in load_real_models()
]
VOCABULARY_KEYS = {"vocab", "merges", "precompiled_charsmap", "special_tokens", "cls", "sep"}
SAVED_LENGTHS = ("truncation", "padding")


def collect_features(content):
    """Return the features that the tokenizer.json `content` uses, except truncation and padding."""
    reading = read_tokenizer(content)
    names = get_used_features(reading.file) | set(iter_syntax_features(reading, reading.file))
    return {name for name in names if not name.startswith(SAVED_LENGTHS)}


def extract_structure(value):
    """Return `value` with each vocabulary-dependent value replaced by its type."""
    if isinstance(value, list):
        return list(map(extract_structure, value))
    if not isinstance(value, dict):
        return value
    kept = {
        key: type(v) if key in VOCABULARY_KEYS else extract_structure(v) for key, v in value.items()
    }
    return kept | ({"merges": type(value["merges"][0])} if "merges" in value else {})


def collect_token_flags(document):
    """Return the distinct flag combinations of the added tokens in the tokenizer.json
    `document`.
    """
    return {
        frozenset((token | {"id": 0, "content": ""}).items()) for token in document["added_tokens"]
    }


def measure_sizes(document):
    """Return the maximum token length and the added token count."""
    vocab = document["model"]["vocab"]
    tokens = vocab if isinstance(vocab, dict) else [piece for piece, _ in vocab]
    return max(map(len, tokens)), len(document["added_tokens"])


def get_tokenizer_json(group):
    return to_file_bytes(group.files["tokenizer.json"])


@pytest.fixture(scope="module")
def required_groups(groups):
    """The vector groups that each model family's profile requires, by profile name."""
    return {name: list(filter(load_profiles()[name].requires_group, groups)) for name in FAMILIES}


@pytest.fixture(scope="module")
def max_sizes(required_groups):
    """By profile name, the maximum of each `measure_sizes` value over its required groups."""
    sizes = {
        name: [measure_sizes(json.loads(get_tokenizer_json(g))) for g in required_groups[name]]
        for name in required_groups
    }
    return {name: list(map(max, zip(*sizes[name], strict=True))) for name in sizes}


@pytest.mark.parametrize("model", MODELS)
def test_profile_covers_features_forms_and_sizes_of_real_model(required_groups, max_sizes, model):
    try:
        content = model.fetch_tokenizer_path().read_bytes()
    except ModelUnavailableError as error:
        pytest.skip(str(error))
    (group,) = (group for group in required_groups[model.profile] if group.id == model.group)
    real, small = json.loads(content), json.loads(get_tokenizer_json(group))
    assert [
        name
        for name in collect_features(content)
        if not load_profiles()[model.profile].uses_feature(name)
    ] == []
    assert max(get_token_ids(real).values()) == model.max_id
    assert real.keys() == small.keys()
    for slot in ("normalizer", "pre_tokenizer", "model", "post_processor", "decoder"):
        assert extract_structure(small[slot]) == extract_structure(real[slot]), slot
    assert collect_token_flags(small) == collect_token_flags(real)
    assert all(
        size <= max_size
        for size, max_size in zip(measure_sizes(real), max_sizes[model.profile], strict=True)
    )


@pytest.mark.parametrize("name", FAMILIES)
def test_profile_expects_id_as_large_as_any_of_its_models(required_groups, name):
    cases = (case for group in required_groups[name] for case in group.cases if not case.quirk)
    max_id = max(max(case.expected.ids) for case in cases if case.expected.ids)
    assert [m.name for m in load_real_models() if m.profile == name and m.max_id > max_id] == []


@pytest.mark.parametrize("name", FAMILIES)
def test_profile_requires_only_features_of_its_models(required_groups, name):
    pipelines = [group for group in required_groups[name] if group.feature.startswith("pipeline.")]
    used = set().union(*(collect_features(get_tokenizer_json(group)) for group in pipelines))
    assert [feature for feature in used if not load_profiles()[name].uses_feature(feature)] == []
    variants = [
        item for group in required_groups[name] for item in (group, group.get_control()) if item
    ]
    assert {
        v.id: unused for v in variants if (unused := collect_features(get_tokenizer_json(v)) - used)
    } == {}


@pytest.mark.parametrize("name", FAMILIES)
def test_profile_requires_no_encode_error(required_groups, name):
    """No case that a model family's profile requires expects `encode` to raise."""
    encodes = [
        (g, case) for g in required_groups[name] for case in g.cases if isinstance(case, EncodeCase)
    ]
    assert [group.get_case_id(case) for group, case in encodes if case.expected.error] == []
