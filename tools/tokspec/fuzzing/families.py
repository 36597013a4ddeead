"""The strategy for each family and version, and seeded sampling from it outside a test."""

import hashlib
import json
import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import hypothesis
from hypothesis import strategies as st

from tokspec.certification.vectors import ORACLES, Layer
from tokspec.errors import TokspecError
from tokspec.files.families import FILE_NAMES, FileFamily
from tokspec.files.schemas import list_schema_names
from tokspec.formatting import quote_text
from tokspec.fuzzing import configs, faults
from tokspec.fuzzing.directories import draw_directory
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.templates import build_template_strategy
from tokspec.fuzzing.tokenizers import build_tokenizer_strategy

DIRECTORY_FAMILY = "folder"
TEMPLATE_FAMILY = "chat-template"
DEFAULT_VERSIONS = {
    "tokenizer": "1.0",
    "tokenizer-config": "any",
    "special-tokens-map": "v1",
    "added-tokens": "v1",
    "vocab": "v1",
    DIRECTORY_FAMILY: "any",
}


def list_family_names() -> list[str]:
    """Return every FAMILY/VERSION. The version of `folder` is that of its tokenizer_config.json."""
    names = [
        name
        for name in list_schema_names()
        if name.partition("/")[0] in DEFAULT_VERSIONS and name != "tokenizer/any"  # a union
    ]
    config_families = [name for name in names if name.startswith(FileFamily.TOKENIZER_CONFIG)]
    directories = [
        n.replace(FileFamily.TOKENIZER_CONFIG, DIRECTORY_FAMILY) for n in config_families
    ]
    return [*names, *directories, TEMPLATE_FAMILY]


def resolve_family_name(family: str) -> str:
    """Return `family` as FAMILY/VERSION, adding the default version. Raise if it is unknown."""
    name = f"{family}/{DEFAULT_VERSIONS[family]}" if family in DEFAULT_VERSIONS else family
    if name not in list_family_names():
        choices = ", ".join(list_family_names())
        raise TokspecError(f"unknown config family {quote_text(family)}. Choose from: {choices}")
    return name


def get_layer(family: str) -> Layer:
    """Return the conformance suite layer for `family`. Raise if no adapter can load its samples."""
    family = resolve_family_name(family)
    name = "folder" if family.startswith("folder/") else family.replace("/", "-")
    if layer := next((layer for layer in ORACLES if layer == name), None):
        return layer
    raise TokspecError(
        f"the family {family} is not a complete tokenizer or template: "
        "use --family tokenizer, folder or chat-template"
    )


def build_sample_strategy(
    family: str, features: Sequence[str] = (), *, invalid: bool = False
) -> st.SearchStrategy[Sample]:
    """Return a Hypothesis strategy for configs of `family`, such as "tokenizer/1.0".

    Each uses a feature that matches a glob in `features`, and has one fault if `invalid`.
    """
    kind, _, version = resolve_family_name(family).partition("/")
    if kind == TEMPLATE_FAMILY:
        if invalid:
            raise TokspecError(f"the family {TEMPLATE_FAMILY} has no invalid samples")
        return build_template_strategy(features)
    if kind in (FileFamily.TOKENIZER, DIRECTORY_FAMILY):
        # A fault in a component with no type can make it load as some other component.
        valid = build_tokenizer_strategy(
            "1.0" if kind == DIRECTORY_FAMILY else version, features, legacy=not invalid
        )
        if kind == DIRECTORY_FAMILY:
            valid = draw_directory(version, valid, allow_named_classes=not features)
    elif features:
        raise TokspecError(
            "features can be selected only for the families `tokenizer`, `folder` and "
            f"`chat-template`, not `{kind}`"
        )
    else:
        documents = {
            "tokenizer-config": configs.draw_tokenizer_config(version),
            "special-tokens-map": configs.draw_special_tokens_map(),
            "added-tokens": configs.draw_added_tokens_file(),
            "vocab": configs.draw_vocab_file(),
        }[kind]
        valid = documents.map(lambda document: Sample({FILE_NAMES[FileFamily(kind)][0]: document}))
    return faults.draw_invalid_sample(valid) if invalid else valid


def iter_samples(strategy: st.SearchStrategy[Sample], seed: int) -> Iterator[Sample]:
    """Yield samples of `strategy` with distinct files, in an order that depends only on `seed`."""
    return iter_distinct_examples(strategy, seed, lambda sample: json.dumps(sample.files).encode())


T = TypeVar("T")

_BYTES_PER_EXAMPLE = 8192
_MAX_FAILED_ATTEMPTS = 500


def iter_distinct_examples(
    strategy: st.SearchStrategy[T], seed: int, get_key: Callable[[T], bytes]
) -> Iterator[T]:
    """Yield examples with a distinct `get_key`, ordered by `seed`, until `strategy` has no new
    ones.

    Hypothesis's own search mutates its last example, which makes about half of a sample
    near-duplicates. Its entry point for external fuzzers gives independent draws instead.
    """
    drawn: list[T] = []

    @hypothesis.settings(database=None, deadline=None)
    @hypothesis.given(strategy)
    def collect(example: T) -> None:
        drawn.append(example)

    fuzz_one_input = collect.hypothesis.fuzz_one_input  # type: ignore[attr-defined]
    source = random.Random(str(seed))  # an int would make -1 the same seed as 1
    seen: set[bytes] = set()
    failed_attempts = 0
    while failed_attempts < _MAX_FAILED_ATTEMPTS:
        failed_attempts += 1
        fuzz_one_input(source.randbytes(_BYTES_PER_EXAMPLE))
        if not drawn:
            continue
        example = drawn.pop()
        digest = hashlib.sha256(get_key(example)).digest()
        if digest not in seen:
            seen.add(digest)
            failed_attempts = 0
            yield example
