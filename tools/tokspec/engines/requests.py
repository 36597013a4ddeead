"""The requests that a loaded tokenizer answers.

Each is declared once, with its protocol name, its response type and the capabilities that it needs.
If the reference can answer a new request, also add a method named `op` to `ReferenceCalls`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar, get_args

import msgspec

from tokspec.engines.protocol import (
    ChatResponse,
    DecodeEachResponse,
    DecodeResponse,
    DecodeStreamResponse,
    DescribeResponse,
    EncodeBatchResponse,
    EncodeResponse,
    EncodeWindowsResponse,
    Failure,
    LookupResponse,
    Ok,
    PadSide,
    RoundTripBatchResponse,
    VocabSizeResponse,
    serialize_message,
)

Messages = list[dict[str, Any]]
ResponseT = TypeVar("ResponseT")


class Request(msgspec.Struct, Generic[ResponseT], frozen=True, dict=True):
    """Base class of requests. The type argument is the response type."""

    op: ClassVar[str]
    capability: ClassVar[str | None] = None
    # The capability that each field needs when it is neither None nor False.
    field_capabilities: ClassVar[Mapping[str, str]] = {}
    # Not sent while None or False, since an adapter without the option need not know its name.
    optional_fields: ClassVar[Sequence[str]] = ()

    @classmethod
    def get_response_type(cls) -> type[ResponseT]:
        response_type: type[ResponseT] = get_args(vars(cls)["__orig_bases__"][0])[0]
        return response_type

    def iter_required_capabilities(self) -> Iterator[str]:
        """Yield the capabilities that an adapter must declare to receive this request."""
        if self.capability:
            yield self.capability
        for field, capability in self.field_capabilities.items():
            if self._is_set(field):
                yield capability

    def to_message(self) -> dict[str, Any]:
        """Return the protocol message, without its `id`."""
        fields = msgspec.structs.asdict(self)
        for field in self.optional_fields:
            if not self._is_set(field):
                del fields[field]
        return {"op": self.op, **fields}

    @cached_property
    def serialized(self) -> str:
        """The message as JSON, shared by every engine that gets it. It is also the cache key."""
        return serialize_message(self.to_message())

    def _is_set(self, field: str) -> bool:
        """Return whether the value of `field` is neither None nor False."""
        value = getattr(self, field)
        return value is not None and value is not False


AnyRequest = Request[Any]
Reply = Ok[Any] | Failure


class Encode(Request[EncodeResponse], frozen=True):
    """Encode a text or a pair. Offsets are in code points."""

    op = "encode"
    field_capabilities: ClassVar[Mapping[str, str]] = {
        "pair": "pairs",
        "truncate": "length_limits",
        "pad": "length_limits",
        "split_special_tokens": "split_special_tokens",
    }
    optional_fields = ("truncate", "pad", "split_special_tokens")

    text: str
    pair: str | None = None
    add_special_tokens: bool = True
    truncate: bool = False
    pad: bool = False
    split_special_tokens: bool = False  # encode the text of special tokens as ordinary text


class EncodeWords(Request[EncodeResponse], frozen=True):
    """Encode a text or a pair that the caller has split. Offsets are relative to each word."""

    op = "encode_words"
    capability = "words"
    field_capabilities: ClassVar[Mapping[str, str]] = {"pair": "pairs"}

    words: Sequence[str]
    pair: Sequence[str] | None = None
    add_special_tokens: bool = True


class EncodeWindows(Request[EncodeWindowsResponse], frozen=True):
    """Encode a text or a pair with offsets, and split the last text into overflowing windows."""

    op = "encode_windows"
    capability = "windows"

    text: str
    pair: str | None = None
    max_length: int | None = None  # of a window; None for one window of any length
    stride: int = 0


class EncodeBatch(Request[EncodeBatchResponse], frozen=True):
    """Encode texts as model inputs. `pad` pads them to the longest."""

    op = "encode_batch"
    capability = "batches"
    field_capabilities: ClassVar[Mapping[str, str]] = {"pairs": "pairs"}
    optional_fields = ("pad_id", "pad_side")

    texts: Sequence[str]
    pairs: Sequence[str] | None = None
    add_special_tokens: bool = True
    pad: bool = False
    truncate: bool = False
    max_length: int | None = None  # overrides the tokenizer's own limit
    as_targets: bool = False  # encode as the labels of a translation model
    pad_id: int | None = None  # with `pad`, for a single tokenizer.json, which has no pad role
    pad_side: PadSide | None = None


class Decode(Request[DecodeResponse], frozen=True):
    op = "decode"
    capability = "decode"

    ids: Sequence[int]
    skip_special_tokens: bool = False


class DecodeStream(Request[DecodeStreamResponse], frozen=True):
    """Decode `ids` one at a time, after the ids of `prompt`."""

    op = "decode_stream"
    capability = "stream"

    ids: Sequence[int]
    prompt: Sequence[int] = ()
    skip_special_tokens: bool = False


class DecodeEach(Request[DecodeEachResponse], frozen=True):
    """Decode each of `ids` separately."""

    op = "decode_each"
    capability = "decode_each"

    ids: Sequence[int]
    skip_special_tokens: bool = False


class RoundTrip(Request[DecodeResponse], frozen=True):
    """Encode `text`, and decode the ids. `Engine` sends it as those two requests."""

    text: str
    skip_special_tokens: bool = False


class RoundTripBatch(Request[RoundTripBatchResponse], frozen=True):
    """Encode each of `texts` without special tokens, and decode it without `unknown_ids`."""

    op = "round_trips"
    capability = "round_trips"

    texts: Sequence[str]
    unknown_ids: Sequence[int]


class Chat(Request[ChatResponse], frozen=True):
    """Render `messages` with the chat template."""

    op = "chat"
    capability = "chat"
    field_capabilities: ClassVar[Mapping[str, str]] = {"assistant_mask": "assistant_mask"}
    optional_fields = ("assistant_mask",)

    messages: Messages
    tools: list[dict[str, Any]] | None = None
    add_generation_prompt: bool = False
    variables: Mapping[str, Any] = {}
    assistant_mask: bool = False


class TokenToId(Request[LookupResponse], frozen=True):
    op = "token_to_id"
    capability = "token_to_id"

    tokens: Sequence[str]


class IdToToken(Request[LookupResponse], frozen=True):
    op = "id_to_token"
    capability = "id_to_token"

    ids: Sequence[int]


class VocabSize(Request[VocabSizeResponse], frozen=True):
    op = "vocab_size"
    capability = "vocab_size"


class Describe(Request[DescribeResponse], frozen=True):
    """Get the effective settings. `tokenizer_json` adds the pipeline, which can be tens of MB."""

    op = "describe"
    capability = "describe"

    tokenizer_json: bool = False
