"""Scans and sorts: the functions for which the order of the elements along an axis counts."""

from functools import partial

from opgen.dtypes import DType
from opgen.formula import guards, host, ops, reductions, shapes, views
from opgen.formula.callables import Call, call_of
from opgen.formula.counters import LONGEST
from opgen.formula.graph import Level, Node, node
from opgen.formula.host import FALSE, NONE, TRUE, ZERO, FormulaError, call, literal, sequence
from opgen.formula.named_views import flat
from opgen.formula.numbers import Numbers, cast

_LAST = literal(-1)


def _scan(kind: str, _: Numbers, args: list[Node]) -> Node:
    value, axis = _along(args[0], args[1], f"cum{kind}")
    # As a reduction, it takes axis 0 or -1 of a tensor of rank 0.
    has_axis = ops.make("is_shape", shapes.operation("reduced", shapes.shape_of(value), sequence([axis]), TRUE))
    value = guards.given(value, has_axis, f"cum{kind}: an axis is out of range, or the operand's shapes do not suit")
    result = ops.make("scan", cast(value, reductions.accumulator(kind, value.dtype)), sequence([axis]), value=kind)
    return cast(result, DType.BOOL) if value.type is DType.BOOL and kind in ("max", "min") else result


def sort(numbers: Numbers, value: Node, /, axis: Node = _LAST, descending: Node = FALSE) -> Node:
    return _sorted(*_along(value, axis, "sort"), None, numbers.truth(descending))[0]


def argsort(numbers: Numbers, value: Node, /, axis: Node = _LAST, descending: Node = FALSE) -> Node:
    return _sorted(*_along(value, axis, "argsort"), None, numbers.truth(descending))[1]


def topk(numbers: Numbers, value: Node, /, k: Node, axis: Node = _LAST, largest: Node = TRUE) -> Node:
    value, axis = _along(value, axis, "topk")
    size = ops.make("item", shapes.shape_of(value), axis)
    is_inside = host.conjunction(call("greater_equal", views.integer(k, "k"), 0), call("less_equal", k, size))
    value = guards.given(value, is_inside, "topk: an axis is out of range, or k is negative or more than its size")
    return host.tensors(_sorted(value, axis, k, numbers.truth(largest)))


def _sorted(value: Node, axis: Node, count: Node | None, descends: Node) -> list[Node]:
    """The values and the indices."""
    if value.dtype.category == "complex":
        raise FormulaError(f"{value.dtype} has no order to sort by")
    size = ops.make("item", shapes.shape_of(value), axis)
    value = guards.given(value, call("less_equal", size, LONGEST), f"a sorted axis has at most {LONGEST} elements")
    args = value, axis, count or size, descends
    results = {"values": value.dtype, "indices": DType.INT64}
    return [node("sort", args, dtype, payload, Level.TENSOR) for payload, dtype in results.items()]


def _along(value: Node, axis: Node, function: str) -> tuple[Node, Node]:
    value = views.tensor(value, function)
    return (flat(value), ZERO) if axis is NONE else (value, views.integer(axis, "axis"))


CALLS = {
    **{f"cum{kind}": Call(1, partial(_scan, kind), {"axis": NONE}) for kind in ("sum", "prod", "max", "min")},
    **{each.__name__: call_of(each) for each in (sort, argsort, topk)},
}
