"""An adapter as written for the first release. Never edit it: its users cannot be made to.

It serves a toy library that splits at whitespace and looks each word up, so it is often wrong.
A request or field that it did not ask for ends the process, which a run records as a crash.
"""

import json
import sys
from pathlib import Path


class Adapter:
    def hello(self, protocol):
        assert protocol == 1
        return {"name": "toy", "version": "1.0", "capabilities": ["tokens", "pairs", "decode"]}

    def load(self, path):
        try:
            model = json.loads(Path(path, "tokenizer.json").read_bytes())["model"]
            self.ids = dict(model["vocab"].items())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ValueError("the vocabulary is not an object") from error
        return {}

    def encode(self, text, pair, add_special_tokens):
        tokens = [word for word in f"{text} {pair or ''}".split() if word in self.ids]
        return {"ids": [self.ids[token] for token in tokens], "tokens": tokens}

    def decode(self, ids, skip_special_tokens):
        tokens = {number: token for token, number in self.ids.items()}
        return {"text": " ".join(tokens[number] for number in ids if number in tokens)}


adapter = Adapter()
for line in sys.stdin.buffer:
    request = json.loads(line)
    reply = {"id": request.pop("id")}
    try:
        reply["ok"] = getattr(adapter, request.pop("op"))(**request)
    except ValueError as error:
        reply["error"] = str(error)
    print(json.dumps(reply), flush=True)
