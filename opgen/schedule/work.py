"""Lane-by-lane work that a schedule takes from a stage."""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.formula.analysis import Statement
from opgen.formula.graph import Level, Node, walk
from opgen.plan.model import Stage
from opgen.spec.problems import Place


@dataclass(frozen=True)
class Work:
    statements: tuple[Statement, ...]
    outputs: Mapping[str, Node]
    places: Mapping[Node, Place]

    @staticmethod
    def of(stage: Stage) -> "Work":
        """All of a stage that has no reductions."""
        return Work(stage.statements, stage.outputs, stage.places)

    @property
    def inputs(self) -> list[Node]:
        return [value for value in walk(self.outputs.values()) if value.op == "input" and value.level is Level.TENSOR]
