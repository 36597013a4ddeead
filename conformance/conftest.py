"""The options of `pytest conformance`. tokspec's pytest plugin does the rest."""

from pathlib import Path

import pytest

from tokspec.certification.profiles import load_profiles
from tokspec.engines.launch import is_loader_name
from tokspec.engines.session import DEFAULT_TIMEOUT
from tokspec.errors import TokspecError
from tokspec.pytest_plugin import TEST_ATTRIBUTE
from tokspec.testing import create_conformance_test

TEST_FUNCTION = pytest.StashKey()


def pytest_addoption(parser):
    option = parser.getgroup("tokspec", "tokenizer conformance").addoption
    option("--impl", help="NAME, NAME@VERSION or a loader's MODULE:FUNCTION (default: reference)")
    option("--command", help="a program that implements the adapter protocol, instead of --impl")
    option("--python", help="use the library installed for this interpreter")
    option("--feature", action="append", default=[], metavar="GLOB", help="only these features")
    profile_option = {"action": "append", "default": [], "choices": list(load_profiles())}
    option("--only-profile", **profile_option, help="only this profile's features")
    option("--require", **profile_option, help="fail unless this profile is certified")
    option("--known-failures", type=Path, help="fail only if outcomes differ from this file")
    option(
        "--vectors",
        type=Path,
        help="run this vector file or directory instead of the published suite",
    )
    option("--report", type=Path, dest="tokspec_report", help="the same as --tokspec-report")
    option(
        "--request-timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="S",
        help="timeout for one request, in seconds",
    )


def pytest_configure(config):
    """Create the test. Exit 2 if an option is invalid or the adapter does not start."""
    option = config.option
    try:
        function = config.stash[TEST_FUNCTION] = create_conformance_test(
            option.impl or (None if option.command else "reference"),
            command=option.command,
            python=option.python,
            profiles=option.only_profile,
            features=option.feature,
            require=option.require,
            known_failures=option.known_failures,
            vectors=option.vectors,
            timeout=option.request_timeout,
        )
        if not (option.help or option.collectonly or is_loader_name(option.impl or "")):
            getattr(function, TEST_ATTRIBUTE).start(config)
    except (TokspecError, OSError) as error:
        pytest.exit(f"tokspec: {error}", returncode=2)
    except pytest.fail.Exception as failure:
        pytest.exit(failure.msg, returncode=2)


def pytest_collectstart(collector):
    """Add the test function to test_vectors.py."""
    if collector.name == "test_vectors.py":
        collector.obj.test_vector = collector.config.stash[TEST_FUNCTION]
