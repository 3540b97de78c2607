"""The across schedule, for a reduction over the members of a list or over the ranks of a group.

A core takes a tile of the output, adds each member's or rank's terms to its totals, and finishes the tile. An operand
that broadcasts is read as `elements[index // repeat % period]`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host, ops, shapes
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, node
from opgen.formula.lists import Lists
from opgen.formula.needs import conditions
from opgen.formula.numbers import cast
from opgen.schedule.folds import Fold, Folds
from opgen.schedule.misfit import Misfit
from opgen.schedule.parts import CORE_SPLIT, QUEUES
from opgen.schedule.tiling_data import Member, Struct
from opgen.schedule.work import Work, tile, work_of
from opgen.spec.model import Spec

_U32, _U64, _BOOL, _F32 = DType.UINT32, DType.UINT64, DType.BOOL, DType.FLOAT32
_MOST_OPERANDS = 24

OPERAND = Struct(
    "RepeatedTiling",
    "A tensor, of which the output's element i takes element i / repeat % period.",
    (
        Member("repeat", _U64),
        Member("period", _U64),
        Member("elementBytes", _U32, "0 if this call does not read it"),
        Member("queueOffsetBytes", _U32),
        Member("wideOffsetBytes", _U32, "in the scratch, as is the next"),
        Member("broadcastOffsetBytes", _U32),
        Member("isWidened", _BOOL, "to 32 bits, in which it can be broadcast"),
    ),
)
ACROSS = Struct(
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
        Member("reductionBytes", _U32, "for the terms of one reduction, or its totals"),
        Member("reductionsOffsetBytes", _U32, "in the scratch, as is the next"),
        Member("blocksOffsetBytes", _U32),
        Member("bypassesL2", _BOOL),
    ),
)

Chain = tuple[tuple[Node, Node], ...]
"""From the output inwards, the shape of each operand that may broadcast, and the shape that it broadcasts to."""


@dataclass(frozen=True)
class Use:
    """One way in which an input reaches the output."""

    tensor: str
    chain: Chain
    is_term: bool  # it is under a reduction, and so is read for each member or rank


@dataclass(frozen=True)
class Operand:
    loaded: Node  # the `input` node of its tile as it is stored
    read: Node  # the one that the formula reads
    widening: Work | None  # from the first to the second, if they differ
    when: Node


@dataclass(frozen=True)
class Across:
    operands: Mapping[Use, Operand]
    folds: tuple[Fold, ...]
    terms: Work
    results: Work

    @property
    def stages(self) -> list[Work]:
        return [self.terms, self.results, *(each.widening for each in self.operands.values() if each.widening)]


def across_of(spec: Spec, formula: Formula) -> Across:
    """Raises `Misfit`."""
    return _Cutter(spec, formula).cut()


class _Cutter:
    def __init__(self, spec: Spec, formula: Formula) -> None:
        self.spec, self.formula, self.lists = spec, formula, Lists(spec)
        self.when = conditions(formula.outputs.values())
        self.folds = Folds(formula)
        self.operands: dict[Use, Operand] = {}
        self.sites: dict[tuple[Node, Chain, bool, Node | None], Node] = {}

    def cut(self) -> Across:
        first, outputs = next(iter(self.formula.outputs.values())), {}
        for name, value in self.formula.outputs.items():
            shape, stated = shapes.shape_of(value), self.spec.outputs[name].shape
            if shape is not shapes.shape_of(first) or stated != next(iter(self.spec.outputs.values())).shape:
                raise Misfit(value, "all outputs must be seen to have one shape")
            outputs[name] = self._lanes(value, () if stated is None else ((shape, shapes.input_shape(name)),), False)
        folds = self.folds.under(outputs.values())
        if not folds:
            raise Misfit(first, "nothing is reduced over the members or the ranks")
        lanes = {site[0]: value for site, value in reversed(self.sites.items())}
        origins = {fold.name: fold.origin for fold in folds}
        terms = work_of(self.formula, lanes, {fold.name: fold.terms for fold in folds}, origins)
        return Across(self.operands, folds, terms, work_of(self.formula, lanes, outputs))

    def _lanes(self, value: Node, chain: Chain, is_term: bool, stacked: Node | None = None) -> Node:
        """`stacked` is the axis along which the value holds all members, between a `stack` and its reduction."""
        # An input of one element is a rank's own, and so must be sent like any other.
        is_sent = is_term and bool(self.spec.ranks) and value.level is Level.UNIFORM
        if value.level < Level.TENSOR and not is_sent:
            if self.lists.counts(value):
                raise Misfit(value, "the shape of a member cannot take part in arithmetic on its elements")
            return value
        site = value, chain, is_term, stacked
        if site not in self.sites:
            self.sites[site] = self._cut(value, chain, is_term, stacked)
        return self.sites[site]

    def _cut(self, value: Node, chain: Chain, is_term: bool, stacked: Node | None) -> Node:
        if value.op == "join" and stacked is value.args[1] and _has_new_axis(value.args[0], stacked):
            return self._lanes(value.args[0], chain, is_term)
        if stacked and value.op in (*ops.STRUCTURAL, "input"):
            raise Misfit(value, "a list is reduced along the axis that it is stacked on, with nothing else beside it")
        if value.op == "input":
            is_scalar = self.spec.inputs[value.value].scalar
            if is_scalar and is_term and self.spec.ranks:
                raise Misfit(value, f"ranks cannot send the scalar '{value.value}'; give it the shape [1] instead")
            return value if is_scalar else self._operand(value, Use(value.value, chain, is_term))
        if value.op == "reshape":
            return self._lanes(value.args[0], chain, is_term)
        if value.op in ("reduce", "all_reduce"):
            return self._reduction(value, chain, is_term)
        if value.op in ops.STRUCTURAL:
            raise Misfit(value, "beside a reduction over members or ranks, the only view is reshape")
        shape, args = shapes.shape_of(value), []
        for arg in value.args:
            own = shapes.shape_of(arg)
            inner = chain if own is shape or stacked else _extended(chain, own, shape)
            args.append(self._lanes(arg, inner, is_term, stacked))
        widened = {cast(each.read, each.loaded.dtype): each.read for each in self.operands.values() if each.widening}
        if value.op == "cast" and args[0] in widened:
            return cast(widened[args[0]], value.dtype) if value.type is _F32 else cast(args[0], value.dtype)
        return self.folds.narrowed(node(value.op, tuple(args), value.type, value.value, value.level))

    def _reduction(self, value: Node, chain: Chain, is_term: bool) -> Node:
        if is_term:
            raise Misfit(value, "the terms of a reduction over members or ranks cannot hold another reduction")
        if value.op == "all_reduce":
            terms = self._lanes(value.args[0], chain, True)
            return self.folds.reduction(value, "sum", terms, host.NONE)
        axes = value.args[1]
        if self.spec.ranks or axes.op != "tuple" or len(axes.args) != 1:
            raise Misfit(value, "it reduces only over the members of a stacked list, or over the ranks")
        terms = self._lanes(value.args[0], chain, True, axes.args[0])
        return self.folds.reduction(value, value.value, terms, self.lists.count(self.lists.inputs[0]))

    def _operand(self, value: Node, use: Use) -> Node:
        if len(self.operands) == _MOST_OPERANDS:
            raise Misfit(value, f"it reads at most {_MOST_OPERANDS} views of inputs")
        if use.chain and value.dtype.size > 4:
            raise Misfit(value, f"it cannot broadcast {value.type}; give all operands one shape")
        loaded = read = tile(use.tensor + "'" * len(self.operands), value)
        widening = None
        if use.chain and value.dtype.size < 4:
            wide = cast(loaded, _F32)
            read, widening = tile(f"{loaded.value}+", wide), Work((), {f"{loaded.value}+": wide}, {})
        self.operands[use] = Operand(loaded, read, widening, self.when[value])
        return cast(read, value.dtype)


def _extended(chain: Chain, own: Node, shape: Node) -> Chain:
    """Two broadcasts in a row are one. A value that reaches the output in several ways is then read only once."""
    if chain and chain[-1][0] is shape:
        return (*chain[:-1], (own, chain[-1][1]))
    return (*chain, (own, shape))


def _has_new_axis(value: Node, axis: Node) -> bool:
    shape = shapes.shape_of(value)
    return shape.op == "expanded" and shape.args[1] is axis
