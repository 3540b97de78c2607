"""A formula, or a routine, to a program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from opgen.formula.analysis import Statement
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Node
from opgen.lower import library, machine
from opgen.lower.assembly import Assembler
from opgen.lower.ordering import Line, storage_owner
from opgen.lower.program import Program
from opgen.lower.selection import Selector


@dataclass(frozen=True)
class Lowered:
    program: Program
    selected: Mapping[Node, Node]  # the formula's nodes, arguments first, and what each became


def lower(statements: Sequence[Statement], outputs: Mapping[str, Node]) -> Lowered:
    """Computes the outputs lane by lane. Raises `Unsupported` if no SoC has the instructions."""
    selector = Selector()
    selector.select(outputs.values())
    stored = {name: selector.conversions.stored(selector.selected[v], v.dtype) for name, v in outputs.items()}
    return Lowered(_assembler(statements, selector, stored).assemble(()), selector.selected)


@cache
def routine_program(key: library.RoutineKey) -> Program:
    routine = library.routine(key)
    selector = Selector()
    selector.select(routine.results)
    stored = {"result": machine.vector(selector.selected[routine.results[0]])}
    return _assembler(routine.statements, selector, stored).assemble(routine.parameters)


def _assembler(statements: Sequence[Statement], selector: Selector, stored: Mapping[str, Node]) -> Assembler:
    selected = selector.selected
    last = {statement.name: statement for statement in statements}
    unstated = {_output(name, value): value for name, value in stored.items() if name not in last}
    lines = []
    names: dict[Node, str] = {}
    for statement in statements:
        value, name = selected.get(statement.value), statement.name
        finishes = name in stored and last[name] is statement
        lines.append(Line(statement.text, value, {_output(name, stored[name]): stored[name]} if finishes else {}))
        if value is not None:
            names.setdefault(storage_owner(value), name)
    if unstated:
        lines.append(Line(lines[-1].text if lines else "", None, unstated))
    hints: dict[Node, str] = {}
    for value, result in selected.items():
        if hint := _hint(value):
            hints.setdefault(storage_owner(result), hint)
    return Assembler(lines, names, hints, lambda call: routine_program(call.value))


def _output(name: str, value: Node) -> Node:
    return machine.instruction("output", (), value.dtype, name)


def _hint(value: Node) -> str | None:
    if value.op in FUNCTIONS:
        return FUNCTIONS[value.op].noun or f"{value.op}_value"
    if value.op == "input":
        return f"{value.value}_mask"  # any other input is a parameter, and has its name
    if value.op == "routine":
        return f"{value.value[0][0]}_value"
    return "chosen" if value.op in ("where", "if") else None
