"""The elementwise functions of the formula language."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Rule(Enum):
    """How a function's type follows from its arguments'."""

    SAME = auto()  # the promoted type
    FLOAT = auto()  # the promoted type, but integers become floats
    BITS = auto()  # the promoted type, which may not be a float
    COMPARE = auto()  # bool
    CLASSIFY = auto()  # bool, and the answer for an integer needs no float
    ROUND = auto()  # the same type; an integer is left alone


@dataclass(frozen=True)
class Function:
    name: str
    arity: int
    rule: Rule
    fold: Callable[..., Any]  # its value for constants; may raise where C++ would give NaN or an infinity
    noun: str = ""  # what to call a result that the formula does not name
    complex: bool = False
    on_bool: str | None = None  # the function that stands in for it on bools


def _power(base: float, exponent: float) -> float:
    if isinstance(base, int) and isinstance(exponent, int):
        if exponent < 0 and abs(base) != 1:
            raise ValueError
        # Past 64, only its parity matters: the result is 0, 1 or -1, or else too large for any integer type.
        return int(base ** min(abs(exponent), 64 + exponent % 2))
    return math.pow(base, exponent)


def _fmod(a: float, b: float) -> float:
    if isinstance(a, int):
        return abs(a) % abs(b) * (-1 if a < 0 else 1)
    return math.fmod(a, b)


def _extreme(pick: Callable[[float, float], float]) -> Callable[[float, float], float]:
    return lambda a, b: math.nan if math.isnan(a) or math.isnan(b) else pick(a, b)


def _rounding(to_int: Callable[[float], int]) -> Callable[[float], float]:
    return lambda a: math.copysign(to_int(a), a)


def _shift(shift: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def fold(a: int, count: int) -> int:
        return shift(a, min(count, 64)) if count >= 0 else shift(a, 64) if shift is operator.rshift else 0

    return fold


_ROWS = (
    Function("add", 2, Rule.SAME, operator.add, "sum", complex=True, on_bool="bitwise_or"),
    Function("subtract", 2, Rule.SAME, operator.sub, "difference", complex=True),
    Function("multiply", 2, Rule.SAME, operator.mul, "product", complex=True, on_bool="bitwise_and"),
    Function("divide", 2, Rule.FLOAT, operator.truediv, "quotient", complex=True),
    Function("floor_divide", 2, Rule.SAME, operator.floordiv, "quotient"),
    Function("remainder", 2, Rule.SAME, operator.mod, "rest"),
    Function("fmod", 2, Rule.SAME, _fmod, "rest"),
    Function("power", 2, Rule.SAME, _power, "raised", complex=True),
    Function("negative", 1, Rule.SAME, operator.neg, "negated", complex=True),
    Function("abs", 1, Rule.SAME, abs, "magnitude", complex=True),
    Function("sign", 1, Rule.SAME, lambda a: a if math.isnan(a) else type(a)((a > 0) - (a < 0)), "signum"),
    Function("minimum", 2, Rule.SAME, _extreme(min), "least", on_bool="bitwise_and"),
    Function("maximum", 2, Rule.SAME, _extreme(max), "greatest", on_bool="bitwise_or"),
    Function("equal", 2, Rule.COMPARE, operator.eq, "is_equal", complex=True),
    Function("not_equal", 2, Rule.COMPARE, operator.ne, "differs", complex=True),
    Function("less", 2, Rule.COMPARE, operator.lt, "is_below"),
    Function("less_equal", 2, Rule.COMPARE, operator.le, "is_at_most"),
    Function("greater", 2, Rule.COMPARE, operator.gt, "is_above"),
    Function("greater_equal", 2, Rule.COMPARE, operator.ge, "is_at_least"),
    Function("bitwise_and", 2, Rule.BITS, operator.and_, "both"),
    Function("bitwise_or", 2, Rule.BITS, operator.or_, "either"),
    Function("bitwise_xor", 2, Rule.BITS, operator.xor, "toggled"),
    Function("invert", 1, Rule.BITS, operator.invert, "inverted"),
    Function("left_shift", 2, Rule.BITS, _shift(operator.lshift), "shifted"),
    Function("right_shift", 2, Rule.BITS, _shift(operator.rshift), "shifted"),
    Function("floor", 1, Rule.ROUND, _rounding(math.floor), "rounded"),
    Function("ceil", 1, Rule.ROUND, _rounding(math.ceil), "rounded"),
    Function("trunc", 1, Rule.ROUND, _rounding(math.trunc), "rounded"),
    Function("round", 1, Rule.ROUND, _rounding(round), "rounded"),
    Function("signbit", 1, Rule.CLASSIFY, lambda a: math.copysign(1, a) < 0, "is_negative"),
    Function("isnan", 1, Rule.CLASSIFY, math.isnan, "is_nan", complex=True),
    Function("isinf", 1, Rule.CLASSIFY, math.isinf, "is_infinite", complex=True),
    Function("isfinite", 1, Rule.CLASSIFY, math.isfinite, "is_finite", complex=True),
    Function("sqrt", 1, Rule.FLOAT, math.sqrt, "root", complex=True),
    Function("rsqrt", 1, Rule.FLOAT, lambda a: 1 / math.sqrt(a), "inverse_root", complex=True),
    Function("exp", 1, Rule.FLOAT, math.exp, "exponential", complex=True),
    Function("expm1", 1, Rule.FLOAT, math.expm1),
    Function("log", 1, Rule.FLOAT, math.log, "logarithm", complex=True),
    Function("log2", 1, Rule.FLOAT, math.log2, "logarithm"),
    Function("log10", 1, Rule.FLOAT, math.log10, "logarithm"),
    Function("log1p", 1, Rule.FLOAT, math.log1p, "logarithm"),
    Function("sigmoid", 1, Rule.FLOAT, lambda a: 1 / (1 + math.exp(-a)), complex=True),
    Function("erf", 1, Rule.FLOAT, math.erf),
    Function("erfc", 1, Rule.FLOAT, math.erfc),
    Function("sin", 1, Rule.FLOAT, math.sin, "sine", complex=True),
    Function("cos", 1, Rule.FLOAT, math.cos, "cosine", complex=True),
    Function("tan", 1, Rule.FLOAT, math.tan, "tangent", complex=True),
    Function("arcsin", 1, Rule.FLOAT, math.asin, "angle"),
    Function("arccos", 1, Rule.FLOAT, math.acos, "angle"),
    Function("arctan", 1, Rule.FLOAT, math.atan, "angle"),
    Function("arctan2", 2, Rule.FLOAT, math.atan2, "angle"),
    Function("sinh", 1, Rule.FLOAT, math.sinh, complex=True),
    Function("cosh", 1, Rule.FLOAT, math.cosh, complex=True),
    Function("tanh", 1, Rule.FLOAT, math.tanh, complex=True),
    Function("arcsinh", 1, Rule.FLOAT, math.asinh),
    Function("arccosh", 1, Rule.FLOAT, math.acosh),
    Function("arctanh", 1, Rule.FLOAT, math.atanh),
)

FUNCTIONS = {row.name: row for row in _ROWS}

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "power",
    ast.USub: "negative",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.Invert: "invert",
    ast.LShift: "left_shift",
    ast.RShift: "right_shift",
}

MIRRORED = {
    "equal": "equal",
    "not_equal": "not_equal",
    "less": "greater",
    "less_equal": "greater_equal",
    "greater": "less",
    "greater_equal": "less_equal",
}
"""The comparison that gives the same answer with its operands swapped."""

CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan}
