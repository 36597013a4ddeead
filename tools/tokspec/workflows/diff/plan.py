"""What the files of two targets show, and what remains to be run in real readers."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.round_trips import get_unknown_ids
from tokspec.comparison.structure.changes import Change, VocabularyChange
from tokspec.comparison.structure.files import iter_file_changes
from tokspec.comparison.structure.vocabulary import compare_ids, get_effective_ids
from tokspec.comparison.texts import (
    generate_token_contexts,
    generate_vocabulary_texts,
    sample_evenly,
    to_surface_texts,
)
from tokspec.engines.requests import AnyRequest
from tokspec.errors import TokspecError
from tokspec.files.targets import ModelDirectory, SingleFile, Target
from tokspec.readers.families import FAMILIES
from tokspec.readers.transformers import select_best_outcome
from tokspec.tokenizer.model_files import ModelFiles

_TEXTS_PER_VOCABULARY = 400
_MAX_SPECIAL_TOKENS = 16
_NO_TOKENIZER_REASON = (
    "no reader was run, because these files alone do not make a tokenizer. To see whether ids "
    "change, put each in a directory with the model's other tokenizer files and compare those"
)


@dataclass(frozen=True, kw_only=True)
class DiffPlan:
    """Each pair holds the old side's value, then the new side's."""

    targets: tuple[Target, Target]
    changes: Sequence[Change]
    vocabulary: VocabularyChange | None
    files_differ: bool = False
    reader_pairs: Sequence[tuple[str, str]]
    main_side: int = 0  # the index of the side whose reader names the result
    not_run_reason: str  # reported if `reader_pairs` is empty
    probe_texts: Sequence[str]
    targeted_texts: Sequence[str] = ()  # each is predicted to show one of `changes`
    has_chat_template: bool = False
    aspects: Collection[Aspect] = tuple(Aspect)
    should_send: Callable[[AnyRequest], bool] = lambda _: True
    get_unknown_ids: Callable[[int, str], list[int] | None]  # by side index and reader


def plan_source_diff(old_target: Target, new_target: Target, readers: Sequence[str]) -> DiffPlan:
    """Plan the comparison of two directories or files, neither of which is a GGUF file."""
    sides = old, new = _select_comparable_files(old_target, new_target)
    changes = list(iter_file_changes(old, new))
    vocabulary = None
    if ids := get_effective_ids(old, new):
        vocabulary, id_changes = compare_ids(*ids)
        changes += id_changes
    targets = (old.target, new.target)
    default_readers = [r for family in FAMILIES for r in family.select_diff_readers(targets)]
    selected_readers = dict.fromkeys(readers or default_readers) if default_readers else {}
    return DiffPlan(
        targets=targets,
        changes=changes,
        vocabulary=vocabulary,
        reader_pairs=[(reader, reader) for reader in selected_readers],
        not_run_reason=_NO_TOKENIZER_REASON,
        probe_texts=_build_probe_texts(sides, changes) if selected_readers else [],
        has_chat_template=bool(old.chat_templates or new.chat_templates),
        get_unknown_ids=lambda index, reader: get_unknown_ids(sides[index], reader),
    )


def select_encodable_texts(texts: Iterable[str]) -> list[str]:
    """Drop duplicates, and texts with an unpaired surrogate, which only a config accepts."""
    return [text for text in dict.fromkeys(texts) if text.encode(errors="replace").decode() == text]


def _select_comparable_files(old: Target, new: Target) -> tuple[ModelFiles, ModelFiles]:
    """If one target is a single file, reduce a directory to its file of the same name."""
    single = next((target for target in (old, new) if not isinstance(target, ModelDirectory)), None)
    if single is None:
        return ModelFiles(old), ModelFiles(new)
    ((name, document),) = single.documents.items()
    sides = []
    for target in (old, new):
        if (counterpart := target.get(name)) is None:
            raise TokspecError(
                f"{single.label} is a {document.family} file, and {target.label} has none to "
                "compare it with. Pass two files of the same kind, or two directories"
            )
        sides.append(ModelFiles(SingleFile(target.label, target.root, name, counterpart)))
    return sides[0], sides[1]


def _build_probe_texts(sides: Iterable[ModelFiles], changes: Iterable[Change]) -> list[str]:
    """Return texts that exercise `changes`. Ordinary texts are first, as the clearest examples."""
    changed_tokens = [token for change in changes for token in change.tokens]
    special_tokens: list[str] = []
    token_texts: list[str] = []
    sampled_texts: list[str] = []
    for side in sides:
        outcome = select_best_outcome(side)
        special_tokens += [token.content for token in (*outcome.roles.values(), *outcome.extras)]
        if file := side.tokenizer or outcome.tokenizer:
            token_texts += to_surface_texts(file, changed_tokens)
            sampled_texts += generate_vocabulary_texts(file, _TEXTS_PER_VOCABULARY)
    tokens = [*token_texts, *changed_tokens, *sample_evenly(special_tokens, _MAX_SPECIAL_TOKENS)]
    return select_encodable_texts(
        [*EDGE_CASE_TEXTS, *generate_token_contexts(tokens), *sampled_texts]
    )
