"""The aspects in which two tokenizers are compared. To add one, add a row to `ASPECTS`."""

import enum
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from tokspec.comparison.edge_cases import WINDOW_LENGTH, WINDOW_STRIDE
from tokspec.engines.protocol import (
    DecodeEachResponse,
    DecodeResponse,
    DescribeResponse,
    EncodeBatchResponse,
    EncodeResponse,
    EncodeWindowsResponse,
)
from tokspec.engines.requests import (
    AnyRequest,
    Chat,
    Encode,
    EncodeBatch,
    EncodeWindows,
    EncodeWords,
    RoundTrip,
)
from tokspec.tokenizer.configs import UNLIMITED_THRESHOLD

if TYPE_CHECKING:
    from tokspec.comparison.request_generator import RequestGenerator

STANDARD_ROLES = tuple(f"{r}_token" for r in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))

# The values to compare, by subject. The first is the one shown when the other engine raises.
Outputs = dict[str, Any]


class Aspect(enum.StrEnum):
    """A category of tokenizer behaviour to compare, such as token ids or decoding."""

    IDS = "ids"
    PAIRS = "pairs"
    INPUTS = "inputs"
    LENGTHS = "lengths"
    ROLES = "roles"
    DECODING = "decoding"
    CHAT = "chat"
    WORDS = "words"
    OFFSETS = "offsets"
    OVERFLOW = "overflow"
    NULL_CONTENT = "null-content"


class AspectDefinition(NamedTuple):
    generate_requests: "Callable[[RequestGenerator], Iterable[AnyRequest]]"
    extract_outputs: Callable[[Any, Any], Outputs]  # from a request and its response
    consequence: str  # of a difference, for the model's users
    harm_rank: int  # 0 is the most harmful
    # The request that measures a difference on one ordinary text. None if no text shows it.
    build_text_request: Callable[[str], AnyRequest] | None = None
    # Whether it is a difference that only the expected engine raises.
    compares_expected_errors: bool = True
    part_of: Aspect | None = None  # ignoring that aspect ignores this one too


def extract_settings(settings: DescribeResponse, aspect: Aspect) -> Outputs:
    """Return the `settings` that belong to `aspect`, which is `lengths` or `roles`."""
    if aspect is Aspect.LENGTHS:
        limit = settings.model_max_length
        is_unlimited = isinstance(limit, int | float) and limit > UNLIMITED_THRESHOLD
        return {
            "model_max_length": None if is_unlimited else limit,
            "padding_side": settings.padding_side,
            "truncation_side": settings.truncation_side,
        }
    roles = {name: {"content": r.content, "id": r.id} for name, r in settings.roles.items()}
    special_ids = sorted({token.id for token in settings.special_tokens if token.id is not None})
    totals = {"size": settings.size, "special_ids": special_ids}
    return dict.fromkeys(STANDARD_ROLES) | roles | totals


def _extract_ids(_request: AnyRequest, response: Any) -> Outputs:
    return {"ids": response.ids}


def _extract_model_inputs(
    request: EncodeBatch, response: EncodeBatchResponse | EncodeResponse
) -> Outputs:
    """Return the tokenizer's outputs other than `input_ids`, or the labels for target texts."""
    if isinstance(response, EncodeResponse):
        return {"token_type_ids": response.type_ids}
    outputs = dict(response.outputs)
    ids = outputs.pop("input_ids", None)
    return {"labels": ids} if request.as_targets else {"names": sorted(response.outputs), **outputs}


def _extract_lengths(request: AnyRequest, response: Any) -> Outputs:
    """Return the truncated or padded ids, or the length settings for a `describe` request."""
    if not isinstance(request, Encode | EncodeBatch):
        return extract_settings(response, Aspect.LENGTHS)
    ids = response.ids if isinstance(request, Encode) else response.outputs.get("input_ids")
    return {"truncation" if request.truncate else "padding": ids}


def _extract_decoded_text(
    _request: AnyRequest, response: DecodeResponse | DecodeEachResponse
) -> Outputs:
    if isinstance(response, DecodeEachResponse):
        return {"text": response.texts[0] if len(response.texts) == 1 else response.texts}
    return {"text": response.text}


def _extract_offsets(_request: AnyRequest, response: EncodeWindowsResponse) -> Outputs:
    """Return no output for a class without offsets, so that only losing them is a difference."""
    return {"offsets": [list(span) for span in response.offsets[0]]} if response.offsets else {}


def _extract_chat(_request: AnyRequest, response: Any) -> Outputs:
    return {"text": response.text, "ids": response.ids}


ASPECTS = {
    Aspect.IDS: AspectDefinition(
        lambda generator: generator.iter_text_requests(),
        _extract_ids,
        "the model silently gets different token ids for the same text",
        harm_rank=0,
        build_text_request=Encode,
    ),
    Aspect.PAIRS: AspectDefinition(
        lambda generator: generator.iter_pair_requests(),
        _extract_ids,
        "a reranker or text-pair classifier gets different token ids",
        harm_rank=5,
        build_text_request=lambda text: Encode(text, text),
    ),
    Aspect.INPUTS: AspectDefinition(
        lambda generator: generator.iter_batch_requests(),
        _extract_model_inputs,
        "the model gets the same token ids, but its other inputs differ",
        harm_rank=3,
        build_text_request=lambda text: EncodeBatch([text], [text]),
    ),
    Aspect.LENGTHS: AspectDefinition(
        lambda generator: generator.iter_length_requests(),
        _extract_lengths,
        "long texts are truncated at a different position",
        harm_rank=4,
    ),
    Aspect.ROLES: AspectDefinition(
        lambda generator: generator.iter_settings_requests(),
        lambda _, response: extract_settings(response, Aspect.ROLES),
        "code and templates that use this special token get a different one, or none",
        harm_rank=2,
    ),
    Aspect.DECODING: AspectDefinition(
        lambda generator: generator.iter_decode_requests(),
        _extract_decoded_text,
        "the same model output decodes to different text",
        harm_rank=7,
        build_text_request=RoundTrip,
    ),
    Aspect.CHAT: AspectDefinition(
        lambda generator: generator.iter_chat_requests(),
        _extract_chat,
        "the model gets a different prompt for the same chat",
        harm_rank=1,
        build_text_request=lambda text: Chat([{"role": "user", "content": text}], None, True),
    ),
    Aspect.WORDS: AspectDefinition(
        lambda generator: generator.iter_word_requests(),
        lambda _, response: {"ids": response.ids, "word_ids": response.word_ids},
        "a token classifier gets different tokens or word indexes for is_split_into_words",
        harm_rank=6,
        build_text_request=lambda text: EncodeWords(text.split()),
        compares_expected_errors=False,
    ),
    Aspect.OFFSETS: AspectDefinition(
        lambda generator: generator.iter_offset_requests(),
        _extract_offsets,
        "answer spans and entity labels are mapped to different characters",
        harm_rank=9,
        build_text_request=EncodeWindows,
        compares_expected_errors=False,
    ),
    Aspect.OVERFLOW: AspectDefinition(
        lambda generator: generator.iter_overflow_requests(),
        lambda _, response: {"windows": response.ids},
        "return_overflowing_tokens splits a long text into different windows",
        harm_rank=8,
        build_text_request=lambda text: EncodeWindows(text, None, WINDOW_LENGTH, WINDOW_STRIDE),
        compares_expected_errors=False,
    ),
    Aspect.NULL_CONTENT: AspectDefinition(
        lambda generator: generator.iter_null_content_requests(),
        _extract_chat,
        "a message with null content, as in OpenAI's tool calls, gives a different prompt",
        harm_rank=10,
        part_of=Aspect.CHAT,
    ),
}
