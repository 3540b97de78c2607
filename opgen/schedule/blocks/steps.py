"""Cuts a graph of lines into the steps that a tile goes through. A step ends where the rows of a line change."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Statement
from opgen.formula.graph import Level, Node, walk
from opgen.formula.needs import conditions
from opgen.formula.numbers import cast
from opgen.plan.lines import Lines
from opgen.plan.model import Domain, Plan, Segments, Stage, tile
from opgen.plan.sizes import Sizes, spelled
from opgen.plan.values import rebuilt, tensors
from opgen.schedule.blocks.matching import LineGraph, Slice, graph_of
from opgen.schedule.blocks.shapes import Height, NoMatch, require
from opgen.schedule.blocks.totals import Totals
from opgen.schedule.work import Work
from opgen.spec.signatures import Signature

_MOST_INTERLEAVED = 510  # lines of the fewest columns that one gather reaches


@dataclass(frozen=True)
class Buffer:
    value: Node  # the tile that reads it
    unit: int  # the rows that a line stands for; 0 if it has one line for all

    @property
    def name(self) -> str:
        return str(self.value.value)


@dataclass(frozen=True)
class Transfer:
    slice: Slice
    buffer: Buffer
    when: Node = host.TRUE

    @property
    def tensor(self) -> str:
        return self.slice.buffer.name


@dataclass(frozen=True)
class Compute:
    work: Work
    result: Buffer
    span: int  # the lines that count are those of the tile's rows, rounded up to a multiple of this


@dataclass(frozen=True)
class Pad:
    """Zeroes the lines after the tile's rows, which are rounded up to a multiple of `span` first."""

    buffer: Buffer
    span: int


@dataclass(frozen=True)
class Reduce:
    kind: str
    terms: Buffer  # which it overwrites
    result: Buffer


@dataclass(frozen=True)
class Broadcast:
    values: Buffer
    result: Buffer


TileStep = Compute | Pad | Reduce | Broadcast


@dataclass(frozen=True)
class Blocks:
    columns: Node  # their shape
    loads: tuple[Transfer, ...]
    steps: tuple[TileStep, ...]
    stores: tuple[Transfer, ...]
    period: int  # the rows of a tile are a multiple of this
    outer: Segments

    @property
    def stage(self) -> Stage:
        """What stands for all of the plan's stages. It always runs, and has no temporary."""
        return Stage(Domain(self.columns, outer=self.outer), (), (), (), {})

    @property
    def works(self) -> list[Work]:
        return [step.work for step in self.steps if isinstance(step, Compute)]

    @property
    def kept(self) -> list[Buffer]:
        """The buffers that are in no queue."""
        stored = [store.buffer for store in self.stores if store.slice.interleave == 1]
        return [step.result for step in self.steps if not isinstance(step, Pad) and step.result not in stored]


def blocks_of(plans: Mapping[Signature, Plan], sizes: Sizes, outer: Segments) -> dict[Signature, Blocks] | None:
    try:
        return {signature: _Cutter(graph_of(plan, sizes)).cut(outer) for signature, plan in plans.items()}
    except NoMatch:
        return None


class _Cutter:
    def __init__(self, graph: LineGraph) -> None:
        self._graph, self._lines = graph, Lines([each for line in graph.lines.values() for each in line])
        self._needed = conditions(graph.stores.values())
        self._lanes: dict[Node, Node] = {}  # what each of the graph's values has become
        self._loads: dict[Node, Transfer] = {}
        self._steps: list[TileStep] = []
        self._totals = Totals(self._lines)
        self._reduced: set[Node] = set()  # the totals that a step gives
        self._repeated: dict[tuple[Node, int], Node] = {}
        self._held: dict[Node, Buffer] = {}  # by their tiles
        self._buffers = 0

    def cut(self, outer: Segments) -> Blocks:
        graph = self._graph
        last_lines = {each.name: number for number, each in enumerate(self._lines.statements)}
        stored = sorted(graph.stores.items(), key=lambda pair: last_lines.get(pair[0].buffer.name, 0))
        reached = tensors(value for _, value in stored)
        uses = Counter([*graph.stores.values(), *(arg for value in reached for arg in value.args)])
        for value in reached:
            self._lanes[value] = self._cut(value)
            if value in self._lines.naming and uses[value] > 1:
                self._hold(value)
        stores = tuple(self._store(*each) for each in stored)
        period = math.lcm(*(each.span for each in (*map(self._height, reached), *(own.height for own in graph.stores))))
        columns = spelled(host.sequence(list(graph.columns)))
        return Blocks(columns, tuple(self._loads.values()), tuple(self._steps), stores, period, outer)

    def _height(self, value: Node) -> Height:
        return self._graph.heights.get(value, Height())

    def _cut(self, value: Node) -> Node:
        unit = self._height(value).unit
        match value.op:
            case "input":
                own = self._graph.loads[value]
                self._loads[value] = Transfer(own, self._buffer(own.buffer.name, value, unit), self._needed[value])
                return self._loads[value].buffer.value
            case "pad":
                return self._padded(value, value.value[0])
            case "reduce":
                reduction = value.value[0]
                terms, length = self._at(value.args[0], reduction.terms.unit), unit // reduction.terms.unit
                return self._totals.reduction(value, reduction.kind, terms, host.literal(length), reduction.is_exact)
        # Trigonometry branches on the angles of a tile, which must then have been loaded.
        require(value.op not in ("sin", "cos", "tan") or self._needed[value] is host.TRUE)
        return self._totals.narrowed(rebuilt(value, {arg: self._at(arg, unit) for arg in value.args}))

    def _hold(self, value: Node) -> None:
        """A block's value takes little room, so one that several steps need is computed once."""
        lanes, height = self._lanes[value], self._height(value)
        if height.unit > 1 and lanes.op != "input" and lanes.dtype.size == 4:
            buffer = self._compute(self._lines.name_of([value]), lanes, height, value)
            self._lanes[value], self._held[buffer.value] = buffer.value, buffer

    def _buffer(self, name: str, like: Node, unit: int) -> Buffer:
        self._buffers += 1
        return Buffer(tile(name + "'" * self._buffers, like.dtype), unit)

    def _padded(self, value: Node, before: Height) -> Node:
        """Lines after a group's end were never loaded, so they can be zeroed where they are."""
        (operand,) = value.args
        if operand in self._loads and self._height(operand) == before:
            buffer = self._loads[operand].buffer
        else:
            buffer = self._compute("padded", self._at(operand, before.unit), before, operand)
        self._steps.append(Pad(buffer, before.span))
        return buffer.value

    def _at(self, value: Node, unit: int) -> Node:
        """With a line for each `unit` rows."""
        lanes, own = self._lanes.get(value, value), self._height(value)
        if lanes.level < Level.TENSOR or own.unit == unit:
            return lanes
        require(lanes.dtype.size <= 4)
        if (lanes, unit) not in self._repeated:
            name = self._lines.name_of([value]) or f"{self._lines.first_needing(value).name}_operand"
            wide = cast(lanes, DType.FLOAT32 if lanes.dtype.size < 4 else lanes.dtype)
            values = self._held.get(wide) or self._compute(name, wide, own, value)
            self._steps.append(Broadcast(values, repeated := self._buffer(f"{name}_of_rows", wide, unit)))
            self._repeated[lanes, unit] = cast(repeated.value, lanes.dtype)
        return self._repeated[lanes, unit]

    def _compute(self, name: str, lanes: Node, height: Height, origin: Node) -> Buffer:
        for total in self._totals.under([lanes]):
            if total.tile not in self._reduced:
                self._reduced.add(total.tile)
                require(total.terms.type in (DType.FLOAT32, DType.INT32))
                terms = self._compute("terms", total.terms, total.origin.value[0].terms, total.origin)
                self._steps.append(Reduce(total.kind, terms, Buffer(total.tile, height.unit)))
        result = self._buffer(name, lanes, height.unit)
        self._steps.append(Compute(self._work(result.name, lanes, origin), result, height.span))
        return result

    def _work(self, name: str, result: Node, origin: Node) -> Work:
        reached, lines = set(walk([result])), dict[Node, Statement]()
        for each in self._lines.statements:
            if (value := self._lanes.get(each.value, each.value)) in reached and value.op != "input":
                lines.setdefault(value, Statement(each.text, each.name, value))
        last = lines.get(result) or self._lines.first_needing(origin)
        places = {self._lanes.get(value, value): place for value, place in self._graph.places.items()}
        return Work((*lines.values(), Statement(last.text, name, result)), {name: result}, places)

    def _store(self, own: Slice, value: Node) -> Transfer:
        require(own.interleave == 1 or (value.dtype.size <= 4 and own.interleave <= _MOST_INTERLEAVED))
        return Transfer(own, self._compute(own.buffer.name, self._at(value, own.height.unit), own.height, value))
