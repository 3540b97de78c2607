"""The class and the tiler of the blocks strategy."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, assert_never

from opgen.emit.kernel.arguments import Argument
from opgen.emit.kernel.body import Body, joined
from opgen.emit.kernel.iterations import group_arguments
from opgen.emit.kernel.stage import StageEmitter, Tile
from opgen.emit.kernel.tiling import StageTiling
from opgen.formula import host, shapes
from opgen.formula.groups import Groups
from opgen.formula.needs import absent
from opgen.lower.machine import carrier
from opgen.lower.program import Storage
from opgen.schedule.blocks import layout
from opgen.schedule.blocks.steps import Blocks, Broadcast, Buffer, Compute, Pad, Reduce, Transfer
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature


class BlocksEmitter(StageEmitter[Blocks]):
    strategy = "blocks"
    layout_header = "opgen_grouped_layout.h"
    tiler_header = "opgen_grouped_tiler.h"

    @cached_property
    def constants(self) -> dict[object, str]:
        """By the keys of the loads."""
        constants: dict[object, str] = {}
        for load in (load for blocks in self.schedules.values() for load in blocks.loads):
            name = self.arguments.inputs[load.tensor].constant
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
        return self.arguments.inputs[self._groups.source]

    @property
    def _groups(self) -> Groups:
        return next(iter(self.schedules.values())).outer.groups

    @property
    def operands(self) -> dict[str, Argument]:
        loads = (load for blocks in self.schedules.values() for load in blocks.loads)
        inputs = {self.constants[_key(load)]: self.arguments.inputs[load.tensor] for load in loads}
        return inputs | {output.constant: output for output in self.arguments.outputs.values()}

    def strategy_members(self) -> list[Member]:
        return [
            Member("groups", layout.GROUPS),
            Member("slices", layout.SLICE, ", ".join(self.operands), len(self.operands)),
            Member("kept", layout.BUFFER, length=max(1, *(len(blocks.kept) for blocks in self.schedules.values()))),
        ]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        tile = f"{fields['groups.tileRows']} x {fields['groups.tileColumns']}"
        return f"{fields['groups.groups']} groups, whose tiles of {tile} go to the cores in rotation"

    def class_code(self) -> str:
        bodies = self.bodies(lambda signature: joined(self._steps(signature)))
        return self.rendered_class("blocks_class.h", bodies, group_arguments(self.arguments, self._groups))

    def tiler_code(self, tiling: StageTiling) -> str:
        return tiling.described(
            "GroupedTiler", "groups", {key: self._tiler_calls(tiling, key) for key in self.schedules}
        )

    def _tiles(self, blocks: Blocks) -> dict[Buffer, Tile]:
        scope, tiles = self.scope.child(), dict[Buffer, Tile]()
        for load in blocks.loads:
            argument, constant = self.arguments.inputs[load.tensor], self.constants[_key(load)]
            name = argument.variable if constant == argument.constant else scope.new(load.tensor)
            tiles[load.buffer] = Tile(name, self.lane_of(argument), f"groups_.Input<{{}}>({constant})")
        for store in blocks.stores:
            argument = self.arguments.outputs[store.tensor]
            getter = f"groups_.Output<{{}}>({argument.constant})"
            tiles[store.buffer] = Tile(argument.variable, self.lane_of(argument), getter)
        for index, buffer in enumerate(blocks.kept):
            known = tiles.get(buffer) or Tile(scope.new(buffer.name), carrier(buffer.value.dtype).device, "")
            tiles[buffer] = Tile(known.name, known.lane, f"groups_.Kept<{{}}>({index})")
        return tiles

    def _steps(self, signature: Signature) -> Iterator[Body | str]:
        blocks, programs = self.schedules[signature], iter(self.programs[signature])
        tiles, number = self._tiles(blocks), blocks.kept.index
        for step in blocks.steps:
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
                case Broadcast(values, result):
                    yield f"groups_.Broadcast({number(result)}, {number(values)}); // {tiles[result].name}"
                case _:
                    assert_never(step)
        for store in blocks.stores:
            if store.slice.interleave > 1:
                yield f"groups_.Interleave({self.arguments.outputs[store.tensor].constant}, {number(store.buffer)});"

    def _tiler_calls(self, tiling: StageTiling, signature: Signature) -> Iterator[str]:
        blocks, function, numbers = self.schedules[signature], tiling.function, list(self.operands)
        columns = blocks.columns.args[0] if len(blocks.columns.args) == 1 else shapes.size_of(blocks.columns)
        sizes = ", ".join(map(tiling.code, (self._groups.count, self._groups.limit, columns)))
        yield f"tiler.Groups({sizes}, /* period */ {blocks.period});"
        for each in (*blocks.loads, *blocks.stores):
            is_store = each in blocks.stores
            argument = (self.arguments.outputs if is_store else self.arguments.inputs)[each.tensor]
            number = numbers.index(argument.constant if is_store else self.constants[_key(each)])
            start = f"tiling->slices[{number}], {function.element_bytes(argument)}, {_described(each)}"
            if is_store:
                yield f"tiler.Store({start}, call.{function.members.shapes[each.tensor]});"
            else:
                present = host.negation(absent(each.tensor)) if argument.tensor.optional else host.TRUE
                yield f"tiler.Load({start}, /* is read */ {tiling.code(host.conjunction(present, each.when))});"
        for index, buffer in enumerate(blocks.kept):
            yield f"tiler.Keep(tiling->kept[{index}], /* bytes */ {buffer.value.dtype.size}, /* unit */ {buffer.unit});"
        yield f"tiler.Need({function.compute_need(self.programs[signature], [])});"


def _key(load: Transfer) -> object:
    """The same for every signature that loads this slice."""
    return load.tensor, load.slice.start, load.slice.height


def _described(transfer: Transfer) -> str:
    """With a call for each number that is not the default."""
    start, height, interleave = transfer.slice.start, transfer.slice.height, transfer.slice.interleave
    calls = {
        f"AtRow(/* lo / */ {start.divisor}, /* times */ {start.per_quotient})": start.per_quotient,
        f"PerGroup({start.per_group})": start.per_group,
        f"Offset({start.offset})": start.offset,
        f"RowsPerLine({height.unit})": height.unit,
        f"PaddedTo({height.span})": height.span > 1,
        f"Interleaving({interleave})": interleave > 1,
    }
    return "opgen::GroupSlice()" + "".join(f".{call}" for call, is_given in calls.items() if is_given)
