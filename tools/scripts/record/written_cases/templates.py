"""Expand the `templates` of a case file into written groups of the chat-template layer."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from scripts.record.written_cases.documents import CaseFile, Chat, WrittenGroup, WrittenTemplate
from tokspec.errors import TokspecError
from tokspec.files.families import TEMPLATE_FILE

_PLACEHOLDER = "TYPE"
_UNDEFINED = "undefined"  # the type whose variable is not passed
_MESSAGES = [{"role": "user", "content": "hi"}]
_DEFAULT_CASE = "default"
# A group's id, its cases by name, and the names of those that must fail.
_Expansion = tuple[str, dict[str, Chat], list[str]]


def expand_templates(file: CaseFile) -> dict[str, WrittenGroup]:
    """Return a written group for each entry of `file.templates` and each of its types, by id."""
    groups: dict[str, WrittenGroup] = {}
    for requirement, entries in file.templates.items():
        for pattern, written in entries.items():
            expand = _iter_typed_groups if _PLACEHOLDER in pattern else _iter_single_group
            for group_id, chats, fails in expand(pattern, written, file):
                if group_id in groups:
                    raise TokspecError(f"the group {group_id} is defined twice")
                groups[group_id] = WrittenGroup(
                    about=written.about,
                    requires=[requirement],
                    set={f"{TEMPLATE_FILE}:": written.template},
                    chat=chats,
                    fails=fails,
                    if_oracles_differ=written.if_oracles_differ,
                )
    return groups


def _iter_single_group(
    group_id: str, written: WrittenTemplate, file: CaseFile
) -> Iterator[_Expansion]:
    """Yield the group with the cases that `written` lists, or with one default case."""
    if unknown := set(written.chats) - set(file.chats):
        raise TokspecError(f"{group_id}: no chat is named {', '.join(sorted(unknown))}")
    variables = {name: {"value": value} for name, value in written.values.items()}
    chats = {name: file.chats[name] for name in written.chats} | {
        name: Chat(_MESSAGES, variables=entry)
        for name, entry in (variables | written.variables).items()
    }
    yield group_id, chats or {_DEFAULT_CASE: Chat(_MESSAGES)}, written.fails


def _iter_typed_groups(
    pattern: str, written: WrittenTemplate, file: CaseFile
) -> Iterator[_Expansion]:
    """Yield a group for each type, or for each `LEFT.RIGHT` pair if `pattern` has `TYPE.TYPE`."""
    operands = ["value"] if pattern.count(_PLACEHOLDER) == 1 else ["left", "right"]
    all_types = [".".join(types) for types in product(file.samples, repeat=len(operands))]
    selected = all_types if written.types is None else [*written.types, *written.fails]
    if unknown := {*selected, *written.fails} - set(all_types):
        raise TokspecError(f"{pattern}: no type is named {', '.join(sorted(unknown))}")
    for types in selected:
        cases = dict(_iter_sample_variables(operands, types.split("."), file, written.without))
        fails = list(cases)[:1] if types in written.fails else []  # one sample shows a type error
        chats = {name: Chat(_MESSAGES, variables=cases[name]) for name in fails or cases}
        group_id = pattern.replace(".".join([_PLACEHOLDER] * len(operands)), types)
        yield group_id, chats, fails


def _iter_sample_variables(
    operands: list[str], types: list[str], file: CaseFile, omitted: list[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield a case name and the variables `operands` for each combination of samples of `types`."""
    for samples in product(*(file.samples[type_name].items() for type_name in types)):
        if any(name in omitted for name, _ in samples):
            continue
        variables = {
            operand: value
            for operand, type_name, (_, value) in zip(operands, types, samples, strict=True)
            if type_name != _UNDEFINED
        }
        yield "-".join(name for name, _ in samples), variables
