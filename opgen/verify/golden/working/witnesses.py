"""Keeps the bounds of a loop's state from growing without end.

An interval forgets that two errors are the same error. So `x / sum(x)` doubles its width in every round, although the
real error shrinks. A witness is one more run of the formula, with a random error at each step that rounds. The
witnesses drift from the golden as a kernel does, and between rounds the state's bounds are cut to a wide margin around
them.
"""

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.casts import float_info, is_inexact
from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.intervals.bounds import Bounds
from opgen.verify.golden.intervals.span import Span
from opgen.verify.golden.points import apply_step, hold
from opgen.verify.golden.steps import STEPPING, Array, Parts, Step, run

WITNESSES = tuple(f"witness {number}" for number in range(8))
MARGIN = 32  # a correct kernel is further out than this many times all eight about once in 10^10 elements

_NOISE = 1 << 17
_LASTING = 1 / 8  # the part of an error that is the same in every round, as that of a constant factor is
_JUMPING = (*STEPPING, "remainder", "fmod", "view")


class Witnesses:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._noise = self._random.standard_normal(2 * _NOISE)

    def follow(self, bounds: Mapping[Step, Bounds], inputs: Mapping[str, Array]) -> Parts:
        """Each witness of the last step."""
        steps = list(bounds)
        unsure = {step: each.is_wide if isinstance(each, Span) else each.radius > 0 for step, each in bounds.items()}
        rough = {step: (place, unsure[step]) for place, step in enumerate(steps) if unsure[step].any()}

        def witness(number: int) -> Array:
            def apply(step: Step, args: list[Array]) -> Array:
                own = bounds[step]
                if isinstance(own, Span) and (not is_inexact(step.dtype) or step.op in _JUMPING):
                    # The first two take each side, however unlikely the jump.
                    is_low = number == 0 if number < 2 else self._fresh(unsure[step].size) < 0
                    return np.where(is_low, own.low, own.high)
                values = args[number % len(args)] if step.op == "either" else None
                values = apply_step(step, args, inputs, WITNESSES[number]) if values is None else values
                if step not in rough or not (ulps := _ulps(step)):
                    return values
                values, (place, where) = hold(values, step.dtype, "value"), rough[step]
                return self.disturbed(values, step.dtype, ulps * np.abs(values), where, (number, place))

            return hold(run(steps, apply)[steps[-1]], steps[-1].dtype, "value")

        return {name: witness(number) for number, name in enumerate(WITNESSES)}

    def disturbed(self, values: Array, dtype: DType, scale: Array, where: Any, source: tuple[int, int]) -> Array:
        """With an error that is usually half an ULP of `scale`. `source` names the witness and the step."""
        info, shape = float_info(dtype), np.broadcast_shapes(values.shape, np.shape(where))
        size = math.prod(shape)
        noise = self._fresh(size) + _LASTING * self._from(hash(source) % _NOISE, size)
        error = noise.reshape(shape) * (scale * (float(info.eps) / 2) + float(info.smallest_subnormal))
        return np.asarray(values + error) if where.all() else np.where(where, values + error, values)

    def _fresh(self, size: int) -> Array:
        return self._from(int(self._random.random() * _NOISE), size)

    def _from(self, start: int, size: int) -> Array:
        return self._noise[start : start + size] if size <= _NOISE else np.resize(self._noise[start:], size)


def _ulps(step: Step) -> float:
    if step.op == "cast":  # a witness rounds by itself, but may miss the one tie that a kernel meets
        return 0 if step.args[0].dtype.widened is step.dtype else 0.25
    return float(step.value) if step.op == "loose" else FUNCTIONS[step.op].ulps if step.op in FUNCTIONS else 0


def narrowed(parts: Parts, dtype: DType) -> Parts:
    """The state for the next round. Where a NaN or an overflow may have come in, its bounds stay as they are."""
    value, info = parts["value"], float_info(dtype.widened)
    drift = reduce(np.maximum, (np.abs(parts[name] - value) for name in ("same", *WITNESSES)))
    reach = MARGIN * drift + 4 * (float(info.eps) * np.abs(value) + float(info.smallest_subnormal))
    if dtype.category == "complex":
        return parts | {"radius": np.where(np.isinf(parts["radius"]), np.inf, np.fmin(parts["radius"], reach))}
    low, high = parts["low"], parts["high"]
    is_plain = np.isfinite(reach) & np.isfinite(high - low) & ~parts["nan"]
    return parts | {
        "low": np.where(is_plain & (value - reach > low), value - reach, low),
        "high": np.where(is_plain & (value + reach < high), value + reach, high),
    }
