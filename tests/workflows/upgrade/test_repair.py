"""What `upgrade` reports and writes."""

import json
from dataclasses import replace

import jsonschema
import pytest

from tokspec.comparison.impact import describe_impact
from tokspec.engines.requests import Describe, Encode
from tokspec.errors import TokspecError
from tokspec.files.corpus import Corpus
from tokspec.files.opening import open_target
from tokspec.files.schemas import load_schema
from tokspec.workflows.upgrade.class_api import get_class_api, get_class_options, get_required_api
from tokspec.workflows.upgrade.destinations import Destination, resolve_destinations
from tokspec.workflows.upgrade.formatters import iter_markdown_lines
from tokspec.workflows.upgrade.upgrader import Upgrader

pytestmark = pytest.mark.oracle
NEW = "transformers@5.27.1"
CONFIG = "tokenizer_config.json"


def create_destination(path):
    return Destination(str(path), is_in_place=True)


def read_files(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def load_engine(libraries, library, path):
    return libraries.load_compared(library, open_target(path))


def read_config(path):
    return json.loads((path / CONFIG).read_bytes())


def test_unchanged_directory_is_not_modified(upgrade, create_directory):
    before = read_files(path := create_directory())
    result = upgrade(path, create_destination(path))
    assert (result.verdict, result.repair.status, result.exit_status) == ("same", "not-needed", 0)
    assert read_files(path) == before


def test_id_change_is_reported_with_cause_without_writing(upgrade, create_directory):
    before = read_files(path := create_directory(digits=True))
    result = upgrade(path)
    change = result.readers[NEW].changes[0]
    assert (change.aspect, change.input, change.old, change.new) == ("ids", "12", [49, 50], [256])
    assert change.rule == "class-overrides-tokenizer-json"
    assert (result.repair.status, result.exit_status) == ("available", 1)
    assert "no longer GPT2TokenizerFast" in result.repair.caution
    assert read_files(path) == before


def test_repair_keeps_other_keys_and_is_idempotent(upgrade, create_directory, libraries):
    kept = {"chat_template": "{{ messages[0].content }}{{ eos_token }}", "my_key": [1]}
    path = create_directory(digits=True, **kept)
    assert upgrade(path, create_destination(path)).repair.status == "written"
    assert read_config(path).items() >= kept.items()
    for library in (libraries.old, *libraries.new):
        engine = load_engine(libraries, library, path)
        encoded = engine.send_request(Encode("12")).value
        assert (encoded.ids, encoded.type_ids) == ([49, 50], None)
        assert engine.send_request(Describe()).value.roles["eos_token"].id == 257
    repaired = read_files(path)
    assert upgrade(path, create_destination(path)).repair.status == "not-needed"
    assert read_files(path) == repaired


@pytest.mark.parametrize(
    ("config", "aspect", "key"),
    [
        ({"tokenizer_class": "PreTrainedTokenizerFast"}, "inputs", "model_input_names"),
        ({"clean_up_tokenization_spaces": True}, "decoding", "clean_up_tokenization_spaces to"),
    ],
)
def test_changed_setting_is_repaired_by_one_key(upgrade, create_directory, config, aspect, key):
    result = upgrade(create_directory(**config))
    assert {change.aspect for change in result.readers[NEW].changes} == {aspect}
    (edit,) = result.repair.edits
    assert edit.startswith(f"{CONFIG}: set {key}")


def test_clean_up_repair_follows_validate(upgrade, create_directory):
    path = create_directory(clean_up_tokenization_spaces=True)
    result = upgrade(path, create_destination(path))
    assert [change.aspect for change in result.repair.accepted] == ["decoding"]
    assert read_config(path) == {
        "tokenizer_class": "GPT2Tokenizer",
        "clean_up_tokenization_spaces": False,
    }


def test_null_content_is_compared_without_tool_calls(upgrade, create_directory):
    path = create_directory(chat_template="{% for m in messages %}{{ m.content }}{% endfor %}")
    result = upgrade(path, ignored={"chat"})
    (change,) = result.readers[NEW].accepted
    assert (change.aspect, change.old, change.new) == ("null-content", "None", "")


@pytest.mark.parametrize(
    ("comment", "status"), [("", "available"), ("{# reads tool_calls #}", "impossible")]
)
def test_null_content_blocks_repair_only_with_tool_calls(
    upgrade, create_directory, comment, status
):
    template = comment + "{% for m in messages %}{{ m.content }}{% endfor %}"
    result = upgrade(create_directory(digits=True, chat_template=template))
    assert "null-content" in {change.aspect for change in result.readers[NEW].changes}
    assert result.repair.status == status
    assert ("behaves as before apart from null-content" in str(result)) == (status == "available")


def test_changes_are_ordered_by_impact(upgrade, create_directory):
    """A change of ids that no text of the corpus shows comes after one of decoding that does."""
    path = create_directory(digits=True, clean_up_tokenization_spaces=True)
    rare = upgrade(path, texts=("a , b", "c"), ignored={"ids", "decoding"}).readers[NEW].accepted
    assert [(c.aspect, c.impact.affected_texts) for c in rare[:2]] == [("decoding", 1), ("ids", 0)]
    common = upgrade(path, texts=("a , 12", "c"), ignored={"ids", "decoding"}).readers[NEW].accepted
    assert describe_impact(common[0].impact) == (
        "1 of 2 texts from --texts (50%); 7 tokens become 6 (-14.3%)"
    )


def test_load_argument_reveals_change_of_words(upgrade, create_directory):
    """The generic class obeys `add_prefix_space` only in transformers 4."""
    path = create_directory(tokenizer_class="PreTrainedTokenizerFast")
    result = upgrade(path, ignored={"inputs"}, add_prefix_space=True)
    assert result.loaded_with.arguments == {"add_prefix_space": True}
    (change,) = (change for change in result.readers[NEW].changes if change.aspect == "words")
    assert change.old == [ord(" "), *change.new]
    assert result.repair.status == "impossible"


def test_pipeline_class_is_loaded_and_not_replaced(upgrade, create_directory):
    """The config's generic class runs the file in both releases, but the pipeline ignores it."""
    path = create_directory(
        "pipeline/tokenizer", digits=True, tokenizer_class="PreTrainedTokenizerFast"
    )
    model_index = {"tokenizer": ["transformers", "GPT2TokenizerFast"]}
    path.with_name("model_index.json").write_text(json.dumps(model_index))
    result = upgrade(path)
    assert (result.readers[NEW].changes[0].input, result.repair.status) == ("12", "impossible")
    assert "model_index.json selects GPT2TokenizerFast" in result.repair.reason


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"tokenizer": ["own", "Tokenizer"]}', "outside transformers"),
        ('{"tokenizer": ["transformers", "AutoConfig"]}', "not a tokenizer class"),
        ('{"tokenizer": 1}', "does not map"),
        ("{", "model_index.json cannot be read"),
    ],
)
def test_unusable_model_index_is_unknown(upgrade, create_directory, text, reason):
    (path := create_directory("tokenizer")).with_name("model_index.json").write_text(text)
    assert reason in upgrade(path).readers[NEW].reason


def test_non_english_vocabulary_is_compared_on_its_tokens(upgrade, create_directory):
    path = create_directory(tokenizer_class="PreTrainedTokenizerFast")
    model = {"type": "WordLevel", "vocab": {"ACG": 0, "TTA": 1}, "unk_token": "absent"}
    file = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}}
    (path / "tokenizer.json").write_text(json.dumps(file | {"model": model}))
    (change,) = upgrade(path).readers[NEW].changes
    assert set(change.old) - set(change.new) == {"token_type_ids"}


def test_unrepairable_change_is_reported(upgrade, create_directory):
    call = "{% for c in m.tool_calls %}{{ c.function.arguments + '' }}{% endfor %}"  # strings only
    template = "{% for m in messages %}{{ m.content }}" + call + "{% endfor %}"
    result = upgrade(create_directory(chat_template=template))
    (change,) = result.readers[NEW].changes
    assert "drops a message's null values" in change.cause
    assert result.repair.status == "impossible"
    assert "--ignore-aspect null-content" in str(result)


def test_repair_prefers_candidate_without_side_effects(upgrade, create_directory):
    """The old class adds <|endoftext|>, which tokenizer.json alone does not match."""
    before = read_files(path := create_directory(digits=True))
    assert upgrade(path, create_destination(path)).repair.status == "written"
    assert read_files(path)["tokenizer.json"] == before["tokenizer.json"]


def test_repair_with_side_effects_is_not_written(upgrade, create_directory):
    """The old class prepends BOS, which only a new post-processor in tokenizer.json can keep."""
    path = create_directory(
        digits=True, tokenizer_class="LlamaTokenizerFast", add_bos_token=True, bos_token="!"
    )
    before, result = read_files(path), upgrade(path, create_destination(path))
    assert (result.repair.status, result.exit_status) == ("impossible", 1)
    assert read_files(path) == before
    change = result.repair.side_effects[0]
    assert (change.reader, change.new) == ("tokenizers@0.23.3", [ord("!"), *change.old])
    assert "would change the model for tokenizers@0.23.3" in str(result)
    assert "--ignore-aspect" not in str(result)
    assert any("Would change in" in line for line in iter_markdown_lines("old", [result]))
    report = {"version": 1, "from": "old", "targets": [result.to_dict()]}
    jsonschema.validate(json.loads(json.dumps(report)), load_schema("upgrade-report/v1"))


def test_ignored_aspect_accepts_secondary_changes(upgrade, create_directory):
    """Ignoring `ids` also accepts the changes in text pairs that different ids cause."""
    reader_result = upgrade(create_directory(digits=True), ignored={"ids"}).readers[NEW]
    assert (reader_result.verdict, reader_result.changes) == ("same", [])
    assert {change.aspect for change in reader_result.accepted} == {"ids", "pairs"}


def test_corpus_texts_are_compared(upgrade, create_directory):
    path = create_directory()
    file = json.loads((path / "tokenizer.json").read_bytes())
    file["normalizer"] = {"type": "Replace", "pattern": {"String": "zqxj"}, "content": "z"}
    (path / "tokenizer.json").write_text(json.dumps(file))
    assert upgrade(path).verdict == "same"
    assert upgrade(path, texts=("a zqxj b",)).readers[NEW].changes[0].input == "zqxj"


def test_text_after_sample_is_compared(upgrade, create_directory, monkeypatch):
    """A difference is found in a corpus text beyond the initial in-memory sample."""
    monkeypatch.setattr("tokspec.workflows.upgrade.comparison._MAX_SAMPLE_BYTES", 10)
    path = create_directory()
    file = json.loads((path / "tokenizer.json").read_bytes())
    file["normalizer"] = {"type": "Replace", "pattern": {"String": "zqxj"}, "content": "z"}
    (path / "tokenizer.json").write_text(json.dumps(file))
    result = upgrade(path, texts=("the first text", "the second text", "a zqxj b"))
    assert (result.readers[NEW].changes[0].input, result.repair.status) == ("zqxj", "available")


def test_class_with_specific_api_is_kept(upgrade, create_directory):
    """A repair replaces CodeGenTokenizer, which has `truncate`, only with `may_drop_api`."""
    before = read_files(path := create_directory(digits=True, tokenizer_class="CodeGenTokenizer"))
    repair = upgrade(path, create_destination(path)).repair
    assert (repair.status, repair.remaining[0].aspect) == ("impossible", "ids")
    assert "has its own API (truncate)" in repair.reason
    assert read_files(path) == before
    assert upgrade(path, may_drop_api=True).repair.status == "available"


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("WhisperTokenizerFast", "set_prefix_tokens"),
        ("NllbTokenizerFast", "set_src_lang_special_tokens"),
        ("LukeTokenizer", "entity_mask_token"),
    ],
)
def test_required_api_includes_languages_prefixes_and_entities(name, part):
    assert part in get_required_api(name, [])


def test_class_api_excludes_generic_methods():
    assert get_class_api("LlamaTokenizerFast", []) == []
    assert "add_eos_token" in get_class_options("LlamaTokenizerFast", [])


def test_token_listing_method_is_not_required():
    """T5's `get_sentinel_tokens` does not prevent replacing its class by the generic one."""
    assert "get_sentinel_tokens" in get_class_api("T5TokenizerFast", [])
    assert get_required_api("T5TokenizerFast", []) == []


def test_load_error_in_older_release_is_repaired(libraries, create_directory):
    path = create_directory(
        tokenizer_class="TokenizersBackend", extra_special_tokens=["<|endoftext|>"]
    )
    (new,) = libraries.new
    downgrade = replace(libraries, old=new, new=[libraries.old])
    plan = Upgrader(downgrade, Corpus(), (), False).plan_target(str(path), create_destination(path))
    result = plan.execute(create_destination(path))
    assert (result.verdict, result.repair.status) == ("breaks", "written")
    settings = load_engine(libraries, libraries.old, path).send_request(Describe()).value
    assert [token.id for token in settings.special_tokens] == [257]


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"auto_map": {"AutoTokenizer": ["own.Own", None]}}, "custom code"),
        ({"tokenizer_class": "Nothing"}, "fails to load the tokenizer"),
    ],
)
def test_unloadable_target_is_unknown(upgrade, create_directory, config, reason):
    result = upgrade(create_directory(**config))
    assert (result.verdict, result.exit_status) == ("unknown", 2)
    assert reason in result.readers[NEW].reason


def test_out_receives_tokenizer_files_without_overwriting(
    upgrade, create_changing_directory, tmp_path
):
    (path := create_changing_directory()).joinpath("model.safetensors").write_text("weights")
    (path / "eval_predictions.json").write_text("[]")
    before, out = read_files(path), tmp_path / "new" / "output"
    destination = Destination(str(out), is_in_place=False)
    for _ in range(2):
        result = upgrade(path, destination)
        assert result.repair.status == "written", str(result)
    assert sorted(read_files(out)) == ["tokenizer.json", CONFIG]
    assert read_files(path) == before
    for name in ("added_tokens.json", CONFIG):
        (out / name).write_text("{}")
        existing, result = read_files(out), upgrade(path, destination)
        assert (result.repair.status, result.exit_status) == ("available", 2)
        assert f"already contains a different {name}" in result.error
        assert read_files(out) == existing
        (out / name).unlink()


def test_targets_keep_relative_paths_under_out(tmp_path):
    labels = ["a/x/model", "a/y/model", "hf://org/name"]
    paths = [d.name for d in resolve_destinations(labels, labels, False, tmp_path)]
    assert paths == [str(tmp_path / name) for name in ("x/model", "y/model", "org/name")]
    with pytest.raises(TokspecError, match="use --out"):
        resolve_destinations(labels, labels, True, None)
