"""`export schemas --base-url`."""

import json

import pytest
from click.testing import CliRunner

from tokspec.cli import main
from tokspec.files.schemas import list_schema_names, load_schema

BASE_URL = "https://example.org/schemas"


def run_export(directory, base_url=BASE_URL, kind="schemas"):
    return CliRunner().invoke(main, ["export", kind, str(directory), "--base-url", base_url])


def test_only_ids_change(tmp_path):
    assert run_export(tmp_path, f"{BASE_URL}/").exit_code == 0
    for name in list_schema_names():
        exported = json.loads((tmp_path / f"{name}.json").read_bytes())
        assert exported == load_schema(name) | {"$id": f"{BASE_URL}/{name}.json"}


def test_catalog_maps_file_names_to_schemas(tmp_path):
    assert [run_export(tmp_path, url).exit_code for url in ("https://example.com", BASE_URL)] == [
        0,
        0,
    ]
    entries = json.loads((tmp_path / "catalog.json").read_bytes())["schemas"]
    urls = {name: entry["url"] for entry in entries for name in entry["fileMatch"]}
    assert {name: url.removeprefix(f"{BASE_URL}/") for name, url in urls.items()} == {
        "added_tokens.json": "added-tokens/v1.json",
        "chat_template.json": "chat-template-json/v1.json",
        "generation_config.json": "generation-config/v1.json",
        "processor_config.json": "processor-config/v1.json",
        "special_tokens_map.json": "special-tokens-map/v1.json",
        "tokenizer.json": "tokenizer/any.json",
        "tokenizer_config.json": "tokenizer-config/any.json",
        "vocab.json": "vocab/v1.json",
    }
    assert sum(len(entry["versions"]) for entry in entries) == len(list_schema_names())


@pytest.mark.parametrize(
    "base_url", ["", "example.org", "http://a.org", 'https://a.org/"', "https://a.org/?b"]
)
def test_invalid_base_url_is_rejected(tmp_path, base_url):
    result = run_export(tmp_path, base_url)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "--base-url" in result.stderr


def test_base_url_applies_only_to_schemas(tmp_path):
    assert run_export(tmp_path, kind="vectors").exit_code == 2


@pytest.mark.parametrize("content", ["[]", "text", '{"schemas": [{"name": "mine"}]}'])
def test_unrelated_catalog_is_kept(tmp_path, content):
    (tmp_path / "catalog.json").write_text(content)
    assert run_export(tmp_path).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]
