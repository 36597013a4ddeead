"""The adapter protocol's messages, as also specified in schemas/protocol/v1.json."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic, Literal, TypedDict, TypeVar

import msgspec

from tokspec.formatting import quote_text, truncate_message

PROTOCOL_VERSION = 1
ENCODING_FIELDS = (
    "tokens",
    "offsets",
    "type_ids",
    "attention_mask",
    "overflow",
    "special_tokens_mask",
    "word_ids",
)
# These capabilities enable requests, whereas those above are outputs of `encode`.
REQUEST_CAPABILITIES = (
    "pairs",
    "decode",
    "chat",
    "length_limits",
    "stream",
    "split_special_tokens",
    "batches",
    "words",
    "token_to_id",
    "id_to_token",
    "vocab_size",
    "assistant_mask",
    "describe",
)
CAPABILITIES = (*ENCODING_FIELDS, *REQUEST_CAPABILITIES)
# used only by commands other than `certify`
UNGRADED_CAPABILITIES = (
    "names",
    "decode_each",
    "round_trips",
    "windows",
    "load_options",
    "slots",
    "hub_tags",
)
GGUF_LAYER = "gguf"  # no vector is in it: `load` is given the path of a converted file
CHAT_TEMPLATE_LAYER = "chat-template"  # a template engine: it has only `load` and `chat`
_MAX_EXCERPT_LENGTH = 100
_MESSAGE_ENCODER = json.JSONEncoder(separators=(",", ":"))
# The end of a msgspec error about a value that the library itself returns.
_RESULT_LOCATION = re.compile(r"- at `\$\.(ids|text|chunks|found|size)(\[\d+\])?`$")

PadSide = Literal["left", "right"]
OffsetUnit = Literal["codepoint", "utf8", "utf16"]
T = TypeVar("T")


class Runtime(msgspec.Struct, frozen=True):
    """The interpreter that runs a library. Its Unicode tables can change the library's results."""

    name: str
    version: str
    unicode_version: str | None = None


class HelloResponse(msgspec.Struct, frozen=True):
    """The response to `hello`: the library's name, version and capabilities."""

    name: str
    version: str
    capabilities: tuple[str, ...] = ()
    offset_unit: OffsetUnit | None = None
    layers: tuple[str, ...] | None = None
    runtime: Runtime | None = None

    def has_capability(self, capability: str) -> bool:
        return capability in self.capabilities

    def reads_layer(self, layer: str) -> bool:
        """Return whether the adapter loads the input type `layer`, such as `tokenizer-1.0`."""
        if self.layers is not None:
            return layer in self.layers
        # Chat templates are outside tokenizer.json, so a library that renders them reads
        # directories.
        return layer == "tokenizer-1.0" or (layer == "folder" and self.has_capability("chat"))


class LoadResponse(msgspec.Struct, frozen=True):
    """The response to `load`."""


class EncodeResponse(msgspec.Struct, frozen=True):
    """The response to `encode` and `encode_words`. `overflow` holds each further window's ids."""

    ids: list[int]
    tokens: list[str | None] | None = None
    offsets: list[tuple[int, int]] | None = None
    type_ids: list[int] | None = None
    attention_mask: list[int] | None = None
    overflow: list[list[int]] | None = None
    special_tokens_mask: list[int] | None = None
    word_ids: list[int | None] | None = None


class EncodeWindowsResponse(msgspec.Struct, frozen=True):
    """The response to `encode_windows`: a row for each window."""

    ids: list[list[int]]
    offsets: list[list[tuple[int, int]]] | None = None


class DecodeResponse(msgspec.Struct, frozen=True):
    """The response to `decode`."""

    text: str


class DecodeStreamResponse(msgspec.Struct, frozen=True):
    """The response to `decode_stream`."""

    chunks: list[str]

    @property
    def text(self) -> str:
        return "".join(self.chunks)


class LookupResponse(msgspec.Struct, frozen=True):
    """The response to `token_to_id` and `id_to_token`. None means not in the vocabulary."""

    found: list[int | str | None]


class VocabSizeResponse(msgspec.Struct, frozen=True):
    """The response to `vocab_size`."""

    size: int


class EncodeBatchResponse(msgspec.Struct, frozen=True):
    """The response to `encode_batch`: all the library's outputs, by name."""

    outputs: dict[str, Any]


class RoundTripResult(msgspec.Struct, frozen=True, array_like=True):
    """One text, encoded whole and without special tokens, and decoded without its unknown ids."""

    length: int
    unknown: int
    digest: int  # of the ids
    decoded: str | None  # None if it is the text itself


class RoundTripBatchResponse(msgspec.Struct, frozen=True):
    """The response to `round_trips`."""

    trips: list[RoundTripResult]


class DecodeEachResponse(msgspec.Struct, frozen=True):
    """The response to `decode_each`."""

    texts: list[str]


class ChatResponse(msgspec.Struct, frozen=True):
    """The response to `chat`."""

    text: str
    ids: list[int] | None = None
    assistant_mask: list[int] | None = None


class NamedToken(msgspec.Struct, frozen=True):
    content: str
    id: int | None


class ListedToken(msgspec.Struct, frozen=True):
    """An added token, as the library lists it after loading."""

    id: int
    content: str
    special: bool = False
    normalized: bool = False
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False


class DescribeResponse(msgspec.Struct, frozen=True):
    """The response to `describe`. Settings are `Any`, since the library keeps any config value."""

    class_name: str
    size: int
    roles: dict[str, NamedToken] = {}  # such as "eos_token"
    special_tokens: list[NamedToken] = []  # with a role or without
    added_tokens: list[ListedToken] = []
    model_input_names: Any = None
    model_max_length: Any = None
    padding_side: Any = None
    truncation_side: Any = None
    clean_up_tokenization_spaces: Any = None
    chat_templates: dict[str, Any] = {}  # a single template is named "default"
    tokenizer_json: str | None = None
    stop_ids: list[int] | None = None  # of a library that decides where generation ends


@dataclass(frozen=True, slots=True)
class Ok(Generic[T]):
    """A successful reply, with the response in `value`."""

    value: T


@dataclass(frozen=True, slots=True)
class Failure:
    """The library raised, the adapter declined, or the process crashed or timed out."""

    kind: Literal["error", "unsupported", "crash", "timeout"]
    message: str
    unsupported_option: str = ""  # the option or capability, if the adapter reports it as the cause
    # The process timed out, died or broke the protocol. A panic that the adapter reports is a
    # `crash` too, but it is the library's own response.
    is_incomplete: bool = False
    # An `error` that the library did not raise: it returned a value such as a null id.
    is_invalid_result: bool = False
    # What a library in this process raised, with its traceback.
    exception: BaseException | None = field(default=None, compare=False, repr=False)


class _ReplyFields(TypedDict, Generic[T], total=False):
    id: Any
    ok: T
    error: Any
    panic: Any
    unsupported: Any
    switch: Any


def serialize_message(message: dict[str, Any]) -> str:
    """Return `message`, which has no `id`, as compact ASCII JSON."""
    return _MESSAGE_ENCODER.encode(message)


def address_message(message: str, slot: int) -> str:
    """Return the serialized `message` for `slot`. Slot 0, which every adapter has, is not sent."""
    return _prepend_field("slot", slot, message) if slot else message


def format_request_line(message: str, request_id: int) -> bytes:
    """Return the serialized `message` with `request_id` as its `id`, and a line feed."""
    return (_prepend_field("id", request_id, message) + "\n").encode("ascii")


def _prepend_field(key: str, value: int, message: str) -> str:
    return f'{{"{key}":{value},{message[1:]}'


HELLO_MESSAGE = serialize_message({"op": "hello", "protocol": PROTOCOL_VERSION})


def parse_reply(line: bytes, request_id: int, response_type: type[T]) -> Ok[T] | Failure:
    """Parse one `line` of an adapter's output. A protocol violation is returned as a crash."""
    try:
        reply = _decode_reply(line, response_type)
    except (ValueError, RecursionError):
        return _create_malformed_failure("it is not JSON, and stdout is for replies only", line)
    if not isinstance(reply, dict) or reply.get("id") != request_id:
        return _create_malformed_failure(f"it does not repeat the request's id, {request_id}", line)
    if sum(reply.get(key) is not None for key in ("ok", "error", "unsupported")) != 1:
        return _create_malformed_failure("it needs exactly one of ok, error and unsupported", line)
    option = str(reply.get("switch") or "")
    if reply.get("unsupported") is not None:
        return Failure("unsupported", str(reply["unsupported"]), option)
    if reply.get("error") is not None:
        return Failure("crash" if reply.get("panic") else "error", str(reply["error"]), option)
    try:
        return Ok(msgspec.convert(reply["ok"], response_type))
    except (msgspec.ValidationError, UnicodeError) as error:
        if result_key := _RESULT_LOCATION.search(str(error)):
            value = truncate_message(json.dumps(reply["ok"][result_key[1]]), _MAX_EXCERPT_LENGTH)
            message = f"returned an invalid result: {result_key[1]} = {value} ({error})"
            return Failure("error", message, is_invalid_result=True)
        return _create_malformed_failure(str(error), line)


def _decode_reply(line: bytes, response_type: type) -> Any:
    """Return the JSON value of `line`. Its `ok` is already a `response_type` if msgspec accepts it.

    msgspec rejects a value of the wrong type, NaN, and the lone surrogates of JavaScript.
    """
    try:
        return _get_reply_decoder(response_type).decode(line)
    except (msgspec.DecodeError, UnicodeError):
        return json.loads(line)


@cache
def _get_reply_decoder(response_type: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(_ReplyFields[response_type])  # type: ignore[valid-type]


def _create_malformed_failure(reason: str, line: bytes) -> Failure:
    excerpt = quote_text(line[:400].decode("utf-8", "replace").strip(), _MAX_EXCERPT_LENGTH)
    return Failure("crash", f"malformed reply ({reason}): {excerpt}", is_incomplete=True)
