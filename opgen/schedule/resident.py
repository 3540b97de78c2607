"""The resident strategy: each tile goes through all the rounds of a loop, and its state stays in UB meanwhile.

Each phase is cut into passes as a rows stage is. A tile has whole rows in one chunk, so the passes follow directly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.analysis import Statement
from opgen.formula.graph import Node, const
from opgen.formula.numbers import Numbers
from opgen.formula.rounds import free_rounds
from opgen.plan.model import Access, Buffer, Repeat, Resident, Role, Stage, tile
from opgen.schedule.loop import with_floats_on_lanes
from opgen.schedule.rows.carries import Block, Turn
from opgen.schedule.rows.passes import ROW_LENGTH, Rows, rows_of
from opgen.schedule.rows.transfers import Transfer
from opgen.schedule.tiling_data import Member, Struct

_U32 = DType.UINT32
PLACE = Struct(
    "PlaceTiling",
    "Where a value is held in UB. If it has two tiles, they take turns.",
    (Member("offsetBytes", _U32), Member("spareOffsetBytes", _U32)),
)
HELD = Struct(
    "HeldTiling",
    "The area of UB that lasts from phase to phase, and the operands that need no whole tile.",
    (
        Member("byRows", DType.UINT64, "a bit for each operand whose tile has one lane for each row"),
        Member("bytes", _U32),
        Member("marksOffsetBytes", _U32, "of the tile that shows which lanes a round has changed"),
        Member("rowsOffsetBytes", _U32, "of the results of reductions over a part of the axes"),
        Member("rowBytes", _U32),
    ),
)
PART = Struct(
    "PartTiling",
    "Some neighbouring axes among those that a tile has whole. Its lines are these three counts, from the outermost.",
    (Member("before", _U32), Member("length", _U32), Member("after", _U32)),
)
TYPES = (PLACE, HELD, PART)
CHANGES = "changes"


@dataclass(frozen=True)
class Settling:
    """Tells whether a round has changed a tile's state. If not, no later round would."""

    loop: tuple[Repeat, ...]
    states: tuple[Buffer, ...]
    work: Block  # reads `before(state)` and `after(state)`, and gives 1 for a lane that is the same and 2 for any other


@dataclass(frozen=True)
class Phases:
    stage: Resident
    phases: tuple[Rows, ...]
    settlings: tuple[Settling, ...]

    @property
    def works(self) -> tuple[Block, ...]:
        return (*(work for phase in self.phases for work in phase.works), *(each.work for each in self.settlings))

    @property
    def transfers(self) -> list[Transfer]:
        """To and from GM."""
        return [each for phase in self.phases for each in (*phase.loads, *phase.stores) if not is_held(each)]

    @property
    def doubled(self) -> list[Buffer]:
        """The held values whose new elements need a second tile, since the old ones are still read."""
        found = [state for each in self.settlings for state in each.states]
        for phase in self.phases:
            for store in filter(is_held, phase.stores):
                old = {load.tiles[0] for load in phase.loads if load.access == store.access}
                later = phase.works[next(at for at, work in enumerate(phase.works) if store.tiles[0] in work.outputs) :]
                found += [store.access.buffer for work in later for value in work.inputs if value.value in old]
        return list(dict.fromkeys(found))


def is_held(transfer: Transfer) -> bool:
    return transfer.access.buffer.role is Role.HELD


def before(state: Buffer) -> Node:
    return tile(f"old_{state.name}", state.dtype)


def after(state: Buffer) -> Node:
    return tile(f"new_{state.name}", state.dtype)


def phases_of(stage: Resident) -> Phases:
    loops = dict.fromkeys(phase.repeats for phase in stage.phases if phase.repeats)
    settlings = (each for loop in loops for each in _settling(loop, stage.phases))
    return Phases(stage, tuple(map(_rows, stage.phases)), tuple(settlings))


def _rows(phase: Stage) -> Rows:
    rows, domain = rows_of(phase, with_floats_on_lanes), phase.domain
    works = [work for work in rows.works if work.turn in (Turn.PASS, Turn.ROWS)]
    if domain.axes:
        results = shapes.operation("reduced", domain.shape, domain.axes, host.TRUE)
        length = host.call("floor_divide", shapes.size_of(domain.shape), shapes.size_of(results))
        works = [work.reading({ROW_LENGTH: length}) for work in works]
    # A view with an element for each row may still get a value that is computed on the whole tile.
    stores = (replace(each, access=_by_lanes(each.access)) for each in rows.stores)
    return replace(rows, works=tuple(works), stores=(*stores, *rows.row_stores), row_stores=())


def _by_lanes(access: Access) -> Access:
    return Access(access.buffer, access.steps[:-1]) if access.is_by_rows else access


def _settling(loop: tuple[Repeat, ...], phases: Sequence[Stage]) -> Iterator[Settling]:
    """For a loop whose rounds all do the same to integers. Floats seldom settle, and the test is not free."""
    body = [phase for phase in phases if phase.repeats[: len(loop)] == loop]
    stored = [store.access.buffer for phase in body for store in phase.stores]
    values = (value for phase in body for value in replace(phase, when=host.TRUE).values)
    is_plain = all(phase.repeats == loop and phase.own_condition is body[0].own_condition for phase in body)
    is_same = not any(loop[-1].rounds in free_rounds(value) for value in (*values, body[0].own_condition))
    if not (is_plain and is_same and all(each.role is Role.HELD and stored.count(each) == 1 for each in stored)):
        return
    states, fresh = dict[Buffer, None](), set[Buffer]()
    for phase in body:
        states |= {each: None for load in phase.loads if (each := load.access.buffer) in stored and each not in fresh}
        fresh |= {store.access.buffer for store in phase.stores}
    if states and not any(each.dtype.is_float for each in states):
        numbers = Numbers()
        tests = (numbers.apply("not_equal", [before(each), after(each)]) for each in states)
        differs = reduce(lambda a, b: numbers.apply("bitwise_or", [a, b]), tests)
        marks = numbers.where(differs, const(2.0, DType.FLOAT32), const(1.0, DType.FLOAT32))
        statement = Statement("If this round has changed nothing, nor would the rest.", CHANGES, marks)
        yield Settling(loop, tuple(states), Block((statement,), {CHANGES: marks}, {}, Turn.PASS))
