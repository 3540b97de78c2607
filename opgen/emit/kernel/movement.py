"""The kernel and the tiling function of the movement schedule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.emit.host_expression import host_code
from opgen.emit.kernel.device import Device, Tile
from opgen.emit.kernel.interface import Argument, Interface, TypeParameter, common_parts
from opgen.emit.kernel.tiling import Tiling
from opgen.formula.operator import Operator
from opgen.lower.program import Program
from opgen.schedule import parts
from opgen.schedule.movement import layout
from opgen.schedule.movement.route import Movement, Route
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class _TilingView:
    source_bytes: str
    target_bytes: str
    computes: bool
    needs: list[tuple[str, str]]
    members: str  # the shapes of the source's, if it is a list
    shape: str
    steps: str
    ragged_axis: str


@dataclass(frozen=True)
class MovementKernel(Interface):
    route: Route

    @staticmethod
    def of(
        operator: Operator, moves: Mapping[Signature, Movement], programs: Mapping[Signature, tuple[Program, ...]]
    ) -> "MovementKernel":
        route = next(iter(moves.values())).route
        return MovementKernel(**common_parts(operator, programs, ("kernel", "mover", "routines")), route=route)

    @property
    def computes(self) -> bool:
        return bool(self.all_programs())

    @property
    def template_parameters(self) -> tuple[TypeParameter, ...]:
        return self.types if self.computes else ()

    @property
    def source(self) -> Argument:
        return self.inputs[self.route.source]

    @property
    def target(self) -> Argument:
        return next(iter(self.outputs.values()))

    def schedule_members(self) -> list[Member]:
        members = [Member("deal", parts.DEAL), Member("staging", layout.STAGING), Member("box", layout.BOX)]
        return members + [Member("ragged", layout.RAGGED), Member("members", parts.MEMBERS)] * self.route.may_be_ragged

    def strategy(self, tiling_key: int, fields: Mapping[str, Any]) -> str:
        return layout.strategy(fields, is_ragged=tiling_key == 1)

    @property
    def tiling_keys(self) -> Sequence[int]:
        return (0, 1) if self.route.may_be_ragged else (0,)

    @property
    def strategies(self) -> Sequence[str]:
        return layout.STAGINGS

    def strategies_of(self, tiling_key: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return [layout.STAGINGS[bool(fields["staging.gathers"])]]

    def files(self) -> dict[str, str]:
        return self._device_files() | self._tiling_files()

    def _device_files(self) -> dict[str, str]:
        device, ragged = Device(self, set()), self.route.may_be_ragged
        bodies = []
        if self.computes:
            tiles = {
                each.storage: Tile(each.variable, device.lane_of(each), f"staging_.{getter}<{{}}>()")
                for each, getter in ((self.source, "Source"), (self.target, "Target"))
            }
            clear = "mover.ClearPadding({});"
            bodies = device.bodies(lambda key: device.block(self.programs[key][0], tiles, clear_padding=clear))
        return device.files(
            "movement_kernel.h",
            "opgen_movement_layout",
            moved=[self.source, self.target],
            bodies=bodies,
            own="ClearPadding" in device.helpers,
            paths=["BoxMover", "RaggedMover"] * ragged,
        )

    def _tiling_files(self) -> dict[str, str]:
        tiling, route = Tiling(self, ("job", "source")), self.route
        calls = [(step.method, [host_code(arg, tiling.variables) for arg in step.args]) for step in route.steps]
        view = _TilingView(
            tiling.element_bytes(self.source),
            tiling.element_bytes(self.target),
            self.computes,
            tiling.by_signature({key: tiling.compute_need(each, each) for key, each in self.programs.items()}),
            f"call.{tiling.members.shapes[route.source]}" if self.source.tensor.list else "",
            host_code(route.shape, tiling.variables),
            "".join(f".{method}({', '.join(args)})" for method, args in calls),
            calls[0][1][0] if route.may_be_ragged else "",
        )
        header = "ragged_tiler" if route.may_be_ragged else "box_tiler"
        return tiling.files("movement_tiling.cpp", header, tiling.buffers(), view, [view.shape, view.steps])
