"""Write docs/matrix.png, a screenshot of the top of the recorded results page."""

import argparse
import contextlib
import shutil
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

from tokspec import resources
from tokspec.certification.model_results import load_model_results
from tokspec.certification.report import load_recorded_reports
from tokspec.matrix.layer_summaries import rank_reports
from tokspec.matrix.matrix import build_matrix
from tokspec.matrix.matrix_html import render_html
from tokspec.matrix.model_table import build_model_table

SCREENSHOT_PATH = resources.ROOT / "docs" / "matrix.png"
WIDTH, HEIGHT = 1366, 760


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextlib.contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Launch the Chromium on PATH, or else the one that `playwright install chromium` fetches."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


def main() -> None:
    reports = {
        report.implementation.label: report for report in rank_reports(load_recorded_reports())
    }
    models = build_model_table(load_model_results(), reports.values())
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.set_content(render_html(build_matrix(reports), reports, models))
        page.screenshot(path=SCREENSHOT_PATH)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
