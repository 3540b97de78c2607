"""The graph of machine operations that a formula is rewritten to. It uses the formula's node type.

A vector node's `op` is an AscendC instruction, one of the helpers of `vector_ops.h`, or `input`, `view`, `call` or
`if`; its `value` is the instruction's mode. Its type is that of its lanes, and bool means a mask of one bit a lane.
A node below `Level.TENSOR` is a scalar: a `const`, a `field` of the tiling data, a `uniform` input, a `convert`, or
`scalar` arithmetic.
"""

import struct

from opgen.dtypes import DType
from opgen.formula.graph import Level, Node, const, node
from opgen.formula.numbers import wrap

MASK = DType.BOOL
ROW_OPS = ("BroadcastRows", "ReduceRows", "ScanRows", "WithRows")
"""The rows schedule provides these: a row's value in each of its lanes, a chunk taken into its rows' results, and
arithmetic between a chunk and its rows' values."""
SOURCE_OPS = ("Locate", "Take")
"""The methods of a gather's source, which is their first argument. See `opgen_source.h`."""
TILE_TEST = "AnyAbove"
"""Whether any element of a tile exceeds the node's value in size. Only an `if` reads it; its buffer is for work."""
JOIN = "JoinWords"
"""Makes 64-bit elements from a tile of their low words and a tile of their high words."""
FILL_WIDE = "FillWide"
"""Duplicate, for elements of 8 or 16 bytes."""
WORD_OPS = ("LowWords", "HighWords", JOIN, FILL_WIDE)
"""The helpers of `opgen_words.h`."""
WORK_SLOTS = {TILE_TEST: 1, JOIN: 3}
"""The free scratch that a helper needs."""
F16, F32 = DType.FLOAT16, DType.FLOAT32
I16, I32, I64 = DType.INT16, DType.INT32, DType.INT64

# Most instructions lack these types. Their bits travel in the signed type, where +, - and * give the same bits.
CARRIERS = {DType.BOOL: DType.INT8, DType.UINT16: I16, DType.UINT32: I32, DType.FLOAT64: I64, DType.COMPLEX64: I64}
MOVED_ONLY = (DType.FLOAT64, DType.COMPLEX64, DType.COMPLEX128)
"""No chip computes in these."""
_LARGEST_HALF = 65504
_MIRRORED = {"EQ": "EQ", "NE": "NE", "LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE"}


class Unsupported(Exception):
    """The AI Core has no exact way to compute a node of the formula."""

    def __init__(self, value: Node) -> None:
        super().__init__(value)
        self.value = value


def carrier(dtype: DType) -> DType:
    return CARRIERS.get(dtype, dtype)


def lanes_of(dtype: DType) -> tuple[DType, int]:
    """The lanes in which instructions see a machine node's elements, and how many of them one element takes."""
    return (I64, 2) if dtype is DType.COMPLEX128 else (dtype, 1)


def is_scalar(value: Node) -> bool:
    return value.level < Level.TENSOR


def instruction(op: str, args: tuple[Node, ...], dtype: DType, mode: object = None) -> Node:
    return node(op, args, dtype, mode, Level.TENSOR)


def number(value: float, dtype: DType) -> Node:
    if dtype is MASK:
        return const(bool(value), dtype)
    return const(float(value) if dtype.is_float else wrap(int(value), dtype), dtype)


def convert(scalar: Node, dtype: DType) -> Node:
    if scalar.type is dtype:
        return scalar
    if scalar.op == "const":
        return number(scalar.value, dtype)
    # The scalar unit converts only signed integers to float, and only float to half.
    if dtype is F16:
        scalar = convert(scalar, F32)
    elif dtype is F32 and scalar.dtype.category in ("bool", "unsigned"):
        scalar = convert(scalar, I32)
    return node("convert", (scalar,), dtype)


def scalar_arithmetic(name: str, *args: Node) -> Node:
    if name == "negative" and args[0].op == "const":
        return number(-args[0].value, args[0].dtype)
    return node("scalar", args, args[-1].dtype, name, Level.UNIFORM)


def vector(value: Node) -> Node:
    if not is_scalar(value):
        return value
    op = "FillMask" if value.type is MASK else FILL_WIDE if value.dtype.size >= 8 else "Duplicate"
    return instruction(op, (value,), value.dtype)


def view(value: Node, dtype: DType) -> Node:
    value = vector(value)
    bits = value.args[0] if value.op == "view" else value
    return bits if bits.type is dtype else instruction("view", (bits,), dtype)


def cast(value: Node, dtype: DType, mode: str = "NONE") -> Node:
    """The mode NEAREST stands for RINT, which the 310P spells NONE."""
    if dtype is F16 and value.type is F32 and mode == "NEAREST" and (narrow := _rounded_in_half(value)):
        return vector(narrow)
    return instruction("Cast", (vector(value),), dtype, mode)


def unary(op: str, value: Node) -> Node:
    return instruction(op, (vector(value),), value.dtype)


def binary(op: str, a: Node, b: Node) -> Node:
    return instruction(op, (vector(a), vector(b)), a.dtype)


def commutative(op: str, a: Node, b: Node) -> Node:
    """Add, Mul, Max or Min, in its scalar form where it can be."""
    if is_scalar(a):
        a, b = b, a
    if b.op == "const" and b.type is I32 and op in ("Add", "Mul"):
        # The words of a 64-bit constant are often 0.
        if a.op == "const":
            return number(a.value + b.value if op == "Add" else a.value * b.value, I32)
        if b.value == 0:
            return a if op == "Add" else b
    return instruction(f"{op}s", (vector(a), b), a.dtype) if is_scalar(b) else binary(op, a, b)


def negative(value: Node) -> Node:
    return commutative("Mul", value, number(-1, value.dtype))


def subtract(a: Node, b: Node) -> Node:
    # Negating an integer on the scalar unit could overflow, so only constants are negated.
    if is_scalar(b) and (b.op == "const" or b.type is F32):
        return commutative("Add", a, scalar_arithmetic("negative", b))
    return commutative("Add", negative(b), a) if is_scalar(a) else binary("Sub", a, b)


def shift(op: str, value: Node, count: int) -> Node:
    return instruction(op, (vector(value), number(count, value.dtype)), value.dtype)


def bit_not(value: Node) -> Node:
    return value.args[0] if value.op == "BitNot" else unary("BitNot", value)


def bit_xor(a: Node, b: Node) -> Node:
    return binary("BitAnd", binary("BitOr", a, b), bit_not(binary("BitAnd", a, b)))


def blend(mask: Node, a: Node, b: Node) -> Node:
    """The bits of a where the mask's are set, and elsewhere those of b."""
    return binary("BitOr", binary("BitAnd", mask, a), binary("BitAnd", bit_not(mask), b))


def compare(mode: str, a: Node, b: Node) -> Node:
    if is_scalar(a):
        mode, a, b = _MIRRORED[mode], b, a
    if a.type is F32 and (narrow_a := _exact_in_half(a)) and (narrow_b := _exact_in_half(b)):
        a, b = narrow_a, narrow_b
    return instruction("CompareScalar" if is_scalar(b) else "Compare", (vector(a), b), MASK, mode)


def select(mask: Node, a: Node, b: Node) -> Node:
    if is_scalar(mask):
        return choose(mask, a, b)
    if mask.op == "BitNot" and (is_scalar(a) or not is_scalar(b)):
        mask, a, b = mask.args[0], b, a
    if a.type is MASK:
        return blend(mask, a, b)
    if is_scalar(a) and not is_scalar(b):
        mask, a, b = bit_not(mask), b, a  # only the second choice may be a scalar, and a mask is cheap to invert
    op = "SelectBits" if a.type in (I16, I32) else "Select"
    return instruction(op, (mask, vector(a), vector(b) if a.type is I16 else b), a.dtype)


def choose(condition: Node, a: Node, b: Node) -> Node:
    """One of two values, by a scalar condition."""
    if condition.op == "const":
        return a if condition.value else b
    if is_scalar(a) and is_scalar(b):
        return scalar_arithmetic("if", condition, a, b)
    return instruction("if", (condition, vector(a), vector(b)), a.dtype)


def choose_by_size(value: Node, limit: float, general: Node, ordinary: Node) -> Node:
    """For a whole tile: the general result if any of its values is NaN or larger in size than the limit."""
    if limit >= _LARGEST_HALF and _exact_in_half(value):
        return ordinary
    test = instruction(TILE_TEST, (vector(value),), F32, limit)
    return instruction("if", (test, general, ordinary), general.dtype)


def _exact_in_half(value: Node, depth: int = 4) -> Node | None:
    """A float16 node equal to this float32 one in every lane, if one is in sight."""
    if value.op == "Cast" and value.args[0].type is F16:
        return value.args[0]
    if value.op == "const":
        fits = abs(value.value) <= _LARGEST_HALF and struct.unpack("e", struct.pack("e", value.value))[0] == value.value
        return const(value.value, F16) if fits else None
    negates = value.op == "Muls" and value.args[1] is number(-1, F32)
    if depth and (negates or value.op in ("Abs", "Max", "Maxs", "Min", "Mins", "Select", "Duplicate")):
        return _in_half(value, depth - 1)
    return None


def _rounded_in_half(value: Node) -> Node | None:
    # float32 has more than twice the precision of float16, so rounding one sum or product twice changes nothing.
    return _in_half(value, 4) if value.op in ("Add", "Adds", "Sub", "Mul", "Muls") else _exact_in_half(value)


def _in_half(value: Node, depth: int) -> Node | None:
    args = []
    for arg in value.args:
        narrow = arg if arg.type is MASK else _exact_in_half(arg, depth)
        if narrow is None:
            return None
        args.append(narrow)
    return instruction(value.op, tuple(args), F16)
