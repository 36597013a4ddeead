"""`tokspec explain`"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import click
import msgspec

from tokspec.certification.excerpts import format_config_excerpt
from tokspec.certification.profiles import load_profiles
from tokspec.certification.requirements import Requirement, load_requirements
from tokspec.certification.vectors import Case, ExpectedOutput, VectorGroup, load_suite
from tokspec.errors import TokspecError
from tokspec.files.pointers import build_pointer
from tokspec.files.schema_options import Pairing, SchemaLocation, find_schema_location
from tokspec.formatting import escape_text, format_count, truncate_message
from tokspec.validation.catalog import format_suggestion, load_rules


@click.command("explain")
@click.argument("name", required=False, metavar="[RULE|REQUIREMENT|FEATURE|CASE|SCHEMA#POINTER]")
def command(name: str | None) -> None:
    """Print the page of a validate rule, or a requirement of the specification.

    Given a feature, group or case that certify names, print what it tests and its requirements.
    Given a schema location, such as tokenizer/1.0#/definitions/BPEModel, print its description,
    features and requirements. With no name, list the rules.
    """
    rules = load_rules()
    if name is None:
        width = max(map(len, rules))
        click.echo("\n".join(f"{rule.name:<{width}}  {rule.summary}" for rule in rules.values()))
    elif name in rules:
        click.echo(f"{_format_title(name, 'rule')}\n\n{rules[name].markdown}")
    elif requirement := load_requirements().get(name):
        click.echo(_format_requirement(requirement))
    elif schema_location := find_schema_location(name):
        click.echo("\n\n".join(_iter_schema_paragraphs(*schema_location)))
    else:
        click.echo("\n\n".join(iter_suite_paragraphs(name, load_suite().groups)))


def iter_suite_paragraphs(name: str, groups: list[VectorGroup]) -> Iterator[str]:
    """Yield the paragraphs for the feature, group or case `name`, or raise TokspecError."""
    cases = {group.get_case_id(case): (group, case) for group in groups for case in group.cases}
    if name in cases:
        group, case = cases[name]
        yield _format_title(name, "quirk case" if case.quirk else "core case")
        yield _format_fields([*_iter_group_fields(group), *_iter_case_fields(case)])
        yield from _format_requirements(
            [*group.requirements, *([case.quirk.reason] if case.quirk else [])]
        )
        yield f"To run it and get its files: tokspec certify IMPL --case {name} --save-files DIR"
    elif matching_groups := [group for group in groups if name in (group.feature, group.id)]:
        yield _format_title(name, "feature" if name == matching_groups[0].feature else "group")
        for group in matching_groups:
            names = ", ".join(case.name + " (quirk)" * bool(case.quirk) for case in group.cases)
            fields = [
                *_iter_group_fields(group),
                (format_count(len(group.cases), "case"), truncate_message(names)),
            ]
            yield f"{group.id}\n{_format_fields(fields)}"
        yield from _format_requirements(
            [requirement_id for group in matching_groups for requirement_id in group.requirements]
        )
    elif subfeatures := sorted({g.feature for g in groups if g.feature.startswith(f"{name}.")}):
        yield _format_title(name, "features")
        yield "\n".join(subfeatures)
    else:
        features = dict.fromkeys(group.feature for group in groups)
        known_names = cases if "/" in name else [*load_rules(), *load_requirements(), *features]
        hint = format_suggestion(name, known_names)
        raise TokspecError(f"no rule, requirement, feature or case is named {name}. {hint}")


def _iter_schema_paragraphs(schema_name: str, location: SchemaLocation) -> Iterator[str]:
    """Yield the paragraphs for the subschema at `location` in the schema `schema_name`."""
    schema, pairing = location.schema, location.pairing or Pairing()
    yield _format_title(f"{schema_name}#{location.pointer}", "schema location")
    if fields := list(_iter_schema_fields(schema, pairing)):
        yield _format_fields(fields)
    for keyword in ("properties", "definitions"):
        if keys := schema.get(keyword):
            pointers = (f"  #{location.pointer}{build_pointer(keyword, key)}" for key in keys)
            yield "\n".join([f"{keyword}:", *pointers])
    yield from _format_requirements(pairing.requirements)


def _iter_schema_fields(schema: dict[str, Any], pairing: Pairing) -> Iterator[tuple[str, str]]:
    """Yield (label, text) for the description, type, default, values and vectors of `schema`."""
    if "description" in schema:
        yield "about", schema["description"]
    for keyword in ("type", "const", "enum", "default"):
        if keyword in schema:
            yield keyword, _format_json(schema[keyword])
    for branch in (schema, *schema.get("anyOf", ())):
        if "$ref" in branch:
            yield "see", branch["$ref"]
        elif branch is not schema and "const" in branch:
            yield _format_json(branch["const"]), branch.get("description", "")
    if pairing.features:
        yield "features", ", ".join(pairing.features)
    if pairing.no_vector_reason:
        yield "no vector", pairing.no_vector_reason


def _iter_group_fields(group: VectorGroup) -> Iterator[tuple[str, str]]:
    """Yield (label, text) for the description, profiles and configs of a test vector group."""
    yield "about", group.description
    if profile_names := [
        name for name, profile in load_profiles().items() if profile.requires_group(group)
    ]:
        yield "needed by", ", ".join(profile_names)
    yield "config", format_config_excerpt(group)
    if (control := group.get_control()) and control.cases:
        yield "control", format_config_excerpt(control)


def _iter_case_fields(case: Case) -> Iterator[tuple[str, str]]:
    """Yield (label, text) for the request and the expected outputs of a conformance case."""
    request = msgspec.to_builtins(case)
    for key in ("name", "expected", "control", "quirk"):
        request.pop(key, None)
    yield "request", _format_json(request)
    if case.quirk is None or case.expected not in case.quirk.answers.values():
        yield from _iter_output_fields("expected", case.expected)
    for oracle, output in case.quirk.answers.items() if case.quirk else ():
        yield from _iter_output_fields(oracle, output)
    if case.control is not None:
        yield from _iter_output_fields("on control", case.control)


def _iter_output_fields(label: str, expected: ExpectedOutput) -> Iterator[tuple[str, str]]:
    """Yield (label, text) for each value of `expected`. Only the first row has `label`."""
    outputs = [
        f"{key} {_format_json(value)}" for key, value in msgspec.to_builtins(expected).items()
    ]
    for index, output in enumerate(["an error"] if expected.error else outputs or ["it loads"]):
        yield "" if index else label, output


def _format_json(value: object, max_length: int = 400) -> str:
    """Return `value` as JSON, truncated after `max_length` characters."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= max_length else f"{text[:max_length]}..."


def _format_fields(fields: Sequence[tuple[str, str]]) -> str:
    """Return the (label, text) pairs of `fields` as two aligned, indented columns."""
    width = max(len(label) for label, _ in fields)
    return "\n".join(escape_text(f"  {label:<{width}}  {text}") for label, text in fields)


def _format_requirements(names: Sequence[str]) -> Iterator[str]:
    """Yield the title and SPEC.md text of each distinct requirement id in `names`."""
    return (_format_requirement(load_requirements()[name]) for name in dict.fromkeys(names))


def _format_requirement(requirement: Requirement) -> str:
    return (
        f"{_format_title(requirement.id, f'SPEC.md, {requirement.section}')}\n\n{requirement.text}"
    )


def _format_title(name: str, kind: str) -> str:
    """Return the heading "name (kind)", with `name` in bold."""
    return f"{click.style(name, bold=True)} ({kind})"
