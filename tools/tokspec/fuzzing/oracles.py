"""The oracles of a layer, and which of their outputs are required on a generated config."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import structs

from tokspec.certification.grading import drop_disputed_tokens
from tokspec.certification.recording import (
    select_outputs,
    send_case,
    to_directory,
    to_expected_output,
    to_request,
)
from tokspec.certification.vectors import (
    ORACLES,
    ORACLES_DISAGREE,
    Case,
    ExpectedOutput,
    Layer,
    VectorFiles,
)
from tokspec.engines.engine import CachingEngine, Engine, IncompleteRequestError
from tokspec.engines.protocol import Failure
from tokspec.engines.reference_engine import ReferenceEngine
from tokspec.engines.requests import AnyRequest, Chat, Decode, Encode, Reply
from tokspec.engines.session import EngineSession, start_session
from tokspec.errors import TokspecError
from tokspec.files.families import TEMPLATE_FILE
from tokspec.fuzzing.quirks import find_covering_quirk
from tokspec.fuzzing.schema_strategies import Json
from tokspec.fuzzing.template_traits import find_template_quirk
from tokspec.fuzzing.vocabulary_edits import get_all_token_ids
from tokspec.reference import (
    ReferenceLimitError,
    SpecifiedError,
    Tokenizer,
    UndefinedBehaviorError,
    create_tokenizer,
)
from tokspec.tokenizer import parse_exactly, parse_tokenizer

MAIN_OUTPUTS = ("ids", "text")


def serialize_files(document: Json, side_files: Json) -> VectorFiles:
    """Return the text of tokenizer.json (`document`) and of each side file, by file name."""
    files = {"tokenizer.json": document, **side_files} if document else side_files
    return {
        name: content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        for name, content in files.items()
    }


class _UndefinedAwareOracle(Engine):
    """An oracle that may hang or die on a request whose output the specification leaves undefined.

    That is returned as a failure. On any other request it raises IncompleteRequestError.
    """

    def __init__(self, engine: Engine, document: Json) -> None:
        self._engine = engine
        self._document = document
        self._failure: Failure | None = None

    def _execute_request(self, request: AnyRequest) -> Reply:
        """Forward `request`. If its output is undefined, return a hang or crash as a Failure."""
        if self._failure and self._is_undefined(request):
            return self._failure  # each further attempt would cost a whole timeout
        try:
            return self._engine.send_request(request)
        except IncompleteRequestError as error:
            if not self._is_undefined(request):
                raise
            self._failure = Failure("crash", str(error))
            return self._failure

    def _is_undefined(self, request: AnyRequest) -> bool:
        """Return whether the reference implementation reports undefined behavior for `request`."""
        if isinstance(request, Encode):  # the reference does not read tokenizer_config.json
            request = structs.replace(request, truncate=False, pad=False)
        elif not isinstance(request, Decode):
            return False
        try:
            ReferenceEngine(create_tokenizer(parse_exactly(self._document))).compute_response(
                request
            )
        except UndefinedBehaviorError:
            return True
        except (SpecifiedError, ReferenceLimitError):
            return False
        return False


@dataclass
class FuzzOracles:
    """The oracle that gives the expected outputs, and the layer's second oracle if it has one."""

    first: EngineSession
    layer: Layer = "tokenizer-1.0"
    second: EngineSession | None = None
    _second_load: tuple[VectorFiles, Engine | Failure] | None = None

    @property
    def label(self) -> str:
        """The libraries that decide the token ids and the text."""
        is_shared = self.second and self.layer != "tokenizer-1.0"
        return " and ".join(s.label for s in (self.first, is_shared and self.second) if s)

    def load_config(self, document: Json, side_files: Json) -> Engine | Failure:
        """Load the config in the first oracle, and return a caching engine or the load failure."""
        return _load_oracle(self.first, document, serialize_files(document, side_files))

    def select_graded_outputs(self, document: Json, output: ExpectedOutput) -> ExpectedOutput:
        """Return the outputs of the first oracle that the vectors of the layer would grade.

        Libraries return either an id's vocabulary entry or the text that it matched, so `tokens`
        is graded only where those are equal. `drop_disputed_tokens` may still remove it.
        """
        if self.layer == "folder":
            return select_outputs(output, MAIN_OUTPUTS)
        if output.tokens is None:
            return output
        token_ids = get_all_token_ids(document)
        is_canonical = [token_ids.get(token) for token in output.tokens] == output.ids
        return output if is_canonical else structs.replace(output, tokens=None)

    def drop_disputed_tokens(self, document: Json, case: Case) -> Case:
        """Return `case` without `tokens` if the second oracle differs in those alone."""
        if self.second is None or case.expected.tokens is None:
            return case
        engine = self._load_in_second(self.second, document, {})
        second = (
            None if isinstance(engine, Failure) else to_expected_output(send_case(engine, case))
        )
        if second is None:
            return case
        outputs = drop_disputed_tokens({"first": case.expected, "second": second})
        return structs.replace(case, expected=outputs["first"])

    def find_quirk(self, document: Json, side_files: Json, case: Case, aspect: str) -> str | None:
        """Return the id of the quirk that allows another output in `aspect` of `case`, or None."""
        if self.layer == "tokenizer-2.0":
            return None
        if self.second is not None and self.layer != "tokenizer-1.0":
            engine = self._load_in_second(self.second, document, side_files)
            if isinstance(engine, Failure):
                return "quirk-folder-one-sided-refusals"
            second = to_expected_output(send_case(engine, case))
            if not second or self.select_graded_outputs(document, second) != case.expected:
                return ORACLES_DISAGREE
        if not document and isinstance(request := to_request(case), Chat):
            return find_template_quirk(side_files[TEMPLATE_FILE], request)
        return find_covering_quirk(Tokenizer(parse_tokenizer(document)), case, aspect)

    def _load_in_second(
        self, session: EngineSession, document: Json, side_files: Json
    ) -> Engine | Failure:
        """Return the engine of the second oracle's `session` for the config, loading it once."""
        files = serialize_files(document, side_files)
        if self._second_load is None or self._second_load[0] != files:
            self._second_load = files, _load_oracle(session, document, files)
        return self._second_load[1]


def _load_oracle(session: EngineSession, document: Json, files: VectorFiles) -> Engine | Failure:
    """Load `files` in the oracle's `session`, and return a caching engine or the load failure."""
    engine = session.load_target(to_directory(files))
    if isinstance(engine, Failure):
        return engine
    return CachingEngine(_UndefinedAwareOracle(engine, document))


@contextlib.contextmanager
def start_oracles(layer: Layer, against: str | None = None) -> Iterator[FuzzOracles]:
    """Start the oracles of `layer`, or only the library `against`."""
    names = [against] if against else ORACLES[layer][:2]
    with contextlib.ExitStack() as sessions:
        first, *others = (sessions.enter_context(start_session(name)) for name in names)
        check_layer(first, layer)
        yield FuzzOracles(first, layer, others[0] if others else None)


def check_layer(session: EngineSession, layer: Layer) -> None:
    """Raise TokspecError unless the adapter of `session` declares support for `layer`."""
    if not session.hello.reads_layer(layer):
        raise TokspecError(
            f"adapter {session.hello.name} does not support the layer `{layer}`: "
            "its `hello` response does not list it in `layers`"
        )
