"""A row for each command that reads no model. A builder takes the scratch directory."""

from collections.abc import Callable
from pathlib import Path

from scripts.verify.benchmarks.commands import build_tokspec_command, install_readers
from scripts.verify.benchmarks.measurement import Row
from tokspec.readers.registry import TOKENIZERS_ORACLE


def build_certify_row(_: Path) -> Row:
    install_readers("tokenizers")
    work = build_tokspec_command("`certify tokenizers`, every vector", "certify", "tokenizers")
    return Row(work, target="10 s", is_long=True)


def build_fuzz_generate_row(scratch: Path) -> Row:
    options = ("--family", "tokenizer", "--count", "1000", "--seed", "1")
    label = "`fuzz generate`, 1,000 tokenizers"
    work = build_tokspec_command(label, "fuzz", "generate", *options, "--out", scratch / "fuzz")
    return Row(work, target="60 s", is_long=True, output_directory=scratch / "fuzz")


def build_fuzz_run_row(scratch: Path) -> Row:
    install_readers(TOKENIZERS_ORACLE)
    options = ("--max-examples", "100", "--out", scratch / "findings")
    label = "`fuzz run reference`, 100 tokenizers"
    return Row(build_tokspec_command(label, "fuzz", "run", "reference", *options), is_long=True)


def build_report_row(scratch: Path) -> Row:
    work = build_tokspec_command("`report --html`", "report", "--html", scratch / "page")
    return Row(work, is_long=True)


def build_export_row(scratch: Path) -> Row:
    work = build_tokspec_command("`export suite`", "export", "suite", scratch / "suite")
    return Row(work, is_long=True)


def build_explain_row(_: Path) -> Row:
    return Row(build_tokspec_command("`explain`", "explain", "unreachable-vocab"))


SUITE_ROWS: dict[str, Callable[[Path], Row]] = {
    "certify": build_certify_row,
    "fuzz-generate": build_fuzz_generate_row,
    "fuzz-run": build_fuzz_run_row,
    "report": build_report_row,
    "export": build_export_row,
    "explain": build_explain_row,
}
