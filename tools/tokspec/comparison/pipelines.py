"""Compare two pipelines in the reference implementation."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tokspec.comparison.aspect_search import find_id_mismatches
from tokspec.comparison.comparator import MismatchT, Search, compare_engines
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import Encode

if TYPE_CHECKING:
    from tokspec.reference import Tokenizer

_POST_MODEL_FIELDS = ("post_processor", "truncation", "padding")


def find_text_with_different_ids(
    expected: "Tokenizer", actual: "Tokenizer", texts: Iterable[str], pair: str | None = None
) -> str | None:
    """Return the first of `texts` that both tokenizers encode, but to different ids.

    Raises ResourceLimitError.
    """
    same_model = expected.file.model is actual.file.model
    can_compare_words = same_model and all(
        getattr(expected.file, part) == getattr(actual.file, part) for part in _POST_MODEL_FIELDS
    )

    def iter_requests() -> Iterator[Encode]:
        for text in texts:
            # Equal words need no model, whose tables are the costly part.
            parts = [text] if pair is None else [text, pair]
            if can_compare_words and all(
                _split_words(expected, part) == _split_words(actual, part) for part in parts
            ):
                continue
            if same_model:
                actual.model = expected.model
            yield Encode(text, pair)

    search = Search(iter_requests(), find_id_mismatches, max_differences=1)
    return find_first_text(expected, actual, search)


def find_first_text(
    expected: "Tokenizer", actual: "Tokenizer", search: Search[MismatchT]
) -> str | None:
    """Return the text of the first difference in a `search` of `Encode` requests."""
    comparison = compare_engines(ReferenceEngine(expected), ReferenceEngine(actual), search)
    requests = (difference.request for difference in comparison.require_complete())
    return next((request.text for request in requests if isinstance(request, Encode)), None)


def _split_words(tokenizer: "Tokenizer", text: str) -> list[int | str] | None:
    """Return the pre-tokens of `text`, with added tokens as ids, or None if splitting fails."""
    from tokspec.reference import SpecifiedError, UndefinedBehaviorError

    try:
        words = tokenizer.split_into_words(text)
    except (SpecifiedError, UndefinedBehaviorError):
        return None
    return [word.text if word.added_id is None else word.added_id for word in words]
