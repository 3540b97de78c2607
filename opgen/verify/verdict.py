"""What judging one call found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opgen.verify.standards import Outcome


@dataclass(frozen=True)
class Miss:
    """An element that is not as it should be."""

    output: str
    index: tuple[int, ...]
    inputs: Mapping[str, Any]
    expected: Any
    actual: Any
    allowed: str

    def __str__(self) -> str:
        inputs = ", ".join(f"{name} = {value!r}" for name, value in self.inputs.items())
        found = f"{self.output}{list(self.index)} is {self.actual!r}, expected {self.expected!r}"
        return found + (f" (allowed: {self.allowed})" if self.allowed else "") + (f" for {inputs}" if inputs else "")


@dataclass(frozen=True)
class Verdict:
    elements: int
    wrong: int
    undecided: int  # missed the tight tolerance, but lie inside their intervals
    left_out: Mapping[str, int]  # by the departure that explains them
    worst: Miss | None
    standards: tuple[Outcome, ...]
    furthest: Miss | None = None  # from the golden, in an output that fails a standard

    @property
    def miss(self) -> Miss | None:
        return self.worst or self.furthest

    @property
    def faithful(self) -> bool:
        """Whether the kernel computes the formula as written."""
        return not self.wrong

    @property
    def passed(self) -> bool:
        return self.faithful and all(outcome.passed for outcome in self.standards)

    @property
    def undecided_share(self) -> float:
        return self.undecided / max(self.elements, 1)

    def explain(self) -> str:
        """Everything that failed, a line each."""
        lines = [f"{self.wrong} of {self.elements} elements are wrong; the worst: {self.worst}"] if self.wrong else []
        lines += [str(outcome) for outcome in self.standards if not outcome.passed]
        if self.furthest and not self.wrong:
            lines.append(f"the worst: {self.furthest}")
            lines.append(
                "the kernel computes the formula as written, but the formula magnifies its rounding errors; "
                "rewrite it, narrow `tests.ranges`, or state the error that you accept in `tests.tolerance`"
            )
        return "\n".join(lines)
