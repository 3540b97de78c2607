"""A region is a part of a formula that has no loop over a range: the planner takes one at a time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from opgen.formula import host
from opgen.formula.graph import Node
from opgen.formula.ops import Kind, kind_of
from opgen.formula.rounds import is_of_round
from opgen.plan.model import Access


@dataclass(frozen=True)
class Target:
    """A value that a region leaves for later ones. To the planner its buffer is an output."""

    access: Access  # of the value's shape
    value: Node
    when: Node = host.TRUE
    origin: Node | None = None  # stands for it among the formula's lines


@dataclass(frozen=True)
class Region:
    outputs: Mapping[str, Node]  # of the operator
    targets: Sequence[Target] = ()
    # What earlier regions have left. To the planner it is in inputs, which a target of the same name updates.
    # A value that maps to None is not stored at all, since a loop is about to assign all of it.
    known: Mapping[Node, Access | None] = field(default_factory=dict)
    taken: Collection[str] = ()  # the names of other regions' buffers

    @property
    def roots(self) -> dict[Node, Node]:
        """Each with the condition under which it is stored."""
        found = dict.fromkeys(self.outputs.values(), host.TRUE)
        for target in self.targets:
            found[target.value] = host.disjunction(found.get(target.value, host.FALSE), target.when)
        return found

    @property
    def updates(self) -> list[tuple[str, str]]:
        names = dict.fromkeys(access.buffer.name for access in self.known.values() if access)
        return [(name, name) for name in names]


def operands_of(value: Node) -> tuple[Node, ...]:
    """The arguments whose elements it reads. A region of an assignment only says where to store."""
    kind = kind_of(value)
    if kind is Kind.SCATTER:
        return *value.args[:2], *value.args[2].args[2:]
    if assigned := just_assigned(value):
        return (assigned,)
    return value.args[:2] if kind is Kind.ASSIGNMENT else value.args


def just_assigned(view: Node) -> Node | None:
    """For `y[i]` after `y[i] = v` in a loop, `v`. To read it from `y` would take a copy of `y` in each round."""
    if kind_of(view) is not Kind.VIEW or not is_of_round(view):
        return None
    whole, steps = viewed(view)
    if whole.op != "assign":
        return None
    base, value, region = whole.args
    return value if viewed(region, base) == (base, steps) else None


def viewed(value: Node, base: Node | None = None) -> tuple[Node, list[tuple[str, tuple[Node, ...]]]]:
    """What a chain of views starts from, and its steps from the last."""
    steps = []
    while value is not base and kind_of(value) is Kind.VIEW:
        steps.append((value.op, value.args[1:]))
        value = value.args[0]
    return value, steps
