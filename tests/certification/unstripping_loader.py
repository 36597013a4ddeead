"""The real tokenizers library, made wrong in one way: it ignores `lstrip`.

It also counts offsets in UTF-8 bytes, as a Rust or C library would, which is no fault.
"""

import re
from itertools import accumulate

from tokenizers import Tokenizer


class Loader:
    offset_unit = "utf8"

    def __init__(self, directory):
        source = (directory / "tokenizer.json").read_text(encoding="utf-8")
        self.tokenizer = Tokenizer.from_str(re.sub(r'"lstrip":\s*true', '"lstrip":false', source))

    def encode(self, text, add_special_tokens):
        encoding = self.tokenizer.encode(text, add_special_tokens=add_special_tokens)
        starts = [0, *accumulate(len(character.encode()) for character in text)]
        offsets = [[starts[min(edge, len(text))] for edge in span] for span in encoding.offsets]
        return {"ids": encoding.ids, "tokens": encoding.tokens, "offsets": offsets}
