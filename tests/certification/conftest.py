"""A toy adapter, and a small suite in its toy format, for testing the runner itself."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tokspec.certification.vectors import (
    DecodeCase,
    EncodeCase,
    ExpectedOutput,
    LoadCase,
    Quirk,
    VectorGroup,
    write_vectors,
)
from tokspec.cli import main


@pytest.fixture(scope="session")
def toy_command():
    """A function that returns the toy adapter's command line for the given faults."""
    program = Path(__file__).with_name("toy_adapter.py")
    return lambda *faults: shlex.join([sys.executable, "-I", "-S", str(program), *faults])


def build_expected_output(text):
    """Return the toy encoding of `text`: one token per character, with its code point as id."""
    offsets = [(index, index + 1) for index in range(len(text))]
    return ExpectedOutput(ids=[*map(ord, text)], tokens=[*text], offsets=offsets)


def build_encode_case(text, expected=None, name=None, **fields):
    """Return a case that encodes `text`, and by default expects its code points as ids."""
    expected = expected or build_expected_output(text)
    return EncodeCase(
        name=name or text.lower(), text=text, add_special_tokens=True, expected=expected, **fields
    )


def build_group(feature, cases, config, control=None, layer="tokenizer-1.0"):
    """Return a vector group whose tokenizer.json is `config`, with `control` as its
    control file.
    """
    return VectorGroup(
        feature=feature,
        name="toy",
        layer=layer,
        description="",
        requirements=["normalizer-lowercase"],
        files={"tokenizer.json": json.dumps(config)},
        control_files=control and {"tokenizer.json": json.dumps(control)},
        cases=cases,
    )


@pytest.fixture(scope="session")
def toy_suite(tmp_path_factory):
    """The path of a vector file with four groups for toy_adapter.py."""
    first, second = {"host_model": "first"}, {"host_model": "second"}
    oracles = {"old@1": build_expected_output("X"), "new@2": build_expected_output("odd")}
    basics = [
        *map(build_encode_case, ["before", "hang", "exit", "plain"]),
        build_encode_case("\0", ExpectedOutput(error=True), "must-raise"),
        build_encode_case("a", build_expected_output("ab"), "pair", pair="b"),
        DecodeCase(
            name="decode", ids=[97], skip_special_tokens=False, expected=ExpectedOutput(text="a")
        ),
        build_encode_case(
            "odd", build_expected_output("X"), quirk=Quirk(reason="quirk-odd", answers=oracles)
        ),
        build_encode_case(
            "odder", build_expected_output("X"), quirk=Quirk(reason="quirk-odder", answers=oracles)
        ),
    ]
    lowercase = [
        build_encode_case(t, build_expected_output(t.lower()), control=build_expected_output(t))
        for t in ("aB", "cd")
    ]
    load_case = LoadCase(
        name="refused", expected=ExpectedOutput(error=True), control=ExpectedOutput()
    )
    groups = [
        build_group("model.Toy", basics, first),
        build_group("normalizer.Lowercase", lowercase, second | {"lowercase": True}, second),
        build_group("rejects.broken", [load_case], first | {"broken": True}, first),
        build_group(
            "config.toy",
            [build_encode_case("folder", build_expected_output("other"))],
            first,
            layer="folder",
        ),
    ]
    path = tmp_path_factory.mktemp("toy suite") / "vectors.json"
    write_vectors(path, groups)
    return path


@pytest.fixture
def certify(tmp_path):
    """Run `tokspec certify` in this process, and return its result with the JSON report."""

    def run(*arguments):
        path = tmp_path / "report.json"
        path.unlink(missing_ok=True)
        words = ["certify", *map(str, arguments), "--report", str(path)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        result.report = json.loads(path.read_bytes()) if path.exists() else None
        return result

    return run


@pytest.fixture
def certify_toy(certify, toy_command, toy_suite):
    """A function that certifies the toy adapter, with space-separated `faults`, on `toy_suite`."""

    def run(faults, *arguments):
        return certify(
            "--command", toy_command(*faults.split()), "--vectors", toy_suite, *arguments
        )

    return run
