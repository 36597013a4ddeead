"""The records of the transformers releases are complete, current, and match the real classes."""

import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

import tokspec
from scripts.record.reader_records import class_check, class_list, held_out, store
from tokspec.engines.catalog import find_bundled_adapter
from tokspec.files.opening import open_target
from tokspec.readers.by_trait import format_releases, list_python_vocab_readers
from tokspec.readers.registry import BACKEND, RECORDED_TRANSFORMERS, TOKENIZERS
from tokspec.readers.transformers.load import predict_outcome
from tokspec.readers.transformers.outcome import LoadSuccess, LoadUnknown
from tokspec.readers.transformers.releases import CLASSES, COMPONENTS, load_release
from tokspec.tokenizer.model_files import ModelFiles

OLD, NEW = "transformers@4.57.6", "transformers@5.27.1"
every_release = pytest.mark.parametrize("reader", RECORDED_TRANSFORMERS)


def write_model_files(directory, reader, name, model, **config):
    """Write files for the tokenizer class `name` with a `model` vocabulary; return them parsed."""
    cls = load_release(reader).get_modeled_class(name)
    files = next(
        files
        for files in held_out.iter_vocabularies(cls)
        if json.loads(files["tokenizer.json"])["model"]["type"] == model
    )
    for file, data in held_out.add_config(files, name, list(config.items())).items():
        (directory / file).write_bytes(data)
    return ModelFiles(open_target(directory))


@every_release
def test_a_release_is_pinned_to_its_recorded_backend(reader):
    assert BACKEND[reader] in TOKENIZERS
    assert BACKEND[reader].replace("@", "==") in find_bundled_adapter(reader).requirements


@every_release
def test_record_is_complete_and_decodes(reader):
    """The data of each transformers release loads, with an entry for every modelled class."""
    release = load_release(reader)
    assert "gaps" in store.read_record(reader)
    modelled = release.classes.keys() - release.unmodeled.keys()
    assert release.unmodeled_cases.keys() <= modelled
    assert all(release.get_modeled_class(name).model_input_names for name in modelled)
    assert not any(map(release.get_modeled_class, release.unmodeled))


def test_nothing_is_stored_twice_or_unused():
    """classes.json and components.json have no duplicate or unreferenced entries."""
    classes = json.loads(CLASSES.read_bytes())["classes"]
    components = json.loads(COMPONENTS.read_bytes())["components"]
    used = {
        key for reader in RECORDED_TRANSFORMERS for key in load_release(reader).classes.values()
    }
    recipes = [recipe for cls in classes.values() for recipe in cls["recipes"].values()]
    assert classes.keys() == used
    assert components.keys() == {key for recipe in recipes for key in recipe["pipeline"].values()}
    for table in (classes, components):
        assert len({json.dumps(entry, sort_keys=True) for entry in table.values()}) == len(table)


def test_releases_collapse_to_major_version():
    """`format_releases` prints only the major version if all its releases are selected."""
    assert format_releases(RECORDED_TRANSFORMERS) == "transformers 4, 5"
    assert format_releases([*list_python_vocab_readers(), NEW]) == "transformers 4, 5.27.1"


def test_the_list_of_classes_is_current():
    assert class_list.PAGE.read_text(encoding="utf-8") == class_list.render_page()


def test_defaults_and_class_interfaces_are_recorded():
    xlnet, whisper, generic = (
        load_release(OLD).get_modeled_class(f"{name}TokenizerFast")
        for name in ("XLNet", "Whisper", "PreTrained")
    )
    assert (xlnet.padding_side, generic.padding_side) == ("left", "right")
    assert "token_type_ids" in set(generic.model_input_names) - set(whisper.model_input_names)
    assert "set_prefix_tokens" in whisper.own_methods
    assert "language" in whisper.own_options
    assert (generic.own_methods, generic.own_options) == ((), ())


@pytest.mark.parametrize(
    ("reader", "name", "model", "key", "modelled", "other"),
    [
        (OLD, "BloomTokenizerFast", "BPE", "add_prefix_space", False, True),  # an unmodeled case
        (NEW, "MBartTokenizer", "Unigram", "src_lang", "en_XX", "de_DE"),  # a fixed option
    ],
)
def test_unrecorded_value_gives_unknown_outcome(
    tmp_path, reader, name, model, key, modelled, other
):
    """A config value whose effect was not recorded gives `LoadUnknown`, naming its key."""

    def predict_with_value(value):
        return predict_outcome(
            write_model_files(tmp_path, reader, name, model, **{key: value}), reader
        )

    assert isinstance(predict_with_value(modelled), LoadSuccess)
    assert isinstance(unknown := predict_with_value(other), LoadUnknown)
    assert key in unknown.reason
    assert tokspec.validate(tmp_path).readers[reader] == "unknown"


@pytest.mark.oracle
def test_records_match_oracles(repository):
    """The stored data of two tokenizer classes matches a new recording from transformers."""
    script = repository / "tools/scripts/record/record_reader.py"
    classes = ("--class=CamembertTokenizer", "--class=ByT5Tokenizer")
    command = [sys.executable, script, "--check", OLD, NEW, *classes]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.oracle
def test_comparison_finds_unrecorded_unmodeled_case(monkeypatch):
    """`check_classes` rediscovers a misprediction that was removed from the release's data."""
    without_cases = replace(load_release(OLD), unmodeled_cases={})
    monkeypatch.setattr("tokspec.readers.transformers.load.load_release", lambda _: without_cases)
    checked = class_check.check_classes(OLD, seed=2, names=["BloomTokenizerFast"])
    assert checked.unmodeled_cases["BloomTokenizerFast"]["a BPE tokenizer.json"] == [
        {"add_prefix_space": "true"}
    ]
