"""The box strategy for lists."""

from collections.abc import Sequence

from opgen.emit.kernel.arguments import Argument, TypeParameter
from opgen.emit.kernel.box import BoxEmitter, ClassView, Side, TilerView
from opgen.emit.kernel.stage import Tile
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.kernel.whole import WholeEmitter
from opgen.emit.templating import render_template
from opgen.schedule import parts
from opgen.schedule.movement import layout
from opgen.schedule.movement.route import Movement, Route
from opgen.schedule.tiling_data import Member


class MovementKernel(WholeEmitter[Movement], BoxEmitter):
    @property
    def route(self) -> Route:
        return next(iter(self.cuts.values())).route

    @property
    def template_parameters(self) -> tuple[TypeParameter, ...]:
        return self.arguments.types if self.all_programs else ()

    @property
    def moved(self) -> list[Argument]:
        return [self.inputs[self.route.source], next(iter(self.outputs.values()))]

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_ragged_mover.h" if self.route.may_be_ragged else "opgen_box_mover.h"]

    @property
    def tiler_header(self) -> str:
        return "opgen_ragged_tiler.h" if self.route.may_be_ragged else "opgen_box_tiler.h"

    @property
    def paths(self) -> Sequence[str]:
        return ["BoxMover", "RaggedMover"] * self.route.may_be_ragged

    def strategy_members(self) -> list[Member]:
        ragged = [Member("ragged", layout.RAGGED), Member("members", parts.MEMBERS)]
        return super().strategy_members() + ragged * self.route.may_be_ragged

    def class_code(self) -> str:
        tiles = {
            each.storage: Tile(each.variable, self.lane_of(each), f"staging_.{getter}<{{}}>()")
            for each, getter in zip(self.moved, ("Source", "Target"), strict=True)
        }
        computes, clear = bool(self.all_programs), "mover.ClearPadding({});"
        bodies = self.bodies(lambda key: self.block(self.programs[key][0], tiles, "", clear)) if computes else []
        source, target = (Side(each.variable, each.tensor.list) for each in self.moved)
        own = ClassView(
            source, target, computes, any(body.clears_padding for _, body in bodies), self.route.may_be_ragged
        )
        return self.rendered_class("box_class.h", bodies, own)

    def tiler_code(self, tiling: StageTiling) -> str:
        function, route = tiling.function, self.route
        calls = [(step.method, list(map(tiling.code, step.args))) for step in route.steps]
        members = f"call.{function.members.shapes[route.source]}" if self.moved[0].tensor.list else ""
        source = f"opgen::View({tiling.code(route.shape)}{f', opcall::Length({members})' if members else ''})"
        needs = {key: function.compute_need(each, each) for key, each in self.programs.items() if each}
        view = TilerView(
            tiling.owner,
            function.element_bytes(self.moved[0]),
            function.element_bytes(self.moved[1]),
            source + "".join(f".{method}({', '.join(args)})" for method, args in calls),
            function.by_signature(needs) if needs else (),
            f"{tiling.code(route.shape)}, {calls[0][1][0]}" if route.may_be_ragged else "",
            members,
        )
        return render_template("op_host/box_tiler.cpp", view)
