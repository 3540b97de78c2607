"""Subscripts with index tensors, by numpy's rules, as views around one `gather` or `scatter`.

The source gains an axis of size 1 for each axis of the indices, after the axes that they index. So the indexed axes
never have to be the last one, and for `x[index]` only a leading axis of size 1 sets the gather apart from its result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from opgen.dtypes import DType
from opgen.formula import guards, host, ops, sequences, shapes, views
from opgen.formula.callables import call_of
from opgen.formula.counters import listed
from opgen.formula.graph import Host, Node
from opgen.formula.host import NONE, ONE, ZERO, FormulaError, call, describe, literal, sequence
from opgen.formula.named_views import flat, transpose, with_axes
from opgen.formula.numbers import Numbers, cast, fitted
from opgen.formula.shapes import rank_of, shape_of
from opgen.formula.views import WHOLE, Index, integer, view
from opgen.spec.limits import MAX_RANK

COMBINERS = ("add", "multiply", "maximum", "minimum")
_LAST = literal(-1)


@dataclass(frozen=True)
class Selection:
    """The elements that some indices pick."""

    gather: Node
    shape: Node  # as the formula sees them. The gather's may have more axes, of size 1
    is_aligned: bool  # those are all leading ones

    @property
    def value(self) -> Node:
        return self.gather if self.shape is shape_of(self.gather) else view("reshape", self.gather, self.shape)


def is_tensor_index(index: Index) -> bool:
    return isinstance(index, Node) and (isinstance(index.type, DType) or index.type is Host.INTS)


def subscript(value: Node, indices: list[Index]) -> Node:
    if not any(map(is_tensor_index, indices)):
        return views.subscript(value, indices)
    return selected(value, indices).value


def assigned(base: Node, indices: list[Index], value: Node, combiner: str | None = None) -> Node:
    """What `base` is after `base[indices] = value`, or with a combiner after `add.at(base, indices, value)`."""
    if any(map(is_tensor_index, indices)):
        return scattered(base, lambda whole: selected(whole, indices), value, combiner)
    if combiner:
        old = views.subscript(views.tensor(base, f"{combiner}.at"), indices)
        value = Numbers().apply(combiner, [old, _operand(value, base.dtype, combiner)])
    return views.assigned(base, indices, value)


def scattered(base: Node, select: Callable[[Node], Selection], value: Node, combiner: str | None) -> Node:
    """`select` may apply views to the base, and must end with a gather."""
    base = guards.sealed(views.tensor(base, "an assignment by index"))
    region = select(base)
    stored = _operand(value, base.dtype, combiner) if combiner else fitted(value, base.dtype)
    fills = ops.make("fills", shape_of(stored), region.shape)
    if not region.is_aligned and shape_of(stored) is not shapes.SCALAR:
        stored = view("reshape", view("broadcast_to", stored, region.shape), shape_of(region.gather))
    if base.dtype is DType.BOOL and combiner:
        combiner = {"add": "maximum", "multiply": "minimum"}.get(combiner, combiner)
    return guards.given(ops.make("scatter", base, stored, region.gather, value=combiner), fills, views.DOES_NOT_FILL)


def _operand(value: Node, dtype: DType, combiner: str) -> Node:
    if dtype.category == "complex" and combiner in ("maximum", "minimum"):
        raise FormulaError(f"{combiner} is not defined for {dtype}")
    kinds = [_kind(each) for each in (Numbers().common([value]), dtype)]
    if kinds[0] > kinds[1]:
        raise FormulaError(f"cannot combine {describe(value)} into a tensor of {dtype}; cast one of them")
    return fitted(value, dtype.widened)


def _kind(dtype: DType) -> int:
    return 3 if dtype.category == "complex" else 2 if dtype.is_float else int(dtype is not DType.BOOL)


def selected(value: Node, indices: list[Index]) -> Selection:
    """The indices' axes take the place of those that they index, unless something stands between two of them."""
    value = views.subscript(value, [WHOLE if is_tensor_index(index) else index for index in indices])
    kept = [index for index in indices if not (isinstance(index, Node) and index.type is Host.INT)]
    ellipsis = kept.index(None) if None in kept else len(kept)
    tensors = {
        at if at < ellipsis else at - len(kept): index
        for at, index in enumerate(kept)
        if isinstance(index, Node) and is_tensor_index(index)
    }
    axes = list(tensors)
    if len(axes) > MAX_RANK:
        raise FormulaError(f"a subscript has at most {MAX_RANK} index tensors")
    # An integer beside an index tensor counts as one.
    places = [at for at, index in enumerate(indices) if isinstance(index, Node) and index is not NONE]
    if places[-1] - places[0] >= len(places) and axes != list(range(len(axes))):
        value, axes = _moved_to_front(value, axes), list(range(len(axes)))
    return along_axes(value, list(map(literal, axes)), list(tensors.values()))


def _moved_to_front(value: Node, axes: list[int]) -> Node:
    first, last = max(max(axes) + 1, 0), min(min(axes), 0)
    front, back = ([literal(at) for at in among if at not in axes] for among in (range(first), range(last, 0)))
    middle = host.integer_range(literal(first), host.offset(rank_of(value), last) if last else rank_of(value), ONE)
    return transpose(value, sequences.chained([sequence([*map(literal, axes), *front]), middle, sequence(back)]))


def along_axes(value: Node, axes: list[Node], indices: list[Node]) -> Selection:
    """The axes are neighbours, in order. If there are several, they are constants that count from one end."""
    shape, last = shape_of(value), axes[-1]
    indices = [_index(index, ops.make("item", shape, axis)) for index, axis in zip(indices, axes, strict=True)]
    inner = shapes.broadcast(list(map(shape_of, indices)))
    room = sequences.chained([sequence([ops.make("item", shape, last)]), views.ones(host.length(inner))])
    source = views.reshaped(value, shapes.spliced(shape, last, room))
    following = views.ones_after(shape, last)
    placed = (views.reshaped(index, sequences.chained([shape_of(index), following])) for index in indices)
    from_front = sequence([views.from_front(shape, axis) for axis in axes])
    kept, *dropped = axes[::-1] if last.op == "const" and last.value < 0 else axes
    rest = shapes.operation("reduced", shape, sequence(dropped), host.FALSE) if dropped else shape
    return Selection(
        ops.make("gather", source, from_front, *placed), shapes.spliced(rest, kept, inner), is_aligned=axes[0] is ZERO
    )


def along_axis(value: Node, indices: Node, axis: Node, function: str) -> Selection:
    """Of `take_along_axis` and `put_along_axis`."""
    if axis is NONE:
        value, axis = flat(views.tensor(value, function)), ZERO
    value = with_axes(value, sequence([integer(axis, "axis")]), function)
    indices = _index_tensor(views.tensor(indices, f"the index of {function}"))
    is_alike = call("equal", rank_of(indices), rank_of(value))
    indices = guards.given(indices, is_alike, f"{function}: the indices must have as many axes as the tensor")
    gather = ops.make("gather", value, sequence([axis]), indices)
    return Selection(gather, shape_of(gather), is_aligned=True)


def _index(index: Node, size: Node) -> Node:
    if index.type is not Host.INTS:
        return _index_tensor(index)
    if index.op != "tuple":
        raise FormulaError("a list that is an index is written out, as in x[[0, 2]]; pass any other as an input")
    inside = (
        host.conjunction(call("less_equal", call("negative", size), item), call("less", item, size))
        for item in index.args
    )
    return guards.given(listed(index), reduce(host.conjunction, inside, host.TRUE), "a listed index is out of range")


def _index_tensor(index: Node) -> Node:
    if index.type is DType.BOOL:
        raise FormulaError("a mask cannot be an index; write where(mask, a, b)")
    if not index.dtype.is_integer or index.type is DType.UINT64:
        raise FormulaError(f"an index is an integer, not {describe(index)}; cast it to int32 or int64")
    return cast(index, DType.INT64 if index.type in (DType.INT64, DType.UINT32) else DType.INT32)


def take(value: Node, /, indices: Node, axis: Node = NONE) -> Node:
    value = views.tensor(value, "take")
    if axis is NONE:
        value, axis = flat(value), ZERO
    if not is_tensor_index(indices):
        return views.at_position(value, integer(axis, "axis"), indices)
    return along_axes(value, [integer(axis, "axis")], [indices]).value


def take_along_axis(value: Node, /, indices: Node, axis: Node = _LAST) -> Node:
    return along_axis(value, indices, axis, "take_along_axis").value


CALLS = {each.__name__: call_of(each) for each in (take, take_along_axis)}
