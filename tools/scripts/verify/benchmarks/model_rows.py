"""A row for each command that reads a model, measured on each model.

A builder takes the model's directory. `target` holds for Qwen3.
"""

from collections.abc import Callable
from pathlib import Path

from scripts.verify.benchmarks.commands import (
    build_from_file_command,
    build_from_pretrained_command,
    build_tokspec_command,
    build_validate_command,
    install_readers,
)
from scripts.verify.benchmarks.measurement import Row
from scripts.verify.benchmarks.models import create_fine_tune
from tokspec.readers.registry import TOKENIZERS, TOKENIZERS_ORACLE, TRANSFORMERS

FINE_TUNE_COUNT = 30
_VERDICT_STATUSES = (0, 1)  # the check finished; its verdict depends on the model


def build_fine_tunes_row(directory: Path) -> Row:
    fine_tunes = [create_fine_tune(directory, index) for index in range(FINE_TUNE_COUNT)]
    label = f"`validate --jobs 1`, {FINE_TUNE_COUNT} fine-tunes"
    work = build_validate_command(label, "--jobs", "1", *fine_tunes, statuses=_VERDICT_STATUSES)
    return Row(work, build_from_pretrained_command(*fine_tunes), "0.25x time", is_long=True)


def build_validate_row(directory: Path) -> Row:
    work = build_validate_command("`validate`", directory, statuses=_VERDICT_STATUSES)
    return Row(work, build_from_pretrained_command(directory), "0.4x time")


def build_validate_file_row(directory: Path) -> Row:
    path = directory / "tokenizer.json"
    work = build_validate_command("`validate tokenizer.json`", path, statuses=_VERDICT_STATUSES)
    return Row(work, build_from_file_command(path), "1.0x time")


def build_validate_base_row(directory: Path) -> Row:
    arguments = (create_fine_tune(directory, 0), "--base", directory)
    work = build_validate_command("`validate --base`", *arguments, statuses=_VERDICT_STATUSES)
    return Row(work, build_from_pretrained_command(directory), "0.6x time")


def build_compat_row(directory: Path) -> Row:
    work = build_tokspec_command("`compat`", "compat", directory)
    return Row(work, build_from_pretrained_command(directory), "0.5x time")


def build_validate_run_row(directory: Path) -> Row:
    install_readers(*TOKENIZERS, *TRANSFORMERS)
    label = "`validate --run`"
    work = build_validate_command(label, "--run", directory, statuses=_VERDICT_STATUSES)
    return Row(work, build_from_pretrained_command(directory), "3.5x time", is_long=True)


def build_diff_row(directory: Path) -> Row:
    install_readers(TOKENIZERS_ORACLE, *TRANSFORMERS)
    arguments = ("diff", directory, create_fine_tune(directory, 0))
    work = build_tokspec_command("`diff`, one added token", *arguments, statuses=(1,))
    return Row(work, build_from_pretrained_command(directory), "3.5x time", is_long=True)


def build_certify_tokenizer_row(directory: Path) -> Row:
    install_readers("tokenizers", TOKENIZERS_ORACLE)
    arguments = ("certify", "tokenizers", "--tokenizer", directory)
    label = "`certify tokenizers --tokenizer`"
    work = build_tokspec_command(label, *arguments, statuses=_VERDICT_STATUSES)
    return Row(work, build_from_pretrained_command(directory), "4.5x time", is_long=True)


def build_upgrade_row(directory: Path) -> Row:
    install_readers(TOKENIZERS_ORACLE, *TRANSFORMERS)
    arguments = ("upgrade", "--from", TRANSFORMERS[0], "--to", TRANSFORMERS[-1], directory)
    work = build_tokspec_command("`upgrade`", *arguments, statuses=_VERDICT_STATUSES)
    return Row(work, build_from_pretrained_command(directory), is_long=True)


def build_encode_row(directory: Path) -> Row:
    work = build_tokspec_command("`encode`", "encode", directory, "Hello, world!")
    return Row(work, build_from_pretrained_command(directory))


MODEL_ROWS: dict[str, Callable[[Path], Row]] = {
    "fine-tunes": build_fine_tunes_row,
    "validate": build_validate_row,
    "validate-file": build_validate_file_row,
    "validate-base": build_validate_base_row,
    "compat": build_compat_row,
    "validate-run": build_validate_run_row,
    "diff": build_diff_row,
    "certify-tokenizer": build_certify_tokenizer_row,
    "upgrade": build_upgrade_row,
    "encode": build_encode_row,
}
