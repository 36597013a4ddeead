"""The fast path for a tokenizer.json's vocabulary and merges agrees with a full parse."""

import json
import random
from itertools import pairwise

import pytest

from tokspec.files import merge_table as tables
from tokspec.files import model_lists
from tokspec.files.documents import Document
from tokspec.files.families import FileFamily
from tokspec.tokenizer import get_parse_result

LETTERS = ["a", "é", "😀", '"', "\\", ",", "]", "[", ":", "],", '",', "#version", "-0,"]
CORRUPTIONS = [b'"', b",", b" ", b"]", b"[", b"-", b"0", b"\xff", b"\\ud800", b"\\u003a", b"1e400"]
CORRUPTIONS += [b'"a":0,', b'"vocab":{},', b'"merges":[],', b'"model":{},', b"NaN", b'"a a",']


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(model_lists, "_BATCH_BYTES", 4)
    monkeypatch.setattr(tables, "_CHUNK_SIZE", 2)


def generate_model(rng):
    tokens, merges = rng.sample(LETTERS, 4), []
    for _ in range(rng.randrange(8)):
        merges.append([rng.choice(tokens), rng.choice(tokens)])
        tokens.append("".join(merges[-1]))
    vocab = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    return rng.choice(
        [
            {"type": "BPE", "vocab": vocab, "merges": merges},
            {"type": "BPE", "vocab": vocab, "merges": list(map(" ".join, merges))},
            {"type": "Unigram", "vocab": [[token, -1.5] for token in vocab]},
            {"type": "WordLevel", "vocab": vocab, "unk_token": "a"},
        ]
    )


def generate_file(rng):
    """Return a random tokenizer.json in random formatting, corrupted 60% of the time."""
    model = generate_model(rng)
    decoy = rng.choice([None, None, None, {"type": "Fuse", **model}])
    file = {"version": rng.choice(["1.0", "1.0", "2.0"]), "decoder": decoy, "model": model}
    data = json.dumps(
        file,
        indent=rng.choice([None, 2]),
        separators=rng.choice([(",", ":"), (" , ", " : ")]),
        ensure_ascii=rng.random() < 0.5,
        sort_keys=rng.random() < 0.5,
    ).encode()
    if rng.random() < 0.6:
        after = [offset + 1 for offset, byte in enumerate(data) if byte in b'{[,:"']
        offset = rng.choice(after)
        data = data[:offset] + rng.choice(CORRUPTIONS) + data[offset + rng.randrange(2) :]
    return data


def summarize_parse(document):
    """Return everything that parsing the tokenizer.json `document` gives, for comparison."""
    result = get_parse_result(document)
    errors = [(issue.rule, issue.pointer, issue.reason) for issue in result.errors]
    problems = document.problem, document.strict_problem, document.duplicate_keys
    return problems, errors, result.notices, result.file


@pytest.mark.parametrize("seed", range(4))
def test_fast_path_matches_full_parse(seed):
    """Parsing tokenizer.json gives the same result with and without `read_model_lists`."""
    rng, fast_path_count = random.Random(seed), 0
    for _ in range(500):
        data = generate_file(rng)
        fast, full = (Document("tokenizer.json", data, FileFamily.TOKENIZER) for _ in range(2))
        full.model_lists = None
        assert summarize_parse(fast) == summarize_parse(full), data
        fast_path_count += fast.model_lists is not None
    assert 100 < fast_path_count < 400


@pytest.mark.parametrize("seed", range(60))
def test_merge_table_finds_duplicates_and_last_ranks(seed):
    rng = random.Random(seed)
    vocab = {"a" * length: length for length in range(1, 13)}
    merges = [tuple(rng.choices(list(vocab)[:6], k=2)) for _ in range(rng.randrange(1, 12))]
    if seed % 2:
        merges.sort(key="".join)
    table = tables.build_merge_table(map(list, merges), vocab)
    assert table.has_duplicates == (len(set(merges)) < len(merges))
    ranks = {merge: rank for rank, merge in enumerate(merges)}
    for left in list(vocab)[:6]:
        for right in list(vocab)[:6]:
            assert table.find_rank(vocab[left + right], len(left)) == ranks.get((left, right))


@pytest.mark.parametrize("seed", range(60))
def test_merge_table_has_merged_ids(seed):
    rng = random.Random(seed)
    tokens = ["a" * length for length in range(1, 13)]
    ids = list(range(len(tokens)))
    for _ in range(seed % 3):
        ids[rng.randrange(len(ids))] = rng.randrange(20)
    vocab, merges = dict(zip(tokens, ids, strict=True)), [[token, "a"] for token in tokens[:-1]]
    if seed % 2:
        merges[rng.randrange(len(merges))] = ["aa", "aa"]
    boundaries = [0, *sorted(2 * rng.randrange(len(merges)) for _ in range(3)), None]
    parts = [part for merge in merges for part in merge]
    batches = [parts[start:end] for start, end in pairwise(boundaries)]
    merged_ids = [vocab[left + right] for left, right in merges]
    assert tables.build_merge_table(batches, vocab).merged_ids == merged_ids
    assert tables.build_merge_table([*batches, ["a", "a", tokens[-1], "a"]], vocab) is None
