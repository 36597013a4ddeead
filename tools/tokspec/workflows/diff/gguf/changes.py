"""Find the differences between two sides from their files alone."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tokspec.comparison.gguf_losses import find_closest_pre_tokenizers, iter_conversion_losses
from tokspec.comparison.structure.changes import Change, VocabularyChange
from tokspec.comparison.structure.messages import (
    find_first_difference,
    format_list,
    format_value,
    sample_tokens,
)
from tokspec.comparison.structure.vocabulary import compare_ids
from tokspec.formatting import format_count, quote_text
from tokspec.readers.llama_cpp.builds import load_build
from tokspec.readers.registry import LLAMA_CPP
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.workflows.diff.gguf.sides import DiffSide, get_pre_name

_ALGORITHMS = {"BPE": "BPE", "SPM": "SentencePiece BPE", "WPM": "WordPiece", "UGM": "Unigram"}
# The effect of each setting when it is on, and a text that shows it.
_SETTINGS = {
    "clean_up_spaces": (
        'decoding drops the space before . , ! and ?: "a != b" decodes as "a!= b"',
        "a != b",
    ),
    "add_space_prefix": ("a space is prepended to the text", "Hello"),
    "lowercase": ("text is lowercased", "Hello"),
    "strip_accents": ("accents are removed", "café"),
    "ignore_merges": ("a word that is in the vocabulary skips the merges", None),
}


class GgufChange(Struct, frozen=True):
    subject: str
    message: str
    tokens: tuple[str, ...] = ()
    counterexample: str | None = None
    is_significant: bool = True  # it changes the model's input or stop tokens
    kind: Literal["added", "removed", "changed"] = "changed"


def compare_vocabularies(old: DiffSide, new: DiffSide) -> tuple[VocabularyChange, list[Change]]:
    """Return a summary of the token ids that differ from `old` to `new`, and the changes."""
    summary, changes = compare_ids(_get_comparable_ids(old, new), _get_comparable_ids(new, old))
    return replace(summary, old_rows=old.row_count, new_rows=new.row_count), changes


def _get_comparable_ids(side: DiffSide, other: DiffSide) -> dict[str, int]:
    """Return the ids of `side` by token, in the token format of `other` if that is the source."""
    if side.file or not other.file:
        return {token: token_id for token_id, token in side.tokens.items()}
    prefix = getattr(other.file.model, "continuing_subword_prefix", "")

    def convert_token(token_id: int, token: str) -> str:
        """Undo the GGUF converter's rewriting of space markers and WordPiece prefixes."""
        source = other.tokens.get(token_id, "")
        if token == source or (token_id in side.matched and token == source.replace("▁", " ")):
            return source
        if side.algorithm != "WPM" or token_id in side.matched:
            return token
        return token[1:] if token.startswith("▁") else f"{prefix}{token}"

    return {convert_token(token_id, token): token_id for token_id, token in side.tokens.items()}


def iter_gguf_changes(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield every change from `old` to `new` other than those of token ids."""
    for name, side in (("old", old), ("new", new)):
        if side.load_error:
            yield GgufChange(
                "loading", f"llama.cpp fails to load the {name} file: {side.load_error}"
            )
    if old.algorithm != new.algorithm and not _is_gemma_4(old, new):
        before, after = (_ALGORITHMS.get(s.algorithm or "", s.algorithm) for s in (old, new))
        yield GgufChange("model", f"{before or 'another model'} becomes {after or 'another model'}")
    token_checks = (_compare_placeholders, _compare_merges, _compare_scores, _compare_token_types)
    for check in (
        *token_checks,
        _compare_roles,
        _compare_stop_ids,
        _compare_affixes,
        _compare_splits,
        _compare_settings,
        _compare_templates,
    ):
        yield from check(old, new)
    for source, converted in ((old, new), (new, old)):
        if source.file and converted.loaded:
            kind: Literal["added", "removed"] = "removed" if source is old else "added"
            for loss in iter_conversion_losses(source.file, converted.loaded):
                yield GgufChange(
                    loss.subject, loss.message, counterexample=loss.counterexample, kind=kind
                )


def _is_gemma_4(*sides: DiffSide) -> bool:
    """Return whether a SentencePiece-style vocabulary runs as BPE with merges, as in Gemma 4."""
    return any(side.file and side.algorithm == "SPM" for side in sides) and any(
        side.loaded and side.loaded.pre and side.loaded.pre.splitting is None for side in sides
    )


def _compare_placeholders(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield the tokens that placeholder tokens replace.

    The converter writes a placeholder for each id without a token, up to the embedding's size.
    """
    for side, other in ((old, new), (new, old)):
        missing_ids = [
            n for n in sorted(other.tokens) if n < side.row_count and n not in side.tokens
        ]
        if side.loaded and missing_ids:
            tokens = [other.tokens[n] for n in missing_ids]
            placeholder = quote_text(side.loaded.tokens[missing_ids[0]])
            message = f"placeholders such as {placeholder} replace {format_list(tokens)}"
            yield GgufChange("fillers", message, sample_tokens(tokens), tokens[0])


def _compare_merges(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield one change that lists the removed, added and reordered BPE merges, if any."""
    if old.merges is None or new.merges is None or old.merges == new.merges:
        return
    before, after = dict.fromkeys(old.merges), dict.fromkeys(new.merges)
    groups = {
        "loses": [merge for merge in before if merge not in after],
        "gains": [merge for merge in after if merge not in before],
    }
    common = ([m for m in before if m in after], [m for m in after if m in before])
    groups["reorders"] = [left for left, right in zip(*common, strict=True) if left != right]
    if phrases := [
        f"{verb} {format_list(merges, 'merge')}" for verb, merges in groups.items() if merges
    ]:
        merged_tokens = [
            merge.replace(" ", "", 1) for merges in groups.values() for merge in merges
        ]
        yield GgufChange("merges", "; ".join(phrases), sample_tokens(merged_tokens))


def _compare_scores(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield a change if token scores differ, or if equal GGUF scores lose the merge order."""
    if old.scores is not None and new.scores is not None:
        pairs = enumerate(zip(old.scores, new.scores, strict=False))
        changed = [
            old.tokens[token_id]
            for token_id, (before, after) in pairs
            if not math.isclose(before, after, rel_tol=1e-6)
            and all(token_id in side.tokens and token_id not in side.matched for side in (old, new))
        ]
        if changed:
            yield GgufChange("scores", f"differ for {format_list(changed)}", sample_tokens(changed))
    for source, converted in ((old, new), (new, old)):
        is_ranked = source.file and source.merges and converted.algorithm == "SPM"
        if is_ranked and len(set(converted.scores or ())) <= 1:
            yield GgufChange("scores", "all scores are equal, so the merge order is lost")


def _compare_token_types(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield a change for each group of tokens whose type differs, such as special to normal."""

    def get_type(side: DiffSide, token_id: int) -> str:
        if side.loaded and old.loaded and new.loaded:
            return g.format_token_type(side.loaded.get_token_type(token_id))
        if token_id not in side.matched:
            return "normal"
        return "special" if side.matched[token_id] else "added"

    both_gguf = old.loaded and new.loaded
    groups: dict[tuple[str, str], list[str]] = {}
    for token_id in old.tokens if both_gguf else sorted({*old.matched, *new.matched}):
        is_in_both = token_id in old.tokens and token_id in new.tokens
        if is_in_both and (before := get_type(old, token_id)) != (after := get_type(new, token_id)):
            groups.setdefault((before, after), []).append(old.tokens[token_id])
    for (before, after), tokens in groups.items():
        # Both types are matched in text, and differ only in decoding.
        is_minor = {before, after} in ({"special", "added"}, {"control", "user-defined"})
        effect = "what decoding can skip" if is_minor else "how text is encoded or decoded"
        message = f"{before} becomes {after} for {format_list(tokens)}, which changes {effect}"
        yield GgufChange(
            "token types", message, sample_tokens(tokens), tokens[0], is_significant=not is_minor
        )


def _format_tokens(side: DiffSide, ids: Iterable[int | None]) -> str:
    """Return each of `ids` as its quoted token and its id, or "none" if there are none."""
    names = [f"{quote_text(side.tokens.get(n, ''))} ({n})" for n in ids if n is not None]
    return ", ".join(names) or "none"


def _compare_roles(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield a change for each of the BOS, EOS, unknown, pad and mask ids that differs."""
    if old.roles is None or new.roles is None:
        return
    has_unknown = any(side.loaded and side.algorithm in ("UGM", "WPM") for side in (old, new))
    for role in {**old.roles, **new.roles}:
        before, after = old.roles.get(role), new.roles.get(role)
        # A role that the source lacks is no loss. If it is used, the affixes differ.
        is_unused = (old.file and before is None) or (new.file and after is None)
        if before == after or is_unused or (role == "unk" and not has_unknown):
            continue
        message = f"{_format_tokens(old, [before])} becomes {_format_tokens(new, [after])}"
        example = "ꙮ" if role == "unk" else None
        yield GgufChange(
            f"{role} id",
            message,
            counterexample=example,
            is_significant=role in ("bos", "eos", "unk"),
        )


def _compare_stop_ids(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield the token ids that end generation on only one side."""
    if old.stop_ids is None or new.stop_ids is None:
        return
    if any(side.file and not side.stop_ids for side in (old, new)):
        return  # not a generative model
    for side, other, verb in ((old, new, "no longer"), (new, old, "now also")):
        if extra_ids := sorted((side.stop_ids or set()) - (other.stop_ids or set())):
            # llama.cpp has a built-in list of stop token strings, which a model seldom generates.
            is_builtin = bool(side.loaded and other.file) and all(
                side.loaded and side.tokens.get(n) in side.loaded.build.spellings for n in extra_ids
            )
            message = f"generation {verb} stops on {_format_tokens(side, extra_ids)}"
            message += ", from llama.cpp's built-in list of stop tokens" * is_builtin
            yield GgufChange("stop ids", message, is_significant=not is_builtin)


def _compare_affixes(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield a change if the special tokens added before or after a text differ."""
    for position, before, after in zip(("before", "after"), old.affixes, new.affixes, strict=True):
        if before != after:
            message = f"{_format_tokens(old, before)} becomes {_format_tokens(new, after)}"
            yield GgufChange(f"added {position} a text", message, counterexample="a")


def _compare_splits(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield a change if the pre-tokenizers differ in name or splits, or cannot be compared."""
    names = [quote_text(get_pre_name(side.loaded)) for side in (old, new) if side.loaded]
    source = next((side for side in (old, new) if side.file), None)
    if old.pieces is None or new.pieces is None:
        if source and source.algorithm == "BPE":
            advice = _describe_matching_pres(source) if source.pieces else ""
            yield GgufChange(
                "pre", f"cannot tell whether {names[0]} splits text as the source does{advice}"
            )
        return
    texts = [text for text in old.pieces if old.pieces[text] != new.pieces[text]]
    if not texts:
        if len(set(names)) > 1:
            yield GgufChange(
                "pre",
                f"{' becomes '.join(names)}, which splits text identically",
                is_significant=False,
            )
        return
    before, after = (
        format_value(_split_text(texts[0], pieces)) for pieces in (old.pieces, new.pieces)
    )
    advice = _describe_matching_pres(source) if source else ""
    message = (
        f"with {' and '.join(names)}, {len(texts)} of {format_count(len(old.pieces), 'test text')} "
        f"split differently: {before} becomes {after}{advice}"
    )
    yield GgufChange("pre", message, sample_tokens(texts), texts[0])


def _split_text(text: str, pieces: Mapping[str, list[int]]) -> list[str]:
    """Split `text` into pre-tokens, using their UTF-8 byte lengths in `pieces`."""
    ends = pairwise(accumulate(pieces[text], initial=0))
    return [text.encode()[start:end].decode(errors="replace") for start, end in ends]


def _describe_matching_pres(source: DiffSide) -> str:
    """Return a sentence naming the llama.cpp pre-tokenizers that split most like `source`."""
    ignores_merges = bool(source.settings["ignore_merges"])
    names, mismatch_count = find_closest_pre_tokenizers(
        load_build(LLAMA_CPP[-1]), source.pieces or {}, ignores_merges
    )
    name_list = ", ".join(names)
    if mismatch_count:
        return (
            f". No llama.cpp pre-tokenizer matches the source; {name_list} would split "
            f"{format_count(mismatch_count, 'text')} differently"
        )
    return f". Pre-tokenizers that match the source: {name_list}"


def _compare_settings(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield a change for each option, such as `lowercase`, that both sides have and differs."""
    for name in (name for name in old.settings if name in new.settings):
        if (before := old.settings[name]) == (after := new.settings[name]):
            continue
        if isinstance(before, bytes) and isinstance(after, bytes):
            message = f"the table changes ({len(before):,} bytes before, {len(after):,} after)"
            yield GgufChange("precompiled_charsmap", message, counterexample="ﬁ")
        else:
            effect, example = _SETTINGS[name]
            message = f"turned {'on, so' if after else 'off. When on,'} {effect}"
            # A vocabulary that was trained by merging gives the same ids either way.
            yield GgufChange(
                name, message, counterexample=example, is_significant=name != "ignore_merges"
            )


def _compare_templates(old: DiffSide, new: DiffSide) -> Iterator[GgufChange]:
    """Yield a change for each chat template that was added, removed or edited."""
    if old.templates is None or new.templates is None:
        return
    for name in {**old.templates, **new.templates}:
        subject = "chat template" + f" {quote_text(name)}" * (name != "default")
        before, after = old.templates.get(name), new.templates.get(name)
        if before is None or after is None:
            kind: Literal["added", "removed"] = "added" if before is None else "removed"
            yield GgufChange(subject, kind, kind=kind)
        elif before != after:
            index = find_first_difference(before, after)
            parts = (quote_text(source[max(index - 10, 0) :], 40) for source in (before, after))
            yield GgufChange(
                subject, f"differs from character {index:,}: {' becomes '.join(parts)}"
            )
