"""A formula, or a routine, to a program."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from opgen.formula.analysis import Statement
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Node
from opgen.formula.intrinsics import Intrinsic
from opgen.lower import library, machine
from opgen.lower.assembly import Assembler
from opgen.lower.ordering import Line, storage_owner
from opgen.lower.program import Program, for_targets
from opgen.lower.selection import Selector
from opgen.lower.target import TARGETS, Target
from opgen.lower.words import WideLanes


@dataclass(frozen=True)
class Lowered:
    program: Program
    selected: Mapping[Node, Node]  # the formula's nodes, arguments first, and what each became


def lower(
    statements: Sequence[Statement], outputs: Mapping[str, Node], targets: Iterable[Target]
) -> dict[Target, Lowered]:
    """Computes the outputs lane by lane. Raises `Unsupported` if no target has the instructions."""

    def results(selector: Selector) -> dict[str, Node]:
        selector.select(outputs.values())
        return {name: selector.conversions.stored(selector.selected[v], v.dtype) for name, v in outputs.items()}

    return _for_each(targets, statements, (), results)


@cache
def routine_program(key: library.RoutineKey) -> Program:
    """For every target, so that a routine is the same in every kernel."""
    routine = library.routine(key)

    def results(selector: Selector) -> dict[str, Node]:
        selector.select(routine.results)
        return {"result": machine.vector(selector.selected[routine.results[0]])}

    lowered = _for_each(TARGETS, routine.statements, routine.parameters, results)
    return for_targets({target: each.program for target, each in lowered.items()})


def _for_each(
    targets: Iterable[Target],
    statements: Sequence[Statement],
    parameters: Sequence[str],
    results: Callable[[Selector], Mapping[str, Node]],
) -> dict[Target, Lowered]:
    """Targets that get the same instructions share one program."""
    found: dict[Target, Lowered] = {}
    by_results: dict[tuple[Node, ...], Lowered] = {}
    for target in (targets := list(targets)):
        wide = WideLanes(target)
        selector = Selector(wide)
        stored = results(selector)
        if (key := tuple(stored.values())) not in by_results:
            by_results[key] = Lowered(_assembler(statements, selector, stored).assemble(parameters), selector.selected)
        if not wide.was_asked:
            return dict.fromkeys(targets, by_results[key])
        found[target] = by_results[key]
    return found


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
    for known in (names, hints):
        for joined in [value for value in known if value.op == machine.JOIN]:
            for word, part in zip(joined.args, ("low", "high"), strict=True):
                if word.op not in ("LowWords", "HighWords"):
                    hints.setdefault(storage_owner(word), f"{known[joined]}_{part}")
    return Assembler(lines, names, hints, lambda call: routine_program(call.value))


def _output(name: str, value: Node) -> Node:
    return machine.instruction("output", (), value.dtype, name)


def _hint(value: Node) -> str | None:
    if value.op in FUNCTIONS:
        return FUNCTIONS[value.op].noun or f"{value.op}_value"
    if value.op == "input":
        return f"{value.value}_mask"  # any other input is a parameter, and has its name
    if value.op == Intrinsic.ROUTINE:
        return f"{value.value[0][0]}_value"
    return "chosen" if value.op in ("where", "if") else None
