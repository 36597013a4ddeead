"""Run llama.cpp's converter on a model directory, and write only the vocabulary.

usage: convert_to_gguf.py LLAMA_CPP_SOURCE DIRECTORY OUTPUT
"""

import importlib
import runpy
import sys
from unittest import mock

source_directory, directory, output = sys.argv[1:]
# The converter imports torch, which takes a gigabyte and is unused for a vocabulary. transformers
# must detect that torch is missing before the mock replaces it.
importlib.import_module("transformers.models.auto.tokenization_auto")
sys.modules["torch"] = mock.MagicMock(Tensor=type("Tensor", (), {}))
sys.path.insert(0, source_directory)
sys.argv[1:] = [directory, "--vocab-only", "--outfile", output]
runpy.run_module("convert_hf_to_gguf", run_name="__main__")
