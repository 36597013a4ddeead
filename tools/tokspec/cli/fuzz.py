"""`tokspec fuzz`: generate configs, and compare implementations on them."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from tokspec.engines.environments import get_cache_directory
from tokspec.errors import EXIT_INTERRUPTED, TokspecError
from tokspec.formatting import escape_text, format_count
from tokspec.progress import track_progress

_DIRECTORY = click.Path(file_okay=False, path_type=Path)
_SECONDS = click.FloatRange(0, min_open=True)
_DEFAULT_EXAMPLES = 500

_seed_option = click.option(
    "--seed", type=int, default=0, show_default=True, help="The random seed for the configs."
)
_feature_option = click.option(
    "--feature",
    "features",
    metavar="GLOB",
    multiple=True,
    help="Generate only configs that use a feature matching GLOB. Repeatable.",
)


@click.group(name="fuzz")
def command() -> None:
    """Generate configs, and compare implementations on them."""
    from hypothesis.configuration import set_hypothesis_home_dir

    # rather than the working directory
    set_hypothesis_home_dir(get_cache_directory() / "hypothesis")


@command.command()
@click.option(
    "--family",
    metavar="FAMILY[/VERSION]",
    default="tokenizer",
    show_default=True,
    help="tokenizer, tokenizer-config, special-tokens-map, added-tokens, vocab, folder or "
    "chat-template.",
)
@click.option(
    "--count", type=click.IntRange(1), default=100, show_default=True, help="The number of configs."
)
@_seed_option
@click.option("--out", type=_DIRECTORY, required=True, help="The output directory, new or empty.")
@click.option(
    "--invalid", is_flag=True, help="Add one fault to each config, described in expected.json."
)
@click.option(
    "--expected", is_flag=True, help="Record the oracle's outputs as vector files in OUT/vectors."
)
@_feature_option
def generate(out: Path, **arguments: Any) -> None:
    """Generate configs from the schemas, into the directories OUT/0000, OUT/0001 and so on."""
    from tokspec.fuzzing import families, generate

    options = generate.GenerateOptions(**arguments)
    directories = generate.generate_samples(options, out)
    written_count = sum(1 for _ in track_progress(directories, options.count))
    validity = "invalid" if options.invalid else "valid"
    noun = f"{validity} {families.resolve_family_name(options.family)} config"
    click.echo(escape_text(f"Wrote {format_count(written_count, noun)} to {out}"))
    if options.expected:
        vectors = shlex.quote(str(out / generate.VECTORS_DIRECTORY))
        click.echo(escape_text(f"Run their vectors: tokspec certify IMPL --vectors {vectors}"))
    if written_count < options.count:
        raise TokspecError(
            f"could generate only {written_count:,} distinct configs, "
            f"but --count is {options.count:,}"
        )


@command.command()
@click.argument("impl", required=False)
@click.option("--command", metavar="CMD", help="Run this adapter command instead of IMPL.")
@click.option("--loader", metavar="MODULE:FUNCTION", help="Run this Python loader instead of IMPL.")
@click.option("--python", metavar="EXE", help="Use the library installed for this interpreter.")
@click.option(
    "--family",
    metavar="FAMILY[/VERSION]",
    default="tokenizer",
    show_default=True,
    help="The config family: tokenizer, tokenizer/2.0, folder or chat-template.",
)
@click.option("--against", metavar="IMPL", help="The oracle.  [default: the family's oracles]")
@_seed_option
@click.option(
    "--max-examples",
    type=click.IntRange(1),
    help=f"Stop after this many configs.  [default: {_DEFAULT_EXAMPLES}, without --max-seconds]",
)
@click.option("--max-seconds", type=_SECONDS, help="Start no new config after this many seconds.")
@click.option(
    "--out",
    "output_directory",
    type=_DIRECTORY,
    default="fuzz-findings",
    show_default=True,
    help="The directory for the findings.",
)
@_feature_option
@click.option(
    "--avoid-known",
    is_flag=True,
    help="Avoid the features that IMPL fails in the recorded results.",
)
@click.option(
    "--known-failures",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Avoid the features that fail in this known-failures file or certify report.",
)
@click.option(
    "--timeout",
    type=_SECONDS,
    default=5.0,
    show_default=True,
    help="The timeout for one request, in seconds.",
)
@click.option(
    "--fail-on-quirks", is_flag=True, help="Treat a difference that a quirk allows as a finding."
)
def run(**options: Any) -> None:
    """Compare IMPL with an oracle on generated tokenizers and texts.

    Each difference, crash or timeout is confirmed, shrunk and saved as a vector. Exits 1 on a
    finding. A difference that a quirk of the specification allows is shown, but is not a finding.
    """
    from tokspec.fuzzing.run import FuzzOptions, run_fuzzer

    if options["max_examples"] is None and options["max_seconds"] is None:
        options["max_examples"] = _DEFAULT_EXAMPLES
    result = run_fuzzer(FuzzOptions(**options))
    if error := result.get_error():
        raise TokspecError(error)
    click.echo(result.format_text())
    sys.exit(result.exit_status or (EXIT_INTERRUPTED if result.is_interrupted else 0))
