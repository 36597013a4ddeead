"""Limits on config values with which a small file can request unbounded work."""

from tokspec.errors import TokspecError
from tokspec.files.documents import Document
from tokspec.files.families import FileFamily
from tokspec.files.limits import MAX_GENERATED_TOKENS, MAX_PADDING

_CONFIG_FAMILIES = (FileFamily.TOKENIZER_CONFIG, FileFamily.SPECIAL_TOKENS_MAP)
# Of T5 and ByT5, Udop, Pegasus and M2M100.
_TOKEN_COUNT_KEYS = ("extra_ids", "loc_extra_ids", "other_extra_ids", "offset", "num_madeup_words")


def check_token_counts(document: Document) -> None:
    """Raise `TokspecError` if `document` makes a class generate too many tokens."""
    if document.family in _CONFIG_FAMILIES and isinstance(values := document.value, dict):
        for key in _TOKEN_COUNT_KEYS:
            if isinstance(count := values.get(key), int) and count > MAX_GENERATED_TOKENS:
                raise TokspecError(
                    f'"{key}" in {document.name} is over the limit of {MAX_GENERATED_TOKENS:,}'
                )


def check_padding(tokenizer: Document | None) -> None:
    """Raise `TokspecError` if `tokenizer` pads to over `MAX_PADDING` tokens.

    Call it before running a real library, which would exhaust its memory on every text.
    """
    value = tokenizer.outline if tokenizer and b'"strategy"' in tokenizer.data else None
    if isinstance(value, dict) and isinstance(padding := value.get("padding"), dict):
        strategy = padding.get("strategy")
        fixed = strategy.get("Fixed") if isinstance(strategy, dict) else None
        for length in (fixed, padding.get("pad_to_multiple_of")):
            if isinstance(length, int) and length > MAX_PADDING:
                raise TokspecError(
                    f"tokenizer.json pads every text to over {MAX_PADDING:,} tokens, "
                    "which exceeds the limit for running a real library"
                )
