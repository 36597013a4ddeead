"""The section, sort order and profiles of each feature in a matrix."""

from collections.abc import Iterable

from tokspec.certification.profiles import load_profiles
from tokspec.certification.report import IDS
from tokspec.certification.vectors import Layer, load_suite
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER

_LAYERS: dict[Layer, str] = {
    "tokenizer-1.0": "tokenizer.json",
    "tokenizer-2.0": "tokenizer.json 2.0",
    "folder": "Directory",
    "chat-template": "Chat template",
}
_STAGES = (
    "family",  # whole chat templates
    "pipeline",
    "model",
    "added_tokens",
    "normalizer",
    "pre_tokenizer",
    "post_processor",
    "truncation",
    "padding",
    "decoder",
)
TEMPLATES_VIEW = CHAT_TEMPLATE_LAYER
_OTHER_SECTION = "Other features"


class FeatureOutline:
    """Feature metadata from the published suite, because a report does not give a feature's
    layer.
    """

    def __init__(self) -> None:
        """Index the published suite's groups, each feature's layer and each profile's features."""
        suite = load_suite()
        groups = suite.groups
        self.digest = suite.digest
        self.groups = {group.id: group for group in groups}
        self._layers = {group.feature: group.layer for group in groups}
        self._template_descriptions = {
            group.feature: group.description
            for group in reversed(groups)
            if group.layer == CHAT_TEMPLATE_LAYER
        }
        self._required_features = {
            name: profile.get_required_features(groups) for name, profile in load_profiles().items()
        }

    def get_section(self, feature: str) -> str:
        """Return the section heading for `feature`, such as "tokenizer.json: normalizer"."""
        layer = self._layers.get(feature)
        return _OTHER_SECTION if layer is None else f"{_LAYERS[layer]}: {_get_family(feature)}"

    def get_main_aspect(self, feature: str) -> str:
        """Return the aspect that decides the status of `feature`. A template gives no ids."""
        return "chat" if self._layers.get(feature) == CHAT_TEMPLATE_LAYER else IDS

    def get_view(self, aspect: str, feature: str) -> str:
        """Return the name of the table that shows `feature` in `aspect`."""
        return TEMPLATES_VIEW if self._layers.get(feature) == CHAT_TEMPLATE_LAYER else aspect

    def get_profile_view(self, profile: str) -> str:
        """Return the name of the table that shows the features of `profile`."""
        return self.get_view(IDS, min(self._required_features.get(profile, ()), default=""))

    def sort_features(self, features: Iterable[str]) -> list[str]:
        """Return `features` in display order: by layer, then pipeline stage, then name."""
        return sorted(features, key=self._get_sort_key)

    def group_by_layer(self, features: Iterable[str]) -> dict[str, list[str]]:
        """Return `features` sorted, and grouped by the title of their layer."""
        grouped: dict[str, list[str]] = {}
        for feature in self.sort_features(set(features)):
            grouped.setdefault(self.get_section(feature).partition(":")[0], []).append(feature)
        return grouped

    def is_profile_of(self, profile: str, features: set[str]) -> bool:
        """Return whether `profile` requires any of `features`. An unknown profile matches every
        layer.
        """
        return profile not in self._required_features or not self._required_features[
            profile
        ].isdisjoint(features)

    def list_profiles(self, feature: str) -> list[str]:
        """Return the names of the certification profiles that require `feature`."""
        return [name for name, needed in self._required_features.items() if feature in needed]

    def is_required_by(self, profile: str, group_id: str) -> bool:
        """Return whether `profile` requires `group_id`. For a group of another suite, its feature
        decides.
        """
        if profile in self._required_features and group_id in self.groups:
            return load_profiles()[profile].requires_group(self.groups[group_id])
        return group_id.partition("/")[0] in self._required_features.get(profile, ())

    def get_description(self, profile: str) -> str:
        """Return the description of the certification `profile`, or "" if it is unknown."""
        return load_profiles()[profile].description if profile in load_profiles() else ""

    def describe_feature(self, feature: str) -> str:
        """Return the description of the first group of a template `feature`, or "" for another."""
        return self._template_descriptions.get(feature, "")

    def _get_sort_key(self, feature: str) -> tuple[int, bool, int, str, str]:
        """Order `feature` by layer, pipeline stage and name, with `rejects.*` last in its layer."""
        layer, family = self._layers.get(feature), _get_family(feature)
        return (
            len(_LAYERS) if layer is None else list(_LAYERS).index(layer),
            family == "rejects",
            _STAGES.index(family) if family in _STAGES else len(_STAGES),
            family,
            feature.lower(),
        )


def _get_family(feature: str) -> str:
    """Return "normalizer" for the `feature` "normalizer.NFC", and "test" for "jinja.test.none"."""
    return feature.removeprefix("jinja.").partition(".")[0]
