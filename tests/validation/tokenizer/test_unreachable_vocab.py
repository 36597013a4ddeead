"""Unreachable tokens in non-Latin scripts, and the severity of missing bytes."""

import pytest

from tokspec.tokenizer.byte_alphabet import BYTE_TO_CHAR

LETTERS = {
    "type": "Split",
    "pattern": {"Regex": r"\p{L}+"},
    "behavior": "Isolated",
    "invert": False,
}
FILLER = [f"w{letter}" for letter in "abcdefghijklmnopqrst"]


def find_unreachable(validate_file, words, **steps):
    """Return (severity, pointer) of `unreachable-vocab` for a WordLevel vocabulary of `words`.

    `steps` are further top-level keys of tokenizer.json, such as `normalizer`.
    """
    vocab = {word: number for number, word in enumerate(["<unk>", *words])}
    model = {"type": "WordLevel", "unk_token": "<unk>", "vocab": vocab}
    result = validate_file(
        {"version": "1.0", "model": model, **steps}, select=["unreachable-vocab"]
    )
    return [(finding.severity, finding.pointer) for finding in result.findings]


@pytest.mark.parametrize(
    ("word", "slot", "step", "pointer"),
    [
        ("पानी", "pre_tokenizer", LETTERS, "/pre_tokenizer/pattern"),
        (
            "食べる",
            "pre_tokenizer",
            {"type": "Split", **LETTERS, "pattern": {"Regex": "[一-龥]"}},
            "/pre_tokenizer/pattern",
        ),
        ("١٢", "pre_tokenizer", {"type": "Digits", "individual_digits": True}, "/pre_tokenizer"),
        ("Москва", "normalizer", {"type": "Lowercase"}, "/normalizer"),
        ("한국", "normalizer", {"type": "NFD"}, "/normalizer"),
        ("ọkọ̀", "normalizer", {"type": "StripAccents"}, "/normalizer"),
    ],
)
def test_finding_points_at_responsible_step(validate_file, word, slot, step, pointer):
    """`unreachable-vocab` points at the `step` that splits or changes the token `word`."""
    assert find_unreachable(validate_file, [word, *FILLER]) == []
    assert find_unreachable(validate_file, [word, *FILLER], **{slot: step}) == [
        ("warning", pointer)
    ]


def test_appended_words_are_a_note_only_in_one_script(validate_file):
    """Unreachable tokens at the end of a vocabulary are a note in one script, a warning in two."""
    one, two = (
        find_unreachable(validate_file, [*FILLER, "มือ", word], pre_tokenizer=LETTERS)
        for word in ("สูง", "पानी")
    )
    assert (one[0][0], two[0][0]) == ("note", "warning")


@pytest.mark.parametrize(("missing", "severity"), [(4, "note"), (10, "warning"), (0xE4, "warning")])
def test_missing_byte_severity_depends_on_byte(validate_file, missing, severity):
    """A missing control byte is a note; a missing newline or UTF-8 lead byte is a warning."""
    letters = [BYTE_TO_CHAR[byte] for byte in range(256) if byte != missing]
    model = {"type": "BPE", "vocab": {c: n for n, c in enumerate(letters)}, "merges": []}
    step = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    file = {"version": "1.0", "model": model, "pre_tokenizer": step}
    assert [f.severity for f in validate_file(file, select=["byte-alphabet-gap"]).findings] == [
        severity
    ]
