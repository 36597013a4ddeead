"""Every example in SPEC.md runs as it is printed."""

import json
import re
from dataclasses import dataclass

import pytest

from tokspec.certification.vectors import ORACLES
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Chat, Decode, DecodeStream, Encode
from tokspec.engines.session import InMemoryDirectory
from tokspec.files.families import TEMPLATE_FILE
from tokspec.resources import SPEC

EXAMPLE = re.compile(r"^```example\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TEMPLATE_EXAMPLES = re.compile(r"^```jinja\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CALL = re.compile(r"(?:in (?P<major>[45]): )?(?P<name>\w+) (?P<arguments>.*?) ?→ (?P<result>.+)")
OUTCOMES = ("accepted", "refused", "fails")
ADDED_TOKEN = {"id": 0} | dict.fromkeys(
    ("single_word", "lstrip", "rstrip", "normalized", "special"), False
)


@dataclass
class Example:
    """An `example` block of SPEC.md: a JSON document, and calls with their expected results."""

    line: int
    document: dict
    calls: list[re.Match]

    @property
    def is_directory(self):
        return "tokenizer_config.json" in self.document

    def list_readers(self):
        """Return the libraries to run the example on, which depend on its file format."""
        if self.is_directory:
            return ["transformers@4.57.6", "transformers@5.27.1"]
        if self.document.get("version") == "2.0":
            return ["reference", "tokenizers@1.0.0"]
        return ["reference", "tokenizers@0.23.3"]

    def build_files(self):
        """Return the text of each file of the example, by file name."""
        files = self.document if self.is_directory else {"tokenizer.json": self.build_tokenizer()}
        return {
            name: content if isinstance(content, str) else json.dumps(content)
            for name, content in files.items()
        }

    def build_tokenizer(self):
        """Return the example's tokenizer.json, completed with the defaults of SPEC.md section 1.

        The default model is Unigram, in which an unknown token keeps its text.
        """
        vocab = [[token, 0] for token in ["<unknown>", *self.list_decoded_tokens()]]
        added = [ADDED_TOKEN | token for token in self.document.get("added_tokens", [])]
        model = {"type": "Unigram", "unk_id": 0, "vocab": vocab}
        return {"model": model} | self.document | {"added_tokens": added}

    def list_decoded_tokens(self):
        """Return the sorted token strings that the `decode` and `stream` calls take."""
        decodes = [call for call in self.calls if call["name"] in ("decode", "stream")]
        lists = [parse_json_values(call["arguments"])[0] for call in decodes]
        return sorted({token for tokens in lists for token in tokens if isinstance(token, str)})

    def get_token_id(self, token):
        """Return the id of `token` in the default vocabulary. An integer is already an id."""
        return token if isinstance(token, int) else 1 + self.list_decoded_tokens().index(token)


def parse_json_values(text):
    """Return the whitespace-separated JSON values in `text`."""
    parsed = []
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        parsed.append(value)
        text = text[end:]
    return parsed


def read_examples(markdown):
    """Yield an `Example` for each `example` code block in `markdown`."""
    for block in EXAMPLE.finditer(markdown):
        document, end = json.JSONDecoder().raw_decode(block[1])
        lines = block[1][end:].strip().split("\n")
        calls = [CALL.fullmatch(line) for line in lines]
        assert all(calls), f"not a call in {lines}"
        yield Example(markdown.count("\n", 0, block.start()) + 1, document, calls)


def run_call(adapter, example, call):
    """Load `example` in `adapter`, run `call`, and return the result in SPEC.md's notation."""
    name, arguments = call["name"], parse_json_values(call["arguments"])
    engine, output = adapter.load_target(InMemoryDirectory(example.build_files())), "text"
    if isinstance(engine, Failure):
        return "refused" if engine.kind == "error" else engine
    if name == "load":
        return "accepted"
    if name == "chat":
        request = Chat(*arguments)
    elif name == "decode":
        request = Decode([example.get_token_id(token) for token in arguments[0]], *arguments[1:])
    elif name == "stream":
        request, output = DecodeStream([*map(example.get_token_id, arguments[0])]), "chunks"
    else:
        texts = [argument for argument in arguments if isinstance(argument, str)]
        request, output = Encode(*texts, add_special_tokens=arguments[-1] is not False), name
    if isinstance(reply := engine.send_request(request), Failure):
        return "fails" if reply.kind == "error" else reply
    return json.loads(json.dumps(getattr(reply.value, output)))


def parse_expected_result(call):
    """Return the result after the arrow of `call`: one of `OUTCOMES`, or a JSON value."""
    return call["result"] if call["result"] in OUTCOMES else json.loads(call["result"])


TEXT = SPEC.read_text(encoding="utf-8")
RUNS = [
    pytest.param(
        example,
        reader,
        id=f"line-{example.line}-{reader}",
        marks=() if reader == "reference" else pytest.mark.oracle,
    )
    for example in read_examples(TEXT)
    for reader in example.list_readers()
]


@pytest.mark.parametrize(("example", "reader"), RUNS)
def test_example_runs_as_printed(example, reader, get_session):
    """Each call of a SPEC.md example gives the documented result in the library `reader`."""
    calls = [call for call in example.calls if f"@{call['major']}." in reader or not call["major"]]
    assert calls
    for call in calls:
        assert run_call(get_session(reader), example, call) == parse_expected_result(call), call[0]


@pytest.mark.oracle
@pytest.mark.parametrize("reader", ORACLES["chat-template"])
def test_template_examples_render_as_printed(reader, get_session):
    expected, actual = {}, {}
    for line in "".join(TEMPLATE_EXAMPLES.findall(TEXT)).splitlines():
        source, result = line.split(" → ")
        expected[source] = result if result == "fails" else json.loads(result)
        engine = get_session(reader).load_target(InMemoryDirectory({TEMPLATE_FILE: source}))
        reply = engine.send_request(Chat([{"role": "user", "content": "hi"}]))
        is_error = isinstance(reply, Failure) and reply.kind == "error"
        actual[source] = "fails" if is_error else reply.value.text
    assert len(expected) > 40
    assert actual == expected


def test_wrong_example_is_detected(get_session):
    [example] = read_examples('```example\n{}\ntokens "a" → ["b"]\n```')
    [call] = example.calls
    assert run_call(get_session("reference"), example, call) == ["a"] != parse_expected_result(call)


def test_examples_appear_only_in_example_blocks():
    openings = re.findall(r"^```.*$", TEXT, re.MULTILINE)[::2]
    assert set(openings) == {"```example", "```jinja", "```text"}
    assert "→" not in TEMPLATE_EXAMPLES.sub("", EXAMPLE.sub("", TEXT))
