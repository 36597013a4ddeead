"""Check that ordinary words survive encoding, and then decoding with special tokens skipped."""

from collections.abc import Iterator

from tokspec.engines.requests import RoundTrip
from tokspec.formatting import quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer import components as c
from tokspec.tokenizer.declared_tokens import DeclaredToken
from tokspec.tokenizer.model_files import TOKENIZER
from tokspec.tokenizer.token_codec import TokenCodec
from tokspec.validation.outcomes import run_on_primary_outcome
from tokspec.validation.rule import Diagnostic, Rule, Severity, format_total
from tokspec.validation.rules.directory.messages import create_diagnostic, locate_token
from tokspec.validation.rules.ordinary_text import is_ordinary_text

ORDINARY_WORD_IS_SPECIAL = Rule(
    "ordinary-word-is-special",
    """A word, number, space or punctuation mark is a special token, so decoding deletes it.

    Pipelines and servers decode with `skip_special_tokens=True`. The token then vanishes from the
    model's output, also from inside longer words. New words that were added with
    `add_special_tokens` instead of `add_tokens` are the usual cause.

    Set `special` to false wherever the token is declared, and remove it from the lists of special
    tokens. Its id stays the same. A role such as `eos_token` needs a reserved token instead.""",
    Severity.WARNING,
)
PAD_TOKEN_IS_ORDINARY = Rule(
    "pad-token-is-ordinary",
    """The padding token is one that ordinary text is encoded as, such as `!` or `pad`.

    Naming it makes it special. It is then split out of the words that contain it, decoding with
    `skip_special_tokens=True` deletes it, and `DataCollatorForLanguageModeling` masks it out of the
    loss.

    Pad with a reserved token. For inference only, the EOS token is enough.""",
    Severity.WARNING,
)


@run_on_primary_outcome
def check_skipped_words(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report the special tokens that ordinary text is encoded as."""
    if (file := outcome.tokenizer) is None:
        return
    role_by_content = {t.content: role for role, t in outcome.roles.items() if role != "pad_token"}
    pad, codec = outcome.roles.get("pad_token"), TokenCodec(file)
    listed = {token.content: token for token in (*outcome.extras, *outcome.roles.values())}
    words: list[tuple[DeclaredToken, str]] = []
    for content in (content for content, token in outcome.added.items() if token.special):
        has_role = content in role_by_content
        text = content
        # A token of the vocabulary, such as "Ġthe", is also produced from its decoded text.
        if (decoded := codec.to_text(content)) != content and _is_ordinary_token(file, content):
            text = decoded
        if not is_ordinary_text(text, has_role=has_role):
            continue
        if pad and content == pad.content and not has_role:
            yield _report_pad_token(outcome, pad, text)
        else:
            words.append((listed.get(content, outcome.added[content]), text))
    if words:
        token, text = words[0]
        role = role_by_content.get(token.content)
        yield create_diagnostic(
            locate_token(outcome, token),
            ORDINARY_WORD_IS_SPECIAL,
            f"{quote_text(token.content)} is a special token, so skip_special_tokens deletes it "
            "from decoded text" + format_total(len(words), "token"),
            f"name a reserved token as {role}"
            if role
            else f'set its "special" to false in {TOKENIZER} and added_tokens_decoder, '
            "and remove it from the lists of special tokens",
            counterexample=RoundTrip(text, skip_special_tokens=True),
            count=len(words),
        )


def _report_pad_token(outcome: LoadOutcome, pad: DeclaredToken, text: str) -> Diagnostic:
    return create_diagnostic(
        locate_token(outcome, pad),
        PAD_TOKEN_IS_ORDINARY,
        f"pad_token is {quote_text(pad.content)}, id {outcome.get_role_id('pad_token')}, which "
        "is also ordinary text: skip_special_tokens deletes it, "
        "and DataCollatorForLanguageModeling masks it",
        "name a reserved token, and write its id as pad_token_id in the model's configs",
        counterexample=RoundTrip(text, skip_special_tokens=True),
    )


def _is_ordinary_token(file: c.TokenizerFile, token: str) -> bool:
    """Return whether text can be encoded as `token`, unlike a `_PAD` that no merge produces."""
    model, bare = file.model, TokenCodec(file).strip_affixes(token)
    if not token or token not in c.get_model_tokens(model):
        return False
    if len(bare) == 1:
        return True
    if isinstance(model, c.BPE):
        prefix = model.continuing_subword_prefix or ""
        return any(left + right.removeprefix(prefix) == token for left, right in model.merges)
    word = bare.removeprefix("▁")
    return word.isalnum() and not word.isupper()
