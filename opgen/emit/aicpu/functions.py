"""How each function of the formula is written in C++, for each kind of operand."""

from opgen.dtypes import DType
from opgen.emit.host_functions import Binding, Code
from opgen.formula.graph import Node

_COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
_BINDINGS = {"+": Binding.SUM, "-": Binding.SUM, "*": Binding.PRODUCT, "/": Binding.PRODUCT}

# A function that is not listed has its own name in `std`.
_FLOAT = _COMPARISONS | {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "negative": "-",
    "floor_divide": "FloatFloorDivide",
    "remainder": "FloatRemainder",
    "power": "std::pow",
    "sign": "FloatSign",
    "minimum": "FloatMinimum",
    "maximum": "FloatMaximum",
    "round": "std::rint",
    "rsqrt": "Rsqrt",
    "sigmoid": "Sigmoid",
    "arcsin": "std::asin",
    "arccos": "std::acos",
    "arctan": "std::atan",
    "arctan2": "std::atan2",
    "arcsinh": "std::asinh",
    "arccosh": "std::acosh",
    "arctanh": "std::atanh",
}
_COMPLEX = _FLOAT | {
    "multiply": "ComplexMultiply",
    "divide": "ComplexDivide",
    "power": "ComplexPower",
    "rsqrt": "ComplexRsqrt",
    "sigmoid": "ComplexSigmoid",
    "isnan": "ComplexIsNan",
    "isinf": "ComplexIsInf",
    "isfinite": "ComplexIsFinite",
}
_INTEGER = _COMPARISONS | {
    "add": "WrappingAdd",
    "subtract": "WrappingSubtract",
    "multiply": "WrappingMultiply",
    "negative": "WrappingNegate",
    "abs": "WrappingAbs",
    "floor_divide": "IntegerFloorDivide",
    "remainder": "IntegerRemainder",
    "fmod": "IntegerFmod",
    "power": "IntegerPower",
    "sign": "IntegerSign",
    "minimum": "IntegerMinimum",
    "maximum": "IntegerMaximum",
    "bitwise_and": "BitwiseAnd",
    "bitwise_or": "BitwiseOr",
    "bitwise_xor": "BitwiseXor",
    "invert": "BitwiseNot",
    "left_shift": "ShiftLeft",
    "right_shift": "ShiftRight",
}
_SPELLINGS = {
    "float": _FLOAT,
    "complex": _COMPLEX,
    "signed": _INTEGER,
    "unsigned": _INTEGER,
    "bool": _INTEGER | {"invert": "!"},
}


def call(value: Node, args: list[Code]) -> Code:
    dtype = value.args[0].dtype
    spelling = _SPELLINGS[dtype.category].get(value.op, f"std::{value.op}")
    if value.op in _COMPARISONS and _may_be_foregone(value, dtype):
        spelling = "Is" + value.op.title().replace("_", "")
    if spelling[0].isalpha():
        return Code(f"{spelling}({', '.join(arg.text for arg in args)})")
    if len(args) == 1:
        return Code(spelling + args[0].within(Binding.ATOM), Binding.PREFIX)
    if value.op in _COMPARISONS:
        # `!a == b` draws a warning.
        left = args[0].within(Binding.ATOM if dtype is DType.BOOL else Binding.SUM)
        return Code(f"{left} {spelling} {args[1].within(Binding.SUM)}", Binding.COMPARISON)
    binding = _BINDINGS[spelling]
    return Code(f"{args[0].within(binding)} {spelling} {args[1].within(binding + 1)}", binding)


def _may_be_foregone(comparison: Node, dtype: DType) -> bool:
    """Whether a compiler could warn that the result is always the same, as it is for an unsigned `x < 0`."""
    if dtype.is_float or dtype.category == "complex":
        return False
    left, right = comparison.args
    # 0 counts for signed types too, so that they share a body with the unsigned ones.
    return left is right or any(arg.op == "const" and arg.value in (0, *dtype.limits) for arg in comparison.args)
