"""Reductions over blocks as totals in 32-bit lanes, with the work before and after them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from opgen.dtypes import DType
from opgen.formula.graph import Node, walk
from opgen.formula.numbers import cast
from opgen.plan.lines import Lines
from opgen.plan.model import tile
from opgen.plan.outer_reductions import narrow_terms
from opgen.schedule.blocks.shapes import require
from opgen.schedule.reductions import result_of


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
        return result_of(kind, terms, length, partial(self._total, origin), is_exact=is_exact)

    def narrowed(self, value: Node) -> Node:
        """An integer sum or product that is cut down to 32 bits or fewer has the same bits if it wraps there."""
        total = self._by_tile.get(value.args[0]) if value.op == "cast" else None
        if total and (terms := narrow_terms(total.kind.lower(), total.terms, value.dtype)):
            return cast(self._total(total.origin, total.kind, cast(terms, DType.INT32)), value.dtype)
        return value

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
