"""Fixtures for the bad and good directories of each reported fault."""

import json

import pytest

from scripts.support.fault_cases import copy_case


@pytest.fixture(scope="session")
def get_fault_directories(reported_faults, tmp_path_factory):
    """A function that returns a fault's bad and good directories, padded to the size that it
    needs.
    """
    padded_root = tmp_path_factory.mktemp("faults")

    def get_directories(name):
        case_directory = reported_faults / name
        if json.loads((case_directory / "case.json").read_bytes()).get("needs_tokens"):
            if not (padded_root / name).exists():
                copy_case(case_directory, padded_root / name)
            case_directory = padded_root / name
        return case_directory / "bad", case_directory / "good"

    return get_directories
