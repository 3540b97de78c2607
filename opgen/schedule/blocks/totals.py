"""Reductions over blocks as totals in 32-bit lanes, with the work before and after them."""

from collections.abc import Iterable
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.graph import Node, walk
from opgen.formula.numbers import Numbers, cast
from opgen.plan import means
from opgen.plan.lines import Lines
from opgen.plan.model import tile
from opgen.schedule.blocks.shapes import require

_F32, _NUMBERS = DType.FLOAT32, Numbers()


@dataclass(frozen=True)
class Total:
    kind: str  # SUM, PROD, MAX or MIN
    terms: Node
    tile: Node
    origin: Node  # the `reduce` node


class Totals:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._by_tile: dict[Node, Total] = {}

    def reduction(self, origin: Node, kind: str, terms: Node, length: Node, is_exact: bool) -> Node:
        """Its result, in terms of totals."""
        require(not kind.startswith("arg"))
        if kind in ("any", "all"):
            extreme = self._total(origin, "max" if kind == "any" else "min", cast(terms, _F32))
            return _NUMBERS.apply("greater", [extreme, host.literal(0.0)])
        if kind == "mean":
            mean = _NUMBERS.apply("divide", [self._total(origin, "sum", terms), length])
            if not is_exact:
                return mean
            least, greatest = (self._total(origin, each, terms, f"{each}_term") for each in ("min", "max"))
            return means.within_extremes(mean, least, greatest)
        # float32 holds the small integers exactly.
        return cast(self._total(origin, kind, cast(terms, _F32) if terms.dtype.size < 4 else terms), terms.dtype)

    def narrowed(self, value: Node) -> Node:
        """An integer sum or product that is cut down to 32 bits or fewer has the same bits if it wraps there."""
        total = self._by_tile.get(value.args[0]) if value.op == "cast" else None
        if total is None or total.kind not in ("SUM", "PROD") or not total.terms.dtype.is_integer:
            return value
        narrow = total.terms.args[0] if total.terms.op == "cast" else total.terms
        if not value.dtype.is_integer or max(value.dtype.size, narrow.dtype.size) > 4:
            return value
        return cast(self._total(total.origin, total.kind, cast(narrow, DType.INT32)), value.dtype)

    def under(self, results: Iterable[Node]) -> list[Total]:
        """Those that the results read."""
        return [self._by_tile[value] for value in walk(results) if value in self._by_tile]

    def _total(self, origin: Node, kind: str, terms: Node, name: str = "") -> Node:
        def key(kind: str, terms: Node, origin: Node) -> object:
            return kind.upper(), terms, origin.value[0].terms.unit, origin.value[1].unit

        for total in self._by_tile.values():
            if key(total.kind, total.terms, total.origin) == key(kind, terms, origin):
                return total.tile
        name = name or self._lines.name_of([origin]) or f"{kind.lower()}_value"
        made = tile(name + "*" * (len(self._by_tile) + 1), terms.dtype)
        self._by_tile[made] = Total(kind.upper(), terms, made, origin)
        return made
