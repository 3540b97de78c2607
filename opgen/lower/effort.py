"""How much vector work a program is, which tiling weighs against the cost of copies and of starting cores."""

from typing import NamedTuple

from opgen.hardware.cycles import cycles_per_repeat
from opgen.lower.machine import MASK, TILE_TEST
from opgen.lower.program import Branch, Instruction, Step


class Effort(NamedTuple):
    cycles: float = 0  # for 64 elements
    calls: int = 0


_TILE_TEST = Effort(cycles=3, calls=3)  # the sizes, the maxima of their blocks, and the greatest of those


def effort_of(steps: tuple[Step, ...], arch: int) -> Effort:
    """Of a branch, the longer side counts; of one on a tile's data, the side for ordinary values."""
    parts = [Effort()]
    for step in steps:
        if isinstance(step, Branch) and step.condition.op == TILE_TEST:
            parts.append(effort_of(step.otherwise, arch))
        elif isinstance(step, Instruction) and step.node.op == TILE_TEST:
            parts.append(_TILE_TEST)
        elif isinstance(step, Branch):
            parts.append(max(effort_of(step.then, arch), effort_of(step.otherwise, arch)))
        elif isinstance(step, Instruction) and step.callee:
            parts.append(effort_of(step.callee.steps, arch))
        elif isinstance(step, Instruction):
            width = max((each.dtype.size for each in (step.node, *step.node.args) if each.type is not MASK), default=0)
            parts.append(
                Effort(
                    cycles_per_repeat(arch, step.node.value if step.node.op == "WithRows" else step.node.op)[width < 4]
                    * width
                    / 4,
                    1,
                )
            )
    return Effort(sum(part.cycles for part in parts), sum(part.calls for part in parts))
