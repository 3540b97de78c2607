"""How large the integers on a stage's lanes can be: in any call, and in the one at hand."""

import itertools
from collections.abc import Iterable
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.graph import Host, Level, Node, walk
from opgen.formula.ranges import Range, range_of, range_of_function
from opgen.plan.model import Load, Role

LARGEST = DType.INT32.limits[1]
"""A size is cut off here, so that the host's arithmetic on it cannot overflow. One that is less is exact."""

_NO_LARGER = ("negative", "abs", "sign", "minimum", "maximum", "floor_divide", "remainder", "fmod", "where", "if")


class Magnitudes:
    def __init__(self, roots: Iterable[Node], loads: Iterable[Load]) -> None:
        self._counters = {each.tile: each.access.buffer for each in loads if each.access.buffer.role is Role.COUNTER}
        self.ranges: dict[Node, Range] = {}
        # A host value that bounds the absolute value, and those of the operands from which it is found.
        self.sizes: dict[Node, Node] = {}
        for value in walk(roots, stop=lambda value: isinstance(value.type, Host) or value.level <= Level.HOST):
            if isinstance(value.type, DType) and (value.type.is_integer or value.type is DType.BOOL):
                low, high = own = (0, 1) if value.type is DType.BOOL else value.type.limits
                found = self._range(value) or own
                self.ranges[value] = found if low <= found[0] and found[1] <= high else own
                if size := self._size(value):
                    self.sizes[value] = size

    def is_small(self, value: Node) -> bool:
        """Whether it always lies strictly within int32, and so differs from whatever saturates."""
        return self._extent(value) < LARGEST

    def fits(self, value: Node) -> bool:
        return self.ranges[value][0] >= -LARGEST - 1 and self.ranges[value][1] <= LARGEST

    def _extent(self, value: Node) -> int:
        return max(map(abs, self.ranges[value]))

    def _range(self, value: Node) -> Range | None:
        operands = [self.ranges[arg] for arg in operands_of(value) if arg in self.ranges]
        if value in self._counters:
            return 0, LARGEST - 1
        if value.op == "const":
            return value.value, value.value
        if number := host_integer(value):
            return range_of(number)
        if value.level <= Level.HOST or not operands or len(operands) < len(operands_of(value)):
            return None
        if value.op in ("cast", "where", "if"):
            ends = list(itertools.chain(*operands))
            return (min(ends), max(ends)) if value.type is not DType.BOOL else None
        return range_of_function(value.op, operands) if value.type is not DType.BOOL else None

    def _size(self, value: Node) -> Node | None:
        operands = operands_of(value)
        known = [self.sizes[arg] for arg in operands if arg in self.sizes]
        if value in self._counters:
            return _cut(shapes.size_of(self._counters[value].shape))
        if value.op != "const" and (number := host_integer(value)) and value.dtype.category == "signed":
            return _cut(host.call("abs", host.call("maximum", number, -LARGEST)))
        if value.dtype.size < 4 or (value.op == "const" and self.is_small(value)):
            return host.literal(self._extent(value))
        if value.level > Level.HOST and known and value.dtype.category == "signed":
            if len(known) == len(operands) and (size := _size_of_function(value.op, known)):
                return size
            # A clip: the other operand is bounded on the side that this leaves open.
            end = {"minimum": -self.ranges[value][0], "maximum": self.ranges[value][1]}.get(value.op, LARGEST)
            if end < LARGEST:
                return _greatest([*known, host.literal(max(end, 0))])
        return host.literal(self._extent(value)) if self.is_small(value) else None


def operands_of(value: Node) -> tuple[Node, ...]:
    """Without the condition of a choice."""
    return value.args[1:] if value.op in ("where", "if") else value.args


def host_integer(value: Node) -> Node | None:
    """The host's number that this converts."""
    return value.args[0] if value.op == "cast" and value.args[0].type is Host.INT else None


def _size_of_function(name: str, sizes: list[Node]) -> Node | None:
    if name == "cast" or name in _NO_LARGER:
        return _greatest(sizes)
    if name in ("add", "subtract"):
        return _cut(host.call("add", *sizes))
    return (
        _cut(host.call("multiply", *(host.call("maximum", size, 1) for size in sizes))) if name == "multiply" else None
    )


def _greatest(sizes: list[Node]) -> Node:
    return reduce(lambda a, b: host.call("maximum", a, b), dict.fromkeys(sizes))


def _cut(size: Node) -> Node:
    return host.call("minimum", size, LARGEST)
