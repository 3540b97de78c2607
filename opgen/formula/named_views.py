"""The functions that rearrange elements, as numpy has them. Each is written with the few views of `ops.py`.

A function under `@_view` is all that the generator needs of a new one. Its parameters are the formula's.
"""

from collections.abc import Callable
from functools import reduce
from itertools import cycle, islice, pairwise

from opgen.dtypes import DType
from opgen.formula import guards, host, ops, sequences, shapes, views
from opgen.formula.callables import Call, call_of, dtype_of
from opgen.formula.graph import Host, Node
from opgen.formula.host import FAR, MEMBER, NONE, ONE, ZERO, FormulaError, call, describe, literal, sequence
from opgen.formula.numbers import Numbers, cast, fitted, promote
from opgen.formula.ranges import most_items
from opgen.formula.reductions import listed_axes
from opgen.formula.sequences import chained, each, indices, only_if
from opgen.formula.shapes import rank_of, shape_of
from opgen.formula.views import integer, integers, reshaped, view
from opgen.spec.limits import MAX_INDEXED_ITEMS, MAX_RANK

MAX_PARTS = 64
MAX_BLOCK = 1 << 16
CALLS: dict[str, Call] = {}
VIEWS: set[str] = set()
"""Those of them that only move the elements of their first argument."""
ATTRIBUTES: dict[str, Callable[[Node], Node]] = {
    "T": lambda value: transpose(value),
    "mT": lambda value: swapaxes(value, literal(-2), literal(-1)),
}

_FAR, _LAST = literal(FAR), literal(-1)
_BACKWARDS = _LAST, literal(-FAR), _LAST


def _function(function: Callable[..., Node]) -> Callable[..., Node]:
    CALLS[function.__name__] = call_of(function)
    return function


def _view(function: Callable[..., Node]) -> Callable[..., Node]:
    VIEWS.add(function.__name__)
    return _function(function)


@_view
def reshape(value: Node, /, shape: Node) -> Node:
    return reshaped(value, shapes.operation("reshaped", shape_of(value), integers(shape, "a shape")))


@_view
def expand_dims(value: Node, /, axis: Node) -> Node:
    axes = integers(axis, "axis")
    if len(axes.args) == 1 and axes.op == "tuple":
        return views.with_new_axis(value, axes.args[0])
    rank = call("add", rank_of(value), host.length(axes))
    value = with_axes(value, axes, "expand_dims", rank)
    if (known := _from_one_end(axes)) is not None:
        return reduce(views.with_new_axis, map(literal, sorted(known, key=abs)), value)
    new = each(axes, lambda one: sequence([call("remainder", one, rank)]), "new'")

    def size(at: Node) -> Node:
        passed = host.length(each(new, lambda one: only_if(call("less", one, at), sequence([one])), "before'"))
        own = host.item(shape_of(value), call("subtract", at, passed))
        return sequence([host.choice(ops.make("contains", new, at), ONE, own)])

    return reshaped(value, each(indices(rank), size, "axis'"))


@_view
def squeeze(value: Node, /, axis: Node = NONE) -> Node:
    if axis is NONE:
        shape = shape_of(value := with_shape(value, "squeeze"))
        return reshaped(value, each(shape, lambda size: only_if(call("not_equal", size, 1), sequence([size])), "size'"))
    value = with_axes(value, axes := integers(axis, "axis"), "squeeze")
    are_ones = host.equality(shapes.operation("reduced", shape_of(value), axes, host.TRUE), shape_of(value))
    value = guards.given(value, are_ones, "squeeze: an axis has another size than 1")
    return reshaped(value, shapes.operation("reduced", shape_of(value), axes, host.FALSE))


@_view
def transpose(value: Node, /, axes: Node = NONE) -> Node:
    if axes is NONE:
        axes = host.integer_range(host.offset(rank_of(value), -1), _LAST, _LAST)
    return view("transpose", value, integers(axes, "axes"))


@_view
def swapaxes(value: Node, /, axis1: Node, axis2: Node) -> Node:
    for axis in (axis1, axis2):
        value = with_axes(value, sequence([integer(axis, "an axis")]), "swapaxes")
    rank = rank_of(value)
    if (known := _from_one_end(sequence([axis1, axis2]))) is not None:
        first, last = min(known), max(known)
        among = range(first, 0) if first < 0 else range(last + 1)
        moved = sequence([literal({first: last, last: first}.get(at, at)) for at in among])
        if first < 0:
            return transpose(value, chained([indices(host.offset(rank, first)), moved]))
        return transpose(value, chained([moved, host.integer_range(literal(last + 1), rank, ONE)]))
    ends = [call("remainder", axis, rank) for axis in (axis1, axis2)]
    low, high = call("minimum", *ends), call("maximum", *ends)
    between = host.integer_range(host.offset(low, 1), high, ONE)
    low_unless_same = host.integer_range(low, call("minimum", host.offset(low, 1), high), ONE)
    rest = host.integer_range(host.offset(high, 1), rank, ONE)
    return transpose(value, chained([indices(low), sequence([high]), between, low_unless_same, rest]))


@_view
def strided_slice(value: Node, /, begin: Node, end: Node, steps: Node, axes: Node = NONE) -> Node:
    begin, end, steps = (integers(bound, "the bounds of a slice") for bound in (begin, end, steps))
    if axes is NONE:
        axes = host.integer_range(ZERO, host.length(begin), ONE)
    return view("strided", value, integers(axes, "axes"), begin, end, steps)


@_view
def flip(value: Node, /, axis: Node = NONE) -> Node:
    axes = listed_axes(axis, views.tensor(value, "flip"))
    if axis is not NONE and axis.type is not Host.INT:
        value = with_axes(value, axes, "flip")
    if axes.op == "tuple":
        return reduce(lambda flipped, one: view("slice", flipped, one, *_BACKWARDS), axes.args, value)
    bounds = (sequences.repeated(sequence([bound]), host.length(axes)) for bound in _BACKWARDS)
    return view("strided", value, axes, *bounds)


@_view
def split(value: Node, /, parts: Node, axis: Node = ZERO) -> Node:
    """Parts that are known in number are several tensors. Any others are a list."""
    integer(axis, "axis")
    if parts.type is Host.INTS:
        if parts.op != "tuple" or len(parts.args) >= MAX_PARTS:
            return _each_between(value, parts, axis)
        return host.tensors([view("slice", value, axis, *ends, ONE) for ends in pairwise((ZERO, *parts.args, _FAR))])
    if parts.type is not Host.INT or (parts.op == "const" and parts.value < 1):
        raise FormulaError("split takes a number of equal parts, 1 or more, or a list of the positions to cut at")
    if parts.op != "const" or parts.value > MAX_PARTS:
        return view("piece", value, axis, parts, MEMBER)
    return host.tensors([view("piece", value, axis, parts, literal(index)) for index in range(parts.value)])


def _each_between(value: Node, positions: Node, axis: Node) -> Node:
    most = MAX_INDEXED_ITEMS - 2
    if most_items(positions) > most:
        is_short = call("less_equal", host.length(positions), most)
        value = guards.given(value, is_short, f"a split has at most {most} positions")
    starts = host.chain([sequence([ZERO]), positions])
    stop = ops.make("item", host.chain([starts, sequence([_FAR])]), host.offset(MEMBER, 1))
    return view("slice", value, axis, ops.make("item", starts, MEMBER), stop, ONE)


def as_list(parts: Node) -> Node:
    """The parts of a split into a constant number, as one value that stands for each."""
    first = parts.args[0]
    if first.op == "piece" and parts is split(first.args[0], literal(len(parts.args)), first.args[1]):
        return view("piece", *first.args[:3], MEMBER)
    if all(part.op == "slice" for part in parts.args):
        value, axis, positions = *first.args[:2], sequence([part.args[2] for part in parts.args[1:]])
        if parts is split(value, positions, axis):
            return _each_between(value, positions, axis)
    raise FormulaError("tensors in brackets cannot fill a list; split or unstack can")


def split_into_list(parts: Node) -> tuple[Node, Node, Node] | None:
    """The arguments of `split`, if this is the list that it makes."""
    if views.is_each_piece(parts):
        return parts.args[0], parts.args[2], parts.args[1]
    if parts.op == "slice" and parts.args[2].op == "item" and parts.args[2].args[1] is MEMBER:
        return parts.args[0], parts.args[2].args[0].args[1], parts.args[1]
    return None


def is_made_list(value: Node) -> bool:
    """Whether it is just what `unstack` gives, or a `split` whose parts only a call can count."""
    if value.op in ("if", "cast"):
        return any(map(is_made_list, value.args))
    if value.op == "reshape" and views.is_each_piece(part := value.args[0]):
        return value is unstack(part.args[0], part.args[1])
    return split_into_list(value) is not None


def unpacked(value: Node, parts: Node, axis: Node, count: int) -> list[Node]:
    """A split that must give so many parts, though only a call tells their number."""
    if count > MAX_PARTS:
        raise FormulaError(f"a split is unpacked into at most {MAX_PARTS} names")
    if parts.type is Host.INT:
        is_right, known = call("equal", parts, count), literal(count)
    else:
        is_right = call("equal", host.length(parts), count - 1)
        known = sequence([host.item(parts, literal(at)) for at in range(count - 1)])
    value = guards.given(value, is_right, f"the split must give {count} parts, one for each name")
    return list(split(value, known, axis).args)


@_view
def unstack(value: Node, /, axis: Node = ZERO) -> Node:
    part = view("piece", value, integer(axis, "axis"), host.item(shape_of(value), axis), MEMBER)
    return reshaped(part, shapes.operation("indexed", shape_of(part), axis, ZERO))


@_view
def concatenate(pieces: Node, /, axis: Node = ZERO) -> Node:
    return views.concatenate(_alike(pieces), axis)


@_view
def stack(pieces: Node, /, axis: Node = ZERO) -> Node:
    return views.concatenate([views.with_new_axis(piece, axis) for piece in _alike(pieces)], axis)


@_view
def broadcast_to(numbers: Numbers, value: Node, /, shape: Node) -> Node:
    if not isinstance(value.type, DType):
        return full(numbers, shape, value)
    message = "broadcast_to: a size is negative or too large, or the tensor does not broadcast to the shape"
    return views.broadcast_to(value, views.within_rank(integers(shape, "a shape")), message)


@_function
def full(numbers: Numbers, shape: Node, /, fill_value: Node, dtype: Node = NONE) -> Node:
    value = fitted(fill_value, numbers.common([fill_value]) if dtype is NONE else dtype_of(dtype))
    message = "zeros or full: a size is negative or too large, or the value does not broadcast to the shape"
    return views.broadcast_to(value, views.within_rank(integers(shape, "a shape")), message)


@_function
def zeros(numbers: Numbers, shape: Node, /, dtype: Node = NONE) -> Node:
    return full(numbers, shape, literal(0.0), dtype)


@_view
def blocks(value: Node, size: Node, /) -> Node:
    """Cuts axis 0 into blocks, whose rows lie along a new axis 1. Zeros fill the last block."""
    if size.op != "const" or size.type is not Host.INT or not 1 <= size.value <= MAX_BLOCK:
        raise FormulaError(f"the size of a block is a constant integer from 1 to {MAX_BLOCK}")
    shape = shape_of(views.tensor(value, "blocks"))
    rows, rest = host.item(shape, ZERO), ops.make("part", shape, ONE, _FAR, ONE)
    count = call("floor_divide", host.offset(rows, size.value - 1), size)
    missing = host.chain([sequence([call("subtract", call("multiply", count, size), rows)]), rest])
    padded = views.concatenate([value, views.zero_bits(missing, value.dtype)], ZERO)
    return reshape(padded, host.chain([sequence([count, size]), rest]))


@_view
def tile(value: Node, /, reps: Node) -> Node:
    """Before each axis comes a new one, which is broadcast and then merged with it."""
    value, reps = with_shape(value, "tile"), integers(reps, "reps")
    shape = shapes.broadcast([shape_of(value), views.ones(host.length(reps))])
    shape = views.within_rank(shape, MAX_RANK, "the result of tile")
    first = host.choice(call("equal", host.length(reps), 0), _FAR, call("negative", host.length(reps)))

    def sizes(pair: Callable[[Node, Node], list[Node]]) -> Node:
        def of_axis(at: Node) -> Node:
            count, size = host.item(reps, at), ops.make("item", shape, call("subtract", at, host.length(reps)))
            return sequence([size] if count is ONE else pair(count, size))

        return chained([_part(shape, ZERO, first), each(indices(host.length(reps)), of_axis, "axis'")])

    apart = view("reshape", value, sizes(lambda _, size: [ONE, size]))
    message = "tile: a count is negative, or the result is too large"
    copies = views.broadcast_to(apart, sizes(lambda count, size: [count, size]), message)
    return view("reshape", copies, sizes(lambda count, size: [call("multiply", count, size)]))


@_view
def repeat(value: Node, /, repeats: Node, axis: Node = NONE) -> Node:
    """After the axis comes a new one, which is broadcast and then merged with it."""
    count, value = integer(repeats, "the count of repeat"), with_shape(value, "repeat")
    if axis is NONE:
        value, axis = flat(value), ZERO
    value = with_axes(value, sequence([integer(axis, "axis")]), "repeat")
    shape = views.within_rank(shape_of(value), MAX_RANK, "the result of repeat")
    before, size, after = _part(shape, ZERO, axis), ops.make("item", shape, axis), shapes.sizes_after(shape, axis)
    apart = view("reshape", value, chained([before, sequence([size, ONE]), after]))
    message = "repeat: the count is negative, or the result is too large"
    copies = views.broadcast_to(apart, chained([before, sequence([size, count]), after]), message)
    return view("reshape", copies, chained([before, sequence([call("multiply", size, count)]), after]))


@_view
def roll(value: Node, /, shift: Node, axis: Node = NONE) -> Node:
    value, shifts = with_shape(value, "roll"), integers(shift, "shift")
    shape = views.within_rank(shape_of(value), MAX_RANK, "the result of roll")
    if axis is NONE:
        value, axis = flat(value), ZERO
    axes = integers(axis, "axis")
    if shifts.op == axes.op == "tuple":
        are_paired = literal(len({len(shifts.args), len(axes.args)} - {1}) < 2)
    else:
        are_paired = ops.make("is_shape", shapes.broadcast([sequence([host.length(one)]) for one in (shifts, axes)]))
    value = guards.given(value, are_paired, "roll: shift and axis differ in length")
    turns = host.choice(call("equal", host.length(axes), 1), host.length(shifts), host.length(axes))
    is_short = call("less_equal", turns, host.LONGEST_RANGE)
    value = guards.given(value, is_short, f"roll takes at most {host.LONGEST_RANGE} shifts")
    for one in axes.args if axes.op == "tuple" else ():
        value = with_axes(value, sequence([one]), "roll")
    if shifts.op == axes.op == "tuple":
        for pair in islice(zip(cycle(shifts.args), cycle(axes.args)), turns.value):
            value = _rolled(value, *pair)
        return reshaped(value, shape)
    if axes.op != "tuple":  # an axis may be named twice
        value = guards.given(value, views.are_in_range(axes, rank_of(value)), "roll: an axis is out of range")
    totals = ops.make("shifts_by_axis", shape_of(value), shifts, axes)
    if host.length(axes) is ONE:
        return reshaped(_rolled(value, ops.make("item", totals, axes.args[0]), axes.args[0]), shape)
    return reshaped(_rolled_along_any(value, totals), shape)


def _rolled_along_any(value: Node, totals: Node) -> Node:
    """A roll for each axis that a tensor can have. A call runs only as many as it has axes that move, or one."""
    moving = ops.make("nonzero", totals)
    rolled = start = reshaped(value, shapes.broadcast([shape_of(value), sequence([ONE])]))
    for turn in reversed(range(MAX_RANK)):
        axis, follows = ops.make("item", moving, literal(turn)), call("greater", host.length(moving), turn + 1)
        # A choice between pieces costs nothing, where one between whole tensors would copy the first.
        first, later = (_swapped(operand, ops.make("item", totals, axis), axis) for operand in (start, rolled))
        pieces = [cast(Numbers().choose(follows, *pair), value.dtype) for pair in zip(later, first, strict=True)]
        rolled = _rejoined(pieces, axis, start)
    return rolled


def _rolled(value: Node, shift: Node, axis: Node) -> Node:
    return _rejoined(_swapped(value, shift, axis), axis, value)


def _swapped(value: Node, shift: Node, axis: Node) -> list[Node]:
    cut = call("negative", call("remainder", shift, ops.make("item", shape_of(value), axis)))
    return [view("slice", value, axis, *ends, ONE) for ends in ((cut, _FAR), (ZERO, cut))]


def _rejoined(pieces: list[Node], axis: Node, whole: Node) -> Node:
    return view("reshape", views.concatenate(pieces, axis), shape_of(whole))  # says that the shape is as it was


def _alike(value: Node) -> list[Node]:
    if value.type is not Host.TENSORS:
        raise FormulaError(f"expected a list, or tensors in brackets as in (a, b), not {describe(value)}")
    dtype = reduce(promote, {piece.dtype: None for piece in value.args})
    return [cast(piece, dtype) for piece in value.args]


def with_shape(value: Node, function: str) -> Node:
    """For a function that takes the value's shape apart, and so would not pass on that it has none."""
    shape = shape_of(views.tensor(value, function))
    exists = host.TRUE if shapes.always_exists(shape) else ops.make("is_shape", shape)
    return guards.given(value, exists, f"in the operand of {function}, an axis is out of range or shapes do not suit")


def with_axes(value: Node, axes: Node, function: str, rank: Node | None = None) -> Node:
    value = with_shape(value, function)
    message = f"{function}: an axis is out of range, or is repeated"
    return guards.given(value, views.are_axes(axes, rank or rank_of(value)), message)


def _from_one_end(axes: Node) -> list[int] | None:
    """The axes, if they are small constants that all count from the front or all from the back."""
    known = [one.value for one in axes.args if one.op == "const" and abs(one.value) <= 2 * MAX_RANK]
    return known if axes.op == "tuple" and len(known) == len(axes.args) and len({n < 0 for n in known}) < 2 else None


def flat(value: Node) -> Node:
    return reshaped(value, sequence([ops.make("product", shape_of(value))]))


def _part(shape: Node, start: Node, stop: Node) -> Node:
    return sequences.EMPTY if start is stop else ops.make("part", shape, start, stop, ONE)
