"""Which expressions can only give elements of a stored float16 or bfloat16 tensor, or their negatives.

A host float is rounded to that dtype before it is compared with one. This follows the text, since in the graph
`abs(x)` and `abs(cast(x, float32))` are one node.
"""

import ast
import math

from opgen.dtypes import DType
from opgen.formula import host, named_views
from opgen.formula.graph import Host, Node
from opgen.formula.numbers import HALVES, Numbers, to_half

Kept = DType | float | tuple["Kept", ...] | None
"""The half whose elements an expression keeps, the constant that it is, or that of each of several tensors."""

_KEEPING = {
    **dict.fromkeys(("abs", "negative", "max", "min", "relu", "cummax", "cummin", "tril", "triu"), slice(1)),
    **dict.fromkeys(("minimum", "maximum", "clip"), slice(None)),
    "where": slice(1, None),
}
"""The functions that compute nothing new, and the arguments from which they take their elements."""
_MOVING = {*named_views.VIEWS, "take", "take_along_axis", "sort", "sliding_window_view"}


class Storage:
    def __init__(self) -> None:
        self._kept: dict[ast.expr | str, Kept] = {}  # of expressions and of names

    def half(self, tree: ast.expr) -> DType | None:
        kept = self._kept.get(tree)
        return kept if isinstance(kept, DType) else None

    def assign(self, names: list[str], tree: ast.expr, *, unpacks: bool) -> None:
        kept: Kept = self._kept.get(tree)
        if unpacks and isinstance(tree, ast.Tuple):
            kept = tuple(map(self._kept.get, tree.elts))
        self._kept.update(zip(names, kept if unpacks and isinstance(kept, tuple) else [kept] * len(names), strict=True))

    def forget(self, names: list[str]) -> None:
        """Their types alone then tell."""
        for name in names:
            self._kept.pop(name, None)

    def store(self, target: ast.Name, tree: ast.expr | None, base: Node) -> None:
        """After a part of a name gets an expression's elements, or computed ones. A half rounds what it gets."""
        own, given = self._kept[target], self._kept[tree] if tree else None
        self._kept[target.id] = own if base.type in HALVES else _shared([own, given])

    def note(self, tree: ast.expr, value: Node, numbers: Numbers) -> None:
        """Its operands have been noted."""
        if value.op == "const" and value.type in host.NUMBERS:
            self._kept[tree] = value.value
        elif value.type is Host.TENSORS or value.type in (*HALVES, DType.FLOAT32):
            own = DType(value.type) if value.type in HALVES and not numbers.is_scalar(value) else None
            self._kept[tree] = self._passed_on(tree, own)
        else:
            self._kept[tree] = None

    def _passed_on(self, tree: ast.expr, own: DType | None) -> Kept:
        """Several tensors that are all alike, as the parts of a split are, may have a single answer."""
        match tree:
            case ast.Name(id=name):
                return self._kept.get(name, own)
            case ast.UnaryOp(operand=operand):
                return self._kept[operand]
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return tuple(map(self._kept.get, items))
            case ast.Subscript(value=owner, slice=index):
                kept, at = self._kept.get(owner, own), self._kept.get(index)
                return kept[at] if isinstance(kept, tuple) and isinstance(at, int) else kept
            case ast.IfExp(body=first, orelse=second):
                return _shared([self._kept[branch] for branch in (first, second) if branch in self._kept])
            case ast.Attribute(value=owner):
                return self._kept.get(owner, own)
            case ast.Call(func=ast.Name(id=name), args=[source, *_]) if name in _MOVING:
                kept = self._kept[source]
                return _shared(list(kept) if isinstance(kept, tuple) else [kept])
            case ast.Call(func=ast.Name(id="topk"), args=[source, *_]):
                return _shared([self._kept[source]]), None
            case ast.Call(func=ast.Name(id="pad"), args=[source, *rest], keywords=keywords) if not own:
                constants = [*rest[2:], *(each.value for each in keywords if each.arg == "constant_values")]
                return _shared([self._kept[each] for each in (source, *constants)])
            case ast.Call(func=ast.Name(id=name), args=args) if name in _KEEPING:
                return _shared([self._kept.get(arg, own) for arg in args[_KEEPING[name]]])
        return own


def _shared(choices: list[Kept]) -> Kept:
    """The half that holds whichever is chosen."""
    if counts := [len(each) for each in choices if isinstance(each, tuple)]:
        rows = [each if isinstance(each, tuple) else (each,) * counts[0] for each in choices]
        return tuple(_shared(list(column)) for column in zip(*rows, strict=True))
    half = next((each for each in choices if isinstance(each, DType)), None)
    return half if half and all(each is half or _holds(half, each) for each in choices) else None


def _holds(half: DType, number: Kept) -> bool:
    return isinstance(number, int | float) and (math.isnan(number) or to_half(number, half) == number)
