"""Positions and edits, compared with Python's parser on generated documents in many layouts."""

import copy
import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokspec.files.documents import Document
from tokspec.files.edit_preview import preview_edits
from tokspec.files.edits import Remove, RenameKey, SetValue, apply_edits, apply_target_edits
from tokspec.files.families import FileFamily
from tokspec.files.json_spans import JsonSpans
from tokspec.files.pointers import build_pointer
from tokspec.files.positions import locate_pointer
from tokspec.files.targets import ModelDirectory

SEEDED = settings(max_examples=60, derandomize=True, database=None, deadline=None)
TEXTS = st.text('a"\\/~,:[]{} \n\x1bé你😀', max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 5) | st.just(-1.5e-7) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


def iter_paths(value, path=()):
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step)
            yield from iter_paths(child, (*path, step))


def get_at_path(value, path):
    for step in path:
        value = value[step]
    return value


@st.composite
def draw_location(draw):
    """Draw a JSON document with random formatting, and the path of one value in it."""
    value = draw(st.dictionaries(TEXTS, VALUES, min_size=1, max_size=3))
    indent = draw(st.sampled_from([None, 0, 2, "\t"]))
    separators = draw(st.sampled_from([(",", ":"), (", ", ": "), (" ,", " : ")]))
    text = json.dumps(value, indent=indent, separators=separators, ensure_ascii=draw(st.booleans()))
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return create_document(text), draw(st.sampled_from(list(iter_paths(value))))


def create_document(text):
    return Document("f.json", text.encode(), FileFamily.OTHER_JSON)


def decode_value_at(document, position):
    lines = document.data.decode().split("\n")[position.line - 1 :]
    return json.JSONDecoder().raw_decode("\n".join(lines)[position.column - 1 :])[0]


@SEEDED
@given(draw_location())
def test_position_points_to_value_or_container_key(location):
    document, path = location
    value = get_at_path(document.value, path)
    expected = path[-1] if isinstance(value, dict | list) and isinstance(path[-1], str) else value
    assert decode_value_at(document, locate_pointer(document, build_pointer(*path))) == expected


@SEEDED
@given(draw_location(), VALUES, st.sampled_from(["set", "add", "remove", "rename"]))
def test_byte_edit_matches_value_edit(location, new, action):
    """Editing a JSON file's bytes gives the same value as editing the parsed object."""
    document, path = location
    expected = copy.deepcopy(document.value)
    parent, step = get_at_path(expected, path[:-1]), path[-1]
    if action == "remove":
        edit = Remove("f.json", build_pointer(*path))
        del parent[step]
    elif action == "rename" and isinstance(parent, dict):
        edit = RenameKey("f.json", build_pointer(*path), "new")
        parent["new"] = parent.pop(step)
    elif action == "add" and isinstance(parent, list):
        edit = SetValue("f.json", build_pointer(*path[:-1], "-"), new)
        parent.append(new)
    else:
        step = "new" if action == "add" else step
        edit = SetValue("f.json", build_pointer(*path[:-1], step), new)
        parent[step] = new
    assert json.loads(apply_edits(document, [edit])) == expected


@SEEDED
@given(draw_location(), VALUES, TEXTS)
def test_preview_equals_edited_file(location, new, key):
    document, path = location
    document.name = name = "tokenizer_config.json"
    target = ModelDirectory("folder", Path(), {name: document})
    edits = [SetValue(name, build_pointer(*path), new), SetValue(name, build_pointer(key), (new,))]
    previewed, written = (
        make(target, edits).get(name) for make in (preview_edits, apply_target_edits)
    )
    assert (json.dumps(previewed.value), previewed.data) == (
        json.dumps(written.value),
        written.data,
    )


def test_every_entry_of_long_vocabulary_is_located():
    tokens = [f'{number}",[' for number in range(300)]
    value = {"list": [[token, -1.0] for token in tokens], "map": dict.fromkeys(tokens, 0)}
    document = create_document(json.dumps(value))
    for index, token in enumerate(tokens):
        in_list = locate_pointer(document, build_pointer("list", index, 0))
        in_map = locate_pointer(document, build_pointer("map", token), at_key=True)
        assert decode_value_at(document, in_list) == decode_value_at(document, in_map) == token
        assert in_list.column < in_map.column


def test_duplicate_key_is_located_at_last_value():
    document = create_document('{"a": 1,\n"b": {"c": 1, "\\u0063": 2},\n"a": 3}')
    assert sorted(document.duplicate_keys) == ["/a", "/b/c"]
    assert locate_pointer(document, "/a").line == 3
    assert locate_pointer(document, "/b/c").excerpt.marked == "2"


@pytest.mark.parametrize(
    "before", ['"x": {"k": 0}', '"x\\"k": 0', '"x": "k"', '"x": [{"k": 0}, {"k": 0}, {"k": 0}]']
)
def test_equal_key_in_other_object_is_ignored(before):
    """`locate_pointer` skips the same key text in another object or inside a string."""
    document = create_document(f'{{"m": {{{before},\n"k": 1}},\n"n": {{}},\n"k": 2}}')
    lines = [locate_pointer(document, location).line for location in ("/m/k", "/n/k", "/k")]
    assert lines == [2, 3, 4]


def test_missing_member_is_located_at_parent():
    position = locate_pointer(create_document('{\n  "model": {}\n}'), "/model/vocab")
    assert (position.line, position.column, position.excerpt.marked) == (2, 3, '"model"')


def test_excerpt_of_a_minified_file_is_short():
    document = create_document(json.dumps(list(range(50_000))))
    excerpt = locate_pointer(document, "/25000").excerpt
    assert excerpt.marked == "25000"
    assert len(excerpt.before + excerpt.after) < 100


def test_added_member_follows_the_files_layout():
    document = create_document('{\r\n\t"v": {\r\n\t\t"\\u00e9" : 1.50\r\n\t}\r\n}')
    after = apply_edits(document, [SetValue("f.json", "/v/ü", [2])])
    added = b',\r\n\t\t"\\u00fc" : [\r\n\t\t\t2\r\n\t\t]'
    assert after == document.data.replace(b"1.50", b"1.50" + added)


def test_removal_pointers_refer_to_unedited_file():
    edits = [Remove("f.json", f"/{index}") for index in (0, 2, 10)]
    after = apply_edits(create_document(json.dumps(list(range(12)))), edits)
    assert json.loads(after) == [1, 3, 4, 5, 6, 7, 8, 9, 11]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("seed", range(30))
def test_batched_edits_all_apply(seed, indent):
    rng = random.Random(seed)
    size, probability = rng.choice([0, 1, 3, 400]), rng.choice([0.01, 0.5, 1])
    items, table = list(range(size)), {f"k{n}": n for n in range(size)}
    document = create_document(json.dumps({"items": items, "table": table}, indent=indent))
    removed = {n for n in range(size) if rng.random() < probability}
    changed = {n for n in range(size) if n not in removed and rng.random() < probability}
    added = range(size, size + rng.choice([0, 2]))
    edits = [
        Remove("f.json", json_pointer)
        for n in removed
        for json_pointer in (f"/items/{n}", f"/table/k{n}")
    ]
    edits += [
        SetValue("f.json", json_pointer, -n)
        for n in changed
        for json_pointer in (f"/items/{n}", f"/table/k{n}")
    ]
    edits += [
        SetValue("f.json", json_pointer, n)
        for n in added
        for json_pointer in ("/items/-", f"/table/k{n}")
    ]
    edits += [SetValue("f.json", "/new", {"a": 1}), SetValue("f.json", "/new/b/-", 2)]
    remaining = {n: -n if n in changed else n for n in (*items, *added) if n not in removed}
    expected = {
        "items": list(remaining.values()),
        "table": {f"k{n}": value for n, value in remaining.items()},
        "new": {"a": 1, "b": [2]},
    }
    assert apply_edits(document, edits).decode() == json.dumps(expected, indent=indent)


def test_edit_cost_is_linear_in_edit_count(monkeypatch):
    visits, value_end = [], JsonSpans.find_value_end
    monkeypatch.setattr(JsonSpans, "find_value_end", lambda *a: visits.append(1) or value_end(*a))
    count = 500
    edits = [SetValue("f.json", f"/{n}/id", 0) for n in range(count)]
    edits += [SetValue("f.json", "/-", {"id": 0})] * count
    after = apply_edits(create_document(json.dumps([{"id": 1}] * count)), edits)
    assert json.loads(after) == [{"id": 0}] * 2 * count
    assert len(visits) < 20 * count
