"""Compare the reference with the oracle's recorded outputs for the edge cases in ../shared."""

import json

from msgspec.structs import asdict

from tokspec.reference import SpecifiedError, Tokenizer, UndefinedBehaviorError
from tokspec.tokenizer import ParseError, parse_tokenizer


def run_case(case):
    """Return the reference's output for `case`, with the keys of the recorded outputs."""
    actual = {"stage": "load"}
    texts = case["input"] if isinstance(case["input"], list) else [case["input"], None]
    try:
        tokenizer = Tokenizer(parse_tokenizer(case["tokenizer"])).load()
        actual["stage"] = "encode"
        encoding = tokenizer.encode(*texts, case["add_special_tokens"])
        actual |= asdict(encoding) | {
            "offsets": [list(span) for span in encoding.offsets],
            "overflowing": [window.ids for window in encoding.overflow],
            "stage": "decode",
        }
        actual["decoded"] = tokenizer.decode(encoding.ids)
        actual["decoded_skip_special"] = tokenizer.decode(encoding.ids, skip_special_tokens=True)
    except ParseError as error:
        return actual | {"error": True, "panic": error.panic}
    except (SpecifiedError, UndefinedBehaviorError) as failure:
        return actual | {"error": True, "panic": isinstance(failure, UndefinedBehaviorError)}
    return actual | {"error": False, "panic": False}


def test_deterministic_cases_match_oracle(shared_directory):
    """The reference reproduces the outputs and errors recorded from tokenizers 0.23.3."""
    lines = (shared_directory / "cases" / "tokenizer-json.jsonl").read_bytes().splitlines()
    cases = [
        case
        for case in map(json.loads, lines)
        if not case.get("nondeterministic") and case["tokenizer"].get("version") != "2.0"
    ]
    mismatches = {}
    for case in cases:
        recorded = case["by_version"]["0.23.3"]
        expected = {"panic": False, **recorded, "error": "error" in recorded}
        actual = run_case(case)
        if {key: actual.get(key) for key in expected} != expected:
            mismatches[case["name"]] = expected, actual
    assert len(cases) > 200
    assert not mismatches
