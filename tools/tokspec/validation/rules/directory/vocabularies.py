"""Rules about vocabulary files that disagree with tokenizer.json, and a missing unknown token."""

from collections.abc import Collection, Iterator, Mapping

from tokspec.comparison.edge_cases import UNKNOWN_TOKEN_SAMPLES
from tokspec.engines.requests import Encode
from tokspec.files.documents import Document
from tokspec.formatting import format_count, quote_text
from tokspec.readers.transformers import LoadOutcome
from tokspec.tokenizer import components as c
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles
from tokspec.tokenizer.vocabulary_files import parse_merges_txt, parse_vocab_json, parse_vocab_txt
from tokspec.validation.outcomes import (
    run_per_outcome,
)
from tokspec.validation.rule import (
    Context,
    Diagnostic,
    Rule,
    Severity,
    Verdict,
    format_total,
)
from tokspec.validation.rules.directory.counterexamples import raises_on_encode
from tokspec.validation.rules.directory.messages import (
    create_diagnostic,
    format_class_name,
    locate_key,
)
from tokspec.validation.rules.files import get_readable_document

VOCAB_FILES_DISAGREE = Rule(
    "vocab-files-disagree",
    """Two copies of the vocabulary disagree.

    The default classes read `tokenizer.json`. `use_fast=False` in transformers 4, and many
    converters, read `vocab.json`, `vocab.txt`, `merges.txt`, `added_tokens.json`, or a
    SentencePiece or tiktoken model, and get different token ids. One of the two was extended or
    replaced, or a control token was renamed in only one. The markers that a class puts before and
    after the pieces of a SentencePiece model do not count.

    Find out which copy the model was trained with. Then copy its tokens and merges into the other.
    Do not just save the tokenizer again: that overwrites one, and may keep the wrong one.""",
    Severity.WARNING,
)
CLASS_UNK_NOT_IN_VOCAB = Rule(
    "class-unk-not-in-vocab",
    """The class builds a model whose unknown token is not in the vocabulary.

    The model takes `unk_token` from the config, or the class's default such as `[UNK]`. Being an
    added token is not enough. The directory loads, and raises on the first text that needs the
    token.

    Set `unk_token` to the vocabulary's own unknown token, or add one to the vocabulary file.""",
    is_superseded_by=lambda diagnostic, other: other.has_effect_in_all(
        Verdict.FAILS, diagnostic.effects
    ),
)
VOCAB_MISMATCH_HELP = (
    "find out which file the model was trained with, and make the other file match it"
)


def check_vocab_files_disagree(context: Context) -> Iterator[Diagnostic]:
    """Report a vocab.json, vocab.txt or merges.txt that differs from tokenizer.json.

    Without tokenizer.json, compare vocab.txt with vocab.json.
    """
    tables: list[tuple[Document, Mapping[str, int]]] = []
    if (document := get_readable_document(context, "vocab.json")) and (
        table := parse_vocab_json(document)
    ):
        tables.append((document, table))
    if document := get_readable_document(context, "vocab.txt"):
        lines = parse_vocab_txt(document)
        tables.append((document, dict(zip(lines, range(len(lines)), strict=True))))
    if (file := ModelFiles(context.target).tokenizer) is None:
        if len(tables) == 2:
            yield from compare_vocab_ids(*tables[1], tables[0][1], (), "vocab.json")
        return
    added = {token.content for token in file.added_tokens}
    for copy, ids in tables:
        yield from compare_vocab_ids(copy, ids, file.model.vocab, added)
    if (document := get_readable_document(context, "merges.txt")) and isinstance(file.model, c.BPE):
        yield from _compare_merges(document, file.model)


def compare_vocab_ids(
    document: Document,
    table: Mapping[str, int],
    vocab: Mapping[str, int],
    added: Collection[str],
    vocab_file: str = TOKENIZER,
) -> Iterator[Diagnostic]:
    """Report tokens whose ids differ in `table` and `vocab`. Either may omit those in `added`."""
    if table == vocab:
        return
    tokens = [token for token in {**table, **vocab} if table.get(token) != vocab.get(token)]
    if not (mismatched := [t for t in tokens if t not in added or (t in table and t in vocab)]):
        return
    token = mismatched[0]
    actual, expected = (f"id {ids[token]}" if token in ids else "no id" for ids in (table, vocab))
    is_line = token in table and not document.is_json
    yield Diagnostic(
        VOCAB_FILES_DISAGREE,
        document.name,
        Location(document.name).join_path(token).pointer
        if token in table and document.is_json
        else None,
        f"{quote_text(token)} has {actual} in {document.name}, but {expected} in {vocab_file}"
        + format_total(len(mismatched), "token"),
        VOCAB_MISMATCH_HELP,
        count=len(mismatched),
        line=table[token] + 1 if is_line else None,
    )


def _compare_merges(document: Document, model: c.BPE) -> Iterator[Diagnostic]:
    """Report the first difference between the merges.txt `document` and `model.merges`."""
    parsed, merges = parse_merges_txt(document), model.merges
    if parsed.malformed_lines or parsed.pairs == merges:
        return
    pairs = zip(parsed.pairs, merges, strict=False)
    rank = next((n for n, (actual, expected) in enumerate(pairs) if actual != expected), None)
    message = (
        f"{document.name} has {format_count(len(parsed.pairs), 'merge')}, "
        f"but {TOKENIZER} has {len(merges):,}"
    )
    if rank is not None:
        actual, expected = (
            quote_text(" ".join(merge_list[rank])) for merge_list in (parsed.pairs, merges)
        )
        message = (
            f"this merge is {actual}, but the one of the same rank in {TOKENIZER} is {expected}"
        )
    line = None if rank is None else parsed.lines[rank]
    yield Diagnostic(
        VOCAB_FILES_DISAGREE, document.name, None, message, VOCAB_MISMATCH_HELP, line=line
    )


@run_per_outcome
def check_class_unk_not_in_vocab(outcome: LoadOutcome) -> Iterator[Diagnostic]:
    """Report if encoding raises because the loaded model's `unk_token` is not in its vocabulary."""
    file = outcome.tokenizer
    token = getattr(file.model, "unk_token", None) if file else None
    if file is None or token is None or token in file.model.vocab:
        return
    if counterexample := next(
        (text for text in UNKNOWN_TOKEN_SAMPLES if raises_on_encode(file, text)), None
    ):
        yield create_diagnostic(
            locate_key(outcome, "unk_token"),
            CLASS_UNK_NOT_IN_VOCAB,
            f"{format_class_name(outcome)} uses {quote_text(token)} as its unknown token, which is "
            f"not in the vocabulary of {outcome.source}, so encoding raises",
            f"name the vocabulary's own unknown token, or add this one to {outcome.source}",
            effect=Verdict.FAILS,
            counterexample=Encode(counterexample),
        )
