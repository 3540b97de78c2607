"""Shapes in a normal form, in which equal ones are mostly the same nodes.

A shape becomes `Dims`: sizes, and runs whose length only a call tells. What the rules cannot look into stays as one
opaque size or run. The forms hold for a call that has passed its checks and needs the value; they are never printed.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial, reduce
from itertools import dropwhile

from opgen.formula import host, sequences, shapes
from opgen.formula.analysis import Analysis, ShapePattern
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Node, node, substituted, walk
from opgen.formula.groups import ROWS, is_of_group
from opgen.formula.lists import Lists
from opgen.formula.rounds import is_of_round
from opgen.plan.indices import Comparer, Index, index_of
from opgen.spec.limits import MAX_VALUE_RANK
from opgen.spec.model import Spec

Dims = tuple[Node, ...]
ZERO, ONE, MINUS_ONE, FAR = map(host.literal, (0, 1, -1, host.FAR))
_REVERSAL = (MINUS_ONE, host.literal(-host.FAR), MINUS_ONE)
_SIZES = ("count", "dim", "len", "loop", "mixed", "rest", "round_index", "slice_length")
_LISTS = ("attr", "range", "part", "if", "tuple", "chain", "repeated")  # sequences that need not be a tensor's shape


def is_size(item: Node) -> bool:
    return item.type is Host.INT


def is_ones(item: Node) -> bool:
    """Whether it is a 1, or a run of them."""
    return item is ONE or (item.op == "repeated" and item.args[0].args == (ONE,))


def _ones_like(item: Node) -> Node:
    if is_size(item) or is_ones(item):
        return ONE if is_size(item) else item
    return node("repeated", (_chain((ONE,)), node("len", (_chain((item,)),), Host.INT)), Host.INTS)


def atoms(item: Node) -> tuple[Node, ...]:
    """The sizes that broadcast to a size."""
    return item.args if item.op == "mixed" else () if item is ONE else (item,)


def _chain(dims: Iterable[Node]) -> Node:
    return node("chain", tuple(dims), Host.INTS)


def _apply(name: str, *args: Node) -> Node:
    return host.apply(FUNCTIONS[name], list(args))


def _position(dims: Dims, axis: Node) -> int | None:
    """Which item an axis is, if no run stands between it and the end that it counts from, or it counts the runs."""
    if axis.op == "len":
        at = len(axis.args[0].args)
        return at if dims[:at] == axis.args[0].args and at < len(dims) and is_size(dims[at]) else None
    if axis.op != "const" or not -len(dims) <= axis.value < len(dims):
        return None
    passed = dims[axis.value :] if axis.value < 0 else dims[: axis.value + 1]
    return int(axis.value % len(dims)) if all(map(is_size, passed)) else None


def _cut(dims: Dims, bound: Node) -> int | None:
    """The same for a place between items, as a bound of a slice names it."""
    if bound.op == "const" and all(map(is_size, dims)):
        return len(dims[: bound.value])
    if bound.op == "len":
        return _position(dims, bound)
    if bound in (ZERO, FAR):
        return 0 if bound is ZERO else len(dims)
    at = _position(dims, bound if bound.op != "const" or bound.value < 0 else host.offset(bound, -1))
    return at if at is None or bound.value < 0 else at + 1


class Sizes:
    def __init__(self, spec: Spec, analysis: Analysis) -> None:
        self._patterns = {**analysis.output_shapes, **analysis.input_shapes}
        self._groups = analysis.groups
        self._required_shapes = [shapes.input_shape(name) for name, each in spec.inputs.items() if not each.optional]
        self._known = {shapes.input_shape(name): _chain(()) for name, each in spec.inputs.items() if each.scalar}
        self._lists = Lists(spec)
        self._equal: dict[Node, Node] = {}
        self._plain: dict[Node, Node] = {}
        self._ranks: dict[Node, int] = {}  # an order of atoms
        self._multiples: set[tuple[Node, Node]] = set()
        self._natural: set[Node] = set()
        self._positive: set[Node] = set()
        self._margins: list[Index] = []  # that no call has below 0
        self._closed: dict[Dims, Dims] = {}  # some that only have more axes of size 1, and the shapes that lack those
        self._rules: Mapping[str, Callable[..., Dims | Node | None]] = {
            "tuple": lambda *items: items,
            "chain": lambda *parts: tuple(item for part in parts for item in part.args),
            "broadcast": lambda *parts: self.broadcast([part.args for part in parts]),
            "if": self._choice,
            "len": lambda shape: host.literal(len(shape.args)) if all(map(is_size, shape.args)) else None,
            "item": lambda shape, axis: None if (at := _position(shape.args, axis)) is None else shape.args[at],
            "product": lambda shape: shape.args[0] if len(shape.args) == 1 and is_size(shape.args[0]) else None,
            "part": _part,
            "range": _range,
            "reduced": _reduced,
            "divided": lambda shape, axis, n: _changed(shape, axis, lambda size: (_apply("floor_divide", size, n),)),
            "sliced": self._sliced,
            "indexed": lambda shape, axis, _: _changed(shape, axis, lambda _: ()),
            "expanded": self._expanded,
            "spliced": self._spliced,
            "windowed": self._windowed,
            "repeated": _repeated,
            "reshaped": self._reshaped,
            "transposed": _transposed,
            "joined": self._joined,
            "joined_members": self._joined_members,
        }
        for condition in analysis.requires:
            for fact in walk([condition.value], stop=lambda part: part.op != "and"):
                self._learn(fact)
        for shape in self._required_shapes:
            forms = self._patterns.get(shape.value, ())
            stated = (dim for form in forms if len(forms) == 1 for dim in form.dims if is_size(dim) and dim.args)
            self._margins += [index_of(self.normal(dim)) for dim in stated]

    @cached_property
    def comparer(self) -> Comparer:
        """For an operator with groups."""
        assert self._groups
        count, limit = (index_of(self.normal(each)) for each in (self._groups.count, self._groups.limit))
        sizes = (item for shape in self._required_shapes for item in self.dims(shape) if is_size(item))
        return Comparer(count, limit, self._is_natural, set(map(index_of, sizes)))

    def dims(self, shape: Node) -> Dims:
        return self.normal(shape).args

    def equate(self, shape: Node, other: Node) -> None:
        """The first is the second in every call."""
        if (own := self.normal(shape)) is not (target := self.normal(other)):
            self._equal[own] = target

    def plainest(self, root: Node) -> Node:
        """The same value to print, in which a shape stands for a broadcast that is seen to leave it as it is."""
        root = self.written_out(shapes.checked(root))
        for value in (value for value in walk([root], stop=self._plain.__contains__) if value not in self._plain):
            whole = (arg for arg in value.args if value.op == "broadcast" and self.normal(arg) is self.normal(value))
            rebuilt = node(
                value.op, tuple(self._plain[arg] for arg in value.args), value.type, value.value, value.level
            )
            self._plain[value] = next((self._plain[arg] for arg in whole), rebuilt)
        return self._plain[root]

    def written_out(self, root: Node) -> Node:
        """The same value to print, with the shapes around an index as lists of the spec's dims where they are that.

        One that differs within a launch stays as it is, since the kernel must see if it does not exist.
        """
        indexed, looped, listed = set[Node](), set[Node](), dict[Node, Node]()
        for value in walk([root]):
            is_ones_after = value.op == "repeated" and value.args[1].op == "len" and value.args[1].args[0].op == "part"
            if value.op in ("loop", "round_index") or not looped.isdisjoint(value.args):
                looped.add(value)
            elif value.op in ("spliced", "windowed") or is_ones_after or not indexed.isdisjoint(value.args):
                indexed.add(value)
                if value.type is Host.INTS and all(item.op in ("dim", "const") for item in self.dims(value)):
                    listed[value] = host.sequence(list(self.dims(value)))
        return substituted(root, listed) if listed else root

    def note_multiple(self, size: Node, factor: Node) -> None:
        self._multiples.add((self.normal(size), self.normal(factor)))

    def is_multiple(self, size: Node, factor: Node) -> bool:
        size = self.normal(size)
        return (size, factor) in self._multiples or (size.op == factor.op == "const" and not size.value % factor.value)

    def broadcast(self, parts: Sequence[Dims]) -> Dims:
        whole = dict.fromkeys(each for part in parts for each in unmixed(part))
        whole = self._without_inner_choices(whole) if self._groups else whole
        rows = [part for part in whole if len(part) == 1 and part[0].op == "reduced" and part[0].args[2] is host.TRUE]
        result = self._merged([part for part in whole if part not in rows])
        # The results of a reduction that keeps its dims lie within what it reduces.
        beyond = [part for part in rows if self.broadcast([part[0].args[0].args, result]) != result]
        return self._resolved(_chain(self._merged([result, *beyond]))).args

    def _without_inner_choices(self, parts: dict[Dims, None]) -> dict[Dims, None]:
        """A choice between shapes that both lie within the others changes nothing, as for an optional bias."""
        chosen = [part for part in parts if any(item.op == "if" for item in part)]
        rest = self._merged([part for part in parts if part not in chosen])

        def is_inner(dims: Dims) -> bool:
            if len(dims) == 1 and dims[0].op == "if" and not is_size(dims[0]):
                return all(is_inner(branch.args) for branch in dims[0].args[1:])
            pairs = zip(reversed(dims), reversed(rest), strict=False)
            return len(dims) <= len(rest) and all(_is_one_or(size, own) for size, own in pairs)

        return {part: None for part in parts if part not in chosen or not is_inner(part)}

    def bare(self, dims: Dims) -> Dims:
        """Without leading axes of size 1, which change nothing in a broadcast."""
        dims = tuple(dropwhile(is_ones, dims))
        if len(parts := unmixed(dims[:1])) > 1:
            return (*self._merged([self.bare(part) for part in parts]), *dims[1:])
        return dims

    def without_ones(self, dims: Dims) -> Iterator[Node]:
        """Shapes for which this is the same differ only in axes of size 1."""
        for item in self.bare(self._closed.get(dims, dims)):
            if item.op == "expanded":
                yield from self.without_ones(item.args[0].args)
            elif item.op == "reduced":
                yield node("reduced", (*item.args[:2], host.FALSE), Host.INTS)
            elif item.op == "sliced" and item.args[-1] is FAR and is_of_round(item.args[2]):
                yield node("reduced", (item.args[0], _chain(item.args[1:2]), host.FALSE), Host.INTS)
            elif item.op == "indexed" or (item.op == "sliced" and item.args[-1] is FAR):
                yield node("indexed", item.args[:3], Host.INTS)
            elif not is_ones(item) and not (item.op == "slice_length" and item.args[-1] is FAR):
                yield item

    def _merged(self, parts: list[Dims]) -> Dims:
        tail: Dims = ()
        while len(parts := list(dict.fromkeys(each for part in parts for each in unmixed(part) if each))) > 1:
            last = dict.fromkeys(part[-1] for part in parts)
            if all(map(is_size, last)):
                tail = (self._mixed([atom for size in last for atom in atoms(size)], Host.INT), *tail)
            elif len(runs := [item for item in last if not is_ones(item)] or [*last]) == 1 and _are_as_long(last):
                tail = (*runs, *tail)
            else:
                return (self._mixed(map(_chain, parts), Host.INTS), *tail)
            parts = [part[:-1] for part in parts]
        return (*(parts[0] if parts else ()), *tail)

    def _mixed(self, parts: Iterable[Node], type_: Host) -> Node:
        ordered = sorted(dict.fromkeys(parts), key=lambda part: self._ranks.setdefault(part, len(self._ranks)))
        return node("mixed", tuple(ordered), type_) if len(ordered) > 1 else next(iter(ordered), ONE)

    def _learn(self, fact: Node) -> None:
        match fact.op, fact.args:
            case "equal", (a, b) if a.type is Host.INTS:
                self.equate(b, a)
            case "equal", (a, b) if a.op == "remainder" and b is ZERO:
                self.note_multiple(*a.args)
            case (("greater" | "greater_equal"), (large, small)) | (("less" | "less_equal"), (small, large)):
                if self._is_natural(self.normal(small)):
                    self._natural.add(self.normal(large))
                    if fact.op in ("greater", "less") or small is ONE:
                        self._positive.add(self.normal(large))
                if large.type is small.type is Host.INT:
                    margin = index_of(self.normal(large)) - index_of(self.normal(small))
                    self._margins.append(margin - (fact.op in ("greater", "less")))

    def normal(self, root: Node) -> Node:
        if root not in self._known:
            for value in walk([root], stop=self._known.__contains__):
                if value not in self._known:
                    self._known[value] = self._rewritten(value)
        return self._resolved(self._known[root])

    def _resolved(self, value: Node) -> Node:
        while value in self._equal:
            value = self._equal[value]
        return value

    def _rewritten(self, value: Node) -> Node:
        args = tuple(self._resolved(self._known[arg]) for arg in value.args)
        if value.op == "shape" and value.value in self._patterns:
            self._known[value] = _chain((value,))  # for a pattern that mentions the shape itself
            return self.normal(_stated(self._patterns[value.value]))
        if value.op in FUNCTIONS and value.type is Host.INT:
            if value.op == "maximum" and args[1] is ZERO and self._is_size_or_rows(args[0]):
                return args[0]
            return self._undivided(value.op, args) or _spelled_once(_apply(value.op, *args))
        if self._groups and (known := self._told_apart(value, args)):
            return known
        rule = self._rules.get(value.op) if value.type in (Host.INT, Host.INTS) else None
        if (result := rule(*args) if rule else None) is not None:
            return result if isinstance(result, Node) else _chain(map(_spelled_once, result))
        opaque = node(value.op, args, value.type, value.value, value.level)
        return _chain((opaque,)) if value.type is Host.INTS else opaque

    def _undivided(self, op: str, args: Dims) -> Node | None:
        """`n * (size // n)` is the size, if that is a multiple of `n`, and `n` is not 0."""
        for factor, quotient in (args, args[::-1]) if op == "multiply" else ():
            is_quotient = quotient.op == "floor_divide" and quotient.args[1] is factor
            if is_quotient and factor in self._positive and self.is_multiple(*quotient.args):
                return quotient.args[0]
        return None

    def _told_apart(self, value: Node, args: Dims) -> Node | None:
        """A group's sizes must be told apart from the others, also where a comprehension or a test gives them."""
        if value.op == "each" and all(map(is_size, items := self.dims(value.args[0].args[0]))):
            bodies = (substituted(value.args[1], {value.args[0]: item}) for item in items)
            return _chain(item for body in bodies for item in self.dims(body)) if value.type is Host.INTS else None
        if value.op == "if" and args[0].op == "const":
            return args[1 if args[0].value else 2]
        is_test = value.op in FUNCTIONS and all(arg.op == "const" and arg.type is Host.INT for arg in args)
        return _apply(value.op, *args) if is_test else None

    def _choice(self, condition: Node, a: Node, b: Node) -> Dims | Node | None:
        if a is b:
            return a
        if a.type is Host.INT or len(a.args) != len(b.args):
            return None
        pairs = list(zip(a.args, b.args, strict=True))
        if not all(x is y or (is_size(x) and is_size(y)) for x, y in pairs):
            return None
        return tuple(x if x is y else node("if", (condition, x, y), Host.INT) for x, y in pairs)

    def _sliced(self, shape: Node, axis: Node, *bounds: Node) -> Dims | None:
        def length(size: Node) -> Dims:
            if all(each.op == "const" for each in (size, *bounds)) and bounds[2].value:
                return (host.literal(len(range(size.value)[slice(*(each.value for each in bounds))])),)
            if is_interleaved(*bounds) and self.is_multiple(size, bounds[2]):
                return (_apply("floor_divide", size, bounds[2]),)
            if own := self._length_inside(size, *bounds):
                return (own,)
            return (node("slice_length", (size, *bounds), Host.INT),)

        return shape.args if bounds == _REVERSAL else _changed(shape, axis, length)

    def _length_inside(self, size: Node, start: Node, stop: Node, step: Node) -> Node | None:
        """Of a slice that is seen to lie inside its axis, for every call and every group."""
        first, whole = index_of(start), index_of(size)
        end = first + 1 if step is FAR else whole if stop is FAR else index_of(stop)
        is_plain = step is ONE or step is stop is FAR
        is_natural = self.comparer.is_natural if any(map(is_of_group, (size, start, stop))) else self._is_margin
        if not (is_plain and all(map(is_natural, (first, end - first, whole - end)))):
            return None
        return next((each for each in (size, stop) if index_of(each) == end - first), (end - first).node)

    def _is_margin(self, value: Index) -> bool:
        """Whether it is seen not to be negative, by one of the call's conditions at most."""
        rests = (value - margin for margin in (Index(), *self._margins))
        return any(all(n > 0 and all(map(self._is_natural, term)) for term, n in rest.terms) for rest in rests)

    def _expanded(self, shape: Node, axis: Node) -> Dims | None:
        dims = shape.args
        if len(dims) == 1 and dims[0].op == "reduced" and dims[0].args[1:] == (_chain((axis,)), host.FALSE):
            # As if it had kept its dims, but that an operand of rank 0 gains one.
            return self._merged([(node("reduced", (*dims[0].args[:2], host.TRUE), Host.INTS),), (ONE,)])
        is_from_end = axis.op == "const" and axis.value < 0
        at = _cut(dims, FAR if axis is MINUS_ONE else host.offset(axis, 1) if is_from_end else axis)
        return None if at is None else (*dims[:at], ONE, *dims[at:])

    def _spliced(self, shape: Node, axis: Node, sizes: Node) -> Dims:
        before, size, after = self._opened(shape, axis)
        if sizes.args == (size,):
            return shape.args
        dims = (*before, *sizes.args, *after)
        if [item for item in sizes.args if not is_ones(item)] == [size]:
            self._closed[dims] = shape.args
        return dims

    def _windowed(self, shape: Node, axis: Node, length: Node) -> Dims:
        before, size, after = self._opened(shape, axis)
        count = _spelled_once(host.offset(_apply("subtract", size, length), 1))
        return *before, count, *after, length

    def _opened(self, shape: Node, axis: Node) -> tuple[Dims, Node, Dims]:
        """The size of an axis, and what stands before and after it."""
        if (at := _position(shape.args, axis)) is not None:
            return shape.args[:at], shape.args[at], shape.args[at + 1 :]

        def items(places: Iterable[int]) -> Dims:
            return tuple(node("item", (shape, host.literal(place)), Host.INT) for place in places)

        is_near = axis.op == "const" and abs(axis.value) <= MAX_VALUE_RANK
        before, after = (node("part", (shape, ZERO, axis, ONE), Host.INTS),), (shapes.sizes_after(shape, axis),)
        return (
            items(range(axis.value)) if is_near and axis.value >= 0 else before,
            node("item", (shape, axis), Host.INT),
            items(range(axis.value + 1, 0)) if is_near and axis.value < 0 else after,
        )

    def _is_size_or_rows(self, item: Node) -> bool:
        return self._is_natural(item) or (is_of_group(item) and self.comparer.is_natural(index_of(item)))

    def _reshaped(self, shape: Node, target: Node) -> Dims | None:
        """An item of the target is the size itself unless it may be the -1."""
        if MINUS_ONE in target.args:
            rest = (is_of_group(shape) and _cancelled(shape.args, target.args)) or node(
                "rest", (shape, target), Host.INT
            )
            return tuple(rest if item is MINUS_ONE else item for item in target.args)
        return target.args if all(map(self._is_natural, target.args)) else None

    def _is_natural(self, item: Node) -> bool:
        """Whether a size, or every size in a run, is seen not to be negative."""
        if item.op == "const":
            return item.type is Host.INT and item.value >= 0
        if item.op in ("add", "multiply", "floor_divide", "minimum", "maximum", "chain"):
            return all(map(self._is_natural, item.args))
        if item.op in ("item", "part", "product"):
            return self._is_natural(item.args[0])
        if item.op == "if":
            return all(map(self._is_natural, item.args[1:]))
        is_shape = item.type is Host.INTS and item.op in (*self._rules, "shape", "run") and item.op not in _LISTS
        return is_shape or is_ones(item) or item in self._natural or item.op in _SIZES or item is ROWS

    def _joined(self, axis: Node, *pieces: Node) -> Dims | None:
        first, count = pieces[0], host.literal(len(pieces))
        if len(set(pieces)) == 1 and len(first.args) == 1 and first.args[0].op == "divided":
            whole, *division = first.args[0].args
            return whole.args if division == [axis, count] else None
        positions = [_position(piece.args, axis) for piece in pieces]
        sizes = [piece.args[at] for piece, at in zip(pieces, positions, strict=True) if at is not None]
        if len(sizes) < len(pieces):
            return None
        total = sizes[0]
        if len(set(sizes)) == 1 and total.op == "floor_divide" and total.args[1] is count:
            total = total.args[0] if self.is_multiple(*total.args) else _apply("multiply", total, count)
        else:
            for size in sizes[1:]:
                total = _apply("add", total, size)
        return _changed(first, axis, lambda _: (total,))

    def _joined_members(self, axis: Node, count: Node, shape: Node) -> Dims | None:
        """The members agree in all other sizes."""
        at = _position(shape.args, axis)
        if at is None or self._lists.counts(shape.args[at]):
            return None
        return _changed(shape, axis, lambda size: (count if size is ONE else _apply("multiply", size, count),))


def is_interleaved(start: Node, stop: Node, step: Node) -> bool:
    """Whether a slice takes one of a few pieces that take turns along the whole axis."""
    return start.op == step.op == "const" and 0 <= start.value < step.value <= 4 and step.value > 1 and stop is FAR


def unmixed(dims: Dims) -> list[Dims]:
    """The shapes that broadcast to it, if its rank is not known to be that of any one."""
    is_mixed_run = len(dims) == 1 and dims[0].op == "mixed" and not is_size(dims[0])
    return [part.args for part in dims[0].args] if is_mixed_run else [dims]


def spelled(root: Node) -> Node:
    """A normal form as an expression that can be printed."""
    new: dict[Node, Node] = {}
    for value in walk([root]):
        args = [new[arg] for arg in value.args]
        lists = [host.sequence([arg]) if is_size(arg) else arg for arg in args]
        match value.op:
            case "chain" if value.type is Host.INTS:
                new[value] = sequences.chained(lists)
            case "mixed":
                whole = shapes.operation("broadcast", *lists)
                new[value] = host.item(whole, ZERO) if is_size(value) else whole
            case "slice_length":
                new[value] = host.item(shapes.operation("sliced", lists[0], ZERO, *args[1:]), ZERO)
            case "rest":
                elements, others = map(shapes.size_of, args)
                new[value] = _apply("floor_divide", elements, _apply("negative", others))
            case _:
                new[value] = node(value.op, tuple(args), value.type, value.value, value.level)
    return new[root]


def _is_one_or(item: Node, other: Node) -> bool:
    """In every branch."""
    if item.op == "if" and is_size(item):
        return all(_is_one_or(branch, other) for branch in item.args[1:])
    return item is other or (item is ONE and is_size(other))


def _spelled_once(item: Node) -> Node:
    """A sum, and any integer that depends on a group, has one spelling."""
    return index_of(item).node if is_size(item) and (item.op in ("add", "subtract") or is_of_group(item)) else item


def _cancelled(dims: Dims, target: Dims) -> Node | None:
    """What the -1 of a reshape stands for, if the target's other items are among the shape's."""
    left = list(dims)
    for item in (item for item in target if item not in (MINUS_ONE, ONE)):
        if item not in left:
            return None
        left.remove(item)
    return reduce(partial(_apply, "multiply"), left or [ONE]) if all(map(is_size, left)) else None


def _stated(forms: Sequence[ShapePattern]) -> Node:
    shape = None
    for form in reversed(forms):
        own = _chain(host.sequence([dim]) if is_size(dim) else dim for dim in form.dims)
        shape = node("if", (form.when, own, shape), Host.INTS) if shape and form.when else own
    assert shape
    return shape


def _changed(shape: Node, axis: Node, change: Callable[[Node], Dims]) -> Dims | None:
    dims, at = shape.args, _position(shape.args, axis)
    return None if at is None else (*dims[:at], *change(dims[at]), *dims[at + 1 :])


def _part(shape: Node, start: Node, stop: Node, step: Node) -> Dims | None:
    first, end = _cut(shape.args, start), _cut(shape.args, stop)
    return None if first is None or end is None or step is not ONE else shape.args[first:end]


def _repeated(items: Node, count: Node) -> Dims | None:
    if count.op == "const":
        return items.args * min(count.value, host.LONGEST_RANGE)
    return tuple(map(_ones_like, count.args[0].args)) if items.args == (ONE,) and count.op == "len" else None


def _are_as_long(items: Iterable[Node]) -> bool:
    return len(set(map(_ones_like, items))) == 1


def _range(*bounds: Node) -> Dims | None:
    if not all(bound.op == "const" for bound in bounds) or bounds[2] is ZERO:
        return None
    return tuple(map(host.literal, range(*(bound.value for bound in bounds))[: host.LONGEST_RANGE]))


def _reduced(shape: Node, axes: Node, keepdims: Node) -> Dims | None:
    dims = shape.args
    every = host.integer_range(ZERO, node("len", (shape,), Host.INT), ONE)
    if axes.args == (every,) and keepdims is host.FALSE:
        return ()
    marked = [_position(dims, axis) for axis in axes.args]
    if None in marked or len(set(marked)) < len(marked) or keepdims.op != "const":
        return None
    return tuple(ONE if at in marked else item for at, item in enumerate(dims) if keepdims.value or at not in marked)


def _transposed(shape: Node, axes: Node) -> Dims | None:
    order = [at for axis in axes.args if (at := _position(shape.args, axis)) is not None]
    return tuple(shape.args[at] for at in order) if len(order) == len(axes.args) == len(shape.args) else None
