"""Predict whether a build loads a GGUF vocabulary, and with which settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tokspec.files.cache import cached
from tokspec.files.targets import GgufFile, Target
from tokspec.readers.llama_cpp.builds import (
    Build,
    GgufModelTraits,
    PreTokenizerTraits,
    StopTokenExemption,
    load_build,
)
from tokspec.readers.llama_cpp.load_issues import (
    GgufLoadIssue,
    find_name_effect,
    get_loaded_tokens,
    iter_file_issues,
    iter_vocabulary_issues,
)
from tokspec.tokenizer import gguf_vocabulary as g
from tokspec.tokenizer.gguf_vocabulary import GgufVocabulary, TokenType

GENERIC_PRE = "default"  # also what a file without the key gets


@dataclass(frozen=True, eq=False)
class GgufLoadSuccess:
    vocabulary: GgufVocabulary
    build: Build
    model: GgufModelTraits

    @property
    def tokens(self) -> Sequence[str]:
        return get_loaded_tokens(self.vocabulary)[0]

    @property
    def ids(self) -> Mapping[str, int]:
        return get_loaded_tokens(self.vocabulary)[1]

    @property
    def pre(self) -> PreTokenizerTraits | None:
        """The pre-tokenizer's traits, or None if the model uses none or its name is unknown."""
        declared = self.vocabulary.pre or GENERIC_PRE
        name = declared if self.model.reads_pre else self.vocabulary.model or ""  # as Gemma 4 does
        return self.build.pres.get(name) if self.model.algorithm == "BPE" else None

    @cached_property
    def explicit_roles(self) -> dict[str, int]:
        """The token id of each role that a metadata key sets."""
        declared = ((role, self.vocabulary.get_declared_id(role)) for role in g.ID_KEYS)
        return {role: entry[1] for role, entry in declared if entry and entry[1] < len(self.tokens)}

    @cached_property
    def roles(self) -> dict[str, int]:
        """The token id of each role. If several tokens match, the library's choice is arbitrary."""
        roles = {r: n for r, n in self.model.default_ids.items() if n < len(self.tokens)}
        if self.pre and not self.pre.has_default_bos:
            roles.pop("bos", None)
        for text, effect in self.build.spellings.items():
            if effect.role and text in self.ids:
                roles.setdefault(effect.role, self.ids[text])
        return roles | self.explicit_roles

    @property
    def first_role(self) -> str | None:
        """The role of the token that is prepended to every text, or None."""
        if self.model.always_frames or (self.pre and self.pre.always_adds_bos):
            return "bos"
        default = self.pre.adds_bos if self.pre else self.model.first is not None
        return "bos" if self._get_flag(g.ADD_BOS, default) else None

    @property
    def last_role(self) -> str | None:
        """The role, such as `eos`, of the token that is appended to every text, or None."""
        if self.model.always_frames and self.model.last:
            return self.model.last
        return "eos" if self._get_flag(g.ADD_EOS, self.model.last is not None) else None

    @property
    def adds_space(self) -> bool:
        """Whether llama.cpp prepends a space to the text before tokenizing it."""
        return self.model.algorithm in ("SPM", "UGM") and self._get_flag(
            g.ADD_SPACE, self.model.adds_space
        )

    @cached_property
    def stop_ids(self) -> frozenset[int]:
        """The tokens that end generation."""
        by_role = (self.roles.get(role) for role in self.build.stopping_roles)
        by_text = (self.ids.get(t) for t, effect in self.build.spellings.items() if effect.stops)
        exempt = (self.ids[exception.token] for exception in self._stop_token_exemptions)
        return frozenset(n for n in (*by_role, *by_text) if n is not None).difference(exempt)

    @cached_property
    def matched_tokens(self) -> dict[str, int]:
        """The tokens that are matched as a unit when special tokens are parsed."""
        typed = (n for kind in g.MATCHED_WHOLE for n in self.vocabulary.get_ids_of_type(kind))
        matched = {self.tokens[number]: number for number in sorted(typed)}
        for text, effect in self.build.spellings.items():
            is_overridden = effect.role in self.explicit_roles and not effect.stops
            if text in self.ids and not is_overridden:
                matched[text] = self.ids[text]
        for exception in self._stop_token_exemptions:
            if not exception.is_matched:
                matched.pop(exception.token, None)
        return matched

    def get_strip_flags(self, token: str) -> set[str]:
        """Return which of lstrip and rstrip `token` has."""
        effect = find_name_effect(self.vocabulary, self.build)
        if effect is None or token not in self.matched_tokens:
            return set()
        exempt = effect.rstrip_all_but
        flags = {"lstrip": token in effect.lstrip, "rstrip": exempt and token not in exempt}
        return set(filter(flags.get, flags))

    def get_token_type(self, token_id: int) -> int:
        """Return the stored type of `token_id`, unless the token's text overrides it."""
        stored_type = self.vocabulary.types[token_id]
        is_matched = self.tokens[token_id] in self.matched_tokens
        if is_matched == (stored_type in g.MATCHED_WHOLE):
            return stored_type
        return TokenType.CONTROL if is_matched else TokenType.NORMAL

    @property
    def _stop_token_exemptions(self) -> list[StopTokenExemption]:
        """The tokens of this vocabulary that the build removes from its stop tokens."""
        exceptions = self.build.stop_exceptions
        return [e for e in exceptions if all(t in self.ids for t in (e.token, *e.required_tokens))]

    def _get_flag(self, key: str, default: bool) -> bool:
        """Return the boolean GGUF metadata value `key`, or `default` if it is not set."""
        declared = self.vocabulary.get_bool(key)
        return default if declared is None else declared


@dataclass(frozen=True)
class GgufLoadOutcome:
    """With `issues`, `success` is the result after fixing them, if that is known."""

    issues: tuple[GgufLoadIssue, ...]
    success: GgufLoadSuccess | None


@cached()
def get_gguf_vocabulary(target: Target) -> GgufVocabulary:
    assert isinstance(target, GgufFile)
    return GgufVocabulary(target.gguf.header)


@cached()
def predict_gguf_load(target: Target, reader: str) -> GgufLoadOutcome:
    """Predict the load errors and tokenizer of `target` in the llama.cpp build `reader`."""
    assert isinstance(target, GgufFile)
    build, vocabulary = load_build(reader), get_gguf_vocabulary(target)
    issues = tuple(iter_file_issues(target.gguf, build))
    if vocabulary.header.problem or vocabulary.is_later_shard:
        return GgufLoadOutcome(issues, None)
    model = build.models.get(vocabulary.model or "")
    has_tokens = model and model.algorithm != "none" and vocabulary.tokens
    return GgufLoadOutcome(
        (*issues, *iter_vocabulary_issues(vocabulary, build)),
        GgufLoadSuccess(vocabulary, build, model) if model and has_tokens else None,
    )
