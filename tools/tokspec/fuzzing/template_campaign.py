"""Run generated chat templates through a template engine and an oracle."""

from tokspec.files.families import TEMPLATE_FILE
from tokspec.fuzzing.campaign import Campaign
from tokspec.fuzzing.probes import build_probes
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.template_shrinking import TemplateShrinker
from tokspec.fuzzing.template_traits import trace_features


class TemplateCampaign(Campaign):
    """A campaign in the `chat-template` layer, where features belong to a render, not to a file."""

    shrinker_type = TemplateShrinker

    def _compare_sample(self, sample: Sample) -> None:
        """Compare the engines on each chat of `sample` that reaches no known failing feature."""
        probes, reached_features = [], set[str]()
        for probe in build_probes(sample):
            assert probe.template_request is not None
            features = trace_features(sample.files[TEMPLATE_FILE], probe.template_request)
            if not self.known_features.covers_traits("chat", features):
                probes.append(probe)
                reached_features |= features
        if not probes:
            return
        compared_count = self.comparer.compared_count
        # Shrinking loads other templates, so every chat is compared first.
        differences = list(
            self.comparer.iter_differences({}, sample.files, probes, update_counts=True)
        )
        if self.comparer.compared_count > compared_count:
            self.reached_features |= reached_features
        for difference in differences:
            if self._has_enough_examples(difference):
                continue
            if cause := self._find_root_cause(difference):
                self.cause_counts[cause] += 1
