"""The size limits of a kernel. They are checked when it is rendered, so that no call finds too little room."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from opgen.formula.graph import Node
from opgen.hardware.socs import CHIPS, FAMILIES
from opgen.lower.program import Program
from opgen.plan.bounds import most_elements
from opgen.plan.model import Plan, Role, Segments, Stage, tile
from opgen.plan.sizes import Sizes
from opgen.schedule.blocks.steps import Blocks
from opgen.schedule.box.matching import Box
from opgen.schedule.foreach import Foreach
from opgen.schedule.loop import Head, Loop, is_beyond_scalar_unit, outer_of
from opgen.schedule.outer import OuterReduction
from opgen.schedule.resident import Phases
from opgen.schedule.rows.least_ub import StageSize, least_ub_bytes
from opgen.schedule.rows.passes import Rows
from opgen.schedule.rows.sources import gathers_of
from opgen.schedule.rows.transfers import Transfer
from opgen.schedule.scatter.work import Scattering
from opgen.schedule.sort import Sort
from opgen.schedule.tiling_data import Struct
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem

MOST_STAGES = 128
_SELECT_BYTES = 8192
_FEWEST_BLOCK_COLUMNS = 32
_BLOCKS_OVERHEAD_BYTES = 8192  # for the zeros, the tables, and the gaps between buffers
_LEAST_LANES, _GAP_BYTES = 256, 256  # of any tile, and between tiles
_SCATTER_BYTES = 49152  # for the least slab, list and tables of elements of 16 bytes
_STACK_BYTES = 32768
_STRIDES_BYTES, _INDIRECT_STACK_BYTES = 160, 1000  # more, in a stage with indices
_LOOP_STACK_BYTES, _OPERAND_STACK_BYTES = 4300, 850  # an operand has its tiling, its strides and perhaps a reader


def plan_problems(plan: Plan) -> Iterator[Problem]:
    if len(plan.stages) > MOST_STAGES:
        message = f"this needs stage {MOST_STAGES + 1} of {len(plan.stages)}, and an operator has at most {MOST_STAGES}"
        yield Problem(_place(plan.stages[MOST_STAGES]), f"{message}; split the formula into several operators")


def temporary_problems(plan: Plan, sizes: Sizes) -> Iterator[Problem]:
    for stage in (stage for stage in (*plan.stages, *plan.spares) if isinstance(stage.domain.outer, Segments)):
        for buffer in [stage.spare] if stage.spare else (store.access.buffer for store in stage.stores):
            if buffer.outer and not most_elements(sizes, buffer.shape, buffer.outer.count):
                message = "this needs workspace for each group, and opgen finds no bound on its size"
                yield Problem(_place(stage), f"{message}; make its sizes from sums, products and quotients of hi - lo")


def blocks_fit(spec: Spec, blocks: Blocks, programs: Sequence[Program]) -> bool:
    """Whether UB holds a tile of whole blocks and the fewest columns."""
    buffers = [*(each.buffer for each in (*blocks.loads, *blocks.stores)), *blocks.kept]
    slots = max(each.scratch.slots * each.lane_bytes + each.scratch.masks / 8 for each in programs)
    per_element = slots + sum(each.value.dtype.size / (each.unit or blocks.period) for each in buffers)
    needed = int(per_element * blocks.period * _FEWEST_BLOCK_COLUMNS) + _BLOCKS_OVERHEAD_BYTES
    return needed <= min(CHIPS[FAMILIES[soc].default_chip].ub_safe for soc in spec.socs)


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
        row_buffers=sum(row.buffers for row in rows.rows),
        carries=len(rows.carries),
        row_value_bytes=max([4, *(value.dtype.size for value in kept)]),
        has_scans=rows.scans > 0,
        counters=sum(load.access.buffer.role is Role.COUNTER for load in rows.loads),
        indirect_stores=sum(store.access.is_indirect for store in rows.stores),
        sources=widths(rows.sources),
        has_positions=rows.positions is not None,
    )
    needed = least_ub_bytes(size, 1 if spec.tiling.buffers == "auto" else spec.tiling.buffers)
    yield from _ub_problems(spec, rows.stage, needed)


def resident_problems(spec: Spec, phases: Phases, programs: Sequence[Program]) -> Iterator[Problem]:
    """As for one stage with all of the phases' operands, which carries what they hold."""
    largest = max(phases.phases, key=lambda rows: len(rows.rows) + len(rows.carries))
    loads, stores = (tuple(each for each in phases.transfers if each.is_store is side) for side in (False, True))
    held = [tile(each.name, each.dtype) for each in (*phases.stage.held, *phases.doubled, *phases.stage.held[:1])]
    whole = replace(largest, loads=loads, stores=stores, carries=(*largest.carries, *held))
    return rows_problems(spec, whole, programs)


def _ub_problems(spec: Spec, stage: Stage, needed: int) -> Iterator[Problem]:
    sizes = [CHIPS[FAMILIES[soc].default_chip].ub_safe for soc in spec.socs if FAMILIES[soc].has_copy_pad]
    if needed > (available := min(sizes, default=needed)):
        message = f"even the smallest tile needs {needed} bytes of UB, of {available}"
        yield Problem(_place(stage), f"{message}: too many values are alive at once")


def tile_problems(
    spec: Spec, schedule: Box | Foreach | OuterReduction, programs: Sequence[Program]
) -> Iterator[Problem]:
    stage, kept = schedule.stage, 3  # 32-bit tiles: for reducing one, or for gathering
    if not isinstance(schedule, Box):
        kept += 3 * len(schedule.reductions)  # their terms and totals
    if isinstance(schedule, OuterReduction):
        kept += 4 * len(schedule.operands)  # as widened, broadcast and sent
    buffers = 2 if spec.tiling.buffers == "auto" else spec.tiling.buffers
    queued = [access.buffer.dtype.size for access in stage.accesses] * buffers
    slots = max(program.scratch.slots for program in programs) + max(program.scratch.masks for program in programs) // 8
    tiles = [*queued, *[4] * kept, *[max(program.lane_bytes for program in programs)] * slots]
    yield from _ub_problems(spec, stage, sum(_LEAST_LANES * size + _GAP_BYTES for size in tiles) + _SELECT_BYTES)


def scatter_problems(spec: Spec, scattering: Scattering, programs: Sequence[Program]) -> Iterator[Problem]:
    """An operand may be gathered from a block for each element, and a program has tiles of 128 lanes."""
    slots = max(
        each.scratch.slots * (128 * each.lane_bytes + _GAP_BYTES) + 32 * each.scratch.masks for each in programs
    )
    operands = sum(3072 + 256 * each.load.tile.dtype.size for each in scattering.operands)
    yield from _ub_problems(spec, scattering.stage, _SCATTER_BYTES + slots + operands + _SELECT_BYTES)


def loop_problems(
    loop: Loop | Sort | Scattering | Head | Phases, struct: Struct, evaluated: Iterable[Node]
) -> Iterator[Problem]:
    noun = outer_of(loop.stage).noun
    if any(map(is_beyond_scalar_unit, evaluated)):
        message = f"the AI Core works out each {noun}'s sizes, axes and lists itself, and only from integers"
        yield Problem(_place(loop.stage), f"{message}; write n // 2, not int(n * 0.5)")
    operands = len(loop.stage.accesses) + len(gathers_of(loop.stage))  # a source's window takes as much again
    needed = _LOOP_STACK_BYTES + _OPERAND_STACK_BYTES * operands + struct.size
    if isinstance(loop, Rows) and loop.runs.indices:
        moved = [*loop.loads, *loop.stores]
        needed += _STRIDES_BYTES * len(moved) + _INDIRECT_STACK_BYTES * sum(each.access.is_indirect for each in moved)
    if needed > _STACK_BYTES:
        message = f"the loop over the {noun}s needs about {needed} bytes of stack, of {_STACK_BYTES}"
        yield Problem(_place(loop.stage), f"{message}: one value reads too many tensors")


def _place(stage: Stage) -> Place:
    known = (stage.places.get(each.value) for each in reversed(stage.statements))
    return next(filter(None, known), Place(("compute",)))
