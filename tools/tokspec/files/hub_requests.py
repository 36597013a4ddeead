"""HTTP requests to the hub, with tokspec's own timeouts, retries and error messages.

The download functions of `huggingface_hub` are not used. They pass unbounded timeouts from the
environment to the socket, and how often and how long they retry differs between releases.
"""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import Any, TypeVar

from huggingface_hub import constants, errors, get_session, hf_hub_url
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from tokspec.errors import IncompleteCheckError, TokspecError
from tokspec.files.hub_addresses import HubAddress
from tokspec.formatting import truncate_message

DEFAULT_TIMEOUT_SECONDS = 30
MAX_TIMEOUT_SECONDS = 300
MAX_ATTEMPTS = 4
MAX_TOTAL_WAIT_SECONDS = 60
_FIRST_BACKOFF_SECONDS = 0.25
_CHUNK_SIZE = 2**16
# By class name, because each major release of huggingface_hub uses another HTTP client.
_CONNECT_ERRORS = {
    "ConnectError",
    "ConnectTimeout",
    "MaxRetryError",
    "OfflineModeIsEnabled",
    "ProxyError",
}
_TIMEOUT_ERRORS = {"ReadTimeout", "ReadTimeoutError", "TimeoutError"}
T = TypeVar("T")


class HubUnreachableError(IncompleteCheckError):
    """Offline mode is on, or no connection could be opened. Only then may the cache be used."""


class HubFileNotFoundError(IncompleteCheckError):
    """The hub returned HTTP 404 for a file."""


def get_timeout(variable: str) -> float:
    """Return the timeout in seconds from the environment variable `variable`, clamped."""
    if not os.environ.get(variable):
        return DEFAULT_TIMEOUT_SECONDS
    return min(max(float(getattr(constants, variable)), 1), MAX_TIMEOUT_SECONDS)


def call_with_retries(address: HubAddress, send_request: Callable[[], T]) -> T:
    """Repeat `send_request` after HTTP 429, HTTP 5xx or a broken connection.

    Raises IncompleteCheckError if it does not succeed.
    """
    attempt, total_wait = 1, 0.0
    while True:
        try:
            return send_request()
        except TokspecError:
            raise
        except errors.HFValidationError as error:
            raise TokspecError(f"{address.repository} is not a hub repository name") from error
        except Exception as error:
            delay = _get_retry_delay(error, attempt)
            if delay is None or attempt == MAX_ATTEMPTS:
                raise _convert_error(address, error) from error
            if (total_wait := total_wait + delay) > MAX_TOTAL_WAIT_SECONDS:
                raise IncompleteCheckError(
                    f"{_convert_error(address, error)}. The hub allows a retry in {delay:.0f} s"
                ) from error
        time.sleep(delay)
        attempt += 1


@contextlib.contextmanager
def open_response(
    method: str, address: HubAddress, headers: Mapping[str, str], *, follow_redirects: bool = True
) -> Iterator[Any]:
    """Request a file through the hub client's session, which keeps the token from other hosts."""
    url = hf_hub_url(address.repository, str(address.path), revision=address.revision)
    timeout = get_timeout("HF_HUB_ETAG_TIMEOUT" if method == "HEAD" else "HF_HUB_DOWNLOAD_TIMEOUT")
    options = {"headers": {**build_hf_headers(), **headers}, "timeout": timeout}
    session: Any = get_session()
    with (
        session.stream(method, url, follow_redirects=follow_redirects, **options)
        if callable(session.stream)  # httpx. Before huggingface_hub 1.0 the client is requests.
        else session.request(method, url, stream=True, allow_redirects=follow_redirects, **options)
    ) as response:
        # A mirror sends no error code that says what is missing.
        error_code = response.headers.get("X-Error-Code", "EntryNotFound")
        if response.status_code == HTTPStatus.NOT_FOUND and error_code == "EntryNotFound":
            raise HubFileNotFoundError(f"{address.repository} has no file {address.path}")
        hf_raise_for_status(response)
        yield response


def iter_body(response: Any) -> Iterator[bytes]:
    iterate = getattr(response, "iter_bytes", None) or response.iter_content
    yield from iterate(chunk_size=_CHUNK_SIZE)


def parse_retry_delay(headers: Mapping[str, str]) -> float | None:
    """Return the seconds in `Retry-After` (a number or an HTTP date), else in `RateLimit`."""
    value = headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    with contextlib.suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return max(mktime_tz(date) - time.time(), 0)
    reset = re.search(r";\s*r=0\s*;\s*t=(\d+)", headers.get("RateLimit", ""))
    return float(reset[1]) if reset else None


def _get_retry_delay(error: Exception, attempt: int) -> float | None:
    """Return the seconds to wait after `error`, or None if it is not retryable."""
    backoff = _FIRST_BACKOFF_SECONDS * 2.0 ** (attempt - 1)
    if not isinstance(error, errors.HfHubHTTPError):
        return None if _is_caused_by(error, _CONNECT_ERRORS | _TIMEOUT_ERRORS) else backoff
    status = error.response.status_code
    if status != HTTPStatus.TOO_MANY_REQUESTS and status < HTTPStatus.INTERNAL_SERVER_ERROR:
        return None
    delay = parse_retry_delay(error.response.headers)
    return backoff if delay is None else delay


def _is_caused_by(error: BaseException | None, class_names: set[str]) -> bool:
    """Return whether `error` or an exception in its context chain is in `class_names`."""
    return error is not None and (
        type(error).__name__ in class_names or _is_caused_by(error.__context__, class_names)
    )


def _convert_error(address: HubAddress, error: Exception) -> IncompleteCheckError:
    """Return the user-facing error for `error`, raised by a request for `address`."""
    if isinstance(error, errors.HfHubHTTPError):
        return IncompleteCheckError(_describe_http_error(address, error))
    if _is_caused_by(error, _CONNECT_ERRORS):
        return HubUnreachableError(
            f"the hub cannot be reached, and {address} is not in its local cache. "
            "Check the connection, HF_ENDPOINT and HF_HUB_OFFLINE"
        )
    is_timeout = _is_caused_by(error, _TIMEOUT_ERRORS)
    cause = (
        "the request timed out"
        if is_timeout
        else truncate_message(str(error) or type(error).__name__)
    )
    return IncompleteCheckError(f"the download of {address} did not finish: {cause}. Try again")


def _describe_http_error(address: HubAddress, error: errors.HfHubHTTPError) -> str:
    name, status = address.repository, error.response.status_code
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated. Accept its terms on the hub, then set HF_TOKEN"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{name} has no revision {address.revision}"
    if isinstance(error, errors.RepositoryNotFoundError) or status == HTTPStatus.NOT_FOUND:
        return f"there is no model {name} on the hub. If it is private, set HF_TOKEN"
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"the hub's rate limit (HTTP 429) stopped the fetch of {name}. Wait, or set HF_TOKEN"
    return f"the hub returned HTTP {status} for {address}"
