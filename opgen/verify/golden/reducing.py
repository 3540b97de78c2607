"""Traces reductions."""

import math

from opgen.dtypes import DType
from opgen.verify.golden.casts import is_inexact
from opgen.verify.golden.numbers import Numbers, cast, stored_half
from opgen.verify.golden.steps import Known, Shape, Step, Value, as_tensor
from opgen.verify.golden.views import Views, distinct_axes, several

EXTREMES = ("max", "min", "argmax", "argmin")
REDUCTIONS = ("sum", "mean", "prod", "any", "all", *EXTREMES)
_NONE, _FALSE = Known(None), Known(False)


def reduce(kind: str, numbers: Numbers, value: Step, axis: Known = _NONE, keepdims: Known = _FALSE) -> Step:
    if value.dtype is DType.BOOL:
        kind = {"max": "any", "min": "all"}.get(kind, kind)
    operand = cast(value, accumulator(kind, value.dtype))
    dtype = DType.INT64 if kind.startswith("arg") else operand.dtype
    keeps = stored_half(value) if kind in ("max", "min") else None
    if numbers.types_only:
        return Step("reduce", (operand,), dtype, (), keeps=keeps)
    axes = _axes(value, axis)
    shape = tuple(1 if at in axes else size for at, size in enumerate(value.shape) if keepdims.value or at not in axes)
    result = Step("reduce", (operand,), dtype, shape, ("sum" if kind == "mean" else kind, axes), keeps=keeps)
    if kind == "mean":
        return as_tensor(numbers.apply("divide", [result, Known(reduced_length(value, axis), constant=False)]))
    return result


def extreme_or_identity(
    kind: str, numbers: Numbers, value: Step, axis: Known = _NONE, keepdims: Known = _FALSE
) -> Value:
    """For an empty group. The sizes of groups are data, so no call can be refused for one."""
    result = reduce(kind, numbers, value, axis, keepdims)
    if numbers.types_only or reduced_length(value, axis) or result.dtype is DType.BOOL:
        return result
    least, greatest = (-math.inf, math.inf) if result.dtype.is_float else result.dtype.limits
    identity = {"max": least, "min": greatest}.get(kind, 0)
    return Views(numbers).full(Known(result.shape), Known(identity), Known(result.dtype))


def reduced_length(value: Step, axis: Known) -> int:
    return math.prod(value.shape[each] for each in _axes(value, axis))


def _axes(value: Step, axis: Known) -> Shape:
    rank = len(value.shape)
    listed = range(rank) if axis.value is None else several(axis.value)
    return tuple(sorted(each for each in distinct_axes(listed, max(rank, 1)) if each < rank))


def accumulator(kind: str, dtype: DType) -> DType:
    if kind in ("any", "all"):
        return DType.BOOL
    if is_inexact(dtype):
        return dtype.widened
    if kind in ("sum", "prod"):
        return DType.UINT64 if dtype.category == "unsigned" else DType.INT64
    return DType.FLOAT32 if kind == "mean" else dtype
