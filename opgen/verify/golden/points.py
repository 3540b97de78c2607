"""Evaluates a call's steps to one value per element."""

from collections.abc import Mapping, Sequence

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import convert, narrow, numpy_dtype, precise
from opgen.verify.golden.functions import FUNCTIONS, libm_erfc
from opgen.verify.golden.steps import Array, Step, run


def expected(call: Call, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """The golden for flat inputs: in float64 or exact integers, and rounded to each output's dtype at the end."""
    return _outputs(call, inputs, "value")


def same_precision(call: Call, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """What numpy gives in the kernel's own precision, which some of the vendor's standards allow for."""
    return _outputs(call, inputs, "same")


def held_values(steps: Sequence[Step], inputs: Mapping[str, Array], part: str) -> Array:
    """The `value` or the `same` of the last step, unrounded, as a later step would take it."""
    return hold(_run(steps, inputs, part)[steps[-1]], steps[-1].dtype, part)


def exact_values(steps: Sequence[Step], inputs: Mapping[str, Array]) -> Array:
    """Of a last step that its own dtype holds, for which the kernel's precision is enough."""
    return convert(_run(steps, inputs, "same")[steps[-1]], steps[-1].dtype)


def compute(step: Step, *args: Array) -> Array:
    """A step that is one of `FUNCTIONS`."""
    if step.op == "erfc" and step.dtype is DType.FLOAT64:
        return libm_erfc(*args)
    return np.asarray(FUNCTIONS[step.op].compute(*args))


def hold(values: Array, dtype: DType, part: str) -> Array:
    return convert(values, dtype.widened) if part == "same" else precise(values, dtype)


def _run(steps: Sequence[Step], inputs: Mapping[str, Array], part: str) -> dict[Step, Array]:
    with np.errstate(all="ignore"):
        return run(steps, lambda step, args: apply_step(step, args, inputs, part))


def _outputs(call: Call, inputs: Mapping[str, Array], part: str) -> dict[str, Array]:
    values = _run(call.steps, inputs, part)
    return {name: convert(values[step], step.dtype) for name, step in call.results.items()}


def apply_step(step: Step, args: list[Array], inputs: Mapping[str, Array], part: str = "value") -> Array:
    """Any step that is not structural. `part` is what it reads of those that were."""
    # Inputs and casts stay in their own dtype until a function needs them, which spares conversions both ways.
    match step.op:
        case "input":
            return inputs[step.value]
        case "held" | "exact":
            return inputs[step.value.key("value" if step.value.is_exact else part)]
        case "lookup":
            return np.asarray(step.value.read(part, args))
        case "constant":
            return np.asarray(step.value)
        case "cast" if step.args[0].dtype.widened is step.dtype:
            return hold(args[0], step.dtype, part)
        case "cast":
            return narrow(args[0], step.args[0].dtype, step.dtype)
        case "loose" | "either":
            return args[0]
        case "view":
            return convert(args[0], step.args[0].dtype).view(numpy_dtype(step.dtype))
    held = [hold(values, arg.dtype, part) for values, arg in zip(args, step.args, strict=True)]
    return np.where(*held) if step.op == "where" else compute(step, *held)
