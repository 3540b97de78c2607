"""Views, elementwise operations and reductions on inline values. What cannot stay inline goes to a temporary."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from opgen.formula import host, shapes
from opgen.formula.graph import Level, Node, node
from opgen.plan.model import Access, IndexStep, Outer, Role, Span, is_tile
from opgen.plan.periodic import Periodic
from opgen.plan.proofs import Proofs, implies
from opgen.plan.runs import with_gathers_by_runs
from opgen.plan.sizes import ONE
from opgen.plan.temporaries import Temporaries
from opgen.plan.values import Inline, Lanes, Space, broadcast_to, either, reshape_to, row_valued, tensors

MOST_LOADS = 32  # of one value
_MOST_COPIED_NODES = 48  # each view of a value repeats its work, in the kernel's text as well
_MOST_COPIED_LOADS = 8
_MOST_PASSES = 6  # a pass over a streamed row may have to repeat the work of all before it
_MOST_REPEATED_NODES = 12
_MOST_UNTABULATED_NODES = 6
_DIVISIONS = ("floor_divide", "remainder", "fmod")
CHEAP = (
    "input",
    "cast",
    "add",
    "subtract",
    "multiply",
    "negative",
    "abs",
    "minimum",
    "maximum",
    "where",
    "if",
    "gather",
)


class Inliner:
    """`origin` is always the formula's value that is being planned."""

    def __init__(self, proofs: Proofs, lanes: Lanes, temporaries: Temporaries, needed: Mapping[Node, Node]) -> None:
        self._proofs, self._lanes, self._temporaries, self._needed = proofs, lanes, temporaries, needed
        self._spaces: dict[object, Space] = {}  # by their normal forms
        self._certain: set[Node] = set()  # shapes that every call has
        self._passes: dict[Node, int] = {}
        self._too_large: set[Node] = set()  # lanes that a view has had stored

    def note_certain(self, shape: Node) -> None:
        self._certain.add(shape)

    def viewed(self, value: Inline, step: IndexStep, origin: Node) -> Inline:
        if step.op == "reshape" or (step.op == "broadcast_to" and self._proofs.same(value.shape, step.shape)):
            return self._inline(value.lanes, step.shape, value.base, value.space, value.outer)
        stays = not value.space or self._proofs.within(step.shape, value.space.shape)
        if step.op == "broadcast_to" and stays and not value.is_reshaped:
            return replace(value, shape=step.shape, base=step.shape)
        value = self.detached(value, origin)
        parts = tensors([value.lanes])
        if len(parts) > _MOST_COPIED_NODES or sum(map(is_tile, parts)) > _MOST_COPIED_LOADS:
            self._too_large.add(value.lanes)
            value = self._temporaries.spilled(value, origin)
        steps = [broadcast_to(value.shape), step]
        return Inline(self._through(value, steps, origin), step.shape, step.shape, None, value.outer)

    def settled(self, value: Inline, origin: Node) -> Inline:
        """With its loads in the shape that the formula sees."""
        if not value.is_reshaped:
            return value
        lanes = self._through(self.detached(value, origin), [], origin)
        return Inline(lanes, value.shape, value.shape, None, value.outer)

    def settles_for_sure(self, value: Inline) -> bool:
        return not value.space and self._is_affine(value, [])

    def combined(
        self, origin: Node, args: Sequence[Inline], shape: Node, outer: Outer | None, when: Node = host.TRUE
    ) -> Inline:
        """An elementwise operation, of which `shape` is the result's, for the calls in which `when` holds."""
        args = self._with_few_loads([self._bounded(self._counted(arg, shape, origin), origin) for arg in args], origin)
        if len({arg.space for arg in args} - {None}) > 1:  # one must give way, and at best one that is stored already
            args = [self.spilled(arg, origin) if self._temporaries.holds(arg) else arg for arg in args]
        space, base = self._ground(args, shape, outer, host.conjunction(self._needed[origin], when))
        lanes = [self._laid(arg, shape, base, space, origin) for arg in args]
        result = self._inline(node(origin.op, tuple(lanes), origin.type, origin.value), shape, base, space, outer)
        if not self._can_read(result):
            return self.combined(
                origin, [self.without_outer_reductions(arg, origin) for arg in args], shape, outer, when
            )
        return result

    def chosen(self, origin: Node, a: Inline, b: Inline, shape: Node, outer: Outer | None) -> Inline | None:
        """An `if`, unless its branches need stages of their own. Neither branch's shape has a meaning in the other."""
        condition, when, space = origin.args[0], self._needed[origin], a.space or b.space
        base = shape
        if space is None:
            a, b = (self.settled(each, origin) for each in self._with_few_loads([a, b], origin))
        elif not implies(when, space.when) or {a.space, b.space, None} != {space, None} or space.outer != outer:
            return None
        elif a.is_reshaped or b.is_reshaped:
            if a.space is not b.space or not (
                self._proofs.same(a.shape, b.shape) and self._proofs.same(a.base, b.base)
            ):
                return None
            base = either(condition, a.base, b.base)
        elif not (a.space is b.space or self._proofs.within(shape, space.shape)):
            return None
        result = self._inline(node("if", (condition, a.lanes, b.lanes), origin.type), shape, base, space, outer)
        return result if self._can_read(result) else None

    def reduced(self, origin: Node, value: Inline, outer: Outer | None) -> Inline:
        """A reduction or a scan."""
        space = self.space_of(value.shape, origin.args[1], origin, outer, value.space)
        if value.space is space and self._passes_before(value.lanes) >= _MOST_PASSES:
            value = self._temporaries.spilled(value, origin)
        if value.space is not space or value.is_reshaped:
            value = self.settled(self.detached(value, origin), origin)
        result = node(origin.op, (value.lanes,), origin.type, (origin.value, self.number_of(space)), Level.TENSOR)
        if origin.op == "scan":
            return Inline(result, value.shape, value.shape, space, outer)
        rows = shapes.operation("reduced", value.shape, origin.args[1], host.TRUE)
        return self._inline(result, shapes.shape_of(origin), rows, space, outer)

    def detached(self, value: Inline, origin: Node) -> Inline:
        """For any stage: it loads its reductions' results and repeats the rest, or if that is dear, loads it all."""
        if value.space is None:
            return value
        space, of_rows = value.space, row_valued([value.lanes])
        space.is_stored = value.reduces_outer
        rest = [each for each in tensors([value.lanes], of_rows.__contains__) if each not in of_rows]
        is_dear = len(rest) > _MOST_REPEATED_NODES or any(each.op not in CHEAP for each in rest)
        if is_dear and span_of(value, self._proofs) is Span.DOMAIN:
            return self._temporaries.spilled(value, origin)

        def loaded(part: Node) -> Node | None:
            if part.op == "scan":
                whole = Inline(part, space.shape, space.shape, space, space.outer)
                return self._temporaries.spilled(whole, origin).lanes
            if part not in of_rows:
                return None
            return self._temporaries.spilled(Inline(part, space.rows, space.rows, space, space.outer), origin).lanes

        lanes = self._lanes.replaced(value.lanes, loaded, lambda part: part in of_rows or part.op in ("input", "scan"))
        return replace(value, lanes=lanes, space=None)

    def tabulated(self, value: Inline, shape: Node, origin: Node) -> Inline:
        """Dear work on a value that is seen to be broadcast to a shape is done once, into a temporary."""
        work = [each.op for each in tensors([value.lanes]) if each.op not in ("input", "cast")]
        is_dear = len(work) > _MOST_UNTABULATED_NODES or any(op in _DIVISIONS for op in work)
        is_broadcast = is_dear and not value.space and not self._proofs.look_alike(value.shape, shape)
        return self._temporaries.spilled(value, origin) if is_broadcast else value

    def _counted(self, value: Inline, shape: Node, origin: Node) -> Inline:
        """What follows from counters alone is a table, which is mostly far smaller than what it meets."""
        loads = self._lanes.loads_of(value.lanes).values() if self._temporaries.has_counters else ()
        is_table = loads and all(each.buffer.role is Role.COUNTER for each in loads)
        return self.tabulated(value, shape, origin) if is_table else value

    def beside(self, index: Inline, value: Inline, origin: Node) -> Node:
        """The lanes of what has no space, and broadcasts to a value, over that value's base."""
        return self._laid(index, value.shape, value.base, None, origin)

    def can_lie_beside(self, indices: Sequence[Inline], value: Inline) -> bool:
        return self._proofs.may_assume or self._all_reach(indices, value.shape, value.base)

    def without_outer_reductions(self, value: Inline, origin: Node) -> Inline:
        return self.detached(value, origin) if value.reduces_outer else value

    def spilled(self, value: Inline, origin: Node) -> Inline:
        """The same value, loaded from a temporary."""
        return self._temporaries.spilled(self.storable(value, origin), origin)

    def storable(self, value: Inline, origin: Node) -> Inline:
        """A stage is sure to manage a store with an element for each of its elements, or for each of its rows."""
        is_sure = span_of(value, self._proofs) is not Span.UNKNOWN
        return value if is_sure or self._proofs.may_assume else self.detached(value, origin)

    def _can_read(self, value: Inline) -> bool:
        """Whether the stage of its reductions can load the rest too."""
        if not (value.space and value.reduces_outer):
            return True
        return Periodic(self._proofs, self._lanes).admits(value.lanes, value.space.shape, is_terms=False)

    def _inline(self, lanes: Node, shape: Node, base: Node, space: Space | None, outer: Outer | None) -> Inline:
        return Inline(lanes, shape, shape if self._proofs.same(shape, base) else base, space, outer)

    def number_of(self, space: Space) -> int:
        """In the payload of a reduction, it keeps apart those of equal terms."""
        return list(self._spaces.values()).index(space)

    def space_of(self, shape: Node, axes: Node, origin: Node, outer: Outer | None, likely: Space | None) -> Space:
        proofs = self._proofs
        own = Space(shape, axes, outer, self._needed[origin])
        if shape in self._certain and all(item.op != "reduced" for item in proofs.sizes.dims(own.rows)):
            own.when = host.TRUE  # the axes are seen to exist
        form = outer, *(proofs.sizes.bare(proofs.sizes.dims(each)) for each in (shape, own.rows))
        if equal := self._spaces.get(form):
            equal.admit(shape, axes, own.when)
            return equal
        others = [each for each in self._spaces.values() if each.outer == outer] if proofs.may_assume else []
        for space in sorted(others, key=lambda each: each is not likely):
            alike = proofs.look_alike(shape, space.shape) and proofs.look_alike(own.rows, space.rows)
            if alike and implies(own.when, space.when):
                proofs.assume_equal(shape, space.shape, own.when, "the reductions are over one shape")
                if axes is not space.axes:
                    proofs.assume_equal(own.rows, space.rows, own.when, "the reductions are over the same axes")
                return space
        self._spaces[form] = own
        return own

    def _passes_before(self, lanes: Node) -> int:
        for value in tensors([lanes], self._passes.__contains__):
            deepest = max((self._passes.get(arg, 0) for arg in value.args), default=0)
            self._passes.setdefault(value, deepest + (value.op == "reduce"))
        return self._passes.get(lanes, 0)

    def _bounded(self, value: Inline, origin: Node) -> Inline:
        """What has reached a limit is loaded from here on, or each later line would repeat all of its work."""
        if value.space and value.space.is_stored:
            return self.detached(value, origin)
        is_deep = value.space and self._passes_before(value.lanes) >= _MOST_PASSES
        is_full = (is_deep and span_of(value, self._proofs) is Span.DOMAIN) or value.lanes in self._too_large
        return self._temporaries.spilled(value, origin) if is_full else value

    def _with_few_loads(self, args: Sequence[Inline], origin: Node) -> Sequence[Inline]:
        if sum(arg.lanes.level is Level.TENSOR for arg in args) < 2 or len(self._lanes.accesses) <= MOST_LOADS:
            return args
        loads = [self._lanes.loads_of(arg.lanes) for arg in args]
        if len(set().union(*loads)) <= MOST_LOADS:
            return args
        spill = self.spilled
        return [spill(arg, origin) if len(own) > MOST_LOADS // 3 else arg for arg, own in zip(args, loads, strict=True)]

    def _ground(
        self, args: Sequence[Inline], shape: Node, outer: Outer | None, when: Node
    ) -> tuple[Space | None, Node]:
        """The space in which an operation can stay, and the base over which it is computed."""
        proofs = self._proofs
        held = [(arg, arg.space) for arg in args if arg.space and arg.space.outer == outer]
        held.sort(key=lambda pair: not proofs.same(pair[0].shape, shape))
        for arg, space in held:
            if not arg.is_reshaped and proofs.within(shape, space.shape):
                return space, shape
            if arg.is_reshaped and proofs.same(arg.shape, shape) and self._all_reach(args, shape, arg.base):
                return space, arg.base
        for arg, space in held if proofs.may_assume else ():
            if not arg.is_reshaped and proofs.may_lie_within(shape, space.shape):
                proofs.assume_within(shape, space.shape, when)
                return space, shape
            if arg.is_reshaped and proofs.may_lie_within(shape, arg.shape):
                if not proofs.same(shape, arg.shape):
                    proofs.assume_equal(shape, arg.shape, when, "no operand is larger than a reduction's result")
                return space, arg.base
        bases = [arg.base for arg in args if arg.is_reshaped and not arg.space and proofs.same(arg.shape, shape)]
        if bases and all(not arg.space and self._lies_over(arg, shape, bases[0]) for arg in args):
            return None, bases[0]
        if bases and not all(map(self.settles_for_sure, args)):
            return None, next((base for base in bases if self._all_reach(args, shape, base)), shape)
        return None, shape

    def _all_reach(self, args: Sequence[Inline], shape: Node, base: Node) -> bool:
        """Whether all are sure to come to a base. One of the full shape can, if need be from a temporary."""
        steps = [broadcast_to(shape), reshape_to(base)]
        return all(
            self._lies_over(arg, shape, base)
            or (self._proofs.same(arg.shape, shape) if arg.space else self._is_affine(arg, steps))
            for arg in args
        )

    def _lies_over(self, value: Inline, shape: Node, base: Node) -> bool:
        if base is shape or value.lanes.level < Level.TENSOR:
            return not value.is_reshaped or value.lanes.level < Level.TENSOR
        return value.base is base or (self._proofs.same(value.shape, shape) and self._proofs.same(value.base, base))

    def _laid(self, value: Inline, shape: Node, base: Node, space: Space | None, origin: Node) -> Node:
        own, whole = (self._proofs.sizes.dims(each)[-1:] for each in (value.shape, shape))
        if own == (ONE,) != whole and not value.space:
            value = replace(value, lanes=with_gathers_by_runs(value.lanes, self._lanes))
        if value.space in (space, None) and self._lies_over(value, shape, base):
            return value.lanes
        steps = [] if base is shape else [broadcast_to(shape), reshape_to(base)]
        return self._through(self.detached(value, origin), steps, origin)

    def _through(self, value: Inline, steps: Sequence[IndexStep], origin: Node) -> Node:
        """The lanes of a value that has no space, as the formula sees it and then after some steps."""
        if not self._proofs.may_assume and not self._is_affine(value, steps):
            value = self._temporaries.spilled(value, origin)
        extend = self._extension(value, steps)
        return self._lanes.replaced(value.lanes, lambda load: self._lanes.load(extend(load)), is_tile)

    def _is_affine(self, value: Inline, steps: Sequence[IndexStep]) -> bool:
        extend = self._extension(value, steps)
        return all(self._proofs.is_affine(extend(load)) for load in self._lanes.loads_of(value.lanes))

    def _extension(self, value: Inline, steps: Sequence[IndexStep]) -> Callable[[Node], Access]:
        own = [broadcast_to(value.base), reshape_to(value.shape)] if value.is_reshaped else []
        return lambda load: self._proofs.extended(self._lanes.accesses[load], *own, *steps)


def span_of(value: Inline, proofs: Proofs) -> Span:
    if value.space and value.space.order:
        return Span.FIRST
    if value.space is None or proofs.within(value.space.shape, value.base):
        return Span.DOMAIN
    return Span.ROWS if proofs.same(value.base, value.space.rows) else Span.UNKNOWN
