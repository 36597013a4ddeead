"""The reasons why a file cannot be parsed at all."""

import enum

import msgspec


class ProblemKind(enum.StrEnum):
    """Each value is the name of the rule that reports it."""

    EMPTY = "empty-file"
    LFS_POINTER = "lfs-pointer"
    HTML_PAGE = "html-page"
    BOM = "byte-order-mark"
    NOT_UTF8 = "not-utf8"
    CUT_OFF = "cut-off-file"
    INVALID_JSON = "invalid-json"
    NONSTANDARD_JSON = "nonstandard-json"
    TOO_DEEP = "nested-too-deep"
    INVALID_SENTENCEPIECE = "invalid-sentencepiece"
    INVALID_GGUF = "gguf-invalid-header"
    UNSUPPORTED_GGUF = "gguf-unsupported-format"


class Problem(msgspec.Struct, frozen=True):
    cause: ProblemKind
    detail: str
    offset: int | None = None  # in bytes
    is_big_endian: bool = False  # of an unsupported GGUF file


def detect_placeholder(data: bytes) -> Problem | None:
    """Return a problem if `data` is from a failed download: empty, a Git LFS pointer or HTML."""
    head = data[:1024].lstrip().lower()
    if not head and not data.strip():
        return Problem(ProblemKind.EMPTY, "the file is empty")
    if head.startswith(b"version https://git-lfs.github.com/spec/"):
        return Problem(ProblemKind.LFS_POINTER, "this is a Git LFS pointer, not the file itself", 0)
    is_page = head.startswith(b"<html") and b"</html>" in data[-1024:].lower()
    if is_page or head.startswith(b"<!doctype html"):
        return Problem(ProblemKind.HTML_PAGE, "this is an HTML page, not the file itself", 0)
    return None


def diagnose_decode_error(error: UnicodeDecodeError) -> Problem:
    data = error.object
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return Problem(
            ProblemKind.NOT_UTF8, "the file is UTF-16 with a byte order mark, not UTF-8", 0
        )
    if error.reason == "unexpected end of data":
        return Problem(ProblemKind.CUT_OFF, "the file is truncated inside a character", error.start)
    detail = f"the file is not UTF-8: byte 0x{data[error.start]:02X} is invalid at this position"
    return Problem(ProblemKind.NOT_UTF8, detail, error.start)
