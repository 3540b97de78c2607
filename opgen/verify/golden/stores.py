"""Assignments into a part of a value. Each makes a new value, so that no other name changes."""

from dataclasses import dataclass, replace

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import numpy_dtype
from opgen.verify.golden.indexing import Index, extra_axes, gathered, has_tensors, scattered
from opgen.verify.golden.numbers import Numbers, stored_half
from opgen.verify.golden.steps import Array, Shape, Step, Value
from opgen.verify.golden.views import Views

_Box = tuple[range, ...]


@dataclass(frozen=True)
class _Stores:
    """Arranges a value and the pieces that are stored in it. One step has them all, or each would copy the whole."""

    places: tuple[Index, ...]
    boxes: tuple[_Box, ...]  # around each place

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


def _parts(value: Step) -> tuple[Step, _Stores, tuple[Step, ...]]:
    """The value before the stores, the stores and their pieces."""
    if isinstance(value.value, _Stores):
        return value.args[0], value.value, value.args[1:]
    return value, _Stores((), ()), ()


def store(numbers: Numbers, target: Step, place: Index, value: Value) -> Step:
    if has_tensors(place):
        return scattered(numbers, target, place, value)
    piece, region = numbers.meet(value, target.dtype), Views(numbers).subscript(target, place).shape
    extra_axes(piece.shape, region)
    before, stores, pieces = _parts(target)
    keeps = target.keeps and stored_half(target, value)
    if numbers.types_only:
        return replace(target, keeps=keeps)
    if 0 in region:
        return target
    stores = _Stores((*stores.places, place), (*stores.boxes, _box(place, target.shape)))
    return Step("arrange", (before, *pieces, piece), target.dtype, target.shape, stores, keeps=keeps)


def load(numbers: Numbers, value: Step, place: Index) -> Step:
    """A subscript. It passes over stores elsewhere, or a loop that reads back would copy the whole each time."""
    if has_tensors(place):
        return gathered(numbers, value, place)
    views, (before, stores, pieces) = Views(numbers), _parts(value)
    result = views.subscript(value, place)
    if not pieces or not value.shape or numbers.types_only:
        return result
    box = _box(place, value.shape)
    last = next((at for at in reversed(range(len(pieces))) if all(map(_overlap, box, stores.boxes[at]))), None)
    if last is None:
        return views.subscript(before, place) if before.keeps is value.keeps else result
    if stores.places[last] == place and pieces[last].shape == result.shape:
        return Step("arrange", (pieces[last],), value.dtype, result.shape, np.asarray, keeps=value.keeps)
    return result


def unassigned_rows(output: Step) -> list[slice]:
    """Of an output that started blank and was then only stored in."""
    before, stores, _ = _parts(output)
    if not isinstance(before.value, _Blank) or not output.shape:
        return []
    gaps, reached = [], 0
    for rows in sorted((box[0] for box in stores.boxes), key=lambda each: each.start):
        gaps.append(slice(reached, rows.start))
        reached = max(reached, rows.stop)
    return [gap for gap in (*gaps, slice(reached, output.shape[0])) if gap.start < gap.stop]


def _box(place: Index, shape: Shape) -> _Box:
    """Along each axis, from the first to the last index of a place."""
    items = [item for item in place if item is not None]
    at = items.index(...) if ... in items else len(items)
    rest = items[at + 1 :]
    return tuple(map(_span, [*items[:at], *[slice(None)] * (len(shape) - at - len(rest)), *rest], shape))


def _span(item: int | slice, size: int) -> range:
    run = range(size)[item] if isinstance(item, slice) else range(item % size, item % size + 1)
    return range(min(run[0], run[-1]), max(run[0], run[-1]) + 1) if run else range(0)


def _overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)
