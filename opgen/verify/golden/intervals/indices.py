"""Bounds where rounding may decide an index, as it does for the floor of a coordinate or the order of close values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.intervals.bounds import MOST_CANDIDATES, Among, Bounds, anything, exact_bounds, held_bounds
from opgen.verify.golden.intervals.span import Span, either_zero
from opgen.verify.golden.lookups import Lookup
from opgen.verify.golden.steps import Array, Parts


class Candidates(NamedTuple):
    owners: Array  # for each candidate, the element that may have it
    coordinates: list[Array]
    unbounded: Array  # the elements that have too many to follow


def candidates(coordinates: Sequence[Span], size: int) -> Candidates:
    """For those of `size` elements whose coordinates are not sure."""
    counts = [np.broadcast_to(_count(each), size) for each in coordinates]
    total = np.prod(counts, axis=0, dtype=np.float64)
    few = np.flatnonzero((total > 1) & (total <= MOST_CANDIDATES))
    repeats = total[few].astype(np.int64)
    owners = np.repeat(few, repeats)
    rest, found = np.arange(owners.size) - np.repeat(np.cumsum(repeats) - repeats, repeats), []
    for span, count in zip(coordinates, counts, strict=True):
        rest, digit = np.divmod(rest, count[owners])
        own = np.broadcast_to(span.low, size)[owners] + digit.astype(span.low.dtype)
        if isinstance(span, Among):
            own = np.where(count[owners] > 1, span.table[np.broadcast_to(span.first, size)[owners] + digit], own)
        found.append(own)
    return Candidates(owners, found, np.flatnonzero(total > MOST_CANDIDATES))


def _count(span: Span) -> Array:
    if isinstance(span, Among):
        return np.maximum(span.count, 1)
    return np.minimum(span.high.astype(np.uint64) - span.low.astype(np.uint64), MOST_CANDIDATES).astype(np.int64) + 1


def admit(parts: Parts, positions: Array, others: Bounds) -> None:
    """Widens flat bounds in place, so that they also hold the others."""
    if not isinstance(others, Span):
        parts["radius"][positions] = np.inf
        return
    for end, ufunc in (("low", np.fmin), ("high", np.fmax), ("nan", np.logical_or)):
        ufunc.at(parts[end], positions, np.broadcast_to(getattr(others, end), positions.shape))
    if others.low.dtype.kind == "f":
        span = either_zero(Span(parts["low"][positions], parts["high"][positions], others.nan))
        parts["low"][positions], parts["high"][positions] = span.low, span.high


def admit_anything(parts: Parts, positions: Array, dtype: DType) -> None:
    admit(parts, positions, exact_bounds(np.zeros(1), dtype) if dtype.category == "complex" else anything(dtype))


def looked_up(lookup: Lookup, dtype: DType, coordinates: Sequence[Span]) -> Bounds:
    """Those of every element that the coordinates may name."""

    def at(index: Sequence[Array]) -> Bounds:
        if lookup.source.is_exact:
            return exact_bounds(lookup.read("value", index), dtype)
        return held_bounds(lambda part: lookup.read(part, index), dtype)

    first = at([each.low for each in coordinates])
    if not any(each.low is not each.high and each.is_wide.any() for each in coordinates):
        return first
    size = max(end.size for each in coordinates for end in each.ends)
    parts = {name: np.broadcast_to(part, size).copy() for name, part in vars(first).items()}
    others = candidates(coordinates, size)
    admit(parts, others.owners, at(others.coordinates))
    admit_anything(parts, others.unbounded, dtype)
    return held_bounds(parts.__getitem__, dtype)
