"""Hugging Face transformers 4.x and 5.x; with --slow, the Python classes of 4.x."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path, PurePath
from types import SimpleNamespace

os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
    OPENBLAS_NUM_THREADS="1",  # or importing numpy starts a busy-waiting thread for each core
    TOKENIZERS_PARALLELISM="false",
    TRANSFORMERS_VERBOSITY="error",
)

sys.path.append(str(Path(__file__).parents[1]))
from adapter_support import SlottedAdapter, serve
from transformers_startup import import_transformers

transformers = import_transformers()
AutoTokenizer = transformers.AutoTokenizer

SLOW = "--slow" in sys.argv
MAX_PADDING, NO_LIMIT_ABOVE = 10**6, 10**20
RELEASE = tuple(int(part) for part in transformers.__version__.split(".")[:2])
IS_TEMPLATE_ENGINE = not SLOW and RELEASE >= (4, 45)
TEMPLATE_FILE = "chat_template.jinja"
NEUTRAL_NAME = "folder"  # transformers guesses a class from words in the path
CODE_AND_WEIGHTS = (".py", ".pkl", ".pickle", ".bin", ".pt", ".pth", ".ckpt", ".h5", ".msgpack")
# Bloom's and Cohere's classes copy these by pickling them in memory.
PICKLED_IN_MEMORY = ("tokenizers.pre_tokenizers", "tokenizers.decoders")
SETTINGS = (
    "model_input_names",
    "model_max_length",
    "padding_side",
    "truncation_side",
    "clean_up_tokenization_spaces",
)


def link_directory(target, link):
    """Create `link` as a symbolic link (a junction on Windows) to the directory `target`."""
    if sys.platform == "win32":  # a junction, unlike a symbolic link, needs no privilege
        import _winapi

        _winapi.CreateJunction(target, link)
    else:
        Path(link).symlink_to(target)


def to_relative_path(name):
    """Return `name` if it is a valid link path, or else a relative path with its components."""
    path = PurePath(name)
    components = [part for part in path.parts if part not in (path.anchor, "..")]
    if components and tuple(components) == path.parts:
        return name
    return "/".join([".", *(components or [NEUTRAL_NAME])])


def iter_external_files(directory):
    """Yield the files outside `directory` that its configs name. Native code would open them."""
    for name in ("tokenizer_config.json", "special_tokens_map.json"):
        try:
            config = dict(json.loads((directory / name).read_bytes()))
        except (OSError, ValueError, TypeError, RecursionError):
            continue  # the library reports the error
        config.pop("special_tokens_map_file", None)  # often saved, and never followed
        for value in config.values():
            for text in value if isinstance(value, list) else [value]:
                if isinstance(text, str) and is_file_outside(text, directory):
                    yield text


def is_file_outside(text, directory):
    """Return whether `text`, read as a path, names an existing file outside `directory`."""
    return any(
        os.path.exists(path)  # noqa: PTH110  (unlike Path.exists, it never raises)
        and not path.is_dir()
        and directory.resolve() not in (path.parent.resolve() / path.name).parents
        for path in (Path(text), directory / text)
    )


class AuditGuard:
    """An audit hook. Some classes ignore trust_remote_code=False and HF_HUB_OFFLINE."""

    def __init__(self, scratch):
        self.scratch = scratch
        self.block_reason = None  # kept, because the library wraps errors in its own

    def __call__(self, event, arguments):
        """Raise on network access, a prompt, unpickling, or opening a model's code or weights."""
        if event in ("socket.connect", "socket.getaddrinfo"):
            self.block_action("use the network")
        elif event == "builtins.input":  # it prompts whether to trust the directory
            self.block_action("run custom code")
        elif event == "pickle.find_class":
            if arguments[0] not in PICKLED_IN_MEMORY or "." in arguments[1]:
                self.block_action("load a pickle")
        elif event == "open" and str(arguments[0]).endswith(CODE_AND_WEIGHTS):
            path = Path(str(arguments[0])).absolute()
            if self.scratch in path.parents:
                self.block_action(f"open {path.name}, which may contain code")

    def block_action(self, action):
        """Record that transformers attempted `action`, and raise PermissionError."""
        self.block_reason = f"transformers tried to {action}; tokspec blocked that"
        raise PermissionError(self.block_reason)


class NoSlowClassError(NotImplementedError):
    switch = "generic_class"


def has_only_tokenizer_file(directory):
    """Return whether `directory` has a tokenizer.json but no `vocab.*` or `*.model` file."""
    vocabularies = [*directory.glob("vocab.*"), *directory.glob("*.model")]
    return (directory / "tokenizer.json").exists() and not vocabularies


@contextlib.contextmanager
def simulate_hub(tags):
    """Make a tokenizer class treat its files as those of a hub repository with `tags`."""
    from unittest import mock

    base = transformers.PreTrainedTokenizerBase
    build = base._from_pretrained.__func__
    info = SimpleNamespace(tags=tags)

    def build_as_remote(cls, *arguments, **options):
        """Build the tokenizer from its resolved files. Offline mode would count as local."""
        with contextlib.ExitStack() as stack:
            for name in ("tokenization_utils_base", "tokenization_utils_tokenizers"):
                module = sys.modules.get(f"transformers.{name}")
                if hasattr(module, "is_offline_mode"):
                    online = mock.patch.object(module, "is_offline_mode", return_value=False)
                    stack.enter_context(online)
            remote = {"_is_local": False} if "_is_local" in options else {}
            return build(cls, *arguments, **options | remote)

    with (
        mock.patch.object(base, "_from_pretrained", classmethod(build_as_remote)),
        mock.patch("huggingface_hub.model_info", return_value=info),
        mock.patch("huggingface_hub.HfApi.model_info", return_value=info),
    ):
        yield


def get_tokenizer_class(class_name):
    """Return the tokenizer class that transformers exports as `class_name`, which is untrusted."""
    cls = getattr(transformers, class_name)
    bases = (transformers.PreTrainedTokenizerBase, AutoTokenizer)
    if not (isinstance(cls, type) and issubclass(cls, bases)):
        raise TypeError(f"{class_name} is not a tokenizer class")
    return cls


def render_template(source, /, **variables):
    """Render `source` in transformers' Jinja environment.

    No public function does only that: those of version 5 first rewrite the messages.
    """
    from transformers.utils.chat_template_utils import _compile_jinja_template

    return _compile_jinja_template(source).render({"documents": None, **variables})


class Adapter(SlottedAdapter):
    """Implements the adapter protocol of docs/protocol.md: a request calls the method of
    its `op`.
    """

    def __init__(self):
        """Create a temporary directory for links to models, and install the audit hook."""
        super().__init__()
        self.initial_directory = Path.cwd()
        self.scratch = tempfile.TemporaryDirectory()
        self.links = Path(self.scratch.name).resolve() / "links"
        self.links.mkdir()
        self.guard = AuditGuard(self.links)
        sys.addaudithook(self.guard)

    def select_slot(self, slot):
        """Change to the working directory of `slot`, where its tokenizer's paths are valid."""
        adapter = super().select_slot(slot)
        adapter.links = self.links / str(slot)
        with contextlib.suppress(FileNotFoundError):  # its first `load` creates it
            os.chdir(adapter.links)
        return adapter

    def hello(self, protocol):
        if SLOW and not transformers.__version__.startswith("4."):
            raise NotImplementedError("only transformers 4.x has slow classes")
        capabilities = ["tokens", "type_ids", "attention_mask", "pairs", "decode", "length_limits"]
        capabilities += ["names", "describe", "batches", "decode_each", "stream", "words"]
        capabilities += ["special_tokens_mask", "token_to_id", "id_to_token", "vocab_size"]
        capabilities += ["round_trips", "windows", "load_options", "slots", "hub_tags"]
        capabilities += ["split_special_tokens"] * (RELEASE >= (4, 42))
        capabilities += [] if SLOW else ["word_ids", *["assistant_mask"] * (RELEASE >= (4, 43))]
        has_chat = hasattr(transformers.PreTrainedTokenizerBase, "apply_chat_template")  # from 4.34
        return {
            "name": "transformers-slow" if SLOW else "transformers",
            "version": transformers.__version__,
            "capabilities": [*capabilities, *(["chat"] if has_chat else [])],
            "layers": ["folder", *["chat-template"] * IS_TEMPLATE_ENGINE],
        }

    def load(self, path, name=None, class_name=None, arguments=None, hub_tags=None):
        """Load the directory `path` with AutoTokenizer or `class_name`, through a link `name`.

        A directory with only a template and no `name` is of the chat-template layer. A user's
        directory has a `name`, so AutoTokenizer decides whether that loads.
        """
        self.tokenizer = self.template = self.guard.block_reason = None
        directory = self.initial_directory / path
        has_only_template = [file.name for file in directory.glob("*")] == [TEMPLATE_FILE]
        if IS_TEMPLATE_ENGINE and has_only_template and name is None:
            self.template = (directory / TEMPLATE_FILE).read_text(encoding="utf-8")
            return {}
        name = name or NEUTRAL_NAME
        link = self.create_link(to_relative_path(name), directory)
        for external_file in iter_external_files(Path(link)):
            raise NotImplementedError(
                f"a config names {external_file}, a file outside the model directory"
            )
        options = {**(arguments or {}), **({"use_fast": False} if SLOW else {})}
        try:
            loader = get_tokenizer_class(class_name) if class_name else AutoTokenizer
            with contextlib.nullcontext() if hub_tags is None else simulate_hub(hub_tags):
                tokenizer = loader.from_pretrained(link, trust_remote_code=False, **options)
        except Exception as error:
            if "trust_remote_code" in str(error):
                raise NotImplementedError(
                    "the tokenizer needs custom code, which tokspec never runs"
                ) from error
            if self.guard.block_reason:
                raise NotImplementedError(self.guard.block_reason) from error
            if SLOW and has_only_tokenizer_file(Path(link)):
                error.switch = "tokenizer_json"
            if name == NEUTRAL_NAME:
                raise
            # Include the type, because the message of a KeyError alone is unclear.
            raise RuntimeError(f"{type(error).__name__}: {error}".replace(link, name)) from error
        if SLOW and tokenizer.is_fast:
            raise NoSlowClassError("this folder's class has no slow implementation")
        self.tokenizer = tokenizer
        return {}

    def create_link(self, link, directory):
        """Change to a working directory that contains only `link`, which points to `directory`."""
        os.chdir(self.scratch.name)
        if self.links.exists():
            shutil.rmtree(self.links)  # removes the previous link, not its target
        (self.links / link).parent.mkdir(parents=True)
        os.chdir(self.links)
        link_directory(str(directory), str(Path(link)))
        return link

    def describe(self, tokenizer_json):
        tokenizer = self.tokenizer
        roles = dict(tokenizer.special_tokens_map)
        roles.pop("additional_special_tokens", None)
        templates = getattr(tokenizer, "chat_template", None) or {}
        backend = getattr(tokenizer, "backend_tokenizer", None)
        flags = ("special", "normalized", "lstrip", "rstrip", "single_word")
        added = getattr(tokenizer, "added_tokens_decoder", {})  # 4.30's fast classes have none
        return {
            "class_name": type(tokenizer).__name__,
            "size": len(tokenizer),
            "roles": {role: self.describe_token(token) for role, token in roles.items()},
            "special_tokens": [
                self.describe_token(token) for token in tokenizer.all_special_tokens
            ],
            "added_tokens": [
                {"id": token_id, "content": str(token)}
                | {flag: getattr(token, flag) for flag in flags if hasattr(token, flag)}
                for token_id, token in sorted(added.items())
            ],
            "chat_templates": templates if isinstance(templates, dict) else {"default": templates},
            "tokenizer_json": backend.to_str() if tokenizer_json and backend is not None else None,
            **{name: getattr(tokenizer, name, None) for name in SETTINGS},
        }

    def describe_token(self, token):
        """Return the text of `token` and its id in the loaded tokenizer."""
        return {"content": str(token), "id": self.tokenizer.convert_tokens_to_ids(str(token))}

    def encode(self, text, pair, add_special_tokens, truncate=False, pad=False, **extra_options):
        limit = self.tokenizer.model_max_length
        if pad and isinstance(limit, int) and MAX_PADDING < limit <= NO_LIMIT_ABOVE:
            raise NotImplementedError(f"padding to over {MAX_PADDING:,} tokens is not tested")
        options = {
            "add_special_tokens": add_special_tokens,
            "truncation": truncate,
            "padding": "max_length" if pad else False,
            **extra_options,
        }
        try:
            encoding = self.tokenizer(text, pair, return_special_tokens_mask=True, **options)
        except Exception:  # a class that cannot make the mask may still give ids
            encoding = self.tokenizer(text, pair, **options)
        ids = encoding["input_ids"]
        return {
            "ids": ids,
            "tokens": None if None in ids else self.tokenizer.convert_ids_to_tokens(ids),
            "type_ids": encoding.get("token_type_ids"),
            "attention_mask": encoding.get("attention_mask"),
            "special_tokens_mask": encoding.get("special_tokens_mask"),
            "word_ids": encoding.word_ids() if getattr(encoding, "is_fast", False) else None,
        }

    def encode_words(self, words, pair, add_special_tokens):
        return self.encode(words, pair, add_special_tokens, is_split_into_words=True)

    def encode_windows(self, text, pair, max_length, stride):
        is_fast, truncates = self.tokenizer.is_fast, max_length is not None
        encoding = self.tokenizer(
            text,
            pair,
            truncation=truncates and ("longest_first" if pair is None else "only_second"),
            max_length=max_length,
            stride=stride,
            return_overflowing_tokens=truncates,
            return_offsets_mapping=is_fast,
        )
        ids = encoding["input_ids"]
        if not is_fast:  # a Python class returns all the removed ids as one list
            overflow = encoding.get("overflowing_tokens")
            return {"ids": [ids, overflow] if overflow else [ids]}
        offsets = encoding["offset_mapping"]
        return (
            {"ids": ids, "offsets": offsets} if truncates else {"ids": [ids], "offsets": [offsets]}
        )

    def token_to_id(self, tokens):
        return {"found": self.tokenizer.convert_tokens_to_ids(tokens)}

    def id_to_token(self, ids):
        return {"found": self.tokenizer.convert_ids_to_tokens(ids)}

    def vocab_size(self):
        return {"size": len(self.tokenizer)}

    def decode(self, ids, skip_special_tokens):
        return {"text": self.tokenizer.decode(ids, skip_special_tokens=skip_special_tokens)}

    def decode_stream(self, ids, prompt, skip_special_tokens):
        if prompt:
            raise NotImplementedError("TextStreamer does not decode after a prompt")
        import numpy  # not at the top, where its absence would hide that of transformers

        chunks = []
        stream = transformers.TextStreamer(self.tokenizer, skip_special_tokens=skip_special_tokens)
        stream.on_finalized_text = lambda text, stream_end=False: chunks.append(text)
        for token_id in ids:
            stream.put(numpy.array([token_id]))
        stream.end()
        return {"chunks": chunks}

    def encode_batch(self, texts, pairs, add_special_tokens, pad, truncate, max_length, as_targets):
        names = ("text_target", "text_pair_target") if as_targets else ("text", "text_pair")
        outputs = self.tokenizer(
            **{names[0]: texts, names[1]: pairs},
            add_special_tokens=add_special_tokens,
            padding=pad,
            truncation=truncate,
            max_length=max_length,
        )
        return {"outputs": dict(outputs)}

    def round_trips(self, texts, unknown_ids):
        """Encode and decode `texts`.

        Each result holds the token count, the count of `unknown_ids`, a hash of the ids, and the
        decoded text if it differs.
        """
        rows, results = self.tokenizer(texts, add_special_tokens=False)["input_ids"], []
        for index, row in enumerate(rows):
            known = [token_id for token_id in row if token_id not in unknown_ids]
            decoded_text = self.decode(known, False)["text"]
            changed = None if decoded_text == texts[index] else decoded_text
            results.append([len(row), len(row) - len(known), hash(tuple(row)), changed])
        return {"trips": results}

    def decode_each(self, ids, skip_special_tokens):
        return {"texts": [self.decode([token_id], skip_special_tokens)["text"] for token_id in ids]}

    def chat(self, messages, tools, add_generation_prompt, variables, assistant_mask=False):
        options = {"tools": tools, "add_generation_prompt": add_generation_prompt, **variables}
        if self.template is not None:
            return {"text": render_template(self.template, messages=messages, **options)}
        render = self.tokenizer.apply_chat_template
        rendered = {
            "text": render(messages, tokenize=False, **options),
            "ids": render(messages, tokenize=True, return_dict=False, **options),
        }
        if assistant_mask:
            options.update(tokenize=True, return_dict=True, return_assistant_tokens_mask=True)
            rendered["assistant_mask"] = render(messages, **options)["assistant_masks"]
        return rendered


if __name__ == "__main__":
    serve(Adapter())
