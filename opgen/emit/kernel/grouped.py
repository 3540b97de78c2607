"""The kernel and the tiling function of the grouped schedule."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, assert_never

from opgen.emit.host_expression import host_code
from opgen.emit.kernel.arguments import Argument
from opgen.emit.kernel.body import Body, joined
from opgen.emit.kernel.stage import Tile
from opgen.emit.kernel.tiling import StageTiling, Tiling
from opgen.emit.kernel.whole import WholeEmitter, described
from opgen.formula import host
from opgen.formula.needs import absent
from opgen.formula.operator import Operator
from opgen.formula.scope import is_uniform
from opgen.hardware.socs import CHIPS, FAMILIES
from opgen.lower.machine import carrier
from opgen.lower.program import Program, Storage
from opgen.schedule.grouped import layout
from opgen.schedule.grouped.steps import Buffer, Compute, Grouped, Pad, Reduce, Spread, Transfer
from opgen.schedule.tiling_data import Member
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.signatures import Signature

_FEWEST_COLUMNS = 32
_UB_OVERHEAD_BYTES = 8192  # for the zeros, the tables, and the gaps between buffers


@dataclass(frozen=True)
class _KernelView:
    ends_type: str
    per_group: dict[str, str]  # the type of each input of which a group reads one element


class GroupedKernel(WholeEmitter[Grouped]):
    strategy = "blocks"
    layout_header = "opgen_grouped_layout.h"
    tiler_header = "opgen_grouped_tiler.h"

    @cached_property
    def constants(self) -> dict[object, str]:
        """By the keys of the loads."""
        constants: dict[object, str] = {}
        for load in (load for cut in self.cuts.values() for load in cut.loads):
            name = self.inputs[load.tensor].constant
            constants.setdefault(_key(load), f"VIEW{len(constants)}_{name}" if name in constants.values() else name)
        return constants

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_groups.h"]

    @property
    def moved(self) -> list[Argument]:
        return [self.ends, *self.operands.values()]

    @property
    def ends(self) -> Argument:
        return self.inputs[next(iter(self.cuts.values())).formula.groups.ends]

    @property
    def operands(self) -> dict[str, Argument]:
        loads = (load for cut in self.cuts.values() for load in cut.loads)
        inputs = {self.constants[_key(load)]: self.inputs[load.tensor] for load in loads}
        return inputs | {output.constant: output for output in self.outputs.values()}

    def strategy_members(self) -> list[Member]:
        return [
            Member("groups", layout.GROUPS),
            Member("slices", layout.SLICE, ", ".join(self.operands), len(self.operands)),
            Member("kept", layout.BUFFER, length=max(1, *(len(cut.kept) for cut in self.cuts.values()))),
        ]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        tile = f"{fields['groups.tileRows']} x {fields['groups.tileColumns']}"
        return f"{fields['groups.groups']} groups, whose tiles of {tile} are dealt in rotation"

    def class_code(self) -> str:
        per_group = {each.variable: self.type_of(each) for each in self.uniforms if not is_uniform(each.tensor)}
        bodies = self.bodies(lambda signature: joined(self._steps(signature)))
        return self.rendered_class("grouped_class.h", bodies, _KernelView(self.type_of(self.ends), per_group))

    def tiler_code(self, tiling: StageTiling) -> str:
        cases = tiling.function.by_signature({key: tuple(self._tiler_calls(tiling.function, key)) for key in self.cuts})
        return described("GroupedTiler", "tiling->groups", cases)

    def _tiles(self, cut: Grouped) -> dict[Buffer, Tile]:
        scope, tiles = self.scope.child(), dict[Buffer, Tile]()
        for load in cut.loads:
            argument, constant = self.inputs[load.tensor], self.constants[_key(load)]
            name = argument.variable if constant == argument.constant else scope.new(load.tensor)
            tiles[load.buffer] = Tile(name, self.lane_of(argument), f"groups_.Input<{{}}>({constant})")
        for store in cut.stores:
            argument = self.outputs[store.tensor]
            getter = f"groups_.Output<{{}}>({argument.constant})"
            tiles[store.buffer] = Tile(argument.variable, self.lane_of(argument), getter)
        for index, buffer in enumerate(cut.kept):
            known = tiles.get(buffer) or Tile(scope.new(buffer.name), carrier(buffer.value.dtype).device, "")
            tiles[buffer] = Tile(known.name, known.lane, f"groups_.Kept<{{}}>({index})")
        return tiles

    def _steps(self, signature: Signature) -> Iterator[Body | str]:
        cut, programs = self.cuts[signature], iter(self.programs[signature])
        tiles, number = self._tiles(cut), cut.kept.index
        for step in cut.steps:
            match step:
                case Compute(work, result, span):
                    own = {Storage("input", each.name): tiles[each] for each in tiles if each.value in work.inputs}
                    own[Storage("output", result.name)] = tiles[result]
                    rows = {0: "the group", 1: "each row"}.get(result.unit, f"each {result.unit} rows")
                    clear = f"groups_.ClearPadding({{}}, /* unit */ {result.unit}, /* span */ {span});"
                    block = self.block(next(programs), own, f"groups_.Lanes({result.unit})", clear)
                    yield from (f"// A line for {rows}.", "{", block, "PipeBarrier<PIPE_V>();", "}")
                case Pad(buffer, span):
                    lanes = tiles[buffer].getter.format(tiles[buffer].lane)
                    yield f"groups_.Pad({lanes}, /* unit */ {buffer.unit}, /* span */ {span});"
                case Reduce(kind, terms, result):
                    method = f"Reduce<Reduction::{kind}, {terms.value.dtype.device}>"
                    yield f"groups_.{method}({number(result)}, {number(terms)}); // {tiles[result].name}"
                case Spread(values, result):
                    yield f"groups_.Broadcast({number(result)}, {number(values)}); // {tiles[result].name}"
                case _:
                    assert_never(step)
        for store in cut.stores:
            if store.weave > 1:
                yield f"groups_.Interleave({self.outputs[store.tensor].constant}, {number(store.buffer)});"

    def _tiler_calls(self, tiling: Tiling, signature: Signature) -> Iterator[str]:
        cut, programs, numbers = self.cuts[signature], self.programs[signature], list(self.operands)
        sizes = (cut.formula.groups.count, cut.formula.groups.limit, cut.formula.columns)
        printed = ", ".join(host_code(size, tiling.variables) for size in sizes)
        yield f"tiler.Groups({printed}, /* period */ {cut.period});"
        yield "// In braces, the fields of SliceTiling from divisor to interleave."
        for each in (*cut.loads, *cut.stores):
            is_store = each in cut.stores
            argument = self.outputs[each.tensor] if is_store else self.inputs[each.tensor]
            number = numbers.index(argument.constant if is_store else self.constants[_key(each)])
            fields = ", ".join(map(str, (*astuple(each.start), each.span, each.buffer.unit, each.weave)))
            start = f"tiling->slices[{number}], {tiling.element_bytes(argument)}, {{{fields}}}"
            if is_store:
                yield f"tiler.Store({start}, call.{tiling.members.shapes[each.tensor]});"
            else:
                present = host.negation(absent(each.tensor)) if argument.tensor.optional else host.TRUE
                yield f"tiler.Load({start}, {host_code(host.conjunction(present, each.when), tiling.variables)});"
        for index, buffer in enumerate(cut.kept):
            yield f"tiler.Keep(tiling->kept[{index}], /* bytes */ {buffer.value.dtype.size}, /* unit */ {buffer.unit});"
        yield f"tiler.Need({tiling.compute_need(programs, [])});"


def _key(load: Transfer) -> object:
    """The same for every signature that loads this slice."""
    return load.tensor, load.start, load.span, load.buffer.unit


def check_room(
    operator: Operator, cuts: Mapping[Signature, Grouped], programs: Mapping[Signature, tuple[Program, ...]]
) -> None:
    available = min(CHIPS[FAMILIES[soc].default_chip].ub_safe for soc in operator.spec.socs)
    for signature, cut in cuts.items():
        buffers = [*(each.buffer for each in (*cut.loads, *cut.stores)), *cut.kept]
        slots = max(each.scratch.slots * each.lane_bytes + each.scratch.masks / 8 for each in programs[signature])
        per_element = slots + sum(each.value.dtype.size / (each.unit or cut.period) for each in buffers)
        needed = int(per_element * cut.period * _FEWEST_COLUMNS) + _UB_OVERHEAD_BYTES
        if needed > available:
            message = f"a tile of {cut.period} rows needs {needed} bytes of UB, of {available}; use smaller blocks"
            raise SpecProblems([Problem(Place(("compute",)), message)])
