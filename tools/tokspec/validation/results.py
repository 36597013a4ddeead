"""`Result`: the report on one target, with its text and its exit status."""

from tokspec.errors import CheckFailed
from tokspec.results import CommandResult
from tokspec.validation.report import Evidence, Finding, TargetReport
from tokspec.validation.rule import Severity
from tokspec.validation.text import format_result, format_result_error

__all__ = ["Evidence", "Finding", "Result"]


class Result(TargetReport, CommandResult, frozen=True, kw_only=True):
    """The result of validating one target. With an `error`, the check did not finish."""

    def get_error(self) -> str | None:
        """Return why validation did not finish, with the target's name, or None if it finished."""
        return format_result_error(self)

    def has_failed(self) -> bool:
        """Return whether `findings` has an error, or validation did not finish."""
        return bool(self.error or self.count(Severity.ERROR))

    def format_text(self) -> str:
        """Return the terminal report that `tokspec validate` prints, without notes."""
        return format_result(self, [], show_notes=False)

    def raise_for_failure(self, *, strict: bool = False) -> None:
        """Raise where the command would not exit 0. With `strict`, a warning fails too."""
        super().raise_for_failure()
        if strict and self.count(Severity.WARNING):
            raise CheckFailed(str(self))
