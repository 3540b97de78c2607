"""Cuts a placed formula into passes over a row, with the work on each row's results between them.

A pass sees `spread`, which repeats a row's value over the row, and ends in `fold`s and stores. A `fold` with
a second argument is skipped unless that host condition holds.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Formula, Statement
from opgen.formula.graph import Host, Level, Node, const, node, walk
from opgen.formula.numbers import Numbers, cast, view
from opgen.plan import means
from opgen.schedule.rows.placement import Placed, Transfer, place
from opgen.schedule.rows.stages import Kind, Stage, with_carries

_F32, _I32 = DType.FLOAT32, DType.INT32
_NUMBERS = Numbers()
ROW_LENGTH = node("row_length", (), Host.INT, level=Level.HOST)
FIRST_POSITION = 1 << 23
POSITION = node("input", (), _F32, "position#", Level.TENSOR)
"""Each element's index within its row, as the bits of a float counted from the least normal one. Floats are in the
order of their bits, and only they have reduce instructions."""

_Line = tuple[int, bool, int, Statement]
"""A statement, after its order: the formula's line, whether it finishes an output, and its turn among those."""


@dataclass(frozen=True)
class Row:
    """A buffer with one value for each row of a tile."""

    value: Node  # the `input` node that reads it
    name: str
    fold: str | None  # Sum, Prod, Max or Min, if it accumulates a reduction


@dataclass(frozen=True)
class Passes:
    placed: Placed
    stages: tuple[Stage, ...]
    rows: tuple[Row, ...]
    carries: tuple[Node, ...]  # the `input` node of each value that a pass leaves for later ones
    stores: tuple[Transfer, ...]  # whose pieces are the outputs `y.0`, `y.1` and so on of the last pass
    row_stores: tuple[Transfer, ...]  # likewise, of the last stage on rows


def passes_of(formula: Formula, shaped: Collection[str]) -> Passes:
    """`shaped` names the outputs that state a shape, which may be larger than their value's. Raises `Misfit`."""
    return _Cutter(formula, shaped).cut()


def piece_name(transfer: Transfer, index: int) -> str:
    return f"{transfer.tensor}.{index}"


class _Cutter:
    def __init__(self, formula: Formula, shaped: Collection[str]) -> None:
        self.formula = formula
        self.shaped = shaped
        self.placed = place(formula)
        self.origins = {placed: value for (value, _), placed in reversed(list(self.placed.values.items()))}
        self.names = {statement.value: statement.name for statement in reversed(formula.statements)}
        self.placements: dict[Node, list[Node]] = {}
        for (value, _), placed in self.placed.values.items():
            self.placements.setdefault(value, []).append(placed)
        self.first_lines: dict[Node, int] = {}  # that needs each node
        for number, statement in enumerate(formula.statements):
            for value in list(walk([statement.value], stop=self.first_lines.__contains__)):
                self.first_lines.setdefault(value, number)
        self.lines: defaultdict[Node, list[_Line]] = defaultdict(list)  # that name each cut value
        self.cut_values: dict[Node, Node] = {}
        self.depth: dict[Node, int] = {}  # how many passes must come first
        self.row_valued: set[Node] = set()
        self.rows: dict[Node, Row] = {}  # by what each holds
        self.written_by: dict[Node, Node] = {}  # for what a row holds, the formula's node that asked for it
        self.origin = host.NONE
        cancelled = means.cancelled_values(formula)
        self.cancelled = {placed for (value, _), placed in self.placed.values.items() if value in cancelled}

    def cut(self) -> Passes:
        stored = [piece for store in self.placed.stores for piece in store.pieces]
        for value in walk(stored, stop=lambda value: value.level < Level.TENSOR):
            self.origin = self.origins.get(value, value)
            self.cut_values[value] = self._cut(value)
            self.origins.setdefault(self.cut_values[value], self.origin)
        on_rows = [store for store in self.placed.stores if self.cut_values[store.pieces[0]] in self.row_valued]
        row_stores = tuple(store for store in on_rows if store.tensor not in self.shaped)
        stores = tuple(store for store in self.placed.stores if store not in row_stores)
        full = {name: self._over_row(value) for name, value in self._outputs(stores)}
        self._drop_unread_rows([*full.values(), *(value for _, value in self._outputs(row_stores))])
        self._find_lines()
        made: defaultdict[tuple[int, Kind], dict[str, Node]] = defaultdict(dict)
        for value, row in self.rows.items():
            when = (self._depth(value), Kind.PASS) if row.fold else (self._depth(value) - 1, Kind.ROWS)
            made[when][row.value.value] = value
        last = max([0, *(number for number, kind in made if kind is Kind.PASS), *map(self._depth, full.values())])
        made[last, Kind.PASS] |= full
        made[last, Kind.ROWS] |= dict(self._outputs(row_stores))
        stages = [self._stage(kind, made[at, kind]) for at in range(last + 1) for kind in (Kind.PASS, Kind.ROWS)]
        kept, carries = with_carries([stage for stage in stages if stage.outputs])
        return Passes(self.placed, kept, tuple(self.rows.values()), carries, stores, row_stores)

    def _drop_unread_rows(self, results: list[Node]) -> None:
        read = set(walk(results))
        for value, row in reversed(list(self.rows.items())):
            if row.value in read:
                read.update(walk([value], stop=read.__contains__))
            else:
                del self.rows[value]

    def _outputs(self, stores: Iterable[Transfer]) -> Iterator[tuple[str, Node]]:
        for store in stores:
            yield from ((piece_name(store, index), self.cut_values[piece]) for index, piece in enumerate(store.pieces))

    def _cut(self, value: Node) -> Node:
        if value.level < Level.TENSOR or value.op == "input":
            return value
        if value.op == "reduce" and value.value == "mean":
            return self._on_rows(self._mean(self.cut_values[value.args[0]], is_cancelled=value in self.cancelled))
        if value.op == "reduce":
            return self._reduction(value.value, self.cut_values[value.args[0]])
        if value.op == "cast" and (narrow := self._narrow_sum(value)):
            return narrow
        return self._combined(value.op, [self.cut_values[arg] for arg in value.args], value.dtype, value.value)

    def _combined(self, op: str, args: Sequence[Node], dtype: DType, payload: object = None) -> Node:
        tensors = [arg for arg in args if arg.level is Level.TENSOR]
        if tensors and self.row_valued.issuperset(tensors):
            self.row_valued.add(result := node(op, tuple(args), dtype, payload))
            return result
        return node(op, tuple(map(self._over_row, args)), dtype, payload, Level.TENSOR)

    def _on_rows(self, value: Node) -> Node:
        self.row_valued.update(list(walk([value], stop=self.row_valued.__contains__)))
        return value

    def _over_row(self, value: Node) -> Node:
        if value not in self.row_valued or value.level < Level.TENSOR:
            return value
        lanes = _F32 if value.dtype.size < 4 else value.dtype
        held = self._on_rows(cast(value, lanes))
        row = held if held.op == "input" else self._row(held, None)
        return cast(node("spread", (row,), lanes), value.dtype)

    def _row(self, value: Node, fold: str | None, noun: str = "value") -> Node:
        if value not in self.rows:
            source = self.origin if fold else self.origins.get(value, self.origin)
            named = source in self.names and (not fold or noun == source.value)
            name = self.names[source] if named else f"row_{noun}"
            reader = node("input", (), value.type, name + "*" * (len(self.rows) + 1), Level.TENSOR)
            self.rows[value] = Row(reader, name, fold)
            self.written_by[value] = source
            self.depth[reader] = self._depth(value) + bool(fold)
            self.row_valued.add(reader)
        return self.rows[value].value

    def _fold(self, kind: str, operand: Node, noun: str | None = None, when: Node = host.TRUE) -> Node:
        args = (operand,) if when is host.TRUE else (operand, when)
        return self._row(node("fold", args, operand.type, kind.capitalize()), kind.capitalize(), noun or kind)

    def _mean(self, operand: Node, *, is_cancelled: bool) -> Node:
        mean = _NUMBERS.apply("divide", [self._fold("sum", operand), ROW_LENGTH])
        if not is_cancelled:
            return mean
        is_long = _NUMBERS.apply("greater", [ROW_LENGTH, host.literal(means.EXACT_NARROW_TERMS)])
        may_round = is_long if means.is_narrow(operand) else host.TRUE
        least, greatest = (self._fold(kind, operand, when=may_round) for kind in ("min", "max"))
        return _NUMBERS.choose(may_round, means.within_extremes(mean, least, greatest), mean)

    def _reduction(self, kind: str, operand: Node) -> Node:
        dtype = operand.dtype
        if kind in ("any", "all"):
            extreme = self._fold("max" if kind == "any" else "min", cast(operand, _F32), "flag")
            return self._on_rows(_NUMBERS.apply("greater", [extreme, host.literal(0.0)]))
        # float32 holds the small integers exactly, and has the quickest reductions. Nothing orders uint32.
        lanes = cast(operand, _F32 if dtype.size < 4 else DType.INT64 if dtype is DType.UINT32 else dtype)
        if kind in ("argmax", "argmin"):
            return self._on_rows(cast(self._first_extreme(kind[3:], lanes), DType.INT64))
        return self._on_rows(cast(self._fold(kind, lanes), dtype))

    def _first_extreme(self, kind: str, operand: Node) -> Node:
        found = _NUMBERS.apply("equal", [operand, self._over_row(self._fold(kind, operand))])
        if operand.dtype.is_float:
            found = _NUMBERS.apply("bitwise_or", [found, _NUMBERS.apply("isnan", [operand])])
        first = self._fold("min", _NUMBERS.where(found, POSITION, const(math.inf, _F32)), "position")
        return self._on_rows(_NUMBERS.apply("subtract", [view(first, _I32), host.literal(FIRST_POSITION)]))

    def _narrow_sum(self, value: Node) -> Node | None:
        """An integer sum or product that is cut down to 32 bits or fewer has the same bits if it wraps there."""
        total = value.args[0]
        if not (total.op == "reduce" and total.value in ("sum", "prod") and total.dtype.is_integer):
            return None
        wide = self.cut_values[total.args[0]]
        if not value.dtype.is_integer or value.dtype.size > 4 or wide.op != "cast" or wide.args[0].dtype.size > 4:
            return None
        return self._on_rows(cast(self._fold(total.value, cast(wide.args[0], _I32)), value.dtype))

    def _depth(self, value: Node) -> int:
        for part in walk([value], stop=self.depth.__contains__):
            if part not in self.depth:
                self.depth[part] = max((self.depth[arg] for arg in part.args), default=0)
        return self.depth[value]

    def _find_lines(self) -> None:
        for number, statement in enumerate(self.formula.statements):
            made = self.placements.get(statement.value, [statement.value])
            for at, value in enumerate(dict.fromkeys(self.cut_values.get(placed, placed) for placed in made)):
                self.lines[value].append((number, False, at, Statement(statement.text, statement.name, value)))

    def _finishing_line(self, name: str, value: Node) -> int:
        """The first line of the formula that needs an output of a stage, or else the last."""
        last = len(self.formula.statements) - 1
        if value in self.written_by:
            return self.first_lines.get(self.written_by[value], last)
        source = self.formula.outputs[tensor := name.split(".")[0]]
        assigned = [(at, each.value) for at, each in enumerate(self.formula.statements) if each.name == tensor]
        readers = set(source.args)
        for part in walk(each for _, each in assigned):
            if not readers.isdisjoint(part.args):
                readers.add(part)
        return min([self.first_lines.get(source, last), *(at for at, each in assigned if each in readers)])

    def _stage(self, kind: Kind, outputs: Mapping[str, Node]) -> Stage:
        reached, known = list(walk(outputs.values())), self.formula.places
        lines = [line for value in reached for line in self.lines[value]]
        for at, (name, value) in enumerate(outputs.items()):
            number = self._finishing_line(name, value)
            lines.append((number, True, at, Statement(self.formula.statements[number].text, name, value)))
        statements = tuple(line[-1] for line in sorted(lines, key=lambda line: line[:-1]))
        origins = ((value, origin) for value in reached for origin in (value, self.origins.get(value, value)))
        stage = Stage(kind, statements, outputs, {value: known[origin] for value, origin in origins if origin in known})
        rows = ((value, self.rows[value]) for value in reached if value in self.rows)
        held = {value: row.value for value, row in rows if not row.fold and row.value.value not in outputs}
        return stage.reading(held) if kind is Kind.ROWS else stage
