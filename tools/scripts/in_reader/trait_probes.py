"""Measure the traits of the installed transformers release. readers/transformers/traits.py says
what each one means."""

import contextlib
import json
import logging
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import probe_files
import transformers
from config_probes import SAMPLES, probe_config_checks
from transformers.models.auto import configuration_auto, tokenization_auto

Files = Mapping[str, Any]  # bytes, or a value to write as JSON
Traits = dict[str, Any]

GENERIC = "PreTrainedTokenizerFast"
FILE, CONFIG, MODEL = "tokenizer.json", "tokenizer_config.json", "config.json"
LARGE = 100_001  # tokens, from which transformers checks the Mistral regex
SAVED_BY = ("", "0", "4.57.3", "4.57.4", "5.0.0")
MISTRAL_LIKE = ("mistral", "ministral", "mixtral", "pixtral", "voxtral")


def load_tokenizer(files: Files, name: str = "folder") -> Any:
    """Return the tokenizer that AutoTokenizer loads from `files`, or None if it rejects them."""
    directory = Path(name)
    directory.mkdir(parents=True)
    for file, content in files.items():
        (directory / file).parent.mkdir(exist_ok=True)
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (directory / file).write_bytes(data)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception:
        return None
    finally:
        shutil.rmtree(directory)
    return None if tokenizer is False else tokenizer


def build_files(
    cls: str | None = GENERIC, slots: Files | None = None, **config: Any
) -> dict[str, Any]:
    """Return a byte-level BPE tokenizer.json with `slots`, and a config with `cls` and `config`."""
    model = {"type": "BPE", "vocab": probe_files.VOCAB, "merges": probe_files.MERGES}
    file = {
        "version": "1.0",
        "added_tokens": [],
        "model": model,
        "pre_tokenizer": build_byte_level(),
    }
    return {FILE: file | dict(slots or {}), CONFIG: build_class_config(cls) | config}


def build_class_config(cls: str | None) -> dict[str, Any]:
    """Return a tokenizer_config.json that sets `tokenizer_class` to `cls`, or is empty for None."""
    return {"tokenizer_class": cls} if cls else {}


def build_byte_level() -> dict[str, Any]:
    return {"type": "ByteLevel", **dict.fromkeys(probe_files.BYTE_LEVEL_OPTIONS, False)}


def build_added_token(content: str, **flags: bool) -> dict[str, Any]:
    names = ("single_word", "lstrip", "rstrip", "normalized", "special")
    return {"content": content, **dict.fromkeys(names, False), **flags}


def get_state(tokenizer: Any) -> Any:
    """Return the parsed tokenizer.json that the backend of `tokenizer` serializes."""
    return json.loads(tokenizer.backend_tokenizer.to_str())


def get_loaded_class(files: Files, name: str = "folder") -> str:
    """Return the class name that AutoTokenizer selects for `files`, or "" if the load fails.

    `Fast` is removed from every name except `PreTrainedTokenizerFast`.
    """
    tokenizer = load_tokenizer(files, name)
    if type(tokenizer) is transformers.PreTrainedTokenizerFast:
        return GENERIC
    return "" if tokenizer is None else type(tokenizer).__name__.removesuffix("Fast")


def probe_class_choice() -> Traits:
    """Return how AutoTokenizer selects a class from the configs and the directory name."""

    def resolve_class(model_type: Any, cls: str | None = "GPT2Tokenizer", **keys: str) -> str:
        return get_loaded_class(build_files(cls) | {MODEL: {"model_type": model_type, **keys}})

    def list_rejected_types(cls: str | None, **keys: str) -> list[str]:
        """Return the JSON value kinds that fail the load as config.json's `model_type`."""
        return [kind for kind, value in SAMPLES.items() if not resolve_class(value, cls, **keys)]

    listed = getattr(tokenization_auto, "MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS", ())
    registered = tokenization_auto.TOKENIZER_MAPPING_NAMES
    generic_type = next((t for t, cls in registered.items() if cls == "TokenizersBackend"), "gpt2")
    patterns = getattr(tokenization_auto, "MODEL_IDS_TO_TOKENIZERS_BACKEND", ())
    typed = build_files("GPT2Tokenizer") | {MODEL: {"model_type": "gpt2"}}
    guesses = get_loaded_class(build_files(None) | {MODEL: {}}, "my-gpt2") == "GPT2Tokenizer"
    by_length = sorted(configuration_auto.CONFIG_MAPPING.keys(), key=len, reverse=True)
    return {
        "always_reads_model_config": load_tokenizer(build_files() | {MODEL: b"{"}) is None,
        "falls_back_on_generic_class": get_loaded_class(build_files("NoSuchTokenizer")) == GENERIC,
        "types_guessed_from_name": by_length if guesses else [],
        "guesses_without_model_config": get_loaded_class(build_files(None), "my-gpt2")
        == "GPT2Tokenizer",
        "generic_repositories": [
            pattern
            for pattern in patterns
            if get_loaded_class(typed, pattern.replace("*", "x")) == GENERIC
        ],
        "byte_level_llama_is_generic": get_loaded_class(build_files("LlamaTokenizer")) == GENERIC,
        "classes_by_config": _probe_classes_by_config(),
        "refused_model_types": {
            "": list_rejected_types(None),
            CONFIG: list_rejected_types(GENERIC),
            MODEL: list_rejected_types(None, tokenizer_class=GENERIC),
        },
        "mismatch_tries_generic_class": resolve_class("bert") == GENERIC,
        "generic_model_type_wins": resolve_class(generic_type) == GENERIC,
        "listed_model_type_wins": "qwen2" in listed and resolve_class("qwen2") == "Qwen2Tokenizer",
        "checks_class_in_model_config": (
            resolve_class(generic_type, None, tokenizer_class="GPT2Tokenizer") == GENERIC
        ),
    }


def _probe_classes_by_config() -> dict[str, str]:
    """Return the model types that get another type's tokenizer by sharing its config class."""
    configs = configuration_auto.CONFIG_MAPPING_NAMES
    sharing = Counter(configs.values())
    classes = {}
    for model_type in (
        candidate for candidate in sorted(configs) if sharing[configs[candidate]] > 1
    ):
        config = configuration_auto.CONFIG_MAPPING[model_type]
        cls = _get_preferred_class(tokenization_auto.TOKENIZER_MAPPING.get(config, None))
        name = _get_preferred_class(tokenization_auto.TOKENIZER_MAPPING_NAMES.get(model_type))
        if cls and not (name and cls is tokenization_auto.tokenizer_class_from_name(name)):
            classes[model_type] = cls.__name__
    return classes


def _get_preferred_class(entry: Any) -> Any:
    return entry[1] or entry[0] if isinstance(entry, tuple) else entry


def probe_file_discovery() -> Traits:
    """Return which vocabulary files, saved paths and chat template files the release reads."""
    lines = {
        "vocab.txt": probe_files.build_text_files()["vocab.txt"],
        CONFIG: build_class_config("BertTokenizer"),
    }

    def displaces(name: str) -> bool:
        """Return whether adding the file `name` stops the vocabulary in vocab.txt from loading."""
        tokenizer = load_tokenizer(lines | {name: b"x"})
        return tokenizer is None or "abc" not in tokenizer.get_vocab()

    def has_template(name: str) -> bool:
        return bool(load_tokenizer(build_files() | {name: b"x"}).chat_template)

    stale = load_tokenizer(build_files("GPT2Tokenizer", tokenizer_file="/no/such/file"))
    is_ignored = stale is not None and "abc" in stale.get_vocab()
    return {
        "stand_in_files": list(
            filter(displaces, ("tekken.json", "tokenizer.model", "tiktoken.model"))
        ),
        "saved_paths": "ignored" if is_ignored else "opened" if stale is None else "hide the file",
        "reads_template_file": has_template("chat_template.jinja"),
        "reads_template_folder": has_template("additional_chat_templates/x.jinja"),
    }


def probe_vocabulary_reading(scratch: Path) -> Traits:
    """Return how the release reads vocab.txt, SentencePiece merges and tokenizer.json."""
    spaces = [c for c in map(chr, range(sys.maxunicode)) if c.isspace() and c not in "\r\n"]
    lines = "".join(f"w{ord(space)}{space}\n" for space in spaces).encode()
    vocab = load_tokenizer(
        {"vocab.txt": lines, CONFIG: build_class_config("BertTokenizer")}
    ).get_vocab()

    proto = probe_files.sentencepiece_model_pb2.ModelProto.FromString(
        probe_files.build_sentencepiece_file("BPE", probe_files.build_character_map(scratch))
    )
    proto.pieces[probe_files.VOCAB["bc"]].score = -0.5  # the later piece, with the better score
    llama = load_tokenizer(
        {"tokenizer.model": proto.SerializeToString(), CONFIG: build_class_config("LlamaTokenizer")}
    )
    merges = [m if isinstance(m, str) else " ".join(m) for m in get_state(llama)["model"]["merges"]]

    bad_tokens = build_files("GPT2Tokenizer", {"added_tokens": [7]}, added_tokens_decoder={})
    return {
        "converts_python_tokenizer": load_tokenizer(build_files("GPT2Tokenizer", from_slow=True))
        is None,
        "parses_whole_tokenizer_file": load_tokenizer(bad_tokens) is None,
        "trimmed_from_vocab_lines": "".join(c for c in spaces if f"w{ord(c)}" in vocab),
        "ranks_merges_by_score": merges.index("b c") < merges.index("a b"),
    }


def probe_sentencepiece_conversion(scratch: Path) -> Traits:
    """Return how the release converts a SentencePiece model to a fast tokenizer."""
    charsmap = probe_files.build_character_map(scratch)

    def convert(algorithm: str, cls: str = GENERIC, **config: Any) -> Any:
        model = probe_files.build_sentencepiece_file(algorithm, charsmap)
        proto = probe_files.sentencepiece_model_pb2.ModelProto.FromString(model)
        proto.pieces.add(piece="<user>", type=probe_files.USER_DEFINED)
        name = "tokenizer.model" if cls == GENERIC else "spiece.model"
        return load_tokenizer(
            {name: proto.SerializeToString(), CONFIG: build_class_config(cls) | config}
        )

    generic, declared = convert("BPE"), {"0": build_added_token("<x>")}
    renames = "no"
    if generic is not None and convert("BPE", added_tokens_decoder=declared).vocab["<x>"] == 0:
        is_rejected = convert("Unigram", added_tokens_decoder=declared) is None
        renames = "or refuses Unigram" if is_rejected else "in BPE"
    unigram = convert("Unigram", "T5Tokenizer")
    return {
        "adds_user_defined_to_unigram": "<user>" in unigram.get_added_vocab(),
        "follows_sentencepiece_settings": (
            generic is not None and get_state(generic)["pre_tokenizer"] is not None
        ),
        "renames_declared_pieces": renames,
    }


def probe_arguments() -> Traits:
    """Return how the release treats config keys such as `extra_special_tokens`, `add_bos_token`."""

    def adds_token(**config: Any) -> bool:
        tokenizer = load_tokenizer(build_files(**config))
        return tokenizer is not None and "<x>" in tokenizer.get_vocab()

    with_bos_option = load_tokenizer(
        build_files("GPTNeoXTokenizer", add_bos_token=True, bos_token="<s>")
    )
    no_role = {"add_bos_token": True, "bos_token": None, **build_class_config("GPTNeoXTokenizer")}
    is_listed = adds_token(extra_special_tokens=["<x>"])
    is_named = adds_token(extra_special_tokens={"x_token": "<x>"})
    rejected = {
        key: [
            kind
            for kind, value in SAMPLES.items()
            if load_tokenizer(build_files(**{key: value})) is None
        ]
        for key in ("model_input_names", "chat_control_tokens")
    }
    any_listed = {
        **build_class_config("ByT5Tokenizer"),
        "extra_ids": 0,
        "additional_special_tokens": [7],
    }
    return {
        "extra_special_tokens": (
            "named or listed" if is_listed else "named" if is_named else "ignored"
        ),
        "additional_fills_empty_extra": adds_token(
            extra_special_tokens={}, additional_special_tokens=["<x>"]
        ),
        "any_key_names_a_token": adds_token(x_token="<x>"),
        "file_silences_switches": len(with_bos_option.encode("a")) == 1,
        "switch_needs_role": load_tokenizer(probe_files.build_text_files() | {CONFIG: no_role})
        is None,
        "takes_parts_as_arguments": load_tokenizer(build_files(post_processor="x")) is None,
        "refused_kinds": {key: kinds for key, kinds in rejected.items() if kinds},
        "checks_added_token_ids": load_tokenizer(
            build_files() | {"added_tokens.json": {"<x>": "7"}}
        )
        is None,
        "python_classes_take_any_listed_value": load_tokenizer({CONFIG: any_listed}) is not None,
    }


def probe_token_addition() -> Traits:
    """Return the order and flags with which the release adds the tokens that a config lists."""
    number = len(probe_files.VOCAB)
    both = load_tokenizer(
        build_files(additional_special_tokens=["<y>"], extra_special_tokens={"x_token": "<x>"})
    )
    by_key = load_tokenizer(build_files(additional_special_tokens=["<y>"], x_token="<x>"))
    declared = {str(number): build_added_token("<x>")}
    listed = load_tokenizer(
        build_files(added_tokens_decoder=declared, additional_special_tokens=["<x>"])
    )
    in_file = {"added_tokens": [{"id": number, **build_added_token("<x>", special=True)}]}
    role = {"__type": "AddedToken", **build_added_token("<x>", special=True, lstrip=True)}
    overridden = load_tokenizer(
        build_files(GENERIC, in_file, added_tokens_decoder={}, pad_token=role)
    )
    lowering = {**in_file, "normalizer": {"type": "Lowercase"}}
    again = {str(number): build_added_token("<x>", special=True, normalized=True)}
    readded = load_tokenizer(build_files(GENERIC, lowering, added_tokens_decoder=again))
    shared = load_tokenizer(build_files(unk_token="<x>", pad_token=role))
    return {
        "last_role_sets_flags": shared.added_tokens_decoder[number].lstrip,
        "named_tokens_come_first": number in (t.get_vocab().get("<x>") for t in (both, by_key)),
        "listing_makes_special": listed.added_tokens_decoder[number].special,
        "token_objects_override_flags": overridden.added_tokens_decoder[number].lstrip,
        "readded_token_keeps_pass": number not in readded.encode("<X>"),
    }


def probe_generation_config() -> Traits:
    """Return when the release rejects saving a loaded `temperature` that is not used."""

    def can_save(values: dict[str, Any]) -> bool:
        directory = Path("generation")
        directory.mkdir()
        (directory / "generation_config.json").write_text(json.dumps(values), encoding="utf-8")
        try:
            transformers.GenerationConfig.from_pretrained(directory).save_pretrained(directory)
        except ValueError:
            return False
        finally:
            shutil.rmtree(directory)
        return True

    modes = {"unset": {}, "explicit": {"do_sample": False}}
    rejected = [name for name, mode in modes.items() if not can_save(mode | {"temperature": 0.5})]
    return {"save_rejects_unused_settings": rejected}


def probe_pipeline() -> Traits:
    """Return how the release treats missing or empty components, and decoding clean-up for BPE."""
    spaced = {"model": {"type": "BPE", "vocab": {"a": 0, ".": 1}, "merges": []}}
    cleaning = load_tokenizer(build_files(GENERIC, spaced, clean_up_tokenization_spaces=True))
    unmapped = {"spiece.model": probe_files.build_sentencepiece_file("Unigram", b"")}
    return {
        "prefix_switch_needs_pre_tokenizer": (
            load_tokenizer(build_files("GPT2Tokenizer", {"pre_tokenizer": None})) is None
        ),
        "refuses_empty_character_map": load_tokenizer(
            unmapped | {CONFIG: build_class_config("T5Tokenizer")}
        )
        is None,
        "fills_missing_post_processor": get_state(load_tokenizer(build_files()))["post_processor"]
        is not None,
        "clean_up_spares_bpe": cleaning.decode([0, 1]) == "a .",
    }


def probe_chat_templates() -> Traits:
    """Return which variables and Jinja features the release offers to chat templates."""
    tokenizer = load_tokenizer(build_files(additional_special_tokens=["<x>"]))

    def can_render(template: str, **fields: str | None) -> bool:
        messages = [{"role": "user", "content": "a", **fields}]
        try:
            return bool(
                tokenizer.apply_chat_template(messages, chat_template=template, tokenize=False)
            )
        except Exception:
            return False

    return {
        "templates_get_listed_tokens": can_render("{{ additional_special_tokens[0] }}"),
        "templates_refuse_underscored": not can_render("{% set n = namespace(_x=1) %}a"),
        "templates_get_dict_class": can_render("{{ dict.undefined_method() }}"),
        "templates_have_loop_controls": can_render(
            "{% for m in messages %}a{% break %}{% endfor %}"
        ),
        "templates_have_strftime_now": can_render("{{ strftime_now('%Y') }}"),
        "templates_get_no_null_values": can_render(
            "{{ 'y' if 'name' not in messages[0] }}", name=None
        ),
        "templates_get_reasoning_aliases": can_render(
            "{{ messages[0].reasoning_content }}", reasoning="r"
        ),
    }


def _load_processor_template(names: list[str]) -> Any:
    """Return the template that a processor loads from the files `names`, or None if it raises.

    Each file's template is the file's name.
    """
    from transformers.processing_utils import ProcessorMixin

    class BareProcessor(ProcessorMixin):  # type: ignore[misc]
        attributes: ClassVar[list[str]] = []

        def __init__(self, chat_template: Any = None, **_: Any) -> None:
            self.chat_template = chat_template

    directory = Path("processor")
    (directory / "additional_chat_templates").mkdir(parents=True)
    (directory / "processor_config.json").write_text("{}")
    for name in names:
        is_json = name.endswith(".json")
        (directory / name).write_text(json.dumps({"chat_template": name}) if is_json else name)
    try:
        return BareProcessor.from_pretrained(str(directory)).chat_template
    except ValueError:
        return None
    finally:
        shutil.rmtree(directory)


def probe_processor_templates() -> Traits:
    """Return the precedence of a processor's template files, and whether it rejects a mixture."""
    remaining, order = ["processor_config.json", "chat_template.json", "chat_template.jinja"], []
    while selected := _load_processor_template(remaining):
        order.append(selected)
        remaining.remove(selected)
    mixture = ["chat_template.json", "additional_chat_templates/x.jinja"]
    return {
        "processor_template_files": order,
        "processor_rejects_mixed_templates": _load_processor_template(mixture) is None,
    }


@contextlib.contextmanager
def _capture_warnings() -> Iterator[list[str]]:
    seen: list[str] = []
    handler = logging.Handler()
    handler.addFilter(lambda record: bool(seen.append(record.getMessage())))  # type: ignore[func-returns-value]
    logger = logging.getLogger("transformers")
    saved_state = logger.level, logger.handlers
    logger.setLevel(logging.WARNING)
    logger.handlers = [handler]
    try:
        yield seen
    finally:
        logger.setLevel(saved_state[0])
        logger.handlers = saved_state[1]


def _build_large_files(
    model: Files, size: int = LARGE, is_single: bool = False, **config: Any
) -> Files:
    """Return a tokenizer of `size` tokens, with `model` as its config.json.

    With `is_single`, the pre-tokenizer is a ByteLevel instead of a Sequence.
    """
    steps = {"type": "Sequence", "pretokenizers": [{"type": "Whitespace"}, build_byte_level()]}
    slots = {
        "model": {"type": "BPE", "vocab": {str(n): n for n in range(size)}, "merges": []},
        "pre_tokenizer": build_byte_level() if is_single else steps,
    }
    return build_files(GENERIC, slots, **config) | {MODEL: model}


def _has_regex_warning(model_type: str, saved_by: str = "0", **details: Any) -> bool:
    """Return whether loading a large `model_type` tokenizer warns about `fix_mistral_regex`.

    `saved_by` is the `transformers_version` in config.json.
    """
    model = {"model_type": model_type} | ({"transformers_version": saved_by} if saved_by else {})
    with _capture_warnings() as seen:
        load_tokenizer(_build_large_files(model, **details))
    return any("fix_mistral_regex" in message for message in seen)


def probe_mistral_regex() -> Traits | None:
    """Return when the release warns about `fix_mistral_regex` and what the flag does, or None."""
    if not _has_regex_warning("mistral"):
        return None

    def get_scope(version: str) -> str:
        if _has_regex_warning("gpt2", version):
            return "any model"
        return "Mistral models" if _has_regex_warning("mistral", version) else "no model"

    mistral = {"model_type": "mistral", "transformers_version": "0"}
    fixed = load_tokenizer(_build_large_files(mistral, fix_mistral_regex=True))
    split = None if fixed is None else get_state(fixed)["pre_tokenizer"]["pretokenizers"][0]
    is_single = load_tokenizer(_build_large_files(mistral, is_single=True, fix_mistral_regex=True))
    known = sorted(configuration_auto.CONFIG_MAPPING.keys())
    return {
        "pattern": split["pattern"]["Regex"] if split else "",
        "model_types": [t for t in known if t.startswith(MISTRAL_LIKE) and _has_regex_warning(t)],
        "scopes": {version: get_scope(version) for version in SAVED_BY},
        "counts_added_tokens": _has_regex_warning("mistral", size=LARGE - 1, pad_token="<x>"),
        "false_silences_warning": not _has_regex_warning("mistral", fix_mistral_regex=False),
        "refuses_saved_flag": load_tokenizer(_build_large_files({}, fix_mistral_regex=False))
        is None,
        "wraps_lone_pre_tokenizer": is_single is not None,
    }


def probe_traits(scratch: Path) -> Traits:
    """Return every measured loading behaviour of the installed transformers release, by name."""
    original_directory = Path.cwd()
    os.chdir(scratch)  # so that no word of the path names a model type
    try:
        return {
            **probe_class_choice(),
            **probe_file_discovery(),
            **probe_vocabulary_reading(scratch),
            **probe_sentencepiece_conversion(scratch),
            **probe_arguments(),
            **probe_token_addition(),
            **probe_generation_config(),
            **probe_pipeline(),
            **probe_chat_templates(),
            **probe_processor_templates(),
            "mistral_regex": probe_mistral_regex(),
            "config_checks": probe_config_checks(
                lambda model: load_tokenizer(build_files() | {MODEL: model}) is None
            ),
        }
    finally:
        os.chdir(original_directory)
