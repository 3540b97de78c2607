"""The class and the tiler of a reduction over members or ranks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opgen.emit.kernel.body import Body, joined
from opgen.emit.kernel.stage import StageEmitter, Tile
from opgen.emit.kernel.tiling import StageTiling
from opgen.formula import host
from opgen.formula.needs import absent
from opgen.lower.program import Storage
from opgen.plan.lines import Namer
from opgen.plan.model import Buffer, Members, Ranks
from opgen.schedule import outer
from opgen.schedule.outer import OuterReduction
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class _Operand:
    constant: str
    address: str
    is_list: bool


@dataclass(frozen=True)
class _ClassView:
    runtime: str
    terms: int  # how many of the operands are read for each member or rank
    inputs: int
    bodies: list[tuple[str, Body]]


class OuterEmitter(StageEmitter[OuterReduction]):
    strategy = "outer"
    layout_header = "opgen_outer_layout.h"
    tiler_header = "opgen_outer_tiler.h"

    @property
    def axis(self) -> Members | Ranks:
        axis = next(iter(self.stages.values())).domain.reduced_outer
        assert axis
        return axis

    @cached_property
    def operands(self) -> dict[object, _Operand]:
        """By their keys: those of the terms, the other inputs, and then the outputs."""
        names, loads = Namer(), (each for schedule in self.schedules.values() for each in schedule.operands)
        inputs = {each.key: each.load.access.buffer for each in sorted(loads, key=lambda each: not each.is_term)}
        outputs = {
            each.access.buffer.key: each.access.buffer for stage in self.stages.values() for each in stage.stores
        }
        sides: dict[str, Mapping[Any, Buffer]] = {"IN": inputs, "OUT": outputs}
        return {
            key: _Operand(names.new(f"{side}_{buffer.name.upper()}"), self.address_of(buffer), bool(buffer.outer))
            for side, buffers in sides.items()
            for key, buffer in buffers.items()
        }

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_ranks.h" if isinstance(self.axis, Ranks) else "opgen_outer.h"]

    def strategy_members(self) -> list[Member]:
        doc = ", ".join(operand.constant for operand in self.operands.values())
        return [Member("outer", outer.OUTER), Member("operands", outer.OPERAND, doc, len(self.operands))]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        sources = "the ranks' windows" if isinstance(self.axis, Ranks) else f"{fields['outer.members']} members"
        return f"tiles of {fields['outer.tileElements']} elements, each reduced over {sources}"

    def class_code(self) -> str:
        inputs = {each.key: each.is_term for schedule in self.schedules.values() for each in schedule.operands}
        terms = self.bodies(lambda key: joined(self._blocks(key, is_term=True)))
        own = _ClassView("Ranks" if isinstance(self.axis, Ranks) else "Outer", sum(inputs.values()), len(inputs), terms)
        results = self.bodies(lambda key: joined(self._blocks(key, is_term=False)))
        return self.rendered_class("outer_class.h", results, own)

    def tiler_code(self, tiling: StageTiling) -> str:
        return tiling.described("OuterTiler", "outer", {key: self._calls(tiling, key) for key in self.schedules})

    def _blocks(self, signature: Signature, *, is_term: bool) -> Iterator[Body | str]:
        schedule, scope = self.schedules[signature], self.scope.child()
        terms, results, *widenings = self.programs[signature]
        widening = dict(zip((each.key for each in schedule.operands if each.widening), widenings, strict=True))
        tiles: dict[Storage, Tile] = {}
        for each in (each for each in schedule.operands if each.is_term == is_term):
            buffer, constant = each.load.access.buffer, self.operands[each.key].constant
            name = self.variable_of(buffer, scope) if each.load.name == buffer.name else scope.new(each.load.name)
            if name in {tile.name for tile in tiles.values()}:
                name = scope.new(name)
            lane = self.lane_of(buffer)
            if each.widening:
                loaded = Tile(name, lane, f"outer_.Loaded<{{}}>({constant})")
                wide = Tile(scope.child().new("wide"), lane := "float", f"outer_.Wide({constant})")
                own = {Storage("input", each.load.name): loaded, Storage("output", each.name): wide}
                yield from ("{", self.block(widening[each.key], own, f"outer_.Values({constant})"), "}")
            if each.broadcasts:
                yield f"outer_.Broadcast({constant});"
            tiles[Storage("input", each.name)] = Tile(name, lane, f"outer_.Input<{{}}>({constant})")
        for index, reduction in enumerate(schedule.reductions):
            name, getter = (scope.new("terms"), "Terms") if is_term else (scope.new(reduction.noun), "Total")
            total = Tile(name, reduction.terms.dtype.device, f"outer_.{getter}<{{}}>({index})")
            tiles[Storage("output" if is_term else "input", reduction.name)] = total
        for store in () if is_term else schedule.stage.stores:
            buffer = store.access.buffer
            getter = f"outer_.Output<{{}}>({self.operands[buffer.key].constant})"
            tiles[Storage("output", store.name)] = Tile(self.variable_of(buffer, scope), self.lane_of(buffer), getter)
        yield self.block(terms if is_term else results, tiles, "outer_.Lanes()")
        for index, reduction in enumerate(schedule.reductions if is_term else ()):
            yield f"outer_.Accumulate<Reduction::{reduction.kind}, {reduction.terms.dtype.device}>({index});"

    def _calls(self, tiling: StageTiling, signature: Signature) -> Iterator[str]:
        schedule, programs, axis = self.schedules[signature], self.programs[signature], self.axis

        def operand(key: object, buffer: Buffer) -> str:
            return f"{tiling.owner}operands[{list(self.operands).index(key)}], {self.bytes_of(tiling, buffer)}"

        if isinstance(axis, Ranks):
            yield f"tiler.OverRanks(context->GetAttrs()->GetInt({len(self.operator.spec.attrs)}));"
        else:
            yield f"tiler.OverMembers({tiling.code(axis.count)});"
        for each in schedule.operands:
            buffer, when = each.load.access.buffer, each.load.when
            if (argument := self.arguments.of(buffer)) and argument.may_be_absent:
                when = host.conjunction(host.negation(absent(buffer.name)), when)
            pairs = ", ".join(f"{{{', '.join(map(tiling.code, pair))}}}" for pair in each.broadcasts)
            view = f"{tiling.code(buffer.shape)}, /* broadcasts */ {{{pairs}}}, /* isRead */ {tiling.code(when)}"
            yield f"tiler.{'LoadTerm' if each.is_term else 'Load'}({operand(each.key, buffer)}, {view});"
        for buffer in (store.access.buffer for store in schedule.stage.stores):
            yield f"tiler.Store({operand(buffer.key, buffer)}, {tiling.code(buffer.shape)});"
        yield f"tiler.Need({tiling.compute_need(programs, programs)}, /* reductions */ {len(schedule.reductions)});"
