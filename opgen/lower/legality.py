"""Whether a target has the instructions that a program uses."""

from functools import cache

from opgen.dtypes import DType
from opgen.formula.graph import Node, walk
from opgen.lower import machine
from opgen.lower.library import RoutineKey
from opgen.lower.lowering import Lowered, routine_program
from opgen.lower.program import Program
from opgen.lower.target import Target

# vector_ops.h makes these from instructions on 16-bit lanes, or on float lanes, which every SoC has.
_EVERYWHERE = ("BitAnd", "BitOr", "BitNot", "Copy", "FillMask", "SelectBits", "input", "view", "if")


def runs_on(program: Program, target: Target) -> bool:
    return not any(_lacks(target, instruction.node) for instruction in program.instructions())


def obstacle(lowered: Lowered, target: Target) -> tuple[Node, str]:
    """The first node of the formula that a target cannot compute, and the instruction that it lacks."""
    needed = {instruction.node for instruction in lowered.program.instructions()}
    for value, selected in lowered.selected.items():
        for step in walk([selected]):
            if step in needed and (lack := _lacks(target, step)):
                return value, lack
    # What remains is the conversion that stores an output.
    return next(reversed(list(lowered.selected))), next(filter(None, (_lacks(target, step) for step in needed)))


def _lacks(target: Target, value: Node) -> str | None:
    if value.op in (*_EVERYWHERE, *machine.ROW_OPS, machine.TILE_TEST) or machine.is_scalar(value):
        return None
    if value.op in machine.SOURCE_OPS:  # they need only what every SoC with views has
        return None
    if value.op == "call":
        return _routine_lacks(target, value.value)
    if value.op in machine.WORD_OPS:  # the others need only Duplicate and GatherMask on 32-bit lanes
        return _lacks(target, machine.cast(value.args[0], machine.I64)) if value.op == machine.JOIN else None
    if value.op == "Cast":
        source, modes = value.args[0].dtype, {"RINT", "NONE"} if value.value == "NEAREST" else {value.value}
        result, _ = machine.lanes_of(value.dtype)
        return None if modes & target.cast_modes(source, result) else f"such Cast from {source} to {result}"
    dtype = value.args[0].dtype if value.type is DType.BOOL else value.dtype
    return None if target.has(value.op, dtype) else f"{value.op} for {dtype}"


@cache
def _routine_lacks(target: Target, key: RoutineKey) -> str | None:
    lacks = (_lacks(target, instruction.node) for instruction in routine_program(key).on(target).instructions())
    return next(filter(None, lacks), None)
