"""The settings of a tokenizer.json that some libraries leave to their caller."""

import json
import re
from functools import cached_property
from pathlib import Path

from adapter_support import UnsupportedOptionError

TOKEN_ADDING_PROCESSOR = re.compile(rb'"(cls|single)"\s*:\s*\[')


class TokenizerJson:
    """The settings of a tokenizer.json, parsed lazily so that only the library raises on load."""

    def __init__(self, directory):
        self.path = str(Path(directory, "tokenizer.json"))
        self.source = Path(self.path).read_bytes()

    @cached_property
    def document(self):
        """The parsed tokenizer.json, or {} if it is not a JSON object."""
        try:
            document = json.loads(self.source)
        except (ValueError, RecursionError):
            return {}
        return document if isinstance(document, dict) else {}

    @cached_property
    def adds_tokens(self):
        """Whether the file has a BERT, RoBERTa or template post-processor."""
        return bool(TOKEN_ADDING_PROCESSOR.search(self.source))

    @property
    def truncation(self):
        return self.document.get("truncation") or {}

    @property
    def padding(self):
        return self.document.get("padding") or {}

    @property
    def fixed_length(self):
        """The length that the file pads to, or None unless its strategy is `Fixed`."""
        strategy = self.padding.get("strategy")
        return strategy["Fixed"] if isinstance(strategy, dict) else None

    def would_truncate(self, rows):
        """Return whether a list of token ids in `rows` exceeds the file's `max_length`."""
        return bool(self.truncation) and any(len(r) > self.truncation["max_length"] for r in rows)

    def would_pad(self, rows):
        """Return whether the file's padding would lengthen a list of token ids in `rows`."""
        if not (self.padding and rows):
            return False
        target = max(map(len, rows)) if self.fixed_length is None else self.fixed_length
        target += -target % (self.padding.get("pad_to_multiple_of") or 1)
        return any(len(row) < target for row in rows)

    def reject_length_changes(self, rows):
        """Raise if truncation or padding would change `rows`. For a library that has neither."""
        if self.would_truncate(rows):
            raise UnsupportedOptionError("truncation", "it leaves truncation to the caller")
        if self.would_pad(rows):
            raise UnsupportedOptionError("padding", "it leaves padding to the caller")
