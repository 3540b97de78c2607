"""Chooses a strategy for each stage. One kernel serves all signatures, so they choose together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from opgen.plan.lines import Namer
from opgen.plan.model import Plan, Repeat, Resident, Stage
from opgen.schedule.box.matching import Box, boxes_of
from opgen.schedule.foreach import Foreach, foreach_of
from opgen.schedule.loop import Counting, Head, Loop, counting, loop_of
from opgen.schedule.outer import OuterReduction, outer_reduction_of
from opgen.schedule.resident import Phases, phases_of
from opgen.schedule.rows.passes import Rows, rows_of
from opgen.schedule.scatter.work import Scattering, is_scattering, scattering_of
from opgen.schedule.sort import Sort, sort_of
from opgen.schedule.streaming import Streaming, streams_of
from opgen.spec.signatures import Signature

Step = tuple[int, int]
"""Of a path to a stage: the number of loops before it, and whether it enters the next. Or at last, its own number."""
Schedule = Head | Phases | Streaming | Box | Foreach | OuterReduction | Loop | Rows | Sort | Scattering
Strategy = Callable[[Mapping[Signature, Stage]], Mapping[Signature, Schedule] | None]
"""It is given the stage of each signature, and takes them all or none."""


def schedules_of(plans: Mapping[Signature, Plan], *, is_first: bool) -> list[dict[Signature, Schedule]]:
    """For each place in the plans. A strategy with tiling keys of its own can only be all of the first plan.

    Only for the first may a strategy assume anything.
    """
    places = _places(plans)
    has_keys = is_first and len(places) == 1
    strategies: list[Strategy] = [partial(foreach_of, may_assume=is_first), partial(boxes_of, has_keys=has_keys)]
    stages = (stage for plan in plans.values() for stage in plan.stages)
    names = Namer(access.buffer.name for stage in stages for access in stage.accesses)
    return [_scheduled(place, [streams_of, *strategies] if has_keys else strategies, names) for place in places]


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
    found: defaultdict[tuple[tuple[Step, ...], object], dict[Signature, Stage]] = defaultdict(dict)
    for signature, plan in plans.items():
        for number, stage in _numbered(plan):
            domain, manner = stage.domain, (type(stage), stage.is_looped, bool(stage.stores) and is_scattering(stage))
            found[number, (domain.outer, domain.reduced_outer, bool(domain.order), manner)][signature] = stage
    return [found[place] for place in sorted(found, key=lambda place: place[0])]


def _numbered(plan: Plan) -> Iterator[tuple[tuple[Step, ...], Stage]]:
    """With a stage that counts before those of each loop. By their numbers, the stages of all plans nest."""
    paths: dict[tuple[Repeat, ...], tuple[Step, ...]] = {(): ()}
    loops, stages = Counter[tuple[Repeat, ...]](), Counter[tuple[Step, ...]]()
    for stage in plan.stages:
        for depth, repeat in enumerate(stage.repeats):
            around, own = stage.repeats[:depth], stage.repeats[: depth + 1]
            if own not in paths:
                paths[own] = (*paths[around], (loops[around], 1 + bool(repeat.outer)))
                loops[around] += 1
                yield paths[own], counting(own, stage)
        between = (*paths[stage.repeats], (loops[stage.repeats], 0))
        yield (*between, (stages[between], 0)), stage
        stages[between] += 1


def _scheduled(
    stages: Mapping[Signature, Stage], strategies: list[Strategy], names: Namer
) -> dict[Signature, Schedule]:
    if heads := {key: Head(stage) for key, stage in stages.items() if isinstance(stage, Counting)}:
        return dict(heads)
    if residents := {key: phases_of(stage) for key, stage in stages.items() if isinstance(stage, Resident)}:
        return dict(residents)
    if next(iter(stages.values())).domain.reduced_outer:
        return {signature: outer_reduction_of(stage) for signature, stage in stages.items()}
    if next(iter(stages.values())).domain.order:
        spare = names.new("sorted_runs")
        return {signature: sort_of(stage, spare) for signature, stage in stages.items()}
    if any(map(is_scattering, stages.values())):
        return {signature: scattering_of(stage) for signature, stage in stages.items()}
    for strategy in () if any(stage.is_indexed or stage.repeats for stage in stages.values()) else strategies:
        if fitting := strategy(stages):
            return dict(fitting)
    return {key: loop_of(stage) if stage.is_looped else rows_of(stage) for key, stage in stages.items()}
