"""A state that a loop assigns part by part can lie where its result is wanted, so that it need not be copied there."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass

from opgen.formula import host, shapes
from opgen.formula.graph import Node, node, walk
from opgen.formula.groups import is_of_group
from opgen.formula.rounds import slope
from opgen.plan.indices import index_of
from opgen.plan.model import Access
from opgen.plan.parts import step_of
from opgen.plan.proofs import Proofs
from opgen.plan.regions import Target
from opgen.plan.sizes import FAR, MINUS_ONE, ONE, Sizes


@dataclass(frozen=True)
class Home:
    whole: Access
    groups: Node | None = None  # the `assign_groups` that stores the result, if each group has a slice of the whole

    @property
    def access(self) -> Access:
        return Access(self.whole.buffer, (step_of(self.groups.args[2]),)) if self.groups else self.whole

    @property
    def left(self) -> dict[Node, Access]:
        """What the loop leaves, beside its result."""
        return {self.groups: self.whole} if self.groups else {}

    def is_ready(self, known: Container[Node]) -> bool:
        """Whether what lies around the groups' slices can be stored now."""
        around = walk(self.groups.args[:1] if self.groups else (), stop=known.__contains__)
        return all(value.op != "after_rounds" or value in known for value in around)

    def begin(self, state: Node, when: Node, *, is_covered: bool) -> list[Target]:
        """What must be stored before the loop."""
        initial = state.args[0]
        if not self.groups:
            return [] if is_covered else [Target(self.whole, initial, when, state)]
        base, _, region = self.groups.args
        if initial is region and not is_covered:
            return [Target(self.whole, base, host.TRUE, state)]
        args = base, state if is_covered else initial, region
        return [Target(self.whole, node(self.groups.op, args, base.type, self.groups.value), host.TRUE, state)]


def homes_of(targets: Iterable[Target], known: Container[Node], proofs: Proofs) -> dict[Node, Home]:
    """For each result of a loop that a target's value is, but for later assignments to parts of it."""
    found: dict[Node, Home] = {}
    for target in targets:
        value: Node | None = target.value
        while value and value not in known:
            if value.op == "after_rounds":
                found.setdefault(value, Home(target.access))
            elif value.op == "assign_groups":
                held = value.args[1]
                if held.op == "broadcast_to" and proofs.identical(shapes.shape_of(held.args[0]), held.args[1]):
                    held = held.args[0]
                if held.op == "after_rounds" and is_of_group(held.args[1]):
                    found.setdefault(held, Home(target.access, value))
            value = _base_of(value)
    return found


def is_assigned_by_parts(state: Node, following: Node) -> bool:
    value = _base_of(following)
    while value and value is not state:
        value = _base_of(value)
    return value is state


def covers(state: Node, following: Mapping[Node, Node], sizes: Sizes) -> bool:
    """Whether the rounds assign each position along an axis of a state, and read nothing of it."""
    if following[state].op != "assign":
        return False
    base, value, region = following[state].args
    part, rounds = region.args[0] if region.op == "reshape" else region, state.args[1].value
    if base is not state or part.op != "slice" or part.args[0] is not state or part.args[-1] is not FAR:
        return False
    read = walk([value, *(each for own, each in following.items() if own is not state)], stop=following.__contains__)
    size, count = (
        index_of(sizes.normal(each)) for each in (host.item(shapes.shape_of(state), part.args[1]), rounds.count)
    )
    return slope(part.args[2], rounds) in (ONE, MINUS_ONE) and size == count and state not in read


def _base_of(value: Node) -> Node | None:
    if value.op == "after_rounds":
        return value.args[1].args[0]
    return value.args[0] if value.op in ("assign", "assign_groups", "scatter") else None
