"""Hypothesis strategies that give what `tokspec fuzz generate` writes, for your own tests."""

from collections.abc import Sequence

from hypothesis.strategies import SearchStrategy

from tokspec.fuzzing import families
from tokspec.fuzzing.samples import PlantedFault, Sample

__all__ = ["Fault", "Sample", "invalid_samples", "samples"]
Fault = PlantedFault  # its public name


def samples(family: str = "tokenizer", *, features: Sequence[str] = ()) -> SearchStrategy[Sample]:
    """Valid configs of a family, such as `tokenizer/2.0` or `chat-template`, with their inputs.

    With `features`, each config uses a feature that matches one of these globs.
    """
    return families.build_sample_strategy(family, features)


def invalid_samples(
    family: str = "tokenizer", *, features: Sequence[str] = ()
) -> SearchStrategy[Sample]:
    """Configs with exactly one fault, which `Sample.fault` names."""
    return families.build_sample_strategy(family, features, invalid=True)
