"""The components that only version 2.0 has. Where a component is that of 1.0, so is its type."""

from collections.abc import Iterator, Mapping
from typing import Literal

from tokspec.tokenizer import components as c


class FancyRegex(c.Pattern, frozen=True):
    """A regex whose syntax is `fancy_regex`. A plain `Pattern` has the syntax `oniguruma`."""


class PrefixSpace(c.Component, frozen=True): ...


class Metaspace(c.Component, frozen=True):
    replacement: str
    prepend: c.PrependScheme
    whitespace_match: Literal["only_space", "any_unicode"]


PieceNormalizer = PrefixSpace | Metaspace


class TokenizerFile(c.TokenizerFile, frozen=True):
    """A parsed 2.0 tokenizer.json. A template's `ids` item is a special token named for its ids."""

    piece_normalizer: PieceNormalizer | None = None
    byte_level: bool = False  # the flag of a BPE model
    role_to_token: Mapping[str, str] | None = None

    def to_classic(self) -> c.TokenizerFile:
        """Return the closest 1.0 file, with 2.0-only stages converted to pre-tokenizers."""
        parts = {name: getattr(self, name) for name in c.TokenizerFile.__struct_fields__}
        steps = tuple(self._as_pre_tokenizers())
        if steps and steps != (self.pre_tokenizer,):
            parts["pre_tokenizer"] = c.PreTokenizerSequence(steps)
        return c.TokenizerFile(**parts)

    def _as_pre_tokenizers(self) -> Iterator[c.PreTokenizer]:
        """Yield 1.0 pre-tokenizers for `piece_normalizer`, `pre_tokenizer` and `byte_level`."""
        match self.piece_normalizer:
            case PrefixSpace():
                yield c.Metaspace(" ", "always", split=False)
            case Metaspace(replacement, prepend, whitespace_match):
                if whitespace_match == "any_unicode":
                    yield c.WhitespaceSplit()
                yield c.Metaspace(replacement, prepend, split=False)
        if self.pre_tokenizer:
            yield self.pre_tokenizer
        has_step = any(
            isinstance(step, c.ByteLevel) for step in c.flatten_steps(self.pre_tokenizer)
        )
        if self.byte_level and not has_step:
            yield c.ByteLevel(add_prefix_space=False, trim_offsets=False, use_regex=False)
