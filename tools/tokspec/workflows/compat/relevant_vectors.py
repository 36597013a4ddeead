"""Select the golden vectors that are relevant to one real tokenizer."""

from collections.abc import Iterable
from functools import cache

import msgspec

from tokspec.certification.vectors import (
    BinaryFile,
    VectorGroup,
    load_feature_groups,
    to_file_bytes,
)
from tokspec.comparison.features import get_used_features
from tokspec.comparison.source_features import (
    get_config_features,
    get_encoding_regexes,
    iter_regex_features,
    iter_syntax_features,
)
from tokspec.tokenizer import ParseResult, get_parse_result, read_tokenizer
from tokspec.tokenizer import components as c
from tokspec.tokenizer.model_files import ModelFiles
from tokspec.workflows.compat.fingerprints import has_extra_steps

_PIPELINE_PREFIX = "pipeline."
# Every group needs a model and a pre-tokenizer. It has these features only to test them.
_OPTIONAL_FEATURE_PREFIXES = ("normalizer.", "added_tokens.", "truncation", "padding")


class RelevantVectors(msgspec.Struct, frozen=True):
    groups: list[VectorGroup]
    # The features of each group that has the target's steps in the same order, by group id.
    similar_pipelines: dict[str, set[str]] = {}
    without_vectors: list[str] = []  # features used that the suite does not test
    with_extra_steps: set[str] = set()  # group ids; their failures may not apply to the target


class _ParsedGroup(msgspec.Struct, frozen=True):
    group: VectorGroup
    file: c.TokenizerFile
    features: set[str]

    def has_no_extra_features(self, used: set[str]) -> bool:
        """Return whether every optional feature of the group is also in `used`."""
        extra_features = self.features - used - {"added_tokens.special"}
        return not any(name.startswith(_OPTIONAL_FEATURE_PREFIXES) for name in extra_features)


def select_config_vectors(model_files: ModelFiles) -> list[VectorGroup]:
    """Return the test vectors for the config keys, class and templates of `model_files`."""
    groups = [group for group in load_feature_groups() if group.layer == "folder"]
    used = get_config_features(model_files, {group.feature for group in groups})
    return [group for group in groups if group.feature in used]


def select_file_vectors(model_files: ModelFiles) -> RelevantVectors:
    """Return the test vectors for the components and options of the target's tokenizer.json."""
    document, file = model_files.target.get("tokenizer.json"), model_files.tokenizer
    if document is None or file is None:
        return RelevantVectors([])
    groups = load_feature_groups()
    if file.version == "2.0":
        # The vectors for 2.0 are a basic set, too small to choose among.
        return RelevantVectors([group for group in groups if group.feature.startswith("v2.")])

    used = _get_features(get_parse_result(document), file)
    pipelines = _parse_groups(g for g in groups if g.feature.startswith(_PIPELINE_PREFIX))
    similar = [
        s
        for s in pipelines
        if _get_step_types(s.file) == _get_step_types(file) and s.has_no_extra_features(used)
    ]
    for pattern in get_encoding_regexes(file).difference(
        *(get_encoding_regexes(sample.file) for sample in similar)
    ):
        used.update(iter_regex_features(pattern))

    samples = _parse_groups(group for group in groups if group.feature in used)
    selected = [sample for sample in samples if sample.has_no_extra_features(used)]
    isolated_features = {sample.group.feature for sample in selected}
    selected += [sample for sample in samples if sample.group.feature not in isolated_features]
    return RelevantVectors(
        [sample.group for sample in (*similar, *selected)],
        {sample.group.id: sample.features for sample in similar},
        sorted(used.difference(sample.group.feature for sample in samples)),
        {s.group.id for s in (*similar, *selected) if has_extra_steps(s.features, used)},
    )


def _get_features(parsed: ParseResult, file: c.TokenizerFile) -> set[str]:
    return get_used_features(file).union(iter_syntax_features(parsed, file))


def _parse_groups(groups: Iterable[VectorGroup]) -> list[_ParsedGroup]:
    """Parse the tokenizer.json of each of the vector `groups`, skipping invalid ones."""
    return [
        _ParsedGroup(group, *parsed)
        for group in groups
        if (parsed := _parse_vector_file(group.files["tokenizer.json"]))
    ]


@cache  # most targets select the same groups; the size of the suite bounds the cache
def _parse_vector_file(content: str | BinaryFile) -> tuple[c.TokenizerFile, set[str]] | None:
    """Return the tokenizer.json `content` and its features, or None if it is invalid."""
    parsed = read_tokenizer(to_file_bytes(content))
    return (parsed.file, _get_features(parsed, parsed.file)) if parsed.file else None


def _get_step_types(file: c.TokenizerFile) -> list[list[str]]:
    """Return the component type names of the normalizer, the pre-tokenizer and the model."""
    slots = (file.normalizer, file.pre_tokenizer, file.model)
    return [[step.type for step in c.flatten_steps(slot)] for slot in slots]
