"""Conversions between dtypes, out of the few casts that the hardware has.

A tensor of an 8- or 16-bit integer type is held as it is stored, and widened for each operation. The hardware's
narrowing casts saturate, so a result that should wrap is cut down to its low bits first.
"""

from collections.abc import Callable

from opgen.dtypes import DType
from opgen.formula.graph import Node
from opgen.lower import machine, words
from opgen.lower.machine import F16, F32, I16, I32, I64, MASK, MOVED_ONLY, carrier, cast, is_scalar, number

_FLOAT8_LIMITS = {DType.FLOAT8_E5M2: 57344.0, DType.FLOAT8_E4M3FN: 448.0}


class Conversions:
    def __init__(self, call: Callable[[str, DType, Node], Node], wide: words.WideLanes) -> None:
        self._call, self._wide = call, wide
        # Forms that a stored value was made from, so that the next operation need not widen it again.
        self._halves: dict[Node, Node] = {}
        self._low_bits: dict[Node, Node] = {}

    def convert(self, value: Node, source: DType, target: DType) -> Node | None:
        """The formula's `cast`, or None if the AI Core cannot do it."""
        if source in MOVED_ONLY or target in MOVED_ONLY:
            return self._by_bits(value, source, target)
        if target is DType.BOOL:
            return self._nonzero(value, source)
        if source is DType.BOOL:
            return self.from_mask(value, target)
        if source.is_integer and target.is_integer:
            return self._between_integers(value, source, target)
        if source.is_integer:
            return self._to_float32(value, source) if target is F32 else None
        if source is F32:
            return self._from_float32(value, target)
        if source is DType.FLOAT8_E8M0 and value.type is not F32:
            return self._power_of_two(value)
        if source.widened is F32:
            return value if value.type is F32 else cast(value, F32)  # a uniform input is widened as it is read
        return None

    def widen(self, value: Node, dtype: DType, lanes: DType) -> Node:
        """An 8- or 16-bit integer's own value in wider lanes. A uint16 in int16 lanes is only its bits."""
        if is_scalar(value):
            return machine.convert(value, lanes)
        if dtype.size == 1:
            half = self._halves.get(value) or cast(value, F16)
            return half if lanes is F16 else cast(half, lanes, "NONE" if lanes is F32 else "RINT")
        if lanes is I16:
            return value
        if dtype is I16 and lanes is F32:
            return cast(value, F32)
        wide = cast(cast(value, F32), I32, "RINT")
        if dtype is DType.UINT16:
            wide = machine.binary("BitAnd", wide, number(0xFFFF, I32))
        return wide if lanes is I32 else cast(wide, F32, "NEAREST")

    def low_bits(self, value: Node, dtype: DType) -> Node:
        """In int16 lanes, whose bits above the dtype's may be anything."""
        return self._low_bits.get(value) or self.widen(value, dtype, I16)

    def wrap(self, value: Node, dtype: DType) -> Node:
        """The low bits of int16 or int32 lanes, as an 8- or 16-bit integer."""
        if dtype.size == 2:
            if value.type is I16:
                return machine.vector(value)
            return cast(machine.shift("ShiftRight", machine.shift("ShiftLeft", value, 16), 16), I16)
        low = machine.binary("BitAnd", value, number(0xFF, value.dtype))
        half = cast(low if low.type is I16 else cast(low, I16), F16, "NEAREST")
        stored = machine.view(self.from_half(half, DType.UINT8), dtype)
        if value.type is I16:
            self._low_bits[stored] = value
        return stored

    def from_half(self, half: Node, dtype: DType) -> Node:
        """An 8-bit integer from lanes that hold its value."""
        stored = cast(half, dtype, "TRUNC")
        self._halves[stored] = half
        return stored

    def from_mask(self, mask: Node, target: DType) -> Node | None:
        if target.is_integer and target.size == 8 and not is_scalar(mask):
            return self._between_integers(_ones_and_zeros(mask, I32), I32, target)
        if not target.is_integer and target is not F32:
            return None
        if is_scalar(mask):
            return machine.convert(mask, scalar_type(target))
        if target.size == 1:
            return self.from_half(_ones_and_zeros(mask, F16), target)
        return _ones_and_zeros(mask, carrier(target))

    def stored(self, value: Node, dtype: DType) -> Node:
        """A value as the vector that a tensor of its dtype holds."""
        if dtype is DType.BOOL:
            return self.from_half(_ones_and_zeros(value, F16), DType.INT8)
        if not is_scalar(value):
            return value
        if dtype.is_integer and dtype.size == 1:
            return self.from_half(machine.convert(value, F16), dtype)
        if dtype.widened is not dtype:
            return cast(value, dtype, "NEAREST")
        return machine.vector(machine.convert(value, carrier(dtype)))

    def _by_bits(self, value: Node, source: DType, target: DType) -> Node | None:
        """The conversions of float64 and complex64 that integer instructions can do."""
        if source is DType.FLOAT64 and target in (I64, DType.UINT64):
            return self._call(f"float64_to_{target}", I64, value)
        if target is DType.FLOAT64 and (source.is_integer or source is DType.BOOL):
            wide = DType.UINT64 if source is DType.UINT64 else I64
            whole = value if source is wide else self.convert(value, source, wide)
            return whole and self._call(f"{wide}_to_float64", wide, whole)
        if source is DType.COMPLEX64 and target not in (*MOVED_ONLY, DType.BOOL):
            real = machine.view(words.split(value)[0], F32)
            return real if target is F32 else self.convert(real, F32, target)
        if target is DType.COMPLEX64 and source not in MOVED_ONLY:
            single = value if source is F32 else self.convert(value, source, F32)
            return single and words.join(machine.view(single, I32), number(0, I32))
        return None

    def _power_of_two(self, code: Node) -> Node:
        """An e8m0 is a float32's exponent field, but that 0 stands for 2^-127, and 255 for NaN: infinity times 0."""
        field = machine.shift("ShiftLeft", self.widen(machine.view(code, DType.UINT8), DType.UINT8, I32), 23)
        power = machine.view(machine.commutative("Max", field, number(1 << 22, I32)), F32)
        return machine.binary("Add", power, machine.commutative("Mul", power, number(0, F32)))

    def _nonzero(self, value: Node, source: DType) -> Node | None:
        if source is F32:
            # NE gives false for NaN on some SoCs.
            return machine.bit_not(machine.compare("EQ", value, number(0, F32)))
        if not source.is_integer:
            return None
        if source.size < 4:
            value = self.widen(value, DType.INT8 if source.size == 1 else I16, F16 if source.size == 1 else F32)
        else:
            value = cast(machine.view(value, I32 if source.size == 4 else I64), F32, "NEAREST")
        return machine.compare("NE", value, number(0, value.dtype))

    def _to_float32(self, value: Node, source: DType) -> Node:
        if source.size < 4:
            return self.widen(value, source, F32)
        if source.category == "unsigned":
            return self._call(f"{source}_to_float32", source, value)
        return cast(value, F32, "NEAREST")

    def _from_float32(self, value: Node, target: DType) -> Node | None:
        if target in _FLOAT8_LIMITS:
            finite = machine.compare("LT", machine.unary("Abs", value), number(float("inf"), F32))
            value = machine.select(finite, _clamp(value, -_FLOAT8_LIMITS[target], _FLOAT8_LIMITS[target]), value)
            return cast(value, target, "NEAREST")
        if target in (F16, DType.BFLOAT16):
            return cast(value, target, "NEAREST")
        if target in (DType.UINT32, DType.UINT64):
            return self._call(f"float32_to_{target}", F32, value)
        if target is DType.UINT16:
            return self.wrap(_clamp(cast(value, I32, "TRUNC"), *target.limits), target)
        if target.is_integer and target.size == 1:
            # Rounding to odd never lands on an integer that the value was not, so it truncates to the same one.
            return cast(cast(value, F16, "ODD"), target, "TRUNC")
        return cast(value, target, "TRUNC") if target.category == "signed" else None

    def _between_integers(self, value: Node, source: DType, target: DType) -> Node:
        if is_scalar(value) and source.size < 4 and target.limits[0] <= source.limits[0] and source.size < target.size:
            return machine.convert(value, scalar_type(target))
        value = self.stored(value, source)
        if source.size == target.size:
            return machine.view(value, carrier(target))
        if source.size == 8:
            return self._between_integers(self._low_word(value), I32, target)
        if target.size < source.size:
            return self.wrap(value, target)
        if target.size < 8:
            return self.widen(value, source, I16 if target.size == 2 else I32)
        wide = cast(value if source.size == 4 else self.widen(value, source, I32), I64)
        if source is DType.UINT32:
            wide = machine.binary("BitAnd", wide, number(0xFFFFFFFF, I64))
        return machine.view(wide, target)

    def _low_word(self, value: Node) -> Node:
        if not self._wide.are_native():
            return words.split(value)[0]
        return cast(machine.shift("ShiftRight", machine.shift("ShiftLeft", machine.view(value, I64), 32), 32), I32)


def scalar_type(dtype: DType) -> DType:
    """The type in which the scalar unit holds a value of this dtype."""
    return I32 if dtype.is_integer and dtype.size <= 4 else carrier(dtype) if dtype in MOVED_ONLY else dtype.widened


def _ones_and_zeros(mask: Node, lanes: DType) -> Node:
    if is_scalar(mask):
        return machine.convert(mask, lanes)
    assert mask.type is MASK
    return machine.select(mask, number(1, lanes), number(0, lanes))


def _clamp(value: Node, low: float, high: float) -> Node:
    raised = machine.commutative("Max", value, number(low, value.dtype))
    return machine.commutative("Min", raised, number(high, value.dtype))
