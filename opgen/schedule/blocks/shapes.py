"""Tells which shapes are stacks of lines, and which views leave the lines as they are."""

import math
from dataclasses import dataclass

from opgen.formula.graph import Node
from opgen.plan.indices import index_of
from opgen.plan.model import IndexStep
from opgen.plan.sizes import ONE, ZERO, Dims, Sizes, is_size
from opgen.plan.windows import length_of


class NoMatch(Exception):
    """The plan is not one for the blocks strategy."""


def require(condition: object) -> None:
    if not condition:
        raise NoMatch


@dataclass(frozen=True)
class Height:
    """A line for each `unit` rows of the group, once that is padded to a multiple of `span` rows."""

    unit: int = 0  # 0 if there is one line for all rows
    span: int = 1


class LineShapes:
    """Axes of size 1 aside, such a shape is a group's rows or blocks, the places within those, and the columns."""

    def __init__(self, sizes: Sizes, columns: Dims) -> None:
        self._sizes, self.columns = sizes, _without_ones(columns)

    def height(self, shape: Node) -> Height:
        rows = self._rows(shape)
        if not rows:
            return Height()
        require(all(map(is_size, rows)) and all(size.op == "const" and size.value > 0 for size in rows[1:]))
        length, inner = length_of(index_of(rows[0])), math.prod(size.value for size in rows[1:])
        if length is None or length.unit % inner:
            raise NoMatch
        return Height(length.unit // inner, length.span)

    def has_rows(self, shape: Node) -> bool:
        return bool(self._rows(shape))

    def require_repetition(self, source: Node, target: Node) -> None:
        """A broadcast that repeats each line some times in a row."""
        before, after = self._sizes.dims(source), self._sizes.dims(target)
        padded = ((ONE,) * len(after) + before)[len(before) :]
        kept = [own is size for own, size in zip(padded, after, strict=True) if size is not ONE]
        own, rows = self._rows(source), self._rows(target)
        require(own == rows[: len(own)] and kept == [at < len(own) or at >= len(rows) for at in range(len(kept))])

    def require_same_lines(self, source: Node, step: IndexStep, *, has_one_line: bool) -> None:
        """It may repeat them, or leave out some at the end."""
        rows = self._rows(source)
        if step.op == "broadcast_to":
            self.require_repetition(source, step.shape)
        elif step.op == "slice":
            is_on_rows = step.args[0] is ZERO and rows[:1] == self._sizes.dims(source)[:1]
            require(is_on_rows and (has_one_line or (step.args[1], step.args[3]) == (ZERO, ONE)))
        else:
            require(step.op == "reshape")
        if has_one_line:
            self._rows(step.shape)
        elif step.op != "broadcast_to":
            before, after = self.height(source), self.height(step.shape)
            require(before.unit == after.unit and before.span % after.span == 0)

    def interleaved(self, source: Node, transposition: IndexStep) -> int:
        """For one that moves the innermost axis of the rows behind the columns, the size of that axis."""
        dims, rows, axes = self._sizes.dims(source), self._rows(source), self._sizes.dims(transposition.args[0])
        require(len(rows) > 1 and len(axes) == len(dims) and all(axis.op == "const" for axis in axes))
        wide = [at for at, size in enumerate(dims) if size is not ONE]
        moved = wide.pop(len(rows) - 1)
        require([axis.value % len(dims) for axis in axes if dims[axis.value] is not ONE] == [*wide, moved])
        require(self.columns and dims[moved].op == "const")
        return int(dims[moved].value)

    def _rows(self, shape: Node) -> Dims:
        dims = _without_ones(self._sizes.dims(shape))
        count = len(dims) - len(self.columns)
        require(count >= 0 and dims[count:] == self.columns)
        return dims[:count]


def _without_ones(dims: Dims) -> Dims:
    return tuple(size for size in dims if size is not ONE)
