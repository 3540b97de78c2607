"""The tiler of the rows strategy: it is told of the domain, of each view, and of the work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from opgen.dtypes import DType
from opgen.emit.host_expression import Local
from opgen.emit.kernel.arguments import TypeParameter
from opgen.emit.kernel.runs import Lookups
from opgen.emit.kernel.sources import Sources
from opgen.emit.kernel.stage import StageEmitter
from opgen.emit.kernel.tiling import StageTiling, named
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.formula.graph import Node
from opgen.formula.scope import updates_of
from opgen.lower.program import Program
from opgen.plan.model import Access, Buffer, Load, Role, Span, Stage, cores_of
from opgen.schedule.rows.carries import Turn
from opgen.schedule.rows.passes import FIRST_POSITION, ROW_LENGTH, Rows
from opgen.schedule.rows.transfers import Transfer
from opgen.spec.model import Spec

POSITIONS = "POSITIONS"
BufferKey = tuple[Role, str]


@dataclass(frozen=True)
class Call:
    """Of a method of the tiler, under a condition; and of another otherwise."""

    code: str
    condition: str = ""
    otherwise: str = ""


@dataclass(frozen=True)
class _View:
    owner: str
    locals: list[Local]
    tiler: str
    setup: Sequence[str]
    sources: int
    has_runs: bool
    # All are by signature.
    shapes: str
    axes: str
    transfers: list[tuple[str, tuple[Call, ...]]]
    needs: list[tuple[str, tuple[Call, ...]]]


class Spelling(Protocol):
    """Of host values where a tiler is called: in the tiling function, or in a kernel's loop."""

    owner: str

    def code(self, value: Node) -> str: ...

    def view(self, access: Access) -> str: ...

    def element_bytes(self, buffer: Buffer, parameter: TypeParameter | None) -> str: ...

    def compute_need(self, programs: Sequence[Program], timed: Sequence[Program]) -> str: ...


Spelled = TypeVar("Spelled", bound=Spelling)


class RowsCalls(Generic[Spelled]):
    """What both the host's tiler and the kernel's are told."""

    def __init__(
        self,
        emitter: StageEmitter[Rows],
        tiling: Spelled,
        operands: Sequence[object],
        sources: Sources,
        lookups: Lookups,
    ) -> None:
        self._emitter, self._tiling, self._operands, self._sources = emitter, tiling, operands, sources
        self._lookups = lookups

    def transfers(self, rows: Rows) -> Iterator[Call]:
        tiling = self._tiling
        updated = {read for read, _ in in_place(self._emitter.operator.spec, rows.stage)}
        for read in rows.runs.reads.values():
            code = f"Lookup({self._lookups.number(read)}, {tiling.view(read.access)})"
            yield Call(code, self._condition(read.when))
        for load in rows.loads:
            works = (work for work in rows.works if work.turn is not Turn.PARTS)
            passes = sum(any(each.value in load.tiles for each in work.inputs) for work in works)
            flag = ", /* isUpdated */ true" if load.access.buffer.key in updated else ""
            view = tiling.view(load.access)
            if load.access.buffer.role is Role.COUNTER:
                code = f"Count({self._member(load.key)}, {view}, /* passes */ {passes})"
            elif load in rows.sources:
                code = f"Source({self._operand(load)}, {view}, {self._sources.planner(rows, load)}{flag})"
            else:
                code = f"Load{self._opening(rows, load)}, {view}, /* passes */ {passes}{flag})"
            yield Call(code, self._condition(load.when), f"Skip({self._bytes(load.access.buffer)})")
        by_rows = {store.name for store in rows.stage.stores if store.span is Span.ROWS}
        for store in rows.stores:
            flag = ", /* hasValuePerRow */ true" if store.access.is_indirect and store.tiles[0] in by_rows else ""
            yield Call(f"Store{self._opening(rows, store)}, {tiling.view(store.access)}{flag})")
        for store in rows.row_stores:
            yield Call(f"StoreRows({self._operand(store)}, {tiling.code(store.access.buffer.shape)})")
        if rows.positions:
            yield Call(f"Number({self._member(POSITIONS)}, /* first */ {FIRST_POSITION:#x})")

    def needs(self, rows: Rows, programs: Sequence[Program]) -> tuple[Call, ...]:
        of_turn = {
            turn: [program for work, program in zip(rows.works, programs, strict=True) if work.turn is turn]
            for turn in Turn
        }

        def count(turn: Turn, *ops: str) -> int:
            return sum(not ops or each.node.op in ops for program in of_turn[turn] for each in program.instructions())

        def work(turn: Turn) -> str:
            compute = self._tiling.compute_need(programs, of_turn[turn])
            return f"{{{compute}, /* broadcasts */ {count(turn, 'BroadcastRows', 'WithRows')}}}"

        reducing = [row for row in rows.rows if row.reduction]
        need = named(
            "RowsNeed",
            passes=len(of_turn[Turn.PASS]),
            rowBuffers=sum(row.buffers for row in rows.rows),
            carries=len(rows.carries),
            rowCalls=count(Turn.ROWS),
            reductions=len(reducing),
            slowReductions=sum(row.reduction == "Prod" or row.value.dtype is not DType.FLOAT32 for row in reducing),
        )
        refills = f", /* refills */ {work(Turn.REFILL)}" if rows.carries else ""
        calls = [Call(f"Need({need}, {work(Turn.PASS)}{refills})")]
        if rows.scans:
            calls.append(Call(f"NeedScans({rows.scans})"))
        if rows.totals:
            calls.append(Call(f"NeedTotals({len(rows.totals)})"))
        widest = max((each.dtype.size for each in (*(row.value for row in rows.rows), *rows.carries)), default=0)
        return (*calls, Call(f"NeedWideRows(/* valueBytes */ {widest})")) if widest > 4 else tuple(calls)

    def _condition(self, when: Node) -> str:
        return "" if when is host.TRUE else self._tiling.code(when)

    def _member(self, key: object) -> str:
        return f"{self._tiling.owner}operands[{self._operands.index(key)}]"

    def _operand(self, transfer: Transfer) -> str:
        return f"{self._member(transfer.key)}, {self._bytes(transfer.access.buffer)}"

    def _opening(self, rows: Rows, transfer: Transfer) -> str:
        """Of a call of `Load` or `Store`, after that word."""
        if not rows.runs.indices_of(transfer.access):
            return f"({self._operand(transfer)}"
        return f"Runs({self._lookups.described(rows, transfer)}, {self._operand(transfer)}"

    def _bytes(self, buffer: Buffer) -> str:
        return self._tiling.element_bytes(buffer, self._emitter.parameter_of(buffer))


class RowsTiler(RowsCalls[StageTiling]):
    def code(self, tiler: str, setup: Sequence[str]) -> str:
        tiling, function, schedules = self._tiling, self._tiling.function, self._emitter.schedules
        shared = tiling.share(dict.fromkeys(value for rows in schedules.values() for value in _host_values(rows)))
        domains = {signature: rows.stage.domain for signature, rows in schedules.items()}
        axes = {key: tiling.code(each.axes or shapes.SCALAR) for key, each in domains.items()}
        view = _View(
            tiling.owner,
            shared,
            tiler,
            setup,
            len(self._sources),
            bool(self._lookups),
            function.choice_of({key: tiling.code(each.shape) for key, each in domains.items()}),
            function.choice_of(axes) if any(each.axes for each in domains.values()) else "",
            function.by_signature({key: tuple(self.transfers(rows)) for key, rows in schedules.items()}),
            function.by_signature(
                {key: self.needs(rows, self._emitter.programs[key]) for key, rows in schedules.items()}
            ),
        )
        for store in (store for rows in schedules.values() for store in rows.totals):
            cores = f"static_cast<int64_t>(tiling->{self._emitter.member_name}.rows.cores)"
            function.variables[cores_of(store.access.buffer)] = cores  # for the stage that sums them
        tiling.variables[ROW_LENGTH] = "space.RowLength()"
        return render_template("op_host/rows_tiler.cpp", view)

    def transfers(self, rows: Rows) -> Iterator[Call]:
        yield from super().transfers(rows)
        for read, written in in_place(self._emitter.operator.spec, rows.stage):
            yield from self._updates(rows, read, written)

    def _updates(self, rows: Rows, read: BufferKey, written: BufferKey) -> Iterator[Call]:
        """An element that a whole row reads, and that is stored over, may keep the row on one core."""
        loads = [each for each in rows.loads if each.access.buffer.key == read]
        by_rows = {store.name for store in rows.stage.stores if store.span is Span.ROWS}
        for store in (*rows.stores, *rows.row_stores):
            if store.access.buffer.key == written and store.tiles[0] in by_rows:
                is_synced = str(rows.is_stored_after_wait(loads, store)).lower()
                for load in loads:
                    views = f"{self._tiling.view(load.access)}, {self._tiling.view(store.access)}"
                    yield Call(f"Update({views}, /* isStoredAfterSync */ {is_synced})", self._condition(load.when))


def _host_values(rows: Rows) -> Iterator[Node]:
    yield from filter(None, (rows.stage.domain.shape, rows.stage.domain.axes))
    yield from view_values(rows)


def view_values(rows: Rows) -> Iterator[Node]:
    """The host values that the tiler's calls spell for loads, stores and lookups."""
    moved: list[Transfer | Load] = [*rows.loads, *rows.stores, *rows.runs.reads.values()]
    for each in moved:
        yield from (each.access.buffer.shape, each.when, *(arg for step in each.access.steps for arg in step.args))


def in_place(spec: Spec, stage: Stage) -> list[tuple[BufferKey, BufferKey]]:
    """What a stage may read, with what it stores over that: an updated input, or a loop's state."""
    stored = dict.fromkeys(store.access.buffer.key for store in stage.stores)
    pairs = [((Role.INPUT, name), (Role.OUTPUT, output)) for name, output in updates_of(spec)]
    return [*(pair for pair in pairs if pair[1] in stored), *((key, key) for key in stored)]
