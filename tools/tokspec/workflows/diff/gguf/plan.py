"""Plan the comparison of a GGUF file with its source, or with another GGUF file."""

import random
from collections.abc import Iterator, Sequence

from tokspec.comparison.aspect_table import Aspect
from tokspec.comparison.edge_cases import EDGE_CASE_TEXTS
from tokspec.comparison.structure.changes import Change
from tokspec.comparison.texts import (
    generate_token_contexts,
    generate_vocabulary_texts,
    sample_evenly,
    to_surface_texts,
)
from tokspec.engines.connection import LibraryNotFoundError
from tokspec.engines.requests import AnyRequest, Encode, RoundTrip
from tokspec.engines.session import start_session
from tokspec.errors import TokspecError
from tokspec.files.targets import Target
from tokspec.formatting import quote_text
from tokspec.readers.families import LLAMA_CPP_FAMILY
from tokspec.readers.reader_id import ReaderId
from tokspec.tokenizer.byte_alphabet import from_byte_level
from tokspec.workflows.diff.gguf.changes import GgufChange, compare_vocabularies, iter_gguf_changes
from tokspec.workflows.diff.gguf.sides import DiffSide, load_side
from tokspec.workflows.diff.plan import DiffPlan, select_encodable_texts

_TEXTS_PER_VOCABULARY = 300
_MAX_SPECIAL_TOKENS = 12
# Roles, sizes and templates are compared in the files. llama.cpp has no call for the rest.
_ASPECTS = (Aspect.IDS, Aspect.DECODING)
_NO_LLAMA_CPP_REASON = (
    "llama.cpp was not found, so only the files were compared. To compare token ids and decoding, "
    "install it (conda install -c conda-forge llama.cpp), or add --reader node-llama-cpp, "
    "which is installed automatically"
)


def plan_gguf_diff(old_target: Target, new_target: Target, readers: Sequence[str]) -> DiffPlan:
    """Compare the files of two targets, one or both GGUF, and select readers and texts to run."""
    sides = old, new = load_side(old_target), load_side(new_target)
    vocabulary, id_changes = compare_vocabularies(old, new)
    gguf_changes = list(iter_gguf_changes(old, new))
    gguf_name = next(iter((new if new.loaded else old).target.documents))
    changes = [*(_convert_change(change, gguf_name) for change in gguf_changes), *id_changes]
    reader_pairs = _select_reader_pairs(old, new, readers)
    targeted_texts = select_encodable_texts(
        c.counterexample for c in gguf_changes if c.counterexample
    )
    probe_texts = [*targeted_texts, *_iter_probe_texts(sides, changes)] if reader_pairs else []
    return DiffPlan(
        targets=(old.target, new.target),
        changes=changes,
        vocabulary=vocabulary,
        files_differ=bool(id_changes) or any(change.is_significant for change in gguf_changes),
        reader_pairs=reader_pairs,
        main_side=0 if old.loaded else 1,
        not_run_reason=_NO_LLAMA_CPP_REASON,
        probe_texts=select_encodable_texts(probe_texts),
        targeted_texts=targeted_texts,
        aspects=_ASPECTS,
        should_send=_is_comparable,
        get_unknown_ids=lambda index, _: _get_unknown_ids(sides[index]),
    )


def _is_comparable(request: AnyRequest) -> bool:
    """Exclude arbitrary ids and skipping of special tokens, which depend on the library."""
    if isinstance(request, RoundTrip):
        return not request.skip_special_tokens
    return isinstance(request, Encode)


def _select_reader_pairs(
    old: DiffSide, new: DiffSide, readers: Sequence[str]
) -> list[tuple[str, str]]:
    """Return the (old, new) libraries to run: one pair for each selected GGUF reader."""
    libraries = LLAMA_CPP_FAMILY.libraries
    gguf_readers = [name for name in readers if ReaderId.parse(name).library in libraries]
    source_readers = [name for name in readers if name not in gguf_readers]
    if len(source_readers) > bool(old.file or new.file):
        raise TokspecError(
            f"--reader {source_readers[-1]} applies to neither side: {' and '.join(libraries)} "
            "read GGUF files, and at most one other reader may be given, for a directory"
        )

    def select_reader(side: DiffSide, gguf_reader: str) -> str:
        return gguf_reader if side.reader is None else (*source_readers, side.reader)[0]

    selected_readers = dict.fromkeys(gguf_readers or filter(_is_installed, libraries[:1]))
    return [(select_reader(old, name), select_reader(new, name)) for name in selected_readers]


def _is_installed(reader: str) -> bool:
    """Return whether the library `reader` is found, by starting its adapter."""
    try:
        with start_session(reader):
            return True
    except LibraryNotFoundError:
        return False


def _convert_change(change: GgufChange, file: str) -> Change:
    """Return `change` as a report entry for the GGUF file named `file`."""
    has_example = change.counterexample and change.kind != "changed"
    example = f", as in {quote_text(change.counterexample or '', 20)}" if has_example else ""
    return Change(change.kind, file, change.subject, change.message + example, change.tokens)


def _iter_probe_texts(sides: Sequence[DiffSide], changes: Sequence[Change]) -> Iterator[str]:
    """Yield texts to encode: edge cases, special and changed tokens, and vocabulary samples."""
    yield from EDGE_CASE_TEXTS
    changed_tokens = [token for change in changes for token in change.tokens]
    for side in sides:
        yield from generate_token_contexts(
            sample_evenly((side.tokens[n] for n in side.matched), _MAX_SPECIAL_TOKENS)
        )
        if side.file:
            yield from to_surface_texts(side.file, changed_tokens)
            yield from generate_vocabulary_texts(side.file, _TEXTS_PER_VOCABULARY)
        else:
            tokens = list(side.tokens.values())
            sample = random.Random(0).sample(tokens, min(len(tokens), _TEXTS_PER_VOCABULARY))
            yield from (_convert_token_to_text(side, token) for token in (*changed_tokens, *sample))


def _convert_token_to_text(side: DiffSide, token: str) -> str:
    """Return the text of the GGUF `token`, undoing its byte-level encoding or space marker."""
    token = token.encode(errors="replace").decode()
    return (
        from_byte_level(token).decode(errors="replace") if side.pieces else token.replace("▁", " ")
    )


def _get_unknown_ids(side: DiffSide) -> list[int] | None:
    """Return the unknown token's id in a list: empty for BPE and SPM, None if not declared."""
    if side.algorithm in ("BPE", "SPM"):
        return []
    return [side.roles["unk"]] if side.roles and "unk" in side.roles else None
