"""Reads `for i in range(n)`. A tensor from before the loop that the body assigns is a state of the loop."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field

from opgen.dtypes import DType
from opgen.formula import guards, host, ops, shapes
from opgen.formula.analysis import Statement
from opgen.formula.graph import Host, Node, walk
from opgen.formula.group_loops import Bounds, LoopReader, is_over_range
from opgen.formula.groups import GROUP, is_of_group
from opgen.formula.host import ONE, ZERO, FormulaError, call, describe
from opgen.formula.host_checks import HostChecks
from opgen.formula.numbers import Numbers, cast
from opgen.formula.ranges import can_overflow, range_of
from opgen.formula.reader import Reported
from opgen.formula.rounds import Rounds, free_rounds
from opgen.formula.scope import Scope
from opgen.formula.statements import assigned_names, renamed_in
from opgen.formula.syntax import Source
from opgen.spec.problems import Problem

MOST_ROUNDS = DType.INT32.limits[1]
_TOO_MANY = f"a loop has at most {MOST_ROUNDS} rounds"
_JOINS = {"all_reduce": "all_reduce", "join": "a stack or a concatenation of a list"}


@dataclass
class _Loop:
    """One that is being read."""

    rounds: Rounds
    assigned: Mapping[str, ast.Name]
    states: dict[str, Node] = field(default_factory=dict)
    windows: dict[tuple[str, Bounds], Node] = field(default_factory=dict)  # the states of a group's own slices


class RangeReader(LoopReader):
    """Reads a formula's lines, among them loops of both kinds."""

    def __init__(self, source: Source, scope: Scope, numbers: Numbers, problems: list[Problem]) -> None:
        super().__init__(source, scope, numbers, problems)
        self._open: list[_Loop] = []
        self._blanks: Mapping[str, Node] = {}
        self._differs_by: tuple[Node, ...] = ()  # each group has states of its own

    def loop(self, tree: ast.For, blanks: Mapping[str, Node], checks: HostChecks) -> list[Statement]:
        self._blanks, self._differs_by = blanks, () if is_over_range(tree) else (GROUP,)
        return self._inner_loop(tree) if is_over_range(tree) else super().loop(tree, blanks, checks)

    def _inner_loop(self, tree: ast.For) -> list[Statement]:
        if not is_over_range(tree):
            return super()._inner_loop(tree)
        rounds, variable = self._header(tree)
        loop, values = _Loop(rounds, assigned_names(tree.body)), self.scope.values
        names = [name for name in loop.assigned if name != rounds.name and not self._is_shared(name)]
        faults = self._begin(loop, names, renamed_in(tree.body))
        values[rounds.name] = variable
        self._reveal([rounds.name])
        self._open.append(loop)
        body = [each for line in tree.body for each in self._line(line)]
        self._open.pop()
        self._check_joins(rounds, body)
        results = self._end(loop, body, faults)
        for name in (name for name in (*names, rounds.name) if name not in results):
            if last := values.get(name):
                local = f"'{name}' belongs to one round; to keep it, make it a tensor before the loop"
                self._hidden[name] = last, faults.get(name, local)
        self.scope.storage.forget(names)
        self.scope.has_guards = True
        header = f"for {rounds.name} in {self.source.excerpt(tree.iter)}: ..."
        for value in (*loop.states.values(), *results.values()):
            self.note(tree.iter, value)
        first = [Statement(header, name, state) for name, state in loop.states.items()]
        return [*first, *body, *(Statement(header, name, value) for name, value in results.items())]

    def _header(self, tree: ast.For) -> tuple[Rounds, Node]:
        """The loop, and the value of its variable."""
        assert isinstance(tree.iter, ast.Call)
        if not isinstance(tree.target, ast.Name):
            self.fail(tree.target, "range gives one value in each round, as in for i in range(n)")
        if tree.orelse:
            self.fail(tree.orelse[0], "a loop has no 'else'")
        if tree.iter.keywords or not 1 <= len(tree.iter.args) <= 3:
            self.fail(tree.iter, "range takes a stop, or a start, a stop and perhaps a step")
        bounds = self.read_all(tree.iter.args)
        for own, bound in zip(tree.iter.args, bounds, strict=True):
            if bound.type is not Host.INT:
                hint = "; for lengths on the device, loop over groups" if isinstance(bound.type, DType) else ""
                self.fail(own, f"range takes integers that the host knows, not {describe(bound)}{hint}")
        start, stop, step = (ZERO, *bounds, ONE) if len(bounds) == 1 else (*bounds, ONE)[:3]
        try:
            rounds = Rounds(tree.target.id, _count(start, stop, step), self.source.place(tree.iter).offset)
        except FormulaError as error:
            self.fail(tree.iter, str(error))
        steps = rounds.index if step is ONE else call("multiply", rounds.index, step)
        return rounds, steps if start is ZERO else call("add", start, steps)

    def _begin(self, loop: _Loop, names: list[str], renamed: set[str]) -> dict[str, str]:
        """Returns, for each name whose value cannot pass through the loop, the reason."""
        values, faults = self.scope.values, {}
        for name in names:
            before = values.get(name, self._blanks.get(name))
            if before is None or self._is_hidden(name):
                continue
            if isinstance(before.type, DType):
                initial = cast(before, before.type.widened) if name in renamed else before
                values[name] = loop.states[name] = loop.rounds.state(name, initial, *self._differs_by)
            else:
                faults[name] = (
                    f"'{name}' is {describe(before)}, and only a tensor can pass from one round to the next; "
                    f"begin with zeros(shape) or full(shape, value), or compute it from {loop.rounds.name}"
                )
                self._hidden[name] = before, faults[name]
        self.scope.storage.forget(names)
        return faults

    def _end(self, loop: _Loop, body: list[Statement], faults: dict[str, str]) -> dict[str, Node]:
        """Gives the states' names their results, and returns those."""
        values, following = self.scope.values, dict[Node, Node]()
        read = set(walk(each.value for each in body))
        for name, state in loop.states.items():
            if (last := values[name]) is None:
                continue
            try:
                following[state] = self._following(name, state, last)
            except FormulaError as error:
                faults[name] = str(error)
                if state in read:
                    self.problems.append(Problem(self.source.place(loop.assigned[name]), str(error)))
        for (name, bounds), state in loop.windows.items():
            following[state] = self._shared[name].stored[bounds]
        if any(state in read and state not in following for state in loop.states.values()):
            raise Reported
        results = loop.rounds.results(following)
        for (name, bounds), state in loop.windows.items():
            shared = self._shared[name]
            shared.stored[bounds] = results[state]
            if results[state] is shared.window(bounds):
                del shared.stored[bounds]
        named = {name: results[state] for name, state in loop.states.items() if state in results}
        values.update(named)
        return named

    def _following(self, name: str, state: Node, last: Node) -> Node:
        if self._is_hidden(name):
            raise FormulaError(self._hidden[name][1])
        if isinstance(last.type, DType) and last.type.widened is state.type:
            last = cast(last, state.dtype)
        if last.type is not state.type:
            raise FormulaError(
                f"'{name}' is {describe(state)} before the loop, but {describe(last)} after a round; "
                "cast one of the two, since it must keep its type"
            )
        if self.scope.lists.counts(last) and not self.scope.lists.counts(state):
            raise FormulaError(f"'{name}' is one tensor before the loop, but a list after a round; begin with a list")
        before, after = map(shapes.shape_of, (state, last))
        message = f"'{name}' must have the same shape after each round as before the loop"
        return last if before is after else guards.given(last, host.equality(after, before), message)

    def _held(self, name: str, bounds: Bounds) -> Node:
        """A slice becomes a state when a loop first touches it."""
        for loop in self._open:
            if name in loop.assigned and (name, bounds) not in loop.windows:
                state = loop.rounds.state(name, super()._held(name, bounds), GROUP)
                self._shared[name].stored[bounds] = loop.windows[name, bounds] = state
        return super()._held(name, bounds)

    def _check_joins(self, rounds: Rounds, body: list[Statement]) -> None:
        for value in walk((each.value for each in body), stop=lambda value: rounds not in free_rounds(value)):
            if value.op in _JOINS and free_rounds(value)[-1:] == (rounds,):
                message = f"{_JOINS[value.op]} cannot depend on a round; use it before or after the loop"
                self.problems.append(Problem(self.places[value], message))


def _count(start: Node, stop: Node, step: Node) -> Node:
    step = guards.given(step, call("not_equal", step, 0), "the step of range cannot be 0")
    count = span = _difference(stop, start) if step is ONE else _difference(start, stop)
    if step is not ONE and step is not host.literal(-1):
        count = call("negative", call("floor_divide", span, step))
    if is_of_group(count) or range_of(count)[1] <= MOST_ROUNDS:  # a group's rounds are no more than a tensor's rows
        return count
    return guards.given(count, call("less_equal", count, MOST_ROUNDS), _TOO_MANY)


def _difference(a: Node, b: Node) -> Node:
    difference = a if b is ZERO else call("subtract", a, b)
    if b is ZERO or is_of_group(difference) or not can_overflow(difference):
        return difference
    fits = host.negation(ops.make("overflows", a, b, value="subtract"))
    return guards.given(difference, fits, "the ends of a range are too far apart for 64 bits")
