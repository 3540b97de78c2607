"""What tracing a formula yields: values that the host knows, and steps that work on tensors."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

import numpy.typing as npt

from opgen.dtypes import DType
from opgen.errors import UsageError

Array = npt.NDArray[Any]
Shape = tuple[int, ...]
Parts = dict[str, Array]
Refusal = Literal["missing", "dtype", "attr", "shape", "axis", "require", "number"]
Result = TypeVar("Result")
MAX_RANK = 8
LONGEST_COUNT = 2**31 - 1  # of elements in an `arange`, and of rounds in a loop
STRUCTURAL = ("reduce", "arrange", "count", "gather", "scatter", "scan", "sort", "search", "carry")
ALONG_ROWS = ("reduce", "scan", "sort")  # `value[1]` has the axes
STEPPING = ("floor", "ceil", "trunc", "round", "sign", "floor_divide")
ALLOWANCES = ("loose", "either")
BY_RECIPROCAL = "by reciprocal"
"""The `value` of a `divide` that may also be worked out as a product with the divisor's rounded reciprocal."""

next_serial = itertools.count().__next__


class InvalidCall(UsageError):
    """The operator must refuse this call."""

    def __init__(self, kind: Refusal, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind

    def __str__(self) -> str:
        return str(self.args[1])


@dataclass(frozen=True)
class TensorInfo:
    shape: Shape
    dtype: DType


@dataclass(frozen=True)
class Known:
    """A host value. It is `constant` if it is the same for every call with this signature."""

    value: Any
    constant: bool = True
    on_core: "Step | None" = None  # how an AI Core works out a float that may differ between members or groups


@dataclass(frozen=True, eq=False)
class Step:
    """One operation on tensors, with the dtype that the number rules give its result.

    `op` is `input` (`value` is the name), `constant` (`value` is a one-element array), `cast`, `view`, `where`, or a
    row of `functions.FUNCTIONS`, whose arguments already have the one dtype that it computes in.

    The others are `STRUCTURAL`:

    - `reduce` and `scan`: `value` is the kind and the axes.
    - `arrange`: `value` is a numpy function that moves the arguments' elements.
    - `count`: `value` is its integers, as a range or a tuple.
    - `gather`, of a source and a coordinate for each of its axes, and `scatter`, of a base, the new elements and
      coordinates: `value` is a `Reach`.
    - `sort`: `value` is an `Order`.
    - `search`, of a rising table and the values to place in it: `value` is the side.
    - `carry`: its argument, on the way to the next round of a loop.

    Once worked out, each becomes a leaf whose `value` is a `Held`: `exact`, or `held` if it has bounds. A gather
    becomes `lookup`, an elementwise step on its coordinates.

    Two give their first argument's value, and only widen its bounds: `loose` by `value` ULP, and `either` to those of
    its other arguments.
    """

    op: str
    args: tuple["Step", ...]
    dtype: DType
    shape: Shape
    value: Any = None
    from_host: bool = False  # it is made of host numbers and scalar inputs alone
    keeps: DType | None = None  # a float32 step that only picks or negates elements of this half
    serial: int = field(default_factory=next_serial, init=False, repr=False)  # the order of making


Value = Known | Step


def as_tensor(value: Value) -> Step:
    """For a value that the language allows to be nothing else."""
    assert isinstance(value, Step), f"{value} is no tensor"
    return value


@dataclass(frozen=True)
class Line:
    """A value that a line of the formula assigns."""

    number: int
    name: str
    value: Value


class Reach(NamedTuple):
    """The elements that a gather reads or a scatter assigns."""

    region: Shape  # to which the coordinates broadcast
    axes: Shape  # whose coordinates are data, which may be negative or out of range
    combine: str | None = None  # a kind of reduction


class Order(NamedTuple):
    gives: Literal["values", "indices"]
    axes: tuple[int]
    descending: bool


@dataclass(frozen=True, eq=False)
class Held:
    """A step that has been worked out. An exact one has only the part `value`, in its own dtype.

    Otherwise `value` is as precise as the golden can make it, and `same` is in the kernel's precision. Further parts
    are the fields of its bounds, where it rests on each departure, and a loop's witnesses.
    """

    parts: Mapping[str, Array]
    is_exact: bool = False
    table: Array | None = None  # for the bounds of a sort's indices

    def key(self, part: str) -> str:
        """Among the inputs of a chunk."""
        return f"{id(self)}/{part}"


def in_order(roots: Iterable[Step]) -> tuple[Step, ...]:
    """Each step under the roots once, arguments first."""
    ordered: dict[Step, None] = {}
    pending = list(roots)
    while pending:
        missing = [arg for arg in pending[-1].args if arg not in ordered]
        if missing:
            pending.extend(missing)
        else:
            ordered[pending.pop()] = None
    return tuple(ordered)


def run(steps: Sequence[Step], apply: Callable[[Step, list[Result]], Result]) -> dict[Step, Result]:
    """Every step's result, from a function that gives one step's from its arguments'."""
    results: dict[Step, Result] = {}
    for step in steps:
        results[step] = apply(step, [results[arg] for arg in step.args])
    return results
