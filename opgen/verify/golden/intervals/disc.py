"""Bounds on complex values: a disc around the golden, since complex arithmetic bounds no part's own error."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import float_info
from opgen.verify.golden.functions import LIBRARY_ULPS
from opgen.verify.golden.intervals.discrete import truth
from opgen.verify.golden.intervals.span import Span, rounded, select
from opgen.verify.golden.points import compute
from opgen.verify.golden.steps import Array, Step

_RIM = np.exp(2j * np.pi * np.arange(8) / 8)
_WITH_POLES = ("divide", "power", "rsqrt", "log", "tan", "tanh", "sigmoid")


@dataclass(frozen=True)
class Disc:
    """An infinite radius admits anything: libraries disagree on arithmetic with complex infinities and NaNs."""

    centre: Array
    radius: Array

    @staticmethod
    def exactly(values: Array) -> "Disc":
        return Disc(values, np.zeros(1))

    @staticmethod
    def around(span: Span) -> "Disc":
        single = ~span.is_wide & ~(span.nan & span.has_number)
        radius = np.where(single, 0.0, np.where(span.nan, np.inf, span.high - span.low))
        return Disc(span.low.astype(np.complex128), radius)

    def part(self, values: Array, radius: Array | None = None) -> Span:
        """The span of a real quantity that moves no faster than the complex value."""
        radius = self.radius if radius is None else radius
        unknown = np.isinf(radius)
        near = Span(np.where(unknown, -np.inf, values - radius), np.where(unknown, np.inf, values + radius), unknown)
        return select(radius == 0, Span.exactly(values), near)

    def admits(self, values: Array) -> Any:
        same = [
            (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
            for ours, theirs in ((self.centre.real, values.real), (self.centre.imag, values.imag))
        ]
        return (same[0] & same[1]) | np.isinf(self.radius) | (np.abs(values - self.centre) <= self.radius)

    def describe(self, position: int) -> str:
        centre, radius = (part[position % part.size].item() for part in (self.centre, self.radius))
        return f"within {radius:.3g} of {centre!r}"


def with_error(disc: Disc, dtype: DType, ulps: float) -> Disc:
    info = float_info(dtype)
    magnitude = np.abs(disc.centre)
    radius = disc.radius + ulps * (float(info.eps) * magnitude + 2 * float(info.smallest_subnormal))
    return Disc(disc.centre, np.where(magnitude + radius < float(info.max) / 2, radius, np.inf))


def apply(step: Step, args: list[Disc]) -> Disc | Span:
    dtype = step.args[0].dtype
    centre = compute(step, *(arg.centre for arg in args))
    slack = reduce(np.add, (arg.radius for arg in args))
    match step.op:
        case "equal" | "not_equal":
            unsure = (slack > 0) & ~(np.abs(args[0].centre - args[1].centre) > slack)
            return truth(centre | unsure, ~centre | unsure)
        case "isnan" | "isinf" | "isfinite":
            return truth(centre | np.isinf(slack), ~centre | np.isinf(slack))
        case "abs":
            error = np.where(np.isfinite(centre), 2 * float(float_info(dtype).eps) * centre, 0.0)
            return rounded(args[0].part(centre, slack + error), step.dtype)
        case "negative":
            return Disc(centre, slack)
        case "add" | "subtract":
            return with_error(Disc(centre, slack), dtype, 1)
        case "power":
            # Libraries compute exp(b * log(a)), which magnifies the rounding of its steps like errors in a and b.
            args = [with_error(arg, dtype, 2) for arg in args]
        case "sigmoid":
            args = [Disc(args[0].centre, args[0].radius + 2 * float(float_info(dtype).eps))]
    return with_error(Disc(centre, _movement(step, args, centre)), dtype, LIBRARY_ULPS)


def _movement(step: Step, args: list[Disc], centre: Array) -> Array:
    """How far the arguments' discs move the result. An analytic function moves most on their rims."""
    movement = np.zeros(centre.shape)
    centres = [arg.centre for arg in args]
    for position, arg in enumerate(args):
        if arg.radius.any():
            # Twice the radius: the octagon then holds the disc, and its corners survive rounding in complex128.
            moved = (
                compute(step, *centres[:position], arg.centre + 2 * arg.radius * turn, *centres[position + 1 :])
                for turn in _RIM
            )
            distance = reduce(np.maximum, (np.abs(value - centre) for value in moved))
            movement = movement + np.where(arg.radius == 0, 0.0, distance)
    unknown = reduce(np.logical_or, (~np.isfinite(arg.centre) | np.isinf(arg.radius) for arg in args))
    if step.op in _WITH_POLES:
        unknown = unknown | (movement > np.maximum(np.abs(centre) / 2, 0.25 if step.op == "log" else 0))
    return np.where(unknown | np.isnan(movement), np.inf, movement)
