"""The rule for indices that are data: a negative one counts from the end, and one still out of range is no place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opgen.verify.golden.steps import Array, Held, Shape


def located(coordinates: Sequence[Array], shape: Shape, axes: Shape) -> tuple[tuple[Array, ...], Array]:
    """An index that numpy can take, and where it is the one that was meant. `axes` are those indexed by data."""
    index, inside = list(coordinates), np.ones((), bool)
    for axis in axes:
        given, size = index[axis], shape[axis]
        if given.size and not -size <= int(given.min()) <= int(given.max()) < size:
            fits = (given >= -size) & (given < size)
            given, inside = np.where(fits, given, 0), inside & fits
        index[axis] = given.astype(np.int64, copy=False)
    return tuple(index), inside


def gathered(source: Array, coordinates: Sequence[Array], axes: Shape) -> Array:
    if not source.size:
        return np.zeros(np.broadcast_shapes(*(each.shape for each in coordinates)), source.dtype)
    index, inside = located(coordinates, source.shape, axes)
    found = np.atleast_1d(source[index])
    return found if inside.all() else np.where(inside, found, np.zeros((), source.dtype))


def flat_positions(coordinates: Sequence[Array], shape: Shape, axes: Shape) -> Array:
    """In C order, or -1."""
    index, inside = located(coordinates, shape, axes)
    positions = np.zeros(1, np.int64)
    for axis, (given, size) in enumerate(zip(index, shape, strict=True)):
        positions = positions * size + (given + size * (given < 0) if axis in axes else given)
    return np.where(inside, positions, -1)


@dataclass(frozen=True)
class Lookup:
    """A gather whose source has been worked out."""

    source: Held
    axes: Shape

    def read(self, part: str, coordinates: Sequence[Array]) -> Array:
        return gathered(self.source.parts["value" if self.source.is_exact else part], coordinates, self.axes)
