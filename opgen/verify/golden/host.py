"""Arithmetic on what the host knows: in double, or in 64-bit integers."""

import contextlib
import math
import operator
from typing import Any

import numpy as np

from opgen.verify.golden.functions import FUNCTIONS

_COMPARE = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}


def compute(name: str, *values: Any) -> Any:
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
