"""Probe the behaviour of a llama.cpp build with small GGUF files."""

import ctypes
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from scripts.support.gguf_files.splits import SPLIT_TEXTS, build_split_vocabulary
from scripts.support.gguf_files.writing import (
    ALPHABET,
    Keys,
    build_keys,
    build_vocabulary_keys,
    create_value,
    write_gguf,
)
from scripts.support.loading import load_gguf
from tokspec.engines.engine import (
    Engine,
)
from tokspec.engines.protocol import DescribeResponse, Failure, Ok
from tokspec.engines.requests import (
    Decode,
    Describe,
    Encode,
    Request,
    ResponseT,
)
from tokspec.engines.session import EngineSession
from tokspec.files.gguf import VALUE_TYPES, Tensor, ValueType
from tokspec.readers.llama_cpp.builds import (
    GgufDefect,
    GgufModelTraits,
    NameEffect,
    PreTokenizerTraits,
    StopTokenExemption,
    TokenTextEffect,
)
from tokspec.tokenizer.byte_alphabet import format_byte_token, to_byte_level
from tokspec.tokenizer.gguf_vocabulary import ARCHITECTURE, CHARSMAP, ID_KEYS, NAME, PRE, TokenType

_BYTE_TOKENS = [format_byte_token(byte) for byte in range(256)]
_FIRST_ADDED = len(ALPHABET)
_TENSOR_CODES = range(64)
_CHARSMAP = [0, 4, 0, 0, *[0] * 1025]  # an empty trie of 1,024 bytes, and one empty string


class Prober:
    """Measures a llama.cpp build by loading generated GGUF files in its adapter `session`."""

    def __init__(self, session: EngineSession, scratch: Path) -> None:
        self._session = session
        self._loaded: Engine | Failure = Failure("error", "no file is loaded")
        self._file = scratch / "probe.gguf"

    def try_load(self, keys: Keys, tensors: Sequence[Tensor] = (), weights: int = 0) -> bool:
        """Write a GGUF file with `keys` and `tensors`, and return whether llama.cpp loads it."""
        self._loaded = load_gguf(self._session, write_gguf(self._file, keys, tensors, weights))
        return isinstance(self._loaded, Engine)

    def _send_request(self, request: Request[ResponseT]) -> Ok[ResponseT] | Failure:
        """Query the last file given to `try_load`. If it was rejected, return that failure."""
        if isinstance(self._loaded, Failure):
            return self._loaded
        return self._loaded.send_request(request)

    def describe(self, keys: Keys) -> DescribeResponse | None:
        """Load a GGUF file with `keys`; return its tokenizer settings, or None on failure."""
        reply = self._send_request(Describe()) if self.try_load(keys) else None
        return reply.value if isinstance(reply, Ok) else None

    def _encode(self, text: str, add_special_tokens: bool = False) -> list[int]:
        """Return the token ids of `text` under the last loaded file, or [] on failure."""
        reply = self._send_request(Encode(text, add_special_tokens=add_special_tokens))
        return reply.value.ids if isinstance(reply, Ok) else []

    def probe_tensor_types(self, library: Path) -> dict[int, tuple[int, int]]:
        """Return the elements and bytes per block of each loadable tensor type, by type code."""
        ggml = ctypes.CDLL(str(library))
        return {
            code: (ggml.ggml_blck_size(code), ggml.ggml_type_size(code))
            for code in _TENSOR_CODES
            if self.try_load(build_vocabulary_keys(), [Tensor("t", (1024,), code, 0)], weights=8192)
        }

    def probe_key_types(self, key: str) -> list[str] | None:
        """Return the value types with which `key` loads, or None if it loads with all of them."""
        base = build_vocabulary_keys(model="t5" if key == CHARSMAP else "gpt2")
        loading = []
        names = [f"{k}{end}" for k in VALUE_TYPES if k is not ValueType.ARRAY for end in ("", "[]")]
        for name in names:
            if key in base and base[key].type_name == name:
                loading.append(name)
                continue
            scalar: Any = "x" if name.startswith("string") else 1
            array = _CHARSMAP if key == CHARSMAP and scalar == 1 else [scalar] * _FIRST_ADDED
            if self.try_load(
                base | {key: create_value(name, array if name.endswith("[]") else scalar)}
            ):
                loading.append(name)
        return None if loading == names else loading

    def probe_rejected_defects(self) -> list[GgufDefect]:
        """Return the metadata defects, such as a repeated token, that fail the load."""
        keys_by_defect: dict[GgufDefect, Keys] = {
            "empty-key": build_vocabulary_keys() | {"": create_value("u32", 1)},
            "repeated-token": build_vocabulary_keys(["a"]),
            "short-scores": build_vocabulary_keys(scores=[0.0] * 255),
            "short-types": build_vocabulary_keys(token_type=[1] * 255),
            "default-id-out-of-range": build_vocabulary_keys(base=ALPHABET[:5]),
            "empty-charsmap": build_vocabulary_keys(
                model="t5", precompiled_charsmap=create_value("u8[]", [])
            ),
            "bad-charsmap": build_vocabulary_keys(
                model="t5", precompiled_charsmap=create_value("u8[]", [9] * 8)
            ),
        }
        return [defect for defect, keys in keys_by_defect.items() if not self.try_load(keys)]

    def probe_model(self, name: str) -> GgufModelTraits | None:
        """Return the behaviour of `tokenizer.ggml.model` = `name`, or None if it is rejected."""

        def build_model_keys(**overrides: Any) -> Keys:
            base = [*ALPHABET, "▁", "▁a"]
            return build_vocabulary_keys(
                _BYTE_TOKENS, TokenType.BYTE if has_bytes else 1, base, **overrides
            ) | (build_keys({"model": name}))

        has_bytes = False
        if not self.try_load(build_model_keys()):
            has_bytes = True
        if (description := self.describe(build_model_keys())) is None:
            return None
        if description.class_name == "none":
            return GgufModelTraits("none")
        defaults = {role.removesuffix("_token"): t.id or 0 for role, t in description.roles.items()}
        if description.class_name in ("UGM", "WPM"):  # the API does not expose the unknown token
            defaults["unk"] = self._encode("ꙮ")[-1]
        adds_space = description.class_name != "WPM" and self._encode("a")[0] >= _FIRST_ADDED
        roles = {20: "bos", 21: "eos", 22: "sep"}
        role_ids = {ID_KEYS[role][0]: number for number, role in roles.items()}
        self.try_load(build_model_keys(**role_ids))
        affix_roles = [roles[number] for number in self._encode("", True)]
        self.try_load(
            build_model_keys(
                **role_ids, add_bos_token=False, add_eos_token=False, add_sep_token=False
            )
        )
        return GgufModelTraits(
            description.class_name,
            defaults,
            first="bos" if "bos" in affix_roles else None,
            last=next((role for role in affix_roles if role != "bos"), None),
            always_frames=bool(self._encode("", True)),
            adds_space=adds_space,
            needs_merges=not self.try_load(build_model_keys(merges=None)),
            needs_byte_tokens=has_bytes,
            reads_pre=not self.try_load(build_model_keys(pre="no such name")),
        )

    def probe_pre(self, name: str, splittings: list[list[str]]) -> PreTokenizerTraits | None:
        """Return the behaviour of the pre-tokenizer `name`, appending a new splitting to
        `splittings`.
        """
        base = [*ALPHABET, "ab"]
        if (description := self.describe(build_vocabulary_keys(base=base, pre=name))) is None:
            return None
        ignores_merges = self._encode("ab") == [_FIRST_ADDED]
        decoded = self._send_request(
            Decode([base.index(letter) for letter in to_byte_level("a !")])
        )
        is_byte_level = self._encode("é") == [base.index(letter) for letter in to_byte_level("é")]
        self.try_load(build_vocabulary_keys(pre=name, bos_token_id=20))
        adds_bos = bool(self._encode("", True))
        self.try_load(build_vocabulary_keys(pre=name, bos_token_id=20, add_bos_token=False))
        always_adds_bos = bool(self._encode("", True))
        if is_byte_level and (splitting := self._probe_splitting(name)) not in splittings:
            splittings.append(splitting)
        return PreTokenizerTraits(
            splittings.index(splitting) if is_byte_level else None,
            adds_bos=adds_bos,
            always_adds_bos=always_adds_bos,
            has_default_bos="bos_token" in description.roles,
            ignores_merges=ignores_merges,
            cleans_spaces=isinstance(decoded, Ok) and decoded.value.text == "a!",
            needs_merges=not self.try_load(build_vocabulary_keys(pre=name, merges=None)),
        )

    def _probe_splitting(self, pre: str) -> list[str]:
        """Return the byte lengths of the pieces into which `pre` splits each of `SPLIT_TEXTS`."""
        tokens, keys = build_split_vocabulary()
        self.try_load(keys | build_keys({"pre": pre}))
        return [" ".join(str(len(tokens[n])) for n in self._encode(text)) for text in SPLIT_TEXTS]

    def probe_token_string(self, text: str) -> TokenTextEffect | None:
        """Return the role and stop status that llama.cpp infers from a token's `text`, or None."""
        description = self.describe(build_vocabulary_keys([text], TokenType.NORMAL))
        if description is None or not description.added_tokens:
            return None
        roles = (
            r.removesuffix("_token") for r, t in description.roles.items() if t.id == _FIRST_ADDED
        )
        every_role = {keys[0]: 20 for keys in ID_KEYS.values()}
        return TokenTextEffect(
            next(roles, None), stops=text in self._find_stop_tokens([text], **every_role)
        )

    def _find_stop_tokens(self, added: Sequence[str], **overrides: Any) -> set[str]:
        """Return the tokens of `added` that end generation in a file with the keys `overrides`."""
        description = self.describe(build_vocabulary_keys(added, TokenType.NORMAL, **overrides))
        stop_ids = (description.stop_ids or ()) if description else ()
        return {added[n - _FIRST_ADDED] for n in stop_ids if n >= _FIRST_ADDED}

    def probe_stop_roles(self) -> list[str]:
        """Return the special token roles, such as `eos`, whose token ends generation."""
        return [
            r
            for r, keys in ID_KEYS.items()
            if self._find_stop_tokens(["xx"], **{keys[0]: _FIRST_ADDED})
        ]

    def iter_stop_exceptions(self, stopping: list[str]) -> Iterator[StopTokenExemption]:
        """Yield each token of `stopping` with a minimal set of others that disables it."""
        for token in sorted(set(stopping) - self._find_stop_tokens(stopping)):
            others = [other for other in stopping if other != token]
            minimal_sets: list[set[str]] = []
            for companions in (*combinations(others, 1), *combinations(others, 2)):
                is_new = not any(smaller <= set(companions) for smaller in minimal_sets)
                if is_new and token not in self._find_stop_tokens([token, *companions]):
                    minimal_sets.append(set(companions))
                    is_matched = self._encode(token) == [_FIRST_ADDED]
                    yield StopTokenExemption(token, list(companions), is_matched)

    def probe_name_effects(
        self, texts: list[str], pres: list[str], models: list[str]
    ) -> list[NameEffect]:
        """Return the effects of names on added tokens. `texts` are tested as tokens and model
        names.
        """
        tokens = [text for text in texts if text[0] in "<["]
        candidates = [
            (PRE, pres),
            (ARCHITECTURE, models),
            (NAME, [t for t in texts if t.islower()]),
        ]
        effects = []
        for key, part in ((key, part) for key, parts in candidates for part in parts):
            description = self.describe(
                build_vocabulary_keys(tokens) | (named := build_keys({key: part}))
            )
            added = description.added_tokens if description else []
            if not any(token.lstrip or token.rstrip for token in added):
                continue
            without = (
                (t, build_vocabulary_keys([o for o in tokens if o != t]) | named) for t in tokens
            )
            unstripped = [token.content for token in added if not token.rstrip]
            effects.append(
                NameEffect(
                    key,
                    part,
                    needs=[token for token, keys in without if not self.try_load(keys)],
                    lstrip=[token.content for token in added if token.lstrip],
                    rstrip_all_but=unstripped if len(unstripped) < len(added) else None,
                )
            )
        return effects
