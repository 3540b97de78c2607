"""How a formula calls a function: the arguments that it takes, and the node that it makes of them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from opgen.dtypes import DType
from opgen.formula.graph import Host, Node
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers


@dataclass(frozen=True)
class Call:
    arity: int
    build: Callable[[Numbers, list[Node]], Node]
    # The parameters after the first `arity`, which may be given by name; with their defaults, if they have any.
    keywords: Mapping[str, Node | None] = field(default_factory=dict)
    only_by_name: int = 0  # so many of the last of them


def call_of(function: Callable[..., Node]) -> Call:
    """A formula calls it as Python would. Its first parameter may be `numbers`, which the formula does not pass."""
    parameters = dict(inspect.signature(function).parameters)
    takes_numbers = parameters.pop("numbers", None) is not None
    named = {name: each for name, each in parameters.items() if each.kind is not each.POSITIONAL_ONLY}
    arity = len(parameters) - len(named)

    def build(numbers: Numbers, args: list[Node]) -> Node:
        first = [numbers, *args[:arity]] if takes_numbers else args[:arity]
        return function(*first, **dict(zip(named, args[arity:], strict=True)))

    defaults = {name: None if each.default is each.empty else each.default for name, each in named.items()}
    return Call(arity, build, defaults, sum(each.kind is each.KEYWORD_ONLY for each in named.values()))


def dtype_of(value: Node) -> DType:
    """Of an argument that names one."""
    if value.type is not Host.DTYPE:
        raise FormulaError(f"expected a dtype or a type variable, not {describe(value)}")
    if value.op != "const":
        raise FormulaError("this dtype must follow from the signature alone")
    return DType(value.value)
