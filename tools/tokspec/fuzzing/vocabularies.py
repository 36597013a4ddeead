"""Train a small vocabulary for a model on the pieces that its pipeline produces."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from tokspec.fuzzing.schema_strategies import Json
from tokspec.tokenizer.byte_alphabet import format_byte_token

BYTE_TOKENS = [format_byte_token(byte) for byte in range(256)]


@dataclass(frozen=True)
class TrainingData:
    pieces: list[str]  # the model's input for the sample's sentences
    reserved: list[str]  # tokens that come first, starting with the unknown token
    alphabet: list[str]  # characters that the vocabulary must contain, in addition to `pieces`
    random: Random
    is_version_1: bool = True  # the 1.0 reader is more lenient


def train_model(model: Json, training: TrainingData) -> Json:
    """Return `model` with a vocabulary that includes its unknown token."""
    return model | _TRAINERS[model["type"]](model, training)


def _train_bpe(model: Json, training: TrainingData) -> Json:
    """Return the `vocab`, `merges` and any `unk_token` of a BPE model, merging random pairs."""
    prefix = model.get("continuing_subword_prefix") or ""
    suffix = model.get("end_of_word_suffix") or ""
    words = [_split_symbols(piece, prefix, suffix) for piece in training.pieces]
    tokens = [*training.reserved, *_sample_byte_tokens(model, training), *training.alphabet]
    tokens += [symbol for word in words for symbol in word]
    merges = []
    for _ in range(training.random.randint(1, 24)):
        pairs = [pair for word in words for pair in pairwise(word)]
        if not pairs:
            break
        left, right = training.random.choice(pairs)
        merges.append([left, right])
        tokens.append(left + right.removeprefix(prefix))
        words = [_apply_merge(word, left, right, tokens[-1]) for word in words]
    if training.random.random() < 0.25:  # ranks need not follow the order of training
        training.random.shuffle(merges)
    if training.random.random() < 0.5:  # whole words that only ignore_merges can reach
        tokens += training.pieces[::3]
    unknown = {"unk_token": training.reserved[0]} if model.get("unk_token") else {}
    return {"vocab": assign_ids(_shuffle_rarely(tokens, training)), "merges": merges, **unknown}


def _split_symbols(piece: str, prefix: str, suffix: str) -> list[str]:
    """Split `piece` into characters, with `prefix` on all but the first and `suffix` on
    the last.
    """
    symbols = [piece[0], *(prefix + char for char in piece[1:])]
    return [*symbols[:-1], symbols[-1] + suffix]


def _apply_merge(word: list[str], left: str, right: str, token: str) -> list[str]:
    """Return `word` with each adjacent pair `left`, `right` replaced by `token`."""
    result: list[str] = []
    for symbol in word:
        if symbol == right and result[-1:] == [left]:
            result[-1] = token
        else:
            result.append(symbol)
    return result


def _train_word_piece(model: Json, training: TrainingData) -> Json:
    """Return the `vocab` and `unk_token` of a WordPiece model: characters and random substrings."""
    prefix = model["continuing_subword_prefix"]
    tokens = [*training.reserved, *training.alphabet]
    for piece in training.pieces:
        tokens += _split_symbols(piece, prefix, "")
        tokens += [
            (prefix if start else "") + piece[start:end]
            for start, end in _sample_spans(piece, training.random)
        ]
    return {
        "vocab": assign_ids(_shuffle_rarely(tokens, training)),
        "unk_token": training.reserved[0],
    }


def _train_word_level(model: Json, training: TrainingData) -> Json:
    """Return the `vocab` and `unk_token` of a WordLevel model, with a token for each piece."""
    tokens = [*training.reserved, *training.pieces]
    return {
        "vocab": assign_ids(_shuffle_rarely(tokens, training)),
        "unk_token": training.reserved[0],
    }


def _train_unigram(model: Json, training: TrainingData) -> Json:
    """Return the `vocab` and `unk_id` of a Unigram model, with random substrings and scores."""
    random = training.random
    tokens = [*training.reserved, *_sample_byte_tokens(model, training), *training.alphabet]
    for piece in training.pieces:
        tokens += [char for char in piece if random.random() < 0.9]
        tokens += [piece[start:end] for start, end in _sample_spans(piece, random)]
    # Integer scores cause ties; long ones test how numbers are parsed.
    digits = random.choice((0, 0, 1, 17))
    ids = assign_ids(_shuffle_rarely(tokens, training))
    vocab = [[token, round(random.uniform(-6, -1), digits)] for token in ids]
    omits_unk_id = model.get("unk_id", 0) is None
    return {"vocab": vocab, "unk_id": None if omits_unk_id else ids[training.reserved[0]]}


def _sample_spans(piece: str, random: Random) -> list[tuple[int, int]]:
    """Return random (start, end) ranges of two to five characters that start inside `piece`."""
    starts = [0, *(random.randrange(len(piece)) for _ in range(len(piece) // 2))]
    return [(start, start + random.randint(2, 5)) for start in starts]


def _sample_byte_tokens(model: Json, training: TrainingData) -> list[str]:
    """Return the <0xNN> tokens if `model` has `byte_fallback`. Version 1.0 sometimes omits some."""
    if not model.get("byte_fallback"):
        return []
    is_incomplete = training.is_version_1 and training.random.random() < 0.2
    return [
        token for token in BYTE_TOKENS if not (is_incomplete and training.random.random() < 0.2)
    ]


def _shuffle_rarely(tokens: list[str], training: TrainingData) -> list[str]:
    """Return `tokens`, sometimes shuffled: ids need not follow the merges, nor special tokens come
    first.
    """
    shuffled = training.random.random() < 0.15
    return training.random.sample(tokens, len(tokens)) if shuffled else tokens


def assign_ids(tokens: Iterable[str]) -> dict[str, int]:
    """Map each distinct token to a consecutive id from 0, in order of first occurrence."""
    return {token: index for index, token in enumerate(dict.fromkeys(tokens))}


def get_model_token_ids(model: Json) -> dict[str, int]:
    """Map each token in the `vocab` of `model` to its id, without added tokens."""
    vocab = model["vocab"]
    return dict(vocab) if isinstance(vocab, dict) else assign_ids(token for token, _ in vocab)


_TRAINERS: dict[str, Callable[[Json, TrainingData], Json]] = {
    "BPE": _train_bpe,
    "WordPiece": _train_word_piece,
    "WordLevel": _train_word_level,
    "Unigram": _train_unigram,
}
