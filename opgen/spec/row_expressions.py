"""The Python expressions with which `tests.case_files` reads a row: arithmetic on its attrs and shapes, and no more."""

import ast
from collections.abc import Mapping
from typing import Any

_FUNCTIONS = {each.__name__: each for each in (len, range, zip, int, float)}
_ATTRIBUTES = ("shape", "ndim", "size")
_SYNTAX = (
    *(ast.Expression, ast.Name, ast.Constant, ast.Tuple, ast.List, ast.Subscript, ast.Slice, ast.Attribute, ast.Call),
    *(ast.IfExp, ast.BoolOp, ast.Compare, ast.UnaryOp, ast.BinOp, ast.ListComp, ast.comprehension),
    *(ast.expr_context, ast.boolop, ast.cmpop, ast.unaryop, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod),
)


def parse(text: str) -> ast.Expression:
    """Raises ValueError for anything else."""
    try:
        tree = ast.parse(f"({text}\n)", mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError("expected a Python expression") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and (node.attr not in _ATTRIBUTES or not isinstance(node.ctx, ast.Load)):
            raise ValueError(f"a row's tensor has {', '.join(_ATTRIBUTES)}, but no '{node.attr}'")
        if isinstance(node, ast.Call) and ast.unparse(node.func) not in _FUNCTIONS:
            raise ValueError(f"'{ast.unparse(node.func)}' is not one of the functions {', '.join(_FUNCTIONS)}")
        if not isinstance(node, _SYNTAX):
            raise ValueError("only arithmetic, comparisons, indexing, 'if' and list comprehensions may read a row")
    return tree


def names_in(text: str) -> set[str]:
    """Those that the row must supply."""
    names = [node for node in ast.walk(parse(text)) if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - bound - _FUNCTIONS.keys()


def evaluate(text: str, names: Mapping[str, Any]) -> Any:
    """Every sequence comes back as a tuple. Raises ValueError if the row's values do not suit the expression."""
    try:
        value = eval(compile(parse(text), "<row>", "eval"), {**names, **_FUNCTIONS, "__builtins__": {}})
    except (ArithmeticError, AttributeError, LookupError, NameError, TypeError) as error:
        raise ValueError(str(error)) from None
    return tuple(value) if isinstance(value, list | range) else value
