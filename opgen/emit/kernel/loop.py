"""The loop strategy: rows, tiled by the kernel for each iteration."""

from collections.abc import Sequence
from dataclasses import dataclass

from opgen.emit.kernel.body import Body
from opgen.emit.kernel.device_values import DeviceSpelling
from opgen.emit.kernel.looped import Looped
from opgen.emit.kernel.rows import RowsEmitter
from opgen.emit.kernel.rows_tiling import Call, RowsCalls, view_values
from opgen.emit.kernel.runs import Lookups
from opgen.emit.kernel.tiling import StageTiling
from opgen.emit.templating import render_template
from opgen.formula import host, shapes
from opgen.formula.graph import Node
from opgen.schedule.rows.passes import LONGEST_NUMBERED_ROW, Rows
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class _IterationView:
    operands: int
    sources: int
    transfers: list[Call]
    addresses: dict[str, str]
    runtime_type: str
    lookups: Lookups
    binding: list[str]


class LoopEmitter(Looped[Rows], RowsEmitter):
    strategy = "loop"
    runtime = "rows"  # each iteration has its own, since a queue is not made to be set up twice
    source_tilings = "sources_"
    runs_variable = "runs"

    @property
    def headers(self) -> Sequence[str]:
        loop, *others = super().headers
        tilers = {"opgen_sources_planner.h": self.sources, "opgen_quick_runs_tiler.h": self.lookups}
        return [loop, *self.feature_headers, *(header for header, parts in tilers.items() if parts), *others]

    @property
    def tiler_headers(self) -> Sequence[str]:
        return [self.tiler_header]

    def class_code(self) -> str:
        return self.looped_class("loop_class.h", self.bodies(self.process), self.bodies(self._needs))

    def own_values(self, signature: Signature) -> list[Node]:
        rows = self.schedules[signature]
        return [*view_values(rows), *(each.access.buffer.shape for each in rows.row_stores)]

    def iteration(self, signature: Signature, spelling: DeviceSpelling) -> Sequence[str]:
        rows, operands = self.schedules[signature], self.operands
        transfers = list(RowsCalls(self, spelling, list(operands), self.sources, self.lookups).transfers(rows))
        addresses = {
            operands[each.key].constant: self.address_of(each.access.buffer)
            for each in (*rows.loads, *rows.stores, *rows.row_stores)
            if operands[each.key].address
        }
        binding = self.lookups.binding(self.runs_variable, [signature], self.address_of)
        view = _IterationView(
            len(operands), len(self.sources), transfers, addresses, self.runtime_type, self.lookups, binding
        )
        return render_template("op_kernel/loop_iteration", view).splitlines()

    def requirements(self, tiling: StageTiling) -> Sequence[str]:
        fits = {key: self.iterations.holds(tiling, _can_be_numbered(rows)) for key, rows in self.schedules.items()}
        code = tiling.function.choice_of(fits)
        return [] if code == "true" else [f'launch.Require({code}, "a row is too long for argmax or argmin");']

    def _needs(self, signature: Signature) -> Body:
        calls = RowsCalls(self, self.spelling(), list(self.operands), self.sources, self.lookups)
        needs = calls.needs(self.schedules[signature], self.programs[signature])
        return Body(tuple(f"tiler.{call.code.replace('opgen::', '')};" for call in needs))


def _can_be_numbered(rows: Rows) -> Node:
    domain = rows.stage.domain
    if not (rows.positions and domain.axes):
        return host.TRUE
    count = shapes.size_of(shapes.operation("reduced", domain.shape, domain.axes, host.TRUE))
    length = host.call("floor_divide", shapes.size_of(domain.shape), count)
    return host.call("less_equal", length, LONGEST_NUMBERED_ROW)
