"""Every step's value at once, without bounds. For calls of modest size, to choose their data or to explain them."""

from collections.abc import Mapping, Sequence

import numpy as np

from opgen.verify.golden.casts import convert, precise
from opgen.verify.golden.points import apply_step
from opgen.verify.golden.staging import worked_out
from opgen.verify.golden.steps import STRUCTURAL, Array, Step, run


def step_values(steps: Sequence[Step], inputs: Mapping[str, Array]) -> dict[Step, Array]:
    """Each broadcasts to its step's shape. A sum over ranks is taken to be one rank's term."""

    def apply(step: Step, args: list[Array]) -> Array:
        if step.op == "input":
            return convert(np.asarray(inputs[step.value]), step.dtype)
        if step.op == "all_reduce":
            return args[0]
        if step.op not in STRUCTURAL:
            return apply_step(step, [np.atleast_1d(arg) for arg in args], inputs)
        # A hand-written golden takes its inputs in their own dtypes.
        is_raw = step.op == "arrange" and all(arg.op == "input" for arg in step.args)
        whole = [
            filled(values if is_raw else precise(values, arg.dtype), arg)
            for values, arg in zip(args, step.args, strict=True)
        ]
        return np.asarray(step.value(*whole)) if step.op == "arrange" else worked_out(step, whole)

    with np.errstate(all="ignore"):
        return run(steps, apply)


def filled(values: Array, step: Step) -> Array:
    """In the step's own shape."""
    return np.broadcast_to(values.reshape(()) if values.size == 1 else values, step.shape)
