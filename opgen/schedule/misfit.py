"""How a schedule says that it cannot run a formula."""

from opgen.formula.analysis import Formula
from opgen.formula.graph import Node
from opgen.spec.problems import Place, Problem


class Misfit(Exception):
    """A schedule cannot compute a node of the formula."""

    def __init__(self, value: Node, reason: str) -> None:
        super().__init__(reason)
        self.value = value
        self.reason = reason

    def problem(self, formula: Formula, *, has_aicpu: bool = True) -> Problem:
        advice = "; the AI CPU can run it, for the dtypes under 'aicpu'" if has_aicpu else ""
        message = f"no schedule of the AI Core fits: {self.reason}{advice}"
        return Problem(formula.places.get(self.value, Place(("compute",))), message)
