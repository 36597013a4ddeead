"""Evaluate the `expect` expressions of tests/faults with the installed library.

Reads {"library": NAME, "jobs": [[DIRECTORY, EXPRESSION]]}, and writes for each job null if the
expression is true, and otherwise its value or exception. It does not import tokspec.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

_ROLES = {"u": "user", "a": "assistant", "d": "developer"}


class LoadedDirectory:
    """The functions that an expression can call, besides `tokenizer` and the library's module."""

    def __init__(self, library: str, directory: str) -> None:
        self.directory = directory
        self.module = __import__(library)
        self._is_transformers = library == "transformers"
        if self._is_transformers:
            auto_class = self.module.AutoTokenizer
            self.tokenizer = auto_class.from_pretrained(directory, trust_remote_code=False)
        else:
            self.tokenizer = self.module.Tokenizer.from_file(f"{directory}/tokenizer.json")

    def encode(self, text: str, add_special_tokens: bool = True) -> list[int]:
        encoding = self.tokenizer.encode(text, add_special_tokens=add_special_tokens)
        return list(encoding if self._is_transformers else encoding.ids)

    def round_trip(self, text: str) -> str:
        return str(self.tokenizer.decode(self.encode(text, False), skip_special_tokens=False))

    def get_id(self, token: str) -> int:
        return int(self.tokenizer.get_vocab()[token])

    def render_chat(self, roles: str, *contents: Any, **options: Any) -> Any:
        """Render one message for each letter of `roles`. A dict in `contents` has its members."""
        messages = [
            {"role": _ROLES[role]}
            | (content if isinstance(content, dict) else {"content": content})
            for role, content in zip(roles, contents, strict=True)
        ]
        return self.tokenizer.apply_chat_template(messages, **{"tokenize": False} | options)

    def encode_with_file(self, text: str) -> list[int]:
        """Return the ids that tokenizer.json gives as it is written."""
        from tokenizers import Tokenizer

        return list(Tokenizer.from_file(f"{self.directory}/tokenizer.json").encode(text).ids)

    def load_config(self, subdirectory: str = ".") -> Any:
        return self.module.AutoConfig.from_pretrained(Path(self.directory, subdirectory))

    def load_stop_ids(self, subdirectory: str = ".") -> list[int]:
        directory = Path(self.directory, subdirectory)
        stop_ids = self.module.GenerationConfig.from_pretrained(directory).eos_token_id
        return stop_ids if isinstance(stop_ids, list) else [stop_ids]

    def load_processor_config(self) -> dict[str, Any]:
        """Return the arguments of the processor. Its class may need an image library."""
        config, options = self.module.ProcessorMixin.get_processor_dict(self.directory)
        return dict(options | config)

    def read_json(self, name: str) -> Any:
        return json.loads(Path(self.directory, name).read_bytes())

    def can_save(self, config: Any) -> bool:
        with tempfile.TemporaryDirectory() as directory:
            config.save_pretrained(directory)
        return True


def evaluate_expectation(library: str, directory: str, expression: str) -> str | None:
    """Return None if `directory` loads and `expression` is true, otherwise the reason."""
    try:
        loaded = LoadedDirectory(library, directory)
        names = {name: getattr(loaded, name) for name in dir(loaded) if not name.startswith("_")}
        value = eval(expression, names | {library: loaded.module})
    except BaseException as error:  # a Rust panic is not an Exception
        return repr(error)[:200]
    return None if value else repr(value)


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"
    request = json.load(sys.stdin)
    reasons = [evaluate_expectation(request["library"], *job) for job in request["jobs"]]
    Path(sys.argv[1]).write_text(json.dumps(reasons), encoding="utf-8")
