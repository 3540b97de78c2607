"""The kinds of bounds, and how they are held as arrays."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import precise
from opgen.verify.golden.intervals import discrete
from opgen.verify.golden.intervals.disc import Disc
from opgen.verify.golden.intervals.span import Span
from opgen.verify.golden.steps import Array

Bounds = Span | Disc
MOST_CANDIDATES = 64  # that are followed one by one for an index which rounding may decide


@dataclass(frozen=True)
class Among(Span):
    """Indices from a sort. Where rounding may decide one, it is among `count` entries of a table, from `first` on."""

    first: Array
    count: Array
    table: Array

    def admits(self, values: Array) -> Any:
        first, count = (np.broadcast_to(each, values.shape) for each in (self.first, self.count))
        found = (count <= 1) | (count > MOST_CANDIDATES)
        for offset in range(min(count.max(initial=0), MOST_CANDIDATES)):
            found |= (offset < count) & (self.table.take(first + offset, mode="clip") == values)
        return super().admits(values) & found

    def describe(self, position: int) -> str:
        first, count = (each[position % each.size] for each in (self.first, self.count))
        if not 1 < count <= MOST_CANDIDATES:
            return super().describe(position)
        return " or ".join(map(str, sorted(self.table[first : first + count].tolist())))


def exact_bounds(values: Array, dtype: DType) -> Bounds:
    return (Disc if dtype.category == "complex" else Span).exactly(precise(values, dtype))


def held_bounds(part: Callable[[str], Array], dtype: DType, table: Array | None = None) -> Bounds:
    """From the arrays that hold their fields."""
    kind = Disc if dtype.category == "complex" else Span if table is None else Among
    return kind(*(table if field.name == "table" else part(field.name) for field in fields(kind)))  # type: ignore[arg-type]


def anything(dtype: DType) -> Span:
    return (
        Span(np.array([-np.inf]), np.array([np.inf]), np.ones(1, bool))
        if dtype.is_float
        else discrete.everything(dtype)
    )
