"""`fuzz run`: compare an implementation with an oracle on generated configs, within a budget."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.certification.loader_probe import detect_capabilities
from tokspec.certification.vectors import load_suite
from tokspec.engines.session import start_session
from tokspec.errors import IncompleteCheckError
from tokspec.formatting import format_count
from tokspec.fuzzing import families
from tokspec.fuzzing.campaign import Campaign
from tokspec.fuzzing.comparer import FuzzComparer
from tokspec.fuzzing.findings import FindingStore
from tokspec.fuzzing.known_features import load_known_features
from tokspec.fuzzing.oracles import check_layer, start_oracles
from tokspec.fuzzing.samples import Sample
from tokspec.fuzzing.template_campaign import TemplateCampaign
from tokspec.fuzzing.text_report import render_progress, render_summary
from tokspec.progress import Progress
from tokspec.results import CommandResult


@dataclass(frozen=True, kw_only=True)
class FuzzOptions:
    impl: str | None
    command: str | None
    loader: str | None
    python: str | None
    family: str
    against: str | None
    seed: int
    max_examples: int | None
    max_seconds: float | None
    output_directory: Path
    features: Sequence[str]
    avoid_known: bool
    known_failures: Path | None
    timeout: float  # for the implementation only
    fail_on_quirks: bool

    @property
    def adapter_arguments(self) -> list[str]:
        """The arguments of `tokspec certify` that run the implementation in the same way."""
        options = {"command": self.command, "loader": self.loader, "python": self.python}
        arguments = [self.impl] if self.impl else []
        for name, value in options.items():
            arguments += [f"--{name}", value] if value else []
        return arguments


@dataclass(frozen=True)
class FuzzResult(CommandResult):
    campaign: Campaign
    is_interrupted: bool
    error: str | None

    def get_error(self) -> str | None:
        return self.error

    def has_failed(self) -> bool:
        """Return whether the run has a finding, or a crash or timeout that is not a known
        failure.
        """
        return bool(self.campaign.findings.by_cause or self.campaign.unlisted_crash)

    def format_text(self) -> str:
        return self.error or render_summary(self.campaign)

    def to_dict(self) -> dict[str, Any]:
        paths = [str(finding.path) for finding in self.campaign.findings.by_cause.values()]
        return {
            "compared": self.campaign.comparer.compared_count,
            "findings": paths,
            "error": self.error,
        }


def run_fuzzer(options: FuzzOptions) -> FuzzResult:
    """Run until the budget ends. If the result has an error, no finding of this run is on disk."""
    layer = families.get_layer(options.family)
    samples = families.iter_samples(
        families.build_sample_strategy(options.family, options.features), options.seed
    )
    is_interrupted, error = False, None
    with contextlib.ExitStack() as sessions:
        implementation = sessions.enter_context(
            start_session(
                options.impl,
                command=options.command,
                loader=options.loader,
                python=options.python,
                timeout=options.timeout,
            )
        )
        if options.loader:
            detect_capabilities(implementation, load_suite().groups)
        check_layer(implementation, layer)
        oracles = sessions.enter_context(start_oracles(layer, options.against))
        known_features = load_known_features(
            implementation.hello, options.known_failures, layer, recorded=options.avoid_known
        )
        comparer = FuzzComparer(implementation, oracles)
        origin = f"{comparer.title}, seed {options.seed}"
        findings = FindingStore(
            options.output_directory, layer, origin, options.adapter_arguments, options.timeout
        )
        campaign_type = TemplateCampaign if layer == "chat-template" else Campaign
        campaign = campaign_type(comparer, findings, known_features, options.fail_on_quirks)
        try:
            _run_samples(campaign, itertools.islice(samples, options.max_examples), options)
            error = _describe_missing_coverage(campaign)
        except KeyboardInterrupt:
            is_interrupted = True
            campaign.collect_crashes()
        except IncompleteCheckError as incomplete:
            position = f"config {campaign.generated_count:,} of seed {options.seed}"
            error = f"stopped at {position}: {incomplete}"
    if error:
        findings.discard()
    return FuzzResult(campaign, is_interrupted, error)


def _run_samples(campaign: Campaign, samples: Iterable[Sample], options: FuzzOptions) -> None:
    """Run `campaign` on `samples` until they end, `max_seconds` passes or state leaks."""
    progress, max_seconds = Progress(), options.max_seconds
    try:
        for sample in samples:
            campaign.run_sample(sample)
            progress.show(f"{progress.elapsed_seconds:.0f} s: {render_progress(campaign)}")
            if campaign.has_leaked_state or (
                max_seconds and progress.elapsed_seconds > max_seconds
            ):
                break
    finally:
        progress.clear()


def _describe_missing_coverage(campaign: Campaign) -> str | None:
    """Return why a run that found nothing compared too little to pass, or None."""
    if campaign.findings.by_cause or campaign.unlisted_crash:
        return None
    comparer = campaign.comparer
    if len(crashes := comparer.oracle_crashes) > comparer.compared_count:
        [(cause, _)] = Counter(crashes).most_common(1)
        return (
            f"the oracle {comparer.oracles.first.label} crashed or timed out on "
            f"{format_count(len(crashes), 'request')}, "
            f"and only {comparer.compared_count:,} were compared: {cause}"
        )
    if not campaign.compared_config_count:
        reason = next(iter(campaign.unsupported.values()), "no request got a response")
        configs = format_count(campaign.generated_count, "config")
        return f"nothing could be compared on {configs}: {reason}"
    return None
