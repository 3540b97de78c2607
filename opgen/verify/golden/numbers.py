"""The number rules: which dtype each operation computes in, and the steps that bring its operands there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from opgen.dtypes import DType
from opgen.verify.golden import host
from opgen.verify.golden.casts import convert, describe, is_inexact, numpy_dtype
from opgen.verify.golden.functions import COMPARISONS, FUNCTIONS
from opgen.verify.golden.steps import BY_RECIPROCAL, InvalidCall, Known, Shape, Step, Value, as_tensor

_HALVES = (DType.FLOAT16, DType.BFLOAT16)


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
        number = Step("constant", (), dtype, (), convert(np.array([value.value]), dtype), from_host=True)
        if value.on_core is None or dtype.widened in (DType.FLOAT64, DType.BOOL):
            return number
        return Step("either", (number, cast(value.on_core, dtype)), dtype, (), from_host=True)
    return value if value.dtype is dtype else Step("cast", (value,), dtype, value.shape, from_host=value.from_host)


def meet(value: Value, dtype: DType) -> Step:
    """A cast that the formula does not ask for, which therefore may not wrap a host integer."""
    if isinstance(value, Known) and type(value.value) is int and dtype.is_integer and not _fits(value.value, dtype):
        raise InvalidCall("number", f"{value.value} does not fit in {dtype}")
    return cast(value, dtype)


def _from_host(*values: Value) -> bool:
    return all(isinstance(value, Known) or value.from_host for value in values)


def stored_half(*choices: Value) -> DType | None:
    """float16 or bfloat16, if each choice has only stored elements of it, or is a constant that it holds."""
    halves = {each.dtype if each.dtype in _HALVES else each.keeps for each in choices if isinstance(each, Step)}
    if len(halves) != 1 or (half := halves.pop()) is None:
        return None
    for number in (each for each in choices if isinstance(each, Known)):
        held = float(cast(Known(number.value), half).value[0])
        if not number.constant or (held != number.value and not math.isnan(held)):
            return None
    return half


def rounded_like(number: Value, tensor: Value) -> Value:
    """A float that comes from no tensor, if it meets a stored float16 or bfloat16, takes that dtype first."""
    half = stored_half(tensor)
    if half is None or not _from_host(number):
        return number
    if isinstance(number, Known):
        return cast(cast(number, DType.FLOAT32), half) if isinstance(number.value, float) else number
    return cast(number, half) if number.dtype.is_float and stored_half(number) is None else number


def _as_mean(total: Step, factor: Step) -> Step | None:
    """A float sum times the rounded reciprocal of its length. A kernel may divide or multiply."""
    if total.op != "reduce" or total.value is None or total.value[0] != "sum" or not total.dtype.is_float:
        return None
    length = math.prod(total.args[0].shape[axis] for axis in total.value[1])
    if length.bit_count() < 2:  # the reciprocal of a power of two is exact
        return None
    factor = factor.args[0] if factor.op == "either" else factor
    if factor.op != "constant" or factor.value[0] != cast(Known(1 / length), total.dtype).value[0]:
        return None
    return Step("divide", (total, cast(Known(length), total.dtype)), total.dtype, total.shape, BY_RECIPROCAL)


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
    has_items: bool = False  # members, groups or rounds, for which a kernel works out host values itself
    types_only: bool = False  # nothing is evaluated, so no number makes the call invalid

    def meet(self, value: Value, dtype: DType) -> Step:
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
            return self._on_host(name, known)
        if name in COMPARISONS:
            values = [rounded_like(values[0], values[1]), rounded_like(values[1], values[0])]
        elif name in ("remainder", "fmod"):
            values = [values[0], rounded_like(values[1], values[0])]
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
        args = tuple(self.meet(value, dtype) for value in values)
        if name == "multiply" and (mean := _as_mean(*args) or _as_mean(*args[::-1])):
            return mean
        keeps = stored_half(*values) if name in ("abs", "negative", "minimum", "maximum") else None
        return Step(name, args, result, shape, from_host=_from_host(*values), keeps=keeps)

    def _on_host(self, name: str, args: Sequence[Known]) -> Known:
        """A float that is made of an item's sizes is a double on the AI CPU, but float32 on the AI Core."""
        result = host.apply(name, args, types_only=self.types_only)
        if not self.has_items or type(result.value) is not float or self.types_only:
            return result
        if not any(arg.on_core or (type(arg.value) is int and not arg.constant) for arg in args):
            return result
        return replace(result, on_core=as_tensor(self.apply(name, [cast(arg, DType.FLOAT32) for arg in args])))

    def where(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        if isinstance(condition, Known) and isinstance(if_true, Known) and isinstance(if_false, Known):
            taken, other = (if_true, if_false) if condition.value else (if_false, if_true)
            constant = condition.constant and taken.constant and other.constant
            return replace(_like_both(taken, other), constant=constant)
        dtype = self.common_type((if_true, if_false))
        args = (cast(condition, DType.BOOL), self.meet(if_true, dtype), self.meet(if_false, dtype))
        shape = broadcast(*(arg.shape for arg in args))
        return Step("where", args, dtype, shape, from_host=_from_host(*args), keeps=stored_half(if_true, if_false))

    def branch(self, taken: Value, other: Value) -> Value:
        """The branch taken by an `if` that depends on the call, in the type that both branches share."""
        if isinstance(taken, Known) and isinstance(other, Known):
            return _like_both(taken, other)
        half = stored_half(taken, other)
        if not (isinstance(taken, Step) and isinstance(other, Step) and taken.dtype is other.dtype):
            taken = self.meet(taken, self.common_type((taken, other)))
        if stored_half(taken) is not half:
            taken = replace(taken, keeps=half)
        return replace(taken, from_host=False) if taken.from_host and not _from_host(other) else taken


def _like_both(taken: Known, other: Known) -> Known:
    for kind in (float, int):
        if kind in (type(taken.value), type(other.value)) and isinstance(taken.value, int | float):
            return replace(taken, value=kind(taken.value), constant=False)
    return Known(taken.value, constant=False)
