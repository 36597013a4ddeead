"""`create_conformance_test` and the pytest plugin, in a user's project."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tokspec.testing  # noqa: F401 (pytester unloads the modules that an inner run imports)

pytest_plugins = ["pytester"]


@pytest.fixture
def run_project(pytester, toy_suite):
    """A function that runs pytest on a module with a conformance test for each keyword."""
    shutil.copy(Path(__file__).with_name("toy_library.py"), pytester.path)

    def run(*options, **test_arguments):
        lines = ["from tokspec.testing import create_conformance_test", "from toy_library import *"]
        lines += [
            f"{name} = create_conformance_test({arguments}, vectors={str(toy_suite)!r})"
            for name, arguments in test_arguments.items()
        ]
        pytester.makepyfile(test_own="\n".join([*lines, "def test_other(): pass"]))
        return pytester.runpytest("-q", "-p", "no:hypothesispytest", *options)

    return run


def read_json(path):
    return json.loads(Path(path).read_bytes())


@pytest.mark.parametrize("workers", [0, 2])
def test_each_test_has_table_and_report_of_certify(run_project, certify, toy_suite, workers):
    run = run_project(
        *("--tokspec-report=out.json", f"-n{workers}"),
        test_good="load_tokenizer",
        test_bad="RaisingTokenizer",
    )
    assert run.ret == 1
    run.stdout.fnmatch_lines(
        [
            "*conformance by feature: test_own.py::test_bad*",
            "model.Toy * nonconformant *",
            "*conformance by feature: test_own.py::test_good*",
            "model.Toy * conformant *",
        ]
    )
    expected = certify("--loader", "toy_library:RaisingTokenizer", "--vectors", toy_suite).report
    for failure in expected["failures"]:
        failure["rerun"] = f'pytest "test_own.py::test_bad[{failure["case"]}]"'
    assert expected["failures"]
    assert read_json("out.test_own-py-test_bad.json") == expected
    assert read_json("out.test_own-py-test_good.json")["failures"] == []


def test_pdb_enters_library_frame(run_project, pytester):
    pytester.makepyfile(
        debugger="""
        import pdb, traceback
        class Debugger(pdb.Pdb):
            def interaction(self, _, target):
                *_, (frame, _) = traceback.walk_tb(getattr(target, "__traceback__", target))
                open("locals.txt", "w").write(frame.f_locals["text"])
        """
    )
    pytester.syspathinsert()
    options = ("-k", "plain", "--pdb", "--pdbcls=debugger:Debugger")
    run = run_project(*options, test_bad="RaisingTokenizer")
    run.stdout.fnmatch_lines(["> * return table*", "E * KeyError('plain')", "toy_library.py:*"])
    run.stdout.no_fnmatch_line("*adapter_support.py*")
    assert Path("locals.txt").read_text(encoding="utf-8") == "plain"


@pytest.mark.parametrize(
    "arguments",
    [
        "load_with_missing_dependency",
        "'missing_native_module:load'",
        "command='missing_native_module'",
    ],
)
def test_start_failure_is_error_of_its_tests_only(run_project, arguments):
    run = run_project("--tokspec-report=out.json", test_broken=arguments)
    run.assert_outcomes(passed=1, errors=13)
    run.stdout.fnmatch_lines(["*missing_native_module*", "*no file was written*"])
    assert not Path("out.json").exists()


def test_partial_update_keeps_other_known_failures(run_project):
    update, known = "--tokspec-update-known-failures", ", known_failures='known.json'"
    run_project(test_own="RaisingTokenizer" + known).stdout.fnmatch_lines([f"*pass {update}"])
    assert run_project(update, test_own="RaisingTokenizer" + known).ret == 0
    before = read_json("known.json")["not_passing"]["ids"]
    assert run_project(test_own="RaisingTokenizer" + known).ret == 0

    fixed = run_project("-k", "plain", test_own="Tokenizer" + known)
    fixed.assert_outcomes(failed=1)
    assert run_project(test_own=f"Tokenizer{known}, regressions_only=True").ret == 0
    assert run_project("-k", "plain", update, test_own="Tokenizer" + known).ret == 0
    assert before.pop("model.Toy/toy") == {"wrong": ["plain"]}
    assert read_json("known.json")["not_passing"]["ids"] == before != {}


def test_update_under_xdist_writes_file_of_serial_run(run_project):
    update = "--tokspec-update-known-failures"
    for name, workers in (("serial", 0), ("parallel", 2)):
        arguments = f"RaisingTokenizer, known_failures='{name}.json'"
        assert run_project(update, f"-n{workers}", test_own=arguments).ret == 0
    assert read_json("parallel.json") == read_json("serial.json")
    assert read_json("parallel.json")["not_passing"]["ids"]


def test_known_failure_of_required_template_case_fails_its_test(pytester):
    pytester.makepyfile(
        test_own="""
        from types import SimpleNamespace
        from tokspec.testing import create_conformance_test

        def load_template(directory):
            return SimpleNamespace(chat=lambda messages, add_generation_prompt, variables: "")

        test_own = create_conformance_test(
            load_template,
            features="jinja.filter.trim.string",
            require="chat-template",
            known_failures="known.json",
        )
        """
    )
    run = pytester.runpytest("-p", "no:hypothesispytest", "--tokspec-update-known-failures")
    run.stdout.fnmatch_lines(["a required profile needs this case, which is wrong*"])


def test_different_libraries_cannot_update_one_file(run_project):
    known = "known_failures='known.json'"
    run = run_project(
        "--tokspec-update-known-failures",
        test_first=f"load_tokenizer, {known}",
        test_second=f"type('T', (Tokenizer,), dict(library_name='other')), {known}",
    )
    assert run.ret == 1
    assert not Path("known.json").exists()


def test_different_vectors_cannot_update_one_file(run_project, toy_suite, pytester):
    shutil.copy(toy_suite, "copy.json")
    pytester.makepyfile(
        test_copy="""
        from tokspec.testing import create_conformance_test
        from toy_library import load_tokenizer

        test_copy = create_conformance_test(
            load_tokenizer, vectors="copy.json", known_failures="known.json"
        )
        """
    )
    arguments = "load_tokenizer, known_failures='known.json'"
    run = run_project("--tokspec-update-known-failures", test_own=arguments)
    run.stdout.fnmatch_lines(["*known.json was not updated*"])
    assert run.ret == 1
    assert not Path("known.json").exists()


def test_unused_plugin_imports_no_other_module(pytester):
    pytester.makepyfile(
        test_own="""
        import atexit, sys
        def test_other():
            atexit.register(lambda: print(sorted(m for m in sys.modules if "tokspec" in m)))
        """
    )
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]
    output = subprocess.check_output(command, encoding="utf-8")
    assert output.splitlines()[-1] == "['tokspec', 'tokspec.pytest_plugin', 'tokspec.version']"


def test_template_engine_needs_template_cases(pytester):
    pytester.makepyfile(
        test_own="""
        from types import SimpleNamespace
        from tokspec.testing import create_conformance_test

        def load_template(directory):
            return SimpleNamespace(chat=lambda messages: "")

        test_own = create_conformance_test(load_template, features="model.WordLevel.unk_token")
        """
    )
    run = pytester.runpytest("-p", "no:hypothesispytest")
    assert set(run.parseoutcomes()) - {"warnings"} == {"errors"}
    run.stdout.fnmatch_lines(["no selected case applies to *: select the profile chat-template *"])
