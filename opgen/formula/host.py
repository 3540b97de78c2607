"""Values that the host knows: their types, and their folding when they are constants."""

from typing import Any

from opgen.dtypes import DType
from opgen.formula.functions import FUNCTIONS, Function, Rule
from opgen.formula.graph import Host, Level, Node, const, node

TRUE = const(True, Host.BOOL)
FALSE = const(False, Host.BOOL)
NONE = const(None, Host.NONE)
ZERO, ONE = const(0, Host.INT), const(1, Host.INT)
MEMBER = node("member", (), Host.INT, level=Level.HOST)
FAR = (1 << 63) - 1  # as a bound of a slice, beyond any end
LONGEST_RANGE = 64  # that is used as a list
NUMBERS = (Host.BOOL, Host.INT, Host.FLOAT)
ITEM_TYPES = {Host.INTS: Host.INT, Host.FLOATS: Host.FLOAT}
_PYTHON_TYPES = {Host.BOOL: bool, Host.INT: int, Host.FLOAT: float}


class FormulaError(Exception):
    """An operation that makes no sense. Whoever reads the text adds the place."""


def describe(value: Node) -> str:
    if isinstance(value.type, DType):
        return f"a tensor of {value.type}"
    return _DESCRIPTIONS[value.type]


_DESCRIPTIONS = {
    Host.BOOL: "a bool",
    Host.INT: "an integer",
    Host.FLOAT: "a float",
    Host.STR: "a string",
    Host.DTYPE: "a dtype",
    Host.INTS: "a list of integers",
    Host.FLOATS: "a list of floats",
    Host.PAIRS: "a list of pairs",
    Host.NONE: "None",
    Host.TENSORS: "several tensors",
}


def literal(value: Any) -> Node:
    match value:
        case None:
            return NONE
        case bool():
            return const(value, Host.BOOL)
        case int() if -(1 << 63) <= value < 1 << 64:
            return const(value, Host.INT)
        case int():
            raise FormulaError("this integer does not fit in 64 bits; write it with a float, as in 2.0 ** 100")
        case float():
            return const(value, Host.FLOAT)
        case DType():
            return const(value, Host.DTYPE)
        case str():
            return const(value, Host.STR)
    raise FormulaError(f"{value!r} is not a value here")


def is_beyond_int64(value: Node) -> bool:
    return value.op == "const" and value.type is Host.INT and value.value > FAR


def check_operands(value: Node) -> None:
    """A constant that only uint64 holds may be compared, or meet a tensor. The host cannot compute with it."""
    if not (value.op in FUNCTIONS and FUNCTIONS[value.op].rule is Rule.COMPARE):
        for arg in value.args:
            require_int64(arg)


def require_int64(value: Node) -> None:
    if is_beyond_int64(value):
        raise FormulaError(f"{value.value} does not fit in the host's int64; cast it to uint64, or write it as a float")


def widen(value: Node, to: Host) -> Node:
    if value.type is to:
        return value
    if value.op == "const":
        return const(_PYTHON_TYPES[to](value.value), to)
    return node("cast", (value,), to)


def widest(values: list[Node]) -> Host:
    return max((Host(value.type) for value in values), key=NUMBERS.index)


def apply(function: Function, args: list[Node]) -> Node:
    """A function of host numbers, which follow Python in that a bool counts as an integer."""
    common = widest(args)
    rule = function.rule
    if rule is Rule.BITS and common is Host.FLOAT:
        raise FormulaError(f"{function.name} needs integers or bools, not a float")
    if rule is Rule.ROUND and common is not Host.FLOAT:
        return args[0]
    if function.name == "invert" and common is Host.BOOL:
        return negation(args[0])
    negative_power = function.name == "power" and args[1].op == "const" and args[1].value < 0
    if rule in (Rule.FLOAT, Rule.CLASSIFY) or negative_power:
        common = Host.FLOAT
    elif common is Host.BOOL and rule is not Rule.COMPARE and not function.name.startswith("bitwise"):
        common = Host.INT
    args = [widen(arg, common) for arg in args]
    result = Host.BOOL if rule in (Rule.COMPARE, Rule.CLASSIFY) else common
    if all(arg.op == "const" for arg in args):
        try:
            return literal(function.fold(*(arg.value for arg in args)))
        except (ArithmeticError, ValueError):
            pass  # Python raises where the number rules give NaN, an infinity or 0: the generated code has those
    return node(function.name, tuple(args), result, level=Level.HOST)


def call(name: str, *args: Node | float) -> Node:
    return apply(FUNCTIONS[name], [arg if isinstance(arg, Node) else literal(arg) for arg in args])


def choice(condition: Node, first: Node, second: Node) -> Node:
    """`first if condition else second`, for values of one type."""
    if first is second or condition.op == "const":
        return first if first is second or condition.value else second
    return node("if", (condition, first, second), first.type)


def equality(a: Node, b: Node) -> Node:
    """`a == b` for strings, dtypes and sequences."""
    if a.type is not b.type or a.type in (Host.NONE, Host.TENSORS, Host.PAIRS):
        raise FormulaError(f"cannot compare {describe(a)} with {describe(b)}")
    if a.op == b.op == "const":
        return literal(a.value == b.value)
    return node("equal", (a, b), Host.BOOL, level=Level.HOST)


def negation(condition: Node) -> Node:
    if condition.op == "const":
        return literal(not condition.value)
    return condition.args[0] if condition.op == "not" else node("not", (condition,), Host.BOOL)


def conjunction(a: Node, b: Node) -> Node:
    if a.op == b.op == "greater" and a.args[0] is b.args[0] and a.args[0].type is Host.INT:
        first, second = a.args[1], b.args[1]
        if first.op == second.op == "const":
            return a if first.value >= second.value else b
    return _connect("and", a, b, neutral=TRUE)


def disjunction(a: Node, b: Node) -> Node:
    return _connect("or", a, b, neutral=FALSE)


def _connect(op: str, a: Node, b: Node, neutral: Node) -> Node:
    if a is neutral or a is b:
        return b
    if b is neutral:
        return a
    if a.op == "const" or b.op == "const" or a is negation(b):
        return negation(neutral)
    return node(op, (a, b), Host.BOOL)


def sequence(items: list[Node]) -> Node:
    for value in items:
        if value.type not in NUMBERS:
            raise FormulaError(f"a list holds numbers that the host knows, not {describe(value)}")
    floats = any(value.type is Host.FLOAT for value in items)
    items = [widen(value, Host.FLOAT if floats else Host.INT) for value in items]
    return node("tuple", tuple(items), Host.FLOATS if floats else Host.INTS)


def tensors(items: list[Node]) -> Node:
    for value in items:
        if not isinstance(value.type, DType):
            raise FormulaError(f"tensors cannot be listed together with {describe(value)}")
    return node("tensors", tuple(items), Host.TENSORS)


def chain(parts: list[Node]) -> Node:
    for part in parts:
        if part.type is not Host.INTS:
            raise FormulaError(f"only lists of integers can be joined, not {describe(part)}")
    return node("chain", tuple(parts), Host.INTS, level=Level.HOST)


def integer_range(start: Node, stop: Node, step: Node) -> Node:
    for bound in (start, stop, step):
        if bound.type is not Host.INT:
            raise FormulaError(f"range takes integers, not {describe(bound)}")
    return node("range", (start, stop, step), Host.INTS, level=Level.HOST)


def in_range(value: Node, start: Node, stop: Node, step: int) -> Node:
    """Without making the list, so that the range may have any length."""
    if step > 0:
        between = conjunction(call("less_equal", start, value), call("less", value, stop))
    else:
        between = conjunction(call("less", stop, value), call("less_equal", value, start))
    if abs(step) == 1:
        return between
    return conjunction(between, call("equal", *(call("remainder", each, literal(step)) for each in (value, start))))


def offset(value: Node, by: int) -> Node:
    return call("add", value, by)


def length(values: Node) -> Node:
    if values.type not in ITEM_TYPES:
        raise FormulaError(f"len needs a list, not {describe(values)}")
    return literal(len(values.args)) if values.op == "tuple" else node("len", (values,), Host.INT)


def item(values: Node, index: Node) -> Node:
    if index.type is not Host.INT:
        raise FormulaError(f"an index is an integer, not {describe(index)}")
    if values.type is Host.TENSORS and index.op != "const":
        raise FormulaError("one of several tensors is picked by a constant")
    if values.op in ("tuple", "tensors") and index.op == "const":
        if not -len(values.args) <= index.value < len(values.args):
            raise FormulaError(f"index {index.value} is outside this list")
        return values.args[int(index.value)]
    return node("item", (values, index), ITEM_TYPES[Host(values.type)])
