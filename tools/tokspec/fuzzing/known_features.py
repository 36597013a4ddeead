"""The features that an implementation is known to fail, from the results of `certify`."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tokspec.certification.report import (
    FAILING_OUTCOMES,
    IDS,
    NotPassing,
    load_recorded_reports,
    read_document,
)
from tokspec.certification.vectors import Layer, VectorFiles, VectorGroup, to_file_bytes
from tokspec.engines.protocol import HelloResponse
from tokspec.errors import TokspecError
from tokspec.fuzzing.feature_names import (
    VERSION_2_PREFIX,
    load_groups_by_feature,
    to_feature,
    to_features,
)
from tokspec.fuzzing.probes import DECODE
from tokspec.fuzzing.root_causes import RootCause, select_specific_traits
from tokspec.fuzzing.simplifications import Traits, collect_traits
from tokspec.readers.reader_id import ReaderId

# These test how a file is written, whatever its components are.
_FILE_FORM_PREFIXES = ("document.", "rejects.", "v2.document")
_ENCODING_SLOTS = ("normalizer.", "pre_tokenizer.", "post_processor.")


@dataclass(frozen=True)
class KnownFailingFeatures:
    layer: Layer = "tokenizer-1.0"
    failures: frozenset[tuple[str, str]] = frozenset()  # (aspect, feature) pairs
    # The aspect and traits of each failing group whose feature is no trait, such as `pipeline.*`.
    combinations: frozenset[tuple[str, tuple[str, ...]]] = frozenset()

    def filter_failing(self, traits: Iterable[str], aspect: str = IDS) -> list[str]:
        """Return the sorted `traits` whose feature is known to fail in `aspect`."""
        if not self.failures:
            return []
        return sorted(t for t in traits if (aspect, to_feature(t, self.layer)) in self.failures)

    def covers(self, cause: RootCause) -> bool:
        """Return whether `cause` is a known failure.

        `certify` counts a crash on load under ids, and wrong ids invalidate every other aspect.
        """
        aspect = cause.signature.aspect
        return self.covers_traits(aspect, {*cause.trait_names, *cause.needed_traits}) or any(
            (name, cause.trait_names) in self.combinations for name in (IDS, aspect)
        )

    def covers_traits(self, aspect: str, traits: Collection[str]) -> bool:
        """Return whether the feature of one of `traits` is known to fail in `aspect` or in ids."""
        return any(self.filter_failing(traits, name) for name in (IDS, aspect))


class _KnownFailuresFile(msgspec.Struct, frozen=True):
    not_passing: NotPassing


def load_known_features(
    hello: HelloResponse, path: Path | None, layer: Layer, *, recorded: bool
) -> KnownFailingFeatures:
    """Return the features of `layer` that fail in the known-failures file at `path`.

    If `recorded`, add those in the bundled report for the release that `hello` names.
    """
    listings = (
        [read_document(path, _KnownFailuresFile, "known-failures file").not_passing] if path else []
    )
    if recorded:
        label = str(ReaderId.from_hello(hello))
        reports = [
            report for report in load_recorded_reports() if report.implementation.label == label
        ]
        if not reports:
            raise TokspecError(
                f"there are no recorded results for {label}. Write a known-failures file with "
                "`tokspec certify --write-known-failures FILE`, and pass --known-failures FILE"
            )
        listings.append(reports[0].not_passing)
    failing_groups = {
        (aspect, group_id)
        for not_passing in listings
        for aspect, groups in not_passing.items()
        for group_id, by_outcome in groups.items()
        if group_id.startswith(VERSION_2_PREFIX) == (layer == "tokenizer-2.0")
        and any(outcome in by_outcome for outcome in FAILING_OUTCOMES)
    }
    failures = {(aspect, group_id.partition("/")[0]) for aspect, group_id in failing_groups}
    combinations = {
        (aspect, traits)
        for aspect, group_id in failing_groups
        for group in load_groups_by_feature(layer).get(group_id.partition("/")[0], ())
        if group.id == group_id and layer.startswith("tokenizer")
        for traits in _iter_tested_traits(group, aspect)
    }
    return KnownFailingFeatures(layer, frozenset(failures), frozenset(combinations))


def _iter_tested_traits(group: VectorGroup, aspect: str) -> Iterator[tuple[str, ...]]:
    """Yield the root causes under which the fuzzer may report a failure of `group` in `aspect`.

    Yield none if its feature is one of its traits, since the name identifies that failure,
    or if it tests the form of the file.
    """
    if group.feature.startswith(_FILE_FORM_PREFIXES):
        return
    traits = _collect_file_traits(group.files)
    if group.feature in to_features(traits, group.layer):
        return
    # Shrinking removes the other direction's components, and writes merges as pairs.
    unused = _ENCODING_SLOTS if aspect == DECODE else ("decoder.",)
    traits = frozenset(t for t in traits if not t.startswith((*unused, "model.BPE.merges")))
    yield select_specific_traits(traits)
    if group.control_files:
        yield select_specific_traits(traits - _collect_file_traits(group.control_files))
    parent = group.feature.removeprefix(VERSION_2_PREFIX).rpartition(".")[0]
    if parent in traits:  # the feature is a required field, such as `model.BPE.merges`
        yield (parent,)


def _collect_file_traits(files: VectorFiles) -> Traits:
    """Return the traits of the tokenizer.json in `files`."""
    return collect_traits(json.loads(to_file_bytes(files["tokenizer.json"])))
