"""llama.cpp as the user has it installed, through the C API of its shared library."""

import ctypes
import os
import struct
import sys
import tempfile
from ctypes import POINTER, c_bool, c_char_p, c_int32, c_void_p
from pathlib import Path

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1])]

from adapter_support import serve
from installation import detect_version, find_library

ALGORITHMS = ("none", "SPM", "BPE", "WPM", "UGM", "RWKV", "PLaMo2")
ROLES = "bos eos eot sep pad mask fim_pre fim_suf fim_mid fim_pad fim_rep fim_sep".split()  # noqa: SIM905
UNKNOWN, CONTROL, USER_DEFINED, LSTRIP, RSTRIP = (1 << bit for bit in (0, 3, 4, 7, 8))
LOG_ERROR = 4
LOGGER = ctypes.CFUNCTYPE(None, c_int32, c_char_p, c_void_p)


class ModelParameters(ctypes.Structure):
    """llama_model_params, oversized because its fields change from build to build."""

    _fields_ = (("words", ctypes.c_uint64 * 32),)


SIGNATURES = {
    "log_set": (None, LOGGER, c_void_p),
    "model_default_params": (ModelParameters,),
    "model_load_from_file": (c_void_p, c_char_p, ModelParameters),
    "model_free": (None, c_void_p),
    "model_get_vocab": (c_void_p, c_void_p),
    "tokenize": (c_int32, c_void_p, c_char_p, c_int32, POINTER(c_int32), c_int32, c_bool, c_bool),
    "detokenize": (c_int32, c_void_p, POINTER(c_int32), c_int32, c_char_p, c_int32, c_bool, c_bool),
    "vocab_type": (c_int32, c_void_p),
    "vocab_n_tokens": (c_int32, c_void_p),
    "vocab_get_text": (c_char_p, c_void_p, c_int32),
    "vocab_get_attr": (c_int32, c_void_p, c_int32),
    "vocab_is_eog": (c_bool, c_void_p, c_int32),
}


class Adapter:
    """Implements the adapter protocol of docs/protocol.md: a request calls the method of
    its `op`.
    """

    def open_library(self):
        """Load libllama, declare its C signatures, and prepare to load vocabularies only."""
        path = find_library()
        self.library = ctypes.CDLL(str(path))
        self.version = detect_version(self.library, path)
        for name, (result, *arguments) in SIGNATURES.items():
            if (function := getattr(self.library, f"llama_{name}", None)) is None:
                sys.exit(f"{path} is too old: it has no llama_{name}")
            function.restype, function.argtypes = result, arguments
        self.errors, self.model, self.vocabulary = [], None, None
        self.logger = LOGGER(self.record_log_message)
        self.library.llama_log_set(self.logger, None)
        self.parameters = self.build_vocab_only_parameters()
        self.check_parameters(path)

    def record_log_message(self, level, text, _):
        """Store error messages in `errors`. This is llama.cpp's log callback."""
        if level == LOG_ERROR:
            self.errors.append(text.decode(errors="replace").strip())

    def build_vocab_only_parameters(self):
        """Return parameters with `vocab_only` set: the first flag after a run of null pointers."""
        parameters = self.library.llama_model_default_params()
        words = parameters.words
        flags = next(
            index
            for index in range(6, len(words))
            if words[index] and not any(words[index - 4 : index])
        )
        ctypes.cast(words, POINTER(c_bool))[8 * flags] = True
        return parameters

    def check_parameters(self, path):
        """Exit unless `vocab_only` takes effect. Without it, valid files would fail to load."""
        data = b"GGUF" + struct.pack("=IQQ", 3, 0, 2)
        for key, value in (b"general.architecture", b"llama"), (b"tokenizer.ggml.model", b"none"):
            data += struct.pack(
                f"=Q{len(key)}sIQ{len(value)}s", len(key), key, 8, len(value), value
            )
        with tempfile.TemporaryDirectory() as directory:
            (file := Path(directory, "empty.gguf")).write_bytes(data)
            try:
                self.load(file)
            except ValueError as error:
                sys.exit(f"{path} fails to load a file with vocab_only set: {error}")
            self.unload()

    def hello(self, protocol):
        self.open_library()
        return {
            "name": "llama.cpp",
            "version": self.version,
            "capabilities": ["decode", "describe"],
            "layers": ["gguf"],
        }

    def unload(self):
        """Free the loaded model, and clear the logged errors."""
        if self.model:
            self.library.llama_model_free(self.model)
        self.model = self.vocabulary = None
        self.errors.clear()

    def load(self, path):
        self.unload()
        self.model = self.library.llama_model_load_from_file(os.fsencode(path), self.parameters)
        if not self.model:
            raise ValueError(self.errors[0] if self.errors else "llama.cpp logged no error message")
        self.vocabulary = self.library.llama_model_get_vocab(self.model)
        return {}

    def call_vocab_function(self, name, *arguments):
        """Call the C function `llama_<name>` with the loaded vocabulary and `arguments`."""
        if not self.vocabulary:
            raise ValueError("no GGUF file is loaded")
        return getattr(self.library, f"llama_{name}")(self.vocabulary, *arguments)

    def encode(self, text, pair, add_special_tokens):
        data = text.encode()
        # A negative result is the required buffer size.
        token_count = -self.call_vocab_function(
            "tokenize", data, len(data), None, 0, add_special_tokens, True
        )
        ids = (c_int32 * token_count)()
        self.call_vocab_function(
            "tokenize", data, len(data), ids, token_count, add_special_tokens, True
        )
        return {"ids": list(ids)}

    def decode(self, ids, skip_special_tokens):
        if not all(0 <= token_id < self.call_vocab_function("vocab_n_tokens") for token_id in ids):
            raise ValueError("a token id is out of range, which would abort llama.cpp")
        id_arguments = ((c_int32 * len(ids))(*ids), len(ids))
        flags = (False, not skip_special_tokens)
        text = ctypes.create_string_buffer(1)
        while (
            length := self.call_vocab_function(
                "detokenize", *id_arguments, text, len(text) - 1, *flags
            )
        ) < 0:
            text = ctypes.create_string_buffer(1 - length)
        return {"text": text.raw[:length].decode(errors="replace")}

    def describe(self, tokenizer_json):
        algorithm = self.call_vocab_function("vocab_type")
        ids = range(self.call_vocab_function("vocab_n_tokens") if algorithm else 0)

        def describe_token(token_id):
            text = self.call_vocab_function("vocab_get_text", token_id).decode(errors="replace")
            return {"content": text, "id": token_id}

        added = [
            describe_token(token_id)
            | {
                "special": bool(flags & (UNKNOWN | CONTROL)),
                "lstrip": bool(flags & LSTRIP),
                "rstrip": bool(flags & RSTRIP),
            }
            for token_id in ids
            if (flags := self.call_vocab_function("vocab_get_attr", token_id))
            & (UNKNOWN | CONTROL | USER_DEFINED)
        ]
        roles = {role: self.get_role_id(role) for role in ROLES}
        return {
            "class_name": ALGORITHMS[algorithm] if algorithm < len(ALGORITHMS) else "other",
            "size": len(ids),
            "roles": {f"{role}_token": describe_token(n) for role, n in roles.items() if n in ids},
            "added_tokens": added,
            "stop_ids": [
                token_id for token_id in ids if self.call_vocab_function("vocab_is_eog", token_id)
            ],
        }

    def get_role_id(self, name):
        """Return the id of the special token `name` (bos, eos, ...), or -1 if there is none."""
        function = getattr(self.library, f"llama_vocab_{name}", None)
        return function(c_void_p(self.vocabulary)) if function else -1


if __name__ == "__main__":
    os.environ["GGML_NO_BACKTRACE"] = "1"  # or an abort starts a debugger
    serve(Adapter())
