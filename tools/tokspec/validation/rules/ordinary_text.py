"""Tell ordinary text from a marker, for the rules about tokens that decoding skips."""

import re
import unicodedata

# A run of spaces or digits, or one ASCII character.
_ORDINARY_SYMBOL = re.compile(r"\s+|\d+|[!-~]")
_WORD_SEPARATOR = re.compile(r"[ '-]")


def is_ordinary_text(text: str, *, has_role: bool) -> bool:
    """Return whether the token `text` is a word, number, space or punctuation mark.

    An upper-case word such as `PAD` is a marker. With `has_role`, only a word counts, because a
    model can end its texts with a line break or a full stop by design.
    """
    words = _WORD_SEPARATOR.split(text.strip())
    is_word = all(words) and all(unicodedata.category(c)[0] in "LM" for c in "".join(words))
    if is_word and len(text) > 1:
        return not text.isupper()
    return not has_role and (is_word or _ORDINARY_SYMBOL.fullmatch(text) is not None)
