import csv
import gzip
import io
import json
import os
import pickle
import sys
import tracemalloc

import click
import pytest
from click.testing import CliRunner

from tokspec.cli.corpus_options import add_corpus_options
from tokspec.errors import TokspecError
from tokspec.files.corpus import Corpus, CorpusChunk, json_rows, open_corpus

TEXTS = ["Ọkọ̀ náà, wà", 'a "quoted"; word\tand 😀', "two\nlines", " 007 "]
ROWS = [{"id": index, "text": text} for index, text in enumerate(TEXTS)]
CHAT = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "yo"}]
SHAREGPT = [{"from": "human", "value": "hi"}, {"from": "gpt", "value": "yo"}]


def encode_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def encode_json(rows, indent=None):
    return json.dumps(rows, indent=indent).encode()


def encode_table(rows, delimiter=","):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue().encode()


def encode_parquet(rows):
    import pyarrow.parquet

    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), buffer)
    return buffer.getvalue()


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Return a function that writes a file in a temporary working directory."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


def read_numbered_texts(*arguments, **options):
    with open_corpus(*arguments, **options) as corpus:
        batches = list(corpus.iter_batches())
    return [pair for batch in batches for pair in zip(batch.lines, batch.texts, strict=True)]


def read_texts(*arguments, **options):
    return [text for _, text in read_numbered_texts(*arguments, **options)]


@pytest.mark.parametrize("is_gzipped", [False, True])
@pytest.mark.parametrize(
    ("name", "encode", "numbers"),
    [
        ("t.jsonl", encode_jsonl, [1, 2, 3, 4]),
        ("t.ndjson", encode_jsonl, [1, 2, 3, 4]),
        ("t.json", lambda rows: b"\n" + encode_jsonl(rows), [2, 3, 4, 5]),
        ("t.json", encode_json, [1, 2, 3, 4]),
        ("T.JSON", lambda rows: b"\xef\xbb\xbf" + encode_json(rows, 2), [1, 2, 3, 4]),
        ("t.csv", encode_table, [2, 3, 4, 6]),
        ("t.csv", lambda rows: b"\xef\xbb\xbf;\n" + encode_table(rows, ";") + b";\n", [3, 4, 5, 7]),
        ("t.tsv", lambda rows: encode_table(rows, "\t"), [2, 3, 4, 6]),
        ("t.parquet", encode_parquet, [1, 2, 3, 4]),
        ("no-suffix", encode_parquet, [1, 2, 3, 4]),
    ],
)
def test_formats_yield_same_texts(write_file, name, encode, numbers, is_gzipped):
    content = gzip.compress(encode(ROWS)) if is_gzipped else encode(ROWS)
    path = write_file(name + ".gz" * is_gzipped, content)
    assert read_numbered_texts(path) == list(zip(numbers, TEXTS, strict=True))


def test_text_splits_only_at_newlines(write_file):
    path = write_file("t.txt", "\ufeffa b\r\n\r\nƙ \na\u2028b\x0cc")
    assert read_numbered_texts(path) == [(1, "a b"), (3, "ƙ "), (4, "a\u2028b\x0cc")]


@pytest.mark.parametrize("read_length", range(1, 12))
def test_json_values_span_buffer_boundaries(write_file, monkeypatch, read_length):
    monkeypatch.setattr(json_rows, "_READ_LENGTH", read_length)
    rows = [row | {"score": -1.5e-10, "flags": [True, None, float("-inf")]} for row in ROWS]
    assert read_texts(write_file("t.json", encode_json(rows, 1))) == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        "Hello, world\nGoodbye, world\nYes, please\n",
        '"Hello."\nShe left.\n"Wait!"\n',
        "[1] A citation\n[2] Another\n",
        "{name} is a placeholder\n",
        "\tindented\n\tlines\n\there\n",
        "x = 1;\ny = 2;\nz = 3;\n",
        "Roses are red,\nviolets are blue,\nsugar is sweet,\n",
        "1,000 people came\nThey left\n",
        "PAR1 is a receptor\n",
    ],
)
def test_plain_text_needs_no_format(write_file, content):
    assert read_texts(write_file("t.dat", content)) == content.splitlines()


@pytest.mark.parametrize(
    ("content", "texts_format"),
    [
        (encode_jsonl(ROWS), "json"),
        (encode_jsonl(TEXTS), "json"),
        (encode_jsonl([CHAT]), "json"),
        (encode_jsonl([{"text": "a" * 100_000}]), "json"),
        (encode_json(ROWS, 2), "json"),
        (encode_json(TEXTS), "json"),
        (encode_table(ROWS), "csv"),
        (encode_table(ROWS, ";"), "csv"),
        (encode_table(ROWS, "\t"), "tsv"),
        (b"text\nhello\n", "csv"),
        (b'prompt,completion\n"a, b",c\n', "csv"),
        (b",sentence\n0,a\n", "csv"),
        (b"1,a b.,pos\n2,c d.,neg\n3,e f.,pos\n", "csv"),
        (b"Hi.\tSalut.\nRun!\tCours !\nWho?\tQui ?\n", "tsv"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_undetermined_structured_input_needs_format(write_file, content, texts_format):
    """A .txt file that looks like JSON or a table is rejected without `--texts-format`."""
    path = write_file("t.txt", content)
    with pytest.raises(TokspecError, match=f"t.txt looks like .* --texts-format {texts_format},"):
        read_texts(path)
    assert read_texts(path, "text") == content.decode().splitlines()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", encode_jsonl([CHAT])),
        ("t.json", encode_json(CHAT, 2)),
        ("t.json", encode_json([CHAT])),
        ("t.json", encode_json({"messages": CHAT, "text": "rendered"}, 2)),
        ("t.json", encode_json([{"conversations": SHAREGPT}])),
        ("t.csv", encode_table([{"messages": json.dumps(CHAT)}])),
        ("t.parquet", [{"conversations": SHAREGPT}]),
    ],
)
def test_chat_layouts_yield_same_chat(write_file, name, content):
    path = write_file(name, encode_parquet(content) if isinstance(content, list) else content)
    with open_corpus(path) as corpus:
        assert corpus.read_sample() == CorpusChunk((), (CHAT,))
    assert read_texts(path) == ["hi", "yo"]


def test_chat_yields_every_text(write_file):
    parts = [{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {"url": "x"}}, "b"]
    call = {"type": "function", "function": {"name": "f", "arguments": {"city": "Ọyọ"}}}
    messages = [
        {"role": "user", "content": parts},
        {"role": "assistant", "content": None, "reasoning_content": "c", "tool_calls": [call]},
        {"role": "user", "content": [{"type": "tool_result", "content": "d"}]},
    ]
    path = write_file("t.jsonl", encode_jsonl([{"system": "s", "messages": messages}]))
    assert read_texts(path) == ["s", "a", "b", "c", '{"city": "Ọyọ"}', "d"]


@pytest.mark.parametrize(
    ("name", "encode"),
    [("t.json", encode_json), ("t.csv", encode_table), ("t.parquet", encode_parquet)],
)
def test_text_fields_select_columns(write_file, name, encode):
    rows = [
        {"prompt": "a", "input": None, "output": "b"},
        {"prompt": "c", "input": "d", "output": ""},
    ]
    path = write_file(name, encode(rows))
    assert read_texts(path, text_fields=["prompt", "input", "output"]) == ["a", "b", "c", "d"]
    with pytest.raises(TokspecError, match=r'"prompt", "input", "output"\): .* --text-field'):
        read_texts(path)
    with pytest.raises(TokspecError, match='no field "answer"'):
        read_texts(path, text_fields=["prompt", "answer"])


def test_header_case_and_padding_are_ignored(write_file):
    assert read_texts(write_file("t.csv", 'ID, Text\n1, "a, b"\n2, c\n')) == ["a, b", "c"]
    assert read_texts(write_file("t.csv", "Text,text\na, b\n")) == [" b"]


def test_unquoted_tsv_keeps_quotes(write_file):
    path = write_file("t.tsv", 'id\ttext\n1\t"Hi" she said\n')
    with pytest.raises(TokspecError, match=r"t.tsv:2: invalid quoting .* tsv-unquoted"):
        read_texts(path)
    assert read_texts(path, "tsv-unquoted") == ['"Hi" she said']


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '"a"\n{"prompt": "b"}\n', 't.jsonl:2: no field .* found: "prompt"'),
        ("t.jsonl", '"a"\n{"text": \n', "t.jsonl:2: the line is not valid JSON"),
        ("t.jsonl", "1", "t.jsonl:1: a record must be .* not a number"),
        ("t.jsonl", '{"text": 1}', 'field "text" must be a string'),
        ("t.jsonl", '{"text": null, "body": "a"}', 'field "text" is null'),
        ("t.jsonl", '"\\ud800"', "t.jsonl:1: .* unpaired surrogate"),
        ("t.jsonl", '[{"content": "\\ud800"}]', "t.jsonl:1: .* unpaired surrogate"),
        ("t.jsonl", '[{"role": "user", "parts": ["a"]}]', 'message needs "content"'),
        ("t.jsonl", '[{"content": [{"type": "poem", "lines": "a"}]}]', 'part of type "poem"'),
        ("t.jsonl", '[{"content": [{"type": "image"}]}]', "contains no text"),
        ("t.json", '["a",\n{"b": 1}]', r"t.json:2 \(record 2\): no field"),
        ("t.json", '["a",\n"b"', "t.json:2: invalid JSON .* end of the file"),
        ("t.json", '["a",\n{"text":\n}]', "t.json:3: invalid JSON"),
        ("t.json", '["a"]\n["b"]', "t.json:2: data follows"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.json", "[]", "contains no text"),
        ("t.csv", "text\na,b\n", "t.csv:2: the row has 2 fields"),
        ("t.csv", 'id,text\n1,"a\n2,b\n', "t.csv:2: invalid quoting"),
        ("t.csv", "text,text\na,b\n", "more than one column"),
        ("t.csv", "text\n", "contains no text"),
        ("t.txt", b"caf\xe9", "not UTF-8"),
        ("t.txt", " \n\n", "contains no text"),
        ("t.txt.gz", gzip.compress(b"a\n" * 99, mtime=0)[:-9], "truncated gzip"),
        ("t.parquet", "text", "not a valid Parquet file"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_invalid_input_names_cause(write_file, name, content, message):
    with pytest.raises(TokspecError, match=message):
        read_texts(write_file(name, content))


@pytest.mark.parametrize(
    ("name", "prefix", "unit"),
    [("t.txt", "", "a" * 100), ("t.json", '["', "a" * 100), ("t.csv", 'text\n"', "a" * 99 + "\n")],
)
def test_oversized_record_is_rejected(write_file, name, prefix, unit):
    with pytest.raises(TokspecError, match="longer than 10,000,000 characters"):
        read_texts(write_file(name, prefix + unit * 100_001))


def test_missing_pyarrow_names_extra(write_file, monkeypatch):
    """Without pyarrow, reading Parquet raises an error that names the extra to install."""
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(TokspecError, match="extra `parquet`"):
        read_texts(write_file("t.parquet", "PAR1"))


def test_chunks_are_bounded_and_complete():
    """`iter_chunks` yields every text, in chunks limited by `max_records` and `max_bytes`."""
    texts = ["a", "b", "c", "éé", "d" * 9, "e"]
    with open_corpus(iter(texts)) as corpus:
        chunks = list(corpus.iter_chunks(max_records=2, max_bytes=4))
        assert corpus.read_sample(2, 4) == chunks[0]
        assert corpus.read_sample(6) == CorpusChunk(tuple(texts), is_last=True)
    assert [chunk.texts for chunk in chunks] == [("a", "b"), ("c",), ("éé",), ("d" * 9,), ("e",)]
    assert [chunk.is_last for chunk in chunks] == [False] * 4 + [True]


def test_absent_corpus_is_empty():
    with open_corpus(None) as corpus:
        assert not corpus
        assert corpus.read_sample() == Corpus().read_sample() == CorpusChunk()


def test_inapplicable_arguments_are_rejected(write_file):
    with pytest.raises(TokspecError, match="need a file"):
        read_texts(None, "csv")
    with pytest.raises(TokspecError, match="must be one of"):
        read_texts("t.xml", "xml")
    with pytest.raises(TokspecError, match="read as plain text"):
        read_texts(write_file("t.txt", "a"), text_fields="body")
    with pytest.raises(TokspecError, match=r"texts\[1\] must be a string"):
        read_texts(["a", None])


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/fd")
def test_pipe_is_spooled_once_and_deleted():
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, gzip.compress(encode_jsonl(ROWS)))
    os.close(write_descriptor)
    with open_corpus(f"/dev/fd/{read_descriptor}", "jsonl") as corpus:
        os.close(read_descriptor)
        for handle in (corpus, pickle.loads(pickle.dumps(corpus))):
            assert handle.read_sample().texts == tuple(TEXTS)
    assert not corpus.path.parent.exists()


@pytest.mark.parametrize(
    ("name", "encode"),
    [("t.jsonl", encode_jsonl), ("t.json", encode_json), ("t.csv", encode_table)],
)
def test_memory_is_smaller_than_corpus(write_file, name, encode):
    path = write_file(name, encode([{"text": "a" * 10_000}] * 800))
    tracemalloc.start()
    try:
        with open_corpus(path) as corpus:
            text_count = sum(len(batch.texts) for batch in corpus.iter_batches())
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert text_count == 800
    assert peak_bytes < 3_000_000


def test_options_read_standard_input():
    @click.command()
    @add_corpus_options("Your texts.")
    def command(texts, texts_format, text_fields):
        click.echo(read_texts(texts, texts_format, text_fields))

    arguments = ["--texts", "-", "--texts-format", "csv", "--text-field", "b", "--text-field", "a"]
    assert CliRunner().invoke(command, arguments, input="a,b\n1,2\n").output == "['2', '1']\n"
