"""Record what a build of llama.cpp does, into tools/tokspec/readers/llama_cpp/data.

    python tools/scripts/record/record_llama_cpp.py                   # the build in node-llama-cpp
    python tools/scripts/record/record_llama_cpp.py DIR/lib/libllama.so

A new build also needs its name in `LLAMA_CPP`, in tools/tokspec/readers/registry.py.
"""

import argparse
import json
import tempfile
from pathlib import Path

import msgspec

from scripts.support.gguf_files.libraries import (
    extract_string_literals,
    find_node_library,
    start_llama_cpp,
)
from scripts.support.gguf_files.probes import Prober
from scripts.support.gguf_files.splits import SPLIT_TEXTS
from scripts.support.gguf_files.writing import build_keys, build_vocabulary_keys
from tokspec.readers.llama_cpp.builds import Build, get_build_path
from tokspec.tokenizer.gguf_vocabulary import ARCHITECTURE


def record_build(prober: Prober, name: str, library: Path) -> Build:
    """Probe the llama.cpp build `name`, and return what it loads and how it tokenizes."""
    texts, names = extract_string_literals("src/llama-vocab.cpp", "src/llama-arch.cpp")
    words = [text for text in texts if text[0].isalnum()]
    keys = [key for key in names if key.startswith(("tokenizer.", "general.", "split."))]
    splittings: list[list[str]] = []
    architectures = [
        n for n in names if prober.try_load(build_vocabulary_keys() | build_keys({ARCHITECTURE: n}))
    ]
    pres = {word: pre for word in words if (pre := prober.probe_pre(word, splittings))}
    token_effects = {text: effect for text in texts if (effect := prober.probe_token_string(text))}
    return Build(
        version=1,
        name=name,
        architectures=architectures,
        tensor_types=prober.probe_tensor_types(library),
        key_types={
            key: types for key in keys if (types := prober.probe_key_types(key)) is not None
        },
        refuses=prober.probe_rejected_defects(),
        models={word: model for word in words if (model := prober.probe_model(word))},
        pres=pres,
        spellings=token_effects,
        stopping_roles=prober.probe_stop_roles(),
        stop_exceptions=list(
            prober.iter_stop_exceptions([t for t in token_effects if token_effects[t].stops])
        ),
        name_effects=prober.probe_name_effects(texts, list(pres), architectures),
        split_texts=list(SPLIT_TEXTS),
        splittings=splittings,
    )


def format_build(build: Build) -> str:
    """Return `build` as JSON with one entry per line, so that two builds can be diffed."""

    def format_members(value: object) -> str:
        if isinstance(value, dict):
            lines = (f"{dump(key)}: {dump(member)}" for key, member in value.items())
            return "{\n  " + ",\n  ".join(lines) + "\n }"
        if isinstance(value, list) and value and not isinstance(value[0], str):
            return "[\n  " + ",\n  ".join(map(dump, value)) + "\n ]"
        return dump(value)

    def dump(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    fields = json.loads(msgspec.json.encode(build))
    return (
        "{\n"
        + ",\n".join(f" {dump(key)}: {format_members(fields[key])}" for key in fields)
        + "\n}\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", type=Path, help="the path of libllama")
    library = parser.parse_args().library or find_node_library()
    with start_llama_cpp(library) as session, tempfile.TemporaryDirectory() as scratch:
        name = session.label
        build = record_build(Prober(session, Path(scratch)), name, library)
    get_build_path(name).write_text(format_build(build), encoding="utf-8", newline="\n")
    print(f"{name}: {len(build.architectures)} architectures, {len(build.pres)} names of pre")


if __name__ == "__main__":
    main()
