"""A sort is a stage of its own. It reads one view of a buffer as it is stored, and writes whole buffers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.graph import Level, Node, node
from opgen.formula.scope import updates_of
from opgen.plan.inlining import Inliner
from opgen.plan.lines import Lines
from opgen.plan.model import Access, Buffer, IndexStep, Order, Outer, Role, is_tile
from opgen.plan.proofs import Proofs
from opgen.plan.temporaries import Temporaries
from opgen.plan.values import Inline, Lanes, Space, Write, reshape_to
from opgen.spec.model import Spec

_INDEX_DTYPES = (DType.INT32, DType.INT64)


class Sorts:
    """`origin` is always the formula's value that is being planned."""

    def __init__(
        self, proofs: Proofs, lanes: Lanes, lines: Lines, temporaries: Temporaries, inliner: Inliner, spec: Spec
    ) -> None:
        self._proofs, self._lanes, self._lines = proofs, lanes, lines
        self._temporaries, self._inliner = temporaries, inliner
        self._updated = {output for _, output in updates_of(spec)}
        self._spaces: dict[tuple[Node, ...], Space] = {}  # the values and the indices of one sort share theirs
        self._writes: dict[Node, Write] = {}  # by what they store

    def sorted(self, origin: Node, operand: Inline, outer: Outer | None) -> Inline:
        """The result, loaded from a temporary."""
        source, axis, count, descending = origin.args
        tile, shape = self._lanes.load(self._source(operand, origin)), shapes.shape_of(origin)
        own = Space(shapes.shape_of(source), host.sequence([axis]), outer, host.TRUE, order=Order(count, descending))
        space = self._spaces.setdefault((tile, axis, count, descending), own)
        dtype = tile.dtype if origin.value == "values" else DType.INT32
        lanes = node("sort", (tile,), dtype, (origin.value, list(self._spaces.values()).index(space)), Level.TENSOR)
        self._lanes.note(lanes, [origin])
        if lanes not in self._writes:
            name = self._lines.name_of([origin]) or f"{self._lines.first_needing(origin).name}_operand"
            target = Access(self._temporaries.new(name, dtype, shape, outer))
            self._writes[lanes] = Write(target, Inline(lanes, shape, shape, space, outer), host.TRUE, 0, origin)
            self._temporaries.writes.append(self._writes[lanes])
        return Inline(self._temporaries.read(self._writes[lanes].access.buffer, origin.dtype), shape, shape)

    def fused(self, outputs: Sequence[Write]) -> Iterator[Write]:
        """A sort stores straight into an output that would only copy its temporary, if nothing else reads that."""
        sorts = {write.access.buffer: write for write in self._writes.values()}
        writes = (*self._temporaries.writes, *outputs) if sorts else ()
        readers = Counter(each.buffer for write in writes for each in self._lanes.loads_of(write.value.lanes).values())
        for write in outputs:
            copied, target = self._copied(write) if sorts else None, write.access.buffer
            sort = sorts.get(copied) if copied and readers[copied] == 1 and target.name not in self._updated else None
            if sort is None or (sort.origin.value == "values" and sort.value.lanes.dtype is not target.dtype):
                yield write
                continue
            own = sort.value.lanes
            lanes = node(own.op, own.args, target.dtype, own.value, Level.TENSOR)
            self._lanes.note(lanes, list(self._lanes.origins[own]))
            yield replace(write, access=Access(target), value=replace(sort.value, lanes=lanes))

    def _source(self, operand: Inline, origin: Node) -> Access:
        operand = replace(operand, lanes=_narrowest(operand.lanes))
        access = self._lanes.accesses.get(operand.lanes)
        if access and access.buffer.role is not Role.COUNTER and self._proofs.same(access.shape, operand.base):
            access = self._proofs.extended(access, reshape_to(operand.shape))
            if self._proofs.is_affine(access) and all(map(_keeps_runs, access.steps)):
                return access
        stored = self._lanes.accesses[_narrowest(self._inliner.spilled(operand, origin).lanes)]
        return self._proofs.extended(stored, reshape_to(operand.shape))

    def _copied(self, write: Write) -> Buffer | None:
        """The buffer of which it is a whole copy, perhaps from one dtype of indices to the other."""
        lanes, target = write.value.lanes, write.access.buffer
        while lanes.op == "cast" and lanes.type in _INDEX_DTYPES and lanes.args[0].type in _INDEX_DTYPES:
            lanes = lanes.args[0]
        if not is_tile(lanes) or not write.access.is_contiguous:
            return None
        source = self._lanes.accesses[lanes]
        is_whole = source.is_contiguous and self._proofs.same(source.shape, write.value.base)
        return source.buffer if is_whole and source.buffer.outer == target.outer == write.value.outer else None


def _narrowest(lanes: Node) -> Node:
    """Without the casts that change no value, and so neither the order."""
    while lanes.op == "cast" and isinstance(own := lanes.args[0].type, DType) and _holds(lanes.dtype, own):
        lanes = lanes.args[0]
    return lanes


def _holds(wide: DType, narrow: DType) -> bool:
    if wide.is_integer and narrow.is_integer:
        return wide.limits[0] <= narrow.limits[0] and narrow.limits[1] <= wide.limits[1]
    return narrow is DType.BOOL or (wide is DType.FLOAT32 and narrow.size < wide.size)


def _keeps_runs(step: IndexStep) -> bool:
    """Whether neighbouring elements stay so. Any other view is quicker to copy first than to load one by one."""
    return step.op in ("reshape", "transpose", "piece", "window") or (step.op == "slice" and step.args[-1] is host.ONE)
