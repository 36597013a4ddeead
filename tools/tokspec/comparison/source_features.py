"""The features of a target that its parsed pipeline does not show: syntax variants and config."""

import re
from collections.abc import Iterator

from tokspec.readers.transformers import select_best_outcome
from tokspec.tokenizer import ParseResult
from tokspec.tokenizer import components as c
from tokspec.tokenizer.added_token_ids import get_added_token_ids
from tokspec.tokenizer.model_files import ModelFiles

_REGEX_FORMS = {
    "regex.syntax": "",
    "regex.classes": r"\[|\\[sdwhp]",
    "regex.quantifiers": r"[*+?}][+?]|\{,",
    "regex.anchors": r"(?<![\[\\{])[$^]|\\[abz]",
    "regex.case_folding": r"\(\?\w*i",
}
_CHAT_FEATURES = ("source", "variables", "whitespace", "language", "encoding")


def iter_syntax_features(parsed: ParseResult, file: c.TokenizerFile) -> Iterator[str]:
    """Yield the tokenizer.json syntax variants in `parsed` that some readers do not support."""
    for notice in parsed.notices:
        if notice.kind == "untyped":
            is_model = notice.pointer == "/model"
            yield "document.untyped_model" if is_model else "document.untyped_components"
        elif notice.kind == "unknown-key":
            yield "document.unknown_keys"
    if isinstance(file.model, c.BPE) and re.match(rb"\[\s*\[", parsed.raw_json["model"]["merges"]):
        yield "model.BPE.merges.pairs"
    if _has_old_metaspace(parsed.raw_json.get("pre_tokenizer")):
        yield "pre_tokenizer.Metaspace.add_prefix_space"
    if file.decoder is None:
        yield "decoder.none"
    ids = get_added_token_ids(file)
    if any(ids.get(token.content, token.id) != token.id for token in file.added_tokens):
        yield "added_tokens.id"


def _has_old_metaspace(raw: object) -> bool:
    """Return whether the pre-tokenizer JSON `raw` has a Metaspace without `prepend_scheme`."""
    if not isinstance(raw, dict):
        return False
    if raw.get("type") == "Metaspace":
        return "prepend_scheme" not in raw
    return any(map(_has_old_metaspace, raw.get("pretokenizers") or ()))


def get_encoding_regexes(file: c.TokenizerFile) -> set[str]:
    """Return the regex patterns that `file` runs while encoding."""
    return {
        step.pattern.text
        for step in (*c.flatten_steps(file.normalizer), *c.flatten_steps(file.pre_tokenizer))
        if isinstance(step, c.Replace | c.Split) and step.pattern.kind == "Regex"
    }


def iter_regex_features(pattern: str) -> Iterator[str]:
    """Yield the names of the regex syntax that `pattern` uses, such as `regex.anchors`."""
    return (name for name, form in _REGEX_FORMS.items() if re.search(form, pattern, re.I))


def get_config_features(model_files: ModelFiles, known: set[str]) -> set[str]:
    """Return the `known` feature names that the configs, class and chat templates use."""
    config = model_files.tokenizer_config
    values = config.values if config else {}
    # Null and empty values are commonly saved, and have no effect.
    used = {f"config.{key}" for key, value in values.items() if value or value is False}
    if config and config.roles:
        used.add("config.roles")
    if "added_tokens_decoder" not in values:
        used.update(["special_tokens_map"] if model_files.special_tokens_map else [])
        used.update(["added_tokens_file"] if model_files.added_tokens else [])
    if templates := model_files.chat_templates:
        used.update(f"chat_template.{name}" for name in _CHAT_FEATURES)
        used.update(["chat_template.choice"] if len(templates) > 1 else [])
        used.update("chat_template.tojson" for t in templates if "tojson" in t.source)
    family = (select_best_outcome(model_files).class_name or "").removesuffix("Fast")
    prefix = f"class.{family.removesuffix('Tokenizer')}."
    return {name for name in known if name in used or name.startswith(prefix)}
