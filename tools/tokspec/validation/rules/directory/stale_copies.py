"""Detect a SentencePiece or tiktoken model whose vocabulary differs from that of tokenizer.json."""

import base64
import binascii
import re
from collections.abc import Iterator, Mapping

from tokspec.files.documents import Document
from tokspec.files.families import FILE_NAMES, FileFamily
from tokspec.files.sentencepiece_model import is_tiktoken
from tokspec.formatting import quote_text
from tokspec.tokenizer import components as c
from tokspec.tokenizer.byte_alphabet import BYTE_TO_CHAR
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles
from tokspec.tokenizer.scores import Scores
from tokspec.validation.rule import Context, Diagnostic, format_total
from tokspec.validation.rules.directory.vocabularies import (
    VOCAB_FILES_DISAGREE,
    VOCAB_MISMATCH_HELP,
    compare_vocab_ids,
)
from tokspec.validation.rules.tokenizer.unreachable_vocab import is_reserved

# A translation model's two .spm files each hold only a part of its vocabulary.
_MODEL_FILE_NAMES = [
    name for name in FILE_NAMES[FileFamily.SENTENCEPIECE] if name.endswith(".model")
]
# What mBART, NLLB and their relatives append to the pieces.
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}_[A-Z][A-Za-z]+|__\w+__")
_SCORE_TOLERANCE = 1e-3


def check_binary_copies(context: Context) -> Iterator[Diagnostic]:
    """Report a SentencePiece or tiktoken model whose vocabulary differs from tokenizer.json's."""
    model_files = ModelFiles(context.target)
    if (file := model_files.tokenizer) is None:
        return
    added = {token.content: token.id for token in file.added_tokens}
    for document in filter(None, map(context.target.documents.get, _MODEL_FILE_NAMES)):
        if is_tiktoken(document.data):
            if ranks := _parse_tiktoken_ranks(document.data):
                yield from compare_vocab_ids(document, ranks, file.model.vocab, added)
        elif not document.problem:
            yield from _compare_pieces(document, file.model, added)


def _parse_tiktoken_ranks(data: bytes) -> dict[str, int] | None:
    """Map each token of a tiktoken file, in byte-level form, to its rank. None if malformed."""
    fields = data.split()
    try:
        tokens = ("".join(map(BYTE_TO_CHAR.__getitem__, base64.b64decode(f))) for f in fields[::2])
        return dict(zip(tokens, map(int, fields[1::2]), strict=True))
    except (binascii.Error, ValueError):
        return None


def _compare_pieces(
    document: Document, model: c.Model, added: Mapping[str, int]
) -> Iterator[Diagnostic]:
    """Report pieces of `document` whose id or score differs from `model`.

    A class may prepend special tokens, which shifts every id by the same amount.
    """
    processor, vocab = document.sentencepiece, model.vocab
    try:
        pieces: list[str] = processor.id_to_piece(list(range(len(processor))))
    except UnicodeDecodeError:
        return

    def is_marker(piece_id: int) -> bool:
        """Return whether piece `piece_id` is a reserved, control, unknown, byte or unused piece."""
        predicates = (
            processor.is_control,
            processor.is_unknown,
            processor.is_byte,
            processor.is_unused,
        )
        return is_reserved(pieces[piece_id]) or any(predicate(piece_id) for predicate in predicates)

    first = next((n for n in range(len(pieces)) if not is_marker(n)), 0)
    start = vocab.get(pieces[first], first)
    leading_tokens = c.get_tokens_by_id(model, range(min(first, start), start))
    shift = start - first if all(t in added or t[:1] in "<[" for t in leading_tokens) else 0
    mismatches = [
        (piece, n + shift)
        for n, piece in enumerate(pieces)
        if vocab.get(piece) != n + shift and added.get(piece) != n + shift
        # A class that shifts the ids also reorders the markers, and Gemma's renames a byte.
        if not (is_marker(n) and (shift or processor.is_byte(n)))
    ]
    message = None
    if mismatches:
        piece, piece_id = mismatches[0]
        file_value = f"id {vocab[piece]}" if piece in vocab else "no id"
        if piece not in vocab and (owner := [t for t, n in added.items() if n == piece_id]):
            file_value = f"been renamed to {quote_text(owner[0])}"
        message = (
            f"{quote_text(piece)} stands for id {piece_id} in {document.name}, "
            f"but has {file_value} in {TOKENIZER}"
        )
    elif mismatches := [
        (token, vocab[token])
        for token in sorted(vocab.keys() - pieces - added.keys(), key=vocab.__getitem__)
        if vocab[token] >= len(pieces) + shift
        if not (is_reserved(token) or _LANGUAGE_CODE.fullmatch(token))
    ]:
        message = (
            f"{quote_text(mismatches[0][0])} has no id in {document.name}, "
            f"but id {mismatches[0][1]} in {TOKENIZER}"
        )
    elif isinstance(model, c.Unigram):
        file_scores = (
            model.scores.parse_approximate() if isinstance(model.scores, Scores) else model.scores
        )
        scores = processor.get_score(list(range(len(pieces))))
        mismatches = [
            (pieces[n], n)
            for n, file_value in enumerate(file_scores[first + shift : len(pieces) + shift], first)
            if abs(scores[n] - file_value) > _SCORE_TOLERANCE
            # ALBERT and XLNet are converted with a penalty on a piece such as "1,".
            if not (is_marker(n) or pieces[n] in added or pieces[n].endswith(","))
        ]
        if mismatches:
            piece, n = mismatches[0]
            message = (
                f"{quote_text(piece)} has the score {scores[n]:.4f} in {document.name}, "
                f"but {file_scores[n + shift]:.4f} in {TOKENIZER}"
            )
    if message:
        message += format_total(len(mismatches), "token")
        yield Diagnostic(
            VOCAB_FILES_DISAGREE,
            document.name,
            None,
            message,
            VOCAB_MISMATCH_HELP,
            count=len(mismatches),
        )
