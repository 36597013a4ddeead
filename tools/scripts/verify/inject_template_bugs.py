"""Inject bugs into a Jinja-based engine, one at a time. Each must cost the certificate.

Exits 1 if a bug survives, or if the engine is not certified for `chat-template` without a bug.
"""

import sys
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import click

from scripts.verify.template_bugs import BUGS, Bug
from tokspec import resources
from tokspec.certification.profiles import evaluate_profiles, find_profile
from tokspec.certification.runner import CaseResult, run_group
from tokspec.certification.vectors import VectorGroup, load_suite
from tokspec.engines.in_process import InProcessConnection, Loader
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER
from tokspec.engines.session import open_session
from tokspec.files.families import TEMPLATE_FILE
from tokspec.readers.templates.worker import GenerationBlock, create_environment


def create_loader(bug: Bug | None) -> Loader:
    """Return the loader of a template engine: Jinja as transformers configures it, with `bug`."""
    environment = create_environment()
    environment.globals["strftime_now"] = lambda format: datetime.now().strftime(format)
    vars(environment.extensions[GenerationBlock.identifier])["spans"] = []
    if bug:
        bug(environment)

    class JinjaEngine:
        def __init__(self, directory: Path) -> None:
            source = (directory / TEMPLATE_FILE).read_bytes().decode("utf-8")
            self._template = environment.from_string(source)

        def chat(
            self, messages: object, tools: object, add_generation_prompt: bool, variables: Any
        ) -> str:
            inputs = {"messages": messages, "tools": tools, "documents": None, **variables}
            return self._template.render(inputs, add_generation_prompt=add_generation_prompt)

    return JinjaEngine


def find_denying_case(bug: Bug | None, groups: list[VectorGroup]) -> CaseResult | None:
    """Return the first case that costs the engine with `bug` its certificate, or None."""
    results: list[CaseResult] = []
    with open_session(lambda _: InProcessConnection(create_loader(bug), ())) as session:
        for group in groups:
            group_results = run_group(session, group)
            results += group_results
            if failed := [r for r in group_results if r.outcome != "pass" and not r.case.quirk]:
                # Only the groups that ran are evaluated, so the denial is due to `failed`.
                evaluated = groups[: groups.index(group) + 1]
                if not evaluate_profiles(evaluated, results)[CHAT_TEMPLATE_LAYER].certified:
                    return failed[0]
    return None


@click.command(help=__doc__)
@click.argument("globs", nargs=-1)
def main(globs: tuple[str, ...]) -> None:
    names = [name for name in BUGS if any(fnmatchcase(name, glob) for glob in globs or ("*",))]
    if not names:
        raise click.UsageError(f"no bug matches {', '.join(globs)}")
    suite = load_suite(resources.GOLDEN / "templates")
    groups = list(filter(find_profile(CHAT_TEMPLATE_LAYER).requires_group, suite.groups))
    groups.sort(key=lambda group: group.feature.startswith("jinja.family."))  # specific ones first
    if denied := find_denying_case(None, groups):
        raise click.ClickException(f"with no bug, the engine fails {denied.id}")
    survivors = []
    for name in names:
        denied = find_denying_case(BUGS[name], groups)
        survivors += [] if denied else [name]
        click.echo(f"{name}\t{denied.id if denied else 'SURVIVES'}")
    click.echo(f"certified with no bug; {len(names)} bugs; survivors: {survivors}")
    sys.exit(bool(survivors))


if __name__ == "__main__":
    main()
