"""`Comparison`, the result of `diff`."""

from tokspec.results import CommandResult
from tokspec.workflows.diff.report import DiffReport
from tokspec.workflows.diff.text import iter_report_lines


class Comparison(DiffReport, CommandResult, frozen=True, kw_only=True):
    """What changed between two tokenizers. The fields are the keys of the JSON output."""

    @property
    def differs(self) -> bool:
        """Whether a library behaves or loads differently, or GGUF data differs significantly."""
        verdicts = {reader.verdict for reader in self.readers.values()}
        return self.files_differ or bool(verdicts & {"differs", "load-changed"})

    def get_error(self) -> str | None:
        return self.error

    def has_failed(self) -> bool:
        return self.differs

    def format_text(self) -> str:
        return "\n".join(iter_report_lines(self))
