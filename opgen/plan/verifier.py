"""Checks that a plan is well formed. A failure is a fault of the planner, never of a spec."""

from collections.abc import Iterator

from opgen.errors import OpgenError
from opgen.formula.graph import Host, Level
from opgen.formula.groups import GROUP, HI, LO
from opgen.formula.host import MEMBER
from opgen.formula.ops import OPS, Kind, kind_of, type_by_rule
from opgen.plan.model import Buffer, Indexing, Plan, Role, Span, Stage, is_tile, varying
from opgen.plan.runs import is_scalar_work
from opgen.plan.values import tensors

_LANE_KINDS = (
    Kind.INPUT,
    Kind.ELEMENTWISE,
    Kind.CHOICE,
    Kind.REDUCTION,
    Kind.SCAN,
    Kind.GATHER,
    Kind.SCATTER,
    Kind.SORT,
)
_STORED = (Role.TEMPORARY, Role.OUTPUT)


class BadPlan(OpgenError):
    def __init__(self, faults: list[str]) -> None:
        super().__init__(f"opgen made a wrong plan for this formula; please report that: {'; '.join(faults)}")


def verified(plan: Plan) -> Plan:
    if faults := [*_order_faults(plan), *(f"stage {at}: {each}" for at, each in _stage_faults(plan))]:
        raise BadPlan(faults)
    return plan


def _stage_faults(plan: Plan) -> Iterator[tuple[int, str]]:
    for number, stage in enumerate(plan.stages, 1):
        yield from (
            (number, fault)
            for fault in (*_access_faults(stage), *_lane_faults(stage), *_index_faults(stage), *_sort_faults(stage))
        )


def _access_faults(stage: Stage) -> Iterator[str]:
    indices = (arg for access in stage.accesses for step in access.steps for arg in step.args)
    if not (stage.domain.outer or stage.domain.reduced_outer) and varying(indices, (MEMBER, GROUP, LO, HI)):
        yield "a view differs by member or group, and the domain has no outer axis"
    if not stage.stores:
        yield "it stores nothing"
    for kind, transfers in (("loads", stage.loads), ("stores", stage.stores)):
        if len({each.name for each in transfers}) < len(transfers):
            yield f"two {kind} have one name"
        for each in transfers:
            buffer = each.access.buffer
            if kind == "stores" and buffer.role in (Role.INPUT, Role.COUNTER):
                yield f"it {kind} the {buffer.role.value} {buffer.name}"
            if buffer.outer and not (stage.domain.outer or stage.domain.reduced_outer):
                yield f"{buffer.name} has an outer axis, and the domain has none"
            for step in each.access.steps:
                if OPS[step.op].kind is not Kind.VIEW or not all(isinstance(arg.type, Host) for arg in step.args):
                    yield f"{step.op} of {buffer.name} is no view that the host knows"
    for store in stage.stores:
        if store.value.type is not store.access.buffer.dtype:
            yield f"it stores {store.value.type} into {store.name}, which is {store.access.buffer.dtype}"
        if any(step.op == "broadcast_to" for step in store.access.steps) and not store.access.is_indirect:
            yield f"several elements of {store.name} go to one place"
        if store.span is not Span.DOMAIN and stage.domain.axes is None:
            yield f"{store.name} is stored by rows, and the domain has none"


def _lane_faults(stage: Stage) -> Iterator[str]:
    lanes = tensors(stage.outputs.values())
    if {value for value in lanes if is_tile(value)} != {load.tile for load in stage.loads}:
        yield "its loads are not the tiles that it reads"
    for value in lanes:
        if kind_of(value) not in _LANE_KINDS:
            yield f"{value.op} is no work on lanes"
        elif value.op in ("reduce", "scan") and (
            not (stage.domain.axes or stage.domain.reduced_outer) or len(value.args) != 1
        ):
            yield "a reduction is not over the domain's axes"
        elif value.op == "if" and value.args[0].level > Level.HOST:
            yield "the host does not know a branch's condition"
        elif value.op != "scatter" and type_by_rule(value.op, value.args) not in (None, value.type):
            yield f"{value.op} has the wrong type, {value.type}"


def _index_faults(stage: Stage) -> Iterator[str]:
    indirect, roots = {load.tile for load in stage.loads if load.access.is_indirect}, stage.outputs.values()
    for store in stage.stores:
        if store.access.is_indirect != bool(store.scatter) or store.value in indirect:
            yield f"{store.name} lacks its indices"
        elif store.scatter and not store.scatter.is_fused and (stage.domain.axes or stage.stores[1:]):
            yield f"the scatter into {store.name} has no stage of its own"
    for value in tensors(roots):
        is_gather = value.op == "gather"
        if (is_gather and value.args[0] not in indirect) or not indirect.isdisjoint(value.args[is_gather:]):
            yield "an indirect load lacks its indices"
        if any(arg.op == "scatter" for arg in value.args):
            yield "it reads a scatter"
        if value.op in ("gather", "scatter"):
            indices, is_by_runs = value.args[1:], value.value is Indexing.RUNS if is_gather else value.value.is_fused
            if any(each.op in ("reduce", "scan") for each in tensors(indices)):
                yield "an index depends on a reduction or a scan"
            elif is_by_runs and not all(map(is_scalar_work, indices)):
                yield "an index is no work for the scalar unit"


def _sort_faults(stage: Stage) -> Iterator[str]:
    sorts = [value for value in tensors(stage.outputs.values()) if value.op == "sort"]
    if stage.domain.order is None:
        yield from ("it sorts, and the domain has no order" for _ in sorts[:1])
        return
    if len(stage.loads) != 1 or not stage.is_affine or stage.loads[0].access.broadcasts:
        yield "what it sorts is not one plain view"
    if len({value.value for value in sorts}) != len(stage.stores):
        yield "it does not store the values and the indices once at most"
    for store in stage.stores:
        if store.value not in sorts or not is_tile(store.value.args[0]) or store.access.steps:
            yield f"{store.name} is not the whole result of the sort"


def _order_faults(plan: Plan) -> Iterator[str]:
    """A temporary or an output is read only once every core has finished all stores into it."""
    finished, pending, read = set[Buffer](), set[Buffer](), set[Buffer]()
    for number, stage in enumerate(plan.stages, 1):
        if stage.waits:
            finished, pending = finished | pending, set()
        for buffer in (load.access.buffer for load in stage.loads if load.access.buffer.role in _STORED):
            read.add(buffer)
            if buffer in pending or buffer not in finished:
                yield f"stage {number} reads {buffer.name} too soon"
        pending.update(store.access.buffer for store in stage.stores)
        yield from (f"stage {number} stores {buffer.name} too late" for buffer in pending & read)
    yield from (f"nothing reads {buffer.name}" for buffer in plan.temporaries if buffer not in read)
