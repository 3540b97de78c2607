"""What a loop over groups stores, as parts with that outer axis."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, reduce

from opgen.formula import host, shapes
from opgen.formula.graph import Host, Level, Node, walk
from opgen.formula.groups import GROUP, LO, Groups, is_of_group
from opgen.plan.indices import Index, index_of, of_next_group
from opgen.plan.model import IndexStep, Segments
from opgen.plan.parts import Joiner, step_of
from opgen.plan.proofs import Proofs
from opgen.plan.sizes import FAR, MINUS_ONE, ONE, ZERO, Dims, is_size, spelled
from opgen.plan.values import Inline, Part, Parts, Value

_SEEN_TO_EXIST = ("sliced", "reduced", "expanded", "transposed")  # if their axes are seen to


class GroupStores:
    def __init__(self, groups: Groups, proofs: Proofs, joiner: Joiner) -> None:
        self._groups, self._proofs, self._sizes, self._joiner = groups, proofs, proofs.sizes, joiner

    def assigned(self, origin: Node, base: Value, value: Value) -> Parts:
        whole, source, region = origin.args
        step, outer = step_of(region), Segments(self._groups)
        suits = doubted(self._proofs, origin)
        stored = [
            replace(part, value=replace(part.value, outer=outer), when=host.conjunction(suits, part.when))
            for part in self._joiner.inside([step], value, source, base.shape)
        ]
        if isinstance(base, Inline) and base.lanes.level < Level.TENSOR:
            return Parts((*stored, *self._between(base, step, suits)), base.shape)
        return self._joiner.overwritten(base, whole, stored)

    def _between(self, base: Inline, window: IndexStep, suits: Node) -> Iterator[Part]:
        """One number fills what no group stores, so that no element is stored twice and no core waits."""
        sizes, comparer, count, axis = self._sizes, self._sizes.comparer, self._groups.count, window.args[0]
        start, stop, size = (index_of(sizes.normal(each)) for each in (*window.args[1:3], host.item(base.shape, axis)))

        def part(first: Node, end: Node, when: Node, outer: Segments | None) -> Part:
            shape = shapes.operation("sliced", base.shape, axis, first, end, ONE)
            value = Inline(base.lanes, shape, shape, None, outer)
            return Part((IndexStep("slice", (axis, first, end, ONE), shape),), value, when)

        if (head := start.at({LO: Index(), GROUP: Index()})) != Index():
            yield part(ZERO, spelled(head.node), host.TRUE, None)
        own, outer = spelled(start.node), Segments(self._groups, has_rest=True)
        is_group = host.call("less", GROUP, count)
        if suits is not host.TRUE or stop != of_next_group(start):
            end = spelled(stop.node)
            end = end if comparer.is_natural(stop - start) else host.call("maximum", own, end)
            first = host.choice(host.conjunction(is_group, suits), end, own)
            yield part(first, host.choice(is_group, spelled(of_next_group(start).node), FAR), host.TRUE, outer)
        elif start.at({LO: Index(), GROUP: comparer.count}) != size:
            yield part(own, FAR, host.call("equal", GROUP, count), outer)


def doubted(proofs: Proofs, stored: Node) -> Node:
    """What the kernel must test of a group, before it stores the value of an `assign_groups`."""
    return _Doubts(proofs, shapes.shape_of(stored.args[2])).of(stored.value)


class _Doubts:
    """Finds which of the checks on a group's shapes are not seen to hold. None matters if its window is empty."""

    def __init__(self, proofs: Proofs, window: Node) -> None:
        self._proofs, self._sizes, self._window = proofs, proofs.sizes, proofs.sizes.dims(window)
        self._exists = cache(self._is_seen_to_exist)

    def of(self, condition: Node) -> Node:
        checks = (part for part in walk([condition], stop=lambda part: part.op != "and") if part.op != "and")
        return reduce(host.conjunction, (check for check in checks if not self._holds(check)), host.TRUE)

    def _holds(self, check: Node) -> bool:
        sizes = self._sizes
        if check.op == "not" and check.args[0].op == "and":
            return any(self._holds(host.negation(arg)) for arg in check.args[0].args)
        if check.op == "not" and check.args[0].op == "or":
            return all(self._holds(host.negation(arg)) for arg in check.args[0].args)
        if not all(self._exists(part) for part in walk([check]) if part.type is Host.INTS and is_of_group(part)):
            return False
        match check.op, check.args:
            case "is_shape", _:
                return True
            case "fills", (value, region):
                return self._proofs.within(value, region)
            case "stretches", (value, target):
                own, whole = sizes.dims(value), sizes.dims(target)
                is_natural = all(sizes.comparer.is_natural(index_of(each)) for each in whole if is_size(each))
                return is_natural and (not own or _is_stretched(own, whole))
            case "greater_equal", (rank, least) if rank.op == "len" and least.op == "const":
                return sum(map(is_size, sizes.dims(rank.args[0]))) >= int(least.value)
            case "equal", (a, b) if a.type is Host.INTS:
                return self._proofs.identical(a, b)
            case (("less" | "less_equal"), (a, b)) | (("greater" | "greater_equal"), (b, a)) if a.type is Host.INT:
                is_strict = check.op in ("less", "greater")
                return sizes.comparer.is_natural(index_of(sizes.normal(b)) - index_of(sizes.normal(a)) - is_strict)
            case "are_axes", (axes, rank) if axes.op == "tuple" and len(axes.args) == 1:
                axis, count = sizes.normal(axes.args[0]), sizes.normal(rank)
                return axis.op == count.op == "const" and bool(-count.value <= axis.value < count.value)
            case "not", (test,):
                return sizes.normal(test) is host.FALSE
        return sizes.normal(check) is host.TRUE

    def _is_seen_to_exist(self, shape: Node) -> bool:
        """Given that its operands do."""
        sizes, args = self._sizes, shape.args
        dims = sizes.dims(shape)
        if shape.op in ("tuple", "chain", "part", "range", "if", "each"):
            return True
        if shape.op == "broadcast":
            return any(self._proofs.identical(arg, shape) for arg in args) or self._are_operands(dims, args)
        if any(not is_size(item) and is_of_group(item) for item in dims):
            return False
        match shape.op:
            case "indexed":
                size, at = (index_of(sizes.normal(each)) for each in (host.item(*args[:2]), args[2]))
                return sizes.comparer.is_natural(at) and sizes.comparer.is_natural(size - at - 1)
            case "reshaped":
                divisors = [item for item in sizes.dims(args[1]) if item.op != "const"]
                is_safe = MINUS_ONE not in sizes.dims(args[1]) or set(divisors) <= set(self._window)
                return is_safe and _elements(dims) == _elements(sizes.dims(args[0]))
            case "joined":
                axes = host.sequence([args[0]])
                return len({sizes.dims(shapes.operation("reduced", each, axes, host.TRUE)) for each in args[1:]}) == 1
        return shape.op in _SEEN_TO_EXIST

    def _are_operands(self, dims: Dims, operands: Sequence[Node]) -> bool:
        """Whether a broadcast has only sizes that its operands have, and so none that rests on their being equal."""
        return set(dims) <= {item for operand in operands for item in self._sizes.dims(operand)}


def _is_stretched(dims: Dims, target: Dims) -> bool:
    pairs = zip(reversed(dims), reversed(target), strict=False)
    return len(dims) <= len(target) and all(own is size or (own is ONE and is_size(size)) for own, size in pairs)


def _elements(dims: Dims) -> tuple[Index, Counter[Node]]:
    product = reduce(Index.__mul__, map(index_of, filter(is_size, dims)), Index() + 1)
    return product, Counter(item for item in dims if not is_size(item))
