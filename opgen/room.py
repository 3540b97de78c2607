"""The size limits of a kernel. They are checked when it is rendered, so that no call finds too little room."""

from collections.abc import Iterable, Iterator, Sequence

from opgen.formula.graph import Node
from opgen.hardware.socs import CHIPS, FAMILIES
from opgen.lower.program import Program
from opgen.plan.model import Plan, Stage
from opgen.schedule.loop import Loop, is_beyond_scalar_unit
from opgen.schedule.rows.least_ub import StageSize, least_ub_bytes
from opgen.schedule.rows.passes import Rows
from opgen.schedule.rows.transfers import Transfer
from opgen.schedule.tiling_data import Struct
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem

MOST_STAGES = 128
_SELECT_BYTES = 8192
_STACK_BYTES = 32768
_LOOP_STACK_BYTES, _OPERAND_STACK_BYTES = 4300, 850  # an operand has its tiling, its strides and perhaps a reader


def plan_problems(plan: Plan) -> Iterator[Problem]:
    if len(plan.stages) > MOST_STAGES:
        message = f"this needs stage {MOST_STAGES + 1} of {len(plan.stages)}, and an operator has at most {MOST_STAGES}"
        yield Problem(_place(plan.stages[MOST_STAGES]), f"{message}; split the formula into several operators")


def rows_problems(spec: Spec, rows: Rows, programs: Sequence[Program]) -> Iterator[Problem]:
    def widths(transfers: Sequence[Transfer]) -> list[int]:
        return [each.access.buffer.dtype.size for each in transfers for _ in each.tiles]

    kept = [*(row.value for row in rows.rows), *rows.carries]
    size = StageSize(
        widths(rows.loads),
        widths(rows.stores),
        widths(rows.row_stores),
        slots=max(program.scratch.slots for program in programs),
        lane_bytes=max(program.lane_bytes for program in programs),
        masks=max(program.scratch.masks for program in programs),
        reserved_bytes=_SELECT_BYTES,
        reductions=sum(row.reduction is not None for row in rows.rows),
        row_buffers=len(rows.rows),
        carries=len(rows.carries),
        row_value_bytes=max([4, *(value.dtype.size for value in kept)]),
        has_positions=rows.positions is not None,
    )
    needed = least_ub_bytes(size, 1 if spec.tiling.buffers == "auto" else spec.tiling.buffers)
    sizes = [CHIPS[FAMILIES[soc].default_chip].ub_safe for soc in spec.socs if FAMILIES[soc].has_copy_pad]
    if needed > (available := min(sizes, default=needed)):
        message = f"even the smallest tile needs {needed} bytes of UB, of {available}"
        yield Problem(_place(rows.stage), f"{message}: too many values are alive at once")


def loop_problems(loop: Loop, struct: Struct, evaluated: Iterable[Node]) -> Iterator[Problem]:
    noun = loop.outer.noun
    if any(map(is_beyond_scalar_unit, evaluated)):
        message = f"the AI Core works out each {noun}'s sizes, axes and lists itself, and only from integers"
        yield Problem(_place(loop.stage), f"{message}; write n // 2, not int(n * 0.5)")
    needed = _LOOP_STACK_BYTES + _OPERAND_STACK_BYTES * len(loop.stage.accesses) + struct.size
    if needed > _STACK_BYTES:
        message = f"the loop over the {noun}s needs about {needed} bytes of stack, of {_STACK_BYTES}"
        yield Problem(_place(loop.stage), f"{message}: one value reads too many tensors")


def _place(stage: Stage) -> Place:
    known = (stage.places.get(each.value) for each in reversed(stage.statements))
    return next(filter(None, known), Place(("compute",)))
