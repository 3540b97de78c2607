"""Runs the lines of a formula for one call: assignments, stores and loops."""

import ast
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from opgen.verify.golden.calls import range_bounds
from opgen.verify.golden.indexing import COMBINED_BY, put_along_axis, scattered
from opgen.verify.golden.lists import Members, as_list
from opgen.verify.golden.numbers import cast, stored_half
from opgen.verify.golden.reducing import EXTREMES, extreme_or_identity
from opgen.verify.golden.rounds import body_of, has_stores, owner_of, parse_statements
from opgen.verify.golden.steps import (
    LONGEST_COUNT,
    InvalidCall,
    Known,
    Line,
    Shape,
    Step,
    Value,
    as_tensor,
    next_serial,
)
from opgen.verify.golden.stores import store
from opgen.verify.golden.tracing import Tracer

Group = tuple[int, int, int]
"""Its number, its first row and its end."""

_Attempt = tuple[Value | Members, InvalidCall | None]
_STORED = "<stored>"  # no formula can have this name


class _Store(ast.Subscript):
    """The value that a name has once `_STORED` is assigned to this part of it."""


class _Update(ast.Call):
    """The value that the first argument has after this statement."""


class Runner(Tracer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.lines: list[Line] = []
        self.rounds: list[int] = []  # of each loop over a range, each time that it runs
        self.looped: list[range] = []  # the serials of the steps that each outermost such loop made
        self.most_rounds = math.inf  # beyond so many in all, a loop runs only its first and last
        self._has_stores = False
        self._stands_for = 1  # rounds, for each that is run
        self._group: Group | None = None  # under way
        self._of_group: set[str] = set()  # the names that the loop under way assigns whole
        self._read_again: frozenset[str] = frozenset()  # by the loops over ranges that are under way

    def assign_all(self, formula: str, groups: Sequence[Group] = ()) -> None:
        self.branches.clear()
        self._has_stores = has_stores(formula)
        self._run(parse_statements(formula), groups)

    def _run(self, statements: list[ast.stmt], groups: Sequence[Group]) -> None:
        for statement in statements:
            match statement:
                case ast.For(ast.Tuple(variables), _, body):
                    for self._group in groups:
                        for variable, number in zip(variables, self._group, strict=True):
                            self.learn(ast.unparse(variable), number)
                        self._run(body, ())
                    self._group, self._of_group = None, set()
                    continue
                case ast.For():
                    first = next_serial()
                    self._loop(statement)
                    self.looped = [*(each for each in self.looped if each.start < first), range(first, next_serial())]
                    continue
                case ast.Expr(ast.Call(function, [first, *_] as args, keywords)):
                    update = self._attempt(ast.copy_location(_Update(function, args, keywords), statement))
                    if isinstance(first, ast.Subscript):
                        self._store(first, update)
                    else:
                        self._change(ast.unparse(first), update)
                    continue
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(items)):
                    results = [self._attempt(item) for item in items]
                case ast.Assign([ast.Tuple(targets)], expression):
                    results = _unpacked(*self._attempt(expression), len(targets))
                case ast.Assign(targets, expression):
                    results = [self._attempt(expression)] * len(targets)
                case ast.AugAssign(target, op, expression):
                    combined = ast.copy_location(ast.BinOp(target, op, expression), statement)
                    targets, results = [target], [self._attempt(combined)]
                case _:
                    raise NotImplementedError(f"the golden cannot evaluate '{ast.unparse(statement)}'")
            for place, result in zip(targets, results, strict=True):
                self._assign(place, result)

    def _loop(self, loop: ast.For) -> None:
        """Members whose ranges differ each run the loop by themselves."""
        found = self._cursor.over_members(lambda: self._range(loop.iter))
        ranges = [each.value for each in (found.values if isinstance(found, Members) else (found,))]
        if len(set(ranges)) == 1:
            self._repeat(loop, ranges[0])
            return
        names, faults, ends = self.names, self.faults, []
        for index, numbers in enumerate(ranges):
            self.names, self.faults = dict(names), dict(faults)
            with self._cursor.only(index, len(ranges)):
                self._repeat(loop, numbers)
                changed = [name for name in body_of(loop).changed if name in names]
                ends.append([self._attempt(ast.Name(name)) for name in changed])
        self.names, self.faults = names, faults
        for name, column in zip(changed, zip(*ends, strict=True), strict=True):
            names[name] = Members(tuple(value for value, _ in column))
            faults[name] = next((fault for _, fault in column if fault), None)

    def _repeat(self, loop: ast.For, every: range) -> None:
        """A name that has a tensor before the loop, and is assigned whole in it, is its state."""
        body, variable, outer = body_of(loop), ast.unparse(loop.target), self._read_again
        own = [name for name in (variable, *body.assigned) if name not in self.names]
        state = {name: _widened(self._attempt(ast.Name(name))[0]) for name in body.assigned if name in self.names}
        self.names |= state
        first = {name: _shapes(value) for name, value in state.items() if not self.faults.get(name)}
        self._read_again = outer | body.read
        numbers, stood_for = self._rounds(every), self._stands_for
        self._stands_for = self.rounds[-1] // max(len(numbers), 1)
        for number in numbers:
            self.learn(variable, number)
            self._run(loop.body, ())
            for name in state:
                self.names[name] = _each(_carried, _widened(self.names[name]))
                if not self.faults.get(name) and first.get(name, shapes := _shapes(self.names[name])) != shapes:
                    self.faults[name] = InvalidCall("shape", f"'{name}' changes its shape from round to round")
        self._read_again, self._stands_for = outer, stood_for
        for name in own:
            self.names.pop(name, None)

    def _range(self, call: ast.expr) -> Known:
        assert isinstance(call, ast.Call)
        named = {str(keyword.arg): self.known(keyword.value) for keyword in call.keywords}
        start, stop, step = range_bounds(*map(self.known, call.args), **named)
        if step == 0 or range(start, stop, step)[LONGEST_COUNT:]:
            raise InvalidCall("number", f"range({start}, {stop}, {step}) has no length below 2^31")
        return Known(range(start, stop, step), constant=False)

    def _rounds(self, numbers: range) -> Sequence[int]:
        self.rounds.append(len(numbers) * self._stands_for)
        return numbers if len(numbers) <= 2 or sum(self.rounds) <= self.most_rounds else (numbers[0], numbers[-1])

    def _assign(self, target: ast.expr, result: _Attempt) -> None:
        name, (value, fault) = _text(target), result
        members = (as_list(value) or Members((value,))).values if fault is None else ()  # type: ignore[arg-type]
        self.lines += [Line(target.lineno, name, member) for member in members]
        if isinstance(target, ast.Subscript):
            self._store(target, result)
        else:
            self.names[name], self.faults[name] = result
            if self._group:
                self._of_group.add(name)

    def _store(self, target: ast.Subscript, stored: _Attempt) -> None:
        self.names[_STORED], self.faults[_STORED] = stored
        self._change(owner_of(target).id, self._attempt(ast.copy_location(_Store(target.value, target.slice), target)))

    def _change(self, name: str, changed: _Attempt) -> None:
        value, fault = changed
        # What has no elements may have no value either, as a reshape with -1. No call is refused for its groups' sizes.
        is_empty = isinstance(before := self.names.get(name), Step) and 0 in before.shape
        if not (fault and self._group and name not in self._of_group and (is_empty or self._is_in_empty_group)):
            self.names[name], self.faults[name] = value, fault

    @property
    def _is_in_empty_group(self) -> bool:
        return self._group is not None and self._group[1] == self._group[2]

    def _attempt(self, expression: ast.expr) -> _Attempt:
        """What is wrong with a line makes the call invalid only if its value is read."""
        try:
            return self.whole(expression), None
        except InvalidCall as fault:
            with self.for_types_only():
                return self.whole(expression), fault

    def value(self, expression: ast.expr) -> Value:
        if isinstance(expression, _Store):
            target, place = as_tensor(self.operand(expression.value)), self.place(expression.slice)
            return store(self.numbers, target, place, self._for(expression, self.operand(ast.Name(_STORED))))
        if not isinstance(expression, _Update):
            return super().value(expression)
        first, *rest = expression.args
        target = as_tensor(self.operand(first))
        if isinstance(expression.func, ast.Attribute):
            combine = COMBINED_BY[ast.unparse(expression.func.value)]
            result = scattered(self.numbers, target, self.place(rest[0]), self.operand(rest[1]), combine)
        else:
            put: Callable[..., Step] = put_along_axis
            result = put(self.numbers, target, *map(self.operand, rest), **self.named(expression.keywords))
        return self._for(first, result)

    def _for(self, part: ast.expr, value: Value) -> Value:
        """What a loop stores in a part of a tensor is state too, if it reads that tensor."""
        return _carried(value) if owner_of(part).id in self._read_again else value

    def branch(self, taken: Value, other: Value) -> Value:
        """An `if` widens narrow floats, as `where` does. Only a store can tell; otherwise they keep their bits."""
        value = super().branch(taken, other)
        if self._has_stores and isinstance(value, Step) and value.dtype.widened is not value.dtype:
            return replace(cast(value, value.dtype.widened), keeps=stored_half(value))
        return value

    def function(self, name: str) -> Callable[..., Value]:
        if name in EXTREMES and self._is_in_empty_group:
            return partial(extreme_or_identity, name, self.numbers)
        return super().function(name)


@lru_cache(maxsize=1024)
def _text(target: ast.expr) -> str:
    return ast.unparse(target)


def _each(function: Callable[[Value], Value], value: Value | Members) -> Value | Members:
    members = as_list(value) or value
    if not isinstance(members, Members):
        return function(members)
    changed = tuple(map(function, members.values))
    return replace(value, value=changed) if isinstance(value, Known) else Members(changed)


def _widened(state: Value | Members) -> Value | Members:
    def widen(value: Value) -> Value:
        if not isinstance(value, Step):
            return value
        wide = cast(value, value.dtype.widened)
        return replace(wide, keeps=None, from_host=False) if wide.keeps or wide.from_host else wide

    return _each(widen, state)


def _carried(value: Value) -> Value:
    return Step("carry", (value,), value.dtype, value.shape, keeps=value.keeps) if isinstance(value, Step) else value


def _shapes(value: Value | Members) -> list[Shape]:
    members = as_list(value)
    return [each.shape for each in (members.values if members else [value]) if isinstance(each, Step)]


def _unpacked(whole: Value | Members, fault: InvalidCall | None, count: int) -> list[_Attempt]:
    rows = [each.value for each in (whole.values if isinstance(whole, Members) else (whole,))]
    if fault is None and any(len(row) != count for row in rows):
        fault = InvalidCall("shape", f"{len(rows[0])} pieces are given {count} names")
    columns = [tuple(_piece(row, index) for row in rows) for index in range(count)]
    return [(Members(column) if isinstance(whole, Members) else column[0], fault) for column in columns]


def _piece(row: Sequence[Any], index: int) -> Value:
    """Of a row that is too short, any piece gives the type."""
    item = row[index % len(row)] if row else 1
    return item if isinstance(item, Step) else Known(item, constant=False)
