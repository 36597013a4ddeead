"""Print whether transformers loads the generation config or processor of each directory.

stdin is a JSON array of directories, each an object of file name to text.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from transformers import GenerationConfig
from transformers.processing_utils import ProcessorMixin


class TextProcessor(ProcessorMixin):  # type: ignore[misc]
    """A processor that needs no image or audio library."""

    attributes = ["tokenizer"]  # noqa: RUF012
    tokenizer_class = "AutoTokenizer"

    def __init__(self, tokenizer: Any, chat_template: Any = None, image_token: Any = None) -> None:
        super().__init__(tokenizer, chat_template=chat_template)
        self.image_token = image_token


def can_load(files: dict[str, str]) -> bool:
    reader = GenerationConfig if "generation_config.json" in files else TextProcessor
    with tempfile.TemporaryDirectory() as directory:
        for name, text in files.items():
            Path(directory, name).write_text(text, encoding="utf-8")
        try:
            reader.from_pretrained(directory)
        except Exception:
            return False
    return True


if __name__ == "__main__":
    print(json.dumps([can_load(files) for files in json.load(sys.stdin)]))
