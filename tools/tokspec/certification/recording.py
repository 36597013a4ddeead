"""Convert between cases and requests, and from an oracle's reply to expected outputs."""

from collections.abc import Collection
from typing import Any, TypeGuard, get_args, overload

import msgspec
from msgspec.structs import asdict

from tokspec.certification.report import CRASH_OUTCOMES
from tokspec.certification.vectors import (
    Case,
    ChatCase,
    DecodeCase,
    DescribeCase,
    EncodeCase,
    ExpectedOutput,
    LoadCase,
    VectorFiles,
    to_file_bytes,
)
from tokspec.engines.engine import Engine
from tokspec.engines.protocol import (
    DecodeStreamResponse,
    DescribeResponse,
    EncodeBatchResponse,
    Failure,
    LoadResponse,
    Ok,
)
from tokspec.engines.requests import AnyRequest, Chat, Decode, Encode, Reply, Request
from tokspec.engines.session import InMemoryDirectory
from tokspec.tokenizer.configs import UNLIMITED_THRESHOLD

CaseRequest = Encode | Decode | Chat  # the requests that commands record as cases
# A case has the op of its request, and its fields under the same names.
_CASE_TYPES = {struct_type.__struct_config__.tag: struct_type for struct_type in get_args(Case)}
_REQUEST_TYPES = {
    _CASE_TYPES[struct_type.op]: struct_type
    for struct_type in Request.__subclasses__()
    if getattr(struct_type, "op", None) in _CASE_TYPES
}
_BATCH_OUTPUTS = {
    "batch_ids": "input_ids",
    "batch_attention_mask": "attention_mask",
    "batch_type_ids": "token_type_ids",
}


def to_directory(files: VectorFiles, name: str | None = None) -> InMemoryDirectory:
    """Return a vector's `files` as an argument for `load_target`."""
    return InMemoryDirectory({path: to_file_bytes(file) for path, file in files.items()}, name)


def send_case(engine: Engine | Failure, case: Case) -> Reply:
    """Return the reply to `case`. `engine` is the result of `load_target` for its group."""
    if isinstance(engine, Failure):
        return engine
    return (
        Ok(LoadResponse()) if isinstance(case, LoadCase) else engine.send_request(to_request(case))
    )


@overload
def to_request(case: EncodeCase | DecodeCase | ChatCase) -> CaseRequest: ...
@overload
def to_request(case: Case) -> AnyRequest: ...
def to_request(case: Case) -> AnyRequest:
    """Return the adapter request that has the inputs of `case`."""
    struct_type, fields = _REQUEST_TYPES[type(case)], asdict(case)
    return struct_type(
        **{name: fields[name] for name in struct_type.__struct_fields__ if name in fields}
    )


def to_case(
    request: CaseRequest, name: str, expected: ExpectedOutput
) -> EncodeCase | DecodeCase | ChatCase:
    """Return a vector case called `name`, with the inputs of `request` and `expected`."""
    struct_type: type[EncodeCase | DecodeCase | ChatCase] = _CASE_TYPES[request.op]
    return struct_type(name=name, expected=expected, **asdict(request))


def has_result(reply: Reply) -> bool:
    """Return whether `reply` is a valid response, or an error that the library raised."""
    return not isinstance(reply, Failure) or (reply.kind == "error" and not reply.is_invalid_result)


def is_crash(reply: Engine | Reply) -> TypeGuard[Failure]:
    """Return whether the result of a load or of a request is a crash or a timeout."""
    return isinstance(reply, Failure) and reply.kind in CRASH_OUTCOMES


def extract_response_outputs(value: Any, case: Case | None = None) -> dict[str, Any]:
    """Return the unvalidated outputs of the response `value`, by `ExpectedOutput` field name."""
    match value, case:
        case DecodeStreamResponse(), _:
            return {"text": value.text}
        case EncodeBatchResponse(outputs), _:
            return {field: outputs.get(key) for field, key in _BATCH_OUTPUTS.items()}
        case DescribeResponse(), DescribeCase(setting=setting):
            setting_value = _get_setting(value, setting)
            # For model_max_length, None means no limit.
            is_reported = setting_value is not None or setting == "model_max_length"
            return {"settings": {setting: setting_value}} if is_reported else {}
    return asdict(value)


def _get_setting(response: DescribeResponse, name: str) -> Any:
    """Return the tokenizer setting `name` of `response` as JSON data. An unset limit is None."""
    if name == "special_tokens":  # their order is not significant
        return {token.content: token.id for token in response.special_tokens}
    value = getattr(response, name, None)
    if isinstance(value, int | float) and value > UNLIMITED_THRESHOLD:
        return None
    return msgspec.to_builtins(value)


def to_expected_output(reply: Reply, case: Case | None = None) -> ExpectedOutput | None:
    """Return all the outputs of `reply`, or None for a crash, a timeout or `unsupported`."""
    if isinstance(reply, Failure):
        return ExpectedOutput(error=True) if has_result(reply) else None
    if isinstance(reply.value, ExpectedOutput):  # from a ConsensusOracle
        return reply.value
    outputs = extract_response_outputs(reply.value, case)
    if None in (outputs.get("tokens") or ()):
        del outputs["tokens"]
    return msgspec.convert(outputs, ExpectedOutput)


def select_outputs(expected: ExpectedOutput, outputs: Collection[str]) -> ExpectedOutput:
    """Return `expected` with only `outputs`. The others are then not graded."""
    return ExpectedOutput(**{name: getattr(expected, name) for name in (*outputs, "error")})
