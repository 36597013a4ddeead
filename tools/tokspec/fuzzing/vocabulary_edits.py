"""Edit the vocabulary of a generated tokenizer.json, and keep its token ids consistent."""

from collections.abc import Container
from typing import Any

from tokspec.fuzzing.schema_strategies import Json
from tokspec.fuzzing.vocabularies import assign_ids, get_model_token_ids
from tokspec.tokenizer.added_token_ids import assign_added_token_ids


def restrict_vocabulary(document: Json, kept_tokens: Container[str]) -> Json | None:
    """Return `document` with only `kept_tokens` in its model, and only the merges between them."""
    model = dict(document["model"])
    vocab = model["vocab"]
    if isinstance(vocab, list):
        unknown = None if model.get("unk_id") is None else vocab[model["unk_id"]]
        model["vocab"] = [entry for entry in vocab if entry[0] in kept_tokens or entry is unknown]
        if unknown:
            model["unk_id"] = model["vocab"].index(unknown)
    else:
        model["vocab"] = assign_ids(
            t for t in vocab if t in kept_tokens or t == model.get("unk_token")
        )
    if "merges" in model:
        prefix = model.get("continuing_subword_prefix") or ""
        model["merges"] = [
            merge
            for merge, (left, right) in zip(model["merges"], get_merge_pairs(model), strict=True)
            if {left, right, left + right.removeprefix(prefix)} <= model["vocab"].keys()
        ]
    return update_token_ids(document | {"model": model})


def replace_affix(document: Json, key: str, affix: str | None) -> Json | None:
    """Return `document` with the prefix or suffix `key` set to `affix`, in the model and every
    token.
    """
    model = document["model"]
    is_prefix = key == "continuing_subword_prefix"

    def convert_token(token: str) -> str:
        stem = token.removeprefix(model[key]) if is_prefix else token.removesuffix(model[key])
        if stem in ("", token):
            return token
        return (affix or "") + stem if is_prefix else stem + (affix or "")

    new_model = model | {key: affix, "vocab": assign_ids(map(convert_token, model["vocab"]))}
    if "merges" in model:
        new_model["merges"] = [
            [convert_token(left), convert_token(right)] for left, right in get_merge_pairs(model)
        ]
    return restrict_vocabulary(document | {"model": new_model}, new_model["vocab"])


def replace_in_tokens(document: Json, old: str, new: str) -> Json | None:
    """Return `document` with `old` replaced by `new` in every token."""

    def convert_token(token: str) -> str:
        return token.replace(old, new)

    model = dict(document["model"])
    if isinstance(model["vocab"], list):
        model["vocab"] = [[convert_token(token), score] for token, score in model["vocab"]]
    else:
        model["vocab"] = assign_ids(map(convert_token, model["vocab"]))
    if model.get("merges") and isinstance(model["merges"][0], list):
        model["merges"] = [
            [convert_token(left), convert_token(right)] for left, right in model["merges"]
        ]
    added = [t | {"content": convert_token(t["content"])} for t in document.get("added_tokens", ())]
    return update_token_ids(
        document | {"model": model} | ({"added_tokens": added} if added else {})
    )


def get_merge_pairs(model: Json) -> list[list[str]]:
    """Return the BPE merges of `model` as [left, right] pairs, also if stored as strings."""
    return [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]


def update_token_ids(document: Json) -> Json | None:
    """Return `document` with every id reference updated, or None if a referenced token is
    missing.
    """
    ids = get_all_token_ids(document)

    def update_ids(value: Any) -> Any:
        if isinstance(value, list):
            return [update_ids(member) for member in value]
        if not isinstance(value, dict):
            return value
        if "content" in value:
            return value | {"id": ids[value["content"]]}
        if "pad_token" in value:
            return value | {"pad_id": ids[value["pad_token"]]}
        if "tokens" in value:
            return value | {"ids": [ids[token] for token in value["tokens"]]}
        if "ids" in value:  # version 2.0 names no token, so any valid id works
            return value | {"ids": [min(id_, len(ids) - 1) for id_ in value["ids"]]}
        if "cls" in value:
            return value | {key: [value[key][0], ids[value[key][0]]] for key in ("cls", "sep")}
        return {key: update_ids(member) for key, member in value.items()}

    referencing_keys = [
        key for key in ("added_tokens", "post_processor", "padding") if key in document
    ]
    try:
        return document | {key: update_ids(document[key]) for key in referencing_keys}
    except KeyError:
        return None


def get_all_token_ids(document: Json) -> dict[str, int]:
    """Map each vocabulary token and added token of the tokenizer.json `document` to its id."""
    ids = get_model_token_ids(document["model"])
    added = [token["content"] for token in document.get("added_tokens", ())]
    vocab = document["model"]["vocab"]
    return ids | assign_added_token_ids(
        added, ids if isinstance(vocab, dict) else [entry[0] for entry in vocab]
    )
