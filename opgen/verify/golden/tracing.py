"""Walks Python's own syntax tree of a formula or a condition for one call.

What the host knows is computed on the spot. Work on tensors becomes steps. The spec has passed the generator's checks,
so the only errors here are those of the call.
"""

import ast
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.verify.golden.groups import Slices
from opgen.verify.golden.lists import Cursor, Members, as_list
from opgen.verify.golden.numbers import Numbers, cast
from opgen.verify.golden.steps import InvalidCall, Known, Line, Step, Value
from opgen.verify.golden.structure import REDUCTIONS, Structure

Branch = tuple[int, int, bool]
"""The line and column of an `if`'s condition, and whether it held."""

_Attempt = tuple[Value | Members, InvalidCall | None]

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "power",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.LShift: "left_shift",
    ast.RShift: "right_shift",
    ast.USub: "negative",
    ast.Invert: "invert",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
}
_VIEWS = ("split", "unstack", "reshape", "transpose", "concatenate", "stack", "strided_slice", "blocks")
_TAKE_LISTS = ("len", "stack", "concatenate")
_LONGEST_RANGE = 64
_CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan} | DTYPE_NAMES


def _view(_: Numbers, value: Step, dtype: Known) -> Value:
    return Step("view", (cast(value, value.dtype.widened),), dtype.value, value.shape, from_host=value.from_host)


def _cast(_: Numbers, value: Value, dtype: Known) -> Value:
    result = cast(value, dtype.value)
    return replace(result, keeps=None) if result.keeps else result


def _clip(numbers: Numbers, value: Value, least: Value, greatest: Value) -> Value:
    return numbers.apply("minimum", (numbers.apply("maximum", (value, least)), greatest))


def _bounds(start: Known, stop: Known | None = None, step: Known | None = None) -> tuple[int, int, int]:
    return (start.value if stop else 0), (stop or start).value, step.value if step else 1


def _range(numbers: Numbers, *args: Known, **named: Known) -> Value:
    first, last, stride = _bounds(*args, **named)
    items = tuple(range(first, last, stride)[: _LONGEST_RANGE + 1]) if stride else ()
    if (stride == 0 or len(items) > _LONGEST_RANGE) and not numbers.types_only:
        raise InvalidCall("number", f"range({first}, {last}, {stride}) is no list of up to {_LONGEST_RANGE} items")
    return Known(items, constant=False)


def _length(numbers: Numbers, value: Value) -> Value:
    if isinstance(value, Step) and not value.shape and not numbers.types_only:
        raise InvalidCall("shape", "a tensor of rank 0 has no len")
    return Known(len(value.value) if isinstance(value, Known) else (*value.shape, 1)[0], constant=False)


FORMS: dict[str, Callable[..., Value]] = {
    "where": Numbers.where,
    "clip": _clip,
    "cast": _cast,
    "view": _view,
    "len": _length,
    "range": _range,
    "all_reduce": lambda _, value: Step("all_reduce", (cast(value, DType.FLOAT32),), DType.FLOAT32, value.shape),
}
"""The calls that are not rows of `FUNCTIONS`. Each takes the number rules, then the call's arguments and keywords."""


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> ast.expr:
    return ast.parse(f"({text}\n)", mode="eval").body


@lru_cache(maxsize=256)
def _parse_statements(text: str) -> list[ast.stmt]:
    return ast.parse(text.strip()).body


class Tracer:
    def __init__(self, numbers: Numbers, names: Mapping[str, Value | Members], absent: Mapping[str, Step]) -> None:
        self._numbers = {False: numbers, True: replace(numbers, types_only=True)}
        self.names = dict(names)
        self._absent = absent
        self._faults: dict[str, InvalidCall | None] = {}
        self._derived: dict[str, tuple[str, bool]] = {}
        self._derived_values: dict[tuple[str, bool], Known] = {}
        self._types_only = False
        self._cursor = Cursor()
        self.branches: set[Branch] = set()
        self.lines: list[Line] = []
        self.groups: list[tuple[int, int, int]] = []  # what the formula's loop runs over
        self.slices: defaultdict[str, Slices] = defaultdict(Slices)

    @property
    def numbers(self) -> Numbers:
        return self._numbers[self._types_only]

    def learn(self, name: str, value: object) -> None:
        """Names a host value that depends on the call."""
        self.names[name] = Known(value, constant=False)

    def derive(self, name: str, expression: str, *, is_float: bool) -> None:
        """Names a derived attr, which is worked out when first read: patterns may read it and bind its dims."""
        self._derived[name] = expression, is_float

    def has(self, name: str) -> bool:
        return name in self.names or name in self._derived

    def holds(self, condition: str) -> bool:
        """A condition that reads the members of a list must hold for each."""
        found = self.whole(parse_expression(condition))
        answers = found.values if isinstance(found, Members) else (found,)
        return all(isinstance(answer, Known) and answer.value for answer in answers)

    def whole(self, expression: ast.expr) -> Value | Members:
        return self._cursor.over_members(lambda: self.value(expression))

    def assign_all(self, formula: str) -> None:
        self.branches.clear()
        self._run(_parse_statements(formula))

    def _run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.For(ast.Tuple(variables), _, body):
                    for group in self.groups:
                        for variable, number in zip(variables, group, strict=True):
                            self.learn(ast.unparse(variable), number)
                        self._run(body)
                    continue
                case ast.Assign([ast.Subscript(ast.Name(output), place)], expression):
                    first = self._index(place.elts[0] if isinstance(place, ast.Tuple) else place)
                    self.slices[output].pieces.append((first, self.value(expression)))
                    continue
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(items)):
                    results = [self._attempt(item) for item in items]
                case ast.Assign([ast.Tuple(targets)], expression):
                    whole, fault = self._attempt(expression)
                    results = self._unpacked(whole, fault, len(targets))
                case ast.Assign(targets, expression):
                    results = [self._attempt(expression)] * len(targets)
                case ast.AugAssign(target, op, expression):
                    targets, results = [target], [self._attempt(ast.BinOp(target, op, expression))]
                case _:
                    raise NotImplementedError(f"the golden cannot evaluate '{ast.unparse(statement)}'")
            for name, result in zip(map(ast.unparse, targets), results, strict=True):
                self.names[name], self._faults[name] = value, fault = result
                members = (as_list(value) or Members((value,))).values if fault is None else ()  # type: ignore[arg-type]
                self.lines += [Line(statement.lineno, name, member) for member in members]

    def _unpacked(self, whole: Value | Members, fault: InvalidCall | None, count: int) -> list[_Attempt]:
        rows = [each.value for each in (whole.values if isinstance(whole, Members) else (whole,))]
        if fault is None and any(len(row) != count for row in rows):
            fault = InvalidCall("shape", f"{len(rows[0])} pieces are given {count} names")
        columns = [tuple(row[index % len(row)] for row in rows) for index in range(count)]
        return [(Members(column) if isinstance(whole, Members) else column[0], fault) for column in columns]

    def _attempt(self, expression: ast.expr) -> _Attempt:
        """What is wrong with a line makes the call invalid only if its value is read."""
        try:
            return self.whole(expression), None
        except InvalidCall as fault:
            with self._for_types_only():
                return self.whole(expression), fault

    def known(self, expression: ast.expr) -> Known:
        value = self.value(expression)
        assert isinstance(value, Known), f"the host does not know '{ast.unparse(expression)}'"
        return value

    def value(self, expression: ast.expr) -> Value:
        match expression:
            case ast.Constant(constant):
                return Known(constant)
            case ast.Name(name):
                return self.look_up(name)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return self._listed(items)
            case ast.UnaryOp(ast.Not(), operand):
                condition = self.known(operand)
                return Known(not condition.value, condition.constant)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.value(operand)
            case ast.UnaryOp(op, operand):
                return self.numbers.apply(_OPERATORS[type(op)], [self._operand(operand)])
            case ast.BinOp(left, op, right):
                return self.numbers.apply(_OPERATORS[type(op)], [self._operand(left), self._operand(right)])
            case ast.BoolOp(op, operands):
                return self._short_circuit(
                    [partial(self.value, each) for each in operands], stop_at=isinstance(op, ast.Or)
                )
            case ast.Compare(left, [op], [right]):
                return self._compare(left, op, right, self._operand)
            case ast.Compare(left, ops, rights):
                links = zip([left, *rights], ops, rights, strict=False)
                once = cache(self._operand)  # which two links share
                return self._short_circuit([partial(self._compare, *link, once) for link in links], stop_at=False)
            case ast.IfExp():
                return self._choose(expression)
            case ast.Attribute(owner, "shape" | "ndim" | "size" as attribute):
                tensor = self._operand(owner)
                shape = tensor.shape if isinstance(tensor, Step) else ()
                return Known({"shape": shape, "ndim": len(shape), "size": math.prod(shape)}[attribute], constant=False)
            case ast.Subscript():
                return self._subscript(expression)
            case ast.Call(ast.Name(name), args, keywords):
                return self._cursor.once((expression, self._types_only), lambda: self._call(name, args, keywords))
        raise NotImplementedError(f"the golden cannot evaluate '{ast.unparse(expression)}'")

    def _operand(self, expression: ast.expr) -> Value:
        """Where a tensor is wanted, the pieces of a split are a list like any other."""
        value = self.value(expression)
        pieces = as_list(value)
        return self._cursor.member(pieces, any_length=self._types_only) if pieces else value

    def _call(self, name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> Value:
        if name == "where":
            return self._where(args)
        values: list[Value] = []
        if name in _TAKE_LISTS:
            first = self.whole(args[0])
            if isinstance(first, Members):
                first = Known(first.values, constant=False) if as_list(first) else self.value(args[0])
            values.append(first)
        values += map(self._operand, args[len(values) :])
        named = {str(keyword.arg): self.value(keyword.value) for keyword in keywords}
        return self._function(name)(*values, **named)

    def _where(self, args: list[ast.expr]) -> Value:
        """Between host numbers it is an `if`, so only the one that it takes must exist."""
        values: list[Value] = []
        faults: dict[int, InvalidCall] = {}
        for position, arg in enumerate(args):
            try:
                values.append(self._operand(arg))
            except InvalidCall as fault:
                faults[position] = fault
                with self._for_types_only():
                    values.append(self._operand(arg))
        if all(isinstance(value, Known) for value in values):
            faults.pop(2 if values[0].value else 1, None)
        if faults:
            raise next(iter(faults.values()))
        return self.numbers.where(*values)

    def _function(self, name: str) -> Callable[..., Value]:
        structure = Structure(self.numbers, self._types_only)
        if name in REDUCTIONS:
            return partial(structure.reduce, name)
        if name in _VIEWS:
            return partial(getattr(structure, name))
        return partial(FORMS[name], self.numbers) if name in FORMS else lambda *values: self.numbers.apply(name, values)

    def _listed(self, items: list[ast.expr]) -> Known:
        """Several tensors are a `Known` too, which holds their steps."""
        members: list[object] = []
        constant = True
        for item in items:
            value = self.value(item.value if isinstance(item, ast.Starred) else item)
            if isinstance(value, Known):
                members += value.value if isinstance(item, ast.Starred) else [value.value]
                constant &= value.constant
            else:
                members.append(value)
        return Known(tuple(members), constant)

    def _index(self, item: ast.expr) -> Any:
        if isinstance(item, ast.Slice):
            return slice(*(part and self.known(part).value for part in (item.lower, item.upper, item.step)))
        return self.known(item).value

    def _subscript(self, expression: ast.Subscript) -> Value:
        owner, inner = self.value(expression.value), expression.slice
        if isinstance(owner, Step):
            items = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            return Structure(self.numbers, self._types_only).subscript(owner, tuple(map(self._index, items)))
        if isinstance(inner, ast.Slice):
            return Known(owner.value[self._index(inner)], constant=False)
        item = self._item(owner, self.known(inner), expression)
        return item.value if isinstance(item.value, Step) else item

    def look_up(self, name: str) -> Value:
        if (fault := self._faults.get(name)) and not self._types_only:
            raise fault
        if name in self.names:
            value = self.names[name]
            if isinstance(value, Members):
                value = self._cursor.member(value, any_length=self._types_only)
            return replace(value, shape=()) if self._types_only and isinstance(value, Step) else value
        if name in self._derived:
            if (key := (name, self._types_only)) not in self._derived_values:
                expression, is_float = self._derived[name]
                number = self.known(parse_expression(expression))
                self._derived_values[key] = replace(number, value=float(number.value)) if is_float else number
            return self._derived_values[key]
        if name in self._absent:
            if self._types_only:
                return self._absent[name]
            raise InvalidCall("missing", f"this call needs the optional input '{name}'")
        if name in _CONSTANTS:
            return Known(_CONSTANTS[name])
        if self._types_only:
            return Known(1, constant=False)
        raise InvalidCall("shape", f"no input of this call gives the size of '{name}'")

    def _short_circuit(self, operands: Sequence[Callable[[], Value]], stop_at: bool) -> Known:
        stopped, constant = False, True
        for operand in operands:
            # Past the stop, an operand can still show that no call could have had another answer.
            with self._for_types_only(stopped):
                condition = operand()
            assert isinstance(condition, Known)
            stops = bool(condition.value) == stop_at
            if stops and condition.constant:
                return Known(stop_at)
            stopped, constant = stopped or stops, constant and condition.constant
        return Known(stop_at == stopped, constant)

    @contextmanager
    def _for_types_only(self, wanted: bool = True) -> Iterator[None]:
        """For what is not evaluated: its shapes and absent inputs cannot make the call invalid."""
        outer = self._types_only
        self._types_only = outer or wanted
        try:
            yield
        finally:
            self._types_only = outer

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr, operand: Callable[[ast.expr], Value]) -> Value:
        if isinstance(op, ast.Is | ast.IsNot):
            name = ast.unparse(left)
            return Known((name in self._absent) == isinstance(op, ast.Is), constant=False)
        if isinstance(op, ast.In | ast.NotIn):
            item, sequence = self.known(left), self._searched(right)
            found = item.value in sequence.value
            return Known(found == isinstance(op, ast.In), item.constant and sequence.constant)
        return self.numbers.apply(_OPERATORS[type(op)], [operand(left), operand(right)])

    def _searched(self, expression: ast.expr) -> Known:
        """After `in`, a range with a constant step may have any length."""
        match expression:
            case ast.Call(ast.Name("range"), args, keywords):
                values = list(map(self.known, args))
                named = {str(keyword.arg): self.known(keyword.value) for keyword in keywords}
                step = values[2] if values[2:] else named.get("step", Known(1))
                if step.constant and step.value:
                    constant = all(each.constant for each in (*values, *named.values()))
                    return Known(range(*_bounds(*values, **named)), constant)
        return self.known(expression)

    def _choose(self, choice: ast.IfExp) -> Value:
        condition = self.known(choice.test)
        if not self._types_only:
            self.branches.add((choice.test.lineno, choice.test.col_offset, bool(condition.value)))
        taken, other = (choice.body, choice.orelse) if condition.value else (choice.orelse, choice.body)
        value = self.value(taken)
        if condition.constant:
            return value
        with self._for_types_only():
            unused = self.value(other)
        return self.numbers.branch(value, unused)

    def _item(self, sequence: Known, index: Known, expression: ast.expr) -> Known:
        if -len(sequence.value) <= index.value < len(sequence.value):
            return Known(sequence.value[index.value], sequence.constant and index.constant)
        if self._types_only:
            return Known(sequence.value[0] if sequence.value else 1, constant=False)
        raise InvalidCall("shape", f"'{ast.unparse(expression)}' is out of range")
