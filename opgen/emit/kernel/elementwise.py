"""The kernel and the tiling function of the elementwise schedule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.emit.host_expression import host_code
from opgen.emit.kernel.body import Body, body_of
from opgen.emit.kernel.device import Device
from opgen.emit.kernel.interface import Argument, Interface, common_parts
from opgen.emit.kernel.tiling import Tiling
from opgen.formula import host
from opgen.formula.needs import absent
from opgen.formula.operator import Operator
from opgen.lower.barriers import repeatable
from opgen.lower.program import Program
from opgen.schedule import broadcast, elementwise, parts
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_TEMPLATE_WORDS = "area axes buffers in inQueue kernel out outQueue routines scratch scratchBuffer split tiles".split()  # noqa: SIM905
_SEGMENTS_PER_BROADCAST_INPUT = 3  # as loaded, as expanded, and its table of offsets


@dataclass(frozen=True)
class _Tile:
    name: str
    type: str
    lane: str
    is_always_used: bool


@dataclass(frozen=True)
class _KernelView:
    streams: list[_Tile]
    outputs: list[_Tile]
    has_scratch: bool


@dataclass(frozen=True)
class _Operand:
    name: str
    element_bytes: str
    shape: str = ""
    condition: str = ""


@dataclass(frozen=True)
class _TilingView:
    broadcasts: bool
    has_block_copies: bool
    segments: int
    scratch: list[tuple[str, str]]
    scratch_parameters: list[str]
    inputs: list[_Operand]
    outputs: list[_Operand]
    output_shape: str


@dataclass(frozen=True)
class ElementwiseKernel(Interface):
    plan: elementwise.Elementwise

    @staticmethod
    def of(
        operator: Operator, plan: elementwise.Elementwise, programs: Mapping[Signature, tuple[Program, ...]]
    ) -> "ElementwiseKernel":
        return ElementwiseKernel(**common_parts(operator, programs, _TEMPLATE_WORDS), plan=plan)

    @property
    def streams(self) -> list[Argument]:
        return [self.inputs[name] for name in self.plan.streams]

    def schedule_members(self) -> list[Member]:
        members = [Member("split", elementwise.SPLIT), Member("buffers", parts.QUEUES)]
        if self.plan.broadcasts:
            members.append(Member("axes", broadcast.AXES))
        stream = broadcast.INPUT if self.plan.broadcasts else elementwise.OPERAND
        members += [Member(each.variable, stream) for each in self.streams]
        return members + [Member(output.variable, elementwise.OPERAND) for output in self.outputs.values()]

    def strategy(self, tiling_key: int, fields: Mapping[str, Any]) -> str:
        return list(broadcast.PATH.values.values())[tiling_key]

    @property
    def tiling_keys(self) -> Sequence[int]:
        return range(len(broadcast.PATH.values) if self.plan.broadcasts else 1)

    @property
    def strategies(self) -> Sequence[str]:
        return [self.strategy(key, {}) for key in self.tiling_keys]

    def strategies_of(self, tiling_key: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return [self.strategy(tiling_key, fields)]

    def files(self) -> dict[str, str]:
        layout = "opgen_broadcast_layout" if self.plan.broadcasts else "opgen_elementwise_layout"
        return self._device_files(layout) | self._tiling_files()

    def _device_files(self, layout: str) -> dict[str, str]:
        broadcasts = self.plan.broadcasts
        device = Device(self, {"ReadUniform"} if broadcasts else set())
        moved = [*self.streams, *self.outputs.values()]
        buffers = {each.storage: each.variable for each in moved}

        def body_for(signature: Signature) -> Body:
            (program,) = self.programs[signature]
            return body_of(repeatable(program), device.surroundings(program, self.scope, buffers))

        bodies = device.bodies(body_for)
        tiles = [
            _Tile(
                each.variable,
                device.type_of(each),
                device.lane_of(each),
                all(storage in body.buffers for _, body in bodies),
            )
            for storage, each in zip(buffers, moved, strict=True)
        ]
        has_scratch = broadcasts or any(any(program.scratch) for program in self.all_programs())
        return device.files(
            "kernel.h",
            layout,
            moved=moved,
            bodies=bodies,
            own=_KernelView(tiles[: len(self.streams)], tiles[len(self.streams) :], has_scratch),
            paths=[f"Path::{path}" for path in broadcast.PATH.values] if broadcasts else [],
        )

    def _tiling_files(self) -> dict[str, str]:
        tiling, broadcasts = Tiling(self, ("broadcast", "inputs", "path")), self.plan.broadcasts
        view = _TilingView(
            broadcasts,
            self.has_block_copies,
            len(self.streams) * (_SEGMENTS_PER_BROADCAST_INPUT if broadcasts else 1) + len(self.outputs),
            tiling.by_signature({key: tiling.compute_need(stages, stages) for key, stages in self.programs.items()}),
            tiling.types_so_far(),
            [self._input(tiling, each) for each in self.streams],
            [_Operand(output.variable, tiling.element_bytes(output)) for output in self.outputs.values()],
            tiling.members.output_shape,
        )
        header = "broadcast_tiler" if broadcasts else "elementwise_tiler"
        code = [each.condition for each in view.inputs]
        return tiling.files("elementwise_tiling.cpp", header, str(self.plan.buffers), view, code)

    def _input(self, tiling: Tiling, argument: Argument) -> _Operand:
        present = host.negation(absent(argument.name)) if argument.tensor.optional else host.TRUE
        reads = {
            signature: host_code(host.conjunction(read_when.get(argument.name, host.FALSE), present), tiling.variables)
            for signature, read_when in self.plan.read_when.items()
        }
        cases = tiling.by_signature(reads, commonest_last=False)
        code = "".join(f"({test}) ? {read} : " if test else read for test, read in cases)
        shape = tiling.members.shapes[argument.name]
        return _Operand(argument.variable, tiling.element_bytes(argument), shape, "" if code == "true" else code)
