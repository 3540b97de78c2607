"""Traces scans, sorts and searches."""

from collections.abc import Callable
from functools import partial

from opgen.dtypes import DType
from opgen.verify.golden.indexing import along
from opgen.verify.golden.numbers import Numbers, cast, rounded_like, stored_half
from opgen.verify.golden.reducing import accumulator
from opgen.verify.golden.steps import LONGEST_COUNT, InvalidCall, Known, Order, Step, Value
from opgen.verify.golden.views import distinct_axes

_NONE, _LAST, _FALSE, _TRUE, _LEFT = Known(None), Known(-1), Known(False), Known(True), Known("left")


def _scan(kind: str, numbers: Numbers, value: Step, axis: Known = _NONE) -> Step:
    value, own = along(numbers, value, axis)
    operand = cast(value, accumulator(kind, value.dtype))
    (own,) = {0} if numbers.types_only else distinct_axes([own], max(len(value.shape), 1))
    keeps = stored_half(value) if kind in ("max", "min") else None
    if not value.shape:
        return Step("reduce", (operand,), operand.dtype, (), (kind, ()), keeps=keeps)
    return Step("scan", (operand,), operand.dtype, value.shape, (kind, (own,)), keeps=keeps)


def _sorted(
    numbers: Numbers, value: Step, axis: Known, descending: Known, count: int | None = None
) -> tuple[Step, Step]:
    value, own = along(numbers, value, axis)
    shape = list(value.shape)
    if not numbers.types_only:
        (own,) = distinct_axes([own], len(shape))
        if shape[own] > LONGEST_COUNT:
            raise InvalidCall("shape", f"a sorted axis has more than {LONGEST_COUNT} elements")
        if count is not None and not 0 <= count <= shape[own]:
            raise InvalidCall("shape", f"an axis of {shape[own]} has no top {count}")
        shape[own] = shape[own] if count is None else count
    order = Order("values", (own,), bool(descending.value))
    return (
        Step("sort", (value,), value.dtype, tuple(shape), order, keeps=value.keeps),
        Step("sort", (value,), DType.INT64, tuple(shape), order._replace(gives="indices")),
    )


def sort(numbers: Numbers, value: Step, axis: Known = _LAST, descending: Known = _FALSE) -> Step:
    return _sorted(numbers, value, axis, descending)[0]


def argsort(numbers: Numbers, value: Step, axis: Known = _LAST, descending: Known = _FALSE) -> Step:
    return _sorted(numbers, value, axis, descending)[1]


def topk(numbers: Numbers, value: Step, k: Known, axis: Known = _LAST, largest: Known = _TRUE) -> Known:
    return Known(_sorted(numbers, value, axis, largest, k.value))


def searchsorted(numbers: Numbers, a: Step, v: Value, side: Known = _LEFT) -> Step:
    if not numbers.types_only and side.value not in ("left", "right"):
        raise InvalidCall("attr", f"searchsorted has no side '{side.value}'")
    if not numbers.types_only and (len(a.shape) != 1 or a.shape[0] > LONGEST_COUNT):
        raise InvalidCall("shape", f"searchsorted cannot search a tensor of {list(a.shape)}")
    operands = a, rounded_like(v, a)
    dtype = numbers.common_type(operands)
    if isinstance(v, Known) and dtype.is_integer and not dtype.limits[0] <= v.value <= dtype.limits[1]:
        dtype = DType.INT64
    table, wanted = (numbers.meet(each, dtype) for each in operands)
    return Step("search", (table, wanted), DType.INT64, wanted.shape, side.value)


SCANS: dict[str, Callable[..., Value]] = {f"cum{kind}": partial(_scan, kind) for kind in ("sum", "prod", "max", "min")}
SORTS: dict[str, Callable[..., Value]] = {function.__name__: function for function in (sort, argsort, topk)}
ORDERED = {**SCANS, **SORTS, "searchsorted": searchsorted}
