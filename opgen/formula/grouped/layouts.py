"""What each axis of a value in the loop runs over, and what the views and reductions do to those axes.

Whatever the order of its axes, a value is a stack of lines: each has all the columns, and stands for a fixed number of
the group's rows. So a view moves no element until the value is stored.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from opgen.formula import host
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Node
from opgen.formula.grouped.indices import HI, LO, index_of
from opgen.formula.host import FormulaError

MAX_SPAN = 1 << 16


@dataclass(frozen=True)
class Along:
    """The axis whose length depends on the group: an entry for each `unit` rows, of the group padded to `span`s."""

    unit: int
    span: int

    @property
    def size(self) -> Node:
        size = _apply("subtract", HI, LO)
        if self.span > 1:
            size = _apply("floor_divide", host.offset(size, self.span - 1), host.literal(self.span))
        return _apply("multiply", size, host.literal(self.span // self.unit))


@dataclass(frozen=True)
class Within:
    """The places in a block: `count` entries, of `unit` rows each."""

    unit: int
    count: int

    @property
    def size(self) -> Node:
        return host.literal(self.count)


@dataclass(frozen=True, repr=False)
class Across:
    """An axis of a tensor of the spec, whole."""

    size: Node

    def __repr__(self) -> str:
        return f"Across({id(self.size)})"  # nodes are interned by their payload's repr


Axis = Along | Within | Across
ONE = Across(host.literal(1))


@dataclass(frozen=True)
class Layout:
    axes: tuple[Axis, ...] = ()

    def __str__(self) -> str:
        return f"[{', '.join(str(index_of(axis.size)) for axis in self.axes)}]"

    @property
    def row_axes(self) -> tuple[Along | Within, ...]:
        """From the coarsest to the finest."""
        found = (axis for axis in self.axes if not isinstance(axis, Across))
        return tuple(sorted(found, key=lambda axis: -axis.unit))

    @property
    def columns(self) -> tuple[Node, ...]:
        return tuple(axis.size for axis in self.axes if isinstance(axis, Across) and axis != ONE)

    @property
    def unit(self) -> int:
        """The rows that a line stands for; 0 if there is one line for the whole group."""
        return self.row_axes[-1].unit if self.row_axes else 0

    @property
    def span(self) -> int:
        """Its lines cover the group's rows, rounded up to a multiple of this."""
        return next((axis.span for axis in self.axes if isinstance(axis, Along)), 1)

    def position(self, axis: int) -> int:
        if not -len(self.axes) <= axis < len(self.axes):
            raise FormulaError(f"axis {axis} is out of range for the shape {self}")
        return axis % len(self.axes)


def broadcast(layouts: Sequence[Layout]) -> Layout:
    axes: list[Axis] = []
    for aligned in itertools.zip_longest(*(layout.axes[::-1] for layout in layouts), fillvalue=ONE):
        axes.insert(0, next((axis for axis in aligned if axis != ONE), ONE))
        if {axes[0], ONE} != {*aligned, ONE}:
            break
    else:
        result = Layout(tuple(axes))
        if not layouts or any(layout.row_axes == result.row_axes for layout in layouts):
            return result
    shapes = " and ".join(dict.fromkeys(str(layout) for layout in layouts if layout.axes))
    raise FormulaError(f"the shapes {shapes} do not broadcast for every group")


def blocked(layout: Layout, count: int) -> Layout:
    lead = layout.axes[0] if layout.axes else ONE
    if not isinstance(lead, Along):
        raise FormulaError(f"blocks cuts a group's rows, as in blocks(x[lo:hi], 32), but this has the shape {layout}")
    unit = lead.unit * count
    if unit % lead.span and lead.span % unit:
        multiple = lead.span // lead.unit
        raise FormulaError(f"this is already padded to a multiple of {multiple}, which blocks of {count} do not suit")
    if unit > MAX_SPAN:
        raise FormulaError(f"a block covers at most {MAX_SPAN} rows, and this one covers {unit}")
    inner = Within(lead.unit, count) if count > 1 else ONE
    return Layout((Along(unit, max(unit, lead.span)), inner, *layout.axes[1:]))


def reduced(layout: Layout, axes: Sequence[int], keepdims: bool) -> Layout:
    positions = {layout.position(axis) for axis in axes}
    if len(positions) < len(axes):
        raise FormulaError("an axis is repeated")
    gone = {layout.axes[position] for position in positions} - {ONE}
    if not all(isinstance(axis, Within) for axis in gone):
        what = "a whole group" if any(isinstance(axis, Along) for axis in gone) else "columns"
        raise FormulaError(
            f"a loop over groups cannot reduce over {what}, only within blocks: axis=1 of blocks(x[lo:hi], 32)"
        )
    if gone != set(layout.row_axes[::-1][: len(gone)]):
        raise FormulaError("of blocks within blocks, the inner ones must be reduced first")
    kept = ((ONE if at in positions else axis, at not in positions) for at, axis in enumerate(layout.axes))
    return Layout(tuple(axis for axis, stays in kept if stays or keepdims))


def transposed(layout: Layout, axes: Sequence[int]) -> Layout:
    positions = [layout.position(axis) for axis in axes]
    if sorted(positions) != list(range(len(layout.axes))):
        raise FormulaError(f"the axes must name each of those of the shape {layout} once")
    result = Layout(tuple(layout.axes[position] for position in positions))
    wide = [at for at in positions if layout.axes[at] != ONE and isinstance(layout.axes[at], Across)]
    if wide != sorted(wide):
        raise FormulaError("a loop over groups cannot reorder the columns")
    return result


def reshaped(layout: Layout, sizes: Sequence[Node]) -> Layout:
    """It can join neighbouring axes of the rows, and add or drop axes of size 1."""
    source = [axis for axis in layout.axes if axis != ONE]
    wanted = [size for size in sizes if size is not ONE.size]
    free = host.literal(-1)
    if sizes.count(free) <= 1:
        for starts in itertools.combinations(range(1, len(source)), max(len(wanted) - 1, 0)):
            joined = [_joined(source[a:b]) for a, b in itertools.pairwise((0, *starts, len(source))) if a < b]
            if len(joined) == len(wanted) and all(
                axis and (size is free or index_of(axis.size) == index_of(size))
                for axis, size in zip(joined, wanted, strict=True)
            ):
                axes = filter(None, joined)
                return Layout(tuple(ONE if size is ONE.size else next(axes) for size in sizes))
    raise FormulaError(
        f"in a loop over groups, reshape only joins blocks into rows and adds or drops axes of size 1; "
        f"it cannot make this of the shape {layout}"
    )


def shortened(axis: Axis, stop: Node) -> Along:
    """`[:stop]`, which may only take padding off."""
    shorter = along_of(stop)
    if not (isinstance(axis, Along) and shorter and shorter.unit == axis.unit and axis.span % shorter.span == 0):
        raise FormulaError(
            f"of a computed value a slice can only cut off the padding, as [:hi - lo] does; "
            f"this axis has {index_of(axis.size)} entries"
        )
    return shorter


def along_of(length: Node) -> Along | None:
    """The axis that has this length for every group."""
    index = index_of(length)
    for term, factor in index.terms:
        span = 1 if isinstance(term, Node) else term.divisor
        if factor > 0 and span % factor == 0 and index_of((axis := Along(span // factor, span)).size) == index:
            return axis if span <= MAX_SPAN else None
    return None


def product(sizes: Sequence[Node]) -> Node:
    return reduce(lambda a, b: _apply("multiply", a, b), sizes) if sizes else host.literal(1)


def period(layouts: Sequence[Layout]) -> int:
    """The fewest rows that are whole blocks of all."""
    return math.lcm(*(layout.span for layout in layouts))


def _joined(axes: Sequence[Axis]) -> Axis | None:
    whole = axes[0]
    for axis in axes[1:]:
        if isinstance(whole, Across) or not isinstance(axis, Within) or axis.unit * axis.count != whole.unit:
            return None
        whole = (
            Along(axis.unit, whole.span) if isinstance(whole, Along) else Within(axis.unit, whole.count * axis.count)
        )
    return whole


def _apply(name: str, *args: Node) -> Node:
    return host.apply(FUNCTIONS[name], list(args))
