"""The host's ops on actual lists and shapes. A bad axis or size raises `ValueError` or `IndexError`."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from opgen.formula.host import LONGEST_RANGE

Shape = tuple[int, ...]


def broadcast(*shapes: Shape) -> Shape:
    axes = [set(sizes) - {1} for sizes in itertools.zip_longest(*map(reversed, shapes), fillvalue=1)]
    _require(all(len(sizes) <= 1 for sizes in axes))
    return tuple(max(sizes, default=1) for sizes in reversed(axes))


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("the shapes do not suit the operation")


def _marked(rank: int, axes: Sequence[int]) -> list[int]:
    marked = [range(rank)[axis] for axis in axes]
    _require(len(set(marked)) == len(marked))
    return marked


def _replaced(shape: Shape, axis: int, *sizes: int) -> Shape:
    axis = range(len(shape))[axis]
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def _reduced(shape: Shape, axes: Shape, keepdims: bool) -> Shape:
    marked = _marked(max(len(shape), 1), axes)
    return tuple(1 if axis in marked else size for axis, size in enumerate(shape) if keepdims or axis not in marked)


def _divided(shape: Shape, axis: int, parts: int) -> Shape:
    _require(parts > 0 and shape[axis] % parts == 0)
    return _replaced(shape, axis, shape[axis] // parts)


def _sliced(shape: Shape, axis: int, *bounds: int) -> Shape:
    return _replaced(shape, axis, len(range(shape[axis])[slice(*bounds)]))


def _strided(shape: Shape, axes: Shape, *bounds: Shape) -> Shape:
    for axis, *own in zip(_marked(len(shape), axes), *bounds, strict=True):
        shape = _sliced(shape, axis, *own)
    return shape


def _indexed(shape: Shape, axis: int, position: int) -> Shape:
    _require(-shape[axis] <= position < shape[axis])
    return _replaced(shape, axis)


def _windowed(shape: Shape, axis: int, size: int) -> Shape:
    _require(0 <= size <= shape[axis])
    return (*_replaced(shape, axis, shape[axis] - size + 1), size)


def _expanded(shape: Shape, axis: int) -> Shape:
    axis = range(len(shape) + 1)[axis]
    return (*shape[:axis], 1, *shape[axis:])


def _reshaped(shape: Shape, target: Shape) -> Shape:
    result = tuple(math.prod(shape) // -math.prod(target) if size == -1 else size for size in target)
    _require(math.prod(result) == math.prod(shape) and min(result, default=0) >= 0)
    return result


def _transposed(shape: Shape, axes: Shape) -> Shape:
    _require(len(axes) == len(shape))
    return tuple(shape[axis] for axis in _marked(len(shape), axes))


def _joined(axis: int, *shapes: Shape) -> Shape:
    _require(len({_replaced(shape, axis, 0) for shape in shapes}) == 1)
    return _replaced(shapes[0], axis, sum(shape[axis] for shape in shapes))


def _shifts_by_axis(shape: Shape, shifts: Shape, axes: Shape) -> Shape:
    totals = [0] * len(shape)
    for turn in range(max(len(shifts), len(axes)) if shifts and axes else 0):
        totals[axes[turn % len(axes)]] += shifts[turn % len(shifts)]
    return tuple(total % size if size else 0 for total, size in zip(totals, shape, strict=True))


def _stretches(shape: Shape, target: Shape) -> bool:
    return min(target, default=0) >= 0 and broadcast(shape, target) == target


OPERATIONS: dict[str, Callable[..., Any]] = {
    "not": lambda condition: not condition,
    "len": len,
    "product": math.prod,
    "repeated": lambda items, count: items * min(count, LONGEST_RANGE + 1),
    "nonzero": lambda items: tuple(at for at, item in enumerate(items) if item),
    "shifts_by_axis": _shifts_by_axis,
    "item": lambda items, index: items[index] if -len(items) <= index < len(items) else 0,
    "contains": lambda items, item: item in items,
    "is_shape": lambda _: True,  # or it would have raised
    "stretches": _stretches,
    "fills": lambda value, region: _stretches(value, (1,) * (len(value) - len(region)) + region),
    "are_axes": lambda axes, rank: len(_marked(rank, axes)) == len(axes),
    "broadcast": broadcast,
    "reduced": _reduced,
    "divided": _divided,
    "sliced": _sliced,
    "strided_shape": _strided,
    "indexed": _indexed,
    "expanded": _expanded,
    "spliced": lambda shape, axis, sizes: _replaced(shape, axis, *sizes),
    "windowed": _windowed,
    "trim": lambda items, front, back: items[front : max(len(items) - back, 0)],
    "reshaped": _reshaped,
    "transposed": _transposed,
    "joined": _joined,
    "range": lambda *bounds: tuple(range(*bounds)[: LONGEST_RANGE + 1]),
    "part": lambda items, *bounds: tuple(items[slice(*bounds)]),
    "chain": lambda *parts: tuple(itertools.chain(*parts)),
}
