"""Compute the special tokens that a post-processor adds before and after a single text."""

from typing import NamedTuple

from tokspec.tokenizer import components as c

_Part = list[int | None]  # ids, with None as the placeholder for the text
_MAX_IDS = 10_000  # templates that repeat the text double it at every step


class SpecialTokenAffixes(NamedTuple):
    before: list[int]
    after: list[int]


def compute_affixes(file: c.TokenizerFile) -> SpecialTokenAffixes:
    """Return the ids that the post-processor of `file` adds before and after a single text.

    Each step wraps the previous output, so the last step's tokens are outermost.
    """
    parts: list[_Part] = [[None]]
    for step in c.flatten_steps(file.post_processor):
        if isinstance(step, c.BertProcessing | c.RobertaProcessing):
            cls, sep = step.cls[1], step.sep[1]
            between = [sep] if isinstance(step, c.RobertaProcessing) else []
            parts = [[*(between if n else [cls]), *part, sep] for n, part in enumerate(parts)]
        elif isinstance(step, c.TemplateProcessing):
            parts = _apply_template(step, parts)
        if sum(map(len, parts)) > _MAX_IDS:
            break
    ids = [id_ for part in parts for id_ in part]
    text_index = ids.index(None) if None in ids else len(ids)
    before, after = (
        [id_ for id_ in side if id_ is not None] for side in (ids[:text_index], ids[text_index:])
    )
    return SpecialTokenAffixes(before, after)


def _apply_template(template: c.TemplateProcessing, parts: list[_Part]) -> list[_Part]:
    """Return one part for each item of `template`. A later step treats two `parts` as a text pair.

    Items on which the library panics are skipped, because separate rules report them.
    """
    if len(parts) != 2:
        parts = [[id_ for part in parts for id_ in part]]
    texts = dict(zip("AB", parts, strict=False))
    filled: list[_Part] = []
    for item in template.pair if len(parts) == 2 else template.single:
        if isinstance(item, c.SequencePiece):
            filled.append(texts.get(item.id, [None]))
        elif item.id in template.special_tokens:
            filled.append([*template.special_tokens[item.id].ids])
    return filled
