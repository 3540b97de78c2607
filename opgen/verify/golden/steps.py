"""What tracing a formula yields: values that the host knows, and steps that work on tensors."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy.typing as npt

from opgen.dtypes import DType
from opgen.errors import UsageError

Array = npt.NDArray[Any]
Shape = tuple[int, ...]
Refusal = Literal["missing", "dtype", "attr", "shape", "axis", "require", "number"]
Result = TypeVar("Result")
MAX_RANK = 8
STRUCTURAL = ("reduce", "arrange")
ALLOWANCES = ("loose", "either")
BY_RECIPROCAL = "by reciprocal"
"""The `value` of a `divide` that may also be worked out as a product with the divisor's rounded reciprocal."""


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

    It may also be `reduce` (`value` is the kind and the axes) or `arrange` (`value` is a numpy function that moves the
    arguments' elements). Once worked out, either becomes `held`, a leaf that has bounds (`value` is its name).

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


def held_key(name: str, part: str) -> str:
    """The input that is a part of a `held` step: `value`, `same`, an end of its span, or a departure."""
    return f"{name}/{part}"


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
