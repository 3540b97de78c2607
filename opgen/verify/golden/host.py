"""Arithmetic on what the host knows: in double, or in exact integers that must fit 64 bits."""

import contextlib
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgen.verify.golden.functions import FUNCTIONS
from opgen.verify.golden.steps import InvalidCall, Known

_COMPARE = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}

INT64 = range(-(2**63), 2**63)
LONGEST_LIST = 64  # that a formula may make by counting


def _power(base: int, exponent: int) -> int | None:
    """None if it is a fraction, or surely too large."""
    if abs(base) == 1:
        return int(base ** (exponent % 2))
    return int(base**exponent) if exponent >= 0 and (base == 0 or exponent <= 64) else None


_ON_INTEGERS: dict[str, Callable[..., int | None]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "abs": abs,
    "sign": lambda value: (value > 0) - (value < 0),
    "minimum": min,
    "maximum": max,
    "floor_divide": lambda a, b: a // b if b else 0,
    "remainder": lambda a, b: a % b if b else 0,
    "fmod": lambda a, b: (a % abs(b) if a >= 0 else -(-a % abs(b))) if b else 0,
    "power": _power,
    "left_shift": lambda value, count: value << min(count, 65) if count >= 0 else 0,
    "right_shift": lambda value, count: value >> (count if count >= 0 else 64),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    **dict.fromkeys(("floor", "ceil", "trunc", "round"), int),
}


def apply(name: str, args: Sequence[Known], *, types_only: bool = False) -> Known:
    values = [arg.value for arg in args]
    constant = all(arg.constant for arg in args)
    if name == "power" and args[1].constant and values[1] < 0:
        values[0] = float(values[0])
    if name == "add" and isinstance(values[0], tuple):
        return Known(values[0] + values[1], constant)
    if name == "multiply" and any(isinstance(value, tuple) for value in values):
        items, count = values if isinstance(values[0], tuple) else values[::-1]
        return listed(items * min(count, LONGEST_LIST + 1), constant, types_only=types_only)
    if name.startswith("bitwise") and all(type(value) is bool for value in values):
        return Known(_ON_INTEGERS[name](*values), constant)
    if name == "invert" and type(values[0]) is bool:
        return Known(not values[0], constant)
    if name not in _ON_INTEGERS or not all(isinstance(value, int) for value in values):
        return Known(_compute(name, *values), constant)
    exact = _ON_INTEGERS[name](*map(int, values))
    if exact is not None and (constant or exact in INT64):  # a constant may also be a uint64
        return Known(exact, constant)
    if types_only:
        return Known(1, constant=False)
    raise InvalidCall("number", f"{name}({', '.join(map(str, values))}) is no integer of 64 bits")


def listed(items: tuple[Any, ...], constant: bool, *, types_only: bool) -> Known:
    if len(items) > LONGEST_LIST and not types_only:
        raise InvalidCall("number", f"a list comes out with more than {LONGEST_LIST} items")
    return Known(items, constant)


def _compute(name: str, *values: Any) -> Any:
    if name in _COMPARE:
        return _COMPARE[name](*values)
    function = FUNCTIONS[name]
    # The C library's result, to the last bit, where it has one: numpy's vector routines may differ from it.
    from_libm = getattr(math, "pow" if name == "power" else name.replace("arc", "a"), None)
    if from_libm is not None and function.ulps >= 1:
        with contextlib.suppress(ValueError, OverflowError):
            return from_libm(*values)
    with np.errstate(all="ignore"):
        return function.compute(*(np.array([value], np.float64) for value in values)).item()
