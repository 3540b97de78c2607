"""The number rules: which type an operation computes in, and the conversions that lead there."""

import math
import struct
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host, pairs, sequences
from opgen.formula.functions import FUNCTIONS, MIRRORED, Function, Rule
from opgen.formula.graph import Host, Level, Node, const, node, walk
from opgen.formula.host import FormulaError, describe

_SIGNED = {dtype.size: dtype for dtype in DType if dtype.category == "signed"}
_COUNTS_BOOLS = ("floor_divide", "remainder", "fmod", "power", "left_shift", "right_shift")
HALVES = (DType.FLOAT16, DType.BFLOAT16)
MUST_FIT = "must fit"
"""The value of a `cast` of a host integer that the formula does not ask for. It may not wrap: see `host_checks.py`."""


def to_float32(value: float) -> float:
    try:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def to_half(value: float, dtype: DType) -> float:
    """Rounds to float16 or bfloat16, by way of float32."""
    single = to_float32(value)
    if single == 0 or not math.isfinite(single):
        return single
    digits, least_exponent, limit = (11, -24, 2.0**16) if dtype is DType.FLOAT16 else (8, -133, 2.0**128)
    unit = 2.0 ** max(math.frexp(single)[1] - digits, least_exponent)
    size = round(abs(single) / unit) * unit
    return math.copysign(size if size < limit else math.inf, single)


def wrap(value: int, dtype: DType) -> int:
    low, high = dtype.limits
    return (value - low) % (high - low + 1) + low


def cast(value: Node, to: DType) -> Node:
    require_number(value)
    if value.type is to:
        return value
    if host.is_beyond_int64(value) and to.category == "complex":
        value = host.widen(value, Host.FLOAT)
    if to.widened is not to and value.type not in (DType.FLOAT32, DType.FLOAT64):
        return cast(cast(value, DType.FLOAT64 if value.type is DType.COMPLEX128 else DType.FLOAT32), to)
    if value.op == "const" and to.widened is to and to.category != "complex":
        return const(_converted(value.value, to), to)
    if isinstance(value.type, DType):
        if value.type.widened is not value.type and to is not DType.FLOAT32:
            return cast(cast(value, DType.FLOAT32), to)
        if value.op == "cast" and value.args[0].type is to and to.widened is value.type:
            return value.args[0]  # widening lost nothing
    return node("cast", (value,), to)


def fitted(value: Node, to: DType) -> Node:
    """A value in the type of the tensor that it meets, or is stored in."""
    if value.type is not Host.INT or not to.is_integer:
        return cast(value, to)
    if not _fits(value, to):
        raise FormulaError(f"{value.value} does not fit in {to}; cast the tensor to a wider type")
    return cast(value, to) if value.op == "const" else node("cast", (value,), to, MUST_FIT)


def _converted(value: float, to: DType) -> float:
    if to is DType.BOOL:
        return value != 0
    if to.is_float:
        return to_float32(value) if to is DType.FLOAT32 else float(value)
    if isinstance(value, int):
        return wrap(int(value), to)
    low, high = to.limits
    return 0 if math.isnan(value) else int(max(low, min(high, value)))


def view(value: Node, to: DType) -> Node:
    if not isinstance(value.type, DType):
        raise FormulaError(f"view needs a tensor, not {describe(value)}; cast it first")
    is_stored = value.type.size == to.size and value.level > Level.HOST
    wide = value if is_stored else cast(value, value.type.widened)
    if wide.dtype.size != to.size or to is DType.BOOL:
        note = f" ({value.type} is widened first)" if wide is not value else ""
        raise FormulaError(f"cannot view the {8 * wide.dtype.size} bits of {wide.type} as {to}{note}")
    return wide if wide.type is to else node("view", (wide,), to)


def require_number(value: Node) -> None:
    if isinstance(value.type, Host) and value.type not in host.NUMBERS:
        hint = "; test for it with 'is None'" if value is host.NONE else ""
        hint = "; unpack them, as in a, b = ..." if value.type is Host.TENSORS else hint
        raise FormulaError(f"expected a number, not {describe(value)}{hint}")


def promote(a: DType, b: DType) -> DType:
    a, b = a.widened, b.widened
    if a is b:
        return a
    categories = {a.category, b.category}
    double = DType.FLOAT64 in (a, b) or DType.COMPLEX128 in (a, b)
    if "complex" in categories:
        return DType.COMPLEX128 if double else DType.COMPLEX64
    if "float" in categories:
        return DType.FLOAT64 if double else DType.FLOAT32
    if categories != {"signed", "unsigned"}:
        return max(a, b, key=lambda dtype: dtype.limits[1])
    signed, unsigned = (a, b) if a.category == "signed" else (b, a)
    if unsigned is DType.UINT64:
        raise FormulaError(f"no integer type holds both uint64 and {signed}; cast one of them")
    return _SIGNED[max(signed.size, 2 * unsigned.size)]


@dataclass(frozen=True)
class Numbers:
    """The rules, given the types that host numbers take when no tensor gives them one."""

    plain_float: DType = DType.FLOAT32
    plain_int: DType = DType.INT32
    wraps_constants: bool = False
    scalars: frozenset[str] = frozenset()  # the inputs that are aclScalars, which arrive widened

    def apply(self, name: str, args: list[Node]) -> Node:
        function = FUNCTIONS[name]
        if name == "add" and Host.PAIRS in (args[0].type, args[1].type):
            return pairs.joined(args)
        if name == "multiply" and Host.PAIRS in (args[0].type, args[1].type):
            lists = [pairs.items_of(arg) if arg.type is Host.PAIRS else arg for arg in args]
            return pairs.of_items(self.apply(name, lists))
        if name == "add" and args[0].type is Host.INTS:
            return host.chain(args)
        if name == "multiply" and any(arg.type in host.ITEM_TYPES for arg in args):
            items, count = args if args[0].type in host.ITEM_TYPES else args[::-1]
            if count.type is not Host.INT:
                raise FormulaError(f"a list is repeated by an integer that the host knows, not by {describe(count)}")
            return sequences.bounded(sequences.repeated(items, count))
        for arg in args:
            require_number(arg)
        if all(isinstance(arg.type, Host) for arg in args):
            return host.apply(function, args)
        dtype = self.common(args)
        if dtype.category == "complex" and not function.complex:
            raise FormulaError(f"{name} is not defined for {dtype}")
        if dtype.is_float or dtype.category == "complex":
            if function.rule is Rule.BITS:
                raise FormulaError(f"{name} needs integers or bools, not {dtype}")
            return self._call(function, args, dtype)
        return self._apply_to_integers(function, args, dtype)

    def convert(self, value: Node, to: DType) -> Node:
        """The formula's `cast`, which also rounds a scalar input to its own narrow type."""
        result = cast(value, to)
        if to.widened is not to and self.is_scalar(result):
            return node("cast", (cast(result, DType.FLOAT32),), to)
        return result

    def where(self, condition: Node, a: Node, b: Node) -> Node:
        for arg in (condition, a, b):
            require_number(arg)
        if all(isinstance(arg.type, Host) for arg in (condition, a, b)):
            return self.choose(self.truth(condition), a, b)
        dtype = self.common([a, b])
        return node("where", (cast(condition, DType.BOOL), self._meet(a, dtype), self._meet(b, dtype)), dtype)

    def choose(self, condition: Node, a: Node, b: Node) -> Node:
        """`a if condition else b`."""
        if condition.op == "const" or a is b:
            return a if a is b or condition.value else b
        if Host.NONE in (a.type, b.type) or {a.type, b.type} == {Host.INT, Host.INTS}:
            return node("if", (condition, a, b), Host.NONE)  # an axis
        if a.type is b.type is Host.TENSORS and len(a.args) == len(b.args):
            return host.tensors([self.choose(condition, *pair) for pair in zip(a.args, b.args, strict=True)])
        if a.type is b.type is Host.PAIRS:
            return pairs.of_items(self.choose(condition, pairs.items_of(a), pairs.items_of(b)))
        if a.type in host.NUMBERS and b.type in host.NUMBERS:
            a, b = (host.widen(branch, host.widest([a, b])) for branch in (a, b))
        elif a.type is b.type and (_is_scattered(a) or _is_scattered(b)):
            pass  # each branch is stored where the result is, so neither is widened
        elif isinstance(a.type, DType) or isinstance(b.type, DType):
            require_number(a)
            require_number(b)
            dtype = self.common([a, b])
            return node("if", (condition, self._meet(a, dtype), self._meet(b, dtype)), dtype)
        elif a.type is not b.type or a.type is Host.TENSORS:
            raise FormulaError(f"one branch is {describe(a)} and the other {describe(b)}")
        return node("if", (condition, a, b), a.type)

    def truth(self, value: Node) -> Node:
        if isinstance(value.type, DType):
            raise FormulaError("the host must know a condition, but this is a tensor; use where, &, | and ~ on tensors")
        if value.type is Host.BOOL:
            return value
        return self.apply(
            "not_equal", [host.length(value) if value.type in host.ITEM_TYPES else value, host.literal(0)]
        )

    def is_scalar(self, value: Node) -> bool:
        return value.op == "input" and value.value in self.scalars

    def rounded_to(self, number: Node, half: DType) -> Node:
        """A float that comes from no tensor, rounded as a tensor's own elements are. Anything else is left as it is."""
        is_float = number.type is Host.FLOAT or (isinstance(number.type, DType) and number.type.is_float)
        if not is_float or number.level is Level.TENSOR:
            return number
        parts = walk([number], stop=lambda part: part.level < Level.UNIFORM)
        if any(part.op == "input" and not self.is_scalar(part) for part in parts):
            return number
        if number.op == "const":
            return const(to_half(number.value, half), number.type)
        return self.convert(number, half)

    def common(self, args: list[Node]) -> DType:
        dtype = DType.BOOL
        for arg in args:
            require_number(arg)
            if isinstance(arg.type, DType):
                dtype = promote(dtype, arg.type)
        types = [arg.type for arg in args]
        if Host.FLOAT in types:
            tensors = any(isinstance(type_, DType) for type_ in types)
            return promote(dtype, DType.FLOAT32) if tensors else self.plain_float
        if Host.INT in types and dtype is DType.BOOL:
            return self.plain_int if all(_fits(arg, self.plain_int) for arg in args) else DType.INT64
        return dtype

    def _meet(self, value: Node, dtype: DType) -> Node:
        return cast(value, dtype) if self.wraps_constants else fitted(value, dtype)

    def _call(self, function: Function, args: list[Node], dtype: DType) -> Node:
        result = DType.BOOL if function.rule in (Rule.COMPARE, Rule.CLASSIFY) else dtype
        if function.name == "abs" and dtype.category == "complex":
            result = DType.FLOAT32 if dtype is DType.COMPLEX64 else DType.FLOAT64
        return node(function.name, tuple(self._meet(arg, dtype) for arg in args), result)

    def _apply_to_integers(self, function: Function, args: list[Node], dtype: DType) -> Node:
        name, rule, first = function.name, function.rule, args[0]
        if rule is Rule.FLOAT:
            return self._call(function, args, DType.FLOAT32)
        if rule is Rule.ROUND or (name == "abs" and dtype.category != "signed"):
            return first
        if name == "signbit":
            return self.apply("less", [first, host.literal(0)])
        if rule is Rule.CLASSIFY:
            return self.apply("equal" if name == "isfinite" else "not_equal", [first, first])
        if rule is Rule.COMPARE and first.type is Host.INT:
            return self._compare_with_host(MIRRORED[name], cast(args[1], dtype), first)
        if rule is Rule.COMPARE and args[1].type is Host.INT:
            return self._compare_with_host(name, cast(first, dtype), args[1])
        if dtype is DType.BOOL:
            if function.on_bool:
                return self._call(FUNCTIONS[function.on_bool], args, dtype)
            if name in _COUNTS_BOOLS:
                return self._call(function, args, DType.INT8)
            if rule is Rule.SAME:
                raise FormulaError(f"{name} is not defined for bool; use ^ or ~, or cast to a number")
        return self._call(function, args, dtype)

    def _compare_with_host(self, name: str, tensor: Node, number: Node) -> Node:
        """Exact even for a number outside the tensor's type, which every element compares with alike."""
        exact = node(name, (tensor, cast(number, tensor.dtype)), DType.BOOL)
        if self.wraps_constants:
            return exact
        low, high = tensor.dtype.limits
        for test, limit, side in (("less", low, -1), ("greater", high, 1)):
            if number.op == "const" or abs(limit) < (1 << 63) - 1:
                alike = node("equal" if FUNCTIONS[name].fold(0, side) else "not_equal", (tensor, tensor), DType.BOOL)
                exact = self.choose(self.apply(test, [number, host.literal(limit)]), alike, exact)
        return exact


def _is_scattered(value: Node) -> bool:
    return value.op == "scatter" or (value.op in ("given", "if") and any(map(_is_scattered, value.args)))


def _fits(value: Node, dtype: DType) -> bool:
    if value.op != "const" or value.type is not Host.INT or not dtype.is_integer:
        return True
    return bool(dtype.limits[0] <= value.value <= dtype.limits[1])
