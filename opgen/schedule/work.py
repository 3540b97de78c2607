"""Lane-by-lane work that a schedule cuts from a formula."""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.formula.analysis import Formula, Statement
from opgen.formula.graph import Level, Node, node, walk
from opgen.spec.problems import Place


@dataclass(frozen=True)
class Work:
    statements: tuple[Statement, ...]
    outputs: Mapping[str, Node]
    places: Mapping[Node, Place]

    @property
    def inputs(self) -> list[Node]:
        return [value for value in walk(self.outputs.values()) if value.op == "input" and value.level is Level.TENSOR]


def tile(name: str, like: Node) -> Node:
    """The `input` node of a tile that the schedule provides."""
    return node("input", (), like.type, name, Level.TENSOR)


def rebuilt(value: Node, lanes: Mapping[Node, Node]) -> Node:
    """The same operation on what its arguments have become."""
    return node(value.op, tuple(lanes.get(arg, arg) for arg in value.args), value.type, value.value, value.level)


def work_of(formula: Formula, lanes: Mapping[Node, Node], outputs: Mapping[str, Node]) -> Work:
    """`lanes` says what the formula's values have become. Each output is finished by the last line that it needs."""
    reached = set(walk(outputs.values()))
    needs = {name: set(walk([value])) for name, value in outputs.items()}
    lines: dict[Node, Statement] = {}
    for each in formula.statements:
        value = lanes.get(each.value, each.value)
        if value in reached and value.op != "input":
            lines.setdefault(value, Statement(each.text, each.name, value))
    last = {name: next((value for value in reversed(lines) if value in needs[name]), None) for name in outputs}
    statements = []
    for value, line in lines.items():
        statements += [line, *(Statement(line.text, name, outputs[name]) for name in outputs if last[name] is value)]
    places = {lanes.get(value, value): place for value, place in reversed(list(formula.places.items()))}
    return Work(tuple(statements), outputs, places)
