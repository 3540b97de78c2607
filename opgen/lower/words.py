"""Elements of 64 bits as two 32-bit words, for a target that has no arithmetic on them.

A 64-bit machine node always stands for a tile of whole elements. Splitting looks through the node that joined them, so
a chain of operations joins only what it stores: the joins in between are never read, and so never emitted.
"""

from opgen.dtypes import DType
from opgen.formula.graph import Node, walk
from opgen.lower import machine
from opgen.lower.machine import I32, I64, JOIN, is_scalar, number
from opgen.lower.target import Target

Words = tuple[Node, Node]
"""The low word and the high word: int32 tiles or scalars."""

_BIT_OPS = ("BitAnd", "BitOr", "BitNot")


class WideLanes:
    """Tells whether the target computes on 64-bit lanes, and remembers whether that has mattered."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self.was_asked = False

    def are_native(self) -> bool:
        self.was_asked = True
        return self._target.has("Add", I64)


def join(low: Node, high: Node) -> Node:
    if low.op == high.op == "const":
        return number(high.value << 32 | low.value & 0xFFFFFFFF, I64)
    return machine.instruction(JOIN, (machine.vector(low), machine.vector(high)), I64)


def split(value: Node) -> Words:
    return _words_in_sight(value) or _gathered(value)


def shift(name: str, dtype: DType, value: Node, count: int) -> Node:
    """By a constant from 0 to 63."""
    low, high = split(value)
    is_signed = dtype.category == "signed"
    if count == 0:
        return value
    if name == "left_shift" and count < 32:
        low, high = _left(low, count), _bit_op("BitOr", _left(high, count), _right(low, 32 - count))
    elif name == "left_shift":
        low, high = number(0, I32), _left(low, count - 32)
    elif count < 32:
        low, high = _bit_op("BitOr", _right(low, count), _left(high, 32 - count)), _right(high, count, is_signed)
    else:
        low, high = _right(high, count - 32, is_signed), _right(high, 31, is_signed) if is_signed else number(0, I32)
    return machine.view(join(low, high), dtype)


def select(mask: Node, a: Node, b: Node) -> Node:
    """Among elements of 8 or 16 bytes. Whole ones are chosen by their bits, which costs less than splitting them."""
    if a.dtype.size == 8 and (first := _words_in_sight(a)) and (second := _words_in_sight(b)):
        return machine.view(join(*(machine.select(mask, *pair) for pair in zip(first, second, strict=True))), a.dtype)
    # Widening -1 or 0 repeats it in every word.
    ones = machine.cast(machine.select(mask, number(-1, I32), number(0, I32)), I64)
    ones = machine.view(ones, a.dtype) if a.dtype.size == 8 else machine.cast(machine.view(ones, I32), a.dtype)
    return machine.blend(ones, a, b)


def _gathered(value: Node) -> Words:
    tile = value.args[0] if value.op == "view" else value
    return machine.instruction("LowWords", (tile,), I32), machine.instruction("HighWords", (tile,), I32)


def _words_in_sight(root: Node) -> Words | None:
    """The words that a value was made from, if it was."""
    found: dict[Node, Words | None] = {}
    for value in walk([root], stop=lambda value: value.op not in (*_BIT_OPS, "view", machine.FILL_WIDE)):
        if is_scalar(value):
            found[value] = _words_of_scalar(value)
        elif value.op == JOIN:
            low, high = (word.args[0] if word.op == "Duplicate" else word for word in value.args)
            found[value] = low, high
        elif value.op == "Cast" and value.args[0].type is I32:
            found[value] = value.args[0], _right(value.args[0], 31, is_signed=True)
        elif value.op in ("view", machine.FILL_WIDE):
            found[value] = found[value.args[0]]
        elif value.op in _BIT_OPS and any(found[arg] for arg in value.args):
            lows, highs = zip(*(found[arg] or _gathered(arg) for arg in value.args), strict=True)
            found[value] = _bit_op(value.op, *lows), _bit_op(value.op, *highs)
        else:
            found[value] = None
    return found[root]


def _words_of_scalar(value: Node) -> Words:
    if value.op == "const":
        return number(value.value, I32), number(value.value >> 32, I32)
    high = machine.scalar_arithmetic("right_shift", value, number(32, value.dtype))
    return machine.convert(value, I32), machine.convert(high, I32)


def _bit_op(op: str, *words: Node) -> Node:
    if op == "BitNot":
        return number(~words[0].value, I32) if words[0].op == "const" else machine.bit_not(words[0])
    neutral = -1 if op == "BitAnd" else 0
    for word, other in (words, words[::-1]):
        if word.op == "const" and word.value in (0, -1):
            return other if word.value == neutral else word
    return machine.binary(op, *words)


def _left(word: Node, count: int) -> Node:
    return machine.shift("ShiftLeft", word, count) if count else word


def _right(word: Node, count: int, is_signed: bool = False) -> Node:
    lanes = I32 if is_signed else DType.UINT32
    return machine.view(machine.shift("ShiftRight", machine.view(word, lanes), count), I32) if count else word
