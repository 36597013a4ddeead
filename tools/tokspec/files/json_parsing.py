"""Parse JSON as the readers do: transformers with Python's `json`, tokenizers more strictly."""

import codecs
import gc
import json
import re
import sys
from typing import Any

import msgspec

from tokspec.files.limits import MAX_NESTING
from tokspec.files.pointers import build_pointer
from tokspec.files.problems import Problem, ProblemKind, detect_placeholder, diagnose_decode_error


class JsonParseResult(msgspec.Struct, frozen=True):
    """`value` is the result of Python's `json`, or None if there is a `problem`."""

    value: Any = None
    problem: Problem | None = None
    # Python reads the file but tokenizers does not: NaN, 1e400, a lone surrogate.
    strict_problem: Problem | None = None


JSON_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_CHUNK_SIZE = 1000
_TOO_DEEP = Problem(ProblemKind.TOO_DEEP, f"the JSON is nested more than {MAX_NESTING} levels deep")


def parse_json(data: bytes) -> JsonParseResult:
    """Return the value of `data` as Python's `json` parses it, or the reason it is invalid."""
    try:
        result = JsonParseResult(msgspec.json.decode(data))
    except (ValueError, RecursionError):
        result = _parse_with_stdlib(data)
    return JsonParseResult(problem=_TOO_DEEP) if _is_too_deep([result.value]) else result


def find_duplicate_keys(data: bytes, value: Any) -> list[str]:
    """Return pointers to the duplicate object keys in `data`, which parses to `value`."""
    if not _may_have_duplicate_keys(data, value):
        return []
    duplicates: list[str] = []
    _collect_duplicate_keys(json.loads(data, object_pairs_hook=tuple), (), duplicates)
    return duplicates


def _parse_with_stdlib(data: bytes) -> JsonParseResult:
    """Parse `data`, which msgspec rejected, with `json`, and diagnose what is wrong."""
    if problem := detect_placeholder(data):
        return JsonParseResult(problem=problem)
    if data.startswith(codecs.BOM_UTF8):
        detail = "the file starts with a UTF-8 byte order mark (BOM)"
        return JsonParseResult(problem=Problem(ProblemKind.BOM, detail, 0))
    try:
        value = json.loads(data.decode("utf-8"))
    except UnicodeDecodeError as error:
        return JsonParseResult(problem=diagnose_decode_error(error))
    except json.JSONDecodeError as error:
        return JsonParseResult(problem=_diagnose_syntax_error(error))
    except RecursionError:
        return JsonParseResult(problem=_TOO_DEEP)
    except ValueError:
        return JsonParseResult(problem=_diagnose_long_number(data))
    return JsonParseResult(value, strict_problem=_find_nonstandard_value(data))


def _diagnose_syntax_error(error: json.JSONDecodeError) -> Problem:
    before, after = error.doc[: error.pos], error.doc[error.pos :]
    offset = len(before.encode("utf-8"))
    if error.msg == "Extra data":
        return Problem(ProblemKind.INVALID_JSON, "more text follows the end of the JSON", offset)
    if after.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return Problem(
            ProblemKind.INVALID_JSON, "a merge conflict marker is left in the JSON", offset
        )
    if after.startswith(("//", "/*", "#")):
        return Problem(ProblemKind.INVALID_JSON, "JSON does not allow comments", offset)
    if re.match(r",\s*[\]}]", before.rstrip()[-1:] + after[:1]) or "trailing comma" in error.msg:
        comma = len(error.doc[: error.doc.rindex(",", 0, error.pos + 1)].encode("utf-8"))
        return Problem(ProblemKind.INVALID_JSON, "JSON does not allow a trailing comma", comma)
    if error.doc.startswith(("{\0", "\0{")):
        return Problem(ProblemKind.NOT_UTF8, "the file is UTF-16, not UTF-8", 0)
    if not before.strip():
        return Problem(ProblemKind.INVALID_JSON, "the file is not JSON", offset)
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+\\-]{0,12}[\s\0]*", after):
        detail = "the file is truncated: it ends in the middle of its JSON"
        return Problem(
            ProblemKind.CUT_OFF, detail, len(error.doc.rstrip(" \t\r\n\0").encode("utf-8"))
        )
    reason = error.msg.removesuffix(" at")
    return Problem(
        ProblemKind.INVALID_JSON, f"invalid JSON: {reason[0].lower()}{reason[1:]}", offset
    )


def _diagnose_long_number(data: bytes) -> Problem:
    max_digits = sys.get_int_max_str_digits()
    number = re.search(rb"(?<!\d)\d{%d}" % (max_digits + 1), data)
    detail = f"a number has more than {max_digits:,} digits"
    return Problem(ProblemKind.INVALID_JSON, detail, number.start() if number else None)


def _find_nonstandard_value(data: bytes) -> Problem | None:
    """Return the first unpaired surrogate or non-finite number in `data` as a problem."""
    paired = rb"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\(?!u[dD][89a-fA-F])."
    valid_string = rb'"(?:[^"\\]++|' + paired + rb")*+"
    pattern = valid_string + rb'(?:"|(?P<lone>\\u....))|(?P<number>NaN|-?Infinity|-?\d[\d.eE+-]*)'
    for match in re.finditer(pattern, data):
        if match["lone"]:
            detail = f"{match['lone'].decode()} is an unpaired surrogate, which is not a character"
            return Problem(ProblemKind.NONSTANDARD_JSON, detail, match.start("lone"))
        if match["number"] and not abs(float(match["number"])) <= sys.float_info.max:
            detail = f"{match['number'][:20].decode()} is not a finite number"
            return Problem(ProblemKind.NONSTANDARD_JSON, detail, match.start())
    return None


def _is_too_deep(level: list[Any], remaining_depth: int = MAX_NESTING) -> bool:
    """Return whether a JSON value in `level` nests over `remaining_depth` containers deep."""
    if not remaining_depth:
        return any(isinstance(item, dict | list) for item in level)
    # get_referents steps down in C, and a few values at a time stay in the processor's cache.
    parts = (level[start : start + _CHUNK_SIZE] for start in range(0, len(level), _CHUNK_SIZE))
    return any(_is_too_deep(gc.get_referents(*part), remaining_depth - 1) for part in parts)


def _may_have_duplicate_keys(data: bytes, value: Any) -> bool:
    try:
        return not matches_colon_count(data, msgspec.json.encode(value).count(b":"))
    except UnicodeEncodeError:
        return True


def matches_colon_count(data: bytes, parsed_count: int) -> bool:
    """Return whether `data` has exactly `parsed_count` colons, which rules out duplicate keys.

    `parsed_count` is counted after parsing, which drops the colon of a duplicate key.
    """
    return parsed_count == data.count(b":") and not re.search(rb"\\u003[aA]", data)


def _collect_duplicate_keys(value: Any, path: tuple[str | int, ...], duplicates: list[str]) -> None:
    """Append pointers to repeated keys to `duplicates`. Objects are tuples of pairs."""
    if isinstance(value, tuple):
        members: dict[Any, Any] = {}
        for key, member in value:
            if key in members:
                duplicates.append(build_pointer(*path, key))
            members[key] = member
    else:
        members = dict(enumerate(value)) if isinstance(value, list) else {}
    for key, member in members.items():
        if isinstance(member, tuple | list):
            _collect_duplicate_keys(member, (*path, key), duplicates)
