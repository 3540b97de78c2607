"""The rows strategy for an operator with sliding windows. See `opgen_window_rows.h`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from opgen.dtypes import DType
from opgen.emit.kernel.rows import RowsEmitter
from opgen.emit.kernel.tiling import StageTiling
from opgen.formula.graph import walk
from opgen.formula.operator import Operator
from opgen.lower.machine import TILE_TEST
from opgen.lower.program import Program
from opgen.plan.model import Span
from opgen.schedule.rows import layout
from opgen.schedule.rows.carries import Block, Turn
from opgen.schedule.rows.passes import Rows
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

_FOLDED = "one element of each window at a time"


def suits_windows(operator: Operator, schedules: Mapping[Signature, Rows]) -> bool:
    """The stages that pad an image gain from it too."""
    results = (value for formula in operator.analysis.formulas.values() for value in formula.outputs.values())
    is_plain = not any(rows.stage.is_indexed for rows in schedules.values())
    return is_plain and any(value.op == "window" for value in walk(results))


class WindowRowsEmitter(RowsEmitter):
    tiler_header = "opgen_window_rows_tiler.h"
    tiler_class = "WindowRowsTiler"

    @cached_property
    def may_fold(self) -> bool:
        return any(map(_reads_windows, self.schedules.values())) and all(map(self._can_fold, self.schedules))

    @property
    def runtime_type(self) -> str:
        return f"WindowRows<{super().runtime_type}>"

    @property
    def feature_headers(self) -> Sequence[str]:
        return ["opgen_window_rows.h"]

    @property
    def setup(self) -> Sequence[str]:
        return [f"{self.runtime}.Fold(tiling.isFolded);"] if self.may_fold else []

    def tiler_setup(self, tiling: StageTiling) -> Sequence[str]:
        if not self.may_fold:
            return []
        needs = {key: tiling.compute_need(self.programs[key], self._on_each_chunk(key)) for key in self.schedules}
        return [f"tiler.MayFold({tiling.owner}isFolded, {tiling.function.choice_of(needs)});"]

    def needs_last_chunk_only(self, rows: Rows, work: Block) -> bool:
        by_rows = {store.name for store in rows.stage.stores if store.span is Span.ROWS}
        return by_rows.issuperset(work.outputs)

    def strategy_members(self) -> list[Member]:
        own = [Member("isFolded", DType.BOOL, "each lane of a tile is a row")] if self.may_fold else []
        rows, *others = super().strategy_members()
        return [rows, *own, *others]

    @property
    def variants(self) -> Sequence[str]:
        return [*super().variants, *([_FOLDED] if self.may_fold else [])]

    def variants_of(self, path: int, fields: Mapping[str, Any]) -> Sequence[str]:
        if fields.get("isFolded"):
            return [_FOLDED]
        return [name for name in super().variants if layout.VARIANTS[name](fields)]

    def describe(self, path: int, fields: Mapping[str, Any]) -> str:
        if not fields.get("isFolded"):
            return super().describe(path, fields)
        lines = fields["rows.kept.steps"] * fields["rows.kept.stepElements"]
        return f"{_FOLDED}, {lines} lines of {fields['rows.reduced.stepElements']} windows in a tile"

    def _on_each_chunk(self, signature: Signature) -> list[Program]:
        rows = self.schedules[signature]
        works = zip(rows.works, self.programs[signature], strict=True)
        return [own for work, own in works if work.turn is Turn.PASS and not self.needs_last_chunk_only(rows, work)]

    def _can_fold(self, signature: Signature) -> bool:
        """The rows' values would have lanes between their lines, which trigonometry does not clear."""
        rows = self.schedules[signature]
        on_rows = (
            own for work, own in zip(rows.works, self.programs[signature], strict=True) if work.turn is Turn.ROWS
        )
        tests_tiles = any(each.node.op == TILE_TEST for program in on_rows for each in program.instructions())
        return not (rows.positions or rows.totals or tests_tiles)


def _reads_windows(rows: Rows) -> bool:
    return bool(rows.rows) and any(step.op == "window" for load in rows.loads for step in load.access.steps)
