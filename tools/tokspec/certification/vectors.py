"""Golden vectors: their types, and the one canonical way to read and write them."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from tokspec import resources
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER, HelloResponse, PadSide
from tokspec.errors import TokspecError
from tokspec.readers.registry import (
    TOKENIZERS_ORACLE,
    TOKENIZERS_V2_ORACLE,
    TRANSFORMERS,
    TRANSFORMERS_4,
    TRANSFORMERS_5,
)

SUITE_VERSION = "0.3.0"

Layer = Literal["tokenizer-1.0", "tokenizer-2.0", "folder", "chat-template"]
ORACLES: dict[Layer, tuple[str, ...]] = {
    "tokenizer-1.0": (TOKENIZERS_ORACLE, TOKENIZERS_V2_ORACLE),
    "tokenizer-2.0": (TOKENIZERS_V2_ORACLE,),
    "folder": TRANSFORMERS,
    "chat-template": (TRANSFORMERS_5, TRANSFORMERS_4),
}
FINDING_REPORT = "finding.md"
FINDING_VECTORS = "vectors.json"
ORACLES_DISAGREE = "quirk-oracles-disagree"
_SCALE_DIRECTORY = "scale"


class _StrictStruct(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True
):
    pass


class ExpectedOutput(_StrictStruct, frozen=True, kw_only=True, repr_omit_defaults=True):
    """A library's output for one request. A field that is None is not graded."""

    error: bool = False
    ids: list[int] | None = None
    tokens: list[str] | None = None
    offsets: list[tuple[int, int]] | None = None
    type_ids: list[int] | None = None
    attention_mask: list[int] | None = None
    overflow: list[list[int]] | None = None
    text: str | None = None
    special_tokens_mask: list[int] | None = None
    word_ids: list[int | None] | None = None
    assistant_mask: list[int] | None = None
    batch_ids: list[list[int]] | None = None
    batch_attention_mask: list[list[int]] | None = None
    batch_type_ids: list[list[int]] | None = None
    found: list[int | str | None] | None = None
    size: int | None = None
    settings: dict[str, Any] | None = None


class Quirk(_StrictStruct, frozen=True, kw_only=True):
    """Marks a case whose output is not required: the quirk's id, and each oracle's output."""

    reason: str
    answers: dict[str, ExpectedOutput]


class _Case(_StrictStruct, frozen=True, kw_only=True, tag_field="op"):
    name: str
    expected: ExpectedOutput
    control: ExpectedOutput | None = None
    quirk: Quirk | None = None


class LoadCase(_Case, frozen=True, kw_only=True, tag="load"):
    """Tests only loading: the files must be rejected, and their fixed copy must load."""


class EncodeCase(_Case, frozen=True, kw_only=True, tag="encode"):
    text: str
    pair: str | None = None
    add_special_tokens: bool
    truncate: bool = False
    pad: bool = False
    split_special_tokens: bool = False


class WordsCase(_Case, frozen=True, kw_only=True, tag="encode_words"):
    words: list[str]
    pair: list[str] | None = None
    add_special_tokens: bool


class BatchCase(_Case, frozen=True, kw_only=True, tag="encode_batch"):
    texts: list[str]
    pairs: list[str] | None = None
    add_special_tokens: bool
    pad: bool = False
    truncate: bool = False
    max_length: int | None = None
    pad_id: int | None = None
    pad_side: PadSide | None = None


class DecodeCase(_Case, frozen=True, kw_only=True, tag="decode"):
    ids: list[int]
    skip_special_tokens: bool


class StreamCase(_Case, frozen=True, kw_only=True, tag="decode_stream"):
    """The expected `text` is the concatenation of the chunks."""

    ids: list[int]
    prompt: list[int] = []
    skip_special_tokens: bool


class ChatCase(_Case, frozen=True, kw_only=True, tag="chat"):
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] | None = None
    add_generation_prompt: bool
    variables: dict[str, Any] = {}
    assistant_mask: bool = False


class TokenToIdCase(_Case, frozen=True, kw_only=True, tag="token_to_id"):
    tokens: list[str]


class IdToTokenCase(_Case, frozen=True, kw_only=True, tag="id_to_token"):
    ids: list[int]


class SizeCase(_Case, frozen=True, kw_only=True, tag="vocab_size"):
    pass


class DescribeCase(_Case, frozen=True, kw_only=True, tag="describe"):
    setting: str  # the only key of the response that is graded


Case = (
    LoadCase
    | EncodeCase
    | WordsCase
    | BatchCase
    | DecodeCase
    | StreamCase
    | ChatCase
    | TokenToIdCase
    | IdToTokenCase
    | SizeCase
    | DescribeCase
)


class BinaryFile(_StrictStruct, frozen=True):
    base64: str


VectorFiles = dict[str, str | BinaryFile]


class VectorGroup(_StrictStruct, frozen=True, kw_only=True):
    """One tokenizer or template, the one feature that it tests, and its cases."""

    feature: str
    name: str
    layer: Layer
    description: str
    requirements: list[str]
    files: VectorFiles
    control_files: VectorFiles | None = None
    cases: list[Case]
    target_name: str | None = None  # the `name` of the `load` request, if the outputs depend on it

    @property
    def id(self) -> str:
        return f"{self.feature}/{self.name}"

    def get_case_id(self, case: Case) -> str:
        return f"{self.id}/{case.name}"

    def get_control(self) -> "VectorGroup | None":
        """Return this group with `control_files` and their expected outputs, or None without them.

        The control files have the tested feature disabled, or the fault fixed.
        """
        if self.control_files is None:
            return None
        cases = [
            replace(case, expected=case.control, control=None, quirk=None)
            for case in self.cases
            if case.control is not None
        ]
        return replace(self, files=self.control_files, control_files=None, cases=cases)


class _VectorFile(_StrictStruct, frozen=True, kw_only=True):
    version: Literal[1, 2, 3]
    suite_version: str
    case_count: int
    groups: list[VectorGroup]


class Suite(msgspec.Struct, frozen=True):
    version: str
    digest: str
    groups: list[VectorGroup]

    def iter_cases(self) -> Iterator[tuple[VectorGroup, Case]]:
        return ((group, case) for group in self.groups for case in group.cases)

    def select_applicable(self, hello: HelloResponse) -> "Suite":
        """Return the part of the suite for the kind of adapter that `hello` describes.

        A tokenizer gets no template group, and a template engine gets no tokenizer group. `digest`
        still names the whole suite. If no group is applicable, all are returned.
        """
        is_engine = hello.reads_layer(CHAT_TEMPLATE_LAYER)
        is_tokenizer = hello.layers != (CHAT_TEMPLATE_LAYER,)
        groups = [
            group
            for group in self.groups
            if (is_engine if group.layer == CHAT_TEMPLATE_LAYER else is_tokenizer)
        ]
        return replace(self, groups=groups or self.groups)


def load_suite(path: Path | None = None) -> Suite:
    """Read the vector file `path`, or all vector files under the directory `path`.

    The default is the published suite, which is read once. Callers must not mutate it.
    """
    return _load_published_suite() if path is None else _read_suite(path)


@cache
def _load_published_suite() -> Suite:
    return _read_suite(resources.GOLDEN)


@cache
def load_feature_groups() -> list[VectorGroup]:
    """Read the published groups, except the tests of size and state: most of the suite's bytes."""
    paths = (p for p in _list_vector_files(resources.GOLDEN) if p.parent.name != _SCALE_DIRECTORY)
    return [group for path in paths for group in _read_vector_file(path).groups]


def _read_suite(path: Path) -> Suite:
    files = list(map(_read_vector_file, _list_vector_files(path)))
    groups = [group for file in files for group in file.groups]
    if not groups:
        raise TokspecError(f"{path} contains no vectors")
    ids = Counter(group.get_case_id(case) for group in groups for case in group.cases)
    if repeated := [case_id for case_id, count in ids.items() if count > 1]:
        raise TokspecError(f"{path} contains the case {repeated[0]} more than once")
    return Suite(files[0].suite_version, compute_suite_digest(groups), groups)


def _list_vector_files(path: Path) -> list[Path]:
    """Return the vector files at `path`. The directory of a fuzz finding has exactly one."""
    if not path.is_dir():
        return [path]
    if (path / FINDING_REPORT).is_file():
        return [path / FINDING_VECTORS]
    # A finding has a copy of its vector file next to its directory.
    paths = (p for p in path.rglob("*.json") if not p.with_name(FINDING_REPORT).is_file())
    return sorted(paths, key=lambda file_path: file_path.parts)


def _read_vector_file(path: Path) -> _VectorFile:
    try:
        file = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_VectorFile)
    except OSError as error:
        raise TokspecError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise TokspecError(f"{path} is not a vector file of version 1, 2 or 3: {error}") from None
    actual_count = sum(len(group.cases) for group in file.groups)
    if actual_count != file.case_count:
        raise TokspecError(
            f"{path} contains {actual_count} cases, but its case_count is {file.case_count}"
        )
    return file


def compute_suite_digest(groups: Iterable[VectorGroup]) -> str:
    """Return a SHA-256 of `groups` that does not depend on file layout or indentation."""
    ordered = sorted(groups, key=lambda group: group.id)
    return hashlib.sha256(msgspec.json.encode(ordered)).hexdigest()


def write_vectors(path: Path, groups: Sequence[VectorGroup]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(format_vectors(groups).encode("ascii"))


def format_vectors(groups: Sequence[VectorGroup]) -> str:
    """Return the canonical text of `groups`: a case per line, in ASCII to prevent normalization."""
    header = {
        "version": max(map(_get_format_version, groups), default=1),
        "suite_version": SUITE_VERSION,
        "case_count": sum(len(group.cases) for group in groups),
    }
    return (
        _format_object_with_list(header, "groups", [_format_group(group) for group in groups], "")
        + "\n"
    )


def _get_format_version(group: VectorGroup) -> int:
    """Return the lowest format version that can hold `group`, so that older programs read it."""
    if group.layer == CHAT_TEMPLATE_LAYER:
        return 3
    return 2 if group.target_name or any(map(_needs_version_2, group.cases)) else 1


def _needs_version_2(case: Case) -> bool:
    outputs = [case.expected, case.control, *(case.quirk.answers.values() if case.quirk else ())]
    return (
        not isinstance(case, LoadCase | EncodeCase | DecodeCase | ChatCase)
        or (isinstance(case, EncodeCase) and case.split_special_tokens)
        or (isinstance(case, ChatCase) and case.assistant_mask)
        or any(a and (a.special_tokens_mask, a.word_ids) != (None, None) for a in outputs)
    )


def _format_group(group: VectorGroup) -> str:
    """Return `group` as a JSON object with one line per field and per case."""
    fields = msgspec.to_builtins(group)
    cases = ["    " + _format_case(case) for case in fields.pop("cases")]
    return _format_object_with_list(fields, "cases", cases, "  ")


def _format_case(case: dict[str, Any]) -> str:
    """Return `case` as one line of JSON: its name, its inputs, then its outputs."""
    outputs = {key: case.pop(key) for key in ("expected", "control", "quirk") if key in case}
    return json.dumps({"name": case["name"], **case, **outputs}, separators=(",", ":"))


def _format_object_with_list(
    fields: dict[str, Any], key: str, items: list[str], indent: str
) -> str:
    """Return a multiline JSON object: `fields`, then `key` with the already serialized `items`."""
    lines = [f'{indent} "{name}": {json.dumps(value)},' for name, value in fields.items()]
    list_lines = [f'{indent} "{key}": [', ",\n".join(items), f"{indent} ]"]
    return "\n".join([indent + "{", *lines, *list_lines, indent + "}"])


def to_vector_file(content: bytes) -> str | BinaryFile:
    """Return `content` as a vector stores it: UTF-8 text, or else base64."""
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        return BinaryFile(base64.b64encode(content).decode("ascii"))


def to_file_bytes(file: str | BinaryFile) -> bytes:
    """Return the content of a `file` that a vector stores as text or as base64."""
    if isinstance(file, str):
        return file.encode("utf-8")
    try:
        return base64.b64decode(file.base64, validate=True)
    except ValueError as error:
        raise TokspecError(f"a binary file in a vector is not valid base64: {error}") from None
