"""The statements that change a part of a name's value: `x[index] = v`, `add.at(x, index, v)` and `put_along_axis`."""

import ast
from collections.abc import Callable
from dataclasses import dataclass

from opgen.formula import guards, host, indexing, views
from opgen.formula.callables import Call
from opgen.formula.graph import Node
from opgen.formula.host import FormulaError
from opgen.formula.numbers import cast
from opgen.formula.reader import Reader
from opgen.formula.views import Index

_REDUCERS = {"none": None, "add": "add", "multiply": "multiply", "max": "maximum", "min": "minimum"}
_NONE = host.literal("none")
_PUT = Call(
    1,
    lambda _, args: args[0],
    {"indices": None, "values": None, "axis": None, "reduce": _NONE},
)
_AT_OPERATORS = {ast.Add: "add.at(x, index, v)", ast.Sub: "add.at(x, index, -v)", ast.Mult: "multiply.at(x, index, v)"}


@dataclass(frozen=True)
class Update:
    target: ast.expr  # where a mistake is shown
    expression: ast.expr | None  # whose elements it stores, unless it may compute new ones
    indices: list[Index]  # a subscript of the name's value, outside which nothing changes
    applied: Callable[[Node, list[Index]], Node]  # what a tensor then is, given such a subscript of it
    value: Node | None = None  # of a plain assignment


def updated_name(tree: ast.AST) -> ast.Name | None:
    """The name, if this is such a statement."""
    match tree:
        case ast.Assign(targets=[ast.Subscript() as target]) | ast.AugAssign(target=ast.Subscript() as target):
            return _owner(target)
        case ast.Expr(value=ast.Call(func=ast.Name(id="put_along_axis") | ast.Attribute(attr="at"), args=[first, *_])):
            return _owner(first)
    return None


def _owner(tree: ast.expr) -> ast.Name | None:
    owner = tree.value if isinstance(tree, ast.Subscript) else tree
    return owner if isinstance(owner, ast.Name) else None


def right_side(tree: ast.Assign | ast.AugAssign) -> ast.expr:
    if isinstance(tree, ast.Assign):
        return tree.value
    return ast.copy_location(ast.BinOp(tree.target, tree.op, tree.value), tree)


def read_update(reader: Reader, tree: ast.stmt) -> Update:
    """Of a statement that has an `updated_name`."""
    match tree:
        case ast.Assign(targets=[ast.Subscript() as target]) | ast.AugAssign(target=ast.Subscript() as target):
            return _assignment(reader, tree, target)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=function)) as call):
            return _at(reader, call, function)
        case ast.Expr(value=ast.Call(func=ast.Name() as function) as call):
            return _put(reader, call, function)
    raise AssertionError("this statement updates nothing")


def _assignment(reader: Reader, tree: ast.Assign | ast.AugAssign, target: ast.Subscript) -> Update:
    value, indices = reader.read(expression := right_side(tree)), reader.indices(target.slice)
    if isinstance(tree, ast.AugAssign) and any(map(indexing.is_tensor_index, indices)):
        instead = _AT_OPERATORS.get(type(tree.op), "add.at(x, index, v) or its like")
        reader.fail(target, f"of duplicate indices only one would count here; to combine them all, write {instead}")
    return Update(target, expression, indices, lambda base, own: indexing.assigned(base, own, value), value)


def _at(reader: Reader, call: ast.Call, function: ast.expr) -> Update:
    combiner = ast.unparse(function)
    if combiner not in indexing.COMBINERS:
        reader.fail(function, f"only add, multiply, maximum and minimum have .at, not {combiner}")
    if len(call.args) != 3 or call.keywords:
        reader.fail(call.func, f"{combiner}.at takes 3 arguments, as in {combiner}.at(x, index, v)")
    first, index, expression = call.args
    indices, value = reader.indices(index), reader.read(expression)
    if isinstance(first, ast.Name):
        return Update(call, None, indices, lambda base, own: indexing.assigned(base, own, value, combiner))

    def applied(base: Node, own: list[Index]) -> Node:
        if not any(map(indexing.is_tensor_index, indices)):
            return views.assigned(base, own, indexing.assigned(views.subscript(base, own), indices, value, combiner))
        return indexing.scattered(
            base, lambda whole: indexing.selected(views.subscript(whole, own), indices), value, combiner
        )

    return Update(call, None, _view(reader, first), applied)


def _put(reader: Reader, call: ast.Call, function: ast.Name) -> Update:
    given = reader.keywords(call, function, _PUT)
    indices, value, axis, reducer = reader.named(
        function, _PUT, dict(zip(given, reader.read_all([*given.values()]), strict=True))
    )
    choices = reader.scope.choices.get(reducer.value) if reducer.op == "attr" else None

    def applied(base: Node, own: list[Index]) -> Node:
        def select(whole: Node) -> indexing.Selection:
            return indexing.along_axis(views.subscript(whole, own), indices, axis, "put_along_axis")

        tests = {name: host.equality(reducer, host.literal(name)) for name in _REDUCERS if name in (choices or [name])}
        result, is_known = None, host.FALSE
        for name, test in reversed(tests.items()):
            if test is not host.FALSE:
                scatter = indexing.scattered(base, select, value, _REDUCERS[name])
                result = reader.numbers.choose(test, scatter, result) if result else scatter
                is_known = host.disjunction(test, is_known)
        message = 'put_along_axis: reduce is "none", "add", "multiply", "max" or "min"'
        if result is None:
            raise FormulaError(message)
        return guards.given(cast(result, base.dtype), is_known, message)

    return Update(call, given["values"] if reducer is _NONE else None, _view(reader, call.args[0]), applied)


def _view(reader: Reader, tree: ast.expr) -> list[Index]:
    """The subscript of the tensor that a function changes."""
    indices = reader.indices(tree.slice) if isinstance(tree, ast.Subscript) else []
    if any(map(indexing.is_tensor_index, indices)):
        reader.fail(tree, "a subscript with an index tensor is a copy, so changing it would change nothing")
    return indices
