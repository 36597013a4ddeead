"""Derive the root cause of a difference from its shrunk config."""

from dataclasses import dataclass, field

from tokspec.certification.report import EARLIER_LOADS, IDS
from tokspec.files.families import TEMPLATE_FILE
from tokspec.fuzzing.comparer import LOAD, FuzzDifference, MismatchSignature
from tokspec.fuzzing.feature_names import to_generic_name
from tokspec.fuzzing.input_traits import collect_default_traits, collect_input_traits
from tokspec.fuzzing.probes import DECODE
from tokspec.fuzzing.simplifications import (
    NO_DECODER,
    SIMPLEST_DECODER,
    Traits,
    collect_side_file_traits,
    collect_traits,
)
from tokspec.fuzzing.template_traits import trace_features

EARLIER_REQUESTS = "state.earlier_requests"
# Nearly every config has these, so they explain nothing.
_COMMON_TRAITS = {
    "added_tokens",
    "added_tokens.special",
    "model.BPE.unk_token",
    "model.Unigram.unk_id",
}
# A template needs these to read any value of the chat, and to print it.
COMMON_TEMPLATE_TRAITS = frozenset(
    f"jinja.{name}"
    for name in (
        *("print.string", "attribute.mapping", "subscript.mapping", "subscript.list"),
        *("statement.for", "iterate.list", "statement.if", "truth.boolean", "statement.set"),
    )
)
_DEFAULT_CHOICES = (
    ".Right",
    ".LongestFirst",
    ".BatchLongest",
    ".Isolated",
    ".always",
    ".only_space",
    ".String",
)


@dataclass(frozen=True)
class RootCause:
    """A mismatch signature, and the config features (traits) that remain after shrinking."""

    signature: MismatchSignature
    trait_names: tuple[str, ...]
    # also the components and default choices that `trait_names` implies, and what the input reaches
    needed_traits: Traits = field(default=frozenset(), compare=False)

    @classmethod
    def from_difference(cls, difference: FuzzDifference) -> "RootCause":
        """Return the cause of the shrunk `difference`.

        That is leaked state, else its side-file features, else its most specific features.
        """
        if difference.earlier_loads or difference.earlier_requests:
            state = EARLIER_LOADS if difference.earlier_loads else EARLIER_REQUESTS
            return cls(difference.signature, (state,))
        if not difference.document:
            traits = collect_difference_traits(difference)
            return cls(
                difference.signature, tuple(sorted(traits - COMMON_TEMPLATE_TRAITS or traits))
            )
        defaults = collect_default_traits(difference.side_files, difference.case)
        # The side files take precedence, because tokenizer.json is only their input.
        if side_file_traits := collect_side_file_traits(difference.side_files):
            return cls(difference.signature, tuple(sorted(side_file_traits)), defaults)
        all_traits = collect_difference_traits(difference)
        needed = frozenset(n for n in all_traits - _COMMON_TRAITS if not is_model_type(n))
        needed |= defaults | collect_input_traits(difference.document, difference.case)
        return cls(difference.signature, select_specific_traits(all_traits), needed)

    @property
    def is_model_only(self) -> bool:
        """Whether the model type alone triggers it, so that every config of that model is
        affected.
        """
        return is_model_type(self.trait_names[0])

    def explains(self, signature: MismatchSignature, config_traits: Traits) -> bool:
        """Return whether this cause explains `signature` in a config that has `config_traits`.

        Wrong output from a model alone may have many causes, which only shrinking can distinguish.
        """
        is_ambiguous = self.is_model_only and signature.outcome == "wrong" and not signature.message
        return (
            signature == self.signature
            and config_traits.issuperset(self.trait_names)
            and not is_ambiguous
        )

    def subsumes(self, other: "RootCause") -> bool:
        """Return whether `other` is the same bug, with additional traits or in another output."""
        signature, other_signature = self.signature, other.signature
        if _get_stage(signature) != _get_stage(other_signature):
            return False
        names, other_names = (set(map(to_generic_name, c.trait_names)) for c in (self, other))
        if names == other_names:
            return signature.aspect == other_signature.aspect or other_signature.aspect != IDS
        if self.is_model_only and other.is_model_only:  # the same error message for any model
            return (
                signature == other_signature
                and signature.outcome == "wrong"
                and bool(signature.message)
            )
        is_more_general = all(
            any(name == general or name.startswith(f"{general}.") for name in other_names)
            or general in other.needed_traits
            for general in names
        )
        return (
            is_more_general
            and not self.is_model_only
            and signature.aspect in (IDS, other_signature.aspect)
        )


def select_specific_traits(traits: Traits) -> tuple[str, ...]:
    """Return the `traits` that no other one refines, or the model type if there are none."""
    relevant = {
        name
        for name in traits - _COMMON_TRAITS
        if not (is_model_type(name) or name.endswith(_DEFAULT_CHOICES))
    }
    # Any normalizer that changes the token reproduces it.
    if "added_tokens.normalized" in relevant:
        relevant = {name for name in relevant if not name.startswith("normalizer.")}
    specific = [n for n in relevant if not any(other.startswith(f"{n}.") for other in relevant)]
    return tuple(sorted(specific or filter(is_model_type, traits)))


def _get_stage(signature: MismatchSignature) -> str:
    """Return the operation in which the mismatch occurs: "load", "encode" or "decode"."""
    return signature.aspect if signature.aspect in (LOAD, DECODE) else "encode"


def collect_difference_traits(difference: FuzzDifference) -> Traits:
    """Return the names of the features that the files of `difference` use.

    In decoding, a lone Fuse decoder is the baseline, and having no decoder is a feature.
    """
    if request := difference.probe.template_request:
        return trace_features(difference.side_files[TEMPLATE_FILE], request)
    config_traits = collect_traits(difference.document) | collect_side_file_traits(
        difference.side_files
    )
    decoder = difference.document.get("decoder")
    if difference.aspect != DECODE:
        return config_traits
    if decoder == SIMPLEST_DECODER:
        return config_traits - {"decoder.Fuse"}
    return config_traits if decoder else config_traits | {NO_DECODER}


def is_model_type(name: str) -> bool:
    """Return whether the feature `name` is a model type, such as "model.BPE", with no option."""
    return name.startswith("model.") and name.count(".") == 1
