"""A mock of the hub's HTTP API on the loopback interface. The `mock_hub` fixture serves one."""

import contextlib
import hashlib
import json
import math
import os
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c0ffee" + "0" * 34
ROUTE = re.compile(
    r"(?:/api/models)?/(?!api/)(?P<repository>[^/]+/[^/]+)"
    r"(?:/(?P<action>tree|revision|resolve)/(?P<revision>[^/]+)(?:/(?P<path>.*))?)?"
)
LARGE_FILE_BYTES = 2**22


@dataclass
class InjectedFailure:
    response: int | str
    request_kind: str | None
    remaining_count: float
    headers: dict


class MockHub(ThreadingHTTPServer):
    """Serves `files` as every repository but `org/missing` and `org/gated`, at `main` and `v1`.

    Pass `environment` to a child process to make it use this hub and an empty cache.
    """

    def __init__(self, home_directory):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {}
        self.tags = []
        self.commit = COMMIT
        self.previous_commits = {}
        self.supports_ranges = True
        self.fetched = set()
        self.range_bytes_sent = 0
        self.failure = None
        self.failure_count = 0
        self.lock = threading.Lock()
        self.cache_directory = home_directory / "hub"
        inherited = {k: v for k, v in os.environ.items() if not re.match("(?i)HF_|.*_proxy", k)}
        self.environment = inherited | {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(home_directory),
        }

    def push(self, changed_files):
        """Move `main` to a new commit."""
        self.previous_commits[self.commit] = self.files
        self.files = self.files | changed_files
        self.commit = _get_digest(self.commit.encode())

    def inject_failure(self, response, request_kind=None, *, count=math.inf, headers=None):
        """Fail the next `count` requests of `request_kind`, or of every kind.

        `response` is an HTTP status, "disconnect", "truncate" or "stall".
        `request_kind` is "listing", "head", "download" or "range".
        """
        self.failure = InjectedFailure(response, request_kind, count, headers or {})

    def inject_rate_limit(self, request_kind=None, *, count=math.inf, retry_after="0"):
        """Respond with HTTP 429 to the next `count` requests of `request_kind`, or of any kind."""
        self.inject_failure(429, request_kind, count=count, headers={"Retry-After": retry_after})

    def take_failure(self, request_kind):
        """Return the injected failure for `request_kind` and count one use, or return None."""
        with self.lock:
            failure = self.failure
            if failure and failure.remaining_count and failure.request_kind in (None, request_kind):
                failure.remaining_count -= 1
                self.failure_count += 1
                return failure
        return None


@contextlib.contextmanager
def serve_mock_hub(home_directory):
    """Yield a `MockHub` that runs in a thread. Its clients use `home_directory` as HF_HOME."""
    with MockHub(home_directory) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """Serve a file listing or a file as the hub does, unless a failure is injected."""
        hub, route = self.server, ROUTE.fullmatch(urlsplit(self.path).path)
        if route is None:
            return self.send_error_code(404)
        if failure := hub.take_failure(self.get_request_kind(route)):
            return self.send_failure(failure)
        commit = hub.commit if route["revision"] in (None, "main", "v1") else route["revision"]
        files = (hub.previous_commits | {hub.commit: hub.files}).get(commit)
        if route["repository"] == "org/missing":
            return self.send_error_code(401, "RepoNotFound")
        if files is None:
            return self.send_error_code(404, "RevisionNotFound")
        if route["action"] == "resolve":
            if route["repository"] == "org/gated":  # the hub lists its files to anyone
                return self.send_error_code(401, "GatedRepo")
            hub.fetched.add(name := unquote(route["path"]))
            return self.send_file(files.get(name), commit)
        if route["action"] == "tree":
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": _get_digest(data)}
                for name, data in files.items()
            ]
        else:
            siblings = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
            listing = {"id": route["repository"], "sha": commit, "siblings": siblings}
            listing["tags"] = self.server.tags
        return self.send_body(200, json.dumps(listing).encode(), {})

    def do_HEAD(self):
        """Respond as to GET, without the body."""
        self.do_GET()

    def get_request_kind(self, route):
        """Classify the current request as "listing", "head", "range" or "download"."""
        if route["action"] != "resolve":
            return "listing"
        if self.command == "HEAD":
            return "head"
        return "range" if self.headers["Range"] else "download"

    def send_failure(self, failure):
        """Send the HTTP error of `failure`, or truncate, stall or drop the response."""
        if isinstance(failure.response, int):
            self.send_body(failure.response, b'{"error": "injected"}', failure.headers)
        elif failure.response == "truncate":
            self.send_body(200, b"{", {"Content-Length": 1000})
        elif failure.response == "stall":
            self.rfile.read(1)  # until the client closes the connection

    def send_file(self, data, commit):
        """Send `data` or its requested range. Redirect a large file, and send 404 for None."""
        if data is None:
            return self.send_error_code(404, "EntryNotFound")
        headers = {"ETag": _get_digest(data), "X-Repo-Commit": commit}
        if len(data) > LARGE_FILE_BYTES and "?stored" not in self.path:  # as the hub redirects
            linked = {"X-Linked-Etag": _get_digest(data), "X-Linked-Size": len(data)}
            location = f"http://127.0.0.1:{self.server.server_port}{self.path}?stored"
            return self.send_body(302, b"", {**headers, **linked, "Location": location})
        byte_range = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if not byte_range or not self.server.supports_ranges:
            return self.send_body(200, data, headers)
        part = data[int(byte_range[1]) : int(byte_range[2]) + 1]
        self.server.range_bytes_sent += len(part)
        return self.send_body(206, part, headers)

    def send_error_code(self, status, code=None):
        """Send the HTTP error `status`, with `code` in the hub's X-Error-Code header."""
        self.send_body(status, b'{"error": "refused"}', {"X-Error-Code": code} if code else {})

    def send_body(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            with contextlib.suppress(ConnectionError):  # a header reader disconnects early
                self.wfile.write(body)

    def log_message(self, *_):
        """Disable the request log."""
        pass


def _get_digest(data):
    return hashlib.sha1(data).hexdigest()
