"""The pipeline of version 2.0: one more stage, no offsets, and bytes decoded by the model."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from msgspec.structs import replace

from tokspec.reference import pipeline as classic
from tokspec.reference.encoding import Encoding
from tokspec.reference.errors import MixedVersionsError
from tokspec.reference.lengths import truncate
from tokspec.reference.models import build_model
from tokspec.reference.models.base import Model
from tokspec.reference.piece import Piece, Span
from tokspec.reference.post_processors import count_special_tokens
from tokspec.reference.v2 import stages
from tokspec.reference.v2.added_tokens import AddedTokens
from tokspec.reference.v2.bpe import BPE, ByteLevelBPE
from tokspec.tokenizer import byte_alphabet
from tokspec.tokenizer import components as c
from tokspec.tokenizer.v2 import components as v2

_NO_SPAN = (0, 0)


class Tokenizer(classic.Tokenizer):
    file: v2.TokenizerFile
    undefined_fields = ("offsets", "overflow", "special_tokens_mask", "word_ids")

    @cached_property
    def added(self) -> AddedTokens:
        """The added tokens, with their matchers for raw and for normalized text."""
        return AddedTokens(self.file.added_tokens, self.added_ids, self.normalize)

    @cached_property
    def model(self) -> Model:
        if not isinstance(self.file.model, c.BPE):
            return build_model(self.file.model)
        return (ByteLevelBPE if self.file.byte_level else BPE)(self.file.model)

    @cached_property
    def steps(self) -> list[classic.Step]:
        """The steps that run before the model. A ByteLevel or Metaspace pre-tokenizer raises."""
        splitters = c.flatten_steps(self.file.pre_tokenizer)
        if any(isinstance(step, c.ByteLevel | c.Metaspace) for step in splitters):
            raise MixedVersionsError
        return [
            self.added.raw,
            *c.flatten_steps(self.file.normalizer),
            self.added.normalized,
            *c.flatten_steps(self.file.piece_normalizer),
            *splitters,
        ]

    @cached_property
    def decoders(self) -> list[c.Component]:
        """The decoder steps. A byte-level model has none: it ignores the file's decoder."""
        decoder_steps = [] if self.file.byte_level else c.flatten_steps(self.file.decoder)
        return list(map(stages.convert_pattern, decoder_steps))

    def run(self, pieces: list[Piece], step: classic.Step) -> list[Piece]:
        """Return `pieces` after one pre-model `step`, with the semantics of format 2.0."""
        if isinstance(step, c.Component):
            step = stages.convert_pattern(step)
        return classic.run_step(
            pieces,
            step,
            lambda current_step, piece: _apply_step(current_step, piece, piece is pieces[0]),
        )

    def _iter_word_tokens(
        self, word: Piece, char_in_text: list[int]
    ) -> Iterator[tuple[int, str, Span]]:
        """Yield (id, string, (0, 0)) for each token of `word`: format 2.0 has no offsets."""
        if word.added_id is not None:
            yield word.added_id, word.text, _NO_SPAN
        else:
            yield from (
                (token.id, token.text, _NO_SPAN) for token in self.model.tokenize(word.text)
            )

    def truncate(self, parts: list[Encoding], add_special_tokens: bool) -> list[Encoding]:
        """Truncate `parts` without overflow. If the budget is zero, the texts are dropped."""
        if (options := self.file.truncation) is None:
            return parts
        reserved = count_special_tokens(self.file.post_processor, is_pair=len(parts) == 2)
        budget = max(options.max_length - reserved * add_special_tokens, 0)
        kept = truncate(replace(options, max_length=budget, stride=0), parts, reserved=0)
        return [replace(part, overflow=[]) for part in kept]

    def _finish(
        self,
        batch: list[list[Encoding]],
        add_special_tokens: bool,
        padding: c.Padding | None = None,
    ) -> list[Encoding]:
        """Truncate, post-process and pad `batch`, then derive the token strings from the ids.

        A 2.0 encoding has no strings of its own.
        """
        return [
            replace(row, tokens=[self.id_to_token(token_id) or "" for token_id in row.ids])
            for row in super()._finish(batch, add_special_tokens, padding)
        ]

    def token_to_id(self, token: str) -> int | None:
        """Return the id of `token`. An added token is looked up by its normalized content."""
        added = (token_id for token_id, text in self.added.texts.items() if text == token)
        return min(added, default=self._model_ids.get(token))

    def get_vocab_size(self) -> int:
        """Return the model's entry count plus the distinct added tokens that are not in it."""
        new = (id_ for content, id_ in self.added_ids.items() if content not in self._model_ids)
        return c.get_vocab_size(self.file.model) + len({self.added.texts[id_] for id_ in new})

    @cached_property
    def _model_ids(self) -> Mapping[str, int]:
        """The model's token-to-id map, without added tokens."""
        model = self.model
        return model.byte_level_vocab if isinstance(model, ByteLevelBPE) else model.vocab

    def decode(self, ids: Iterable[int], skip_special_tokens: bool = False) -> str:
        added = self.added.by_id
        kept = [i for i in ids if not (skip_special_tokens and i in added and added[i].special)]
        if self.file.byte_level:
            return b"".join(map(self._id_to_bytes, kept)).decode(errors="replace")
        return self.decode_tokens(self.ids_to_tokens(kept))

    def _id_to_bytes(self, token_id: int) -> bytes:
        """Return the bytes of `token_id` from the vocabulary, or else from the added tokens."""
        if (token := self.model.id_to_token(token_id)) is not None:
            return byte_alphabet.from_byte_level(token)
        return self.added.texts.get(token_id, "").encode()


def _apply_step(step: classic.Step, piece: Piece, is_first_piece: bool) -> Iterable[Piece]:
    """Apply `step` to the text of `piece` without its spans, so no offset quirk of 1.0 occurs."""
    if isinstance(step, v2.PieceNormalizer):
        return [Piece.from_text(stages.apply_piece_normalizer(step, piece.text, is_first_piece))]
    if type(step) in stages.NORMALIZERS:
        return [Piece.from_text(stages.NORMALIZERS[type(step)](step, piece.text))]
    if type(step) in stages.PRE_TOKENIZERS:
        return stages.PRE_TOKENIZERS[type(step)](step, piece)
    return classic.apply_step(step, Piece.from_text(piece.text))
