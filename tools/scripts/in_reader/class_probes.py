"""Describe one transformers tokenizer class by loading small directories with it."""

import inspect
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import probe_files
from option_trees import ABSENT, STATES, Assignment, build_option_tree, to_config
from probe_files import ROLE_TOKENS, ROLES, UNKNOWN_PIECE, VOCAB

SLOTS = ("normalizer", "pre_tokenizer", "post_processor", "decoder", "model")
COMMON_BOOLEAN_OPTIONS = (
    "add_bos_token",
    "add_eos_token",
    "add_prefix_space",
    "legacy",
    "strip_accents",
)
# Arguments that tokspec follows in every class.
COMMON_OPTIONS = {
    *ROLES,
    *("additional_special_tokens", "extra_special_tokens", "vocab", "merges", "from_slow"),
    *("clean_up_tokenization_spaces", "model_max_length", "padding_side", "split_special_tokens"),
    "verbose",
}
# Some options are checked against a list, and some only have an effect together with others.
OTHER_VALUES = ("deu_Latn", "de_DE", "german", "translate", 1, 7)
NUMBER_COMMA = "1,"
FLAGS = ("single_word", "lstrip", "rstrip", "normalized")
KEEP, OTHERWISE = "$keep", "$otherwise"
Files = Mapping[str, bytes]


class ClassProbe:
    """Infers what the transformers tokenizer class `cls` does by loading test files with it."""

    def __init__(self, cls: Any, scratch: Path, charsmap: bytes) -> None:
        """Read the constructor options of `cls`. Test files are written under `scratch`."""
        self.cls = cls
        self.directory = scratch / "folder"
        self.charsmap = charsmap
        self.written: Files | None = None
        self.loaded: dict[Any, Any] = {}
        self.last_error = ""
        self.parameters = _get_parameter_defaults(cls)
        self.required_options = _get_required_options(cls)
        self.pinned_roles: dict[str, str] = {}  # for a class that needs its defaults
        self.boolean_options = sorted(
            {name for name, default in self.parameters.items() if isinstance(default, bool)}
            | set(COMMON_BOOLEAN_OPTIONS)
        )

    def load(self, files: Files, config: Mapping[str, Any], roles: bool = True) -> Any:
        """Return the tokenizer loaded from `files` and `config`, or None if the class rejects
        them.
        """
        sentinels = {"extra_ids": 2} if "extra_ids" in self.parameters else {}
        defaults: dict[str, Any] = {option: {} for option in self.required_options}
        defaults |= {"tokenizer_class": "Probe", **sentinels, **(self.role_tokens if roles else {})}
        text = json.dumps({**defaults, **config}, sort_keys=True)
        key = (text, *files.items())
        if key not in self.loaded:
            self._write(files)
            (self.directory / "tokenizer_config.json").write_text(text, encoding="utf-8")
            input_names = list(self.cls.model_input_names)
            try:
                self.loaded[key] = self.cls.from_pretrained(self.directory)
            except Exception as error:
                self.loaded[key], self.last_error = None, type(error).__name__
            self.cls.model_input_names[:] = input_names  # a constructor may add to its class's list
        return self.loaded[key]

    @property
    def role_tokens(self) -> dict[str, str]:
        """The token string that the test config sets for each of `bos_token`, `eos_token`, etc."""
        return ROLE_TOKENS | self.pinned_roles

    def _write(self, files: Files) -> None:
        """Replace the test directory's content with `files`, unless they are already there."""
        if files != self.written:
            shutil.rmtree(self.directory, ignore_errors=True)
            self.directory.mkdir()
            for name, data in files.items():
                (self.directory / name).write_bytes(data)
            self.written = files

    def is_rejected(self, files: Files, config: Mapping[str, Any]) -> bool:
        """Return whether `from_pretrained` raises on `files` with the tokenizer `config`."""
        return self.load(files, config) is None

    def build_vocabulary_files(self, algorithm: str) -> dict[str, bytes]:
        """Return the class's vocabulary files by name; SentencePiece models use `algorithm`."""
        text_files = probe_files.build_text_files()
        names = self.file_names or ["tokenizer.model"]  # which any class falls back on
        spm = probe_files.build_sentencepiece_file(algorithm, self.charsmap)
        return {name: text_files.get(name, spm) for name in names}

    @property
    def own_options(self) -> list[str]:
        """The constructor options of the class, except common, private and file parameters."""
        names = self.parameters.keys() - COMMON_OPTIONS - self.cls.vocab_files_names.keys()
        return sorted(name for name in names if name[0] != "_" and not name.endswith("_file"))

    @property
    def file_names(self) -> list[str]:
        """The names of the class's vocabulary files, without optional ones like tokenizer.json."""
        optional = (
            "tokenizer.json",
            "normalizer.json",
            "tokenizer_config.json",
            "target_vocab.json",
        )
        return [name for name in self.cls.vocab_files_names.values() if name not in optional]

    def probe_pipeline(self, files: Files, config: Mapping[str, Any]) -> dict[str, Any]:
        """Return the tokenizer.json components that the class builds from `files` and `config`.

        The vocabulary is omitted. Special token ids and the charsmap become placeholders.
        """
        tokenizer = self.load(files, config)
        state = json.loads(tokenizer.backend_tokenizer.to_str())
        model = {k: v for k, v in state["model"].items() if k not in ("vocab", "merges")}
        if model.get("unk_id") == VOCAB[UNKNOWN_PIECE]:
            model["unk_id"] = f"#{UNKNOWN_PIECE}"
        if model.get("unk_id") == VOCAB["<unk_token>"]:
            model["unk_id"] = "#<unk_token>"
        state["model"] = model
        state["post_processor"] = _name_ids(state["post_processor"], tokenizer)
        text = json.dumps({slot: state[slot] for slot in SLOTS})
        charsmap = probe_files.build_precompiled(self.charsmap)["precompiled_charsmap"]
        pipeline: dict[str, Any] = json.loads(text.replace(charsmap, "$charsmap"))
        return pipeline

    def probe_recipe(self, variants: list[Files]) -> dict[str, Any] | None:
        """Return the pipeline that the class builds and the options it rejects; None if it fails.

        `variants` are one or two sets of files. A component that differs between them comes from
        the file, and is marked `$keep`.
        """
        files = variants[0]
        if self.is_rejected(files, {}):
            return None
        values = {**STATES, "other": "text"}
        rejected = {
            option: [
                s for s in values if s != ABSENT and self.is_rejected(files, {option: values[s]})
            ]
            for option in self.boolean_options
        }
        allowed = {option: [s for s in STATES if s not in rejected[option]] for option in rejected}

        def build_pipeline(assignment: Assignment) -> dict[str, Any]:
            """Return the components built with the option states in `assignment`."""
            first, *other = (self.probe_pipeline(item, to_config(assignment)) for item in variants)
            return (
                {slot: _mark_kept(first[slot], other[0][slot]) for slot in SLOTS}
                if other
                else first
            )

        def build_with_fallback(assignment: Assignment) -> dict[str, Any]:
            """Adds the post-processor that the class falls back on, if that adds tokens."""
            pipeline = build_pipeline(assignment)
            if KEEP in (pipeline["post_processor"] or {}):
                bare = {**json.loads(files["tokenizer.json"]), "post_processor": None}
                fallback = self.probe_pipeline({"tokenizer.json": json.dumps(bare).encode()}, {})
                if '"#' in json.dumps(fallback["post_processor"]):
                    pipeline["post_processor"][OTHERWISE] = fallback["post_processor"]
            return pipeline

        no_affixes = {"add_bos_token": False, "add_eos_token": False}
        empty = dict.fromkeys(("bos_token", "eos_token", "unk_token"), "")
        free = [role for role in ROLES if role not in self.pinned_roles]
        return {
            "pipeline": build_option_tree(build_with_fallback, allowed),
            "refused_states": {option: states for option, states in rejected.items() if states},
            "required_roles": [r for r in free if self.is_rejected(files, {**no_affixes, r: None})],
            "roles_in_vocabulary": [r for r in free if self.is_rejected(files, {r: "<new>"})],
            "looks_up_roles": self.is_rejected(files, {**no_affixes, **empty, **self.pinned_roles}),
            "cleans_up_spaces": self.load(files, {}).clean_up_tokenization_spaces,
            "fixed_options": self.probe_fixed_options(files),
            **self.probe_role_flags(files),
        }

    def probe_fixed_options(self, files: Files) -> dict[str, list[Any]]:
        """Return the non-boolean options that have an effect, each with the values that have
        none.
        """

        def serialize(config: Mapping[str, Any]) -> Any:
            tokenizer = self.load(files, config)
            return None if tokenizer is None else tokenizer.backend_tokenizer.to_str()

        default_state, fixed = serialize({}), {}
        role_tokens = set(ROLE_TOKENS.values())
        built = json.loads(default_state)["post_processor"] or {}
        for option in sorted(set(self.own_options) - {"extra_ids", *self.boolean_options}):
            if any(serialize({option: value}) != default_state for value in OTHER_VALUES):
                default = json.dumps(self.parameters[option], default=str)
                tokens = map(
                    json.dumps, sorted(built.get("special_tokens", {}).keys() - role_tokens)
                )
                values = map(json.loads, dict.fromkeys(("null", default, "{}", *tokens)))
                fixed[option] = [
                    value for value in values if serialize({option: value}) == default_state
                ]
        return fixed

    def probe_unknown_id(self) -> dict[str, Any]:
        """Return the id that the class uses when its unknown token is missing from a Unigram
        file.
        """

        def get_unk_id(token: str) -> Any:
            file = json.dumps(probe_files.build_tokenizer_file("Unigram", True)).encode()
            tokenizer = self.load({"tokenizer.json": file}, {"unk_token": token})
            state = None if tokenizer is None else json.loads(tokenizer.backend_tokenizer.to_str())
            return state and state["model"]["unk_id"]

        return {
            "missing_unk_id": get_unk_id("<new>"),
            "unk_needs_zero_score": get_unk_id("b") != VOCAB["b"],
        }

    def probe_role_flags(self, files: Files) -> dict[str, Any]:
        """Return the AddedToken flags that the class gives special tokens such as `mask_token`.

        The result also says when they override the flags in `added_tokens_decoder`.
        """
        added = _get_added_tokens(self.load(files, {}))
        tokens = self.role_tokens
        flags = {role: [f for f in FLAGS if getattr(added[tokens[role]], f)] for role in ROLES}
        defaults = {role: token for role in ROLES if (token := self.parameters.get(role))}
        by_default = self.load(files, _declare_tokens(sorted(set(defaults.values()))), roles=False)
        by_default = {} if by_default is None else _get_added_tokens(by_default)
        named = self.load(files, _declare_tokens(list(tokens.values())))
        resets = named is not None and not any(
            _get_added_tokens(named)[t].single_word for t in tokens.values()
        )
        return {
            "role_flags": {role: names for role, names in flags.items() if names},
            "overriding_roles": [
                role
                for role, token in defaults.items()
                if token in by_default and not by_default[token].single_word
            ],
            "resets_special_flags": resets,
        }

    def probe_layout(self) -> dict[str, Any] | None:
        """Return the vocabulary positions and scores of a SentencePiece model's pieces."""
        # Only a Unigram vocabulary shows a token that is there twice.
        spm = probe_files.build_sentencepiece_file("Unigram", self.charsmap, (NUMBER_COMMA,))
        files = self.build_vocabulary_files("Unigram")
        tokenizer = self.load({n: spm if n.endswith(".model") else files[n] for n in files}, {})
        if tokenizer is None:
            return None
        vocab = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["vocab"]
        tokens = [t for t, _ in vocab] if isinstance(vocab, list) else sorted(vocab, key=vocab.get)
        scores = dict(reversed(vocab)) if isinstance(vocab, list) else {}
        if not {"▁", NUMBER_COMMA} <= set(tokens):
            return None
        start, tail = tokens[: tokens.index("▁")], tokens[tokens.index(NUMBER_COMMA) + 1 :]
        head = [token for token in start if token not in probe_files.CONTROL_PIECES]
        return {
            "head": head,
            "replaced": len(set(probe_files.CONTROL_PIECES) - set(start)),
            "tail": [token for token in tail if not token.startswith("<extra_id_")],
            "sentinels": "<extra_id_0>" in tail,
            "scores": {token: scores[token] for token in (*head, *tail) if scores.get(token)},
            "number_comma_penalty": scores["a"] - scores[NUMBER_COMMA] if scores else 0.0,
        }


def _get_parameter_defaults(cls: Any) -> dict[str, Any]:
    """Return the constructor defaults of `cls`, including those of its slow counterpart."""
    defaults: dict[str, Any] = {}
    for owner in filter(None, (getattr(cls, "slow_tokenizer_class", None), *cls.__mro__[::-1])):
        for name, parameter in inspect.signature(owner.__init__).parameters.items():
            if parameter.default is not parameter.empty:
                defaults[name] = parameter.default
    return defaults


def _get_required_options(cls: Any) -> list[str]:
    """Return the required parameters of `cls` other than files. The probes pass `{}` for each."""
    parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
    named = (item for item in parameters if item.kind is item.POSITIONAL_OR_KEYWORD)
    required = (item.name for item in named if item.default is item.empty)
    return [name for name in required if name not in cls.vocab_files_names]


def _get_added_tokens(tokenizer: Any) -> dict[str, Any]:
    return {token.content: token for token in tokenizer.added_tokens_decoder.values()}


def _declare_tokens(tokens: list[str]) -> dict[str, Any]:
    """Return a config whose `added_tokens_decoder` lists `tokens` as special and `single_word`."""
    entries = {
        str(VOCAB.get(token, 90 + n)): {"content": token, "single_word": True, "special": True}
        for n, token in enumerate(tokens)
    }
    return {"added_tokens_decoder": entries}


def _mark_kept(first: Any, second: Any) -> Any:
    """Return `first`, or `KEEP` with the overwritten options if the class keeps the file's
    component.
    """
    if first == second:
        return first
    overwritten = {key: value for key, value in first.items() if second.get(key) == value}
    patchable = first["type"] in ("BertNormalizer", "ByteLevel")
    return {KEEP: overwritten} if patchable and len(overwritten) > 1 else {KEEP: {}}


def _name_ids(processor: Any, tokenizer: Any) -> Any:
    """Replace the special token ids in the post-processor `processor` by `#TOKEN` placeholders."""

    def name_id(token: str, number: int) -> str | int:
        if tokenizer.convert_tokens_to_ids(token) == number:
            return f"#{token}"
        other = tokenizer.backend_tokenizer.id_to_token(number)
        return (
            f"#{other}" if other in (*ROLE_TOKENS.values(), *probe_files.LITERALS, None) else number
        )

    for special in (processor or {}).get("special_tokens", {}).values():
        special["ids"] = list(map(name_id, special["tokens"], special["ids"]))
    for key in {"sep", "cls"} & (processor or {}).keys():
        processor[key][1] = name_id(*processor[key])
    return processor
