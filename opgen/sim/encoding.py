"""Turns arguments into the plain values from which the worker makes acl objects."""

import math
from collections.abc import Iterable, Iterator
from typing import assert_never

import numpy as np

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.sim.arguments import (
    FORMAT_ND,
    AnyTensor,
    Argument,
    Array,
    Each,
    FloatArray,
    Group,
    IntArray,
    Placeholder,
    Scalar,
    SparseTensor,
    Tensor,
    TensorList,
)
from opgen.sim.staging import Staging

_CODES = {np.dtype(dtype.value): dtype.code for dtype in DType}
_WIDEST_ELEMENT_BYTES = 16


def tensors_in(arguments: Iterable[Argument]) -> Iterator[AnyTensor]:
    for argument in arguments:
        if isinstance(argument, TensorList):
            yield from tensors_in(argument.members)
        elif isinstance(argument, Each):
            yield from tensors_in(argument.values)
        elif isinstance(argument, AnyTensor):
            yield argument


def element_count(tensor: AnyTensor) -> int:
    return max(0, math.prod(tensor.shape)) if isinstance(tensor, Placeholder) else tensor.array.size


def encode(argument: Argument, staging: Staging, arena: int) -> tuple[str, object]:
    """`arena` is the serial number of the shared memory that `staging` lays out."""
    match argument:
        case None:
            return "null", None
        case Tensor() | SparseTensor() | Placeholder():
            return "tensor", _encode_tensor(argument, staging, arena)
        case TensorList():
            return "list", [member and _encode_tensor(member, staging, arena) for member in argument.members]
        case Group():
            return "group", None
        case Each():
            return "each", [encode(value, staging, arena) for value in argument.values]
        case Scalar():
            return "scalar", (np.array(argument.value, argument.dtype.value).tobytes(), argument.dtype.code)
        case IntArray():
            return "ints", [_int64(value) for value in argument.values]
        case FloatArray():
            return "floats", [float(value) for value in argument.values]
        case bool():
            return "bool", argument
        case int():
            return "int", _int64(argument)
        case float():
            return "double", float(argument)
        case str():
            return "string", argument.encode()
        case _:
            assert_never(argument)


def _int64(value: int) -> int:
    least, greatest = DType.INT64.limits
    if not least <= value <= greatest:
        raise UsageError(f"{value} does not fit in an int64_t.")
    return int(value)


def _dtype_code(array: Array) -> int:
    if array.dtype not in _CODES:
        raise UsageError(f"CANN has no dtype for an array of {array.dtype}.")
    return _CODES[array.dtype]


def _encode_tensor(tensor: AnyTensor, staging: Staging, arena: int) -> object:
    """The view (shape, dtype, strides, offset, format) and the storage (shape, memory, place)."""
    if isinstance(tensor, Placeholder):
        shape = tuple(map(int, tensor.shape))
        dtype = tensor.dtype
        code, size = (dtype.code, dtype.size) if isinstance(dtype, DType) else (dtype, _WIDEST_ELEMENT_BYTES)
        return (shape, code, None, 0, tensor.format), (shape, None, element_count(tensor) * size)
    array = tensor.array
    if isinstance(tensor, SparseTensor):
        return (array.shape, _dtype_code(array), None, 0, FORMAT_ND), (array.shape, tensor.memory.serial, 0)
    code = _dtype_code(array)
    start, storage_shape, offset = staging.locate(tensor)
    strides = [stride // array.itemsize for stride in array.strides]
    return (array.shape, code, strides, offset, tensor.format), (storage_shape, arena, start)
