"""Spans through float arithmetic."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.intervals.span import Span, greater, hull, including, lesser, rounded, select, widened
from opgen.verify.golden.steps import Array


def corners(function: Callable[..., Any], *spans: Span) -> list[Array]:
    """A function at each combination of its arguments' ends, which bounds it if it is monotonic in each."""
    return [function(*ends) for ends in itertools.product(*(span.ends for span in spans))]


def is_exact_product(first: Array, second: Array) -> Any:
    """Whether a float64 product needs no rounding, by Dekker's error term on the mantissas."""

    def halves(values: Array) -> tuple[Array, Array]:
        scaled = values * (2.0**27 + 1)
        upper = scaled - (scaled - values)
        return upper, values - upper

    first, second = np.frexp(first)[0], np.frexp(second)[0]
    (first_upper, first_lower), (second_upper, second_lower) = halves(first), halves(second)
    error = first_upper * second_upper - first * second + first_upper * second_lower + first_lower * second_upper
    return error + first_lower * second_lower == 0


def divides_exactly(dividend: Span, divisor: Span, quotient: Span, dtype: DType) -> Any:
    """Where the operands are single values, and the dtype holds their quotient without rounding."""
    exact = ~dividend.is_wide & ~divisor.is_wide
    if dtype is DType.FLOAT32:
        exact = exact & (quotient.low == quotient.low.astype(np.float32))
    if not exact.any():
        return exact
    return exact & (quotient.low * divisor.low == dividend.low) & is_exact_product(quotient.low, divisor.low)


def negative(_: DType, x: Span) -> Span:
    return Span(-x.high, -x.low, x.nan)


def absolute(_: DType, x: Span) -> Span:
    return including(hull(corners(np.abs, x), x.nan), x.has_both_signs, 0.0)


def add(dtype: DType, a: Span, b: Span) -> Span:
    opposed = (np.isposinf(a.high) & np.isneginf(b.low)) | (np.isneginf(a.low) & np.isposinf(b.high))
    total = hull([a.low + b.low, a.high + b.high], a.nan | b.nan | opposed)
    if dtype is DType.FLOAT32:
        return rounded(total, dtype)
    # float64 cannot hold the unrounded sum, so the next value on each side stands for it.
    exact = ~a.is_wide & ~b.is_wide & (total.low - a.low == b.low) & (total.low - b.low == a.low)
    return select(exact, total, widened(total, dtype, 1))


def subtract(dtype: DType, a: Span, b: Span) -> Span:
    return add(dtype, a, negative(dtype, b))


def multiply(dtype: DType, a: Span, b: Span) -> Span:
    undefined = (a.reaches(0) & b.has_infinity) | (a.has_infinity & b.reaches(0))
    product = hull(corners(np.multiply, a, b), a.nan | b.nan | undefined)
    # Zero times a span from -inf to inf is NaN at every corner, but zero between them.
    product = including(product, undefined & ~product.has_number & (a.is_wide | b.is_wide), -0.0, 0.0)
    if dtype is DType.FLOAT32:
        return rounded(product, dtype)
    exact = ~a.is_wide & ~b.is_wide & is_exact_product(a.low, b.low)
    return select(exact, product, widened(product, dtype, 1))


def _quotient(function: Callable[..., Any], a: Span, b: Span) -> Span:
    undefined = (a.reaches(0) & b.reaches(0)) | (a.has_infinity & b.has_infinity)
    quotient = hull(corners(function, a, b), a.nan | b.nan | undefined)
    only_zeros = (a.low == 0) & (a.high == 0) & (b.low == 0) & (b.high == 0)  # NaN, whatever their signs
    return including(quotient, b.has_both_signs & a.has_number & ~only_zeros, -np.inf, np.inf)


def divide(dtype: DType, a: Span, b: Span) -> Span:
    quotient = _quotient(np.divide, a, b)
    exact = divides_exactly(a, b, quotient, dtype)
    return select(exact, quotient, widened(quotient, dtype, FUNCTIONS["divide"].ulps))


def floor_divide(dtype: DType, a: Span, b: Span) -> Span:
    quotient = _quotient(np.floor_divide, a, b)
    quotient = Span(quotient.low, quotient.high, quotient.nan | a.has_infinity)
    quotient = including(quotient, a.has_infinity & a.is_wide & b.has_number, -np.inf, np.inf)
    # numpy rounds twice on its way to the quotient, which shows once an ULP of it nears 1.
    limit = 2.0**22 if dtype is DType.FLOAT32 else 2.0**51
    large = np.maximum(np.abs(quotient.low), np.abs(quotient.high)) >= limit
    return select(large, widened(quotient, dtype, 2), quotient)


def _modulo(function: Callable[..., Any], a: Span, b: Span) -> tuple[Span, Array]:
    """The remainders at the corners, and where the quotient may change between them."""
    remainders = hull(corners(function, a, b), a.nan | b.nan | a.has_infinity | b.reaches(0))
    quotients = hull(corners(np.floor_divide, a, b))
    steady = (quotients.low == quotients.high) & (np.abs(quotients.low) < 2.0**50)
    steady &= ~a.has_infinity & ~b.reaches(0)
    if function is np.fmod:
        steady &= ~hull(corners(lambda x, y: np.floor_divide(np.abs(x), np.abs(y)), a, b)).is_wide
    return remainders, (a.is_wide | b.is_wide | b.has_both_signs) & ~steady & a.has_number & b.has_number


def remainder(dtype: DType, a: Span, b: Span) -> Span:
    remainders, wraps = _modulo(np.remainder, a, b)
    zeros = [np.copysign(0.0, end) for end in b.ends]
    return rounded(including(remainders, wraps, *zeros, *b.ends), dtype)


def fmod(dtype: DType, a: Span, b: Span) -> Span:
    remainders, wraps = _modulo(np.fmod, a, b)
    limits = [np.copysign(magnitude, end) for magnitude in (0.0, absolute(dtype, b).high) for end in a.ends]
    return rounded(including(remainders, wraps, *limits), dtype)


def power(dtype: DType, base: Span, exponent: Span) -> Span:
    function = FUNCTIONS["power"].compute
    values = corners(function, base, exponent)
    fractional = exponent.is_wide | (exponent.low != np.floor(exponent.low))
    may_be_one = (base.nan & exponent.reaches(0)) | (exponent.nan & base.reaches(1))
    undefined = (base.low < 0) & (base.high > -np.inf) & fractional
    nan = (base.nan & ~((exponent.low == 0) & (exponent.high == 0))) | undefined
    nan = nan | (exponent.nan & ~((base.low == 1) & (base.high == 1)))
    result = including(hull(values, nan), may_be_one, 1.0)
    if base.has_both_signs.any():
        zeros = Span(np.array([-0.0]), np.array([0.0]), nan)
        result = including(result, base.has_both_signs, *corners(function, zeros, exponent))
    # Between the ends of an exponent there may be integers, odd or even.
    any_sign = np.signbit(base.low) & exponent.is_wide
    if any_sign.any():
        largest = hull(corners(function, absolute(dtype, base), exponent)).high
        result = including(result, any_sign, -largest, largest)
    return result


def _extreme(function: Callable[..., Any], a: Span, b: Span) -> Span:
    # Where the two zeros meet, either may come out.
    low = np.where(a.low == b.low, lesser(a.low, b.low), function(a.low, b.low))
    high = np.where(a.high == b.high, greater(a.high, b.high), function(a.high, b.high))
    zeros_meet = a.reaches(0) & b.reaches(0) & (np.signbit(lesser(a.low, b.low)) & ~np.signbit(greater(a.high, b.high)))
    return including(Span(low, high, a.nan | b.nan), zeros_meet, -0.0, 0.0)


def minimum(_: DType, a: Span, b: Span) -> Span:
    return _extreme(np.minimum, a, b)


def maximum(_: DType, a: Span, b: Span) -> Span:
    return _extreme(np.maximum, a, b)


RULES: dict[str, Callable[..., Span]] = {"abs": absolute} | {
    rule.__name__: rule
    for rule in (negative, add, subtract, multiply, divide, floor_divide, remainder, fmod, minimum, maximum)
}
