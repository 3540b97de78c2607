"""The class and the tiler of the streaming strategy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opgen.emit.kernel.arguments import Argument
from opgen.emit.kernel.body import Body, body_of
from opgen.emit.kernel.stage import StageEmitter
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.formula.needs import absent
from opgen.lower.barriers import repeatable
from opgen.schedule import broadcast, parts, streaming
from opgen.schedule.streaming import Streaming
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_SEGMENTS_PER_BROADCAST_INPUT = 3  # as loaded, as expanded, and its table of offsets


@dataclass(frozen=True)
class _Tile:
    name: str
    type: str
    lane: str
    is_always_used: bool


@dataclass(frozen=True)
class _ClassView:
    streams: list[_Tile]
    outputs: list[_Tile]
    has_scratch: bool
    buffers: int


@dataclass(frozen=True)
class _Operand:
    name: str
    element_bytes: str
    shape: str = ""
    condition: str = ""


@dataclass(frozen=True)
class _TilerView:
    op_type: str
    owner: str
    broadcasts: bool
    has_block_copies: bool
    segments: int
    needs: list[tuple[str, str]]
    inputs: list[_Operand]
    outputs: list[_Operand]
    shape: str


class StreamingEmitter(StageEmitter[Streaming]):
    strategy = "streaming"

    @cached_property
    def broadcasts(self) -> bool:
        """Whether a stream can be smaller than the output."""
        return not all(load.fills for stage in self.stages.values() for load in stage.loads)

    @cached_property
    def streams(self) -> list[Argument]:
        """The inputs that move tile by tile."""
        return [each for each in self.arguments.inputs.values() if each in self.moved]

    @cached_property
    def outputs(self) -> list[Argument]:
        return [each for each in self.arguments.outputs.values() if each in self.moved]

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_broadcast.h" if self.broadcasts else "opgen_elementwise.h"]

    @property
    def layout_header(self) -> str:
        return "opgen_broadcast_layout.h" if self.broadcasts else "opgen_elementwise_layout.h"

    @property
    def tiler_header(self) -> str:
        return "opgen_broadcast_tiler.h" if self.broadcasts else "opgen_elementwise_tiler.h"

    @property
    def paths(self) -> Sequence[str]:
        return [f"Path::{path}" for path in broadcast.PATH.values] if self.broadcasts else []

    @property
    def variants(self) -> Sequence[str]:
        return [self.describe(path, {}) for path in range(max(len(self.paths), 1))]

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return [self.describe(path, fields)]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        return list(broadcast.PATH.values.values())[path]

    def strategy_members(self) -> list[Member]:
        members = [Member("split", streaming.SPLIT), Member("buffers", parts.QUEUES)]
        if self.broadcasts:
            members.append(Member("axes", broadcast.AXES))
        members += [
            Member(each.variable, broadcast.INPUT if self.broadcasts else streaming.OPERAND) for each in self.streams
        ]
        return members + [Member(output.variable, streaming.OPERAND) for output in self.outputs]

    def class_code(self) -> str:
        moved = [*self.streams, *self.outputs]
        buffers = {each.storage: each.variable for each in moved}

        def body_for(signature: Signature) -> Body:
            (program,) = self.programs[signature]
            return body_of(repeatable(program), self.surroundings(self.scope, buffers))

        bodies = self.bodies(body_for)
        tiles = [
            _Tile(
                each.variable,
                self.type_of(each),
                self.lane_of(each),
                all(each.storage in body.buffers for _, body in bodies),
            )
            for each in moved
        ]
        has_scratch = self.broadcasts or any(any(program.scratch) for program in self.all_programs)
        count = len(self.streams)
        own = _ClassView(tiles[:count], tiles[count:], has_scratch, streaming.buffer_count(self.operator.spec))
        return self.rendered_class("streaming_class.h", bodies, own)

    def tiler_code(self, tiling: StageTiling) -> str:
        function = tiling.function
        view = _TilerView(
            self.arguments.names.op_type,
            tiling.owner,
            self.broadcasts,
            self.arguments.has_block_copies,
            len(self.streams) * (_SEGMENTS_PER_BROADCAST_INPUT if self.broadcasts else 1) + len(self.outputs),
            function.by_signature({key: function.compute_need(own, own) for key, own in self.programs.items()}),
            [self._input(tiling, each) for each in self.streams],
            [_Operand(output.variable, function.element_bytes(output)) for output in self.outputs],
            tiling.code(shapes.input_shape(self.outputs[0].name)),
        )
        return render_template("op_host/streaming_tiler.cpp", view)

    def _input(self, tiling: StageTiling, argument: Argument) -> _Operand:
        present = host.negation(absent(argument.name)) if argument.tensor.optional else host.TRUE
        reads = {}
        for signature, stage in self.stages.items():
            when = next((load.when for load in stage.loads if load.name == argument.name), host.FALSE)
            reads[signature] = tiling.code(host.conjunction(when, present))
        code, shape = tiling.function.choice_of(reads), tiling.code(shapes.input_shape(argument.name))
        return _Operand(
            argument.variable, tiling.function.element_bytes(argument), shape, "" if code == "true" else code
        )
