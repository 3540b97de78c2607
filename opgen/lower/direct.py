"""The functions that take one instruction or a few, and so need no routine. Each gives None for any other."""

import math

from opgen.dtypes import DType
from opgen.formula.graph import Level, Node
from opgen.lower import machine
from opgen.lower.machine import F32, I16, I32, I64, carrier, is_scalar, number

COMMUTATIVE = {"add": "Add", "multiply": "Mul", "minimum": "Min", "maximum": "Max"}
_UNARY = {"abs": "Abs", "sqrt": "Sqrt", "exp": "Exp", "log": "Ln"}
_BITWISE = {"bitwise_and": "BitAnd", "bitwise_or": "BitOr"}
BIT_FUNCTIONS = (*_BITWISE, "bitwise_xor", "invert")
SHIFTS = ("left_shift", "right_shift")
COMPARISONS = {
    "equal": "EQ",
    "not_equal": "NE",
    "less": "LT",
    "less_equal": "LE",
    "greater": "GT",
    "greater_equal": "GE",
}
RING = ("add", "subtract", "multiply", "negative")  # their low bits depend on their operands' low bits alone
_SCALAR_UNIT = (*RING, "divide")


def is_power_of_two(power: Node) -> bool:
    base, exponent = power.args
    whole = exponent.args[0].type if exponent.op == "cast" and exponent.level is Level.TENSOR else None
    fits = isinstance(whole, DType) and whole.is_integer and whole.limits[1] <= I32.limits[1]
    return fits and power.type is F32 and base.op == "const" and base.value == 2


def two_to_the(exponent: Node) -> Node:
    """Exactly, as the product of two normal numbers, which also gives the subnormal ones, 0 and infinity."""

    def clamped(value: Node, times: int) -> Node:
        value = machine.commutative("Max", value, number(-126 * times, I32))
        return machine.commutative("Min", value, number(127 * times, I32))

    def normal(value: Node) -> Node:
        field = machine.commutative("Add", value, number(127, I32))
        return machine.view(machine.commutative("Mul", field, number(1 << 23, I32)), F32)

    whole = clamped(exponent, 2)
    first = clamped(whole, 1)
    return machine.binary("Mul", normal(first), normal(machine.subtract(whole, first)))


def logic(name: str, args: list[Node]) -> Node | None:
    """Bit operations, on masks or on lanes of any width; and the comparisons of masks."""
    if name in _BITWISE:
        return machine.binary(_BITWISE[name], *args)
    if name in ("invert", "abs"):
        return machine.bit_not(args[0]) if name == "invert" else args[0]
    if name in ("bitwise_xor", "not_equal", "equal"):
        different = machine.bit_xor(*args)
        return machine.bit_not(different) if name == "equal" else different
    if name in COMPARISONS:
        low, high = args if name.startswith("less") else reversed(args)
        return machine.binary("BitOr" if name.endswith("equal") else "BitAnd", machine.bit_not(low), high)
    return None


def _arithmetic(name: str, args: list[Node]) -> Node | None:
    if name in COMMUTATIVE:
        return machine.commutative(COMMUTATIVE[name], *args)
    if name == "subtract":
        return machine.subtract(*args)
    return machine.negative(args[0]) if name == "negative" else None


def float32(name: str, args: list[Node]) -> Node | None:
    if name in _SCALAR_UNIT and all(map(is_scalar, args)):
        return machine.scalar_arithmetic(name, *args)
    if name == "divide":
        divisor = args[1].value if args[1].op == "const" else 0.0
        if abs(math.frexp(divisor)[0]) == 0.5 and 2.0**-126 <= abs(divisor) <= 2.0**126:
            return machine.commutative("Mul", args[0], number(1 / divisor, F32))
        return machine.binary("Div", *args)
    if name in _UNARY:
        return machine.unary(_UNARY[name], args[0])
    if name == "not_equal":
        return machine.bit_not(machine.compare("EQ", *args))  # NE gives false for NaN on some SoCs
    return machine.compare(COMPARISONS[name], *args) if name in COMPARISONS else _arithmetic(name, args)


def integers(name: str, dtype: DType, args: list[Node]) -> Node | None:
    """What instructions do directly for integers of 16 bits and more."""
    if name in _BITWISE or name == "invert":
        return logic(name, args)
    if name in ("equal", "not_equal"):
        equal = machine.compare("EQ", *args)
        return equal if name == "equal" else machine.bit_not(equal)
    if name in COMPARISONS and dtype.size == 8:
        return machine.compare(COMPARISONS[name], *args)
    if name in SHIFTS and args[1].op == "const":
        return _shift(name, dtype, args[0], args[1].value)
    if name == "abs" and dtype in (I16, I64):
        return machine.commutative("Max", args[0], machine.negative(args[0]))
    if name == "sign" and dtype in (I16, I64):
        return machine.commutative("Min", machine.commutative("Max", args[0], number(-1, dtype)), number(1, dtype))
    return None if dtype is DType.UINT32 and name not in RING else _arithmetic(name, args)


def shift_count(name: str, dtype: DType, count: int) -> int | None:
    """The count within the width that gives the same result, or None if the result is 0."""
    if 0 <= count < 8 * dtype.size:
        return count
    return 8 * dtype.size - 1 if name == "right_shift" and dtype.category == "signed" else None


def _shift(name: str, dtype: DType, value: Node, written_count: int) -> Node:
    count = shift_count(name, dtype, written_count)
    if count is None:
        return machine.vector(number(0, carrier(dtype)))
    if name == "left_shift" or dtype.category == "signed":
        return machine.shift("ShiftLeft" if name == "left_shift" else "ShiftRight", value, count)
    return machine.view(machine.shift("ShiftRight", machine.view(value, dtype), count), carrier(dtype))
