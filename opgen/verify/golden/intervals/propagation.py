"""Carries bounds through a call's steps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import convert, float_info, narrow, numpy_dtype, precise
from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.intervals import arithmetic, disc, discrete, indices, library
from opgen.verify.golden.intervals.bounds import Among, Bounds, anything, exact_bounds, held_bounds
from opgen.verify.golden.intervals.disc import Disc
from opgen.verify.golden.intervals.span import Span, greater, hull, including, lesser, select, widened
from opgen.verify.golden.points import apply_step
from opgen.verify.golden.steps import BY_RECIPROCAL, Array, Step, run


def propagate(steps: Sequence[Step], inputs: Mapping[str, Array]) -> dict[Step, Bounds]:
    """The bounds of every step, for flat inputs."""

    def apply(step: Step, args: list[Bounds]) -> Bounds:
        if step.op == "lookup":
            return indices.looked_up(step.value, step.dtype, [arg for arg in args if isinstance(arg, Span)])
        if step.args:
            return _apply(step, args)
        if step.op == "held":
            return held_bounds(lambda part: inputs[step.value.key(part)], step.dtype, step.value.table)
        return exact_bounds(apply_step(step, [], inputs), step.dtype)

    with np.errstate(all="ignore"):
        return run(steps, apply)


def stored(bounds: Bounds, dtype: DType) -> Bounds:
    """The bounds of a result once it is in memory, where nothing unrounded is left."""
    with np.errstate(all="ignore"):
        return _cast(bounds, dtype, dtype) if dtype is DType.FLOAT32 else bounds


def _apply(step: Step, args: list[Bounds]) -> Bounds:
    source = step.args[-1].dtype
    spans = [arg for arg in args if isinstance(arg, Span)]
    discs = [arg for arg in args if isinstance(arg, Disc)]
    if step.op == "cast":
        return _cast(args[0], source, step.dtype)
    if step.op == "view":
        return _view(args[0], source, step.dtype)
    if step.op == "where":
        return _where_complex(spans[0], *discs) if discs else _where(*spans)
    if step.op == "loose":
        return disc.with_error(discs[0], step.dtype, step.value) if discs else widened(spans[0], step.dtype, step.value)
    if step.op == "either":
        return discs[0] if discs else reduce(_either, spans)
    if discs:
        return disc.apply(step, discs)
    if FUNCTIONS[step.op].typing == "test":
        return discrete.predicate(step.op, spans)
    if not source.is_float:
        return discrete.apply(step, spans)
    if step.op == "divide" and step.value == BY_RECIPROCAL:
        return widened(arithmetic.divide(step.dtype, *spans), step.dtype, 1)
    if step.op in arithmetic.RULES:
        return arithmetic.RULES[step.op](step.dtype, *spans)
    return library.apply(step, spans)


def _where(condition: Span, if_true: Span, if_false: Span) -> Span:
    chosen = select(condition.low, if_true, if_false)
    if not condition.is_wide.any():
        return chosen
    return select(condition.is_wide, _either(if_true, if_false), chosen)


def _either(first: Span, second: Span) -> Span:
    return Span(lesser(first.low, second.low), greater(first.high, second.high), first.nan | second.nan)


def _where_complex(condition: Span, if_true: Disc, if_false: Disc) -> Disc:
    both = np.nan_to_num(np.abs(if_true.centre - if_false.centre), nan=np.inf, posinf=np.inf)
    radius = np.where(condition.low, if_true.radius, if_false.radius)
    radius = np.where(condition.is_wide, both + if_true.radius + if_false.radius, radius)
    return Disc(np.where(condition.low, if_true.centre, if_false.centre), radius)


def _cast(value: Bounds, source: DType, target: DType) -> Bounds:
    if isinstance(value, Disc):
        return _cast_complex(value, target)
    if target.category == "complex":
        part = DType.FLOAT32 if target is DType.COMPLEX64 else DType.FLOAT64
        return Disc.around(_cast_real(value, source, part))
    span = _cast_real(value, source, target)
    if isinstance(value, Among) and target.is_integer and value.high.max() <= target.limits[1]:
        return replace(value, low=span.low, high=span.high)
    return span


def _cast_complex(value: Disc, target: DType) -> Bounds:
    if target is DType.BOOL:
        return discrete.truth((value.centre != 0) | (value.radius > 0), np.abs(value.centre) <= value.radius)
    if target is DType.COMPLEX128:
        return value
    if target is DType.COMPLEX64:
        radius = np.where(value.radius == 0, 0.0, disc.with_error(value, target, 2).radius)
        return Disc(precise(convert(value.centre, target), target), radius)
    return _cast_real(value.part(value.centre.real), DType.FLOAT64, target)


def _cast_real(span: Span, source: DType, target: DType) -> Span:
    if target is DType.BOOL:
        return discrete.truth((span.low != 0) | (span.high != 0) | span.nan, span.reaches(0))
    if source.is_float and source is not target and target in (source.widened, DType.FLOAT64):
        return span
    ends = [precise(narrow(end, source, target), target) for end in span.ends]
    if target.is_float:
        if source is DType.FLOAT64 and target.widened is not target:
            # C++ has no conversion from double to a narrow float: it may round to float32 first.
            ends += [precise(narrow(end, DType.FLOAT32, target), target) for end in span.ends]
        result = hull(ends, span.nan | np.isnan(ends[0]) | np.isnan(ends[-1]))
        if target.size > 1:
            return result
        # An fp8 type without infinities makes NaN of them, while the finite values beside them saturate.
        info = float_info(target)
        saturated = [np.clip(end, float(info.min), float(info.max)) for end in span.ends]
        return including(result, span.has_infinity & span.is_wide, *(convert(end, target) for end in saturated))
    if source.is_float:
        return hull([*ends, np.where(span.nan, 0, ends[0])])
    wraps = (span.low < target.limits[0]) | (span.high > target.limits[1]) if source.is_integer else False
    return select(discrete.has_inner_values(span) & wraps, discrete.everything(target), hull(ends))


def _view(value: Bounds, source: DType, target: DType) -> Bounds:
    if isinstance(value, Disc):
        bits = [convert(value.centre, source).view(numpy_dtype(target))]
        unknown = value.radius > 0
    else:
        bits = [convert(end, source).view(numpy_dtype(target)) for end in value.ends]
        # Bits are in the order of their values, or the reverse, as long as the sign stays. A NaN's are not fixed.
        unknown = value.nan | value.has_both_signs
    ends = [precise(end, target) for end in bits]
    if target.category == "complex":
        return Disc(ends[0], np.where(unknown | (ends[0] != ends[-1]), np.inf, 0.0))
    result = hull(ends, np.isnan(ends[0]) | np.isnan(ends[-1]))
    if len(ends) > 1:
        differ = value.is_wide if isinstance(value, Span) else unknown
        unknown = unknown | (differ & (result.has_both_signs | result.nan))
    return select(unknown, anything(target), result)
