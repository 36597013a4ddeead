"""Rules that compare a fine-tuned, merged or quantised model's tokenizer with its base model's."""

import re
from collections.abc import Iterator

from tokspec.comparison.structure.vocabulary import compare_ids
from tokspec.files.targets import ModelDirectory, Target
from tokspec.formatting import format_count
from tokspec.readers.transformers import select_best_outcome
from tokspec.tokenizer.declared_tokens import Location
from tokspec.tokenizer.model_files import TOKENIZER, ModelFiles
from tokspec.validation.base_changes import compare_with_base_ids
from tokspec.validation.rule import Context, Diagnostic, Rule, Severity, Unchecked
from tokspec.validation.rules.model.base_pipeline import check_base_pipeline

BASE_IDS_MOVED = Rule(
    "base-ids-moved",
    """Tokens have different ids than in the base model, or its ids now map to different tokens.

    The weights were trained on the base model's ids, so the model reads and writes the wrong
    tokens. Giving a reserved token, such as `<unused0>`, a new name is allowed.

    Start again from the base model's tokenizer, and add new tokens after its last id.""",
    Severity.ERROR,
)
BASE_TOKENS_LOST = Rule(
    "base-tokens-lost",
    """Tokens of the base model are missing.

    The model can still generate their ids, which now decode to nothing, and text that it knew as
    one token reaches it in pieces.

    Copy the base model's tokenizer files, and add your own tokens to them.""",
    Severity.WARNING,
)
BASE_ROWS_WITHOUT_TOKENS = Rule(
    "base-rows-without-tokens",
    """The model has more embedding rows than its base model, but the tokenizer has no new token.

    Tokens were added for training, and the merged model was saved with the base model's tokenizer.
    The new tokens are then encoded in pieces, and their ids decode to nothing. Rows that only pad
    the size to a multiple of a power of two are not reported.

    Save the tokenizer that the model was trained with, such as the adapter's.""",
    Severity.WARNING,
)
BASE_TEMPLATE_LOST = Rule(
    "base-template-lost",
    """The base model has a chat template that this directory lacks.

    Copy it, unless the fine-tune is not meant for chats.""",
    Severity.WARNING,
)

_RESERVED = re.compile(
    r"(?i)[<\[].*(?:unused|reserved|placeholder|place▁holder|dummy|special_\d).*"
)
_PADDING_MULTIPLES = tuple(2**exponent for exponent in range(3, 11))


def check_base(context: Context, target: Target) -> Iterator[Diagnostic | Unchecked]:
    """Report ids, pipeline steps and chat templates changed or lost from the base `target`."""
    base, tuned = ModelFiles(target), ModelFiles(context.target)
    file = TOKENIZER if tuned.has_file(TOKENIZER) else next(iter(context.target.documents))
    if (ids := compare_with_base_ids(context.target, target)) is None:
        yield Unchecked(
            None,
            "the token ids were not compared with the base model's, "
            "because the ids of one of the two are unknown",
        )
    else:
        summary, changes = ids.summary, ids.changes
        if summary.removed:
            # A reserved token was never trained, so its row is free for any other.
            old, new = ids.base_ids, ids.tuned_ids
            trained = {t: n for t, n in old.items() if t in new or not _RESERVED.fullmatch(t)}
            summary, changes = compare_ids(trained, new)
        if summary.verdict == "corrupt":
            message = f"compared with the base model, {changes[0].message}"
            help = "start from the base model's tokenizer, and add tokens after its last id"
            yield Diagnostic(BASE_IDS_MOVED, file, None, message, help)
            return
        if summary.verdict == "shrunk":
            message = f"compared with the base model, the vocabulary {changes[0].message}"
            yield Diagnostic(
                BASE_TOKENS_LOST, file, None, message, "copy the missing tokens from the base model"
            )
        old_size, new_size = (m.model_config and m.model_config.vocab_size for m in (base, tuned))
        if old_size and new_size and not summary.added:
            yield from check_rows_without_tokens(
                new_size.location, new_size.value, old_size.value, target
            )
    yield from check_base_pipeline(context, base, tuned, file)
    template_names = {template.name for template in tuned.chat_templates}
    missing = [template for template in base.chat_templates if template.name not in template_names]
    if missing and isinstance(context.target, ModelDirectory):
        name = "" if missing[0].name == "default" else f" {missing[0].name}"
        yield Diagnostic(
            BASE_TEMPLATE_LOST,
            missing[0].location.file,
            None,
            f"the base model's chat template{name} is missing",
            f"copy it from the base model's {missing[0].location.file}",
        )


def check_rows_without_tokens(
    location: Location, row_count: int, base_row_count: int, base: Target
) -> Iterator[Diagnostic]:
    """Report that an embedding grew to `row_count` rows, although it has the tokenizer of `base`.

    Rows for ids of that tokenizer, and rows that only pad the size, are not reported.
    """
    if row_count <= base_row_count:
        return
    needed = max(base_row_count, select_best_outcome(ModelFiles(base)).size or 0)
    if row_count > needed and all(row_count != needed + -needed % n for n in _PADDING_MULTIPLES):
        yield Diagnostic(
            BASE_ROWS_WITHOUT_TOKENS,
            location.file,
            location.pointer or None,
            f"the embedding has {format_count(row_count - base_row_count, 'row')} more than the "
            f"base model's {base_row_count:,}, but the tokenizer has no new token",
            "save the tokenizer that the model was trained with in this directory",
        )
