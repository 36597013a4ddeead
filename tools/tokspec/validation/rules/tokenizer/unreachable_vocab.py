"""Vocabulary that the pipeline can never produce."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from tokspec.engines.requests import Encode
from tokspec.files.model_lists import U32_MAX
from tokspec.files.pointers import build_pointer
from tokspec.formatting import format_count, quote_text
from tokspec.reference.piece import Piece
from tokspec.tokenizer import components as c
from tokspec.tokenizer.byte_alphabet import BYTE_TO_CHAR
from tokspec.validation.rule import Diagnostic, Rule, Severity
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile
from tokspec.validation.rules.tokenizer.panics import (
    ADDED_TOKEN_NORMALIZES_TO_EMPTY,
    run_with_text_search,
)
from tokspec.validation.rules.tokenizer.token_groups import (
    get_script,
    group_by_script,
    iter_ascii_groups,
)

UNREACHABLE_VOCAB = Rule(
    "unreachable-vocab",
    """The normalizer or pre-tokenizer splits or changes the text of some tokens, so they never
    occur.

    A vocabulary is trained on the output of its pipeline, so many such tokens mean that the
    pipeline was replaced: a regex that splits every digit over a vocabulary that has `123`, one
    that splits Hindi words at their vowel signs, or `Lowercase` over a cased vocabulary. The model
    then gets token sequences that it was not trained on. A few such tokens are common in working
    models, and are only a note. So are words of one script that were appended to the vocabulary.

    tokspec groups tokens by the scripts and character classes that are adjacent in them, and tries
    each group in several contexts, so the count is a lower bound. A warning points at the step that
    loses most of them.

    Restore the normalizer and pre-tokenizer that the vocabulary was trained with.""",
    # Such an added token splits every word.
    is_superseded_by=lambda _, other: other.rule is ADDED_TOKEN_NORMALIZES_TO_EMPTY,
)
SPACE_MARKER_UNUSED = Rule(
    "space-marker-unused",
    """The vocabulary marks the start of a word with `Ġ` or `▁`, but the pipeline never writes it.

    The `ByteLevel` or `Metaspace` step is missing, as when a tokenizer is built from `vocab.json`
    and `merges.txt` alone. Spaces are lost or unknown, and no marked token is ever produced.

    Add the pre-tokenizer that the vocabulary was trained with.""",
    Severity.WARNING,
)
PIPELINE_OF_ANOTHER_VOCABULARY = Rule(
    "pipeline-of-another-vocabulary",
    """A byte-level vocabulary is combined with a SentencePiece pipeline, or the other way round.

    One marks a space with `Ġ` and the other with `▁`. Texts lose their spaces, and decoded text
    shows the raw markers. It happens when a class that builds its own pipeline, such as
    `LlamaTokenizer` in transformers 5, loads another kind of vocabulary and saves it.

    The vocabulary is valid, so add no tokens. Restore `tokenizer.json` from the base model, and do
    not load it with that class again.""",
    Severity.WARNING,
)
_MARKERS = {"Ġ": "ByteLevel", "▁": "Metaspace"}
_CONTEXTS = [("", ""), (" ", " "), ("a", "a"), ("", " "), ("1", "1"), (".", "."), ("\n", "\n")]
_CONTEXTS += [("a ", " a"), ("a", ""), ("'", ""), ("A", "A")]
_SAMPLE_SIZE = 8000
_MAX_TESTED_TOKENS = 300  # per group, and the maximum number of lost tokens
_QUICK_GROUP_SIZE = 2
WARNING_FRACTION = 0.003  # of the vocabulary; a wrong regex for digits costs about 0.01


@run_with_text_search
def check_unreachable_vocab(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report vocabulary tokens that the normalizer and pre-tokenizer let no text produce.

    Tests an evenly spaced sample, and the whole vocabulary only if the sample has such tokens.
    """
    model = loaded.file.model
    step = c.get_vocab_size(model) // _SAMPLE_SIZE + 1
    tokens = tuple(c.get_tokens_by_id(model, range(0, U32_MAX + 1, step)))
    if unused := _diagnose_unused_marker(loaded, tokens):
        yield unused
        return
    in_ascii = _find_lost_tokens(loaded, iter_ascii_groups(loaded.codec, tokens))
    in_scripts = _find_lost_non_ascii_tokens(loaded, tokens)
    appended, in_scripts = (
        (in_scripts, []) if _is_appended(loaded, in_scripts) else ([], in_scripts)
    )
    lost = []
    # For non-ASCII tokens, a full scan is too slow when the result can only be a note.
    for group_tokens, sample_lost, min_count in (
        (iter_ascii_groups, in_ascii, 1),
        (group_by_script, in_scripts, _get_warning_threshold(loaded) / step / 2),
    ):
        if step > 1 and min_count <= len(sample_lost) < _get_warning_threshold(loaded):
            all_tokens = tuple(c.get_tokens_by_id(model, range(U32_MAX + 1)))
            lost += _find_lost_tokens(loaded, group_tokens(loaded.codec, all_tokens))
        lost += sample_lost
    if lost := list(dict.fromkeys(lost)):
        yield _diagnose_unreachable_vocab(
            loaded, lost, is_many=len(lost) >= _get_warning_threshold(loaded)
        )
    elif appended:
        yield _diagnose_unreachable_vocab(loaded, appended, is_many=False)


def _find_lost_non_ascii_tokens(loaded: LoadedFile, sample: tuple[str, ...]) -> list[str]:
    """Return the unreachable non-ASCII tokens in `sample`.

    Appended tokens give only a note, so in a large vocabulary a few of each group are enough.
    """
    groups = group_by_script(loaded.codec, sample)
    if c.get_vocab_size(loaded.file.model) >= _SAMPLE_SIZE:
        quick_lost = _find_lost_tokens(loaded, groups, _QUICK_GROUP_SIZE)
        if not quick_lost or _is_appended(loaded, quick_lost):
            return quick_lost
    return _find_lost_tokens(loaded, groups)


def _is_appended(loaded: LoadedFile, lost: list[str]) -> bool:
    """Return whether the unreachable tokens `lost` look appended to a trained vocabulary.

    They do if nearly all are of one script and all are in the last quarter of the ids. The Thai
    words of Qwen are an example. A replaced pipeline loses frequent tokens, or tokens of several
    scripts.
    """
    if not lost:
        return False
    model = loaded.file.model
    alphabet_size = len(BYTE_TO_CHAR) if loaded.codec.is_byte_level else 0
    min_late_id = alphabet_size + (c.get_vocab_size(model) - alphabet_size) * 3 / 4
    if min(map(model.vocab.__getitem__, lost)) < min_late_id:
        return False
    scripts = Counter(get_script(loaded.codec.to_text(token).strip()[0]) for token in lost)
    return max(scripts.values()) >= 0.9 * len(lost)


def _diagnose_unused_marker(loaded: LoadedFile, sample: tuple[str, ...]) -> Diagnostic | None:
    """Return a diagnostic if tokens in `sample` start with `Ġ` or `▁` but no step writes it."""
    joined = "\0".join(sample)
    for marker, step in _MARKERS.items():
        is_common = joined.count("\0" + marker) > max(2, len(sample) // 100)
        if is_common and not any(
            marker in word.text for word in loaded.tokenizer.split_into_words("a b")
        ):
            count = sum(token.startswith(marker) for token in c.get_model_tokens(loaded.file.model))
            if other_marker := _find_foreign_marker(loaded, marker, joined):
                return loaded.build_diagnostic(
                    PIPELINE_OF_ANOTHER_VOCABULARY,
                    "/decoder" if loaded.file.decoder else "",
                    f"the vocabulary marks a space with {quote_text(marker)}, "
                    f"but the pipeline uses {quote_text(other_marker)}: "
                    f"{format_count(count, 'token')} can never be produced",
                    "restore the original normalizer, pre-tokenizer, decoder and model options, "
                    f"which used {step}, and name no class that replaces them",
                    counterexample=Encode("a b"),
                    count=count,
                )
            return loaded.build_diagnostic(
                SPACE_MARKER_UNUSED,
                "/pre_tokenizer" if "pre_tokenizer" in loaded.parsed.parse_result.raw_json else "",
                f"{format_count(count, 'token')} start with {quote_text(marker)}, "
                "but no step converts a space to that marker, so they are never produced",
                f"add the {step} pre-tokenizer",
                counterexample=Encode("a b"),
                count=count,
            )
    return None


def _find_foreign_marker(loaded: LoadedFile, marker: str, joined: str) -> str | None:
    """Return the pipeline's space marker (`Ġ` or `▁`) if fewer tokens have it than `marker`.

    `joined` is a NUL-delimited sample of the vocabulary. Returns None otherwise.
    """
    other_marker = loaded.codec.space
    is_rarer = joined.count("\0" + other_marker) < joined.count("\0" + marker)
    return other_marker if other_marker in _MARKERS and is_rarer else None


def _find_lost_tokens(
    loaded: LoadedFile, groups: Iterable[Iterable[str]], max_per_group: int = _MAX_TESTED_TOKENS
) -> list[str]:
    """Return the unreachable tokens in `groups`. The first reachable token ends its group."""
    reached: dict[str, bool] = {}
    lost: list[str] = []
    for group in groups:
        ordinary = (token for token in group if _is_ordinary(loaded, token))
        for token in loaded.iter_until_deadline(islice(ordinary, max_per_group)):
            if token not in reached:
                reached[token] = _is_reachable(loaded, token)
                lost += [] if reached[token] else [token]
            if reached[token]:
                break
        if len(lost) >= _MAX_TESTED_TOKENS:
            break
    return lost


def _get_warning_threshold(loaded: LoadedFile) -> float:
    """Return the number of unreachable tokens from which the finding is a warning, not a note."""
    return min(c.get_vocab_size(loaded.file.model) * WARNING_FRACTION, _MAX_TESTED_TOKENS)


def _diagnose_unreachable_vocab(
    loaded: LoadedFile, lost: list[str], *, is_many: bool
) -> Diagnostic:
    """Return the diagnostic for the unreachable tokens `lost`.

    It points at the responsible pipeline step if `is_many`, otherwise at a token.
    """
    token, step_pointer = lost[0], None
    if is_many:
        steps = {
            candidate: _find_losing_step(loaded, candidate)
            for candidate in lost[:: len(lost) // 20 + 1]
        }
        step_pointer = Counter(steps.values()).most_common(1)[0][0]
        token = next(candidate for candidate in steps if steps[candidate] == step_pointer)
    text = loaded.codec.to_text(token)
    words = [loaded.codec.to_text(word.text) for word in loaded.tokenizer.split_into_words(text)]
    return loaded.build_diagnostic(
        UNREACHABLE_VOCAB,
        step_pointer or _get_token_pointer(loaded, token),
        f"the token {quote_text(token if text.isascii() else text)} is never produced: "
        "its text reaches the model as "
        + (", ".join(map(quote_text, words[:4])) or "nothing")
        + (f" (at least {format_count(len(lost), 'token')})" if len(lost) > 1 else ""),
        "restore the normalizer and pre-tokenizer that the vocabulary was trained with",
        counterexample=Encode(text),
        count=len(lost),
        severity=Severity.WARNING if is_many else None,
        at_key=step_pointer is None and not isinstance(loaded.file.model, c.Unigram),
    )


def _find_losing_step(loaded: LoadedFile, token: str) -> str | None:
    """Return the pointer of the last step that receives the text of `token` intact and alters
    it.
    """
    codec, losing_pointer = loaded.codec, None
    text, expected = codec.to_text(token), codec.strip_affixes(token)
    pieces, was_intact = [Piece.from_text(text)], True
    for step_pointer, step in loaded.iter_steps("normalizer", "pre_tokenizer"):
        pieces = loaded.tokenizer.run(pieces, step)
        is_intact = any(text in piece.text or expected in piece.text for piece in pieces)
        if was_intact and not is_intact:
            losing_pointer = (
                f"{step_pointer}/pattern" if isinstance(step, c.Split | c.Replace) else step_pointer
            )
        was_intact = is_intact
    return losing_pointer


def _is_ordinary(loaded: LoadedFile, token: str) -> bool:
    """Return whether `token` has text and is neither an added token nor a reserved placeholder."""
    is_regular = token not in loaded.tokenizer.added_ids and not is_reserved(token)
    return is_regular and bool(loaded.codec.to_text(token))


def is_reserved(token: str) -> bool:
    """Return whether `token` is like `<0x41>` or `[unused7]`, which no text is meant to produce."""
    is_bracketed = token[:1] + token[-1:] in ("<>", "[]") and any(map(str.isalnum, token))
    return is_bracketed or token.startswith("madeupword")


def _is_reachable(loaded: LoadedFile, token: str) -> bool:
    """Return whether the text of `token` survives pre-tokenization in some sample context.

    A match of an added token of several characters also counts as reachable.
    """
    text, expected = loaded.codec.to_text(token), loaded.codec.strip_affixes(token)
    return any(
        expected in word.text or (word.added_id is not None and len(word.text) > 1)
        for before, after in _CONTEXTS
        for word in loaded.tokenizer.split_into_words(before + text + after)
    )


def _get_token_pointer(loaded: LoadedFile, token: str) -> str:
    """Return the JSON pointer of the vocabulary entry for `token` in tokenizer.json."""
    model = loaded.file.model
    key = model.pieces.index(token) if isinstance(model, c.Unigram) else token
    return build_pointer("model", "vocab", key)
