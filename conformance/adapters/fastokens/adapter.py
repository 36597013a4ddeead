"""fastokens, through its Python binding."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from adapter_support import LoaderAdapter, serve
from fastokens import Tokenizer
from fastokens._native import DecodeStream


class Loader:
    library_name = "fastokens"
    outputs = ("type_ids", "attention_mask", "special_tokens_mask")

    def __init__(self, directory):
        self.path = str(directory / "tokenizer.json")
        self.tokenizer = Tokenizer.from_file(self.path)

    def encode(self, text, add_special_tokens, split_special_tokens=False):
        options = {"split_special_tokens": True} if split_special_tokens else {}
        return self.tokenizer.encode(text, add_special_tokens, **options)

    def encode_batch(self, texts, add_special_tokens, pad, pad_id=None, pad_side=None):
        tokenizer = self.tokenizer
        if pad:
            tokenizer = Tokenizer.from_file(self.path)  # padding persists on the object
            tokenizer.enable_padding(direction=pad_side, pad_id=pad_id)
        return tokenizer.encode_batch(texts, add_special_tokens)

    def decode(self, ids, skip_special_tokens):
        return self.tokenizer.decode(ids, skip_special_tokens=skip_special_tokens)

    def decode_stream(self, ids, prompt, skip_special_tokens):
        stream = DecodeStream(ids=prompt or None, skip_special_tokens=skip_special_tokens)
        return [stream.step(self.tokenizer, token_id) or "" for token_id in ids]

    def token_to_id(self, token):
        return self.tokenizer.token_to_id(token)

    def id_to_token(self, token_id):
        return self.tokenizer.id_to_token(token_id)

    def vocab_size(self):
        return self.tokenizer.vocab_size


if __name__ == "__main__":
    serve(LoaderAdapter(Loader))
