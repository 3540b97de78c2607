"""The slice of a tensor that each group reads or writes.

A slice is accepted only if, for any ends that rise from 0 to their limit, it lies inside its tensor and apart from
every other group's. So a kernel that clamps the ends needs no other check.
"""

from dataclasses import dataclass

from opgen.formula.graph import Node
from opgen.formula.grouped.indices import GROUP, LO, Index, as_quotient, index_of
from opgen.formula.grouped.layouts import MAX_SPAN, Along, Layout, along_of
from opgen.formula.host import FormulaError


@dataclass(frozen=True)
class Start:
    """`lo // divisor * per_quotient + g * per_group + offset`"""

    divisor: int = 1
    per_quotient: int = 0
    per_group: int = 0
    offset: int = 0

    def at(self, lo: Index, group: Index) -> Index:
        return lo // self.divisor * self.per_quotient + group * self.per_group + self.offset


@dataclass(frozen=True)
class Access:
    start: Start  # on the tensor's first axis
    layout: Layout  # of the slice


@dataclass(frozen=True)
class Groups:
    ends: str  # the input
    count: Node
    limit: Node  # of the ends

    def require_room(self, name: str, size: Node, start: Start) -> None:
        """Each group's slice ends before a further group's would start."""
        needed = start.at(index_of(self.limit), index_of(self.count))
        if not index_of(size).is_at_least(needed):
            raise FormulaError(f"this needs a first dim of {needed} or more in '{name}', which has {index_of(size)}")


def sliced_axis(length: Node) -> Along:
    axis = along_of(length)
    if axis is None:
        raise FormulaError(
            f"a slice is as long as the group, hi - lo, or as a value v made of its blocks, len(v); "
            f"this one has {index_of(length)} entries"
        )
    return axis


def start_of(value: Node, axis: Along) -> Start:
    index, entries = index_of(value), axis.span // axis.unit
    safe = Start(per_quotient=1) if axis.span == 1 else Start(axis.span, entries, entries)
    advice = f"start it at {safe.at(Index.term(LO), Index.term(GROUP))}"
    factors = dict(index.terms)
    per_group = factors.pop(GROUP, 0)
    term, per_quotient = factors.popitem() if factors else (LO, 0)
    quotient = as_quotient(term)
    numbers = (quotient.divisor, per_quotient, per_group, index.constant)
    if factors or quotient.dividend != Index.term(LO) or not all(0 <= number <= MAX_SPAN for number in numbers):
        raise FormulaError(f"a slice starts at lo // k * a + g * b + c, for constants from 0 to {MAX_SPAN}; {advice}")
    start = Start(*numbers)
    if not _keeps_apart(start, axis):
        raise FormulaError(f"this slice can overlap the next group's; {advice}")
    return start


def _keeps_apart(start: Start, axis: Along) -> bool:
    """A group over which `lo // divisor` rises by `steps` has fewer than `(steps + 1) * divisor` rows."""
    entries = axis.span // axis.unit
    return start.per_quotient * axis.span >= entries * start.divisor and all(
        steps * start.per_quotient + start.per_group >= -(-((steps + 1) * start.divisor - 1) // axis.span) * entries
        for steps in range(axis.span)
    )
