"""The pipeline that a generic class builds from a SentencePiece model.

Other classes take only the pieces. This one also applies the model's settings, which a recipe
cannot express.
"""

import re
from typing import Any

from tokspec.files.sentencepiece_pieces import NORMAL, USER_DEFINED, Pieces, derive_merges
from tokspec.readers.transformers.arguments import LoadSettings
from tokspec.readers.transformers.load_errors import LoadError, LoadErrorCause, NotModeledError
from tokspec.readers.transformers.pipeline_templates import CHARSMAP
from tokspec.tokenizer import components as c
from tokspec.tokenizer.declared_tokens import Location

_METASPACE = "▁"
Step = dict[str, Any]


def convert_sentencepiece(
    settings: LoadSettings, name: str, pieces: Pieces, kind: str
) -> tuple[c.Model, dict[str, Any]]:
    """Convert SentencePiece `pieces` to a `kind` model and the other components' templates."""
    renames = settings.traits.renames_declared_pieces
    if kind == "Unigram" and settings.declared and renames == "or refuses Unigram":
        reason = f"the class cannot convert the Unigram model in {name} if any token is declared"
        raise LoadError(LoadErrorCause.CLASS_MISMATCH, Location(name), reason)
    texts = _rename_pieces(settings, pieces) if kind == "BPE" and renames != "no" else pieces.texts
    follows_settings = settings.traits.follows_sentencepiece_settings
    user_defined = [
        t
        for t, k in zip(texts, pieces.kinds, strict=True)
        if k == USER_DEFINED and follows_settings
    ]
    model: c.Model
    if kind == "Unigram":
        model = c.Unigram(texts, pieces.scores, pieces.unk_id, pieces.byte_fallback)
    else:
        model = c.BPE(
            _build_vocab(texts),
            _derive_merges_by_score(texts, pieces)
            if follows_settings
            else _derive_merges_by_id(texts, pieces),
            unk_token=pieces.unk_piece,
            fuse_unk=True,
            byte_fallback=pieces.byte_fallback,
            ignore_merges=bool(user_defined),
        )
    legacy = bool(settings.get("legacy", True))
    return model, _build_configured_slots(
        pieces, user_defined, legacy
    ) if follows_settings else _build_minimal_slots(pieces)


def _build_vocab(texts: list[str]) -> dict[str, int]:
    return {text: number for number, text in enumerate(texts)}


def _rename_pieces(settings: LoadSettings, pieces: Pieces) -> list[str]:
    """Return the piece texts after renaming.

    A declared token replaces the piece with its id, unless the token is already a piece.
    """
    names = {token.id: token.content for token in settings.declared}
    known = _build_vocab(pieces.texts)
    if any(n != known.get(text, n) and known[text] in names for n, text in names.items()):
        raise NotModeledError("declared tokens that swap ids with pieces are not modelled")
    new = {number: text for number, text in names.items() if text not in known}
    return [new.get(number, text) for number, text in enumerate(pieces.texts)]


def _derive_merges_by_id(texts: list[str], pieces: Pieces) -> list[tuple[str, str]]:
    """Return the merges in id order, derived before any piece is renamed."""
    merges = derive_merges(_build_vocab(pieces.texts), None)
    removed = set(pieces.texts) - set(texts)
    if removed and any(removed & {left, right, left + right} for left, right in merges):
        raise NotModeledError("a declared token replaces a piece that a merge needs")
    return merges


def _derive_merges_by_score(texts: list[str], pieces: Pieces) -> list[tuple[str, str]]:
    """Return each split of a normal piece into two normal pieces, highest score first."""
    numbers = [number for number, kind in enumerate(pieces.kinds) if kind == NORMAL]
    ranked = [texts[number] for number in sorted(numbers, key=lambda n: -pieces.scores[n])]
    normal = set(ranked)
    splits = ((text[:offset], text[offset:]) for text in ranked for offset in range(1, len(text)))
    return [(left, right) for left, right in splits if left in normal and right in normal]


def _build_replace_step(kind: str, pattern: str, content: str) -> Step:
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def _build_slots(
    pieces: Pieces, normalizers: list[Step], pre_tokenizers: list[Step], strips: bool
) -> dict[str, Any]:
    """Return the normalizer, pre-tokenizer and decoder JSON for a SentencePiece model.

    With `strips`, the decoder removes one leading space.
    """
    mapping = [{"type": "Precompiled", "precompiled_charsmap": CHARSMAP}] if pieces.charsmap else []
    decoders = [_build_replace_step("String", _METASPACE, " ")]
    if pieces.byte_fallback:
        decoders.append({"type": "ByteFallback"})
    if pieces.byte_fallback or strips:
        decoders.append({"type": "Fuse"})
    if strips:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    splitting = {"type": "Sequence", "pretokenizers": pre_tokenizers}
    return {
        "normalizer": {"type": "Sequence", "normalizers": mapping + normalizers},
        "pre_tokenizer": splitting if pre_tokenizers else None,
        "decoder": {"type": "Sequence", "decoders": decoders},
    }


def _build_minimal_slots(pieces: Pieces) -> dict[str, Any]:
    """Return the pipeline JSON for a release that ignores the model's whitespace settings."""
    return _build_slots(pieces, [_build_replace_step("String", " ", _METASPACE)], [], strips=False)


def _build_configured_slots(
    pieces: Pieces, user_defined: list[str], legacy: bool
) -> dict[str, Any]:
    """Return the pipeline JSON that applies the whitespace settings and `user_defined` pieces."""
    normalizers: list[Step] = []
    splitters: list[Step] = []
    if pieces.removes_extra_spaces:
        normalizers += [
            _build_replace_step("Regex", r"\A +| +\z", ""),
            _build_replace_step("Regex", " {2,}", " "),
        ]
    if pieces.escapes_spaces:
        normalizers.append(_build_replace_step("String", " ", _METASPACE))
    if pieces.adds_prefix:
        normalizers += (
            [_build_replace_step("Regex", rf"\A{_METASPACE}", _METASPACE * 2)] if legacy else []
        )
        scheme = "always" if legacy else "first"
        splitters.append(
            {
                "type": "Metaspace",
                "replacement": _METASPACE,
                "prepend_scheme": scheme,
                "split": False,
            }
        )
    if user_defined:
        pattern = {"Regex": "|".join(map(re.escape, sorted(user_defined, key=len, reverse=True)))}
        splitters.append(
            {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}
        )
    return _build_slots(pieces, normalizers, splitters, strips=pieces.adds_prefix)
