import json
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from tokspec import resources
from tokspec.certification.report import load_recorded_reports, read_report
from tokspec.formatting import escape_text
from tokspec.matrix.badge import render_badge
from tokspec.matrix.layer_summaries import iter_layer_summaries
from tokspec.matrix.template_shares import load_template_shares

SVG = "{http://www.w3.org/2000/svg}"


def parse_markdown(path):
    return MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))


def read_table_rows(path):
    """Return the cell texts of each table row in the Markdown file at `path`."""
    rows, in_row = [], False
    for token in parse_markdown(path):
        if token.type in ("tr_open", "tr_close"):
            in_row = token.type == "tr_open"
            rows += [[]] if in_row else []
        elif in_row and token.type == "inline":
            rows[-1].append("".join(child.content for child in token.children))
    return rows


def get_badge_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_summary_counts_features_by_status(run_report, reports):
    result = run_report(reports["correct"], reports["sloppy"])
    assert result.exit_code == 0
    title, _, correct, faulty, *_ = result.stdout.splitlines()
    assert title == "tokenizer.json: 3 features"
    assert correct.split()[1:5] == ["3", "0", "0", "0"]
    assert faulty.split()[:5] == ["sloppy@2.0", "1", "1", "0", "1"]


def test_table_rows_count_same_features():
    """In each layer's summary, every row's status counts add up to the layer's feature count."""
    reports = {report.implementation.label: report for report in load_recorded_reports()}
    tables = list(iter_layer_summaries(reports))
    for table in tables:
        totals = {
            sum(row.counts.values()) - row.counts.get("fail a capability", 0) for row in table.rows
        }
        assert totals == {int(table.title.split()[-2])}
    first, second, directory_layer, templates = (
        [row.label for row in table.rows] for table in tables
    )
    assert first.index("tokenizers@0.23.3") < first.index("tokenizers@1.0.0")
    assert "tokenizers@1.0.0" in second
    assert "transformers@5.27.1" in set(directory_layer) - set(first)
    assert "minijinja@3.1.0" in set(templates) - {*first, *second, *directory_layer}


def test_template_engine_row_shows_recorded_shares(run_report):
    shares = load_template_shares().engines["minijinja@3.1.0"].values()
    [row] = (line for line in run_report().stdout.splitlines() if line.startswith("minijinja@"))
    assert row.split()[-3:-1] == [f"{100 * share.correct // share.total}%" for share in shares]


def test_capability_failure_appears_in_summary_and_badge(run_report, reports, tmp_path):
    result = run_report(reports["wrong-offsets"], "--badge", tmp_path / "badge.svg")
    assert result.stdout.splitlines()[2].split()[1:] == ["3", "0", "0", "0", "1", "full"]
    assert get_badge_texts((tmp_path / "badge.svg").read_bytes())[1] == "certified: full; 1 failing"


def test_recorded_results_are_default(run_report, reports, tmp_path, monkeypatch):
    """`tokspec report` shows the bundled reports if given no path, or with `--recorded`."""
    monkeypatch.setattr(resources, "RESULTS", tmp_path)
    shutil.copy(reports["compact"], tmp_path / "a.json")
    shutil.copy(reports["correct"], tmp_path / "b.json")
    names = [line.partition("@")[0] for line in run_report().stdout.splitlines()[2:4]]
    assert names == ["reference", "sloppy"]
    assert "reference@" not in run_report(reports["sloppy"]).stdout
    combined_output = run_report(reports["sloppy"], "--recorded").stdout
    assert f"sloppy@2.0 ({reports['sloppy']})" in combined_output
    assert "sloppy@2.0 (recorded)" in combined_output


def test_incomparable_reports_give_warning(run_report, reports, tmp_path):
    """`tokspec report` warns about reports from different suites, and about partial runs."""
    document = json.loads(reports["sloppy"].read_bytes())
    document["suite"] |= {"digest": "0" * 64, "cases": 9000}
    (tmp_path / "old.json").write_text(json.dumps(document))
    output = run_report(reports["correct"], tmp_path / "old.json").stdout
    assert "different suites" in output
    assert "000000000000 for sloppy@2.0" in output
    assert "of 9,000 cases" in output


def test_markdown_has_tables_and_failure(run_report, reports, tmp_path):
    path = tmp_path / "new directory" / "summary.md"
    assert run_report(reports["correct"], reports["sloppy"], "--markdown", path).exit_code == 0
    rows = {name: cells for name, *cells in read_table_rows(path)}
    assert rows["normalizer.Nmt"] == ["yes", "unsupported"]
    assert rows["normalizer.Lowercase"][1].startswith("no ")
    assert rows["config.legacy"] == ["not read", "not read"]
    assert rows["offsets (tokenizer.json)"] == ["3 of 3", "not offered"]
    assert rows["quirk-unicode-scripts-drop"][0].startswith("follows")
    [failure] = [token.content for token in parse_markdown(path) if token.type == "fence"]
    assert "tokspec certify --command ./sloppy --case normalizer.Lowercase/" in failure


def test_text_is_escaped_in_markdown_badge_and_terminal(
    run_report, reports, hostile_text, tmp_path
):
    markdown, badge = tmp_path / "out.md", tmp_path / "out.svg"
    result = run_report(reports["hostile"], "--markdown", markdown, "--badge", badge)
    assert all(line.isprintable() for line in result.stdout.split("\n"))
    assert [escape_text(hostile_text)] in [row[:1] for row in read_table_rows(markdown)]
    tokens = parse_markdown(markdown)
    tokens += [child for token in tokens for child in token.children or ()]
    assert not {token.type for token in tokens} & {"html_inline", "html_block", "em_open"}
    assert escape_text(hostile_text) in get_badge_texts(badge.read_bytes())[1]


def test_badge_message_matches_report(reports):
    correct, faulty = read_report(reports["correct"]), read_report(reports["sloppy"])
    full = replace(correct.profiles["full"], certified=True)
    uncertified = replace(full, certified=False)

    def get_message(report, **changes):
        return get_badge_texts(render_badge({"label": replace(report, **changes)}))[1]

    assert get_message(correct, profiles={"unigram": full, "full": full}) == "certified: full"
    assert get_message(faulty, profiles={"unigram": full}) == "certified: unigram; 1 failing"
    assert get_message(faulty, profiles={"full": uncertified}) == "1 of 3 features; 1 failing"
    assert get_message(correct, profiles={}) == "3 of 3 features; own vectors"
    part = replace(correct.suite, cases_run=1)
    assert (
        get_message(correct, profiles={"full": uncertified}, suite=part)
        == "3 of 3 features; partial run"
    )
    assert get_badge_texts(render_badge({"one": correct, "two": faulty}))[::2] == ["one", "two"]


@pytest.mark.parametrize("content", [b"", b"[]", b'{"version": 2}', b"<html>", b"\xff\x00\xff"])
def test_invalid_report_is_named_and_nothing_is_written(run_report, reports, tmp_path, content):
    (tmp_path / "bad.json").write_bytes(content)
    result = run_report(reports["correct"], tmp_path / "bad.json", "--html", tmp_path / "site")
    assert result.exit_code == 2
    assert "bad.json is not a version 1 certification report" in result.stderr
    assert not (tmp_path / "site").exists()


def test_output_never_overwrites_report(run_report, reports, tmp_path):
    path = shutil.copy(reports["correct"], tmp_path / "mine.json")
    assert run_report(path, "--markdown", path).exit_code == 2
    assert path.read_bytes() == reports["correct"].read_bytes()
