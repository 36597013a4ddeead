"""IREE's C tokenizer, through its Python binding."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from adapter_support import LoaderAdapter, serve
from iree.tokenizer import Tokenizer, decode_stream_iter
from tokenizer_json import TokenizerJson


class Loader:
    library_name = "iree-tokenizer"
    outputs = ("offsets", "type_ids")
    offset_unit = "utf8"

    def __init__(self, directory):
        self.file = TokenizerJson(directory)
        self.tokenizer = Tokenizer.from_file(self.file.path)

    def encode(self, text, add_special_tokens):
        ids = self.tokenizer.encode(text, add_special_tokens)
        self.file.reject_length_changes([ids])
        try:
            rich = self.tokenizer.encode_rich(text, add_special_tokens)
        except Exception:  # if this second call fails, only its outputs are omitted
            return ids
        return {"ids": ids, "offsets": rich.offsets, "type_ids": rich.type_ids}

    def encode_batch(self, texts, add_special_tokens):
        rows = self.tokenizer.encode_batch(texts, add_special_tokens)
        self.file.reject_length_changes(rows)
        return rows

    def decode(self, ids, skip_special_tokens):
        return self.tokenizer.decode(ids, skip_special_tokens)

    def decode_stream(self, ids, skip_special_tokens):
        return decode_stream_iter(self.tokenizer, ids, skip_special_tokens=skip_special_tokens)

    def token_to_id(self, token):
        return self.tokenizer.token_to_id(token)

    def id_to_token(self, token_id):
        return self.tokenizer.id_to_token(token_id)

    def vocab_size(self):
        return self.tokenizer.vocab_size


if __name__ == "__main__":
    serve(LoaderAdapter(Loader))
