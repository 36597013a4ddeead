"""The features that a difference reaches through its input or a default, which no key shows."""

from collections.abc import Iterator
from functools import reduce

from tokspec.certification.vectors import Case, DecodeCase, EncodeCase
from tokspec.fuzzing.schema_strategies import Json
from tokspec.fuzzing.simplifications import collect_side_file_traits
from tokspec.reference import EncodingError, Tokenizer
from tokspec.reference.errors import translate_errors
from tokspec.reference.models.bpe import BPE
from tokspec.reference.piece import Piece
from tokspec.reference.pipeline import run_step
from tokspec.tokenizer import parse_tokenizer


def collect_default_traits(side_files: Json, case: Case) -> frozenset[str]:
    """Return the tokenizer_config.json keys that decide the output of `case` even if absent."""
    if not side_files:
        return frozenset()
    is_generic = not any(t.startswith("class.") for t in collect_side_file_traits(side_files))
    keys = {
        "clean_up_tokenization_spaces": isinstance(case, DecodeCase),
        "model_max_length": isinstance(case, EncodeCase) and case.pad,
        "tokenizer_class": is_generic,
        "add_prefix_space": not is_generic,
    }
    return frozenset(f"config.{key}" for key, applies in keys.items() if applies)


def collect_input_traits(document: Json, case: Case) -> frozenset[str]:
    """Return the features of the BPE model in `document` that the texts of `case` reach."""
    if not isinstance(case, EncodeCase) or document.get("version") == "2.0":
        return frozenset()
    tokenizer = Tokenizer(parse_tokenizer(document))
    if not isinstance(model := tokenizer.model, BPE):
        return frozenset()
    pieces = [Piece.from_text(text) for text in (case.text, case.pair) if text]
    try:
        with translate_errors():
            words = [
                p.text for p in reduce(run_step, tokenizer.steps, pieces) if p.added_id is None
            ]
            return frozenset(name for word in words for name in _iter_word_traits(model, word))
    except EncodingError:
        return frozenset()


def _iter_word_traits(model: BPE, word: str) -> Iterator[str]:
    """Yield the features for an unknown character in `word`, and for an unreachable token."""
    keys = model.iter_lookup_keys(word)
    if not model.options.byte_fallback and any(key not in model.vocab for key in keys):
        yield "model.BPE.unk_token"
    if word in model.vocab and len(model.tokenize(word)) != 1:
        yield "model.BPE.vocab"
