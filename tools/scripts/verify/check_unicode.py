"""Run every Unicode character through each stage that has a table, in the reference and the oracle.

usage: check_unicode.py [--step N]    (with a step, only every Nth block of 256 code points)
"""

import argparse
import base64
import json
import sys
from collections.abc import Iterator
from typing import Any

from scripts.support.loading import load_tokenizer_json, require_engine
from tokspec.engines.protocol import Ok
from tokspec.engines.requests import Encode
from tokspec.engines.session import start_session
from tokspec.readers.registry import TOKENIZERS_ORACLE
from tokspec.reference import Tokenizer, unicode
from tokspec.tokenizer import parse_tokenizer

BLOCK = 256
# Planes 4 to 13 are unassigned, and 15 and 16 are private: only their outer blocks are tested.
BLOCKS = [
    first
    for first in range(0, 0x110000, BLOCK)
    if not 0xD800 <= first < 0xE000
    and (first < 0x34000 or 0xE0000 <= first < 0xE1000 or first & 0xFFFF in (0, 0xFF00))
]


def build_bert_normalizer(**flags: bool) -> dict[str, Any]:
    off = {"clean_text": False, "handle_chinese_chars": False, "lowercase": False}
    return {"normalizer": {"type": "BertNormalizer", **off, **flags}}


def build_cluster_charsmap() -> dict[str, Any]:
    """Return a charsmap normalizer that maps `a` to `b`, dropping the rest of its grapheme
    cluster.
    """
    units = [0] * 512
    units[ord("a")] = ord("a") | 0x100 | (256 << 10)
    trie = b"".join(unit.to_bytes(4, "little") for unit in units)
    blob = len(trie).to_bytes(4, "little") + trie + b"b\0"
    charsmap = base64.b64encode(blob).decode()
    return {"normalizer": {"type": "Precompiled", "precompiled_charsmap": charsmap}}


def iter_stages() -> Iterator[tuple[str, dict[str, Any], str]]:
    """Yield each stage's name, its tokenizer.json fragment, and a text template for one
    character.
    """
    for name in "NFD", "NFKD", "NFC", "NFKC", "Lowercase", "StripAccents", "Nmt":
        yield name, {"normalizer": {"type": name}}, "{} "
    yield "combining classes", {"normalizer": {"type": "NFD"}}, "\u0301{}\u0323 "
    both = {"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "NFC"}]}
    yield "composition", {"normalizer": both}, "\uac00{}\u0301 "
    for flag in "clean_text", "handle_chinese_chars", "strip_accents":
        yield flag, build_bert_normalizer(**{flag: True}), "{} "
    yield "grapheme clusters", build_cluster_charsmap(), "a{}a\n"
    for name in "Whitespace", "Punctuation", "Digits", "ByteLevel":
        options = {"individual_digits": True, "add_prefix_space": False, "trim_offsets": False}
        yield name, {"pre_tokenizer": {"type": name, **options}}, "a{}1"
    yield "UnicodeScripts", {"pre_tokenizer": {"type": "UnicodeScripts"}}, "{same_script}{}"


def get_script_samples() -> dict[str | None, str]:
    """Return one character per script; no other character of that script may be split from it."""
    table = unicode.SCRIPT.data
    return {name: chr(code) for code, name in zip(table["starts"], table["values"], strict=True)}


def iter_differences(step: int) -> Iterator[str]:
    """Yield each stage and code point block on which the reference and tokenizers differ.

    Only every `step`th block is tested.
    """
    script_samples = get_script_samples() | {None: "a"}
    # This model knows no character, so each word is one token whose string is the word.
    model = {"type": "Unigram", "vocab": [["", 0]], "unk_id": 0}
    with start_session(TOKENIZERS_ORACLE) as session:
        for name, part, template in iter_stages():
            source = json.dumps({"model": model, **part})
            oracle = require_engine(load_tokenizer_json(session, source), name)
            tokenizer = Tokenizer(parse_tokenizer(source))
            for first in BLOCKS[::step]:
                chars = map(chr, range(first, first + BLOCK))
                text = "".join(
                    template.format(c, same_script=script_samples[unicode.SCRIPT[c]]) for c in chars
                )
                reply = oracle.send_request(Encode(text))
                words = [word.text for word in tokenizer.split_into_words(text)]
                if not isinstance(reply, Ok) or reply.value.tokens != words:
                    yield f"{name}: the block at U+{first:04X} differs"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--step", type=int, default=1)
    step = parser.parse_args().step
    mismatches = list(iter_differences(step))
    print(
        *mismatches,
        f"{len(BLOCKS[::step]) * BLOCK} code points, {len(mismatches)} differences",
        sep="\n",
    )
    return 1 if mismatches else 0


if __name__ == "__main__":
    sys.exit(main())
