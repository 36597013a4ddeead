"""Check how the tokens that only the configs add affect text (tokenizer.json has its own check)."""

from collections.abc import Iterator

from tokspec.files.targets import SingleFile
from tokspec.formatting import format_count
from tokspec.readers.transformers import LoadOutcome
from tokspec.readers.transformers.load import get_class_pipeline
from tokspec.readers.transformers.pipeline_templates import build_component, resolve_options
from tokspec.tokenizer import components as c
from tokspec.tokenizer.declared_tokens import DeclaredToken
from tokspec.validation.outcomes import (
    run_on_primary_outcome,
)
from tokspec.validation.rule import Diagnostic, Severity
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_samples,
    locate_token,
)


@run_on_primary_outcome
def check_added_text(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report tokens added only by the configs that make text encode or decode wrongly."""
    model_files = outcome.model_files
    file_tokens = {(t.content, t.normalized, t.single_word) for t in model_files.file_tokens}
    candidates = outcome.added.values() if outcome.tokenizer else outcome.settings.declared
    tokens = {
        token.content: token
        for token in candidates
        if token.content and (token.content, token.normalized, token.single_word) not in file_tokens
    }
    # A special ASCII token that is not normalized is harmless.
    if all(t.special and t.content.isascii() and not t.normalized for t in tokens.values()):
        return
    from tokspec.validation.rules.tokenizer.added_text import diagnose_added_token_text

    def locate_content(content: str) -> tuple[str, str]:
        """Return the file and JSON pointer that declare the added token `content`."""
        location = locate_token(outcome, tokens[content])
        is_object = location.pointer.startswith("/added_tokens_decoder/")
        return location.file, location.join_path(
            "content"
        ).pointer if is_object else location.pointer

    if outcome.tokenizer:
        yield from diagnose_added_token_text(outcome.tokenizer, tokens, locate_content)
    elif isinstance(model_files.target, SingleFile):
        if minimal_file := _build_minimal_file(outcome, tokens):
            yield from diagnose_added_token_text(minimal_file, tokens, locate_content)
        yield from _check_may_split_words(list(tokens.values()))


def _build_minimal_file(
    outcome: LoadOutcome, tokens: dict[str, DeclaredToken]
) -> c.TokenizerFile | None:
    """Return a tokenizer with `tokens` and no vocabulary, or None if the class is not byte-level.

    The class's pre-tokenizer and decoder are enough to determine how `tokens` decode.
    """
    cls, pipeline = outcome.settings.cls, get_class_pipeline(outcome.model_files)
    if cls is None or pipeline is None or "merges.txt" not in cls.files:
        return None
    slots = {
        slot: build_component(slot, resolve_options(pipeline[slot], lambda _: "absent"), None)
        for slot in ("pre_tokenizer", "decoder")
    }
    added = tuple(c.AddedToken(0, token.content, **token.flags) for token in tokens.values())
    return c.TokenizerFile(c.BPE({}, ()), added, **slots)


def _check_may_split_words(tokens: list[DeclaredToken]) -> Iterator[Diagnostic]:
    """Report the letters-only `tokens` that can match inside a word (no `single_word`)."""
    from tokspec.validation.rules.tokenizer.added_text import ADDED_TOKEN_CUTS_WORDS

    alphabetic_tokens = [
        t for t in tokens if not t.single_word and t.content.removeprefix(" ").isalpha()
    ]
    if alphabetic_tokens:
        shortest = sorted((t.content for t in alphabetic_tokens if t.content.isascii()), key=len)
        yield create_diagnostic(
            alphabetic_tokens[0].location,
            ADDED_TOKEN_CUTS_WORDS,
            f"{format_count(len(alphabetic_tokens), 'added token')} made only of letters can match "
            "inside longer words and split them: "
            f"{format_samples(shortest or (token.content for token in alphabetic_tokens))}",
            "validate the directory with its vocabulary to count the words that are split",
            severity=Severity.NOTE,
            count=len(alphabetic_tokens),
            at_key=True,
        )
