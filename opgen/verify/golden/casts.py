"""Conversions between dtypes, by the number rules."""

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.verify.golden.steps import Array, InvalidCall, TensorInfo


@cache
def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    return np.dtype(getattr(ml_dtypes, dtype.value, dtype.value))


@cache
def float_info(dtype: DType) -> Any:
    """The limits of a float type, or of a complex type's parts."""
    return ml_dtypes.finfo(numpy_dtype(dtype))  # type: ignore[no-untyped-call]


def is_inexact(dtype: DType) -> bool:
    return dtype.category in ("float", "complex")


def describe(value: Any) -> TensorInfo:
    array = np.asarray(value)
    try:
        return TensorInfo(array.shape, DTYPE_NAMES[array.dtype.name])
    except KeyError:
        raise InvalidCall("dtype", f"opgen has no dtype {array.dtype}") from None


def convert(values: Array, dtype: DType) -> Array:
    """The formula's `cast`."""
    target = numpy_dtype(dtype)
    if values.dtype == target:
        return values
    with np.errstate(all="ignore"):
        if values.dtype.kind not in "biuc" and values.dtype.itemsize < 4:
            values = values.astype(np.float32)
        if dtype is DType.BOOL:
            return np.asarray(values != 0)
        if values.dtype.kind == "c" and dtype.category != "complex":
            values = values.real
        if dtype.is_integer and values.dtype.kind == "f":
            return _truncate(values, dtype)
        if dtype.widened is not dtype and values.dtype.kind != "f":
            values = values.astype(np.float32)
        if dtype.is_float and dtype.size == 1:
            info = float_info(dtype)
            values = np.where(np.isfinite(values), np.clip(values, float(info.min), float(info.max)), values)
        return values.astype(target)


def narrow(values: Array, nominal: DType, dtype: DType) -> Array:
    """Casts values that stand for the dtype `nominal`, but may be held more precisely."""
    if nominal.widened is DType.FLOAT32 and dtype.widened is not dtype:
        values = convert(values, DType.FLOAT32)
    return convert(values, dtype)


def precise(values: Array, dtype: DType) -> Array:
    """Values of a dtype as the golden holds them: float64, complex128, or the integer type itself."""
    if dtype.is_float:
        return values.astype(np.float64, copy=False)
    return values.astype(np.complex128, copy=False) if dtype.category == "complex" else values


def _truncate(values: Array, dtype: DType) -> Array:
    least, greatest = dtype.limits
    values = np.trunc(np.where(np.isnan(values), 0.0, values.astype(np.float64)))
    # The greatest 64-bit integers are not floats, so the comparison is with the power of two above them.
    too_large = values >= float(greatest + 1)
    fitting = np.where(too_large, 0.0, np.maximum(values, float(least))).astype(numpy_dtype(dtype))
    return np.where(too_large, np.array(greatest, fitting.dtype), fitting)
