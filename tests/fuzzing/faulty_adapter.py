"""The reference adapter with injected faults: faulty_adapter.py FAULT..."""

import json
import os
import sys
import time
from pathlib import Path

from tokspec.engines.builtin import ReferenceAdapter

FAULTS = set(sys.argv[1:])
SOURCE_REPLACEMENTS = {
    "ignores-lstrip": ('"lstrip": true', '"lstrip": false'),
    "one-syntax": ('"fancy_regex"', '"oniguruma"'),
    "ignores-prepend": ('"prepend": "never"', '"prepend": "always"'),
    "ascii-posix": ("[[:alpha:]]", "[a-zA-Z]"),
}


class FaultyAdapter(ReferenceAdapter):
    def __init__(self):
        self.cache = {}

    def hello(self, protocol):
        """Return the handshake response, falsely listing the `folder` layer if FAULTS says so."""
        claimed = (
            {"layers": ["tokenizer-1.0", "folder"]} if "claims-directory-layer" in FAULTS else {}
        )
        return super().hello(protocol) | claimed

    def load(self, path):
        """Load the tokenizer in `path`, first rejecting or editing it as FAULTS specifies."""
        if "keeps-cache" not in FAULTS:
            self.cache = {}
        file = Path(path, "tokenizer.json")
        self.source = file.read_text(encoding="utf-8")
        if "rejects-all" in FAULTS or ("rejects-digits" in FAULTS and '"Digits"' in self.source):
            raise OSError("no such pre-tokenizer")
        for fault in FAULTS & SOURCE_REPLACEMENTS.keys():
            edited_directory = Path(path, "own")
            edited_directory.mkdir(exist_ok=True)
            edited_source = self.source = self.source.replace(*SOURCE_REPLACEMENTS[fault])
            (edited_directory / file.name).write_text(edited_source, encoding="utf-8")
            path = edited_directory
        return super().load(path)

    def handle_request(self, request):
        """Return the response to a protocol `request`, with faults in encoding and decoding."""
        operation = {"encode": self.handle_encode, "decode": self.handle_decode}.get(request["op"])
        request_id = request["id"]
        return (operation or super().handle_request)(request) | {"id": request_id}

    def handle_encode(self, request):
        """Encode, or crash, hang or return wrong or stale token ids as FAULTS specifies."""
        text = request["text"]
        if "crashes" in FAULTS and '"Nmt"' in self.source and "a" in text:
            os._exit(3)
        if "hangs" in FAULTS and '"Nmt"' in self.source and "a" in text:
            time.sleep(600)
        if (
            "wrong-once" in FAULTS
            and not (marker := Path(os.environ["TMPDIR"], "was-wrong")).exists()
        ):
            marker.touch()
            return {"ok": {"ids": []}}
        if (
            "crashes-once" in FAULTS
            and not (marker := Path(os.environ["TMPDIR"], "crashed")).exists()
        ):
            marker.touch()
            os._exit(3)
        if "always-panics" in FAULTS:
            return {"error": "index out of bounds", "panic": True}
        key = repr(request | {"id": 0, "text": text[:2] if "short-key" in FAULTS else text})
        if key not in self.cache:
            self.cache[key] = super().handle_request(request)
        return self.cache[key]

    def handle_decode(self, request):
        """Decode, and corrupt the text as FAULTS specifies."""
        reply = super().handle_request(request)
        if "ok" not in reply:
            return reply
        if "drops-spaces" in FAULTS and not json.loads(self.source).get("decoder"):
            return {"ok": {"text": reply["ok"]["text"].replace(" ", "")}}
        if "bad-ctc" in FAULTS and '"word_delimiter_token"' in self.source:
            return {"ok": {"text": reply["ok"]["text"] + "!"}}
        return reply


adapter = FaultyAdapter()
for line in sys.stdin.buffer:
    print(json.dumps(adapter.handle_request(json.loads(line))), flush=True)
