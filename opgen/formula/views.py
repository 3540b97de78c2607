"""The nodes that rearrange elements and compute nothing, and subscripts. `named_views.py` has the functions."""

from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.formula import guards, host, ops, sequences, shapes
from opgen.formula.graph import Host, Node, node
from opgen.formula.host import FAR, ONE, ZERO, FormulaError, describe
from opgen.formula.numbers import cast, fitted
from opgen.formula.ranges import most_items, range_of
from opgen.formula.rounds import is_of_round
from opgen.spec.limits import MAX_VALUE_RANK


@dataclass(frozen=True)
class Slice:
    start: Node
    stop: Node
    step: Node


Index = Node | Slice | None
"""An item of a subscript: an integer, `host.NONE` for a new axis, a slice, or None for the ellipsis.

`indexing.py` takes index tensors too.
"""

DOES_NOT_FILL = "a subscript is out of range, or the value that is assigned to it does not broadcast to its shape"
WHOLE = Slice(host.NONE, host.NONE, host.NONE)
_ALL = ZERO, host.literal(FAR), ONE


def view(op: str, operand: Node, *args: Node) -> Node:
    return ops.make(op, tensor(operand, op), *args)


def reshaped(value: Node, shape: Node) -> Node:
    """`shape` is the result's. It is made from the value's own, and so says whether that exists."""
    return view("reshape", value.args[0] if value.op == "reshape" else value, within_rank(shape))


def with_new_axis(value: Node, axis: Node) -> Node:
    return reshaped(value, shapes.operation("expanded", shapes.shape_of(value), integer(axis, "axis")))


def broadcast_to(value: Node, shape: Node, message: str) -> Node:
    fits = ops.make("stretches", shapes.shape_of(value), shape)
    return view("broadcast_to", value, guards.given(shape, fits, message))


def zero_bits(shape: Node, dtype: DType) -> Node:
    """For a shape that is known to exist. float8_e8m0 has no zero, and these bits are its least number."""
    zero = cast(host.literal(0.0), dtype)
    if dtype is DType.FLOAT8_E8M0:
        zero = node("view", (cast(ZERO, DType.UINT8),), dtype)
    return view("broadcast_to", zero, shape)


def concatenate(pieces: list[Node], axis: Node) -> Node:
    return ops.make("concatenate", integer(axis, "axis"), *pieces)


def is_each_piece(value: Node) -> bool:
    """Whether it is a list, whose members are the equal parts of one tensor."""
    return value.op == "piece" and value.args[3] is host.MEMBER


def within_rank(shape: Node, most: int = MAX_VALUE_RANK, subject: str = "a value") -> Node:
    return guards.given(shape, has_few_axes(shape, most), f"{subject} has at most {most} axes")


def has_few_axes(shape: Node, most: int = MAX_VALUE_RANK) -> Node:
    return host.TRUE if most_items(shape) <= most else host.call("less_equal", host.length(shape), most)


def are_axes(axes: Node, rank: Node) -> Node:
    return ops.make("are_axes", axes, rank)


def are_in_range(axes: Node, rank: Node) -> Node:
    """Of axes that need not differ."""

    def if_in_range(axis: Node) -> Node:
        return sequences.only_if(are_axes(host.sequence([axis]), rank), host.sequence([axis]))

    return host.equality(sequences.each(axes, if_in_range, "named'"), axes)


def from_front(shape: Node, axis: Node) -> Node:
    """The same axis, counted from the front."""
    return axis if range_of(axis)[0] >= 0 else host.length(ops.make("part", shape, ZERO, axis, ONE))


def ones_after(shape: Node, axis: Node) -> Node:
    """A 1 for each axis that follows this one."""
    is_from_end = axis.op == "const" and axis.value < 0
    return ones(host.literal(-1 - axis.value) if is_from_end else host.length(shapes.sizes_after(shape, axis)))


def subscript(value: Node, indices: list[Index]) -> Node:
    """Items before an ellipsis count their axes from the front, and those after it from the back."""
    if indices.count(None) > 1:
        raise FormulaError("a subscript has at most one '...'")
    cut = indices.index(None) if None in indices else len(indices)
    front, back = indices[:cut], indices[:cut:-1]
    taken = [index for index in indices if index not in (None, host.NONE)]
    # Otherwise an item too many shows as an axis that is out of range.
    if taken and ((front and back) or any(map(_is_whole, (front[-1:] + back[-1:])))):
        has_axes = host.call("greater_equal", shapes.rank_of(value), len(taken))
        value = guards.given(value, has_axes, "a subscript has more items than the tensor has axes")
    for items, axis, direction in ((front, 0, 1), (back, -1, -1)):
        for index in items:
            assert index is not None
            value = _indexed(value, index, host.literal(axis))
            axis += direction if isinstance(index, Slice) or index is host.NONE else 0
    return value


def assigned(base: Node, indices: list[Index], value: Node) -> Node:
    """What `base` is after `base[indices] = value`."""
    base = guards.sealed(tensor(base, "an assignment to a subscript"))
    region, stored = subscript(base, indices), fitted(value, base.dtype)
    fills = ops.make("fills", shapes.shape_of(stored), shapes.shape_of(region))
    return guards.given(ops.make("assign", base, stored, region), fills, DOES_NOT_FILL)


def bounds(index: Slice) -> tuple[Node, Node, Node]:
    """The start, stop and step of a slice. One that is left out lies beyond any end."""
    step = ONE if index.step is host.NONE else integer(index.step, "the step of a slice")
    is_forward = host.call("greater", step, 0)
    if any(isinstance(bound.type, DType) for bound in (index.start, index.stop)):
        hint = "index with start + arange(n), or loop over groups(ends)"
        raise FormulaError(f"a bound of a slice cannot be a tensor, since the host must know every shape; {hint}")
    start, stop = (
        host.choice(is_forward, *map(host.literal, ends))
        if bound is host.NONE
        else integer(bound, "a bound of a slice")
        for bound, ends in ((index.start, (0, -1)), (index.stop, (FAR, -FAR)))
    )
    return start, stop, guards.given(step, host.call("not_equal", step, 0), "the step of a slice cannot be 0")


def _is_whole(index: Index) -> bool:
    return isinstance(index, Slice) and bounds(index) == _ALL


def _indexed(value: Node, index: Node | Slice, axis: Node) -> Node:
    if isinstance(index, Slice):
        return value if _is_whole(index) else view("slice", value, axis, *bounds(index))
    if index is host.NONE:
        return with_new_axis(value, axis)
    return at_position(value, axis, index)


def at_position(value: Node, axis: Node, index: Node) -> Node:
    position = integer(index, "an index")
    if is_of_round(position):
        return _at_round(value, axis, position)
    # From the position to the end, in a step that no axis is long enough for.
    one = view("slice", value, axis, position, host.literal(FAR), host.literal(FAR))
    return reshaped(one, shapes.operation("indexed", shapes.shape_of(value), axis, position))


def _at_round(value: Node, axis: Node, position: Node) -> Node:
    """The position is checked apart from the shape, so that all rounds have one shape."""
    size = ops.make("item", shapes.shape_of(value), axis)
    is_inside = host.call("less", position, size)
    if range_of(position)[0] < 0:
        is_inside = host.conjunction(is_inside, host.call("greater_equal", position, host.call("negative", size)))
    position = guards.given(position, is_inside, "an index is out of range in some round of a loop")
    one = view("slice", value, axis, position, host.literal(FAR), host.literal(FAR))
    return reshaped(one, shapes.operation("reduced", shapes.shape_of(value), host.sequence([axis]), host.FALSE))


def tensor(value: Node, user: str) -> Node:
    if not isinstance(value.type, DType):
        raise FormulaError(f"{user} needs a tensor, not {describe(value)}")
    return value


def integer(value: Node, role: str) -> Node:
    if value.type is not Host.INT:
        raise FormulaError(f"{role} is an integer that the host knows, not {describe(value)}")
    return value


def integers(value: Node, role: str) -> Node:
    return value if value.type is Host.INTS else host.sequence([integer(value, f"each item of {role}")])


def ones(count: Node) -> Node:
    return sequences.repeated(host.sequence([ONE]), count)
