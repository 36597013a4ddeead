"""Invariant: prompts only grow. A prompt is a prefix of its finished turn, and that of the next."""

import itertools
import re
from collections.abc import Iterator, Sequence

from tokspec.comparison.chats import ChatSample
from tokspec.files.cache import cached_across_targets
from tokspec.formatting import quote_text
from tokspec.reference import EncodingError, Tokenizer
from tokspec.reference.errors import ResourceLimitError
from tokspec.validation.rule import Diagnostic, Rule, Severity, Use
from tokspec.validation.rules.chat import content
from tokspec.validation.rules.chat.chat_model import ChatModel
from tokspec.validation.rules.chat.losses import loses_message
from tokspec.validation.rules.chat.markers import (
    MARKER_PATTERN,
    LeafKind,
    find_marker_end,
    find_markers,
)
from tokspec.validation.rules.chat.messages import ANSWER_TEXT, FOLLOW_UP_TEXT, QUESTION_TEXT
from tokspec.validation.rules.chat.renders import RenderedTemplate

TEMPLATE_IGNORES_GENERATION_PROMPT = Rule(
    "template-ignores-generation-prompt",
    """The chat template never opens the assistant's turn, although that turn has a header.

    With `add_generation_prompt=True` the prompt should end where the assistant's words begin. This
    template's prompt ends after the user's turn, so the model may continue as the user. A template
    whose assistant turns have no header needs no generation prompt, and is not reported.

    End the template with `{% if add_generation_prompt %}HEADER{% endif %}`.
    """,
    Severity.WARNING,
)
TEMPLATE_ALWAYS_ADDS_PROMPT = Rule(
    "template-always-adds-prompt",
    """The chat template opens a new assistant turn even with `add_generation_prompt=False`.

    Every finished chat then ends in a header with nothing after it, and a model that is
    fine-tuned on them learns to print that header after its answer.

    Put the header inside `{% if add_generation_prompt %}`.
    """,
    uses=(Use.TRAINING,),
)
TEMPLATE_PROMPTS_WRONG_ROLE = Rule(
    "template-prompts-wrong-role",
    """The generation prompt opens the turn of a role other than the assistant.

    The model continues as that role.

    End the prompt with the header that the template prints before the assistant's words.
    """,
    Severity.WARNING,
)
PROMPT_NOT_A_PREFIX_OF_CHAT = Rule(
    "prompt-not-a-prefix-of-chat",
    """The ids of the generation prompt are not the start of the finished chat's ids.

    Trainers find the answer by the length of the prompt, so they train on the wrong tokens. And at
    inference the model continues from ids that it never saw in that position. Either the two texts
    differ, or the prompt's last token merges with what follows it. Many templates open a
    thinking block in the prompt and drop it from a finished turn. A server's prefix cache misses
    from the same position.

    End the prompt with exactly the text that a finished chat has, and at a token boundary.
    """,
    is_superseded_by=lambda _, other: other.rule is content.TEMPLATE_LITERAL_PLACEHOLDER,
    uses=tuple(Use),
)
TEMPLATE_REWRITES_HISTORY = Rule(
    "template-rewrites-history",
    """The chat template renders a finished turn differently once another message follows it.

    A server's prefix cache then misses from that position on every turn, and training on whole
    chats sees another history than inference did. Many reasoning models drop earlier reasoning on
    purpose. For those, train on one example for each turn.

    Render each message without regard to the messages after it.
    """,
    uses=tuple(Use),
)

_ROLE_PATTERN = r"(?i)(?<![a-z])(?:user|human|system|tool|assistant|model|bot)(?![a-z])"
_THINKING_PATTERN = r"think|thought|reason|analysis"
# The number of characters around the prompt's end that can affect its tokens.
_CHARACTERS_BEFORE, _CHARACTERS_AFTER = 80, 20


def check_growth(rendered: RenderedTemplate, model: ChatModel) -> Iterator[Diagnostic]:
    """Report each root cause for which a turn's text is not a prefix of the text after it."""
    turns = _list_complete_turns(rendered)
    # A wrong header also breaks the prefixes, so it is the only diagnostic.
    headers = (
        check(rendered, turn)
        for check in (_check_missing_header, _check_extra_header, _check_header_role)
        for turn in turns
    )
    if diagnostic := next(filter(None, headers), None):
        yield diagnostic
        return
    boundaries: set[tuple[str, str]] = set()
    diagnostics = [
        _check_text_prefix(rendered, turn) or _check_id_prefix(rendered, model, turn, boundaries)
        for turn in turns
    ]
    diagnostics += _check_histories(rendered)
    # Each rule has at most two root causes: thinking blocks, and everything else.
    by_cause: dict[tuple[str, str | None], Diagnostic] = {}
    for diagnostic in filter(None, diagnostics):
        by_cause.setdefault((diagnostic.rule.name, diagnostic.subject), diagnostic)
    yield from by_cause.values()


@cached_across_targets
def _check_histories(rendered: RenderedTemplate) -> list[Diagnostic | None]:
    """Check each complete turn against the complete turn after it."""
    turns = _list_complete_turns(rendered)
    return [
        _check_history(rendered, turn, next_turn)
        for conversation in rendered.conversations
        for turn, next_turn in itertools.pairwise(conversation)
        if turn in turns and next_turn in turns
    ]


@cached_across_targets
def _list_complete_turns(rendered: RenderedTemplate) -> list[ChatSample]:
    return [turn for turn in rendered.iter_turns() if _is_complete(rendered, turn)]


def _is_complete(rendered: RenderedTemplate, turn: ChatSample) -> bool:
    """Return whether the prompt and the finished chat of `turn` both have every message."""
    chats = (turn.prompt_request, turn.full_request)
    return not any(loses_message(chat, rendered.get_text(chat)) for chat in chats)


def _get_texts(rendered: RenderedTemplate, turn: ChatSample) -> tuple[str, str, str]:
    """Return the texts without the generation prompt, with it, and of the finished chat."""
    return (
        rendered.get_text(turn.request_without_answer),
        rendered.get_text(turn.prompt_request),
        rendered.get_text(turn.full_request),
    )


def _count_common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    """Return the length of the common prefix of `first` and `second`."""
    mismatches = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(mismatches, min(len(first), len(second)))


def find_divergence(first: str, second: str) -> int:
    """Return the offset at which `first` and `second` differ, or of the tag that contains it."""
    offset = _count_common_prefix(first, second)
    open_tag = re.search(r"<[^<>\s]*$", first[max(offset - _CHARACTERS_AFTER, 0) : offset])
    return offset - len(open_tag[0]) if open_tag else offset


def _extract_between(text: str, start: str, end: str) -> str:
    return text.partition(start)[2].partition(end)[0] if end in text else ""


def _find_prompt_line(rendered: RenderedTemplate) -> int | None:
    return rendered.run.outline.variables.get("add_generation_prompt")


def _check_missing_header(rendered: RenderedTemplate, turn: ChatSample) -> Diagnostic | None:
    """Report if no generation prompt is added, although the answer of `turn` has a header."""
    without_prompt, prompt, finished = _get_texts(rendered, turn)
    if prompt != without_prompt or not finished.startswith(prompt):
        return None
    header = MARKER_PATTERN.split(finished.removeprefix(prompt), maxsplit=1)[0]
    # The model writes the markup of a call and of a thinking block itself.
    if (
        not header.strip()
        or "tool_calls" in turn.messages[-1]
        or any(leaf.kind is LeafKind.REASONING for leaf in find_markers(turn.messages[-1]).values())
        or re.match(rf"\W*(?:{_THINKING_PATTERN})", header, re.IGNORECASE)
    ):
        return None
    return rendered.create_diagnostic(
        TEMPLATE_IGNORES_GENERATION_PROMPT,
        f"in {turn.name}, the chat template ignores add_generation_prompt, so the prompt does not "
        f"open the assistant's turn with {quote_text(header)}",
        "print that header at the end, inside {% if add_generation_prompt %}",
        turn.full_request,
        line=_find_prompt_line(rendered),
    )


def _check_extra_header(rendered: RenderedTemplate, turn: ChatSample) -> Diagnostic | None:
    """Report a template that opens a new turn even with `add_generation_prompt=False`."""
    without_prompt, prompt, finished = _get_texts(rendered, turn)
    if prompt != without_prompt or "tool_calls" in turn.messages[-1]:
        return None
    tails = [MARKER_PATTERN.split(text)[-1] for text in (prompt, finished)]
    backwards = [tail.rstrip()[::-1] for tail in tails]
    ending = backwards[0][: _count_common_prefix(*backwards)][::-1]
    closing = _extract_between(rendered.get_plain_text(2), ANSWER_TEXT, FOLLOW_UP_TEXT)
    opened = set(re.findall(_ROLE_PATTERN, ending)) - set(re.findall(_ROLE_PATTERN, closing))
    if not closing or not opened:
        return None
    return rendered.create_diagnostic(
        TEMPLATE_ALWAYS_ADDS_PROMPT,
        f"the chat template ends a finished chat with {quote_text(tails[1])}, "
        "which opens a new turn, so fine-tuning teaches the model to print that header",
        "print the header only inside {% if add_generation_prompt %}",
        turn.full_request,
        line=rendered.get_render(turn.full_request).find_line(len(finished)),
    )


def _check_header_role(rendered: RenderedTemplate, turn: ChatSample) -> Diagnostic | None:
    """Report a generation prompt that opens the turn of a role other than the assistant."""
    without_prompt, prompt, finished = _get_texts(rendered, turn)
    if finished.startswith(prompt) or not without_prompt:
        return None
    header = prompt[_count_common_prefix(without_prompt, prompt) :]
    assistant_header = _extract_between(rendered.get_plain_text(1), QUESTION_TEXT, ANSWER_TEXT)
    before_user = _extract_between(rendered.get_plain_text(2), ANSWER_TEXT, FOLLOW_UP_TEXT)
    opened, expected = (
        set(re.findall(_ROLE_PATTERN, text.lower())) for text in (header, assistant_header)
    )
    is_user_header = bool(header.strip()) and before_user.rstrip().endswith(header.strip())
    is_other_role = is_user_header or (opened and expected and opened.isdisjoint(expected))
    if not assistant_header or header.strip() in assistant_header or not is_other_role:
        return None
    return rendered.create_diagnostic(
        TEMPLATE_PROMPTS_WRONG_ROLE,
        f"the generation prompt is {quote_text(header)}, but the assistant's turn follows "
        + quote_text(assistant_header),
        "end the prompt with the assistant's header",
        turn.full_request,
        line=_find_prompt_line(rendered),
    )


def _describe_divergence(earlier: str, later: str) -> tuple[int, str, str, bool]:
    """Return where the texts differ, each one's continuation, and whether it is about thinking."""
    offset = find_divergence(earlier, later)
    start = max(offset - _CHARACTERS_AFTER, 0)
    around = " ".join(text[start : offset + _CHARACTERS_BEFORE] for text in (earlier, later))
    is_thinking = re.search(_THINKING_PATTERN, around, re.IGNORECASE) is not None
    return offset, quote_text(earlier[offset:], 30), quote_text(later[offset:], 30), is_thinking


def _check_text_prefix(rendered: RenderedTemplate, turn: ChatSample) -> Diagnostic | None:
    """Report if the finished chat's text does not start with the prompt's text."""
    _, prompt, finished = _get_texts(rendered, turn)
    if finished.startswith(prompt):
        return None
    offset, actual, expected, is_thinking = _describe_divergence(prompt, finished)
    return rendered.create_diagnostic(
        PROMPT_NOT_A_PREFIX_OF_CHAT,
        f"in {turn.name}, the prompt continues with {actual} where the finished chat continues "
        f"with {expected}, so training and inference see different text",
        "when training, find the answer by a generation block, not by the prompt's length"
        if is_thinking
        else "make the prompt exactly the text that the finished chat starts with",
        turn.full_request,
        line=rendered.get_render(turn.prompt_request).find_line(offset),
        subject="thinking" if is_thinking else None,
    )


def _check_history(
    rendered: RenderedTemplate, turn: ChatSample, next_turn: ChatSample
) -> Diagnostic | None:
    """Report if the prompt of `next_turn` does not start with the text of the finished `turn`."""
    render, later = rendered.get_render(turn.full_request), next_turn.prompt_request
    # What follows the turn's content may mark the end of the whole chat.
    finished = (render.text or "")[: find_marker_end(render.text or "", turn.messages[-1])]
    if (later_text := rendered.get_text(later)).startswith(finished):
        return None
    offset, before, after, is_thinking = _describe_divergence(finished, later_text)
    return rendered.create_diagnostic(
        TEMPLATE_REWRITES_HISTORY,
        f"in {turn.name}, the next prompt has {after} where the finished turn had {before}, "
        "so prefix caches miss and multi-turn training sees another history",
        "print the thinking block of every turn, not only of the last. If the model expects "
        "earlier reasoning to be dropped, train on one example for each turn, and ignore this rule"
        if is_thinking
        else "render each message without regard to the messages after it",
        later,
        line=render.find_line(offset),
        subject="thinking" if is_thinking else None,
    )


def _check_id_prefix(
    rendered: RenderedTemplate, model: ChatModel, turn: ChatSample, seen: set[tuple[str, str]]
) -> Diagnostic | None:
    """Report if the prompt's last tokens differ from the finished chat's at that position.

    `seen` collects the boundaries already checked, which are skipped.
    """
    _, prompt, finished = _get_texts(rendered, turn)
    end = MARKER_PATTERN.split(prompt[-_CHARACTERS_BEFORE:])[-1]
    following = finished[len(prompt) :][:_CHARACTERS_AFTER]
    if (end, following) in seen or (tokenizer := model.tokenizer) is None:
        return None
    seen.add((end, following))
    if (tokens := _find_diverging_tokens(tokenizer, end, end + following)) is None:
        return None
    return rendered.create_diagnostic(
        PROMPT_NOT_A_PREFIX_OF_CHAT,
        f"in {turn.name}, the prompt ends in the token {quote_text(tokens[0])}, but the finished "
        f"chat has {quote_text(tokens[1])} there, so training and inference see different ids",
        "end the prompt at a token boundary, such as after the header or the whole thinking block",
        turn.full_request,
        line=_find_prompt_line(rendered),
    )


def _find_diverging_tokens(
    tokenizer: Tokenizer, prefix: str, full_text: str
) -> tuple[str, str] | None:
    """Return the first tokens at which the encodings of `prefix` and `full_text` differ, if any."""
    try:
        # The same words have the same tokens, and most prompts end with a word.
        words = [
            [word.text for word in tokenizer.split_into_words(text)] for text in (prefix, full_text)
        ]
        if words[0] == words[1][: len(words[0])]:
            return None
        short, long = tokenizer.tokenize(prefix), tokenizer.tokenize(full_text)
    except ResourceLimitError:
        raise
    except EncodingError:
        return None
    prefix_length = _count_common_prefix(short.ids, long.ids)
    is_prefix = prefix_length == min(len(short.ids), len(long.ids))
    return None if is_prefix else (short.tokens[prefix_length], long.tokens[prefix_length])
