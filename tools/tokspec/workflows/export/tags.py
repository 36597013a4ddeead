"""What each case and each profile needs, so that a runner without tokspec can grade as it does."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from tokspec.certification.grading import get_main_aspect
from tokspec.certification.profiles import Profile, load_profiles
from tokspec.certification.recording import to_request
from tokspec.certification.vectors import (
    BatchCase,
    Case,
    ChatCase,
    DecodeCase,
    EncodeCase,
    Layer,
    LoadCase,
    StreamCase,
    Suite,
    VectorFiles,
    VectorGroup,
    WordsCase,
    to_file_bytes,
)
from tokspec.engines.protocol import Ok
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import AnyRequest, Encode
from tokspec.readers.transformers.releases import GENERIC_NAME
from tokspec.reference import SpecifiedError, UndefinedBehaviorError, create_tokenizer
from tokspec.tokenizer import ParseError, parse_exactly

_EncodingCase = EncodeCase | WordsCase | BatchCase
_LENGTH_OPTIONS = ("truncation", "padding")  # also the keys of tokenizer.json that enable them
_VOCABULARY_GLOBS = ("vocab.*", "*.model")
_GENERIC_CLASSES = (GENERIC_NAME, "TokenizersBackend")  # in transformers 4, and in 5


class CaseTags(msgspec.Struct, frozen=True, omit_defaults=True):
    aspect: str
    capabilities: list[str] = []
    options: list[str] = []
    control_options: list[str] = []


class ProfileTags(msgspec.Struct, frozen=True):
    layer: Layer
    aspects: list[str]
    groups: list[str]
    optional: dict[str, list[str]]


class SuiteTags(msgspec.Struct, frozen=True):
    """tags.json, as schemas/suite-tags/v1.json describes it."""

    version: Literal[1]
    profiles: dict[str, ProfileTags]
    cases: dict[str, CaseTags]


def build_suite_tags(suite: Suite) -> SuiteTags:
    """Return the tags of every case of `suite`, and the groups of every profile."""
    return SuiteTags(
        version=1,
        profiles={
            name: _build_profile_tags(p, suite.groups) for name, p in load_profiles().items()
        },
        cases=dict(row for group in suite.groups for row in _iter_case_tags(group)),
    )


def format_suite_tags(tags: SuiteTags) -> bytes:
    """Return `tags` as JSON with one profile or case per line."""

    def format_table(table: dict[str, Any]) -> str:
        rows = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
        return "{\n" + ",\n".join(rows) + "\n }"

    members = (
        f' "{key}": {format_table(value) if isinstance(value, dict) else value}'
        for key, value in msgspec.to_builtins(tags).items()
    )
    return ("{\n" + ",\n".join(members) + "\n}\n").encode()


def _build_profile_tags(profile: Profile, groups: list[VectorGroup]) -> ProfileTags:
    return ProfileTags(
        profile.layer,
        list(profile.deciding_aspects),
        [group.id for group in groups if profile.requires_group(group)],
        {
            setting: [group.id for group in members]
            for setting, members in profile.list_optional_groups(groups).items()
            if members
        },
    )


def _iter_case_tags(group: VectorGroup) -> Iterator[tuple[str, CaseTags]]:
    """Yield the id and the tags of each case of `group`."""
    finder, control_finder = _OptionFinder(group), _OptionFinder(group.get_control() or group)
    for case in group.cases:
        is_request = not isinstance(case, LoadCase)
        capabilities = to_request(case).iter_required_capabilities() if is_request else ()
        tags = CaseTags(
            get_main_aspect(case),
            list(dict.fromkeys(capabilities)),
            finder.list_options(case),
            control_finder.list_options(case) if case.control else [],
        )
        yield group.get_case_id(case), tags


def _iter_request_options(case: Case) -> Iterator[str]:
    """Yield the options that the inputs of `case` need, whatever the files are."""
    if isinstance(case, DecodeCase | StreamCase) and case.skip_special_tokens:
        yield "skip_special_tokens"
    match case:
        case DecodeCase(ids=[]) | StreamCase(ids=[]) | BatchCase(texts=[]):
            yield "empty_lists"
    if isinstance(case, BatchCase) and case.pad:
        yield "batch_padding"
    if isinstance(case, _EncodingCase) and get_main_aspect(case) != "pairs":
        yield from {"pairs"}.intersection(to_request(case).iter_required_capabilities())
    if isinstance(case, StreamCase) and case.prompt:
        yield "prompt"
    if isinstance(case, ChatCase) and case.variables:
        yield "variables"


def _iter_directory_options(files: VectorFiles) -> Iterator[str]:
    """Yield the options that a library needs to load the model directory `files`."""
    if "tokenizer.json" not in files:
        yield "vocabulary_files"
    elif not any(fnmatchcase(name, glob) for name in files for glob in _VOCABULARY_GLOBS):
        yield "tokenizer_json"
    if _parse_object(files, "tokenizer_config.json").get("tokenizer_class") in _GENERIC_CLASSES:
        yield "generic_class"


def _parse_object(files: VectorFiles, name: str) -> dict[str, Any]:
    """Return the JSON object in the file `name` of `files`, or {} if it has none."""
    try:
        document = json.loads(to_file_bytes(files.get(name, "")))
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


class _OptionFinder:
    """Finds the options that a case needs with the files of one group.

    A setting of tokenizer.json is needed if the reference's reply changes without it.
    """

    def __init__(self, group: VectorGroup) -> None:
        self._group = group
        self._engines: dict[str | None, ReferenceEngine | None] = {}

    def list_options(self, case: Case) -> list[str]:
        """Return the options of `FEATURES_BY_OPTION` without which `case` is unsupported."""
        options = [*self._directory_options, *_iter_request_options(case)]
        if isinstance(case, _EncodingCase):
            options += (
                key for key in _LENGTH_OPTIONS if self._needs_setting(key, to_request(case))
            )
            if case.add_special_tokens and self._adds_special_tokens:
                options.append("add_special_tokens")
        return options

    @cached_property
    def _directory_options(self) -> list[str]:
        is_directory = self._group.layer == "folder"
        return list(_iter_directory_options(self._group.files)) if is_directory else []

    @cached_property
    def _document(self) -> dict[str, Any]:
        """The group's tokenizer.json; empty if it is invalid, or is one file of a directory."""
        if not self._group.layer.startswith("tokenizer-"):
            return {}
        return _parse_object(self._group.files, "tokenizer.json")

    @cached_property
    def _adds_special_tokens(self) -> bool:
        """Whether the post-processor adds a token to a text or to a pair."""
        if not self._document.get("post_processor") or not (engine := self._get_engine()):
            return False
        return any(
            engine.send_request(request)
            != engine.send_request(replace(request, add_special_tokens=False))
            for request in (Encode(""), Encode("", ""))
        )

    def _needs_setting(self, key: str, request: AnyRequest) -> bool:
        """Return whether `key` of tokenizer.json, truncation or padding, applies to `request`."""
        if not self._document.get(key):
            return False
        engine, engine_without_key = self._get_engine(), self._get_engine(key)
        if not (engine and engine_without_key):
            return False
        reply = engine_without_key.send_request(request)
        # A `max_length` below the number of special tokens is exceeded, and truncates nothing.
        length = len(getattr(reply.value, "ids", ())) if isinstance(reply, Ok) else 0
        exceeds_limit = length > self._document[key].get("max_length", length)
        return exceeds_limit or reply != engine.send_request(request)

    def _get_engine(self, null_key: str | None = None) -> ReferenceEngine | None:
        """Return the reference on the file with `null_key` null, or None if it is rejected."""
        if null_key not in self._engines:
            source = json.dumps(self._document | ({null_key: None} if null_key else {})).encode()
            try:
                engine = ReferenceEngine(create_tokenizer(parse_exactly(source)).load())
            except (ParseError, SpecifiedError, UndefinedBehaviorError):
                engine = None
            self._engines[null_key] = engine
        return self._engines[null_key]
