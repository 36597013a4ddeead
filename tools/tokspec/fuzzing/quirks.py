"""Find the quirk of SPEC.md that allows an output other than the oracle's for a request.

Quirks of loading are omitted: the generator writes no file that triggers one.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from msgspec import structs

from tokspec.certification.vectors import Case, DecodeCase, EncodeCase
from tokspec.reference import EncodingError, Tokenizer, unicode
from tokspec.reference.added_tokens import AddedTokenMatcher, is_adjacent_to_word
from tokspec.reference.decoders import decode_step
from tokspec.reference.errors import UnkIdMissingError, UnspecifiedRegexError, translate_errors
from tokspec.reference.models.bpe import BPE
from tokspec.reference.normalizers import NORMALIZERS
from tokspec.reference.piece import Edit, Piece
from tokspec.reference.pipeline import Step, run_step
from tokspec.reference.post_processors import count_special_tokens
from tokspec.reference.pre_tokenizers import get_script
from tokspec.reference.splitting import find_pattern
from tokspec.reference.unicode.forms import UNICODE_17
from tokspec.tokenizer import byte_alphabet
from tokspec.tokenizer import components as c
from tokspec.tokenizer.patterns import InvalidPatternError, compile_pattern

# Regex constructs, each with the other engine's interpretation of it.
_ALTERNATIVE_SYNTAX = {
    r"\(\?m:": "(?:",
    r"(?<!\\)(\{\d+\})\?": r"\1",
    r"(\\[pP])([A-Z])": r"\1{\2}",
    r"\\x([89a-fA-F][0-9a-fA-F])": r"\\x{\1}",
    r"^([^()]+)\(\?i\)([^()|]*)\|([^()]*)$": r"\1(?i:\2)|(?i:\3)",
}
_POSIX_CLASS = re.compile(r"\[:\^?[a-z]+:\]")
_KEEP_EMPTY_SPANS = (c.Replace, c.Prepend, c.Metaspace)
_MAX_TYPE_ID = 255
_UNICODE_17_FORMS: dict[type, Callable[[str], Iterable[Edit]]] = {
    c.NFC: UNICODE_17.to_nfc,
    c.NFD: UNICODE_17.to_nfd,
    c.NFKC: UNICODE_17.to_nfkc,
    c.NFKD: UNICODE_17.to_nfkd,
}


@dataclass(frozen=True)
class _StepInput:
    """A pipeline step and one piece of its input."""

    step: Step
    piece: Piece
    lost_start: bool  # it is the first piece, and a normalizer removed the start of the text


def find_covering_quirk(tokenizer: Tokenizer, case: Case, aspect: str) -> str | None:
    """Return the id of a quirk that affects `aspect` of the output for `case`, or None."""
    try:
        with translate_errors():
            if isinstance(case, DecodeCase):
                return next(_iter_decode_quirks(tokenizer, case), None)
            if isinstance(case, EncodeCase):
                return next(_iter_encode_quirks(tokenizer, case, aspect), None)
    except UnspecifiedRegexError:
        return "regex-syntax"  # this requirement leaves the syntax unspecified
    except (EncodingError, InvalidPatternError):
        pass
    return None


def _iter_decode_quirks(tokenizer: Tokenizer, case: DecodeCase) -> Iterator[str]:
    """Yield the id of each quirk that decoding `case.ids` triggers."""
    steps = c.flatten_steps(tokenizer.file.decoder)
    byte_decoder = next((step for step in steps if step.type == "ByteLevel"), None)
    for token_id in case.ids:
        text = tokenizer.id_to_token(token_id) or ""
        added = tokenizer.added.by_id.get(token_id)
        is_byte_encoded = not text.isascii() and all(
            char in byte_alphabet.CHAR_TO_BYTE for char in text
        )
        if added and text != added.content:
            yield "quirk-normalized-added-decoding"
        if added and byte_decoder and is_byte_encoded:
            yield "quirk-added-token-bytes"
    if _is_byte_level(tokenizer) and (
        byte_decoder is None or _changes_decoding(tokenizer, byte_decoder, case)
    ):
        yield "quirk-byte-level-without-decoder"
    tokens = tokenizer.ids_to_tokens(case.ids)
    if case.skip_special_tokens:
        tokens = [token for token in tokens if token not in tokenizer.added.special]
    for step in steps:
        inputs = [_StepInput(step, Piece.from_text(token), lost_start=False) for token in tokens]
        if any(map(_has_engine_specific_regex, inputs)):
            yield "quirk-regex-dialect"
        tokens = decode_step(tokens, step)


def _changes_decoding(tokenizer: Tokenizer, decoder: c.Component, case: DecodeCase) -> bool:
    """Return whether `case` gives another text with `decoder` instead of the file's decoder."""
    replaced = Tokenizer(structs.replace(tokenizer.file, decoder=decoder))
    first, second = (
        candidate.decode(case.ids, skip_special_tokens=case.skip_special_tokens)
        for candidate in (tokenizer, replaced)
    )
    return first != second


def _iter_encode_quirks(tokenizer: Tokenizer, case: EncodeCase, aspect: str) -> Iterator[str]:
    """Yield the id of each quirk that affects `aspect` (such as "offsets") of encoding `case`."""
    file = tokenizer.file
    if file.truncation and case.add_special_tokens:
        inserted = count_special_tokens(file.post_processor, is_pair=case.pair is not None)
        if file.truncation.max_length < inserted:
            yield "quirk-truncation-negative-budget"
    if aspect == "type_ids" and max(case.expected.type_ids or [0]) > _MAX_TYPE_ID:
        yield "quirk-wide-type-id"
    for text in filter(None, (case.text, case.pair)):
        yield from _iter_text_quirks(tokenizer, text, aspect)


def _iter_text_quirks(tokenizer: Tokenizer, text: str, aspect: str) -> Iterator[str]:
    """Run `text` through the pipeline, and yield the id of each quirk that affects `aspect`."""
    pieces = [Piece.from_text(text)]
    lost_start = False
    for step in tokenizer.steps:
        if step is tokenizer.added.normalized and pieces and pieces[0].spans:
            lost_start = pieces[0].spans[0][0] > 0
        for index, piece in enumerate(pieces):
            if piece.added_id is None:
                step_input = _StepInput(step, piece, lost_start and index == 0)
                yield from (name for name, covers in _STEP_QUIRKS.items() if covers(step_input))
                if aspect == "offsets" and _shifts_spans(step_input):
                    yield "quirk-shifted-offsets"
        pieces = run_step(pieces, step)
    for word in pieces:
        if aspect == "offsets" and _has_empty_span(word):
            yield "quirk-insertion-at-start"
        if word.added_id is None:
            yield from _iter_model_quirks(tokenizer, word.text, aspect)


def _iter_model_quirks(tokenizer: Tokenizer, word: str, aspect: str) -> Iterator[str]:
    """Yield the id of each quirk that the BPE or Unigram model triggers on `word`."""
    model = tokenizer.model
    if isinstance(model, BPE):
        if not (model.options.ignore_merges and word in model.vocab):
            yield from _iter_bpe_quirks(model, word, aspect, _is_byte_level(tokenizer))
    elif isinstance(tokenizer.file.model, c.Unigram):
        try:
            model.tokenize(word)
        except UnkIdMissingError:
            reached = {0}
            for start in range(len(word)):
                if start in reached:
                    ends = range(start + 1, len(word) + 1)
                    reached.update(end for end in ends if word[start:end] in model.vocab)
            if len(word) in reached:
                yield "quirk-unigram-needless-failure"


def _iter_bpe_quirks(model: BPE, word: str, aspect: str, is_byte_level: bool) -> Iterator[str]:
    """Yield the id of each quirk caused by characters of `word` that are not in the vocabulary."""
    has_pending_unknown = has_dropped_char = False
    for char, text in zip(word, model.iter_lookup_keys(word), strict=True):
        if has_dropped_char and aspect == "offsets":
            yield "quirk-shifted-offsets"
        if text in model.vocab:
            has_pending_unknown = False
        elif model.options.byte_fallback and model.to_byte_tokens(text):
            if has_pending_unknown:
                yield "quirk-byte-fallback-order"
            if is_byte_level:
                yield "quirk-byte-level-fallback"
            if aspect == "offsets" and text != char:
                yield "quirk-shifted-offsets"
        elif model.options.unk_token is not None:
            has_pending_unknown = True
        else:
            has_dropped_char = True


def _is_byte_level(tokenizer: Tokenizer) -> bool:
    """Return whether `tokenizer` has a ByteLevel pre-tokenizer."""
    return any(
        isinstance(step, c.ByteLevel) for step in c.flatten_steps(tokenizer.file.pre_tokenizer)
    )


def _has_empty_span(piece: Piece) -> bool:
    """Return whether a character of `piece` maps to an empty range of the original text."""
    return any(start == end for start, end in piece.spans)


def _shifts_spans(step_input: _StepInput) -> bool:
    """Return whether the step is a Precompiled normalizer that deletes the first character."""
    if not isinstance(step_input.step, c.Precompiled) or not step_input.piece.text:
        return False
    return not run_step(step_input.piece.slice(0, 1), step_input.step)[0].text


def _has_newer_character(step_input: _StepInput) -> bool:
    """Return whether newer Unicode tables normalize or split the step's input differently."""
    text = step_input.piece.text
    step: Any = step_input.step
    if isinstance(step, c.BertNormalizer):
        strips = step.lowercase if step.strip_accents is None else step.strip_accents
        step = c.NFD() if strips else step
    if normalize := _UNICODE_17_FORMS.get(type(step)):
        newer = "".join(edit.text for edit in normalize(text))
        return run_step([Piece.from_text(text)], step)[0].text != newer
    if isinstance(step_input.step, c.Punctuation | c.BertPreTokenizer):
        return any((ch in unicode.PUNCTUATION) != (ch in unicode.PUNCTUATION_16) for ch in text)
    return False


def _has_engine_specific_regex(step_input: _StepInput) -> bool:
    """Return whether regex engines may disagree on the step's pattern for this input."""
    pattern: Any = getattr(step_input.step, "pattern", None)
    if pattern is None or pattern.kind != "Regex":
        return False
    text = step_input.piece.text
    folds = {fold for char in text + pattern.text if len(fold := char.casefold()) > 1}
    folds_to_several = "(?i" in pattern.text and any(
        fold in pattern.text.casefold() and fold in text.casefold() for fold in folds
    )
    is_posix = bool(_POSIX_CLASS.search(pattern.text)) and not text.isascii()
    alternative = pattern.text
    for form, replacement in _ALTERNATIVE_SYNTAX.items():
        alternative = re.sub(form, replacement, alternative)
    return (
        folds_to_several
        or is_posix
        or find_pattern(c.Pattern("Regex", alternative), text) != find_pattern(pattern, text)
    )


def _loses_first_marker(step_input: _StepInput) -> bool:
    """Return whether a Metaspace with `prepend_scheme` "first" gets text whose start was
    removed.
    """
    is_first = (
        isinstance(step_input.step, c.Metaspace) and step_input.step.prepend_scheme == "first"
    )
    return is_first and step_input.lost_start


def _has_empty_pattern(step_input: _StepInput) -> bool:
    """Return whether the step's pattern is an empty string, or a regex matching an empty input."""
    pattern: Any = getattr(step_input.step, "pattern", None)
    if pattern is None:
        return False
    if pattern.kind == "String":
        return not pattern.text
    return not step_input.piece.text and bool(compile_pattern(pattern).find_matches(""))


def _rewrites_insertion(step_input: _StepInput) -> bool:
    """Return whether the step rewrites text that has inserted characters with empty offsets."""
    rewrites = type(step_input.step) in NORMALIZERS or isinstance(step_input.step, c.ByteLevel)
    keeps = isinstance(step_input.step, _KEEP_EMPTY_SPANS)
    return rewrites and not keeps and _has_empty_span(step_input.piece)


def _iter_added_token_matches(step_input: _StepInput) -> Iterator[tuple[int, int, c.AddedToken]]:
    """Yield the start, end and token of each added-token match, if the step matches added
    tokens.
    """
    if isinstance(matcher := step_input.step, AddedTokenMatcher):
        text = step_input.piece.text
        for start, end in matcher.iter_matches(text):
            yield start, end, matcher.tokens[matcher.ids[text[start:end]][0]]


def _discards_overlapping_token(step_input: _StepInput) -> bool:
    """Return whether another added token starts inside a rejected `single_word` match."""
    matcher, text = step_input.step, step_input.piece.text
    return isinstance(matcher, AddedTokenMatcher) and any(
        matcher.lexicon.find_match_ends(text, inside)
        for start, end, token in _iter_added_token_matches(step_input)
        if token.single_word and is_adjacent_to_word(text, start, end)
        for inside in range(start + 1, end)
    )


def _matches_in_stripped_space(step_input: _StepInput) -> bool:
    """Return whether an added token starts in the whitespace that an `rstrip` token consumes."""
    text = step_input.piece.text
    return any(
        token.rstrip and end + unicode.WHITESPACE.count_leading(text[end:]) > following
        for (_, end, token), (following, _, _) in pairwise(_iter_added_token_matches(step_input))
    )


def _has_empty_token(step_input: _StepInput) -> bool:
    """Return whether the step matches added tokens, and one of them has an empty match text."""
    return isinstance(step_input.step, AddedTokenMatcher) and "" in step_input.step.ids


def _drops_scriptless_start(step_input: _StepInput) -> bool:
    """Return whether the step is UnicodeScripts and the first input character has no script."""
    start = step_input.piece.text[:1]
    return isinstance(step_input.step, c.UnicodeScripts) and bool(start) and not get_script(start)


_STEP_QUIRKS: dict[str, Callable[[_StepInput], bool]] = {
    "quirk-empty-added-token": _has_empty_token,
    "quirk-single-word-overlap": _discards_overlapping_token,
    "quirk-rstrip-overlap": _matches_in_stripped_space,
    "quirk-unicode-version": _has_newer_character,
    "quirk-regex-dialect": _has_engine_specific_regex,
    "quirk-empty-pattern": _has_empty_pattern,
    "quirk-insertion-at-start": _rewrites_insertion,
    "quirk-metaspace-first": _loses_first_marker,
    "quirk-unicode-scripts-drop": _drops_scriptless_start,
}
