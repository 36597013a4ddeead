"""The C++ reader of pytorch-tokenizers. Its Python classes only wrap other libraries."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from adapter_support import LoaderAdapter, serve
from pytorch_tokenizers import CppHFTokenizer
from tokenizer_json import TokenizerJson


class Loader:
    library_name = "pytorch-tokenizers"

    def __init__(self, directory):
        self.file = TokenizerJson(directory)
        self.tokenizer = CppHFTokenizer()
        self.tokenizer.load(self.file.path)

    def encode(self, text, add_special_tokens):
        # A positive `bos` or `eos` enables the file's post-processor.
        count = int(add_special_tokens)
        ids = self.tokenizer.encode(text, bos=count, eos=count)
        self.file.reject_length_changes([ids])
        return ids

    def decode(self, ids, skip_special_tokens):
        return self.tokenizer.decode_batch(ids, skip_special_tokens)

    def vocab_size(self):
        return self.tokenizer.vocab_size()


if __name__ == "__main__":
    serve(LoaderAdapter(Loader))
