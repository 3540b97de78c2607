"""The class and the tiler of the sort strategy, for a whole stage and for each iteration of a loop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.emit.kernel.body import Body
from opgen.emit.kernel.device_values import DeviceSpelling
from opgen.emit.kernel.literals import element_type
from opgen.emit.kernel.looped import Looped
from opgen.emit.kernel.stage import StageEmitter
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.templating import render_template
from opgen.formula.graph import Node
from opgen.plan.model import Buffer
from opgen.schedule import sort
from opgen.schedule.sort import Sort
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_WORKSPACE = "GetUserWorkspace(workspace_)"


@dataclass(frozen=True)
class _SortView:
    comments: list[str]
    element: str
    source: str
    values: str
    indices: str
    spare: str
    job: str  # in a loop, the view and the job that the kernel tiles


class _SortPrinter(StageEmitter[Sort]):
    strategy = "sort"

    def statements(self, signature: Signature, spare: str, job: str = "") -> tuple[str, ...]:
        """Those that run all levels."""
        schedule = self.schedules[signature]
        source, targets = schedule.source.buffer, {key: self.address_of(each) for key, each in schedule.targets.items()}
        view = _SortView(
            list(dict.fromkeys(statement.text for statement in schedule.stage.statements)),
            self._element(source),
            self.address_of(source),
            targets.get("values", "/* values */ nullptr"),
            targets.get("indices", "/* indices */ nullptr"),
            spare,
            job,
        )
        return tuple(render_template("op_kernel/sort_levels", view).splitlines())

    def job(self, schedule: Sort, spelling: StageTiling | DeviceSpelling) -> str:
        def width(buffer: Buffer) -> str:
            return spelling.element_bytes(buffer, self.parameter_of(buffer))

        indices = schedule.targets.get("indices")
        members = {
            "axis": spelling.code(schedule.axis),
            "count": spelling.code(schedule.order.count),
            "descends": spelling.code(schedule.order.descending),
            "valueBytes": width(schedule.source.buffer),
            "storesValues": "true" if "values" in schedule.targets else "false",
            "indexBytes": width(indices) if indices else "0",
        }
        return f"SortJob{{{', '.join(f'/* {name} */ {code}' for name, code in members.items())}}}"

    def _element(self, buffer: Buffer) -> str:
        if argument := self.arguments.of(buffer):
            return self.type_of(argument)
        parameter = self.parameter_of(buffer)
        return parameter.name if parameter else element_type(buffer.dtype)


class SortEmitter(_SortPrinter):
    layout_header = "opgen_sort_layout.h"
    tiler_header = "opgen_sort_tiler.h"
    headers = ("opgen_sort.h", "opgen_stages_sync.h")

    @property
    def syncs_cores(self) -> bool:
        return True

    @property
    def variants(self) -> Sequence[str]:
        return sort.VARIANTS

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return sort.variants(fields)

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        return sort.strategy(fields)

    def strategy_members(self) -> list[Member]:
        return [Member("sort", sort.SORT)]

    def address_of(self, buffer: Buffer) -> str:
        """In `Process`."""
        argument = self.arguments.of(buffer)
        return f"{argument.variable}_" if argument else f"{_WORKSPACE} + tiling_->{self.offsets[buffer.name]}"

    def class_code(self) -> str:
        return self.rendered_class("sort_class.h", self.bodies(lambda key: Body(self.statements(key, _WORKSPACE))))

    def tiler_code(self, tiling: StageTiling) -> str:
        choice_of, schedules = tiling.function.choice_of, self.schedules
        source = choice_of({key: tiling.view(each.source) for key, each in schedules.items()})
        job = choice_of({key: f"opgen::{self.job(each, tiling)}" for key, each in schedules.items()})
        return f"opgen::TileSort(launch, {tiling.owner}sort, {source}, {job});\n"


class SortLoopEmitter(Looped[Sort], _SortPrinter):
    @property
    def headers(self) -> Sequence[str]:
        return [*super().headers, "opgen_sort.h"]

    def class_code(self) -> str:
        return self.looped_class("looped_class.h")

    def own_values(self, signature: Signature) -> list[Node]:
        schedule = self.schedules[signature]
        indices = (arg for step in schedule.source.steps for arg in step.args)
        return [schedule.source.buffer.shape, *indices, schedule.axis, schedule.order.count, schedule.order.descending]

    def iteration(self, signature: Signature, spelling: DeviceSpelling) -> Sequence[str]:
        schedule = self.schedules[signature]
        assert schedule.stage.spare
        job = f"{spelling.view(schedule.source)}, {self.job(schedule, spelling)}"
        return self.statements(signature, self.address_of(schedule.stage.spare), job)
