"""Spans of bools and integers. They are single values unless a float's rounding error has reached them."""

from functools import partial, reduce
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import numpy_dtype
from opgen.verify.golden.intervals.arithmetic import corners
from opgen.verify.golden.intervals.span import NEVER, Span, hull, select
from opgen.verify.golden.points import compute
from opgen.verify.golden.steps import Array, Step


def truth(may_be_true: Array, may_be_false: Array) -> Span:
    return Span(~may_be_false, may_be_true, NEVER)


def everything(dtype: DType) -> Span:
    least, greatest = (np.array([limit], numpy_dtype(dtype)) for limit in dtype.limits)
    return Span(least, greatest, NEVER)


def has_inner_values(span: Span) -> Any:
    return NEVER if span.low.dtype.kind == "b" else span.is_wide & (span.low + 1 != span.high)


def predicate(name: str, args: list[Span]) -> Span:
    """A comparison, or a test of one value."""
    a, b = args[0], args[-1]
    nan = a.nan | b.nan
    match name:
        case "greater" | "greater_equal":
            return predicate(name.replace("greater", "less"), [b, a])
        case "less":
            return truth(a.low < b.high, (a.high >= b.low) | nan)
        case "less_equal":
            return truth(a.low <= b.high, (a.high > b.low) | nan)
        case "equal" | "not_equal":
            same = (a.low <= b.high) & (b.low <= a.high)
            different = (a.low != b.high) | (a.high != b.low) | nan
            return truth(same, different) if name == "equal" else truth(different, same)
        case "signbit":
            # No rule fixes the sign of a NaN.
            return truth(np.signbit(a.low) | nan, ~np.signbit(a.high) | nan)
        case "isnan":
            return truth(nan, a.has_number)
    finite = (a.low < np.inf) & (a.high > -np.inf)
    return truth(a.has_infinity, finite | nan) if name == "isinf" else truth(finite, a.has_infinity | nan)


def apply(step: Step, args: list[Span]) -> Span:
    """A function of integers or bools."""
    result = hull(corners(partial(compute, step), *args))
    between = reduce(np.logical_or, map(has_inner_values, args))
    if not between.any():
        return result
    return select(between & ~_is_monotonic(step, args), everything(step.dtype), result)


def _is_monotonic(step: Step, args: list[Span]) -> Any:
    """Where the corners bound the function."""
    least, greatest = step.dtype.limits
    match step.op:
        case "minimum" | "maximum" | "sign" | "invert" | "floor" | "ceil" | "trunc" | "round":
            return ~NEVER
        case "right_shift":
            return args[1].low >= 0
        case "floor_divide":
            return ~args[1].reaches(0) & ((args[0].low > least) | (args[1].low > 0))
        case "abs":
            return (args[0].low >= 0) | ((args[0].high <= 0) & (args[0].low > least))
        case "add" | "subtract" | "multiply" | "negative":
            unwrapped = hull(corners(lambda *ends: compute(step, *(end.astype(np.float64) for end in ends)), *args))
            return (unwrapped.low >= max(least, -(2**62))) & (unwrapped.high <= min(greatest, 2**62))
    return NEVER
