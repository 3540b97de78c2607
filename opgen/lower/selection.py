"""Instruction selection: each node of a formula becomes machine nodes."""

import math
import struct
from collections.abc import Iterable, Mapping
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import numbers
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.moves import is_choice, moved_dtype
from opgen.lower import library, machine, words
from opgen.lower.conversions import Conversions, scalar_type
from opgen.lower.machine import F16, F32, I16, I32, I64, MASK, MOVED_ONLY, Unsupported, carrier, is_scalar, number

_COMMUTATIVE = {"add": "Add", "multiply": "Mul", "minimum": "Min", "maximum": "Max"}
_UNARY = {"abs": "Abs", "sqrt": "Sqrt", "exp": "Exp", "log": "Ln"}
_BITWISE = {"bitwise_and": "BitAnd", "bitwise_or": "BitOr"}
_BIT_FUNCTIONS = (*_BITWISE, "bitwise_xor", "invert")
_SHIFTS = ("left_shift", "right_shift")
_COMPARISONS = {
    "equal": "EQ",
    "not_equal": "NE",
    "less": "LT",
    "less_equal": "LE",
    "greater": "GT",
    "greater_equal": "GE",
}
_RING = ("add", "subtract", "multiply", "negative")  # their low bits depend on their operands' low bits alone
_SIGNLESS = (*_RING, "equal", "not_equal", "left_shift")  # the same bits for signed and unsigned operands
_SCALAR_UNIT = (*_RING, "divide")
MAX_MULTIPLIED_POWER = 64


class Selector:
    """Selects for one graph. `given` holds the machine nodes of an inlined routine's arguments."""

    def __init__(self, wide: words.WideLanes, given: Mapping[Node, Node] | None = None) -> None:
        self._wide = wide
        self.selected: dict[Node, Node] = dict(given or {})
        self._narrow: dict[tuple[Node, DType], Node] = {}
        self.conversions = Conversions(lambda name, dtype, value: self._call((name, (dtype,)), [value])[0], wide)

    def select(self, roots: Iterable[Node]) -> None:
        for value in walk(roots, stop=lambda value: value in self.selected or _is_field(value)):
            if value not in self.selected:
                selected = self._select(value)
                if selected is None:
                    raise Unsupported(value)
                self.selected[value] = _without_spreading(selected)

    def _select(self, value: Node) -> Node | None:
        dtype = DType.BOOL if value.type is Host.BOOL else value.dtype
        if dtype in MOVED_ONLY and (value.op == "const" or _is_field(value)):
            return _host_bits(value)
        if value.op == "const":
            return number(value.value, scalar_type(dtype))
        if _is_field(value):
            source = value.args[0] if value.op == "cast" and value.args[0].type is Host.BOOL else value
            field = node("field", (), DType.BOOL if source.type is Host.BOOL else dtype, Field(source), Level.HOST)
            return machine.convert(field, scalar_type(dtype))
        args = [self.selected[arg] for arg in value.args]
        match value.op:
            case "input":
                return self._input(value)
            case "cast" if dtype.is_integer and value.args[0].op == "round" and value.args[0].type is F32:
                # An integer has no use for the sign of a zero, which is most of the work of rounding.
                whole = machine.cast(machine.vector(self.selected[value.args[0].args[0]]), F32, "RINT")
                return self.conversions.convert(whole, F32, dtype)
            case "cast" if moved_dtype(value.args[0]) is dtype:
                converted = self.conversions.convert(args[0], F32, dtype)
                return converted if converted and converted.op != "Cast" else self._unwidened(value.args[0], dtype)
            case "cast":
                return self.conversions.convert(args[0], value.args[0].dtype, dtype)
            case "view":
                return machine.view(self.conversions.stored(args[0], value.args[0].dtype), carrier(dtype))
            case "power" if _is_power_of_two(value):
                whole = value.args[1].args[0]
                exponent = self.conversions.convert(self.selected[whole], whole.dtype, I32)
                return exponent and _two_to_the(exponent)
            case "round_cast":
                return machine.cast(args[0], dtype, value.value)
            case "word":
                return words.split(args[0])[value.value]
            case "from_words":
                return words.join(*args)
            case "add_product":
                return machine.instruction("Axpy", (machine.vector(args[0]), machine.vector(args[1]), args[2]), F32)
            case "if_any_above":
                return machine.choose_by_size(args[0], value.value, args[1], args[2])
            case "spread":
                return machine.unary("Spread", args[0]) if dtype.size >= 4 else None
            case "fold":
                folded = (machine.vector(args[0]), *args[1:])
                return machine.instruction("Fold", folded, dtype, value.value) if dtype in (F32, I32) else None
            case "routine":
                return self._call(value.value[0], args)[int(value.value[1])]
            case "where" | "if":
                return self._choice(dtype, *args)
        return self._function(value.op, value.args[0].dtype, args) if value.op in FUNCTIONS else None

    def _input(self, value: Node) -> Node | None:
        if value.level is Level.UNIFORM:
            readable = value.dtype.size > 1 or not value.dtype.is_float
            return node("uniform", (), scalar_type(value.dtype), value.value, Level.UNIFORM) if readable else None
        stored = machine.instruction("input", (), carrier(value.dtype), value.value)
        return self.conversions.convert(stored, DType.INT8, MASK) if value.type is DType.BOOL else stored

    def _choice(self, dtype: DType, condition: Node, a: Node, b: Node) -> Node:
        if dtype.size >= 8 and not is_scalar(condition) and not (dtype.size == 8 and self._wide.are_native()):
            return words.select(condition, a, b)
        if not dtype.is_integer or dtype.size >= 4 or all(map(is_scalar, (condition, a, b))):
            return machine.select(condition, a, b)
        if is_scalar(condition) or dtype.size == 2:
            return machine.select(condition, *(self.conversions.stored(arg, dtype) for arg in (a, b)))
        halves = (self.conversions.widen(arg, dtype, F16) for arg in (a, b))
        return self.conversions.from_half(machine.select(condition, *halves), dtype)

    def _unwidened(self, value: Node, dtype: DType) -> Node | None:
        """Chooses among narrow floats by their bits, since a Cast may give any NaN for a NaN."""
        if (value, dtype) in self._narrow:
            return self._narrow[value, dtype]
        if value.level < Level.TENSOR:
            return self.conversions.convert(self.selected[value], F32, dtype)
        if not is_choice(value):
            return self.selected[value.args[0]]
        condition, bits = self.selected[value.args[0]], I16 if dtype.size == 2 else DType.INT8
        a, b = (self._unwidened(arg, dtype) for arg in value.args[1:])
        if a is None or b is None:
            return None
        if is_scalar(condition):
            chosen = machine.choose(condition, a, b)
        else:
            chosen = machine.view(self._choice(bits, condition, machine.view(a, bits), machine.view(b, bits)), dtype)
        return self._narrow.setdefault((value, dtype), chosen)

    def _function(self, name: str, dtype: DType, args: list[Node]) -> Node | None:
        if dtype in MOVED_ONLY:
            return None
        if name == "power" and args[1].op == "const" and (product := self._integer_power(dtype, *args)):
            return product
        if dtype is DType.BOOL:
            return _logic(name, args)
        if dtype.size < 4:
            return self._small_integers(name, dtype, args)
        if dtype.size == 8:
            return self._wide_integers(name, dtype, args)
        single = _float32(name, args) if dtype is F32 else _integers(name, dtype, args)
        return single or self._routine(name, dtype, args)

    def _wide_integers(self, name: str, dtype: DType, args: list[Node]) -> Node | None:
        if name in _BIT_FUNCTIONS:
            return _logic(name, args)
        if self._wide.are_native() and (single := _integers(name, dtype, args)):
            return single
        if name in _SHIFTS and args[1].op == "const":
            count = _shift_count(name, dtype, args[1].value)
            return number(0, dtype) if count is None else words.shift(name, dtype, args[0], count)
        if name in ("less", "greater", "less_equal"):
            is_at_least = self._routine("greater_equal", dtype, args if name == "less" else args[::-1])
            return is_at_least and (is_at_least if name == "less_equal" else machine.bit_not(is_at_least))
        if dtype is not I64 and name in _SIGNLESS:
            result = self._routine(name, I64, [machine.view(arg, I64) for arg in args])
            return result and (result if result.type is MASK else machine.view(result, dtype))
        return self._routine(name, dtype, args)

    def _routine(self, name: str, dtype: DType, args: list[Node]) -> Node | None:
        key = name, (dtype,) * len(args)
        return self._call(key, args)[0] if library.exists(key) else None

    def _integer_power(self, dtype: DType, base: Node, exponent: Node) -> Node | None:
        power = exponent.value
        if dtype.is_float and not (abs(power) <= MAX_MULTIPLIED_POWER and power.is_integer()):
            return None
        if dtype.is_integer and (power < 0 or dtype.size < 4):
            return None
        if power == 0:
            return number(1, carrier(dtype))

        def times(a: Node, b: Node) -> Node:
            wide = self._wide_integers("multiply", dtype, [a, b]) if dtype.size == 8 else None
            return wide or machine.commutative("Mul", a, b)

        product = base
        for bit in f"{abs(int(power)):b}"[1:]:
            factors = [product, product, base] if bit == "1" else [product, product]
            product = reduce(times, factors)
        return machine.binary("Div", number(1, F32), product) if power < 0 else product

    def _small_integers(self, name: str, dtype: DType, args: list[Node]) -> Node | None:
        conversions = self.conversions
        if name in _BIT_FUNCTIONS:
            return _logic(name, [conversions.stored(arg, dtype) for arg in args])
        if name in _COMPARISONS:
            lanes = F16 if dtype.size == 1 else F32
            return machine.compare(_COMPARISONS[name], *(conversions.widen(arg, dtype, lanes) for arg in args))
        if name in ("minimum", "maximum") and dtype.size == 1:
            halves = (conversions.widen(arg, dtype, F16) for arg in args)
            return conversions.from_half(machine.commutative(_COMMUTATIVE[name], *halves), dtype)
        if name in _RING:
            result = _integers(name, I16, [conversions.low_bits(arg, dtype) for arg in args])
        else:
            narrow = dtype is not DType.UINT16 and _integers(
                name, I16, [conversions.widen(a, dtype, I16) for a in args]
            )
            result = narrow or self._function(name, I32, [conversions.widen(arg, dtype, I32) for arg in args])
        return result and conversions.wrap(result, dtype)

    def _call(self, key: library.RoutineKey, args: list[Node]) -> list[Node]:
        routine = library.routine(key)
        if not routine.inline:
            dtype = routine.results[0].dtype
            lanes = dtype if dtype is MASK else carrier(dtype)
            return [machine.instruction("call", tuple(map(machine.vector, args)), lanes, key)]
        parameters = zip(routine.parameters, key[1], args, strict=True)
        given = {node("input", (), dtype, name, Level.TENSOR): arg for name, dtype, arg in parameters}
        inner = Selector(self._wide, given)
        inner.select(routine.results)
        return [inner.selected[result] for result in routine.results]


class Field:
    """The host value behind a `field` node. It wraps it because nodes are interned by their payload's repr."""

    def __init__(self, source: Node) -> None:
        self.source = source

    def __repr__(self) -> str:
        return f"field {id(self.source)}"


def _is_field(value: Node) -> bool:
    return isinstance(value.type, Host) or (value.op == "cast" and isinstance(value.args[0].type, Host))


def _host_bits(value: Node) -> Node:
    """A real number of the host's, as the bits of a float64 or complex element."""
    real = numbers.cast(value.args[0] if value.args else value, F32 if value.type is DType.COMPLEX64 else DType.FLOAT64)
    if real.op == "const":
        bits = number(int.from_bytes(struct.pack("<f" if real.type is F32 else "<d", real.value), "little"), I64)
    else:
        source = numbers.cast(numbers.view(real, DType.UINT32 if real.type is F32 else I64), I64)
        bits = node("field", (), I64, Field(source), Level.HOST)
    return node("convert", (bits,), value.type) if value.type is DType.COMPLEX128 else bits


def _is_power_of_two(power: Node) -> bool:
    base, exponent = power.args
    whole = exponent.args[0].type if exponent.op == "cast" and exponent.level is Level.TENSOR else None
    fits = isinstance(whole, DType) and whole.is_integer and whole.limits[1] <= I32.limits[1]
    return fits and power.type is F32 and base.op == "const" and base.value == 2


def _two_to_the(exponent: Node) -> Node:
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


def _logic(name: str, args: list[Node]) -> Node | None:
    """Bit operations, on masks or on lanes of any width; and the comparisons of masks."""
    if name in _BITWISE:
        return machine.binary(_BITWISE[name], *args)
    if name in ("invert", "abs"):
        return machine.bit_not(args[0]) if name == "invert" else args[0]
    if name in ("bitwise_xor", "not_equal", "equal"):
        different = machine.bit_xor(*args)
        return machine.bit_not(different) if name == "equal" else different
    if name in _COMPARISONS:
        low, high = args if name.startswith("less") else reversed(args)
        return machine.binary("BitOr" if name.endswith("equal") else "BitAnd", machine.bit_not(low), high)
    return None


def _arithmetic(name: str, args: list[Node]) -> Node | None:
    if name in _COMMUTATIVE:
        return machine.commutative(_COMMUTATIVE[name], *args)
    if name == "subtract":
        return machine.subtract(*args)
    return machine.negative(args[0]) if name == "negative" else None


def _float32(name: str, args: list[Node]) -> Node | None:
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
    return machine.compare(_COMPARISONS[name], *args) if name in _COMPARISONS else _arithmetic(name, args)


def _integers(name: str, dtype: DType, args: list[Node]) -> Node | None:
    """What instructions do directly for integers of 16 bits and more."""
    if name in _BITWISE or name == "invert":
        return _logic(name, args)
    if name in ("equal", "not_equal"):
        equal = machine.compare("EQ", *args)
        return equal if name == "equal" else machine.bit_not(equal)
    if name in _COMPARISONS and dtype.size == 8:
        return machine.compare(_COMPARISONS[name], *args)
    if name in _SHIFTS and args[1].op == "const":
        return _shift(name, dtype, args[0], args[1].value)
    if name == "abs" and dtype in (I16, I64):
        return machine.commutative("Max", args[0], machine.negative(args[0]))
    if name == "sign" and dtype in (I16, I64):
        return machine.commutative("Min", machine.commutative("Max", args[0], number(-1, dtype)), number(1, dtype))
    return None if dtype is DType.UINT32 and name not in _RING else _arithmetic(name, args)


def _shift_count(name: str, dtype: DType, count: int) -> int | None:
    """The count within the width that gives the same result, or None if the result is 0."""
    if 0 <= count < 8 * dtype.size:
        return count
    return 8 * dtype.size - 1 if name == "right_shift" and dtype.category == "signed" else None


def _shift(name: str, dtype: DType, value: Node, written_count: int) -> Node:
    count = _shift_count(name, dtype, written_count)
    if count is None:
        return machine.vector(number(0, carrier(dtype)))
    if name == "left_shift" or dtype.category == "signed":
        return machine.shift("ShiftLeft" if name == "left_shift" else "ShiftRight", value, count)
    return machine.view(machine.shift("ShiftRight", machine.view(value, dtype), count), carrier(dtype))


def _without_spreading(value: Node) -> Node:
    """Arithmetic can take a row's value as it is."""
    if value.op in ("Add", "Sub", "Mul", "Div") and value.type is F32:
        swaps = value.op in ("Add", "Mul") and value.args[0].op == "Spread"
        tile, other = reversed(value.args) if swaps else value.args
        if other.op == "Spread":
            return machine.instruction("WithRows", (tile, other.args[0]), F32, value.op)
    return value
