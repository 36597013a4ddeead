"""`explain` on the names that certify prints, and `export` of the Unicode tables."""

import json
import re
from bisect import bisect_right

import pytest
from click.testing import CliRunner

from tokspec.certification.requirements import load_requirements
from tokspec.certification.vectors import load_suite
from tokspec.cli import main
from tokspec.cli.explain import iter_suite_paragraphs


def run_cli(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def test_every_layer_and_case_kind_has_page():
    """`explain` prints the cited requirements for a feature, group and case of each kind."""
    groups = load_suite().groups
    kinds = {(g.layer, type(c), bool(c.quirk)): (g, c) for g in groups for c in g.cases}
    for group, case in kinds.values():
        feature_groups = [candidate for candidate in groups if candidate.feature == group.feature]
        for name in (group.feature, group.id, group.get_case_id(case)):
            page = "\n".join(iter_suite_paragraphs(name, feature_groups))
            assert all(load_requirements()[cited].text in page for cited in group.requirements)


def test_case_page_shows_request_and_expected_output():
    page = run_cli("explain", "added_tokens.lstrip/surroundings/space-before").stdout
    assert '"text": "a <x>b"' in page
    assert re.search(r"expected +ids \[97, 257, 98\]", page)


@pytest.mark.parametrize(
    ("misspelled", "suggestion"),
    [
        ("added_tokens.lstirp", "added_tokens.lstrip"),
        ("added_tokens.lstrip/surroundings/space-befor", "surroundings/space-before"),
    ],
)
def test_typo_gets_suggestion(misspelled, suggestion):
    result = run_cli("explain", misspelled)
    assert (result.exit_code, suggestion in result.stderr) == (2, True)


def test_exported_unicode_tables_match_spec(tmp_path):
    """`export unicode` writes each table that SPEC.md names, with Unicode 8 punctuation."""
    assert run_cli("export", "unicode", tmp_path).exit_code == 0
    table_names = re.findall(
        r"`([\w-]+\.json)`", load_requirements()["unicode-class-versions"].text
    )
    assert len(table_names) > 10
    assert set(table_names) <= {path.name for path in tmp_path.iterdir()}
    table = json.loads((tmp_path / "punctuation.json").read_bytes())
    actual = [table["values"][bisect_right(table["starts"], code) - 1] for code in (0x2E42, 0x2E43)]
    assert actual == [True, False]  # of Unicode 7 and 9


@pytest.mark.parametrize(
    "schema", ["tokenizer/1.0", "urn:tokspec:schema:tokenizer:1.0", "schemas/tokenizer/1.0.json"]
)
@pytest.mark.parametrize("keyword", ["", "/type"])
def test_schema_location_prints_features_and_requirements(schema, keyword):
    page = run_cli("explain", f"{schema}#/definitions/BPEModel/properties/fuse_unk{keyword}").output
    assert re.search(r"features +model.BPE.fuse_unk\n", page)
    assert load_requirements()["bpe-fuse-unknown"].text in page


@pytest.mark.parametrize(
    "pointer", ["/definitions/Missing", "definitions", "/required/9", "/title/0/x"]
)
def test_missing_schema_location_is_an_error(pointer):
    result = run_cli("explain", f"tokenizer/1.0#{pointer}")
    assert result.exit_code == 2
    assert f"has no location {pointer}" in result.output
