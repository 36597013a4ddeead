"""Load files in a real library without opening them in tokspec, whose claims are being measured."""

from pathlib import Path

from tokspec.engines.engine import Engine
from tokspec.engines.protocol import Failure
from tokspec.engines.session import EngineSession, InMemoryDirectory
from tokspec.errors import TokspecError
from tokspec.files.gguf import Gguf, GgufHeader
from tokspec.files.ranges import LocalFile
from tokspec.files.targets import GgufFile, ModelDirectory


def load_directory(session: EngineSession, directory: Path, name: str = "") -> Engine | Failure:
    """Load `directory` as it is on disk. `name`, if any, is the name that is passed to
    `from_pretrained`.
    """
    return session.load_target(ModelDirectory(name, directory, {}))


def load_gguf(session: EngineSession, path: Path) -> Engine | Failure:
    """Load the GGUF file at `path`, which may be malformed."""
    file = LocalFile(path)
    return session.load_target(GgufFile(str(path), Gguf(file, GgufHeader(file.name, file.size))))


def load_tokenizer_json(
    session: EngineSession, content: str | bytes, *, is_graded: bool = False
) -> Engine | Failure:
    """Load a directory whose only file is a tokenizer.json with `content`."""
    return session.load_target(InMemoryDirectory({"tokenizer.json": content}), is_graded=is_graded)


def require_engine(loaded: Engine | Failure, description: str) -> Engine:
    """Return the engine, or raise TokspecError if the library rejected `description`."""
    if isinstance(loaded, Failure):
        raise TokspecError(f"the library does not load {description}: {loaded.message}")
    return loaded
