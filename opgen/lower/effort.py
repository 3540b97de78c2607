"""How much vector work a program is, which tiling weighs against the cost of copies and of starting cores."""

from typing import NamedTuple, assert_never

from opgen.formula.graph import Node
from opgen.hardware.cycles import cycles_per_repeat
from opgen.lower.machine import FILL_WIDE, JOIN, MASK, TILE_TEST
from opgen.lower.program import Barrier, Branch, Comment, Declaration, Instruction, ScalarDefinition, Step, Variants
from opgen.lower.target import Target


class Effort(NamedTuple):
    cycles: float = 0  # for 64 elements
    calls: int = 0


_HELPERS = {
    TILE_TEST: Effort(cycles=3, calls=3),  # the sizes, the maxima of their blocks, and the greatest of those
    JOIN: Effort(cycles=19, calls=14),
    "Locate": Effort(cycles=8, calls=7),
    "Take": Effort(cycles=16, calls=4),
}
_INSTRUCTIONS = {"LowWords": "GatherMask", "HighWords": "GatherMask", FILL_WIDE: "Duplicate"}


def effort_of(steps: tuple[Step, ...], arch: int) -> Effort:
    """Of a branch, the longer side counts; of one on a tile's data, the side for ordinary values."""
    parts = [_of_step(step, arch) for step in steps]
    return Effort(sum(part.cycles for part in parts), sum(part.calls for part in parts))


def _of_step(step: Step, arch: int) -> Effort:
    match step:
        case Instruction():
            return effort_of(step.callee.steps, arch) if step.callee else _of_instruction(step.node, arch)
        case Branch() if step.condition.op == TILE_TEST:
            return effort_of(step.otherwise, arch)
        case Branch():
            return max(effort_of(step.then, arch), effort_of(step.otherwise, arch))
        case Variants():
            own = [program for program, targets in step.targets.items() if Target(arch) in targets]
            return max(effort_of(program.steps, arch) for program in own or step.targets)
        case Declaration() | ScalarDefinition() | Comment() | Barrier():
            return Effort()
        case _:
            assert_never(step)


def _of_instruction(value: Node, arch: int) -> Effort:
    if value.op in _HELPERS:
        return _HELPERS[value.op]
    width = max((each.dtype.size for each in (value, *value.args) if each.type is not MASK), default=0)
    name = value.value if value.op == "WithRows" else _INSTRUCTIONS.get(value.op, value.op)
    return Effort(cycles_per_repeat(arch, name)[width < 4] * width / 4, 1)
