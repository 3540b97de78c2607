"""What a case wants of a call's sizes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from opgen.verify.forms import USUAL_SHAPE, Shape
from opgen.verify.golden.steps import MAX_RANK

_ENDLESS = 1 << 62
# The golden holds some 40 bytes for each element of a view, and a formula may have a dozen of those.
_MOST_WORK = 1 << 21
_LITTLE_WORK = 1 << 18
_NARROW = 3
_ALIGNED = 64


def exactly(size: int) -> range:
    return range(size, size + 1)


def between(least: int, most: int) -> range:
    return range(least, most + 1)


def at_least(size: int) -> range:
    return range(size, _ENDLESS)


def multiples(size: int, plus: int = 0) -> range:
    return range(size + plus, _ENDLESS, size)


ANY = at_least(0)


@dataclass(frozen=True)
class Wish:
    """A shape for the largest input, which may give way to the spec, and the properties that may not."""

    shape: Shape
    rank: range = range(MAX_RANK + 1)
    last: range = ANY  # the size of the last axis
    rows: range = ANY  # the product of the others
    size: range = ANY
    conditions: tuple[str, ...] = ()  # like those of `require`, but they may also read the formula's names
    may_be_empty: bool = False  # whether a value may have no elements although `size` asks for some
    room: int = _MOST_WORK  # the most elements in any value of the formula, unless `shape` itself needs more

    @staticmethod
    def like(shape: Shape, **properties: range) -> "Wish":
        """Of this rank and at least half this size, with rows that are as empty, narrow or aligned."""
        last, rows = math.prod(shape[-1:]), math.prod(shape[:-1])
        own = {
            "rank": exactly(len(shape)),
            "last": exactly(last) if last <= _NARROW else at_least(max(last // 2, 2)),
            "rows": at_least(min(rows, 2)) if rows else exactly(0),
            "size": at_least(last * rows // 2),
        }
        if last and last % _ALIGNED == 0:
            own["last"] = multiples(_ALIGNED // 2)
        return Wish(shape, **own | properties)  # type: ignore[arg-type]

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def is_loose(self) -> bool:
        """Whether any call of its ranks would do that is not empty."""
        return self.last == self.rows == ANY and self.size in (ANY, at_least(1)) and not self.conditions

    @property
    def most_work(self) -> int:
        return max(self.room, 3 * self.elements)

    @property
    def fair_work(self) -> int:
        """A call of more is a last resort."""
        return max(_LITTLE_WORK, 3 * self.elements)

    def misses(self, shape: Shape) -> Iterator[tuple[str, tuple[int, ...]]]:
        """Each property that a shape lacks, with its value and some that would do."""
        if len(shape) not in self.rank:
            yield "rank", (len(shape),)
        for name, axes in (("last", slice(-1, None)), ("rows", slice(-1)), ("size", slice(None))):
            found, wished, allowed = math.prod(shape[axes]), math.prod(self.shape[axes]), getattr(self, name)
            if found not in allowed:
                nearest = allowed[min(max((found - allowed.start) // allowed.step + 1, 0), len(allowed) - 1)]
                yield name, (found, wished if wished in allowed else nearest, nearest)


USUAL = Wish(USUAL_SHAPE, size=at_least(1))
