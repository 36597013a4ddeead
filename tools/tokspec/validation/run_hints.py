"""Suggest a `--run` command for readers whose verdict cannot be predicted."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from tokspec.errors import TokspecError
from tokspec.files.opening import has_tokenizer_files
from tokspec.files.targets import GgufFile, ModelDirectory, SingleFile, Target
from tokspec.formatting import escape_text
from tokspec.readers.families import FAMILIES, find_family, is_modeled
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import RECORDED
from tokspec.validation.rule import Verdict


def suggest_run_command(
    target: Target, directory: str, verdicts: Mapping[str, Verdict]
) -> str | None:
    """Return the command that resolves the `unknown` values in `verdicts`, or None.

    Readers that need custom code are omitted, because such code is never run.
    """
    is_adapter_only = isinstance(target, ModelDirectory) and not has_tokenizer_files(target.names)
    if is_adapter_only or isinstance(target, GgufFile):
        return None
    unknown = [reader for reader, verdict in verdicts.items() if verdict is Verdict.UNKNOWN]
    label = target.label
    for family in FAMILIES:
        if set(unknown).isdisjoint(family.recorded_readers):
            continue
        if family.needs_custom_code(target):
            unknown = [reader for reader in unknown if reader not in family.recorded_readers]
        if family.input_kind == "directory" and isinstance(target, SingleFile):
            label = directory
    return _format_run_command([label], unknown) if unknown else None


def reject_unrecorded_readers(readers: Sequence[str], targets: Sequence[str], *flags: str) -> None:
    """Raise TokspecError if one of `readers` can be run but cannot be predicted."""
    for name in readers:
        reader = ReaderId.parse(name)
        if (family := find_family(reader)) is None or is_modeled(name):
            continue
        is_gguf = family.input_kind == "gguf"
        choices = family.recorded_readers if is_gguf else RECORDED
        command = _format_run_command(targets, [reader.library] if is_gguf else readers, *flags)
        raise TokspecError(
            f"{escape_text(name)} is not a modelled reader. Choose from: {', '.join(choices)}.\n"
            f"Or run the real library: {escape_text(command)}"
        )


def _format_run_command(targets: Sequence[str], readers: Iterable[str], *flags: str) -> str:
    paths = (f"./{label}" if label.startswith("-") else label for label in targets or ["TARGET"])
    return shlex.join(
        ["tokspec", "validate", *paths, *flags, "--run", "--reader", ",".join(readers)]
    )
