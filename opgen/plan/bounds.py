"""The most that a size can add up to over all groups, whatever their ends are. Tiling cannot see the ends.

A size is first bounded by a polynomial in the group's rows, with no negative factor. The rows of all groups add up to
no more than their limit, and so do their powers to no more than its powers.
"""

import math
from fractions import Fraction
from functools import cache, reduce
from itertools import pairwise

from opgen.formula import host, ops, sequences, shapes
from opgen.formula.graph import Host, Node, walk
from opgen.formula.groups import GROUP, LO, ROWS, is_of_group
from opgen.plan.indices import Index, index_of, quotient_of
from opgen.plan.sizes import FAR, ONE, ZERO, Dims, Sizes, is_ones, is_size, spelled

_ONE = Index() + 1
_LARGEST_FACTOR = 1 << 48
_WITHIN_ALL_OPERANDS = ("minimum", "maximum", "mixed", "abs", "sign", "bitwise_and", "bitwise_or", "bitwise_xor")
_WITHIN_OPERAND = ("sliced", "strided_shape", "reduced", "divided", "indexed", "expanded", "transposed", "part", "trim")


class _Unbounded(Exception):
    """No bound is known."""


def most_elements(sizes: Sizes, shape: Node, iterations: Node) -> Node | None:
    """Of a shape, in all the iterations for which it exists. The host can evaluate the result."""
    bounds, total = _Bounds(sizes), Index()
    try:
        each = reduce(Index.__mul__, map(bounds.of_item, bounds.counted(sizes.dims(shape))), _ONE)
    except _Unbounded:
        return None
    for term, factor in each.terms:
        own = Index(((term, factor),))
        total += own.at({ROWS: bounds.limit}) if ROWS in term else own * index_of(iterations)
    divisor = math.lcm(*(Fraction(factor).denominator for _, factor in total.terms))
    if divisor > _LARGEST_FACTOR or any(factor * divisor > _LARGEST_FACTOR for _, factor in total.terms):
        return None
    result = spelled((total * divisor).node)
    return result if divisor == 1 else host.call("floor_divide", result, divisor)


class _Bounds:
    """All nodes are normal forms."""

    def __init__(self, sizes: Sizes) -> None:
        self._comparer, self._sizes = sizes.comparer, sizes
        self._atom = cache(self._of_atom)
        self.limit = self._most(self._comparer.limit)

    def counted(self, dims: Dims) -> list[Node]:
        """Without the leading axes of a shape whose other axes the next item goes through: its bound has them all."""

        def leads(item: Node, following: Node) -> bool:
            if item.op != "part" or following.op != "each" or not is_of_group(following):
                return False
            if (item.args[0], True) not in _gone_through(*following.args):
                return False
            (run,) = following.args[0].args[0].args
            count = spelled(run.args[1])
            stop = host.choice(host.call("equal", count, 0), FAR, host.call("negative", count))
            return item.args[1:] == (ZERO, self._sizes.normal(stop), ONE)

        return [item for item, following in pairwise([*dims, ONE]) if not leads(item, following)]

    def of_item(self, item: Node) -> Index:
        """The elements that a size or a run of sizes stands for."""
        if is_size(item):
            return self._most(index_of(item))
        return self._filled(item) if is_of_group(item) else Index.atom(ops.make("product", item))

    def _most(self, value: Index) -> Index:
        """At least the value, and at least 0."""
        kept = ((term, max(n, -n)) for term, n in value.terms if n > 0 or not all(map(self._comparer.is_size, term)))
        return Index.of(kept).replaced(self._atom)

    def _magnitude(self, value: Node) -> Index:
        own = index_of(value)
        return self._most(own) if self._comparer.is_natural(own) else self._most(own) + self._most(own * -1)

    def _of_atom(self, atom: Node) -> Index:
        """At least its magnitude."""
        is_size_, args = self._comparer.is_size(atom), atom.args
        if atom is ROWS or not is_of_group(atom):
            return Index.atom(atom if is_size_ else host.call("abs", atom))
        if atom in (LO, GROUP):
            return self.limit if atom is LO else self._comparer.count
        if inner := quotient_of(atom):
            return self._magnitude(args[0]) * Fraction(1, inner[1]) + int(not is_size_)
        match atom.op:
            case "round_index":
                return self._magnitude(self._sizes.normal(atom.value.count))
            case "slice_length":
                return self._taken(*args[1:]) or self._magnitude(args[0])
            case "floor_divide" | "right_shift":
                return self._magnitude(args[0])
            case "remainder" | "fmod":
                return self._magnitude(args[1])
            case "multiply":
                return self._magnitude(args[0]) * self._magnitude(args[1])
            case "power" if args[1].op == "const" and args[1].value <= 4:
                return reduce(Index.__mul__, [self._magnitude(args[0])] * args[1].value, _ONE)
            case op if op in (*_WITHIN_ALL_OPERANDS, "add", "subtract", "negative", "if"):
                return sum((self._magnitude(arg) for arg in args if arg.type is Host.INT), Index())
            case "cast" if args[0].type is Host.BOOL:
                return _ONE
            case "len":
                return _ONE * host.LONGEST_RANGE
            case "item" if not is_of_group(args[0]):
                return Index.atom(ops.make("total", _magnitudes(args[0], 0)))
            case "item" | "product" | "rest":
                return self._filled(args[0])
        raise _Unbounded

    def _taken(self, start: Node, stop: Node, step: Node) -> Index | None:
        """The length of a slice whose own bounds limit it."""
        if step is FAR:
            return _ONE
        first, end = index_of(start), index_of(stop)
        is_forward = FAR not in walk([stop]) and step.op == "const" and step.value > 0
        is_plain = is_forward and self._comparer.is_natural(first) and self._comparer.is_natural(end)
        return self._most(end - first) if is_plain else None

    def _filled(self, shape: Node) -> Index:
        """The elements of a shape, with 1 in place of each 0. No view or reduction of it has more."""
        args = shape.args
        if not is_of_group(shape):
            return Index.atom(ops.make("product", _magnitudes(shape, 1)))
        match shape.op:
            case "chain" | "mixed":
                return reduce(
                    Index.__mul__, map(self._filled_item, self.counted(args) if shape.op == "chain" else args), _ONE
                )
            case "sliced" if not any(map(is_of_group, args[:2])) and (length := self._taken(*args[2:])):
                others = shapes.operation("reduced", args[0], host.sequence([args[1]]), host.TRUE)
                return self._filled(others) * (length + 1)
            case "repeated" if is_ones(shape):
                return _ONE
            case "reshaped" | "joined" | "if":
                return sum((self._filled(arg) for arg in args if arg.type is Host.INTS), Index())
            case "each":
                return reduce(Index.__mul__, (self._filled(items) for items, _ in _gone_through(*args)), _ONE)
            case op if op in _WITHIN_OPERAND:
                return self._filled(args[0])
        raise _Unbounded

    def _filled_item(self, item: Node) -> Index:
        if not is_size(item):
            return self._filled(item)
        if is_of_group(item):
            return self._magnitude(item) + 1
        return index_of(host.call("maximum", item, 1))


def _gone_through(element: Node, body: Node) -> list[tuple[Node, bool]]:
    """For a comprehension whose sizes are products of items, as tile's are: the lists, of which no item comes twice.

    With each comes whether the items are its last ones.
    """
    if body.op in ("chain", "multiply"):
        return [items for factor in body.args for items in _gone_through(element, factor)]
    if body is ONE:
        return []
    match element.args[0].args:
        case (run,) if run.op == "range" and run.args[::2] == (ZERO, ONE) and body.op == "item":
            turns = (index_of(element), index_of(element) - index_of(run.args[1]))
            if index_of(body.args[1]) in turns and element not in walk([body.args[0]]):
                return [(body.args[0], index_of(body.args[1]) == turns[1])]
    raise _Unbounded


def _magnitudes(items: Node, least: int) -> Node:
    """Each is at least `least`."""

    def own(item: Node) -> Node:
        return host.sequence([host.call("maximum", host.call("abs", item), least)])

    return sequences.each(spelled(items), own, "size'")
