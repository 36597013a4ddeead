"""Generate pydantic models from a schema, and print each file that they reject or change.

usage: round_trip_types.py SCHEMA SCRATCH_DIRECTORY FILE...
"""

import importlib
import json
import subprocess
import sys
from pathlib import Path


def main() -> None:
    schema_path, scratch, *paths = sys.argv[1:]
    command = [sys.executable, "-W", "ignore", "-m", "datamodel_code_generator"]
    command += ["--input", schema_path, "--input-file-type", "jsonschema", "--class-name", "Root"]
    command += ["--output-model-type", "pydantic_v2.BaseModel", "--output", f"{scratch}/models.py"]
    subprocess.run(command, check=True)
    sys.path.insert(0, scratch)
    root_model = importlib.import_module("models").Root
    for path in paths:
        original = json.loads(Path(path).read_bytes())
        try:
            model = root_model.model_validate(original)
        except ValueError as error:
            print(f"pydantic rejects {path}: {str(error)[:300]!r}")
            continue
        if model.model_dump(mode="json", by_alias=True, exclude_unset=True) != original:
            print(f"pydantic changes {path}")


if __name__ == "__main__":
    main()
