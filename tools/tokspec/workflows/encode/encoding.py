"""`encode`: run the reference on one text or one chat."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.families import FileFamily, detect_family_by_name
from tokspec.files.opening import open_target
from tokspec.reference import (
    ReferenceLimitError,
    SpecifiedError,
    Tokenizer,
    UndefinedBehaviorError,
    create_tokenizer,
)
from tokspec.results import CommandResult
from tokspec.tokenizer import ParseError, parse_exactly
from tokspec.workflows.encode.chat import ChatRenderError, iter_chat_lines
from tokspec.workflows.encode.text import iter_text_lines


class EncodeResult(msgspec.Struct, CommandResult, frozen=True):
    """`lines` are the output of the stages that ran before any `failure` or `error`."""

    lines: list[str]
    failure: str | None = None  # how the tokenizer or the template fails on the input
    error: str | None = None  # the limit that was exceeded

    def get_error(self) -> str | None:
        return self.error

    def has_failed(self) -> bool:
        return self.failure is not None

    def format_text(self) -> str:
        return "\n".join(self.lines)


def encode_text(
    target: str, text: str, pair: str | None, add_special_tokens: bool, trace: bool
) -> EncodeResult:
    """Encode with the tokenizer.json of `target`. Raises TokspecError if that does not load."""
    if any("\ud800" <= char <= "\udfff" for char in text + (pair or "")):
        raise TokspecError("the text is not valid UTF-8")
    tokenizer = _load_tokenizer(target)
    return _collect_lines(iter_text_lines(tokenizer, text, pair, add_special_tokens, trace))


def encode_chat(target: str, chat_path: Path, reader: str | None) -> EncodeResult:
    """Render the chat in `chat_path` as the transformers release `reader` does, and encode it."""
    return _collect_lines(iter_chat_lines(target, chat_path, reader))


def _collect_lines(output: Iterable[str]) -> EncodeResult:
    """Consume `output`, and return its lines with the failure or limit that ended it, if any."""
    lines: list[str] = []
    try:
        for line in output:
            lines.append(line)
    except ChatRenderError as error:
        return EncodeResult(lines, f"the chat template fails on this chat: {error}")
    except (SpecifiedError, UndefinedBehaviorError) as error:
        verdict = "fails" if isinstance(error, SpecifiedError) else "has no defined result"
        return EncodeResult(lines, f"the tokenizer {verdict} on this text: {error}")
    except (ReferenceLimitError, IncompleteCheckError) as error:
        return EncodeResult(lines, error=str(error))
    return EncodeResult(lines)


def _load_tokenizer(target: str) -> Tokenizer:
    """Build the reference tokenizer from the tokenizer.json of `target`, or raise TokspecError."""
    family = detect_family_by_name(Path(target).name) or FileFamily.TOKENIZER  # for a single file
    document = open_target(target, family).get("tokenizer.json")
    if document is None:
        raise TokspecError(f"{target} has no tokenizer.json, which `encode` requires")
    try:
        file = parse_exactly(document.data)
    except ParseError as error:
        reason = document.problem.detail if document.problem else error
        raise TokspecError(
            f"{document.name} does not load: {reason}\nRun `tokspec validate` for details"
        ) from None
    return create_tokenizer(file)
