import functools
from contextlib import ExitStack

import pytest

from tokspec.engines.session import start_session


@pytest.fixture(scope="session")
def get_session():
    """Return the session for a reader, which is started on first use and then shared."""
    with ExitStack() as stack:
        yield functools.cache(lambda reader: stack.enter_context(start_session(reader)))
