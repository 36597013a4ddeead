"""Rules for ids that are shared, skipped, or different from those declared in the file."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from tokspec.engines.requests import Encode
from tokspec.files.edits import SetValue
from tokspec.files.pointers import build_pointer
from tokspec.formatting import format_count, quote_text
from tokspec.readers.tokenizers import list_version_2_readers
from tokspec.tokenizer import components as c
from tokspec.validation.rule import (
    Diagnostic,
    Fix,
    Rule,
    Severity,
    Verdict,
    format_total,
)
from tokspec.validation.rules.tokenizer.loaded_file import LoadedFile, run_on_loaded_file
from tokspec.validation.rules.tokenizer.parse_fixes import MAX_FIX_EDITS

SHARED_ID = Rule(
    "shared-id",
    """Two tokens have the same id.

    The model cannot tell them apart. Which of two vocabulary tokens the id decodes to changes from
    one load to the next. An added token gets an id that is already in use when the vocabulary has a
    hole, because added tokens are numbered from the number of vocabulary entries.

    Give each token its own id, and fill any hole.""",
    Severity.WARNING,
)
VOCAB_ID_HOLE = Rule(
    "vocab-id-hole",
    """The ids of the vocabulary leave a gap.

    The vocabulary size is computed as the number of entries. An embedding of that size is too
    small, and the next added token gets an id that is already in use. tokenizers 1.0.0 builds a BPE
    table as long as the highest id, so a very high one exhausts memory.

    Fill the gap with placeholder tokens, which keeps the ids of the vocabulary.""",
    Severity.WARNING,
)
REPEATED_PIECE = Rule(
    "repeated-piece",
    """A Unigram vocabulary lists a piece twice.

    The piece gets its last id and score, and the earlier id is never produced.

    Replace one entry with a placeholder. Deleting it would shift every id after it.""",
    Severity.WARNING,
)
EMPTY_VOCAB = Rule(
    "empty-vocab",
    """The model's vocabulary is empty.

    The tokenizer was saved before it was trained, or was built without its vocabulary file. It can
    produce only added tokens.

    Restore the file from the base model.""",
    Severity.WARNING,
)
ADDED_TOKEN_RENUMBERED = Rule(
    "added-token-renumbered",
    """An added token does not get the `id` that its entry declares.

    The library ignores that field. A token that is in the vocabulary gets its vocabulary id, and
    the rest are numbered in array order from the number of vocabulary entries. A gap or an entry
    out of order therefore shifts ids, and the model gets different tokens than it was trained on.

    To keep the written id, put the token into the model's `vocab` with that id, or fill the gap
    before it with placeholder tokens.""",
    Severity.WARNING,
)
ADDED_TOKEN_REPEATED = Rule(
    "added-token-repeated",
    """`added_tokens` lists the same text twice, or an empty text.

    A repeat keeps its first id and takes its last flags, and an empty text is skipped. Neither uses
    up an id, so the tokens after it move down.

    Remove the entry, or replace it with a placeholder if later ids must stay.""",
    Severity.WARNING,
)
ADDED_TOKENS_ALIKE = Rule(
    "added-tokens-alike",
    """Two added tokens are the same text after the normalizer.

    Both have `"normalized": true`, as `Foo` and `foo` may under `Lowercase`. Which id that text
    gets changes from one load to the next.

    Set `normalized` to false on them, or remove one.""",
    Severity.WARNING,
)
_HUGE_ID = 50_000_000  # 1.0.0 needs hundreds of megabytes from here


@run_on_loaded_file
def check_vocabulary_ids(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report an empty vocabulary, repeated Unigram pieces, and shared or skipped token ids."""
    model = loaded.file.model
    if not c.get_vocab_size(model):
        message = "the vocabulary is empty, so no ordinary text can be encoded"
        help_text = "restore the file from the base model"
        yield loaded.build_diagnostic(EMPTY_VOCAB, "/model/vocab", message, help_text)
    elif isinstance(model, c.Unigram):
        yield from _check_repeated_piece(loaded, model.pieces)
    else:
        ids = range(len(model.vocab)) if model.sequential_tokens else set(model.vocab.values())
        yield from _check_shared_id(loaded, model.vocab, ids)
        if not model.sequential_tokens:
            yield from _check_vocab_id_hole(loaded, model.vocab, ids)


def _check_repeated_piece(loaded: LoadedFile, pieces: Sequence[str]) -> Iterator[Diagnostic]:
    """Report Unigram `pieces` that are listed more than once."""
    if repeat_count := len(pieces) - len(set(pieces)):
        last_ids = loaded.file.model.vocab
        first_id, piece = next((i, piece) for i, piece in enumerate(pieces) if last_ids[piece] != i)
        yield loaded.build_diagnostic(
            REPEATED_PIECE,
            f"/model/vocab/{last_ids[piece]}",
            f"{quote_text(piece)} is also at id {first_id}, which is never produced"
            + format_total(repeat_count, "repeat"),
            "replace one of the two with a placeholder, so that no other id changes",
            count=repeat_count,
        )


def _check_shared_id(
    loaded: LoadedFile, vocab: Mapping[str, int], ids: Collection[int]
) -> Iterator[Diagnostic]:
    """Report tokens of `vocab`, and added tokens, whose id another token of `vocab` has."""
    if shared_count := len(vocab) - len(ids):
        id_ = next(id_ for id_, count in Counter(vocab.values()).items() if count > 1)
        first, second, *_ = (token for token, other in vocab.items() if other == id_)
        yield loaded.build_diagnostic(
            SHARED_ID,
            build_pointer("model", "vocab", second),
            f"{quote_text(first)} and {quote_text(second)} share id {id_}, "
            "which may decode to either" + format_total(shared_count, "token"),
            "give each token its own id",
            count=shared_count,
        )
    added = loaded.tokenizer.added_ids
    if collisions := [token for token, id_ in added.items() if id_ in ids and token not in vocab]:
        token, contents = collisions[0], [token.content for token in loaded.file.added_tokens]
        owner = next(other for other, id_ in vocab.items() if id_ == added[token])
        yield loaded.build_diagnostic(
            SHARED_ID,
            f"/added_tokens/{contents.index(token)}/content",
            f"the added token {quote_text(token)} gets id {added[token]}, "
            f"which {quote_text(owner)} already has" + format_total(len(collisions), "token"),
            'put the added token into the model\'s "vocab", with an id of its own',
            count=len(collisions),
            counterexample=Encode(token),
        )


def _check_vocab_id_hole(
    loaded: LoadedFile, vocab: Mapping[str, int], ids: Collection[int]
) -> Iterator[Diagnostic]:
    """Report ids below the highest of `ids` that no token of `vocab` has."""
    max_id = max(ids)
    hole_count = max_id + 1 - len(ids)
    if not hole_count or len(ids) < len(vocab) == max_id + 1:  # then the shared id is the cause
        return
    first_hole = next(id_ for id_ in range(max_id) if id_ not in ids)
    message = f"no token has id {first_hole}" + format_total(hole_count, "unused id")
    message += f": the highest id is {max_id:,}, but the vocabulary size is {len(vocab):,}"
    effects, fix = {}, None
    if max_id >= _HUGE_ID and isinstance(loaded.file.model, c.BPE):
        effects = dict.fromkeys(list_version_2_readers(), Verdict.UNKNOWN)
    if hole_count <= MAX_FIX_EDITS:
        fix = _build_hole_fix(loaded, [id_ for id_ in range(max_id) if id_ not in ids])
    yield loaded.build_diagnostic(
        VOCAB_ID_HOLE,
        "/model/vocab",
        message,
        "fill the gap with placeholder tokens, or the next added token can reuse an id",
        effects=effects,
        count=hole_count,
        fix=fix,
        at_key=True,
    )


def _build_hole_fix(loaded: LoadedFile, holes: list[int]) -> Fix | None:
    """Return a fix that adds a vocabulary token for each unused id in `holes`, or None.

    It uses the added token that declares the id if there is one, otherwise a placeholder.
    """
    vocab = loaded.file.model.vocab
    declared = {t.id: t.content for t in loaded.file.added_tokens if t.content not in vocab}
    entries = {declared.get(id_) or f"<unused_id_{id_}>": id_ for id_ in holes}
    if any(token in vocab for token in entries):
        return None
    name = loaded.parsed.name
    edits = (SetValue(name, build_pointer("model", "vocab", t), id_) for t, id_ in entries.items())
    return Fix(f"fill {format_count(len(holes), 'id')}", tuple(edits))


@run_on_loaded_file
def check_added_ids(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report added tokens that are repeated, get another id than declared, or normalize equally."""
    actual_ids = loaded.tokenizer.added_ids
    seen, repeats, renumbered = {""}, [], []
    for index, token in enumerate(loaded.file.added_tokens):
        if token.content in seen:
            repeats.append((index, token))
        elif actual_ids[token.content] != token.id:
            renumbered.append((index, token))
        seen.add(token.content)
    if repeats:
        index, token = repeats[0]
        problem = (
            f"{quote_text(token.content)} is already listed"
            if token.content
            else "the text is empty"
        )
        yield loaded.build_diagnostic(
            ADDED_TOKEN_REPEATED,
            f"/added_tokens/{index}/content",
            f"{problem}, so this entry gets no id of its own"
            + format_total(len(repeats), "occurrence"),
            "remove the entry, or make it a placeholder if later ids must stay",
            count=len(repeats),
        )
    if renumbered:
        index, token = renumbered[0]
        id_ = actual_ids[token.content]
        is_known = token.content in loaded.file.model.vocab
        reason = (
            "that is its id in the vocabulary"
            if is_known
            else "added tokens are numbered from the vocabulary size"
        )
        yield loaded.build_diagnostic(
            ADDED_TOKEN_RENUMBERED,
            f"/added_tokens/{index}/id",
            f"{quote_text(token.content)} gets id {id_}, not {token.id}, since {reason}"
            + format_total(len(renumbered), "token"),
            f'if the model expects {token.id}, give it that id in "vocab"; otherwise write {id_}',
            count=len(renumbered),
            counterexample=Encode(token.content),
        )
    yield from _check_added_tokens_alike(loaded)


def _check_added_tokens_alike(loaded: LoadedFile) -> Iterator[Diagnostic]:
    """Report added tokens that the normalizer maps to the same text."""
    added = loaded.tokenizer.added
    groups = [ids for text, ids in added.normalized.ids.items() if text and len(ids) > 1]
    if groups:
        first, second = (added.by_id[id_] for id_ in groups[0][:2])
        yield loaded.build_diagnostic(
            ADDED_TOKENS_ALIKE,
            f"/added_tokens/{loaded.file.added_tokens.index(second)}/content",
            f"{quote_text(first.content)} and {quote_text(second.content)} normalize to the same "
            "text, which may get either id" + format_total(len(groups), "group"),
            'set "normalized" to false on them, or remove one',
            count=len(groups),
            counterexample=Encode(second.content),
        )
