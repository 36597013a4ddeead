"""The adapter that docs/extending/adapter.md shows. The manual's own test runs it."""

import re


def test_manual_matches_example_adapter(repository):
    page = (repository / "docs" / "extending" / "adapter.md").read_text(encoding="utf-8")
    (snippet,) = re.findall(r"```js\n(.*?)```", page, re.DOTALL)
    program = repository / "conformance" / "example" / "adapter.mjs"
    assert program.read_text(encoding="utf-8").endswith(snippet)
