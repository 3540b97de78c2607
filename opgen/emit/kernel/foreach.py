"""The kernel and the tiling function of the foreach schedule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.emit.host_expression import host_code
from opgen.emit.kernel.arguments import Argument
from opgen.emit.kernel.body import Body, joined
from opgen.emit.kernel.stage import Tile
from opgen.emit.kernel.tiling import StageTiling, Tiling
from opgen.emit.kernel.whole import WholeEmitter, described
from opgen.formula import host
from opgen.formula.needs import input_conditions
from opgen.lower.program import Storage
from opgen.schedule import foreach
from opgen.schedule.foreach import LENGTH, Foreach
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_CLEAR_PADDING = "lists_.ClearPadding({});"


@dataclass(frozen=True)
class _KernelView:
    terms: list[tuple[str, Body]]
    folds: list[tuple[str, Body]]


class ForeachKernel(WholeEmitter[Foreach]):
    strategy = "foreach"
    layout_header = "opgen_foreach_layout.h"
    tiler_header = "opgen_foreach_tiler.h"

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_foreach_reductions.h" if self.reduces else "opgen_foreach.h"]

    @property
    def moved(self) -> list[Argument]:
        return self.operands

    @property
    def syncs_cores(self) -> bool:
        return self.reduces

    @property
    def reduces(self) -> bool:
        return any(cut.folds for cut in self.cuts.values())

    @property
    def read(self) -> list[Argument]:
        names = {value.value for cut in self.cuts.values() for work in cut.stages for value in work.inputs}
        return [argument for name, argument in self.inputs.items() if name in names]

    @property
    def operands(self) -> list[Argument]:
        return [*self.read, *self.outputs.values()]

    def strategy_members(self) -> list[Member]:
        doc = ", ".join(operand.constant for operand in self.operands)
        return [Member("foreach", foreach.FOREACH), Member("lists", foreach.OPERAND, doc, len(self.operands))]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        work = "reduced" if self.reduces else "mapped"
        return f"members end to end, {work} in tiles of {fields['foreach.tileElements']} elements"

    def class_code(self) -> str:
        own = _KernelView(self.bodies(self._terms), self.bodies(self._folds)) if self.reduces else None
        return self.rendered_class("foreach_class.h", self.bodies(self._results), own)

    def _tiles(self) -> dict[Storage, Tile]:
        return {
            each.storage: Tile(
                each.variable, self.lane_of(each), f"lists_.{each.storage.kind.title()}<{{}}>({each.constant})"
            )
            for each in self.operands
        }

    def _terms(self, signature: Signature) -> Body:
        cut, blocks = self.cuts[signature], list[Body | str]()
        for index, fold in enumerate(cut.folds):
            terms = Tile(self.scope.child().new("terms"), fold.terms.dtype.device, f"lists_.Terms<{{}}>({index})")
            tiles = self._tiles() | {Storage("output", fold.name): terms}
            block = self.block(self.programs[signature][index], tiles, clear_padding=_CLEAR_PADDING)
            blocks += [f"if (lists_.Needs({index})) {{", block, "PipeBarrier<PIPE_V>();", "}"]
        return joined(blocks)

    def _folds(self, signature: Signature) -> Body:
        folds = enumerate(self.cuts[signature].folds)
        return joined(f"lists_.Reduce<Reduction::{fold.kind}, {fold.terms.dtype.device}>({at});" for at, fold in folds)

    def _results(self, signature: Signature) -> Body:
        scope, tiles = self.scope.child(), self._tiles()
        tiles[Storage("input", LENGTH.value)] = Tile(scope.new("length"), "float", "lists_.Length()")
        for index, fold in enumerate(self.cuts[signature].folds):
            total = Tile(scope.new(fold.name), fold.terms.dtype.device, f"lists_.Total<{{}}>({index})")
            tiles[Storage("input", fold.name)] = total
        return self.block(self.programs[signature][-1], tiles, clear_padding="" if self.reduces else _CLEAR_PADDING)

    def tiler_code(self, tiling: StageTiling) -> str:
        cases = tiling.function.by_signature({key: self._tiler_calls(tiling.function, key) for key in self.cuts})
        return described("ForeachTiler", "tiling->foreach", cases)

    def _tiler_calls(self, tiling: Tiling, signature: Signature) -> tuple[str, ...]:
        cut, programs = self.cuts[signature], self.programs[signature]
        read = input_conditions(self.operator.analysis.formulas[signature].outputs.values())
        lines = []
        for index, each in enumerate(self.operands):
            start = f"tiling->lists[{index}], {tiling.element_bytes(each)}"
            if each.is_output:
                lines.append(f"tiler.Store({start});")
            else:
                when = host_code(read.get(each.name, host.FALSE), tiling.variables)
                lines.append(f"tiler.Load({start}, call.{tiling.members.shapes[each.name]}, {when});")
        for fold, program in zip(cut.folds, programs, strict=False):
            when = host_code(cut.when[fold.origin], tiling.variables)
            lines.append(f"tiler.Reduce({tiling.compute_need([program], [program])}, {when});")
        return (*lines, f"tiler.Need({tiling.compute_need(programs, [] if cut.folds else programs)});")
