"""Steps that give different token ids with the newer Unicode tables of tokenizers 1.0.0."""

from collections.abc import Iterator

from tokspec.engines.requests import Encode
from tokspec.formatting import quote_text
from tokspec.reference import Piece, Tokenizer
from tokspec.reference.pipeline import Step, run_step
from tokspec.reference.v2 import stages
from tokspec.reference.v2.added_tokens import AddedTokens
from tokspec.tokenizer import components as c
from tokspec.validation.rule import Diagnostic, Rule, Severity
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile
from tokspec.validation.rules.tokenizer.panics import run_with_text_search

UNICODE_VERSION = Rule(
    "unicode-version",
    """Some characters get different token ids in tokenizers 1.0.0, whose Unicode tables are newer.

    Up to 0.23 the normal forms follow Unicode 9, and punctuation Unicode 8. Lowercasing, digits and
    the word boundaries of `single_word` changed too. A few hundred characters, such as `㋿`, are
    affected. The verdict is `differs`, since the counterexample gets different ids. It is only a
    note, because it applies to most files and to almost no text.

    If your texts contain such characters, pin one release for training and serving.""",
)

# Texts that each table's two versions treat differently. Several are needed, because a vocabulary
# may give both results the same ids.
_CANONICAL_TEXTS = ("a\u1df6\u0301", "\U00011938", "\U00011935\U00011930", "a\u0301\u07fd")
_COMPATIBLE_TEXTS = ("\u32ff", "\ua7f2", "\U0001ccd6", "\U0001fbf1", *_CANONICAL_TEXTS)
_LOWERCASE_TEXTS = ("\ua7dd", "\ua7e2")
_PUNCTUATION_TEXTS = ("a\u2e43a", " \u2e43", "a  \u2e43", "a\u166da")
_TEXTS_BY_STEP: dict[type, tuple[str, ...]] = {
    c.NFC: _CANONICAL_TEXTS,
    c.NFD: _CANONICAL_TEXTS,
    c.NFKC: _COMPATIBLE_TEXTS,
    c.NFKD: _COMPATIBLE_TEXTS,
    c.Lowercase: _LOWERCASE_TEXTS,
    c.BertNormalizer: (*_CANONICAL_TEXTS, *_LOWERCASE_TEXTS),
    c.Punctuation: _PUNCTUATION_TEXTS,
    c.BertPreTokenizer: _PUNCTUATION_TEXTS,
    c.Digits: ("a\U0001246fa", " \U0001246f", "a  \U0001246f"),
}
_NEWER_MARK = "\u07fd"  # a word character only in the table of version 1.0


class _NewerUnicodeTokenizer(Tokenizer):
    """The pipeline of version 1.0, with the Unicode tables of version 2.0."""

    def run(self, pieces: list[Piece], step: Step) -> list[Piece]:
        if type(step) not in _TEXTS_BY_STEP:
            return super().run(pieces, step)
        return run_step(pieces, step, stages.PRE_TOKENIZERS.get(type(step), _normalize_piece))


def _normalize_piece(step: Step, piece: Piece) -> list[Piece]:
    """Apply the normalizer `step` of version 2.0 to `piece`, and keep its position in the text."""
    text = stages.NORMALIZERS[type(step)](step, piece.text)
    return [Piece(text, piece.spans[:1] * len(text), piece.origin)]


@run_with_text_search
def check_unicode_version(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report the first step for which a text gets different ids with the newer tables."""
    from tokspec.comparison.pipelines import find_text_with_different_ids

    effects = loaded.get_effects(UNICODE_VERSION.name)
    if not effects or loaded.parsed.parse_result.file is None or loaded.file.version == "2.0":
        return
    for pointer, name, texts, newer in _iter_candidates(loaded):
        text = find_text_with_different_ids(
            loaded.tokenizer, newer, loaded.iter_until_deadline(texts)
        )
        if text is not None:
            yield loaded.build_diagnostic(
                UNICODE_VERSION,
                pointer,
                f"the Unicode tables of {name} changed in tokenizers 1.0.0, "
                f"so {quote_text(text)} gets different token ids",
                "if your texts contain such characters, pin one release for training and serving",
                effects=effects,
                counterexample=Encode(text),
                max_severity=Severity.NOTE,
            )
            return


def _iter_candidates(loaded: LoadedFile) -> Iterator[tuple[str, str, tuple[str, ...], Tokenizer]]:
    """Yield each Unicode-dependent step's pointer and name, its texts and the newer tokenizer."""
    file = loaded.file
    newer = _NewerUnicodeTokenizer(file)
    for pointer, step in loaded.iter_steps("normalizer", "pre_tokenizer"):
        if texts := _TEXTS_BY_STEP.get(type(step)):
            newer.added = loaded.tokenizer.added
            yield pointer, step.type, texts, newer
    for index, token in enumerate(file.added_tokens):
        if token.single_word and token.content:
            newer = _NewerUnicodeTokenizer(file)
            newer.added = AddedTokens(file.added_tokens, newer.added_ids, newer.normalize)
            texts = (token.content + _NEWER_MARK,)
            yield f"/added_tokens/{index}/single_word", "single_word", texts, newer
            return
