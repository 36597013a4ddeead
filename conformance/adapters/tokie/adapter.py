"""tokie, through its Python binding."""

import re
import sys
from itertools import pairwise
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from adapter_support import LoaderAdapter, UnsupportedOptionError, serve
from tokenizer_json import TokenizerJson
from tokie import Tokenizer


def to_snake_case(name):
    return re.sub("(?<=.)(?=[A-Z])", "_", name).lower()


class ArrayLoader:
    """The API of 0.3, whose calls return arrays of ids."""

    library_name = "tokie"
    outputs = ()  # its size is the largest id plus one, which is not the specification's

    def __init__(self, directory):
        self.file = TokenizerJson(directory)
        self.tokenizer = Tokenizer.from_json(self.file.path)

    def encode(self, text, pair, add_special_tokens):
        if self.file.adds_tokens and not add_special_tokens:
            if pair is not None:
                raise UnsupportedOptionError("add_special_tokens", "a pair always gets them")
            ids = self.tokenizer.encode(text)
            self.file.reject_length_changes([ids])  # only the call with special tokens has limits
            return ids
        ids, limits = self.tokenizer.encode_plus(text, pair), {}
        if self.file.would_truncate([ids]):
            truncation = self.file.truncation
            strategies = ("LongestFirst", "OnlyFirst") if pair is None else ("LongestFirst",)
            if truncation.get("direction") == "Left" or truncation["strategy"] not in strategies:
                raise UnsupportedOptionError("truncation", "it cuts the longest text on the right")
            limits = {"max_len": truncation["max_length"], "truncate": True}
            ids = self.tokenizer.encode_plus(text, pair, **limits)
        if self.file.would_pad([ids]):
            padding, length = self.file.padding, self.file.fixed_length
            if (
                length is None
                or length % (padding.get("pad_to_multiple_of") or 1)
                or limits.setdefault("max_len", length) != length
                or (padding["direction"], padding["pad_id"])
                != ("Right", self.tokenizer.pad_token_id)
            ):
                reason = "it pads on the right, to its one maximum length, with its own pad token"
                raise UnsupportedOptionError("padding", reason)
            ids = self.tokenizer.encode_plus(text, pair, pad=True, **limits)
        return ids

    def encode_batch(self, texts, add_special_tokens):
        if self.file.adds_tokens and add_special_tokens:
            raise UnsupportedOptionError("add_special_tokens", "a batch never gets them")
        ids, ends = (array.tolist() for array in self.tokenizer.batch(texts))
        rows = [ids[start:end] for start, end in pairwise([0, *ends])]
        self.file.reject_length_changes(rows)
        return rows

    def decode(self, ids, skip_special_tokens):
        import numpy  # earlier releases do not depend on it

        return self.tokenizer.decode(numpy.asarray(ids, numpy.uint32), skip_special_tokens)

    def token_to_id(self, token):
        return self.tokenizer.id(token)

    def id_to_token(self, token_id):
        return self.tokenizer.token(token_id)


class EncodingLoader:
    """The API of 0.1, whose calls return `Encoding` objects."""

    library_name = "tokie"
    # Its tokens (in lookups too) are decoded text, its offsets index the normalized text, and its
    # size excludes added tokens. None is meant to match the specification, so none is a capability.
    outputs = ("type_ids", "attention_mask", "special_tokens_mask")

    def __init__(self, directory):
        self.file = TokenizerJson(directory)
        self.tokenizer = Tokenizer.from_json(self.file.path)

    def apply_length_settings(self, pad_id=None, pad_side=None):
        """Apply the file's truncation and padding, which the library takes only from the caller."""
        if truncation := self.file.truncation:
            self.tokenizer.enable_truncation(
                truncation["max_length"],
                stride=truncation["stride"],
                strategy=to_snake_case(truncation["strategy"]),
                direction=truncation.get("direction", "Right").lower(),
            )
        if pad_id is not None:
            self.tokenizer.enable_padding(direction=pad_side, pad_id=pad_id)
        elif padding := self.file.padding:
            self.tokenizer.enable_padding(
                direction=padding["direction"].lower(),
                pad_id=padding["pad_id"],
                pad_type_id=padding["pad_type_id"],
                length=self.file.fixed_length,
                pad_to_multiple_of=padding.get("pad_to_multiple_of"),
            )
        else:
            self.tokenizer.no_padding()

    def encode(self, text, pair, add_special_tokens):
        self.apply_length_settings()
        if pair is not None:
            encoding = self.tokenizer.encode_pair(text, pair, add_special_tokens)
            if self.file.would_pad([encoding.ids]):
                raise UnsupportedOptionError("padding", "it pads batches, which hold no pairs")
        elif self.file.padding:  # documented for batches only
            [encoding] = self.tokenizer.encode_batch([text], add_special_tokens)
        else:
            encoding = self.tokenizer.encode(text, add_special_tokens)
        return encoding

    def encode_batch(self, texts, add_special_tokens, pad, pad_id=None, pad_side=None):
        self.apply_length_settings(pad_id, pad_side)
        return self.tokenizer.encode_batch(texts, add_special_tokens)

    def decode(self, ids, skip_special_tokens):
        if skip_special_tokens:
            raise UnsupportedOptionError(
                "skip_special_tokens", "it has no switch to skip special tokens"
            )
        text = self.tokenizer.decode(ids)
        if text is None:  # returned for bytes that are not UTF-8
            text = self.tokenizer.decode_bytes(ids).decode("utf-8", "replace")
        return text


if __name__ == "__main__":
    serve(LoaderAdapter(ArrayLoader if hasattr(Tokenizer, "encode_plus") else EncodingLoader))
