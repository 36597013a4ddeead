"""The steps that simplify a generated config, and the features that each one removes."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any, cast

from tokspec.comparison.features import TYPICAL_VALUES, get_used_features
from tokspec.comparison.source_features import iter_regex_features
from tokspec.files.families import TEMPLATE_FILE
from tokspec.fuzzing.edits import ABSENT, JsonPath, copy_with_edit, iter_document_parts
from tokspec.fuzzing.pipelines import SEQUENCE_MEMBER_KEYS
from tokspec.fuzzing.schema_strategies import Json, SchemaStrategies, get_tokenizer_strategies
from tokspec.fuzzing.vocabulary_edits import (
    get_merge_pairs,
    replace_affix,
    replace_in_tokens,
    update_token_ids,
)
from tokspec.reference import EncodingError, create_tokenizer
from tokspec.tokenizer import ParseError, parse_exactly

Traits = frozenset[str]

NO_DECODER = "decoder.none"
SIMPLEST_DECODER = {"type": "Fuse"}
_OPTIONAL_PARTS = (*SEQUENCE_MEMBER_KEYS, "truncation", "padding")
_TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized")
_AFFIXES = ("continuing_subword_prefix", "end_of_word_suffix")
# The simplest value of each option that has no default. For other boolean options it is false.
_SIMPLEST_VALUES = {
    "behavior": "Isolated",
    "direction": "Right",
    "whitespace_match": "only_space",
    "stride": 0,
    "pad_type_id": 0,
}
# Without these, unknown text would fail in a new way rather than in the same one.
_PRESERVED_KEYS = ("unk_token", "unk_id", "special")


def collect_traits(document: Json) -> Traits:
    """Return the traits of `document`: its features, omitted keys, legacy forms and regex syntax.

    A trait starts with the path of its component. `feature_names` gives its name in the suite.
    """
    names = get_used_features(parse_exactly(document))
    names.update(
        f"{key}.absent" for key in _build_default_document(document) if key not in document
    )
    for _, name, part in iter_document_parts(document):
        names.update(
            f"{name}.{form}" for form, _, _ in _iter_legacy_forms(_get_schema(document), name, part)
        )
        if regex := get_regex(part):
            constructs = set(iter_regex_features(regex)) - {"regex.syntax"}
            names.update(f"{name}.pattern.Regex.{construct}" for construct in constructs)
    return frozenset(names)


def get_regex(part: Json) -> str | None:
    """Return the regex of the component `part`, or None if it has none."""
    regex = part.get("pattern", {}).get("Regex")
    pattern: str | None = regex["pattern"] if isinstance(regex, dict) else regex  # dict in 2.0
    return pattern


def iter_simplifications(document: Json, *, decoding: bool = False) -> Iterator[Json]:
    """Yield copies of `document` that are one step simpler, the largest steps first.

    If `decoding`, Fuse is the simplest decoder: with none, tokens are joined by spaces, and a
    library that omits them would reduce every decoder bug to that one.
    """
    for path, new_value in _iter_steps(document):
        if not (decoding and path == ("decoder",) and new_value is None):
            yield from filter(None, [_apply_step(document, path, new_value)])
    if decoding and document.get("decoder") != SIMPLEST_DECODER:
        yield document | {"decoder": SIMPLEST_DECODER}


def remove_trait(document: Json, trait_names: Sequence[str]) -> Json | None:
    """Return `document` without one of `trait_names`, by the smallest step that removes it, or
    None.
    """
    if NO_DECODER in trait_names and not document.get("decoder"):
        return document | {"decoder": SIMPLEST_DECODER}
    present = collect_traits(document)
    for trait in (trait for trait in trait_names if trait in present):
        steps = [step for step in _iter_steps(document) if step[0][0] == trait.partition(".")[0]]
        for path, new_value in reversed(steps):
            candidate = _apply_step(document, path, new_value)
            if candidate and is_defined(candidate) and trait not in collect_traits(candidate):
                return candidate
    return None


def is_defined(document: Json) -> bool:
    """Return whether `document` loads, and its normalized added tokens are distinct and not empty.

    A simplification step can violate this, or break a regex.
    """
    matched = [t["content"] for t in document.get("added_tokens", ()) if t["normalized"]]
    try:
        file = parse_exactly(document)
        if "merges" in document["model"] and file.model.type != "BPE":
            return False  # a broken BPE model with no `type` loads as another model
        normalize = create_tokenizer(file).normalize
        return len({normalize(content) for content in matched} - {""}) == len(matched)
    except (ParseError, EncodingError):
        return False


def _apply_step(document: Json, path: JsonPath, new_value: Any) -> Json | None:
    """Return `document` with `new_value` at `path`, and its tokens and ids updated to match.

    Return None if a referenced token no longer exists.
    """
    candidate = copy_with_edit(document, path, new_value)
    if path[-1] in _AFFIXES and document["model"].get(path[-1]):
        return replace_affix(document, str(path[-1]), new_value)
    if path[0] in ("pre_tokenizer", "piece_normalizer") and path[-1] == "replacement":
        old: Any = reduce(getitem, path, cast(Any, document))
        return replace_in_tokens(candidate, old, new_value)
    return update_token_ids(candidate) if path[0] == "added_tokens" else candidate


def _build_default_document(document: Json) -> Json:
    """Return the simplest value of each optional top-level key for the version of `document`."""
    defaults: Json = {"version": "1.0", "added_tokens": [], **dict.fromkeys(_OPTIONAL_PARTS)}
    if document.get("version") == "2.0":
        return defaults | {"version": "2.0", "piece_normalizer": None, "role_to_token": None}
    return defaults


def _get_schema(document: Json) -> SchemaStrategies:
    return get_tokenizer_strategies(document.get("version", "1.0"))


def _iter_steps(document: Json) -> Iterator[tuple[JsonPath, Any]]:
    """Yield the path and new value of each edit that simplifies the tokenizer.json `document`."""
    for key, simplest in _build_default_document(document).items():
        if document.get(key, ABSENT) != simplest:
            yield (key,), simplest
    tokens = document.get("added_tokens", [])
    for flag in _TOKEN_FLAGS:
        if any(token[flag] for token in tokens):
            yield ("added_tokens",), [token | {flag: False} for token in tokens]
    for path, name, part in iter_document_parts(document):
        if len(path) > 1:
            yield path, ABSENT
        if name.endswith(".Sequence"):
            yield from ((path, member) for member in part[SEQUENCE_MEMBER_KEYS[str(path[0])]])
        yield from (
            ((*path, key), simplest)
            for key, simplest in _iter_simplest_options(_get_schema(document), name, part)
        )
        yield from (
            ((*path, key), new_value)
            for _, key, new_value in _iter_legacy_forms(_get_schema(document), name, part)
        )


def _iter_simplest_options(
    schema: SchemaStrategies, name: str, part: Json
) -> Iterator[tuple[str, Any]]:
    """Yield the key and a simpler value for each option of the component `part` that has one."""
    fields = schema.get_fields(name)
    for key, value in part.items():
        simplest = fields[key].get(
            "default", _SIMPLEST_VALUES.get(key, False if value is True else value)
        )
        simplest = TYPICAL_VALUES.get(f"{name.partition('.')[2]}.{key}", simplest)
        if name == "truncation" and key == "strategy":
            simplest = "LongestFirst"
        if value != simplest and key not in _PRESERVED_KEYS:
            yield key, simplest
    if name == "truncation" and not part["stride"]:
        yield from (("max_length", n) for n in (1, 4) if n < part["max_length"])


def _iter_legacy_forms(
    schema: SchemaStrategies, name: str, part: Json
) -> Iterator[tuple[str, str, Any]]:
    """Yield the name, key and current value of each form in `part` that no current release
    writes.
    """
    for key, field in schema.get_fields(name).items():
        if key not in part and (key == "type" or "default" in field):
            yield f"{key}.absent", key, field.get("default", field.get("const"))
        elif part.get(key, ABSENT) is None and field.get("default") is not None:
            yield f"{key}.null", key, field["default"]
        elif key in part and name.endswith("Metaspace") and key in ("add_prefix_space", "str_rep"):
            yield key, key, ABSENT
    if any(isinstance(merge, str) for merge in part.get("merges", ())):
        yield "merges.strings", "merges", get_merge_pairs(part)


CONFIG_FILE = "tokenizer_config.json"
_VOCABULARY_FILES = ("vocab.txt", "vocab.json", "merges.txt")
_CLASS_KEY = "tokenizer_class"
_GENERIC_CLASS = "PreTrainedTokenizerFast"
# The names that the vectors give these features.
_FEATURE_NAMES = {
    "special_tokens_map.json": "special_tokens_map",
    "added_tokens.json": "added_tokens_file",
    TEMPLATE_FILE: "chat_template.source.file",
    "chat_template": "chat_template.source.config",
}


def iter_side_file_removals(side_files: Json) -> Iterator[tuple[str, Json]]:
    """Yield each feature of `side_files`, with a copy of the files that omits it."""
    for name in side_files:
        if name != CONFIG_FILE:
            yield (
                _FEATURE_NAMES.get(name, f"file.{name}"),
                copy_with_edit(side_files, (name,), ABSENT),
            )
    for key, value in side_files.get(CONFIG_FILE, {}).items():
        if key != _CLASS_KEY:
            yield (
                _FEATURE_NAMES.get(key, f"config.{key}"),
                copy_with_edit(side_files, (CONFIG_FILE, key), ABSENT),
            )
        elif value != _GENERIC_CLASS:
            name = value.removesuffix("Fast").removesuffix("Tokenizer")
            yield f"class.{name}", copy_with_edit(side_files, (CONFIG_FILE, key), _GENERIC_CLASS)


def has_vocabulary_files(side_files: Json) -> bool:
    """Return whether `side_files` repeat the vocabulary, so that tokenizer.json must not change.

    A library may read either form, so a directory in which they disagree proves no bug.
    """
    return not side_files.keys().isdisjoint(_VOCABULARY_FILES)


def collect_side_file_traits(side_files: Json) -> frozenset[str]:
    """Return the names of the features in `side_files`, such as "config.padding_side"."""
    return frozenset(name for name, _ in iter_side_file_removals(side_files))
