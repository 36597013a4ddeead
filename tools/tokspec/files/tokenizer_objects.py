"""Accept an in-memory tokenizer object as a target, by saving it to temporary files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from tokspec.errors import TokspecError

StrPath = str | os.PathLike[str]


@runtime_checkable
class SavesDirectory(Protocol):
    """A tokenizer of transformers. A model has `save_pretrained` too, but no vocabulary."""

    def get_vocab(self) -> Any: ...

    def save_pretrained(self, directory: str, /) -> Any: ...


@runtime_checkable
class SavesFile(Protocol):
    """A tokenizer of tokenizers."""

    def get_vocab(self) -> Any: ...

    def save(self, path: str, /) -> Any: ...


TargetLike = StrPath | SavesDirectory | SavesFile


def is_tokenizer_object(target: TargetLike) -> bool:
    return not isinstance(target, str | os.PathLike)


def format_target_label(target: TargetLike) -> str:
    """Return the name of `target` in results."""
    if isinstance(target, str | os.PathLike):
        return os.fspath(target)
    return f"<{type(target).__name__}>"


@contextmanager
def provide_target_path(target: TargetLike) -> Iterator[str]:
    """Yield a path or label for `target`. A tokenizer object is saved to a temporary directory."""
    if isinstance(target, str | os.PathLike):
        yield os.fspath(target)
        return
    if isinstance(target, type) or not isinstance(target, SavesDirectory | SavesFile):
        raise TokspecError(
            f"{format_target_label(target)} is neither a path "
            "nor a tokenizer of transformers or tokenizers"
        )
    import tempfile  # slow to import, and seldom needed

    with tempfile.TemporaryDirectory(prefix="tokspec-") as directory:
        try:
            if isinstance(target, SavesDirectory):
                target.save_pretrained(label := directory)
            else:
                target.save(label := str(Path(directory, "tokenizer.json")))
        except Exception as error:  # tokenizers raises no narrower type
            raise TokspecError(f"{format_target_label(target)} cannot be saved: {error}") from error
        yield label
