"""Hugging Face tokenizers, any release from 0.13.3 to 1.0.0."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import tokenizers

sys.path.append(str(Path(__file__).parents[1]))

from adapter_support import SlottedAdapter, UnsupportedOptionError, serve

os.environ["TOKENIZERS_PARALLELISM"] = "false"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy starts a busy-waiting thread for each core
HAS_COMPILE = hasattr(tokenizers.Tokenizer, "compile")  # from 1.0.0
HAS_DECODE_STREAM = HAS_COMPILE or hasattr(tokenizers.decoders, "DecodeStream")  # from 0.21
SPLITS_SPECIAL_TOKENS = HAS_COMPILE or hasattr(tokenizers.Tokenizer, "encode_special_tokens")
ADDED_TOKEN_FIELDS = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")


class Adapter(SlottedAdapter):
    """Implements the adapter protocol of docs/protocol.md: a request calls the method of
    its `op`.
    """

    def hello(self, protocol):
        capabilities = ["tokens", "type_ids", "attention_mask", "pairs", "decode"]
        capabilities += ["batches", "token_to_id", "id_to_token", "vocab_size", "slots"]
        capabilities += ["stream"] * HAS_DECODE_STREAM
        capabilities += ["split_special_tokens"] * SPLITS_SPECIAL_TOKENS
        if not HAS_COMPILE:
            capabilities += ["offsets", "overflow", "special_tokens_mask", "word_ids", "describe"]
            capabilities += ["round_trips", "windows"]
            capabilities += ["words"] if find_spec("numpy") else []
        return {
            "name": "tokenizers",
            "version": tokenizers.__version__,
            "capabilities": capabilities,
            "offset_unit": "codepoint",
            "layers": ["tokenizer-1.0"] + (["tokenizer-2.0"] if HAS_COMPILE else []),
        }

    def load(self, path):
        self.tokenizer = None
        self.file = f"{path}/tokenizer.json"
        tokenizer = tokenizers.Tokenizer.from_file(self.file)
        self.tokenizer = tokenizer.compile() if HAS_COMPILE else tokenizer
        return {}

    def encode(self, text, pair, add_special_tokens, split_special_tokens=False):
        options = {"add_special_tokens": add_special_tokens}
        if HAS_COMPILE:
            options["encode_special_tokens"] = split_special_tokens
            encoding = self.tokenizer.encode(text if pair is None else (text, pair), **options)
            return self.get_outputs(encoding)
        if not split_special_tokens:
            return self.get_outputs(self.tokenizer.encode(text, pair, **options))
        self.tokenizer.encode_special_tokens = True
        try:
            return self.get_outputs(self.tokenizer.encode(text, pair, **options))
        finally:
            self.tokenizer.encode_special_tokens = False

    def encode_words(self, words, pair, add_special_tokens):
        options = {"is_pretokenized": True, "add_special_tokens": add_special_tokens}
        return self.get_outputs(self.tokenizer.encode(words, pair, **options))

    def encode_windows(self, text, pair, max_length, stride):
        tokenizer, truncation = self.tokenizer, self.tokenizer.truncation
        tokenizer.no_truncation()
        try:
            if max_length is not None:
                strategy = "longest_first" if pair is None else "only_second"
                tokenizer.enable_truncation(max_length, stride=stride, strategy=strategy)
            encoding = tokenizer.encode(text, pair)
        finally:
            tokenizer.no_truncation()
            if truncation:
                tokenizer.enable_truncation(**truncation)
        windows = [encoding, *encoding.overflowing]
        return {"ids": [row.ids for row in windows], "offsets": [row.offsets for row in windows]}

    def get_outputs(self, encoding):
        """Return the `encode` response, with each field of `encoding` that this release has."""
        outputs = {name: getattr(encoding, name) for name in ("ids", "type_ids", "attention_mask")}
        if HAS_COMPILE:
            return {**outputs, "tokens": self.id_to_token(encoding.ids)["found"]}
        for name in ("tokens", "offsets", "special_tokens_mask", "word_ids"):
            outputs[name] = getattr(encoding, name)
        return {**outputs, "overflow": [window.ids for window in encoding.overflowing]}

    def encode_batch(self, texts, pairs, add_special_tokens, pad_id=None, pad_side=None, **_):
        inputs = texts if pairs is None else [(text, pairs[n]) for n, text in enumerate(texts)]
        tokenizer, options = self.tokenizer, {"add_special_tokens": add_special_tokens}
        if pad_id is not None and HAS_COMPILE:
            options["padding"] = tokenizers.Padding(direction=pad_side, pad_id=pad_id)
        elif pad_id is not None:
            tokenizer = tokenizers.Tokenizer.from_file(self.file)  # padding persists on the object
            tokenizer.enable_padding(direction=pad_side, pad_id=pad_id)
        rows = tokenizer.encode_batch(inputs, **options)
        outputs = {
            "input_ids": [row.ids for row in rows],
            "token_type_ids": [row.type_ids for row in rows],
            "attention_mask": [row.attention_mask for row in rows],
        }
        return {"outputs": outputs}

    def token_to_id(self, tokens):
        return {"found": [self.tokenizer.token_to_id(token) for token in tokens]}

    def id_to_token(self, ids):
        return {"found": [self.tokenizer.id_to_token(token_id) for token_id in ids]}

    def vocab_size(self):
        return {"size": self.tokenizer.get_vocab_size()}

    def describe(self, tokenizer_json):
        return {
            "class_name": "Tokenizer",
            "size": self.tokenizer.get_vocab_size(),
            "added_tokens": self.list_added_tokens(),
            "tokenizer_json": self.tokenizer.to_str() if tokenizer_json else None,
        }

    def list_added_tokens(self):
        """Return the `added_tokens` that the tokenizer saves, without serializing its model."""
        if not hasattr(self.tokenizer, "get_added_tokens_decoder"):  # before 0.14
            return json.loads(self.tokenizer.to_str())["added_tokens"]
        return [
            {"id": token_id, **{field: getattr(token, field) for field in ADDED_TOKEN_FIELDS}}
            for token_id, token in sorted(self.tokenizer.get_added_tokens_decoder().items())
        ]

    def decode(self, ids, skip_special_tokens):
        return {"text": self.tokenizer.decode(ids, skip_special_tokens)}

    def round_trips(self, texts, unknown_ids):
        """Encode and decode `texts` without truncation or padding.

        Each result holds the token count, the count of `unknown_ids`, a hash of the ids, and the
        decoded text if it differs.
        """
        tokenizer, unknown = self.tokenizer, set(unknown_ids)
        truncation, padding = tokenizer.truncation, tokenizer.padding
        tokenizer.no_truncation()
        tokenizer.no_padding()
        os.environ["TOKENIZERS_PARALLELISM"] = "true"
        try:
            encode = getattr(tokenizer, "encode_batch_fast", tokenizer.encode_batch)
            rows = [row.ids for row in encode(texts, add_special_tokens=False)]
            known = [
                r if unknown.isdisjoint(r) else [n for n in r if n not in unknown] for r in rows
            ]
            decoded = tokenizer.decode_batch(known, False)
        finally:
            os.environ["TOKENIZERS_PARALLELISM"] = "false"
            if truncation:
                tokenizer.enable_truncation(**truncation)
            if padding:
                tokenizer.enable_padding(**padding)
        results = [
            [
                len(row),
                len(row) - len(kept),
                hash(tuple(row)),
                None if decoded_text == text else decoded_text,
            ]
            for text, row, kept, decoded_text in zip(texts, rows, known, decoded, strict=True)
        ]
        return {"trips": results}

    def decode_stream(self, ids, prompt, skip_special_tokens):
        if HAS_COMPILE:
            stream = self.tokenizer.decode_stream(prompt, skip_special_tokens)
            return {"chunks": [stream.step(token_id) or "" for token_id in ids]}
        options = {
            "skip_special_tokens": skip_special_tokens,
            **({"ids": prompt} if prompt else {}),
        }
        try:
            stream = tokenizers.decoders.DecodeStream(**options)
        except TypeError:
            reason = "this release's stream takes no prompt"
            raise UnsupportedOptionError("prompt", reason) from None
        return {"chunks": [stream.step(self.tokenizer, token_id) or "" for token_id in ids]}


if __name__ == "__main__":
    serve(Adapter())
