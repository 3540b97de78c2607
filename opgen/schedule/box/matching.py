"""Which stages the box strategy takes, and the view that it copies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from opgen.formula import host, shapes
from opgen.formula.graph import Node
from opgen.plan.model import Access, IndexStep, Members, Role, Stage, varying
from opgen.plan.values import reshape_to
from opgen.schedule.work import Work
from opgen.spec.signatures import Signature

_WIDEST_COMPUTED_BYTES = 4


@dataclass(frozen=True)
class Box:
    stage: Stage
    source: Access  # a `piece` step that lacks its index stands for all pieces, one for each member
    axis: Node | None = None  # along which the members are joined in the target
    may_be_ragged: bool = False  # they may differ in size along it
    works: tuple[Work, ...] = ()


def boxes_of(stages: Mapping[Signature, Stage], *, has_keys: bool) -> dict[Signature, Box] | None:
    """One class has one source and one target, and computes for all signatures or none.

    Members of unequal sizes take a tiling key of their own.
    """
    boxes = {signature: box for signature, stage in stages.items() if (box := _box(stage))}
    kinds = {(*(access.buffer.key for access in box.stage.accesses), box.may_be_ragged) for box in boxes.values()}
    if len(boxes) < len(stages) or len(kinds) > 1 or (kinds.pop()[-1] and not has_keys):
        return None
    if all(stage.stores[0].value is stage.loads[0].tile for stage in stages.values()):
        return boxes
    if not all(map(_can_compute, stages.values())):
        return None
    return {key: replace(box, works=(Work.of(box.stage),)) for key, box in boxes.items()}


def _can_compute(stage: Stage) -> bool:
    """Without a list, the rows strategy does that."""
    outer, is_narrow = stage.domain.outer, all(e.buffer.dtype.size <= _WIDEST_COMPUTED_BYTES for e in stage.accesses)
    return outer is not None and is_narrow and not varying(stage.outputs.values(), outer.variables)


def _box(stage: Stage) -> Box | None:
    domain = stage.domain
    if len(stage.loads) != 1 or len(stage.stores) != 1 or domain.axes or not stage.is_affine:
        return None
    (load,), (store,) = stage.loads, stage.stores
    if not load.fills or load.when is not host.TRUE or load.access.broadcasts:
        return None
    if any(step.op == "window" for step in load.access.steps):
        return None  # windows overlap, and the gaps of a box's copies cannot be negative
    if domain.outer is None:
        return Box(stage, load.access) if store.access.is_contiguous else None
    if not isinstance(domain.outer, Members) or any(
        e.buffer.outer and e.buffer.role is Role.TEMPORARY for e in stage.accesses
    ):
        return None
    return _with_members(stage, domain.outer)


def _with_members(stage: Stage, members: Members) -> Box | None:
    loaded, target = stage.loads[0].access, stage.stores[0].access
    steps = tuple(replace(step, args=step.args[:2]) if step.is_of_member else step for step in loaded.steps)
    if sum(step.is_of_member for step in loaded.steps) + bool(loaded.buffer.outer) != 1:
        return None
    source = Access(loaded.buffer, steps)
    differs = bool(varying([source.buffer.shape, *(arg for step in steps for arg in step.args)], members.variables))
    if target.buffer.outer:
        return Box(stage, source) if target.is_contiguous and not differs else None
    taken = [step for step in target.steps if step.op != "reshape"]
    if len(taken) != 1 or not ((join := taken[0]).is_of_member or _follows_earlier_members(join)):
        return None
    if differs and not source.is_contiguous:
        return None
    # A run of whole rows may have been given any shape, which no strides of the source might describe.
    is_flat = join.args[0] is host.ZERO and not source.is_contiguous
    shape = host.sequence([shapes.size_of(join.shape)]) if is_flat else join.shape
    kept = steps[:-1] if steps and steps[-1].op == "reshape" else steps
    is_shaped = Access(source.buffer, kept).shape is shape
    source = Access(source.buffer, kept if is_shaped else (*kept, reshape_to(shape)))
    return Box(stage, source, join.args[0], may_be_ragged=differs and not join.is_of_member)


def _follows_earlier_members(step: IndexStep) -> bool:
    return step.op == "slice" and step.args[1].op == "total_before"
