"""Write vectors/schemas: instances of each schema, in the JSON-Schema-Test-Suite's format.

usage: record_schema_instances.py [--check] [SCHEMA...]

`valid` is the verdict of `jsonschema`. For users' files, `comment` is what the real library does.
"""

import argparse
import json
import sys
from typing import Any

import jsonschema

from scripts.record.schema_instances.documents import list_output_documents, list_written_documents
from scripts.record.schema_instances.labels import label_documents
from tokspec.engines.session_pool import SessionPool
from tokspec.files.schemas import list_schema_names, load_schema
from tokspec.resources import SCHEMA_INSTANCES


def record_tests(pool: SessionPool, schema_name: str) -> list[dict[str, Any]]:
    """Return the tests of the schema `schema_name`, with their verdicts and labels."""
    validator = jsonschema.Draft7Validator(load_schema(schema_name))
    written = list_written_documents(schema_name)
    tests = [
        {"description": description, "data": data, "valid": validator.is_valid(data)}
        for description, data in written or list_output_documents(schema_name)
    ]
    if not written:
        return tests
    labels = label_documents(pool, schema_name, [data for _, data in written])
    return [test | {"comment": label} for test, label in zip(tests, labels, strict=True)]


def format_tests(schema_name: str, tests: list[dict[str, Any]]) -> str:
    """Return the file of `tests`, one on each line. It refers to the schema by its `$id`."""
    schema = load_schema(schema_name)
    lines = ",\n".join(f"  {json.dumps(test, ensure_ascii=False)}" for test in tests)
    header = f'"description": "{schema_name}", "schema": {json.dumps({"$ref": schema["$id"]})}'
    return f'[{{{header}, "tests": [\n{lines}\n]}}]\n'


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="exit 1 if a file is out of date")
    parser.add_argument("schemas", nargs="*", metavar="SCHEMA")
    options = parser.parse_args()
    is_stale = False
    with SessionPool() as pool:
        for name in options.schemas or list_schema_names():
            if not (tests := record_tests(pool, name)):
                parser.error(f"there is no document for {name}: add one in schema_instances/")
            path, text = SCHEMA_INSTANCES / f"{name}.json", format_tests(name, tests)
            if not options.check:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8", newline="\n")
            elif text != path.read_text(encoding="utf-8"):
                print(f"{path} is out of date", file=sys.stderr)
                is_stale = True
    return int(is_stale)


if __name__ == "__main__":
    sys.exit(main())
