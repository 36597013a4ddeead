"""A generated config: its files, texts to encode with it, and its fault if it has one."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1


@dataclass(frozen=True)
class PlantedFault:
    """The single fault of an invalid sample, as `tokspec validate` reports it."""

    rule: str
    file: str
    pointer: str


@dataclass(frozen=True)
class Sample:
    """`files` maps a file's standard name to its parsed JSON, or to its text if it is not JSON."""

    files: dict[str, Any]
    texts: list[str] = field(default_factory=list)
    fault: PlantedFault | None = None
    chats: list[dict[str, Any]] = field(default_factory=list)  # the fields of `chat` requests

    @property
    def document(self) -> Any:
        """The first file's content: in a model directory, tokenizer.json."""
        return next(iter(self.files.values()))

    def split_files(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return tokenizer.json, which is empty if there is none, and the other files by name."""
        side_files = dict(self.files)
        return side_files.pop("tokenizer.json", {}), side_files

    def write(self, folder: str | Path) -> Path:
        """Write the files, with the inputs and expected.json where they apply, into `folder`."""
        texts = {name: format_sample_file(name, content) for name, content in self.files.items()}
        for name, inputs in (("texts.jsonl", self.texts), ("chats.jsonl", self.chats)):
            if inputs:
                texts[name] = "".join(json.dumps(item) + "\n" for item in inputs)
        if self.fault:
            texts["expected.json"] = format_sample_json(
                {"version": FORMAT_VERSION, **asdict(self.fault)}
            )
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
        return folder


def format_sample_file(name: str, content: Any) -> str:
    """Return the text of the file `name`, whose `content` is parsed JSON or already text."""
    return format_sample_json(content) if name.endswith(".json") else str(content)


def format_sample_json(content: Any) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
