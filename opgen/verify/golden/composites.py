"""The functions that name a result and leave the algorithm to the compiler, traced as their definitions.

A definition's own bounds fit one algorithm. `_loose` adds the roundings that other sound ones make, and `_either`
admits a second formula. Neither changes the golden's value.
"""

import math
from collections.abc import Callable

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden import host
from opgen.verify.golden.casts import is_inexact
from opgen.verify.golden.numbers import Numbers, cast
from opgen.verify.golden.reducing import reduce, reduced_length
from opgen.verify.golden.steps import ALLOWANCES, InvalidCall, Known, Step, Value, as_tensor
from opgen.verify.golden.views import Views

_NONE, _FALSE, _TRUE = Known(None), Known(False), Known(True)
_ZERO, _ONE, _TWENTY, _EXACT_FORM = Known(0), Known(1), Known(20), Known("none")


class _Float:
    """Arithmetic in the float type in which a value is computed."""

    def __init__(self, numbers: Numbers, value: Value) -> None:
        dtype = numbers.common_type([value]) if isinstance(value, Step) else DType.FLOAT64
        self.numbers, self.x = numbers, cast(value, dtype if is_inexact(dtype) else DType.FLOAT32)

    def __call__(self, name: str, *args: Value | float) -> Step:
        return as_tensor(self.numbers.apply(name, [self._operand(arg) for arg in args]))

    def _operand(self, value: Value | float) -> Value:
        """A constant of a definition is not rounded to float32, as one in a formula would be."""
        if isinstance(value, int | float):
            dtype = DType.FLOAT32 if self.x.dtype in (DType.FLOAT32, DType.COMPLEX64) else DType.FLOAT64
            return Step("constant", (), dtype, (), np.array([value], np.float64), from_host=True)
        return value

    def length(self, axis: Known) -> int:
        return 1 if self.numbers.types_only else reduced_length(self.x, axis)

    def reduce(self, kind: str, value: Step, axis: Known, keepdims: Known = _TRUE) -> Step:
        return reduce(kind, self.numbers, value, axis, keepdims)


def _loose(value: Step, ulps: float) -> Step:
    return Step("loose", (value,), value.dtype, value.shape, ulps, value.from_host) if ulps else value


def _either(*values: Step) -> Step:
    return Step("either", values, values[0].dtype, values[0].shape, from_host=values[0].from_host)


def _merging_ulps(length: int) -> int:
    """For partial results that are rescaled or shifted each time that two are merged."""
    return 2 * length.bit_length() if length > 1 else 0


def var(
    numbers: Numbers,
    value: Step,
    axis: Known = _NONE,
    keepdims: Known = _FALSE,
    *,
    correction: Known = _ZERO,
    ddof: Known | None = None,
) -> Step:
    """Two passes, Welford's method or Chan's merges. The mean of the squares less the square of the mean is outside."""
    f = _Float(numbers, value)
    length = f.length(axis)
    ulps = _merging_ulps(length)
    distance = f("abs", f("subtract", f.x, f.reduce("mean", _loose(f.x, ulps), axis)))
    squares = f.reduce("sum", _loose(f("multiply", distance, distance), ulps), axis, keepdims)
    freedom = max(length - (ddof or correction).value, 0) if length else 0
    return _loose(f("divide", squares, freedom), 1)


def std(numbers: Numbers, value: Step, *args: Known, **named: Known) -> Value:
    return numbers.apply("sqrt", [var(numbers, value, *args, **named)])


def _weights(f: _Float, peak: Step) -> tuple[Step, Step]:
    """The exponents, and their powers. An online softmax takes the peak off in several steps."""
    shifted = _loose(f("subtract", f.x, peak), 2)
    return shifted, _loose(f("exp", shifted), 4)


def _total(f: _Float, weights: Step, axis: Known) -> Step:
    return _loose(f.reduce("sum", weights, axis), _merging_ulps(f.length(axis)))


def softmax(numbers: Numbers, value: Step, axis: Known = _NONE) -> Step:
    f = _Float(numbers, value)
    if not f.length(axis):
        return f.x
    _, weights = _weights(f, f.reduce("max", f.x, axis))
    return _loose(f("divide", weights, _total(f, weights, axis)), 1)


def log_softmax(numbers: Numbers, value: Step, axis: Known = _NONE) -> Step:
    f = _Float(numbers, value)
    if not f.length(axis):
        return f.x
    shifted, weights = _weights(f, f.reduce("max", f.x, axis))
    return f("subtract", shifted, f("log", _total(f, weights, axis)))


def logsumexp(numbers: Numbers, value: Step, axis: Known = _NONE, keepdims: Known = _FALSE) -> Step:
    f = _Float(numbers, value)
    if not f.length(axis):
        return f("log", f.reduce("sum", f.x, axis, keepdims))
    peak = f.reduce("max", f.x, axis)
    peak = as_tensor(numbers.where(f("isinf", peak), _ZERO, peak))
    result = f("add", f("log", _total(f, _weights(f, peak)[1], axis)), peak)
    return Views(numbers).reshape(result, Known(f.reduce("max", f.x, axis, keepdims).shape))


def _gated(f: _Float, gate: Step) -> tuple[Step, Step]:
    """x times the sigmoid of a gate. The quotient is PyTorch's form, which is 0 where `exp` overflows."""
    return f("multiply", f.x, f("sigmoid", gate)), f("divide", f.x, f("add", 1, f("exp", f("negative", gate))))


def relu(numbers: Numbers, value: Value) -> Value:
    return numbers.apply("maximum", [value, _ZERO])


def silu(numbers: Numbers, value: Value) -> Step:
    f = _Float(numbers, value)
    return _loose(_either(*_gated(f, f.x)), 2)


def softplus(numbers: Numbers, value: Value, beta: Known = _ONE, threshold: Known = _TWENTY) -> Step:
    f = _Float(numbers, value)
    scaled = f("multiply", f.x, beta)
    curve = f("divide", f("log1p", f("exp", scaled)), beta)
    return _loose(as_tensor(numbers.where(f("greater", scaled, threshold), f.x, curve)), 2)


def gelu(numbers: Numbers, value: Value, approximate: Known = _EXACT_FORM) -> Step:
    """PyTorch's forms add 1 to `erf` or `tanh`, which cancels far below 0. They are admitted too."""
    f = _Float(numbers, value)
    if approximate.value not in ("none", "tanh") and not numbers.types_only:
        raise InvalidCall("attr", f"gelu has no approximation '{approximate.value}'")
    half = f("multiply", f.x, 0.5)
    if approximate.value == "tanh":
        cubic = f("add", f.x, f("multiply", f("multiply", f("multiply", f.x, f.x), f.x), 0.044715))
        inner = _loose(f("multiply", cubic, math.sqrt(2 / math.pi)), 4)
        forms = (*_gated(f, f("multiply", inner, 2)), f("multiply", half, f("add", 1, f("tanh", inner))))
        return _loose(_either(*forms), 2)
    inner = _loose(f("multiply", f.x, math.sqrt(0.5)), 2)
    tails = f("erfc", f("negative", inner)), f("add", 1, f("erf", inner))
    return _loose(f("multiply", half, _either(*tails)), 2)


def _also_on_the_host(function: Callable[..., Step]) -> Callable[..., Value]:
    """Of a host number it gives a host number, in double."""

    def call(numbers: Numbers, value: Value, *args: Known, **named: Known) -> Value:
        result = function(numbers, value, *args, **named)
        if isinstance(value, Step):
            return result
        constant = all(each.constant for each in (value, *args, *named.values()))
        return Known(_number(result), constant)

    return call


def _number(step: Step) -> float:
    if step.op == "constant":
        return float(step.value[0])
    args = [_number(arg) for arg in step.args]
    if step.op == "where":
        return args[1] if args[0] else args[2]
    return args[0] if step.op in ALLOWANCES else float(host.apply(step.op, [Known(arg) for arg in args]).value)


OVER_AXES: dict[str, Callable[..., Value]] = {
    function.__name__: function for function in (var, std, softmax, log_softmax, logsumexp)
}
COMPOSITES: dict[str, Callable[..., Value]] = {
    **OVER_AXES,
    "relu": relu,
    **{function.__name__: _also_on_the_host(function) for function in (silu, softplus, gelu)},
}
