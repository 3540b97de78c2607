"""Everything that a formula can call, and the node that each call makes."""

from collections.abc import Callable
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.functions import FUNCTIONS, Function
from opgen.formula.graph import Host, Node
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers, cast, view


@dataclass(frozen=True)
class Call:
    arity: int
    build: Callable[[Numbers, list[Node]], Node]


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


CALLS: dict[str, Call] = {name: _function(function) for name, function in FUNCTIONS.items()} | {
    "where": Call(3, lambda numbers, args: numbers.where(*args)),
    "clip": Call(3, _clip),
    "cast": Call(2, lambda _, args: cast(args[0], _dtype(args[1]))),
    "view": Call(2, lambda _, args: view(args[0], _dtype(args[1]))),
    "len": Call(1, lambda _, args: host.length(args[0])),
}
