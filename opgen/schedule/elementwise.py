"""The elementwise schedule: each core streams its stretch of the output through UB, tile by tile."""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula.graph import Node
from opgen.formula.needs import input_conditions
from opgen.formula.operator import Operator
from opgen.formula.scope import is_uniform
from opgen.hardware.socs import CHIPS, FAMILIES
from opgen.schedule.parts import DEAL
from opgen.schedule.tiling_data import Member, Struct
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
        Member("blocks", DEAL),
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
class Elementwise:
    streams: tuple[str, ...]  # the inputs that move tile by tile
    uniforms: tuple[str, ...]  # the inputs of one element, which each core reads once
    read_when: Mapping[Signature, Mapping[str, Node]]
    broadcasts: bool  # whether a stream can be smaller than the output
    buffers: int


def schedule(operator: Operator) -> Elementwise:
    spec, formulas = operator.spec, operator.analysis.formulas
    read_when = {key: input_conditions(formulas[key].outputs.values()) for key in operator.signatures_on("aicore")}
    read = [name for name in spec.inputs if any(name in conditions for conditions in read_when.values())]
    streams = tuple(name for name in read if not is_uniform(spec.inputs[name]))
    return Elementwise(
        streams,
        uniforms=tuple(name for name in read if name not in streams),
        read_when=read_when,
        broadcasts=_may_broadcast(operator, streams),
        buffers=2 if spec.tiling.buffers == "auto" else spec.tiling.buffers,
    )


def problems(operator: Operator, plan: Elementwise, scratch_lane_bytes: Mapping[Signature, int]) -> list[Problem]:
    """What would make tiling fail at run time."""
    spec, found = operator.spec, []
    tile = spec.tiling.tile_elements
    for soc in spec.socs:
        if not FAMILIES[soc].has_copy_pad and tile != "auto" and (tile % GROUP_ELEMENTS or tile < 2 * GROUP_ELEMENTS):
            message = (
                f"{soc} copies whole blocks, so a tile is a multiple of {GROUP_ELEMENTS} elements, and two at least"
            )
            found.append(Problem(Place(("tiling", "tile_elements")), message))
    available = min(CHIPS[FAMILIES[soc].default_chip].ub_safe for soc in spec.socs) - _BANK_CYCLE_BYTES
    for signature, scratch in scratch_lane_bytes.items():
        inputs = [signature.dtype_of(spec.inputs[name]).size for name in plan.streams]
        outputs = [signature.dtype_of(tensor).size for tensor in spec.outputs.values()]
        expansions = [*inputs, *(max(size, 4) for size in inputs), 8, 8] if plan.broadcasts else []
        segments = [*(inputs + outputs) * plan.buffers, *expansions, *[4] * -(-scratch // 4)]
        needed = sum(_LEAST_LANES * lane_bytes + _BANK_CYCLE_BYTES for lane_bytes in segments)
        if needed > available:
            message = (
                f"even the smallest tile needs {needed} bytes of UB, of {available}: too many values are alive at once"
            )
            return [*found, Problem(Place(("compute",)), message)]
    return found


def _may_broadcast(operator: Operator, streams: tuple[str, ...]) -> bool:
    def pattern(forms: Mapping[str, tuple[object, ...]], name: str) -> object:
        return forms.get(name, name)

    analysis = operator.analysis
    patterns = {pattern(analysis.input_shapes, name) for name in streams} | set(analysis.output_shapes.values())
    return bool(streams) and len(patterns) > 1
