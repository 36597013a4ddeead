"""Record how many published chat templates each template engine renders as transformers does."""

import argparse
from collections.abc import Collection
from pathlib import Path

import msgspec

from scripts.support.published_chats import ALL_CHATS, ORDINARY_CHATS
from scripts.support.published_renders import (
    Renders,
    add_template_arguments,
    find_wrong_chats,
    read_templates,
    render_expected,
    render_templates,
)
from tokspec.engines.catalog import list_template_engine_names
from tokspec.matrix.template_shares import (
    TEMPLATE_SHARES_PATH,
    ChatSet,
    TemplateShare,
    TemplateShares,
)

CHAT_SETS: dict[ChatSet, list[str]] = {"ordinary": list(ORDINARY_CHATS), "all": list(ALL_CHATS)}


def compute_share(expected: Renders, actual: Renders, chats: Collection[str]) -> TemplateShare:
    """Count the templates of `expected` that render any of `chats`, and those right in `actual`."""
    wrong_chats = find_wrong_chats(expected, actual)
    names = [name for name, texts in expected.items() if not texts.keys().isdisjoint(chats)]
    correct_count = sum(set(wrong_chats[name]).isdisjoint(chats) for name in names)
    return TemplateShare(correct_count, len(names))


def record_shares(directory: Path, cache: Path) -> None:
    templates = read_templates(directory)
    expected, engines = render_expected(templates, cache), {}
    for adapter in list_template_engine_names():
        label, actual = render_templates(adapter, templates, cache)
        engines[label] = {key: compute_share(expected, actual, c) for key, c in CHAT_SETS.items()}
    content = msgspec.json.encode(TemplateShares(1, CHAT_SETS, engines))
    TEMPLATE_SHARES_PATH.write_bytes(msgspec.json.format(content, indent=1) + b"\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_template_arguments(parser)
    options = parser.parse_args()
    record_shares(options.templates, options.cache)
