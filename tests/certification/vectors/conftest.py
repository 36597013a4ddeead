import pytest

from tokspec.certification.vectors import load_suite


@pytest.fixture(scope="session")
def suite():
    return load_suite()


@pytest.fixture(scope="session")
def groups(suite):
    """The groups of tokenizer.json 1.0."""
    return [group for group in suite.groups if group.layer == "tokenizer-1.0"]
