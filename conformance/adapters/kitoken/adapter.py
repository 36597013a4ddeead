"""kitoken, through its Python binding."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from adapter_support import LoaderAdapter, UnsupportedOptionError, serve
from kitoken import Kitoken
from tokenizer_json import TokenizerJson


class Loader:
    library_name = "kitoken"

    def __init__(self, directory):
        self.file = TokenizerJson(directory)
        self.tokenizer = Kitoken.from_tokenizers(self.file.source)

    def encode(self, text, add_special_tokens, split_special_tokens=False):
        self.reject_special_tokens(add_special_tokens)
        return self.tokenizer.encode(text, encode_specials=not split_special_tokens)

    def encode_batch(self, texts, add_special_tokens):
        self.reject_special_tokens(add_special_tokens)
        rows = self.tokenizer.encode_all(texts, encode_specials=True)
        if self.file.fixed_length is None and self.file.would_pad(rows):
            raise UnsupportedOptionError(
                "batch_padding", "the library cannot pad to the longest row"
            )
        return rows

    def reject_special_tokens(self, add_special_tokens):
        """Raise if the request needs the post-processor's tokens, which kitoken cannot add."""
        if add_special_tokens and self.file.adds_tokens:
            raise UnsupportedOptionError(
                "add_special_tokens", "it has no call that adds special tokens"
            )

    def decode(self, ids, skip_special_tokens):
        decoded = self.tokenizer.decode(ids, decode_specials=not skip_special_tokens)
        return decoded.decode("utf-8", "replace")


if __name__ == "__main__":
    serve(LoaderAdapter(Loader))
