"""Every option of a schema names vectors that use it, or a reason for having none."""

import contextlib
import functools
import json

import pytest

from scripts.verify.schema_checks.real_files import FILE_NAMES
from tokspec.certification.requirements import load_requirements
from tokspec.certification.vectors import load_suite
from tokspec.files.pointers import split_pointer
from tokspec.files.schema_options import Pairing, iter_schema_locations
from tokspec.files.schemas import list_schema_names, load_schema

PAIRED_SCHEMAS = [name for name in list_schema_names() if name.partition("/")[0] in FILE_NAMES]


@functools.cache
def get_groups_by_feature():
    groups = {}
    for group in load_suite().groups:
        groups.setdefault(group.feature, []).append(group)
    return groups


@functools.cache
def collect_used_keys(feature, file_name):
    """Return (`type` of the object or None, key) for each key in the files of `feature`."""
    used = set()

    def record_object(members):
        tag = members.get("type")
        for key in members:
            used.update({(None, key), (tag if isinstance(tag, str) else None, key)})

    for group in get_groups_by_feature()[feature]:
        with contextlib.suppress(json.JSONDecodeError):  # some vectors test malformed files
            json.loads(group.files.get(file_name, "{}"), object_hook=record_object)
    return used


def iter_pairing_errors(schema, file_name):
    """Yield a message for each unknown id in `schema`, and for each option without a vector."""
    locations = {location.pointer: location for location in iter_schema_locations(schema)}
    for pointer, location in locations.items():
        pairing = location.pairing or Pairing()
        unknown = {*pairing.requirements} - load_requirements().keys()
        if unknown := unknown | ({*pairing.features} - get_groups_by_feature().keys()):
            yield f"{pointer}: unknown {', '.join(sorted(unknown))}"
            continue
        parent_pointer, _, escaped_key = pointer.rpartition("/properties/")
        if not parent_pointer and not pointer.startswith("/properties/"):
            continue
        if "/" in escaped_key or pairing.no_vector_reason:
            continue
        tag = locations[parent_pointer].schema["properties"].get("type", {}).get("const")
        option = (tag, split_pointer(pointer)[-1])
        if not any(option in collect_used_keys(name, file_name) for name in pairing.features):
            yield f"{pointer}: no vector"
        elif not pairing.requirements:
            yield f"{pointer}: no requirement"


@pytest.mark.parametrize("name", PAIRED_SCHEMAS)
def test_every_option_has_vector_or_reason(name):
    assert list(iter_pairing_errors(load_schema(name), FILE_NAMES[name.partition("/")[0]])) == []


@pytest.mark.parametrize(
    ("comment", "errors"),
    [
        ("", ["no vector"]),
        ("requirements: bpe-fuse-unknown; features: model.WordLevel", ["no vector"]),
        ("requirements: bpe-typo; features: model.BPE.fuse_unk", ["unknown bpe-typo"]),
        ("features: model.BPE.fuse_unk", ["no requirement"]),
        ("requirements: bpe-fuse-unknown; features: model.BPE.fuse_unk", []),
        ("no vector: it has no effect", []),
    ],
)
def test_unpaired_option_is_reported(comment, errors):
    schema = {"properties": {"fuse_unk": {"$comment": comment}}}
    actual = list(iter_pairing_errors(schema, "tokenizer.json"))
    assert actual == [f"/properties/fuse_unk: {error}" for error in errors]
