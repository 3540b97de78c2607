"""Traces reductions and views. numpy's own functions, on arrays that take no memory, say what their shapes are."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import is_inexact
from opgen.verify.golden.numbers import Numbers, cast, stored_half
from opgen.verify.golden.steps import Array, InvalidCall, Known, Shape, Step, Value

REDUCTIONS = ("sum", "mean", "max", "min", "prod", "any", "all", "argmax", "argmin")
_LONGEST_LIST = 1 << 20
_NONE, _FALSE, _ZERO = Known(None), Known(False), Known(0)


class Structure:
    """The formula's calls of these names. Where shapes do not matter, it gives only the type."""

    def __init__(self, numbers: Numbers, types_only: bool) -> None:
        self._numbers, self._types_only = numbers, types_only

    def reduce(self, kind: str, value: Step, axis: Known = _NONE, keepdims: Known = _FALSE) -> Value:
        if value.dtype is DType.BOOL:
            kind = {"max": "any", "min": "all"}.get(kind, kind)
        operand = cast(value, _accumulator(kind, value.dtype))
        dtype = DType.INT64 if kind.startswith("arg") else operand.dtype
        keeps = stored_half(value) if kind in ("max", "min") else None
        if self._types_only:
            return Step("reduce", (operand,), dtype, (), keeps=keeps)
        listed = range(len(value.shape)) if axis.value is None else _several(axis.value)
        axes = tuple(sorted(each for each in _axes(listed, max(len(value.shape), 1)) if each < len(value.shape)))
        length = math.prod(value.shape[each] for each in axes)
        shape = tuple(
            1 if at in axes else size for at, size in enumerate(value.shape) if keepdims.value or at not in axes
        )
        result = Step("reduce", (operand,), dtype, shape, ("sum" if kind == "mean" else kind, axes), keeps=keeps)
        return self._numbers.apply("divide", [result, Known(length, constant=False)]) if kind == "mean" else result

    def split(self, value: Step, parts: Known, axis: Known = _ZERO) -> Known:
        if self._types_only:
            return Known((self.subscript(value, ()),) * (parts.value if parts.constant else 1))
        self._check([axis.value], len(value.shape))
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
        if count > _LONGEST_LIST:
            raise InvalidCall("shape", f"a list of {count} tensors is longer than the golden can follow")
        before = (slice(None),) * (axis % len(value.shape))
        return Known(tuple(self.subscript(value, (*before, piece(index))) for index in range(count)))

    def strided_slice(self, value: Step, begin: Known, end: Known, steps: Known, axes: Known = _NONE) -> Step:
        if self._types_only:
            return self.subscript(value, ())
        begins, ends, strides = (_several(each.value) for each in (begin, end, steps))
        named = range(len(begins)) if axes.value is None else _several(axes.value)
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
        def cut(array: Array) -> Array:
            padded = np.zeros((-(-len(array) // size.value) * size.value, *array.shape[1:]), array.dtype)
            padded[: len(array)] = array
            return padded.reshape(len(padded) // size.value, size.value, *array.shape[1:])

        return self._view([value], cut)

    def reshape(self, value: Step, shape: Known) -> Step:
        if not self._types_only and min(_several(shape.value), default=0) < -1:
            raise InvalidCall("shape", f"{shape.value} is no shape")
        return self._view([value], lambda array: array.reshape(shape.value))

    def transpose(self, value: Step, axes: Known = _NONE) -> Step:
        self._check(_several(axes.value or ()), len(value.shape))
        return self._view([value], lambda array: array.transpose(axes.value))

    def subscript(self, value: Step, index: tuple[Any, ...]) -> Step:
        return self._view([value], lambda array: np.asarray(array[index]))

    def concatenate(self, pieces: Known, axis: Known = _ZERO) -> Step:
        self._check([axis.value], len(pieces.value[0].shape))
        return self._join(np.concatenate, pieces.value, axis.value)

    def stack(self, pieces: Known, axis: Known = _ZERO) -> Step:
        self._check([axis.value], len(pieces.value[0].shape) + 1)
        return self._join(np.stack, pieces.value, axis.value)

    def _join(self, join: Callable[..., Array], pieces: Sequence[Step], axis: int) -> Step:
        """numpy would visit each element to join them, even if they take no memory. So they get an empty axis more."""

        def blank(*arrays: Array) -> Array:
            rank = arrays[0].ndim + (join is np.stack)
            return np.empty(join([np.empty((*each.shape, 0), []) for each in arrays], axis % rank).shape[:-1], [])

        joined = self._view(self._alike(pieces), blank)
        return replace(joined, value=lambda *arrays: join(arrays, axis), keeps=stored_half(*pieces))

    def _alike(self, pieces: Sequence[Step]) -> list[Step]:
        dtypes = {piece.dtype for piece in pieces}
        dtype = dtypes.pop() if len(dtypes) == 1 else self._numbers.common_type(pieces)
        return [cast(piece, dtype) for piece in pieces]

    def _check(self, axes: Sequence[int], rank: int) -> None:
        if not self._types_only:
            _axes(axes, rank)

    def _view(self, operands: Sequence[Step], arrange: Callable[..., Array]) -> Step:
        try:
            shape = () if self._types_only else arrange(*(np.empty(each.shape, []) for each in operands)).shape
        except (ValueError, IndexError) as error:
            raise InvalidCall("shape", str(error)) from None
        return Step("arrange", tuple(operands), operands[0].dtype, shape, arrange, keeps=operands[0].keeps)


def _several(value: int | Shape) -> Shape:
    return value if isinstance(value, tuple) else (value,)


def _axes(listed: Sequence[int], rank: int) -> set[int]:
    axes = {axis % rank for axis in listed if -rank <= axis < rank}
    if len(axes) < len(listed):
        raise InvalidCall("axis", f"the axes {list(listed)} are out of range for rank {rank}, or repeated")
    return axes


def _accumulator(kind: str, dtype: DType) -> DType:
    if kind in ("any", "all"):
        return DType.BOOL
    if is_inexact(dtype):
        return dtype.widened
    if kind in ("sum", "prod"):
        return DType.UINT64 if dtype.category == "unsigned" else DType.INT64
    return DType.FLOAT32 if kind == "mean" else dtype
