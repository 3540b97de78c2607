"""The class of the resident strategy: for each tile, its phases in order, and the loops around them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

from opgen.dtypes import DType
from opgen.emit.kernel.body import lane_type
from opgen.emit.kernel.device_values import DeviceSpelling
from opgen.emit.kernel.fields import scalars_of
from opgen.emit.kernel.looped import Looped
from opgen.emit.kernel.resident_tiling import Operand, ResidentTiler, operands_of
from opgen.emit.kernel.sources import Sources
from opgen.emit.kernel.stage import Tile
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.lower.machine import carrier
from opgen.lower.program import Program, Storage
from opgen.plan.lines import Namer
from opgen.plan.model import Buffer, Repeat, Role
from opgen.plan.positions import Positions
from opgen.schedule import resident
from opgen.schedule.resident import Phases, Settling, is_held
from opgen.schedule.rows import layout
from opgen.schedule.rows.carries import Block, Turn
from opgen.schedule.rows.passes import Rows
from opgen.schedule.rows.transfers import Transfer
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_SIDES: tuple[Literal["input", "output"], ...] = ("input", "output")


@dataclass(frozen=True)
class _Block:
    lines: Sequence[str]
    reductions: list[tuple[str, str]]  # the kind of each that it accumulates, and its variable
    stores: list[str]


@dataclass(frozen=True)
class _PhaseView:
    condition: str
    lines: list[str]  # that compute host values
    bindings: list[str]  # the arguments of each
    loads: list[str]
    optional_loads: dict[str, str]  # with their conditions
    part: int | None
    rows: list[tuple[str, str]]  # the type and the variable of each buffer
    blocks: list[_Block]
    swapped: list[str]
    is_repeated: bool


@dataclass(frozen=True)
class _LoopView:
    lines: list[str]  # that compute its count
    index: str
    count: str
    body: list[str]
    condition: str  # without which a round does nothing, and the test has nothing to compare
    test: Sequence[str]  # of whether a round has changed anything


@dataclass(frozen=True)
class _TilesView:
    sources: list[tuple[str, str, str, int]]  # the variable, the operand, the address and the number of each
    lines: list[str]


class ResidentEmitter(Looped[Phases]):
    strategy = "resident"
    layout_header = "opgen_resident_layout.h"
    tiler_header = "opgen_resident_tiler.h"
    rotates = False

    @cached_property
    def operands(self) -> dict[object, Operand]:
        """By the key of each transfer."""
        return operands_of(self.schedules.values(), Positions(self.sizes, self.outer.variables))

    @cached_property
    def held(self) -> dict[str, str]:
        """The constant for each held value, by its name."""
        names = dict.fromkeys(each.name for own in self.schedules.values() for each in own.stage.held)
        constants = Namer()
        return {name: constants.new(f"HELD_{name.upper()}") for name in names}

    @cached_property
    def sources(self) -> Sources:
        return Sources(phase for own in self.schedules.values() for phase in own.phases)

    @property
    def parts(self) -> int:
        """The number of sets of axes that phases reduce over, if there are several."""
        return most if (most := max(len(each.stage.axes) for each in self.schedules.values())) > 1 else 0

    @property
    def headers(self) -> Sequence[str]:
        own = "opgen_resident_parts.h" if self.parts else "opgen_resident.h"
        return [*super().headers, own, *(["opgen_source.h"] if self.sources else [])]

    @property
    def tiler_headers(self) -> Sequence[str]:
        return [self.tiler_header, *(["../op_kernel/opgen_sources_planner.h"] if self.sources else [])]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        lanes = fields["rows.kept.steps"] * fields["rows.kept.stepElements"]
        lanes *= fields["rows.reduced.steps"] * fields["rows.reduced.stepElements"]
        return f"a loop whose state stays in UB, in tiles of {lanes} elements"

    def strategy_members(self) -> list[Member]:
        doc, strides = ", ".join(each.constant for each in self.operands.values()), self._stride_count
        return [
            Member("rows", layout.ROWS),
            Member("operands", layout.OPERAND, doc, len(self.operands)),
            Member("held", resident.HELD),
            Member("places", resident.PLACE, ", ".join(self.held.values()), max(len(self.held), 1)),
            *([Member("parts", resident.PART, "", self.parts)] if self.parts else []),
            *(
                [Member("strides", DType.INT64, "in elements, from one position to the next", strides)]
                if strides
                else []
            ),
            *self.sources.members,
            *super().strategy_members(),
        ]

    def class_code(self) -> str:
        return self.looped_class("resident_class.h")

    def tiler_code(self, tiling: StageTiling) -> str:
        return ResidentTiler(self, tiling, self.operands, self.sources, list(self.held)).code() + super().tiler_code(
            tiling
        )

    def own_values(self, signature: Signature) -> list[Node]:
        schedule = self.schedules[signature]
        counts = [each.rounds.count for phase in schedule.stage.phases for each in phase.repeats]
        return [*counts, *(value for phase in schedule.phases for value in self.values_of(phase))]

    def values_of(self, phase: Rows) -> Iterator[Node]:
        yield from filter(_is_open, [phase.stage.own_condition])
        for each in (each for each in (*phase.loads, *phase.stores) if not is_held(each)):
            yield from (*self.operands[each.key].moving.positions, *filter(self.varies, [each.when]))

    def own_lines(self, signature: Signature, spelling: DeviceSpelling) -> list[str]:
        return list(self.iteration(signature, spelling))

    def iteration(self, signature: Signature, spelling: DeviceSpelling) -> Sequence[str]:
        return render_template("op_kernel/resident_tiles", _Printer(self, signature).tiles(spelling)).splitlines()

    @property
    def _stride_count(self) -> int:
        return sum(len(each.strides) for each in self.operands.values())


class _Printer:
    def __init__(self, emitter: ResidentEmitter, signature: Signature) -> None:
        self._emitter, self._signature, self._schedule = emitter, signature, emitter.schedules[signature]
        self._programs = dict(zip(map(id, self._schedule.works), emitter.programs[signature], strict=True))
        self._sources: dict[object, str] = {}  # the variable of each, by its key

    def tiles(self, spelling: DeviceSpelling) -> _TilesView:
        emitter, opened = self._emitter, []
        for each in {each.key: each for phase in self._schedule.phases for each in phase.sources}.values():
            name = self._sources[each.key] = spelling.scope.new(f"{each.access.buffer.name}_source")
            constant, address = emitter.operands[each.key].constant, emitter.address_of(each.access.buffer)
            opened.append((name, constant, address, emitter.sources.number(each)))
        return _TilesView(opened, self._lines(self._schedule.phases, (), spelling))

    def _lines(self, phases: Sequence[Rows], around: tuple[Repeat, ...], spelling: DeviceSpelling) -> list[str]:
        found: list[str] = []
        for loop, own in groupby(phases, key=lambda phase: phase.stage.repeats[: len(around) + 1]):
            if loop == around:
                texts = [render_template("op_kernel/resident_phase", self._phase(each, spelling)) for each in own]
            else:
                texts = [render_template("op_kernel/resident_loop", self._loop(list(own), loop, spelling))]
            found += (line for text in texts for line in text.splitlines())
        return found

    def _loop(self, phases: Sequence[Rows], loop: tuple[Repeat, ...], spelling: DeviceSpelling) -> _LoopView:
        rounds = loop[-1].rounds
        settling = next((each for each in self._schedule.settlings if each.loop == loop), None)
        when = phases[0].stage.own_condition if settling else host.TRUE
        lines, index = spelling.declare([rounds.count, when]), spelling.scope.new(f"{rounds.name}_round")
        inner = spelling.within({rounds.index: index})
        body = self._lines(phases, loop, inner)
        condition = spelling.code(when) if _is_open(when) else ""
        return _LoopView(
            lines, index, spelling.factor(rounds.count), body, condition, self._test(settling) if settling else ()
        )

    def _test(self, settling: Settling) -> Sequence[str]:
        scope, tiles = self._emitter.scope.child(), {}
        for state in settling.states:
            for value, getter in ((resident.before(state), "Spare"), (resident.after(state), "Held")):
                tiles[Storage("input", value.value)] = self._held(state, scope.new(value.value), getter)
        tiles[Storage("output", resident.CHANGES)] = Tile(scope.new(resident.CHANGES), "float", "rows_.Marks<{}>()")
        return self._emitter.block(self._programs[id(settling.work)], tiles, "rows_.Lanes()").lines

    def _phase(self, phase: Rows, around: DeviceSpelling) -> _PhaseView:
        emitter, stage, spelling = self._emitter, phase.stage, around.within({})
        programs = [self._programs[id(work)] for work in phase.works]
        fields = emitter.fields_among(scalar for program in programs for scalar in scalars_of(program))
        lines = spelling.declare([*emitter.values_of(phase), *fields.values()])
        lines += [f"{name}_ = {spelling.code(value)};" for name, value in fields.items()]
        scope = emitter.scope.child()
        for name in (*spelling.variables.values(), *self._sources.values()):
            scope.claim(name)
        rows = {row: scope.new(row.name) for row in phase.rows}
        tiles = {Storage(side, row.value.value): Tile(name, "", "") for row, name in rows.items() for side in _SIDES}
        for index, carry in enumerate(phase.carries):
            tile = Tile(scope.new(carry.value), lane_type(carrier(carry.dtype)), f"rows_.Carried<{{}}>({index})")
            tiles |= dict.fromkeys((Storage(side, carry.value) for side in _SIDES), tile)
        for transfer in (*phase.loads, *phase.stores):
            for piece, name in enumerate(transfer.tiles):
                variable = scope.new(f"new_{name}" if transfer.is_store else f"{name}_tile")
                tiles[Storage(_SIDES[transfer.is_store], name)] = self._tile(transfer, piece, variable)
        tiles |= {Storage("input", each.tiles[0]): Tile(self._sources[each.key], "", "") for each in phase.sources}
        moved = [each for each in (*phase.loads, *phase.stores) if not is_held(each) and each not in phase.sources]
        loads = {emitter.operands[each.key].constant: each.when for each in moved if not each.is_store}
        return _PhaseView(
            spelling.code(stage.own_condition) if _is_open(stage.own_condition) else "",
            lines,
            [self._binding(each, spelling) for each in moved if each.access.buffer.role is not Role.COUNTER],
            [constant for constant, when in loads.items() if not emitter.varies(when)],
            {constant: spelling.code(when) for constant, when in loads.items() if emitter.varies(when)},
            self._schedule.stage.axes.index(stage.domain.axes) if stage.domain.axes and emitter.parts else None,
            [(lane_type(carrier(row.value.dtype)), name) for row, name in rows.items()],
            [
                _Block(
                    self._work(work, program, tiles),
                    [
                        (row.reduction.upper(), name)
                        for row, name in rows.items()
                        if row.reduction and row.value.value in work.outputs
                    ],
                    [
                        emitter.operands[each.key].constant
                        for each in phase.stores
                        if not is_held(each) and each.tiles[0] in work.outputs
                    ],
                )
                for work, program in zip(phase.works, programs, strict=True)
            ],
            [
                emitter.held[each.access.buffer.name]
                for each in phase.stores
                if each.access.buffer in self._schedule.doubled
            ],
            bool(stage.repeats),
        )

    def _work(self, work: Block, program: Program, tiles: Mapping[Storage, Tile]) -> Sequence[str]:
        if work.turn is Turn.ROWS:
            return self._emitter.block(program, tiles, "rows_.RowCount()").lines
        return self._emitter.block(program, tiles, "rows_.Lanes()", "rows_.ClearPadding({});").lines

    def _tile(self, transfer: Transfer, piece: int, variable: str) -> Tile:
        buffer = transfer.access.buffer
        if is_held(transfer):
            return self._held(
                buffer, variable, "Spare" if transfer.is_store and buffer in self._schedule.doubled else "Held"
            )
        constant = self._emitter.operands[transfer.key].constant
        arguments = f"{constant}, {piece}" if transfer.tiles[1:] else constant
        return Tile(
            variable,
            self._emitter.lane_of(buffer),
            f"rows_.{_SIDES[transfer.is_store].capitalize()}<{{}}>({arguments})",
        )

    def _held(self, buffer: Buffer, variable: str, getter: str) -> Tile:
        return Tile(
            variable, lane_type(carrier(buffer.dtype)), f"rows_.{getter}<{{}}>({self._emitter.held[buffer.name]})"
        )

    def _binding(self, transfer: Transfer, spelling: DeviceSpelling) -> str:
        operand = self._emitter.operands[transfer.key]
        pairs = zip(operand.moving.positions, operand.strides, strict=True)
        offset = " + ".join(f"{spelling.factor(position)} * tiling_->strides[{at}]" for position, at in pairs)
        return ", ".join(filter(None, (operand.constant, self._emitter.address_of(transfer.access.buffer), offset)))


def _is_open(condition: Node) -> bool:
    return condition is not host.TRUE
