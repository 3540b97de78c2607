"""How much vector work a program is, which tiling weighs against the cost of copies and of starting cores."""

from typing import NamedTuple

from opgen.hardware.cycles import cycles_per_repeat
from opgen.lower.machine import FILL_WIDE, JOIN, MASK, TILE_TEST
from opgen.lower.program import Branch, Instruction, Step, Variants
from opgen.lower.target import Target


class Effort(NamedTuple):
    cycles: float = 0  # for 64 elements
    calls: int = 0


_HELPERS = {
    TILE_TEST: Effort(cycles=3, calls=3),  # the sizes, the maxima of their blocks, and the greatest of those
    JOIN: Effort(cycles=19, calls=14),
}
_INSTRUCTIONS = {"LowWords": "GatherMask", "HighWords": "GatherMask", FILL_WIDE: "Duplicate"}


def effort_of(steps: tuple[Step, ...], arch: int) -> Effort:
    """Of a branch, the longer side counts; of one on a tile's data, the side for ordinary values."""
    parts = [Effort()]
    for step in steps:
        if isinstance(step, Branch) and step.condition.op == TILE_TEST:
            parts.append(effort_of(step.otherwise, arch))
        elif isinstance(step, Instruction) and step.node.op in _HELPERS:
            parts.append(_HELPERS[step.node.op])
        elif isinstance(step, Variants):
            own = [program for program, targets in step.targets.items() if Target(arch) in targets]
            parts.append(max(effort_of(program.steps, arch) for program in own or step.targets))
        elif isinstance(step, Branch):
            parts.append(max(effort_of(step.then, arch), effort_of(step.otherwise, arch)))
        elif isinstance(step, Instruction) and step.callee:
            parts.append(effort_of(step.callee.steps, arch))
        elif isinstance(step, Instruction):
            width = max((each.dtype.size for each in (step.node, *step.node.args) if each.type is not MASK), default=0)
            name = step.node.value if step.node.op == "WithRows" else _INSTRUCTIONS.get(step.node.op, step.node.op)
            parts.append(Effort(cycles_per_repeat(arch, name)[width < 4] * width / 4, 1))
    return Effort(sum(part.cycles for part in parts), sum(part.calls for part in parts))
