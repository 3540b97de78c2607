"""What came of each case, and of each operator."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from opgen.verify.coverage import Coverage, Path

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    message: str = ""  # what went wrong, or why the case was skipped
    engine: str | None = None
    elements: int = 0  # compared with the golden
    undecided: int = 0  # of those, how many passed only within the interval of the formula's rounding errors
    left_out: dict[str, int] = field(default_factory=dict)  # elements not compared, by the SoC's limit that hit them
    paths: tuple[Path, ...] = ()  # that its calls took
    telling: tuple[str, ...] = ()  # the outputs whose values could have shown a wrong kernel
    is_inapplicable: bool = False  # whether it was skipped since the operator has no call of its kind


@dataclass(frozen=True)
class Result:
    case: str
    description: str
    outcome: Outcome
    seconds: float = 0
    repeat: str = ""  # a command that runs this case alone


@dataclass
class Suite:
    """The results of one operator on one chip, from one source of cases."""

    operator: str
    chip: str
    case_file: str | None = None
    results: list[Result] = field(default_factory=list)
    seconds: float = 0
    notes: list[str] = field(default_factory=list)  # how it was entered, and the simulator's warnings
    paths: tuple[Path, ...] = ()  # all that the operator has, if the cases are meant to take them all
    outputs: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        title = f"{self.operator} on {self.chip}" if self.chip else self.operator
        return f"{title}, {self.case_file}" if self.case_file else title

    def count(self, status: Status) -> int:
        return sum(result.outcome.status == status for result in self.results)

    @property
    def skip_reasons(self) -> Counter[str]:
        return Counter(result.outcome.message for result in self.results if result.outcome.status == "skipped")

    @property
    def coverage(self) -> Coverage:
        passed = (result.outcome for result in self.results if result.outcome.status == "passed")
        return Coverage.of(self.paths, self.outputs, ((each.paths, each.telling) for each in passed))

    @property
    def left_out(self) -> Counter[str]:
        return sum((Counter(result.outcome.left_out) for result in self.results), Counter())

    @property
    def undecided_share(self) -> float:
        elements = sum(result.outcome.elements for result in self.results)
        return sum(result.outcome.undecided for result in self.results) / max(elements, 1)


def total(suites: list[Suite], status: Status) -> int:
    return sum(suite.count(status) for suite in suites)


def succeeded(suites: list[Suite]) -> bool:
    """A run in which no case ran has shown nothing, so it fails."""
    return total(suites, "passed") > 0 and total(suites, "failed") == 0
