"""Find a text that two tokenizers give different ids, by running both in the reference."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.pipelines import find_text_with_different_ids
from tokspec.comparison.shrink import shrink as shrink_text
from tokspec.engines.protocol import Failure
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import Encode
from tokspec.errors import IncompleteCheckError
from tokspec.tokenizer.components import TokenizerFile, get_model_tokens, get_tokens_by_id

if TYPE_CHECKING:  # a valid directory never needs the reference
    from tokspec.reference import Tokenizer

_MAX_TEXT_LENGTH = 120
_VOCABULARY_TEXT_COUNT = 120
_SINGLE_WORD_COUNT = 40
_MAX_CONTAINING_WORDS = 5
_SHAPE_SAMPLE_SIZE = 4000
_MAX_SHAPES = 80
_COMMON_WORD_COUNT = 7
_MAX_SHRINK_ATTEMPTS = 60
_SHRINK_THRESHOLD = 8


class IdCounterexample(NamedTuple):
    """A text, with the different ids that two tokenizers give it."""

    text: str
    expected: list[int]
    actual: list[int]


class TokenizerPair:
    """An expected and an actual tokenizer to compare."""

    def __init__(self, expected: TokenizerFile, actual: TokenizerFile) -> None:
        self.expected, self.actual = expected, actual
        # tokens that the reference and the reader encode differently
        self.excluded_tokens: tuple[str, ...] = ()
        self._tokenizers: dict[int, Tokenizer] = {}

    def share_cache(self, other: "TokenizerPair") -> "TokenizerPair":
        """Reuse the tokenizers that `other` has built, and return `self`."""
        self._tokenizers = other._tokenizers
        return self

    def find_counterexample(
        self, texts: Iterable[str], partially_changed: TokenizerFile, shrink: bool = True
    ) -> IdCounterexample | None:
        """Return the first of `texts` whose ids differ, shrunk if `shrink` is true.

        `partially_changed` is the expected tokenizer with one change, which alone must alter the
        ids too.
        """
        from tokspec.reference import ReferenceLimitError

        variants = (
            (partially_changed,)
            if partially_changed == self.actual
            else (partially_changed, self.actual)
        )

        def has_different_ids(text: str) -> bool:
            """Return whether every variant encodes `text` differently than `self.expected`."""
            return not any(token in text for token in self.excluded_tokens) and all(
                find_text_with_different_ids(
                    self._get_tokenizer(self.expected), self._get_tokenizer(variant), [text]
                )
                is not None
                for variant in variants
            )

        try:
            if (text := next(filter(has_different_ids, texts), None)) is None:
                return None
            if shrink and len(text) > _SHRINK_THRESHOLD:
                text = shrink_text(
                    text,
                    lambda part: not part.isspace() and has_different_ids(part),
                    _MAX_SHRINK_ATTEMPTS,
                )
            return self.compare_ids(text)
        except IncompleteCheckError:
            raise
        except ReferenceLimitError:  # a form that the reference does not model
            return None

    def find_worst_counterexample(self, texts: Iterable[str]) -> IdCounterexample | None:
        """Return the one of `texts` whose token count changes most, among those that differ."""
        from tokspec.reference import ReferenceLimitError

        included = (t for t in texts if not any(token in t for token in self.excluded_tokens))
        try:
            counterexamples = list(filter(None, map(self.compare_ids, included)))
        except IncompleteCheckError:
            raise
        except ReferenceLimitError:  # a form that the reference does not model
            return None
        return max(
            counterexamples, key=lambda c: abs(len(c.actual) - len(c.expected)), default=None
        )

    def compare_ids(self, text: str) -> IdCounterexample | None:
        """Return both tokenizers' ids for `text`, or None if they are equal or encoding fails."""
        expected, actual = (
            self._encode_ids(self.expected, text),
            self._encode_ids(self.actual, text),
        )
        if expected is None or actual is None or expected == actual:
            return None
        return IdCounterexample(text, expected, actual)

    def find_root_causes(self, parts: list[str], counterexample: IdCounterexample) -> list[str]:
        """Return the components in `parts` that affect the ids of `counterexample`, else all."""
        restored = {
            part: replace(self.actual, **{part: getattr(self.expected, part)}) for part in parts
        }
        return [
            p
            for p in parts
            if self._encode_ids(restored[p], counterexample.text) != counterexample.actual
        ] or parts

    def _encode_ids(self, file: TokenizerFile, text: str) -> list[int] | None:
        reply = ReferenceEngine(self._get_tokenizer(file)).send_request(Encode(text))
        return None if isinstance(reply, Failure) else reply.value.ids

    def _get_tokenizer(self, file: TokenizerFile) -> "Tokenizer":
        """Return the cached reference tokenizer for `file`. Files with one model share it."""
        from tokspec.validation.rules.fast_bpe import create_fast_tokenizer

        if id(file) not in self._tokenizers:
            tokenizer = create_fast_tokenizer(file)
            for other in self._tokenizers.values():
                if other.file.model is file.model:
                    tokenizer.model = other.model
            self._tokenizers[id(file)] = tokenizer
        return self._tokenizers[id(file)]


def iter_probe_texts(file: TokenizerFile) -> Iterator[str]:
    """Yield edge-case texts, then texts built from the added tokens and vocabulary of `file`."""
    from tokspec.comparison.texts import (
        generate_token_contexts,
        generate_vocabulary_texts,
        sample_evenly,
        to_surface_texts,
    )

    yield from (text for text in EDGE_CASE_TEXTS if text.strip() and len(text) <= _MAX_TEXT_LENGTH)
    yield from generate_token_contexts(
        sample_evenly((token.content for token in file.added_tokens), 3)
    )
    yield from filter(None, generate_vocabulary_texts(file, _VOCABULARY_TEXT_COUNT))
    yield from filter(
        None,
        to_surface_texts(file, sample_evenly(get_model_tokens(file.model), _SINGLE_WORD_COUNT)),
    )


def iter_words_by_shape(file: TokenizerFile) -> Iterator[str]:
    """Yield a word of `file` per sequence of Unicode categories, which split patterns match."""
    from tokspec.comparison.texts import to_surface_texts

    seen: set[tuple[str, ...]] = set()
    for word in to_surface_texts(file, get_tokens_by_id(file.model, range(_SHAPE_SAMPLE_SIZE))):
        shape = tuple(kind for kind, _ in groupby(map(unicodedata.category, word)))
        if len(shape) > 1 and shape not in seen and len(seen) < _MAX_SHAPES:
            seen.add(shape)
            yield word


def join_common_words(file: TokenizerFile) -> str:
    """Return a text of the words with the lowest ids, for a vocabulary that is not English."""
    from tokspec.comparison.texts import to_surface_texts

    tokens = to_surface_texts(file, get_tokens_by_id(file.model, range(_SHAPE_SAMPLE_SIZE)))
    words = (word for word in map(str.strip, tokens) if len(word) > 2 and word.isalpha())
    return " ".join(islice(words, _COMMON_WORD_COUNT))


def iter_words_containing(file: TokenizerFile, text: str) -> Iterator[str]:
    """Yield a few words of the vocabulary that an added token with content `text` would split."""
    from tokspec.comparison.texts import to_surface_texts

    longer = (token for token in get_model_tokens(file.model) if text in token and token != text)
    yield from to_surface_texts(file, islice(longer, _MAX_CONTAINING_WORDS))


def raises_on_encode(file: TokenizerFile, text: str) -> bool:
    """Return whether the library raises or panics when it encodes `text` with `file`."""
    from tokspec.reference import ReferenceLimitError, Tokenizer

    try:
        reply = ReferenceEngine(Tokenizer(file)).send_request(Encode(text))
    except IncompleteCheckError:
        raise
    except ReferenceLimitError:  # a form that the reference does not model
        return False
    return isinstance(reply, Failure) and reply.kind != "unsupported"
