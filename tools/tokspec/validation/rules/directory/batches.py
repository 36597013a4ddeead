"""Check that a padded batch of two is what the model expects."""

from collections.abc import Iterator

from tokspec.validation.outcomes import (
    OutcomeCheck,
    attribute_to_readers,
    get_primary_outcome,
    group_readers_by_outcome,
)
from tokspec.validation.rule import Context, Diagnostic, Unchecked
from tokspec.validation.rules.directory.image_tokens import check_image_token_count
from tokspec.validation.rules.directory.padding import check_pad_token
from tokspec.validation.rules.directory.pooling import check_pooling
from tokspec.validation.rules.directory.segments import check_token_type_ids

# Each property of the batch, and whether it can differ between releases.
_BATCH_PROPERTIES: tuple[tuple[OutcomeCheck, bool], ...] = (
    (check_pad_token, False),
    (check_pooling, True),
    (check_token_type_ids, True),
    (check_image_token_count, False),
)


def check_batch(context: Context) -> Iterator[Diagnostic | Unchecked]:
    """Compare each of `_BATCH_PROPERTIES` with the model's configs."""
    for check, depends_on_release in _BATCH_PROPERTIES:
        if depends_on_release:
            for outcome, readers in group_readers_by_outcome(context).items():
                yield from attribute_to_readers(readers, check(outcome))
        else:
            yield from check(get_primary_outcome(context))
