"""`pad` and `sliding_window_view`, from which pooling and convolution are written."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

from opgen.dtypes import DType
from opgen.formula import counters, guards, host, ops, pairs, sequences, shapes, views
from opgen.formula.callables import call_of
from opgen.formula.graph import Host, Node
from opgen.formula.host import FAR, NONE, ONE, ZERO, FormulaError, call, describe, literal, sequence
from opgen.formula.named_views import with_axes, with_shape
from opgen.formula.numbers import Numbers, cast, fitted
from opgen.formula.sequences import each, indices, only_if
from opgen.formula.shapes import rank_of, shape_of
from opgen.formula.views import integers, view
from opgen.spec.limits import MAX_RANK, MAX_VALUE_RANK

_MODES = ("constant", "edge", "reflect", "wrap")
_CONSTANT = literal("constant")
_FRAMED_AXES = 3  # with more, a value would have too many parts to be stored without a temporary
_WIDEST = (1 << 30) - 1  # so that positions, and the period of a reflection, fit in int32


def sliding_window_view(value: Node, /, window_shape: Node, axis: Node = NONE) -> Node:
    value, sizes = with_shape(value, "sliding_window_view"), integers(window_shape, "a window")
    axes = indices(rank_of(value)) if axis is NONE else integers(axis, "axis")
    message = "sliding_window_view needs one size for each axis"
    value = guards.given(value, call("equal", host.length(sizes), host.length(axes)), message)
    message = f"sliding_window_view takes at most {MAX_RANK} axes"
    value = guards.given(value, call("less_equal", host.length(sizes), MAX_RANK), message)
    written = next((items for items in (sizes, axes) if items.op == "tuple"), None)
    if written is None:
        return _any_windows(value, sizes, axes)
    own = [literal(at) if axis is NONE else host.item(axes, literal(at)) for at in range(len(written.args))]
    for one in own[1:]:  # or it could name the axis of an earlier window
        value = with_axes(value, sequence([one]), "sliding_window_view")
    for at, one in enumerate(own):
        value = _window(value, one, host.item(sizes, literal(at)), at)
    return guards.given(value, views.has_few_axes(shape_of(value)), f"a value has at most {MAX_VALUE_RANK} axes")


def _window(value: Node, axis: Node, size: Node, earlier: int) -> Node:
    moved = host.choice(call("less", axis, 0), host.offset(axis, -earlier), axis) if earlier else axis
    return view("window", value, moved, size)


def _any_windows(value: Node, sizes: Node, axes: Node) -> Node:
    """Only a call tells their number. Windows of one element stand in for the rest, and then lose their axes."""
    shape, count = views.within_rank(shape_of(value), MAX_RANK, "the operand of sliding_window_view"), host.length(axes)
    are_axes = views.are_in_range(axes, rank_of(value))
    value = guards.given(value, are_axes, "sliding_window_view: an axis is out of range")
    result = view("reshape", value, host.chain([sequence([ONE]), shape]))
    for at in range(MAX_RANK):
        is_given, axis = call("greater", count, at), ops.make("item", axes, literal(at))
        axis = host.choice(is_given, host.offset(call("remainder", axis, rank_of(value)), 1), ZERO)
        result = view("window", result, axis, host.choice(is_given, ops.make("item", sizes, literal(at)), ONE))
    result = with_shape(result, "sliding_window_view")
    return view("reshape", result, ops.make("trim", shape_of(result), ONE, call("subtract", MAX_RANK, count)))


@dataclass(frozen=True)
class _Border:
    axis: Node  # a constant
    before: Node
    after: Node


def pad(value: Node, /, pad_width: Node, mode: Node = _CONSTANT, constant_values: Node = ZERO) -> Node:
    value, items = with_shape(value, "pad"), _items(pad_width)
    is_mode = reduce(host.disjunction, (host.equality(mode, literal(name)) for name in _MODES))
    value = guards.given(value, is_mode, 'pad: the mode is "constant", "edge", "reflect" or "wrap"')
    value = guards.given(value, call("less_equal", rank_of(value), MAX_RANK), f"pad takes at most {MAX_RANK} axes")
    value = guards.given(value, _all_widths(items), f"pad: a width is negative, or more than {_WIDEST}")
    borders, twice = _written_borders(items), call("multiply", rank_of(value), 2)
    if borders is None:  # one pair serves for all axes
        items = host.choice(call("equal", host.length(items), 2), sequences.repeated(items, rank_of(value)), items)
    value = guards.given(value, call("equal", host.length(items), twice), "pad needs a pair of widths for each axis")
    is_constant = host.equality(mode, _CONSTANT)
    if is_constant is host.FALSE and constant_values is not ZERO:
        raise FormulaError('constant_values is for the mode "constant"')
    filled, copied = _Filled(value, constant_values), _Copied(value, mode)

    def padded(kind: _Filled | _Copied) -> Node:
        return kind.whole(items) if borders is None else _framed(kind, value, borders)

    if is_constant.op == "const":
        return padded(filled if is_constant.value else copied)
    return cast(Numbers().choose(is_constant, padded(filled), padded(copied)), value.dtype)


def _items(widths: Node) -> Node:
    """The widths before and after each axis, end to end."""
    if widths.type is Host.PAIRS:
        return pairs.items_of(widths)
    if widths.type not in (Host.INT, Host.INTS):
        raise FormulaError(f"the widths of pad are an integer, a pair or a list of pairs, not {describe(widths)}")
    if widths.op == "tuple" and len(widths.args) not in (1, 2):
        raise FormulaError("pad takes a pair of widths for each axis, as in ((0, 0), (1, 2))")
    return pairs.items_of(pairs.single(integers(widths, "the widths")))


def _all_widths(items: Node) -> Node:
    def is_width(width: Node) -> Node:
        return host.conjunction(call("greater_equal", width, 0), call("less_equal", width, _WIDEST))

    if items.op == "tuple":
        return reduce(host.conjunction, map(is_width, items.args), host.TRUE)
    return host.equality(each(items, lambda width: only_if(is_width(width), sequence([width])), "width'"), items)


def _written_borders(items: Node) -> list[_Border] | None:
    """Those that may have a width, from the last axis. None if only a call can tell which axes they are on."""
    parts, pending = list[Node](), [items]
    while pending:
        part = pending.pop()
        if part.op in ("chain", "given"):
            pending += part.args[:1] if part.op == "given" else part.args[::-1]
        else:
            parts.append(part)
    open_ = [at for at, part in enumerate(parts) if part.op != "tuple"]
    if open_[1:] or any(parts[at].op != "repeated" or set(parts[at].args[0].args) != {ZERO} for at in open_):
        return None
    cut = open_[0] if open_ else 0
    front, back = ([item for part in some for item in part.args] for some in (parts[:cut], parts[cut + len(open_) :]))
    if not open_ and len(back) == 2:
        return None
    axes = [*range(len(front) // 2), *range(-len(back) // 2, 0)]
    widths = [*front, *back]
    found = map(_Border, map(literal, axes), widths[::2], widths[1::2])
    return [border for border in found if (border.before, border.after) != (ZERO, ZERO)][::-1]


def _framed(kind: "_Filled | _Copied", value: Node, borders: Sequence[_Border]) -> Node:
    """Each element is stored once, and the middle is a plain copy."""
    for at, border in enumerate(borders):
        before, after = (kind.side(value, borders[:at], border, is_after=is_after) for is_after in (False, True))
        pieces = (before, border.before), (value, None), (after, border.after)
        value = views.concatenate([piece for piece, width in pieces if width is not ZERO], border.axis)
    return value


def _border_of(items: Node, axis: Node) -> _Border:
    first = call("multiply", axis, 2)
    return _Border(axis, ops.make("item", items, first), ops.make("item", items, host.offset(first, 1)))


def _padded_size(shape: Node, border: _Border) -> Node:
    terms = border.before, ops.make("item", shape, border.axis), border.after
    return reduce(partial(call, "add"), (term for term in terms if term is not ZERO))


def _padded_shape(shape: Node, items: Node) -> Node:
    return each(indices(host.length(shape)), lambda at: sequence([_padded_size(shape, _border_of(items, at))]), "axis'")


class _Filled:
    """The borders hold a constant."""

    def __init__(self, value: Node, constant: Node) -> None:
        if constant.type in (*host.ITEM_TYPES, Host.PAIRS):
            raise FormulaError("constant_values is one number for all borders")
        self._value, self._constant = value, fitted(constant, value.dtype)
        if isinstance(constant.type, DType):
            is_one = call("equal", shapes.size_of(shape_of(constant)), 1)
            one = guards.given(self._constant, is_one, "constant_values is one number for all borders")
            self._constant = views.reshaped(one, shapes.SCALAR)

    def side(self, inner: Node, _: Sequence[_Border], border: _Border, *, is_after: bool) -> Node:
        width = border.after if is_after else border.before
        return view("broadcast_to", self._constant, shapes.spliced(shape_of(inner), border.axis, sequence([width])))

    def whole(self, items: Node) -> Node:
        """The constant is stored everywhere, and the middle over it."""
        shape = shape_of(self._value)
        full = views.broadcast_to(self._constant, _padded_shape(shape, items), "pad: the result is too large")
        axes, starts = indices(host.length(shape)), ops.make("part", items, ZERO, literal(FAR), literal(2))
        stops = each(axes, lambda at: sequence([call("add", host.item(starts, at), host.item(shape, at))]), "axis'")
        base = guards.sealed(full)
        middle = view("strided", base, axes, starts, stops, views.ones(host.length(shape)))
        return ops.make("assign", base, self._value, middle)


class _Copied:
    """The borders hold elements of the tensor, which are gathered."""

    def __init__(self, value: Node, mode: Node) -> None:
        self._value, self._mode = value, mode

    def side(self, _: Node, earlier: Sequence[_Border], border: _Border, *, is_after: bool) -> Node:
        shape = shape_of(self._value)
        start = ops.make("item", shape, border.axis) if is_after else call("negative", border.before)
        own = self._sources(shape, border, start, border.after if is_after else border.before)
        return self._gathered([border, *earlier], own)

    def whole(self, items: Node) -> Node:
        """Only a call tells which axes have borders. Mostly they are among the last few, as PyTorch demands."""
        earlier = ops.make("part", items, ZERO, literal(-2 * _FRAMED_AXES), ONE)
        is_framed = call("equal", host.length(ops.make("nonzero", earlier)), 0)
        few, borders = self._with_axes(_FRAMED_AXES, items)
        every, all_borders = self._with_axes(MAX_RANK, items)
        shape = _padded_shape(shape_of(self._value), items)
        results = _framed(few, few._value, borders), every._gathered(all_borders)
        return cast(Numbers().choose(is_framed, *(view("reshape", each, shape) for each in results)), self._value.dtype)

    def _with_axes(self, count: int, items: Node) -> tuple["_Copied", list[_Border]]:
        """For the tensor with at least so many axes; and the borders of those, from the last."""
        shape = shapes.broadcast([shape_of(self._value), views.ones(literal(count))])
        borders = [_border_of(items, literal(-1 - at)) for at in range(count)]
        return _Copied(view("reshape", self._value, shape), self._mode), borders

    def _gathered(self, borders: Sequence[_Border], *first: Node) -> Node:
        """Along all of these axes. The indices for the first of them may be given."""
        sources = [self._all_sources(shape_of(self._value), border) for border in borders[len(first) :]]
        return ops.make("gather", self._value, sequence([border.axis for border in borders]), *first, *sources)

    def _all_sources(self, shape: Node, border: _Border) -> Node:
        return self._sources(shape, border, call("negative", border.before), _padded_size(shape, border))

    def _sources(self, shape: Node, border: _Border, start: Node, count: Node) -> Node:
        """For some positions along the axis, which may lie outside it, those whose elements they get."""
        numbers, size, width = (
            Numbers(),
            ops.make("item", shape, border.axis),
            call("maximum", border.before, border.after),
        )

        def apply(name: str, *args: Node) -> Node:
            return numbers.apply(name, [cast(arg, DType.INT32) for arg in args])

        def within(positions: Node, period: Node, is_near: Node) -> Node:
            """The remainder is dear, and only a border that is wider than the axis needs it."""
            return numbers.choose(is_near, positions, apply("remainder", positions, period))

        can_copy = host.disjunction(call("greater", size, 0), call("equal", width, 0))
        places = counters.iota(count, f"pad: an axis of the result has more than {counters.LONGEST} elements")
        places = guards.given(places, can_copy, "pad: an empty axis has no elements to copy")
        places = guards.given(
            places, call("less_equal", size, _WIDEST), f"pad: an axis has more than {_WIDEST} elements"
        )
        places, last = apply("add", places, start), host.offset(size, -1)
        edge = apply("minimum", apply("maximum", places, ZERO), last)
        turned = within(apply("abs", places), call("multiply", last, 2), call("less_equal", width, last))
        reflect = apply("subtract", last, apply("abs", apply("subtract", last, turned)))
        # A negative index counts from the end.
        wrap = within(places, size, call("less_equal", width, size))
        wrap = numbers.where(apply("less", wrap, size), wrap, apply("subtract", wrap, size))
        is_edge, is_wrap = (host.equality(self._mode, literal(name)) for name in ("edge", "wrap"))
        chosen = numbers.choose(is_edge, edge, numbers.choose(is_wrap, wrap, reflect))
        return view("reshape", chosen, sequences.chained([sequence([count]), views.ones_after(shape, border.axis)]))


CALLS = {each.__name__: call_of(each) for each in (pad, sliding_window_view)}
