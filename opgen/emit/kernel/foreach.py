"""The class and the tiler of the foreach strategy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opgen.emit.kernel.body import Body, joined
from opgen.emit.kernel.stage import StageEmitter, Tile
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.names import Scope
from opgen.lower.program import Storage
from opgen.plan.lines import Namer
from opgen.plan.model import Buffer, Role
from opgen.schedule import foreach
from opgen.schedule.foreach import LENGTH, Foreach
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_CLEAR_PADDING = "lists_.ClearPadding({});"


@dataclass(frozen=True)
class _Operand:
    constant: str
    address: str
    is_list: bool


@dataclass(frozen=True)
class _ClassView:
    inputs: int
    terms: list[tuple[str, Body]]
    reductions: list[tuple[str, Body]]


class ForeachEmitter(StageEmitter[Foreach]):
    strategy = "foreach"
    layout_header = "opgen_foreach_layout.h"
    tiler_header = "opgen_foreach_tiler.h"

    @cached_property
    def operands(self) -> dict[tuple[Role, str], _Operand]:
        """By the key of each buffer, the inputs first."""
        first, names = self._first, Namer()
        inputs = [("IN", load.access.buffer) for load in (*first.lists, *first.numbers)]
        outputs = [("OUT", store.access.buffer) for store in first.stage.stores]
        return {
            each.key: _Operand(names.new(f"{side}_{each.name.upper()}"), self.address_of(each), bool(each.outer))
            for side, each in (*inputs, *outputs)
        }

    @property
    def reduces(self) -> bool:
        return bool(self._first.reductions)

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_foreach_reductions.h" if self.reduces else "opgen_foreach.h"]

    @property
    def syncs_cores(self) -> bool:
        return self.reduces

    def strategy_members(self) -> list[Member]:
        doc = ", ".join(operand.constant for operand in self.operands.values())
        return [Member("foreach", foreach.FOREACH), Member("lists", foreach.OPERAND, doc, len(self.operands))]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        work = "reduced" if self.reduces else "mapped"
        return f"members end to end, {work} in tiles of {fields['foreach.tileElements']} elements"

    def class_code(self) -> str:
        reducing = (self.bodies(self._terms), self.bodies(self._reductions)) if self.reduces else ([], [])
        own = _ClassView(len(self._first.stage.loads), *reducing)
        return self.rendered_class("foreach_class.h", self.bodies(self._results), own)

    def tiler_code(self, tiling: StageTiling) -> str:
        return tiling.described("ForeachTiler", "foreach", {key: self._calls(tiling, key) for key in self.schedules})

    @property
    def _first(self) -> Foreach:
        """All have the same operands."""
        return next(iter(self.schedules.values()))

    def _tiles(self, signature: Signature, scope: Scope) -> dict[Storage, Tile]:
        def tile(side: str, buffer: Buffer) -> Tile:
            getter = f"lists_.{side}<{{}}>({self.operands[buffer.key].constant})"
            return Tile(self.variable_of(buffer, scope), self.lane_of(buffer), getter)

        stage = self.stages[signature]
        inputs = {Storage("input", load.name): tile("Input", load.access.buffer) for load in stage.loads}
        return inputs | {Storage("output", store.name): tile("Output", store.access.buffer) for store in stage.stores}

    def _numbers(self, signature: Signature) -> list[Body | str]:
        buffers = (load.access.buffer for load in self.schedules[signature].numbers)
        return [f"lists_.FillNumbers<{self.lane_of(each)}>({self.operands[each.key].constant});" for each in buffers]

    def _terms(self, signature: Signature) -> Body:
        blocks = self._numbers(signature)
        for index, each in enumerate(self.schedules[signature].reductions):
            tiles = self._tiles(signature, scope := self.scope.child())
            terms = Tile(scope.new("terms"), each.terms.dtype.device, f"lists_.Terms<{{}}>({index})")
            tiles[Storage("output", each.name)] = terms
            block = self.block(self.programs[signature][index], tiles, clear_padding=_CLEAR_PADDING)
            blocks += [f"if (lists_.Needs({index})) {{", block, "PipeBarrier<PIPE_V>();", "}"]
        return joined(blocks)

    def _reductions(self, signature: Signature) -> Body:
        own = enumerate(self.schedules[signature].reductions)
        return joined(f"lists_.Reduce<Reduction::{each.kind}, {each.terms.dtype.device}>({at});" for at, each in own)

    def _results(self, signature: Signature) -> Body:
        program, tiles = self.programs[signature][-1], self._tiles(signature, scope := self.scope.child())
        if not self.reduces:
            return joined([*self._numbers(signature), self.block(program, tiles, clear_padding=_CLEAR_PADDING)])
        tiles[Storage("input", LENGTH.value)] = Tile(scope.new("length"), "float", "lists_.Length()")
        for index, each in enumerate(self.schedules[signature].reductions):
            total = Tile(scope.new(each.noun), each.terms.dtype.device, f"lists_.Total<{{}}>({index})")
            tiles[Storage("input", each.name)] = total
        return self.block(program, tiles)

    def _calls(self, tiling: StageTiling, signature: Signature) -> Iterator[str]:
        schedule, programs = self.schedules[signature], self.programs[signature]

        def operand(buffer: Buffer) -> str:
            return f"{tiling.owner}lists[{list(self.operands).index(buffer.key)}], {self.bytes_of(tiling, buffer)}"

        yield f"tiler.Over(call.{tiling.function.members.shapes[schedule.lists[0].access.buffer.name]});"
        for load in schedule.lists:
            yield f"tiler.Load({operand(load.access.buffer)}, /* isRead */ {tiling.code(load.when)});"
        yield from (f"tiler.Fill({operand(load.access.buffer)});" for load in schedule.numbers)
        yield from (f"tiler.Store({operand(store.access.buffer)});" for store in schedule.stage.stores)
        for when, program in zip(schedule.reductions.values(), programs, strict=False):
            yield f"tiler.Reduce({tiling.compute_need([program], [program])}, /* isNeeded */ {tiling.code(when)});"
        yield f"tiler.Need({tiling.compute_need(programs, [] if self.reduces else programs)});"
