"""Find tokenizer.json behaviour that GGUF cannot represent, with a counterexample for each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tokspec.comparison.aspect_search import MismatchDetector
from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.comparator import Search
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.pipelines import find_first_text
from tokspec.engines.requests import Encode
from tokspec.formatting import format_count, quote_text
from tokspec.readers.llama_cpp.builds import Build
from tokspec.readers.llama_cpp.outcome import GgufLoadSuccess
from tokspec.reference import ReferenceLimitError, SpecifiedError, Tokenizer, UndefinedBehaviorError
from tokspec.reference.errors import ResourceLimitError
from tokspec.tokenizer import components as c
from tokspec.tokenizer.token_codec import TokenCodec

_SHORT_TEXTS = [text for text in EDGE_CASE_TEXTS if len(text) < 100]
_MAX_SHRINK_ATTEMPTS = 400
_SPACE_MARK = "▁"
_BUILTIN_PRE_TOKENIZERS: dict[str, tuple[type, ...]] = {
    "SPM": (c.Metaspace,),
    "UGM": (c.Metaspace, c.WhitespaceSplit),
    "WPM": (c.BertPreTokenizer,),
}
_FLAG_TEXTS = {"lstrip": "a {}", "rstrip": "{} a", "single_word": "a{}a"}


class ConversionLoss(Struct, frozen=True):
    subject: str
    message: str
    counterexample: str | None = msgspec.field(name="witness", default=None)


def select_gguf_algorithm(file: c.TokenizerFile) -> str | None:
    """Return the llama.cpp algorithm that a converter would choose for `file`, or None."""
    model, encoding = file.model, TokenCodec(file)
    if isinstance(model, c.BPE) and not encoding.prefix and not encoding.suffix:
        return "BPE" if encoding.is_byte_level else "SPM" if encoding.space == _SPACE_MARK else None
    return {"WordPiece": "WPM", "Unigram": "UGM"}.get(model.type)


def iter_conversion_losses(
    file: c.TokenizerFile,
    gguf: GgufLoadSuccess | None = None,
    create_tokenizer: Callable[[c.TokenizerFile], Tokenizer] = Tokenizer,
) -> Iterator[ConversionLoss]:
    """Yield what `file` loses in conversion. `gguf` is the converted file, if it exists."""
    tokenizer = create_tokenizer(replace(file, truncation=None, padding=None))
    if (algorithm := select_gguf_algorithm(file)) is None:
        yield ConversionLoss("model", f"llama.cpp has no algorithm for this {file.model.type}")
        return
    yield from _iter_normalizer_losses(tokenizer, algorithm)
    yield from _iter_pre_tokenizer_losses(tokenizer, algorithm)
    yield from _iter_flag_losses(file, gguf)
    if isinstance(file.model, c.BPE) and file.model.dropout:
        yield ConversionLoss("dropout", "GGUF cannot store this option")
    if isinstance(file.model, c.WordPiece):
        yield from _iter_wordpiece_losses(file, file.model)


def _iter_normalizer_losses(tokenizer: Tokenizer, algorithm: str) -> Iterator[ConversionLoss]:
    """Yield a loss for each normalizer step that llama.cpp's `algorithm` does not apply."""
    steps: list[Any] = c.flatten_steps(tokenizer.file.normalizer)
    for step in (step for step in steps if not _is_built_in(step, algorithm)):
        remaining = c.NormalizerSequence(tuple(other for other in steps if other is not step))
        counterexample = _find_counterexample(tokenizer, normalizer=remaining)
        yield ConversionLoss(
            "normalizer", f"GGUF cannot store {step.type}, so llama.cpp skips it", counterexample
        )


def _is_built_in(step: c.Component, algorithm: str) -> bool:
    """Return whether llama.cpp's `algorithm` applies the normalizer `step` by itself."""
    match algorithm, step:
        case "SPM" | "UGM", c.Prepend(prepend="▁") | c.Replace(c.Pattern(text=" "), "▁"):
            return True
        case "UGM", c.Precompiled() | c.Strip() | c.Replace(c.Pattern(text=" {2,}")):
            return True
        case "WPM", c.BertNormalizer() | c.Lowercase() | c.NFD() | c.StripAccents():
            return True
    return False


def _iter_pre_tokenizer_losses(tokenizer: Tokenizer, algorithm: str) -> Iterator[ConversionLoss]:
    """Yield the pre-tokenizer steps and options that llama.cpp's `algorithm` cannot match."""
    steps: list[Any] = c.flatten_steps(tokenizer.file.pre_tokenizer)
    for step in steps:
        if isinstance(step, c.ByteLevel) and step.add_prefix_space:
            yield ConversionLoss(
                "add_prefix_space", "llama.cpp adds no prefix space for BPE models", "a"
            )
        elif isinstance(step, c.Metaspace) and step.prepend_scheme == "first":
            token = next((token.content for token in tokenizer.file.added_tokens), None)
            message = f"llama.cpp also inserts {_SPACE_MARK} after each special token"
            yield ConversionLoss("prepend_scheme", message, token and f"{token}a")
        elif not isinstance(step, _BUILTIN_PRE_TOKENIZERS.get(algorithm, object)):
            remaining = c.PreTokenizerSequence(tuple(other for other in steps if other is not step))
            if (
                counterexample := _find_counterexample(tokenizer, pre_tokenizer=remaining)
            ) is not None:
                yield ConversionLoss(
                    "pre_tokenizer", f"GGUF cannot store {step.type}", counterexample
                )


def _iter_flag_losses(
    file: c.TokenizerFile, gguf: GgufLoadSuccess | None
) -> Iterator[ConversionLoss]:
    """Yield a loss for each added-token flag, such as `lstrip`, that GGUF conversion drops."""
    for flag, text in _FLAG_TEXTS.items():
        flagged = (token.content for token in file.added_tokens if getattr(token, flag))
        if lost := [
            token for token in flagged if not (gguf and flag in gguf.get_strip_flags(token))
        ]:
            more = f" and {format_count(len(lost) - 1, 'other token')}" * (len(lost) > 1)
            message = f"GGUF cannot store this flag, so it is off for {quote_text(lost[0])}{more}"
            yield ConversionLoss(flag, message, text.format(lost[0]))


def _iter_wordpiece_losses(file: c.TokenizerFile, model: c.WordPiece) -> Iterator[ConversionLoss]:
    """Yield how llama.cpp's WordPiece differs: in the word length limit and accent stripping."""
    if (limit := model.max_input_chars_per_word) < 10_000:
        message = f"GGUF cannot store this limit, so a word over {limit} characters is not unknown"
        yield ConversionLoss("max_input_chars_per_word", message, "a" * (limit + 1))
    if Tokenizer(file).normalize("é") == "e":
        first = "llama.cpp keeps only the first part of a character, so a Korean syllable loses"
        yield ConversionLoss("strip_accents", f"{first} its vowel", "요")
        yield ConversionLoss(
            "strip_accents", "newer builds also drop Hindi and Bengali vowel signs", "का"
        )


def _find_counterexample(tokenizer: Tokenizer, **changes: Any) -> str | None:
    """Return a shrunk text whose ids differ once `changes` are applied to `tokenizer`, or None."""
    changed = Tokenizer(replace(tokenizer.file, **changes))
    changed.model = tokenizer.model  # which takes most of the time to build
    search = Search(
        map(Encode, _SHORT_TEXTS),
        MismatchDetector(Aspect.IDS),
        max_differences=1,
        max_shrink_attempts=_MAX_SHRINK_ATTEMPTS,
    )
    try:
        return find_first_text(tokenizer, changed, search)
    except ResourceLimitError:
        raise
    except ReferenceLimitError:
        return None


def compute_piece_lengths(
    file: c.TokenizerFile, texts: Sequence[str]
) -> dict[str, list[int]] | None:
    """Return the pre-token lengths of each of `texts` in a byte-level BPE, as `Build` has them.

    Other pipeline steps are ignored, since they are reported as separate losses.
    """
    steps: list[Any] = [
        replace(step, add_prefix_space=False) if isinstance(step, c.ByteLevel) else step
        for step in c.flatten_steps(file.pre_tokenizer)
    ]
    bare = Tokenizer(c.TokenizerFile(file.model, pre_tokenizer=c.PreTokenizerSequence((*steps,))))
    try:
        return {text: [len(word.text) for word in bare.split_into_words(text)] for text in texts}
    except ResourceLimitError:
        raise
    except (ReferenceLimitError, SpecifiedError, UndefinedBehaviorError):
        return None


def find_closest_pre_tokenizers(
    build: Build, pieces: Mapping[str, list[int]], ignores_merges: bool
) -> tuple[list[str], int]:
    """Return the pre-tokenizers closest to `pieces`, likeliest first, and their mismatch count."""
    misses = {
        name: sum(pieces[text] != lengths for text, lengths in build.get_piece_lengths(pre).items())
        for name, pre in build.pres.items()
        if pre.splitting is not None
    }
    min_misses = min(misses.values())

    def get_sort_key(name: str) -> tuple[bool, bool]:
        return build.pres[name].ignores_merges != ignores_merges, build.pres[name].cleans_spaces

    return sorted(
        (name for name in misses if misses[name] == min_misses), key=get_sort_key
    ), min_misses
