"""The least and the greatest value that a host integer can have in any call, and the greatest length of a list."""

import itertools
import math
from weakref import WeakKeyDictionary

from opgen.dtypes import DType
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Node, walk
from opgen.spec.limits import MAX_RANK

Range = tuple[int, int]

_ANY = _LEAST, _GREATEST = DType.INT64.limits
_SIZE = 0, _GREATEST
_ROWS = 0, 1 << 56  # a kernel's `GroupReader` keeps within this
_RANK = 0, 25  # the most that CANN's shapes can hold
_LENGTH = 0, DType.INT32.limits[1]  # of a list of dims, axes or tensors
_known: WeakKeyDictionary[Node, Range] = WeakKeyDictionary()
_longest: WeakKeyDictionary[Node, float] = WeakKeyDictionary()


def range_of(value: Node) -> Range:
    for part in walk([value], stop=lambda part: part in _known or part.type is not Host.INT):
        if part not in _known and part.type is Host.INT:
            exact = _exact_range(part)
            _known[part] = exact if _fits(exact) else _ANY
    return _known[value]


def can_overflow(value: Node) -> bool:
    """Whether this operation itself can leave int64, whatever its operands hold."""
    return value.type is Host.INT and value.op in FUNCTIONS and not _fits(_exact_range(value))


def most_items(items: Node) -> float:
    """How long a shape or another list of integers can be."""
    for part in walk([items], stop=lambda part: part in _longest or part.type is not Host.INTS):
        if part not in _longest and part.type is Host.INTS:
            _longest[part] = _most_items(part, [_longest[arg] for arg in part.args if arg.type is Host.INTS])
    return _longest[items]


def _most_items(items: Node, operands: list[float]) -> float:
    match items.op:
        case "shape" | "run" | "strides":
            return MAX_RANK
        case "tuple":
            return len(items.args)
        case "chain":
            return sum(operands)
        case "broadcast" | "if" | "joined" | "joined_members":
            return max(operands)
        case "expanded" | "windowed":
            return operands[0] + 1
        case "spliced":
            return operands[0] - 1 + operands[1]
        case "reshaped":
            return operands[1]
        case "given" | "part" | "reduced" | "divided" | "sliced" | "strided_shape" | "indexed" | "transposed":
            return operands[0]
        case "each" if items.args[0].args[0].type is Host.INTS and operands[0]:
            return most_items(items.args[0].args[0]) * operands[0]
        case "repeated" if items.args[1].op == "len" and items.args[1].args[0].type is Host.INTS and operands[0]:
            return most_items(items.args[1].args[0]) * operands[0]
        case "range" if items.args[0].value == 0 and items.args[1].op == "len" and items.args[2].value == 1:
            return most_items(items.args[1].args[0]) if items.args[1].args[0].type is Host.INTS else math.inf
    return math.inf


def _fits(bounds: Range) -> bool:
    return bounds[0] >= _LEAST and bounds[1] <= _GREATEST


def _exact_range(value: Node) -> Range:
    match value.op:
        case "const":
            return value.value, value.value
        case "cast" if value.args[0].type is Host.BOOL:
            return 0, 1
        case "given":
            return range_of(value.args[0])
        case "element" if value.args[0].op == "range":
            ends = [end for bound in value.args[0].args[:2] for end in range_of(bound)]
            return min(ends), max(ends)
        case "len" if value.args[0].op in ("shape", "run"):
            return _RANK
        case "len" | "count" | "member":
            return _LENGTH
        case "loop":
            return _ROWS
        case "round_index":
            return 0, max(min(range_of(value.value.count)[1], _ROWS[1]) - 1, 0)
        case "most_in_rounds":
            return 0, max(range_of(value.args[2])[1], 0)
        case "dim":
            return _SIZE
        case "item" | "product" | "element" if value.args[0].op in ("shape", "run"):
            return _SIZE
        case "if":
            ends = [end for branch in value.args[1:] for end in range_of(branch)]
            return min(ends), max(ends)
    return range_of_function(value.op, [range_of(arg) for arg in value.args]) if value.op in FUNCTIONS else _ANY


def range_of_function(name: str, operands: list[Range]) -> Range:
    low, high = operands[0]
    size = max(-low, high)
    other_low, other_high = operands[-1]
    match name:
        case "add" | "subtract" | "multiply" | "negative" | "minimum" | "maximum" | "sign" | "invert":
            pass
        case "floor_divide" if other_low > 0:
            pass
        case "floor_divide" if other_low == 0:
            return min(low, 0), max(high, 0)
        case "floor_divide":
            return -size, size if other_high >= -1 or low > _LEAST else _GREATEST
        case "abs":
            return 0, size
        case "remainder":
            return min(other_low + 1, 0), max(other_high - 1, 0)
        case "fmod" | "right_shift":
            return min(low, 0), max(high, 0)
        case "power" | "left_shift":
            count = min(max(other_high, 0), 64)  # by which any size over 1 has overflowed
            size = max(size**count, 1) if name == "power" else size << count
            return -size if low < 0 else 0, size
        case "bitwise_and" if low >= 0 or other_low >= 0:
            return 0, min(top for bottom, top in operands if bottom >= 0)
        case _:
            return _ANY
    # These have their extremes where the operands have theirs.
    corners = [FUNCTIONS[name].fold(*corner) for corner in itertools.product(*operands)]
    return min(corners), max(corners)
