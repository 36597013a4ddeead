"""The command lines that are recorded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

JSON_FORMAT = ("--format", "json")
VALIDATE = ("validate", "--isolated", "--jobs", "1")
UPGRADE = ("upgrade", "--from", "transformers@4.57.6", "--to", "transformers@5.27.1", "-j", "1")
TRANSFORMERS_READERS = ("transformers@4.57.6", "transformers@5.27.1")
OUTPUT_DIRECTORY = "out"
SAMPLE_TEXT = "Hello, wörld!  It's 12345 \N{GRINNING FACE} 你好\n"
# Commands that start real libraries for each target take only the smaller collected models.
MAX_SMALL_MODEL_BYTES = 500_000


@dataclass(frozen=True)
class Case:
    """One invocation. An argument that starts with an input root's name is copied before it."""

    command: str
    name: str
    arguments: tuple[str, ...]


def create_case(command: str, name: str, *arguments: str) -> Case:
    """Return a tokspec invocation with `arguments`, with `name` made safe as a file name."""
    return Case(command, re.sub(r"[^\w.-]+", "_", name), arguments)


def iter_batches(
    command: str, name: str, arguments: Sequence[str], targets: Sequence[str], batch_size: int = 25
) -> Iterator[Case]:
    """Yield one invocation with `arguments` for every `batch_size` of `targets`."""
    for index, start in enumerate(range(0, len(targets), batch_size)):
        batch = targets[start : start + batch_size]
        yield create_case(command, f"{name}-{index}", *arguments, *batch)


def list_targets(roots: dict[str, Path], root_name: str, pattern: str) -> list[str]:
    """Return the paths that match `pattern` under `roots[root_name]`, as `ROOT_NAME/PATH`."""
    if (root := roots.get(root_name)) is None:
        return []
    return sorted(f"{root_name}/{path.relative_to(root).as_posix()}" for path in root.glob(pattern))


def resolve_target(roots: dict[str, Path], target: str) -> Path | None:
    """Return the path that the argument `ROOT_NAME/PATH` refers to, or None for any other."""
    root_name, separator, relative_path = target.partition("/")
    return roots[root_name] / relative_path if separator and root_name in roots else None


def iter_static_cases(roots: dict[str, Path]) -> Iterator[Case]:
    """Cases that start no real library."""
    bad = list_targets(roots, "faults", "*/bad")
    good = list_targets(roots, "faults", "*/good")
    wild = list_targets(roots, "wild", "*/")
    yield create_case("explain", "list", "explain")
    for name in ("unreachable-vocab", "model.WordLevel", "no-such-rule"):
        yield create_case("explain", name, "explain", name)
    for kind in ("schemas", "vectors", "unicode"):
        yield create_case("export", kind, "export", kind, OUTPUT_DIRECTORY)
    yield create_case("report", "recorded", "report", "--markdown", "out.md", "--html", "out")
    for name, options in {
        "tokenizer": (),
        "invalid": ("--invalid",),
        "folder": ("--family", "folder"),
        "tokenizer-config": ("--family", "tokenizer-config"),
    }.items():
        seeded = ("--count", "20", "--seed", "1", "--out", OUTPUT_DIRECTORY)
        yield create_case("fuzz-generate", name, "fuzz", "generate", *options, *seeded)
    for name, targets in {"bad": bad, "good": good, "wild": wild}.items():
        yield from iter_batches("validate", name, (*VALIDATE, *JSON_FORMAT), targets, 50)
    files = list_targets(roots, "faults", "*/bad/tokenizer*.json")
    yield from iter_batches("validate", "files", (*VALIDATE, *JSON_FORMAT), files, 200)
    gguf_files = list_targets(roots, "gguf", "*/*.gguf")
    yield from iter_batches("validate", "gguf", (*VALIDATE, *JSON_FORMAT), gguf_files)
    for name in ("text", "sarif", "github"):
        yield create_case("validate", f"format-{name}", *VALIDATE, "--format", name, *bad)
    yield create_case("validate", "missing", *VALIDATE, *JSON_FORMAT, "missing")
    for target in [*bad[:2], *good[:2]]:  # a multi-target run has one exit status for all
        yield create_case("validate", target, *VALIDATE, *JSON_FORMAT, "--strict", target)
    fix = (*VALIDATE, *JSON_FORMAT, "--fix")
    yield from iter_batches("validate-fix", "safe", fix, [*bad, *wild[::4]], 100)
    yield from iter_batches("validate-fix", "unsafe", (*fix, "--unsafe-fixes"), [*bad, *wild], 50)
    wild_files = list_targets(roots, "wild", "*/tokenizer.json")
    for target in [*bad, *wild_files[::2]]:
        yield create_case("encode", target, "encode", "--trace", target, SAMPLE_TEXT)
    for target in bad:
        if "template" in target:
            yield create_case("encode", f"chat-{target}", "encode", "--chat", "chat.json", target)
    for target in [*bad, *good[::12], *wild[::6], *gguf_files[:1]]:
        yield create_case("compat", target, "compat", *JSON_FORMAT, target)


def iter_adapter_cases(roots: dict[str, Path]) -> Iterator[Case]:
    """Cases that start real libraries, the cheapest first."""
    bad = list_targets(roots, "faults", "*/bad")
    good = list_targets(roots, "faults", "*/good")
    small_wild = [
        f"wild/{directory.name}"
        for directory in (sorted(roots["wild"].glob("*/")) if "wild" in roots else [])
        if sum(path.stat().st_size for path in directory.iterdir()) <= MAX_SMALL_MODEL_BYTES
    ]
    wild_files = list_targets(roots, "wild", "*/tokenizer.json")
    small_files = [path for path in wild_files if path.rpartition("/")[0] in small_wild]
    report = ("--report", "report.json")
    for name in ("tokenizers", "reference"):
        yield create_case("certify", name, "certify", name, *report)
    seeded = ("--seed", "1", "--max-examples", "20", "--out", OUTPUT_DIRECTORY)
    yield create_case("fuzz-run", "reference", "fuzz", "run", "reference", *seeded)
    diff = ("diff", *JSON_FORMAT)
    for old, new in zip(small_files[::2], small_files[1::2], strict=False):
        yield create_case("diff", old, *diff, "--reader", "tokenizers", old, new)
    gguf_files = list_targets(roots, "gguf", "converted/smollm2*.gguf")
    if len(gguf_files) == 2:
        yield create_case("diff", "gguf", *diff, *gguf_files)
    run = (*VALIDATE, *JSON_FORMAT, "--run")
    yield from iter_batches("validate-run", "faults", run, [*bad, *good[::6]], 30)
    yield from iter_batches("validate-run", "wild", run, small_wild, 30)
    corpus = ("--texts", "texts.txt")
    yield create_case("validate-run", "texts", *VALIDATE, *JSON_FORMAT, *corpus, *bad[:8])
    upgrade = (*UPGRADE, *JSON_FORMAT)
    yield from iter_batches("upgrade", "fix-faults", (*upgrade, "--fix"), bad)
    yield from iter_batches("upgrade", "wild", upgrade, small_wild)
    for target in bad[5::14]:
        yield create_case("upgrade", f"out-{target}", *upgrade, *corpus, "--out", "out", target)
    downgrade = ("upgrade", "--from", "tokenizers@0.23.3", "--to", "tokenizers@0.19.1", "-j", "1")
    yield create_case("upgrade", "tokenizers", *downgrade, *JSON_FORMAT, "--fix", *bad[::4])
    for target in [*bad[::8], *small_files[::8]]:
        arguments = ("certify", "reference", "--tokenizer", target, *report)
        yield create_case("certify-tokenizer", target, *arguments)
    for target in bad[::16]:
        compat = ("compat", *JSON_FORMAT, "--run", "--impl", "tokenizers@0.19.1", target)
        yield create_case("compat-run", target, *compat)
    for index, (old, new) in enumerate(zip(good, bad, strict=True)):
        reader = TRANSFORMERS_READERS[index % len(TRANSFORMERS_READERS)]
        yield create_case("diff", new, *diff, "--reader", reader, old, new)
    yield create_case("diff", "texts", *diff, *corpus, good[-1], bad[-1])


def matches_patterns(case_id: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(case_id, each) or fnmatch(case_id, f"{each}/*") for each in patterns)
