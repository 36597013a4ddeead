"""The transformers adapter starts from a cached export index, which equals the library's own."""

import subprocess

import pytest

from tokspec import resources
from tokspec.engines.launch import get_environment_python
from tokspec.readers.registry import TRANSFORMERS_5

IMPORT_SCRIPT = """
import sys
sys.path.append(sys.argv[1])
opened_paths = []
sys.addaudithook(lambda event, arguments: event == "open" and opened_paths.append(arguments[0]))
from transformers_startup import Path, import_transformers
transformers = import_transformers()
"""
CHECK_SCRIPT = """
assert not any(str(path).endswith("modeling_bert.py") for path in opened_paths)
get_index = transformers.utils.import_utils.define_import_structure
models = Path(transformers.__file__).with_name("models")
assert get_index(models, prefix="models") == get_index.__wrapped__(models, prefix="models")
assert get_index(models / "__init__.py") == get_index.__wrapped__(models / "__init__.py")
assert any(str(path).endswith("modeling_bert.py") for path in opened_paths)
"""


@pytest.mark.oracle
def test_second_import_uses_cached_index():
    python = get_environment_python(TRANSFORMERS_5)
    for script in (IMPORT_SCRIPT, IMPORT_SCRIPT + CHECK_SCRIPT):
        subprocess.run([python, "-I", "-c", script, resources.ADAPTERS], check=True)
