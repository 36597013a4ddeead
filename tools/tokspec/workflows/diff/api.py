"""`tokspec.diff`"""

from collections.abc import Iterable

from tokspec.files.cache import cache_scope
from tokspec.files.corpus import CorpusSource, open_corpus
from tokspec.files.opening import open_recognized_target
from tokspec.files.tokenizer_objects import TargetLike, format_target_label, provide_target_path
from tokspec.workflows.diff.comparison import compare_targets
from tokspec.workflows.diff.results import Comparison


def diff(
    old: TargetLike,
    new: TargetLike,
    *,
    readers: Iterable[str] = (),
    texts: CorpusSource = None,
    texts_format: str | None = None,
    text_fields: Iterable[str] = (),
) -> Comparison:
    """Compare two files, directories, `hf://` names or live tokenizers, as `tokspec diff` does.

    Raises TokspecError if a side or `texts` cannot be read, or a reader cannot be started.
    """
    reader_names = [readers] if isinstance(readers, str) else list(readers)
    with (
        cache_scope(),
        open_corpus(texts, texts_format, text_fields) as corpus,
        provide_target_path(old) as old_path,
        provide_target_path(new) as new_path,
    ):
        old_target = open_recognized_target(old_path, takes_gguf=True)
        new_target = open_recognized_target(new_path, takes_gguf=True)
        old_target.label, new_target.label = format_target_label(old), format_target_label(new)
        return compare_targets(old_target, new_target, reader_names, corpus)
