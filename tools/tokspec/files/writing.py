"""Replace a directory's files atomically: all of them, or none."""

import contextlib
import os
import re
import shutil
import signal
import stat
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from tokspec.errors import TokspecError
from tokspec.files.families import TEMPLATE_DIRECTORY

_TERMINATION_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_TEMPORARY_NAME = re.compile(r"\.tokspec-(?P<run_id>[0-9a-f]{32})(?:\.lock|-.+\.(?:new|old))")


class FileChange(msgspec.Struct, frozen=True):
    path: Path
    old: bytes | None  # None for a new file
    new: bytes


def write_changes(changes: Sequence[FileChange]) -> None:
    """Write `changes` to temporary files, then rename them all, with rollback on failure.

    A symlink is replaced, never followed, so a shared blob in the hub cache is unchanged.
    """
    run_id = uuid.uuid4().hex
    try:
        with _defer_signals(), contextlib.ExitStack() as locks:
            for directory in {change.path.parent for change in changes}:
                locks.enter_context(_hold_lock(directory / f".tokspec-{run_id}.lock"))
            _replace_files(changes, run_id)
    except OSError as error:
        raise TokspecError(f"cannot write the fixed files: {error}") from None


def remove_abandoned_files(directory: Path) -> list[Path]:
    """Remove the temporary files of each `write_changes` in `directory` whose process was killed.

    If it had replaced only some of its files, their originals are kept as `NAME.ID.orig`.
    Returns those backups, for the caller to report. The files of a live run are not touched.
    """
    paths_by_run = defaultdict[str, list[Path]](list)
    backups: list[Path] = []
    try:
        for parent in (directory, directory / TEMPLATE_DIRECTORY):
            if parent == directory or not parent.is_symlink():
                for path in sorted(parent.glob(".tokspec-*")):
                    if (match := _TEMPORARY_NAME.fullmatch(path.name)) and not path.is_dir():
                        paths_by_run[match["run_id"]].append(path)
        for run_id, paths in paths_by_run.items():
            if not any(_is_locked(path.with_name(f".tokspec-{run_id}.lock")) for path in paths):
                backups += _remove_run_files(run_id, paths)
    except OSError as error:
        raise TokspecError(f"cannot remove the files of an interrupted fix: {error}") from None
    return backups


def _replace_files(changes: Sequence[FileChange], run_id: str) -> None:
    """Stage and apply `changes`. If the rollback fails, keep the backups of the originals."""
    with contextlib.ExitStack() as temporaries:
        staged = [_stage_change(change, run_id, temporaries) for change in changes]
        replaced: list[tuple[Path, Path | None]] = []
        try:
            for change, (new, old) in zip(changes, staged, strict=True):
                new.replace(change.path)
                replaced.append((change.path, old))
        except BaseException:
            cleanup = temporaries.pop_all()
            for path, old in replaced:
                if old is None:
                    path.unlink()
                else:
                    old.replace(path)
            cleanup.close()
            raise


def _remove_run_files(run_id: str, paths: Sequence[Path]) -> list[Path]:
    """Delete a killed write's temporary `paths`. Return the originals kept as backups."""
    paths = [path for path in paths if os.path.lexists(path)]  # the run may just have ended
    is_partial = any(path.suffix == ".new" for path in paths)
    backups = []
    # The originals go first, so that a second kill cannot make a partial run look complete.
    for path in sorted(paths, key=lambda path: path.suffix != ".old"):
        if path.suffix == ".old":
            name = path.stem.removeprefix(f".tokspec-{run_id}-")
            is_replaced = path.with_suffix(".new") not in paths
            if (is_partial and is_replaced) or not (path.parent / name).exists():
                backups.append(path.rename(path.with_name(f"{name}.{run_id[:8]}.orig")))
        path.unlink(missing_ok=True)
    return backups


@contextlib.contextmanager
def _hold_lock(path: Path) -> Iterator[None]:
    """Hold a file lock on `path`. The operating system releases it if the process is killed."""
    from filelock import FileLock  # slow to import, and most runs write nothing

    lock = FileLock(path)
    try:
        with contextlib.suppress(NotImplementedError):  # a file system without locks
            lock.acquire()
        yield
    finally:
        lock.release()
        path.unlink(missing_ok=True)


def _is_locked(path: Path) -> bool:
    """Return whether the lock file `path` is held, or its state cannot be determined."""
    from filelock import FileLock

    if path.is_symlink() or not path.is_file():  # acquiring would truncate a link's target
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except (OSError, NotImplementedError):  # held, or its state cannot be determined
        return True


def reject_hub_cache(directory: Path, hint: str) -> None:
    """Raise `TokspecError` with `hint` if `directory` is in the hub cache."""
    directory = directory.resolve()
    for ancestor in (directory, *directory.parents):
        if ancestor.name in ("snapshots", "blobs") and "--" in ancestor.parent.name:
            raise TokspecError(
                f"{directory} is in the hub cache, which must mirror the hub. {hint}"
            )


@contextlib.contextmanager
def _defer_signals() -> Iterator[None]:
    """Defer termination signals until the block ends. This works only in the main thread."""
    pending_signals: list[int] = []

    def record_signal(number: int, _frame: object) -> None:
        pending_signals.append(number)

    try:
        with contextlib.ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                for signal_number in (
                    s
                    for s in signal.Signals
                    if s.name in _TERMINATION_SIGNALS and signal.getsignal(s) is not None
                ):
                    handlers.callback(
                        signal.signal, signal_number, signal.signal(signal_number, record_signal)
                    )
            yield
    finally:
        for number in pending_signals:
            signal.raise_signal(number)


def _copy_owner(source: Path, path: Path) -> None:
    """Copy the owner of `source` to `path`.

    Without root privileges only the group is copied, and only if the user belongs to it.
    """
    if hasattr(os, "chown"):
        status = source.stat()
        with contextlib.suppress(OSError):
            os.chown(
                path,
                status.st_uid if os.geteuid() == 0 else -1,
                status.st_gid,
                follow_symlinks=False,
            )


def _stage_change(
    change: FileChange, run_id: str, temporaries: contextlib.ExitStack
) -> tuple[Path, Path | None]:
    """Write the new file and a backup for `change`. `temporaries` deletes both on exit."""
    path = change.path
    if (path.read_bytes() if os.path.lexists(path) else None) != change.old:
        raise TokspecError(f"{path} changed while tokspec was working, so nothing was written")
    # Check the mode: root may write any file, and a rename checks only the directory.
    if change.old is not None and not path.stat().st_mode & stat.S_IWUSR:
        raise TokspecError(f"{path} is read-only, so nothing was written. Allow it with chmod u+w")
    new, old = (
        path.with_name(f".tokspec-{run_id}-{path.name}.{suffix}") for suffix in ("new", "old")
    )
    for temporary in (new, old):
        temporaries.callback(temporary.unlink, missing_ok=True)
    with new.open("xb") as file:
        _copy_owner(path.parent if change.old is None else path, new)
        if change.old is not None:
            shutil.copymode(path, new)
        file.write(change.new)
        file.flush()
        os.fsync(file.fileno())
    if change.old is None:
        return new, None
    shutil.copy2(path, old, follow_symlinks=False)
    _copy_owner(path, old)
    return new, old
