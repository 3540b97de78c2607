"""A scatter that goes through all of its target also stores what the target starts as, so that it is stored once."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from opgen.formula import host
from opgen.formula.graph import Level, Node, walk
from opgen.formula.needs import can_hold
from opgen.formula.scope import updates_of
from opgen.plan.lines import Namer
from opgen.plan.model import Load, Plan, Role, Span, Stage, Store, tile
from opgen.plan.proofs import implies
from opgen.spec.model import Spec


def with_starts_fused(plan: Plan, spec: Spec) -> Plan:
    """For the AI Core. Such a stage has two stores, of which the first has `Span.START`."""
    found, updated = list(plan.stages), [name for name, _ in updates_of(spec)]
    for at in (at for at, stage in enumerate(plan.stages) if _covers_target(stage)):
        when, target = found[at].when, found[at].stores[0].access.buffer
        earlier = [
            (number, store)
            for number in range(at)
            for store in found[number].stores
            if store.access.buffer == target and can_hold(host.conjunction(when, found[number].when))
        ]
        if len(earlier) == 1 and _is_start(found[earlier[0][0]], earlier[0][1], when, updated):
            number, store = earlier[0]
            found[at] = _starting_with(found[at], found[number], store)
            found[number] = _without(found[number], store)
    return replace(plan, stages=tuple(_with_stores(found)))


def _covers_target(stage: Stage) -> bool:
    """In a loop, an iteration without updates is skipped."""
    store = stage.stores[0]
    views = takewhile(lambda step: step.op != "indirect", store.access.steps)
    is_alone = store.scatter is not None and not store.scatter.is_fused and not stage.is_looped
    return is_alone and all(step.op in ("reshape", "transpose") for step in views)


def _is_start(stage: Stage, store: Store, when: Node, updated: Collection[str]) -> bool:
    """Whether it stores one value, or a plain copy, into the whole buffer in just the calls that scatter."""
    if not (implies(when, stage.when) and implies(stage.when, when)) or stage.is_looped or stage.domain.axes:
        return False
    if not store.access.is_contiguous or store.span is not Span.DOMAIN:
        return False
    if load := _copied(stage, store):
        source = load.access.buffer
        return load.fills and load.access.is_contiguous and source.role is Role.INPUT and source.name not in updated
    numbers = (each.value for each in walk([store.value]) if each.op == "input")
    return store.value.level < Level.TENSOR and all(name not in updated for name in numbers)


def _copied(stage: Stage, store: Store) -> Load | None:
    return next((load for load in stage.loads if load.tile is store.value), None)


def _starting_with(scatter: Stage, stage: Stage, store: Store) -> Stage:
    loads, value = scatter.loads, store.value
    if load := _copied(stage, store):
        value = tile(Namer(each.name for each in loads).new(load.name), value.dtype)
        loads = (replace(load, tile=value), *loads)
    start = Store(Namer([scatter.stores[0].name]).new(store.name), store.access, value, Span.START)
    lines = [replace(each, name=start.name, value=value) for each in stage.statements if each.value is store.value]
    return replace(
        scatter,
        loads=loads,
        stores=(start, *scatter.stores),
        statements=(*lines, *scatter.statements),
        places={**stage.places, **scatter.places},
    )


def _without(stage: Stage, store: Store) -> Stage:
    stores = tuple(each for each in stage.stores if each is not store)
    reached = set(walk(each.value for each in stores))
    loads = tuple(load for load in stage.loads if load.tile in reached)
    lines = tuple(each for each in stage.statements if each.value in reached and each.name != store.name)
    return replace(stage, loads=loads, stores=stores, statements=lines)


def _with_stores(stages: Sequence[Stage]) -> Iterator[Stage]:
    """A stage that is left out hands its wait to the next."""
    waits, is_first = False, True
    for stage in stages:
        waits |= stage.waits
        if stage.stores:
            yield replace(stage, waits=waits and not is_first)
            waits = is_first = False
