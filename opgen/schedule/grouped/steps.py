"""Cuts a grouped formula into the steps that a tile goes through."""

from collections import Counter
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Formula
from opgen.formula.graph import Level, Node, walk
from opgen.formula.grouped import GroupedFormula
from opgen.formula.grouped.accesses import Access, Start
from opgen.formula.grouped.layouts import ONE, Layout, Within, period
from opgen.formula.needs import conditions
from opgen.formula.numbers import cast
from opgen.schedule.folds import Folds
from opgen.schedule.misfit import Misfit
from opgen.schedule.work import Work, line_of, rebuilt, tile, work_of


@dataclass(frozen=True)
class Buffer:
    value: Node  # the `input` node that reads it
    unit: int  # the rows that a line stands for; 0 if it has one line for all

    @property
    def name(self) -> str:
        return str(self.value.value)


@dataclass(frozen=True)
class Transfer:
    """The lines of a tensor that a group reads or writes. A line of GM interleaves `weave` lines of the buffer."""

    tensor: str
    buffer: Buffer
    start: Start  # in lines of GM
    span: int
    weave: int
    when: Node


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
class Spread:
    values: Buffer
    result: Buffer


Step = Compute | Pad | Reduce | Spread


@dataclass(frozen=True)
class Grouped:
    formula: GroupedFormula
    loads: tuple[Transfer, ...]
    steps: tuple[Step, ...]
    stores: tuple[Transfer, ...]
    period: int  # the rows of a tile are a multiple of this

    @property
    def stages(self) -> list[Work]:
        return [step.work for step in self.steps if isinstance(step, Compute)]

    @property
    def kept(self) -> list[Buffer]:
        """The buffers that are in no queue."""
        stored = [store.buffer for store in self.stores if store.weave == 1]
        return [step.result for step in self.steps if not isinstance(step, Pad) and step.result not in stored]


def grouped_of(formula: Formula) -> Grouped:
    """Raises `Misfit`."""
    assert isinstance(formula, GroupedFormula)
    return _Cutter(formula).cut()


class _Cutter:
    def __init__(self, formula: GroupedFormula) -> None:
        self.formula, self.when = formula, conditions(formula.outputs.values())
        self.names = {each.value: each.name for each in reversed(formula.statements)}
        self.lanes: dict[Node, Node] = {}
        self.loads: dict[Node, Transfer] = {}
        self.steps: list[Step] = []
        self.folds: dict[int, tuple[Folds, dict[Node, int]]] = {}  # by their results' unit, with that of their terms
        self.totals: set[Node] = set()  # those that a step gives
        self.spreads: dict[tuple[Node, int], Node] = {}
        self.held: dict[Node, Buffer] = {}  # by their `input` nodes
        self.buffers = 0

    def cut(self) -> Grouped:
        outputs = self.formula.outputs
        reached = list(walk(outputs.values(), stop=lambda value: value.level < Level.UNIFORM or value.op == "taken"))
        uses = Counter(arg for value in reached for arg in value.args)
        for value in reached:
            if value.level >= Level.UNIFORM and value.op != "assigned":
                self.lanes[value] = self._cut(value)
                if value in self.names and uses[value] > 1:
                    self._hold(value)
        stores = tuple(self._store(name, value) for name, value in outputs.items())
        layouts = [self._layout(value) for value in reached]
        return Grouped(self.formula, tuple(self.loads.values()), tuple(self.steps), stores, period(layouts))

    def _layout(self, value: Node) -> Layout:
        return self.formula.layouts.get(value, Layout())

    def _cut(self, value: Node) -> Node:
        unit = self._layout(value).unit
        if value.op == "taken" or (value.op == "input" and value.level is Level.TENSOR):
            return self._load(value)
        if value.op == "arranged":
            return self.lanes[value.args[0]]
        if value.op == "padded":
            return self._padded(value, unit)
        if value.op == "block_reduce":
            finer = self._layout(value.args[0]).unit
            folds, units = self.folds.setdefault(unit, (Folds(self.formula, "*" + "^" * len(self.folds)), {}))
            units[value] = finer
            return folds.reduction(value, value.value[0], self.lanes[value.args[0]], host.literal(unit // finer))
        result = rebuilt(value, {arg: self._at(arg, unit) for arg in value.args})
        return self.folds[unit][0].narrowed(result) if unit in self.folds else result

    def _hold(self, value: Node) -> None:
        """A block's value takes little room, so one that several steps need is computed once."""
        lanes, unit = self.lanes[value], self._layout(value).unit
        if unit > 1 and lanes.op != "input" and lanes.level is Level.TENSOR and lanes.dtype.size == 4:
            buffer = self._compute(self.names[value], lanes, unit, value)
            self.lanes[value], self.held[buffer.value] = buffer.value, buffer

    def _buffer(self, name: str, like: Node, unit: int) -> Buffer:
        self.buffers += 1
        return Buffer(tile(name + "'" * self.buffers, like), unit)

    def _load(self, value: Node) -> Node:
        name = value.args[0].value if value.args else value.value
        access = value.value if value.args else Access(Start(), self._layout(value))
        buffer = self._buffer(name, value, access.layout.unit)
        self.loads[value] = _transfer(name, buffer, access, self.when[value])
        return buffer.value

    def _padded(self, value: Node, unit: int) -> Node:
        """Lines after a group's end were never loaded, so they can be zeroed where they are."""
        operand = value.args[0]
        if operand in self.loads:
            buffer = self.loads[operand].buffer
        else:
            buffer = self._compute(self.names.get(value, "padded"), self.lanes[operand], unit, value, operand)
        self.steps.append(Pad(buffer, self._layout(operand).span))
        return buffer.value

    def _at(self, value: Node, unit: int) -> Node:
        """With a line for each `unit` rows."""
        lanes, own = self.lanes.get(value, value), self._layout(value).unit
        if lanes.level < Level.TENSOR or own == unit:
            return lanes
        if lanes.dtype.size > 4:
            raise Misfit(value, f"it cannot repeat a block's {lanes.type} over the block's rows")
        if (lanes, unit) not in self.spreads:
            line = line_of(self.formula, value)
            name = self.names.get(value) or (f"{line.name}_operand" if line else "operand")
            wide = cast(lanes, DType.FLOAT32 if lanes.dtype.size < 4 else lanes.dtype)
            values = self.held.get(wide) or self._compute(name, wide, own, value)
            self.steps.append(Spread(values, spread := self._buffer(f"{name}_of_rows", wide, unit)))
            self.spreads[lanes, unit] = cast(spread.value, lanes.dtype)
        return self.spreads[lanes, unit]

    def _compute(self, name: str, lanes: Node, unit: int, origin: Node, like: Node | None = None) -> Buffer:
        """It has the rows of `like`, or else those of its origin."""
        folds, units = self.folds.get(unit, (Folds(self.formula), {}))
        for fold in folds.under([lanes]):
            if fold.total not in self.totals:
                self.totals.add(fold.total)
                terms = self._compute("terms", fold.terms, units[fold.origin], fold.origin, fold.origin.args[0])
                self.steps.append(Reduce(fold.kind, terms, Buffer(fold.total, unit)))
        result = self._buffer(name, lanes, unit)
        work = work_of(self.formula, self.lanes, {result.name: lanes}, {result.name: origin})
        self.steps.append(Compute(work, result, self._layout(like or origin).span))
        return result

    def _store(self, name: str, value: Node) -> Transfer:
        unit = value.value.layout.unit
        store = _transfer(
            name, self._compute(name, self._at(value.args[0], unit), unit, value.args[0]), value.value, host.TRUE
        )
        if store.weave > 1 and value.dtype.size > 4:
            raise Misfit(value, f"it cannot interleave {value.type}")
        return store


def _transfer(tensor: str, buffer: Buffer, access: Access, when: Node) -> Transfer:
    layout, start = access.layout, access.start
    axes = [axis for axis in layout.axes if axis != ONE]
    weave = axes[-1].count if layout.columns and isinstance(axes[-1], Within) else 1
    lines = layout.row_axes[0].unit // (layout.unit * weave) if layout.unit else 1  # in an entry of the first axis
    start = Start(start.divisor, start.per_quotient * lines, start.per_group * lines, start.offset * lines)
    return Transfer(tensor, buffer, start, layout.span, weave, when)
