"""Check the predictions for template engines against real renders of published templates.

A template is wrong in an engine if any measuring chat renders otherwise than in transformers. Those
renders come from the real libraries alone, and no vector or sample chat of `compat` uses the chats.
The figures are given for each half of the templates, so that one half can be left out of tuning.
"""

import argparse
import hashlib
import shelve
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from scripts.support.published_chats import ALL_CHATS
from scripts.support.published_renders import (
    add_template_arguments,
    find_wrong_chats,
    read_templates,
    render_expected,
    render_templates,
)
from tokspec.certification.report import load_recorded_reports
from tokspec.comparison.template_engines.deviations import predict_deviations
from tokspec.comparison.template_engines.results import load_engine_results
from tokspec.comparison.template_engines.samples import (
    SampleRender,
    build_sample_chats,
    trace_chats,
)
from tokspec.engines.catalog import list_template_engine_names
from tokspec.readers import jinja_features
from tokspec.readers.templates import features
from tokspec.readers.templates.host import TemplateHost

MIN_EXPLAINED, MIN_FLAGGED, MAX_FALSELY_FLAGGED = 0.98, 0.95, 0.05
_SPECIAL_TOKENS = {"bos_token": "<s>", "eos_token": "</s>"}


def trace_templates(
    templates: Mapping[str, str], cache: Path
) -> Iterator[tuple[str, dict[str, set[str]], list[SampleRender]]]:
    """Yield each template's name, its features by measuring chat, and `compat`'s sample renders.

    The directory `cache` keeps them until the tracer or the chats change.
    """
    paths = [Path(features.__file__), *sorted(Path(jinja_features.__file__).parent.glob("*.py"))]
    tracer_sources = [path.read_bytes() for path in paths]
    with shelve.open(cache / "traces") as traces:
        for name, source in templates.items():
            samples = build_sample_chats(source)
            chats = [*samples, *ALL_CHATS.values()]
            key = hashlib.sha256(repr((tracer_sources, source, chats)).encode()).hexdigest()
            if key not in traces:
                traces[key] = trace_chats(source, chats, TemplateHost(), _SPECIAL_TOKENS)[0]
            renders = traces[key]
            reached = {
                title: {feature for r in renders if r.chat == chat for feature in r.features}
                for title, chat in ALL_CHATS.items()
            }
            yield name, reached, [render for render in renders if render.chat in samples]


def read_failed_features(label: str) -> set[str]:
    """Return the features that are not conformant in the recorded report of `label`."""
    [report] = (r for r in load_recorded_reports() if r.implementation.label == label)
    table = report.capabilities["chat"].features
    return {name for name, result in table.items() if result.status != "conformant"}


def print_rate(title: str, outcomes: Mapping[str, bool], is_desired: bool, verbose: bool) -> float:
    """Print and return the share of true `outcomes`. With `verbose`, name the undesired ones."""
    count = sum(outcomes.values())
    print(f"  {title}: {count} of {len(outcomes)} ({count / len(outcomes):.1%})")
    if verbose:
        print("   ", *(name for name, outcome in outcomes.items() if outcome is not is_desired))
    return count / len(outcomes)


def check_engines(directory: Path, cache: Path, verbose: bool) -> bool:
    """Print the rates of each engine, and return whether all meet their limits."""
    templates = read_templates(directory)
    expected = render_expected(templates, cache)
    reached, sample_renders = {}, {}
    for name, by_chat, renders in trace_templates({n: templates[n] for n in expected}, cache):
        reached[name], sample_renders[name] = by_chat, renders
    halves = {"even": list(templates)[::2], "odd": list(templates)[1::2], "all": list(templates)}
    is_passing = True
    for adapter in list_template_engine_names():
        label, actual = render_templates(adapter, templates, cache)
        wrong_chats, failed = find_wrong_chats(expected, actual), read_failed_features(label)
        results = load_engine_results(adapter)[-1]
        flagged = {n for n, r in sample_renders.items() if predict_deviations(results, r)}
        for half, names in halves.items():
            print(f"{label}, {half} templates")
            wrong = [name for name in names if wrong_chats.get(name)]
            correct = [name for name in names if wrong_chats.get(name) == []]
            explained = {n: any(reached[n][c] & failed for c in wrong_chats[n]) for n in wrong}
            rates = [
                print_rate(title, outcomes, is_desired, verbose and half != "all")
                for title, outcomes, is_desired in (
                    ("wrong, and reach a failed feature", explained, True),
                    ("wrong, and flagged", {n: n in flagged for n in wrong}, True),
                    ("correct, but flagged", {n: n in flagged for n in correct}, False),
                )
            ]
        is_passing &= (
            rates[0] >= MIN_EXPLAINED and rates[1] >= MIN_FLAGGED and rates[2] < MAX_FALSELY_FLAGGED
        )
    return is_passing


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_template_arguments(parser)
    parser.add_argument("--verbose", action="store_true", help="name the mispredicted templates")
    options = parser.parse_args()
    sys.exit(not check_engines(options.templates, options.cache, options.verbose))
