"""The operations that rearrange elements and compute nothing."""

from dataclasses import dataclass
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import host, ops, shapes
from opgen.formula.graph import Host, Node
from opgen.formula.host import FormulaError, describe
from opgen.formula.numbers import Numbers, cast, promote

MAX_PARTS = 64


@dataclass(frozen=True)
class Slice:
    start: Node
    stop: Node
    step: Node


Index = Node | Slice | None
"""An item of a subscript: an integer, `host.NONE` for a new axis, a slice, or None for the ellipsis."""


def split(_: Numbers, args: list[Node]) -> Node:
    value, parts, axis = args
    if parts.type is not Host.INT or (parts.op == "const" and parts.value < 1):
        raise FormulaError("split takes a number of equal parts, 1 or more")
    if parts.op != "const" or parts.value > MAX_PARTS:
        return _view("piece", value, _integer(axis, "axis"), parts, host.MEMBER)
    indices = map(host.literal, range(parts.value))
    return host.tensors([_view("piece", value, _integer(axis, "axis"), parts, index) for index in indices])


def is_each_piece(value: Node) -> bool:
    """Whether it is a list, whose members are the equal parts of one tensor."""
    return value.op == "piece" and value.args[3] is host.MEMBER


def as_list(parts: Node) -> Node:
    """The parts of a split into a constant number, as one value that stands for each."""
    first = parts.args[0]
    if first.op != "piece" or parts is not split(
        Numbers(), [first.args[0], host.literal(len(parts.args)), first.args[1]]
    ):
        raise FormulaError("tensors in brackets cannot fill a list; split or unstack can")
    return _view("piece", *first.args[:3], host.MEMBER)


def unstack(_: Numbers, args: list[Node]) -> Node:
    value, axis = args[0], _integer(args[1], "axis")
    whole = shapes.shape_of(value)
    part = _view("piece", value, axis, host.item(whole, axis), host.MEMBER)
    return _reshaped(part, shapes.operation("indexed", shapes.shape_of(part), axis, host.literal(0)))


def join(value: Node, axis: Node, count: Node) -> Node:
    return _view("join", value, _integer(axis, "axis"), count)


def strided_slice(_: Numbers, args: list[Node]) -> Node:
    value, *bounds, axes = args
    begin, end, steps = (_integers(bound, "the bounds of a slice") for bound in bounds)
    if axes is host.NONE:
        axes = host.integer_range(host.literal(0), host.length(begin), host.literal(1))
    return _view("strided", value, _integers(axes, "axes"), begin, end, steps)


def reshape(_: Numbers, args: list[Node]) -> Node:
    value, shape = args
    return _reshaped(value, shapes.operation("reshaped", shapes.shape_of(value), _integers(shape, "a shape")))


def transpose(_: Numbers, args: list[Node]) -> Node:
    value, axes = args
    if axes is host.NONE:
        last = host.offset(shapes.rank_of(value), -1)
        axes = host.integer_range(last, host.literal(-1), host.literal(-1))
    return _view("transpose", value, _integers(axes, "axes"))


def concatenate(_: Numbers, args: list[Node]) -> Node:
    pieces, axis = _pieces(args[0]), _integer(args[1], "axis")
    return ops.make("concatenate", axis, *pieces)


def stack(numbers: Numbers, args: list[Node]) -> Node:
    axis = _integer(args[1], "axis")
    return concatenate(numbers, [host.tensors([with_new_axis(piece, axis) for piece in _pieces(args[0])]), axis])


def subscript(value: Node, indices: list[Index]) -> Node:
    """Items before an ellipsis count their axes from the front, and those after it from the back."""
    if indices.count(None) > 1:
        raise FormulaError("a subscript has at most one '...'")
    cut = indices.index(None) if None in indices else len(indices)
    for items, axis, direction in ((indices[:cut], 0, 1), (indices[:cut:-1], -1, -1)):
        for index in items:
            assert index is not None
            value = _indexed(value, index, host.literal(axis))
            axis += direction if isinstance(index, Slice) or index is host.NONE else 0
    return value


def bounds(index: Slice) -> tuple[Node, Node, int]:
    """The start, stop and step of a slice. One that is left out lies beyond any end."""
    step = host.literal(1) if index.step is host.NONE else index.step
    if step.op != "const" or step.type is not Host.INT or step.value == 0:
        raise FormulaError("the step of a slice is a constant integer other than 0")
    defaults = (0, host.FAR) if step.value > 0 else (-1, -host.FAR)
    start, stop = (
        host.literal(default) if bound is host.NONE else _integer(bound, "a bound of a slice")
        for bound, default in zip((index.start, index.stop), defaults, strict=True)
    )
    return start, stop, step.value


def _indexed(value: Node, index: Node | Slice, axis: Node) -> Node:
    if isinstance(index, Slice):
        start, stop, step = bounds(index)
        is_whole = (start, stop, step) == (host.literal(0), host.literal(host.FAR), 1)
        return value if is_whole else _view("slice", value, axis, start, stop, host.literal(step))
    if index is host.NONE:
        return with_new_axis(value, axis)
    position = _integer(index, "an index")
    # From the position to the end, in a step that no axis is long enough for.
    one = _view("slice", value, axis, position, host.literal(host.FAR), host.literal(host.FAR))
    return _reshaped(one, shapes.operation("indexed", shapes.shape_of(value), axis, position))


def with_new_axis(value: Node, axis: Node) -> Node:
    return _reshaped(value, shapes.operation("expanded", shapes.shape_of(value), _integer(axis, "axis")))


def _reshaped(value: Node, shape: Node) -> Node:
    return _view("reshape", value.args[0] if value.op == "reshape" else value, shape)


def _view(op: str, operand: Node, *args: Node) -> Node:
    if not isinstance(operand.type, DType):
        raise FormulaError(f"{op} needs a tensor, not {describe(operand)}")
    return ops.make(op, operand, *args)


def _pieces(value: Node) -> list[Node]:
    if value.type is not Host.TENSORS:
        raise FormulaError(f"expected a list, or tensors in brackets as in (a, b), not {describe(value)}")
    dtypes = {piece.dtype: None for piece in value.args}
    return [cast(piece, reduce(promote, dtypes)) for piece in value.args]


def _integer(value: Node, role: str) -> Node:
    if value.type is not Host.INT:
        raise FormulaError(f"{role} is an integer that the host knows, not {describe(value)}")
    return value


def _integers(value: Node, role: str) -> Node:
    return value if value.type is Host.INTS else host.sequence([_integer(value, f"each item of {role}")])
