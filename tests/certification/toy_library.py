"""The toy tokenizer of toy_adapter.py as a Python library, with loaders that have one fault."""

import json

__version__ = "2.5"
print("a library may print while it is imported")


class Tokenizer:
    def __init__(self, directory):
        config = json.loads((directory / "tokenizer.json").read_bytes())
        if config.get("broken"):
            raise ValueError("bad file")
        self.is_lowercase = config.get("lowercase")

    def encode(self, text, add_special_tokens):
        if "\0" in text:
            raise ValueError("cannot encode")
        return [*map(ord, text.lower() if self.is_lowercase else text)]

    def decode(self, ids, skip_special_tokens):
        return "".join(map(chr, ids))


class RaisingTokenizer(Tokenizer):
    def encode(self, text, add_special_tokens):
        table = {}
        return table[text] if text in ("plain", "aB") else super().encode(text, add_special_tokens)


class NullIdTokenizer(Tokenizer):
    def encode(self, text, add_special_tokens):
        return [103, None, 104] if "\0" in text else super().encode(text, add_special_tokens)


def load_tokenizer(directory):
    return Tokenizer(directory)


def load_with_missing_dependency(directory):
    import missing_native_module  # noqa: F401
