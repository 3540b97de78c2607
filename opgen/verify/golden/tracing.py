"""Walks Python's own syntax tree of an expression for one call.

What the host knows is computed on the spot. Work on tensors becomes steps. The spec has passed the generator's checks,
so the only errors here are those of the call.
"""

import ast
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

from opgen.dtypes import DTYPE_NAMES
from opgen.verify.golden import host
from opgen.verify.golden.calls import function_named, range_bounds
from opgen.verify.golden.indexing import Index
from opgen.verify.golden.lists import Cursor, Members, as_list
from opgen.verify.golden.numbers import Numbers
from opgen.verify.golden.steps import InvalidCall, Known, Step, Value, as_tensor
from opgen.verify.golden.stores import load
from opgen.verify.golden.views import MOST_PIECES, Views

Branch = tuple[int, int, bool]
"""The line and column of an `if`'s condition, and whether it held."""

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
_TAKE_LISTS = ("len", "stack", "concatenate")
_CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan} | DTYPE_NAMES


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> ast.expr:
    return ast.parse(f"({text}\n)", mode="eval").body


class Tracer:
    def __init__(self, numbers: Numbers, names: Mapping[str, Value | Members], absent: Mapping[str, Step]) -> None:
        self._numbers = {False: numbers, True: replace(numbers, types_only=True)}
        self.names = dict(names)
        self._absent = absent
        self.faults: dict[str, InvalidCall | None] = {}
        self._derived: dict[str, tuple[str, bool]] = {}
        self._derived_values: dict[tuple[str, bool], Known] = {}
        self._types_only = False
        self._cursor = Cursor()
        self.most_pieces = MOST_PIECES
        self.branches: set[Branch] = set()
        self._items: tuple[int, ...] = ()  # of the comprehensions under way

    @property
    def numbers(self) -> Numbers:
        return self._numbers[self._types_only]

    def learn(self, name: str, value: object) -> None:
        """Names a host value that depends on the call."""
        self.names[name], self.faults[name] = Known(value, constant=False), None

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
                return self.numbers.apply(_OPERATORS[type(op)], [self.operand(operand)])
            case ast.BinOp(left, op, right):
                return self.numbers.apply(_OPERATORS[type(op)], [self.operand(left), self.operand(right)])
            case ast.BoolOp(op, operands):
                return self._short_circuit(
                    [partial(self.value, each) for each in operands], stop_at=isinstance(op, ast.Or)
                )
            case ast.Compare(left, [op], [right]):
                return self._compare(left, op, right, self.operand)
            case ast.Compare(left, ops, rights):
                links = zip([left, *rights], ops, rights, strict=False)
                once = cache(self.operand)  # which two links share
                return self._short_circuit([partial(self._compare, *link, once) for link in links], stop_at=False)
            case ast.IfExp():
                return self._choose(expression)
            case ast.Attribute(owner, "shape" | "ndim" | "size" as attribute):
                tensor = self.operand(owner)
                shape = tensor.shape if isinstance(tensor, Step) else ()
                return Known({"shape": shape, "ndim": len(shape), "size": math.prod(shape)}[attribute], constant=False)
            case ast.Attribute(owner, "T" | "mT" as attribute):
                return self._transposed(owner, attribute)
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
                return self._comprehension(element, loops)
            case ast.Subscript():
                return self._subscript(expression)
            case ast.Call(ast.Name(name), args, keywords):
                key = expression, self._types_only, self._items
                return self._cursor.once(key, lambda: self._call(name, args, keywords))
        raise NotImplementedError(f"the golden cannot evaluate '{ast.unparse(expression)}'")

    def operand(self, expression: ast.expr) -> Value:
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
        values += map(self.operand, args[len(values) :])
        return self.function(name)(*values, **self.named(keywords))

    def named(self, keywords: list[ast.keyword]) -> dict[str, Value]:
        return {str(keyword.arg): self.operand(keyword.value) for keyword in keywords}

    def _where(self, args: list[ast.expr]) -> Value:
        """Between host numbers it is an `if`, so only the one that it takes must exist."""
        values: list[Value] = []
        faults: dict[int, InvalidCall] = {}
        for position, arg in enumerate(args):
            try:
                values.append(self.operand(arg))
            except InvalidCall as fault:
                faults[position] = fault
                with self.for_types_only():
                    values.append(self.operand(arg))
        if all(isinstance(value, Known) for value in values):
            faults.pop(2 if values[0].value else 1, None)
        if faults:
            raise next(iter(faults.values()))
        return self.numbers.where(*values)

    def function(self, name: str) -> Callable[..., Value]:
        return function_named(name, self.numbers, self.most_pieces)

    def _transposed(self, owner: ast.expr, attribute: str) -> Value:
        views, tensor = Views(self.numbers), as_tensor(self.operand(owner))
        return views.transpose(tensor) if attribute == "T" else views.swapaxes(tensor, Known(-1), Known(-2))

    def _comprehension(self, element: ast.expr, loops: list[ast.comprehension]) -> Known:
        if not loops:
            return self._listed([element])
        sequence, items = self.known(loops[0].iter), list[object]()
        constant, name = sequence.constant, ast.unparse(loops[0].target)
        # For its type alone, one item stands for a sequence that may have none.
        given = sequence.value if isinstance(sequence.value, tuple) else ()
        for position, item in enumerate(given or (1,) * self._types_only):
            with self._naming(name, item if isinstance(item, Step) else Known(item, sequence.constant), position):
                tests = [partial(self.value, test) for test in loops[0].ifs]
                kept = self._short_circuit(tests, stop_at=False)
                constant &= kept.constant
                if kept.value or (self._types_only and not kept.constant):
                    inner = self._comprehension(element, loops[1:])
                    items += inner.value
                    constant &= inner.constant
        return host.listed(tuple(items), constant, types_only=self._types_only)

    @contextmanager
    def _naming(self, name: str, value: Value, position: int) -> Iterator[None]:
        outer = self.names, self.faults, self._items
        self.names, self.faults = self.names | {name: value}, self.faults | {name: None}
        self._items += (position,)
        try:
            yield
        finally:
            self.names, self.faults, self._items = outer

    def _listed(self, items: list[ast.expr]) -> Known:
        """Several tensors are a `Known` too, which holds their steps."""
        members: list[object] = []
        constant = True
        for item in items:
            value = self.value(item.value) if isinstance(item, ast.Starred) else self.operand(item)
            if isinstance(value, Known):
                members += value.value if isinstance(item, ast.Starred) else [value.value]
                constant &= value.constant
            else:
                members.append(value)
        return Known(tuple(int(each) if isinstance(each, bool) else each for each in members), constant)

    def place(self, subscript: ast.expr) -> Index:
        return tuple(map(self._index, subscript.elts if isinstance(subscript, ast.Tuple) else [subscript]))

    def _index(self, item: ast.expr) -> Any:
        if isinstance(item, ast.Slice):
            return slice(*(part and self.known(part).value for part in (item.lower, item.upper, item.step)))
        if isinstance(item, ast.Call) and ast.unparse(item.func) == "slice":
            return slice(*(self.known(part).value for part in item.args))
        value = self.operand(item)
        return value.value if isinstance(value, Known) else value

    def _subscript(self, expression: ast.Subscript) -> Value:
        inner = expression.slice
        # What can pick no piece of a split indexes each piece.
        is_for_tensors = isinstance(inner, ast.Tuple) or (
            isinstance(inner, ast.Constant) and inner.value in (None, ...)
        )
        owner = self.operand(expression.value) if is_for_tensors else self.value(expression.value)
        if isinstance(owner, Step):
            return load(self.numbers, owner, self.place(inner))
        if isinstance(inner, ast.Slice):
            if (index := self._index(inner)).step == 0 and not self._types_only:
                raise InvalidCall("shape", f"'{ast.unparse(expression)}' has a step of 0")
            return Known(owner.value[index] if index.step != 0 else owner.value, constant=False)
        item = self._item(owner, self.known(inner), expression)
        return item.value if isinstance(item.value, Step) else item

    def look_up(self, name: str) -> Value:
        if (fault := self.faults.get(name)) and not self._types_only:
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
            with self.for_types_only(stopped):
                condition = operand()
            assert isinstance(condition, Known)
            stops = bool(condition.value) == stop_at
            if stops and condition.constant:
                return Known(stop_at)
            stopped, constant = stopped or stops, constant and condition.constant
        return Known(stop_at == stopped, constant)

    @contextmanager
    def for_types_only(self, wanted: bool = True) -> Iterator[None]:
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
                    return Known(range(*range_bounds(*values, **named)), constant)
        return self.known(expression)

    def _choose(self, choice: ast.IfExp) -> Value:
        condition = self.known(choice.test)
        if not self._types_only:
            self.branches.add((choice.test.lineno, choice.test.col_offset, bool(condition.value)))
        taken, other = (choice.body, choice.orelse) if condition.value else (choice.orelse, choice.body)
        value = self.value(taken)
        if condition.constant:
            return value
        with self.for_types_only():
            unused = self.value(other)
        return self.branch(value, unused)

    def branch(self, taken: Value, other: Value) -> Value:
        return self.numbers.branch(taken, other)

    def _item(self, sequence: Known, index: Known, expression: ast.expr) -> Known:
        if -len(sequence.value) <= index.value < len(sequence.value):
            return Known(sequence.value[index.value], sequence.constant and index.constant)
        if self._types_only:
            return Known(sequence.value[0] if sequence.value else 1, constant=False)
        raise InvalidCall("shape", f"'{ast.unparse(expression)}' is out of range")
