"""Lane-by-lane work that a schedule takes from a stage."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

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


def with_values(stage: Stage, new: Mapping[Node, Node]) -> Stage:
    """With what some of the values of its lanes have become."""
    return replace(
        stage,
        stores=tuple(replace(store, value=new.get(store.value, store.value)) for store in stage.stores),
        statements=tuple(replace(each, value=new.get(each.value, each.value)) for each in stage.statements),
        places={new.get(value, value): place for value, place in stage.places.items()},
        exact_means=frozenset(new.get(value, value) for value in stage.exact_means),
    )
