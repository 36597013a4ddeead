"""Write generated samples to numbered directories, with a manifest of the options used."""

import contextlib
import importlib.metadata
import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from tokspec.certification.vectors import write_vectors
from tokspec.errors import TokspecError
from tokspec.fuzzing import families
from tokspec.fuzzing.oracles import start_oracles
from tokspec.fuzzing.sample_vectors import record_sample
from tokspec.fuzzing.samples import FORMAT_VERSION, format_sample_json
from tokspec.version import __version__

MANIFEST = "manifest.json"
VECTORS_DIRECTORY = "vectors"


@dataclass(frozen=True)
class GenerateOptions:
    family: str
    count: int
    seed: int
    features: tuple[str, ...] = ()
    invalid: bool = False
    expected: bool = False


def generate_samples(options: GenerateOptions, output_directory: Path) -> Iterator[Path]:
    """Write each sample under `output_directory`, and yield its directory.

    With `options.expected`, also write its vector file, and skip a sample that has no output.
    """
    if options.expected and options.invalid:
        raise TokspecError("--expected records outputs, which an --invalid config does not have")
    strategy = families.build_sample_strategy(
        options.family, options.features, invalid=options.invalid
    )
    if output_directory.exists() and any(output_directory.iterdir()):
        raise TokspecError(f"{output_directory} is not empty. Remove it, or choose another --out")
    width = max(4, len(str(options.count - 1)))
    written_count = 0
    with (
        start_oracles(families.get_layer(options.family))
        if options.expected
        else contextlib.nullcontext()
    ) as oracles:
        _write_manifest(options, output_directory)
        for sample in families.iter_samples(strategy, options.seed):
            name = f"{written_count:0{width}}"
            if oracles:
                group = record_sample(sample, f"seed-{options.seed}-{name}", oracles)
                if group is None:
                    continue
                write_vectors(output_directory / VECTORS_DIRECTORY / f"{name}.json", [group])
            yield sample.write(output_directory / name)
            written_count += 1
            if written_count == options.count:
                break


def _write_manifest(options: GenerateOptions, output_directory: Path) -> None:
    manifest = {
        "version": FORMAT_VERSION,
        **asdict(options),
        "family": families.resolve_family_name(options.family),
        "versions": _get_versions(),
    }
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / MANIFEST).write_text(
        format_sample_json(manifest), encoding="utf-8", newline="\n"
    )


def _get_versions() -> dict[str, str]:
    """Return the versions of tokspec, Python and the Hypothesis packages, for the manifest."""
    libraries = ("hypothesis", "hypothesis-jsonschema")
    return {
        "tokspec": __version__,
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in libraries},
    }
