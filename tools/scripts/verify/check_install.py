"""Install tokspec outside the checkout, and run each of its commands there."""

import argparse
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from uv import find_uv_bin

from tokspec.engines.catalog import find_bundled_adapter

REPOSITORY = Path(__file__).resolve().parents[3]
SOURCES = ("wheel", "sdist", "git")
PYTHONS = ("3.11", "3.14")
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-musl",
    "x86_64-apple-darwin",  # uv takes macOS 13
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
USER_LIBRARY = """
from tokenizers import Tokenizer

def load_tokenizer(directory):
    return Tokenizer.from_file(str(directory / "tokenizer.json"))
"""
USER_TEST = """
from tokspec.testing import create_conformance_test
from my_library import load_tokenizer

test_conformance = create_conformance_test(load_tokenizer, profiles=["wordpiece"])
"""


def run_command(*command: str | Path, directory: Path, status: int = 0) -> None:
    """Run `command` in `directory`, and exit with its output unless it returns `status`."""
    process = subprocess.run(command, cwd=directory, capture_output=True, check=False)
    if process.returncode != status:
        sys.stderr.buffer.write(process.stdout + process.stderr)
        sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}, not {status}")


def build_requirement(source: str, scratch: Path) -> str:
    """Return a pip requirement for tokspec: a git URL, or a wheel or sdist built in `scratch`."""
    if source == "git":
        return f"tokspec @ git+{REPOSITORY.as_uri()}"
    run_command(
        find_uv_bin(), "build", f"--{source}", "--out-dir", scratch / source, directory=REPOSITORY
    )
    return str(next((scratch / source).glob("tokspec-*")))


def check_installation(package: str, python: str, directory: Path) -> None:
    """Install `package` in a new virtualenv in `directory`, and run tokspec's commands there."""
    programs = directory / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    tokspec, uv = programs / "tokspec", find_uv_bin()
    run_command(uv, "venv", "--python", python, "venv", directory=directory)
    run_command(uv, "pip", "install", "--python", "venv", package, directory=directory)
    shutil.copytree(REPOSITORY / "examples", directory / "examples")
    shutil.copytree(REPOSITORY / "tests/faults/token-type-ids-for-decoder/bad", directory / "model")

    run_command(tokspec, "validate", "examples/byt5", directory=directory)
    run_command(tokspec, "validate", "examples/arithmetic", directory=directory, status=1)
    run_command(tokspec, "explain", "pipeline-order", directory=directory)
    run_command(tokspec, "compat", "examples/arithmetic", directory=directory)
    run_command(tokspec, "certify", "tokenizers", "--profile", "wordpiece", directory=directory)
    releases = ("--from", "4.57.6", "--to", "5.27.1", "--out", "repaired")
    run_command(tokspec, "upgrade", "model", *releases, directory=directory)
    run_command(tokspec, "validate", "repaired", directory=directory)
    run_command(tokspec, "report", "--html", "matrix", directory=directory)
    generate = ("fuzz", "generate", "--family", "tokenizer", "--count", "5", "--seed", "1")
    run_command(tokspec, *generate, "--out", "configs", directory=directory)
    run_command(tokspec, "validate", "--recursive", "configs", directory=directory)
    check_plugin(programs, directory)


def check_plugin(programs: Path, directory: Path) -> None:
    """Certify tokenizers through the pytest plugin and `--loader`, as installed in `programs`."""
    library = find_bundled_adapter("tokenizers").requirements[0]
    install = (find_uv_bin(), "pip", "install", "--python", "venv", "--no-deps", library)
    run_command(*install, directory=directory)
    (directory / "my_library.py").write_text(USER_LIBRARY, encoding="utf-8")
    (directory / "test_own.py").write_text(USER_TEST, encoding="utf-8")
    run_command(programs / "pytest", "test_own.py", "--tokspec-report=r.json", directory=directory)
    if not json.loads((directory / "r.json").read_bytes())["profiles"]["wordpiece"]["certified"]:
        sys.exit("the pytest plugin did not certify tokenizers for the profile wordpiece")
    loader = ("--loader", "my_library:load_tokenizer", "--feature", "model.WordLevel")
    run_command(programs / "tokspec", "certify", *loader, directory=directory)


def check_wheels() -> None:
    """Check that every dependency has a wheel for each platform, so that none needs a compiler.

    sentencepiece is exempt on musl, which Alpine uses: it has no wheel for it.
    """
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    with tempfile.TemporaryDirectory() as scratch:
        for platform, python in itertools.product(PLATFORMS, PYTHONS):
            exempt = ("sentencepiece",) if "musl" in platform else ()
            needed = (name for name in project["dependencies"] if not name.startswith(exempt))
            Path(scratch, "needed.in").write_text("\n".join(needed), encoding="utf-8")
            target = ("--python-platform", platform, "--python-version", python)
            resolve = (find_uv_bin(), "pip", "compile", "needed.in", "--only-binary", ":all:")
            run_command(*resolve, *target, directory=Path(scratch))
            print(f"wheels for {platform}, Python {python}: found", *(f"but {n}" for n in exempt))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", choices=SOURCES)
    parser.add_argument("--python", action="append", help="an interpreter; default: this one")
    parser.add_argument(
        "--platforms", action="store_true", help="also resolve the dependencies for each platform"
    )
    arguments = parser.parse_args()
    if arguments.platforms:
        check_wheels()
    with tempfile.TemporaryDirectory(prefix="tokspec install ") as scratch:
        for source in arguments.sources:
            package = build_requirement(source, Path(scratch))
            for python in arguments.python or [sys.executable]:
                check_installation(package, python, Path(tempfile.mkdtemp(dir=scratch)))
                print(f"{source} on {python}: works")


if __name__ == "__main__":
    main()
