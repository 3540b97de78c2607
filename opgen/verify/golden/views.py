"""Traces views and joins. numpy's own functions, on arrays that take no memory, say what their shapes are."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from opgen.verify.golden.host import INT64
from opgen.verify.golden.numbers import Numbers, cast, stored_half
from opgen.verify.golden.steps import MAX_RANK, Array, InvalidCall, Known, Shape, Step, Value

VIEWS = (
    *("split", "unstack", "concatenate", "stack", "strided_slice", "blocks", "reshape", "transpose", "swapaxes"),
    *("broadcast_to", "expand_dims", "squeeze", "flip", "roll", "tile", "repeat", "zeros", "full"),
)
_MAX_VIEW_RANK = 2 * MAX_RANK
MOST_PIECES = 1 << 20
_MOST_SHIFTS, _MOST_POSITIONS = 64, 510
_NONE, _ZERO = Known(None), Known(0)


class Views:
    """The formula's calls of these names. Where shapes do not matter, it gives only the type."""

    def __init__(self, numbers: Numbers, most_pieces: int = MOST_PIECES) -> None:
        self._numbers, self._types_only, self._most_pieces = numbers, numbers.types_only, most_pieces

    def split(self, value: Step, parts: Known, axis: Known = _ZERO) -> Known:
        """Into so many equal parts, or at these positions."""
        if self._types_only:
            count = len(parts.value) + 1 if isinstance(parts.value, tuple) else parts.value if parts.constant else 1
            return Known((self.subscript(value, ()),) * count)
        self._check([axis.value], len(value.shape))
        if isinstance(parts.value, tuple):
            if len(parts.value) > _MOST_POSITIONS:
                raise InvalidCall("shape", f"a split has more than {_MOST_POSITIONS} positions")
            slices = [slice(*pair) for pair in pairwise((0, *parts.value, None))]
            return self._pieces(value, axis.value, len(slices), slices.__getitem__)
        size = value.shape[axis.value]
        if parts.value < 1 or size % parts.value:
            raise InvalidCall("shape", f"an axis of {size} does not split into {parts.value} equal parts")
        length = size // parts.value
        return self._pieces(value, axis.value, parts.value, lambda index: slice(index * length, (index + 1) * length))

    def unstack(self, value: Step, axis: Known = _ZERO) -> Known:
        if self._types_only:
            return Known((self.subscript(value, ()),))
        self._check([axis.value], len(value.shape))
        return self._pieces(value, axis.value, value.shape[axis.value], lambda index: index)

    def _pieces(self, value: Step, axis: int, count: int, piece: Callable[[int], int | slice]) -> Known:
        if count == 0:
            raise InvalidCall("shape", "a list of tensors cannot be empty")
        if count > self._most_pieces:
            raise InvalidCall("shape", f"a list of {count} tensors is longer than the golden can follow")
        before = (slice(None),) * (axis % len(value.shape))
        return Known(tuple(self.subscript(value, (*before, piece(index))) for index in range(count)))

    def strided_slice(self, value: Step, begin: Known, end: Known, steps: Known, axes: Known = _NONE) -> Step:
        if self._types_only:
            return self.subscript(value, ())
        begins, ends, strides = (several(each.value) for each in (begin, end, steps))
        named = range(len(begins)) if axes.value is None else several(axes.value)
        if len({len(begins), len(ends), len(strides), len(named)}) > 1:
            raise InvalidCall("shape", "the begins, ends, steps and axes of a slice differ in number")
        if len(named) > len(value.shape):
            raise InvalidCall("shape", f"a slice names {len(named)} axes of a tensor of rank {len(value.shape)}")
        self._check(named, len(value.shape))
        index = [slice(None)] * len(value.shape)
        for axis, *bounds in zip(named, begins, ends, strides, strict=True):
            index[axis] = slice(*bounds)
        return self.subscript(value, tuple(index))

    def blocks(self, value: Step, size: Known) -> Step:
        def padded(array: Array) -> Array:
            rows = np.zeros((-(-len(array) // size.value) * size.value, *array.shape[1:]), array.dtype)
            rows[: len(array)] = array
            return rows.reshape(len(rows) // size.value, size.value, *array.shape[1:])

        if not self._types_only and (size.value < 1 or not value.shape):
            raise InvalidCall("shape", f"{list(value.shape)} has no blocks of {size.value} rows")
        return self.view([value], padded, lambda shape: (-(-shape[0] // size.value), size.value, *shape[1:]))

    def reshape(self, value: Step, shape: Known) -> Step:
        if not self._types_only and min(several(shape.value), default=0) < -1:
            raise InvalidCall("shape", f"{shape.value} is no shape")
        return self.view([value], lambda array: array.reshape(shape.value))

    def transpose(self, value: Step, axes: Known = _NONE) -> Step:
        self._check(several(axes.value or ()), len(value.shape))
        return self.view([value], lambda array: array.transpose(axes.value))

    def swapaxes(self, value: Step, axis1: Known, axis2: Known) -> Step:
        for axis in (axis1, axis2):
            self._check([axis.value], len(value.shape))
        return self.view([value], lambda array: array.swapaxes(axis1.value, axis2.value))

    def expand_dims(self, value: Step, axis: Known) -> Step:
        self._check(axes := several(axis.value), len(value.shape) + len(axes))
        return self.view([value], lambda array: np.expand_dims(array, axes))

    def squeeze(self, value: Step, axis: Known = _NONE) -> Step:
        self._check(several(axis.value), len(value.shape))
        return self.view([value], lambda array: array.squeeze(axis.value))

    def flip(self, value: Step, axis: Known = _NONE) -> Step:
        self._check(several(axis.value), len(value.shape))
        return self.view([value], lambda array: np.asarray(np.flip(array, axis.value)))

    def roll(self, value: Step, shift: Known, axis: Known = _NONE) -> Step:
        def same(shape: Shape) -> Shape:
            if math.prod(np.broadcast_shapes(np.shape(shift.value), np.shape(axis.value))) > _MOST_SHIFTS:
                raise InvalidCall("shape", f"a roll has more than {_MOST_SHIFTS} shifts")
            return shape

        def rolled(array: Array) -> Array:
            return np.roll(array, shift.value, axis.value) if array.ndim else array

        for each in several(axis.value):  # an axis may be named twice
            self._check([each], len(value.shape))
        return _of_tensor_rank(self.view([value], rolled, same))

    def tile(self, value: Step, reps: Known) -> Step:
        def tiled(shape: Shape) -> Shape:
            counts = _counts(reps.value)
            return tuple(size * count for size, count in zip_longest(shape[::-1], counts[::-1], fillvalue=1))[::-1]

        return _of_tensor_rank(self.view([value], lambda array: np.tile(array, reps.value), tiled))

    def repeat(self, value: Step, repeats: Known, axis: Known = _NONE) -> Step:
        def repeated(shape: Shape) -> Shape:
            (count,) = _counts(repeats.value)
            if axis.value is None:
                return (math.prod(shape) * count,)
            return tuple(size * count if at == axis.value % len(shape) else size for at, size in enumerate(shape))

        self._check(several(axis.value), len(value.shape))
        return _of_tensor_rank(self.view([value], lambda array: np.repeat(array, repeats.value, axis.value), repeated))

    def broadcast_to(self, value: Value, shape: Known) -> Step:
        if isinstance(value, Known):
            return self.full(shape, value)
        return self.view([value], lambda array: np.broadcast_to(array, shape.value))

    def zeros(self, shape: Known, dtype: Known = _NONE) -> Step:
        return self.full(shape, Known(0.0), dtype)

    def full(self, shape: Known, fill_value: Value, dtype: Known = _NONE) -> Step:
        own = dtype.value or self._numbers.common_type([fill_value])
        return self.broadcast_to(self._numbers.meet(fill_value, own), shape)

    def subscript(self, value: Step, index: tuple[Any, ...]) -> Step:
        return self.view([value], lambda array: np.asarray(array[index]))

    def concatenate(self, pieces: Known, axis: Known = _ZERO) -> Step:
        return self._join(np.concatenate, pieces.value, axis.value)

    def stack(self, pieces: Known, axis: Known = _ZERO) -> Step:
        return self._join(np.stack, pieces.value, axis.value)

    def _join(self, join: Callable[..., Array], pieces: Sequence[Step], axis: int) -> Step:
        def joined(*shapes: Shape) -> Shape:
            # An empty axis more, so that there is no element to visit.
            return join([np.empty((*shape, 0), []) for shape in shapes], axis % rank).shape[:-1]

        if not pieces:
            raise InvalidCall("shape", "a list of tensors cannot be empty")
        self._check([axis], rank := len(pieces[0].shape) + (join is np.stack))
        result = self.view(self._alike(pieces), lambda *arrays: join(arrays, axis), joined)
        return replace(result, keeps=stored_half(*pieces))

    def _alike(self, pieces: Sequence[Step]) -> list[Step]:
        dtypes = {piece.dtype for piece in pieces}
        dtype = dtypes.pop() if len(dtypes) == 1 else self._numbers.common_type(pieces)
        return [cast(piece, dtype) for piece in pieces]

    def _check(self, axes: Sequence[int], rank: int) -> None:
        if not self._types_only:
            distinct_axes(axes, rank)

    def view(
        self, operands: Sequence[Step], arrange: Callable[..., Array], shape_of: Callable[..., Shape] | None = None
    ) -> Step:
        """`shape_of` is for a function that copies: numpy would visit each element, even if they take no memory."""
        try:
            if self._types_only:
                shape: Shape = ()
            elif shape_of:
                shape = np.empty(shape_of(*(each.shape for each in operands)), []).shape
            else:
                shape = arrange(*(np.empty(each.shape, []) for each in operands)).shape
        except (ValueError, IndexError, OverflowError) as error:
            raise InvalidCall("shape", str(error)) from None
        return Step("arrange", tuple(operands), operands[0].dtype, check_size(shape), arrange, keeps=operands[0].keeps)


def check_size(shape: Shape) -> Shape:
    if len(shape) > _MAX_VIEW_RANK or math.prod(filter(None, shape)) not in INT64:
        raise InvalidCall("shape", f"a value of {list(shape)} has over {_MAX_VIEW_RANK} axes or 2^63 elements")
    return shape


def _of_tensor_rank(view: Step) -> Step:
    """For a view that a kernel may do with twice its axes."""
    if len(view.shape) > MAX_RANK:
        raise InvalidCall("shape", f"a tile, repeat or roll has rank {len(view.shape)}, above {MAX_RANK}")
    return view


def several(value: int | Shape | None) -> Shape:
    return value if isinstance(value, tuple) else () if value is None else (value,)


def distinct_axes(listed: Sequence[int], rank: int) -> set[int]:
    axes = {axis % rank for axis in listed if -rank <= axis < rank}
    if len(axes) < len(listed):
        raise InvalidCall("axis", f"the axes {list(listed)} are out of range for rank {rank}, or repeated")
    return axes


def _counts(value: int | Shape) -> Shape:
    if min(several(value), default=0) < 0:
        raise InvalidCall("shape", f"nothing can be repeated {value} times")
    return several(value)
