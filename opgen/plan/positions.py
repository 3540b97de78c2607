"""Views that only move from one round, member or group to the next, so that one tiling serves them all."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from opgen.formula import host, sequences
from opgen.formula.graph import Node
from opgen.formula.groups import is_of_group
from opgen.formula.ranges import range_of
from opgen.formula.rounds import is_of_round
from opgen.plan.indices import index_of
from opgen.plan.model import Access, IndexStep, varying
from opgen.plan.sizes import FAR, ONE, ZERO, Sizes, is_size, spelled

AT = "at"


class Changes(Exception):
    """More than its place changes."""


@dataclass(frozen=True)
class Moving:
    """Each step `at` of the access has an axis, on which the view stands at a position."""

    access: Access
    positions: tuple[Node, ...]  # none is negative


class Positions:
    def __init__(self, sizes: Sizes, variables: Collection[Node]) -> None:
        """`variables` are those of the outer axis, if there is one."""
        self._sizes, self._variables = sizes, variables

    def varies(self, value: Node) -> bool:
        return is_of_round(value) or bool(varying([value], self._variables))

    def steady(self, value: Node) -> Node:
        """A spelling that is the same for all iterations. Raises `Changes`."""
        if self.varies(value) and self.varies(value := spelled(self._sizes.normal(value))):
            raise Changes
        return value

    def moving(self, access: Access) -> Moving:
        """Raises `Changes`."""
        steps, positions, shape, pending = list[IndexStep](), list[Node](), access.buffer.shape, list(access.steps)
        while pending:
            step = pending.pop(0)
            if step.op != "slice" or not any(map(self.varies, step.args[1:])):
                steps.append(replace(step, args=tuple(map(self.steady, step.args))))
            else:
                axis = self.steady(step.args[0])
                inner = next(iter(pending), None)
                if step.args[-1] is FAR:
                    positions.append(self._position(step, shape))
                elif inner and inner.op == "slice" and inner.args[0] is axis and inner.args[-1] is FAR:
                    positions.append(host.call("add", self._start(step), self._position(inner, step.shape)))
                    step = pending.pop(0)
                elif self._sizes.normal(host.item(step.shape, axis)) is ONE:
                    positions.append(self._start(step))
                else:
                    raise Changes
                steps.append(IndexStep(AT, (axis,), step.shape))
            shape = step.shape
        buffer = replace(access.buffer, shape=self._whole(access.buffer.shape, steps))
        return Moving(Access(buffer, tuple(steps)), tuple(spelled(self._sizes.normal(each)) for each in positions))

    def _whole(self, shape: Node, steps: list[IndexStep]) -> Node:
        """No stride depends on the size of the first axis, so any will do if a position takes its place."""
        dims = self._sizes.dims(shape)
        if self.varies(shape) and steps and (steps[0].op, steps[0].args) == (AT, (ZERO,)) and dims and is_size(dims[0]):
            rest = [host.sequence([each]) if is_size(each) else each for each in map(spelled, dims[1:])]
            shape = sequences.chained([host.sequence([host.literal(2)]), *rest])
        return self.steady(shape)

    def _position(self, step: IndexStep, shape: Node) -> Node:
        axis, position = step.args[:2]
        if self._is_natural(position):
            return position
        wrapped = host.call("add", position, host.item(shape, axis))
        return host.choice(host.call("less", position, 0), wrapped, position)

    def _start(self, step: IndexStep) -> Node:
        """Of a slice that is seen to lie inside its axis."""
        axis, start, stop, stride = step.args
        length, first, end = (index_of(self._sizes.normal(each)) for each in (host.item(step.shape, axis), start, stop))
        if stride is not ONE or length != end - first or not self._is_natural(start):
            raise Changes
        return start

    def _is_natural(self, value: Node) -> bool:
        own = self._sizes.normal(value)
        return range_of(own)[0] >= 0 or (is_of_group(value) and self._sizes.comparer.is_natural(index_of(own)))
