"""How the parser handles legacy forms and invalid forms that still load."""

import base64
import json
import struct

import pytest

from tokspec.tokenizer import ParseError, parse_tokenizer, read_tokenizer
from tokspec.tokenizer import components as c
from tokspec.tokenizer.added_token_ids import get_added_token_ids
from tokspec.tokenizer.byte_alphabet import UTF8_BYTES, iter_characters_with_byte
from tokspec.tokenizer.charsmap import Charsmap
from tokspec.tokenizer.scores import parse_score

ENDS = {"cls": ["c", 3], "sep": ["c", 3]}


@pytest.mark.parametrize(
    ("slot", "written", "parsed"),
    [
        ("normalizer", {"type": "Bogus", "prepend": "x"}, c.Prepend("x")),
        ("normalizer", [True, False], c.Strip(True, False)),
        ("decoder", {"suffix": "</w>"}, c.BPEDecoder("</w>")),
        (
            "post_processor",
            {"type": "RobertaProcessing", **ENDS},
            c.BertProcessing(("c", 3), ("c", 3)),
        ),
        ("pre_tokenizer", {"type": "Punctuation"}, c.Punctuation("Isolated")),
        (
            "pre_tokenizer",
            {"type": "Metaspace", "replacement": "_", "add_prefix_space": True, "str_rep": "_"},
            c.Metaspace("_", "always", True),
        ),
    ],
)
def test_components(valid_file, slot, written, parsed):
    """The legacy or malformed JSON `written` under the key `slot` parses as `parsed`."""
    assert getattr(parse_tokenizer(valid_file | {slot: written}), slot) == parsed


def test_both_forms_of_merges_are_the_same(valid_file):
    """Merges written as "a b" and as ["a", "b"] parse to the same model."""
    as_strings = parse_tokenizer(valid_file)
    valid_file["model"]["merges"] = [["a", "b"], ["ab", "c"]]
    assert parse_tokenizer(valid_file) == as_strings
    assert list(as_strings.model.merges) == [("a", "b"), ("ab", "c")]


def test_untyped_bpe_with_bad_merge_parses_as_word_level(valid_file):
    del valid_file["model"]["type"]
    assert isinstance(parse_tokenizer(valid_file).model, c.BPE)
    valid_file["model"]["merges"].append("a x")
    assert isinstance(parse_tokenizer(valid_file).model, c.WordLevel)


def test_top_level_keys_are_parsed_independently(valid_file):
    parse_result = read_tokenizer(valid_file | {"normalizer": 1, "decoder": {"type": "X"}})
    assert [issue.pointer for issue in parse_result.errors] == ["/normalizer", "/decoder/type"]
    assert parse_result.file is None


@pytest.mark.parametrize("literal", ["1.0", "-1", "-0", "4294967296", '"1"', "true", "1e400"])
def test_id_must_be_u32(valid_file, literal):
    with pytest.raises(ParseError):
        parse_tokenizer(json.dumps(valid_file).replace('"a": 1', f'"a": {literal}'))


def test_added_tokens_are_numbered_from_the_size(valid_file):
    """New added tokens get ids from the vocabulary size up, whatever `id` they declare."""
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    valid_file["added_tokens"] = [
        {"id": 99, "content": text} | flags for text in ("x", "", "a", "x", "y")
    ]
    assert get_added_token_ids(parse_tokenizer(valid_file)) == {"x": 6, "a": 1, "y": 7}


def test_score_is_scaled_after_rounding():
    """A Unigram score's digits are rounded to a float before division by the power of ten."""
    literal = "-13.594992637634277"
    assert parse_score(literal) == -float(13594992637634277) / 1e15
    assert parse_score("-1.5e2") == -150


def test_every_byte_has_a_character():
    """`iter_characters_with_byte` yields a character that contains each valid UTF-8 byte."""
    for byte in UTF8_BYTES:
        assert any(
            len(char) == 1 and byte in char.encode() for char in iter_characters_with_byte(byte)
        )


def build_charsmap(leaf):
    """Return a precompiled charsmap that maps "z" to the replacement at byte offset `leaf`."""
    units = [0x80000000] * 768
    units[0] = 256 << 10
    index = 256 ^ ord("z")
    units[index] = (index ^ 512) << 10 | 0x100 | ord("z")
    units[512] = 0x80000000 | leaf
    return struct.pack("<769I", 768 * 4, *units) + "é\0".encode()


def test_corrupt_charsmap_leaf_has_counterexample(validate_file, valid_file):
    """A charsmap with an invalid replacement offset is reported with the character that uses it."""
    assert Charsmap(build_charsmap(0)).transform("z") == "é"
    for leaf, counterexamples in ((0, []), (1, ["z"]), (99, ["z"])):
        text = base64.b64encode(build_charsmap(leaf)).decode()
        file = valid_file | {"normalizer": {"type": "Precompiled", "precompiled_charsmap": text}}
        assert [finding.witness for finding in validate_file(file).findings] == counterexamples
