"""The class of the rows strategy: one block of code for each pass, in the formula's order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from opgen.emit.kernel.body import Body, lane_type
from opgen.emit.kernel.rows_tiling import POSITIONS, RowsTiler
from opgen.emit.kernel.runs import Lookups, index_scalars
from opgen.emit.kernel.sources import Sources
from opgen.emit.kernel.stage import StageEmitter, Tile
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.names import Scope
from opgen.emit.templating import render_template
from opgen.formula.graph import Node
from opgen.lower.machine import carrier
from opgen.lower.program import Program, Storage
from opgen.plan.lines import Namer
from opgen.plan.model import Role
from opgen.schedule.rows import layout, runs_layout
from opgen.schedule.rows.carries import Block, Turn
from opgen.schedule.rows.passes import Rows
from opgen.schedule.rows.transfers import Transfer
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_SIDES: tuple[Literal["input", "output"], ...] = ("input", "output")


@dataclass(frozen=True)
class _Operand:
    constant: str
    address: str  # empty for the positions and for a counter


@dataclass(frozen=True)
class _Block:
    is_pass: bool
    lines: Sequence[str]
    inputs: list[str]
    stores: list[str]
    reductions: list[tuple[str, str, bool]]  # the kind of each that it accumulates, its variable, and if for a scan
    refill: "_Block | None"
    is_last_pass: bool
    is_for_parts: bool  # see `Turn.PARTS`
    needs_last_chunk_only: bool


@dataclass(frozen=True)
class _ProcessView:
    runtime: str
    runs: str  # the variable that moves indirect operands, if there are any
    rows: list[tuple[str, str, int]]  # the type, the variable and the number of each buffer
    sources: list[tuple[str, str, str]]  # the variable, the operand and the tiling of each
    inputs: list[str]
    blocks: list[_Block]
    totals: list[str]  # the variable with the address of each
    shares_rows: bool  # cores may, and so must pool their results


class RowsEmitter(StageEmitter[Rows]):
    strategy = "rows"
    tiler_header = "opgen_rows_tiler.h"
    tiler_class = "RowsTiler"
    source_tilings = "tiling_->sources"
    runs_variable = "runs_"

    @cached_property
    def operands(self) -> dict[object, _Operand]:
        """By the key of each transfer."""
        found, names = dict[object, _Operand](), Namer()
        loads = [load for rows in self.schedules.values() for load in rows.loads]
        stores = [store for rows in self.schedules.values() for store in (*rows.stores, *rows.row_stores)]
        for each in (*loads, *stores):
            if each.key not in found:
                constant = names.new(f"{'OUT' if each.is_store else 'IN'}_{each.access.buffer.name.upper()}")
                is_counter = each.access.buffer.role is Role.COUNTER
                found[each.key] = _Operand(constant, "" if is_counter else self.address_of(each.access.buffer))
        if any(rows.positions for rows in self.schedules.values()):
            found[POSITIONS] = _Operand(POSITIONS, "")
        return found

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.schedules.values())

    @cached_property
    def lookups(self) -> Lookups:
        return Lookups(self.schedules)

    @cached_property
    def totals(self) -> dict[str, tuple[str, str]]:
        """For each buffer of totals, the member that holds its address, and that address."""
        buffers = {
            store.access.buffer.name: store.access.buffer for rows in self.schedules.values() for store in rows.totals
        }
        scope = self.scope.child()
        return {name: (f"{scope.new(f'{name}_address')}_", self.address_of(each)) for name, each in buffers.items()}

    @property
    def layout_header(self) -> str:
        return "opgen_runs_layout.h" if self.lookups else "opgen_rows_layout.h"

    @property
    def shares_rows(self) -> bool:
        """Whether cores may."""
        return not self._is_looped and any(rows.rows for rows in self.schedules.values())

    @property
    def has_rounds(self) -> bool:
        return not self._is_looped and self.lookups.has_stores

    @property
    def syncs_cores(self) -> bool:
        return self.shares_rows or self.has_rounds

    @property
    def _is_looped(self) -> bool:
        return any(stage.is_looped for stage in self.stages.values())

    @property
    def runtime_type(self) -> str:
        rows = f"{'SharedRows' if self.shares_rows else 'Rows'}<{len(self.operands)}>"
        return f"InRounds<{rows}>" if self.has_rounds else rows

    @property
    def locating(self) -> list[tuple[str, Body]]:
        return self.bodies(lambda signature: self.lookups.locating(signature, self.scalar_variables))

    def scalars(self, signature: Signature) -> list[Node]:
        return [*super().scalars(signature), *index_scalars(self.schedules[signature])]

    @property
    def takes_workspace(self) -> bool:
        return True

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_rows_finish.h" if self.shares_rows else "opgen_rows.h", *self.feature_headers]

    @property
    def feature_headers(self) -> Sequence[str]:
        """For what only some stages do."""
        needed = {"opgen_scan.h": any(rows.scans for rows in self.schedules.values()), "opgen_source.h": self.sources}
        needed |= {"opgen_runs.h": self.lookups, "opgen_rounds.h": self.has_rounds}
        return [header for header, is_needed in needed.items() if is_needed]

    @property
    def tiler_headers(self) -> Sequence[str]:
        own = "opgen_indexed_rows_tiler.h" if self.lookups else self.tiler_header
        return [own, *(["../op_kernel/opgen_sources_planner.h"] if self.sources else [])]

    @property
    def variants(self) -> Sequence[str]:
        return list(layout.VARIANTS) if self.shares_rows else []

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return [name for name in self.variants if layout.VARIANTS[name](fields)]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        return ", ".join([layout.describe(fields, reduces=self.shares_rows), *runs_layout.describe(fields)])

    def strategy_members(self) -> list[Member]:
        doc = ", ".join(operand.constant for operand in self.operands.values())
        return [
            Member("rows", layout.ROWS),
            Member("operands", layout.OPERAND, doc, len(self.operands)),
            *self.sources.members,
            *self.lookups.members,
        ]

    @property
    def setup(self) -> Sequence[str]:
        """More statements for its `Init`."""
        return ()

    def tiler_setup(self, tiling: StageTiling) -> Sequence[str]:
        return ()

    def needs_last_chunk_only(self, rows: Rows, work: Block) -> bool:
        return False

    def class_code(self) -> str:
        return self.rendered_class("rows_class.h", self.bodies(self.process))

    def process(self, signature: Signature) -> Body:
        return _Process(self, signature).body()

    def tiler_code(self, tiling: StageTiling) -> str:
        tiler = RowsTiler(self, tiling, list(self.operands), self.sources, self.lookups)
        return tiler.code(self.tiler_class, self.tiler_setup(tiling))


class _Process:
    def __init__(self, emitter: RowsEmitter, signature: Signature) -> None:
        self.emitter, self.schedule, self.programs = emitter, emitter.schedules[signature], emitter.programs[signature]
        self.scope, self.runtime = emitter.scope.child(), emitter.runtime
        self.rows = {row: self._new(row.name, "of_row") for row in self.schedule.rows}
        self.kept: dict[Storage, Tile] = {}  # the buffers that all blocks share
        for row, name in self.rows.items():
            self.kept |= dict.fromkeys((Storage(side, row.value.value) for side in _SIDES), Tile(name, "", ""))
        self.sources = {each: self.scope.new(f"{each.access.buffer.name}_source") for each in self.schedule.sources}
        self.kept |= {Storage("input", each.tiles[0]): Tile(name, "", "") for each, name in self.sources.items()}
        for index, store in enumerate(self.schedule.totals):
            self.kept[Storage("output", store.name)] = Tile(f"/* total */ {index}", "", "")
        for index, carry in enumerate(self.schedule.carries):
            tile = Tile(
                self._new(carry.value, "tile"),
                lane_type(carrier(carry.dtype)),
                f"{self.runtime}.Carried<{{}}>({index})",
            )
            self.kept |= dict.fromkeys((Storage(side, carry.value) for side in _SIDES), tile)

    def body(self) -> Body:
        works, blocks, refill = self.schedule.works, list[_Block](), None
        last_pass = max(at for at, work in enumerate(works) if work.turn is Turn.PASS)
        for at, (work, program) in enumerate(zip(works, self.programs, strict=True)):
            if work.turn is Turn.PARTS and not self.emitter.shares_rows:
                continue
            block = self._block(work, program, refill, is_last_pass=at == last_pass)
            refill = block if work.turn is Turn.REFILL else None
            blocks += [] if refill else [block]
        numbers = accumulate((row.buffers for row in self.rows), initial=0)
        rows = [(lane_type(carrier(row.value.dtype)), name, next(numbers)) for row, name in self.rows.items()]
        totals = [self.emitter.totals[store.access.buffer.name][0] for store in self.schedule.totals]
        emitter = self.emitter
        sources = [
            (name, emitter.operands[each.key].constant, f"{emitter.source_tilings}[{emitter.sources.number(each)}]")
            for each, name in self.sources.items()
        ]
        runs = emitter.runs_variable if emitter.lookups else ""
        text = render_template(
            "op_kernel/rows_process",
            _ProcessView(self.runtime, runs, rows, sources, self._inputs(works), blocks, totals, emitter.shares_rows),
        )
        return Body(tuple(text.splitlines()))

    def _new(self, name: str, suffix: str) -> str:
        return self.scope.new(f"{name}_{suffix}" if name in self.scope else name)

    def _block(self, work: Block, program: Program, refill: _Block | None, *, is_last_pass: bool) -> _Block:
        schedule, on_rows = self.schedule, work.turn is Turn.ROWS
        stores = [each for each in (*schedule.stores, *schedule.row_stores) if each.tiles[0] in work.outputs]
        scope, tiles, taken = self.scope.child(), dict[Storage, Tile](), set[str]()
        for transfer in (*self._loads([work]), *stores):
            tiles |= self._tiles(transfer, scope, taken)
        if schedule.positions in work.inputs:
            getter = f"{self.runtime}.Input<{{}}>({POSITIONS})"
            tiles[Storage("input", schedule.positions.value)] = Tile(scope.new("position"), "float", getter)
        count = f"{self.runtime}.{'RowCount' if on_rows else 'Lanes'}()"
        clear = "" if on_rows else f"{self.runtime}.ClearPadding({{}});"
        return _Block(
            not on_rows,
            self.emitter.block(program, tiles | self.kept, count, clear).lines,
            self._inputs([work]),
            [self.emitter.operands[store.key].constant for store in stores],
            [
                (row.reduction.upper(), name, row.starts_scan)
                for row, name in self.rows.items()
                if row.reduction and row.value.value in work.outputs
            ],
            refill,
            is_last_pass,
            work.turn is Turn.PARTS,
            is_last_pass and self.emitter.needs_last_chunk_only(schedule, work),
        )

    def _tiles(self, transfer: Transfer, scope: Scope, taken: set[str]) -> dict[Storage, Tile]:
        """The first view of a tensor has the tensor's own variable."""
        buffer, side, found = transfer.access.buffer, _SIDES[transfer.is_store], {}
        argument, constant = self.emitter.arguments.of(buffer), self.emitter.operands[transfer.key].constant
        for piece, name in enumerate(transfer.tiles):
            is_whole, is_unnamed = len(transfer.tiles) == 1, name.startswith(buffer.name)
            if argument and is_whole and name == buffer.name and argument.variable not in taken:
                taken.add(variable := argument.variable)
            else:
                variable = scope.new(f"{buffer.name}_part{piece + 1}" if is_unnamed and not is_whole else name)
            getter = f"{self.runtime}.{side.capitalize()}<{{}}>({constant if is_whole else f'{constant}, {piece}'})"
            found[Storage(side, name)] = Tile(variable, self.emitter.lane_of(buffer), getter)
        return found

    def _loads(self, works: Iterable[Block]) -> list[Transfer]:
        read = {value.value for work in works for value in work.inputs}
        return [load for load in self.schedule.loads if not read.isdisjoint(load.tiles) and load not in self.sources]

    def _inputs(self, works: Sequence[Block]) -> list[str]:
        constants = [self.emitter.operands[load.key].constant for load in self._loads(works)]
        return [*constants, POSITIONS] if any(self.schedule.positions in work.inputs for work in works) else constants
