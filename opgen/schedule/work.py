"""Lane-by-lane work that a schedule cuts from a formula."""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.formula.analysis import Formula, Statement
from opgen.formula.graph import Level, Node, node, walk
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


def tile(name: str, like: Node) -> Node:
    """The `input` node of a tile that the schedule provides."""
    return node("input", (), like.type, name, Level.TENSOR)


def rebuilt(value: Node, lanes: Mapping[Node, Node]) -> Node:
    """The same operation on what its arguments have become."""
    return node(value.op, tuple(lanes.get(arg, arg) for arg in value.args), value.type, value.value, value.level)


def line_of(formula: Formula, value: Node) -> Statement | None:
    """The first that needs a value."""
    return next((each for each in formula.statements if value in set(walk([each.value]))), None)


def work_of(
    formula: Formula, lanes: Mapping[Node, Node], outputs: Mapping[str, Node], origins: Mapping[str, Node] | None = None
) -> Work:
    """`lanes` says what the formula's values have become, and `origins` for which of them each output is made.

    An output is finished by the line of its origin, or else by the last line that it needs.
    """
    reached = set(walk(outputs.values()))
    lines: dict[Node, Statement] = {}
    for each in formula.statements:
        value = lanes.get(each.value, each.value)
        if value in reached and value.op != "input":
            lines.setdefault(value, Statement(each.text, each.name, value))
    statements = list(lines.values())
    for name, value in outputs.items():
        needs = set(walk([value]))
        if origins and value not in lines and (line := line_of(formula, origins[name])):
            statements.append(Statement(line.text, name, value))
        elif needed := [at for at, each in enumerate(statements) if each.value in needs]:
            statements.insert(needed[-1] + 1, Statement(statements[needed[-1]].text, name, value))
    places = {lanes.get(value, value): place for value, place in reversed(list(formula.places.items()))}
    return Work(tuple(statements), outputs, places)
