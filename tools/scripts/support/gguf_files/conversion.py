"""Convert a pinned model's vocabulary to GGUF, with the converter of the llama.cpp oracle."""

import json
import subprocess
import tempfile
from pathlib import Path

from scripts.support.gguf_files.libraries import read_source_files
from scripts.support.real_models import RealModel
from tokspec.engines.environments import get_cache_directory
from tokspec.engines.launch import get_environment_python
from tokspec.errors import TokspecError
from tokspec.readers.registry import LLAMA_CPP, TRANSFORMERS_5

_PROGRAM = Path(__file__).parents[2] / "in_reader" / "convert_to_gguf.py"
_CONVERTER_PATHS = ("convert_hf_to_gguf.py", "conversion", "gguf-py/gguf")


def ensure_converted_file(model: RealModel, architecture: str) -> Path:
    """Return the cached GGUF file of `model`, converting it as `architecture` if needed."""
    path = get_cache_directory() / "converted" / LLAMA_CPP[-1] / f"{model.sha256[:16]}.gguf"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    files = model.read_files()
    config = json.loads(files["config.json"]) | {"architectures": [architecture]}
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        source, directory, output = (Path(scratch, name) for name in ("source", model.name, "out"))
        contents = {source / n: t.encode() for n, t in read_source_files(*_CONVERTER_PATHS).items()}
        contents |= {directory / name: content for name, content in files.items()}
        contents[directory / "config.json"] = json.dumps(config).encode()
        for file_path, content in contents.items():
            file_path.parent.mkdir(parents=True, exist_ok=True)
            file_path.write_bytes(content)
        command = [get_environment_python(TRANSFORMERS_5), _PROGRAM, source, directory, output]
        process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if process.returncode != 0:
            raise TokspecError(f"{model.name} cannot be converted:\n{process.stderr[-1000:]}")
        output.replace(path)
    return path
