"""Lets a stage that reduces along rows also sum down its columns, as the gradient of a norm's weight needs.

Each core adds up its own rows, and stores that as one line of a temporary. A later stage sums those few lines, and so
does not load the operands again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.graph import Host, Level, Node, node
from opgen.plan.inlining import span_of
from opgen.plan.model import Access, Role, Span, cores_of
from opgen.plan.proofs import Proofs
from opgen.plan.sizes import ONE, ZERO, is_size
from opgen.plan.temporaries import Temporaries
from opgen.plan.values import Inline, Lanes, Space, Write, tensors


class Totals:
    def __init__(self, proofs: Proofs, lanes: Lanes, temporaries: Temporaries) -> None:
        self._proofs, self._lanes, self._temporaries = proofs, lanes, temporaries
        # Both are by the condition as well.
        self._summing: dict[tuple[Space, Node], Space] = {}  # for the columns' space, that of the cores' lines
        self._lines: defaultdict[Node, dict[Node, Node]] = defaultdict(dict)  # what stands for each sum

    def fused(self, writes: Sequence[Write]) -> Iterator[Write]:
        """The same writes, with each of the columns' sums before the one that needs it."""
        spaces: defaultdict[Node, dict[Space, bool]] = defaultdict(dict)  # and whether all of its writes are sums
        for write in writes if self._proofs.may_assume else ():
            if (space := write.value.space) and not (space.reduced_outer or space.order):
                spaces[write.when][space] = spaces[write.when].get(space, True) and self._is_sum(write)
        for write in writes:
            columns, own = write.value.space, spaces[write.when]
            others = (each for each in own if each is not columns and (each, write.when) not in self._summing)
            if columns and own.get(columns) and (rows := next((r for r in others if self._cross(r, columns)), None)):
                yield from self._split(write, rows, columns)
            else:
                yield write

    def _is_sum(self, write: Write) -> bool:
        """Whether it has an element for each row, from float32 sums of what the inputs give."""
        sums = [value for value in tensors([write.value.lanes], _is_reduction) if _is_reduction(value)]
        terms = tensors(value.args[0] for value in sums)
        loads = (self._lanes.accesses[value] for value in terms if value in self._lanes.accesses)
        return (
            span_of(write.value, self._proofs) is Span.ROWS
            and not write.access.is_indirect
            and all(value.value[0] == "sum" and value.type is DType.FLOAT32 for value in sums)
            and not any(map(_is_reduction, terms))
            and all(load.buffer.role is Role.INPUT for load in loads)
        )

    def _cross(self, rows: Space, columns: Space) -> bool:
        """Whether the one is likely to reduce the last axes of a shape, and the other all before them."""
        if rows.outer or columns.outer or not self._proofs.same(rows.shape, columns.shape):
            return False
        along, down = (self._proofs.sizes.dims(space.rows) for space in (rows, columns))
        if len(along) == len(down) and all(map(is_size, (*along, *down))):
            return bool(along) and along[-1] is ONE and all(ONE in pair for pair in zip(along, down, strict=True))
        return columns.axes.op == "range" and columns.axes.args[0] is ZERO and rows.axes.op in ("tuple", "range")

    def _split(self, write: Write, rows: Space, columns: Space) -> Iterator[Write]:
        self._assume_crossed(rows, columns, write.when)
        lines = self._lines[write.when]
        for value in tensors([write.value.lanes], _is_reduction):
            if _is_reduction(value) and value not in lines:
                yield self._total(value, write, rows, columns)
        lanes = self._lanes.replaced(write.value.lanes, lines.get, lambda value: not value.args or _is_reduction(value))
        yield replace(write, value=replace(write.value, lanes=lanes, space=self._summing[columns, write.when]))

    def _total(self, value: Node, write: Write, rows: Space, columns: Space) -> Write:
        name = f"{write.access.buffer.name}_by_core"
        buffer = self._temporaries.new(name, DType.FLOAT32, columns.rows, None)
        if (columns, write.when) not in self._summing:
            lines = host.chain([host.sequence([cores_of(buffer)]), columns.rows])
            self._summing[columns, write.when] = Space(lines, host.sequence([ZERO]), None, write.when)
        buffer = replace(buffer, shape=self._summing[columns, write.when].shape)
        loaded = self._lanes.load(Access(buffer))
        self._lines[write.when][value] = node("reduce", (loaded,), value.type, value.value, Level.TENSOR)
        terms = Inline(value.args[0], rows.shape, rows.shape, rows)
        return Write(Access(buffer), terms, write.when, 0, write.origin, is_total=True)

    def _assume_crossed(self, rows: Space, columns: Space, when: Node) -> None:
        along, down, whole = (node("product", (each,), Host.INT) for each in (rows.rows, columns.rows, rows.shape))
        covers = host.equality(shapes.broadcast([rows.rows, columns.rows]), rows.shape)
        is_apart = host.equality(host.call("multiply", along, down), whole)
        self._proofs.assume(
            "the sums are down the columns, and a row of them fits in UB", host.conjunction(covers, is_apart), when
        )


def _is_reduction(value: Node) -> bool:
    return value.op == "reduce"
