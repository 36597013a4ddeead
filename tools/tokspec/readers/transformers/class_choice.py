"""Which class AutoTokenizer chooses."""

from fnmatch import fnmatchcase
from typing import Any

import msgspec
from msgspec.structs import replace

from tokspec.formatting import quote_text
from tokspec.readers.transformers.config_values import describe_json_type, get_value_kind
from tokspec.readers.transformers.load_errors import LoadError, LoadErrorCause, NotModeledError
from tokspec.readers.transformers.releases import Release
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import MODEL_CONFIG, TOKENIZER, TOKENIZER_CONFIG, ModelFiles

CLASS_KEY = Location(TOKENIZER_CONFIG, "/tokenizer_class")
MODEL_CLASS_KEY = Location(MODEL_CONFIG, "/tokenizer_class")
MODEL_TYPE_KEY = Location(MODEL_CONFIG, "/model_type")
_CLASS_KEYS = (CLASS_KEY, MODEL_CLASS_KEY)
_ABSTRACT_CLASS = "PythonBackend"


class ClassChoice(msgspec.Struct, frozen=True):
    name: str
    location: Location | None  # of the value that selected the class, if any
    by_name: str | None = None  # the substring or pattern, if the target's name selected the class
    fallback: "ClassChoice | None" = None  # tried if this class fails to load


def choose_class(model_files: ModelFiles, release: Release) -> ClassChoice:
    """Return the tokenizer class that `AutoTokenizer` in `release` picks for `model_files`."""
    if find_custom_code(model_files):
        raise NotModeledError("auto_map names custom code, which tokspec never runs")
    if not release.traits.falls_back_on_generic_class:
        return _choose_without_fallback(model_files, release)
    choice = _choose_with_fallback(model_files, release)
    if choice.name != release.generic_class and (
        pattern := _match_generic_repository(model_files, release)
    ):
        return ClassChoice(release.generic_class, choice.location, pattern)
    return choice


def find_custom_code(model_files: ModelFiles) -> Location | None:
    """Return the location where `model_files` points AutoTokenizer to custom code, or None."""
    config = model_files.tokenizer_config
    auto_map = config.values.get("auto_map") if config else None
    if isinstance(auto_map, list) or _has_auto_class(auto_map, "AutoTokenizer"):
        return Location(TOKENIZER_CONFIG, "/auto_map")
    if model_files.model_config and not (config and config.tokenizer_class):
        auto_map = model_files.model_config.values.get("auto_map")
        if _has_auto_class(auto_map, "AutoTokenizer"):
            return Location(MODEL_CONFIG, "/auto_map")
    return None


def _get_class_value(model_files: ModelFiles, location: Location) -> Any:
    """Return the raw `tokenizer_class` value in the file of `location`, or None."""
    return (model_files.get_json_object(location.file) or {}).get("tokenizer_class")


def find_named_class(
    model_files: ModelFiles, release: Release, locations: tuple[Location, ...] = _CLASS_KEYS
) -> ClassChoice | None:
    """Return the class that `model_files` names, whether or not it exists."""
    for location in locations:
        name = _get_class_value(model_files, location)
        if location == MODEL_CLASS_KEY and release.traits.falls_back_on_generic_class and not name:
            continue
        if isinstance(name, str):
            return ClassChoice(name, location)
        if name is not None:
            raise LoadError(LoadErrorCause.BAD_VALUE, location, '"tokenizer_class" is not a string')
    default = release.declared_classes.get(_get_model_type(model_files))
    return ClassChoice(default, MODEL_TYPE_KEY) if default else None


def resolve_class_name(release: Release, name: str) -> str | None:
    """Return the class for `name` in `release`. A name and its `Fast` variant are equivalent."""
    names = release.class_names
    if release.traits.converts_python_tokenizer:
        return names.get(f"{name}Fast") or names.get(name)
    resolved = names.get(stem := name.removesuffix("Fast")) or names.get(f"{stem}Fast")
    return release.generic_class if resolved == _ABSTRACT_CLASS else resolved


def _choose_without_fallback(model_files: ModelFiles, release: Release) -> ClassChoice:
    """Choose the tokenizer class in a release that raises if it finds none."""
    named = find_named_class(model_files, release)
    if named and named.location == CLASS_KEY:
        return _require_existing_class(release, named)
    if guess := _guess_model_type(model_files, release):
        name = release.declared_classes.get(guess) or release.registered_classes.get(guess)
        if named := named or (ClassChoice(name, None) if name else None):
            return replace(_require_existing_class(release, named), by_name=guess)
        raise create_no_class_error(model_files)
    _require_model_config(model_files, release)
    if named:
        return _require_existing_class(release, named)
    model_type = _get_model_type(model_files, of_encoder=True)
    if registered := _find_class_for_type(release, model_type):
        return ClassChoice(resolve_class_name(release, registered) or registered, MODEL_TYPE_KEY)
    reason = f"no tokenizer class is named, and model type {quote_text(model_type)} has none"
    raise LoadError(LoadErrorCause.NO_CLASS, MODEL_TYPE_KEY, reason)


def _guess_model_type(model_files: ModelFiles, release: Release) -> str | None:
    """Return the model type in the target's name, if config.json has none."""
    traits, values = release.traits, model_files.get_json_object(MODEL_CONFIG)
    is_guessed = (
        traits.guesses_without_model_config if values is None else "model_type" not in values
    )
    types = traits.types_guessed_from_name if is_guessed else ()
    return next((model_type for model_type in types if model_type in model_files.target.name), None)


def _match_generic_repository(model_files: ModelFiles, release: Release) -> str | None:
    """Return the `generic_repositories` pattern that matches the model's name, or None.

    The library reads the name from the model config, which has only the saved name if its type is
    unknown.
    """
    saved = (model_files.get_json_object(MODEL_CONFIG) or {}).get("_name_or_path")
    name = (
        model_files.target.name
        if _get_model_type(model_files) in release.model_types
        else str(saved)
    )
    patterns = release.traits.generic_repositories
    return next((pattern for pattern in patterns if fnmatchcase(name.lower(), pattern)), None)


def _require_model_config(model_files: ModelFiles, release: Release) -> None:
    """Without a class in tokenizer_config.json, the release must be able to load config.json."""
    model_type = _get_model_type(model_files)
    if model_type in release.model_types:
        return
    if model_files.model_config and _has_auto_class(
        model_files.model_config.values.get("auto_map"), "AutoConfig"
    ):
        raise NotModeledError("the class depends on a config that is custom code")
    if model_type:
        reason = (
            f"no tokenizer class is named, and model type {quote_text(model_type)} is not known"
        )
        raise LoadError(LoadErrorCause.NO_CLASS, MODEL_TYPE_KEY, reason)
    raise create_no_class_error(model_files)


def create_no_class_error(model_files: ModelFiles) -> LoadError:
    file = next(
        (name for name in (TOKENIZER_CONFIG, TOKENIZER) if model_files.has_file(name)), None
    )
    location = Location(file or next(iter(model_files.target.documents)))
    return LoadError(
        LoadErrorCause.NO_CLASS, location, "no file names a tokenizer class or a model type"
    )


def _choose_with_fallback(model_files: ModelFiles, release: Release) -> ClassChoice:
    """Choose the tokenizer class in a release that defaults to `PreTrainedTokenizerFast`."""
    traits, generic = release.traits, release.generic_class
    # The checks skip a false or empty name in tokenizer_config.json. The lookup does not.
    is_name_skipped = traits.checks_class_in_model_config and not _get_class_value(
        model_files, CLASS_KEY
    )
    locations = (MODEL_CLASS_KEY,) if is_name_skipped else _CLASS_KEYS
    checked = find_named_class(model_files, release, locations)
    _check_model_type(model_files, release, checked)
    if checked and (override := _find_override(model_files, release, checked)):
        return override
    if (named := find_named_class(model_files, release)) is None:
        model_type = _get_model_type(model_files, of_encoder=True)
        registered = _find_class_for_type(release, model_type)
        if registered and model_type in release.model_types:
            return ClassChoice(
                resolve_class_name(release, registered) or registered, MODEL_TYPE_KEY
            )
        return ClassChoice(generic, None)
    if named.location != CLASS_KEY:
        return _require_existing_class(release, named)
    return ClassChoice(resolve_class_name(release, named.name) or generic, named.location)


def _find_class_for_type(release: Release, model_type: str) -> str | None:
    """Return the class for `model_type`. The lookup is by config class, which types may share."""
    by_config = release.traits.classes_by_config
    return by_config.get(model_type) or release.registered_classes.get(model_type)


def _check_model_type(model_files: ModelFiles, release: Release, named: ClassChoice | None) -> None:
    """Raise `LoadError` if `release` rejects the JSON type of config.json's `model_type`."""
    value = (model_files.get_json_object(MODEL_CONFIG) or {}).get("model_type", "")
    file = named.location.file if named and named.location else ""
    if get_value_kind(value) in release.traits.rejected_model_types[file]:
        reason = f'"model_type" is {describe_json_type(value)}, not a string'
        raise LoadError(LoadErrorCause.BAD_VALUE, MODEL_TYPE_KEY, reason)


def _find_override(
    model_files: ModelFiles, release: Release, named: ClassChoice
) -> ClassChoice | None:
    """Return the choice for a byte-level Llama or a class and model type mismatch, or None."""
    generic = release.generic_class
    if _is_byte_level_llama(model_files, release, named):
        return ClassChoice(generic, named.location)
    registered = release.registered_classes.get(_get_model_type(model_files))
    is_checked = named.location == CLASS_KEY or release.traits.checks_class_in_model_config
    if (
        is_checked
        and registered
        and _strip_fast_suffix(registered) != _strip_fast_suffix(named.name)
    ):
        return _resolve_mismatch(
            model_files, release, named, resolve_class_name(release, registered) or generic
        )
    return None


def _resolve_mismatch(
    model_files: ModelFiles, release: Release, named: ClassChoice, registered: str
) -> ClassChoice:
    """Choose a class if `named` differs from `registered`, the class of the model type."""
    traits, generic = release.traits, release.generic_class
    named_choice = ClassChoice(resolve_class_name(release, named.name) or generic, named.location)
    if traits.mismatch_tries_generic_class and named_choice.name != generic:
        exists = named.name in release.class_names  # this lookup ignores `Fast` variants
        return ClassChoice(generic, MODEL_TYPE_KEY, fallback=named_choice if exists else None)
    if registered == generic:
        prefers_registered = traits.generic_model_type_wins
    else:
        prefers_registered = traits.listed_model_type_wins and _is_listed(model_files, release)
    return ClassChoice(registered, MODEL_TYPE_KEY) if prefers_registered else named_choice


def _is_listed(model_files: ModelFiles, release: Release) -> bool:
    """Return whether `release` lists this model as one whose registered class takes priority."""
    model_name = (model_files.get_json_object(MODEL_CONFIG) or {}).get("model_name")
    return bool({_get_model_type(model_files), str(model_name)} & release.registered_class_wins)


def _is_byte_level_llama(model_files: ModelFiles, release: Release, named: ClassChoice) -> bool:
    """Return whether `release` replaces `LlamaTokenizer` because tokenizer.json is ByteLevel."""
    if (
        not release.traits.byte_level_llama_is_generic
        or _strip_fast_suffix(named.name) != "LlamaTokenizer"
    ):
        return False
    file = model_files.target.get(TOKENIZER)
    return file is not None and not _is_listed(model_files, release) and b'"ByteLevel"' in file.data


def _strip_fast_suffix(name: str) -> str:
    return name.removesuffix("Fast")


def _require_existing_class(release: Release, named: ClassChoice) -> ClassChoice:
    """Return `named` resolved to a class of `release`, or raise `LoadError`."""
    if name := resolve_class_name(release, named.name):
        return ClassChoice(name, named.location)
    reason = f"there is no class {quote_text(named.name)}"
    raise LoadError(LoadErrorCause.UNKNOWN_CLASS, named.location or CLASS_KEY, reason)


def _get_model_type(model_files: ModelFiles, of_encoder: bool = False) -> str:
    """Return config.json's `model_type` or "". `of_encoder` picks an encoder-decoder's encoder."""
    config = model_files.model_config
    if config is None:
        return ""
    encoder = config.values.get("encoder")
    if of_encoder and config.model_type == "encoder-decoder" and isinstance(encoder, dict):
        return str(encoder.get("model_type"))
    return config.model_type or ""


def _has_auto_class(auto_map: Any, key: str) -> bool:
    """Return whether a config's `auto_map` has an entry for `key`, such as `AutoConfig`."""
    return isinstance(auto_map, dict) and auto_map.get(key) is not None
