"""Whether a SoC has the instructions that a program uses."""

from functools import cache

from opgen.dtypes import DType
from opgen.formula.graph import Node, walk
from opgen.hardware.instructions import cast_modes, supports
from opgen.lower import machine
from opgen.lower.library import RoutineKey
from opgen.lower.lowering import Lowered, routine_program
from opgen.lower.program import Program

# vector_ops.h makes these from instructions on 16-bit lanes, or on float lanes, which every SoC has.
_EVERYWHERE = ("BitAnd", "BitOr", "BitNot", "Copy", "FillMask", "SelectBits", "input", "view", "if")


def runs_on(program: Program, family: str) -> bool:
    return not any(_lacks(family, instruction.node) for instruction in program.instructions())


def obstacle(lowered: Lowered, family: str) -> tuple[Node, str]:
    """The first node of the formula that a SoC cannot compute, and the instruction that it lacks."""
    needed = {instruction.node for instruction in lowered.program.instructions()}
    for value, selected in lowered.selected.items():
        for step in walk([selected]):
            if step in needed and (lack := _lacks(family, step)):
                return value, lack
    # What remains is the conversion that stores an output.
    return next(reversed(list(lowered.selected))), next(filter(None, (_lacks(family, step) for step in needed)))


def _lacks(family: str, value: Node) -> str | None:
    if value.op in (*_EVERYWHERE, *machine.ROW_OPS, machine.TILE_TEST) or machine.is_scalar(value):
        return None
    if value.op == "call":
        return _routine_lacks(family, value.value)
    if value.op == "Cast":
        source, modes = value.args[0].dtype, {"RINT", "NONE"} if value.value == "NEAREST" else {value.value}
        return None if modes & cast_modes(family, source, value.dtype) else f"such Cast from {source} to {value.dtype}"
    dtype = value.args[0].dtype if value.type is DType.BOOL else value.dtype
    return None if supports(family, value.op, dtype) else f"{value.op} for {dtype}"


@cache
def _routine_lacks(family: str, key: RoutineKey) -> str | None:
    lacks = (_lacks(family, instruction.node) for instruction in routine_program(key).instructions())
    return next(filter(None, lacks), None)
