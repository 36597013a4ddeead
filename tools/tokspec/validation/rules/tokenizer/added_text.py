"""Rules for how added tokens affect their own text and the ordinary words that contain them."""

import re
from collections.abc import Callable, Collection, Iterator

from tokspec.engines.requests import Encode, RoundTrip
from tokspec.files.edits import SetValue
from tokspec.formatting import format_count, quote_text
from tokspec.reference import EncodingError, Tokenizer
from tokspec.reference.errors import MAX_SIZE, ResourceLimitError
from tokspec.reference.lexicon import Lexicon
from tokspec.tokenizer import components as c
from tokspec.tokenizer.token_codec import TokenCodec
from tokspec.validation.rule import Diagnostic, Fix, Rule, Severity, format_total
from tokspec.validation.rules.fast_bpe import create_fast_tokenizer
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile
from tokspec.validation.rules.tokenizer.panics import run_with_text_search
from tokspec.validation.rules.tokenizer.parse_fixes import MAX_FIX_EDITS

ADDED_TOKEN_MANGLED = Rule(
    "added-token-mangled",
    """An added token does not decode to its own text.

    It goes through the decoder like any other token. The `ByteLevel` decoder treats Latin letters
    such as `ü` and `ñ` as single bytes, so `Zürich` decodes as `Z\ufffdrich`. tokenizers 1.0.0
    decodes it correctly.

    Remove the token, or add the word to the model's vocabulary and merges in byte-level
    encoding.""",
    Severity.WARNING,
)
ADDED_TOKEN_GAINS_SPACE = Rule(
    "added-token-gains-space",
    """An added token inside a word decodes with a space that the text did not have.

    The text on each side of an added token is handled as a word of its own, and gets a word's
    prefix or spacing.

    Set `single_word` on the token, so that it matches only whole words. With `Metaspace`,
    `"prepend_scheme": "first"` also avoids the space.""",
    Severity.WARNING,
)
ADDED_TOKEN_CUTS_WORDS = Rule(
    "added-token-cuts-words",
    """Added tokens match inside ordinary words of the vocabulary.

    They are split off before the model sees the text, wherever they occur. Adding ` ci` turns the
    single token ` city` into ` ci` and `ty`, a token sequence that the model has never seen. The
    count is of the lower-case words that were one token.

    Set `single_word` on tokens that are whole words. Add parts of words to the model's own
    vocabulary and merges instead.""",
    Severity.WARNING,
)
SPECIAL_TOKEN_NORMALIZED = Rule(
    "special-token-normalized",
    """A special token is marked `normalized`, and the normalizer gives it a prefix.

    Under `Prepend`, `</s>` is matched as `▁</s>`. Right after a word it is not found, and is split
    into ordinary pieces, so a fine-tuned model never learns to stop.

    Set `normalized` to false, in `tokenizer_config.json` too.""",
    Severity.WARNING,
)
TokenLocator = Callable[[str], tuple[str, str]]  # a token's file and pointer
_MAX_EXAMPLES = 3
_PRINTABLE_ASCII = re.compile("[!-~]+")
_MIN_BATCH_LENGTH = 1000  # characters


@run_with_text_search
def check_added_text(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report added tokens of tokenizer.json that decode wrongly, go unmatched or split words."""
    name = loaded.parsed.name
    index = {token.content: position for position, token in enumerate(loaded.file.added_tokens)}
    if loaded.deadline:
        yield from _iter_diagnostics(
            loaded.tokenizer, None, lambda text: (name, f"/added_tokens/{index[text]}/content")
        )


def diagnose_added_token_text(
    file: c.TokenizerFile, only: Collection[str] | None, locate: TokenLocator
) -> Iterator[Diagnostic]:
    """Report added tokens of `file` that decode wrongly, go unmatched or split words.

    `only` has the contents of the tokens to check, or is None for all. `locate` returns the file
    and pointer where a token is declared.
    """
    try:
        yield from _iter_diagnostics(create_fast_tokenizer(file), only, locate)
    except ResourceLimitError:
        raise
    except EncodingError:
        return  # a pipeline that fails has a finding of its own


def _iter_diagnostics(
    tokenizer: Tokenizer, only: Collection[str] | None, locate: TokenLocator
) -> Iterator[Diagnostic]:
    """Run this module's four rules on the added tokens in `only`, or on all if it is None."""
    added = tokenizer.added
    # Keyed by the text that is used to match and decode the token.
    tokens = {
        added.texts[id_]: token
        for id_, token in added.by_id.items()
        if added.texts[id_] and (only is None or token.content in only)
    }
    codec = TokenCodec(tokenizer.file)
    yield from _check_added_token_mangled(tokenizer, codec, tokens, locate)
    yield from _check_special_token_normalized(tokenizer, tokens, locate)
    inside_words = {
        codec.restore_spaces(text): token
        for text, token in tokens.items()
        if not token.single_word and codec.restore_spaces(text).removeprefix(" ").isalpha()
    }
    if inside_words:
        yield from _check_added_token_cuts_words(tokenizer, codec, inside_words, locate)
        yield from _check_added_token_gains_space(
            tokenizer, codec, list(inside_words.values()), locate
        )


def _check_added_token_mangled(
    tokenizer: Tokenizer,
    codec: TokenCodec,
    tokens: dict[str, c.AddedToken],
    locate: TokenLocator,
) -> Iterator[Diagnostic]:
    """Report the added `tokens` that do not decode to their own text."""
    if tokenizer.file.version == "2.0":
        return
    mangled = []
    for text, token in _filter_mangling_candidates(tokenizer, tokens).items():
        decoded = tokenizer.decode_tokens([text])
        expected_forms = {
            text,
            codec.restore_spaces(text),
            codec.strip_affixes(text),
            text.replace("▁", " "),
        }
        is_byte = len(text) == len("<0x00>") and text.startswith("<0x")
        if not is_byte and decoded.strip() not in ("", *(form.strip() for form in expected_forms)):
            mangled.append((token.content, decoded))
    # A token in the vocabulary's own encoding, such as "Ġcat", is meant to be decoded.
    mangled = [
        pair for pair in mangled if not pair[0].startswith(codec.space) or "\ufffd" in pair[1]
    ]
    if mangled:
        content, decoded = mangled[0]
        yield Diagnostic(
            ADDED_TOKEN_MANGLED,
            *locate(content),
            f"the added token {quote_text(content)} decodes as {quote_text(decoded)}"
            + format_total(len(mangled), "token"),
            "remove the token from tokenizer.json and from each config that lists it, "
            "or add it to the model's vocabulary in that vocabulary's encoding",
            counterexample=RoundTrip(content),
            count=len(mangled),
        )


def _filter_mangling_candidates(
    tokenizer: Tokenizer, tokens: dict[str, c.AddedToken]
) -> dict[str, c.AddedToken]:
    """Return `tokens` without the ASCII ones if their concatenation decodes unchanged.

    This is a fast path for speech models, which add thousands of ASCII tokens.
    """
    ascii_tokens = dict.fromkeys(filter(_PRINTABLE_ASCII.fullmatch, tokens))
    joined = "".join(ascii_tokens)
    if (
        not _MIN_BATCH_LENGTH < len(joined) < MAX_SIZE
        or tokenizer.decode_tokens([joined]) != joined
    ):
        return tokens
    return {text: token for text, token in tokens.items() if text not in ascii_tokens}


def _check_special_token_normalized(
    tokenizer: Tokenizer, tokens: dict[str, c.AddedToken], locate: TokenLocator
) -> Iterator[Diagnostic]:
    """Report special `tokens` that the normalizer changes, so they do not match after a letter."""
    ids = tokenizer.added_ids
    missed = [
        token.content
        for text, token in tokens.items()
        if token.special and text != token.content and not token.single_word
        if all(
            word.added_id != ids[token.content]
            for word in tokenizer.split_into_words("a" + token.content)
        )
    ]
    if missed:
        file, pointer = locate(missed[0])
        yield Diagnostic(
            SPECIAL_TOKEN_NORMALIZED,
            file,
            _get_normalized_pointer(pointer),
            f"{quote_text(missed[0])} is matched as "
            f"{quote_text(tokenizer.normalize(missed[0]))}, "
            "so right after a word it is split into ordinary pieces"
            + format_total(len(missed), "token"),
            'set "normalized" to false',
            counterexample=Encode("a" + missed[0]),
            count=len(missed),
            fix=_build_normalized_fix([locate(content) for content in missed]),
        )


def _get_normalized_pointer(pointer: str) -> str:
    """Return the JSON pointer of the `normalized` flag next to a token's `content` pointer.

    Any other `pointer` is returned unchanged.
    """
    is_object = pointer.endswith("/content")
    return pointer.removesuffix("content") + "normalized" if is_object else pointer


def _build_normalized_fix(locations: list[tuple[str, str]]) -> Fix | None:
    """Return a fix that sets `normalized` to false on the tokens at `locations`, or None."""
    if len(locations) > MAX_FIX_EDITS or not all(
        pointer.endswith("/content") for _, pointer in locations
    ):
        return None
    edits = tuple(
        SetValue(file, _get_normalized_pointer(pointer), False) for file, pointer in locations
    )
    return Fix('set "normalized" to false, for both matching and decoding', edits)


def _iter_single_token_words(file: c.TokenizerFile, codec: TokenCodec) -> Iterator[str]:
    """Yield each lower-case word that is a single token of `file`, with a leading space."""
    for token in c.get_model_tokens(file.model):
        if codec.suffix:
            is_word = token.endswith(codec.suffix)
        elif codec.space != " ":
            is_word = token.startswith(codec.space)
        else:
            is_word = not (codec.prefix and token.startswith(codec.prefix))
        if is_word and (word := codec.to_text(token).strip()).isalpha() and word.islower():
            yield " " + word


def _check_added_token_cuts_words(
    tokenizer: Tokenizer,
    codec: TokenCodec,
    tokens: dict[str, c.AddedToken],
    locate: TokenLocator,
) -> Iterator[Diagnostic]:
    """Report added `tokens` that match inside words that are single tokens of the vocabulary."""
    lexicon, words = Lexicon(tokens), list(_iter_single_token_words(tokenizer.file, codec))
    starts = {text[:2] for text in tokens}
    has_letters = any(len(text) == 1 for text in tokens)
    splits = []
    for word in words:
        if word in tokens or word[1:] in tokens:
            continue
        for start in range(len(word)):
            could_match = has_letters or word[start : start + 2] in starts
            if could_match and (ends := lexicon.find_match_ends(word, start)):
                splits.append((word, start, ends[-1]))
                break
    if not splits:
        return
    # Prefer longer words as examples, because they are easier to recognise.
    examples = sorted(splits[:20], key=lambda split: len(split[0]) < len(" word"))[:_MAX_EXAMPLES]
    samples = (
        "|".join(part for part in (word[:start], word[start:end], word[end:]) if part)
        for word, start, end in examples
    )
    word, start, end = examples[0]
    yield Diagnostic(
        ADDED_TOKEN_CUTS_WORDS,
        *locate(tokens[word[start:end]].content),
        f"added tokens split {len(splits):,} of the {format_count(len(words), 'word')} "
        "that were one token: "
        + ", ".join(quote_text(sample.replace(" |", " ", 1)) for sample in samples),
        'set "single_word" on whole words, and add parts of words to the model\'s own vocabulary',
        counterexample=Encode(word),
        count=len(splits),
    )


def _check_added_token_gains_space(
    tokenizer: Tokenizer, codec: TokenCodec, tokens: list[c.AddedToken], locate: TokenLocator
) -> Iterator[Diagnostic]:
    """Report added `tokens` that decode with an extra space when they occur inside a word."""

    def round_trip(text: str) -> str:
        """Decode the pre-tokenized words of `text` as tokens, which avoids building the model."""
        words = tokenizer.split_into_words(text)
        ends = [word.text + (codec.suffix if word.added_id is None else "") for word in words]
        return tokenizer.decode_tokens(ends).strip()

    ordinary = [token for token in tokens if not token.special]
    if not ordinary or tokenizer.file.decoder is None or " " in round_trip("ab"):
        return
    # The result depends only on these flags, so one token represents each group.
    kinds: dict[tuple[bool, ...], list[str]] = {}
    for token in ordinary:
        kind = (token.normalized, token.lstrip, token.rstrip, token.content.isalpha())
        kinds.setdefault(kind, []).append(token.content)
    texts = {f"a{contents[0]}b": contents for contents in kinds.values()}
    affected_texts = [
        text
        for text in texts
        if round_trip(text).count(" ") > codec.restore_spaces(text).count(" ")
    ]
    if affected_texts:
        text, count = affected_texts[0], sum(len(texts[text]) for text in affected_texts)
        yield Diagnostic(
            ADDED_TOKEN_GAINS_SPACE,
            *locate(texts[text][0]),
            f"inside a word, {quote_text(texts[text][0])} adds a space: "
            f"{quote_text(text)} decodes as {quote_text(round_trip(text))}"
            + format_total(count, "token"),
            'set "single_word" on the token, so that it matches only a whole word',
            counterexample=RoundTrip(text),
            count=count,
        )
