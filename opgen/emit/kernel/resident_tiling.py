"""The tiler of the resident strategy. It is told of each view at its first position, and of the work in a round."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from opgen.dtypes import DType
from opgen.emit.accesses import step_code
from opgen.emit.kernel.looped import Looped
from opgen.emit.kernel.rows_tiling import BufferKey, Call, in_place
from opgen.emit.kernel.sources import Sources
from opgen.emit.kernel.tiling import StageTiling, named
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.formula.graph import Node
from opgen.formula.groups import for_some_group
from opgen.formula.rounds import for_some_round, greatest
from opgen.lower.program import Program
from opgen.plan.lines import Namer
from opgen.plan.model import BY_ROWS, Role
from opgen.plan.positions import AT, Moving, Positions
from opgen.schedule.resident import Phases, is_held
from opgen.schedule.rows.carries import Turn
from opgen.schedule.rows.passes import Rows
from opgen.schedule.rows.transfers import Transfer
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class Operand:
    constant: str
    moving: Moving
    strides: range  # of its positions, among those of all operands


@dataclass(frozen=True)
class _View:
    owner: str
    iterations: str
    sources: int
    # All are by signature.
    shape: str
    axes: str
    calls: list[tuple[str, tuple[Call, ...]]]


def operands_of(schedules: Iterable[Phases], positions: Positions) -> dict[object, Operand]:
    found, names, strides = dict[object, Operand](), Namer(), 0
    for each in (each for schedule in schedules for each in schedule.transfers):
        if each.key not in found:
            constant = names.new(f"{'OUT' if each.is_store else 'IN'}_{each.access.buffer.name.upper()}")
            moving = positions.moving(each.access)
            found[each.key] = Operand(constant, moving, range(strides, strides := strides + len(moving.positions)))
    return found


class ResidentTiler:
    def __init__(
        self,
        emitter: Looped[Phases],
        tiling: StageTiling,
        operands: Mapping[object, Operand],
        sources: Sources,
        held: Sequence[str],
    ) -> None:
        self._emitter, self._tiling, self._operands = emitter, tiling, operands
        self._sources, self._held = sources, held

    def code(self) -> str:
        tiling, function, schedules = self._tiling, self._tiling.function, self._emitter.schedules
        shape = {key: tiling.code(each.stage.domain.shape) for key, each in schedules.items()}
        axes = {key: [tiling.code(each) for each in own.stage.axes] for key, own in schedules.items()}
        lists = {
            key: f"opgen::AllAxes({shape[key]}, {{{', '.join(own)}}})"
            if own[1:]
            else next(iter(own), "opcall::Shape{}")
            for key, own in axes.items()
        }
        view = _View(
            tiling.owner,
            tiling.code(self._emitter.outer.count),
            len(self._sources),
            function.choice_of(shape),
            function.choice_of(lists) if any(axes.values()) else "",
            function.by_signature({key: tuple(self._calls(key)) for key in schedules}),
        )
        return render_template("op_host/resident_tiler.cpp", view)

    def _calls(self, signature: Signature) -> Iterator[Call]:
        schedule, tiling = self._emitter.schedules[signature], self._tiling
        uses: dict[object, list[tuple[Transfer, Node, Rows]]] = {}
        for phase in schedule.phases:
            for each in (each for each in (*phase.loads, *phase.stores) if not is_held(each)):
                when = self._for_some_iteration(host.conjunction(phase.stage.when, each.when))
                uses.setdefault(each.key, []).append((each, when, phase))
        repeated = [own for own in uses.values() if any(phase.stage.repeats for _, _, phase in own)]
        updated = {read for read, _ in in_place(self._emitter.operator.spec, schedule.stage)}
        yield from (self._transfer(own, updated) for own in uses.values() if own not in repeated)
        yield Call(f"Repeat(/* rounds of all iterations */ {self._rounds(schedule)})")
        yield from (self._transfer(own, updated) for own in repeated)
        for transfer in (own[0][0] for own in uses.values() if own[0][0].access.is_by_rows):
            yield Call(
                f"MoveByRows({self._member(transfer)}, /* operand */ {list(self._operands).index(transfer.key)})"
            )
        for at, axes in enumerate(schedule.stage.axes if schedule.stage.axes[1:] else ()):
            yield Call(
                f"Part({tiling.owner}parts[{at}], {tiling.code(schedule.stage.domain.shape)}, {tiling.code(axes)})"
            )
        yield from self._needs(schedule, self._emitter.programs[signature])

    def _transfer(self, uses: Sequence[tuple[Transfer, Node, Rows]], updated: Collection[BufferKey]) -> Call:
        tiling, (transfer, _, phase) = self._tiling, uses[0]
        operand, buffer = self._operands[transfer.key], transfer.access.buffer
        view, strides = f"opgen::View({tiling.code(operand.moving.access.buffer.shape)})", iter(operand.strides)
        for step in operand.moving.access.steps:
            if step.op == AT:
                view = f"opgen::At({view}, {tiling.code(step.args[0])}, {tiling.owner}strides[{next(strides)}])"
            elif step.op != BY_ROWS:
                view += step_code(step, tiling.code)
        width = self._emitter.bytes_of(tiling, buffer)
        member = self._member(transfer)
        when = reduce(host.disjunction, dict.fromkeys(when for _, when, _ in uses))
        condition = "" if when is host.TRUE else tiling.code(when)
        if transfer.is_store:
            return Call(f"Store({member}, {width}, {view})", condition)
        if buffer.role is Role.COUNTER:
            code = f"Count({member}, {view}, /* passes */ 1)"
        elif transfer in phase.sources:
            code = f"Source({member}, {width}, {view}, {self._sources.planner(phase, transfer)})"
        else:
            flag = ", /* isUpdated */ true" if buffer.key in updated else ""
            code = f"Load({member}, {width}, {view}, /* passes */ 1{flag})"
        return Call(code, condition, f"Skip({width})")

    def _member(self, transfer: Transfer) -> str:
        return f"{self._tiling.owner}operands[{list(self._operands).index(transfer.key)}]"

    def _for_some_iteration(self, condition: Node) -> Node:
        condition = for_some_round(for_some_group(condition))
        return host.TRUE if self._emitter.varies(condition) else condition

    def _rounds(self, schedule: Phases) -> str:
        """A guess, to weigh the work of a round against the rest."""
        loop = max((phase.stage.repeats for phase in schedule.phases), key=len)
        counts = host.sequence([greatest(host.call("maximum", each.rounds.count, 0)) for each in loop])
        return self._emitter.iterations.total(self._tiling, shapes.size_of(counts))

    def _needs(self, schedule: Phases, programs: Sequence[Program]) -> Iterator[Call]:
        turns = [(work.turn, bool(phase.stage.repeats)) for phase in schedule.phases for work in phase.works]
        turns += [(Turn.PASS, True)] * len(schedule.settlings)

        def chosen(turn: Turn, *, is_repeated: bool) -> list[Program]:
            return [program for program, own in zip(programs, turns, strict=True) if own == (turn, is_repeated)]

        def work(*, is_repeated: bool) -> str:
            timed = chosen(Turn.PASS, is_repeated=is_repeated)
            broadcasts = sum(
                each.node.op in ("BroadcastRows", "WithRows") for own in timed for each in own.instructions()
            )
            return f"{{{self._tiling.compute_need(programs, timed)}, /* broadcasts */ {broadcasts}}}"

        reducing = [row for phase in schedule.phases if phase.stage.repeats for row in phase.rows if row.reduction]
        every = [row for phase in schedule.phases for row in phase.rows if row.reduction]
        need = named(
            "RowsNeed",
            rowBuffers=max(len(phase.rows) for phase in schedule.phases),
            carries=max(len(phase.carries) for phase in schedule.phases),
            rowCalls=sum(len(list(each.instructions())) for each in chosen(Turn.ROWS, is_repeated=True)),
            reductions=len(reducing),
            slowReductions=sum(row.reduction == "Prod" or row.value.dtype is not DType.FLOAT32 for row in every),
        )
        yield Call(f"Need({need}, /* each round */ {work(is_repeated=True)}, /* once */ {work(is_repeated=False)})")
        kept = [value for phase in schedule.phases for value in (*(row.value for row in phase.rows), *phase.carries)]
        if (widest := max((value.dtype.size for value in kept), default=0)) > 4:
            yield Call(f"NeedWideRows(/* valueBytes */ {widest})")
        for buffer in schedule.stage.held:
            place, count = self._held.index(buffer.name), 2 if buffer in schedule.doubled else 1
            yield Call(f"Hold({self._tiling.owner}places[{place}], {buffer.dtype.size}, /* tiles */ {count})")
        if schedule.settlings:
            yield Call("NeedMarks()")
