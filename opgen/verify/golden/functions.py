"""The formula's elementwise functions: what each computes, how it is typed, and how far a kernel may be from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from opgen.verify.golden.steps import Array

Typing = Literal[
    "same",  # computes in, and gives, its operands' common type
    "number",  # the same, but bools become int8
    "float",  # the same, but integers and bools become float32
    "test",  # gives bool
]

LIBRARY_ULPS = 4.0
INSTRUCTION_ULPS = 1.0
ROUNDED = 0.5
POWER_ULPS = 4.0


@dataclass(frozen=True)
class Function:
    compute: Callable[..., Any]
    typing: Typing
    ulps: float = 0.0  # its error bound on floats


def _sigmoid(x: Array) -> Any:
    if x.dtype.kind == "c":
        flipped = x.real < 0
        decay = np.exp(np.where(flipped, x, -x))
        return np.where(flipped, decay, 1) / (1 + decay)
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


def _erf(x: Array) -> Any:
    from scipy.special import erf

    return erf(x)


def _erfc(x: Array) -> Any:
    from scipy.special import erfc

    return erfc(x)


def libm_erfc(x: Array) -> Array:
    """Slow, but fit to judge float64: scipy's is hundreds of float64 ULP off in its tail."""
    return np.array([math.erfc(value) for value in x.tolist()])


def _power(base: Array, exponent: Array) -> Any:
    if base.dtype.kind in "fc":
        # numpy takes a repeated exponent of 0.5 for a square root, which differs at -0 and -inf.
        base, exponent = np.broadcast_arrays(base, exponent)
        if exponent.size == 1:
            return np.power(base.repeat(2), exponent.repeat(2))[:1]
        return np.power(base, np.ascontiguousarray(exponent))
    negative = exponent < 0
    result = np.power(base, np.where(negative, exponent & 1, exponent))
    return np.where(negative & (np.abs(base) != 1), 0, result)


def _unless_integer(function: Callable[[Array], Any]) -> Callable[[Array], Any]:
    return lambda x: function(x) if x.dtype.kind == "f" else x


FUNCTIONS: dict[str, Function] = {
    "add": Function(np.add, "same", ROUNDED),
    "subtract": Function(np.subtract, "same", ROUNDED),
    "multiply": Function(np.multiply, "same", ROUNDED),
    "divide": Function(np.divide, "float", INSTRUCTION_ULPS),
    "power": Function(_power, "number", POWER_ULPS),
    "floor_divide": Function(np.floor_divide, "number"),
    "remainder": Function(np.remainder, "number", ROUNDED),
    "fmod": Function(np.fmod, "number"),
    "negative": Function(np.negative, "same"),
    "abs": Function(np.abs, "same"),
    "sign": Function(lambda x: x if x.dtype.kind == "b" else np.sign(x), "same"),
    "minimum": Function(np.minimum, "same"),
    "maximum": Function(np.maximum, "same"),
    "equal": Function(np.equal, "test"),
    "not_equal": Function(np.not_equal, "test"),
    "less": Function(np.less, "test"),
    "less_equal": Function(np.less_equal, "test"),
    "greater": Function(np.greater, "test"),
    "greater_equal": Function(np.greater_equal, "test"),
    "signbit": Function(lambda x: np.signbit(x) if x.dtype.kind == "f" else x < 0, "test"),
    "isnan": Function(np.isnan, "test"),
    "isinf": Function(np.isinf, "test"),
    "isfinite": Function(np.isfinite, "test"),
    "bitwise_and": Function(np.bitwise_and, "same"),
    "bitwise_or": Function(np.bitwise_or, "same"),
    "bitwise_xor": Function(np.bitwise_xor, "same"),
    "invert": Function(np.invert, "same"),
    "left_shift": Function(np.left_shift, "number"),
    "right_shift": Function(np.right_shift, "number"),
    "floor": Function(_unless_integer(np.floor), "same"),
    "ceil": Function(_unless_integer(np.ceil), "same"),
    "trunc": Function(_unless_integer(np.trunc), "same"),
    "round": Function(_unless_integer(np.rint), "same"),
    "sqrt": Function(np.sqrt, "float", INSTRUCTION_ULPS),
    "exp": Function(np.exp, "float", INSTRUCTION_ULPS),
    "log": Function(np.log, "float", INSTRUCTION_ULPS),
    "rsqrt": Function(lambda x: 1 / np.sqrt(x), "float", LIBRARY_ULPS),
    "sigmoid": Function(_sigmoid, "float", LIBRARY_ULPS),
    "erf": Function(_erf, "float", LIBRARY_ULPS),
    "erfc": Function(_erfc, "float", LIBRARY_ULPS),
} | {
    function.__name__: Function(function, "float", LIBRARY_ULPS)
    for function in (
        *(np.expm1, np.log2, np.log10, np.log1p),
        *(np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan, np.arctan2),
        *(np.sinh, np.cosh, np.tanh, np.arcsinh, np.arccosh, np.arctanh),
    )
}

COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
