"""Chooses a strategy for each stage. One kernel serves all signatures, so they choose together."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from opgen.plan.model import Plan, Stage
from opgen.schedule.box.matching import Box, boxes_of
from opgen.schedule.foreach import Foreach, foreach_of
from opgen.schedule.loop import Loop, loop_of
from opgen.schedule.outer import OuterReduction, outer_reduction_of
from opgen.schedule.rows.passes import Rows, rows_of
from opgen.schedule.scatter.work import Scattering, is_scattering, scattering_of
from opgen.schedule.sort import Sort, sort_of
from opgen.schedule.streaming import Streaming, streams_of
from opgen.spec.signatures import Signature

Schedule = Streaming | Box | Foreach | OuterReduction | Loop | Rows | Sort | Scattering
Strategy = Callable[[Mapping[Signature, Stage]], Mapping[Signature, Schedule] | None]
"""It is given the stage of each signature, and takes them all or none."""


def schedules_of(plans: Mapping[Signature, Plan], *, is_first: bool) -> list[dict[Signature, Schedule]]:
    """For each place in the plans. A strategy with tiling keys of its own can only be all of the first plan.

    Only for the first may a strategy assume anything.
    """
    places = _places(plans)
    has_keys = is_first and len(places) == 1
    strategies: list[Strategy] = [partial(foreach_of, may_assume=is_first), partial(boxes_of, has_keys=has_keys)]
    return [_scheduled(stages, [streams_of, *strategies] if has_keys else strategies) for stages in places]


def with_assumptions(
    plans: Mapping[Signature, Plan], schedules: Sequence[Mapping[Signature, Schedule]]
) -> dict[Signature, Plan]:
    """With those of their strategies too, and with the workspace that these need."""
    found = dict(plans)
    for signature, schedule in (pair for place in schedules for pair in place.items()):
        if isinstance(schedule, Foreach):
            plan = found[signature]
            found[signature] = replace(plan, assumptions=(*plan.assumptions, *schedule.assumptions))
        elif schedule.stage.spare:
            found[signature] = replace(found[signature], spares=(*found[signature].spares, schedule.stage))
    return found


def _places(plans: Mapping[Signature, Plan]) -> list[dict[Signature, Stage]]:
    """Stages share a class if they have one number in their plans, and one outer axis, and all or none sort."""
    found: defaultdict[tuple[int, object], dict[Signature, Stage]] = defaultdict(dict)
    for signature, plan in plans.items():
        for number, stage in enumerate(plan.stages):
            kind = stage.domain.outer, stage.domain.reduced_outer, bool(stage.domain.order), is_scattering(stage)
            found[number, kind][signature] = stage
    return [found[place] for place in sorted(found, key=lambda place: place[0])]


def _scheduled(stages: Mapping[Signature, Stage], strategies: list[Strategy]) -> dict[Signature, Schedule]:
    if next(iter(stages.values())).domain.reduced_outer:
        return {signature: outer_reduction_of(stage) for signature, stage in stages.items()}
    if next(iter(stages.values())).domain.order:
        return {signature: sort_of(stage) for signature, stage in stages.items()}
    if any(map(is_scattering, stages.values())):
        return {signature: scattering_of(stage) for signature, stage in stages.items()}
    for strategy in () if any(stage.is_indexed for stage in stages.values()) else strategies:
        if fitting := strategy(stages):
            return dict(fitting)
    return {key: loop_of(stage) if stage.is_looped else rows_of(stage) for key, stage in stages.items()}
