"""Chooses a strategy for each stage. One kernel serves all signatures, so they choose together."""

from collections.abc import Callable, Mapping

from opgen.plan.model import Plan, Stage
from opgen.schedule.box import Box, boxes_of
from opgen.schedule.rows.passes import Rows, rows_of
from opgen.schedule.streaming import Streaming, streams_of
from opgen.spec.signatures import Signature

Schedule = Streaming | Box | Rows
Strategy = Callable[[Mapping[Signature, Stage]], Mapping[Signature, Schedule] | None]
"""It is given the stage of each signature, and takes them all or none."""


def schedules_of(plans: Mapping[Signature, Plan], *, is_first: bool) -> list[dict[Signature, Schedule]]:
    """For each place in the plans. A strategy with tiling keys of its own can only be all of the first plan."""
    length = max((len(plan.stages) for plan in plans.values()), default=0)
    strategies: list[Strategy] = [streams_of, boxes_of] if is_first and length == 1 else [boxes_of]
    places = ({key: plan.stages[at] for key, plan in plans.items() if at < len(plan.stages)} for at in range(length))
    return [_scheduled(stages, strategies) for stages in places]


def _scheduled(stages: Mapping[Signature, Stage], strategies: list[Strategy]) -> dict[Signature, Schedule]:
    for strategy in strategies:
        if fitting := strategy(stages):
            return dict(fitting)
    return {signature: rows_of(stage) for signature, stage in stages.items()}
