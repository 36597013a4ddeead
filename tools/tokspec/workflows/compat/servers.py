"""What inference servers use according to their source, and whether they find a chat template."""

from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from tokspec import resources
from tokspec.readers.templates.sandbox import normalize_newlines
from tokspec.tokenizer.configs import iter_chat_templates
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import TOKENIZER_CONFIG, ModelFiles
from tokspec.workflows.compat.assessments import CHAT, Concern


class Server(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The reader and the template engine that a server uses, according to its source."""

    release: str
    read: str
    reader: str
    template_engine: str
    same_as: list[str] = []
    notes: list[str] = []
    # The only files whose `chat_template` key it reads, by priority. Empty if it has no such limit.
    template_files: list[str] = []
    reads_template_map: bool = True  # that key as an object of templates by name
    concerns: list[Concern] = []  # about the target


class _ServersFile(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    servers: dict[str, Server]


def assess_servers(model_files: ModelFiles) -> dict[str, Server]:
    """Return the servers of servers.toml, each with its concerns about `model_files`."""
    source = (resources.COMPAT / "servers.toml").read_bytes()
    return {
        name: replace(server, concerns=list(_iter_template_concerns(server, model_files)))
        for name, server in msgspec.toml.decode(source, type=_ServersFile).servers.items()
    }


def _iter_template_concerns(server: Server, model_files: ModelFiles) -> Iterator[Concern]:
    """Yield a concern if `server` finds no default template, or another than transformers does."""
    expected = next((t for t in model_files.chat_templates if t.name == "default"), None)
    if expected is None or not server.template_files:
        return
    sources = {
        name: _get_default_source(server, model_files, name) for name in server.template_files
    }
    file, source = next(((n, s) for n, s in sources.items() if s is not None), (None, None))
    if source is None:
        reason = (
            f"finds no chat template: copy {expected.location.file} to `chat_template` "
            f"in {TOKENIZER_CONFIG}"
        )
    elif normalize_newlines(source) != normalize_newlines(expected.source):
        reason = f"renders the template in {file}, which differs from {expected.location.file}"
    else:
        return
    yield Concern(kind="wrong", aspect=CHAT, subject="chat_template.source", reason=reason)


def _get_default_source(server: Server, model_files: ModelFiles, file: str) -> str | None:
    """Return the default template under `chat_template` in the JSON `file`, if it has one."""
    value = (model_files.get_json_object(file) or {}).get("chat_template")
    if isinstance(value, dict) and not server.reads_template_map:
        return None
    templates = iter_chat_templates(value, Location(file, "/chat_template"))
    return next((template.source for template in templates if template.name == "default"), None)
