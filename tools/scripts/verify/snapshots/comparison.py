"""Print the differences between two recordings."""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.verify.snapshots.cases import (
    matches_patterns,
)

MAX_VALUE_LENGTH = 160
MESSAGE_KEYS = frozenset(
    {"message", "help", "description", "shortDescription", "fullDescription", "notes", "reason"}
    | {"error", "old_load_error", "new_load_error", "not_run", "not_assessed", "text_output"}
    | {"cause", "consequence", "caution", "edits"}
)
COUNTEREXAMPLE_KEYS = frozenset({"witness", "witnesses", "input"})
# In an object that has an `input`, these keys hold the outputs for that input.
COUNTEREXAMPLE_OUTPUT_KEYS = frozenset({"old", "new", "expected", "actual"})
MISSING = "<missing>"


@dataclass(frozen=True)
class Difference:
    case: str
    pointer: tuple[str, ...]
    old: Any
    new: Any


def remove_keys(value: Any, keys: frozenset[str]) -> Any:
    """Replace the values of `keys` by whether they are set, so that a lost one still differs."""
    if isinstance(value, list):
        return [remove_keys(item, keys) for item in value]
    if not isinstance(value, dict):
        return value
    omitted = COUNTEREXAMPLE_OUTPUT_KEYS if "input" in keys and value.get("input") else frozenset()
    return {
        key: bool(member) if key in keys else remove_keys(member, keys)
        for key, member in value.items()
        if key not in omitted
    }


def index_items(items: list[Any]) -> dict[str, Any]:
    """Key items by identity where they have one, so that one insertion is one difference."""
    indexed: dict[str, Any] = {}
    occurrences: Counter[str] = Counter()
    for item in items:
        keys = ("target", "rule", "ruleId", "case", "aspect", "kind")
        label = next((str(item[key]) for key in keys if isinstance(item, dict) and key in item), "")
        indexed[f"[{label}#{occurrences[label]}]" if label else str(occurrences[label])] = item
        occurrences[label] += 1
    return indexed


def iter_differences(
    case: str, old: Any, new: Any, pointer: tuple[str, ...] = ()
) -> Iterator[Difference]:
    """Yield each difference between the JSON values `old` and `new`, with its `pointer`."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = index_items(old), index_items(new)
        if old.keys() == new.keys() and list(old) != list(new):
            yield Difference(case, (*pointer, "<order>"), list(old), list(new))
    elif type(old) is not type(new) or not isinstance(old, dict):
        if type(old) is not type(new) or old != new:
            yield Difference(case, pointer, old, new)
        return
    for key in {**old, **new}:
        old_member, new_member = old.get(key, MISSING), new.get(key, MISSING)
        yield from iter_differences(case, old_member, new_member, (*pointer, key))


def load_snapshots(directory: Path, options: argparse.Namespace) -> dict[str, Any]:
    """Return the selected snapshots in `directory` by case id, with ignored values masked."""
    keys = MESSAGE_KEYS if options.ignore_messages else frozenset[str]()
    keys |= COUNTEREXAMPLE_KEYS if options.ignore_counterexamples else frozenset()
    paths = {f"{path.parent.name}/{path.stem}": path for path in sorted(directory.glob("*/*.json"))}
    return {
        # The text output of `encode` is its result: it has no JSON format.
        case: remove_keys(
            json.loads(path.read_bytes()),
            keys - {"text_output"} if case.startswith("encode/") else keys,
        )
        for case, path in paths.items()
        if matches_patterns(case, options.only)
    }


def format_value(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= MAX_VALUE_LENGTH else f"{text[:MAX_VALUE_LENGTH]}..."


def format_group(difference: Difference) -> str:
    """The command and the pointer, with indexes, readers and paths replaced by `*`."""
    parts = ["*" if re.search(r"^\d+$|[\[@/.]", part) else part for part in difference.pointer]
    return f"{difference.case.partition('/')[0]} /{'/'.join(parts)}"


def compare_snapshots(options: argparse.Namespace) -> int:
    """Print the differences between `options.old` and `options.new`; return 1 if any."""
    old, new = load_snapshots(options.old, options), load_snapshots(options.new, options)
    common_cases = [case for case in old if case in new]
    if not common_cases:
        raise SystemExit(f"{options.old} and {options.new} have no case in common")
    groups: defaultdict[str, list[Difference]] = defaultdict(list)
    for case in common_cases:
        for difference in iter_differences(case, old[case], new[case]):
            groups[format_group(difference)].append(difference)
    for group, differences in sorted(groups.items()):
        case_count = len({difference.case for difference in differences})
        print(f"{group}: {len(differences)} differences in {case_count} cases")
        for difference in differences[: options.max_examples]:
            print(f"  {difference.case} /{'/'.join(difference.pointer)}")
            print(f"    - {format_value(difference.old)}\n    + {format_value(difference.new)}")
    for directory, cases in ((options.old, old.keys() - new), (options.new, new.keys() - old)):
        if cases:
            print(f"{len(cases)} cases only in {directory}: {format_value(sorted(cases))}")
    differing_cases = {difference.case for group in groups.values() for difference in group}
    print(f"{len(differing_cases)} of {len(common_cases)} common cases differ")
    return int(bool(differing_cases) or old.keys() != new.keys())
