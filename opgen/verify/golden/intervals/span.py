"""Intervals of real numbers, one per element, and the rounding errors that widen them."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import float_info
from opgen.verify.golden.steps import Array

NEVER = np.zeros(1, bool)


@dataclass(frozen=True)
class Span:
    """The values from `low` to `high`, where -0 lies below +0, and NaN where `nan` is set.

    A float's ends are float64, and both are NaN where it can be nothing else. Integers and bools keep their dtype.
    """

    low: Array
    high: Array
    nan: Array

    @staticmethod
    def exactly(values: Array) -> "Span":
        return Span(values, values, np.isnan(values) if values.dtype.kind == "f" else NEVER)

    @property
    def ends(self) -> tuple[Array, ...]:
        return (self.low,) if self.low is self.high else (self.low, self.high)

    @property
    def has_number(self) -> Any:
        return self.low <= self.high

    @property
    def has_infinity(self) -> Any:
        return np.isinf(self.low) | np.isinf(self.high)

    @property
    def has_both_signs(self) -> Any:
        return np.signbit(self.low) & ~np.signbit(self.high) & self.has_number

    @property
    def is_wide(self) -> Any:
        return self.low < self.high

    def reaches(self, number: float) -> Any:
        return (self.low <= number) & (number <= self.high)

    def admits(self, values: Array) -> Any:
        inside = (self.low <= values) & (values <= self.high)
        if values.dtype.kind != "f":
            return inside
        has_sign = np.where(np.signbit(values), np.signbit(self.low), ~np.signbit(self.high))
        return (inside & has_sign) | (np.isnan(values) & self.nan)

    def describe(self, position: int) -> str:
        low, high, nan = (part[position % part.size].item() for part in (self.low, self.high, self.nan))
        numbers = repr(low) if repr(low) == repr(high) else f"{low!r} to {high!r}"
        return f"{numbers} or nan" if nan and low == low else numbers


def lesser(first: Array, second: Array) -> Array:
    """The lower of two ends. NaN is no end, and -0 is below +0."""
    result: Array = np.fmin(first, second)
    if result.dtype.kind == "f" and not result.all():
        return np.where(first == second, np.where(np.signbit(first), first, second), result)
    return result


def greater(first: Array, second: Array) -> Array:
    result: Array = np.fmax(first, second)
    if result.dtype.kind == "f" and not result.all():
        return np.where(first == second, np.where(np.signbit(first), second, first), result)
    return result


def hull(candidates: list[Array], nan: Array = NEVER) -> Span:
    """The span of some values. Those that are NaN are passed over."""
    return Span(reduce(lesser, candidates), reduce(greater, candidates), nan)


def either_zero(span: Span) -> Span:
    return Span(np.where(span.low == 0, -0.0, span.low), np.where(span.high == 0, 0.0, span.high), span.nan)


def including(span: Span, mask: Array, *values: Any) -> Span:
    """A float span that also holds some values where the mask is set."""
    if not mask.any():
        return span
    return hull([*span.ends, *(np.where(mask, value, np.nan) for value in values)], span.nan)


def select(mask: Array, if_set: Span, otherwise: Span) -> Span:
    return Span(
        np.where(mask, if_set.low, otherwise.low),
        np.where(mask, if_set.high, otherwise.high),
        np.where(mask, if_set.nan, otherwise.nan),
    )


def rounded(span: Span, dtype: DType) -> Span:
    """Adds what rounding to the dtype makes of the ends: at most half an ULP, overflow and underflow included.

    The unrounded values stay inside, since a fused multiply-add goes on with them.
    """
    if dtype is DType.FLOAT64:
        return span
    low = np.minimum(span.low, span.low.astype(np.float32))
    return Span(low, np.maximum(span.high, span.high.astype(np.float32)), span.nan)


def widened(span: Span, dtype: DType, ulps: float | Array) -> Span:
    """Moves the ends outwards by some ULP and rounds them. Zeros and infinities stay, and no end changes its sign."""
    info = float_info(dtype)

    def moved(end: Array, direction: int) -> Array:
        # An end that rounds up to a power of two has that power's ULP.
        mantissa, exponent = np.frexp(end)
        exponent = exponent + (np.abs(mantissa) >= 1 - float(info.eps))
        ulp = np.maximum(np.ldexp(float(info.eps), exponent - 1), float(info.smallest_subnormal))
        magnitude = np.abs(end) + np.sign(end) * (direction * ulps) * ulp
        return np.asarray(np.copysign(np.maximum(magnitude, 0.0), end))

    return rounded(Span(moved(span.low, -1), moved(span.high, 1), span.nan), dtype)
