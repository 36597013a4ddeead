from tokspec.comparison.shrink import shrink


def test_shrink_keeps_only_failing_part():
    text = "The quick brown fox jumps over 12 lazy dogs."
    assert shrink(text, lambda t: "q" in t and "12" in t) == "q12"


def test_shrink_keeps_at_least_one_item():
    assert len(shrink("abcdef", lambda _: True)) == 1


def test_shrink_returns_empty_text_unchanged():
    assert shrink("", lambda _: True) == ""


def test_shrink_stops_at_max_attempts():
    attempts = []
    text = "".join(map(chr, range(0x4E00, 0x5E00)))
    assert shrink(text, lambda t: bool(attempts.append(t)), max_attempts=25) == text
    assert len(attempts) == 25


def test_shrink_handles_ids_and_messages():
    assert shrink(list(range(100)), lambda ids: {7, 70} <= set(ids)) == [7, 70]
    chat = [{"role": role} for role in ("system", "user", "tool", "user")]
    assert shrink(chat, lambda messages: {"role": "tool"} in messages) == [{"role": "tool"}]
