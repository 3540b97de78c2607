"""Tensors that are made from positions. Each is arithmetic on `iota`, which takes no memory."""

import math

from opgen.dtypes import DType
from opgen.formula import guards, host, ops, shapes, views
from opgen.formula.callables import call_of, dtype_of
from opgen.formula.graph import Host, Node, node
from opgen.formula.host import NONE, ONE, ZERO, FormulaError, call, describe, literal, sequence
from opgen.formula.named_views import with_shape
from opgen.formula.numbers import Numbers, cast
from opgen.formula.ranges import can_overflow, range_of

_LEAST, LONGEST = DType.INT32.limits
_TOO_LONG = f"arange makes at most {LONGEST} elements"


def iota(count: Node, message: str) -> Node:
    """The count is not negative."""
    return guards.given(ops.make("iota", count), call("less_equal", count, LONGEST), message)


def listed(items: Node) -> Node:
    """A list of integers that is written out, as a vector."""
    is_small = all(_LEAST <= end <= LONGEST for item in items.args for end in range_of(item))
    dtype, places = DType.INT32 if is_small else DType.INT64, ops.make("iota", host.length(items))
    if len(items.args) < 2:
        return views.view("broadcast_to", cast(next(iter(items.args), ZERO), dtype), shapes.shape_of(places))
    numbers, result = Numbers(), cast(items.args[0], dtype)
    for at, item in enumerate(items.args[1:], 1):
        result = numbers.where(numbers.apply("equal", [places, literal(at)]), cast(item, dtype), result)
    return result


def arange(numbers: Numbers, start: Node, /, stop: Node = NONE, step: Node = ONE, dtype: Node = NONE) -> Node:
    start, stop = (ZERO, start) if stop is NONE else (start, stop)
    for bound in (start, stop, step):
        if bound.type not in (Host.INT, Host.FLOAT):
            raise FormulaError(f"arange takes numbers that the host knows, not {describe(bound)}")
    step = guards.given(step, call("not_equal", step, 0), "the step of arange cannot be 0")
    if host.widest([start, stop, step]) is Host.INT:
        count, result = _integer_count(start, stop, step), DType.INT64 if dtype is NONE else dtype_of(dtype)
        is_plain = start is ZERO and step is ONE
        working = DType.INT32 if is_plain or (result.is_integer and result.size <= 4) else DType.INT64
    else:
        count, result = _float_count(start, stop, step), numbers.plain_float if dtype is NONE else dtype_of(dtype)
        if not result.is_float:
            raise FormulaError(f"arange of floats cannot give {result}; cast its result")
        working = result.widened
    values = cast(iota(count, _TOO_LONG), working)
    values = values if step is ONE else numbers.apply("multiply", [values, cast(step, working)])
    return cast(values if start is ZERO else numbers.apply("add", [values, cast(start, working)]), result)


def _integer_count(start: Node, stop: Node, step: Node) -> Node:
    span = stop if start is ZERO else call("subtract", stop, start)
    if start is not ZERO and can_overflow(span):
        overflows = node("overflows", span.args, Host.BOOL, "subtract")
        span = guards.given(span, host.negation(overflows), "the bounds of arange are too far apart for 64 bits")
    if step is not ONE:
        last = call("floor_divide", call("subtract", span, call("sign", step)), step)
        span = host.offset(call("minimum", last, LONGEST) if range_of(last)[1] == host.FAR else last, 1)
    return span if range_of(span)[0] >= 0 else call("maximum", span, 0)


def _float_count(start: Node, stop: Node, step: Node) -> Node:
    if stop.type is Host.INT and step is ONE and start.op == "const" and abs(start.value) <= LONGEST:
        return _integer_count(literal(math.floor(start.value)), stop, ONE)  # which a kernel can work out for a group
    count = call("ceil", call("divide", call("subtract", stop, start), step))
    count = guards.given(count, call("isfinite", count), "arange needs finite numbers")
    count = call("minimum", call("maximum", count, 0.0), LONGEST + 1.0)
    return literal(int(count.value)) if count.op == "const" else node("cast", (count,), Host.INT)


def tril(numbers: Numbers, value: Node, /, k: Node = ZERO) -> Node:
    return _triangle(numbers, value, k, "tril", "less_equal")


def triu(numbers: Numbers, value: Node, /, k: Node = ZERO) -> Node:
    return _triangle(numbers, value, k, "triu", "greater_equal")


def _triangle(numbers: Numbers, value: Node, k: Node, function: str, test: str) -> Node:
    """A vector stands for each row of a square."""
    value = with_shape(value, function)
    value = guards.given(value, call("greater", shapes.rank_of(value), 0), f"{function} needs a tensor with axes")
    sizes = ops.make("part", shapes.shape_of(value), literal(-2), literal(host.FAR), ONE)
    message = f"{function}: an axis has more than {LONGEST} elements"
    rows, columns = (iota(ops.make("item", sizes, literal(at)), message) for at in (0, -1))
    rows = views.view("reshape", rows, sequence([ops.make("item", sizes, ZERO), ONE]))
    diagonal = call("maximum", call("minimum", views.integer(k, "k"), LONGEST), _LEAST)
    is_kept = numbers.apply(test, [numbers.apply("subtract", [columns, rows]), cast(diagonal, DType.INT32)])
    return numbers.where(is_kept, value, host.FALSE)


CALLS = {each.__name__: call_of(each) for each in (arange, tril, triu)}
