"""`tokspec.upgrade`"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tokspec.comparison.aspect_table import Aspect
from tokspec.errors import TokspecError
from tokspec.files.corpus import CorpusSource, open_corpus
from tokspec.files.tokenizer_objects import (
    StrPath,
    TargetLike,
    format_target_label,
    is_tokenizer_object,
    provide_target_path,
)
from tokspec.formatting import quote_text
from tokspec.workflows.upgrade.destinations import resolve_destinations
from tokspec.workflows.upgrade.results import UpgradeResult
from tokspec.workflows.upgrade.runner import start_upgrader


def upgrade(
    target: TargetLike,
    from_: StrPath,
    to: StrPath | Iterable[StrPath],
    *,
    texts: CorpusSource = (),
    texts_format: str | None = None,
    text_fields: Iterable[str] = (),
    ignore_aspects: Iterable[str] = (),
    fix: bool = False,
    out: StrPath | None = None,
    allow_generic_class: bool = False,
    load_arguments: Mapping[str, Any] | None = None,
) -> UpgradeResult:
    """Compare releases on a directory, `hf://` name or live tokenizer, as `tokspec upgrade` does.

    `from_` and `to` are releases or Python executables. `texts` is a file, or the texts themselves.
    `load_arguments` are the keyword arguments that your code passes to `from_pretrained`.
    Raises TokspecError if the target cannot be read, a request does not complete, or a repair that
    was requested cannot be written.
    """
    if fix and is_tokenizer_object(target):
        raise TokspecError("a tokenizer object cannot be repaired in place: pass `out`, not `fix`")
    new = [os.fspath(name) for name in ([to] if isinstance(to, str | os.PathLike) else to)]
    names = [ignore_aspects] if isinstance(ignore_aspects, str) else list(ignore_aspects)
    if unknown := [name for name in names if name not in list(Aspect)]:
        raise TokspecError(
            f"{quote_text(unknown[0])} is not one of the aspects: {', '.join(Aspect)}"
        )
    ignored = set(map(Aspect, names))
    labels = [format_target_label(target)]
    (destination,) = resolve_destinations(labels, labels, fix, None if out is None else Path(out))
    with (
        open_corpus(texts, texts_format, text_fields) as corpus,
        provide_target_path(target) as label,
        start_upgrader(
            os.fspath(from_), new, corpus, ignored, allow_generic_class, load_arguments or {}
        ) as upgrader,
    ):
        result = upgrader.plan_target(label, destination).execute(destination)
    if result.error:
        raise TokspecError(result.error)
    return replace(result, target=format_target_label(target))
