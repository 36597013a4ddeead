"""Express how a JSON result depends on a config's boolean options as a decision tree."""

from collections.abc import Callable, Mapping
from typing import Any

ABSENT = "absent"
STATES: dict[str, Any] = {ABSENT: None, "null": None, "true": True, "false": False}
Assignment = Mapping[str, str]


def to_config(assignment: Assignment) -> dict[str, Any]:
    """Return the tokenizer_config.json keys for `assignment`, which maps options to state names."""
    return {option: STATES[state] for option, state in assignment.items() if state != ABSENT}


def build_option_tree(result: Callable[[Assignment], Any], states: Mapping[str, list[str]]) -> Any:
    """Evaluate `result` over the `states` of each option, and return one JSON decision tree.

    A part that depends on an option becomes `{"$option": NAME, "STATE STATE": value, ...}`.
    """
    bases = [{}, {option: "true" for option in states if "true" in states[option]}]
    # States with equal results on both bases are tried once in the full product.
    equivalents: dict[str, dict[str, str]] = {}
    for option, allowed in states.items():
        seen = {state: [result({**base, option: state}) for base in bases] for state in allowed}
        equivalents[option] = {s: next(t for t in allowed if seen[t] == seen[s]) for s in allowed}

    def build_subtree(options: list[str], chosen: Assignment) -> Any:
        if not options:
            return result(chosen)
        option, *remaining = options
        subtrees = {
            state: build_subtree(remaining, {**chosen, option: state})
            for state in equivalents[option].values()
        }
        return _join_branches(
            option,
            {state: subtrees[equivalent] for state, equivalent in equivalents[option].items()},
        )

    return _group_states(
        build_subtree(
            [option for option in states if len(set(equivalents[option].values())) > 1], {}
        )
    )


def _join_branches(option: str, branches: dict[str, Any]) -> Any:
    """Merge `branches`, moving the choice on `option` down to the parts that differ."""
    first, *others = branches.values()
    if all(other == first for other in others):
        return first
    if all(_get_shape(other) == _get_shape(first) for other in others) and _get_shape(first):
        keys = list(first) if isinstance(first, dict) else list(range(len(first)))
        parts = [
            _join_branches(option, {s: value[key] for s, value in branches.items()}) for key in keys
        ]
        return dict(zip(keys, parts, strict=True)) if isinstance(first, dict) else parts
    return {"$option": option, **branches}


def _get_shape(value: Any) -> Any:
    """Return what JSON values must share to be merged by member: keys and type, or length."""
    if isinstance(value, dict):
        return sorted(value), value.get("type"), value.get("$option")
    return len(value) if isinstance(value, list) else None


def _group_states(tree: Any) -> Any:
    """Return `tree` with the states that have equal values merged under one key."""
    if isinstance(tree, list):
        return [_group_states(part) for part in tree]
    if not isinstance(tree, dict):
        return tree
    if "$option" in tree:
        tree = {" ".join(s for s in tree if tree[s] == value): value for value in tree.values()}
    return {key: _group_states(value) for key, value in tree.items()}
