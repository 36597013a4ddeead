import json
import shutil

import pytest

import tokspec
from scripts.support.hub_pins import get_pinned_target
from tokspec.files.opening import open_target


def build_added_token(content, token_id):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": token_id, "content": content, **flags}


def get_subjects(report):
    """Return the name of each changed setting or component in the `diff` JSON `report`."""
    return [change["subject"] for change in report["changes"]]


def get_reader(report):
    """Return the result of the only library in the `diff` JSON `report`."""
    (result,) = report["readers"].values()
    return result


def test_t5_configs_have_three_changes_and_run_no_reader(diff, examples):
    report = diff(
        *(examples / side / "tokenizer_config.json" for side in ("t5-before", "t5-after"))
    )
    assert get_subjects(report) == ["add_prefix_space", "added_tokens_decoder", "legacy"]
    assert (report["readers"], report["status"]) == ({}, 0)
    assert "other tokenizer files" in report["not_run"]


@pytest.mark.hub
@pytest.mark.oracle
@pytest.mark.slow
def test_t5_edit_changes_ids_only_in_transformers_4(diff, examples, tmp_path):
    flan = open_target(get_pinned_target("google/flan-t5-base"))
    for side in ("t5-before", "t5-after"):
        (tmp_path / side).mkdir()
        for name, document in flan.documents.items():
            (tmp_path / side / name).write_bytes(document.data)
        shutil.copy(examples / side / "tokenizer_config.json", tmp_path / side)
    report = diff(tmp_path / "t5-before", tmp_path / "t5-after")
    assert {name: result["verdict"] for name, result in report["readers"].items()} == {
        "tokenizers@0.23.3": "none-found",
        "transformers@4.57.6": "differs",
        "transformers@5.27.1": "none-found",
    }
    example = report["readers"]["transformers@4.57.6"]["witnesses"][0]
    assert example["old"] != example["new"]
    assert report["status"] == 1


def test_reserialized_file_has_no_changes(write_directory, diff, tokenizer):
    tokenizer["model"]["merges"] = [" ".join(pair) for pair in tokenizer["model"]["merges"]]
    new = write_directory("saved on windows")
    text = json.dumps(tokenizer, indent=4, sort_keys=True, ensure_ascii=False)
    (new / "tokenizer.json").write_text(text, encoding="utf-8", newline="\r\n")
    report = diff(write_directory("old"), new, "--reader", "reference")
    assert (report["changes"], report["status"]) == ([], 0)
    assert get_reader(report)["verdict"] == "none-found"
    assert get_reader(report)["texts_tried"] > 100


def test_appended_token_is_safe_extension(diff_edit, tokenizer):
    tokenizer["added_tokens"] = [build_added_token("ƙasa", 32)]
    report = diff_edit(tokenizer)
    counts = {"kept": 32, "moved": 0, "reassigned": 0, "removed": 0, "added": 1}
    rows = {"old_rows": 32, "new_rows": 33}
    assert report["vocabulary"] == {"verdict": "safe-extension", **counts, **rows}
    example = get_reader(report)["witnesses"][0]
    assert (example["text"], example["new"]) == ("ƙasa", [32])


def test_inserted_token_is_corrupt(diff_edit, tokenizer):
    """Inserting a token mid-vocabulary shifts later ids, so the verdict is `corrupt`."""
    tokens = list(tokenizer["model"]["vocab"])
    tokens.insert(30, "ƙ")
    tokenizer["model"]["vocab"] = {token: token_id for token_id, token in enumerate(tokens)}
    ids = diff_edit(tokenizer)["vocabulary"]
    assert (ids["verdict"], ids["kept"], ids["moved"], ids["reassigned"]) == ("corrupt", 30, 2, 2)


def test_removed_merge_has_shrunk_counterexample(diff_edit, tokenizer):
    del tokenizer["model"]["merges"][-1]
    report = diff_edit(tokenizer)
    assert (get_subjects(report), report["vocabulary"]["verdict"]) == (["merges"], "same")
    assert get_reader(report)["witnesses"][0] == {
        "kind": "ids",
        "text": "city",
        "old": [31],
        "new": [1, 30],
    }
    assert report["status"] == 1


def test_decoder_edit_changes_only_decoded_text(diff_edit, tokenizer):
    tokenizer["decoder"] = {"type": "Fuse"}
    result = get_reader(diff_edit(tokenizer))
    assert {example["kind"] for example in result["witnesses"]} == {"decoded"}
    assert result["texts_with_other_ids"] == 0


def test_saved_truncation_is_compared(diff_edit, tokenizer):
    tokenizer["truncation"] = {"max_length": 300, "strategy": "LongestFirst", "stride": 0}
    report = diff_edit(tokenizer)
    assert (get_subjects(report), get_reader(report)["verdict"]) == (["truncation"], "differs")


def test_new_load_error_is_load_changed(diff_edit, tokenizer):
    """If only the new tokenizer fails to load, the verdict is `load-changed`, with status 1."""
    tokenizer["model"]["merges"].append(["x", "absent"])
    report = diff_edit(tokenizer)
    assert (get_reader(report)["verdict"], report["status"]) == ("load-changed", 1)
    assert get_reader(report)["old_load_error"] is None
    assert "not valid on the new side" in report["changes"][0]["message"]


def test_corpus_is_measured_on_both_sides(diff_edit, tokenizer, tmp_path):
    (tmp_path / "texts.txt").write_text("ƙa city\ncity\n", encoding="utf-8")
    tokenizer["model"]["vocab"]["ƙ"] = 32
    old, new = get_reader(diff_edit(tokenizer, "--texts", tmp_path / "texts.txt"))[
        "corpus"
    ].values()
    names = ("unknown_rate", "characters_lost", "failed_round_trips", "tokens_per_word")
    assert [old[name] for name in names] == [1 / 5, 1, 1, 5 / 3]
    assert [new[name] for name in names] == [0, 0, 0, 5 / 3]


@pytest.mark.oracle
def test_large_corpus_is_compared_completely(write_directory, diff, tokenizer, tmp_path):
    old = write_directory("old")
    tokenizer["normalizer"] = {"type": "Replace", "pattern": {"String": "cityty"}, "content": "a"}
    (tmp_path / "texts.txt").write_text("city\n" * 3000 + "a cityty\n", encoding="utf-8")
    options = ("--reader", "tokenizers", "--texts", tmp_path / "texts.txt")
    result = get_reader(diff(old, write_directory("new", tokenizer=tokenizer), *options))
    assert (result["corpus"]["new"]["texts"], result["verdict"]) == (3001, "differs")
    assert result["corpus"]["new"]["worst_lines"][0]["line"] == 3001


@pytest.mark.oracle
def test_template_edit_has_chat_counterexample(write_directory, diff):
    def write_with_template(name, template):
        config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": template}
        return write_directory(name, tokenizer_config=config)

    loop = "{% for m in messages %}CONTENT{% endfor %}"
    old = write_with_template("old", loop.replace("CONTENT", "{{ m.content }}"))
    new = write_with_template("new", loop.replace("CONTENT", "{{ m.content | trim }}"))
    report = diff(old, new, "--reader", "transformers@5.27.1")
    (example,) = get_reader(report)["witnesses"]
    assert (get_subjects(report), example["kind"]) == (["chat template"], "chat")
    assert len(example["messages"]) == 1
    assert example["new"] == example["old"].strip() != example["old"]


def test_text_output_escapes_tokens_and_claims_no_proof(write_directory, cli, tokenizer):
    tokenizer["added_tokens"] = [build_added_token("\x1b[2J\n", 32)]
    old, new = write_directory("old"), write_directory("new", tokenizer=tokenizer)
    changed = cli("diff", old, new, "--reader", "reference")
    assert "\\u001b[2J\\n" in changed.stdout
    assert "\x1b" not in changed.stdout
    assert "a sample, not a proof" in cli("diff", old, old, "--reader", "reference").stdout


def test_different_file_families_exit_2(cli, examples):
    process = cli("diff", examples / "arithmetic/tokenizer.json", examples / "t5")
    assert (process.returncode, process.stdout) == (2, "")
    assert "two files of the same kind" in process.stderr


@pytest.mark.parametrize("name", ["tokenizer.json", "edited.json"])
def test_byte_order_mark_is_reported(cli, write_directory, tmp_path, name):
    old = write_directory("old") / "tokenizer.json"
    (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + old.read_bytes())
    process = cli("diff", old, tmp_path / name, "--reader", "reference")
    assert process.returncode != 0
    assert "byte order mark" in process.stdout + process.stderr


def test_load_error_on_both_sides_exits_2(write_directory, diff, tokenizer):
    tokenizer["model"]["merges"].append(["no", "such"])
    old = write_directory("old", tokenizer=tokenizer)
    tokenizer["model"]["vocab"] |= {"a": 3, "b": 2}
    new = write_directory("new", tokenizer=tokenizer)
    report = diff(old, new, "--reader", "reference")
    assert (get_reader(report)["verdict"], report["status"]) == ("not-compared", 2)
    with pytest.raises(tokspec.TokspecError, match="neither side"):
        tokspec.diff(old, new, readers=["reference"]).raise_for_failure()


@pytest.mark.oracle
def test_setting_changes_are_reported_by_aspect(write_directory, diff):
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<unk>"}
    edits = {"model_input_names": ["input_ids"], "truncation_side": "left", "eos_token": "<unk>"}
    old, new = (
        write_directory("old", tokenizer_config=config),
        write_directory("new", tokenizer_config=config | edits),
    )
    report = diff(old, new, "--reader", "transformers@5.27.1")
    result = {(a["aspect"], a["subject"]) for a in get_reader(report)["aspects"]}
    assert result >= {("inputs", "names"), ("lengths", "truncation_side"), ("roles", "eos_token")}
    assert (get_reader(report)["texts_with_other_ids"], report["status"]) == (0, 1)


def test_pair_type_ids_are_compared(write_directory, diff, tokenizer):
    def write_with_type_id(name, type_id):
        first, second = (
            {"Sequence": {"id": sequence, "type_id": value}}
            for sequence, value in (("A", 0), ("B", type_id))
        )
        template = {"single": [first], "pair": [first, second], "special_tokens": {}}
        processor = {"type": "TemplateProcessing", **template}
        return write_directory(name, tokenizer=tokenizer | {"post_processor": processor})

    old, new = write_with_type_id("old", 1), write_with_type_id("new", 0)
    result = get_reader(diff(old, new, "--reader", "reference"))
    (example,) = result["witnesses"]
    assert (example["kind"], example["old"]["ids"]) == ("pair", example["new"]["ids"])
    assert (example["old"]["type_ids"][-1], example["new"]["type_ids"][-1]) == (1, 0)
    assert [(a["aspect"], a["subject"]) for a in result["aspects"]] == [
        ("inputs", "token_type_ids")
    ]


def test_saved_padding_is_compared(diff_edit, tokenizer):
    padding = {"strategy": {"Fixed": 8}, "direction": "Right", "pad_to_multiple_of": None}
    tokenizer["padding"] = padding | {"pad_id": 0, "pad_type_id": 0, "pad_token": "<unk>"}
    example = get_reader(diff_edit(tokenizer))["witnesses"][0]
    assert (example["kind"], len(example["new"])) == ("ids", 8)


def test_api_reads_named_text_field(write_directory, tmp_path):
    (path := tmp_path / "texts.data").write_text("id,body\n1,city\n2,a city\n")
    options = {"texts": path, "texts_format": "csv", "text_fields": ["body"]}
    comparison = tokspec.diff(
        write_directory("old"), write_directory("new"), readers="reference", **options
    )
    (result,) = comparison.readers.values()
    assert (result.corpus.old.texts, result.corpus.old.tokens, comparison.error) == (2, 4, None)
