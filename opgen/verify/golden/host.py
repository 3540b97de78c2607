"""Arithmetic on what the host knows: in double, or in 64-bit integers."""

import contextlib
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.steps import Known

_COMPARE = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}

# How a formula may spell a uint64 constant, such as 2**63 + 1 or 1 << 63, which int64 would wrap.
_UNSIGNED_CONSTANTS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "power": lambda base, exponent: base ** min(exponent, 64 + exponent % 2),
    "left_shift": lambda value, count: value << count if 0 <= count < 64 else 0,
}


def apply(name: str, args: Sequence[Known]) -> Known:
    values = [arg.value for arg in args]
    constant = all(arg.constant for arg in args)
    if name == "power" and args[1].constant and values[1] < 0:
        values[0] = float(values[0])
    if constant and name in _UNSIGNED_CONSTANTS and all(type(value) is int for value in values):
        exact = _UNSIGNED_CONSTANTS[name](*values)
        if 0 <= exact < 2**64:
            return Known(exact)
    return Known(_compute(name, *values), constant)


def _compute(name: str, *values: Any) -> Any:
    if name in _COMPARE:
        return _COMPARE[name](*values)
    function = FUNCTIONS[name]
    if function.typing == "float" or any(isinstance(value, float) for value in values):
        # The C library's result, to the last bit, where it has one: numpy's vector routines may differ from it.
        from_libm = getattr(math, "pow" if name == "power" else name.replace("arc", "a"), None)
        if from_libm is not None and function.ulps >= 1:
            with contextlib.suppress(ValueError, OverflowError):
                return from_libm(*values)
        arrays = [np.array([value], np.float64) for value in values]
    elif name in ("bitwise_and", "bitwise_or", "bitwise_xor", "invert") and all(type(v) is bool for v in values):
        arrays = [np.array([value]) for value in values]
    else:
        arrays = [np.array([value % 2**64], np.uint64).view(np.int64) for value in values]
    with np.errstate(all="ignore"):
        return function.compute(*arrays).item()
