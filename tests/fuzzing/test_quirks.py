"""Quirk detection agrees with the recorded vectors, which mark where the oracles disagree."""

from tokspec.certification.grading import get_main_aspect
from tokspec.certification.vectors import DecodeCase, EncodeCase, load_suite, to_file_bytes
from tokspec.fuzzing.quirks import find_covering_quirk
from tokspec.reference import Tokenizer
from tokspec.tokenizer import parse_tokenizer

MAX_SIZE = 20_000
# The generator writes no file that needs these.
LOAD_QUIRKS = {
    "quirk-type-by-fields",
    "quirk-model-fallthrough",
    "quirk-lenient-loading",
    "quirk-byte-level-key",
    "quirk-repeated-added-special",
    "quirk-added-id-collision",
    "quirk-bpe-prefix-bytes",
}


def iter_labeled_cases():
    """Yield the id, recorded quirk and detected quirks of each small 1.0 encode or decode case."""
    for group in load_suite().groups:
        cases = [case for case in group.cases if isinstance(case, EncodeCase | DecodeCase)]
        source = to_file_bytes(group.files.get("tokenizer.json", ""))
        if group.layer == "tokenizer-1.0" and cases and len(source) < MAX_SIZE:
            tokenizer = Tokenizer(parse_tokenizer(source))
            for case in (case for case in cases if len(repr(case)) < MAX_SIZE):
                outputs = [name for name in ("offsets", "type_ids") if getattr(case.expected, name)]
                aspects = [get_main_aspect(case), *outputs]
                labels = {find_covering_quirk(tokenizer, case, aspect) for aspect in aspects} - {
                    None
                }
                yield group.get_case_id(case), case.quirk and case.quirk.reason, labels


def test_only_quirk_cases_get_quirk_label():
    """`find_covering_quirk` finds each suite case's recorded quirk, and none for other cases."""
    cases = [entry for entry in iter_labeled_cases() if entry[1] not in LOAD_QUIRKS]
    assert len(cases) > 2000
    missed = [(name, labels) for name, quirk, labels in cases if quirk and quirk not in labels]
    false_positives = [(name, labels) for name, quirk, labels in cases if labels and not quirk]
    assert (missed, false_positives) == ([], [])
