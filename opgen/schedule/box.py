"""The box strategy, for a stage that copies one view to a contiguous buffer."""

from collections.abc import Mapping
from dataclasses import dataclass

from opgen.plan.model import Stage
from opgen.schedule.work import Work
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class Box:
    stage: Stage
    works: tuple[Work, ...] = ()


def boxes_of(stages: Mapping[Signature, Stage]) -> dict[Signature, Box] | None:
    """One class has one source and one target."""
    ends = {tuple(access.buffer.key for access in stage.accesses) for stage in stages.values()}
    fits = len(ends) == 1 and all(map(_is_copy, stages.values()))
    return {signature: Box(stage) for signature, stage in stages.items()} if fits else None


def _is_copy(stage: Stage) -> bool:
    if len(stage.loads) != 1 or len(stage.stores) != 1 or stage.domain.axes or stage.domain.outer:
        return False
    (load,), (store,) = stage.loads, stage.stores
    is_plain = store.value is load.tile and load.fills and store.access.is_contiguous and stage.is_affine
    return is_plain and all(step.op != "broadcast_to" for step in load.access.steps)
