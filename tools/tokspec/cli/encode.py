"""`tokspec encode`: run the reference implementation on one text."""

from pathlib import Path

import click

from tokspec.errors import TokspecError
from tokspec.workflows.encode.encoding import encode_chat, encode_text


@click.command(name="encode")
@click.argument("target")
@click.argument("text", required=False)
@click.option(
    "--chat",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Render this chat instead of TEXT: a JSON list of messages, or a request that has one.",
)
@click.option("--reader", metavar="READER", help="The transformers release that renders the chat.")
@click.option("--pair", metavar="TEXT", help="The second text of a pair.")
@click.option("--no-special-tokens", is_flag=True, help="Do not add special tokens.")
@click.option("--trace", is_flag=True, help="Show the text after each stage.")
@click.pass_context
def command(
    context: click.Context,
    target: str,
    text: str | None,
    chat: Path | None,
    reader: str | None,
    pair: str | None,
    no_special_tokens: bool,
    trace: bool,
) -> None:
    """Encode TEXT with the tokenizer.json of TARGET, as the specification says.

    TARGET is a file, a directory or hf://org/name. Only tokenizer.json is read, as the tokenizers
    library reads it. With --chat, the whole directory is read as transformers reads it, and special
    tokens and tokens in the assistant mask are marked. Exits 1 if the tokenizer fails on the text,
    or the template on the chat.
    """
    if chat and text is None and pair is None and not trace:
        result = encode_chat(target, chat, reader)
    elif chat or reader or text is None:
        raise click.UsageError(
            "pass either TEXT [--pair TEXT] [--trace], or --chat FILE [--reader READER]"
        )
    else:
        result = encode_text(target, text, pair, not no_special_tokens, trace)
    if result.lines:
        click.echo(result.format_text())
    if error := result.get_error():
        raise TokspecError(error)
    if result.failure:
        click.echo(f"tokspec: {result.failure}", err=True)
    context.exit(result.exit_status)
