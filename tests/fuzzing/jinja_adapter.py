"""A template engine that is Jinja, with injected faults: jinja_adapter.py FAULT..."""

import json
import sys
from pathlib import Path

from tokspec.readers.templates.worker import create_environment

environment = create_environment()
if "escapes-json" in sys.argv:
    environment.filters["tojson"] = lambda value, **_: json.dumps(value)
if "ignores-upper" in sys.argv:
    environment.filters["upper"] = str
HELLO = {"name": "jinja", "version": "1", "capabilities": ["chat"], "layers": ["chat-template"]}

for line in sys.stdin.buffer:
    request = json.loads(line)
    reply = {"ok": HELLO if request["op"] == "hello" else {}}
    try:
        if request["op"] == "load":
            source = Path(request["path"], "chat_template.jinja").read_text(encoding="utf-8")
        elif request["op"] == "chat":
            text = environment.from_string(source).render(request | request["variables"])
            reply = {"ok": {"text": text}}
    except Exception as error:
        reply = {"error": str(error)}
    print(json.dumps(reply | {"id": request["id"]}), flush=True)
