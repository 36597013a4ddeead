"""Every rule, by name."""

import functools
import importlib
from collections.abc import Iterable

from tokspec.errors import TokspecError
from tokspec.validation import rules
from tokspec.validation.rule import Rule


@functools.cache
def load_rules() -> dict[str, Rule]:
    """Return the rules that the modules under `rules` define, sorted by name."""
    import pkgutil

    rules_by_name: dict[str, Rule] = {}
    for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Rule) and rules_by_name.setdefault(value.name, value) is not value:
                raise TokspecError(f"two rules are named {value.name}")
    return dict(sorted(rules_by_name.items()))


def check_rule_names(names: Iterable[str]) -> None:
    """Raise TokspecError, with a suggestion, if one of `names` is not a rule's name."""
    for name in names:
        if name not in load_rules():
            raise TokspecError(f"no rule is named {name}. {format_suggestion(name, load_rules())}")


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Return "Did you mean ...?" with the `known_names` close to `name`, or a generic hint."""
    from difflib import get_close_matches

    if matches := get_close_matches(name, list(known_names), n=3):
        return f"Did you mean {' or '.join(matches)}?"
    return "`tokspec explain` lists the rules."
