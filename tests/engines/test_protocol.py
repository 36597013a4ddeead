"""The protocol's schema matches the real requests and replies."""

import json
from typing import get_args

import jsonschema
import pytest

from tokspec.certification.vectors import Layer
from tokspec.engines.process import AdapterProcess
from tokspec.engines.protocol import (
    CAPABILITIES,
    GGUF_LAYER,
    UNGRADED_CAPABILITIES,
    DescribeResponse,
    Ok,
    parse_reply,
)
from tokspec.engines.requests import (
    Chat,
    Decode,
    DecodeEach,
    DecodeStream,
    Describe,
    Encode,
    EncodeBatch,
    EncodeWords,
    IdToToken,
    TokenToId,
    VocabSize,
)
from tokspec.engines.session import InMemoryDirectory, start_session
from tokspec.files.schemas import load_schema

SCHEMA = load_schema("protocol/v1")
CONFIG = {
    "tokenizer_class": "PreTrainedTokenizerFast",
    "chat_template": "{{ messages[0].content }}",
}


def test_schema_lists_capabilities_and_layers():
    hello = SCHEMA["definitions"]["answer.hello"]["properties"]
    assert hello["capabilities"]["items"]["enum"] == [*CAPABILITIES, *UNGRADED_CAPABILITIES]
    assert hello["layers"]["items"]["enum"] == [*get_args(Layer), GGUF_LAYER]


@pytest.mark.parametrize(
    "impl", ["reference", pytest.param("transformers", marks=pytest.mark.oracle)]
)
def test_messages_match_schema(impl, examples, monkeypatch):
    """Every request and reply exchanged with the adapter `impl` fits the protocol schema."""
    lines = []
    exchange = AdapterProcess.exchange_line

    def record_exchange(self, request, timeout):
        lines.append((request, exchange(self, request, timeout)))
        return lines[-1][1]

    monkeypatch.setattr(AdapterProcess, "exchange_line", record_exchange)
    tokenizer = (examples / "arithmetic" / "tokenizer.json").read_bytes()
    files = {"tokenizer.json": tokenizer, "tokenizer_config.json": json.dumps(CONFIG)}
    with start_session(impl) as session:
        send_request = session.load_target(InMemoryDirectory(files, "org/name")).send_request
        assert send_request(Encode("12+7=19")).value.ids == [103, 12, 100, 7, 102, 19, 104]
        assert send_request(Encode("100")).kind == "error"
        assert send_request(Decode([12, 100])).value.text == "12 +"
        for request in (
            Encode("1", "2"),
            EncodeBatch(["1"], ["2"]),
            Encode("1", split_special_tokens=True),
            EncodeWords(["1", "2"]),
            DecodeStream([1, 2]),
            TokenToId(["1"]),
            IdToToken([1]),
            VocabSize(),
        ):
            assert isinstance(send_request(request), Ok)
        for request in (
            Describe(tokenizer_json=True),
            Encode("1", truncate=True),
            Chat([{"content": "1"}]),
            Chat([{"content": "1"}], assistant_mask=True),
            DecodeEach([1, 2]),
        ):
            assert isinstance(send_request(request), Ok) == (impl == "transformers")
    for request, reply in (map(json.loads, pair) for pair in lines):
        jsonschema.validate(request, SCHEMA)
        jsonschema.validate(reply, SCHEMA)
        if "ok" in reply:
            response_schema = {"$ref": f"#/definitions/answer.{request['op']}"}
            shared = {key: SCHEMA[key] for key in ("$schema", "definitions")}
            jsonschema.validate(reply["ok"], shared | response_schema)


@pytest.mark.parametrize(
    ("response_json", "expected"),
    [
        (r'{"class_name": "\ud83d", "size": 1}', DescribeResponse("\ud83d", 1)),
        *(
            (
                f'{{"class_name": "A", "size": 1, "model_max_length": {json.dumps(limit)}}}',
                DescribeResponse("A", 1, model_max_length=limit),
            )
            for limit in (10**30 + 1, float("inf"))
        ),
    ],
)
def test_reply_keeps_lone_surrogates_and_large_numbers(response_json, expected):
    line = f'{{"id": 7, "ok": {response_json}}}'.encode()
    assert parse_reply(line, 7, DescribeResponse) == Ok(expected)
