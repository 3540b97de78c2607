"""Evaluates a call's steps to one value per element."""

from collections.abc import Mapping

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import convert, narrow, numpy_dtype, precise
from opgen.verify.golden.functions import FUNCTIONS, libm_erfc
from opgen.verify.golden.steps import Array, Step, held_key, run


def expected(call: Call, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """The golden for flat inputs: in float64 or exact integers, and rounded to each output's dtype at the end."""
    return {name: convert(values, call.results[name].dtype) for name, values in _evaluate(call, inputs, True).items()}


def same_precision(call: Call, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """What numpy gives in the kernel's own precision, which some of the vendor's standards allow for."""
    return {name: convert(values, call.results[name].dtype) for name, values in _evaluate(call, inputs, False).items()}


def held_values(call: Call, inputs: Mapping[str, Array], *, exact: bool) -> dict[str, Array]:
    """Either of those, unrounded, as a later step would take it."""
    return {
        name: _hold(values, call.results[name].dtype, exact) for name, values in _evaluate(call, inputs, exact).items()
    }


def compute(step: Step, *args: Array) -> Array:
    """A step that is one of `FUNCTIONS`."""
    if step.op == "erfc" and step.dtype is DType.FLOAT64:
        return libm_erfc(*args)
    return np.asarray(FUNCTIONS[step.op].compute(*args))


def _hold(values: Array, dtype: DType, exact: bool) -> Array:
    return precise(values, dtype) if exact else convert(values, dtype.widened)


def _evaluate(call: Call, inputs: Mapping[str, Array], exact: bool) -> dict[str, Array]:
    with np.errstate(all="ignore"):
        values = run(call.steps, lambda step, args: apply_step(step, args, inputs, exact=exact))
    return {name: values[step] for name, step in call.results.items()}


def apply_step(step: Step, args: list[Array], inputs: Mapping[str, Array], *, exact: bool) -> Array:
    """Any step but a reduction or a view."""
    # Inputs and casts stay in their own dtype until a function needs them, which spares conversions both ways.
    match step.op:
        case "input":
            return inputs[step.value]
        case "held":
            return inputs[held_key(step.value, "value" if exact else "same")]
        case "constant":
            return np.asarray(step.value)
        case "cast" if step.args[0].dtype.widened is step.dtype:
            return _hold(args[0], step.dtype, exact)
        case "cast":
            return narrow(args[0], step.args[0].dtype, step.dtype)
        case "loose" | "either":
            return args[0]
        case "view":
            return convert(args[0], step.args[0].dtype).view(numpy_dtype(step.dtype))
    held = [_hold(values, arg.dtype, exact) for values, arg in zip(args, step.args, strict=True)]
    return np.where(*held) if step.op == "where" else compute(step, *held)
