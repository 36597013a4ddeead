"""The HTML matrix, opened from file:// in Chromium."""

import json
import re
from importlib.resources import files

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from scripts.generate.screenshot_matrix import find_chromium, launch_chromium
from tokspec.certification.failed_cases import get_failure_fields
from tokspec.certification.model_results import (
    LibraryMeasurement,
    ModelCheckResult,
    ModelResults,
    load_model_results,
)
from tokspec.certification.report import read_report
from tokspec.certification.requirements import load_requirements
from tokspec.formatting import escape_text
from tokspec.matrix.matrix import build_matrix
from tokspec.matrix.matrix_html import render_html
from tokspec.matrix.model_table import build_model_table

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(find_chromium() is None, reason="Chromium is not on PATH"),
]
expect.set_options(timeout=60_000)
CLIPBOARD = ["clipboard-read", "clipboard-write"]
DESKTOP = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 700}


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def site(run_report, reports, tmp_path_factory):
    """Return a function from report names to their page URL.

    No names means the recorded results, and "mock" the page of `build_mock_site`.
    """

    def write(*names):
        directory = tmp_path_factory.getbasetemp() / f"site #{'-'.join(names)}"
        if not directory.exists():
            directory.mkdir()
            if names == ("mock",):
                (directory / "index.html").write_text(build_mock_site(reports), encoding="utf-8")
            else:
                paths = (reports[name] for name in names)
                assert run_report(*paths, "--html", directory).exit_code == 0
        return (directory / "index.html").as_uri()

    return write


def build_mock_site(reports):
    """Return a page with the published models, on mock results of invented releases.

    tokie 3.2.0 fails most decodes. 3.2.1 passes every text, but fails the suite on the pipeline of
    each model. kitoken cannot add special tokens.
    """
    sources = {"tokie@3.2.0": "sloppy", "tokie@3.2.1": "other-cases", "kitoken@7.0.0": "correct"}
    reports_by_label = {}
    for label, source in sources.items():
        report, (name, version) = read_report(reports[source]), label.split("@")
        implementation = replace(report.implementation, name=name, version=version)
        reports_by_label[label] = replace(report, implementation=implementation)
    checks = {"everyday": ModelCheckResult({"pass": 200})}
    passing = LibraryMeasurement("tokenizer.json", checks=checks)
    decoding = {"decode": ModelCheckResult({"pass": 2, "wrong": 198})}
    libraries = {
        "tokie@3.2.0": replace(passing, checks=checks | decoding),
        "tokie@3.2.1": passing,
        "kitoken@7.0.0": replace(passing, gaps=["add_special_tokens"]),
        "morpheme@8.0.0": passing,
    }
    models = {
        name: replace(model, feature="normalizer.Lowercase", libraries=libraries)
        for name, model in load_model_results().models.items()
    }
    table = build_model_table(ModelResults(1, models), reports_by_label.values())
    return render_html(build_matrix(reports_by_label), reports_by_label, table)


@pytest.fixture(scope="module")
def shared_page(browser):
    """An offline page, and a list of its script errors and its requests for other files."""
    page, errors = browser.new_page(offline=True, permissions=CLIPBOARD), []
    page.set_default_timeout(120_000)
    page.on("pageerror", errors.append)
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: "index.html" in request.url or errors.append(request.url))
    return page, errors


@pytest.fixture
def visit(shared_page, site):
    """Return a function that loads a site. A script error or another request fails the test."""
    page, errors = shared_page
    errors.clear()

    def open_page(*names, fragment="", viewport=DESKTOP):
        page.goto("about:blank")
        page.set_viewport_size(viewport)
        page.goto(site(*names) + fragment)
        return page

    yield open_page
    assert errors == []


@pytest.fixture
def page(visit):
    """The open HTML page for the reports `correct` and `sloppy`."""
    return visit("correct", "sloppy")


def locate_cell(page, row, implementation):
    return page.locator(f'td button[data-row="{row}"][data-of^="{implementation}@"]')


def locate_features(page):
    """Return a locator for the feature row headers, without profiles and totals."""
    return page.locator("tbody:not(:has-text('Profiles')) tr:not(.totals) th[scope=row]")


def locate_rows(page):
    """Return a locator for all row headers except totals."""
    return page.locator("tr:not(.totals) th[scope=row]")


def locate_title(page):
    """Return a locator for the heading of the open dialog."""
    return page.locator("dialog[open] h2")


def read_details(page):
    """Return the fields and the rerun command of the failure that is expanded in the dialog."""
    displayed = page.locator("dialog details[open] dd").all()
    values = {fact.get_attribute("data-fact"): fact.text_content() for fact in displayed}
    return values | {"rerun": page.locator("dialog details[open] .command code").text_content()}


def test_status_has_symbol_and_label(page):
    for row, sign, words in [
        ("pre_tokenizer.UnicodeScripts", "✓", ": conformant"),
        ("normalizer.Lowercase", "✕", ": nonconformant"),
        ("normalizer.Nmt", "–", ": unsupported"),
        ("config.legacy", "·", ": layer not read"),
    ]:
        assert locate_cell(page, row, "sloppy").text_content().startswith(sign)
        assert words in locate_cell(page, row, "sloppy").get_attribute("aria-label")
        expect(page.locator("#legend")).to_contain_text(sign + words[2:])


def test_cell_shows_failing_cases(page, reports):
    failures = json.loads(reports["sloppy"].read_bytes())["failures"]
    locate_cell(page, "normalizer.Lowercase", "sloppy").click()
    expect(page.locator("dialog details")).to_have_count(len(failures))
    displayed = read_details(page)
    [failure] = [failure for failure in failures if failure["rerun"] == displayed["rerun"]]
    assert '{"type": "Lowercase"} (in the control: ' in displayed["tokenizer.json: normalizer"]
    requirement = page.locator("dialog details[open] .requirement").first
    words = re.findall(
        r"\w+",
        re.sub(r"\]\(.*?\)|```\w+", "", load_requirements()[failure["requirements"][0]].text),
    )
    text = requirement.text_content()
    assert [word for word in words if word not in text] == []
    assert requirement.locator("code").count() > 0
    assert (
        escape_text(json.dumps(failure["request"]["text"], ensure_ascii=False))
        in displayed["input"]
    )
    assert displayed["difference"] == escape_text(failure["reason"])
    pairs = zip(failure["expected"], failure["actual"], strict=False)
    differing = next(
        [str(expected), str(actual)] for expected, actual in pairs if expected != actual
    )
    expect(page.locator("dialog details[open] mark")).to_have_text(differing)


def test_other_failing_cases_open(visit, reports):
    """A case that a compacted report omits shows what the full report has, except the output."""
    page = visit("compact")
    locate_cell(page, "normalizer.Lowercase", "sloppy").click()
    failures = [f for f in read_report(reports["sloppy"]).failures if f.aspect == "ids"]
    expect(page.locator("dialog details")).to_have_count(len(failures))
    page.locator("dialog summary").first.click()
    summary = page.locator("dialog summary").last
    summary.press("Enter")
    [failure] = [f for f in failures if summary.text_content() == f"{f.outcome} {f.case}"]
    displayed, expected = read_details(page), dict(get_failure_fields(failure))
    for label in ("input", "expected", "rerun"):
        assert displayed[label] == expected[label]
    assert displayed["output"].startswith("not stored")
    expect(page.locator("details[open] .requirement").first).to_contain_text("SPEC.md")


def test_unsupported_cell_shows_reason(page):
    locate_cell(page, "normalizer.Nmt", "sloppy").click()
    expect(page.locator("dialog")).to_contain_text("no Nmt here")


def test_profile_links_to_failures_and_history_works(page):
    """A profile's dialog links to its failing features. Reload, Back and Forward restore
    dialogs.
    """
    locate_cell(page, "full", "sloppy").click()
    links = page.locator("dialog .failure-links a")
    expect(links).to_contain_text(["normalizer.Lowercase", "normalizer.Nmt"])
    links.get_by_text("normalizer.Nmt").first.click()
    expect(page.locator("dialog")).to_contain_text("no Nmt here")
    page.reload()
    expect(locate_title(page)).to_contain_text("normalizer.Nmt")
    page.go_back()
    expect(locate_title(page)).to_contain_text("full")
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.go_forward()
    page.get_by_role("button", name="Close").click()
    expect(page).to_have_url(re.compile("#view=ids$"))


def test_commands_are_copied_by_keyboard(page, reports):
    locate_cell(page, "normalizer.Lowercase", "sloppy").click()
    copied = []
    for button in page.get_by_role("button", name="Copy").all():
        while not button.evaluate("button => button === document.activeElement"):
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(button).to_have_text("Copied")
        copied.append(page.evaluate("navigator.clipboard.readText()"))
    cell_command = (
        "tokspec certify --command ./sloppy --case 'normalizer.Lowercase/*' --all-failures"
    )
    assert copied == [cell_command, read_details(page)["rerun"]]


def test_dialog_opens_at_top_and_closes_on_outside_click(page):
    page.set_viewport_size({"width": 1280, "height": 400})
    dialog = page.locator("dialog")
    locate_cell(page, "normalizer.Lowercase", "sloppy").click()
    assert dialog.evaluate("dialog => (dialog.scrollTop = 200, dialog.scrollTop)") == 200
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("#view=ids$"))
    locate_cell(page, "normalizer.Lowercase", "sloppy").click()
    assert dialog.evaluate("dialog => dialog.scrollTop") == 0
    page.mouse.move(640, 200)
    page.mouse.down()
    page.mouse.move(5, 200)
    page.mouse.up()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(dialog).to_be_visible()
    page.mouse.click(5, 200)
    expect(dialog).to_be_hidden()


def test_filters_restrict_rows_and_columns(page):
    page.get_by_label("Search").fill("NORMALIZER")
    expect(locate_features(page)).to_have_text(["normalizer.Lowercase", "normalizer.Nmt"])
    page.get_by_label("Rows", exact=True).select_option("failing")
    # An unsupported feature counts as failing.
    expect(locate_features(page)).to_have_text(["normalizer.Lowercase", "normalizer.Nmt"])
    page.locator("#picker summary").click()
    page.get_by_role("checkbox", name="reference").check()
    expect(page.locator("#empty")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#libraries")).to_be_hidden()
    page.get_by_role("link", name="Show all").click()
    page.locator("thead").get_by_role("link", name="sloppy").click()
    expect(page.locator("thead b")).to_have_text(["sloppy"])


def test_comparison_shows_every_aspect(visit):
    """Rows with equal statuses but different case results differ too."""
    page = visit("mock", fragment="#q=tokie 3.2.0 3.2.1")
    page.get_by_role("link", name="Compare these two").click()
    expect(page.locator("thead small")).to_have_text(["3.2.0", "3.2.1"])
    expect(page.locator(".section")).to_have_text(
        ["Differences in ids (1)", "Differences in quirks (1)"]
    )
    expect(locate_rows(page)).to_have_text(["normalizer.Lowercase", "quirk-unicode-scripts-drop"])
    page.locator("td button").last.click()
    expect(page.locator("dialog")).to_contain_text("Matches other@1")


def test_url_stores_filters(page):
    page.get_by_label("Profile", exact=True).select_option("folder")
    page.reload()
    expect(locate_rows(page)).to_have_text(["folder", "config.legacy"])


def test_capabilities_and_quirks_have_separate_tables(page):
    expect(page.locator("#matrix")).not_to_contain_text("quirk-")
    page.get_by_label("Graded in").select_option("decode")
    expect(locate_cell(page, "decoder.Fuse", "sloppy")).to_have_text("✓")
    page.get_by_label("Graded in").select_option("offsets")
    assert "not offered" in locate_cell(page, "normalizer.Nmt", "sloppy").get_attribute(
        "aria-label"
    )
    page.get_by_label("Graded in").select_option("quirks")
    locate_cell(page, "quirk-unicode-scripts-drop", "reference").click()
    expect(page.locator("dialog")).to_contain_text("Matches tokenizers@0.23.3")


def test_capability_failure_is_displayed_despite_correct_ids(visit):
    page = visit("wrong-offsets", fragment="#show=failing")
    expect(locate_rows(page)).to_have_text(["full", "normalizer.Nmt"])
    expect(page.locator("td button")).to_have_text(["✓*", "✓*"])
    expect(page.locator("#legend")).to_contain_text("another call or output fails")
    locate_cell(page, "full", "reference").click()
    expect(page.locator("dialog h3")).to_have_text("Failures in offsets")
    page.locator("dialog").get_by_role("link", name="normalizer.Nmt").click()
    expect(page.locator("dialog strong").first).to_have_text("✕ nonconformant in offsets")
    page.get_by_role("link", name="ids: conformant").click()
    expect(page.locator("dialog strong")).to_have_text("✓* conformant in ids")


def test_page_is_keyboard_navigable(page):
    for key in ["Tab", *"lower", *["Tab"] * 7, "ArrowDown", "ArrowRight"]:
        page.keyboard.press(key)
    expect(locate_cell(page, "normalizer.Lowercase", "sloppy")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("nonconformant in ids")
    page.keyboard.press("Escape")
    expect(locate_cell(page, "normalizer.Lowercase", "sloppy")).to_be_focused()
    page.keyboard.press("Home")
    expect(locate_cell(page, "normalizer.Lowercase", "reference")).to_be_focused()


def test_report_text_is_escaped(visit, hostile_text):
    page = visit("hostile", fragment="#view=<img src=x>&profile=<b>")
    expect(page.locator("thead b")).to_have_text(escape_text(hostile_text))
    page.locator("td .nonconformant").click()
    assert read_details(page)["config"] == read_details(page)["rerun"] == escape_text(hostile_text)
    assert page.locator("img").count() == 0
    assert page.title() == "Tokenizer conformance"


def test_row_headers_never_cover_focus(visit):
    page = visit("correct", "sloppy", "compact", "other-cases", "wrong-offsets")
    page.set_viewport_size(PHONE)
    locate_cell(page, "normalizer.Lowercase", "reference").first.focus()
    for key in ["End", *["ArrowLeft"] * 4]:
        page.keyboard.press(key)
        name = page.locator("tr:focus-within th").bounding_box()
        assert name["x"] + name["width"] <= page.locator(":focus").bounding_box()["x"] < 390


def test_model_lookup_works_on_phone(visit):
    page = visit("mock", viewport=PHONE)
    expect(page.locator("td button").first).to_be_in_viewport(ratio=1)
    page.get_by_label("Search").fill("tokie 3.2.1 Llama 3")
    expect(page.locator("#matrix a")).to_have_attribute("href", re.compile("^https://.*/tokie"))
    page.locator("td button").click()
    expect(page.locator(".verdict")).to_contain_text("Correct Llama 3.1 token ids for all 200")
    page.get_by_role("link", name="ids: nonconformant").click()
    expect(locate_title(page)).to_contain_text("normalizer.Lowercase")


def test_search_selects_models_and_releases(visit):
    page = visit("mock")
    for query, title, release_count, notice in [
        ("llama3", "Llama 3.1", 4, ""),
        ("Llama-3.1", "Llama 3.1", 4, ""),
        ("gemma3", "Gemma 3", 4, ""),
        ("xlm-roberta", "XLM-R", 4, ""),
        ("FacebookAI/xlm-roberta-base", "XLM-R", 4, ""),
        ("bert", "BERT", 4, ""),
        ("Llama 2 tokie", "Llama 2", 2, ""),
        ("GPT-2 tokie@3.2.1", "GPT-2", 1, ""),
        ("gpt 2 7.0.0", "GPT-2", 1, ""),
        ("tokie 3.2 kitoken t5", "T5", 3, ""),
        ("Llama 3.2", "Llama 3.1", 4, "“Llama 3.2” is not recorded"),
        ("t5 tokie 3.2.10", "T5", 2, "tokie 3.2.10 is not recorded"),
    ]:
        page.get_by_label("Search").fill(query)
        assert page.locator("thead b").all_text_contents() == [title], query
        assert page.locator("td button").count() == release_count, query
        assert page.locator("#notices").text_content().partition(" on ")[0].startswith(notice)
        assert page.locator("#notices p").count() == bool(notice), query


def test_search_selects_features_and_releases(visit):
    page = visit("mock", fragment="#view=ids")
    page.get_by_label("Search").fill("unicode-scripts tokie 3.2.1 kitoken 7")
    expect(page.locator("thead small")).to_have_text(["3.2.1", "7.0.0"])
    expect(locate_rows(page)).to_have_text(["pre_tokenizer.UnicodeScripts"])


def test_model_cell_shows_worst_result(visit):
    page = visit("mock", fragment="#q=gemma3")
    for label, mark, text in [
        ("morpheme@8.0.0", "same", "✓200"),
        ("kitoken@7.0.0", "close", "!200†"),
        ("tokie@3.2.1", "close", "!200fails rare texts"),
        ("tokie@3.2.0", "wrong", "✕200decode 2/200"),
    ]:
        expect(page.locator(f'td .{mark}[data-of="{label}"]')).to_have_text(text)
        page.locator(f'[data-of="{label}"]').click()
        expect(page.locator(f"dialog .verdict.{mark}")).to_be_visible()
        page.get_by_role("button", name="Close").click()
        expect(page).to_have_url(re.compile("q=gemma3$"))


def test_every_cell_and_its_dialog_give_one_verdict(visit):
    """Calls the page's own builders, because a click on each recorded cell would take minutes."""
    assets = files("tokspec.matrix") / "matrix_page"
    names = ("elements", "url_state", "table", "dialog")
    source = "".join((assets / f"{name}.js").read_text(encoding="utf-8") for name in names)
    comparison = """
        const describe = (node) => [
            [...node.classList].filter((name) => name !== "verdict").join(),
            /^[^\\w\\s*†]?/.exec(node.textContent)[0],
            node.textContent.includes("†"),
        ].join();
        const verdicts = new Set();
        for (const view of [MODELS, ...Object.keys(matrix.views)])
            for (const row of getRows(view))
                for (const index of row.cells.keys()) {
                    const cell = buildCell(view, row, index).firstChild;
                    const nodes = [cell, buildVerdict(view, row, index)];
                    verdicts.add(nodes.map(describe).join(" opens "));
                }
        return [...verdicts];
    """
    verdicts = visit().evaluate(f"() => {{ {source} {comparison} }}")
    pairs = [verdict.split(" opens ") for verdict in verdicts]
    assert {cell.split(",")[1] for cell, _ in pairs} > {"same", "wrong", "conformant", "follows"}
    assert [(cell, dialog) for cell, dialog in pairs if cell != dialog] == []


@pytest.mark.parametrize(
    ("fragment", "selector"),
    [
        ("#row=BERT&of=tokie@0.0.1", "dialog[open] h2"),
        ("#view=ids&row=normalizer.Nmt&of=tokie@0.0.1", "dialog[open] h2"),
        ("#view=ids&library=tokie@0.0.1", "thead"),
    ],
)
def test_url_of_unrecorded_release_links_to_recorded_ones(visit, fragment, selector):
    page = visit("mock", fragment=fragment)
    expect(page.locator("#notices")).to_contain_text("tokie@0.0.1 is not recorded")
    page.locator("#notices").get_by_role("link", name="3.2.1").click()
    expect(page.locator(selector)).to_contain_text("3.2.1")
    expect(page.locator(selector)).not_to_contain_text("3.2.0")
    expect(page.locator("#notices")).to_be_empty()


def test_typing_after_close_does_not_reopen_dialog(visit):
    page = visit("mock")
    page.locator("td button").first.click()
    page.get_by_label("Search").evaluate(
        """(box) => {
            document.querySelector("dialog").close();
            box.value = "tok";
            box.dispatchEvent(new Event("input", { bubbles: true }));
        }"""
    )
    assert not page.locator("dialog").is_visible()


def test_first_release_report_opens(visit, reports):
    """The page shows a failure from a report that tokspec 0.1.0 wrote."""
    page = visit("released")
    [failure, *_] = json.loads(reports["released"].read_bytes())["failures"]
    page.get_by_label("Graded in").select_option(failure["aspect"])
    page.locator(f'td button[data-row="{failure["feature"]}"]').click()
    expect(page.locator("dialog")).to_contain_text(failure["rerun"])
    expect(page.locator("dialog")).to_contain_text(escape_text(failure["config"]))


def test_template_engines_have_their_own_view(visit):
    page = visit(fragment="#view=ids&q=pipeline", viewport=PHONE)
    expect(page.locator('td button[data-of^="minijinja@"]')).to_have_count(0)
    page.get_by_role("link", name="Template engines").click()
    page.get_by_label("Search").fill("published")
    expect(page.get_by_role("heading", level=1)).to_contain_text("chat templates")
    expect(page.locator('td button[data-of^="tokenizers@"]')).to_have_count(0)
    share = page.locator("td .nonconformant", has_text="%").first
    share.click()
    expect(page.locator(".verdict")).to_contain_text(re.compile(r"\d+ of \d+ published templates"))
    page.locator("dialog").get_by_role("link", name="chat-template").click()
    page.locator("dialog li", has_text="wrong").get_by_role("link").first.click()
    expect(page.locator("dialog details[open]")).to_contain_text(re.compile("{[{%].*[%}]}"))
