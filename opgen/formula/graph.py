"""The typed expression graph: one interned node type, so that equal subexpressions are one object.

A node's `op` is the name of a row in `functions.py` (numpy's name: `add`, `less`, `where`, `exp`) or one of these:

| op | args | value | gives |
|---|---|---|---|
| `const` | | the Python value | itself |
| `attr` | | name | the attr; a float has already been rounded to float32 |
| `typevar` | | name | a type variable's dtype; in a formula it is a `const`, since the signature is known |
| `dim`, `run` | | name | a named dim, or a run of them (`...` has the name "") |
| `absent` | | name | whether an optional tensor is None |
| `shape` | | name | an input's shape |
| `len`, `product` | a sequence | | its length, or the product of its items |
| `item` | a sequence, an index | | one item; a negative index counts from the end |
| `tuple` | items | | a sequence |
| `contains` | a sequence, an item | | `item in sequence` |
| `overflows` | two host integers | a function's name | whether its exact result leaves int64 |
| `not`, `and`, `or` | conditions | | host logic; `and` and `or` stop early |
| `if` | a host condition, two branches | | the branch taken; the other is not evaluated |
| `input` | | name | a tensor, in the dtype in which it is stored |
| `cast`, `view` | one value | | that value, or its bits, in the node's type |
| `reduce` | a tensor, its axes, keepdims | `sum`, `argmax`, ... | the reduction; an index runs over all of the axes |
| `split` | a tensor, an axis | (index, parts) | one of the equal parts |
| `slice` | a tensor, an axis, start, stop | the step | as in Python, along one axis |
| `reshape` | a tensor, the resulting shape | | also stands for `None` and an integer in a subscript |
| `transpose` | a tensor, its axes | | as in numpy |
| `concatenate` | an axis, tensors | | as in numpy; `stack` is this with a `reshape` of each |
| `strided` | a tensor, its axes, begins, ends, steps | | a `slice` along each of the axes |
| `all_reduce` | a float32 tensor | | its sum over the ranks |
| `count` | | a list's name | its length; the `input` and the `shape` of a list stand for each member in turn |
| `member` | | | the index of that member |
| `share` | a tensor, an axis, parts | | a list: of that many equal parts, each in turn |
| `join` | a list, an axis, its length | | all of its members, concatenated |
| `range`, `part`, `chain` | as `range`; a sequence, start, stop, step; sequences | | a host sequence |

`shapes.py` has the ops that compute shapes, and `grouped` those of a loop over groups.

Conversions are explicit: a function's arguments already have the one dtype that it computes in (but for the condition
of `where`), so a narrow float only ever meets `cast`. A host value that meets a tensor passes through `cast` too, or is
a `const` of the tensor's dtype. Host arithmetic uses the same function names over `Host` types, in double and int64.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any
from weakref import WeakValueDictionary

from opgen.dtypes import DType


class Host(StrEnum):
    """The types of values that are not tensors. Like Python's numbers in numpy, they adapt to the tensor they meet."""

    BOOL = "host bool"
    INT = "host int"
    FLOAT = "host float"
    STR = "host str"
    DTYPE = "host dtype"
    INTS = "host ints"
    FLOATS = "host floats"
    NONE = "host none"  # None, or an `if` that may give it; only an axis can be that
    TENSORS = "tensors"  # several tensors in brackets, or the parts of a split; never an operand


Type = DType | Host


class Level(IntEnum):
    """When a value is known. A node's level is the highest of its arguments'."""

    CONST = 0  # when the operator is rendered
    HOST = 1  # when it is called
    UNIFORM = 2  # on the device, and it is a single element: from a scalar input, or one whose shape is all ones
    TENSOR = 3


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """Made only by `node`, so that nodes compare by identity."""

    op: str
    args: tuple["Node", ...]
    type: Type
    value: Any
    level: Level

    @property
    def dtype(self) -> DType:
        assert isinstance(self.type, DType), f"{self} has no dtype"
        return self.type

    def __repr__(self) -> str:
        return f"<{self.op} {self.type}>" if self.value is None else f"<{self.op} {self.value!r} {self.type}>"


_interned: WeakValueDictionary[tuple[object, ...], Node] = WeakValueDictionary()


def node(op: str, args: tuple[Node, ...], type_: Type, value: Any = None, level: Level = Level.CONST) -> Node:
    """The one node with these parts. Only a leaf needs to state its level."""
    for arg in args:
        level = max(level, arg.level)
    # By repr, so that 0.0 and -0.0 are two constants and NaN is one.
    key = (op, args, type_, repr(value), level)
    found = _interned.get(key)
    if found is None:
        found = _interned[key] = Node(op, args, type_, value, level)
    return found


def const(value: Any, type_: Type) -> Node:
    return node("const", (), type_, value)


def walk(roots: Iterable[Node], stop: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Each node under the roots once, arguments first, left to right. It does not look under a node that stops it."""
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        current, expanded = stack.pop()
        if expanded:
            yield current
        elif current not in seen:
            seen.add(current)
            stack.append((current, True))
            if stop is None or not stop(current):
                stack.extend((arg, False) for arg in reversed(current.args))
