"""Spans through the maths library and the step functions."""

from functools import partial

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.intervals import arithmetic
from opgen.verify.golden.intervals.arithmetic import corners
from opgen.verify.golden.intervals.span import Span, hull, including, select, widened
from opgen.verify.golden.points import compute
from opgen.verify.golden.steps import Step

# In float64 the reference is no more precise than the kernel, so its own error counts too.
REFERENCE_ULPS = 2

_DOMAINS = {
    "sqrt": (-0.0, np.inf),
    "rsqrt": (-0.0, np.inf),
    "log": (0.0, np.inf),
    "log2": (0.0, np.inf),
    "log10": (0.0, np.inf),
    "log1p": (-1.0, np.inf),
    "arcsin": (-1.0, 1.0),
    "arccos": (-1.0, 1.0),
    "arccosh": (1.0, np.inf),
    "arctanh": (-1.0, 1.0),
}


def apply(step: Step, args: list[Span]) -> Span:
    exact = _without_error(step, args)
    ulps = FUNCTIONS[step.op].ulps
    if not ulps:
        return exact
    if step.op == "power" and step.args[1].op == "constant":
        # A constant integer power multiplies: each product adds up to an ULP, and a reciprocal one more.
        exponent = step.args[1].value.item()
        if exponent.is_integer() and abs(exponent) <= 64:
            ulps = max(ulps, abs(exponent) + 1)
    result = widened(exact, step.dtype, ulps + (REFERENCE_ULPS if step.dtype is DType.FLOAT64 else 0))
    if step.op == "sqrt":
        return select(arithmetic.divides_exactly(args[0], exact, exact, step.dtype), exact, result)
    return result


def _without_error(step: Step, args: list[Span]) -> Span:
    x = args[0]
    match step.op:
        case "power":
            return arithmetic.power(step.dtype, *args)
        case "arctan2":
            angles = hull(corners(np.arctan2, *args), x.nan | args[1].nan)
            return including(angles, x.has_both_signs & np.signbit(args[1].low) & args[1].has_number, -np.pi, np.pi)
        case "sin" | "cos" | "tan":
            return _periodic(step, x)
        case "cosh":
            x = arithmetic.absolute(step.dtype, x)
    if step.op in _DOMAINS:
        x = _within(x, *_DOMAINS[step.op])
    result = hull(corners(partial(compute, step), x), x.nan)
    return including(result, x.has_both_signs, np.inf) if step.op == "rsqrt" else result


def _within(x: Span, least: float, greatest: float) -> Span:
    below, above = x.low < least, x.high > greatest
    if not (below | above).any():
        return x
    outside = (x.high < least) | (x.low > greatest)
    low = np.where(outside, np.nan, np.where(below, least, x.low))
    return Span(low, np.where(outside, np.nan, np.where(above, greatest, x.high)), x.nan | below | above)


def _periodic(step: Step, x: Span) -> Span:
    values = corners(partial(compute, step), x)
    result = hull(values, x.nan | x.has_infinity)
    if not x.is_wide.any():
        return result
    # A span shorter than half a period holds at most one extreme or pole.
    long = x.high - x.low >= 3
    if step.op == "tan":
        return including(result, long | (values[0] > values[1]), -np.inf, np.inf)
    first, last = (np.cos(end) if step.op == "sin" else -np.sin(end) for end in x.ends)
    result = including(result, long | ((first > 0) & (last < 0)), 1.0)
    return including(result, long | ((first < 0) & (last > 0)), -1.0)
