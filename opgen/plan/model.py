"""A plan: stages that follow one another, each a loop nest with loads, work on lanes, and stores.

Ranks, sizes and axes come with a call, so every shape here is an expression that the host evaluates.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import reduce
from typing import ClassVar

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Statement
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.groups import GROUP, HI, LO, Groups, for_some_group
from opgen.formula.rounds import Rounds, is_of_round
from opgen.spec.problems import Place


@dataclass(frozen=True)
class Members:
    """An outer axis: one iteration for each member of a list."""

    count: Node
    variables: frozenset[Node]  # the host's leaves that may differ from one iteration to the next
    noun: ClassVar[str] = "member"


@dataclass(frozen=True)
class Segments:
    """An outer axis: one iteration for each group of rows."""

    groups: Groups
    has_rest: bool = False  # one more iteration, an empty group, stores what lies after the last one
    variables: ClassVar[frozenset[Node]] = frozenset((GROUP, LO, HI))
    noun: ClassVar[str] = "group"

    @property
    def count(self) -> Node:
        return host.offset(self.groups.count, 1) if self.has_rest else self.groups.count


Outer = Members | Segments


@dataclass(frozen=True)
class Ranks:
    """An axis with one value from each rank of a group. A stage can only reduce over it."""

    noun: ClassVar[str] = "rank"


def varying(roots: Iterable[Node], variables: Collection[Node]) -> set[Node]:
    """The values under the roots that depend on an iteration. The shape of a join is that of all members together."""
    found: set[Node] = set()
    for value in walk(roots, stop=lambda value: value.op == "joined_members" or value in variables):
        if value in variables or (value.op != "joined_members" and not found.isdisjoint(value.args)):
            found.add(value)
    return found


class Role(Enum):
    INPUT = "input"
    OUTPUT = "output"
    TEMPORARY = "temporary"
    HELD = "held"  # a temporary that stays in UB; see `Resident`
    COUNTER = "counter"  # it takes no memory: its element at each offset is that offset, in int32


class Indexing(Enum):
    """How a gather or a scatter is expected to be quick. Either way is right for every call."""

    RUNS = "runs"  # the scalar unit computes the indices, which are the same along the last axis; see `runs.py`
    LANES = "lanes"  # they are work on lanes


@dataclass(frozen=True)
class Scatter:
    indexing: Indexing
    combine: str | None = None  # `add`, `multiply`, `maximum` or `minimum`. With none, the last duplicate wins

    @property
    def is_fused(self) -> bool:
        """Otherwise it is the only store of a stage that has no reductions."""
        return self.indexing is Indexing.RUNS and not self.combine


@dataclass(frozen=True)
class Buffer:
    """Contiguous elements in GM. With an outer axis, there is one such array for each iteration."""

    role: Role
    name: str
    dtype: DType
    shape: Node
    outer: Outer | None = None

    @property
    def key(self) -> tuple[Role, str]:
        """The same in every signature."""
        return self.role, self.name


BY_ROWS = "by_rows"  # a last step that changes no element's place


@dataclass(frozen=True)
class IndexStep:
    """A view from the table of ops, with its arguments after the tensor."""

    op: str
    args: tuple[Node, ...]
    shape: Node = field(compare=False)  # of its result

    @property
    def is_of_member(self) -> bool:
        """Whether it takes one of the equal pieces of an axis for each member."""
        return self.op == "piece" and self.args[-1] is host.MEMBER


@dataclass(frozen=True)
class Access:
    """A view of a buffer. After its last step it broadcasts to the domain; leading axes of size 1 do not count.

    With an `indirect` step, each index times the stride of its axis is added to the view's own offset.
    """

    buffer: Buffer
    steps: tuple[IndexStep, ...] = ()

    @property
    def shape(self) -> Node:
        return self.steps[-1].shape if self.steps else self.buffer.shape

    @property
    def is_contiguous(self) -> bool:
        return all(step.op == "reshape" for step in self.steps)

    @property
    def is_by_rows(self) -> bool:
        """Whether its tile has one lane for each row. Only a phase of a `Resident` has such a one."""
        return bool(self.steps) and self.steps[-1].op == BY_ROWS

    @property
    def is_indirect(self) -> bool:
        return any(step.op == "indirect" for step in self.steps)

    @property
    def broadcasts(self) -> list[tuple[Node, Node]]:
        """The shapes before and after each step that broadcasts."""
        before = (self.buffer.shape, *(step.shape for step in self.steps))
        return [
            (shape, step.shape) for shape, step in zip(before, self.steps, strict=False) if step.op == "broadcast_to"
        ]


@dataclass(frozen=True)
class Order:
    """How a stage sorts its rows."""

    count: Node  # of each row's first elements that it stores
    descending: Node


@dataclass(frozen=True)
class Domain:
    """The elements that a stage goes through. A row is those that reduce to one result."""

    shape: Node
    axes: Node | None = None  # that its reductions are over
    outer: Outer | None = None
    reduced_outer: Members | Ranks | None = None  # that they are over instead; see `outer_reductions.py`
    order: Order | None = None  # it sorts along its one axis instead; see `sorting.py`


@dataclass(frozen=True)
class Load:
    tile: Node  # the `input` node by which the lanes read it
    access: Access
    when: Node  # given that the stage runs
    fills: bool  # it is seen to have the domain's shape
    may_fill: bool = False  # nothing in the spec sets the two apart
    is_single: bool = False  # it is seen to have one element

    @property
    def name(self) -> str:
        return str(self.tile.value)


class Span(Enum):
    """What a store has an element for."""

    DOMAIN = "each element"
    ROWS = "each row"
    TOTAL = "each core and column, as the sum of that core's rows"
    FIRST = "each of a row's first in order"
    START = "each element, before the scatter of the same stage"
    UNKNOWN = "each element, each row, or something between"


@dataclass(frozen=True)
class Store:
    name: str
    access: Access
    value: Node
    span: Span = Span.DOMAIN

    @property
    def scatter(self) -> Scatter | None:
        """Then its access is indirect, and the arguments of its value are what it stores and the indices."""
        return scatter_of(self.value)


@dataclass(frozen=True)
class Repeat:
    """A loop over a range. Its stages follow one another in the plan, and each of them names it.

    If the count differs by member or group, all take each round together, and one that has had its rounds sits out.
    """

    rounds: Rounds
    when: Node  # given that the loops around it run
    outer: Outer | None = None  # by which its count differs

    @property
    def is_due(self) -> Node:
        """Whether a member or group takes part in a round."""
        return host.call("less", self.rounds.index, self.rounds.count) if self.outer else host.TRUE


@dataclass(frozen=True)
class Stage:
    """Its lanes are elementwise nodes over the loads' tiles, and `reduce` nodes, which have their terms as the one
    argument. Such a node stands for its row's result at every element of the row. A `scan` is alike, with
    the result up to each element. A `gather` has the tile of an indirect load and then the indices as its arguments,
    and an `Indexing` as its payload. Nothing else reads such a tile, and no index depends on a reduction or a scan."""

    domain: Domain
    loads: tuple[Load, ...]
    stores: tuple[Store, ...]
    statements: tuple[Statement, ...]  # the formula's lines, with what each became; a store's has the store's name
    places: Mapping[Node, Place]
    when: Node = host.TRUE
    waits: bool = False  # for all cores to finish the stages before it
    exact_means: frozenset[Node] = frozenset()  # see `means.py`
    is_affine: bool = True  # each axis of each view is seen to have one stride
    spare: Buffer | None = None  # a temporary that only its strategy uses, which adds it
    repeats: tuple[Repeat, ...] = field(default=(), kw_only=True)  # the loops around it, from the outermost

    @property
    def accesses(self) -> list[Access]:
        spares = [Access(self.spare)] if self.spare else []
        return [*(load.access for load in self.loads), *(store.access for store in self.stores), *spares]

    @property
    def outputs(self) -> dict[str, Node]:
        return {store.name: store.value for store in self.stores}

    @property
    def is_indexed(self) -> bool:
        """Whether it counts, gathers, scatters, scans or sorts."""
        is_moved = any(each.is_indirect or each.buffer.role is Role.COUNTER for each in self.accesses)
        return is_moved or any(value.op in ("scan", "sort") for value in walk(self.outputs.values()))

    @property
    def is_looped(self) -> bool:
        """Whether its shapes or its work may change within a launch, so that the kernel must tile it."""
        return self.domain.outer is not None or (bool(self.repeats) and any(map(is_of_round, self.values)))

    @property
    def values(self) -> Iterator[Node]:
        """All that it computes: its lanes, and what the host knows of it."""
        yield from filter(None, (self.when, self.domain.shape, self.domain.axes))
        yield from (self.domain.order.count, self.domain.order.descending) if self.domain.order else ()
        yield from (*self.outputs.values(), *(load.when for load in self.loads))
        for access in self.accesses:
            yield from (access.buffer.shape, *(arg for step in access.steps for arg in step.args))

    @property
    def own_condition(self) -> Node:
        """Under which it runs in a round, without what each round goes to show."""
        shown = {each for repeat in self.repeats for each in (repeat.rounds.has_rounds, repeat.is_due)}
        terms = (each for each in walk([self.when], stop=lambda part: part.op != "and") if each.op != "and")
        return reduce(host.conjunction, (each for each in terms if each not in shown), host.TRUE)

    def with_accesses(self, change: Callable[[Access], Access]) -> "Stage":
        return replace(
            self,
            loads=tuple(replace(load, access=change(load.access)) for load in self.loads),
            stores=tuple(replace(store, access=change(store.access)) for store in self.stores),
        )

    @property
    def is_sure(self) -> bool:
        """Whether it is seen that the rows strategy can tile it for every call."""
        return self.is_affine and all(store.span is not Span.UNKNOWN for store in self.stores)

    @property
    def uniforms(self) -> list[str]:
        """The inputs of one element, which are read as numbers and not loaded."""
        reached = walk(self.outputs.values())
        return [value.value for value in reached if value.op == "input" and value.level is Level.UNIFORM]


@dataclass(frozen=True, kw_only=True)
class Resident(Stage):
    """Stages and their loops as one, which each tile goes through alone. Its loads and stores are theirs in GM."""

    phases: tuple[Stage, ...]  # their `repeats` are the loops within it
    axes: tuple[Node, ...]  # each set that they reduce over

    @property
    def is_looped(self) -> bool:
        return True

    @property
    def held(self) -> list[Buffer]:
        buffers = dict.fromkeys(access.buffer for phase in self.phases for access in phase.accesses)
        return [buffer for buffer in buffers if buffer.role is Role.HELD]


@dataclass(frozen=True)
class Assumption:
    """What a plan needs of a call. One with no condition is about strides, and shows when the stage is tiled."""

    text: str
    condition: Node = host.TRUE
    outer: Outer | None = None  # it must hold for each iteration of this axis


@dataclass(frozen=True)
class Plan:
    stages: tuple[Stage, ...]
    assumptions: tuple[Assumption, ...] = ()
    spares: tuple[Stage, ...] = ()  # the stages that have a spare, as their strategies have them

    @property
    def temporaries(self) -> dict[Buffer, Node]:
        """Each with the condition under which a call uses it."""
        found: dict[Buffer, Node] = {}
        for stage in self.stages:
            for buffer in (store.access.buffer for store in stage.stores):
                if buffer.role is Role.TEMPORARY:
                    found[buffer] = host.disjunction(found.get(buffer, host.FALSE), for_some_group(stage.when))
        return found | {stage.spare: for_some_group(stage.when) for stage in self.spares if stage.spare}


def tile(name: str, dtype: DType) -> Node:
    """The node by which lanes read a buffer in UB."""
    return node("input", (), dtype, name, Level.TENSOR)


def scatter_of(stored: Node) -> Scatter | None:
    return stored.value if stored.op == "scatter" else None


def cores_of(totals: Buffer) -> Node:
    """How many cores run the stage that stores into a buffer of totals, once that stage is tiled."""
    return node("cores", (), Host.INT, totals.name, Level.HOST)


def is_tile(value: Node) -> bool:
    return value.op == "input" and value.level is Level.TENSOR
