"""Invariant: a chat starts with one BOS token if plain text does, and a turn ends with one EOS."""

from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.validation.rule import Diagnostic, Rule, Use
from tokspec.validation.rules.chat import stops
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.conversations import SIMPLE_CHAT
from tokspec.validation.rules.chat.renders import RenderedTemplate

DOUBLE_BOS = Rule(
    "double-bos",
    """Both the chat template and the post-processor put the same token first.

    `apply_chat_template(tokenize=True)` skips the post-processor and gives one. A program that
    renders the chat to a string and then encodes it gets two, which the model never saw.

    Encode rendered chats with `add_special_tokens=False`. To fix the files, remove the token from
    the template or the post-processor; that changes the ids for one kind of caller. Llama 3 and
    Gemma are published this way, which is why this is a note.
    """,
    uses=(Use.TRAINING,),
)
TEMPLATE_BOS_COUNT = Rule(
    "template-bos-count",
    """A rendered chat does not have exactly one BOS token, although the model takes one.

    `apply_chat_template` adds no special token, so a chat has only those that the template prints.
    A model takes a BOS token if plain text gets one, or if the template starts other chats with it.

    Print `{{ bos_token }}` once, before the loop over the messages. If the model was trained on
    these chats as they are, waive the rule.
    """,
    uses=tuple(Use),
)
TEMPLATE_EOS_COUNT = Rule(
    "template-eos-count",
    """A finished assistant turn does not end with exactly one `eos_token`.

    Generation stops, because the turn ends with another stop token. But a trainer that looks for
    `eos_token` finds none, and one that appends it teaches the model a second ending. A template
    that prints the token twice in a row does the same.

    For fine-tuning, set `eos_token` to the token that ends a turn, and print it once.
    """,
    is_superseded_by=lambda _, other: (
        other.rule in (stops.TURN_END_NOT_A_STOP_ID, stops.TEMPLATE_NEVER_STOPS)
        or other.rule.name == "eos-token-disagrees-with-config"
    ),
    uses=(Use.TRAINING,),
)


def check_bos(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report a BOS token that a chat lacks, repeats, or shares with the post-processor."""
    leading = None if model.leading_id is None else model.get_added_token(model.leading_id)
    bos = leading or model.variables.get("bos_token")
    texts = [(probe, text) for probe, text in rendered.iter_texts() if text]
    if not bos or not isinstance(bos, str) or not texts:
        return
    if leading and texts[0][1].startswith(leading):
        yield _report_double_bos(rendered, model, leading, texts[0][1])
    if not leading and not any(text.startswith(bos) for _, text in texts):
        return
    # Some models open every turn with their BOS token, or end it with the same token.
    is_turn_marker = (
        not leading or bos in rendered.template.source or bos == model.variables.get("eos_token")
    )
    for probe, text in texts:
        is_one_turn = len(probe.chat.messages) <= len(SIMPLE_CHAT.messages)
        if not text.startswith(bos):
            source = "plain text gets it" if leading else "other chats do"
            problem = f"does not start {probe.name} with {quote_text(bos)}, although {source}"
        elif text.startswith(bos * 2) or (
            is_one_turn and not is_turn_marker and text.count(bos) > 1
        ):
            problem = f"prints {quote_text(bos)} {text.count(bos)} times in {probe.name}"
        else:
            continue
        yield rendered.create_diagnostic(
            TEMPLATE_BOS_COUNT,
            f"the chat template {problem}, so the model may not get the ids that it expects",
            f"print {quote_text(bos)} once, at the start of the template",
            probe.chat,
            line=rendered.run.outline.variables.get("bos_token", 1),
            uses=probe.uses,
        )
        return


def _report_double_bos(
    rendered: RenderedTemplate, model: ChatModel, token: str, prompt: str
) -> Diagnostic:
    """Return the diagnostic for a `prompt` that starts with the `token` that encoding adds."""
    location = model.leading_id_location or rendered.template.location
    return Diagnostic(
        DOUBLE_BOS,
        location.file,
        location.pointer or None,
        f"the chat template and the post-processor both put {quote_text(token)} first, "
        "so encoding a rendered chat gives it twice",
        "encode rendered chats with add_special_tokens=False, "
        "or remove the token from the post-processor, and keep it in the template",
        counterexample=Encode(prompt),
        at_key=model.leading_id_location is not None,
    )


def check_eos(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report the first finished answer that is not followed by exactly one `eos_token`."""
    eos, location = model.variables.get("eos_token"), model.eos_location
    if not eos or not isinstance(eos, str) or location is None:
        return
    for ending in stops.list_turn_endings(rendered):
        if ending.last is None or ending.has_markup:
            continue
        if eos * 2 in "".join(ending.last.split()):
            yield rendered.create_diagnostic(
                TEMPLATE_EOS_COUNT,
                f"the chat template ends {ending.turn} with {quote_text(eos)} twice, "
                "so fine-tuning teaches the model to repeat it",
                "print the token once",
                ending.chat,
                line=ending.line,
            )
            return
        end_token = stops.find_end_token(model, ending)
        if eos not in ending.last:
            yield Diagnostic(
                TEMPLATE_EOS_COUNT,
                location.file,
                location.pointer,
                f"eos_token is {quote_text(eos)}, but the chat template ends {ending.turn} with "
                f"{quote_text(ending.last)}, so a trainer that looks for eos_token finds none",
                f"for fine-tuning, set eos_token to {quote_text(end_token)}"
                if end_token
                else "for fine-tuning, print eos_token after the last assistant message",
                counterexample=ending.chat,
            )
            return
