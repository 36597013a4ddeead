"""llama.cpp's Jinja engine, through `/apply-template` of the user's llama-server.

The engine has no C API, so each template gets a server of its own, on the loopback interface.
The server rewrites messages, defines variables and test-renders a template before it starts.
`chat_template_kwargs` and `wrap_template` bypass all three, so only the engine is graded.
"""

import ctypes
import http.client
import json
import math
import os
import re
import secrets
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[1] / "llama.cpp")]

from adapter_support import serve
from installation import detect_version, find_library, find_server

HOST = "127.0.0.1"
SERVER_OPTIONS = (
    f"--host {HOST} --port 0 --offline --no-webui --no-warmup --fit off --device none -c 256 -np 1 "
    "-t 1 --threads-http 1 --cache-ram 0 --log-colors off --jinja --skip-chat-parsing"
)
LISTENING = re.compile(rf"listening on http://{re.escape(HOST)}:([1-9]\d*)\s")
TEMPLATE_REJECTED = "the supplied chat template is not supported"
TEMPLATE_ERROR = re.compile(r"templates_init: error: (.*?)\n[^\n]*failed to initialize", re.DOTALL)
POLL_SECONDS = 0.01
REQUEST_VARIABLE = "tokspec_request"
SERVER_VARIABLES = (  # the server defines these, whether or not the request does
    *("add_generation_prompt", "bos_token", "eos_token"),
    *("enable_thinking", "date_string", "datetime"),
)
WIDTH = 32
TENSOR_SHAPES = {
    "token_embd": (WIDTH, WIDTH),
    **dict.fromkeys(("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"), (WIDTH,)),
    **{f"blk.0.attn_{name}": (WIDTH, WIDTH) for name in ("q", "k", "v", "output")},
    **{f"blk.0.ffn_{name}": (WIDTH, WIDTH) for name in ("gate", "up", "down")},
}


def pack_string(text):
    return struct.pack(f"=Q{len(text)}s", len(text), text.encode())


def pack_value(value):
    """Return the GGUF type tag and encoding of `value`. A list holds strings."""
    if isinstance(value, list):
        return struct.pack("=IIQ", 9, 8, len(value)) + b"".join(map(pack_string, value))
    if isinstance(value, str):
        return struct.pack("=I", 8) + pack_string(value)
    if isinstance(value, float):
        return struct.pack("=If", 6, value)
    return struct.pack("=II", 4, value)


def build_placeholder_model():
    """Return a GGUF file with one layer of zeros. The server does not start without weights."""
    metadata = {
        "general.architecture": "llama",
        "llama.context_length": 256,
        "llama.embedding_length": WIDTH,
        "llama.feed_forward_length": WIDTH,
        "llama.block_count": 1,
        "llama.attention.head_count": 1,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "tokenizer.ggml.model": "gpt2",  # it adds no BOS token, so the server removes none
        "tokenizer.ggml.pre": "default",
        "tokenizer.ggml.tokens": [f"t{index}" for index in range(WIDTH)],
        "tokenizer.ggml.merges": ["t 0"],
    }
    header = b"GGUF" + struct.pack("=IQQ", 3, len(TENSOR_SHAPES), len(metadata))
    header += b"".join(pack_string(key) + pack_value(value) for key, value in metadata.items())
    offset = 0
    for name, shape in TENSOR_SHAPES.items():
        header += pack_string(f"{name}.weight")
        header += struct.pack(f"=I{len(shape)}QIQ", len(shape), *shape, 0, offset)
        offset += 4 * math.prod(shape)
    return header + bytes(-len(header) % 32 + offset)


def wrap_template(source):
    """Return `source` inside an `if` that only this adapter's requests enter.

    The prefix restores `SERVER_VARIABLES` to the request's values, or to undefined. The empty
    outputs keep whitespace control from reaching `source`, whose final newline stays last.
    """
    assignments = "".join(f"{{% set {n} = {REQUEST_VARIABLE}.{n} %}}" for n in SERVER_VARIABLES)
    body = re.sub(r"(\r\n|\r|\n)\Z", "", source)
    prefix = f"{{% if {REQUEST_VARIABLE} is defined %}}{assignments}\n"
    return prefix + body + "{{ '' }}{% endif %}{{ '' }}" + source[len(body) :]


def summarize_error(message):
    """Return the cause in the engine's error `message`, without its excerpt of the template."""
    return message.rpartition("\nError: ")[2].strip().partition("\n")[0]


class Adapter:
    """Implements the adapter protocol of docs/protocol.md: a request calls the method of
    its `op`.
    """

    def __init__(self, directory):
        self.directory = directory
        self.api_key = secrets.token_hex()
        self.server = None

    def hello(self, protocol):
        library_path = find_library()
        self.program = find_server(library_path)
        if self.program is None:
            raise NotImplementedError(f"llama-server was not found next to {library_path}")
        (self.directory / "model.gguf").write_bytes(build_placeholder_model())
        return {
            "name": "llama.cpp-jinja",
            "version": detect_version(ctypes.CDLL(str(library_path)), library_path),
            "capabilities": ["chat"],
            "layers": ["chat-template"],
        }

    def stop_server(self):
        if self.server:
            self.server.kill()
            self.server.wait()
        self.server = None

    def load(self, path):
        self.stop_server()
        template, log = self.directory / "template.jinja", self.directory / "server.log"
        source = Path(path, "chat_template.jinja").read_bytes().decode()
        template.write_bytes(wrap_template(source).encode())
        files = ("-m", self.directory / "model.gguf", "--chat-template-file", template)
        # The user's LLAMA_ARG_* variables would change the server's options.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("LLAMA_")}
        with log.open("wb") as log_file:
            self.server = subprocess.Popen(
                [self.program, *SERVER_OPTIONS.split(), *files],
                env=environment | {"LLAMA_API_KEY": self.api_key, "GGML_NO_BACKTRACE": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
            )
        self.port = self.wait_until_listening(log)
        return {}

    def wait_until_listening(self, log):
        """Return the server's port from the file `log`. Raise if the template does not compile."""
        while self.server.poll() is None:
            if match := LISTENING.search(log.read_text("utf-8", "replace")):
                return int(match[1])
            time.sleep(POLL_SECONDS)
        output = log.read_text("utf-8", "replace")
        if TEMPLATE_REJECTED in output:
            # The server may exit before its logging thread has written the cause.
            match = TEMPLATE_ERROR.search(output)
            raise ValueError(summarize_error(match[1]) if match else TEMPLATE_REJECTED)
        return self.exit_as_crashed(output.strip().rpartition("\n")[2])

    def exit_as_crashed(self, cause):
        """End this process: the death of the server is a crash, and no reply of the engine."""
        self.stop_server()
        print(f"llama-server failed: {cause}", file=sys.stderr, flush=True)
        os._exit(1)

    def chat(self, variables, **arguments):
        variables = {"documents": None} | variables | arguments
        restored = {name: variables.pop(name) for name in SERVER_VARIABLES if name in variables}
        body = {
            "messages": [{"role": "user", "content": ""}],  # required, and overridden below
            "chat_template_kwargs": variables | {REQUEST_VARIABLE: restored},
        }
        connection = http.client.HTTPConnection(HOST, self.port)
        headers = {"Authorization": f"Bearer {self.api_key}", "Content-Type": "application/json"}
        try:
            connection.request("POST", "/apply-template", json.dumps(body).encode(), headers)
            response = json.loads(connection.getresponse().read().decode(errors="replace"))
        except OSError as error:
            self.exit_as_crashed(error)
        finally:
            connection.close()
        if "error" in response:
            raise ValueError(summarize_error(response["error"]["message"]))
        return {"text": response["prompt"]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        adapter = Adapter(Path(scratch))
        try:
            serve(adapter)
        finally:
            adapter.stop_server()
