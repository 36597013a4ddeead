"""Execute protocol requests on a reference tokenizer. Each method is named after an `op`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import asdict

from tokspec.engines.protocol import (
    DecodeResponse,
    DecodeStreamResponse,
    EncodeBatchResponse,
    EncodeResponse,
    LookupResponse,
    PadSide,
    VocabSizeResponse,
)
from tokspec.tokenizer.components import Padding

if TYPE_CHECKING:
    from tokspec.reference import Encoding, Tokenizer


class DirectoryRequiredError(Exception):
    def __str__(self) -> str:
        return "the reference reads only tokenizer.json"


class ReferenceCalls(Struct, frozen=True):
    tokenizer: "Tokenizer"

    def encode(
        self,
        text: str,
        pair: str | None = None,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        **directory_options: object,
    ) -> EncodeResponse:
        """Encode `text` and `pair`. Raise if any of `directory_options` is set."""
        if any(directory_options.values()):
            raise DirectoryRequiredError
        return self._to_response(
            self.tokenizer.encode(text, pair, add_special_tokens, split_special_tokens)
        )

    def encode_words(
        self, words: Sequence[str], pair: Sequence[str] | None, add_special_tokens: bool
    ) -> EncodeResponse:
        return self._to_response(self.tokenizer.encode_words(words, pair, add_special_tokens))

    def encode_batch(
        self,
        texts: Sequence[str],
        pairs: Sequence[str] | None,
        add_special_tokens: bool,
        pad: bool,
        pad_id: int | None = None,
        pad_side: PadSide | None = None,
        **directory_options: object,
    ) -> EncodeBatchResponse:
        """Encode `texts`, padded to the longest if `pad_id` is given, as model inputs."""
        if any(directory_options.values()) or (pad and pad_id is None):
            raise DirectoryRequiredError
        padding = None
        if pad_id is not None:
            padding = Padding(
                strategy="BatchLongest",
                direction="Left" if pad_side == "left" else "Right",
                pad_id=pad_id,
                pad_type_id=0,
                pad_token="",
            )
        inputs = zip(texts, pairs, strict=True) if pairs else ([text] for text in texts)
        rows = self.tokenizer.encode_batch(inputs, add_special_tokens, padding)
        return EncodeBatchResponse(
            {
                "input_ids": [row.ids for row in rows],
                "token_type_ids": [row.type_ids for row in rows],
                "attention_mask": [row.attention_mask for row in rows],
            }
        )

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = False) -> DecodeResponse:
        return DecodeResponse(self.tokenizer.decode(ids, skip_special_tokens))

    def decode_stream(
        self, ids: Sequence[int], prompt: Sequence[int], skip_special_tokens: bool
    ) -> DecodeStreamResponse:
        return DecodeStreamResponse(
            list(self.tokenizer.decode_stream(ids, prompt, skip_special_tokens))
        )

    def token_to_id(self, tokens: Sequence[str]) -> LookupResponse:
        return LookupResponse([self.tokenizer.token_to_id(token) for token in tokens])

    def id_to_token(self, ids: Sequence[int]) -> LookupResponse:
        return LookupResponse([self.tokenizer.id_to_token(token_id) for token_id in ids])

    def vocab_size(self) -> VocabSizeResponse:
        return VocabSizeResponse(self.tokenizer.get_vocab_size())

    def _to_response(self, encoding: "Encoding") -> EncodeResponse:
        """Convert `encoding`, with None for each output that the tokenizer lacks."""
        outputs = asdict(encoding)
        outputs["overflow"] = [window.ids for window in encoding.overflow]
        outputs.update(dict.fromkeys(self.tokenizer.undefined_fields))
        return EncodeResponse(**outputs)
