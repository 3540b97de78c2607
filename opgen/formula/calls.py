"""Everything that a formula can call, and the node that each call makes."""

from functools import partial

from opgen.dtypes import DType
from opgen.formula import (
    counters,
    guards,
    host,
    indexing,
    named_maths,
    named_views,
    ops,
    ordering,
    pairs,
    reductions,
    searching,
    shapes,
    windows,
)
from opgen.formula.callables import Call, dtype_of
from opgen.formula.functions import FUNCTIONS, Function
from opgen.formula.graph import Host, Node, node
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers, cast, view

__all__ = ["CALLS", "Call"]


def _function(function: Function) -> Call:
    return Call(function.arity, lambda numbers, args: numbers.apply(function.name, args))


def _clip(numbers: Numbers, args: list[Node]) -> Node:
    value, low, high = args
    return numbers.apply("minimum", [numbers.apply("maximum", [value, low]), high])


def _length(_: Numbers, args: list[Node]) -> Node:
    value = args[0]
    return host.item(shapes.shape_of(value), host.ZERO) if isinstance(value.type, DType) else host.length(value)


def _integer(_: Numbers, args: list[Node]) -> Node:
    (value,) = args
    if value.type not in host.NUMBERS:
        hint = "; for a tensor write cast(x, int64)" if isinstance(value.type, DType) else ""
        raise FormulaError(f"int takes a number that the host knows, not {describe(value)}{hint}")
    if value.type is not Host.FLOAT:
        return host.widen(value, Host.INT)
    fits = host.conjunction(host.call("greater_equal", value, -(2.0**63)), host.call("less", value, 2.0**63))
    value = guards.given(value, fits, "int needs a finite number that fits in 64 bits")
    return host.literal(int(value.value)) if value.op == "const" else node("cast", (value,), Host.INT)


def _all_reduce(_: Numbers, args: list[Node]) -> Node:
    if not isinstance(args[0].type, DType):
        raise FormulaError(f"all_reduce sums a tensor, not {describe(args[0])}")
    return ops.make("all_reduce", cast(args[0], DType.FLOAT32))


def _range(_: Numbers, args: list[Node]) -> Node:
    start, stop, step = args
    return host.integer_range(host.ZERO, start, step) if stop is host.NONE else host.integer_range(*args)


CALLS: dict[str, Call] = {name: _function(function) for name, function in FUNCTIONS.items()} | {
    "where": Call(3, lambda numbers, args: numbers.where(*args)),
    "clip": Call(3, _clip),
    "cast": Call(2, lambda numbers, args: numbers.convert(args[0], dtype_of(args[1]))),
    "view": Call(2, lambda _, args: view(args[0], dtype_of(args[1]))),
    "all_reduce": Call(1, _all_reduce),
    "len": Call(1, _length),
    "zip": Call(2, lambda _, args: pairs.zipped(*args)),
    "int": Call(1, _integer),
    "range": Call(1, _range, {"stop": host.NONE, "step": host.ONE}),
    **named_views.CALLS,
    **named_maths.CALLS,
    **counters.CALLS,
    **indexing.CALLS,
    **ordering.CALLS,
    **searching.CALLS,
    **windows.CALLS,
    **{
        kind: Call(1, partial(reductions.reduce, kind), {"axis": host.NONE, "keepdims": host.FALSE})
        for kind in reductions.KINDS
    },
}
