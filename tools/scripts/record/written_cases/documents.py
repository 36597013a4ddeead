"""The YAML format of written cases. docs/extending/vector.md describes it."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml

from tokspec.certification.vectors import Layer
from tokspec.engines.protocol import PadSide
from tokspec.errors import TokspecError

DELETE = object()

Name = Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9]+(-[a-z0-9]+)*\Z")]
GroupId = Annotated[str, msgspec.Meta(pattern=r"\A[\w.-]+/[a-z0-9]+(-[a-z0-9]+)*\Z")]
Output = Literal[
    "ids",
    "tokens",
    "offsets",
    "type_ids",
    "attention_mask",
    "overflow",
    "special_tokens_mask",
    "word_ids",
]
Patch = dict[str, Any]


class _StrictStruct(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Encode(_StrictStruct):
    text: str
    pair: str | None = None
    add_special_tokens: bool | None = None  # None inherits the group's value
    truncate: bool = False
    pad: bool = False
    repeat: int = 1
    split_special_tokens: bool = False


class Words(_StrictStruct):
    words: list[str]
    pair: list[str] | None = None


class Batch(_StrictStruct):
    texts: list[str]
    pairs: list[str] | None = None
    pad: bool = False
    truncate: bool = False
    max_length: int | None = None
    pad_id: int | None = None
    pad_side: PadSide | None = None


class Decode(_StrictStruct):
    tokens: list[str | int] = []
    text: str | None = None
    skip_special_tokens: bool = False


class Stream(Decode):
    prompt: int = 0  # how many of the ids are the prompt


class Chat(_StrictStruct):
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] | None = None
    add_generation_prompt: bool = False
    variables: dict[str, Any] = {}
    assistant_mask: bool = False


class HostModel(_StrictStruct):
    """A reusable base tokenizer for test groups, as a patch over another (`carrier`)."""

    set: Patch
    carrier: str | None = None
    replaces: list[str] = []


class WrittenGroup(_StrictStruct):
    """A group of test cases as written in YAML: file patches and inputs, without outputs."""

    about: str
    requires: Annotated[list[str], msgspec.Meta(min_length=1)]
    carrier: str | None = None
    also: list[Name] = []
    generate: tuple[str, int] | None = None
    set: Patch = {}
    control: Patch | None = None
    twin: Patch | None = None
    fault: Patch | None = None
    add_special_tokens: bool = True
    texts: list[str] = []
    encode: dict[Name, str | Encode] = {}
    decode: dict[Name, list[str | int] | Decode] = {}
    chat: dict[Name, Chat] = {}
    stream: dict[Name, Stream] = {}
    words: dict[Name, Words] = {}
    batch: dict[Name, Batch] = {}
    token_to_id: dict[Name, list[str]] = {}
    id_to_token: dict[Name, list[int]] = {}
    vocab_size: bool = False
    describe: list[str] = []
    fails: list[str] = []
    outputs: list[Output] | None = None
    quirk: str | None = None
    quirks: dict[str, str] = {}
    if_oracles_differ: str | None = None

    def __post_init__(self) -> None:
        if self.control is not None and self.twin is not None:
            raise ValueError("a group has a control or a twin, not both")


class WrittenTemplate(_StrictStruct):
    """A group of the chat-template layer. With `TYPE` in its id, it is a group for each type."""

    about: str
    template: str
    types: list[str] | None = None  # None means all
    without: list[Name] = []  # the samples to omit
    values: dict[Name, Any] = {}  # a case for each value of the variable `value`
    variables: dict[Name, dict[str, Any]] = {}
    chats: list[Name] = []
    fails: list[str] = []  # types or case names
    if_oracles_differ: str | None = None


class CaseFile(_StrictStruct):
    version: Literal[1]
    layer: Layer = "tokenizer-1.0"
    carriers: dict[str, HostModel] = {}
    texts: dict[str, dict[Name, str | Encode]] = {}
    groups: dict[GroupId, WrittenGroup] = {}
    samples: dict[str, dict[Name, Any]] = {}  # by type
    chats: dict[Name, Chat] = {}
    templates: dict[str, dict[GroupId, WrittenTemplate]] = {}  # by requirement id


def read_case_file(path: Path) -> CaseFile:
    """Parse the YAML case file `path`, resolving `!delete` and `!file`; reject duplicate keys."""

    class Loader(yaml.CSafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            keys = [key.value for key, _ in node.value]
            if len(set(keys)) < len(keys):  # YAML would keep the last, and a case would be lost
                raise yaml.YAMLError(f"a key is repeated in the mapping{node.start_mark}")
            return super().construct_mapping(node, deep)

    def read_included_file(_: Loader, node: yaml.Node) -> bytes:
        return (path.parent / str(node.value)).read_bytes()

    Loader.add_constructor("!delete", lambda *_: DELETE)
    Loader.add_constructor("!file", read_included_file)
    try:
        return msgspec.convert(yaml.load(path.read_bytes(), Loader), CaseFile)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise TokspecError(f"{path}: {error}") from None
