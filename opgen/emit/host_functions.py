"""The C++ for one function of host values, and for one constant. `host_numbers.h` has the helpers named here."""

import math
from dataclasses import dataclass
from enum import IntEnum

from opgen.dtypes import DType
from opgen.emit.escaping import cpp_string
from opgen.formula.graph import Host, Type
from opgen.formula.numbers import to_float32, wrap


class Binding(IntEnum):
    """How tightly an expression holds together. Operators that compilers and readers mistrust share one low rank."""

    CHOICE = 0
    LOGIC = 1
    BITS = 2
    COMPARISON = 3
    SUM = 4
    PRODUCT = 5
    PREFIX = 6
    ATOM = 7


@dataclass(frozen=True)
class Code:
    text: str
    binding: Binding = Binding.ATOM
    operator: str = ""

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


_HOST_TYPES = {
    Host.BOOL: "bool",
    Host.INT: "int64_t",
    Host.FLOAT: "double",
    Host.STR: "const char*",
    Host.DTYPE: "int32_t",
    Host.INTS: "opcall::Shape",
    Host.FLOATS: "std::vector<double>",
}
INFIX = {
    "add": ("+", Binding.SUM),
    "subtract": ("-", Binding.SUM),
    "multiply": ("*", Binding.PRODUCT),
    "divide": ("/", Binding.PRODUCT),
    "equal": ("==", Binding.COMPARISON),
    "not_equal": ("!=", Binding.COMPARISON),
    "less": ("<", Binding.COMPARISON),
    "less_equal": ("<=", Binding.COMPARISON),
    "greater": (">", Binding.COMPARISON),
    "greater_equal": (">=", Binding.COMPARISON),
    "bitwise_and": ("&", Binding.BITS),
    "bitwise_or": ("|", Binding.BITS),
    "bitwise_xor": ("^", Binding.BITS),
    "and": ("&&", Binding.LOGIC),
    "or": ("||", Binding.LOGIC),
}
_ON_BOOLS = {"bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "not_equal"}
INTEGER_HELPERS = {
    "floor_divide": "FloorDivide",
    "remainder": "FloorModulo",
    "fmod": "TruncatedModulo",
    "power": "Power",
    "abs": "Abs",
    "sign": "Sign",
    "minimum": "Minimum",
    "maximum": "Maximum",
    "left_shift": "ShiftLeft",
    "right_shift": "ShiftRight",
}
# For where C++'s own operator could overflow, which is undefined.
WRAPPING_HELPERS = {"add": "Add", "subtract": "Subtract", "multiply": "Multiply", "negative": "Negate"}
OVERFLOW_HELPERS = {
    "add": "SumOverflows",
    "subtract": "DifferenceOverflows",
    "multiply": "ProductOverflows",
    "power": "PowerOverflows",
    "left_shift": "ShiftOverflows",
}
FLOAT_HELPERS = {
    "floor_divide": "FloatFloorDivide",
    "remainder": "FloatFloorModulo",
    "sign": "FloatSign",
    "minimum": "FloatMinimum",
    "maximum": "FloatMaximum",
    "rsqrt": "Rsqrt",
    "sigmoid": "Sigmoid",
}
_LIBRARY_NAMES = {"power": "pow", "abs": "fabs", "round": "nearbyint"}


def cpp_type(type_: Type) -> str:
    """The type of a variable that holds such a value. A narrow float is held in a float, already rounded."""
    return _HOST_TYPES[type_] if isinstance(type_, Host) else type_.widened.device


def is_float(type_: Type) -> bool:
    return type_ is Host.FLOAT or (isinstance(type_, DType) and type_.is_float)


def is_bool(type_: Type) -> bool:
    return type_ in (Host.BOOL, DType.BOOL)


def call(function: str, *args: Code) -> Code:
    return Code(f"{function}({', '.join(arg.text for arg in args)})")


def static_cast(type_name: str, value: Code) -> Code:
    return call(f"static_cast<{type_name}>", value)


def prefix(operator: str, value: Code) -> Code:
    return Code(operator + value.within(Binding.ATOM), Binding.PREFIX)


def infix(op: str, left: Code, right: Code) -> Code:
    operator, binding = INFIX[op]
    tighter = Binding.PREFIX if binding is Binding.BITS else binding + 1
    if binding is Binding.COMPARISON:
        # A compiler suspects `!a == b` of meaning `!(a == b)`.
        first = left.within(Binding.ATOM if left.text.startswith("!") else tighter)
    elif left.operator == operator or left.binding == binding >= Binding.SUM:
        first = left.text
    else:
        first = left.within(tighter)
    second = right.text if binding is Binding.LOGIC and right.operator == operator else right.within(tighter)
    return Code(f"{first} {operator} {second}", binding, operator)


def function(op: str, type_: Type, args: list[Code]) -> Code:
    """A row of the formula's functions, over arguments of this type. It computes in double or in 64 bits."""
    if is_bool(type_):
        op = _ON_BOOLS.get(op, op)
    if op in INFIX:
        return infix(op, *args)
    if op == "negative":
        return prefix("-", args[0])
    if op in ("invert", "not"):
        return prefix("!" if is_bool(type_) else "~", args[0])
    if not is_float(type_):
        return call(f"opcall::{INTEGER_HELPERS[op]}{'<uint64_t>' if type_ is DType.UINT64 else ''}", *args)
    if op in FLOAT_HELPERS:
        return call(f"opcall::{FLOAT_HELPERS[op]}", *args)
    return call(f"std::{_LIBRARY_NAMES.get(op, op.replace('arc', 'a'))}", *args)


def conversion(value: Code, source: Type, target: Type) -> Code:
    """The formula's `cast`."""
    name = cpp_type(target)
    if is_bool(target):
        return value if is_bool(source) else infix("not_equal", value, Code("0"))
    if isinstance(target, DType) and target.widened is not target:
        return call(f"opcall::RoundTo{target.value.title().replace('_', '')}", value)
    if is_float(source) and not is_float(target):
        return call(f"opcall::Saturate<{name}>", value)
    return value if cpp_type(source) == name else static_cast(name, value)


def literal(value: object, type_: Type) -> Code:
    match value:
        case bool():
            return Code(str(value).lower())
        case DType():
            return Code(f"{value.code} /* {value} */")
        case str():
            return Code(cpp_string(value))
        case int() | float() if is_float(type_):
            return _float_literal(float(value), cpp_type(type_))
    assert isinstance(value, int)
    if type_ is DType.UINT64:
        return Code(f"UINT64_C({value})")
    signed = wrap(value, DType.INT64)
    if signed == -(1 << 63):
        return Code("INT64_MIN")
    if abs(signed) == (1 << 63) - 1:
        return Code("INT64_MAX") if signed > 0 else Code("-INT64_MAX", Binding.PREFIX)
    return Code(str(signed), Binding.PREFIX if signed < 0 else Binding.ATOM)


def _float_literal(value: float, type_name: str) -> Code:
    single = type_name == "float"
    if math.isnan(value):
        return Code('std::nanf("")' if single else 'std::nan("")')
    size = to_float32(abs(value)) if single else abs(value)
    if math.isinf(size):
        text = "HUGE_VALF" if single else "HUGE_VAL"
    elif single:
        shortened = (float(f"{size:.{digits}g}") for digits in range(1, 10))
        text = f"{next(short for short in shortened if to_float32(short) == size)!r}F"
    else:
        text = repr(size)
    return prefix("-", Code(text)) if math.copysign(1, value) < 0 else Code(text)
