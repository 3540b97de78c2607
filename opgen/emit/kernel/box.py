"""The class and the tiler of the box strategy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.emit.kernel.arguments import TypeParameter
from opgen.emit.kernel.stage import StageEmitter
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.templating import render_template
from opgen.plan.model import Buffer
from opgen.schedule import parts
from opgen.schedule.box import Box
from opgen.schedule.movement import layout
from opgen.schedule.tiling_data import Member


@dataclass(frozen=True)
class Side:
    address: str
    is_list: bool = False


@dataclass(frozen=True)
class ClassView:
    source: Side
    target: Side
    computes: bool = False
    needs_mover: bool = False
    may_be_ragged: bool = False


@dataclass(frozen=True)
class TilerView:
    owner: str
    source_bytes: str
    target_bytes: str
    source: str
    needs: Sequence[tuple[str, str]] = ()  # if it computes
    ragged: str = ""  # the arguments of the tiler for members of unequal sizes
    members: str = ""


class BoxEmitter(StageEmitter[Box]):
    strategy = "box"
    layout_header = "opgen_movement_layout.h"

    @property
    def tiler_header(self) -> str:
        return "opgen_box_tiler.h"

    @property
    def headers(self) -> Sequence[str]:
        return ["opgen_box_mover.h"]

    @property
    def template_parameters(self) -> tuple[TypeParameter, ...]:
        return ()

    @property
    def variants(self) -> Sequence[str]:
        return layout.STAGINGS

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return [layout.STAGINGS[bool(fields["staging.gathers"])]]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        return layout.strategy(fields, is_ragged=path == 1)

    def strategy_members(self) -> list[Member]:
        return [Member("split", parts.CORE_SPLIT), Member("staging", layout.STAGING), Member("box", layout.BOX)]

    def class_code(self) -> str:
        source, target = (Side(self.address_of(buffer)) for buffer in self._buffers())
        return self.rendered_class("box_class.h", own=ClassView(source, target))

    def tiler_code(self, tiling: StageTiling) -> str:
        function, sources = tiling.function, {key: stage.loads[0].access for key, stage in self.stages.items()}
        width = function.choice_of(
            {key: function.element_bytes(each.buffer, self.parameter_of(each.buffer)) for key, each in sources.items()}
        )
        source = function.choice_of({key: tiling.view(access) for key, access in sources.items()})
        return render_template("op_host/box_tiler.cpp", TilerView(tiling.owner, width, width, source))

    def _buffers(self) -> tuple[Buffer, Buffer]:
        stage = next(iter(self.stages.values()))
        return stage.loads[0].access.buffer, stage.stores[0].access.buffer
