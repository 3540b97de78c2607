"""Assignments into a part of a value. Each makes a new value, so that no other name changes."""

import itertools
from dataclasses import dataclass

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import numpy_dtype
from opgen.verify.golden.indexing import Index, extra_axes, gathered, has_tensors, scattered
from opgen.verify.golden.numbers import Numbers, stored_half
from opgen.verify.golden.steps import Array, Shape, Step, Value
from opgen.verify.golden.views import Views


@dataclass(frozen=True)
class _Stores:
    """Arranges a value and the pieces that are stored in it. One step has them all, or each would copy the whole."""

    places: tuple[Index, ...]

    def __call__(self, before: Array, *pieces: Array) -> Array:
        whole = np.array(before)
        for place, piece in zip(self.places, pieces, strict=True):
            whole[place if ... in place else (*place, ...)] = piece
        return whole


@dataclass(frozen=True)
class _Blank:
    shape: Shape

    def __call__(self, zero: Array) -> Array:
        return np.broadcast_to(zero, self.shape)


def blank(shape: Shape, dtype: DType) -> Step:
    """An output before anything is stored in it: zero bits."""
    zero = Step("constant", (), dtype, (), np.zeros(1, numpy_dtype(dtype)))
    return Step("arrange", (zero,), dtype, shape, _Blank(shape))


def _parts(value: Step) -> tuple[Step, tuple[Index, ...], tuple[Step, ...]]:
    """The value before the stores, their places and their pieces."""
    return (value.args[0], value.value.places, value.args[1:]) if isinstance(value.value, _Stores) else (value, (), ())


def store(numbers: Numbers, target: Step, place: Index, value: Value) -> Step:
    if has_tensors(place):
        return scattered(numbers, target, place, value)
    piece, region = numbers.meet(value, target.dtype), Views(numbers).subscript(target, place).shape
    extra_axes(piece.shape, region)
    before, places, pieces = _parts(target)
    keeps = target.keeps and stored_half(target, value)
    if 0 in region:
        return target
    return Step("arrange", (before, *pieces, piece), target.dtype, target.shape, _Stores((*places, place)), keeps=keeps)


def load(numbers: Numbers, value: Step, place: Index) -> Step:
    """A subscript. It passes over stores to other rows, or a loop that reads back would copy the whole each time."""
    if has_tensors(place):
        return gathered(numbers, value, place)
    views, (before, places, pieces) = Views(numbers), _parts(value)
    result = views.subscript(value, place)
    if not places or not value.shape:
        return result
    rows = _rows(place, value.shape[0])
    overlapping = (at for at in reversed(range(len(places))) if _overlap(rows, _rows(places[at], value.shape[0])))
    met = list(itertools.islice(overlapping, 1))
    if met and places[met[-1]] == place and pieces[met[-1]].shape == result.shape:
        return Step("arrange", (pieces[met[-1]],), value.dtype, result.shape, np.asarray, keeps=value.keeps)
    return result if met or before.keeps is not value.keeps else views.subscript(before, place)


def unassigned_rows(output: Step) -> list[slice]:
    """Of an output that started blank and was then only stored in."""
    before, places, _ = _parts(output)
    if not isinstance(before.value, _Blank) or not output.shape:
        return []
    gaps, reached = [], 0
    for rows in sorted(filter(None, (_rows(place, output.shape[0]) for place in places)), key=lambda each: each.start):
        gaps.append(slice(reached, rows.start))
        reached = max(reached, rows.stop)
    return [gap for gap in (*gaps, slice(reached, output.shape[0])) if gap.start < gap.stop]


def _rows(place: Index, size: int) -> range:
    """From the first to the last index along axis 0 that a place may have."""
    first = place[0] if place else ...
    if isinstance(first, int):
        return range(first % size, first % size + 1)
    rows = range(size)[first] if isinstance(first, slice) else range(size)
    return range(min(rows[0], rows[-1]), max(rows[0], rows[-1]) + 1) if rows else range(0)


def _overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)
