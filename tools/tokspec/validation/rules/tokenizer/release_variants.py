"""Model how other releases interpret a file, as equivalent files for the reference to run."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from tokspec.comparison.edge_cases import BYTE_FALLBACK_SAMPLES
from tokspec.files.model_lists import U32_MAX
from tokspec.files.pointers import is_within
from tokspec.formatting import quote_text
from tokspec.reference.post_processors import count_special_tokens
from tokspec.tokenizer import components as c
from tokspec.tokenizer.added_token_ids import look_up_token_ids
from tokspec.tokenizer.merges import find_unmerged_tokens
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile

MAX_SEARCH_TEXTS = 1500
_MAX_CONTAINING_TOKENS = 200
_REMOVABLE_CHARACTERS = (" ", "\x01", "\u0301", "\u200b", "\n")


class ReleaseVariant(NamedTuple):
    form: str  # its key in tokenizers.json, which lists the affected releases
    pointer: str
    description: str  # follows "other releases of tokenizers"
    file: c.TokenizerFile
    texts: Iterable[str]  # where the two may differ


def iter_release_variants(loaded: LoadedFile) -> Iterator[ReleaseVariant]:
    """Yield edited copies of tokenizer.json that emulate how other tokenizers releases read it."""
    for pointer, step in loaded.iter_steps("pre_tokenizer"):
        if isinstance(step, c.Metaspace):
            yield from _iter_metaspace_variants(loaded, pointer, step)
    yield from _iter_normalizer_variants(loaded)
    yield from _iter_model_variants(loaded)
    yield from _iter_added_token_variants(loaded)
    file = loaded.file
    for pointer, step in loaded.iter_steps("normalizer"):
        if isinstance(step, c.Replace) and step.pattern == c.Pattern("String", ""):
            remaining = tuple(other for other in c.flatten_steps(file.normalizer) if other != step)
            other = replace(file, normalizer=c.NormalizerSequence(remaining))  # type: ignore[arg-type]
            description = "insert nothing for an empty pattern"
            yield ReleaseVariant(
                "replace-empty-string", pointer, description, other, loaded.sample_words
            )
    if file.truncation and file.truncation.max_length < (
        reserved := count_special_tokens(file.post_processor, is_pair=False)
    ):
        yield ReleaseVariant(
            "no-room-beside-special-tokens",
            "/truncation/max_length",
            "keep only the special tokens when their count exceeds max_length",
            replace(file, truncation=replace(file.truncation, max_length=reserved)),
            loaded.sample_words,
        )


def _iter_normalizer_variants(loaded: LoadedFile) -> Iterator[ReleaseVariant]:
    """Yield the variant in which the normalizer is matched by its fields instead of its type.

    Only a key that its own type lacks can make a normalizer match an earlier type.
    """
    notices = (
        notice for notice in loaded.parsed.parse_result.notices if notice.kind == "unknown-key"
    )
    unknown_key = next((n for n in notices if is_within(n.pointer, "/normalizer")), None)
    if unknown_key and (normalizer := loaded.parsed.by_fields.parts.get("normalizer")):
        yield ReleaseVariant(
            "normalizer-by-fields",
            unknown_key.pointer,
            "identify a normalizer by its fields, not by its type",
            replace(loaded.file, normalizer=normalizer),
            (
                form
                for word in loaded.sample_words
                for form in (word, f" {word} ", f"{word.upper()}É\x01")
            ),
        )


def _iter_metaspace_variants(
    loaded: LoadedFile, pointer: str, step: c.Metaspace
) -> Iterator[ReleaseVariant]:
    """Yield variants for releases that treat `prepend_scheme` or `split` of `step` differently."""

    def replace_fields(**fields: Any) -> c.TokenizerFile:
        """Return a copy of the file in which the Metaspace `step` has the values in `fields`."""
        steps: list[Any] = c.flatten_steps(loaded.file.pre_tokenizer)
        steps = [replace(step, **fields) if other is step else other for other in steps]
        return replace(loaded.file, pre_tokenizer=c.PreTokenizerSequence(tuple(steps)))

    scheme, always = f"{pointer}/prepend_scheme", replace_fields(prepend_scheme="always")
    if step.prepend_scheme == "never" and loaded.parsed.get_raw_value(
        f"{pointer}/add_prefix_space"
    ):
        description = 'ignore "prepend_scheme", and add the prefix'
        yield ReleaseVariant("prepend-scheme", scheme, description, always, loaded.sample_words)
    if step.prepend_scheme == "first":
        starts = [token.content for token in loaded.file.added_tokens[:8]]
        for form, description, prefixes in (
            ("prepend-first-after-added-token", "a leading added token", starts),
            ("prepend-first-after-removal", "leading text that is removed", _REMOVABLE_CHARACTERS),
        ):
            texts = (
                prefix + word
                for prefix in prefixes
                for word in loaded.sample_words
                if word.isalpha()
            )
            yield ReleaseVariant(form, scheme, f"add the prefix after {description}", always, texts)
    if not step.split:
        description = 'ignore "split", and split at every space'
        yield ReleaseVariant(
            "metaspace-split",
            f"{pointer}/split",
            description,
            replace_fields(split=True),
            _iter_texts_with_spaces(loaded),
        )


def _iter_texts_with_spaces(loaded: LoadedFile) -> Iterator[str]:
    """Yield texts whose ids may change if Metaspace splits at every space."""
    codec, word = loaded.codec, loaded.sample_words[0]
    tokens = (token for token in c.get_model_tokens(loaded.file.model) if codec.space in token[1:])
    for text in islice(map(codec.to_text, tokens), 50):
        yield from (word + text + word, text)
    yield from (f"{word} {other}" for other in (*loaded.sample_words, *BYTE_FALLBACK_SAMPLES))
    yield from (f"{rare} {rare}" for rare in BYTE_FALLBACK_SAMPLES)


def _iter_model_variants(loaded: LoadedFile) -> Iterator[ReleaseVariant]:
    """Yield variants for releases that ignore `byte_fallback`, `ignore_merges` or the merges."""
    file, model = loaded.file, loaded.file.model
    if fallback_model := loaded.parsed.fallback_model:
        yield ReleaseVariant(
            "untyped-merges-as-pairs",
            "/model",
            f'load this BPE model, which has no "type", as {fallback_model.type}',
            replace(file, model=fallback_model),
            (left + right for left in loaded.sample_words for right in loaded.sample_words),
        )
        return
    if isinstance(model, c.Unigram) and model.byte_fallback:
        yield ReleaseVariant(
            "unigram-byte-fallback",
            "/model/byte_fallback",
            'ignore "byte_fallback" in a Unigram model',
            replace(file, model=replace(model, byte_fallback=False)),
            (*BYTE_FALLBACK_SAMPLES, *map(chr, range(128))),
        )
    if isinstance(model, c.BPE) and model.ignore_merges:
        yield ReleaseVariant(
            "ignore-merges",
            "/model/ignore_merges",
            'ignore "ignore_merges", and build every word from merges',
            replace(file, model=replace(model, ignore_merges=False)),
            _iter_vocabulary_texts(loaded, model),
        )


def _iter_vocabulary_texts(loaded: LoadedFile, model: c.BPE) -> Iterator[str]:
    """Yield the texts of the tokens of `model`, starting with those that no merge produces."""
    by_id = model.sequential_tokens or c.get_tokens_by_id(model, range(U32_MAX + 1))
    has_affix = loaded.codec.prefix or loaded.codec.suffix
    # Without an affix, a single letter is its own token either way.
    without_merge = [token for token in find_unmerged_tokens(model) if len(token) > 1 or has_affix]
    for token in chain(reversed(without_merge), reversed(by_id)):
        if token not in loaded.tokenizer.added_ids and (text := loaded.codec.to_text(token)):
            yield text


def _iter_added_token_variants(loaded: LoadedFile) -> Iterator[ReleaseVariant]:
    """Yield variants for releases that do not match some added tokens in the input."""
    file, tokens = loaded.file, loaded.file.added_tokens

    def disable_tokens(dropped: Iterable[c.AddedToken]) -> c.TokenizerFile:
        """Return a file in which no text matches `dropped`, while all ids stay the same."""
        unmatched = {token.content for token in dropped}
        return replace(
            file,
            added_tokens=tuple(
                replace(token, content="" if token.content in known else f"\0{token.content}\0")
                if token.content in unmatched
                else token
                for token in tokens
            ),
        )

    non_special = [token for token in tokens if not token.special]
    known = (
        look_up_token_ids(file.model, [token.content for token in tokens]) if non_special else {}
    )
    if in_vocab := [token for token in non_special if token.content in known]:
        yield ReleaseVariant(
            "added-token-in-vocab",
            f"/added_tokens/{tokens.index(in_vocab[0])}/content",
            "do not match an added token that is in the vocabulary and not special",
            disable_tokens(in_vocab),
            _iter_texts_containing(loaded, [token.content for token in in_vocab[:20]]),
        )
    stripping = [token for token in tokens if token.rstrip]
    spaced = [token for token in tokens if token.content[:1].isspace()] if stripping else []
    for token in spaced[:8]:
        firsts = [first for first in stripping if first.normalized == token.normalized]
        yield ReleaseVariant(
            "rstrip-overlap",
            f"/added_tokens/{tokens.index(token)}/content",
            f"do not match {quote_text(token.content)} in whitespace "
            "that an rstrip token has consumed",
            disable_tokens([token]),
            (
                text
                for text in (first.content + token.content for first in firsts[:4])
                if sum(
                    word.added_id is not None for word in loaded.tokenizer.split_into_words(text)
                )
                == 2
            ),
        )


def _iter_texts_containing(loaded: LoadedFile, contents: list[str]) -> Iterator[str]:
    """Yield each of `contents` in a few contexts, and then the longer tokens that contain one."""
    word = loaded.sample_words[0]
    for text in contents:
        yield from (text, word + text + word, f"{word} {text} {word}", text + text)
    pattern = re.compile("|".join(map(re.escape, contents)))
    tokens = filter(pattern.search, c.get_model_tokens(loaded.file.model))
    yield from map(loaded.codec.to_text, islice(tokens, _MAX_CONTAINING_TOKENS))
