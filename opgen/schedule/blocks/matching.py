"""Joins the stages of a plan into one graph of lines, in which each temporary stands for what was stored into it.

Beside elementwise nodes, that graph has tiles, `pad` nodes, and `reduce` nodes over blocks.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace

from opgen.formula import host, shapes
from opgen.formula.analysis import Statement
from opgen.formula.graph import Level, Node, node, walk
from opgen.formula.groups import is_of_group
from opgen.formula.numbers import cast
from opgen.plan.indices import index_of, of_next_group
from opgen.plan.model import Access, Buffer, IndexStep, Plan, Resident, Role, Segments, Span, Stage, Store, tile
from opgen.plan.sizes import FAR, ONE, ZERO, Dims, Sizes, is_size
from opgen.plan.values import rebuilt, tensors
from opgen.plan.windows import Start, length_of, start_of
from opgen.schedule.blocks.shapes import Height, LineShapes, NoMatch, require
from opgen.spec.problems import Place


@dataclass(frozen=True)
class Slice:
    """The lines of a tensor that a group reads or writes. A line of GM interleaves that many lines of UB."""

    buffer: Buffer
    start: Start  # in lines of GM
    height: Height
    interleave: int = 1


@dataclass(frozen=True)
class BlockReduction:
    kind: str
    terms: Height
    is_exact: bool  # see `plan/means.py`


@dataclass
class LineGraph:
    columns: Dims
    loads: dict[Node, Slice] = field(default_factory=dict)
    stores: dict[Slice, Node] = field(default_factory=dict)
    heights: dict[Node, Height] = field(default_factory=dict)  # a `pad` has that of its operand as its payload
    lines: dict[str, dict[Statement, None]] = field(default_factory=dict)  # the statements of each text
    places: dict[Node, Place] = field(default_factory=dict)


def graph_of(plan: Plan, sizes: Sizes) -> LineGraph:
    """Raises `NoMatch`."""
    windows = (access for stage in plan.stages for access in stage.accesses if access.buffer.role is Role.INPUT)
    first = next((each for each in windows if each.steps and is_of_group(each.steps[0].shape)), None)
    require(not any(stage.is_indexed or stage.repeats or isinstance(stage, Resident) for stage in plan.stages))
    if first is None or not all(map(is_size, dims := sizes.dims(first.buffer.shape))):
        raise NoMatch
    return _Matcher(sizes, LineShapes(sizes, dims[1:])).graph(plan)


class _Matcher:
    def __init__(self, sizes: Sizes, lines: LineShapes) -> None:
        self._sizes, self._lines, self._graph = sizes, lines, LineGraph(lines.columns)
        self._stored: defaultdict[Buffer, list[tuple[Access, Node]]] = defaultdict(list)  # of each temporary

    def graph(self, plan: Plan) -> LineGraph:
        """The kernel itself stores zeros where no group stores, so it takes those stages as well."""
        cleared, heads = set[Buffer](), list[Access]()
        for stage in plan.stages:
            outer = stage.domain.outer
            if isinstance(outer, Segments) and not outer.has_rest:
                self._stage(stage)
                continue
            require(all(_is_zero(each.value) and each.access.buffer.role is Role.OUTPUT for each in stage.stores))
            if isinstance(outer, Segments):
                cleared.update(store.access.buffer for store in stage.stores)
            else:
                heads += [store.access for store in stage.stores]
        offsets = {each.buffer: host.literal(each.start.offset) for each in self._graph.stores}
        require(cleared == offsets.keys() and len(offsets) == len(self._graph.stores))
        for head in heads:
            bounds = [(step.op, *step.args) for step in head.steps]
            require(bounds == [("slice", ZERO, ZERO, offsets.get(head.buffer), ONE)])
        return self._graph

    def _stage(self, stage: Stage) -> None:
        require(stage.when is host.TRUE)
        if not stage.loads and all(each.access.buffer.role is Role.TEMPORARY for each in stage.stores):
            for store in stage.stores:
                self._stored[store.access.buffer].append((store.access, store.value))
            return
        shape, interleave, accesses = self._untransposed(stage)
        full = rows = self._lines.height(shape)
        if stage.domain.axes:
            results = shapes.operation("reduced", shape, stage.domain.axes, host.TRUE)
            self._lines.require_repetition(results, shape)
            require((rows := self._lines.height(results)).unit > full.unit)
        new = {name: self._loaded(access, shape) for name, access in accesses.items()}
        for value in tensors(stage.outputs.values()):
            if value.op == "reduce":
                reduction = BlockReduction(value.value, full, value in stage.exact_means)
                new[value] = self._made("reduce", new.get(value.args[0], value.args[0]), value, reduction, rows)
            elif value not in new:
                new[value] = self._elementwise(value, new)
        for store in stage.stores:
            value, height = new.get(store.value, store.value), rows if store.span is Span.ROWS else full
            require(not is_of_group(value) and height.unit)
            if store.access.buffer.role is Role.OUTPUT:
                self._graph.stores[self._output(store, height, interleave)] = value
            else:
                require(interleave == 1 and self._lines.height(store.access.shape) == height)
                self._stored[store.access.buffer].append((store.access, value))
        for each in stage.statements:
            named = self._graph.lines.setdefault(each.text, {})
            if each.name in each.text:  # and not the name of a temporary
                named[replace(each, value=new.get(each.value, each.value))] = None
        for value, place in stage.places.items():
            self._graph.places.setdefault(new.get(value, value), place)

    def _untransposed(self, stage: Stage) -> tuple[Node, int, dict[Node, Access]]:
        """A transposition that all loads end with is left to the stores."""
        accesses = {load.tile: load.access for load in stage.loads}
        if not accesses or not all(each.steps and each.steps[-1].op == "transpose" for each in accesses.values()):
            return stage.domain.shape, 1, accesses
        before = {name: Access(each.buffer, each.steps[:-1]) for name, each in accesses.items()}
        counts = {self._lines.interleaved(before[name].shape, each.steps[-1]) for name, each in accesses.items()}
        require(len(counts) == 1 and all(load.fills for load in stage.loads) and not stage.domain.axes)
        return next(iter(before.values())).shape, counts.pop(), before

    def _elementwise(self, value: Node, new: dict[Node, Node]) -> Node:
        result = cast(new[value.args[0]], value.dtype) if value.op == "cast" else rebuilt(value, new)
        heights = [own for arg in value.args if (own := self._height(new.get(arg, arg))).unit] or [Height()]
        self._graph.heights.setdefault(
            result, Height(min(own.unit for own in heights), min(own.span for own in heights))
        )
        for part in (part for part in result.args if result.op == "cast" and part not in self._graph.heights):
            self._graph.heights[part] = self._graph.heights[result]
        return result

    def _height(self, value: Node) -> Height:
        return self._graph.heights.get(value, Height())

    def _made(self, op: str, operand: Node, like: Node, payload: object, height: Height) -> Node:
        made = node(op, (operand,), like.type, (payload, height), Level.TENSOR)
        self._graph.heights[made] = height
        return made

    def _loaded(self, access: Access, domain: Node) -> Node:
        buffer, steps, shape = access.buffer, list(access.steps), access.buffer.shape
        if buffer.role is Role.TEMPORARY:
            value = self._temporary(buffer)
        else:
            start, height = Start(), Height()
            if self._lines.has_rows(shape):
                require(steps)
                height = self._lines.height(shape := steps[0].shape)
                start = self._start(buffer, steps.pop(0), height.unit)
            own = Slice(buffer, start, height)
            value = next((each for each, known in self._graph.loads.items() if known == own), None) or tile(
                buffer.name + "'" * len(self._graph.loads), buffer.dtype
            )
            self._graph.loads[value], self._graph.heights[value] = own, height
        for step in steps:
            self._lines.require_same_lines(shape, step, has_one_line=not self._height(value).unit)
            shape = step.shape
        self._lines.require_repetition(shape, domain)
        return value

    def _temporary(self, buffer: Buffer) -> Node:
        """It is stored whole, or as some rows and then zeros."""
        normal = self._sizes.normal
        match sorted(self._stored[buffer], key=lambda each: _is_zero(each[1])):
            case [(access, value)] if access.is_contiguous:
                return value
            case [(Access(_, (rows, *rest)) as access, value), (Access(_, (padding,)), zero)] if _is_zero(zero):
                require(rows.op == padding.op == "slice" and all(step.op == "reshape" for step in rest))
                end, size = normal(rows.args[2]), self._sizes.dims(buffer.shape)[0]
                bounds = [tuple(map(normal, step.args)) for step in (rows, padding)]
                require(bounds == [(ZERO, ZERO, end, ONE), (ZERO, end, size, ONE)])
                before, after = self._lines.height(access.shape), self._lines.height(buffer.shape)
                require(before.unit == after.unit and after.span % before.span == 0)
                return value if before == after else self._made("pad", value, value, before, after)
        raise NoMatch

    def _output(self, store: Store, height: Height, interleave: int) -> Slice:
        buffer, (window, *rest) = store.access.buffer, store.access.steps
        require(all(step.op == "reshape" for step in rest))
        start = self._start(buffer, window, height.unit * interleave)
        size, following = self._sizes.dims(buffer.shape)[0], of_next_group(index_of(self._sizes.normal(window.args[1])))
        require(self._sizes.comparer.is_natural(index_of(size) - following))  # the kernel clears up to there
        return Slice(buffer, start, height, interleave)

    def _start(self, buffer: Buffer, window: IndexStep, unit: int) -> Start:
        """In lines of `unit` rows. A window has a plain length only if it is seen to lie inside its tensor."""
        require(window.op == "slice" and window.args[0] is ZERO and window.args[3] is (ONE if unit else FAR))
        start, size = start_of(index_of(self._sizes.normal(window.args[1]))), self._sizes.dims(window.shape)[0]
        length = length_of(index_of(size)) if is_size(size) else None
        if start is None or (size is not ONE if not unit else length is None or length.unit % unit):
            raise NoMatch
        lines = length.unit // unit if length and unit else 1  # in an entry of the first axis
        return Start(start.divisor, start.per_quotient * lines, start.per_group * lines, start.offset * lines)


def _is_zero(value: Node) -> bool:
    """Whether it is zero bits."""
    leaf, *casts = walk([value])
    is_cast = all(each.op in ("cast", "view") for each in casts)
    return is_cast and leaf.op == "const" and leaf.value == 0 and math.copysign(1, leaf.value) > 0
