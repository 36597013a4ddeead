"""Find the build of llama.cpp that the user has installed, and its version."""

import ctypes.util
import os
import re
import shutil
import subprocess
from ctypes import c_char_p
from pathlib import Path

PATH_VARIABLE = "TOKSPEC_LLAMA_CPP"
PROGRAMS = ("llama-cli", "llama-server", "llama-tokenize")
LIBRARY_NAMES = ("libllama.so*", "libllama.*.so", "libllama.dylib", "llama.dll")


def find_library():
    """Find libllama through TOKSPEC_LLAMA_CPP, llama.cpp's programs or the system path."""
    configured = os.environ.get(PATH_VARIABLE)
    if configured and Path(configured).is_file():
        return Path(configured).absolute()
    programs = filter(None, map(shutil.which, PROGRAMS))
    roots = (
        [Path(configured).absolute()]
        if configured
        else [Path(p).resolve().parent for p in programs]
    )
    for root in roots:
        for directory in ("", "lib", "lib64", "bin", "../lib", "../lib64"):
            for name in LIBRARY_NAMES:
                if match := min((root / directory).glob(name), default=None):
                    return match.resolve()
    if not configured and (match := ctypes.util.find_library("llama")):
        return Path(match)
    location = f"in {configured}" if configured else "next to llama-cli on PATH"
    raise NotImplementedError(  # `unsupported` in reply to `hello`: the library is absent
        f"llama.cpp's shared library (libllama) was not found {location}. Install llama.cpp "
        f"(`conda install -c conda-forge llama.cpp`), or set {PATH_VARIABLE} to a build directory. "
        "For token ids, the adapter node-llama-cpp has the same engine, and is installed "
        "automatically."
    )


def find_server(library_path):
    """Return the llama-server of the same build as libllama at `library_path`, or None."""
    directories = (library_path.parent, library_path.parent.parent / "bin")
    return shutil.which("llama-server", path=os.pathsep.join(map(str, directories)))


def detect_version(library, path):
    """Return the llama.cpp version or build number of `library` at `path`, or "unknown"."""
    if hasattr(library, "llama_version"):
        library.llama_version.restype = c_char_p
        return library.llama_version().decode().removesuffix("-dev")
    # Older libraries do not export their build number, and conda-forge's programs report build 1.
    for record in path.parent.parent.glob("conda-meta/llama.cpp-*.json"):
        return f"b{record.name.split('-')[1]}"
    if program := find_server(path):
        process = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=60)
        if build := re.search(r"version: (\d{4,})", process.stdout + process.stderr):
            return f"b{build[1]}"
    return "unknown"
