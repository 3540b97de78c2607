"""The typed expression graph: one interned node type, so that equal subexpressions are one object.

A node's `op` names a row of `ops.py`, which says what its args and its payload (`value`) are.

Conversions are explicit: a function's arguments already have the one dtype that it computes in (but for the condition
of `where`), so a narrow float only ever meets `cast`. A host value that meets a tensor passes through `cast` too, or is
a `const` of the tensor's dtype. Host arithmetic uses the same function names over `Host` types, in double and int64.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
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
    PAIRS = "host pairs"  # of integers, as the widths of `pad`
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
    key = (op, args, type_, _identity(value), level)
    found = _interned.get(key)
    if found is None:
        found = _interned[key] = Node(op, args, type_, value, level)
    return found


def _identity(payload: Any) -> object:
    """Equal for equal payloads. A number goes by its repr, so that 0.0 and -0.0 are two constants and NaN is one."""
    if payload is None or isinstance(payload, Node):
        return payload
    if isinstance(payload, tuple | frozenset):
        return (tuple if isinstance(payload, tuple) else frozenset)(map(_identity, payload))
    if is_dataclass(payload):
        return type(payload), *(_identity(getattr(payload, each.name)) for each in fields(payload) if each.compare)
    return repr(payload)


def const(value: Any, type_: Type) -> Node:
    return node("const", (), type_, value)


def substituted(root: Node, values: Mapping[Node, Node]) -> Node:
    """With other values for some nodes under it."""
    new = dict(values)
    for part in walk([root], stop=values.__contains__):
        if part not in new:
            new[part] = node(part.op, tuple(new[arg] for arg in part.args), part.type, part.value, part.level)
    return new[root]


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
