"""OpenVINO Tokenizers. It converts a transformers object, so the parsing is not its own."""

import copy
import os
import sys
from importlib.metadata import version
from itertools import compress
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
    OPENVINO_TELEMETRY_OPTOUT="1",  # importing sends an event otherwise
    TRANSFORMERS_VERBOSITY="error",
)

import numpy
from adapter_support import UnsupportedOptionError, serve
from openvino import Core
from openvino_tokenizers import convert_tokenizer
from tokenizer_json import TokenizerJson
from transformers import PreTrainedTokenizerFast

OUTPUTS = ["input_ids", "token_type_ids", "attention_mask"]


class Adapter:
    """Implements the adapter protocol of docs/protocol.md: a request calls the method of
    its `op`.
    """

    def __init__(self):
        self.core = Core()

    def hello(self, protocol):
        name = "openvino-tokenizers"
        capabilities = ["type_ids", "attention_mask", "pairs", "decode", "batches"]
        return {"name": name, "version": version(name), "capabilities": capabilities}

    def load(self, path):
        self.file = TokenizerJson(path)
        self.source = PreTrainedTokenizerFast(
            tokenizer_file=self.file.path, model_input_names=OUTPUTS
        )
        self.encoders, self.decoders = {}, {}
        self.get_encoder(add_special_tokens=True, number_of_inputs=1)
        return {}

    def get_encoder(self, pad_id=None, pad_side=None, **options):
        """Return the cached model for `options`, which are fixed at conversion."""
        key = (pad_id, pad_side, *options.items())
        if key not in self.encoders:
            # The conversion writes max_length into the object, and reads the padding from it.
            source = copy.deepcopy(self.source) if pad_side or len(options) > 2 else self.source
            if pad_side:
                source.backend_tokenizer.no_padding()
                source.pad_token = source.convert_ids_to_tokens(pad_id)
                source.padding_side = pad_side
            model = convert_tokenizer(source, **options)
            self.encoders[key] = self.core.compile_model(model, "CPU")
        return self.encoders[key]

    def encode_texts(self, texts, pairs, add_special_tokens, **padding):
        """Return the batch's outputs by name, with the file's truncation and padding applied."""
        inputs, count = (texts, 1) if pairs is None else ([texts, pairs], 2)
        options = {"add_special_tokens": add_special_tokens, "number_of_inputs": count}
        outputs = read_tensors(self.get_encoder(**padding, **options)(inputs))
        if lengths := self.get_length_options(
            remove_padding(outputs)["input_ids"], pairs, bool(padding)
        ):
            outputs = read_tensors(self.get_encoder(**padding, **options, **lengths)(inputs))
        return outputs

    def get_length_options(self, rows, pairs, caller_pads):
        """Return conversion options for the file's length settings, if these affect `rows`."""
        file, options = self.file, {}
        if file.would_truncate(rows):
            strategy = file.truncation["strategy"]
            if strategy == "OnlySecond" or (strategy == "OnlyFirst" and pairs is not None):
                raise UnsupportedOptionError(
                    "truncation", "it has no option for a truncation strategy"
                )
            options = {"truncation": True, "max_length": file.truncation["max_length"]}
            rows = [row[: options["max_length"]] for row in rows]
            if not options["max_length"]:
                raise UnsupportedOptionError("truncation", "it takes a max_length of 0 for none")
        if caller_pads or not file.would_pad(rows):
            return options
        if file.padding.get("pad_to_multiple_of"):
            raise UnsupportedOptionError("padding", "it has no option to pad to a multiple")
        if file.fixed_length is None:
            return options
        if max(map(len, rows)) > file.fixed_length:
            raise UnsupportedOptionError(
                "padding", "all rows of an output tensor must have equal length"
            )
        if options.setdefault("max_length", file.fixed_length) != file.fixed_length:
            raise UnsupportedOptionError(
                "padding", "it has one max_length for truncation and padding"
            )
        return options | {"use_max_padding": True}

    def encode(self, text, pair, add_special_tokens):
        outputs = self.encode_texts([text], None if pair is None else [pair], add_special_tokens)
        names = {"input_ids": "ids", "token_type_ids": "type_ids"}
        return {names.get(name, name): row for name, [row] in outputs.items()}

    def encode_batch(self, texts, pairs, add_special_tokens, pad, pad_id=None, pad_side=None, **_):
        if not texts:
            raise UnsupportedOptionError(
                "empty_lists", "the library does not accept an empty batch"
            )
        padding = {"pad_id": pad_id, "pad_side": pad_side} if pad else {}
        outputs = self.encode_texts(texts, pairs, add_special_tokens, **padding)
        outputs.pop("token_type_ids", None)  # few models use them, and `encode` grades them
        return {"outputs": outputs if pad or self.file.padding else remove_padding(outputs)}

    def decode(self, ids, skip_special_tokens):
        if skip_special_tokens not in self.decoders:
            _, model = convert_tokenizer(
                self.source,
                with_detokenizer=True,
                skip_special_tokens=skip_special_tokens,
                clean_up_tokenization_spaces=False,
            )
            self.decoders[skip_special_tokens] = self.core.compile_model(model, "CPU")
        batch = numpy.array([ids], dtype=numpy.int64)
        return {"text": str(self.decoders[skip_special_tokens](batch)["string_output"][0])}


def read_tensors(result):
    """Return the `OUTPUTS` tensors of the OpenVINO inference `result` as lists, by name."""
    return {name: result[name].tolist() for port in result for name in port.names & {*OUTPUTS}}


def remove_padding(outputs):
    """Return `outputs` without the positions that the attention mask marks as padding."""
    masks = outputs["attention_mask"]
    return {
        name: [list(compress(row, mask)) for row, mask in zip(rows, masks, strict=True)]
        for name, rows in outputs.items()
    }


if __name__ == "__main__":
    serve(Adapter())
