"""The pre-processing API of onnxruntime-extensions."""

import json
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from adapter_support import UnsupportedOptionError, serve
from onnxruntime_extensions import pp_api
from tokenizer_json import TokenizerJson


class TokenizerFileRequiredError(Exception):
    """The library rejected a directory that has only vocabulary files."""

    switch = "vocabulary_files"


def index_steps(component):
    """Return `component` and, for a Sequence, its members, keyed by type."""
    if not isinstance(component, dict):
        return {}
    by_type = {component.get("type"): component}
    for key in ("normalizers", "pretokenizers", "processors"):
        for member in component.get(key) or ():
            by_type |= index_steps(member)
    return by_type


def get_affixes(document):
    """Return the post-processor's (token, id) pairs, in one list per side of each sequence."""
    for processor in index_steps(document.get("post_processor")).values():
        if "cls" in processor:
            return [[processor["cls"]], [processor["sep"]]]
        if "single" in processor:
            affixes = [[]]
            for piece in processor["single"]:
                if "Sequence" in piece:
                    affixes.append([])
                    continue
                entry = processor["special_tokens"][piece["SpecialToken"]["id"]]
                affixes[-1] += zip(entry["tokens"], entry["ids"], strict=False)
            return affixes
    return [[], []]


def supports_affixes(document):
    """Return whether one BOS and one EOS token, looked up by name, can represent the template."""
    vocab, sides = document["model"]["vocab"], get_affixes(document)
    ids = vocab if isinstance(vocab, dict) else {piece: n for n, (piece, _) in enumerate(vocab)}
    ids = ids | {token["content"]: token["id"] for token in document.get("added_tokens", ())}
    is_simple = len(sides) == 2 and max(map(len, sides)) <= 1
    return is_simple and all(
        ids.get(token) == token_id for side in sides for token, token_id in side
    )


def build_config(document):
    """Return a typical tokenizer_config.json for `document`. The library requires that file."""
    model, splitters = document["model"], index_steps(document.get("pre_tokenizer"))
    before, after, *_ = ([token for token, _ in side] for side in [*get_affixes(document), []])
    metaspace = splitters.get("Metaspace")
    if "ByteLevel" in splitters:
        prefixed = splitters["ByteLevel"]["add_prefix_space"]
    elif metaspace:
        prefixed = metaspace.get("prepend_scheme") != "never"
    else:
        prefixed = "Prepend" in index_steps(document.get("normalizer"))
    unknown = model.get("unk_token")
    if isinstance(model["vocab"], list):
        name = "T5Tokenizer" if after and not before else "XLMRobertaTokenizer"
        unknown = None if model.get("unk_id") is None else model["vocab"][model["unk_id"]][0]
    elif "max_input_chars_per_word" in model:
        name = "BertTokenizer"
    elif "ByteLevel" in splitters:
        name = "CLIPTokenizer" if model.get("end_of_word_suffix") else "GPT2Tokenizer"
    else:
        name = "LlamaTokenizer" if prefixed else "GemmaTokenizer"
    config = {"tokenizer_class": name, "add_prefix_space": prefixed}
    config |= {"add_bos_token": bool(before), "add_eos_token": bool(after)}
    roles = {"bos_token": before[:1], "eos_token": after[:1], "unk_token": [unknown]}
    return config | {role: token for role, tokens in roles.items() for token in tokens if token}


class Adapter:
    """Implements the adapter protocol of docs/protocol.md: a request calls the method of
    its `op`.
    """

    def hello(self, protocol):
        name = "onnxruntime-extensions"
        return {
            "name": name,
            "version": version(name),
            "capabilities": ["decode", "chat", "batches"],
            "layers": ["tokenizer-1.0", "folder"],
        }

    def load(self, path):
        self.file, self.can_add_special_tokens = None, True
        if [file.name for file in Path(path).iterdir()] != ["tokenizer.json"]:
            try:
                self.tokenizer = pp_api.Tokenizer(path)
            except Exception as error:
                if Path(path, "tokenizer.json").exists():
                    raise
                raise TokenizerFileRequiredError(error) from None
            return {}
        self.file = TokenizerJson(path)
        try:
            config, self.can_add_special_tokens = (
                build_config(self.file.document),
                supports_affixes(self.file.document),
            )
        # the library must reject these
        except (LookupError, TypeError, AttributeError, ValueError):
            config = {"tokenizer_class": "GPT2Tokenizer"}
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "tokenizer_config.json").write_text(
                json.dumps(config), encoding="utf-8"
            )
            Path(directory, "tokenizer.json").write_bytes(self.file.source)
            self.tokenizer = pp_api.Tokenizer(directory)
        return {}

    def encode_texts(self, texts, add_special_tokens):
        """Return the token ids of each of `texts`. Raises UnsupportedOptionError if they need
        special tokens, truncation or padding that the library cannot apply.
        """
        if add_special_tokens and not self.can_add_special_tokens:
            raise UnsupportedOptionError(
                "add_special_tokens", "it adds at most one named token on each side"
            )
        self.tokenizer.update_options({"add_special_tokens": add_special_tokens})
        rows = self.tokenizer.tokenize(texts)
        if self.file:
            self.file.reject_length_changes(rows)
        return rows

    def encode(self, text, pair, add_special_tokens):
        return {"ids": self.encode_texts([text], add_special_tokens)[0]}

    def encode_batch(self, texts, add_special_tokens, pad, truncate, **_):
        if pad or truncate:
            raise UnsupportedOptionError(
                "batch_padding", "the library does not pad or truncate a batch"
            )
        return {"outputs": {"input_ids": self.encode_texts(texts, add_special_tokens)}}

    def chat(self, messages, tools, add_generation_prompt, variables):
        if variables:
            raise UnsupportedOptionError(
                "variables", "the library cannot pass variables to a template"
            )
        text = self.tokenizer.apply_chat_template(
            json.dumps(messages),
            tools="" if tools is None else json.dumps(tools),
            add_generation_prompt=add_generation_prompt,
        )
        return {"text": text}

    def decode(self, ids, skip_special_tokens):
        self.tokenizer.update_options({"skip_special_tokens": skip_special_tokens})
        return {"text": self.tokenizer.detokenize(ids)[0]}


if __name__ == "__main__":
    serve(Adapter())
