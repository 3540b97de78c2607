"""The host's values that a kernel uses. Tiling computes each into a field of the tiling data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opgen.emit.names import Scope
from opgen.formula.analysis import Formula
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Node, walk
from opgen.lower.program import Branch, Instruction, Program, ScalarDefinition, flatten


@dataclass(frozen=True)
class Field:
    name: str
    value: Node  # in the formula
    doc: str


def fields_of(lowered: Iterable[tuple[Formula, Iterable[Node]]], compute: str, scope: Scope) -> dict[Node, Field]:
    """By their machine nodes, in the order of first use."""
    fields = {}
    for formula, scalars in lowered:
        for scalar in scalars:
            if scalar.op == "field" and scalar not in fields:
                value = scalar.value.source
                written = value
                while written.op in ("cast", "view"):
                    written = written.args[0]
                place = formula.places.get(written)
                text = compute[place.offset :][: place.length] if place and written.op != "attr" else ""
                fields[scalar] = Field(scope.new(_hint(formula, written)), value, text)
    return fields


def scalars_of(program: Program) -> Iterator[Node]:
    roots: list[Node] = []
    for step in flatten(program.steps):
        if isinstance(step, Instruction):
            roots += [arg for arg in step.args if isinstance(arg, Node)]
        elif isinstance(step, Branch | ScalarDefinition):
            roots.append(step.condition if isinstance(step, Branch) else step.value)
    return walk(roots)


def _hint(formula: Formula, value: Node) -> str:
    if value.op in ("attr", "dim"):
        return str(value.value)
    if value.op == "row_length":
        return value.op
    if value.op == "greater" and value.args[0].op == "row_length":
        return f"row_exceeds_{value.args[1].value}"
    if value.op == "product" and value.args[0].op == "shape":
        return f"{value.args[0].value}_size"
    if value.op == "absent":
        return f"lacks_{value.value}"
    if value.op == "not" and value.args[0].op == "absent":
        return f"has_{value.args[0].value}"
    for statement in formula.statements:
        if statement.value is value:
            return statement.name
    if value.op == "equal" and value.args[0].op == "attr" and value.args[1].type is Host.STR:
        return f"{value.args[0].value}_is_{value.args[1].value}"
    parts = [str(leaf.value) for leaf in walk([value]) if leaf.op in ("attr", "dim", "shape", "absent")]
    noun = FUNCTIONS[value.op].noun or value.op if value.op in FUNCTIONS else "term"
    return "_".join([*parts[:2], noun])
