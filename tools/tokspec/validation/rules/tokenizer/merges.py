"""Rules for BPE merges that are repeated or missing."""

from collections.abc import Collection, Iterator

from tokspec.files.pointers import build_pointer
from tokspec.formatting import quote_text
from tokspec.tokenizer import components as c
from tokspec.tokenizer.merges import as_merges, find_unmerged_tokens
from tokspec.validation.rule import Diagnostic, Rule, Severity, format_total
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile, run_on_loaded_file
from tokspec.validation.rules.tokenizer.unreachable_vocab import WARNING_FRACTION, is_reserved

TOKEN_WITHOUT_MERGE = Rule(
    "token-without-merge",
    """A BPE vocabulary has tokens that no merge produces.

    BPE starts from single characters, so a longer token occurs only as the result of a merge.
    Adding a word to `vocab` alone does nothing. Reserved tokens often have no merge on purpose, so
    a few such tokens are only a note. Many mean that merges were lost.

    Add the merges, or list the tokens in `added_tokens`.""",
)
REPEATED_MERGE = Rule(
    "repeated-merge",
    """A BPE merge is listed twice.

    It gets the rank of its last occurrence, and so applies later than its first occurrence
    suggests. Libraries that keep the first rank give different token ids.

    Remove the earlier occurrence to keep the ids that tokenizers gives.""",
)


@run_on_loaded_file
def check_merges(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report repeated BPE merges, and vocabulary tokens that no merge produces."""
    model = loaded.file.model
    if not isinstance(model, c.BPE):
        return
    merges = as_merges(model.merges)
    prefix = model.continuing_subword_prefix or ""
    if merges.may_have_duplicates(model.vocab, prefix):
        yield from _check_repeated_merge(loaded, model)
    if not model.ignore_merges:
        yield from _check_token_without_merge(loaded, model, find_unmerged_tokens(model))


def _check_repeated_merge(loaded: LoadedFile, model: c.BPE) -> Iterator[Diagnostic]:
    """Report merges that `model` lists more than once."""
    if repeat_count := len(model.merges) - len(set(model.merges)):
        last_ranks = {merge: rank for rank, merge in enumerate(model.merges)}
        left, right = next(m for rank, m in enumerate(model.merges) if last_ranks[m] != rank)
        yield loaded.build_diagnostic(
            REPEATED_MERGE,
            "/model/merges",
            f"the merge of {quote_text(left)} and {quote_text(right)} is listed twice, "
            "and only its last rank counts" + format_total(repeat_count, "repeat"),
            "remove the earlier occurrence",
            count=repeat_count,
            at_key=True,
        )


def _check_token_without_merge(
    loaded: LoadedFile, model: c.BPE, tokens: Collection[str]
) -> Iterator[Diagnostic]:
    """Report the unmerged `tokens`, except single characters, added, unknown and reserved ones."""
    bare, added = loaded.codec.strip_affixes, loaded.tokenizer.added_ids
    unreachable = [
        token
        for token in tokens
        if len(bare(token)) > 1 and token not in added and token != model.unk_token
        if not is_reserved(token)
    ]
    if unreachable:
        token = min(unreachable, key=lambda token: (model.vocab[token], token))
        yield loaded.build_diagnostic(
            TOKEN_WITHOUT_MERGE,
            build_pointer("model", "vocab", token),
            f"no merge results in {quote_text(token)}, so the token is never produced"
            + format_total(len(unreachable), "token"),
            'add its merges, or list it in "added_tokens"',
            count=len(unreachable),
            severity=Severity.WARNING
            if len(unreachable) >= len(model.vocab) * WARNING_FRACTION
            else None,
            at_key=True,
        )
