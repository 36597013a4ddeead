"""The child process that renders an untrusted template: one JSON job in, one JSON result out.

It imports nothing from tokspec, so that it starts quickly.
"""

import faulthandler
import functools
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from datetime import datetime
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

# Verdicts must not depend on the day of the run.
FIXED_NOW = datetime(2025, 1, 1)
MAX_MESSAGE_LENGTH = 300


class ChatRejectedError(Exception):
    """The template called `raise_exception` to reject the chat."""


class GenerationBlock(Extension):
    """`{% generation %}` marks the assistant's text for training, and prints its body.

    As in transformers, a span starts at the current output length, even if the body is buffered
    in a macro or a variable.
    """

    tags = {"generation"}  # noqa: RUF012 (Jinja declares it as an instance attribute)
    output_length = 0
    spans: list[tuple[int, int]]

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_body"), [], [], body, lineno=line)

    def _body(self, caller: Callable[[], str]) -> str:
        """Render the body of a `generation` block, and record its span in the output."""
        body = caller()
        self.spans.append((self.output_length, self.output_length + len(body)))
        return body


class RestrictedDict:
    """The global `dict` of a host that hides the attributes of the class, except `fromkeys`."""

    fromkeys = staticmethod(dict.fromkeys)

    def __call__(self, /, *args: Any, **kwargs: Any) -> dict[Any, Any]:
        return dict(*args, **kwargs)


# What a host has in place of a default global.
GLOBAL_REPLACEMENTS = {
    "strftime_now": jinja2.Undefined(name="strftime_now"),
    "dict": RestrictedDict(),
}


def reject_chat(message: object) -> NoReturn:
    """Implement the `raise_exception` function of chat templates."""
    raise ChatRejectedError(message)


def to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Implement transformers' `tojson` filter, which does not escape HTML characters."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def create_environment() -> jinja2.Environment:
    """Return a Jinja sandbox configured as transformers does for chat templates."""
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[GenerationBlock, loopcontrols]
    )
    sandbox.filters["tojson"] = to_json
    sandbox.globals["raise_exception"] = reject_chat
    sandbox.globals["strftime_now"] = lambda format: FIXED_NOW.strftime(format)
    return sandbox


def describe_error(error: Exception) -> dict[str, Any]:
    """Return the message and template line of `error`, and whether it is `raise_exception`."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
    line = error.lineno if isinstance(error, jinja2.TemplateSyntaxError) else None
    return {
        "message": (getattr(error, "message", None) or str(error))[:MAX_MESSAGE_LENGTH],
        "line": line or (lines[-1] if lines else None),
        "on_purpose": isinstance(error, ChatRejectedError),
    }


@functools.cache
def get_template_line(template: jinja2.Template, python_line: int) -> int:
    """Return the line of `template` that `python_line` of its compiled code comes from."""
    return template.get_corresponding_lineno(python_line)


def render_chat(
    template: jinja2.Template, variables: dict[str, Any], max_length: int
) -> dict[str, Any]:
    """Render `template` with `variables`. Return its text and generation spans, or error."""
    blocks = template.environment.extensions[GenerationBlock.identifier]
    assert isinstance(blocks, GenerationBlock)
    blocks.output_length, blocks.spans, pieces = 0, [], []
    line_starts: list[tuple[int, int]] = []
    try:
        generator: Any = template.generate(variables)
        for piece in generator:
            pieces.append(piece)
            # `generate` delegates to the compiled template, which is suspended at its `yield`.
            line = get_template_line(template, generator.gi_yieldfrom.gi_frame.f_lineno)
            if piece and (not line_starts or line_starts[-1][1] != line):
                line_starts.append((blocks.output_length, line))
            blocks.output_length += len(piece)
            if blocks.output_length > max_length:
                raise MemoryError
    except MemoryError:
        raise
    except Exception as error:  # a template can raise whatever Python can
        return {"error": describe_error(error)}
    return {"text": "".join(pieces), "trained": blocks.spans, "line_starts": line_starts}


def build_outline(tree: nodes.Template) -> dict[str, Any]:
    """Return the variables, keys, literal text and features used in the template `tree`."""
    variables: dict[str, int] = {}
    keys: dict[str, int] = {}
    texts, stored = [], []
    has_loop_controls = has_generation_block = loops_over_content = False
    for node in tree.find_all(nodes.Node):
        match node:
            case nodes.Name(name=name, ctx="load"):
                variables.setdefault(name, node.lineno)
            case nodes.Getattr(attr=key):
                keys.setdefault(key, node.lineno)
            case nodes.Const(value=str(text)):
                keys.setdefault(text, node.lineno)
                texts.append(text)
            case nodes.TemplateData(data=text):
                texts.append(text)
            case nodes.NSRef(attr=name):
                stored.append(name)
            case nodes.Call(node=nodes.Name(name="namespace"), kwargs=keywords):
                stored += [keyword.key for keyword in keywords]
            case nodes.For(iter=items):
                loops_over_content |= "content" in repr(items)
            case nodes.Break() | nodes.Continue():
                has_loop_controls = True
            case nodes.ExtensionAttribute():
                has_generation_block = True
    return {
        "variables": variables,
        "keys": keys,
        "literal_text": "\0".join(texts),
        "underscored_attribute": next((name for name in stored if name.startswith("_")), None),
        "loops_over_content": loops_over_content,
        "has_loop_controls": has_loop_controls,
        "has_generation_block": has_generation_block,
    }


def run_job(
    source: str,
    chats: list[dict[str, Any]],
    max_length: int,
    conditions: dict[str, tuple[int, list[str]]] | None = None,
) -> dict[str, Any]:
    """Compile the template `source`, and return its outline and a render for each of `chats`.

    A chat whose index is in `conditions` is skipped if that earlier render has all those strings.
    """
    sandbox = create_environment()
    tree = sandbox.parse(source)
    outline = build_outline(tree)
    template = sandbox.from_string(tree)
    renders: list[dict[str, Any]] = []
    for index, variables in enumerate(chats):
        if condition := (conditions or {}).get(str(index)):
            earlier_text = renders[condition[0]].get("text", "").lower()
            if all(string in earlier_text for string in condition[1]):
                renders.append({})
                continue
        renders.append(render_chat(template, variables, max_length))
    return {"renders": renders, "outline": outline}


def exit_with_parent(parent: int) -> None:
    """Exit when `parent`, which enforces the limits, ends. POSIX then reparents this process."""
    while os.getppid() == parent:
        time.sleep(0.05)
    os._exit(1)


def serve(runner: Callable[..., dict[str, Any]]) -> None:
    """Read one JSON job from stdin, pass it to `runner`, and write the result to stdout."""
    job = json.load(sys.stdin)
    if os.name == "posix":
        threading.Thread(target=exit_with_parent, args=[job["parent"]], daemon=True).start()
    # This timer does not need the GIL, which one huge multiplication would hold.
    faulthandler.dump_traceback_later(job["orphan_seconds"], exit=True)
    replacements = {name: GLOBAL_REPLACEMENTS[name] for name in job["replaced_globals"]}
    chats = [replacements | variables for variables in job["chats"]]
    try:
        result = runner(job["source"], chats, job["longest"], **job["options"])
    except MemoryError:
        result = {"exceeded": "memory"}
    except Exception as error:
        result = {"compile_error": describe_error(error)}
    sys.stdout.write(json.dumps(result))  # `json.dump` does not use the C encoder


if __name__ == "__main__":
    serve(run_job)
