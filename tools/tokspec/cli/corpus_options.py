"""The options that name a corpus, shared by every command that reads one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from tokspec.files.corpus_format import CorpusFormat

_Command = TypeVar("_Command", bound=Callable[..., Any])


def add_corpus_options(texts_help: str) -> Callable[[_Command], _Command]:
    """Add the parameters `texts`, `texts_format` and `text_fields`, which `open_corpus` takes."""
    texts_option = click.option(
        "--texts",
        type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
        help=f"{texts_help} Text, JSON Lines, JSON, CSV, TSV or Parquet; - is standard input.",
    )
    format_option = click.option(
        "--texts-format",
        type=click.Choice([corpus_format.value for corpus_format in CorpusFormat]),
        help="The format of --texts. Default: chosen by the file extension.",
    )
    field_option = click.option(
        "--text-field",
        "text_fields",
        metavar="NAME",
        multiple=True,
        help="The column or key of --texts to read. Repeatable. "
        "Default: text, messages or conversations.",
    )
    return lambda command: texts_option(format_option(field_option(command)))
