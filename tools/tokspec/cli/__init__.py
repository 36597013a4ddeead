"""The `tokspec` command. Each subcommand's module is imported only when it runs."""

import importlib
import io
import os
import re
import sys
from typing import Any

import click

from tokspec.errors import EXIT_COULD_NOT_RUN, EXIT_INTERRUPTED, TokspecError
from tokspec.formatting import escape_text
from tokspec.version import __version__

COMMANDS = {
    "validate": "Check tokenizer files against each library release.",
    "explain": "Show the documentation of a rule or a spec requirement.",
    "upgrade": "Report and repair what another release changes for a model.",
    "diff": "Report whether an edit changes tokenization.",
    "compat": "Report which implementations support a tokenizer.",
    "certify": "Grade an implementation, feature by feature.",
    "report": "Turn reports into an HTML matrix, Markdown or a badge.",
    "fuzz": "Generate configs, and compare implementations on them.",
    "encode": "Encode a text as the specification says.",
    "adapter": "Run an adapter on stdin and stdout.",
    "export": "Write out the suite for a port, or only the schemas or the vectors.",
}


class LazyGroup(click.Group):
    """Imports each subcommand by name, and converts errors to a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import and return the subcommand `cmd_name`, or None if there is no such command."""
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the "Commands" section of `--help` without importing the subcommands."""
        with formatter.section("Commands"):  # the base method would import every command
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand. A TokspecError or OSError is printed and gives exit status 2."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on a closed pipe
        except (TokspecError, OSError) as error:
            for line in f"tokspec: {error}".split("\n"):
                # CI services interpret a line with this prefix as a command.
                click.echo(escape_text(re.sub(r"^(?=\s*(::|##))", "| ", line)), err=True)
            ctx.exit(EXIT_COULD_NOT_RUN)
        except KeyboardInterrupt:
            ctx.exit(EXIT_INTERRUPTED)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tokspec")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Validate Hugging Face tokenizer files, certify implementations, and fuzz both.

    Exit status: 0 the check passed, 1 the check failed, 2 the check could not be completed.
    """
    if os.environ.get("NO_COLOR") or os.environ.get("FORCE_COLOR"):
        ctx.color = not os.environ.get("NO_COLOR")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # a legacy code page cannot encode most tokens
        sys.stdout.reconfigure(errors="backslashreplace")
