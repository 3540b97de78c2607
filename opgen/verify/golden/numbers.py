"""The number rules: which dtype each operation computes in, and the steps that bring its operands there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden import host
from opgen.verify.golden.casts import convert, describe, is_inexact, numpy_dtype
from opgen.verify.golden.functions import COMPARISONS, FUNCTIONS
from opgen.verify.golden.steps import InvalidCall, Known, Shape, Step, Value


def broadcast(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    result = []
    for sizes in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True):
        stretched = set(sizes) - {1}
        if len(stretched) > 1:
            raise InvalidCall("shape", f"the shapes {' and '.join(str(list(s)) for s in shapes)} do not broadcast")
        result.append(stretched.pop() if stretched else 1)
    return tuple(result)


def cast(value: Value, dtype: DType) -> Step:
    if isinstance(value, Known):
        return Step("constant", (), dtype, (), convert(np.array([value.value]), dtype), from_host=True)
    return value if value.dtype is dtype else Step("cast", (value,), dtype, value.shape, from_host=value.from_host)


def meet(value: Value, dtype: DType) -> Step:
    """A cast that the formula does not ask for, which therefore may not wrap a host integer."""
    if isinstance(value, Known) and type(value.value) is int and dtype.is_integer and not _fits(value.value, dtype):
        raise InvalidCall("number", f"{value.value} does not fit in {dtype}")
    return cast(value, dtype)


def _from_host(*values: Value) -> bool:
    return all(isinstance(value, Known) or value.from_host for value in values)


def _rounded_like(number: Value, tensor: Value) -> Value:
    """A float that comes from no tensor, if it meets a stored float16 or bfloat16, takes that dtype first."""
    halves = (DType.FLOAT16, DType.BFLOAT16)
    if not isinstance(tensor, Step) or tensor.dtype not in halves or not _from_host(number):
        return number
    if isinstance(number, Known):
        return cast(cast(number, DType.FLOAT32), tensor.dtype) if isinstance(number.value, float) else number
    return cast(number, tensor.dtype) if number.dtype.is_float and number.dtype not in halves else number


def _join(first: DType, second: DType) -> DType:
    if is_inexact(first) != is_inexact(second):
        return first if is_inexact(first) else second
    return describe(np.empty(0, np.promote_types(numpy_dtype(first), numpy_dtype(second)))).dtype


def _fits(number: int, dtype: DType) -> bool:
    return dtype.limits[0] <= number <= dtype.limits[1]


@dataclass(frozen=True)
class Numbers:
    """The rules for one signature, which settles the types of host numbers that meet no tensor."""

    plain_float: DType
    plain_integer: DType
    types_only: bool = False  # nothing is evaluated, so no number makes the call invalid

    def _meet(self, value: Value, dtype: DType) -> Step:
        return cast(value, dtype) if self.types_only else meet(value, dtype)

    def common_type(self, values: Sequence[Value]) -> DType:
        known = [value for value in values if isinstance(value, Known)]
        dtypes = [value.dtype.widened for value in values if isinstance(value, Step)]
        dtype = reduce(_join, dtypes) if dtypes else DType.BOOL
        if not is_inexact(dtype) and any(isinstance(number.value, float) for number in known):
            return DType.FLOAT32 if dtypes else self.plain_float
        if dtype is DType.BOOL and any(type(number.value) is int for number in known):
            needs_64_bits = any(number.constant and not _fits(number.value, DType.INT32) for number in known)
            return DType.INT64 if needs_64_bits else self.plain_integer
        return dtype

    def apply(self, name: str, values: Sequence[Value]) -> Value:
        """One of `FUNCTIONS`."""
        known = [value for value in values if isinstance(value, Known)]
        if len(known) == len(values):
            return host.apply(name, known, types_only=self.types_only)
        if name in COMPARISONS:
            values = [_rounded_like(values[0], values[1]), _rounded_like(values[1], values[0])]
        elif name in ("remainder", "fmod"):
            values = [values[0], _rounded_like(values[1], values[0])]
        shape = broadcast(*(value.shape for value in values if isinstance(value, Step)))
        typing = FUNCTIONS[name].typing
        dtype = self.common_type(values)
        if typing == "float" and not is_inexact(dtype):
            dtype = DType.FLOAT32
        if typing == "number" and dtype is DType.BOOL:
            dtype = DType.INT8
        if name in COMPARISONS and dtype.is_integer and any(not _fits(number.value, dtype) for number in known):
            # The number lies beyond every element, so any element gives the answer.
            answer = host.apply(name, [value if isinstance(value, Known) else Known(0) for value in values])
            return Step("constant", (), DType.BOOL, shape, np.array([answer.value]), _from_host(*values))
        result = DType.BOOL if typing == "test" else dtype
        if name == "abs" and dtype.category == "complex":
            result = DType.FLOAT32 if dtype is DType.COMPLEX64 else DType.FLOAT64
        args = tuple(self._meet(value, dtype) for value in values)
        return Step(name, args, result, shape, from_host=_from_host(*values))

    def where(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        if isinstance(condition, Known) and isinstance(if_true, Known) and isinstance(if_false, Known):
            taken, other = (if_true, if_false) if condition.value else (if_false, if_true)
            constant = condition.constant and taken.constant and other.constant
            return Known(_like_both(taken, other).value, constant)
        dtype = self.common_type((if_true, if_false))
        args = (cast(condition, DType.BOOL), self._meet(if_true, dtype), self._meet(if_false, dtype))
        return Step("where", args, dtype, broadcast(*(arg.shape for arg in args)), from_host=_from_host(*args))

    def branch(self, taken: Value, other: Value) -> Value:
        """The branch taken by an `if` that depends on the call, in the type that both branches share."""
        if isinstance(taken, Known) and isinstance(other, Known):
            return _like_both(taken, other)
        if not (isinstance(taken, Step) and isinstance(other, Step) and taken.dtype is other.dtype):
            taken = self._meet(taken, self.common_type((taken, other)))
        return replace(taken, from_host=False) if taken.from_host and not _from_host(other) else taken


def _like_both(taken: Known, other: Known) -> Known:
    for kind in (float, int):
        if kind in (type(taken.value), type(other.value)) and taken.value is not None:
            return Known(kind(taken.value), constant=False)
    return Known(taken.value, constant=False)
