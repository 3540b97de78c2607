"""Instruction selection: each node of a formula becomes machine nodes."""

import struct
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import assert_never

from opgen.dtypes import DType
from opgen.formula import numbers
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.intrinsics import INTRINSICS, Intrinsic
from opgen.formula.moves import is_choice, moved_dtype
from opgen.formula.ops import OPS, Kind
from opgen.lower import direct, library, machine, words
from opgen.lower.conversions import Conversions, scalar_type
from opgen.lower.machine import F16, F32, I16, I32, I64, MASK, MOVED_ONLY, Unsupported, carrier, is_scalar, number

_SIGNLESS = (*direct.RING, "equal", "not_equal", "left_shift")  # the same bits for signed and unsigned operands
MAX_MULTIPLIED_POWER = 64

_REDUCED = (F32, I32, I64, DType.UINT64)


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
                self.selected[value] = _without_broadcast(selected)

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
        if value.op in INTRINSICS:
            return self._intrinsic(Intrinsic(value.op), value, args)
        match kind := OPS[value.op].kind:
            case Kind.INPUT:
                return self._input(value)
            case Kind.ELEMENTWISE:
                return self._elementwise(value, args)
            case Kind.CHOICE:
                return self._choice(dtype, *args)
            case (
                Kind.HOST
                | Kind.VIEW
                | Kind.REDUCTION
                | Kind.COLLECTIVE
                | Kind.CONCATENATION
                | Kind.JOIN
                | Kind.ASSIGNMENT
                | Kind.COUNTER
                | Kind.GATHER
                | Kind.SCATTER
                | Kind.SCAN
                | Kind.STATE
                | Kind.LOOP
            ):
                raise AssertionError(f"a schedule left {value} in the work on lanes")
            case Kind.SORT:  # the library sorts all that a chip can
                raise Unsupported(value)
            case _:
                assert_never(kind)

    def _elementwise(self, value: Node, args: list[Node]) -> Node | None:
        dtype = value.dtype
        match value.op:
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
            case "power" if direct.is_power_of_two(value):
                whole = value.args[1].args[0]
                exponent = self.conversions.convert(self.selected[whole], whole.dtype, I32)
                return exponent and direct.two_to_the(exponent)
            case "where":
                return self._choice(dtype, *args)
        return self._function(FUNCTIONS[value.op].name, value.args[0].dtype, args)

    def _intrinsic(self, op: Intrinsic, value: Node, args: list[Node]) -> Node | None:
        match op:
            case Intrinsic.ROUTINE:
                return self._call(value.value[0], args)[int(value.value[1])]
            case Intrinsic.ROUND_CAST:
                return machine.cast(args[0], value.dtype, value.value)
            case Intrinsic.ADD_PRODUCT:
                return machine.instruction("Axpy", (machine.vector(args[0]), machine.vector(args[1]), args[2]), F32)
            case Intrinsic.IF_ANY_ABOVE:
                return machine.choose_by_size(args[0], value.value, args[1], args[2])
            case Intrinsic.WORD:
                return words.split(args[0])[int(value.value)]
            case Intrinsic.FROM_WORDS:
                return words.join(*args)
            case Intrinsic.BROADCAST_ROWS:
                return machine.unary("BroadcastRows", args[0]) if value.dtype.size >= 4 else None
            case Intrinsic.REDUCE_ROWS:
                return self._reduction(value, *args)
            case Intrinsic.SCAN_ROWS:
                scan = machine.instruction("ScanRows", (machine.vector(args[0]), args[1]), value.dtype, value.value)
                return scan if value.type in _REDUCED else None
            case Intrinsic.SATURATE:
                return machine.cast(args[0], I32)
            case Intrinsic.LOCATE | Intrinsic.TAKE:
                return self._from_source(op, value, args[1:])
            case _:
                assert_never(op)

    def _from_source(self, op: Intrinsic, value: Node, indices: list[Node]) -> Node | None:
        source = machine.instruction("input", (), carrier(value.args[0].dtype), value.args[0].value)
        args = (source, *map(machine.vector, indices))
        result = machine.instruction(op.capitalize(), args, carrier(value.dtype), value.value)
        return self.conversions.convert(result, DType.INT8, MASK) if value.type is DType.BOOL else result

    def _input(self, value: Node) -> Node | None:
        if value.level is Level.UNIFORM:
            return node("uniform", (), scalar_type(value.dtype), value.value, Level.UNIFORM)
        stored = machine.instruction("input", (), carrier(value.dtype), value.value)
        return self.conversions.convert(stored, DType.INT8, MASK) if value.type is DType.BOOL else stored

    def _reduction(self, value: Node, terms: Node, *when: Node) -> Node | None:
        if value.type not in _REDUCED:
            return None
        source = value.args[0].args[0] if value.args[0].op == "cast" and value.dtype.size == 8 else value
        if (
            value.value == "Sum"
            and source.level is Level.TENSOR
            and not source.dtype.is_float
            and source.dtype.size < 4
        ):
            # The sum of one chunk is exact in 32 bits, and float32 has the quicker instructions.
            terms = (
                self.conversions.convert(self.selected[source], source.dtype, F32 if source.dtype.size == 1 else I32)
                or terms
            )
        return machine.instruction("ReduceRows", (machine.vector(terms), *when), value.dtype, value.value)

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
            return direct.logic(name, args)
        if dtype.size < 4:
            return self._small_integers(name, dtype, args)
        if dtype.size == 8:
            return self._wide_integers(name, dtype, args)
        single = direct.float32(name, args) if dtype is F32 else direct.integers(name, dtype, args)
        return single or self._routine(name, dtype, args)

    def _wide_integers(self, name: str, dtype: DType, args: list[Node]) -> Node | None:
        if name in direct.BIT_FUNCTIONS:
            return direct.logic(name, args)
        if self._wide.are_native() and (single := direct.integers(name, dtype, args)):
            return single
        if name in direct.SHIFTS and args[1].op == "const":
            count = direct.shift_count(name, dtype, args[1].value)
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
        if name in direct.BIT_FUNCTIONS:
            return direct.logic(name, [conversions.stored(arg, dtype) for arg in args])
        if name in direct.COMPARISONS:
            lanes = F16 if dtype.size == 1 else F32
            return machine.compare(direct.COMPARISONS[name], *(conversions.widen(arg, dtype, lanes) for arg in args))
        if name in ("minimum", "maximum") and dtype.size == 1:
            halves = (conversions.widen(arg, dtype, F16) for arg in args)
            return conversions.from_half(machine.commutative(direct.COMMUTATIVE[name], *halves), dtype)
        if name in direct.RING:
            result = direct.integers(name, I16, [conversions.low_bits(arg, dtype) for arg in args])
        else:
            narrow = dtype is not DType.UINT16 and direct.integers(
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


def _without_broadcast(value: Node) -> Node:
    """Arithmetic can take a row's value as it is."""
    if value.op in ("Add", "Sub", "Mul", "Div") and value.type is F32:
        swaps = value.op in ("Add", "Mul") and value.args[0].op == "BroadcastRows"
        tile, other = reversed(value.args) if swaps else value.args
        if other.op == "BroadcastRows":
            return machine.instruction("WithRows", (tile, other.args[0]), F32, value.op)
    return value
