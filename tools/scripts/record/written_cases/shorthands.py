"""Expand the shorthands that a written tokenizer.json may use."""

from typing import Any

from scripts.record.written_cases.vocabularies import (
    VOCABULARIES,
    add_words,
    collect_characters,
    convert_merges_to_pairs,
    generate_scored_pieces,
)
from tokspec.tokenizer.charsmap import compile_charsmap

Document = dict[str, Any]
_FLAGS_OFF = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)


def expand_shorthands(document: Document, texts: list[str]) -> None:
    """Expand the shorthand keys of `document` in place into standard tokenizer.json fields.

    Generated vocabularies are derived from `texts`.
    """
    _expand_vocabulary(document, texts)
    if words := document.pop("words", None):
        add_words(document["model"], words, document.pop("vocab_size", 0))
    if document.pop("merges_as_pairs", False):
        convert_merges_to_pairs(document["model"])
    _expand_added(document)
    _expand_splitter(document)
    _expand_charsmaps(document.get("normalizer"))
    _expand_templates(document.get("post_processor"), get_token_ids(document))


def get_token_ids(document: Document) -> dict[str, int]:
    """Return the id that `document` declares for each token."""
    model = document.get("model")
    vocab = model.get("vocab") if isinstance(model, dict) else None
    if isinstance(vocab, list):
        vocab = {entry[0]: position for position, entry in enumerate(vocab)}
    added = {token.get("content"): token.get("id") for token in document.get("added_tokens") or []}
    return added | (vocab or {})


def _expand_vocabulary(document: Document, texts: list[str]) -> None:
    """Add the tokens that the `vocabulary` key generates, and assign ids to a token list."""
    kinds = document.pop("vocabulary", None) or []
    model = document.get("model")
    vocab = model.get("vocab") if isinstance(model, dict) else None
    if kinds == "scored-pieces":
        document["model"]["vocab"] += generate_scored_pieces(
            texts, known=set(get_token_ids(document))
        )
    if kinds == "scored-characters":
        known = set(get_token_ids(document))
        document["model"]["vocab"] += [
            [c, -12.0] for c in collect_characters(texts) if c not in known
        ]
    if not isinstance(vocab, list) or not all(isinstance(token, str) for token in vocab):
        return
    for kind in [kinds] if isinstance(kinds, str) else kinds:
        vocab += VOCABULARIES[kind](document["model"], texts)
    if vocab:
        document["model"]["vocab"] = {token: id_ for id_, token in enumerate(dict.fromkeys(vocab))}


def _expand_added(document: Document) -> None:
    """Replace the `added` key by full `added_tokens` entries. A string is a special token."""
    entries = document.pop("added", None) or []
    known = get_token_ids(document) if entries else {}
    for entry in entries:
        token: Document = {"content": entry, "special": True} if isinstance(entry, str) else entry
        id_ = known.setdefault(token["content"], len(known))
        document.setdefault("added_tokens", []).append(
            {"id": id_, "content": token["content"], **_FLAGS_OFF, **token}
        )


def _expand_splitter(document: Document) -> None:
    """Move the `splitter` key into the pre-tokenizer, as its first step."""
    splitter, pre_tokenizer = document.pop("splitter", None), document.get("pre_tokenizer")
    if splitter and pre_tokenizer:
        document["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [splitter, pre_tokenizer]}
    elif splitter:
        document["pre_tokenizer"] = splitter


def _expand_charsmaps(normalizer: Any) -> None:
    """Compile each `precompiled_charsmap` in `normalizer` that is written as a mapping."""
    if not isinstance(normalizer, dict):
        return
    for member in normalizer.get("normalizers") or []:
        _expand_charsmaps(member)
    if isinstance(rules := normalizer.get("precompiled_charsmap"), dict):
        normalizer["precompiled_charsmap"] = compile_charsmap(rules)


def _expand_templates(processor: Any, ids: dict[str, int]) -> None:
    """Parse the `single` and `pair` templates in `processor` that are written as strings."""
    if not isinstance(processor, dict):
        return
    for member in processor.get("processors") or []:
        _expand_templates(member, ids)
    for key in ("single", "pair"):
        if isinstance(processor.get(key), str):
            specials = processor.setdefault("special_tokens", {})
            processor[key] = [
                _parse_template_piece(word, ids, specials) for word in processor[key].split()
            ]


def _parse_template_piece(word: str, ids: dict[str, int], specials: Document) -> Document:
    """Parse a `word` such as `$A:1` or `[SEP]`, adding a new special token to `specials`."""
    name, _, type_id = word.partition(":")
    fields = {"id": name.removeprefix("$"), "type_id": int(type_id or 0)}
    if name.startswith("$"):
        return {"Sequence": fields}
    if name not in specials:
        specials[name] = {"id": name, "ids": [ids[name]], "tokens": [name]}
    return {"SpecialToken": fields}
