"""Prepare the schemas for a web server: URLs as ids, and a catalog in SchemaStore's format."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from tokspec.errors import TokspecError
from tokspec.files.families import detect_family_by_name
from tokspec.files.schemas import list_schema_names, load_schema
from tokspec.formatting import quote_text
from tokspec.workflows.export.data import read_data_files

CATALOG = "catalog.json"
_CATALOG_SCHEMA = "https://json.schemastore.org/schema-catalog.json"
_ENTRY_PREFIX = "tokspec "
# The characters that RFC 3986 allows in a host and a path. A catalog's URLs must be https.
_BASE_URL = re.compile(r"https://[\w.:\[\]-]+(/[\w.~%!$&'()*+,;=:@/-]*)?", re.ASCII)


def build_hosted_files(base_url: str, output_directory: Path) -> dict[str, bytes]:
    """Return the schemas, each with its URL under `base_url` as `$id`, and their catalog.

    Raises TokspecError if `base_url` is invalid, or `output_directory` has another catalog.
    """
    if not _BASE_URL.fullmatch(base_url):
        raise TokspecError(
            f"--base-url {quote_text(base_url)} must start with https://, and have no query, "
            "fragment, user name, space or non-ASCII character"
        )
    _reject_unrelated_catalog(output_directory / CATALOG)
    urls = {name: f"{base_url.rstrip('/')}/{name}.json" for name in list_schema_names()}
    files = read_data_files("schemas")
    for name, url in urls.items():
        urn = load_schema(name)["$id"]
        files[f"{name}.json"] = files[f"{name}.json"].replace(urn.encode(), url.encode(), 1)
    return files | {CATALOG: (json.dumps(_build_catalog(urls), indent=2) + "\n").encode()}


def _build_catalog(urls: dict[str, str]) -> dict[str, Any]:
    """Return a catalog with one entry per family. `urls` has the URL of each FAMILY/VERSION."""
    versions_by_family: dict[str, dict[str, str]] = defaultdict(dict)
    for name, url in urls.items():
        family, _, version = name.partition("/")
        versions_by_family[family][version] = url
    entries = []
    for family, versions in versions_by_family.items():
        default_version = "any" if "any" in versions else max(versions)
        schema = load_schema(f"{family}/{default_version}")
        # The title of a schema for a model's file starts with the file name.
        file_name = schema["title"].split()[0]
        entries.append(
            {
                "name": _ENTRY_PREFIX + family,
                "description": schema["description"],
                "fileMatch": [file_name] if detect_family_by_name(file_name) else [],
                "url": versions[default_version],
                "versions": versions,
            }
        )
    return {"$schema": _CATALOG_SCHEMA, "version": 1, "schemas": entries}


def _reject_unrelated_catalog(path: Path) -> None:
    """Raise TokspecError if `path` exists and is not a catalog of tokspec's schemas alone."""
    if not path.exists():
        return
    try:
        names = [entry["name"] for entry in json.loads(path.read_bytes())["schemas"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        names = []
    if not names or not all(str(name).startswith(_ENTRY_PREFIX) for name in names):
        raise TokspecError(
            f"{path} is not a catalog that tokspec wrote, so nothing was written. "
            "Move it, or choose another directory"
        )
