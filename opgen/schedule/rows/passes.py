"""Cuts a stage into passes over a row, with the work on each row's results between them.

A pass sees `BROADCAST_ROWS`, which repeats a row's value over the row, and ends in `REDUCE_ROWS` and stores. A
reduction with a second argument is skipped unless that host condition holds.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Statement
from opgen.formula.graph import Host, Level, Node, const, node, walk
from opgen.formula.intrinsics import Intrinsic
from opgen.formula.needs import conditions
from opgen.formula.numbers import Numbers, cast, view
from opgen.plan import means
from opgen.plan.lines import Lines, Namer
from opgen.plan.model import Span, Stage, Store, tile
from opgen.schedule.rows.carries import Block, Turn, with_carries
from opgen.schedule.rows.runs import Runs, without_runs
from opgen.schedule.rows.sources import gathers_of, is_by_lanes, taken
from opgen.schedule.rows.transfers import Transfer, loads_of, stores_of

_F32, _I32 = DType.FLOAT32, DType.INT32
_NUMBERS = Numbers()
ROW_LENGTH = node("row_length", (), Host.INT, level=Level.HOST)
FIRST_POSITION = 1 << 23
TOTAL = "Total"  # the kind of a `REDUCE_ROWS` that sums down the columns
LONGEST_NUMBERED_ROW = 0x7F800000 - FIRST_POSITION  # positions stay below the bits of infinity

_Line = tuple[int, bool, int, Statement]
"""A statement, after its order: the stage's line, whether it finishes an output, and its turn among those."""


class Earlier(StrEnum):
    """The kinds of a `REDUCE_ROWS` over the parts of a row that other cores hold before this one's, for a scan."""

    SUM = "Sum"
    PROD = "Prod"
    MAX = "Max"
    MIN = "Min"


@dataclass(frozen=True)
class Row:
    """A buffer with one value for each row of a tile."""

    value: Node  # its tile
    name: str
    reduction: str | None  # Sum, Prod, Max or Min, if it accumulates one

    @property
    def starts_scan(self) -> bool:
        return isinstance(self.reduction, Earlier)

    @property
    def buffers(self) -> int:
        """A scan has two more, for what each chunk leaves to the next."""
        return 3 if self.starts_scan else 1


@dataclass(frozen=True)
class Rows:
    stage: Stage
    works: tuple[Block, ...]
    rows: tuple[Row, ...]
    carries: tuple[Node, ...]  # the tile of each value that a pass leaves for later ones
    loads: tuple[Transfer, ...]
    stores: tuple[Transfer, ...]  # by the last pass
    row_stores: tuple[Transfer, ...]  # by the last block on rows
    totals: tuple[Store, ...]  # to which the last pass adds
    # A tile of each element's index within its row, as the bits of a float counted from the least normal one. Floats
    # are in the order of their bits, and only they have reduce instructions.
    positions: Node | None
    runs: Runs = field(default_factory=Runs)

    @property
    def scans(self) -> int:
        return sum(row.starts_scan for row in self.rows)

    @property
    def sources(self) -> list[Transfer]:
        """The loads that gathers read through a window."""
        names = gathers_of(self.stage)
        return [load for load in self.loads if load.tiles[0] in names]

    def is_stored_after_wait(self, loads: Sequence[Transfer], store: Transfer) -> bool:
        """Whether cores that share a row have all met since their last load. They meet after each pass that reduces."""
        tiles = {name for load in loads for name in load.tiles}
        totals = {row.value.value for row in self.rows if row.reduction}
        has_met = False  # a one-element input is read before the first pass
        for block in self.works:
            has_met = has_met and tiles.isdisjoint(each.value for each in block.inputs)
            if store.tiles[0] in block.outputs:
                break
            has_met = has_met or not totals.isdisjoint(block.outputs)
        return has_met


def rows_of(stage: Stage, prepared: Callable[[Stage], Stage] = lambda stage: stage) -> Rows:
    """`prepared` changes the work on lanes."""
    plain, runs = without_runs(stage)
    rows = _Passes(prepared(plain)).schedule()
    return replace(rows, stage=stage, runs=runs) if runs.indices else rows


class _Passes:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.numbers = stage, Lines(stage.statements)
        self.needed = conditions(stage.outputs.values())
        self.names = Namer([*(load.name for load in stage.loads), *stage.outputs, *stage.uniforms])
        self.cut: dict[Node, Node] = {}  # what each of the stage's values becomes
        self.origins: dict[Node, Node] = {}  # and back
        self.origin = host.NONE  # the one in hand
        self.depth: dict[Node, int] = {}  # how many passes must come first
        self.row_valued = {load.tile for load in stage.loads if load.access.is_by_rows}
        self.rows: dict[Node, Row] = {}  # by what each holds
        self.written_by: dict[Node, Node] = {}  # for what a row holds, the stage's value that asked for it
        self.positions: Node | None = None

    def schedule(self) -> Rows:
        stage = self.stage
        for self.origin in walk(stage.outputs.values(), stop=lambda value: value.level < Level.TENSOR):
            self.cut[self.origin] = self._cut(self.origin)
            self.origins.setdefault(self.cut[self.origin], self.origin)
        by_rows = [
            store
            for store in stage.stores
            if store.span is Span.ROWS
            and (store.access.is_contiguous or store.access.is_by_rows)
            and self.cut[store.value] in self.row_valued
        ]
        totals = tuple(store for store in stage.stores if store.span is Span.TOTAL)
        others = [store for store in stage.stores if store not in (*by_rows, *totals)]
        full = {store.name: self._over_row(self.cut[store.value]) for store in others}
        full |= {each.name: _added_to_total(self.cut[each.value]) for each in totals}
        short = {store.name: self.cut[store.value] for store in by_rows}
        self._drop_unread_rows([*full.values(), *short.values()])
        made: defaultdict[tuple[int, Turn], dict[str, Node]] = defaultdict(dict)
        for value, row in self.rows.items():
            when = (self._depth(value), Turn.PASS) if row.reduction else (self._depth(value) - 1, Turn.ROWS)
            made[when][row.value.value] = value
        last = max([0, *(number for number, turn in made if turn is Turn.PASS), *map(self._depth, full.values())])
        made[last, Turn.PASS] |= full
        made[last, Turn.ROWS] |= short
        lines, turns = self._lines(), [(at, turn) for at in range(-1, last + 1) for turn in (Turn.PASS, Turn.ROWS)]
        blocks = [self._block(turn, made[at, turn], lines) for at, turn in turns if made[at, turn]]
        starts = {row.value.value for row in self.rows.values() if row.starts_scan}
        blocks = [replace(each, turn=Turn.PARTS) if starts.issuperset(each.outputs) else each for each in blocks]
        works, carries = with_carries(blocks, self.names)
        transfers = loads_of(stage), stores_of(others), tuple(each for store in by_rows for each in stores_of([store]))
        return Rows(stage, works, tuple(self.rows.values()), carries, *transfers, totals, self.positions)

    def _drop_unread_rows(self, results: list[Node]) -> None:
        read = set(walk(results))
        for value, row in reversed(list(self.rows.items())):
            if row.value in read:
                read.update(walk([value], stop=read.__contains__))
            else:
                del self.rows[value]

    def _cut(self, value: Node) -> Node:
        if value.level < Level.TENSOR or value.op == "input":
            return value
        if value.op == "reduce":
            terms, when = self._over_row(self.cut[value.args[0]]), self.needed[value]
            if value.value == "mean":
                return self._on_rows(self._mean(terms, when, is_exact=value in self.stage.exact_means))
            return self._on_rows(self._reduction(value.value, terms, when))
        if value.op == "scan":
            terms = self._over_row(self.cut[value.args[0]])
            return cast(self._scan(value.value, _ordered(terms)), terms.dtype)
        if value.op == "cast" and (narrow := self._narrow_sum(value)):
            return narrow
        args = [self.cut[arg] for arg in value.args]
        if is_by_lanes(value):
            return taken(args[0], args[1:])
        if self.row_valued.issuperset(arg for arg in args if arg.level is Level.TENSOR):
            self.row_valued.add(result := node(value.op, tuple(args), value.type, value.value))
            return result
        return node(value.op, tuple(map(self._over_row, args)), value.type, value.value)

    def _on_rows(self, value: Node) -> Node:
        self.row_valued.update(list(walk([value], stop=self.row_valued.__contains__)))
        return value

    def _over_row(self, value: Node) -> Node:
        if value not in self.row_valued or value.level < Level.TENSOR:
            return value
        lanes = _F32 if value.dtype.size < 4 else value.dtype
        held = self._on_rows(cast(value, lanes))
        row = held if held.op == "input" else self._row(held, None)
        return cast(node(Intrinsic.BROADCAST_ROWS, (row,), lanes), value.dtype)

    def _row(self, value: Node, reduction: str | None, noun: str = "value") -> Node:
        if value not in self.rows:
            source = self.origin if reduction else self.origins.get(value, self.origin)
            own = self.numbers.name_of([source]) if not reduction or noun == source.value else ""
            name = own or f"row_{noun}"
            reader = tile(self.names.new(name), value.dtype)
            self.rows[value], self.written_by[value] = Row(reader, name, reduction), source
            self.depth[reader] = self._depth(value) + bool(reduction)
            self.row_valued.add(reader)
        return self.rows[value].value

    def _total(self, kind: str, terms: Node, when: Node, noun: str | None = None) -> Node:
        args = (terms,) if when is host.TRUE else (terms, when)
        total = node(Intrinsic.REDUCE_ROWS, args, terms.type, kind.capitalize(), Level.TENSOR)
        return self._row(total, kind.capitalize(), noun or kind)

    def _scan(self, kind: str, terms: Node) -> Node:
        earlier = Earlier[kind.upper()]
        before = self._row(node(Intrinsic.REDUCE_ROWS, (terms,), terms.type, earlier, Level.TENSOR), earlier, "start")
        return node(Intrinsic.SCAN_ROWS, (terms, before), terms.type, earlier.value)

    def _mean(self, terms: Node, when: Node, *, is_exact: bool) -> Node:
        mean = _NUMBERS.apply("divide", [self._total("sum", terms, when), ROW_LENGTH])
        if not is_exact:
            return mean
        is_long = _NUMBERS.apply("greater", [ROW_LENGTH, host.literal(means.EXACT_NARROW_TERMS)])
        may_round = is_long if means.is_narrow(terms) else host.TRUE
        least, greatest = (self._total(kind, terms, host.conjunction(when, may_round)) for kind in ("min", "max"))
        return _NUMBERS.choose(may_round, means.within_extremes(mean, least, greatest), mean)

    def _reduction(self, kind: str, terms: Node, when: Node) -> Node:
        if kind in ("any", "all"):
            extreme = self._total("max" if kind == "any" else "min", cast(terms, _F32), when, "flag")
            return _NUMBERS.apply("greater", [extreme, host.literal(0.0)])
        lanes = _ordered(terms)
        if kind in ("argmax", "argmin"):
            return cast(self._first_extreme(kind[3:], lanes, when), DType.INT64)
        return cast(self._total(kind, lanes, when), terms.dtype)

    def _first_extreme(self, kind: str, terms: Node, when: Node) -> Node:
        found = _NUMBERS.apply("equal", [terms, self._over_row(self._total(kind, terms, when))])
        if terms.dtype.is_float:
            found = _NUMBERS.apply("bitwise_or", [found, _NUMBERS.apply("isnan", [terms])])
        self.positions = self.positions or tile(self.names.new("position"), _F32)
        first = self._total("min", _NUMBERS.where(found, self.positions, const(math.inf, _F32)), when, "position")
        return _NUMBERS.apply("subtract", [view(first, _I32), host.literal(FIRST_POSITION)])

    def _narrow_sum(self, value: Node) -> Node | None:
        """An integer sum or product that is cut down to 32 bits or fewer has the same bits if it wraps there."""
        total = value.args[0]
        if not (total.op in ("reduce", "scan") and total.value in ("sum", "prod") and total.dtype.is_integer):
            return None
        wide = total.args[0]
        if not value.dtype.is_integer or value.dtype.size > 4 or wide.op != "cast" or wide.level < Level.TENSOR:
            return None
        if not (wide.args[0].dtype.is_integer or wide.args[0].type is DType.BOOL) or wide.args[0].dtype.size > 4:
            return None
        terms = cast(self._over_row(self.cut[wide.args[0]]), _I32)
        if total.op == "scan":
            return cast(self._scan(total.value, terms), value.dtype)
        return self._on_rows(cast(self._total(total.value, terms, self.needed[total]), value.dtype))

    def _depth(self, value: Node) -> int:
        for part in walk([value], stop=self.depth.__contains__):
            if part not in self.depth:
                self.depth[part] = max((self.depth[arg] for arg in part.args), default=0)
        return self.depth[value]

    def _lines(self) -> Mapping[Node, list[_Line]]:
        """Those that name each value."""
        lines: defaultdict[Node, list[_Line]] = defaultdict(list)
        for number, each in enumerate(self.stage.statements):
            value = self.cut.get(each.value, each.value)
            lines[value].append((number, False, 0, Statement(each.text, each.name, value)))
        return lines

    def _finishing_line(self, name: str, value: Node) -> int:
        if name not in self.stage.outputs:
            return self.numbers.number(self.written_by[value])
        return max(at for at, each in enumerate(self.stage.statements) if each.name == name)

    def _block(self, turn: Turn, outputs: Mapping[str, Node], named: Mapping[Node, list[_Line]]) -> Block:
        reached, known = list(walk(outputs.values())), self.stage.places
        lines = [line for value in reached for line in named.get(value, ())]
        for at, (name, value) in enumerate(outputs.items()):
            number = self._finishing_line(name, value)
            lines.append((number, True, at, Statement(self.stage.statements[number].text, name, value)))
        statements = tuple(line[-1] for line in sorted(lines, key=lambda line: line[:-1]))
        origins = ((value, self.written_by.get(value) or self.origins.get(value, value)) for value in reached)
        block = Block(statements, outputs, {value: known[origin] for value, origin in origins if origin in known}, turn)
        rows = ((value, self.rows[value]) for value in reached if value in self.rows)
        held = {value: row.value for value, row in rows if not row.reduction and row.value.value not in outputs}
        return block.reading(held) if turn is Turn.ROWS else block


def _ordered(terms: Node) -> Node:
    """float32 holds the small integers exactly, and has the quickest reductions. No instruction orders uint32."""
    return cast(terms, _F32 if terms.dtype.size < 4 else DType.INT64 if terms.type is DType.UINT32 else terms.dtype)


def _added_to_total(terms: Node) -> Node:
    return node(Intrinsic.REDUCE_ROWS, (terms,), _F32, TOTAL, Level.TENSOR)
