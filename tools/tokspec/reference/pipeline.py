"""Text to ids and back: the stages in their order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial, reduce

from msgspec.structs import replace

from tokspec.reference.added_tokens import AddedTokenMatcher, AddedTokens
from tokspec.reference.decoders import decode_step
from tokspec.reference.encoding import Encoding
from tokspec.reference.errors import check_size, translate_errors
from tokspec.reference.lengths import pad, truncate
from tokspec.reference.models import build_model
from tokspec.reference.models.base import Model, ModelToken
from tokspec.reference.normalizers import NORMALIZERS
from tokspec.reference.piece import Piece, Span
from tokspec.reference.post_processors import count_special_tokens, post_process
from tokspec.reference.pre_tokenizers import PRE_TOKENIZERS
from tokspec.reference.stream import iter_stream_chunks
from tokspec.tokenizer import components as c
from tokspec.tokenizer.added_token_ids import get_added_token_ids

Step = AddedTokenMatcher | c.Component


class Tokenizer:
    """The reference tokenizer. Construction is cheap, because every table is built lazily."""

    undefined_fields: tuple[str, ...] = ()  # of `Encoding`, in this version

    def __init__(self, file: c.TokenizerFile) -> None:
        self.file = file

    @cached_property
    def added_ids(self) -> Mapping[str, int]:
        """The id that the library assigns to each added token, by content."""
        return get_added_token_ids(self.file)

    @cached_property
    def added(self) -> AddedTokens:
        """The added tokens, with their matchers for raw and for normalized text."""
        return AddedTokens(self.file.added_tokens, self.added_ids, self.normalize)

    @cached_property
    def model(self) -> Model:
        return build_model(self.file.model)

    @cached_property
    def steps(self) -> list[Step]:
        """The steps that run before the model."""
        return [
            self.added.raw,
            *c.flatten_steps(self.file.normalizer),
            self.added.normalized,
            *c.flatten_steps(self.file.pre_tokenizer),
        ]

    @cached_property
    def decoders(self) -> list[c.Component]:
        """The decoder steps in execution order, with Sequences flattened."""
        return c.flatten_steps(self.file.decoder)

    def load(self) -> "Tokenizer":
        """Return self after normalizing the added tokens, which fails where tokenizers would."""
        _ = self.added
        return self

    def encode(
        self,
        text: str,
        pair: str | None = None,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
    ) -> Encoding:
        parts = [self.tokenize(t, split_special_tokens) for t in (text, pair) if t is not None]
        return self._finish([parts], add_special_tokens)[0]

    def encode_words(
        self, words: Sequence[str], pair: Sequence[str] | None, add_special_tokens: bool
    ) -> Encoding:
        """Encode input that is already split into `words`, as `is_pretokenized=True` does."""
        parts = [
            self._tokenize_words(word_list) for word_list in (words, pair) if word_list is not None
        ]
        return self._finish([parts], add_special_tokens)[0]

    def encode_batch(
        self, inputs: Iterable[Sequence[str]], add_special_tokens: bool, padding: c.Padding | None
    ) -> list[Encoding]:
        """Encode `inputs`, each one text or a pair. A given `padding` replaces the file's."""
        batch = [[self.tokenize(text) for text in texts] for texts in inputs]
        return self._finish(batch, add_special_tokens, padding)

    def _finish(
        self,
        batch: list[list[Encoding]],
        add_special_tokens: bool,
        padding: c.Padding | None = None,
    ) -> list[Encoding]:
        """Truncate, post-process and pad `batch`."""
        rows = []
        for parts in batch:
            kept = self.truncate(
                [part.copy_with_type_id(index) for index, part in enumerate(parts)],
                add_special_tokens,
            )
            rows.append(post_process(self.file.post_processor, kept, add_special_tokens))
        if (padding := padding or self.file.padding) is None:
            return rows
        lengths = [len(row.ids) for row in rows]
        return [pad(padding, row, max(lengths)) for row in rows]

    def normalize(self, text: str) -> str:
        """Return `text` after the file's normalizer alone, without matching added tokens."""
        (piece,) = reduce(self.run, c.flatten_steps(self.file.normalizer), [Piece.from_text(text)])
        return piece.text

    def split_into_words(self, text: str, split_special_tokens: bool = False) -> list[Piece]:
        """Return the pieces of `text` after added tokens, normalizer and pre-tokenizer.

        With `split_special_tokens`, special tokens are treated as ordinary text.
        """
        steps = self.steps
        if split_special_tokens:
            steps = [
                step.copy_ignoring(self.added.special)
                if isinstance(step, AddedTokenMatcher)
                else step
                for step in steps
            ]
        return reduce(self.run, steps, [Piece.from_text(text)])

    def run(self, pieces: list[Piece], step: Step) -> list[Piece]:
        """Return `pieces` after one added-token, normalizer or pre-tokenizer `step`."""
        return run_step(pieces, step)

    def tokenize(self, text: str, split_special_tokens: bool = False) -> Encoding:
        """Encode `text` without type ids, truncation, post-processing or padding."""
        encoding = Encoding()
        char_at = _map_bytes_to_chars(text)
        for index, word in enumerate(self.split_into_words(text, split_special_tokens)):
            for token_id, token, span in self._iter_word_tokens(word, char_at):
                encoding.ids.append(token_id)
                encoding.tokens.append(token)
                encoding.offsets.append(span)
                encoding.attention_mask.append(1)
                encoding.special_tokens_mask.append(0)
                encoding.word_ids.append(index)
        return encoding

    def _tokenize_words(self, words: Sequence[str]) -> Encoding:
        """Tokenize each of `words` as a separate text."""
        return Encoding.chain(
            replace(part, word_ids=[index] * len(part.ids))
            for index, part in enumerate(map(self.tokenize, words))
        )

    def _iter_word_tokens(
        self, word: Piece, char_in_text: list[int]
    ) -> Iterator[tuple[int, str, Span]]:
        """Yield the id, string and input offsets of each token of `word`.

        `char_in_text` is the character index of each UTF-8 byte of the input text.
        """
        if word.added_id is not None:
            yield word.added_id, word.text, word.origin
            return
        char_at = _map_bytes_to_chars(word.text)
        for token in self.model.tokenize(word.text):
            if token.end <= len(char_at):
                span = word.get_covering_span(char_at[token.start], char_at[token.end - 1] + 1)
            else:
                span = _compute_out_of_range_span(token, char_in_text)
            yield token.id, token.text, span

    def truncate(self, parts: list[Encoding], add_special_tokens: bool) -> list[Encoding]:
        """Apply the file's truncation to `parts`, reserving room for any special tokens."""
        if self.file.truncation is None:
            return parts
        reserved = count_special_tokens(self.file.post_processor, is_pair=len(parts) == 2)
        return truncate(self.file.truncation, parts, reserved if add_special_tokens else 0)

    def decode(self, ids: Iterable[int], skip_special_tokens: bool = False) -> str:
        tokens = self.ids_to_tokens(ids)
        if skip_special_tokens:
            tokens = [token for token in tokens if token not in self.added.special]
        return self.decode_tokens(tokens)

    def decode_stream(
        self, ids: Iterable[int], prompt: Iterable[int], skip_special_tokens: bool
    ) -> Iterator[str]:
        """Yield the text that each of `ids` adds after `prompt`, as `DecodeStream` does."""
        return iter_stream_chunks(
            partial(self.decode, skip_special_tokens=skip_special_tokens), prompt, ids
        )

    def get_vocab_size(self) -> int:
        """Return the number of distinct token strings, including added tokens."""
        return len({*self.model.vocab, *self.added_ids})

    def token_to_id(self, token: str) -> int | None:
        return self.added_ids.get(token, self.model.vocab.get(token))

    def ids_to_tokens(self, ids: Iterable[int]) -> list[str]:
        """Return the tokens of `ids`, skipping unknown ids."""
        return [token for token in map(self.id_to_token, ids) if token is not None]

    def id_to_token(self, token_id: int) -> str | None:
        if token_id in self.added.texts:
            return self.added.texts[token_id]
        return self.model.id_to_token(token_id)

    def decode_tokens(self, tokens: list[str]) -> str:
        """Return the decoder's text for `tokens`. With no decoder, join them with spaces."""
        if self.file.decoder is None:
            return " ".join(tokens)
        return "".join(reduce(decode_step, self.decoders, tokens))


def apply_step(step: Step, piece: Piece) -> Iterable[Piece]:
    """Return `piece` after an added-token, normalizer or pre-tokenizer `step`, as pieces."""
    if isinstance(step, AddedTokenMatcher):
        return step.split(piece)
    if type(step) in NORMALIZERS:
        return [NORMALIZERS[type(step)](step, piece)]
    return PRE_TOKENIZERS[type(step)](step, piece)


@translate_errors()
def run_step(
    pieces: list[Piece], step: Step, apply: Callable[[Step, Piece], Iterable[Piece]] = apply_step
) -> list[Piece]:
    """Apply `step` to each of `pieces` separately. Added tokens pass through unchanged."""
    result = []
    size = 0
    for piece in pieces:
        for part in apply(step, piece) if piece.added_id is None else [piece]:
            result.append(part)
            check_size(size := size + len(part.text))
    return result


def _map_bytes_to_chars(text: str) -> list[int]:
    """Return the character index of each UTF-8 byte of `text`."""
    return [index for index, char in enumerate(text) for _ in char.encode()]


def _compute_out_of_range_span(token: ModelToken, char_at: list[int]) -> Span:
    """Return the span of a `token` that ends past its word.

    Quirk: the span is relative to the start of the text. This occurs in BPE when a prefix or
    suffix falls back to bytes, which count as part of the word.
    """
    if token.start >= len(char_at):
        return token.start, token.end
    start = char_at[token.start]
    if token.end < len(char_at):
        return start, char_at[token.end]
    return start, char_at[-1] + 1 if token.end == len(char_at) else start + 2
