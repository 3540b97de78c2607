"""Reductions over the members of a stacked list, or over the ranks, in one stage.

Such a stage goes through the result as one run of elements. Each of its operands must be contiguous, and broadcast
along leading and trailing axes only. For members that is a gain, so any other terms are stacked in a temporary. For
ranks it is the only way, so any other terms are stored first, and that is sent.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from opgen.dtypes import DType
from opgen.formula import host, ops, shapes
from opgen.formula.graph import Level, Node, node, walk
from opgen.plan.inlining import Inliner
from opgen.plan.model import Access, Buffer, IndexStep, Members, Ranks, Role, is_tile, varying
from opgen.plan.parts import Joiner
from opgen.plan.periodic import Periodic
from opgen.plan.proofs import Proofs
from opgen.plan.sizes import ONE, ZERO
from opgen.plan.values import Inline, Lanes, Part, Parts, Space, Value, broadcast_to, rebuilt, reshape_to
from opgen.spec.model import Spec


def narrow_terms(kind: str, terms: Node, dtype: DType) -> Node | None:
    """An integer sum or product that is cut down to 32 bits or fewer has the same bits if it wraps there.

    Returns the terms as they were before they were widened.
    """
    narrow = terms.args[0] if terms.op == "cast" and terms.level is Level.TENSOR else terms
    is_whole = narrow.dtype.is_integer or narrow.type is DType.BOOL
    wraps = kind in ("sum", "prod") and terms.dtype.is_integer and dtype.is_integer and is_whole
    return narrow if wraps and max(dtype.size, narrow.dtype.size) <= 4 else None


def is_accumulated(kind: str, terms: DType) -> bool:
    """Whether totals in float32 or int32 lanes give the reduction."""
    return kind in ("any", "all") or (not kind.startswith("arg") and terms.size <= 4 and terms is not DType.UINT32)


class OuterReductions:
    """`origin` is always the formula's value that is being planned."""

    def __init__(
        self, spec: Spec, proofs: Proofs, lanes: Lanes, inliner: Inliner, joiner: Joiner, needed: Mapping[Node, Node]
    ) -> None:
        self._spec, self._proofs, self._lanes, self._needed = spec, proofs, lanes, needed
        self._inliner, self._joiner, self._periodic = inliner, joiner, Periodic(proofs, lanes)
        self._spaces: list[Space] = []

    def over_members(self, origin: Node, stack: Value, users: Iterable[Node]) -> Inline | None:
        """If it is a reduction of a stack along its new axis, and one stage can do it."""
        if not (self._proofs.may_assume and isinstance(stack, Parts) and len(stack.parts) == 1 and not stack.outer):
            return None
        (part,), kind = stack.parts, origin.value
        terms, members = part.value, part.value.outer
        if not (isinstance(members, Members) and _is_stacked_along(part, origin.args[1])) or terms.space:
            return None
        is_narrowed = all(user.op == "cast" and narrow_terms(kind, terms.lanes, user.dtype) for user in users)
        if not (is_accumulated(kind, terms.lanes.dtype) or is_narrowed) or varying([terms.lanes], members.variables):
            return None
        lanes = self._over_result(terms, shapes.shape_of(origin))
        if not self._periodic.admits(lanes, shapes.shape_of(origin)):
            return None
        self._assume_alike(origin, lanes, members)
        return self._reduction(origin, kind, lanes, shapes.shape_of(origin), members)

    def over_ranks(self, origin: Node, terms: Inline) -> Inline:
        if isinstance(terms.outer, Members):
            return self._of_each_member(origin, terms, terms.outer)
        shape, sent = terms.shape, self._inliner.detached(terms, origin)
        lanes = self._over_result(replace(sent, lanes=self._with_numbers_loaded(sent.lanes)), shape)
        has_numbers = any(value.op == "input" and not is_tile(value) for value in walk([lanes]))
        if has_numbers or not self._periodic.admits(lanes, shape):
            lanes = self._over_result(self._inliner.spilled(terms, origin), shape)
        return self._reduction(origin, "sum", lanes, shape, Ranks())

    def _of_each_member(self, origin: Node, terms: Inline, members: Members) -> Inline:
        """The members are laid end to end, and sent as one tensor."""
        size = shapes.size_of(terms.shape)
        start, flat = ops.make("total_before", size, host.MEMBER), host.sequence([size])
        own = IndexStep("slice", (ZERO, start, host.call("add", start, size), ONE), flat)
        part = Part((own,), self._inliner.viewed(terms, reshape_to(flat), origin))
        joined = self._joiner.whole(Parts((part,), ops.make("joined_members", ZERO, members.count, flat)), origin)
        total = replace(self._inliner.viewed(self.over_ranks(origin, joined), own, origin), outer=members)
        return self._inliner.viewed(total, reshape_to(terms.shape), origin)

    def _with_numbers_loaded(self, lanes: Node) -> Node:
        """An input of one element is a rank's own, and so must be sent like any other. An aclScalar cannot be."""
        new: dict[Node, Node] = {}
        for value in walk([lanes], stop=lambda value: value.level < Level.UNIFORM):
            if value.op == "input" and not is_tile(value) and not self._spec.inputs[value.value].scalar:
                buffer = Buffer(Role.INPUT, value.value, value.dtype, shapes.input_shape(value.value))
                new[value] = self._lanes.load(Access(buffer))
            elif not new.keys().isdisjoint(value.args):
                new[value] = rebuilt(value, new)
                self._lanes.note(new[value], list(self._lanes.origins.get(value, [value])))
        return new.get(lanes, lanes)

    def _over_result(self, terms: Inline, shape: Node) -> Node:
        """With each load as a view that broadcasts to the result."""
        steps = [] if terms.base is shape else [broadcast_to(terms.base), reshape_to(shape)]
        lanes = self._lanes
        return lanes.replaced(
            terms.lanes, lambda load: lanes.load(self._proofs.extended(lanes.accesses[load], *steps)), is_tile
        )

    def _assume_alike(self, origin: Node, lanes: Node, members: Members) -> None:
        """Tiling takes the first member's broadcasts for those of all."""
        accesses = self._lanes.loads_of(lanes).values()
        sides = [side for access in accesses for pair in access.broadcasts for side in pair]
        for shape in (shape for shape in sides if varying([shape], members.variables)):
            stacked = ops.make("joined_members", ZERO, members.count, shapes.operation("expanded", shape, ZERO))
            text = "members that broadcast have one shape"
            self._proofs.assume(text, ops.make("is_shape", stacked), self._needed[origin])

    def _reduction(self, origin: Node, kind: str, terms: Node, shape: Node, axis: Members | Ranks) -> Inline:
        own = Space(shape, shapes.SCALAR, None, self._needed[origin], axis)
        alike = (
            each for each in self._spaces if (each.reduced_outer, each.when, each.is_stored) == (axis, own.when, False)
        )
        space = next((each for each in alike if self._proofs.identical(each.shape, shape)), own)
        if space is own:
            self._spaces.append(own)
        result = node("reduce", (terms,), origin.type, (kind, axis.noun, self._spaces.index(space)), Level.TENSOR)
        return Inline(result, shape, shape, space)


def _is_stacked_along(part: Part, axes: Node) -> bool:
    if len(part.steps) != 1 or part.when is not host.TRUE:
        return False
    (step,) = part.steps
    is_stack = step.op == "piece" and step.shape.op == "expanded" and step.shape.args[1] is step.args[0]
    return is_stack and step.args[2] is host.MEMBER and axes is host.sequence([step.args[0]])
