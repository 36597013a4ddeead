"""Check generated configs against their schemas, `validate` and the real readers."""

import itertools
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import click

import tokspec
from scripts.support.loading import load_directory
from tokspec.certification.vectors import ORACLES
from tokspec.engines.protocol import Failure
from tokspec.engines.requests import Encode
from tokspec.engines.session import EngineSession, start_session
from tokspec.files.schemas import get_schema_validator
from tokspec.formatting import escape_text
from tokspec.fuzzing import families
from tokspec.fuzzing.edits import iter_document_parts
from tokspec.fuzzing.focus import get_feature_definitions
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.schema_strategies import Json, SchemaStrategies, get_tokenizer_strategies

REQUEST_TIMEOUT = 120  # a first load imports transformers


def get_oracles(family: str) -> Sequence[str]:
    """Return the oracles for `family`; none for a single config file, which no reader loads."""
    kind, _, version = family.partition("/")
    if kind == "tokenizer":
        return ORACLES["tokenizer-1.0" if version == "1.0" else "tokenizer-2.0"][:1]
    return ORACLES["folder"] if kind == families.DIRECTORY_FAMILY else ()


def iter_problems(
    sample: Sample, family: str, directory: Path, oracles: list[EngineSession]
) -> Iterator[str]:
    """Write `sample` to `directory`; yield where `validate`, its schema or `oracles` disagree.

    A valid sample must pass them all. An invalid one must show exactly its labelled fault.
    """
    is_directory = family.startswith(families.DIRECTORY_FAMILY)
    sample.write(directory)
    findings = tokspec.validate(
        directory if is_directory else directory / next(iter(sample.files))
    ).findings
    label = sample.fault and (sample.fault.rule, sample.fault.file, sample.fault.pointer)
    named = [
        finding for finding in findings if (finding.rule, finding.file, finding.pointer) == label
    ]
    if label and not named:
        yield f"validate does not report {label}"
    for finding in findings:
        if finding.severity == "error" and finding not in named:
            yield f"validate finds {finding.rule} at {finding.pointer}"
    if not (label or is_directory or get_schema_validator(family).is_valid(sample.document)):
        yield "the config does not match its schema"
    counterexamples = [finding.witness for finding in named if finding.witness is not None]
    for oracle in oracles:
        loaded = load_directory(oracle, directory)
        if isinstance(loaded, Failure):
            if not label:
                yield f"{oracle.label} fails to load the config: {loaded.message}"
        elif label and not any(
            isinstance(loaded.send_request(Encode(text)), Failure) for text in counterexamples
        ):
            yield f"{oracle.label} loads and encodes despite {label}"


def collect_schema_values(schema: SchemaStrategies) -> set[str]:
    """Return each component type in `schema`, and each enum, boolean and null value of its
    options.
    """
    offered = set()
    for name in get_feature_definitions(schema).values():
        offered.add(name)
        for key, field in schema.get_fields(name).items():
            kinds = field.get("type", ())
            values = [*field.get("enum", ())]
            values += [True, False] * ("boolean" in kinds) + [None] * ("null" in kinds)
            offered.update(f"{name}.{key}={json.dumps(value)}" for value in values)
    return offered


def iter_values(document: Json) -> Iterator[str]:
    """Yield each component type in `document`, and `TYPE.KEY=VALUE` for its scalar options."""
    for _, name, part in iter_document_parts(document):
        yield name
        scalars = {key: value for key, value in part.items() if not isinstance(value, dict | list)}
        yield from (f"{name}.{key}={json.dumps(value)}" for key, value in scalars.items())


def report_values(samples: list[Sample], version: str) -> bool:
    """Print how many schema types and option values `samples` cover; return whether all are."""
    seen = Counter(value for sample in samples for value in set(iter_values(sample.document)))
    offered = sorted(
        collect_schema_values(get_tokenizer_strategies(version)), key=lambda v: (seen[v], v)
    )
    present = sum(value in seen for value in offered)
    rarest = ", ".join(f"{value} ({seen[value]})" for value in offered[:5])
    click.echo(f"{present} of {len(offered)} types and option values appear. Rarest: {rarest}")
    return present == len(offered)


@click.command(help=__doc__)
@click.argument("family", default="tokenizer")
@click.option("--count", default=1000, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--invalid", is_flag=True)
def main(family: str, count: int, seed: int, invalid: bool) -> None:
    family = families.resolve_family_name(family)
    stream = families.iter_samples(families.build_sample_strategy(family, invalid=invalid), seed)
    samples = list(itertools.islice(stream, count))
    valid_count = 0
    with ExitStack() as running:
        scratch = Path(running.enter_context(tempfile.TemporaryDirectory()))
        started = (start_session(name, timeout=REQUEST_TIMEOUT) for name in get_oracles(family))
        oracles = [running.enter_context(oracle) for oracle in started]
        for number, sample in enumerate(samples):
            problems = list(iter_problems(sample, family, scratch / str(number), oracles))
            valid_count += not problems
            for problem in problems:
                click.echo(escape_text(f"{number:04}: {problem}"))
    distinct = len({json.dumps(sample.files, sort_keys=True) for sample in samples})
    click.echo(f"{family}: {valid_count} of {count} pass every check, and {distinct} are distinct")
    kind, _, version = family.partition("/")
    complete = invalid or kind != "tokenizer" or report_values(samples, version)
    sys.exit(0 if valid_count == count and complete else 1)


if __name__ == "__main__":
    main()
