"""The streaming strategy, for a stage with no views or reductions: each core takes one stretch, tile by tile."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.hardware.socs import CHIPS, FAMILIES
from opgen.plan.model import Stage
from opgen.schedule.parts import CORE_SPLIT
from opgen.schedule.tiling_data import Member, Struct
from opgen.schedule.work import Work
from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem
from opgen.spec.signatures import Signature

_U32, _U64 = DType.UINT32, DType.UINT64
GROUP_ELEMENTS = 32  # how a SoC without DataCopyPad moves a tail
_LEAST_LANES = 256
_BANK_CYCLE_BYTES = 512

SPLIT = Struct(
    "SplitTiling",
    "Each core takes a run of blocks of the output, and the last one also what is left after the whole blocks.",
    (
        Member("blocks", CORE_SPLIT),
        Member("totalElements", _U64),
        Member("runElements", _U64, "no tile crosses a multiple of this"),
        Member("blockElements", _U32),
        Member("tileElements", _U32),
    ),
)
OPERAND = Struct(
    "OperandTiling",
    "A tensor that moves between GM and a queue buffer.",
    (
        Member("queueOffsetBytes", _U32),
        Member("isMoved", DType.BOOL, "false if it is absent, or if this call does not read it"),
        Member("bypassesL2", DType.BOOL),
    ),
)


@dataclass(frozen=True)
class Streaming:
    stage: Stage
    works: tuple[Work]


def streams_of(stages: Mapping[Signature, Stage]) -> dict[Signature, Streaming] | None:
    """For the only stage of a plan."""
    for stage in stages.values():
        has_views = any(access.steps for access in stage.accesses)
        if has_views or stage.domain.axes or stage.domain.outer or stage.when is not host.TRUE:
            return None
    return {key: Streaming(stage, (Work.of(stage),)) for key, stage in stages.items()}


def buffer_count(spec: Spec) -> int:
    return 2 if spec.tiling.buffers == "auto" else spec.tiling.buffers


def problems(spec: Spec, scratch_lane_bytes: Iterable[tuple[Stage, int]]) -> list[Problem]:
    """What would make tiling fail at run time."""
    found = []
    tile = spec.tiling.tile_elements
    for soc in spec.socs:
        if not FAMILIES[soc].has_copy_pad and tile != "auto" and (tile % GROUP_ELEMENTS or tile < 2 * GROUP_ELEMENTS):
            message = (
                f"{soc} copies whole blocks, so a tile is a multiple of {GROUP_ELEMENTS} elements, and two at least"
            )
            found.append(Problem(Place(("tiling", "tile_elements")), message))
    available = min(CHIPS[FAMILIES[soc].default_chip].ub_safe for soc in spec.socs) - _BANK_CYCLE_BYTES
    for stage, scratch in scratch_lane_bytes:
        inputs = [load.tile.dtype.size for load in stage.loads]
        outputs = [store.value.dtype.size for store in stage.stores]
        expansions = (
            [*inputs, *(max(size, 4) for size in inputs), 8, 8] if not all(load.fills for load in stage.loads) else []
        )
        segments = [*(inputs + outputs) * buffer_count(spec), *expansions, *[4] * -(-scratch // 4)]
        needed = sum(_LEAST_LANES * lane_bytes + _BANK_CYCLE_BYTES for lane_bytes in segments)
        if needed > available:
            message = (
                f"even the smallest tile needs {needed} bytes of UB, of {available}: too many values are alive at once"
            )
            return [*found, Problem(Place(("compute",)), message)]
    return found
