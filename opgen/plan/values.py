"""The forms in which the planner holds a tensor until it must be stored."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from opgen.formula import host, shapes
from opgen.formula.graph import Level, Node, node, walk
from opgen.plan.model import Access, IndexStep, Members, Order, Outer, Ranks, Scatter, is_tile, tile
from opgen.plan.proofs import implies


@dataclass(eq=False)
class Space:
    """What reductions that can share a stage are over."""

    shape: Node
    axes: Node
    outer: Outer | None
    when: Node  # the shape and the axes have a meaning
    reduced_outer: Members | Ranks | None = None  # they are over this, and over no axis of the shape
    is_stored: bool = False  # of such a one: some of its results are in temporaries, and so later work loads them
    order: Order | None = None  # they are the values and the indices of a sort instead

    @property
    def rows(self) -> Node:
        if self.reduced_outer:
            return self.shape
        return shapes.operation("reduced", self.shape, self.axes, host.TRUE)

    def admit(self, shape: Node, axes: Node, when: Node) -> None:
        """An equal one, which other calls may need."""
        if implies(self.when, when) and not implies(when, self.when):
            self.shape, self.axes, self.when = shape, axes, when
        elif not implies(when, self.when):
            self.shape, self.axes = either(self.when, self.shape, shape), either(self.when, self.axes, axes)
            self.when = host.disjunction(self.when, when)


@dataclass(frozen=True)
class Inline:
    """A value that any stage can compute where it needs it, or with a `space`, any stage over that.

    Its loads broadcast to `base`, which lies within the space. `shape` has the same elements in the same order.
    """

    lanes: Node
    shape: Node
    base: Node
    space: Space | None = None
    outer: Outer | None = None

    @property
    def is_reshaped(self) -> bool:
        return self.shape is not self.base

    @property
    def reduces_outer(self) -> bool:
        return bool(self.space and self.space.reduced_outer)


@dataclass(frozen=True)
class Part:
    """What is stored into one view of a value."""

    steps: tuple[IndexStep, ...]
    value: Inline  # of the view's shape
    when: Node = host.TRUE
    turn: int = 0  # a part is stored after those of earlier turns, which it may overwrite
    scatter: Scatter | None = None  # if one of the steps is indirect
    indices: tuple[Inline, ...] = ()  # for that step. They have no space, and broadcast to the value


@dataclass(frozen=True)
class Parts:
    """A concatenation, an assignment, or branches that cannot share a stage."""

    parts: tuple[Part, ...]
    shape: Node
    outer: Outer | None = None

    @property
    def are_branches(self) -> bool:
        return not any(part.steps or part.turn for part in self.parts)


Value = Inline | Parts


@dataclass(frozen=True)
class Write:
    access: Access  # of the shape of the value's base
    value: Inline
    when: Node
    turn: int
    origin: Node  # in the formula
    is_total: bool = False  # see `totals.py`


@dataclass
class Lanes:
    """The leaves of the lanes' graph, and the values of the formula that each node stands for."""

    accesses: dict[Node, Access] = field(default_factory=dict)
    origins: dict[Node, dict[Node, None]] = field(default_factory=dict)
    _tiles: dict[Access, Node] = field(default_factory=dict)

    def load(self, access: Access) -> Node:
        if access not in self._tiles:
            self._tiles[access] = tile(str(len(self._tiles)), access.buffer.dtype)
            self.accesses[self._tiles[access]] = access
        return self._tiles[access]

    def note(self, lanes: Node, origins: Iterable[Node]) -> None:
        self.origins.setdefault(lanes, {}).update(dict.fromkeys(origins))

    def replaced(self, root: Node, change: Callable[[Node], Node | None], is_leaf: Callable[[Node], bool]) -> Node:
        """With what `change` makes of each leaf, if anything."""
        new: dict[Node, Node] = {}
        for value in tensors([root], is_leaf):
            new[value] = (change(value) or value) if is_leaf(value) else rebuilt(value, new)
            self.note(new[value], list(self.origins.get(value, ())))
        return new.get(root, root)

    def loads_of(self, root: Node) -> dict[Node, Access]:
        return {value: self.accesses[value] for value in tensors([root]) if is_tile(value)}


def tensors(roots: Iterable[Node], is_leaf: Callable[[Node], bool] = is_tile) -> list[Node]:
    """The nodes that differ from lane to lane, arguments first."""
    reached = walk(roots, stop=lambda value: value.level < Level.TENSOR or is_leaf(value))
    return [value for value in reached if value.level is Level.TENSOR]


def rebuilt(value: Node, new: dict[Node, Node]) -> Node:
    """The same operation on what its arguments have become."""
    level = Level.TENSOR if value.op in ("reduce", "scan", "scatter") else min(value.level, Level.HOST)
    return node(value.op, tuple(new.get(arg, arg) for arg in value.args), value.type, value.value, level)


def row_valued(roots: Iterable[Node]) -> set[Node]:
    """The nodes that depend on no tensor but reductions' results."""
    found: set[Node] = set()
    for value in tensors(roots):
        operands = [arg for arg in value.args if arg.level is Level.TENSOR]
        if value.op == "reduce" or (operands and value.op != "scan" and found.issuperset(operands)):
            found.add(value)
    return found


def either(condition: Node, a: Node, b: Node) -> Node:
    return a if a is b else shapes.operation("if", condition, a, b)


def reshape_to(shape: Node) -> IndexStep:
    return IndexStep("reshape", (shape,), shape)


def broadcast_to(shape: Node) -> IndexStep:
    return IndexStep("broadcast_to", (shape,), shape)
