import json
import os
import textwrap
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from opgen.cli import main


def pytest_addoption(parser):
    parser.addoption("--all-mutants", action="store_true", help="run every mutant, not one or two of each kind")
    parser.addoption("--all-cases", action="store_true", help="run every case of each catalogue operator")
    parser.addoption("--affine-calls", type=int, default=400, help="the number of random views for the rows tilers")
    parser.addoption("--update-plans", action="store_true", help="rewrite the snapshots of plans")


@pytest.fixture(scope="session")
def case_files():
    """The folder that holds the vendor's case files, in `ttk/` and `cann-bench/`."""
    if not os.environ.get("OPGEN_CASES"):
        pytest.skip("set OPGEN_CASES to a folder with the vendor's case files")
    return Path(os.environ["OPGEN_CASES"])


@pytest.fixture(scope="session")
def write_spec(tmp_path_factory):
    """Writes indented YAML into a new folder, and returns the file's path."""

    def write(text, name="op.yaml"):
        path = tmp_path_factory.mktemp("spec") / name
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def opgen_test(capsys):
    """Runs `opgen test --json`. The report gains `status`, and `failures`: the first few, as text."""

    def run(*arguments):
        capsys.readouterr()
        status = main(["test", "--json", *map(str, arguments)])
        printed = capsys.readouterr()
        assert status in (0, 1), printed.err
        report = json.loads(printed.out)
        cases = [case for suite in report["suites"] for case in suite["cases"]]
        failed = [case for case in cases if case["status"] == "failed"]
        failures = "\n\n".join(f"{case['description']}\n{case['message']}\n{case['repeat']}" for case in failed[:3])
        return report | {"status": status, "cases": cases, "failures": failures}

    return run


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The wheel's contents. Its dependencies come from the environment that runs the tests."""
    folder = tmp_path_factory.mktemp("site")
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder
