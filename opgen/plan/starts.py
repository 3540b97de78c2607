"""A scatter that goes through all of its target can store the target's first value too, so that it is stored once."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile

from opgen.formula.graph import Level, walk
from opgen.plan.model import Role, Span, Stage, Store, is_tile
from opgen.plan.proofs import implies


def with_starts_fused(stages: Sequence[Stage], updated: Collection[str]) -> tuple[Stage, ...]:
    """`updated` has the inputs that the call changes."""
    found = list(stages)
    for at, stage in enumerate(stages):
        buffer = stage.stores[0].access.buffer
        earlier = [(own, store) for own in range(at) for store in found[own].stores if store.access.buffer == buffer]
        certain = [(own, store) for own, store in earlier if implies(stage.when, found[own].when)]
        if _covers_target(stage) and len(certain) == 1 and _can_start(found[certain[0][0]], certain[0][1], updated):
            ...
    return tuple(found)
