"""morpheme, through its Python binding."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from adapter_support import LoaderAdapter, serve
from morpheme import Tokenizer


class Loader:
    library_name = "morpheme"
    outputs = ("tokens", "offsets", "type_ids", "attention_mask", "special_tokens_mask")

    def __init__(self, directory):
        self.tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))

    def encode(self, text, add_special_tokens):
        return self.tokenizer.encode(text, add_special_tokens)

    def encode_batch(self, texts, add_special_tokens):
        return self.tokenizer.encode_batch(texts, add_special_tokens)

    def decode(self, ids, skip_special_tokens):
        return self.tokenizer.decode(ids, skip_special_tokens)

    def token_to_id(self, token):
        return self.tokenizer.token_to_id(token)

    def id_to_token(self, token_id):
        return self.tokenizer.id_to_token(token_id)

    def vocab_size(self):
        return self.tokenizer.vocab_size()


if __name__ == "__main__":
    serve(LoaderAdapter(Loader))
