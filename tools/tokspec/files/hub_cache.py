"""The hub cache that tokspec shares with other programs.

tokspec adds files to `snapshots/COMMIT` and never writes `refs`, which decides what other programs
load offline. It records the commit of each revision that it fetched in `tokspec-refs` instead.
"""

import contextlib
import re
import uuid
from pathlib import Path
from urllib.parse import quote

from huggingface_hub import constants, errors
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from tokspec.errors import IncompleteCheckError, TokspecError

COMMIT_HASH = re.compile(r"[0-9a-f]{40}")


def get_snapshot_directory(repository: str, commit: str) -> Path:
    return _get_repository_directory(repository) / "snapshots" / commit


def list_cached_snapshots(repository: str, revision: str | None) -> list[Path]:
    """Return the snapshots named by tokspec's ref and the shared ref, newest ref first."""
    revision = revision or constants.DEFAULT_REVISION
    if COMMIT_HASH.fullmatch(revision):
        return [get_snapshot_directory(repository, revision)]
    shared_ref = _get_repository_directory(repository) / "refs" / revision
    commits = []
    for ref in (_get_private_ref(repository, revision), shared_ref):
        with contextlib.suppress(OSError, ValueError):
            commits.append((ref.stat().st_mtime_ns, ref.read_text("ascii").strip()))
    return [
        get_snapshot_directory(repository, commit)
        for _, commit in sorted(commits, reverse=True)
        if commit.isalnum()
    ]


def record_commit(repository: str, revision: str | None, commit: str) -> None:
    """Record in `tokspec-refs` that `revision` resolves to `commit`, for offline use."""
    if revision != commit:
        ref = _get_private_ref(repository, revision or constants.DEFAULT_REVISION)
        with contextlib.suppress(IncompleteCheckError):  # a read-only cache is still usable
            store_file(repository, ref, commit.encode())


def store_file(repository: str, path: Path, data: bytes) -> None:
    """Write atomically, as a regular file: the cache's layout on systems without symlinks."""
    directory = _get_repository_directory(repository)
    temporary_path = directory / f"{uuid.uuid4().hex}.incomplete"
    try:
        (directory / "snapshots").mkdir(parents=True, exist_ok=True)
        temporary_path.write_bytes(data)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path.replace(path)
    except OSError as error:
        raise IncompleteCheckError(
            f"cannot write {path}: {error.strerror}. Set HF_HUB_CACHE to a writable directory"
        ) from error
    finally:
        with contextlib.suppress(OSError):
            temporary_path.unlink()


def _get_private_ref(repository: str, revision: str) -> Path:
    """Return the path of the file in which tokspec records the commit of `revision`."""
    return _get_repository_directory(repository) / "tokspec-refs" / quote(revision, safe="")


def _get_repository_directory(repository: str) -> Path:
    try:
        validate_repo_id(repository)
    except errors.HFValidationError as error:
        raise TokspecError(f"{repository} is not a hub repository name") from error
    cache_directory = Path(constants.HF_HUB_CACHE).expanduser().resolve()
    return cache_directory / f"models--{repository.replace('/', '--')}"
