"""Chooses a strategy for each stage. One kernel serves all signatures, so they choose together."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from opgen.plan.model import Plan, Stage
from opgen.schedule.box import Box, boxes_of
from opgen.schedule.loop import Loop, loop_of
from opgen.schedule.rows.passes import Rows, rows_of
from opgen.schedule.streaming import Streaming, streams_of
from opgen.spec.signatures import Signature

Schedule = Streaming | Box | Loop | Rows
Strategy = Callable[[Mapping[Signature, Stage]], Mapping[Signature, Schedule] | None]
"""It is given the stage of each signature, and takes them all or none."""


def schedules_of(plans: Mapping[Signature, Plan], *, is_first: bool) -> list[dict[Signature, Schedule]]:
    """For each place in the plans. A strategy with tiling keys of its own can only be all of the first plan."""
    places = _places(plans)
    strategies: list[Strategy] = [streams_of, boxes_of] if is_first and len(places) == 1 else [boxes_of]
    return [_scheduled(stages, strategies) for stages in places]


def _places(plans: Mapping[Signature, Plan]) -> list[dict[Signature, Stage]]:
    """Stages share a class if they have one number in their plans, and one outer axis."""
    found: defaultdict[tuple[int, object], dict[Signature, Stage]] = defaultdict(dict)
    for signature, plan in plans.items():
        for number, stage in enumerate(plan.stages):
            found[number, stage.domain.outer][signature] = stage
    return [found[place] for place in sorted(found, key=lambda place: place[0])]


def _scheduled(stages: Mapping[Signature, Stage], strategies: list[Strategy]) -> dict[Signature, Schedule]:
    for strategy in strategies:
        if fitting := strategy(stages):
            return dict(fitting)
    return {key: loop_of(stage) if stage.domain.outer else rows_of(stage) for key, stage in stages.items()}
