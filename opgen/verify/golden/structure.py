"""Traces reductions and views. numpy's own functions, on arrays that take no memory, say what their shapes are."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import is_inexact
from opgen.verify.golden.numbers import Numbers, cast
from opgen.verify.golden.steps import Array, InvalidCall, Known, Shape, Step, Value

REDUCTIONS = ("sum", "mean", "max", "min", "prod", "any", "all", "argmax", "argmin")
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
        if self._types_only:
            return Step("reduce", (operand,), dtype, ())
        listed = range(len(value.shape)) if axis.value is None else _several(axis.value)
        axes = tuple(sorted(each for each in _axes(listed, max(len(value.shape), 1)) if each < len(value.shape)))
        length = math.prod(value.shape[each] for each in axes)
        if length == 0 and kind.removeprefix("arg") in ("max", "min"):
            raise InvalidCall("shape", f"{kind} has no value for an empty axis")
        shape = tuple(
            1 if at in axes else size for at, size in enumerate(value.shape) if keepdims.value or at not in axes
        )
        result = Step("reduce", (operand,), dtype, shape, ("sum" if kind == "mean" else kind, axes))
        return self._numbers.apply("divide", [result, Known(length, constant=False)]) if kind == "mean" else result

    def split(self, value: Step, parts: Known, axis: Known = _ZERO) -> Known:
        self._check([axis.value], len(value.shape))
        pieces = [
            self._view([value], lambda array, index=index: np.split(array, parts.value, axis.value)[index])
            for index in range(parts.value)
        ]
        return Known(tuple(pieces))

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
        dtypes = {piece.dtype for piece in pieces.value}
        dtype = dtypes.pop() if len(dtypes) == 1 else self._numbers.common_type(pieces.value)
        self._check([axis.value], len(pieces.value[0].shape))
        return self._view(
            [cast(piece, dtype) for piece in pieces.value], lambda *arrays: np.concatenate(arrays, axis.value)
        )

    def stack(self, pieces: Known, axis: Known = _ZERO) -> Step:
        self._check([axis.value], len(pieces.value[0].shape) + 1)
        expanded = (self._view([piece], lambda array: np.expand_dims(array, axis.value)) for piece in pieces.value)
        return self.concatenate(Known(tuple(expanded)), axis)

    def _check(self, axes: Sequence[int], rank: int) -> None:
        if not self._types_only:
            _axes(axes, rank)

    def _view(self, operands: Sequence[Step], arrange: Callable[..., Array]) -> Step:
        try:
            shape = () if self._types_only else arrange(*(np.empty(each.shape, []) for each in operands)).shape
        except (ValueError, IndexError) as error:
            raise InvalidCall("shape", str(error)) from None
        return Step("arrange", tuple(operands), operands[0].dtype, shape, arrange)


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
