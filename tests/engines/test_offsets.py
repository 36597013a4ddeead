import pytest

from tokspec.engines.offsets import convert_to_code_points


@pytest.mark.parametrize(
    ("unit", "texts", "spans", "expected"),
    [
        ("codepoint", ["é😀"], [(0, 1), (1, 2)], [(0, 1), (1, 2)]),
        ("utf8", ["aé😀b"], [(0, 1), (1, 3), (3, 7), (7, 8)], [(0, 1), (1, 2), (2, 3), (3, 4)]),
        ("utf16", ["aé😀b"], [(0, 0), (1, 2), (2, 4), (5, 5)], [(0, 0), (1, 2), (2, 3), (4, 4)]),
        ("utf8", ["é"], [(0, 1), (1, 2)], [(0, 1), (0, 1)]),
        ("utf8", ["ab"], [(0, 9)], [(0, 3)]),
        ("utf8", ["", "é"], [(0, 0), (0, 2)], [(0, 0), (0, 1)]),
        ("utf8", ["ab", "😀"], [(0, 2), (0, 4)], [(0, 2), (0, 1)]),
        ("utf8", ["ab", "é"], [(0, 2), (0, 2)], None),
    ],
)
def test_offsets_convert_to_code_points(unit, texts, spans, expected):
    assert convert_to_code_points(spans, unit, texts) == expected
