"""Encode texts with the installed library, without importing tokspec.

Reads {"library": NAME, "texts": {DIRECTORY: [TEXT]}} and writes, for each directory, null if it is
rejected, and otherwise the ids of each text, or null where encoding raises.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

Encoder = Callable[[str], list[int]]


def load_encoder(library: str, directory: str) -> Encoder:
    """Load `directory` with transformers or tokenizers, and return a text-to-ids function."""
    if library == "transformers":
        from transformers import AutoTokenizer

        auto = AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        return lambda text: [int(number) for number in auto(text)["input_ids"]]
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{directory}/tokenizer.json")
    tokenizer.no_truncation()  # as in a default call of transformers
    tokenizer.no_padding()
    return lambda text: list(tokenizer.encode(text).ids)


def try_encode(encode: Encoder, text: str) -> list[int] | None:
    try:
        return encode(text)
    except BaseException:  # a Rust panic is not an Exception
        return None


def encode_texts(library: str, directory: str, texts: list[str]) -> list[list[int] | None] | None:
    """Return the ids of each text (None if it raises), or None if `directory` does not load."""
    try:
        encode = load_encoder(library, directory)
    except BaseException:
        return None
    return [try_encode(encode, text) for text in texts]


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"
    job = json.load(sys.stdin)
    ids_by_directory = {
        name: encode_texts(job["library"], name, texts) for name, texts in job["texts"].items()
    }
    Path(sys.argv[1]).write_text(json.dumps(ids_by_directory), encoding="utf-8")
