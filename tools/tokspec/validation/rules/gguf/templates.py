"""The chat rules on a GGUF file's templates, with llama.cpp's own special and stop tokens."""

from collections.abc import Collection, Iterator
from functools import partial

from msgspec.structs import replace

from tokspec.engines.requests import Chat
from tokspec.files.edits import SetValue
from tokspec.files.targets import Target
from tokspec.readers.llama_cpp.outcome import (
    GgufLoadSuccess,
    get_gguf_vocabulary,
    predict_gguf_load,
)
from tokspec.readers.registry import LLAMA_CPP
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.tokenizer.configs import ChatTemplate
from tokspec.tokenizer.declared_tokens import Location
from tokspec.validation.rule import Context, Diagnostic, Unchecked
from tokspec.validation.rules.gguf.builds import (
    build_header_pointer,
    format_rewrite_command,
    format_set_id_command,
    format_set_template_command,
)

_TOOL_USE = f"{g.TEMPLATE}.tool_use"  # llama.cpp uses no other named template
_TRAINING_RULES = ("template-no-assistant-mask", "template-wrong-assistant-mask")
_MARKER_RULES = ("template-marker-not-a-token", "think-marker-not-a-token")
_HELP = {
    "template-role-unset": "set the role: "
    + format_rewrite_command("--special-token-by-id ROLE ID"),
    "double-bos": "llama.cpp's own programs drop the template's BOS token. Any other program "
    "must encode the rendered chat with add_special_tokens=False",
}


def get_jinja_sources(target: Target) -> dict[str, str]:
    """Return the default and `tool_use` templates of the GGUF file `target`, by header key."""
    templates = get_gguf_vocabulary(target).templates
    return {
        key: templates[key].encode(errors="replace").decode()
        for key in (g.TEMPLATE, _TOOL_USE)
        if "{" in templates.get(key, "")  # a value such as "chatml" names a built-in template
    }


def is_selected_template(key: str, keys: Collection[str], chat: Chat) -> bool:
    """Return whether llama.cpp renders `chat` with the template at `key`, one of `keys`."""
    return key == (_TOOL_USE if chat.tools and _TOOL_USE in keys else g.TEMPLATE)


def predict_loads(target: Target) -> dict[str, GgufLoadSuccess]:
    """Return what each recorded build loads of `target`, without the builds that reject it."""
    return {r: loaded for r in LLAMA_CPP if (loaded := predict_gguf_load(target, r).success)}


def get_template_variables(loaded: GgufLoadSuccess) -> dict[str, str]:
    """Return the special tokens that llama.cpp gives a template."""
    return {f"{r}_token": _get_role_token(loaded, r) for r in ("bos", "eos") if r in loaded.roles}


def check_templates(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Run the chat rules on the GGUF file's default and `tool_use` Jinja templates."""
    sources, loads_by_reader = get_jinja_sources(context.target), predict_loads(context.target)
    if not sources or not loads_by_reader:
        return
    # A file without a template need not import these.
    from tokspec.validation.rules.chat.chat_model import ChatModel
    from tokspec.validation.rules.chat.checks import check_template, is_runaway

    name = get_gguf_vocabulary(context.target).header.name
    models = {
        ChatModel(
            variables=get_template_variables(loaded),
            added_ids=loaded.matched_tokens,
            stop_ids=tuple(sorted(loaded.stop_ids, key=lambda n: n != loaded.roles.get("eos"))),
            stop_ids_location=Location(name, build_header_pointer(g.ID_KEYS["eos"][0])),
            leading_id=loaded.roles.get(loaded.first_role or ""),
            leading_id_location=Location(name, build_header_pointer(g.ADD_BOS)),
        ): [reader]
        for reader, loaded in loads_by_reader.items()
    }
    for key, source in sources.items():
        template = ChatTemplate("default", source, Location(name, build_header_pointer(key)))
        is_selected = partial(is_selected_template, key, sources)
        diagnostics = list(check_template(context, template, models, is_selected))
        for diagnostic in diagnostics:
            yield from _adapt_to_gguf(diagnostic, loads_by_reader[next(iter(diagnostic.effects))])
        if any(map(is_runaway, diagnostics)):
            return


def _get_role_token(loaded: GgufLoadSuccess, role: str) -> str:
    """Return the token for `role`, such as "bos", with invalid Unicode replaced."""
    return loaded.tokens[loaded.roles[role]].encode(errors="replace").decode()


def _adapt_to_gguf(diagnostic: Diagnostic, loaded: GgufLoadSuccess) -> Iterator[Diagnostic]:
    """Yield the chat `diagnostic` reworded for a GGUF file, or nothing if it does not apply."""
    rule = diagnostic.rule.name
    # A marker that is in the vocabulary has the wrong type, which has a rule of its own.
    if rule in _TRAINING_RULES or (
        rule in _MARKER_RULES and diagnostic.counterexample_text in loaded.ids
    ):
        return
    message = diagnostic.message.replace("the post-processor", g.ADD_BOS).replace(
        "directory", "header"
    )
    help_text = _HELP.get(rule, diagnostic.help)
    match diagnostic.fix and diagnostic.fix.edits:
        case [SetValue(value=[*_, int(token_id)])]:  # one more stop id
            role = next((r for r in ("eot", "eom") if r not in loaded.explicit_roles), "eos")
            help_text = f"make it a stop id: {format_set_id_command(g.ID_KEYS[role][0], token_id)}"
        case _ if rule not in _HELP and rule.startswith(("template-", "prompt-")):
            command = format_set_template_command(loaded.vocabulary.templates)
            help_text += f". To replace the template: {command}"
    yield replace(diagnostic, message=message, help=help_text, fix=None)
