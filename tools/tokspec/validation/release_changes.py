"""Differences between transformers releases in aspects other than ids, which verdicts omit."""

import itertools
import shlex
from collections.abc import Iterator, Sequence

from tokspec.files.targets import ModelDirectory, Target
from tokspec.formatting import escape_text, truncate_message
from tokspec.readers.reader_id import ReaderId
from tokspec.readers.registry import RECORDED_TRANSFORMERS
from tokspec.validation.report import ReleaseChange


def iter_release_changes(target: Target, readers: Sequence[str]) -> Iterator[ReleaseChange]:
    """Yield the differences between consecutive releases in `readers` that load `target`."""
    releases = [reader for reader in RECORDED_TRANSFORMERS if reader in readers]
    if not isinstance(target, ModelDirectory) or len(releases) < 2:
        return
    from tokspec.readers.transformers import predict_outcome
    from tokspec.tokenizer.model_files import ModelFiles
    from tokspec.validation.rules.directory.aspects import find_aspect_differences

    outcomes = (predict_outcome(ModelFiles(target), reader) for reader in releases)
    for old, new in itertools.pairwise(item for item in outcomes if item.has_ids):
        old_version, new_version = (ReaderId.parse(item.reader).version for item in (old, new))
        for aspect, (subject, values) in find_aspect_differences(old, new).items():
            before, after = (
                "unset" if item is None else truncate_message(str(item)) for item in values
            )
            message = (
                f"{subject} is {before} in transformers {old_version}, and {after} in {new_version}"
            )
            yield ReleaseChange(aspect, old.reader, new.reader, escape_text(message))


def format_upgrade_command(label: str, changes: Sequence[ReleaseChange]) -> str | None:
    """Return the `tokspec upgrade` command that spans the releases in `changes`, or None."""
    if not changes:
        return None
    path = f"./{label}" if label.startswith("-") else label
    return shlex.join(
        ["tokspec", "upgrade", path, "--from", changes[0].old, "--to", changes[-1].new]
    )
