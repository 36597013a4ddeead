"""The target of `compat`, as each kind of library reads it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from tokspec.certification.vectors import ORACLES, Layer
from tokspec.engines.engine import CachingEngine, Engine, IncompleteRequestError
from tokspec.engines.protocol import Failure
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import AnyRequest, Reply
from tokspec.files.families import FileFamily
from tokspec.files.targets import ModelDirectory
from tokspec.readers.templates.host import TemplateHost
from tokspec.readers.transformers import LoadOutcome, select_best_outcome
from tokspec.reference import ReferenceLimitError
from tokspec.reference.errors import ResourceLimitError
from tokspec.tokenizer.added_token_ids import get_added_token_ids
from tokspec.tokenizer.components import TokenizerFile
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles
from tokspec.validation.rules.fast_bpe import create_fast_tokenizer
from tokspec.workflows.compat.assessments import Concern, InputKind

_VOCABULARY_FAMILIES = (
    *(FileFamily.VOCAB, FileFamily.MERGES, FileFamily.VOCAB_LINES),
    *(FileFamily.SENTENCEPIECE, FileFamily.NOT_COVERED),
)


class _LimitedReferenceEngine(ReferenceEngine):
    """A request that exceeds the reference's limits is incomplete, as an adapter's timeout is."""

    def _execute_request(self, request: AnyRequest) -> Reply:
        try:
            return super()._execute_request(request)
        except ResourceLimitError as error:
            raise IncompleteRequestError(f"the reference timed out: {error}") from None
        except ReferenceLimitError as error:  # a form that the reference does not model
            return Failure("unsupported", str(error))


class CompatTarget:
    """The files of the target, with its vocabulary and its reference engines."""

    def __init__(self, model_files: ModelFiles) -> None:
        self.model_files = model_files
        self._references: dict[InputKind, Engine] = {}

    @cached_property
    def outcome(self) -> LoadOutcome:
        """The predicted result of loading the target in transformers."""
        return select_best_outcome(self.model_files)

    @property
    def file(self) -> TokenizerFile | None:
        """tokenizer.json, or else what transformers builds from the vocabulary files."""
        return self.model_files.tokenizer or self.outcome.tokenizer

    @property
    def file_layer(self) -> Layer:
        """The conformance suite layer for the format version of the target's tokenizer.json."""
        file = self.model_files.tokenizer
        return "tokenizer-2.0" if file and file.version == "2.0" else "tokenizer-1.0"

    @property
    def file_oracle(self) -> str:
        """The library release that defines correct output for this tokenizer.json version."""
        return ORACLES[self.file_layer][0]

    @property
    def vocabulary_files(self) -> list[str]:
        """The names of vocabulary files other than tokenizer.json, such as merges.txt."""
        documents = self.model_files.target.documents
        return sorted(name for name in documents if documents[name].family in _VOCABULARY_FAMILIES)

    @property
    def template_sources(self) -> list[str]:
        return [template.source for template in self.model_files.chat_templates]

    @property
    def render_inputs(self) -> tuple[Sequence[ChatTemplate], TemplateHost, Mapping[str, object]]:
        """The chat templates, with the host and the variables that transformers gives them."""
        outcome = self.outcome
        return self.model_files.chat_templates, outcome.template_host, outcome.template_variables

    def select_input_kind(self, reads_directory: bool, reads_file: bool) -> InputKind:
        """Return what a library with these capabilities reads of the target."""
        uses_directory = reads_directory and (
            isinstance(self.model_files.target, ModelDirectory) or not reads_file
        )
        return "folder" if uses_directory else "tokenizer.json"

    def check_input_kind(self, input_kind: InputKind) -> Concern | None:
        """Return a concern if the target cannot be given to a library that reads `input_kind`."""
        if input_kind == "folder" and not isinstance(self.model_files.target, ModelDirectory):
            reason = "needs a model directory, but the target is a single file"
            return Concern(kind="untested", subject="files", reason=reason)
        if input_kind == "tokenizer.json" and not self.model_files.has_file(TOKENIZER):
            return Concern(kind="refused", subject="files", reason="tokenizer.json is missing")
        return None

    def get_reference(self, input_kind: InputKind) -> Engine:
        """Return a reference engine for a few short texts. The target must have a `file`."""
        if input_kind not in self._references:
            file = (self.outcome.tokenizer if input_kind == "folder" else None) or self.file
            assert file is not None
            self._references[input_kind] = CachingEngine(
                _LimitedReferenceEngine(create_fast_tokenizer(file))
            )
        return self._references[input_kind]

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each token string, including added tokens."""
        vocabulary = (
            {**self.file.model.vocab, **get_added_token_ids(self.file)} if self.file else {}
        )
        return {**self.outcome.added_ids, **vocabulary}

    @cached_property
    def _tokens(self) -> dict[int, str]:
        return dict(zip(self.ids.values(), self.ids, strict=True))

    def convert_to_tokens(self, output: Sequence[int] | str) -> list[str] | str:
        """Convert the ids in `output` to token strings. A text is returned unchanged."""
        if isinstance(output, str):
            return output
        return [self._tokens.get(token_id, f"id {token_id}") for token_id in output]
