"""Concatenations, assignments and branches, each of which becomes several stores into one buffer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from opgen.dtypes import DType
from opgen.formula import host, ops, shapes
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Level, Node, node
from opgen.formula.lists import MEMBER, Lists
from opgen.formula.needs import can_hold
from opgen.formula.numbers import cast
from opgen.plan.inlining import Inliner
from opgen.plan.lines import Lines
from opgen.plan.model import Access, Buffer, IndexStep, Outer, Role, Segments
from opgen.plan.proofs import Proofs
from opgen.plan.sizes import ONE, ZERO
from opgen.plan.temporaries import Temporaries, stored_dtype
from opgen.plan.values import Inline, Lanes, Part, Parts, Value, Write, broadcast_to, reshape_to

_MOST_MAPPED_PARTS = 8  # each repeats the work that follows, in the kernel's text


class Joiner:
    """`origin` is always the formula's value that is being planned."""

    def __init__(
        self,
        proofs: Proofs,
        lanes: Lanes,
        lines: Lines,
        temporaries: Temporaries,
        inliner: Inliner,
        needed: Mapping[Node, Node],
    ) -> None:
        self._proofs, self._lanes, self._lines, self._temporaries = proofs, lanes, lines, temporaries
        self._inliner, self._needed = inliner, needed
        self._whole: dict[Node, Inline] = {}

    def concatenated(self, origin: Node, pieces: Sequence[Value]) -> Parts:
        axis, *sources = origin.args
        sizes, parts = [shapes.shape_of(source) for source in sources], list[Part]()
        are_equal = all(self._proofs.identical(size, sizes[0]) for size in sizes)
        start = ZERO
        for index, (source, piece, shape) in enumerate(zip(sources, pieces, sizes, strict=True)):
            stop = host.item(shape, axis) if start is ZERO else _add(start, host.item(shape, axis))
            if are_equal:
                step = IndexStep("piece", (axis, host.literal(len(sizes)), host.literal(index)), shape)
            else:
                step = IndexStep("slice", (axis, start, stop, ONE), shape)
            parts += self.inside([step], piece, source, shapes.shape_of(origin))
            start = stop
        return Parts(tuple(parts), shapes.shape_of(origin))

    def joined(self, origin: Node, members: Value, lists: Lists) -> Parts:
        source, axis, count = origin.args
        shape = shapes.shape_of(source)
        size = host.item(shape, axis)
        is_stack = shape.op == "expanded" and shape.args[1] is axis
        if is_stack or not lists.counts(self._proofs.sizes.normal(size)):
            step = IndexStep("piece", (axis, count, MEMBER), shape)
        else:
            start = ops.make("total_before", size, MEMBER)
            step = IndexStep("slice", (axis, start, _add(start, size), ONE), shape)
        parts = self.inside([step], members, source, shapes.shape_of(origin))
        each = (replace(part, value=replace(part.value, outer=members.outer)) for part in parts)
        return Parts(tuple(each), shapes.shape_of(origin))

    def assigned(self, origin: Node, base: Value, value: Value) -> Parts:
        whole, source, region = origin.args
        steps, shape = steps_between(whole, region), shapes.shape_of(region)
        if isinstance(value, Inline) or not self._proofs.identical(value.shape, shape):
            value = self._inliner.viewed(self.whole(value, source), broadcast_to(shape), origin)
        return self.overwritten(base, whole, self.inside(steps, value, source, base.shape))

    def overwritten(self, base: Value, source: Node, parts: Sequence[Part]) -> Parts:
        """The base is stored first, and then the parts over it."""
        before = self._few(base, source) if source in self._whole else _parts_of(base)
        turn = 1 + max(part.turn for part in before)
        return Parts((*before, *(replace(part, turn=turn + part.turn) for part in parts)), shapes.shape_of(source))

    def branches(self, origin: Node, a: Value, b: Value) -> Parts:
        condition, parts = origin.args[0], list[Part]()
        for value, source, test in ((a, origin.args[1], condition), (b, origin.args[2], host.negation(condition))):
            own = [replace(part, when=host.conjunction(test, part.when)) for part in self._few(value, source)]
            parts += [part for part in own if can_hold(part.when)]
        return Parts(tuple(parts), shapes.shape_of(origin))

    def reshaped(self, value: Parts, step: IndexStep, origin: Node) -> Parts:
        if value.are_branches:
            parts = [replace(part, value=self._inliner.viewed(part.value, step, origin)) for part in value.parts]
        else:
            parts = self.inside([reshape_to(value.shape)], value, origin.args[0], step.shape)
        return Parts(tuple(parts), step.shape)

    def mapped(self, origin: Node, args: Sequence[Value], outer: Outer | None) -> Parts | None:
        """An elementwise operation on each part, if the other operands can be cut in the same way."""
        divided = [arg for arg in args if isinstance(arg, Parts)]
        first, shape = divided[0], shapes.shape_of(origin)
        cuts = {tuple((part.steps, part.when, part.turn) for part in each.parts) for each in divided}
        others = [arg for arg in args if isinstance(arg, Inline) and arg.lanes.level is Level.TENSOR]
        if len(cuts) > 1 or (len(first.parts) > _MOST_MAPPED_PARTS and (others or origin.op != "cast")):
            return None
        scatters = [part.scatter for each in divided for part in each.parts if part.scatter]
        if scatters and (others or len(divided) > 1 or any(each.combine for each in scatters)):
            return None
        if others and any(isinstance(part.value.outer, Segments) for part in first.parts) and not outer:
            return None  # the others would be cut to the gaps between the groups too
        if not first.are_branches and (any(arg.space for arg in others) or not self._all_fill(divided, origin)):
            return None
        parts = []
        for index, part in enumerate(first.parts):
            own = [arg.parts[index].value if isinstance(arg, Parts) else arg for arg in args]
            if first.are_branches:
                size = shapes.broadcast([each.shape for each in own])
            else:
                size = part.value.shape
                own = [self.cut(each, shape, part, origin) if each in args else each for each in own]
            value = self._inliner.combined(origin, own, size, part.value.outer or outer, part.when)
            self._lanes.note(value.lanes, [origin])
            parts.append(replace(part, value=value))
        return Parts(tuple(parts), shape)

    def whole(self, value: Value, origin: Node) -> Inline:
        """Parts are stored into a temporary, and read from there."""
        if isinstance(value, Inline):
            return value
        if origin not in self._whole:
            name = self._lines.name_of([origin]) or f"{self._lines.first_needing(origin).name}_operand"
            combines = any(part.scatter and part.scatter.combine for part in value.parts)
            dtype = origin.dtype if combines else stored_dtype([part.value.lanes for part in value.parts])
            buffer = self._temporaries.new(name, dtype, value.shape, value.outer)
            self._temporaries.writes += self.writes(buffer, value, origin)
            lanes = self._temporaries.read(buffer, origin.dtype)
            self._lanes.note(lanes, [origin])
            self._whole[origin] = Inline(lanes, value.shape, value.shape, None, value.outer)
        return self._whole[origin]

    def writes(self, buffer: Buffer, value: Value, origin: Node) -> list[Write]:
        found = []
        for part in _parts_of(value):
            region, own = self._proofs.extended(Access(buffer), *part.steps), self._inliner.storable(part.value, origin)
            if not region.is_contiguous:
                own = self._inliner.without_outer_reductions(own, origin)
            if part.scatter and not (part.scatter.is_fused and self._inliner.can_lie_beside(part.indices, own)):
                own = self._inliner.settled(self._inliner.detached(own, origin), origin)
            is_sure = self._proofs.is_affine(self._proofs.extended(region, reshape_to(own.base)))
            if own.is_reshaped and not is_sure and (self._inliner.settles_for_sure(own) or not self._proofs.may_assume):
                own = self._inliner.settled(own, origin)
            access = self._proofs.extended(region, reshape_to(own.base)) if own.is_reshaped else region
            lanes = self._stored(part, own, buffer.dtype, origin)
            stored = replace(own, lanes=lanes, shape=own.base, outer=buffer.outer or own.outer)
            found.append(Write(access, stored, part.when, part.turn, origin))
        return found

    def _stored(self, part: Part, value: Inline, dtype: DType, origin: Node) -> Node:
        if not part.scatter:
            return cast(value.lanes, dtype)
        indices = (self._inliner.beside(index, value, origin) for index in part.indices)
        stored = value.lanes if part.scatter.combine else cast(value.lanes, dtype)
        return node("scatter", (stored, *indices), dtype, part.scatter, Level.TENSOR)

    def _all_fill(self, values: Sequence[Parts], origin: Node) -> bool:
        """Whether the operation does not broadcast them."""
        proofs, shape, text = self._proofs, shapes.shape_of(origin), "no operand is larger than a concatenation"
        unsure = [value.shape for value in values if not proofs.identical(value.shape, shape)]
        return all(proofs.may_lie_within(shape, each) for each in unsure) and all(
            proofs.assume_equal(shape, each, self._needed[origin], text) for each in unsure
        )

    def cut(self, value: Inline, shape: Node, part: Part, origin: Node) -> Inline:
        if value.lanes.level < Level.TENSOR:
            return replace(value, shape=shapes.SCALAR, base=shapes.SCALAR)
        for step in (broadcast_to(shape), *part.steps):
            value = self._inliner.viewed(value, step, origin)
        return replace(value, outer=part.value.outer or value.outer)

    def inside(self, steps: Sequence[IndexStep], value: Value, source: Node, around: Node) -> list[Part]:
        """The parts of a value, as parts of a larger one of which it is a view."""
        whole = Access(Buffer(Role.TEMPORARY, "", source.dtype, around))
        parts = self._few(value, source)
        if not all(self._proofs.allows(self._proofs.extended(whole, *steps, *part.steps)) for part in parts):
            parts = _parts_of(self.whole(value, source))
        return [replace(part, steps=(*steps, *part.steps)) for part in parts]

    def _few(self, value: Value, source: Node) -> tuple[Part, ...]:
        is_large = isinstance(value, Parts) and len(value.parts) > _MOST_MAPPED_PARTS
        return _parts_of(self.whole(value, source) if is_large else value)


def step_of(view: Node) -> IndexStep:
    return IndexStep(view.op, view.args[1:], shapes.shape_of(view))


def steps_between(base: Node, view: Node) -> list[IndexStep]:
    steps: list[IndexStep] = []
    while view is not base:
        steps.insert(0, step_of(view))
        view = view.args[0]
    return steps


def _parts_of(value: Value) -> tuple[Part, ...]:
    return value.parts if isinstance(value, Parts) else (Part((), value),)


def _add(a: Node, b: Node) -> Node:
    return host.apply(FUNCTIONS["add"], [a, b])
