"""The transformers warning about Mistral's split pattern, and the flag that inserts the pattern."""

import re

from msgspec.structs import replace

from tokspec.readers.transformers.arguments import LoadSettings
from tokspec.readers.transformers.load_errors import LoadError, LoadErrorCause, NotModeledError
from tokspec.readers.transformers.traits import MistralRegex
from tokspec.tokenizer import components as c
from tokspec.tokenizer.model_files import MODEL_CONFIG

FLAG = "fix_mistral_regex"
_MAX_EXEMPT_VOCAB_SIZE = 100_000  # tokens
_MISTRAL_TAG = re.compile("base_model:.*mistralai")


def has_regex_warning(settings: LoadSettings, file: c.TokenizerFile) -> bool:
    """Return whether loading `file` prints the `fix_mistral_regex` warning."""
    regex, flag = _get_regex_if_large(settings, file), settings.get(FLAG)
    if regex is None or flag or (flag is not None and regex.false_silences_warning):
        return False
    return _is_in_scope(settings, regex)


def is_flag_effective(settings: LoadSettings, file: c.TokenizerFile) -> bool:
    """Return whether `fix_mistral_regex` is set and the release applies it to `file`."""
    regex = _get_regex_if_large(settings, file) if settings.get(FLAG) else None
    return regex is not None and _is_in_scope(settings, regex)


def apply_regex_flag(settings: LoadSettings, file: c.TokenizerFile) -> c.TokenizerFile:
    """Return `file` with Mistral's split pattern inserted, if `fix_mistral_regex` applies."""
    if FLAG not in settings.entries or (regex := _get_regex_if_large(settings, file)) is None:
        return file
    if regex.rejects_saved_flag:
        reason = f'"{FLAG}" is saved in the config, so it is passed twice, which is a TypeError'
        raise LoadError(LoadErrorCause.BAD_VALUE, settings.get_location(FLAG), reason)
    if not settings.get(FLAG):
        return file
    if settings.model_files.target.may_be_stale:  # a cached copy has no tags
        raise NotModeledError(
            f'the effect of "{FLAG}" depends on the base model that the hub lists'
        )
    if not _is_in_scope(settings, regex):
        return file
    split, original = (
        c.Split(c.Pattern("Regex", regex.pattern), "Isolated", False),
        file.pre_tokenizer,
    )
    if isinstance(original, c.PreTokenizerSequence) and original.pretokenizers:
        later_steps = original.pretokenizers[1:]
    elif not regex.wraps_single_pre_tokenizer or isinstance(original, c.PreTokenizerSequence):
        reason = f'"{FLAG}" replaces the first step of a Sequence, and the pre-tokenizer has none'
        raise LoadError(LoadErrorCause.BAD_VALUE, settings.get_location(FLAG), reason)
    elif isinstance(original, c.Metaspace):
        later_steps = (c.ByteLevel(add_prefix_space=False, trim_offsets=True, use_regex=False),)
    else:
        assert original is not None
        later_steps = (original,)
    return replace(file, pre_tokenizer=c.PreTokenizerSequence((split, *later_steps)))


def _get_regex_if_large(settings: LoadSettings, file: c.TokenizerFile) -> MistralRegex | None:
    """Return the release's Mistral regex data if `file` pre-tokenizes and has over 100k tokens."""
    regex = settings.traits.mistral_regex
    if regex is None or file.pre_tokenizer is None:
        return None
    model = file.model
    size = len(model.pieces if isinstance(model, c.Unigram) else model.vocab)
    if regex.counts_added_tokens:
        size += sum(token.id >= size for token in file.added_tokens)
    return regex if size > _MAX_EXEMPT_VOCAB_SIZE else None


def _is_in_scope(settings: LoadSettings, regex: MistralRegex) -> bool:
    """Return whether the Mistral regex check covers the model and the version that saved it.

    A hub repository counts as Mistral's by its tags, and a local directory by its model type.
    """
    values, tags = (
        settings.model_files.get_json_object(MODEL_CONFIG),
        settings.model_files.target.hub_tags,
    )
    if tags is not None and not _MISTRAL_TAG.search("".join(tags)):
        return False
    if values is None:
        return tags is not None
    since = ""
    if saved_by := values.get("transformers_version"):
        reached = (
            v for v in regex.scopes if v and _parse_version(v) <= _parse_version(str(saved_by))
        )
        since = max(reached, key=_parse_version, default="")
    model_type = values.get("model_type")
    is_mistral = tags is not None or model_type is None or str(model_type) in regex.model_types
    scope = regex.scopes[since]
    return scope == "any model" or (scope == "Mistral models" and is_mistral)


def _parse_version(version: str) -> tuple[list[int], bool]:
    """Return a sort key for `version`. 5.0.0.dev0 and 5.0.0rc1 sort before 5.0.0."""
    numbers = re.match(r"[\d.]{0,20}", version)
    assert numbers is not None
    parts = [int(part) for part in numbers[0].split(".") if part]
    return [*parts, 0, 0, 0][:3], not re.match(r"dev|rc|a|b", version[numbers.end() :])
