"""Fetch a hub repository's tokenizer files, and never its weights, into the hub's own cache."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec
from huggingface_hub import HfApi

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.documents import check_size
from tokspec.files.families import should_read_file
from tokspec.files.hub_addresses import HubAddress
from tokspec.files.hub_cache import (
    COMMIT_HASH,
    get_snapshot_directory,
    list_cached_snapshots,
    record_commit,
    store_file,
)
from tokspec.files.hub_requests import (
    HubUnreachableError,
    call_with_retries,
    get_timeout,
    iter_body,
    open_response,
)

_TOKENIZER_SUFFIXES = (".json", ".txt", ".model", ".spm", ".jinja")


class Snapshot(msgspec.Struct, frozen=True):
    path: Path
    revision: str
    names: list[str]  # everything under `path` on the hub, fetched or not
    is_file: bool
    is_cached: bool = False
    tags: tuple[str, ...] | None = None  # of the repository; None for a cached copy


def fetch_snapshot(
    address: HubAddress, is_selected: Callable[[str], bool] = should_read_file
) -> Snapshot:
    """Download the files that `is_selected` accepts, all from one commit.

    The cached copy is used only if the hub is unreachable. Any other failure raises.
    """
    try:
        commit, sizes, tags = _list_files(address)
    except HubUnreachableError:
        if snapshot := _find_cached_snapshot(address):
            return snapshot
        raise
    paths = [path for path in sizes if path.is_relative_to(address.path)]
    if not paths:
        raise TokspecError(f"{address.repository} has no file or directory {address.path}")
    is_file = address.path in sizes
    if is_file and address.path.suffix not in _TOKENIZER_SUFFIXES:
        raise TokspecError(f"{address.path} is not a tokenizer file, so it is not fetched")
    names = [str(path.relative_to(address.path)) for path in paths]
    selected = paths if is_file else [address.path / name for name in names if is_selected(name)]
    for path in selected:
        check_size(f"{address.repository}/{path}", sizes[path] or 0)
    for path in selected:
        _download_file(HubAddress(address.repository, commit, path), commit, sizes[path])
    record_commit(address.repository, address.revision, commit)
    root = get_snapshot_directory(address.repository, commit)
    return Snapshot(root / address.path, commit, names, is_file, tags=tags)


def fetch_file(repository: str, name: str, revision: str | None = None) -> Path:
    """Return the cached path of the file `name`. A cached commit needs no request."""
    address = HubAddress(repository, revision, PurePosixPath(name))
    is_commit = COMMIT_HASH.fullmatch(revision or "")
    return ((is_commit and _find_cached_snapshot(address)) or fetch_snapshot(address)).path


def _list_files(
    address: HubAddress,
) -> tuple[str, dict[PurePosixPath, int | None], tuple[str, ...]]:
    """Return the commit that `address.revision` resolves to, its files' sizes, and the tags."""
    model = call_with_retries(
        address,
        lambda: HfApi().model_info(
            address.repository,
            revision=address.revision,
            files_metadata=True,
            timeout=get_timeout("HF_HUB_ETAG_TIMEOUT"),
        ),
    )
    if not model.sha or not COMMIT_HASH.fullmatch(model.sha):
        raise IncompleteCheckError(f"the hub returned no commit hash for {address}")
    files = [file for file in model.siblings or () if _is_inside_snapshot(file.rfilename)]
    sizes = {PurePosixPath(file.rfilename): file.size for file in files}
    return model.sha, sizes, tuple(model.tags or ())


def _is_inside_snapshot(name: str) -> bool:
    """Return whether the file path `name` is relative and has no `..` component."""
    path = PureWindowsPath(name)  # splits at both kinds of slash
    return not path.anchor and ".." not in path.parts


def _download_file(address: HubAddress, commit: str, expected_size: int | None) -> None:
    """Download `address` into the hub cache's snapshot of `commit`, unless it is there."""

    def read_body() -> bytes:
        data = bytearray()
        with open_response("GET", address, {}) as response:
            for chunk in iter_body(response):
                data += chunk
                check_size(f"{address.repository}/{address.path}", len(data))
        if expected_size is not None and len(data) != expected_size:
            raise ConnectionError(f"received {len(data):,} of {expected_size:,} bytes")
        return bytes(data)

    path = get_snapshot_directory(address.repository, commit) / address.path
    if not path.is_file():
        store_file(address.repository, path, call_with_retries(address, read_body))


def _find_cached_snapshot(address: HubAddress) -> Snapshot | None:
    for root in list_cached_snapshots(address.repository, address.revision):
        path = root / address.path
        names = [file.relative_to(path).as_posix() for file in path.rglob("*")]
        if path.is_file() or any(map(should_read_file, names)):
            return Snapshot(path, root.name, names, path.is_file(), is_cached=True)
    return None
