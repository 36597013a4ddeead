"""Test whether two models produce the same ids."""

from typing import Any

from tokspec.tokenizer import components as c


def get_model_options(model: c.Model) -> dict[str, Any]:
    """Return the options of `model` that affect ids, with None for an empty affix or 0 dropout."""
    lists = ("vocab", "merges", "pieces", "scores")
    options = {key: getattr(model, key) for key in model.__struct_fields__ if key not in lists}
    if isinstance(model, c.BPE):
        options["fuse_unk"] = model.fuse_unk and model.unk_token is not None
        options = {key: value or None for key, value in options.items()}
    return {"type": model.type, **options}


def are_models_equal(left: c.Model, right: c.Model) -> bool:
    """Return whether two models have equal vocabulary, merges or scores, and effective options."""
    if left is right:
        return True
    if get_model_options(left) != get_model_options(right):
        return False
    lists = {"Unigram": ("pieces", "scores"), "BPE": ("vocab", "merges")}.get(left.type, ("vocab",))
    pairs = ((getattr(left, key), getattr(right, key)) for key in lists)
    return all(first is second or first == second for first, second in pairs)
