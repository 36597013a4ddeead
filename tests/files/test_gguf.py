"""The reader of GGUF headers."""

import json
import struct
import subprocess
import sys

import pytest
from uv import find_uv_bin

from scripts.support.gguf_files.writing import (
    build_keys,
    build_vocabulary_keys,
    create_value,
    encode_gguf,
    write_gguf,
)
from tokspec.errors import TokspecError
from tokspec.files.gguf import NUMBER_FORMATS, Tensor, provide_local_path, read_gguf, read_header
from tokspec.files.ranges import LocalFile

# Writes a file with every type, and prints what the package reads back from it.
GGUF_PACKAGE_SCRIPT = """
import gguf, json, numpy, sys
writer = gguf.GGUFWriter(sys.argv[1], "llama")
T = gguf.GGUFValueType
samples = {T.STRING: "Ġé \\n😀", T.BOOL: True, T.FLOAT32: -1.5, T.FLOAT64: 0.1}
for kind in set(T) - {T.ARRAY}:
    sample = samples.get(kind, 200 if kind.name[0] == "U" else -100)
    writer.add_key_value(f"one.{kind.name}", sample, kind)
    writer.add_key_value(f"many.{kind.name}", [sample] * 3, T.ARRAY, kind)
writer.add_token_list([f"token {n}" * 12 for n in range(4000)])  # longer than the first read
writer.add_tensor("token_embd.weight", numpy.zeros((5, 3), "float32"))
writer.add_tensor("other", numpy.zeros(7, "float16"))
writer.write_header_to_file(), writer.write_kv_data_to_file(), writer.write_tensors_to_file()
writer.close()
reader = gguf.GGUFReader(sys.argv[1])
values = {k: f.contents() for k, f in reader.fields.items() if not k.startswith("GGUF.")}
tensors = [
    [t.name, t.shape.tolist(), int(t.tensor_type), int(t.data_offset - reader.data_offset)]
    for t in reader.tensors
]
print(json.dumps([values, tensors]))
"""


def read_header_bytes(tmp_path, data):
    (path := tmp_path / "model.gguf").write_bytes(data)
    return read_header(LocalFile(path))


@pytest.mark.oracle
def test_header_matches_gguf_package(tmp_path):
    path = tmp_path / "model.gguf"
    run = [find_uv_bin(), "run", "--no-project", "--isolated", "-p", sys.executable]
    program = ["--with", "gguf==0.19.0", "python", "-c", GGUF_PACKAGE_SCRIPT, path]
    values, tensors = json.loads(subprocess.check_output([*run, *program], cwd=tmp_path))
    header = read_header(LocalFile(path))
    assert header.to_json() == values
    assert {value.kind for value in header.values.values()} == {*NUMBER_FORMATS, "string"}
    assert [[t.name, list(t.shape), t.type_code, t.offset] for t in header.tensors] == tensors


def test_truncated_header_is_reported(tmp_path):
    keys = build_keys({"model": "gpt2", "tokens": ["a", "bc"], "scores": [0.0, 1.0], "x": 1})
    data = encode_gguf(keys, [Tensor("t", (2, 2), 0, 0)])
    for length in range(1, read_header_bytes(tmp_path, data).end):
        assert read_header_bytes(tmp_path, data[:length]).problem.cause == "cut-off-file", length


def encode_preamble(version=3, tensors=0, keys=1, order="<"):
    return b"GGUF" + struct.pack(f"{order}IQQ", version, tensors, keys)


KEY = struct.pack("<Q", 1) + b"k"


@pytest.mark.parametrize(
    ("data", "cause", "words"),
    [
        (b"", "empty-file", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "lfs-pointer", "Git LFS"),
        (b"<!DOCTYPE html>", "html-page", "HTML"),
        (b"PK\3\4 and so on", "gguf-invalid-header", 'start with "GGUF"'),
        (b"tjgg\3\0\0\0", "gguf-unsupported-format", "GGML"),
        (encode_preamble(order=">"), "gguf-unsupported-format", "big-endian"),
        (encode_preamble(version=1), "gguf-unsupported-format", "version 1"),
        (encode_preamble(version=4), "gguf-unsupported-format", "version 4"),
        (encode_preamble(keys=2**62), "gguf-invalid-header", "4,611,686,018,427,387,904 keys"),
        (encode_preamble(tensors=10**8), "gguf-invalid-header", "100,000,000 tensors"),
        (
            encode_preamble() + KEY + struct.pack("<IIQ", 9, 8, 2**40),
            "gguf-invalid-header",
            'key "k" declares',
        ),
        (
            encode_preamble() + KEY + struct.pack("<IQ", 8, 2**63),
            "gguf-invalid-header",
            "bytes in a string",
        ),
        (
            encode_preamble() + KEY + struct.pack("<IIQ", 9, 9, 0),
            "gguf-invalid-header",
            "nested arrays",
        ),
        (encode_preamble() + KEY + struct.pack("<II", 13, 0), "gguf-invalid-header", "type 13"),
        (
            encode_preamble(keys=2) + (KEY + struct.pack("<II", 4, 0)) * 2,
            "gguf-invalid-header",
            "twice",
        ),
    ],
)
def test_invalid_header_reports_cause(tmp_path, data, cause, words):
    problem = read_header_bytes(tmp_path, data).problem
    assert (problem.cause, words in problem.detail) == (cause, True)


class MockHugeFile:
    """100 GB that start with `data`."""

    name, size, path = "huge.gguf", 100 * 2**30, None

    def __init__(self, data):
        self.data, self.bytes_read = data, 0

    def read(self, start, length):
        self.bytes_read += length
        return self.data[start : start + length].ljust(length, b"\0")


def test_huge_file_reads_little_beyond_header():
    tokens = [f"token{number}" for number in range(100_000)]
    file = MockHugeFile(
        encode_gguf(build_vocabulary_keys(tokens), [Tensor("t", (2**30, 25), 0, 0)])
    )
    assert read_header(file).get("tokenizer.ggml.tokens", "string[]")[256:] == tokens
    assert file.bytes_read < 1.5 * len(file.data)


@pytest.mark.parametrize(
    "data",
    [
        encode_preamble(keys=10**7),
        encode_preamble() + KEY + struct.pack("<IIQ", 9, 8, 10**9),
        encode_preamble() + KEY + struct.pack("<IIQ", 9, 4, 10**9),
        encode_preamble() + KEY + struct.pack("<IQ", 8, 10**9),
    ],
)
def test_excessive_count_is_rejected_before_reading(data):
    with pytest.raises(TokspecError, match="too large or damaged"):
        read_header(file := MockHugeFile(data))
    assert file.bytes_read < 2**20


def test_later_part_opens_split_model(tmp_path):
    """Opening part 2 of a multi-file GGUF model reads part 1, and notes the missing part."""
    names = [f"m-0000{number}-of-00003.gguf" for number in (1, 2, 3)]
    for number, name in enumerate(names[:2]):
        split = {"split.no": create_value("u16", number), "split.count": create_value("u16", 3)}
        write_gguf(tmp_path / name, split)
    gguf = read_gguf(LocalFile(tmp_path / names[1]))
    assert gguf.header.name == names[0]
    assert {name: bool(part) for name, part in gguf.other_parts.items()} == {
        names[1]: True,
        names[2]: False,
    }


def test_local_copy_of_remote_file_has_only_metadata():
    keys = build_vocabulary_keys()
    file = MockHugeFile(
        encode_gguf(keys | {"split.count": create_value("u16", 2)}, [Tensor("t", (1,), 0, 0)])
    )
    with provide_local_path(read_gguf(file)) as path:
        copy = read_header(LocalFile(path))
    assert (copy.tensors, "split.count" in copy.values) == ([], False)
    assert copy.values.keys() > keys.keys()
