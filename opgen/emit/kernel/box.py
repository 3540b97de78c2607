"""The class and the tiler of the box strategy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.emit.accesses import view_code
from opgen.emit.kernel.arguments import TypeParameter
from opgen.emit.kernel.body import Body
from opgen.emit.kernel.stage import StageEmitter, Tile
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.templating import render_template
from opgen.lower.program import Storage
from opgen.schedule import parts
from opgen.schedule.box import layout
from opgen.schedule.box.matching import Box
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class _Side:
    address: str
    is_list: bool


@dataclass(frozen=True)
class _ClassView:
    source: _Side
    target: _Side
    computes: bool
    needs_mover: bool
    may_be_ragged: bool


@dataclass(frozen=True)
class _TilerView:
    owner: str
    source_bytes: str
    target_bytes: str
    source: str
    needs: Sequence[tuple[str, str]]  # if it computes
    ragged: str  # the arguments of the tiler for members of unequal sizes
    members: str


class BoxEmitter(StageEmitter[Box]):
    strategy = "box"
    layout_header = "opgen_movement_layout.h"

    @property
    def may_be_ragged(self) -> bool:
        return self._first.may_be_ragged

    @property
    def tiler_header(self) -> str:
        return "opgen_ragged_tiler.h" if self.may_be_ragged else "opgen_box_tiler.h"

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_ragged_mover.h" if self.may_be_ragged else "opgen_box_mover.h"]

    @property
    def template_parameters(self) -> tuple[TypeParameter, ...]:
        return self.arguments.types if self.all_programs else ()

    @property
    def paths(self) -> Sequence[str]:
        return ["BoxMover", "RaggedMover"] if self.may_be_ragged else []

    @property
    def variants(self) -> Sequence[str]:
        return layout.STAGINGS

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return [layout.STAGINGS[bool(fields["staging.gathers"])]]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        return layout.strategy(fields, is_ragged=path == 1)

    def strategy_members(self) -> list[Member]:
        members = [Member("split", parts.CORE_SPLIT), Member("staging", layout.STAGING), Member("box", layout.BOX)]
        if self.may_be_ragged:
            members += [Member("ragged", layout.RAGGED), Member("members", parts.MEMBERS)]
        return members

    def class_code(self) -> str:
        source, target = (_Side(self.address_of(e.buffer), bool(e.buffer.outer)) for e in self._first.stage.accesses)
        bodies = self.bodies(self._work) if self.all_programs else []
        needs_mover = any(body.clears_padding for _, body in bodies)
        own = _ClassView(source, target, bool(bodies), needs_mover, self.may_be_ragged)
        return self.rendered_class("box_class.h", bodies, own)

    def tiler_code(self, tiling: StageTiling) -> str:
        function, first = tiling.function, self._first
        source_bytes, target_bytes = (
            function.choice_of(
                {key: self.bytes_of(tiling, each.accesses[side].buffer) for key, each in self.stages.items()}
            )
            for side in (0, 1)
        )
        needs = {key: tiling.compute_need(own, own) for key, own in self.programs.items() if own}
        shapes = {key: tiling.code(box.source.shape) for key, box in self.schedules.items() if box.may_be_ragged}
        axes = {key: tiling.code(box.axis) for key, box in self.schedules.items() if box.axis}
        view = _TilerView(
            tiling.owner,
            source_bytes,
            target_bytes if needs else source_bytes,
            function.choice_of({key: _view(tiling, box) for key, box in self.schedules.items()}),
            function.by_signature(needs) if needs else (),
            f"{function.choice_of(shapes)}, {function.choice_of(axes)}" if shapes else "",
            f"call.{function.members.shapes[first.source.buffer.name]}" if shapes else "",
        )
        return render_template("op_host/box_tiler.cpp", view)

    @property
    def _first(self) -> Box:
        """All have the same source and target."""
        return next(iter(self.schedules.values()))

    def _work(self, signature: Signature) -> Body:
        stage, scope = self.stages[signature], self.scope.child()
        source, target = (
            Tile(self.variable_of(access.buffer, scope), self.lane_of(access.buffer), f"staging_.{side}<{{}}>()")
            for access, side in zip(stage.accesses, ("Source", "Target"), strict=True)
        )
        tiles = {Storage("input", stage.loads[0].name): source, Storage("output", stage.stores[0].name): target}
        return self.block(self.programs[signature][0], tiles, clear_padding="mover.ClearPadding({});")


def _view(tiling: StageTiling, box: Box) -> str:
    members = box.source.buffer.outer
    view = view_code(box.source, tiling.code, members.count if members else None)
    return f"opgen::{view}.Join({tiling.code(box.axis)})" if box.axis else f"opgen::{view}"
