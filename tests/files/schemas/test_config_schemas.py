"""The schemas of tokenizer_config.json and its side files, under both validators."""

import itertools
import json
from functools import cache

import jsonschema
import jsonschema_rs
import pytest

from tokspec.files.schema_unions import resolve_reference
from tokspec.files.schemas import list_schema_names, load_schema
from tokspec.fuzzing import families
from tokspec.readers.registry import TRANSFORMERS
from tokspec.readers.transformers.releases import load_release
from tokspec.resources import SCHEMAS

NO_LIMIT = 1000000000000000019884624838656
TOKEN = {"content": "<s>", "lstrip": True}
TAGGED = {"__type": "AddedToken", **TOKEN}
ALL_GENERATIONS = "v1 v2 v3 any"


@cache
def get_validators(name):
    schema = json.loads((SCHEMAS / f"{name}.json").read_bytes())
    return jsonschema.Draft7Validator(schema), jsonschema_rs.Draft7Validator(schema)


def is_accepted(name, document):
    """Return whether `document` fits the schema `name`. Both validators must agree."""
    standard, fast = (validator.is_valid(document) for validator in get_validators(name))
    assert standard == fast
    return fast


@pytest.mark.parametrize(
    ("config", "generations"),
    [
        ({}, ALL_GENERATIONS),
        ({"a_key_of_my_own": [1]}, ALL_GENERATIONS),
        ({"model_max_length": NO_LIMIT}, ALL_GENERATIONS),
        ({"model_max_length": 1e30}, ALL_GENERATIONS),
        ({"model_max_length": "512"}, ""),
        ({"model_max_length": -NO_LIMIT}, ""),
        ({"padding_side": "Left"}, ""),
        ({"bos_token": TAGGED, "eos_token": "</s>", "unk_token": None}, ALL_GENERATIONS),
        ({"bos_token": TOKEN}, ""),
        ({"bos_token": ["<s>"]}, ""),
        ({"added_tokens_decoder": {"0": TOKEN}}, "v2 v3 any"),
        ({"added_tokens_decoder": {"0": "<s>"}}, ""),
        ({"added_tokens_decoder": {"first": TOKEN}}, ""),
        ({"added_tokens_decoder": {"0\n": TOKEN}}, ""),
        ({"added_tokens_decoder": None}, ""),
        ({"add_special_tokens": True, "image_token": "<image>"}, "v1 v2 any"),
        ({"extra_special_tokens": {"image_token": "<image>"}}, "v2 v3 any"),
        ({"extra_special_tokens": []}, "v3 any"),
        ({"tokenizer_class": "TokenizersBackend"}, "v3 any"),
        ({"chat_template": [{"name": "default", "template": ""}]}, "v2 v3 any"),
        ({"chat_template": [{"template": ""}]}, ""),
        ({"tokenizer_class": "T5TokenizerFast", "extra_ids": "100"}, ""),
        ({"tokenizer_class": "ByT5Tokenizer", "extra_ids": -1}, ""),
        ({"tokenizer_class": "GPT2Tokenizer", "errors": False}, ""),
        ({"tokenizer_class": "GPT2Tokenizer", "extra_ids": "100"}, ALL_GENERATIONS),
        ({"tokenizer_class": "BertTokenizer", "do_lower_case": "false"}, ""),
        ({"tokenizer_class": "ElectraTokenizerFast", "do_lower_case": "false"}, ""),
        ({"tokenizer_class": "MBartTokenizer", "src_lang": 1}, ""),
        # Only transformers 5 passes this option to tokenizers, which checks its type.
        ({"tokenizer_class": "FunnelTokenizer", "clean_text": "false"}, "v1 v2 any"),
        ({"do_lower_case": "false"}, ALL_GENERATIONS),
        ([], ""),
    ],
)
def test_config_matches_expected_generations(config, generations):
    """Exactly the tokenizer_config.json schema versions in `generations` accept `config`."""
    accepting = [
        name for name in ALL_GENERATIONS.split() if is_accepted(f"tokenizer-config/{name}", config)
    ]
    assert accepting == generations.split()


@pytest.mark.parametrize(
    ("family", "document", "valid"),
    [
        ("special-tokens-map", {"bos_token": TOKEN, "additional_special_tokens": ["a"]}, True),
        ("special-tokens-map", {"bos_token": {"lstrip": True}}, False),
        ("special-tokens-map", {"additional_special_tokens": "<a>"}, False),
        ("added-tokens", {"<a>": 2**32 - 1}, True),
        ("added-tokens", {"<a>": "5"}, False),
        ("generation-config", {"eos_token_id": [1, 2], "pad_token_id": -1, "top_k": 5}, True),
        ("generation-config", {"eos_token_id": "</s>"}, False),
        ("generation-config", {"eos_token_id": [1, None]}, False),
        ("processor-config", {"image_token": TOKEN, "video_token": None, "patch_size": 14}, True),
        ("processor-config", {"image_token": 32000}, False),
        ("vocab", {}, True),
        ("vocab", {"a": 0, "type": 1}, True),
        ("vocab", {"hau": {"ƙ": 0}, "eng": {"a": 0}}, True),
        ("vocab", {"hau": {"ƙ": 0}, "a": 0}, False),
        ("vocab", {"a": -1}, False),
        ("vocab", {"a": 2**32}, False),
    ],
)
def test_side_file_schemas_accept_only_valid_documents(family, document, valid):
    assert is_accepted(f"{family}/v1", document) == valid


@pytest.mark.parametrize("reader", TRANSFORMERS)
def test_schema_has_every_recorded_class_option(reader):
    """Fails if class_options.json is older than the recorded reader data."""
    schema, release = load_schema("tokenizer-config/any"), load_release(reader)
    for name in release.classes.keys() - release.unmodeled.keys():
        keys = set(schema["properties"])
        for branch in schema["allOf"]:
            if name in branch["if"]["properties"]["tokenizer_class"]["enum"]:
                keys.update(resolve_reference(schema, branch["then"])["properties"])
        assert set(release.get_modeled_class(name).own_options) <= keys, name


@pytest.mark.parametrize("name", sorted({*families.list_family_names()} & {*list_schema_names()}))
def test_both_validators_agree_on_generated_files(name):
    def collect_verdicts(invalid):
        samples = families.iter_samples(
            families.build_sample_strategy(name, invalid=invalid), seed=0
        )
        return {is_accepted(name, sample.document) for sample in itertools.islice(samples, 8)}

    assert collect_verdicts(invalid=False) == {True}
    assert False in collect_verdicts(invalid=True)  # what a schema cannot say is left to the rules


@pytest.mark.parametrize(
    ("example", "generation"),
    [("byt5", "v1"), ("t5", "v1"), ("t5-after", "v1"), ("t5-before", "v2"), ("opt-hausa", "v2")],
)
def test_examples_fit_their_generation(examples, example, generation):
    """An example's tokenizer_config.json fits the schema version `generation`, and `any`."""
    config = json.loads((examples / example / "tokenizer_config.json").read_bytes())
    assert is_accepted(f"tokenizer-config/{generation}", config)
    assert is_accepted("tokenizer-config/any", config)


@pytest.mark.parametrize(
    ("schema", "file"),
    [
        ("tokenizer-config/any", "tokenizer_config.json"),
        ("special-tokens-map/v1", "special_tokens_map.json"),
        ("added-tokens/v1", "added_tokens.json"),
        ("generation-config/v1", "generation_config.json"),
    ],
)
def test_files_that_transformers_loads_are_accepted(shared_directory, schema, file):
    manifest = (shared_directory / "wild" / "manifest.jsonl").read_bytes().splitlines()
    working = [
        shared_directory / "wild" / entry["folder"]
        for entry in map(json.loads, manifest)
        if entry["readers"]["transformers@4.57.6"]["loads"]
    ]
    paths = [directory / file for directory in working]
    documents = {path: json.loads(path.read_bytes()) for path in paths if path.is_file()}
    assert documents
    assert [path for path, document in documents.items() if not is_accepted(schema, document)] == []


def test_fixed_copies_of_reported_faults_are_accepted(reported_faults):
    """The corrected tokenizer_config.json of each reported fault fits the schema."""
    paths = reported_faults.glob("*/good/tokenizer_config.json")
    configs = {path: json.loads(path.read_bytes()) for path in paths}
    assert configs
    assert [
        p for p, config in configs.items() if not is_accepted("tokenizer-config/any", config)
    ] == []
