"""A running adapter, and the one function through which every command loads a target in it."""

import contextlib
import dataclasses
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from tokspec.engines.connection import AdapterConnection, Connection
from tokspec.engines.engine import Engine, IncompleteRequestError
from tokspec.engines.launch import build_launch_config
from tokspec.engines.offsets import convert_to_code_points
from tokspec.engines.protocol import (
    HELLO_MESSAGE,
    EncodeResponse,
    Failure,
    HelloResponse,
    LoadResponse,
    Ok,
    address_message,
    serialize_message,
)
from tokspec.engines.requests import AnyRequest, Encode, EncodeWords, Reply, RoundTripBatch
from tokspec.errors import TokspecError
from tokspec.files.gguf import provide_local_path
from tokspec.files.targets import Target
from tokspec.formatting import quote_text, truncate_message
from tokspec.readers.families import (
    LLAMA_CPP_FAMILY,
    TOKENIZERS_FAMILY,
    TRANSFORMERS_FAMILY,
    LoadArguments,
)
from tokspec.readers.reader_id import ReaderId
from tokspec.termination import unwind_on_termination

DEFAULT_TIMEOUT = 30.0
# For a load and for a batch of corpus texts: converting a large SentencePiece model takes most of
# a minute.
DEFAULT_LOAD_TIMEOUT = 120.0
_MAX_REQUEST_EXCERPT = 80


@dataclasses.dataclass(frozen=True)
class InMemoryDirectory:
    """Files that exist only in memory, such as a vector's, or a candidate repair."""

    files: Mapping[str, str | bytes]
    name: str | None = None  # the argument of `from_pretrained`


class LoadOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    """How the user's code loads a directory, where that is not a plain AutoTokenizer call."""

    class_name: str | None = None
    arguments: dict[str, Any] = {}  # keyword arguments of `from_pretrained`


class StaleEngineError(RuntimeError):
    """An engine was used after its session had loaded another target. This is a tokspec bug."""


@dataclasses.dataclass
class _Slot:
    """The state of one of an adapter's slots, which holds one target at a time."""

    load_count: int = 0
    temporary_files: contextlib.ExitStack = dataclasses.field(default_factory=contextlib.ExitStack)


class EngineSession:
    """A running adapter, for one thread at a time. Get one from `start_session`."""

    def __init__(
        self,
        connection: Connection,
        scratch_directory: Path,
        timeout: float | None,
        restarts_if_leaking: bool,
    ) -> None:
        """Start the adapter process of `connection`, and store its handshake in `hello`."""
        self._connection = connection
        self._scratch_directory = scratch_directory
        self._timeout = timeout or DEFAULT_TIMEOUT
        self._load_timeout = timeout or DEFAULT_LOAD_TIMEOUT
        self._restarts_if_leaking = restarts_if_leaking
        self._slots = defaultdict[int, _Slot](_Slot)
        self.hello: HelloResponse = connection.connect(self._timeout)

    @property
    def label(self) -> str:
        """NAME@VERSION, as the adapter reports them."""
        return str(ReaderId.from_hello(self.hello))

    def repeat_handshake(self) -> None:
        """Update `hello`. The adapter of a loader describes the last tokenizer that it loaded."""
        reply = self._connection.send_message(HELLO_MESSAGE, HelloResponse, self._timeout)
        if isinstance(reply, Failure):
            raise TokspecError(f"cannot describe the loader: {reply.message}") from reply.exception
        self.hello = reply.value

    def load_target(
        self,
        target: Target | InMemoryDirectory,
        *,
        is_graded: bool = False,
        options: LoadOptions | None = None,
        slot: int = 0,
    ) -> "AdapterEngine | Failure":
        """Load `target` in place of the current one. A Failure means that the library rejects it.

        A timeout or the death of the process raises IncompleteRequestError, here and in the
        engine's requests. With `is_graded` the library itself is under test, so these are results,
        and are returned as failures. An adapter with the capability `slots` holds a target in each
        `slot`, and any other has only slot 0.
        """
        state = self._slots[slot]
        state.load_count += 1
        self._connection.load_messages.pop(slot, None)
        if self._restarts_if_leaking:
            self._connection.close_if_leaking()
        state.temporary_files.close()
        arguments = self._get_load_arguments(target)
        path = self._prepare_path(arguments, state.temporary_files)
        message: dict[str, Any] = {"op": "load", "path": str(path.absolute())}
        if arguments.name and self.hello.has_capability("names"):
            message["name"] = arguments.name
        if arguments.hub_tags is not None and self.hello.has_capability("hub_tags"):
            message["hub_tags"] = list(arguments.hub_tags)
        if options:
            if not self.hello.has_capability("load_options"):
                raise TokspecError(f"{self.label} takes no load arguments or class name")
            message |= msgspec.to_builtins(options)
        serialized = address_message(serialize_message(message), slot)
        reply = self._connection.send_message(serialized, LoadResponse, self._load_timeout)
        if isinstance(reply, Ok):
            self._connection.load_messages[slot] = serialized
            return AdapterEngine(self, slot, state.load_count, is_graded)
        if reply.is_incomplete and not is_graded:
            raise self._create_incomplete_error("loading the tokenizer", reply)
        if isinstance(arguments.source, Mapping):  # the same files give the same message every run
            return dataclasses.replace(reply, message=reply.message.replace(str(path), "FOLDER"))
        return reply

    def unload_target(self) -> None:
        """Free the tokenizer's memory. Any `load` drops the previous one, even one that fails."""
        self.load_target(InMemoryDirectory({}), is_graded=True)

    def restart_process(self) -> None:
        """Kill the process. The next request starts a new one, with the same targets."""
        self._connection.close(graceful=False)

    def close(self) -> None:
        self._connection.close(graceful=True)
        for state in self._slots.values():
            state.temporary_files.close()

    def _get_load_arguments(self, target: Target | InMemoryDirectory) -> LoadArguments:
        """Return the files or directory of `target` to pass to this adapter's `load`.

        A library in no family gets what the family that reads the same layer gets.
        """
        if isinstance(target, InMemoryDirectory):
            return LoadArguments(target.files, target.name)
        if LLAMA_CPP_FAMILY.supports(target):
            return LLAMA_CPP_FAMILY.get_load_arguments(target)
        if TOKENIZERS_FAMILY.supports(target) and not self.hello.reads_layer("folder"):
            return TOKENIZERS_FAMILY.get_load_arguments(target)
        return TRANSFORMERS_FAMILY.get_load_arguments(target)

    def _prepare_path(
        self, arguments: LoadArguments, temporary_files: contextlib.ExitStack
    ) -> Path:
        """Return the local path of `arguments.source`, valid until `temporary_files` is closed."""
        if isinstance(source := arguments.source, Path):
            return source
        if not isinstance(source, Mapping):
            return temporary_files.enter_context(provide_local_path(source))
        # The path is new each time, since libraries cache by path.
        temporary = tempfile.TemporaryDirectory(
            dir=self._scratch_directory, ignore_cleanup_errors=True
        )
        directory = Path(temporary_files.enter_context(temporary))
        write_files(directory, source)
        return directory

    def _send_request(
        self, request: AnyRequest, slot: int, load_count: int, is_graded: bool
    ) -> Reply:
        """Send `request` to the tokenizer of load number `load_count` in `slot`."""
        if load_count != self._slots[slot].load_count:
            raise StaleEngineError(f"{self.label} has replaced this engine's target with another")
        for capability in request.iter_required_capabilities():
            if not self.hello.has_capability(capability):
                reason = f"the adapter does not offer {capability}"
                return Failure("unsupported", reason, capability)
        timeout = self._load_timeout if isinstance(request, RoundTripBatch) else self._timeout
        message = address_message(request.serialized, slot)
        reply = self._connection.send_message(message, request.get_response_type(), timeout)
        if isinstance(reply, Failure):
            if reply.is_incomplete and not is_graded:
                raise self._create_incomplete_error(_describe_request(request), reply)
            return reply
        if isinstance(request, Encode | EncodeWords) and reply.value.offsets:
            return Ok(self._convert_offsets(request, reply.value))
        return reply

    def _convert_offsets(
        self, request: Encode | EncodeWords, response: EncodeResponse
    ) -> EncodeResponse:
        """Return `response` with its offsets in code points."""
        if isinstance(request, EncodeWords):
            texts = [*request.words, *(request.pair or ())]
        else:
            texts = [request.text] if request.pair is None else [request.text, request.pair]
        unit = self.hello.offset_unit or "codepoint"
        offsets = convert_to_code_points(response.offsets or [], unit, texts)
        return msgspec.structs.replace(response, offsets=offsets)

    def _create_incomplete_error(self, action: str, failure: Failure) -> IncompleteRequestError:
        event = "timed out" if failure.kind == "timeout" else "crashed"
        return IncompleteRequestError(f"{self.label} {event} on {action}: {failure.message}")


class AdapterEngine(Engine):
    """The target that `session` loaded. It raises StaleEngineError once that is replaced."""

    def __init__(self, session: EngineSession, slot: int, load_count: int, is_graded: bool) -> None:
        self.session = session
        self._slot = slot
        self._load_count = load_count
        self._is_graded = is_graded

    def _execute_request(self, request: AnyRequest) -> Reply:
        return self.session._send_request(request, self._slot, self._load_count, self._is_graded)


@contextlib.contextmanager
def start_session(
    impl: str | None = None,
    *,
    command: str | Sequence[str] | None = None,
    loader: str | None = None,
    python: str | Path | None = None,
    timeout: float | None = None,
    restarts_if_leaking: bool = False,
) -> Iterator[EngineSession]:
    """Run the bundled adapter `impl`, any adapter `command`, or the `loader` MODULE:FUNCTION.

    `impl` is installed if needed. `timeout` replaces both default timeouts. Raises TokspecError if
    the adapter does not start.
    """
    launch = build_launch_config(impl, command, python, loader)
    with open_session(partial(AdapterConnection, launch), timeout, restarts_if_leaking) as session:
        yield session


@contextlib.contextmanager
def open_session(
    create_connection: Callable[[Path], Connection],
    timeout: float | None = None,
    restarts_if_leaking: bool = False,
) -> Iterator[EngineSession]:
    """Run a session on a new connection. `create_connection` receives the scratch directory."""
    with (
        unwind_on_termination(),
        tempfile.TemporaryDirectory(prefix="tokspec-", ignore_cleanup_errors=True) as scratch,
    ):
        connection = create_connection(Path(scratch))
        try:
            session = EngineSession(connection, Path(scratch), timeout, restarts_if_leaking)
            yield session
            session.close()
        finally:
            connection.close(graceful=False)


def write_files(directory: Path, files: Mapping[str, str | bytes]) -> None:
    """Write `files` into `directory` byte for byte. Their names are untrusted."""
    for name, content in files.items():
        windows_path = PureWindowsPath(name)  # recognizes both separators, and drives
        parts = windows_path.parts
        if windows_path.anchor or ".." in parts or not parts or "\0" in name:
            raise TokspecError(
                f"the file name {quote_text(name)} is not a path inside its directory"
            )
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)


def _describe_request(request: AnyRequest) -> str:
    """Return the `op` of `request` and the start of its input, which is its first field."""
    op, *values = request.to_message().values()
    if not values or not isinstance(values[0], Sequence):
        return f"`{op}`"
    excerpt = truncate_message(repr(values[0][:_MAX_REQUEST_EXCERPT]), _MAX_REQUEST_EXCERPT)
    return f"`{op}` of {excerpt}"
