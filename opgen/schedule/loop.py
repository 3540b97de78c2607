"""The loop strategy, which can run any stage that has an outer axis.

For each iteration, the kernel evaluates the shapes on its scalar unit, tiles them, and runs them as rows. Tiling
computes all that is the same for every iteration.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

from opgen.dtypes import DType
from opgen.formula import host, shapes
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Level, Node, node, walk
from opgen.formula.numbers import cast
from opgen.formula.rounds import free_rounds
from opgen.formula.sequences import free_elements
from opgen.plan.model import Domain, Outer, Repeat, Stage, varying
from opgen.plan.values import rebuilt
from opgen.schedule.parts import MAX_VIEW_RANK
from opgen.schedule.rows.passes import ROW_LENGTH, Rows, rows_of
from opgen.schedule.tiling_data import Member, Struct
from opgen.schedule.work import Work, with_values
from opgen.spec.limits import MAX_INDEXED_ITEMS

_LENGTH = Member("length", DType.UINT32)
SHAPE = Struct("ShapeTiling", "A shape, or some axes.", (Member("items", DType.INT64, length=MAX_VIEW_RANK), _LENGTH))
INTS, FLOATS = (
    Struct(
        name, "A list from which each iteration takes an item.", (Member("items", of, "", MAX_INDEXED_ITEMS), _LENGTH)
    )
    for name, of in (("IntsTiling", DType.INT64), ("FloatsTiling", DType.FLOAT32))
)
TYPES = (SHAPE, INTS, FLOATS)

_DTYPES = {Host.BOOL: DType.BOOL, Host.INT: DType.INT64, Host.FLOAT: DType.FLOAT32}
_LANE_OPS = {"if": "where", "not": "invert", "and": "bitwise_and", "or": "bitwise_or"}


@dataclass(frozen=True)
class Loop(Rows):
    """Rows, which the kernel tiles."""


@dataclass(frozen=True)
class Once:
    """In place of an outer axis, for a stage that differs only by round."""

    count: ClassVar[Node] = host.ONE
    variables: ClassVar[frozenset[Node]] = frozenset()
    noun: ClassVar[str] = "round"


@dataclass(frozen=True, kw_only=True)
class Counting(Stage):
    """Stands before the stages of a loop, and finds how many rounds that has."""

    repeat: Repeat

    @property
    def is_looped(self) -> bool:
        return True


@dataclass(frozen=True)
class Head:
    stage: Counting
    works: ClassVar[tuple[Work, ...]] = ()


def counting(repeats: tuple[Repeat, ...], first: Stage) -> Counting:
    """For the last of some loops, which lie within one another. `first` is the first stage in it."""
    *around, own = repeats
    when = reduce(host.conjunction, (each.is_due for each in around if own.outer), own.when)
    domain = Domain(shapes.SCALAR, None, own.outer)
    return Counting(domain, (), (), first.statements, first.places, when, repeats=tuple(around), repeat=own)


def outer_of(stage: Stage) -> Outer | Once:
    return stage.domain.outer or Once()


def loop_of(stage: Stage) -> Loop:
    return Loop(**vars(rows_of(stage, with_floats_on_lanes)))


def evaluated(roots: Iterable[Node], outer: Outer | Once) -> set[Node]:
    """The host values under the roots that the kernel computes itself."""
    roots = list(roots)
    found = varying(roots, outer.variables | {ROW_LENGTH})

    def is_own(value: Node) -> bool:
        is_written_out = value.op == "tuple" and value.type is Host.INTS
        return value in found or is_written_out or bool(free_elements(value))

    return set(filter(is_own, walk(roots, stop=lambda value: not is_own(value))))


def is_beyond_scalar_unit(value: Node) -> bool:
    """Of a value that the kernel evaluates: whether that would take the host's doubles or strings."""
    if _is_listed_float(value) or (value.type is DType.FLOAT32 and _is_listed_float(value.args[0])):
        return False
    return any(each.type in (Host.FLOAT, Host.FLOATS, Host.STR, Host.DTYPE) for each in (value, *value.args))


def _is_listed_float(value: Node) -> bool:
    return value.op == "item" and value.type is Host.FLOAT


def with_floats_on_lanes(stage: Stage) -> Stage:
    """A float of the host's that differs from one iteration to the next becomes a float32 number, as an input's is."""
    roots = list(stage.outputs.values())
    variables = outer_of(stage).variables | {each.index for root in roots for each in free_rounds(root)}
    differing, new = varying(roots, variables), dict[Node, Node]()

    def number(value: Node) -> Node:
        return new.get(value) or cast(value, _DTYPES[Host(value.type)])

    for value in (value for value in walk(roots) if value in differing):
        is_changed = any(arg in new for arg in value.args)
        has_float = any(each.type is Host.FLOAT for each in (value, *value.args))
        if value.op == "cast" and value.args[0].type in _DTYPES:
            source, target = value.args[0], value.type if isinstance(value.type, DType) else _DTYPES[value.type]
            if is_changed or target is DType.FLOAT64 or target.category == "complex":
                new[value] = cast(number(source), target)
            elif has_float:
                new[value] = cast(cast(source, DType.FLOAT32), target)
        elif isinstance(value.type, DType):
            if value.op == "if" and value.args[0] in new:
                new[value] = node("where", tuple(new.get(arg, arg) for arg in value.args), value.type)
            elif is_changed:
                new[value] = rebuilt(value, new)
        elif value.type in _DTYPES and (value.op in FUNCTIONS or value.op in _LANE_OPS) and (is_changed or has_float):
            op, args = _LANE_OPS.get(value.op, value.op), tuple(map(number, value.args))
            new[value] = node(op, args, _DTYPES[value.type], level=Level.HOST)
    return with_values(stage, new)
