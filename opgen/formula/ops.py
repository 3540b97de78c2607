"""The one table of ops: a row for everything that a formula's graph can hold.

An op's kind says how the elements of its result follow from those of its operands. Code that tells kinds apart does so
in one `match` on `kind_of`, closed by `assert_never`. What a formula can call but the table lacks, such as `flip` or
`softmax`, becomes nodes of these ops as it is read.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

from opgen.dtypes import DType
from opgen.formula.functions import FUNCTIONS, Function, Rule
from opgen.formula.graph import Host, Level, Node, Type, node


class Kind(Enum):
    HOST = auto()  # all that the host knows, whatever the op
    INPUT = auto()
    ELEMENTWISE = auto()
    CHOICE = auto()  # one of two tensors, by a host condition; the other is not evaluated
    VIEW = auto()  # its args are a tensor and host values, and it has no payload
    REDUCTION = auto()
    COLLECTIVE = auto()
    CONCATENATION = auto()
    JOIN = auto()  # of all members of a list
    ASSIGNMENT = auto()
    COUNTER = auto()  # each element is its own position
    GATHER = auto()
    SCATTER = auto()
    SCAN = auto()
    STATE = auto()  # a tensor as a round of a loop finds it; see `rounds.py`
    LOOP = auto()
    SORT = auto()


TypeRule = Type | Callable[[Sequence[Node]], Type] | None
"""The type of every such node, how it follows from the args, or None if whoever makes the node states it."""


@dataclass(frozen=True)
class Op:
    name: str
    kind: Kind
    type: TypeRule
    # The host op that gives the result's shape. `shapes.py` says what each kind passes to it. A view that names none
    # has that shape as its argument, and an assignment has its base's.
    shape: str = ""
    method: str = ""  # of a view: the method of the C++ `View` that takes its host args


def _type_at(position: int, args: Sequence[Node]) -> Type:
    return args[position].type


def _item_type(args: Sequence[Node]) -> Type:
    return Host.FLOAT if args[0].type is Host.FLOATS else Host.INT


def _function_type(function: Function, args: Sequence[Node]) -> Type:
    """The arguments already have the one type that the function computes in."""
    operand = args[0].type
    if function.rule in (Rule.COMPARE, Rule.CLASSIFY):
        return Host.BOOL if isinstance(operand, Host) else DType.BOOL
    if function.name == "abs" and operand in (DType.COMPLEX64, DType.COMPLEX128):
        return DType.FLOAT32 if operand is DType.COMPLEX64 else DType.FLOAT64
    return operand


_FIRST, _SECOND = partial(_type_at, 0), partial(_type_at, 1)


def _host(type_: TypeRule, *names: str) -> list[Op]:
    return [Op(name, Kind.HOST, type_) for name in names]


# Each comment gives the args, and after a semicolon the payload.
_TENSOR_OPS = [
    Op("input", Kind.INPUT, None),  # ; its name. In the dtype in which it is stored; of a list, each member in turn
    *(Op(name, Kind.ELEMENTWISE, partial(_function_type, row), "broadcast") for name, row in FUNCTIONS.items()),
    Op("where", Kind.ELEMENTWISE, _SECOND, "broadcast"),  # a condition, two values
    Op("cast", Kind.ELEMENTWISE, None, "broadcast"),  # a value
    Op("view", Kind.ELEMENTWISE, None, "broadcast"),  # a value, whose bits are read as another dtype
    Op("if", Kind.CHOICE, None, "if"),  # a host condition, two branches
    Op("broadcast_to", Kind.VIEW, _FIRST, method="Broadcast"),  # a tensor or a single number, the resulting shape
    Op("reshape", Kind.VIEW, _FIRST, method="Reshape"),  # a tensor, the resulting shape
    Op("transpose", Kind.VIEW, _FIRST, "transposed", "Transpose"),  # a tensor, its axes
    Op("slice", Kind.VIEW, _FIRST, "sliced", "Slice"),  # a tensor, an axis, start, stop, step
    Op("strided", Kind.VIEW, _FIRST, "strided_shape", "Slice"),  # a tensor, some axes, begins, ends, steps
    Op("piece", Kind.VIEW, _FIRST, "divided", "Piece"),  # a tensor, an axis, a count, a constant index or `member`
    Op("window", Kind.VIEW, _FIRST, "windowed", "Window"),  # a tensor, an axis, the size of a window: a new last axis
    Op("reduce", Kind.REDUCTION, None, "reduced"),  # a tensor, its axes, keepdims; `sum`, `argmax`, ...
    Op("all_reduce", Kind.COLLECTIVE, DType.FLOAT32),  # a tensor, which is summed over the ranks
    Op("concatenate", Kind.CONCATENATION, _SECOND, "joined"),  # an axis, tensors
    Op("join", Kind.JOIN, _FIRST, "joined_members"),  # a list, an axis, its length
    # A base, a value of its dtype, and a region: a chain of views of the base. The value broadcasts to the region,
    # but may have more axes, if those have size 1. The result is the base with the region's elements replaced.
    Op("assign", Kind.ASSIGNMENT, _FIRST),
    # The same for all groups, whose regions are each one slice; the condition that a group's shapes suit the value.
    Op("assign_groups", Kind.ASSIGNMENT, _FIRST),
    Op("iota", Kind.COUNTER, DType.INT32),  # a length
    # A source, some of its axes, and for each of those a tensor of int32 or int64. The indices broadcast with the
    # source as if those axes had size 1. A negative one counts from the end; one still out of range gives zero bits.
    Op("gather", Kind.GATHER, _FIRST, "reduced"),
    # A base, a value, and a region: a `gather` from a chain of views of the base; `add`, `multiply`, `maximum` or
    # `minimum` to combine by, in the value's dtype. With none, the value has the base's, and the last duplicate wins.
    Op("scatter", Kind.SCATTER, _FIRST),
    Op("scan", Kind.SCAN, _FIRST),  # a tensor, a list of one axis; `sum`, `prod`, `max` or `min`
    # A tensor, an axis, how many to keep, whether to descend; `values` or `indices`.
    Op("sort", Kind.SORT, None, "spliced"),
    Op("state", Kind.STATE, _FIRST),  # its first value, a `round_index`, and what else it differs by; its name
    # The number of rounds, and then in turn a state and what a round makes of it. The result is the first state's.
    Op("after_rounds", Kind.LOOP, _SECOND),
]
_HOST_OPS = [
    *_host(None, "const"),  # ; the Python value
    *_host(None, "attr"),  # ; its name. A float has already been rounded to float32
    *_host(Host.DTYPE, "typevar"),  # ; its name. In a formula it is a `const`, since the signature is known
    *_host(Host.INT, "dim", "count"),  # ; the name of a dim, or of the list whose length this is
    *_host(Host.INT, "member"),  # the index of a list's member
    *_host(Host.INT, "loop"),  # ; `g`, `lo` or `hi`, which only a kernel knows
    *_host(Host.INT, "round_index"),  # ; the `Rounds` of its loop
    *_host(
        Host.INT, "most_in_rounds"
    ),  # a `round_index`, their number, an integer. Its greatest value in them, or else 0
    *_host(Host.INT, "total_before"),  # an integer, `member`. Its sum over the earlier members; only a plan has it
    *_host(Host.INTS, "run", "shape"),  # ; the name of a run of dims ("" for `...`), or of a tensor
    *_host(Host.INTS, "strides"),  # ; the name of an input
    *_host(Host.BOOL, "absent"),  # ; the name of an optional tensor
    *_host(Host.BOOL, "falls_back"),  # whether a graph's node goes to the AI CPU
    *_host(Host.BOOL, "not", "and", "or"),  # conditions; `and` and `or` stop early
    *_host(Host.BOOL, "overflows"),  # two integers; the function whose exact result may leave int64
    *_host(Host.BOOL, "is_list_length"),  # an integer
    *_host(None, "tuple"),  # numbers
    *_host(Host.TENSORS, "tensors"),  # tensors in brackets, which are never an operand
    *_host(Host.PAIRS, "pairs"),  # the items of a list of pairs, which is never an operand either
    *_host(Host.INT, "len", "product"),  # a sequence
    *_host(_item_type, "item"),  # a sequence, an index
    *_host(Host.BOOL, "contains"),  # a sequence, an item
    *_host(_FIRST, "part"),  # a sequence, start, stop, step
    *_host(Host.INTS, "range"),  # start, stop, step
    *_host(_FIRST, "chain"),  # sequences
    *_host(_FIRST, "repeated"),  # a sequence, a count
    *_host(Host.INTS, "nonzero"),  # a sequence. The places of its items that are not 0
    *_host(Host.INTS, "shifts_by_axis"),  # a shape, and the shifts and axes of a roll. How far each axis moves in all
    *_host(_item_type, "element"),  # a sequence; a name. It stands for each item in turn, within an `each`
    *_host(_SECOND, "each"),  # an element, and the sequence that each item gives. These are put end to end
    *_host(Host.INTS, "trim"),  # a sequence, and how many items to drop from its front and its back
    *_host(Host.BOOL, "is_shape", "any_negative", "has_bad_axis", "has_bad_size"),  # a shape
    *_host(Host.BOOL, "stretches"),  # a shape, and one of a possible tensor to which it must broadcast
    *_host(Host.BOOL, "fills"),  # the shapes of an assignment's value and region
    *_host(Host.BOOL, "are_axes"),  # some axes, which must differ, and a rank
]
# Given a bad axis or size, each of these yields a shape that says so, and each passes such a shape on.
_SHAPE_OPS = [
    *_host(Host.INTS, "broadcast"),  # shapes
    *_host(Host.INTS, "reshaped"),  # a shape, and a target that may hold a -1
    *_host(Host.INTS, "expanded"),  # a shape, the new axis
    *_host(Host.INTS, "indexed"),  # a shape, the axis that goes, a position on it
    *_host(Host.INTS, "transposed", "sliced", "strided_shape", "reduced"),  # a shape, the host args of the tensor's op
    *_host(Host.INTS, "spliced"),  # a shape, an axis, the sizes that take its place
    *_host(Host.INTS, "windowed"),  # a shape, an axis, a size
    *_host(Host.INTS, "divided"),  # a shape, an axis, a count
    *_host(Host.INTS, "joined"),  # an axis, shapes
    *_host(Host.INTS, "joined_members"),  # an axis, a list's length, the shape of each member
]
# Steps of an access, which only a plan has.
_STEP_OPS = [
    Op("indirect", Kind.VIEW, _FIRST, "reduced", "Indexed"),  # a tensor, the axes that indices choose along: size 1
    Op("laid_out", Kind.VIEW, _FIRST, method="LaidOut"),  # an input, its `strides`
]

# See `guards.py`.
_GUARD_OPS = [
    Op("given", Kind.ELEMENTWISE, _FIRST),  # any value, a condition; the message for a call that breaks it
    Op("or_identity", Kind.ELEMENTWISE, _FIRST, "broadcast"),  # a `max` or a `min`
]

OPS = {row.name: row for row in (*_TENSOR_OPS, *_HOST_OPS, *_SHAPE_OPS, *_STEP_OPS, *_GUARD_OPS)}
SHAPE_OPS = frozenset(row.name for row in _SHAPE_OPS)
STEP_OPS = frozenset(row.name for row in _STEP_OPS)
GUARDS = frozenset(row.name for row in _GUARD_OPS)

_LOCAL_KINDS = (Kind.HOST, Kind.INPUT, Kind.ELEMENTWISE, Kind.CHOICE, Kind.COLLECTIVE)
STRUCTURAL = frozenset(name for name, row in OPS.items() if row.kind not in _LOCAL_KINDS)
"""The ops whose elements do not each come from the same place in their operands."""


def kind_of(value: Node) -> Kind:
    """Raises `KeyError` for an op that has no row."""
    kind = OPS[value.op].kind
    return Kind.HOST if value.level <= Level.HOST else kind


def type_by_rule(op: str, args: Sequence[Node]) -> Type | None:
    """The type of such a node, unless its maker states that."""
    rule = OPS[op].type
    return rule(args) if callable(rule) else rule


def make(op: str, *args: Node, value: Any = None) -> Node:
    """The node of an op whose type follows from its args. What a structural op gives is never a single number."""
    type_ = type_by_rule(op, args)
    assert type_ is not None, f"the maker of a {op} states its type"
    is_tensor = op in STRUCTURAL or OPS[op].kind is Kind.COLLECTIVE
    return node(op, args, type_, value, Level.TENSOR if is_tensor else Level.HOST)
