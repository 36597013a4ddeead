"""The options for validating one target."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

from tokspec.errors import TokspecError
from tokspec.files.schemas import load_schema
from tokspec.files.tokenizer_objects import StrPath
from tokspec.readers.families import resolve_modeled_reader
from tokspec.readers.registry import expand_reader_names
from tokspec.validation.catalog import check_rule_names
from tokspec.validation.rule import Use

if TYPE_CHECKING:
    from tokspec.files.corpus import Corpus


class ValidationOptions(msgspec.Struct, frozen=True):
    readers: tuple[str, ...] = ()
    schema: str | None = None
    select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    uses: frozenset[Use] = frozenset()  # whose notes are warnings
    base: str | None = None  # the base model of each target
    texts: "Corpus | None" = None  # the user's corpus
    checks_model: bool = True  # the weights, a LoRA adapter and its base, besides the tokenizer
    checks_templates: bool = True  # the chat rules, which change no verdict
    needs_fingerprints: bool = False  # for a baseline

    def should_report(self, rule: str) -> bool:
        """Return whether the rule named `rule` passes `--select` and `--ignore`."""
        return rule not in self.ignore and (not self.select or rule in self.select)


def build_options(
    readers: Iterable[str],
    schema: str | None,
    select: Iterable[str],
    ignore: Iterable[str],
    *,
    base: StrPath | None = None,
    uses: Iterable[str] = (),
) -> ValidationOptions:
    """Return options after verifying every name, because a misspelt one would check nothing."""
    modeled_readers = tuple(map(resolve_modeled_reader, parse_reader_names(readers)))
    options = ValidationOptions(
        modeled_readers,
        schema,
        frozenset(_to_name_list(select)),
        frozenset(_to_name_list(ignore)),
        frozenset(map(_parse_use, _to_name_list(uses))),
        None if base is None else os.fspath(base),
    )
    if schema is not None:
        load_schema(schema)
    if names := options.select | options.ignore:
        check_rule_names(sorted(names))
    return options


def parse_reader_names(readers: Iterable[str]) -> list[str]:
    """Return `readers` as a list, with `all` expanded to every recorded library release."""
    return expand_reader_names(_to_name_list(readers))


def _parse_use(name: str) -> Use:
    """Return the use named `name`. Raises TokspecError if there is none."""
    if name not in list(Use):
        raise TokspecError(f"use must be {' or '.join(Use)}, not {name!r}")
    return Use(name)


def _to_name_list(names: Iterable[str]) -> Iterable[str]:
    """Wrap a single string in a list, and return any other iterable unchanged."""
    return [names] if isinstance(names, str) else names
