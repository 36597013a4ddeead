"""The Python side of the adapter protocol: the request loop, and the adapter of a loader.

It runs in the environment of the library under test, so it imports only the standard library.
"""

import contextlib
import copy
import functools
import inspect
import json
import os
import platform
import sys
import unicodedata
from collections.abc import Mapping
from pathlib import Path

__tracebackhide__ = True  # pytest shows the library's frames, not this module's

ENCODING_OUTPUTS = (
    *("tokens", "offsets", "type_ids", "attention_mask"),
    *("overflow", "special_tokens_mask", "word_ids"),
)
BATCH_OUTPUTS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
}
# For each capability: the method that provides it, then the parameters that the method must name.
CAPABILITY_METHODS = {
    "pairs": ("encode", "pair"),
    "length_limits": ("encode", "truncate", "pad"),
    "split_special_tokens": ("encode", "split_special_tokens"),
    "words": ("encode_words",),
    "batches": ("encode_batch",),
    "decode": ("decode",),
    "stream": ("decode_stream",),
    "token_to_id": ("token_to_id",),
    "id_to_token": ("id_to_token",),
    "vocab_size": ("vocab_size",),
    "chat": ("chat",),
    "assistant_mask": ("chat", "assistant_mask"),
    "describe": ("describe",),
}
REQUIRED_OPTIONS = ("add_special_tokens", "skip_special_tokens")
# The `switch` to report if a request sets an option that the method does not name.
OPTION_SWITCHES = {
    "pad": "batch_padding",
    "pair": "pairs",
    "pairs": "pairs",
    "prompt": "prompt",
    "variables": "variables",
}


class UnsupportedOptionError(NotImplementedError):
    """The request needs an option that the library does not have. `switch` is its protocol name."""

    def __init__(self, switch, reason):
        super().__init__(reason)
        self.switch = switch


class SlottedAdapter:
    """The base class of an adapter with the capability `slots`. Each slot is a shallow copy."""

    def __init__(self):
        self.slots = {}

    def select_slot(self, slot):
        """Return the adapter that handles the requests of `slot`."""
        if slot not in self.slots:
            self.slots[slot] = copy.copy(self)
        return self.slots[slot]


class LoaderAdapter:
    """The adapter of a loader: a function or class that takes a directory and returns a tokenizer.

    `hello` describes the last tokenizer that was loaded, or before that `loader` itself.
    """

    def __init__(self, loader):
        self.loader = loader
        self.tokenizer = None
        self.returned_outputs = []
        self.parameter_names = {}

    def hello(self, protocol):
        subject = self.loader if self.tokenizer is None else self.tokenizer
        capabilities = [
            capability
            for capability, (method, *parameters) in CAPABILITY_METHODS.items()
            if hasattr(subject, method)
            and get_parameter_names(getattr(subject, method)).issuperset(parameters)
        ]
        is_template_engine = "chat" in capabilities and not hasattr(subject, "encode")
        name, version = identify_library(self.loader, subject)
        return {
            "name": name,
            "version": version,
            "capabilities": [*getattr(subject, "outputs", self.returned_outputs), *capabilities],
            "offset_unit": getattr(subject, "offset_unit", None),
            "layers": getattr(subject, "layers", ["chat-template"] if is_template_engine else None),
        }

    def load(self, path):
        self.tokenizer, self.parameter_names = None, {}
        self.tokenizer = self.loader(Path(path))
        return {}

    def encode(self, text, **options):
        outputs = self.get_outputs(self.call_method("encode", text, **options))
        self.returned_outputs = [name for name in outputs if name != "ids"]
        return outputs

    def encode_words(self, words, **options):
        return self.get_outputs(self.call_method("encode_words", words, **options))

    def encode_batch(self, texts, **options):
        batch = self.call_method("encode_batch", texts, **options)
        if isinstance(batch, Mapping):
            return {"outputs": dict(batch)}
        if not isinstance(batch, (list, tuple)):
            return {"outputs": {"input_ids": batch}}
        rows = [self.get_outputs(encoding) for encoding in batch]
        names = {key: name for key, name in BATCH_OUTPUTS.items() if all(name in r for r in rows)}
        return {"outputs": {key: [row[name] for row in rows] for key, name in names.items()}}

    def decode(self, ids, **options):
        return {"text": self.call_method("decode", ids, **options)}

    def decode_stream(self, ids, **options):
        return {"chunks": list(self.call_method("decode_stream", ids, **options))}

    def token_to_id(self, tokens):
        return {"found": [self.tokenizer.token_to_id(token) for token in tokens]}

    def id_to_token(self, ids):
        return {"found": [self.tokenizer.id_to_token(token_id) for token_id in ids]}

    def vocab_size(self):
        size = self.tokenizer.vocab_size
        return {"size": size() if callable(size) else size}

    def chat(self, messages, **options):
        rendered = self.call_method("chat", messages, **options)
        return dict(rendered) if isinstance(rendered, Mapping) else {"text": rendered}

    def describe(self, **options):
        return self.call_method("describe", **options)

    def call_method(self, name, *inputs, **options):
        """Call the tokenizer's method `name` with `inputs`, and the `options` that it names.

        Raises UnsupportedOptionError if any other option is set.
        """
        method = getattr(self.tokenizer, name)
        if name not in self.parameter_names:
            self.parameter_names[name] = get_parameter_names(method).union(REQUIRED_OPTIONS)
        accepted = self.parameter_names[name]
        for option, value in options.items():
            if value and option not in accepted:
                reason = f"`{name}` has no parameter `{option}`"
                raise UnsupportedOptionError(OPTION_SWITCHES.get(option, ""), reason)
        return method(*inputs, **{key: value for key, value in options.items() if key in accepted})

    def get_outputs(self, encoding):
        """Return the response for `encoding`: ids, or a mapping or object with `ids` and more."""
        if isinstance(encoding, Mapping):
            get_output = encoding.get
        elif hasattr(encoding, "ids"):
            get_output = functools.partial(getattr, encoding)
        else:
            return {"ids": encoding}
        names = getattr(self.tokenizer, "outputs", ENCODING_OUTPUTS)
        values = {name: get_output(name, None) for name in names}
        outputs = {name: v for name, v in values.items() if v is not None and not callable(v)}
        return {"ids": get_output("ids", None), **outputs}


def get_parameter_names(method):
    """Return the parameter names of `method`. A native method may have no signature."""
    try:
        return set(inspect.signature(method).parameters)
    except (TypeError, ValueError):
        return set()


def identify_library(loader, tokenizer):
    """Return the name and version of the library behind `loader` and its `tokenizer`."""
    from importlib import metadata  # slow to import, and only a loader needs it

    modules = (getattr(loader, "__module__", None), type(tokenizer).__module__)
    names = [module.partition(".")[0] for module in modules if module]
    if hasattr(tokenizer, "library_name"):
        names = [tokenizer.library_name]
    for name in names:
        with contextlib.suppress(metadata.PackageNotFoundError):
            version = getattr(tokenizer, "library_version", None)
            version = version or getattr(sys.modules.get(name), "__version__", None)
            return name, str(version or metadata.version(name))
    return names[0], "unknown"


def handle_request(adapter, line):
    """Call the `adapter` method that the request `line` names in its `op`.

    Returns the reply as JSON text, and the exception that the method raised, or None.
    """
    request = json.loads(line)
    reply, op, exception = {"id": request.pop("id")}, request.pop("op"), None
    if isinstance(adapter, SlottedAdapter):
        adapter = adapter.select_slot(request.pop("slot", 0))
    try:
        reply["ok"] = getattr(adapter, op)(**request)
    except NotImplementedError as reason:
        exception, reply["unsupported"] = reason, str(reason) or repr(reason)
    except BaseException as error:  # a Rust panic is not an Exception
        exception = error
        reply.update(error=str(error) or repr(error), panic=not isinstance(error, Exception))
    if switch := getattr(exception, "switch", ""):
        reply["switch"] = switch
    if op == "hello" and exception is None:
        reply["ok"]["runtime"] = {
            "name": "python",
            "version": platform.python_version(),
            "unicode_version": unicodedata.unidata_version,
        }
    return json.dumps(reply, default=convert_to_json, check_circular=False), exception


def convert_to_json(value):
    """Return an array or tensor `value` as a list, and any other object as its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def redirect_stdout():
    """Send whatever the library prints to stderr, and return the original stdout, for replies."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return replies


def serve(adapter, replies=None):
    """Reply to each request on stdin. `replies` is the result of an earlier `redirect_stdout`."""
    replies = replies or redirect_stdout()
    for line in sys.stdin.buffer:
        print(handle_request(adapter, line)[0], file=replies, flush=True)
