"""Every step's value at once, without bounds. For calls of modest size, to choose their data or to explain them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from opgen.verify.golden.casts import convert, precise
from opgen.verify.golden.intervals.reductions import UFUNCS
from opgen.verify.golden.points import apply_step
from opgen.verify.golden.steps import Array, Step, run


def step_values(steps: Sequence[Step], inputs: Mapping[str, Array]) -> dict[Step, Array]:
    """Each broadcasts to its step's shape. A sum over ranks is taken to be one rank's term."""

    def apply(step: Step, args: list[Array]) -> Array:
        if step.op == "input":
            return convert(np.asarray(inputs[step.value]), step.dtype)
        if step.op == "all_reduce":
            return args[0]
        if step.op not in ("reduce", "arrange"):
            return apply_step(step, [np.atleast_1d(arg) for arg in args], inputs, exact=True)
        # A hand-written golden takes its inputs in their own dtypes.
        is_raw = step.op == "arrange" and all(arg.op == "input" for arg in step.args)
        whole = [
            filled(values if is_raw else precise(values, arg.dtype), arg)
            for values, arg in zip(args, step.args, strict=True)
        ]
        return np.asarray(step.value(*whole)) if step.op == "arrange" else _reduced(step, whole[0])

    with np.errstate(all="ignore"):
        return run(steps, apply)


def filled(values: Array, step: Step) -> Array:
    """In the step's own shape."""
    return np.broadcast_to(values.reshape(()) if values.size == 1 else values, step.shape)


def as_rows(array: Array, axes: Sequence[int]) -> Array:
    """A matrix, each of whose rows reduces to one result."""
    length = math.prod(array.shape[axis] for axis in axes)
    count = math.prod(size for axis, size in enumerate(array.shape) if axis not in axes)
    return np.moveaxis(array, axes, range(-len(axes), 0)).reshape(count, length)


def _reduced(step: Step, operand: Array) -> Array:
    kind, axes = step.value
    rows = as_rows(operand, axes)
    if kind.startswith("arg"):
        return np.asarray(getattr(np, kind)(rows, -1)).reshape(step.shape)
    return np.asarray(UFUNCS[kind].reduce(rows, -1)).reshape(step.shape)
