"""Reductions as totals that a kernel keeps in 32-bit lanes, with the work before and after them."""

from collections.abc import Iterable
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Formula
from opgen.formula.graph import Node, walk
from opgen.formula.numbers import Numbers, cast
from opgen.plan import means
from opgen.schedule.misfit import Misfit
from opgen.schedule.work import tile

_F32, _I32 = DType.FLOAT32, DType.INT32
_NUMBERS = Numbers()


@dataclass(frozen=True)
class Fold:
    kind: str  # SUM, PROD, MAX or MIN
    terms: Node
    total: Node  # the `input` node that reads it
    origin: Node  # in the formula

    @property
    def name(self) -> str:
        return str(self.total.value)


class Folds:
    def __init__(self, formula: Formula, mark: str = "*") -> None:
        """`mark` sets the names of its totals apart."""
        self._mark = mark
        self._names = {each.value: each.name for each in reversed(formula.statements)}
        self._cancelled = means.cancelled_values(formula)
        self._by_total: dict[Node, Fold] = {}

    def reduction(self, origin: Node, kind: str, terms: Node, length: Node) -> Node:
        """Its result, in terms of a total."""
        if kind.startswith("arg"):
            raise Misfit(origin, f"{kind} is not among the reductions of this schedule")
        if kind in ("any", "all"):
            extreme = self._total(origin, "max" if kind == "any" else "min", cast(terms, _F32))
            return _NUMBERS.apply("greater", [extreme, host.literal(0.0)])
        if kind == "mean":
            mean = _NUMBERS.apply("divide", [self._total(origin, "sum", terms), length])
            if origin not in self._cancelled:
                return mean
            least, greatest = (self._total(origin, each, terms, f"{each}_term") for each in ("min", "max"))
            return means.within_extremes(mean, least, greatest)
        # float32 holds the small integers exactly.
        return cast(self._total(origin, kind, cast(terms, _F32) if terms.dtype.size < 4 else terms), terms.dtype)

    def narrowed(self, value: Node) -> Node:
        """An integer sum or product that is cut down to 32 bits or fewer has the same bits if it wraps there."""
        fold = self._by_total.get(value.args[0]) if value.op == "cast" else None
        if fold is None or fold.kind not in ("SUM", "PROD") or not fold.terms.dtype.is_integer:
            return value
        narrow = fold.terms.args[0] if fold.terms.op == "cast" else fold.terms
        if not value.dtype.is_integer or max(value.dtype.size, narrow.dtype.size) > 4:
            return value
        return cast(self._total(fold.origin, fold.kind, cast(narrow, _I32)), value.dtype)

    def under(self, results: Iterable[Node]) -> tuple[Fold, ...]:
        """Those that the results read."""
        folds = tuple(self._by_total[value] for value in walk(results) if value in self._by_total)
        for fold in folds:
            if fold.terms.type not in (_F32, _I32):
                raise Misfit(fold.origin, f"it cannot reduce in {fold.terms.type}")
        return folds

    def _total(self, origin: Node, kind: str, terms: Node, name: str = "") -> Node:
        for fold in self._by_total.values():
            if (fold.kind, fold.terms) == (kind.upper(), terms):
                return fold.total
        name = name or self._names.get(origin, f"{kind.lower()}_value")
        total = tile(name + self._mark * (len(self._by_total) + 1), terms)
        self._by_total[total] = Fold(kind.upper(), terms, total, origin)
        return total
