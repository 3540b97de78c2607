"""The kernel and the tiling function of the across schedule."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from opgen.emit.host_expression import host_code
from opgen.emit.kernel.arguments import Argument
from opgen.emit.kernel.body import Body, joined
from opgen.emit.kernel.stage import Tile
from opgen.emit.kernel.tiling import StageTiling, Tiling
from opgen.emit.kernel.whole import WholeEmitter, described
from opgen.formula import host
from opgen.formula.needs import absent
from opgen.lower.program import Storage
from opgen.schedule import across
from opgen.schedule.across import Across, Use
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature


class AcrossKernel(WholeEmitter[Across]):
    strategy = "across"
    layout_header = "opgen_outer_layout.h"
    tiler_header = "opgen_outer_tiler.h"

    @cached_property
    def constants(self) -> dict[Use, str]:
        """Of the inputs, those of the terms first."""
        uses = dict.fromkeys(use for cut in self.cuts.values() for use in cut.operands)
        constants, views = {}, Counter[str]()
        for use in sorted(uses, key=lambda use: not use.is_term):
            views[name := self.inputs[use.tensor].constant] += 1
            constants[use] = name if views[name] == 1 else f"VIEW{views[name]}_{name}"
        return constants

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_ranks.h" if self.operator.spec.ranks else "opgen_outer.h"]

    @property
    def moved(self) -> list[Argument]:
        return list(self.operands.values())

    @property
    def operands(self) -> dict[str, Argument]:
        inputs = {constant: self.inputs[use.tensor] for use, constant in self.constants.items()}
        return inputs | {output.constant: output for output in self.outputs.values()}

    @property
    def term_operands(self) -> int:
        return sum(use.is_term for use in self.constants)

    def strategy_members(self) -> list[Member]:
        operands = Member("operands", across.OPERAND, ", ".join(self.operands), len(self.operands))
        return [Member("outer", across.ACROSS), operands]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        sources = "the ranks' windows" if self.operator.spec.ranks else f"{fields['outer.members']} members"
        return f"tiles of {fields['outer.tileElements']} elements, each reduced over {sources}"

    def class_code(self) -> str:
        results = self.bodies(lambda key: joined(self._blocks(key, is_term=False)))
        return self.rendered_class(
            "across_class.h", results, self.bodies(lambda key: joined(self._blocks(key, is_term=True)))
        )

    def _blocks(self, signature: Signature, *, is_term: bool) -> Iterator[Body | str]:
        cut, scope = self.cuts[signature], self.scope.child()
        terms, results, *widenings = self.programs[signature]
        widening = dict(zip((use for use, each in cut.operands.items() if each.widening), widenings, strict=True))
        tiles: dict[Storage, Tile] = {}
        for use, operand in cut.operands.items():
            if use.is_term != is_term:
                continue
            constant, argument = self.constants[use], self.inputs[use.tensor]
            is_first = argument.variable not in {tile.name for tile in tiles.values()}
            name, lane = argument.variable if is_first else scope.new(use.tensor), self.lane_of(argument)
            if operand.widening:
                loaded = Tile(name, lane, f"outer_.Loaded<{{}}>({constant})")
                wide = Tile(scope.child().new("wide"), lane := "float", f"outer_.Wide({constant})")
                own = {Storage("input", operand.loaded.value): loaded, Storage("output", operand.read.value): wide}
                yield from ("{", self.block(widening[use], own, f"outer_.Values({constant})"), "}")
            if use.chain:
                yield f"outer_.Broadcast({constant});"
            tiles[Storage("input", operand.read.value)] = Tile(name, lane, f"outer_.Input<{{}}>({constant})")
        for index, fold in enumerate(cut.folds):
            storage, getter = (
                (Storage("output", fold.name), "Terms") if is_term else (Storage("input", fold.name), "Total")
            )
            name = scope.new("terms" if is_term else fold.name)
            tiles[storage] = Tile(name, fold.terms.dtype.device, f"outer_.{getter}<{{}}>({index})")
        for each in self.outputs.values():
            tiles[each.storage] = Tile(each.variable, self.lane_of(each), f"outer_.Output<{{}}>({each.constant})")
        yield self.block(terms if is_term else results, tiles, "outer_.Lanes()")
        for index, fold in enumerate(cut.folds if is_term else ()):
            yield f"outer_.Accumulate<Reduction::{fold.kind}, {fold.terms.dtype.device}>({index});"

    def tiler_code(self, tiling: StageTiling) -> str:
        cases = tiling.function.by_signature({key: tuple(self._tiler_calls(tiling.function, key)) for key in self.cuts})
        return described("OuterTiler", "tiling->outer", cases)

    def _tiler_calls(self, tiling: Tiling, signature: Signature) -> Iterator[str]:
        cut, programs, spec = self.cuts[signature], self.programs[signature], self.operator.spec
        if spec.ranks:
            yield f"tiler.OverRanks(context->GetAttrs()->GetInt({len(spec.attrs)}));"
        for index, use in enumerate(self.constants):
            if operand := cut.operands.get(use):
                argument = self.inputs[use.tensor]
                present = host.negation(absent(use.tensor)) if argument.tensor.optional else host.TRUE
                pairs = (", ".join(host_code(shape, tiling.variables) for shape in pair) for pair in use.chain)
                arguments = [
                    f"tiling->operands[{index}]",
                    tiling.element_bytes(argument),
                    f"call.{tiling.members.shapes[use.tensor]}",
                    f"{{{', '.join(f'{{{pair}}}' for pair in pairs)}}}",
                    host_code(host.conjunction(present, operand.when), tiling.variables),
                ]
                yield f"tiler.Load{'Term' * use.is_term}({', '.join(arguments)});"
        for index, each in enumerate(self.outputs.values(), len(self.constants)):
            shape = f"call.{tiling.members.shapes[each.name]}"
            yield f"tiler.Store(tiling->operands[{index}], {tiling.element_bytes(each)}, {shape});"
        yield f"tiler.Need({tiling.compute_need(programs, programs)}, /* reductions */ {len(cut.folds)});"
