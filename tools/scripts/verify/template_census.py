"""Count the published templates in DIRECTORY that use each feature, and check the profile by it.

Each `*.jinja` file is rendered in this process, on the chats of vectors/cases/templates/inputs.yaml
and on the measuring chats. Exits 1 unless the `chat-template` profile is exactly the features that
are used, each with vectors.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import jinja2
from jinja2 import nodes

from scripts.record.record_vectors import CASES
from scripts.record.written_cases.documents import read_case_file
from scripts.support.published_chats import ALL_CHATS
from tokspec import resources
from tokspec.certification.profiles import find_profile
from tokspec.certification.vectors import load_suite
from tokspec.engines.protocol import CHAT_TEMPLATE_LAYER
from tokspec.readers.templates.features import trace_template
from tokspec.readers.templates.host import TemplateHost
from tokspec.readers.templates.worker import create_environment

PROFILES_FILE = resources.CONFORMANCE / "profiles.json"
# The tracer does not name these. They are the basic grammar and inputs, and the whole templates.
UNTRACED_FEATURES = (
    "jinja.family.*",
    "jinja.input.messages",
    "jinja.input.variables",
    "jinja.syntax.constant",
    "jinja.syntax.precedence",
    "jinja.syntax.text",
)
# These need inputs that only one family has. Each counts as used if a template names its construct.
RARELY_REACHED_FEATURES = (
    "jinja.filter.round.float",
    "jinja.filter.sort.attribute",
    "jinja.filter.sort.list",
    "jinja.filter.unique.iterator",
)
# The further inputs that some families read.
OPTIONAL_VARIABLES = {
    "builtin_tools": ["code_interpreter", "calculator"],
    "documents": [{"title": "Menu", "text": "Soup.", "doc_id": 1}],
    "functions": "[]",
    "datetime": "1 Mar 2024",
}
RAISE_EXCEPTION = "jinja.function.raise_exception"


def build_census_chats() -> list[dict[str, Any]]:
    """Return the template variables of each chat that the census renders."""
    written = read_case_file(CASES / "templates" / "inputs.yaml").chats
    requests: list[Any] = [*written.values(), *ALL_CHATS.values()]
    chats = [
        TemplateHost().build_variables(c.messages, c.tools, c.add_generation_prompt, c.variables)
        for c in requests
    ]
    tool_chat = next(chat for chat in chats if chat["tools"])
    interpreter = {"tools": [{"type": "code_interpreter"}]}
    return [
        *chats,
        chats[0] | OPTIONAL_VARIABLES,
        tool_chat | OPTIONAL_VARIABLES,
        chats[0] | interpreter,
    ]


def iter_used_features(source: str, chats: list[dict[str, Any]]) -> Iterator[str]:
    """Yield the features that `source` reaches on the `chats` that it renders.

    No template relies on a type error, so a failed render counts only for `raise_exception`.
    """
    for render in trace_template(source, chats)["renders"]:
        if "error" not in render:
            yield from render["constructs"]
        elif render["error"]["on_purpose"]:
            yield RAISE_EXCEPTION


def iter_named_constructs(tree: nodes.Template) -> Iterator[str]:
    """Yield each filter, test and method that `tree` names, even in a branch that is not taken."""
    for node in tree.find_all((nodes.Filter, nodes.Test, nodes.Call)):
        match node:
            case nodes.Filter(name=name):
                yield f"jinja.filter.{name}"
            case nodes.Test(name=name):
                yield f"jinja.test.{name}"
            case nodes.Call(node=nodes.Getattr(attr=name)):
                yield f"jinja.method.{name}"


def count_templates(paths: list[Path]) -> tuple[Counter[str], Counter[str]]:
    """Return how many of the templates `paths` use each feature, and name each construct."""
    chats, environment = build_census_chats(), create_environment()
    used: Counter[str] = Counter()
    named: Counter[str] = Counter()
    for path in paths:
        try:
            source = path.read_text(encoding="utf-8")
            used.update(set(iter_used_features(source, chats)))
        except (jinja2.TemplateSyntaxError, UnicodeDecodeError) as error:
            click.echo(f"skipped {path.name}, which does not compile: {error}", err=True)
            continue
        named.update(set(iter_named_constructs(environment.parse(source))))
    for feature in RARELY_REACHED_FEATURES:
        used |= Counter({feature: named[feature.rpartition(".")[0]]})
    return used, named


def write_profile(features: list[str]) -> None:
    """Replace the features of the `chat-template` profile, which is the file's last list."""
    text = PROFILES_FILE.read_text(encoding="utf-8")
    head = text[: text.rindex('"features": [')]
    items = ",\n".join(f"        {json.dumps(feature)}" for feature in features)
    text = f'{head}"features": [\n{items}\n      ]\n    }}\n  }}\n}}\n'
    PROFILES_FILE.write_text(text, encoding="utf-8", newline="\n")


def list_problems(used: set[str], tested: set[str], graded: set[str]) -> list[str]:
    """Return each way in which the vectors or the profile differ from the features `used`.

    The features `tested` have vectors, and those of `graded` have one that is not a quirk.
    """
    listed = find_profile(CHAT_TEMPLATE_LAYER).features
    required = {name for name in listed if name.startswith("jinja.")} - set(UNTRACED_FEATURES)
    problems = {
        "is used, but has no vectors": used - tested,
        "is used, but is not in the profile": (used & graded) - required,
        "is in the profile, but is not used": required - used,
    }
    return [f"{name} {problem}" for problem, names in problems.items() for name in sorted(names)]


@click.command(help=__doc__)
@click.argument("directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--write", is_flag=True, help="Set the profile to the features that are used.")
def main(directory: Path, write: bool) -> None:
    if not (paths := sorted(directory.glob("*.jinja"))):
        raise click.UsageError(f"{directory} contains no *.jinja file")
    used, named = count_templates(paths)
    suite = load_suite(resources.GOLDEN / "templates")
    tested = {group.feature for group in suite.groups}
    graded = {group.feature for group, case in suite.iter_cases() if not case.quirk}
    if write:
        write_profile([*UNTRACED_FEATURES, *sorted(used.keys() & graded)])
    for feature, count in sorted(used.items()):
        click.echo(f"{count:5}  {feature}")
    for construct, count in sorted(named.items()):
        if not any(feature.startswith(f"{construct}.") for feature in used):
            click.echo(f"{count:5}  {construct} is named, but no chat that renders reaches it")
    click.echo(f"{len(paths)} templates use {len(used)} features")
    problems = list_problems(set(used), tested, graded)
    for problem in problems:
        click.echo(problem, err=True)
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
