"""The code for the sources of gathers by lanes, in a rows stage and in its tiler."""

from collections.abc import Iterable

from opgen.formula.graph import walk
from opgen.formula.intrinsics import Intrinsic
from opgen.schedule.rows import layout
from opgen.schedule.rows.carries import Turn
from opgen.schedule.rows.passes import Rows
from opgen.schedule.rows.sources import are_counted
from opgen.schedule.rows.transfers import Transfer
from opgen.schedule.tiling_data import Member


class Sources:
    """Those of all signatures, each with a number."""

    def __init__(self, schedules: Iterable[Rows]) -> None:
        self._keys = list(dict.fromkeys(source.key for rows in schedules for source in rows.sources))

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def members(self) -> list[Member]:
        return [Member("sources", layout.SOURCE, length=len(self))] if self else []

    def number(self, source: Transfer) -> int:
        return self._keys.index(source.key)

    def planner(self, rows: Rows, source: Transfer) -> str:
        """The argument for a tiler's `Source`."""
        values = (value for work in rows.works if work.turn is Turn.PASS for value in walk(work.outputs.values()))
        gathers = sum(value.op == Intrinsic.TAKE and value.args[0].value in source.tiles for value in values)
        flag = str(are_counted(rows.stage, source.tiles[0])).lower()
        return f"sources[{self.number(source)}].Gathers({max(gathers, 1)}, /* areCounted */ {flag})"
