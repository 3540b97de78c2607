"""Bounds on a reduction, whatever the order in which a kernel takes its elements.

Each rule names some totals, which can be gathered piece by piece, and makes the bounds from them. A sum that
runs in sequence has one more: the `additions` that its elements go through.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import float_info
from opgen.verify.golden.intervals import discrete
from opgen.verify.golden.intervals.disc import Disc, with_error
from opgen.verify.golden.intervals.span import NEVER, Span, either_zero, rounded, select
from opgen.verify.golden.steps import Array

UFUNCS = {
    "sum": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "any": np.logical_or,
    "all": np.logical_and,
}

Terms = Mapping[str, tuple[np.ufunc, Array]]
Totals = Mapping[str, Array]
Length = int | Array


@dataclass(frozen=True)
class Rule:
    terms: Callable[[str, Any], Terms]  # of a span or a disc
    bounds: Callable[[Totals, Length, DType], Span | Disc]  # also from the length of a row


def rule(kind: str, dtype: DType) -> Rule:
    if kind not in ("sum", "prod"):
        return Rule(_extreme_terms, _extreme)
    if dtype.category == "complex":
        return Rule(_complex_terms, _complex_sum if kind == "sum" else _complex_product)
    if not dtype.is_float:
        return Rule(_wrapping_terms, _wrapping)
    return Rule(_sum_terms, _sum) if kind == "sum" else Rule(_product_terms, _product)


def first_extreme(kind: str, rows: Span) -> Span:
    """From the first to the last index along the last axis that may be the answer."""
    low, high = (rows.low, rows.high) if kind == "argmax" else (rows.high, rows.low)
    find, beats = (np.argmax, np.greater_equal) if kind == "argmax" else (np.argmin, np.less_equal)
    surest = find(low, axis=-1, keepdims=True)
    bar = np.take_along_axis(low, surest, -1)
    is_later = np.arange(low.shape[-1]) > surest
    may_win = (beats(high, bar) & ~(is_later & (high == bar))) | (rows.nan & ~(is_later & (bar != bar)))
    return Span(may_win.argmax(-1), low.shape[-1] - 1 - may_win[..., ::-1].argmax(-1), NEVER)


def _extreme_terms(kind: str, span: Span) -> Terms:
    return {"low": (UFUNCS[kind], span.low), "high": (UFUNCS[kind], span.high), "nan": (np.logical_or, span.nan)}


def _extreme(totals: Totals, _: Length, dtype: DType) -> Span:
    span = Span(totals["low"], totals["high"], totals["nan"])
    return either_zero(span) if dtype.is_float else span


def _wrapping_terms(kind: str, span: Span) -> Terms:
    terms = {"total": (UFUNCS[kind], span.low), "wide": (np.logical_or, span.is_wide)}
    if kind == "prod" or span.low.dtype.kind == "b":
        return terms
    return terms | {"width": (np.add, (span.high.astype(np.uint64) - span.low.astype(np.uint64)).astype(np.float64))}


def _wrapping(totals: Totals, _: Length, dtype: DType) -> Span:
    """Terms that rounding may decide add their widths, as long as no wrap lies between the ends."""
    low, width = totals["total"], totals.get("width", np.where(totals["wide"], np.inf, 0.0))
    is_unknown = totals["wide"] & (np.maximum(low + width, width) > min(dtype.limits[1], 2**52))
    high = low + np.where(is_unknown, 0, width).astype(low.dtype)
    return select(is_unknown, discrete.everything(dtype), Span(low, high, NEVER))


def additions(length: Length) -> Any:
    """That one element may go through."""
    return np.minimum(length - 1, 16 + 2 * np.sqrt(length))


def _sum_terms(_: str, span: Span) -> Terms:
    return {
        "low": (np.add, span.low),
        "high": (np.add, span.high),
        "below": (np.add, np.minimum(span.low, 0)),
        "above": (np.add, np.maximum(span.high, 0)),
        "highest_low": (np.maximum, span.low),
        "lowest_high": (np.minimum, span.high),
        "nan": (np.logical_or, span.nan),
        "fractional": (np.logical_or, np.rint(span.low) != span.high),
        "wide": (np.logical_or, span.is_wide),
    }


def _sum(totals: Totals, length: Length, dtype: DType) -> Span:
    """A pairwise or blocked sum takes each element through few additions. Small whole numbers add exactly."""
    info = float_info(dtype)
    rounding = float(info.eps) / (2 if dtype is DType.FLOAT32 else 1)  # in float64 these totals are rounded too
    growth = totals.get("additions", additions(length)) * rounding
    above, below = totals["above"], -totals["below"]
    is_exact = ~totals["fractional"] & ~totals["wide"] & (above + below <= 2 / float(info.eps))
    error = np.where(is_exact, 0.0, np.nan_to_num(growth * above + growth * below, posinf=0.0))
    rises, falls = (side * (1 + growth) > float(info.max) for side in (above, below))
    is_plus, is_minus = totals["highest_low"] == np.inf, totals["lowest_high"] == -np.inf
    low = np.where(
        is_plus,
        np.inf,
        np.where(
            falls,
            -np.inf,
            np.where(
                rises, np.minimum(totals["low"] * (1 - growth) - growth * below, float(info.max)), totals["low"] - error
            ),
        ),
    )
    high = np.where(
        is_minus,
        -np.inf,
        np.where(
            rises,
            np.inf,
            np.where(
                falls,
                np.maximum(totals["high"] * (1 - growth) + growth * above, -float(info.max)),
                totals["high"] + error,
            ),
        ),
    )
    is_nan = np.isnan(above) | (is_plus & is_minus)
    span = Span(np.where(is_nan, np.nan, low), np.where(is_nan, np.nan, high), totals["nan"] | (rises & falls))
    return either_zero(rounded(span, dtype))


def _product_terms(_: str, span: Span) -> Terms:
    sizes = np.abs(span.low), np.abs(span.high)
    least, most = np.where(span.has_both_signs, 0.0, np.minimum(*sizes)), np.maximum(*sizes)
    return {
        "least": (np.multiply, least),
        "most": (np.multiply, most),
        "shrinking": (np.multiply, np.minimum(least, 1)),
        "growing": (np.multiply, np.maximum(most, 1)),
        "infinite": (np.logical_or, np.isinf(least)),
        "negative": (np.logical_xor, np.signbit(span.high)),
        "unsigned": (np.logical_or, span.has_both_signs),
        "nan": (np.logical_or, span.nan),
    }


def _product(totals: Totals, length: Length, dtype: DType) -> Span:
    """Some order may overflow if the factors above 1 do, and underflow if those below 1 do."""
    info = float_info(dtype)
    growth = (1 + float(info.eps)) ** np.maximum(length - 1, 0)
    overflows = totals["growing"] * growth > float(info.max)
    underflows = totals["shrinking"] / growth < float(info.smallest_normal)
    lost = np.where(
        underflows & (totals["most"] != 0), length * float(info.smallest_subnormal) * totals["growing"], 0.0
    )
    # In float64 the total itself may have overflowed on the way, where another order would not.
    product = np.where(np.isinf(totals["least"]) & ~totals["infinite"], totals["shrinking"], totals["least"])
    least = np.where(underflows, 0.0, np.minimum(product / growth, np.where(overflows, float(info.max), np.inf)))
    most = np.where(overflows, np.inf, totals["most"] * growth + lost)
    low = np.where(totals["negative"] | totals["unsigned"], -most, least)
    high = np.where(totals["negative"] & ~totals["unsigned"], -least, most)
    is_nan = np.isnan(totals["growing"])
    span = Span(np.where(is_nan, np.nan, low), np.where(is_nan, np.nan, high), totals["nan"] | (overflows & underflows))
    return rounded(span, dtype)


def _complex_terms(kind: str, disc: Disc) -> Terms:
    size = np.abs(disc.centre)
    terms = {"centre": disc.centre, "least": size, "most": size + disc.radius}
    if kind == "prod":
        terms |= {"shrinking": np.minimum(size, 1), "growing": np.maximum(terms["most"], 1)}
    return {name: (UFUNCS[kind], values) for name, values in terms.items()}


def _complex_sum(totals: Totals, length: Length, dtype: DType) -> Disc:
    info = float_info(dtype)
    radius = (
        totals["most"] * (1 + np.maximum(totals.get("additions", additions(length)), 0) * float(info.eps))
        - totals["least"]
    )
    return Disc(totals["centre"], np.where(totals["most"] < float(info.max) / 2, radius, np.inf))


def _complex_product(totals: Totals, length: Length, dtype: DType) -> Disc:
    """Undecided where some order may overflow or underflow."""
    info = float_info(dtype)
    radius = totals["most"] * (1 + 2 * float(info.eps)) ** length - totals["least"]
    is_normal = (totals["growing"] < float(info.max) / 2) & (totals["shrinking"] > float(info.smallest_normal))
    return with_error(Disc(totals["centre"], np.where(is_normal, radius, np.inf)), dtype, 1)
