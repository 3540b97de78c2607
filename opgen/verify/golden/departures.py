"""Where an AI Core cannot keep the number rules. An element that one of these explains is left out, by its name."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, Protocol

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import float_info
from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.intervals.bounds import Bounds
from opgen.verify.golden.intervals.span import NEVER, Span
from opgen.verify.golden.steps import Array, Step, run

Departure = Callable[[Step, Span, list[Span]], Any]
"""From a step, its span and its arguments' spans: the elements at which the step may depart from the rules."""


class Family(Protocol):
    """What the golden needs to know of a SoC family."""

    @property
    def saturates(self) -> bool: ...

    @property
    def flushes_subnormals(self) -> bool: ...


def _not_finite(step: Step, result: Span, _: list[Span]) -> Any:
    if not step.dtype.is_float:
        return NEVER
    return result.nan | (np.maximum(np.abs(result.low), np.abs(result.high)) > float(float_info(step.dtype).max))


def _subnormal(step: Step, result: Span, args: list[Span]) -> Any:
    """Exp, Ln, Sqrt and Div flush, and so do the functions built on them."""
    divides = step.op in ("floor_divide", "remainder", "fmod")
    if step.dtype is not DType.FLOAT32 or step.op not in FUNCTIONS or not (FUNCTIONS[step.op].ulps >= 1 or divides):
        return NEVER
    normal = float(float_info(step.dtype).smallest_normal)
    touching = ((s.low < normal) & (s.high > -normal) & ((s.low != 0) | (s.high != 0)) for s in (result, *args))
    return reduce(np.logical_or, touching)


def departures(family: Family | None) -> dict[str, Departure]:
    """A family's departures, by name. The AI CPU, which is `None`, has none."""
    if family is None:
        return {}
    found: dict[str, Departure] = {}
    if family.saturates:
        found["the SoC saturates: it has no infinity or NaN"] = _not_finite
    if family.flushes_subnormals:
        found["the SoC flushes subnormals in exp, log, sqrt and division"] = _subnormal
    return found


def affected(
    bounds: Mapping[Step, Bounds], reason: str, departure: Departure, inputs: Mapping[str, Array]
) -> dict[Step, Array]:
    """For each step, the elements that depend on a departure. The branch that `where` does not take has no effect."""

    def apply(step: Step, inherited: list[Array]) -> Array:
        result = bounds[step]
        spans = [span for arg in step.args if isinstance(span := bounds[arg], Span)]
        if step.op == "held":
            inherited = [inputs[step.value.key(reason)]]
        if step.op == "lookup" and not step.value.source.is_exact:
            inherited = [*inherited, step.value.read(reason, [span.low for span in spans])]
        if step.op == "where":
            inherited = [inherited[0], inherited[1] & spans[0].high, inherited[2] & ~spans[0].low]
        own = departure(step, result, spans) if isinstance(result, Span) else NEVER
        return reduce(np.logical_or, inherited, own)

    return run(list(bounds), apply)
