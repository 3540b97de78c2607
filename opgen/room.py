"""The size limits of a kernel. They are checked when it is rendered, so that no call finds too little room."""

from collections.abc import Iterator, Sequence

from opgen.hardware.socs import CHIPS, FAMILIES
from opgen.lower.program import Program
from opgen.plan.model import Plan, Stage
from opgen.schedule.rows.least_ub import StageSize, least_ub_bytes
from opgen.schedule.rows.passes import Rows
from opgen.schedule.rows.transfers import Transfer
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem

MOST_STAGES = 128
_SELECT_BYTES = 8192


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


def _place(stage: Stage) -> Place:
    known = (stage.places.get(each.value) for each in reversed(stage.statements))
    return next(filter(None, known), Place(("compute",)))
