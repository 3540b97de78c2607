"""Runs the lines of a formula for one call: assignments, stores and the loop over groups."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from opgen.verify.golden.lists import Members, as_list
from opgen.verify.golden.numbers import cast, stored_half
from opgen.verify.golden.reducing import EXTREMES, extreme_or_identity
from opgen.verify.golden.steps import InvalidCall, Known, Line, Step, Value, as_tensor
from opgen.verify.golden.stores import store
from opgen.verify.golden.tracing import Tracer

Group = tuple[int, int, int]
"""Its number, its first row and its end."""

_Attempt = tuple[Value | Members, InvalidCall | None]
_STORED = "<stored>"  # no formula can have this name


class _Store(ast.Subscript):
    """The value that a name has once `_STORED` is assigned to this part of it."""


@lru_cache(maxsize=256)
def _parse_statements(text: str) -> list[ast.stmt]:
    return ast.parse(text.strip()).body


@lru_cache(maxsize=256)
def _has_stores(text: str) -> bool:
    nodes = (node for statement in _parse_statements(text) for node in ast.walk(statement))
    return any(isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) for node in nodes)


class Runner(Tracer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.lines: list[Line] = []
        self._has_stores = False
        self._group: Group | None = None  # under way
        self._of_group: set[str] = set()  # the names that the loop under way assigns whole

    def assign_all(self, formula: str, groups: Sequence[Group] = ()) -> None:
        self.branches.clear()
        self._has_stores = _has_stores(formula)
        self._run(_parse_statements(formula), groups)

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

    def _assign(self, target: ast.expr, result: _Attempt) -> None:
        name, (value, fault) = ast.unparse(target), result
        members = (as_list(value) or Members((value,))).values if fault is None else ()  # type: ignore[arg-type]
        self.lines += [Line(target.lineno, name, member) for member in members]
        if isinstance(target, ast.Subscript):
            self._store(target, result)
        else:
            self.names[name], self.faults[name] = result
            if self._group:
                self._of_group.add(name)

    def _store(self, target: ast.Subscript, stored: _Attempt) -> None:
        name = ast.unparse(target.value)
        self.names[_STORED], self.faults[_STORED] = stored
        value, fault = self._attempt(ast.copy_location(_Store(target.value, target.slice), target))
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
        if not isinstance(expression, _Store):
            return super().value(expression)
        target, place = as_tensor(self.operand(expression.value)), self.place(expression.slice)
        return store(self.numbers, target, place, self.operand(ast.Name(_STORED)))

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
