"""Buffers in the workspace, for values that one stage leaves to later ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.graph import Level, Node
from opgen.formula.moves import is_choice, moved_dtype
from opgen.formula.numbers import HALVES, cast, to_half
from opgen.plan.lines import Lines, Namer
from opgen.plan.model import Access, Buffer, Outer, Role
from opgen.plan.values import Inline, Lanes, Write, tensors


class Temporaries:
    def __init__(self, lanes: Lanes, lines: Lines, taken: Iterable[str]) -> None:
        self._lanes, self._lines, self._names = lanes, lines, Namer(taken)
        self._spilled: dict[object, Node] = {}
        self._counters: dict[Node, Buffer] = {}
        self.writes: list[Write] = []  # each after those that it reads

    def new(self, name: str, dtype: DType, shape: Node, outer: Outer | None) -> Buffer:
        return Buffer(Role.TEMPORARY, self._names.new(name), dtype, shape, outer)

    @property
    def has_counters(self) -> bool:
        return bool(self._counters)

    def counter(self, shape: Node) -> Buffer:
        """It needs a name of its own too, but no room."""
        if shape not in self._counters:
            self._counters[shape] = Buffer(Role.COUNTER, self._names.new("arange"), DType.INT32, shape)
        return self._counters[shape]

    def holds(self, value: Inline) -> bool:
        return _key(value) in self._spilled

    def spilled(self, value: Inline, user: Node) -> Inline:
        """The same value as one load. `user` is the formula's value that needs that."""
        key = _key(value)
        if key not in self._spilled:
            origins = list(self._lanes.origins.get(value.lanes, ())) or [user]
            name = self._lines.name_of(origins) or f"{self._lines.first_needing(user).name}_operand"
            buffer = self.new(name, stored_dtype([value.lanes]), value.base, value.outer)
            stored = replace(value, lanes=cast(value.lanes, buffer.dtype), shape=value.base)
            self.writes.append(Write(Access(buffer), stored, host.TRUE, 0, origins[-1]))
            self._spilled[key] = self.read(buffer, value.lanes.dtype)
            self._lanes.note(self._spilled[key], origins)
        return replace(value, lanes=self._spilled[key], space=None)

    def read(self, buffer: Buffer, dtype: DType) -> Node:
        return cast(self._lanes.load(Access(buffer)), dtype)


def _key(value: Inline) -> object:
    return value.lanes, value.base, value.space, value.outer


def stored_dtype(values: Sequence[Node]) -> DType:
    """Narrow floats that are only moved stay narrow, which halves their bytes and keeps those of a NaN."""
    dtype = values[0].dtype
    narrow = {moved_dtype(value) for value in values if value.level is Level.TENSOR}
    if dtype is not DType.FLOAT32 or len(narrow) != 1 or (found := narrow.pop()) is None:
        return dtype
    chosen = [
        arg for each in tensors(values, lambda each: not is_choice(each)) if is_choice(each) for arg in each.args[1:]
    ]
    return found if all(_holds(found, each) for each in (*values, *chosen) if each.level < Level.TENSOR) else dtype


def _holds(narrow: DType, number: Node) -> bool:
    return number.op == "const" and narrow in HALVES and to_half(number.value, narrow) == number.value
