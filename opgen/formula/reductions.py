"""Reductions: their types, and their axes."""

from opgen.dtypes import DType
from opgen.formula import guards, host, ops, sequences, shapes
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers, cast

KINDS = ("sum", "mean", "max", "min", "prod", "any", "all", "argmax", "argmin")
_ON_BOOL = {"max": "any", "min": "all"}


def reduce(kind: str, numbers: Numbers, args: list[Node]) -> Node:
    value, axis, keepdims = args
    if kind == "prod" and value.type is Host.INTS and axis is host.NONE and keepdims is host.FALSE:
        return _product(value)
    if not isinstance(value.type, DType):
        hint = f"; for the larger of two values use {kind}imum" if kind in _ON_BOOL else ""
        raise FormulaError(f"{kind} reduces a tensor, not {describe(value)}{hint}")
    if isinstance(axis.type, DType) or axis.type is Host.FLOAT:
        hint = f"; to compare two values use {kind}imum" if kind in _ON_BOOL else ""
        raise FormulaError(f"axis is an integer, several or None, not {describe(axis)}{hint}")
    if kind.startswith("arg") and axis.type is Host.INTS:
        raise FormulaError(f"{kind} takes one axis, or None")
    if value.type is DType.BOOL:
        kind = _ON_BOOL.get(kind, kind)
    operand = cast(value, accumulator(kind, value.type))
    result = DType.INT64 if kind.startswith("arg") else operand.dtype
    return node("reduce", (operand, listed_axes(axis, operand), numbers.truth(keepdims)), result, kind, Level.TENSOR)


def _product(items: Node) -> Node:
    """Of a list that the host knows. Some of a tensor's sizes cannot overflow."""
    whole = items
    while whole.op == "part":
        whole = whole.args[0]
    if whole.op not in ("shape", "run"):
        sizes = sequences.each(items, lambda item: host.sequence([host.call("abs", item)]), "factor'")
        items = guards.given(items, ops.make("stretches", shapes.SCALAR, sizes), "a product does not fit in 64 bits")
    return shapes.size_of(items)


def accumulator(kind: str, dtype: DType) -> DType:
    if kind in ("any", "all"):
        return DType.BOOL
    if dtype.category == "complex" and kind not in ("sum", "mean", "prod"):
        raise FormulaError(f"{kind} is not defined for {dtype}")
    if dtype.is_float or dtype.category == "complex":
        return dtype.widened
    if kind in ("sum", "prod"):
        return DType.UINT64 if dtype.category == "unsigned" else DType.INT64
    return DType.FLOAT32 if kind == "mean" else DType.INT8 if dtype is DType.BOOL else dtype


def listed_axes(axis: Node, operand: Node) -> Node:
    """As a list, in which None has become every axis."""
    lists: dict[Node, Node] = {}
    for part in walk([axis], stop=lambda part: part.type is not Host.NONE):
        if part.op == "if" and part.type is Host.NONE:
            for branch in part.args[1:]:
                lists[branch] = lists.get(branch) or _listed(branch, operand)
            lists[part] = shapes.operation("if", part.args[0], *(lists[branch] for branch in part.args[1:]))
    return lists.get(axis) or _listed(axis, operand)


def _listed(axis: Node, operand: Node) -> Node:
    if axis is host.NONE:
        return host.integer_range(host.literal(0), shapes.rank_of(operand), host.literal(1))
    if axis.type not in (Host.INT, Host.INTS):
        raise FormulaError(f"axis is an integer, several or None, not {describe(axis)}")
    return axis if axis.type is Host.INTS else host.sequence([axis])
