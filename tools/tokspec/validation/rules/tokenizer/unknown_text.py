"""Rules for text that the vocabulary cannot encode."""

import string
from collections.abc import Iterator
from itertools import count

from tokspec.comparison.edge_cases import SCRIPT_SAMPLES
from tokspec.engines.requests import Encode
from tokspec.files.edits import SetValue
from tokspec.files.pointers import build_pointer
from tokspec.formatting import format_count, quote_text
from tokspec.reference.errors import UnkIdMissingError, UnkNotInVocabError
from tokspec.tokenizer import components as c
from tokspec.tokenizer.byte_alphabet import (
    BYTE_TO_CHAR,
    UTF8_BYTES,
    find_missing_bytes,
    format_byte_token,
    iter_characters_with_byte,
)
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Verdict, to_encode_request
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile
from tokspec.validation.rules.tokenizer.panics import run_with_text_search
from tokspec.validation.rules.tokenizer.parse_fixes import MAX_FIX_EDITS
from tokspec.validation.rules.tokenizer.parse_rules import UNK_NOT_IN_VOCAB
from tokspec.validation.rules.tokenizer.unreachable_vocab import PIPELINE_OF_ANOTHER_VOCABULARY

_CONVENTIONAL_UNK_TOKENS = ("[UNK]", "<unk>")
UNK_ID_MISSING = Rule(
    "unk-id-missing",
    """A Unigram model has no `unk_id`, and some text needs one.

    Encoding raises on a character that is not a piece by itself, even with `byte_fallback`.

    Set `unk_id` to the index of the unknown piece. When training, pass `unk_token`.""",
)
BYTE_ALPHABET_GAP = Rule(
    "byte-alphabet-gap",
    """A vocabulary that works on bytes has no token for some of them.

    A byte-level model needs a letter for each byte, and `byte_fallback` needs `<0x00>` to `<0xFF>`.
    A missing byte is silently dropped, or becomes the unknown token, so the text cannot be decoded
    from its ids. The 13 bytes that UTF-8 never uses are not counted. This is a note if only control
    characters and planes with no script in them are lost.

    Train with `initial_alphabet=ByteLevel.alphabet()`. To fix a trained model, give the tokens new
    ids and resize the embedding. Added tokens are numbered from the size of the vocabulary, so list
    them in the vocabulary too, or their ids change.""",
    Severity.WARNING,
    is_superseded_by=lambda diagnostic, other: (
        other.rule is PIPELINE_OF_ANOTHER_VOCABULARY and not diagnostic.effects
    ),
)
UNKNOWN_TEXT_DROPPED = Rule(
    "unknown-text-dropped",
    """A BPE model has no unknown token and no byte fallback, so unknown characters are dropped.

    Nothing is raised, and the neighbours of the lost character may merge.

    Set `unk_token` to a token of the vocabulary.""",
    Severity.WARNING,
)
_MAX_COUNTEREXAMPLE_LENGTH = 10_000
# Control characters, and the first bytes of the unassigned planes and the last private one.
_RARE_BYTES = {*range(0x20), 0x7F, 0xF1, 0xF2, 0xF4} - set(b"\t\n\r")


@run_with_text_search
def check_unknown_text(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report a model that raises on, or loses, text that is outside its vocabulary."""
    model = loaded.file.model
    unk = None if isinstance(model, c.Unigram) else model.unk_token
    if isinstance(model, c.Unigram) and model.unk_id is None:
        yield from _check_unk_id_missing(loaded)
    elif unk is not None and unk not in model.vocab:
        yield _diagnose_unk_not_in_vocab(loaded, unk)
    elif not c.get_vocab_size(model):
        return
    elif missing := _find_missing_bytes(loaded):
        yield from _check_byte_alphabet_gap(loaded, missing)
    elif isinstance(model, c.BPE) and unk is None and not _is_byte_based(loaded):
        yield from _check_unknown_text_dropped(loaded)


def _is_byte_based(loaded: LoadedFile) -> bool:
    """Return whether the tokenizer is byte-level or its model has `byte_fallback`."""
    return loaded.codec.is_byte_level or getattr(loaded.file.model, "byte_fallback", False)


def _find_missing_bytes(loaded: LoadedFile) -> list[int]:
    """Return the bytes that a byte-based model cannot encode in at least one position of a word."""
    model, codec = loaded.file.model, loaded.codec
    if isinstance(model, c.WordLevel) or not _is_byte_based(loaded):
        return []
    vocab = model.vocab
    affixes = {(p, s) for p in ("", codec.prefix) for s in ("", codec.suffix)}

    def has_letter(letter: str) -> bool:
        """Return whether `letter` is a token with and without the subword prefix and suffix."""
        return all(prefix + letter + suffix in vocab for prefix, suffix in affixes)

    def can_fall_back(data: bytes) -> bool:
        """Return whether `byte_fallback` is on and each byte of `data` has a `<0xNN>` token."""
        has_fallback = getattr(model, "byte_fallback", False)
        return has_fallback and all(format_byte_token(byte) in vocab for byte in data)

    if codec.is_byte_level:
        letters = ((byte, BYTE_TO_CHAR[byte]) for byte in UTF8_BYTES)
        return [
            b for b, char in letters if not has_letter(char) and not can_fall_back(char.encode())
        ]
    without_fallback = (byte for byte in UTF8_BYTES if not can_fall_back(bytes([byte])))
    return [byte for byte in without_fallback if byte > 0x7F or not has_letter(chr(byte))]


def _iter_out_of_vocabulary_texts(loaded: LoadedFile) -> Iterator[str]:
    """Yield texts that are likely to be outside the vocabulary, the most common first."""
    model = loaded.file.model
    if isinstance(model, c.WordLevel) and "1" in model.vocab:
        yield next(str(number) for number in count(1) if str(number) not in model.vocab)
    yield "Hello"
    characters = [
        char for byte in _find_missing_bytes(loaded) for char in iter_characters_with_byte(byte)
    ]
    characters += [
        *string.ascii_letters,
        *string.digits,
        *string.punctuation,
        *SCRIPT_SAMPLES,
        *" \n\t\0",
    ]
    yield from characters
    word = loaded.sample_words[0]
    for char in characters:
        yield from (char * 3, word + char + word, word + char * 3 + word)
    if (
        isinstance(model, c.WordPiece)
        and model.max_input_chars_per_word < _MAX_COUNTEREXAMPLE_LENGTH
    ):
        yield from (unit * (model.max_input_chars_per_word + 1) for unit in (word[0], "a", "1"))
    yield from (word * 40, *map(chr, range(0xA0, 0x3000, 29)))


def _diagnose_unk_not_in_vocab(loaded: LoadedFile, unk: str) -> Diagnostic:
    """Return the diagnostic for an `unk_token` not in the vocabulary, with any text that raises."""
    model, unk_pointer = loaded.file.model, "/model/unk_token"
    is_complete = (
        isinstance(model, c.BPE) and _is_byte_based(loaded) and not _find_missing_bytes(loaded)
    )
    texts = () if is_complete else _iter_out_of_vocabulary_texts(loaded)
    counterexample = loaded.find_counterexample(
        UnkNotInVocabError, loaded.tokenizer.tokenize, texts
    )
    effects: dict[str, Verdict] = {}
    if counterexample is not None:
        outcome = f"so encoding {quote_text(counterexample)} raises"
        effects = loaded.get_effects(UnkNotInVocabError.cause)
    elif is_complete:
        outcome = "though this model can encode every text without it"
    else:
        outcome = "so any text that needs it raises, though no such text was found"
        effects = dict.fromkeys(loaded.loaders, Verdict.UNKNOWN)
    effects |= loaded.parsed.get_conversion_effects(unk_pointer)
    is_added = unk in loaded.tokenizer.added_ids
    # A new token would have no embedding row, unless it is already an added token.
    existing = next((t for t in _CONVENTIONAL_UNK_TOKENS if t in loaded.file.model.vocab), None)
    if existing and not is_added:
        help_text = f'set "unk_token" to {quote_text(existing)}'
        fix: Fix | None = Fix(help_text, (SetValue(loaded.parsed.name, unk_pointer, existing),))
    else:
        help_text = (
            f'add {quote_text(unk)} to the model\'s "vocab"'
            + (
                ": being an added token does not count"
                if is_added
                else " and resize the embedding, or name a token in it"
            )
            + _format_id_warning(loaded, excluded=unk)
        )
        fix = _build_unk_token_fix(loaded, unk)
    return loaded.build_diagnostic(
        UNK_NOT_IN_VOCAB,
        unk_pointer,
        f"the unknown token {quote_text(unk)} is not in the vocabulary, {outcome}",
        help_text,
        effects=effects,
        counterexample=to_encode_request(counterexample),
        severity=Severity.NOTE if is_complete else Severity.WARNING,
        fix=None if is_complete else fix,
    )


def _format_id_warning(loaded: LoadedFile, excluded: str | None = None) -> str:
    """Return a warning if extending the vocabulary would move added tokens other than
    `excluded`.
    """
    vocab = loaded.file.model.vocab
    would_move = any(
        token not in vocab and token != excluded for token in loaded.tokenizer.added_ids
    )
    return '. List the added tokens in "vocab" too, or their ids change' if would_move else ""


def _build_unk_token_fix(loaded: LoadedFile, unk: str) -> Fix | None:
    """Return a fix that adds `unk` to the vocabulary.

    Added tokens are numbered from the vocabulary's size, so they are added too to keep their ids.
    """
    vocab, added = loaded.file.model.vocab, loaded.tokenizer.added_ids
    entries = {token: id_ for token, id_ in added.items() if token not in vocab}
    entries.setdefault(unk, max([-1, *vocab.values(), *added.values()]) + 1)
    if len(entries) > MAX_FIX_EDITS or entries[unk] >= 2**32:
        return None
    name = loaded.parsed.name
    edits = (SetValue(name, build_pointer("model", "vocab", t), id_) for t, id_ in entries.items())
    return Fix(f"add {quote_text(unk)} to the vocabulary with id {entries[unk]}", tuple(edits))


def _check_unk_id_missing(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report a Unigram model without `unk_id`, unless it is byte-level and has every byte."""
    vocab = loaded.file.model.vocab
    if loaded.codec.is_byte_level and not find_missing_bytes(vocab):
        return
    counterexample = loaded.find_counterexample(
        UnkIdMissingError, loaded.tokenizer.tokenize, _iter_out_of_vocabulary_texts(loaded)
    )
    effects = dict.fromkeys(loaded.loaders, Verdict.UNKNOWN)
    outcome = "any text that needs it raises, though no such text was found"
    if counterexample is not None:
        effects = loaded.get_effects(UnkIdMissingError.cause)
        outcome = f"encoding {quote_text(counterexample)} raises"
    fix = None
    if piece := next((piece for piece in ("<unk>", "[UNK]", "<UNK>") if piece in vocab), None):
        edit = SetValue(loaded.parsed.name, "/model/unk_id", vocab[piece])
        fix = Fix(f'set "unk_id" to {vocab[piece]}, the id of {quote_text(piece)}', (edit,))
    yield loaded.build_diagnostic(
        UNK_ID_MISSING,
        "/model/unk_id" if "unk_id" in loaded.parsed.get_raw_value("/model") else "/model",
        f'the model has no "unk_id", so {outcome}',
        'set "unk_id" to the index of the unknown piece',
        effects=effects,
        counterexample=to_encode_request(counterexample),
        severity=Severity.WARNING,
        fix=fix,
    )


def _check_byte_alphabet_gap(loaded: LoadedFile, missing: list[int]) -> Iterator[Diagnostic]:
    """Report the `missing` byte tokens if some character needs one of them."""
    model, codec = loaded.file.model, loaded.codec
    if (lost := _find_lost_byte(loaded, missing)) is None:
        return
    byte, text = lost
    is_dropped = isinstance(model, c.BPE) and model.unk_token is None
    consequence = "is silently dropped" if is_dropped else "needs the unknown token"
    if is_dropped and not text.isascii():
        consequence = "silently loses a byte" if codec.is_byte_level else consequence
    token = BYTE_TO_CHAR[byte] if codec.is_byte_level else format_byte_token(byte)
    has_byte_tokens = any(format_byte_token(value) in model.vocab for value in range(256))
    is_option_unused = not (codec.is_byte_level or is_dropped or has_byte_tokens)
    yield loaded.build_diagnostic(
        BYTE_ALPHABET_GAP,
        "/model/vocab",
        f"the vocabulary lacks {format_count(len(missing), 'byte')}: without {quote_text(token)} "
        f"(0x{byte:02X}), {quote_text(text)} {consequence}",
        ('set "byte_fallback" to false, which changes no id, or ' if is_option_unused else "")
        + "add the missing byte tokens under new ids, and resize the embedding"
        + _format_id_warning(loaded),
        effects=loaded.parsed.get_conversion_effects("/model/byte_fallback"),
        counterexample=Encode(text),
        count=len(missing),
        severity=Severity.NOTE if _RARE_BYTES.issuperset(missing) else None,
        at_key=True,
    )


def _find_lost_byte(loaded: LoadedFile, missing: list[int]) -> tuple[int, str] | None:
    """Return a byte of `missing` and a character whose encoding needs it, or None.

    Printable bytes are tried first.
    """
    codec, vocab = loaded.codec, loaded.file.model.vocab
    candidates = sorted(missing, key=lambda byte: chr(byte) not in string.printable)
    for byte in loaded.iter_until_deadline(candidates):
        for char in iter_characters_with_byte(byte):
            model_input = "".join(word.text for word in loaded.tokenizer.split_into_words(char))
            if codec.is_byte_level and BYTE_TO_CHAR[byte] in model_input:
                return byte, char
            if not codec.is_byte_level and char in model_input and char not in vocab:
                return byte, char
    return None


def _check_unknown_text_dropped(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report a sample character that a BPE model without `unk_token` silently drops."""
    vocab, suffix = loaded.file.model.vocab, loaded.codec.suffix
    for char in loaded.iter_until_deadline(
        (*string.ascii_letters, *string.digits, *SCRIPT_SAMPLES)
    ):
        words = [word for word in loaded.tokenizer.split_into_words(char) if word.added_id is None]
        if char + suffix not in vocab and char not in vocab and any(char in w.text for w in words):
            yield loaded.build_diagnostic(
                UNKNOWN_TEXT_DROPPED,
                "/model/unk_token"
                if "unk_token" in loaded.parsed.get_raw_value("/model")
                else "/model",
                f"the model has no unknown token, so {quote_text(char)} is silently dropped",
                'set "unk_token" to a token of the vocabulary',
                counterexample=Encode(char),
            )
            return
