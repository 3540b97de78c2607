"""The foreach schedule, for lists that are mapped, or reduced, member by member.

The members are laid end to end and dealt to the cores as one tensor would be, so one launch balances them all.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, const, walk
from opgen.formula.lists import Lists
from opgen.formula.needs import conditions
from opgen.schedule.folds import Fold, Folds
from opgen.schedule.misfit import Misfit
from opgen.schedule.parts import CORE_SPLIT, MEMBERS, QUEUES
from opgen.schedule.tiling_data import Member, Struct
from opgen.schedule.work import Work, rebuilt, tile, work_of
from opgen.spec.model import Spec

_U32 = DType.UINT32
LENGTH = tile("length#", const(0.0, DType.FLOAT32))

OPERAND = Struct(
    "ListTiling",
    "A list that moves between GM and a queue buffer.",
    (Member("queueOffsetBytes", _U32), Member("elementBytes", _U32, "0 if this call does not read it")),
)
FOREACH = Struct(
    "ForeachTiling",
    "The cores split granules of the members. A tile may hold pieces of several members.",
    (
        Member("members", MEMBERS),
        Member("split", CORE_SPLIT),
        Member("partsOffsetBytes", DType.UINT64, "in the user workspace, of the totals of members that cores share"),
        Member("queues", QUEUES),
        Member("tileElements", _U32),
        Member("reductions", _U32, "the number of reductions; the offsets that follow are in the scratch"),
        Member("neededReductions", _U32, "a bit for each that this call reads"),
        Member("termsOffsetBytes", _U32),
        Member("termsBytes", _U32, "for one reduction"),
        Member("totalsOffsetBytes", _U32),
        Member("workOffsetBytes", _U32),
        Member("blocksOffsetBytes", _U32),
        Member("bypassesL2", DType.BOOL),
    ),
)
_MOST_FOLDS = 32


@dataclass(frozen=True)
class Foreach:
    folds: tuple[Fold, ...]  # if there are any, each output has one element for each member
    terms: tuple[Work, ...]  # for each of them
    results: Work
    when: Mapping[Node, Node]  # the condition under which each of the formula's values is needed

    @property
    def stages(self) -> list[Work]:
        return [*self.terms, self.results]


def foreach_of(spec: Spec, formula: Formula) -> Foreach:
    """For a formula without views. Raises `Misfit`."""
    lists, folds, lanes = Lists(spec), Folds(formula), dict[Node, Node]()
    reduced: set[Node] = set()
    for value in walk(formula.outputs.values(), stop=lambda value: value.level < Level.TENSOR):
        if value.level < Level.TENSOR:
            continue
        tensors = [arg for arg in value.args if arg.level is Level.TENSOR]
        if value.op == "input" and value.value not in lists:
            raise Misfit(value, f"beside lists, '{value.value}' must be a scalar or have the shape [1]")
        if value.op == "reduce":
            if not tensors or tensors[0] in reduced or not _is_over_all_axes(value):
                raise Misfit(value, "a member is reduced once, over all of its axes")
            lanes[value] = folds.reduction(value, value.value, lanes[tensors[0]], LENGTH)
        elif 0 < len(reduced.intersection(tensors)) < len(set(tensors)):
            raise Misfit(value, "the reduction of a member cannot meet that member's elements again")
        elif lists.counts(*(arg for arg in value.args if arg.level < Level.TENSOR)):
            raise Misfit(value, "the shape of a member cannot take part in arithmetic on its elements")
        else:
            lanes[value] = folds.narrowed(rebuilt(value, lanes))
        if value.op == "reduce" or reduced.intersection(tensors):
            reduced.add(value)
    patterns = [None, *(spec.inputs[name].shape for name in lists.inputs)]
    for name, value in formula.outputs.items():
        tensor = spec.outputs[name]
        single = isinstance(tensor.shape, tuple) and all(dim.strip() == "1" for dim in tensor.shape)
        is_plain = (tensor.shape is None or single) if reduced else tensor.shape in patterns
        if value not in lanes or not is_plain or (value in reduced) != bool(reduced):
            raise Misfit(value, "all outputs have the members' shapes, or else all have one element for each member")
    outputs = {name: lanes[value] for name, value in formula.outputs.items()}
    used = folds.under(outputs.values())
    if len(used) > _MOST_FOLDS:
        raise Misfit(used[-1].origin, f"it keeps at most {_MOST_FOLDS} reductions")
    terms = tuple(work_of(formula, lanes, {fold.name: fold.terms}, {fold.name: fold.origin}) for fold in used)
    return Foreach(used, terms, work_of(formula, lanes, outputs, formula.outputs), conditions(formula.outputs.values()))


def _is_over_all_axes(reduction: Node) -> bool:
    rank = shapes.rank_of(reduction.args[0])
    return reduction.args[1] is host.integer_range(host.literal(0), rank, host.literal(1))
