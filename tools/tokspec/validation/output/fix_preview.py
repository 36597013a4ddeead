"""What `--fix` would change, as a unified diff."""

import difflib
import itertools
import operator
import re
from collections.abc import Iterator, Sequence

from tokspec.files.writing import FileChange
from tokspec.formatting import escape_text

_CONTEXT_LINES = 3
_MAX_LINE_LENGTH = 20_000
_CONTEXT_CHARACTERS = 60


def iter_diff_lines(change: FileChange) -> Iterator[str]:
    """Yield the unified diff of `change`.

    A minified file is one line of megabytes, so only the changed part of a long line is included.
    """
    old, new = (
        re.findall(r".*\n|.+", d.decode("utf-8", "replace"))
        for d in (change.old or b"", change.new)
    )
    # difflib would take minutes over a whole vocabulary.
    head, tail = _get_common_affix_lengths(old, new, _CONTEXT_LINES)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    name = escape_text(change.path.as_posix())
    yield from (f"--- {name}", f"+++ {name}")
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield (
            f"@@ -{head + old_start + 1},{old_end - old_start} "
            f"+{head + new_start + 1},{new_end - new_start} @@"
        )
        for tag, old_from, old_to, new_from, new_to in group:
            removed, added = old[old_from:old_to], new[new_from:new_to]
            if tag == "equal":
                yield from _prefix_lines(" ", removed)
                continue
            if len(removed) == len(added) == 1 and len(removed[0]) > _MAX_LINE_LENGTH:
                removed, added = _trim_to_change(removed[0], added[0])
            yield from (*_prefix_lines("-", removed), *_prefix_lines("+", added))


def _get_common_affix_lengths(
    old: Sequence[str], new: Sequence[str], context: int
) -> tuple[int, int]:
    """Return the lengths of the common prefix and suffix of `old` and `new`, each minus
    `context`.
    """
    head = _get_common_prefix_length(old, new)
    tail = _get_common_prefix_length(old[head:][::-1], new[head:][::-1])
    return max(0, head - context), max(0, tail - context)


def _get_common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    differences = itertools.compress(itertools.count(), map(operator.ne, old, new))
    return next(differences, min(len(old), len(new)))


def _trim_to_change(old: str, new: str) -> tuple[list[str], list[str]]:
    """Return the lines `old` and `new` truncated to their differing part, each in its own list."""
    head, tail = _get_common_affix_lengths(old, new, _CONTEXT_CHARACTERS)
    trimmed = [f"...{line[head : len(line) - tail].rstrip()}...\n" for line in (old, new)]
    return trimmed[:1], trimmed[1:]


def _prefix_lines(sign: str, lines: list[str]) -> Iterator[str]:
    """Yield `lines` as escaped diff lines that start with `sign`, marking a missing newline."""
    for line in lines:
        body = line.removesuffix("\n")
        text = body.removesuffix("\r")
        yield sign + "\t".join(map(escape_text, text.split("\t"))) + body[len(text) :]
        if body == line:
            yield "\\ No newline at end of file"
