"""Helpers for checks that inspect what one llama.cpp build loads, without naming the build."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from tokspec.files.pointers import build_pointer
from tokspec.readers.llama_cpp.outcome import GgufLoadSuccess, predict_gguf_load
from tokspec.readers.registry import LLAMA_CPP
from tokspec.tokenizer.gguf_vocabulary import TEMPLATE, format_gguf_key
from tokspec.validation.rule import Check, Context, Diagnostic, Rule, Verdict

RECONVERT_HELP = "convert the model again, or download the file again"


def run_per_build(check: Callable[[GgufLoadSuccess], Iterable[Diagnostic]]) -> Check:
    """Wrap `check` to run for each recorded llama.cpp build that loads the GGUF file."""

    @functools.wraps(check)
    def run(context: Context) -> Iterator[Diagnostic]:
        for reader in LLAMA_CPP:
            if loaded := predict_gguf_load(context.target, reader).success:
                for diagnostic in check(loaded):
                    yield replace(diagnostic, effects={reader: diagnostic.effect or Verdict.OK})

    return run


def build_header_pointer(key: str, index: int | None = None) -> str:
    """Return the JSON pointer to the header's `key`, or to its element `index`."""
    return build_pointer(key) if index is None else build_pointer(key, index)


def create_diagnostic(
    loaded: GgufLoadSuccess, rule: Rule, key: str, message: str, help_text: str
) -> Diagnostic:
    """Return a diagnostic located at `key` in the header of the `loaded` GGUF file."""
    return Diagnostic(
        rule, loaded.vocabulary.header.name, build_header_pointer(key), message, help_text
    )


def format_rewrite_command(*arguments: str) -> str:
    """Return the `gguf-new-metadata` command with `arguments`, which writes a fixed copy."""
    return f"`gguf-new-metadata IN.gguf OUT.gguf {' '.join(arguments)}`"


def format_set_template_command(template_keys: Iterable[str]) -> str:
    """Return the `gguf-new-metadata` command for a header with the templates `template_keys`.

    The command discards all existing templates, so a file with named ones needs the whole list.
    """
    names = [key.removeprefix(TEMPLATE).removeprefix(".") or "default" for key in template_keys]
    if names == ["default"]:
        return format_rewrite_command("--chat-template-file FILE")
    entries = ", ".join(f'{{"name": {json.dumps(name)}, "template": ...}}' for name in names)
    return (
        f"{format_rewrite_command('--chat-template-config FILE')}, where FILE has every template, "
        f'also the unchanged ones: {{"chat_template": [{entries}]}}'
    )


def format_set_id_command(key: str, token_id: int | str = "ID") -> str:
    """Return the `gguf-new-metadata` command that sets the header's `key` to `token_id`."""
    name = key.removeprefix(format_gguf_key("")).removesuffix("_token_id")
    return format_rewrite_command("--special-token-by-id", name, str(token_id))
