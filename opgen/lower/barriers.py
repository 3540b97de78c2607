"""Vector instructions overlap in the pipe, so two that touch one buffer, unless both only read, need a barrier."""

from collections.abc import Sequence
from dataclasses import replace

from opgen.lower.machine import JOIN, ROW_OPS, SOURCE_OPS, TILE_TEST
from opgen.lower.program import (
    Accesses,
    Barrier,
    Branch,
    Comment,
    Declaration,
    Edges,
    Instruction,
    Operand,
    Program,
    Step,
    Storage,
    for_targets,
)


def with_barriers(steps: Sequence[Step]) -> tuple[tuple[Step, ...], Edges]:
    return _insert(steps, Edges(Accesses(), Accesses(), has_barrier=False))


def repeatable(program: Program) -> Program:
    """A program that may run again at once on other inputs and outputs, but the same scratch."""
    if program.variants:
        variants = {repeatable(variant): targets for variant, targets in program.variants.items()}
        return for_targets({target: variant for variant, targets in variants.items() for target in targets})
    tail = program.edges.tail
    in_scratch = Accesses(*(frozenset(filter(_is_scratch, places)) for places in (tail.reads, tail.writes)))
    if not in_scratch.conflicts_with(program.edges.head):
        return program
    steps = (*program.steps, Comment("The next tile reuses the scratch."), Barrier())
    return replace(program, steps=steps, edges=replace(program.edges, tail=Accesses(), has_barrier=True))


def _is_scratch(storage: Storage) -> bool:
    return storage.kind in ("slot", "mask")


def _insert(steps: Sequence[Step], state: Edges) -> tuple[tuple[Step, ...], Edges]:
    result: list[Step] = []
    for step in steps:
        if isinstance(step, Branch):
            if all(state.tail.conflicts_with(_first_accesses(side)) for side in (step.then, step.otherwise)):
                state = _add_barrier(result, state)
            (then, first), (otherwise, second) = _insert(step.then, state), _insert(step.otherwise, state)
            state = Edges(first.head | second.head, first.tail | second.tail, first.has_barrier and second.has_barrier)
            step = Branch(step.condition, then, otherwise)
        elif isinstance(step, Instruction):
            edges = _edges(step)
            if state.tail.conflicts_with(edges.head):
                state = _add_barrier(result, state)
            state = Edges(
                state.head if state.has_barrier else state.head | edges.head,
                edges.tail if edges.has_barrier else state.tail | edges.tail,
                state.has_barrier or edges.has_barrier,
            )
        result.append(step)
    return tuple(result), state


def _first_accesses(steps: Sequence[Step]) -> Accesses:
    return next((_edges(step).head for step in steps if isinstance(step, Instruction)), Accesses())


def _add_barrier(steps: list[Step], state: Edges) -> Edges:
    """It reads best right after the instruction that it waits for."""
    position = len(steps)
    while position and isinstance(steps[position - 1], Comment | Declaration):
        position -= 1
    steps.insert(position, Barrier())
    return Edges(state.head, Accesses(), has_barrier=True)


def _edges(instruction: Instruction) -> Edges:
    sources = [arg.variable.storage for arg in instruction.args if isinstance(arg, Operand)]
    target = instruction.result.variable.storage
    callee = instruction.callee
    if instruction.node.op in (*ROW_OPS, *SOURCE_OPS, JOIN):  # each begins and ends with a barrier
        return Edges(Accesses(), Accesses(), has_barrier=True)
    if callee is None:
        accesses = Accesses(frozenset(sources), frozenset([target]))
        if instruction.node.op == TILE_TEST:  # it waits for its answer
            return Edges(accesses, Accesses(), has_barrier=True)
        return Edges(accesses, accesses, has_barrier=False)

    def in_caller(storage: Storage) -> Storage:
        if isinstance(storage.key, str):
            return target if storage.kind == "output" else sources[callee.inputs.index(storage.key)]
        in_use = instruction.scratch_in_use
        return Storage(storage.kind, storage.key + (in_use.slots if storage.kind == "slot" else in_use.masks))

    head, tail = (
        Accesses(frozenset(map(in_caller, edge.reads)), frozenset(map(in_caller, edge.writes)))
        for edge in (callee.edges.head, callee.edges.tail)
    )
    return Edges(head, tail, callee.edges.has_barrier)
