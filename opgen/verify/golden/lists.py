"""Lists of tensors. An expression that reads one is evaluated once for each member."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from opgen.verify.golden.steps import InvalidCall, Known, Step, Value


@dataclass(frozen=True)
class Members:
    values: tuple[Value, ...]


def as_list(value: Value | Members) -> Members | None:
    """A list of tensors, be it an input or the pieces of a split."""
    values = value.values if isinstance(value, Members) else value.value if isinstance(value, Known) else None
    return Members(values) if isinstance(values, tuple) and values and isinstance(values[0], Step) else None


class _ReadsList(Exception):
    def __init__(self, length: int) -> None:
        self.length = length


class Cursor:
    """Which member the expression under way stands for."""

    def __init__(self) -> None:
        self._position: tuple[int, int] | None = None  # the index, and the lists' length
        self._only: tuple[int, int] | None = None
        self._reads = 0
        self._shared: dict[Hashable, Value] = {}

    def over_members(self, evaluate: Callable[[], Value]) -> Value | Members:
        outer, reads = self._position, self._reads
        try:
            self._position = None if outer else self._only
            try:
                return evaluate()
            except _ReadsList as found:
                length = found.length
            values = []
            for index in range(length):
                self._position = index, length
                values.append(evaluate())
            return Members(tuple(values))
        finally:
            self._position, self._reads = outer, reads
            if outer is None:
                self._shared.clear()

    @contextmanager
    def only(self, index: int, length: int) -> Iterator[None]:
        """Whole lines stand for this member alone, and give its value."""
        outer, self._only = self._only, (index, length)
        try:
            yield
        finally:
            self._only = outer

    def member(self, members: Members, *, any_length: bool) -> Value:
        if self._position is None:
            raise _ReadsList(len(members.values))
        index, length = self._position
        self._reads += 1
        if length != len(members.values) and not any_length:
            raise InvalidCall("shape", f"a list of {length} tensors meets one of {len(members.values)}")
        return members.values[index % len(members.values)]

    def once(self, key: Hashable, evaluate: Callable[[], Value]) -> Value:
        """What is the same for every member is worked out for the first alone."""
        if key in self._shared:
            return self._shared[key]
        reads, value = self._reads, evaluate()
        if self._position is not None and reads == self._reads:
            self._shared[key] = value
        return value
