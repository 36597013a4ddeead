"""`CommandResult`: the text, the JSON and the exit status of every command."""

from typing import Any

import click
import msgspec

from tokspec.errors import EXIT_COULD_NOT_RUN, CheckFailed, TokspecError


class CommandResult:
    """Mixin for a `msgspec.Struct` whose fields are the keys of a command's JSON output.

    The fields are declared in a base struct that the formatter imports. The result class combines
    that struct with this mixin and imports the formatter, so that neither imports the other back.
    """

    __slots__ = ()

    def get_error(self) -> str | None:
        """Return why the check did not finish, or None if it did."""
        raise NotImplementedError

    def has_failed(self) -> bool:
        """Return whether the part of the check that finished found a fault."""
        raise NotImplementedError

    def format_text(self) -> str:
        """Return the command's text output, with terminal styles."""
        raise NotImplementedError

    @property
    def exit_status(self) -> int:
        """A check that did not finish is status 2, whatever the rest of it found."""
        return EXIT_COULD_NOT_RUN if self.get_error() else int(self.has_failed())

    def __str__(self) -> str:
        return click.unstyle(self.format_text())

    def to_dict(self) -> dict[str, Any]:
        """Return the result as `--format json` gives it."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields

    def raise_for_failure(self) -> None:
        """Raise TokspecError where the command exits 2, and CheckFailed where it exits 1."""
        if error := self.get_error():
            text = str(self)
            raise TokspecError(text if error in text else f"{error}\n\n{text}".strip())
        if self.has_failed():
            raise CheckFailed(str(self))
