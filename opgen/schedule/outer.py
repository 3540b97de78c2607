"""The outer strategy, for a stage that reduces over the members of a list or over the ranks of a group.

A core takes a tile of the output, adds each member's or rank's terms to its totals, and finishes the tile. An operand
that broadcasts is read as `elements[index // repeat % period]`.
"""

from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.formula.numbers import cast
from opgen.plan.model import Load, Members, Stage, tile
from opgen.schedule.parts import CORE_SPLIT, QUEUES
from opgen.schedule.reductions import Reduction, Reductions
from opgen.schedule.tiling_data import Member, Struct
from opgen.schedule.work import Work

_U32, _U64, _BOOL, _F32 = DType.UINT32, DType.UINT64, DType.BOOL, DType.FLOAT32

OPERAND = Struct(
    "RepeatedTiling",
    "A tensor, of which the output's element i takes element i / repeat % period.",
    (
        Member("repeat", _U64),
        Member("period", _U64),
        Member("elementBytes", _U32, "0 if this call does not read it"),
        Member("queueOffsetBytes", _U32),
        Member("sentOffsetBytes", _U32, "in a slot of a rank's window"),
        Member("wideOffsetBytes", _U32, "in the scratch, as is the next"),
        Member("broadcastOffsetBytes", _U32),
        Member("isWidened", _BOOL, "to 32 bits, in which it can be broadcast"),
    ),
)
OUTER = Struct(
    "OuterTiling",
    "The cores split granules of the output.",
    (
        Member("split", CORE_SPLIT),
        Member("totalElements", _U64),
        Member("context", _U64, "the address of the group's HCCL context"),
        Member("queues", QUEUES),
        Member("granule", _U32),
        Member("tileElements", _U32),
        Member("members", _U32),
        Member("termOperandBytes", _U32, "of a queue buffer, for the operands of the terms"),
        Member("sentBytes", _U32, "of a slot of a rank's window, in which each of those starts on a line of GM"),
        Member("reductionBytes", _U32, "for the terms of one reduction, or its totals"),
        Member("reductionsOffsetBytes", _U32, "in the scratch, as is the next"),
        Member("blocksOffsetBytes", _U32),
        Member("bypassesL2", _BOOL),
    ),
)


@dataclass(frozen=True)
class Operand:
    load: Load
    broadcasts: tuple[tuple[Node, Node], ...]  # the shapes before and after each
    widening: Work | None  # to the float32 lanes in which a narrow one is broadcast
    is_term: bool  # it is read for each member or rank

    @property
    def key(self) -> tuple[object, ...]:
        """The same for every signature that loads this view."""
        return self.load.access.buffer.key, self.load.access.steps, self.is_term

    @property
    def name(self) -> str:
        """Of the tile that the work reads."""
        return next(iter(self.widening.outputs)) if self.widening else self.load.name


@dataclass(frozen=True)
class OuterReduction:
    stage: Stage
    operands: tuple[Operand, ...]
    reductions: tuple[Reduction, ...]
    terms: Work
    results: Work

    @property
    def works(self) -> tuple[Work, ...]:
        return self.terms, self.results, *(each.widening for each in self.operands if each.widening)


def outer_reduction_of(stage: Stage) -> OuterReduction:
    """The planner makes only such stages as this can run."""
    domain, axis = stage.domain, stage.domain.reduced_outer
    broadcasts = {
        load: (*load.access.broadcasts, *([] if load.fills else [(load.access.shape, domain.shape)]))
        for load in stage.loads
    }
    narrow = [load.tile for load, own in broadcasts.items() if own and load.tile.dtype.size < _F32.size]
    wide = {each: tile(f"{each.value}+", _F32) for each in narrow}
    widenings = {each: Work((), {wide[each].value: cast(each, _F32)}, {}) for each in narrow}
    reductions = Reductions(stage, axis.count if isinstance(axis, Members) else host.NONE, wide)
    terms, results = reductions.terms(reductions.all), reductions.results()
    operands = tuple(
        Operand(load, own, widenings.get(load.tile), is_term=work is terms)
        for work in (terms, results)
        for load, own in broadcasts.items()
        if wide.get(load.tile, load.tile) in work.inputs
    )
    return OuterReduction(stage, operands, reductions.all, terms, results)
