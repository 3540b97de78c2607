"""The copies between GM and tiles. Loads or stores of all the equal pieces of an axis share one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from opgen.formula import host
from opgen.formula.graph import Node
from opgen.plan.model import Access, Load, Role, Stage, Store
from opgen.schedule.rows.sources import gathers_of

_MOST_PIECES = 8


@dataclass(frozen=True)
class Transfer:
    """A `piece` step that lacks its index stands for all pieces, side by side."""

    access: Access
    tiles: tuple[str, ...]  # the name of the load or the store of each piece
    when: Node
    is_store: bool

    @property
    def key(self) -> tuple[object, ...]:
        """The same for every signature that moves this view."""
        return self.access.buffer.key, self.access.steps, self.is_store


def loads_of(stage: Stage) -> tuple[Transfer, ...]:
    sources = gathers_of(stage)
    alone = [load for load in stage.loads if load.name in sources or load.access.buffer.role is Role.COUNTER]
    return (*_transfers([_single(load) for load in stage.loads if load not in alone]), *map(_single, alone))


def stores_of(stores: Sequence[Store]) -> tuple[Transfer, ...]:
    return tuple(_transfers([_single(store) for store in stores]))


def _single(moved: Load | Store) -> Transfer:
    when = moved.when if isinstance(moved, Load) else host.TRUE
    return Transfer(moved.access, (moved.name,), when, is_store=isinstance(moved, Store))


def _transfers(singles: Sequence[Transfer]) -> Iterator[Transfer]:
    families: defaultdict[tuple[Access, int], dict[int, Transfer]] = defaultdict(dict)
    for each in singles:
        for whole, count, index in _wholes(each.access):
            families[whole, count][index] = each
    joint: dict[Transfer, Transfer] = {}
    for (whole, count), family in families.items():
        if len(family) == count and joint.keys().isdisjoint(family.values()):
            pieces = [family[index] for index in range(count)]
            when = reduce(host.disjunction, (piece.when for piece in pieces))
            together = Transfer(whole, tuple(piece.tiles[0] for piece in pieces), when, pieces[0].is_store)
            joint |= dict.fromkeys(pieces, together)
    yield from dict.fromkeys(joint.get(each, each) for each in singles)


def _wholes(access: Access) -> Iterator[tuple[Access, int, int]]:
    """For each piece that it takes: the access to all of them, their number and its index."""
    for at, step in enumerate(access.steps):
        if step.op == "piece" and all(arg.op == "const" for arg in step.args[1:]):
            count, index = (arg.value for arg in step.args[1:])
            steps = (*access.steps[:at], replace(step, args=step.args[:2]), *access.steps[at + 1 :])
            if 1 < count <= _MOST_PIECES:
                yield replace(access, steps=steps), count, index
