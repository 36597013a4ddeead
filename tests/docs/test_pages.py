"""Run the examples in the manual.

Each `$ ` line of a console block runs in bash, in page order, in a temporary directory. It must
exit 0, or as its `# exits N` says, and print the expected lines; `...` matches any text. Python
blocks run too. A block after `<!-- file: NAME -->` is written to that file. An sh block is for
installing and for long runs, so only the scripts and options that it names are checked.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.support.hub_pins import get_pinned_target

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"(?:^<!-- file: (?P<file>\S+) -->\n+)?^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S
)
HUB_MODEL = r"hf://(?!org/|models/)([\w-]+/[\w.-]*\w)"
SUPPORT_IMPORT = re.compile(r"^from scripts\.support(?: import |\.)(\w+)(?:$| import)", re.M)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.M)


def create_page_parameter(page):
    """Return `page` as a test parameter, marked `hub` if one of its examples uses a hub model."""
    blocks = BLOCK.finditer(page.read_text(encoding="utf-8"))
    examples = [block["body"] for block in blocks if block["language"] in ("console", "python")]
    uses_hub = any(re.search(HUB_MODEL, example) for example in examples)
    return pytest.param(page, marks=[pytest.mark.hub] if uses_hub else [])


def format_page_id(page):
    return str(page.relative_to(ROOT))


every_page = pytest.mark.parametrize("page", PAGES, ids=format_page_id)


def run_command(command, directory):
    """Run `command` in `directory` with this virtualenv on PATH, merging stderr into stdout."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Hypothesis takes seconds to build its Unicode tables in a new directory.
    storage = {"HYPOTHESIS_STORAGE_DIRECTORY": str(ROOT / ".hypothesis")}
    return subprocess.run(
        command,
        cwd=directory,
        env={**os.environ, **storage, "PATH": path, "COLUMNS": "100"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )


def find_missing_line(expected, actual):
    """Return the first line of `expected` that does not occur, in order, in `actual`."""
    remaining = iter(actual.splitlines())
    for line in expected.splitlines():
        if line.strip() not in ("", "..."):
            pattern = ".*".join(map(re.escape, line.strip().split("...")))
            if not any(re.fullmatch(pattern, actual_line.strip()) for actual_line in remaining):
                return line
    return None


def iter_session_failures(session, directory):
    """Run the console block `session`, and yield a message for each wrong status or output."""
    _, *parts = COMMAND.split(session)
    assert parts, "a console block needs a command"
    for command, expected in zip(parts[::2], parts[1::2], strict=True):
        status = re.search(r"# exits (\d+)$", command)
        process = run_command(["bash", "-c", command], directory)
        if process.returncode != int(status[1] if status else 0):
            yield f"$ {command}\nunexpected exit status {process.returncode}\n{process.stdout}"
        elif missing_line := find_missing_line(expected, process.stdout):
            yield f"$ {command}\nmissing line: {missing_line}\n{process.stdout}"


def test_output_is_matched_by_whole_lines_in_order():
    assert find_missing_line("a\n...\nc ... e", "a\nb\nc d e") is None
    assert find_missing_line("b\na", "a\nb") == "a"
    assert find_missing_line("1 error", "21 errors") == "1 error"


@pytest.mark.oracle
@pytest.mark.skipif(not shutil.which("bash"), reason="the manual's commands are for bash")
@pytest.mark.parametrize("page", list(map(create_page_parameter, PAGES)), ids=format_page_id)
def test_documented_commands_print_expected_output(page, tmp_path):
    text = re.sub(
        HUB_MODEL, lambda match: get_pinned_target(match[1]), page.read_text(encoding="utf-8")
    )
    blocks, failures = list(BLOCK.finditer(text)), []
    for name in ("examples", "conformance", "docs", "tests/faults"):
        if any(name in block["body"] for block in blocks):
            shutil.copytree(ROOT / name, tmp_path / name)
    for block in blocks:
        if block["file"]:
            (tmp_path / block["file"]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / block["file"]).write_text(block["body"], encoding="utf-8")
        elif block["language"] == "console":
            failures += iter_session_failures(block["body"], tmp_path)
        elif block["language"] == "python":
            (tmp_path / "snippet.py").write_text(block["body"], encoding="utf-8")
            process = run_command([sys.executable, "snippet.py"], tmp_path)
            if process.returncode != 0:
                failures.append(process.stdout)
    assert not failures, "\n".join(failures)


@every_page
def test_documented_scripts_and_options_exist(page):
    text = page.read_text(encoding="utf-8")
    for script, arguments in re.findall(r"(tools/scripts/[\w/]+\.py)([^`\n#]*)", text):
        source = (ROOT / script).read_text(encoding="utf-8")
        for shared in SUPPORT_IMPORT.findall(source):
            source += (ROOT / "tools/scripts/support" / f"{shared}.py").read_text(encoding="utf-8")
        assert [flag for flag in re.findall(r"--[\w-]+", arguments) if flag not in source] == []


@every_page
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    pages = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
    assert [page for page in pages if f"({page})" not in readme] == []


def test_readme_matches_published_model_results():
    """Each row of the README's model table also occurs in docs/implementations.md."""
    readme = PAGES[0].read_text(encoding="utf-8")
    rows = re.findall(r"^\| \[.*\|$", readme.partition("<!-- /models -->")[0], re.M)
    recorded = (ROOT / "docs" / "implementations.md").read_text(encoding="utf-8")
    assert rows
    assert [row for row in rows if row not in recorded] == []
