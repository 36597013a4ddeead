"""Rules about config keys that are misspelled, leak a path or refer to custom code."""

import re
from collections.abc import Iterator
from typing import Any

from tokspec.files.edits import Remove, RenameKey
from tokspec.files.schemas import load_schema
from tokspec.files.targets import SingleFile
from tokspec.formatting import quote_text
from tokspec.readers.transformers.class_choice import find_custom_code
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import (
    GENERATION_CONFIG,
    MODEL_CONFIG,
    SPECIAL_TOKENS_MAP,
    TOKENIZER_CONFIG,
    ModelFiles,
)
from tokspec.validation.rule import Context, Diagnostic, Fix, Rule, Severity, format_total
from tokspec.validation.rules.directory.messages import create_diagnostic

NEAR_MISS_KEY = Rule(
    "near-miss-key",
    """A key looks like a misspelling of one that transformers reads.

    Unknown keys are silently kept, so a misspelled one has no effect and the default applies.

    Rename the key. That makes the setting take effect, which can change ids.""",
    Severity.WARNING,
)
LEAKED_HOME_PATH = Rule(
    "leaked-home-path",
    """A config contains a path into someone's home directory.

    transformers saves the paths that a tokenizer was loaded from. They reveal a user name and
    the layout of a machine. `special_tokens_map_file` and `name_or_path` are never read again.

    Remove the key before publishing.""",
)
CUSTOM_CODE = Rule(
    "custom-code",
    """`auto_map` delegates the tokenizer to Python code that comes with the model.

    With `trust_remote_code=True` that code runs on the user's machine, and may do anything with the
    files. Without it, transformers fails to load the directory or falls back to a class of its own.
    tokspec never runs the code, so its verdict for transformers is `unknown`.

    Read the code before trusting it, and pin the revision. To do without it, ship a
    `tokenizer.json` for `PreTrainedTokenizerFast`.""",
    Severity.WARNING,
)

_HOME_PATH_PATTERN = r"(?i)(?:/home/|/Users/|[a-z]:[\\/]+Users[\\/]+)[^\\/\s]+[\\/]|/root/"
_UNREAD_KEYS = ("special_tokens_map_file", "name_or_path", "_name_or_path", "full_tokenizer_file")
_MIN_TYPO_KEY_LENGTH = 8  # shorter names are too often one letter apart
_TRUNCATION_THRESHOLD = 4  # `model_max_len` lacks three letters


def check_keys(context: Context) -> Iterator[Diagnostic]:
    """Report misspelled config keys, paths into a home directory, and custom tokenizer code."""
    model_files = ModelFiles(context.target)
    yield from _check_near_miss_key(model_files, TOKENIZER_CONFIG, "tokenizer-config/any")
    yield from _check_near_miss_key(model_files, SPECIAL_TOKENS_MAP, "special-tokens-map/v1")
    for file in (TOKENIZER_CONFIG, MODEL_CONFIG, GENERATION_CONFIG):
        yield from _check_leaked_home_path(model_files, file)
    if location := find_custom_code(model_files):
        yield _report_custom_code(model_files, location)


def _check_near_miss_key(
    model_files: ModelFiles, file: str, schema_name: str
) -> Iterator[Diagnostic]:
    """Report the keys of `file` that look like misspellings of keys in schema `schema_name`."""
    if not (values := model_files.get_json_object(file)):
        return
    schema = load_schema(schema_name)
    tables = [schema, *(d for name, d in schema["definitions"].items() if name.endswith("Keys"))]
    known = {key for table in tables for key in table.get("properties", ())}
    absent = sorted(known - values.keys())
    for key in (key for key in values if key not in known):
        if suggestion := next((name for name in absent if _is_near_miss(key, name)), None):
            location = Location(file).join_path(key)
            yield create_diagnostic(
                location,
                NEAR_MISS_KEY,
                f"{quote_text(key)} is not a setting, "
                f"and has no effect. Did you mean {quote_text(suggestion)}?",
                f"rename it {quote_text(suggestion)}",
                fix=Fix(
                    f"rename it {quote_text(suggestion)}",
                    (RenameKey(file, location.pointer, suggestion),),
                ),
                at_key=True,
            )
            absent.remove(suggestion)


def _is_near_miss(key: str, name: str) -> bool:
    """Return whether the config key `key` looks like a misspelling of the known key `name`."""
    first, second = (re.sub(r"[\s_-]", "", text.lower()) for text in (key, name))
    if first == second:
        return not key.startswith("_")
    # Any name that ends in `_token`, such as `eot_token`, is a model-specific role.
    if len(second) < _MIN_TYPO_KEY_LENGTH or (key.endswith("_token") and name.endswith("_token")):
        return False
    is_truncated = second.startswith(first) and len(second) - len(first) < _TRUNCATION_THRESHOLD
    return is_truncated or _is_one_edit_apart(first, second)


def _is_one_edit_apart(first: str, second: str) -> bool:
    """Return whether `first` and `second` have a Damerau-Levenshtein distance of 1."""
    prefix_length = next(
        (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None
    )
    if prefix_length is None:
        return abs(len(first) - len(second)) == 1
    first, second = first[prefix_length:], second[prefix_length:]
    is_swap = first[:2] == second[1::-1] and first[2:] == second[2:]
    return is_swap or first[1:] in (second, second[1:]) or first == second[1:]


def _check_leaked_home_path(model_files: ModelFiles, file: str) -> Iterator[Diagnostic]:
    values = model_files.get_json_object(file) or {}
    keys = [k for k, v in values.items() if isinstance(v, str) and re.match(_HOME_PATH_PATTERN, v)]
    if not keys:
        return
    removals = tuple(
        Remove(file, Location(file).join_path(key).pointer) for key in keys if key in _UNREAD_KEYS
    )
    unused = ", and is never read" if keys[0] in _UNREAD_KEYS else ""
    yield create_diagnostic(
        Location(file).join_path(keys[0]),
        LEAKED_HOME_PATH,
        f"{quote_text(keys[0])} leaks a home directory{unused}" + format_total(len(keys), "key"),
        "remove the key before publishing",
        fix=Fix("remove the path", removals, safe=not find_custom_code(model_files))
        if removals
        else None,
        count=len(keys),
    )


def _report_custom_code(model_files: ModelFiles, location: Location) -> Diagnostic:
    """Return the diagnostic for the `auto_map` at `location`, which names a custom tokenizer."""
    auto_map: Any = (model_files.get_json_object(location.file) or {})["auto_map"]
    entry = auto_map["AutoTokenizer"] if isinstance(auto_map, dict) else auto_map
    classes = [name for name in (entry if isinstance(entry, list) else [entry]) if name]
    name = str(classes[-1]) if classes else ""
    module = f"{name.rpartition('.')[0]}.py"
    is_missing = not (
        isinstance(model_files.target, SingleFile)
        or "--" in name
        or module in model_files.target.names
    )
    return create_diagnostic(
        location,
        CUSTOM_CODE,
        f"the tokenizer is custom code, {quote_text(name)}, which needs trust_remote_code=True"
        + (f", and {quote_text(module)} is not in the directory" if is_missing else ""),
        "read the code before trusting it, and pin the revision",
        at_key=True,
    )
