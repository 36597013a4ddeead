"""The invariants of a whole model: declared ids and lengths, batches, and ordinary words."""

import json
import shutil

import pytest
from msgspec.structs import replace

import tokspec
from tokspec.validation.rules.ordinary_text import is_ordinary_text

# The generic directory has <unk>, <s>, </s> and <pad> as ids 0 to 3, and 8 tokens in all.
CONFIG, GENERATION, PROCESSOR = "config.json", "generation_config.json", "processor_config.json"
OUT_OF_RANGE, OTHER_TOKEN = "config-token-id-out-of-range", "config-id-names-other-token"
TOO_LONG, IMAGE_COUNT = "model-max-length-beyond-positions", "image-token-count-mismatch"
LLAVA = {"processor_class": "LlavaProcessor", "image_token": "<s>", "patch_size": 14}
GPT2_POSITIONS = {"model_type": "gpt2", "n_positions": 64}


def build_classifier(model_type, **values):
    return {"model_type": model_type, "architectures": ["XForSequenceClassification"], **values}


def build_embedder(mode):
    return {CONFIG: {}, "modules.json": "[]", "1_Pooling/config.json": {"pooling_mode": mode}}


def build_image_model(model_type, class_name, **settings):
    image_config = {"image_processor_type": class_name, **settings}
    return {CONFIG: {"model_type": model_type}, "preprocessor_config.json": image_config}


def build_llava_config(vision_type, strategy):
    vision_config = {"model_type": vision_type, "patch_size": 14}
    return {
        "image_token_index": 1,
        "vision_config": vision_config,
        "vision_feature_select_strategy": strategy,
    }


@pytest.fixture
def list_warnings(make_directory):
    """A function that returns "rule pointer" for each warning or error that `files` cause."""

    def validate(directory):
        findings = tokspec.validate(directory).findings
        return {f"{f.rule} {f.pointer}" for f in findings if f.severity != "note"}

    def list_new_warnings(files):
        source = {"from": files.get("from", "generic")}
        if source["from"] == "generic":
            source["tokenizer_config.json"] = {"model_input_names": ["input_ids"]}
        directory = make_directory(source | {n: v for n, v in files.items() if "/" not in n})
        for name in (name for name in files if "/" in name):
            (directory / name).parent.mkdir()
            (directory / name).write_text(json.dumps(files[name]))
        return sorted(validate(directory) - validate(make_directory(source, "valid")))

    return list_new_warnings


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({GENERATION: {"suppress_tokens": [1, 9]}}, f"{OUT_OF_RANGE} /suppress_tokens/1"),
        ({GENERATION: {"bad_words_ids": [[1], [2, 9]]}}, f"{OUT_OF_RANGE} /bad_words_ids/1/1"),
        ({GENERATION: {"forced_decoder_ids": [[9, 9]]}}, f"{OUT_OF_RANGE} /forced_decoder_ids/0/1"),
        ({GENERATION: {"sequence_bias": [[[9], 20]]}}, f"{OUT_OF_RANGE} /sequence_bias/0/0/0"),
        (
            {GENERATION: {"forced_eos_token_id": 1}},
            "role-id-disagrees-with-config /forced_eos_token_id",
        ),
        ({CONFIG: {"decoder": {"eos_token_id": 9}}}, f"{OUT_OF_RANGE} /decoder/eos_token_id"),
        (
            {CONFIG: {"thinker_config": {"text_config": {"vocab_size": 7}}}},
            "token-beyond-vocab-size /thinker_config/text_config/vocab_size",
        ),
        ({PROCESSOR: LLAVA, CONFIG: {"image_token_index": 3}}, f"{OTHER_TOKEN} /image_token_index"),
        ({CONFIG: GPT2_POSITIONS, GENERATION: {"max_length": 66}}, f"{TOO_LONG} /max_length"),
        (
            {CONFIG: GPT2_POSITIONS, "sentence_bert_config.json": {"query_length": 65}},
            f"{TOO_LONG} /query_length",
        ),
        ({CONFIG: build_classifier("gemma")}, "classifier-without-pad-id /pad_token_id"),
        (
            {CONFIG: build_classifier("llama", pad_token_id=2), GENERATION: {"pad_token_id": 3}},
            "classifier-without-pad-id /pad_token_id",
        ),
        ({CONFIG: build_classifier("bart")}, "pooled-token-missing /post_processor"),
        (
            {"from": "bert", CONFIG: build_classifier("bart", eos_token_id=5)},
            "pooled-token-missing /eos_token_id",
        ),
        (
            build_embedder("cls") | {"tokenizer_config.json": {"cls_token": "<s>"}},
            "pooled-token-missing /post_processor",
        ),
        (
            build_embedder("lasttoken") | {"tokenizer_config.json": {"add_eos_token": True}},
            "eos-never-added /add_eos_token",
        ),
        (
            {
                PROCESSOR: LLAVA | {"num_additional_image_tokens": 1},
                CONFIG: build_llava_config("siglip_vision_model", "full"),
            },
            f"{IMAGE_COUNT} /num_additional_image_tokens",
        ),
        (
            {
                PROCESSOR: {"processor_class": "Idefics3Processor"},
                CONFIG: {
                    "image_token_id": 8,
                    "scale_factor": 4,
                    "vision_config": {"image_size": 512, "patch_size": 16},
                },
            },
            f"{IMAGE_COUNT} /image_seq_len",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_disagreement_gives_one_warning(list_warnings, files, expected):
    assert list_warnings(files) == [expected]


VALID_FILES = {
    "module without settings": {
        "modules.json": json.dumps(
            [{"path": "2_Normalize", "type": "sentence_transformers.models.Normalize"}]
        )
    },
    "image processor of other backend": build_image_model("llava", "CLIPImageProcessorFast"),
    "image processor of newer model": build_image_model("newer", "NewerImageProcessor"),
    "custom image processor": build_image_model(
        "llava", "OwnImageProcessor", auto_map={"AutoImageProcessor": "own.OwnImageProcessor"}
    ),
    "embedder that pools last word": build_embedder("lasttoken"),
    "stop id with decimal point": {CONFIG: {"eos_token_id": 2}, GENERATION: {"eos_token_id": 2.0}},
    "embedder without CLS token": build_embedder("cls"),
    "spare rows": {
        CONFIG: {"vocab_size": 16, "decoder_start_token_id": 12},
        GENERATION: {"suppress_tokens": [-1, 15]},
    },
    "sentinel placeholder": {PROCESSOR: LLAVA, CONFIG: {"image_token_index": -200}},
    "placeholder of unused modality": {PROCESSOR: LLAVA, CONFIG: {"video_token_index": 99}},
    "placeholder without row": {CONFIG: {"vocab_size": 7, "image_token_id": 7}},
    "audio codes": {
        CONFIG: {"audio_encoder": {}, "decoder": {"vocab_size": 4, "pad_token_id": 2048}},
        GENERATION: {"pad_token_id": 2048},
    },
    "decoder vocabulary": {
        CONFIG: {"encoder": {"vocab_size": 8}, "decoder": {"vocab_size": 99}, "eos_token_id": 98}
    },
    "other nested config": {CONFIG: {"talker_config": {"vocab_size": 4, "eos_token_id": 99}}},
    "unread ids": {CONFIG: {"model_type": "siglip", "text_config": {"bos_token_id": 49406}}},
    "last generated token": {CONFIG: GPT2_POSITIONS, GENERATION: {"max_length": 65}},
    "overridden length": {
        CONFIG: GPT2_POSITIONS,
        GENERATION: {"max_length": 99, "max_new_tokens": 9},
    },
    "rotary positions": {
        CONFIG: {"model_type": "llama", "max_position_embeddings": 64},
        GENERATION: {"max_length": 999},
    },
    "mean pooling": {CONFIG: build_classifier("modernbert", classifier_pooling="mean")},
    "equal image token count": {
        PROCESSOR: LLAVA,
        CONFIG: build_llava_config("clip_vision_model", "default"),
    },
    "values of other types": {
        PROCESSOR: LLAVA | {"image_token": 5},
        CONFIG: {"image_token_id": "1", "vision_config": [], "decoder": {"model_type": []}},
        "sentence_bert_config.json": {"max_seq_length": "9", "tokenizer_args": 1},
    },
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_valid_design_gives_no_warning(list_warnings, name):
    assert list_warnings(VALID_FILES[name]) == []


def test_pipeline_pairs_tokenizer_with_encoder_by_name(reported_faults, tmp_path):
    pipeline = shutil.copytree(reported_faults / "pipeline-encoder-too-small/bad", tmp_path / "p")
    tokenizer = (pipeline / "tokenizer").rename(pipeline / "tokenizer_2")
    (pipeline / "model_index.json").write_text('{"tokenizer_2": [], "text_encoder_2": []}')

    def list_encoder_files():
        findings = tokspec.validate(tokenizer).findings
        return [finding.file for finding in findings if finding.rule == "token-beyond-vocab-size"]

    assert list_encoder_files() == []
    encoder = (pipeline / "text_encoder").rename(pipeline / "text_encoder_2")
    assert list_encoder_files() == ["../text_encoder_2/config.json"]
    (encoder / "config.json").write_text("{")
    assert tokspec.validate(tokenizer).exit_status == 2


def test_symlinked_tokenizer_is_checked_against_encoder_of_link(reported_faults, tmp_path):
    case = reported_faults / "pipeline-encoder-too-small"
    pipeline = shutil.copytree(case / "bad", tmp_path / "pipeline")
    shared = (pipeline / "tokenizer").rename(tmp_path / "shared")
    (pipeline / "tokenizer").symlink_to(shared)
    result = tokspec.validate(pipeline / "tokenizer")
    (finding,) = (f for f in result.findings if f.rule == "token-beyond-vocab-size")
    assert result.path_of(finding) == (pipeline / "text_encoder/config.json").as_posix()
    hub_result = replace(result, folder="hf://org/name/tokenizer")
    assert hub_result.path_of(finding) == "hf://org/name/text_encoder/config.json"


@pytest.mark.parametrize(("added", "severity"), [({}, "error"), ({"<new>": 8}, "warning")])
def test_inserted_id_without_token_is_error(make_directory, added, severity):
    post_processor = {"type": "BertProcessing", "cls": ["<new>", 8], "sep": ["</s>", 2]}
    files = {"tokenizer.json": {"post_processor": post_processor}, "added_tokens.json": added}
    findings = tokspec.validate(make_directory(files)).findings
    assert [f.severity for f in findings if f.rule == "special-id-mismatch"] == [severity]


@pytest.mark.parametrize(
    ("changes", "filler_count", "expected"),
    [
        ({}, 1000, ["/normalizer"]),
        ({}, 0, []),
        ({"normalizer": {"type": "Lowercase"}}, 1000, []),
        ({"pre_tokenizer": {"type": "WhitespaceSplit"}}, 0, ["/pre_tokenizer"]),
    ],
)
def test_common_words_survive_round_trip(make_directory, changes, filler_count, expected):
    pieces = ["<unk>", "<s>", "</s>", "<pad>", "▁", "the", "and", *map(str, range(filler_count))]
    metaspace = {"type": "Metaspace", "replacement": "▁"}
    model = {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1.0] for piece in pieces]}
    file = {"model": model, "pre_tokenizer": metaspace, "decoder": metaspace} | changes
    findings = tokspec.validate(make_directory({"tokenizer.json": file})).findings
    assert [f.pointer for f in findings if f.rule == "ordinary-words-lost"] == expected


def test_markers_are_not_ordinary_text():
    words, symbols = ["insulin", " Zürich", "New York", "हिन्दी", "患者"], ["\n", "!", "42", "A"]
    markers = ["<s>", "[CLS]", "PAD", "en_XX", "madeupword0001", "###", ""]
    texts = [*words, *symbols, *markers]
    assert [text for text in texts if is_ordinary_text(text, has_role=False)] == words + symbols
    assert [text for text in texts if is_ordinary_text(text, has_role=True)] == words
