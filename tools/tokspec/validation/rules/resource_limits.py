"""Handle a check in which the reference exceeds its time or size limit."""

import contextlib
import functools
from collections.abc import Iterator

from tokspec.errors import IncompleteCheckError
from tokspec.validation.rule import Check, Context, Diagnostic, Unchecked


@contextlib.contextmanager
def require_completion(context: Context) -> Iterator[None]:
    """Re-raise a `ResourceLimitError` from the block as "the tokenizer was not fully checked".

    Suppress it if the tokenizer has a runaway regex, which another finding reports.
    """
    try:
        yield
    except IncompleteCheckError as error:
        # Imported here, since a directory without tokenizer.json may never need the reference.
        from tokspec.reference.errors import ResourceLimitError
        from tokspec.validation.rules.tokenizer.panics import has_runaway_regex

        if not isinstance(error, ResourceLimitError):
            raise
        if not has_runaway_regex(context):
            raise IncompleteCheckError(f"the tokenizer was not fully checked: {error}") from None


def wrap_check(check: Check) -> Check:
    """Return `check` wrapped in `require_completion`, which handles exceeded resource limits."""

    @functools.wraps(check)
    def run(context: Context) -> Iterator[Diagnostic | Unchecked]:
        with require_completion(context):
            yield from check(context)

    return run
