"""Counters, gathers and scatters. A gather becomes an indirect load, and a scatter an indirect store."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.numbers import Numbers, cast
from opgen.formula.ops import Kind, kind_of
from opgen.plan.inlining import Inliner, span_of
from opgen.plan.model import Access, Indexing, IndexStep, Outer, Role, Scatter, Span, is_tile
from opgen.plan.parts import Joiner, steps_between
from opgen.plan.proofs import Proofs
from opgen.plan.runs import as_scalar_work, is_scalar_work
from opgen.plan.sizes import FAR, MINUS_ONE, ONE, Dims
from opgen.plan.temporaries import Temporaries
from opgen.plan.values import Inline, Lanes, Part, Parts, Space, Value, broadcast_to, reshape_to, tensors

_MOST_GATHERED_LOADS = {Indexing.RUNS: 4, Indexing.LANES: 1}  # of a source that is computed where it is gathered
_NUMBERS = Numbers()


class Indexer:
    """`origin` is always the formula's value that is being planned."""

    def __init__(
        self,
        proofs: Proofs,
        lanes: Lanes,
        temporaries: Temporaries,
        inliner: Inliner,
        joiner: Joiner,
        needed: Mapping[Node, Node],
        updated: Collection[str],
    ) -> None:
        self._proofs, self._lanes, self._temporaries, self._inliner = proofs, lanes, temporaries, inliner
        self._joiner, self._needed, self._updated = joiner, needed, updated

    def counted(self, origin: Node) -> Inline:
        shape = shapes.shape_of(origin)
        return Inline(self._lanes.load(Access(self._temporaries.counter(shape))), shape, shape)

    def gathered(self, origin: Node, source: Inline, indices: Sequence[Inline], outer: Outer | None) -> Inline:
        indexing, step, shape = self._indexing(indices, origin), _indirect(origin), shapes.shape_of(origin)
        positions = [self._index(index, indexing, origin, shape).lanes for index in indices]
        source = self._inliner.settled(self._inliner.detached(source, origin), origin)
        if not self._can_gather(source, step, indexing):
            source = self._inliner.spilled(source, origin)

        def gathered(load: Node) -> Node | None:
            access = self._lanes.accesses[load]
            if not _keeps_zero(source.lanes) and self._proofs.within(access.shape, step.shape):
                return None
            own = self._lanes.load(self._proofs.extended(access, broadcast_to(source.shape), step))
            return node("gather", (own, *positions), own.type, indexing)

        lanes = self._lanes.replaced(source.lanes, gathered, is_tile)
        if not _keeps_zero(source.lanes):
            lanes = _zero_unless(_are_in_range(source.shape, origin.args[1], positions), lanes)
        result = Inline(lanes, shape, shape, None, outer)
        return self._inliner.spilled(result, origin) if origin in self._combined else result

    @cached_property
    def _combined(self) -> set[Node]:
        """What combining scatters are computed from. They cannot gather, and a gather is often the smallest part."""
        scatters = (each for each in self._needed if each.op == "scatter" and each.value)
        roots = (root for each in scatters for root in (each.args[1], *each.args[2].args[2:]))
        return set(walk(roots, stop=lambda each: kind_of(each) not in (Kind.ELEMENTWISE, Kind.CHOICE, Kind.VIEW)))

    def scattered(self, origin: Node, base: Value, value: Value, indices: Sequence[Inline]) -> Parts:
        whole, source, region = origin.args
        shape = shapes.shape_of(region)
        steps = [*steps_between(whole, region.args[0]), _indirect(region), broadcast_to(shape)]
        is_of_rows = isinstance(value, Inline) and span_of(value, self._proofs) is Span.ROWS and not origin.value
        scatter = Scatter(Indexing.RUNS if is_of_rows else self._indexing(indices, origin), origin.value)
        indexing = scatter.indexing if scatter.is_fused else Indexing.LANES
        indices = [self._index(index, indexing, origin, shape) for index in indices]
        if not scatter.is_fused:
            indices = [self._without_gathers(index, origin) for index in indices]
            value = self._without_gathers(self._joiner.whole(value, source), origin)
        if isinstance(value, Parts) and scatter.is_fused and self._keeps_positions(value, shape, indices):
            parts = list(self._in_parts(value, [*steps, reshape_to(value.shape)], indices, origin))
        else:
            stored = self._inliner.viewed(self._joiner.whole(value, source), broadcast_to(shape), origin)
            parts = [Part(tuple(steps), stored, indices=tuple(indices))]
        parts = [replace(part, scatter=scatter, value=self._in_order(part, origin)) for part in parts]
        return self._joiner.overwritten(base, whole, parts)

    def _in_order(self, part: Part, origin: Node) -> Inline:
        """A stage that reduces goes through its rows in turn. Duplicates are quick to find only if the indices do."""
        value, space = part.value, part.value.space
        if space is None or span_of(value, self._proofs) is Span.ROWS:
            return value
        follow_rows = not value.is_reshaped and all(self._is_of_rows(index, space) for index in part.indices)
        return value if follow_rows else self._inliner.detached(value, origin)

    def _is_of_rows(self, index: Inline, space: Space) -> bool:
        """A view of an index has the view's whole shape, so its loads must tell where it is broadcast."""
        loads = self._lanes.loads_of(index.lanes).values()
        before = (next((shape for shape, _ in each.broadcasts), each.shape) for each in loads)
        return all(self._proofs.within(shape, space.rows) for shape in before)

    def _indexing(self, indices: Sequence[Inline], origin: Node) -> Indexing:
        """Where only a call tells whether any axes follow the indexed ones, it is likely that some do."""
        ends = {each.shape: self._dims(each.shape)[-1:] for each in indices if each.lanes.level is Level.TENSOR}
        unsure = {shape: last[0] for shape, last in ends.items() if last not in ((), (ONE,))}
        may_assume = self._proofs.may_assume and not (origin.op == "scatter" and origin.value)  # one stage takes both
        if not all(last.op == "repeated" and may_assume for last in unsure.values()):
            return Indexing.LANES
        for shape in unsure:
            is_one = host.equality(shapes.size_of(shapes.operation("part", shape, MINUS_ONE, FAR, ONE)), ONE)
            self._proofs.assume("indices choose whole runs of the last axis", is_one, self._needed[origin])
        return Indexing.RUNS

    def _index(self, index: Inline, indexing: Indexing, origin: Node, shape: Node) -> Inline:
        index = self._inliner.detached(index, origin)
        if indexing is Indexing.LANES:
            index = self._inliner.tabulated(index, shape, origin)
        if (indexing is Indexing.RUNS and not is_scalar_work(index.lanes)) or self._reads_an_update(index):
            index = self._inliner.spilled(index, origin)
        index = self._inliner.settled(index, origin)
        return replace(index, lanes=as_scalar_work(index.lanes, self._lanes)) if indexing is Indexing.RUNS else index

    def _reads_an_update(self, index: Inline) -> bool:
        """Any core may read any index, at any time in its stage."""
        inputs = (each for each in walk([index.lanes]) if each.op == "input")
        names = {self._lanes.accesses[each].buffer.name if is_tile(each) else each.value for each in inputs}
        return not names.isdisjoint(self._updated)

    def _without_gathers(self, value: Inline, origin: Node) -> Inline:
        """For a scatter that has a stage of its own."""
        value = self._inliner.detached(value, origin)
        return self._inliner.spilled(value, origin) if _has_gathers(value) else value

    def _can_gather(self, source: Inline, step: IndexStep, indexing: Indexing) -> bool:
        """Whether its loads can be, so that its work is done on the gathered elements alone."""
        loads = self._lanes.loads_of(source.lanes).values()
        moved = [each for each in loads if _keeps_zero(source.lanes) or not self._proofs.within(each.shape, step.shape)]
        return (
            not _has_gathers(source)
            and len(moved) <= _MOST_GATHERED_LOADS[indexing]
            and all(each.buffer.role is not Role.COUNTER for each in moved)
            and (_keeps_zero(source.lanes) or source.lanes.type is not DType.FLOAT8_E8M0)
        )

    def _keeps_positions(self, value: Parts, shape: Node, indices: Sequence[Inline]) -> bool:
        """Whether each part has all of the indices, in their order, and so can tell which duplicate is the last."""
        whole = self._dims(shape)
        if not self._proofs.same(value.shape, shape) or any(part.scatter for part in value.parts):
            return False
        shared = min(_trailing_ones(self._proofs.sizes.dims(index.shape), len(whole)) for index in indices)
        front = whole[: len(whole) - shared]
        return all(
            (step.op in ("reshape", "piece") or (step.op == "slice" and step.args[-1] is ONE))
            and self._dims(step.shape)[: len(front)] == front
            for part in value.parts
            for step in part.steps
        )

    def _in_parts(
        self, value: Parts, steps: Sequence[IndexStep], indices: Sequence[Inline], origin: Node
    ) -> Iterator[Part]:
        for part in value.parts:
            own = (self._joiner.cut(index, value.shape, part, origin) for index in indices)
            yield replace(part, steps=(*steps, *part.steps), indices=tuple(own))

    def _dims(self, shape: Node) -> Dims:
        return self._proofs.sizes.bare(self._proofs.sizes.dims(shape))


def _indirect(gather: Node) -> IndexStep:
    source, axes = gather.args[:2]
    return IndexStep("indirect", (axes,), shapes.operation("reduced", shapes.shape_of(source), axes, host.TRUE))


def _has_gathers(value: Inline) -> bool:
    return any(each.op == "gather" for each in tensors([value.lanes]))


def _keeps_zero(lanes: Node) -> bool:
    """Whether it is a load, perhaps converted, of which zero bits give zero bits."""
    while lanes.op in ("cast", "view") and DType.FLOAT8_E8M0 not in (lanes.type, lanes.args[0].type):
        lanes = lanes.args[0]
    return is_tile(lanes)


def _are_in_range(shape: Node, axes: Node, indices: Sequence[Node]) -> Node:
    tests = []
    for at, index in enumerate(indices):
        size = host.item(shape, host.item(axes, host.literal(at)))
        tests += [_NUMBERS.apply("less", [index, size])]
        tests += [_NUMBERS.apply("greater_equal", [index, host.call("negative", size)])]
    return reduce(lambda a, b: _NUMBERS.apply("bitwise_and", [a, b]), tests)


def _zero_unless(condition: Node, lanes: Node) -> Node:
    wide = cast(lanes, lanes.dtype.widened)
    return cast(node("where", (condition, wide, cast(host.ZERO, wide.dtype)), wide.type), lanes.dtype)


def _trailing_ones(dims: Dims, most: int) -> int:
    return next((at for at, item in enumerate(reversed(dims)) if item is not ONE), most)
