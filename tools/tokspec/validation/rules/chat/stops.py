"""Whether generation stops where the template ends the assistant's turn."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from tokspec.engines.requests import Chat
from tokspec.files.cache import cached_across_targets
from tokspec.files.edits import SetValue
from tokspec.formatting import quote_text
from tokspec.reference import EncodingError
from tokspec.reference.errors import ResourceLimitError
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, Use
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.markers import MARKER_PATTERN, find_marker_end
from tokspec.validation.rules.chat.renders import RenderedTemplate

TURN_END_NOT_A_STOP_ID = Rule(
    "turn-end-not-a-stop-id",
    """The token that ends the assistant's turn is not one that generation stops on.

    Generation stops on `eos_token_id` of generation_config.json or, without that file, of
    config.json. A model trained on this template ends its answer or its tool call with another
    token, and then continues to the length limit.

    Add the token's id to `eos_token_id`, which may be a list.
    """,
    Severity.WARNING,
)
TEMPLATE_NEVER_STOPS = Rule(
    "template-never-stops",
    """The chat template prints no stop token after the assistant's words.

    A model fine-tuned on such chats never learns to stop. The stop tokens are those of
    generation_config.json, else of config.json, else the tokenizer's `eos_token`. If the directory
    has neither file and turns end with another token, the model's own config may list that token.

    Print `{{ eos_token }}` at the end of each assistant turn, or make the token that the template
    ends turns with the `eos_token`.
    """,
    uses=(Use.TRAINING,),
)


class TurnEnding(Struct, frozen=True):
    """The text after the assistant's content, at the end of a chat and in the middle of one."""

    turn: str
    has_markup: bool  # such as `</tool_call>`, before the token that ends the turn
    last: str | None
    middle: str | None
    chat: Chat  # that ends with this turn
    line: int | None


def check_stop_tokens(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report an assistant turn or tool call that does not end with a stop token."""
    if model.added_ids is None or not model.stop_ids:
        return
    reported: set[str | None] = set()
    for ending in list_turn_endings(rendered):
        if (
            not _has_stop_token(model, ending)
            and (end_token := find_end_token(model, ending)) not in reported
        ):
            reported |= {end_token, None}
            # If the template only prints `eos_token`, the rule for that role reports the problem.
            is_role = end_token and end_token == model.variables.get("eos_token")
            if not (
                is_role
                and model.stop_ids_location
                and str(end_token) not in rendered.template.source
            ):
                yield _report_missing_stop(rendered, model, ending, end_token)


@cached_across_targets
def list_turn_endings(rendered: RenderedTemplate) -> list[TurnEnding]:
    """Return each distinct ending of an assistant turn in the conversations."""
    endings = []
    seen: set[tuple[str | None, str | None]] = set()
    for turns in rendered.conversations:
        for turn, next_turn in zip(turns, [*turns[1:], None], strict=True):
            message, render = turn.messages[-1], rendered.get_render(turn.full_request)
            text = render.text or ""
            later_text = rendered.get_text(next_turn.full_request) if next_turn else ""
            last, middle = (_extract_ending(source, message) for source in (text, later_text))
            # The last turn adds nothing if an earlier turn has the same ending.
            if (last, middle) in seen or (next_turn is None and any(last == s[0] for s in seen)):
                continue
            seen.add((last, middle))
            is_call = "tool_calls" in message
            name = "a tool call" if is_call else "the assistant's turn"
            line = render.find_line(len(text) - len(last or ""))
            endings.append(TurnEnding(name, is_call, last, middle, turn.full_request, line))
    return endings


def _extract_ending(text: str, message: object) -> str | None:
    """Return the part of `text` between `message` and the next, or None if `message` is absent."""
    offset = find_marker_end(text, message)
    return None if offset is None else MARKER_PATTERN.split(text[offset:], maxsplit=1)[0]


def _has_stop_token(model: ChatModel, ending: TurnEnding) -> bool:
    """Return whether the turn `ending` has a stop token that the model learns, or is unknown."""
    last, middle = (
        None if text is None else contains_stop_token(model, text)
        for text in (ending.last, ending.middle)
    )
    if last and middle is False:
        # The model never learns a stop token that follows the regular end token only in the last
        # turn.
        regular_end_token = find_end_token(model, replace(ending, last=None))
        return (
            ending.has_markup
            or regular_end_token is None
            or regular_end_token not in (ending.last or "")
        )
    return bool(last or middle) or (last, middle) == (None, None)


def contains_stop_token(model: ChatModel, text: str) -> bool:
    contents = {token_id: model.get_added_token(token_id) for token_id in model.stop_ids}
    if any(content and content in text for content in contents.values()):
        return True
    ordinary = {token_id for token_id, content in contents.items() if content is None}
    try:
        tokenizer = model.tokenizer
        return bool(ordinary and tokenizer and ordinary & set(tokenizer.tokenize(text).ids))
    except ResourceLimitError:
        raise
    except EncodingError:
        return True  # unknown; another rule reports the encoding failure


def find_end_token(model: ChatModel, ending: TurnEnding) -> str | None:
    """Return the turn-end token: the first added token in `ending`, or the last with markup."""
    text = ending.last if ending.last is not None else ending.middle or ""
    tokens = [content for content in model.added_ids or () if content.strip() and content in text]
    tokens.sort(key=lambda content: (text.index(content), -len(content)))
    return tokens[-1 if ending.has_markup else 0] if tokens else None


def _report_missing_stop(
    rendered: RenderedTemplate, model: ChatModel, ending: TurnEnding, end_token: str | None
) -> Diagnostic:
    """Return the diagnostic for a turn that ends with `end_token` and has no stop token."""
    location = model.stop_ids_location
    if end_token is None or location is None or model.added_ids is None:
        token_id = model.stop_ids[0]
        text = model.get_added_token(token_id) or (
            model.tokenizer and model.tokenizer.id_to_token(token_id)
        )
        printed = quote_text(ending.last or ending.middle or "")
        # the next turn's opener
        end_token = end_token or find_end_token(model, replace(ending, last=None))
        may_be_listed = end_token is not None and not model.knows_stops
        return rendered.create_diagnostic(
            TEMPLATE_NEVER_STOPS,
            f"the chat template ends {ending.turn} with {printed}, and never prints the stop token "
            f"{quote_text(text) if text else f'with id {token_id}'}, "
            "so fine-tuning does not teach it",
            f"check that the model's generation_config.json stops on {quote_text(end_token or '')}"
            if may_be_listed
            else "print the stop token after the assistant's text, or stop on the turn's end token",
            ending.chat,
            line=ending.line,
        )
    token_id = model.added_ids[end_token]
    expected_ids = [*model.stop_ids, token_id]
    return Diagnostic(
        TURN_END_NOT_A_STOP_ID,
        location.file,
        location.pointer,
        f"the chat template ends {ending.turn} with {quote_text(end_token)} (id {token_id}), "
        "which is not a stop id, so generation continues past it",
        f"set eos_token_id to {expected_ids}",
        subject=end_token,
        fix=Fix(
            f"stop on id {token_id} too", (SetValue(location.file, location.pointer, expected_ids),)
        ),
    )
