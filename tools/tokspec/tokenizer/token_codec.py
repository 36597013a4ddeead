"""Convert between text and token strings: byte-level alphabet, space marker and affixes."""

from collections.abc import Hashable

from tokspec.tokenizer import components as c
from tokspec.tokenizer.byte_alphabet import BYTE_TOKEN, CHAR_TO_BYTE, from_byte_level, to_byte_level


class TokenCodec:
    def __init__(self, file: c.TokenizerFile) -> None:
        """Detect the byte-level encoding, subword affixes and space marker of `file`."""
        steps = [*c.flatten_steps(file.normalizer), *c.flatten_steps(file.pre_tokenizer)]
        self.is_byte_level = any(isinstance(s, c.ByteLevel | c.ByteLevelNormalizer) for s in steps)
        self.prefix: str = getattr(file.model, "continuing_subword_prefix", None) or ""
        self.suffix: str = getattr(file.model, "end_of_word_suffix", None) or ""
        self._marker = next(filter(None, map(_get_space_marker, steps)), " ")
        # The representation of a space in the model's input.
        self.space = self.to_token_string(self._marker)

    @property
    def cache_key(self) -> Hashable:
        return tuple(vars(self).values())

    def to_token_string(self, text: str) -> str:
        """Return `text` in the byte-level alphabet if the tokenizer uses it, or else unchanged."""
        return to_byte_level(text) if self.is_byte_level else text

    def strip_affixes(self, token: str) -> str:
        """Return `token` without `continuing_subword_prefix` and `end_of_word_suffix`."""
        return token.removeprefix(self.prefix).removesuffix(self.suffix)

    def to_text(self, token: str) -> str:
        """Return the text of `token`, or "" if it is an incomplete UTF-8 sequence."""
        text = self.strip_affixes(token)
        if self.is_byte_level:
            try:
                text = bytes(map(CHAR_TO_BYTE.__getitem__, text)).decode()
            except (KeyError, UnicodeDecodeError):
                return ""
        return self.restore_spaces(text)

    def to_text_lossy(self, token: str) -> str:
        """Return the text of any `token`: `<0x41>` is "A", and incomplete UTF-8 is U+FFFD."""
        text = self.strip_affixes(token)
        if self.is_byte_level:
            text = from_byte_level(text).decode(errors="replace")
        elif BYTE_TOKEN.fullmatch(text):
            text = bytes([int(text[3:5], 16)]).decode(errors="replace")
        return self.restore_spaces(text)

    def restore_spaces(self, text: str) -> str:
        """Return `text` with each space marker, such as `▁`, replaced by a space."""
        return text.replace(self._marker, " ")


def _get_space_marker(step: c.Component) -> str | None:
    """Return the character with which `step` replaces a space, such as `▁`, or None."""
    if isinstance(step, c.Metaspace):
        return step.replacement
    is_marker = isinstance(step, c.Replace) and step.pattern.text == " " and len(step.content) == 1
    return step.content if isinstance(step, c.Replace) and is_marker else None
