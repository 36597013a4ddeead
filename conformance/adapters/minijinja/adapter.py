"""minijinja with transformers' whitespace options and global functions, and its own filters.

`pycompat` is what its documentation offers for templates that call Python's methods.
"""

import sys
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import minijinja

sys.path.append(str(Path(__file__).parents[1]))

from adapter_support import serve


def raise_exception(message):
    """Abort rendering with `message`. Chat templates call this to reject a conversation."""
    raise ValueError(message)


def strftime_now(format):
    return datetime.now().strftime(format)


class Adapter:
    """Implements the adapter protocol of docs/protocol.md: a request calls the method of
    its `op`.
    """

    def hello(self, protocol):
        return {
            "name": "minijinja",
            "version": version("minijinja"),
            "capabilities": ["chat"],
            "layers": ["chat-template"],
        }

    def load(self, path):
        functions = {"raise_exception": raise_exception, "strftime_now": strftime_now}
        self.environment = minijinja.Environment(
            globals=functions, debug=False, trim_blocks=True, lstrip_blocks=True, pycompat=True
        )
        source = Path(path, "chat_template.jinja").read_bytes().decode()
        self.environment.add_template("chat", source)
        return {}

    def chat(self, variables, **arguments):
        context = {"documents": None} | variables | arguments
        return {"text": self.environment.render_template("chat", **context)}


if __name__ == "__main__":
    serve(Adapter())
