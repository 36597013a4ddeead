"""The names and requirements that the conformance suite has for the traits of a config."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from tokspec.certification.vectors import Layer, VectorGroup, load_suite

VERSION_2_PREFIX = "v2."  # of each feature name in the layer tokenizer-2.0
_VERSION_2_NAMES = {"regex.case_folding": "regex.flags", "decoder.none": "decode"}
# The traits that the suite does not test under their path. The first match applies.
_GENERIC_NAMES = {
    r".+\.Regex\.(regex\.\w+)": r"\1",
    r"model\.\w+\.type\.absent": "document.untyped_model",
    r".+\.type\.absent": "document.untyped_components",
    r".+\.(absent|null)": "document.optional_keys",
    r".+\.str_rep": "document.inert_options",
    r"(class\.\w+)": r"\1.pipeline",
    r"config\.(bos|eos|unk|sep|cls|mask)_token": "config.roles",
    r"file\..+": "files.vocabulary_files",
}


def to_generic_name(trait: str) -> str:
    """Return the name of `trait` without its component, if any component can have it."""
    for pattern, replacement in _GENERIC_NAMES.items():
        if match := re.fullmatch(pattern, trait):
            return match.expand(replacement)
    return trait


def to_feature(trait: str, layer: Layer) -> str:
    """Return the most specific feature of the suite's `layer` that includes `trait`.

    A trait that the suite does not test keeps its name.
    """
    name = to_generic_name(trait)
    if layer == "tokenizer-2.0":
        name = VERSION_2_PREFIX + _VERSION_2_NAMES.get(name, name)
    parts = name.split(".")
    ancestors = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return next((a for a in ancestors if a in load_groups_by_feature(layer)), name)


def to_features(traits: Iterable[str], layer: Layer) -> list[str]:
    """Return the distinct features of `traits`, in order."""
    return list(dict.fromkeys(to_feature(trait, layer) for trait in traits))


def find_requirements(feature: str, layer: Layer) -> list[str]:
    """Return the ids of the requirements that the most vector groups of `feature` test."""
    groups = load_groups_by_feature(layer).get(feature, ())
    counts = Counter(
        name for group in groups for name in group.requirements if not name.startswith("quirk-")
    )
    return [name for name, count in counts.items() if count == max(counts.values())]


@cache
def load_groups_by_feature(layer: Layer) -> dict[str, list[VectorGroup]]:
    """Return the published vector groups of `layer`, by feature."""
    groups = defaultdict(list)
    for group in load_suite().groups:
        if group.layer == layer:
            groups[group.feature].append(group)
    return dict(groups)
