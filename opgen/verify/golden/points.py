"""Evaluates a call's steps to one value per element."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden.call import Call
from opgen.verify.golden.casts import convert, narrow, numpy_dtype, precise
from opgen.verify.golden.chunks import chunks
from opgen.verify.golden.functions import FUNCTIONS, libm_erfc
from opgen.verify.golden.steps import Array, Step, run


def evaluate(call: Call, inputs: Mapping[str, Any]) -> dict[str, Array]:
    """The golden: each output in float64 or exact integers, rounded to its dtype at the end."""
    outputs = {name: np.empty(info.shape, numpy_dtype(info.dtype)) for name, info in call.outputs.items()}
    for chunk in chunks(call, inputs):
        for name, values in expected(call, chunk.inputs).items():
            outputs[name].reshape(-1)[chunk.start : chunk.start + chunk.size] = values
    return outputs


def expected(call: Call, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """The golden for flat inputs."""
    return _evaluate(call, inputs, precise)


def same_precision(call: Call, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """What numpy gives in the kernel's own precision, which some of the vendor's standards allow for."""
    return _evaluate(call, inputs, lambda values, dtype: convert(values, dtype.widened))


def compute(step: Step, *args: Array) -> Array:
    """A step that is one of `FUNCTIONS`."""
    if step.op == "erfc" and step.dtype is DType.FLOAT64:
        return libm_erfc(*args)
    return np.asarray(FUNCTIONS[step.op].compute(*args))


def _evaluate(call: Call, inputs: Mapping[str, Array], hold: Callable[[Array, DType], Array]) -> dict[str, Array]:
    # Inputs and casts stay in their own dtype until a function needs them, which spares conversions both ways.
    def apply(step: Step, args: list[Array]) -> Array:
        match step.op:
            case "input":
                return inputs[step.value]
            case "constant":
                return np.asarray(step.value)
            case "cast" if step.args[0].dtype.widened is step.dtype:
                return hold(args[0], step.dtype)
            case "cast":
                return narrow(args[0], step.args[0].dtype, step.dtype)
            case "view":
                return convert(args[0], step.args[0].dtype).view(numpy_dtype(step.dtype))
        held = [hold(values, arg.dtype) for values, arg in zip(args, step.args, strict=True)]
        return np.where(*held) if step.op == "where" else compute(step, *held)

    with np.errstate(all="ignore"):
        values = run(call.steps, apply)
    return {name: convert(values[step], step.dtype) for name, step in call.results.items()}
