"""Collects each spec of a project as tests: one for each of its SoCs.

Every pytest run loads this module, so the rest of opgen is imported only where there is a spec.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from opgen.errors import OpgenError


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opgen")
    group.addoption("--opgen-seed", type=int, default=0, metavar="N", help="of the operators' test data")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "opgen: the generated cases of one operator on one SoC")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml") or file_path.name.startswith("."):
        return None
    from opgen.spec.settings import load_settings

    try:
        folders = {load_settings(start).specs.resolve() for start in (file_path.parent, parent.config.rootpath, Path())}
    except OpgenError as error:
        raise pytest.UsageError(str(error)) from None
    return SpecFile.from_parent(parent, path=file_path) if file_path.parent.resolve() in folders else None


class SpecFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        """A bad spec is one failing test, so that the other operators still run."""
        from opgen.spec.loader import read_spec

        spec = read_spec(self.path).spec
        for soc in spec.socs if spec else ["spec"]:
            yield OperatorTest.from_parent(self, name=soc)


class OperatorTest(pytest.Item):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.add_marker("opgen")

    def runtest(self) -> None:
        from opgen.cli.jobs import Job, Options, run_job
        from opgen.verify.outcomes import succeeded
        from opgen.verify.reports import suite_text

        suite = run_job(Job(self.path, self.name, Options(self.config.getoption("--opgen-seed"))), lambda: None)
        if not succeeded([suite]):
            pytest.fail(suite_text(suite, verbose=False), pytrace=False)
        self.add_report_section("call", "opgen", suite_text(suite, verbose=False))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, OpgenError) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.stem} on {self.name}"
