"""Reading and writing vector files, which users also make and pass to --vectors."""

import json

import pytest
from msgspec.structs import replace

from tokspec.certification.vectors import (
    BinaryFile,
    EncodeCase,
    ExpectedOutput,
    VectorGroup,
    format_vectors,
    load_suite,
    to_file_bytes,
    to_vector_file,
    write_vectors,
)
from tokspec.errors import TokspecError

CASE = EncodeCase(
    name="odd",
    text="\ufeffe\u0301\r\n\0😀",
    add_special_tokens=False,
    expected=ExpectedOutput(ids=[]),
)
GROUP = VectorGroup(
    feature="model.BPE",
    name="one",
    layer="tokenizer-1.0",
    description="",
    requirements=[],
    files={"tokenizer.json": '{"a": 1.10, "a": 2}\r\n', "x.model": to_vector_file(b"\xff\0")},
    cases=[CASE],
)
OTHER_GROUP = replace(GROUP, name="two")
TEXT = format_vectors([GROUP])


def test_groups_and_files_round_trip(tmp_path):
    write_vectors(tmp_path / "new directory" / "v.json", [GROUP])
    (group,) = load_suite(tmp_path).groups
    assert group == GROUP
    assert to_file_bytes(group.files["x.model"]) == b"\xff\0"


def test_digest_depends_on_content_not_layout(tmp_path):
    write_vectors(tmp_path / "one.json", [GROUP, OTHER_GROUP])
    write_vectors(tmp_path / "split" / "a.json", [OTHER_GROUP])
    resaved = json.dumps(json.loads(TEXT), indent=4, sort_keys=True, ensure_ascii=False)
    (tmp_path / "split" / "b.json").write_text(resaved, encoding="utf-8-sig", newline="\r\n")
    changed = replace(OTHER_GROUP, cases=[replace(CASE, expected=ExpectedOutput(ids=[1]))])
    write_vectors(tmp_path / "changed.json", [GROUP, changed])
    one, split, other = (
        load_suite(tmp_path / name) for name in ("one.json", "split", "changed.json")
    )
    assert one.digest == split.digest != other.digest


def test_control_repeats_requests_on_control_files():
    """`get_control` returns the cases that have a `control` output, on the `control_files`."""
    controlled = replace(CASE, name="controlled", control=ExpectedOutput(ids=[7]))
    control = replace(GROUP, control_files={"a": "b"}, cases=[CASE, controlled]).get_control()
    assert control.files == {"a": "b"}
    assert control.cases == [replace(CASE, name="controlled", expected=ExpectedOutput(ids=[7]))]
    assert GROUP.get_control() is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a vector file of version 1, 2 or 3"),
        (b"\xff", "not a vector file of version 1, 2 or 3"),
        (TEXT[:-20].encode(), "not a vector file of version 1, 2 or 3"),
        (TEXT.replace('"version": 1', '"version": 4').encode(), r"\$\.version"),
        (TEXT.replace('"ids"', '"idz"').encode(), "unknown field `idz`"),
        (TEXT.replace('"case_count": 1', '"case_count": 2').encode(), "its case_count is 2"),
        (format_vectors([GROUP, GROUP]).encode(), "model.BPE/one/odd more than once"),
        (format_vectors([]).encode(), "contains no vectors"),
    ],
    ids=["empty", "not-utf8", "truncated", "version", "key", "count", "repeated", "no-groups"],
)
def test_invalid_file_error_names_file_and_cause(tmp_path, content, message):
    path = tmp_path / "bad.json"
    path.write_bytes(content)
    with pytest.raises(TokspecError, match=rf"bad\.json.*{message}"):
        load_suite(path)


def test_missing_file_is_error(tmp_path):
    with pytest.raises(TokspecError, match=r"gone\.json"):
        load_suite(tmp_path / "gone.json")


def test_invalid_base64_is_error():
    with pytest.raises(TokspecError, match="not valid base64"):
        to_file_bytes(BinaryFile("a*"))
