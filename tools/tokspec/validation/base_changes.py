"""Find the changes from a base model that have an effect, and the release that saved a model."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from tokspec.comparison.structure.changes import Change, VocabularyChange
from tokspec.comparison.structure.files import iter_file_changes
from tokspec.comparison.structure.pipeline import iter_pipeline_changes
from tokspec.comparison.structure.vocabulary import Ids, compare_ids, get_effective_ids
from tokspec.files.cache import cached
from tokspec.files.opening import has_tokenizer_files
from tokspec.files.targets import Target
from tokspec.formatting import escape_text
from tokspec.readers.registry import (
    RECORDED_TRANSFORMERS,
    TRANSFORMERS,
    TRANSFORMERS_4,
    TRANSFORMERS_5,
    get_release_sort_key,
)
from tokspec.readers.transformers import predict_outcome
from tokspec.tokenizer import components as c
from tokspec.tokenizer.model_equality import get_model_options
from tokspec.tokenizer.model_files import (
    ADAPTER_CONFIG,
    MODEL_CONFIG,
    TOKENIZER,
    TOKENIZER_CONFIG,
    ModelFiles,
)
from tokspec.validation.report import BaseChange

_BACKEND_KEY = "backend"  # only transformers 5 saves it in tokenizer_config.json
# Values that saving writes into tokenizer_config.json, and that mean the same as an absent key.
_SAVED_DEFAULTS = {_BACKEND_KEY: "tokenizers", "errors": "replace"}
_UNUSED_OPTIONS = (
    "decoder.ByteLevel.",
    "post_processor.ByteLevel.use_regex",
    "pre_tokenizer.ByteLevel.trim_offsets",
)


class IdComparison(Struct, frozen=True):
    base_ids: Ids
    tuned_ids: Ids
    summary: VocabularyChange
    changes: list[Change]


@cached(max_entries=1)
def compare_with_base_ids(tuned: Target, base: Target) -> IdComparison | None:
    """Compare the token ids of `tuned` with those of `base`. Return None if either is unknown."""
    ids = get_effective_ids(ModelFiles(base), ModelFiles(tuned))
    return IdComparison(*ids, *compare_ids(*ids)) if ids else None


def list_base_changes(base_target: Target, tuned_target: Target) -> list[BaseChange]:
    """Return the changes that `diff` reports from the base, except those without an effect."""
    if tuned_target.get(ADAPTER_CONFIG) and not has_tokenizer_files(tuned_target.names):
        return []  # it uses the base's tokenizer
    base, tuned = ModelFiles(base_target), ModelFiles(tuned_target, inherits=False)
    ids = compare_with_base_ids(tuned_target, base_target)
    return [
        BaseChange(
            change.kind, change.file, escape_text(change.subject), escape_text(change.message)
        )
        for change in (*(ids.changes if ids else ()), *iter_file_changes(base, tuned))
        if _has_effect(change, base, tuned)
    ]


def _has_effect(change: Change, base: ModelFiles, tuned: ModelFiles) -> bool:
    """Return False if `change` is known to alter no output."""
    if change.file == TOKENIZER and base.tokenizer and tuned.tokenizer:
        return _has_pipeline_effect(change, base.tokenizer, tuned.tokenizer)
    if change.file == TOKENIZER_CONFIG and change.subject == "added_tokens_decoder":
        return any(_get_added_tokens(base, r) != _get_added_tokens(tuned, r) for r in TRANSFORMERS)
    if change.file == TOKENIZER_CONFIG and (default := _SAVED_DEFAULTS.get(change.subject)):
        configs = (side.get_json_object(TOKENIZER_CONFIG) or {} for side in (base, tuned))
        return any(config.get(change.subject, default) != default for config in configs)
    return change.file != ADAPTER_CONFIG and change.file not in tuned.target.inherited


def _get_added_tokens(model_files: ModelFiles, reader: str) -> object:
    """Return the added tokens that `reader` loads or, if they are unknown, a unique object."""
    tokenizer = predict_outcome(model_files, reader).tokenizer
    return tokenizer.added_tokens if tokenizer else object()


def iter_effective_changes(old: c.TokenizerFile, new: c.TokenizerFile) -> Iterator[Change]:
    """Yield the changes between two tokenizers, except new merges and those without an effect."""
    for change in iter_pipeline_changes(old, new):
        if not change.is_extension and _has_pipeline_effect(change, old, new):
            yield change


def _has_pipeline_effect(change: Change, old: c.TokenizerFile, new: c.TokenizerFile) -> bool:
    """Return False if `change` between two tokenizers is known to alter no output."""
    if change.subject.startswith("model."):
        option = change.subject.rpartition(".")[2]
        return bool(get_model_options(old.model)[option] != get_model_options(new.model)[option])
    if change.subject == "post_processor":
        return not (_is_identity(old.post_processor) and _is_identity(new.post_processor))
    return not change.subject.startswith(_UNUSED_OPTIONS)


def _is_identity(post_processor: c.Component | None) -> bool:
    """Return whether `post_processor` is absent, or a template that adds and changes nothing."""
    if not isinstance(post_processor, c.TemplateProcessing):
        return post_processor is None
    pieces = (*post_processor.single, *post_processor.pair)
    actual = [(piece.id, piece.type_id) for piece in pieces if isinstance(piece, c.SequencePiece)]
    return len(pieces) == len(actual) and actual == [("A", 0), ("A", 0), ("B", 1)]


def remove_new_tokens(new: c.Model, old: c.Model) -> c.Model:
    """Return the model `new` without the tokens and merges that it adds to `old`."""
    if isinstance(new, c.Unigram):
        size = len(old.pieces) if isinstance(old, c.Unigram) else None
        return replace(new, pieces=new.pieces[:size], scores=new.scores[:size])
    vocab = {token: token_id for token, token_id in new.vocab.items() if token in old.vocab}
    if not isinstance(new, c.BPE):
        return replace(new, vocab=vocab)
    prefix = new.continuing_subword_prefix or ""
    merges = [
        (left, right)
        for left, right in new.merges
        if left in vocab and right in vocab and left + right.removeprefix(prefix) in vocab
    ]
    return replace(new, vocab=vocab, merges=merges)


def find_saving_reader(model_files: ModelFiles) -> str | None:
    """Return the recorded transformers release nearest to the one that saved `model_files`."""
    config = model_files.get_json_object(TOKENIZER_CONFIG)
    if config is None:
        return None
    default = TRANSFORMERS_5 if _BACKEND_KEY in config else TRANSFORMERS_4
    values = model_files.get_json_object(MODEL_CONFIG) or {}
    saved = get_release_sort_key(f"transformers@{values.get('transformers_version')!s:.20}")[1]
    releases = {
        name: version
        for name in RECORDED_TRANSFORMERS
        if (version := get_release_sort_key(name)[1])[:1] == saved[:1]
    }
    if not releases or (_BACKEND_KEY in config and default not in releases):
        return default
    earlier = [name for name in releases if releases[name] <= saved]
    return earlier[-1] if earlier else next(iter(releases))
