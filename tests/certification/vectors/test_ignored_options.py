"""The vectors detect an implementation that ignores one option.

Such an implementation acts as if every file gave the option one fixed value. So the reference runs
on files in which the option is overwritten, and is graded against the recorded outputs.
"""

import json
import re
from typing import Any, NamedTuple

import pytest
from msgspec.structs import replace

from tokspec.certification.requirements import load_requirements
from tokspec.certification.runner import run_group
from tokspec.engines.session import start_session
from tokspec.fuzzing.focus import get_feature_definitions
from tokspec.fuzzing.schema_strategies import get_tokenizer_strategies

SCHEMA = get_tokenizer_strategies("1.0")
OWNERS = {
    feature: SCHEMA.get_definition(name)
    for feature, name in get_feature_definitions(SCHEMA).items()
}
MEMBER_LISTS = ("normalizers", "pretokenizers", "processors", "decoders")


class Option(NamedTuple):
    """A field of its owner or, with `within`, of each item of that field of its owner."""

    owner: str
    key: str
    schema: dict[str, Any]
    within: str | None = None

    def __str__(self):
        return ".".join(filter(None, (self.owner, self.within, self.key)))

    @property
    def is_flag(self):
        return "boolean" in self.schema.get("type", [])

    @property
    def choices(self):
        """The values of a boolean or enum option, or [] for any other type."""
        return [False, True] if self.is_flag else self.schema.get("enum", [])


def iter_schema_options():
    """Yield each option of each component in the JSON Schema of tokenizer.json 1.0."""
    template_item = SCHEMA.get_definition("Template")["items"]["properties"]["Sequence"]
    for owner, definition in OWNERS.items():
        for key, schema in definition["properties"].items():
            if key == "special_tokens":
                entry = schema["additionalProperties"]["properties"]
                yield from (Option(owner, name, entry[name], key) for name in entry)
            elif key not in ("type", "vocab"):
                yield Option(owner, key, schema)
            if key in ("single", "pair"):
                yield Option(owner, "type_id", template_item["properties"]["type_id"], key)


def is_listed_as_inert(option):
    """Return whether SPEC.md lists `option` as having no effect, with no condition."""
    slot, _, kind = option.owner.partition(".")
    location = option.within or slot.replace("added_tokens", "added token").replace("_", "-")
    table = load_requirements()["options-without-effect"].text
    return any(
        f"`{option.key}`" in names
        and (option.within or kind in where)
        and (location in where or "either slot" in where)
        and not re.search(r"\b(when|with no)\b", where)
        for names, where in re.findall(r"^\| (`.+) \| (.+) \|$", table, re.MULTILINE)
    )


INERT = [option for option in iter_schema_options() if is_listed_as_inert(option)]
EFFECTIVE = [option for option in iter_schema_options() if option not in INERT]


def find_option_objects(option, document):
    """Return the objects in `document` that have `option`."""
    slot, _, kind = option.owner.partition(".")
    content = document.get(slot) or []
    objects = list(content) if isinstance(content, list) else [content]
    for component in objects:
        objects.extend(member for key in MEMBER_LISTS for member in component.get(key, []))
    owners = [candidate for candidate in objects if not kind or candidate.get("type") == kind]
    if option.within == "special_tokens":
        return [entry for owner in owners for entry in owner[option.within].values()]
    if option.within:
        return [
            candidate
            for owner in owners
            for item in owner[option.within]
            for candidate in item.values()
        ]
    return owners


def collect_values(option, file_sets):
    """Return the distinct values of `option` in the tokenizer.json of each of `file_sets`."""
    documents = (json.loads(files["tokenizer.json"]) for files in file_sets if files)
    objects = [
        candidate for document in documents for candidate in find_option_objects(option, document)
    ]
    return deduplicate(candidate[option.key] for candidate in objects if option.key in candidate)


def deduplicate(values):
    return list({json.dumps(value): value for value in values}.values())


def filter_groups(name, groups):
    """Return the `groups` whose feature is `name` or one of its dotted subfeatures."""
    return [group for group in groups if f"{group.feature}.".startswith(f"{name}.")]


def find_feature_groups(option, groups):
    """Return the groups that test `option`, or its owner's (Sequence members, token content)."""
    option_groups = filter_groups(f"{option.owner}.{option.within or option.key}", groups)
    return option_groups or [group for group in groups if group.feature == option.owner]


def get_assumed_values(option, option_groups):
    """Return the values that an implementation would assume if it ignored `option`."""
    if "default" in option.schema:
        return [option.schema["default"]]
    if option.is_flag:
        return [False]
    if option.key in ("merges", *MEMBER_LISTS):
        return [[]]
    if option.key in ("stride", "start", "stop", "type_id", "pad_type_id"):
        return [0]
    return option.choices or collect_values(
        option, (group.control_files for group in option_groups)
    )


def overwrite_option(files, option, value):
    """Return the tokenizer.json of `files` with every occurrence of `option` set to `value`."""
    if files is None:
        return None
    document = json.loads(files["tokenizer.json"])
    for component in find_option_objects(option, document):
        component[option.key] = value
    return {"tokenizer.json": json.dumps(document)}


@pytest.fixture(scope="module")
def is_caught():
    """Whether a core case of these groups is wrong when the option always has this value."""

    def check(option, value, groups):
        ignoring = (
            replace(
                group,
                files=overwrite_option(group.files, option, value),
                control_files=overwrite_option(group.control_files, option, value),
            )
            for group in groups
        )
        results = (result for group in ignoring for result in run_group(reference, group))
        return any(result.outcome == "wrong" and not result.case.quirk for result in results)

    with start_session("reference") as reference:
        yield check


@pytest.mark.parametrize("option", EFFECTIVE, ids=str)
def test_ignored_option_fails_its_feature(option, groups, is_caught):
    option_groups = find_feature_groups(option, groups)
    values = get_assumed_values(option, option_groups)
    assert values, "no control gives the option a value"
    assert [value for value in values if not is_caught(option, value, option_groups)] == []


@pytest.mark.parametrize(
    "option", [candidate for candidate in EFFECTIVE if candidate.choices], ids=str
)
def test_every_choice_has_case_and_no_fixed_choice_passes(option, groups, is_caught):
    """With a flag always on, the controls fail: its feature is blocked, and another is wrong."""
    family = filter_groups(option.owner, groups)
    used = collect_values(option, (group.files for group in family))
    assert [choice for choice in option.choices if choice not in used] == []
    assert [choice for choice in option.choices if not is_caught(option, choice, family)] == []


@pytest.mark.parametrize("option", INERT, ids=str)
def test_inert_option_has_no_effect(option, groups, is_caught):
    """Overwriting an option that SPEC.md lists as having no effect makes no case wrong."""
    family = [
        group for group in filter_groups(option.owner, groups) if group.cases[0].quirk is None
    ]
    values = option.choices or ["x" if "string" in option.schema["type"] else 7]
    assert [value for value in values if is_caught(option, value, family)] == []
