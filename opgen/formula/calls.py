"""Everything that a formula can call, and the node that each call makes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from opgen.dtypes import DType
from opgen.formula import host, ops, reductions, shapes, views
from opgen.formula.functions import FUNCTIONS, Function
from opgen.formula.graph import Host, Node
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers, cast, view


@dataclass(frozen=True)
class Call:
    arity: int
    build: Callable[[Numbers, list[Node]], Node]
    # The parameters after the first `arity`, which may be given by name; with their defaults, if they have any.
    keywords: Mapping[str, Node | None] = field(default_factory=dict)


def _function(function: Function) -> Call:
    return Call(function.arity, lambda numbers, args: numbers.apply(function.name, args))


def _clip(numbers: Numbers, args: list[Node]) -> Node:
    value, low, high = args
    return numbers.apply("minimum", [numbers.apply("maximum", [value, low]), high])


def _dtype(value: Node) -> DType:
    if value.type is not Host.DTYPE:
        raise FormulaError(f"the second argument is a dtype or a type variable, not {describe(value)}")
    if value.op != "const":
        raise FormulaError("this dtype must follow from the signature alone")
    return DType(value.value)


def _length(_: Numbers, args: list[Node]) -> Node:
    value = args[0]
    return host.item(shapes.shape_of(value), host.literal(0)) if isinstance(value.type, DType) else host.length(value)


def _all_reduce(_: Numbers, args: list[Node]) -> Node:
    if not isinstance(args[0].type, DType):
        raise FormulaError(f"all_reduce sums a tensor, not {describe(args[0])}")
    return ops.make("all_reduce", cast(args[0], DType.FLOAT32))


def _range(_: Numbers, args: list[Node]) -> Node:
    start, stop, step = args
    return host.integer_range(host.literal(0), start, step) if stop is host.NONE else host.integer_range(*args)


_FIRST_AXIS = {"axis": host.literal(0)}

CALLS: dict[str, Call] = {name: _function(function) for name, function in FUNCTIONS.items()} | {
    "where": Call(3, lambda numbers, args: numbers.where(*args)),
    "clip": Call(3, _clip),
    "cast": Call(2, lambda numbers, args: numbers.convert(args[0], _dtype(args[1]))),
    "view": Call(2, lambda _, args: view(args[0], _dtype(args[1]))),
    "all_reduce": Call(1, _all_reduce),
    "len": Call(1, _length),
    "range": Call(1, _range, {"stop": host.NONE, "step": host.literal(1)}),
    "split": Call(2, views.split, _FIRST_AXIS),
    "unstack": Call(1, views.unstack, _FIRST_AXIS),
    "strided_slice": Call(4, views.strided_slice, {"axes": host.NONE}),
    "concatenate": Call(1, views.concatenate, _FIRST_AXIS),
    "stack": Call(1, views.stack, _FIRST_AXIS),
    "reshape": Call(1, views.reshape, {"shape": None}),
    "transpose": Call(1, views.transpose, {"axes": host.NONE}),
    **{
        kind: Call(1, partial(reductions.reduce, kind), {"axis": host.NONE, "keepdims": host.FALSE})
        for kind in reductions.KINDS
    },
}
