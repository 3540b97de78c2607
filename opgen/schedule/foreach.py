"""The foreach strategy, for lists that are mapped, or of which each member is reduced over all of its axes.

The members are laid end to end and split among the cores as one tensor would be, so one launch balances them all.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.plan.model import Access, Assumption, Load, Members, Role, Span, Stage, is_tile, tile, varying
from opgen.plan.values import tensors
from opgen.schedule.parts import CORE_SPLIT, MEMBERS, QUEUES
from opgen.schedule.reductions import Reduction, Reductions
from opgen.schedule.tiling_data import Member, Struct
from opgen.schedule.work import Work
from opgen.spec.signatures import Signature

_U32 = DType.UINT32
LENGTH = tile("length#", DType.FLOAT32)

OPERAND = Struct(
    "ListTiling",
    "A list that moves between GM and a queue buffer.",
    (Member("queueOffsetBytes", _U32), Member("elementBytes", _U32, "0 if this call copies none of it")),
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
_MOST_REDUCTIONS = 32
_NUMBER_BYTES = (2, 4)  # that an instruction can fill a tile with


@dataclass(frozen=True)
class Foreach:
    stage: Stage
    lists: tuple[Load, ...]  # the first tells the members' sizes
    numbers: tuple[Load, ...]  # that have one element for each member
    reductions: Mapping[Reduction, Node]  # each with the condition under which a call needs it
    works: tuple[Work, ...]  # the terms of each reduction, and then the results

    @property
    def assumptions(self) -> list[Assumption]:
        domain, text = self.stage.domain, "the members do not broadcast"
        unsure = (load.access.shape for load in self.lists if not load.fills)
        holds = (host.equality(shape, domain.shape) for shape in unsure)
        return [Assumption(text, host.disjunction(host.negation(self.stage.when), e), domain.outer) for e in holds]


def foreach_of(stages: Mapping[Signature, Stage], *, may_assume: bool) -> dict[Signature, Foreach] | None:
    """One class has the same operands for all signatures, and reduces for all or none."""
    found = {signature: each for signature, stage in stages.items() if (each := _foreach(stage))}
    if len(found) < len(stages) or (not may_assume and any(each.assumptions for each in found.values())):
        return None
    kinds = {
        (
            *(tuple(one.access.buffer.key for one in own) for own in (e.lists, e.numbers, e.stage.stores)),
            not e.reductions,
        )
        for e in found.values()
    }
    return found if len(kinds) == 1 else None


def _foreach(stage: Stage) -> Foreach | None:
    outer, roots = stage.domain.outer, stage.outputs.values()
    if not isinstance(outer, Members) or varying(roots, outer.variables):
        return None
    numbers = tuple(load for load in stage.loads if _is_number(load) and not (load.fills and _is_list(load.access)))
    lists = sorted((load for load in stage.loads if load not in numbers), key=lambda load: bool(load.access.steps))
    if not {load.access.buffer.name for load in numbers}.isdisjoint(store.access.buffer.name for store in stage.stores):
        return None
    if not lists or not all(_is_list(load.access) and (load.fills or load.may_fill) for load in lists):
        return None
    # A reshape has a meaning only for the calls that read it.
    if (lists[0].access.steps and lists[0].when is not host.TRUE) or _has_two_views_of_one_buffer(stage):
        return None
    if not stage.domain.axes:
        is_mapped = all(_is_list(store.access) for store in stage.stores)
        return Foreach(stage, tuple(lists), numbers, {}, (Work.of(stage),)) if is_mapped else None
    if not _reduces_whole_members(stage):
        return None
    reductions = Reductions(stage, LENGTH, {})
    if len(reductions.all) > _MOST_REDUCTIONS or not all(each.fits for each in reductions.all):
        return None
    works = *(reductions.terms([each]) for each in reductions.all), reductions.results()
    return Foreach(stage, tuple(lists), numbers, reductions.conditions(), works)


def _has_two_views_of_one_buffer(stage: Stage) -> bool:
    return len({access.buffer for access in stage.accesses}) < len(stage.accesses)


def _is_list(access: Access) -> bool:
    return bool(access.buffer.outer) and access.buffer.role is not Role.TEMPORARY and access.is_contiguous


def _is_in_member_order(access: Access) -> bool:
    """Of an access with one element for each member: whether that is the member's own, or the next in a tensor."""
    taken = [step for step in access.steps if step.op != "reshape"]
    return _is_list(access) or (not access.buffer.outer and len(taken) == 1 and taken[0].is_of_member)


def _is_number(load: Load) -> bool:
    """The scalar unit reads it, through a cache that would not show what this launch has stored."""
    buffer = load.access.buffer
    is_readable = buffer.role is Role.INPUT and buffer.dtype.size in _NUMBER_BYTES and load.when is host.TRUE
    return load.is_single and is_readable and _is_in_member_order(load.access)


def _reduces_whole_members(stage: Stage) -> bool:
    """Once, over all axes, and with nothing but the results stored."""
    after = tensors(stage.outputs.values(), lambda value: value.op == "reduce")
    reduced = [value for value in after if value.op == "reduce"]
    return (
        stage.domain.axes is host.integer_range(host.ZERO, host.length(stage.domain.shape), host.ONE)
        and all(store.span is Span.ROWS and _is_in_member_order(store.access) for store in stage.stores)
        and bool(reduced)
        and not any(map(is_tile, after))
        and not any(value.value.startswith("arg") for value in reduced)
        and not any(value.op == "reduce" for value in tensors(value.args[0] for value in reduced))
    )
