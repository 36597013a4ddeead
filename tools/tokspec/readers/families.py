"""The reader families: libraries that read the same files, and the registry of them.

A family imports its model of the library only when it predicts, which keeps start-up fast.
"""

import abc
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal

import msgspec

from tokspec.errors import TokspecError
from tokspec.files.documents import Document
from tokspec.files.families import FileFamily
from tokspec.files.gguf import Gguf
from tokspec.files.targets import GgufFile, ModelDirectory, SingleFile, Target
from tokspec.readers import registry
from tokspec.readers.reader_id import ReaderId

_TOKENIZER = "tokenizer.json"
_VOCABULARIES = (
    FileFamily.TOKENIZER,
    FileFamily.VOCAB,
    FileFamily.VOCAB_LINES,
    FileFamily.SENTENCEPIECE,
)


class LoadResult(msgspec.Struct, frozen=True):
    """Whether a release is predicted to load a target, and why not."""

    status: Literal["loads", "refuses", "unknown"]
    reasons: tuple[str, ...] = ()


class LoadArguments(msgspec.Struct, frozen=True):
    """The arguments with which a real library loads a target."""

    # A directory, file contents by name, or a GGUF file that may still be on the hub.
    source: Path | Mapping[str, str | bytes] | Gguf
    name: str | None = None  # as `from_pretrained` receives it
    hub_tags: tuple[str, ...] | None = None  # if `name` is a repository on the hub


class ReaderFamily(abc.ABC):
    libraries: ClassVar[tuple[str, ...]]  # those that can be run; the first is the modelled one
    recorded_readers: ClassVar[tuple[str, ...]]  # those that can be predicted, oldest first
    default_readers: ClassVar[tuple[str, ...]]  # validated unless the user names others
    oracles: ClassVar[tuple[str, ...]]  # also used for a release without records
    input_kind: ClassVar[Literal["file", "directory", "gguf"]]

    @property
    def name(self) -> str:
        return self.libraries[0]

    @abc.abstractmethod
    def supports(self, target: Target) -> bool:
        """Return whether `target` contains any file that this family reads."""

    @abc.abstractmethod
    def predict_load(self, target: Target, reader: str) -> LoadResult:
        """Predict whether `reader`, one of `recorded_readers`, loads the supported `target`."""

    @abc.abstractmethod
    def get_load_arguments(self, target: Target) -> LoadArguments:
        """Return the arguments to load the supported `target`. May fetch files from the hub."""

    def get_oracle(self, target: Target) -> str:
        """Return the release whose behaviour on `target` counts as correct for this library."""
        return self.oracles[-1]

    def select_readers(self, named_readers: Sequence[str]) -> tuple[str, ...]:
        """Return the default readers and the recorded ones of `named_readers`, oldest first."""
        selected = {*self.default_readers, *named_readers}
        return tuple(reader for reader in self.recorded_readers if reader in selected)

    def select_diff_readers(self, targets: Sequence[Target]) -> list[str]:
        """Return the default releases for comparing `targets`, two versions of a tokenizer."""
        return list(self.oracles) if all(map(self.supports, targets)) else []

    def needs_custom_code(self, target: Target) -> bool:
        """Return whether loading `target` would run its custom code, which tokspec never does."""
        return False

    def get_main_document(self, target: Target) -> Document:
        """Return the document of `target` to report for a finding with no known location."""
        return target.get(_TOKENIZER) or next(iter(target.documents.values()))


class _TokenizersFamily(ReaderFamily):
    libraries = ("tokenizers",)
    recorded_readers = registry.TOKENIZERS
    default_readers = registry.DEFAULT_TOKENIZERS
    oracles = (registry.TOKENIZERS_ORACLE,)
    input_kind = "file"

    def supports(self, target: Target) -> bool:
        return target.get(_TOKENIZER) is not None

    def predict_load(self, target: Target, reader: str) -> LoadResult:
        """Predict whether `reader` parses tokenizer.json. Only `get_oracle` is modelled."""
        from tokspec.tokenizer import get_parse_result

        if reader != self.get_oracle(target):
            return LoadResult("unknown", (f"only the validation rules model {reader}",))
        errors = get_parse_result(target.documents[_TOKENIZER]).errors
        return LoadResult("refuses" if errors else "loads", tuple(map(str, errors)))

    def get_load_arguments(self, target: Target) -> LoadArguments:
        return LoadArguments({_TOKENIZER: target.documents[_TOKENIZER].data})

    def get_oracle(self, target: Target) -> str:
        """Return the tokenizers release that defines the format version of `target`."""
        document = target.get(_TOKENIZER)
        outline = document.outline if document else None
        is_v2 = isinstance(outline, dict) and outline.get("version") == "2.0"
        return registry.TOKENIZERS_V2_ORACLE if is_v2 else registry.TOKENIZERS_ORACLE

    def select_diff_readers(self, targets: Sequence[Target]) -> list[str]:
        """Return the tokenizers releases for comparing `targets`, by format version."""
        if not any(map(self.supports, targets)):
            return []
        are_v2 = list(map(_is_valid_version_2, targets))
        version_2_readers = [registry.TOKENIZERS_V2_ORACLE] if any(are_v2) else []
        return version_2_readers if all(are_v2) else [*self.oracles, *version_2_readers]


class _TransformersFamily(ReaderFamily):
    libraries = ("transformers", "transformers-slow")
    recorded_readers = registry.RECORDED_TRANSFORMERS
    default_readers = oracles = registry.TRANSFORMERS
    input_kind = "directory"

    def supports(self, target: Target) -> bool:
        """Return whether `target` is a directory, or one file other than tokenizer.json."""
        if isinstance(target, SingleFile):
            return target.get(_TOKENIZER) is None
        return isinstance(target, ModelDirectory)

    def predict_load(self, target: Target, reader: str) -> LoadResult:
        """Predict whether `AutoTokenizer` in the release `reader` loads `target`."""
        from tokspec.readers.transformers import LoadFailure, LoadUnknown, predict_outcome
        from tokspec.tokenizer.model_files import ModelFiles

        outcome = predict_outcome(ModelFiles(target), reader)
        if isinstance(outcome, LoadFailure):
            return LoadResult("refuses", tuple(error.reason for error in outcome.issues))
        if isinstance(outcome, LoadUnknown):
            return LoadResult("unknown", (outcome.reason,))
        return LoadResult("loads")

    def get_load_arguments(self, target: Target) -> LoadArguments:
        if isinstance(target, ModelDirectory):
            # Where no config names a class, transformers infers one from the name.
            return LoadArguments(target.fetch_all_files(), target.name, target.hub_tags)
        # A single file is validated without its siblings, so it is loaded without them.
        return LoadArguments({name: document.data for name, document in target.documents.items()})

    def select_diff_readers(self, targets: Sequence[Target]) -> list[str]:
        """Return the default transformers releases, or none if `targets` do not suit them."""
        are_directories = all(isinstance(target, ModelDirectory) for target in targets)
        if not are_directories or all(map(_is_valid_version_2, targets)):
            return []
        return list(self.oracles) if any(map(self._may_contain_tokenizer, targets)) else []

    def _may_contain_tokenizer(self, target: Target) -> bool:
        """Return whether `target` has a vocabulary file, or may load without one."""
        if any(document.family in _VOCABULARIES for document in target.documents.values()):
            return True
        # ByT5 needs no vocabulary, and an unmodelled class may keep its own under any name.
        return self.predict_load(target, self.oracles[0]).status != "refuses"

    def needs_custom_code(self, target: Target) -> bool:
        from tokspec.readers.transformers.class_choice import find_custom_code
        from tokspec.tokenizer.model_files import ModelFiles

        return bool(find_custom_code(ModelFiles(target)))

    def get_main_document(self, target: Target) -> Document:
        return target.get("tokenizer_config.json") or super().get_main_document(target)


class _LlamaCppFamily(ReaderFamily):
    libraries = ("llama.cpp", "node-llama-cpp")
    recorded_readers = default_readers = registry.LLAMA_CPP
    oracles = registry.LLAMA_CPP[-1:]
    input_kind = "gguf"

    def supports(self, target: Target) -> bool:
        return isinstance(target, GgufFile)

    def predict_load(self, target: Target, reader: str) -> LoadResult:
        """Predict whether the llama.cpp build `reader` loads the vocabulary of `target`."""
        from tokspec.readers.llama_cpp.outcome import get_gguf_vocabulary, predict_gguf_load

        if not get_gguf_vocabulary(target).non_model_kind:
            outcome = predict_gguf_load(target, reader)
            if outcome.issues:
                return LoadResult("refuses", tuple(error.detail for error in outcome.issues))
            if outcome.success:
                return LoadResult("loads")
        return LoadResult("unknown", ("the file has no vocabulary",))

    def get_load_arguments(self, target: Target) -> LoadArguments:
        assert isinstance(target, GgufFile)
        return LoadArguments(target.gguf)


def _is_valid_version_2(target: Target) -> bool:
    """Return whether `target` has a valid tokenizer.json of format version 2.0."""
    from tokspec.tokenizer.model_files import ModelFiles

    file = ModelFiles(target).tokenizer
    return file is not None and file.version == "2.0"


TOKENIZERS_FAMILY = _TokenizersFamily()
TRANSFORMERS_FAMILY = _TransformersFamily()
LLAMA_CPP_FAMILY = _LlamaCppFamily()
FAMILIES: tuple[ReaderFamily, ...] = (TOKENIZERS_FAMILY, TRANSFORMERS_FAMILY, LLAMA_CPP_FAMILY)
MODELED_READERS = tuple(reader for family in FAMILIES for reader in family.recorded_readers)
# Of the families that read a model's own files, not a converted file.
SOURCE_FAMILIES = tuple(family for family in FAMILIES if family.input_kind != "gguf")


def find_family(reader: ReaderId) -> ReaderFamily | None:
    """Return the family of `reader`, or None, as for a third-party implementation."""
    return next((family for family in FAMILIES if reader.library in family.libraries), None)


def get_defining_oracle(target: Target) -> str:
    """Return the oracle for `target`: llama.cpp's for a GGUF file, else that of tokenizer.json."""
    family = LLAMA_CPP_FAMILY if LLAMA_CPP_FAMILY.supports(target) else TOKENIZERS_FAMILY
    return family.get_oracle(target)


def is_modeled(name: str) -> bool:
    """Return whether tokspec can predict the library release `name` without running it."""
    return _resolve_library(name) in MODELED_READERS


def resolve_modeled_reader(name: str) -> str:
    """Return `name` if it is a recorded release, or the oracle for a bare library name."""
    if not is_modeled(name):
        raise TokspecError(
            f"{name} is not a modelled reader. Choose from: {', '.join(MODELED_READERS)}.\n"
            f"To run any other release on your files: tokspec certify {name} --tokenizer TARGET"
        )
    return _resolve_library(name)


def _resolve_library(name: str) -> str:
    """Return the oracle for the bare library `name` if its family has only one, else `name`."""
    return next((f.oracles[0] for f in FAMILIES if f.name == name and len(f.oracles) == 1), name)
