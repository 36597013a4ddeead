"""Detect a loader's capabilities, which are those of the tokenizers that it returns."""

from collections.abc import Sequence
from typing import get_args

from tokspec.certification.recording import send_case, to_directory
from tokspec.certification.vectors import ChatCase, EncodeCase, Layer, VectorGroup
from tokspec.engines.protocol import Failure, Ok
from tokspec.engines.session import EngineSession
from tokspec.errors import TokspecError

_MAX_INCOMPLETE_REQUESTS = 3  # each costs a restart, and perhaps a whole timeout


def detect_capabilities(session: EngineSession, groups: Sequence[VectorGroup]) -> None:
    """Set `session.hello` from the first of `groups` on which the loader returns a result.

    Raises TokspecError if it loads none of them, as when its library cannot be imported.
    """
    first_failure, has_loaded, incomplete_count = None, False, 0
    for group in sorted(groups, key=lambda group: get_args(Layer).index(group.layer)):
        case = next((c for c in group.cases if isinstance(c, EncodeCase | ChatCase)), None)
        if case is None:
            continue
        engine = session.load_target(to_directory(group.files), is_graded=True)
        if isinstance(engine, Failure):
            first_failure = first_failure or engine
        else:
            has_loaded = True
            session.repeat_handshake()  # for the tokenizer's methods
        reply = send_case(engine, case)
        if isinstance(reply, Ok):
            session.repeat_handshake()  # for the outputs that `encode` returned
            return
        incomplete_count += reply.is_incomplete
        if incomplete_count == _MAX_INCOMPLETE_REQUESTS:
            break
    if first_failure and not has_loaded:
        message = f"the loader did not load any tokenizer. Its first error: {first_failure.message}"
        raise TokspecError(message) from first_failure.exception
