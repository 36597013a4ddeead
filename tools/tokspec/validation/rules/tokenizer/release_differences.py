"""Releases that load the file and silently give token ids that differ from its oracle's."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.readers.tokenizers import find_next_release, list_version_2_readers
from tokspec.reference import Tokenizer
from tokspec.tokenizer import components as c
from tokspec.validation.rule import (
    Diagnostic,
    Rule,
    Unchecked,
    Verdict,
    build_differ_effects,
)
from tokspec.validation.rules.fast_bpe import create_fast_tokenizer
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile
from tokspec.validation.rules.tokenizer.panics import run_with_text_search
from tokspec.validation.rules.tokenizer.release_variants import (
    MAX_SEARCH_TEXTS,
    iter_release_variants,
)

RELEASE_DIFFERS = Rule(
    "release-differs",
    """Some releases of tokenizers load the file and silently give different token ids than 0.23.3.

    Old releases ignore options that came later: `prepend_scheme`, `split`, `ignore_merges` and a
    Unigram's `byte_fallback`. Some match or number added tokens differently. 1.0.0 identifies a
    post-processor by its `type`, and obeys `byte_level` in a BPE model. The counterexample is a
    text on which the ids differ.

    Pin a release that reads the file as the one that trained the model did.""",
)
REGEX_DIALECT = Rule(
    "regex-dialect",
    """A regex uses a form that has a different meaning in tokenizers 1.0.0.

    Up to 0.23 the engine is Oniguruma. In Oniguruma, `(?m)` lets `.` match a newline, `[[:alpha:]]`
    covers all of Unicode, `a{2}?` is optional and not lazy, and `(?i)` in the middle of a pattern
    covers all that follows, other branches included. tokspec cannot run the engine of 1.0.0, so its
    verdict is `unknown`.

    Use forms that both engines share, such as `\\p{L}` and `(?:a{2})?`.""",
)
_ONIGURUMA_ONLY = re.compile(r"\(\?[a-z]*m[a-z]*[:)]|\[:\^?[a-z]+:\]|\{\d+\}\?|.\(\?[a-z]+\).*\|")
_ESCAPES = re.compile(r"\\.", re.DOTALL)


@run_with_text_search
def check_release_differences(loaded: LoadedFile) -> Iterator[Diagnostic | Unchecked]:
    """Report tokenizers releases that load the file but give other token ids than the oracle."""
    if loaded.parsed.parse_result.file is None or loaded.file.version == "2.0":
        return  # the oracle rejects the file, or no other release reads it
    if set(list_version_2_readers()) & set(loaded.loaders):
        yield from _check_regex_dialect(loaded)
        yield from _check_conversion_changes(loaded)
    yield from _check_added_token_numbering(loaded)
    reported = set()
    for variant in iter_release_variants(loaded):
        if variant.form in reported or not (readers := loaded.get_effects(variant.form)):
            continue
        texts = iter(variant.texts)
        text = _find_differing_text(loaded, variant.file, islice(texts, MAX_SEARCH_TEXTS))
        if text is not None:
            reported.add(variant.form)
            yield _diagnose_release_differs(
                loaded, list(readers), variant.pointer, variant.description, Encode(text)
            )
        elif next(texts, None) is not None:
            reason = (
                f"older releases {variant.description}; {MAX_SEARCH_TEXTS:,} texts show no change"
            )
            yield Unchecked(loaded.parsed.name, reason, tuple(readers))


def _find_differing_text(
    loaded: LoadedFile, file: c.TokenizerFile, texts: Iterable[str], pair: str | None = None
) -> str | None:
    """Return the first of `texts` for which `loaded` and `file` give different ids, or None."""
    from tokspec.comparison.pipelines import find_text_with_different_ids

    return find_text_with_different_ids(
        loaded.tokenizer, create_fast_tokenizer(file), loaded.iter_until_deadline(texts), pair
    )


def _split_words(tokenizer: Tokenizer, text: str) -> list[tuple[str, int | None]]:
    """Return (text, added token id or None) for each pre-tokenized word of `text`."""
    return [(word.text, word.added_id) for word in tokenizer.split_into_words(text)]


def _diagnose_release_differs(
    loaded: LoadedFile, readers: list[str], pointer: str, description: str, request: Encode
) -> Diagnostic:
    """Return the diagnostic that the releases `readers` give different ids for `request`."""
    newer = find_next_release(readers)
    help_text = (
        f"use tokenizers {newer} or later" if newer else "pin one release for training and serving"
    )
    example = quote_text(request.text) if request.pair is None else "a pair of texts"
    message = f"some releases {description}, so {example} gets different token ids"
    effects = build_differ_effects(*readers)
    return loaded.build_diagnostic(
        RELEASE_DIFFERS,
        pointer,
        message,
        help_text,
        effects=effects,
        counterexample=request,
        reports_counterexample=request.pair is None,
    )


def _check_conversion_changes(loaded: LoadedFile) -> Iterator[Diagnostic | Unchecked]:
    """Yield diagnostics for the ids that change when 1.0.0 converts the file."""
    parsed, converted = loaded.parsed, loaded.parsed.converted.file
    if converted is None:
        return
    model = loaded.file.model
    has_affix = loaded.codec.prefix or loaded.codec.suffix
    if isinstance(model, c.BPE) and model.byte_fallback and has_affix:
        reason = "how tokenizers 1.0.0 falls back to bytes after a prefix or suffix is not modelled"
        yield Unchecked(parsed.name, reason, list_version_2_readers())
    changes = [
        (
            notice.pointer,
            "identify a post-processor by its type, not by its fields",
            "post_processor",
        )
        for notice in parsed.parse_result.notices
        if notice.kind == "accident" and notice.pointer.startswith("/post_processor")
    ][:1]
    if parsed.get_raw_value("/model/byte_level"):
        changes.append(("/model/byte_level", 'obey "byte_level"', "pre_tokenizer"))
    for pointer, description, slot in changes:
        file = replace(loaded.file, **{slot: getattr(converted, slot)})
        texts = [*loaded.sample_words, " ".join(loaded.sample_words), "é"]
        for pair in (None, texts[0]):
            if (text := _find_differing_text(loaded, file, texts, pair)) is not None:
                readers = [*list_version_2_readers()]
                yield _diagnose_release_differs(
                    loaded, readers, pointer, description, Encode(text, pair)
                )
                break


def _check_added_token_numbering(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Yield a diagnostic if some releases assign a different id to an added token.

    They continue from the highest added id, even one that comes from the vocabulary.
    """
    ids, size = loaded.tokenizer.added_ids, c.get_vocab_size(loaded.file.model)
    readers = list(loaded.get_effects("added-token-after-high-id"))
    if not readers or isinstance(loaded.file.model, c.Unigram):
        return
    next_id = size
    for content, id_ in ids.items():
        if content not in loaded.file.model.vocab and id_ != next_id:
            if (content, id_) in _split_words(loaded.tokenizer, content):
                contents = [token.content for token in loaded.file.added_tokens]
                pointer = f"/added_tokens/{contents.index(content)}/id"
                description = "number an added token from the highest id before it"
                yield _diagnose_release_differs(
                    loaded, readers, pointer, description, Encode(content)
                )
                return
            id_ = next_id
        next_id = max(next_id, id_ + 1)


def _check_regex_dialect(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report regex syntax that has a different meaning in tokenizers 1.0.0."""
    for pointer, step in loaded.iter_steps("normalizer", "pre_tokenizer"):
        if not isinstance(step, c.Split | c.Replace) or step.pattern.kind != "Regex":
            continue
        if match := _ONIGURUMA_ONLY.search(_ESCAPES.sub("__", step.pattern.text)):
            excerpt = quote_text(step.pattern.text[match.start() : match.end()], 20)
            yield loaded.build_diagnostic(
                REGEX_DIALECT,
                f"{pointer}/pattern/Regex",
                f"{excerpt} has a different meaning in the regex engine of tokenizers 1.0.0",
                "use a form that both engines share, or pin tokenizers<1",
                effects=dict.fromkeys(loaded.get_effects(REGEX_DIALECT.name), Verdict.UNKNOWN),
            )
