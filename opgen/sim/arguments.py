"""What a caller can pass to an aclnn function.

Plain Python values stand for the C types of attrs: `bool`, `int` (int64_t), `float` (double) and `str`
(const char*). `None` is a null pointer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import ml_dtypes  # noqa: F401  (teaches numpy the names bfloat16 and float8_*)
import numpy as np
from numpy.typing import NDArray

from opgen.dtypes import DType
from opgen.sim.shared_memory import SharedMemory

Array = NDArray[Any]
Role = Literal["in", "out", "inout"]

FORMAT_ND = 2
FORMAT_FRACTAL_NZ = 29


@dataclass(frozen=True, eq=False)
class Tensor:
    """An aclTensor with the shape, strides and offset of a numpy array.

    Arrays that share memory share it on the device too. An `out` tensor starts as poison, unless an input overlaps
    it. After a call that succeeds, the arrays of `out` and `inout` tensors hold the results.
    """

    array: Array
    role: Role = "in"
    format: int = FORMAT_ND  # an aclFormat


class SparseTensor:
    """A contiguous aclTensor of any size, which takes memory only where it is touched.

    `array` is the device's memory itself: it starts as zeros, and nothing is copied or poisoned.
    """

    def __init__(self, shape: Sequence[int], dtype: DType) -> None:
        self.memory = SharedMemory(int(np.prod(shape, dtype=np.int64)) * dtype.size)
        self.array: Array = np.ndarray(tuple(shape), np.dtype(dtype.value), self.memory.buffer)


@dataclass(frozen=True)
class Placeholder:
    """A contiguous aclTensor with no memory, for plans and for calls that must be refused."""

    shape: tuple[int, ...]
    dtype: DType | int  # an int is an aclDataType
    format: int = FORMAT_ND


AnyTensor = Tensor | SparseTensor | Placeholder


@dataclass(frozen=True)
class TensorList:
    """An aclTensorList."""

    members: Sequence[AnyTensor | None]


@dataclass(frozen=True)
class Scalar:
    """An aclScalar."""

    value: complex
    dtype: DType


@dataclass(frozen=True)
class IntArray:
    """An aclIntArray."""

    values: Sequence[int]


@dataclass(frozen=True)
class FloatArray:
    """An aclFloatArray."""

    values: Sequence[float]


Attr = bool | int | float | str | IntArray | FloatArray


@dataclass(frozen=True)
class Group:
    """The name of the HCCL group that the driver makes for a call with the option `ranks`."""


@dataclass(frozen=True)
class Each:
    """An argument for each rank. With several for each, the function is called that often, without a wait between."""

    values: Sequence["Argument"]  # the ranks of the first call, then those of the second, and so on


Argument = AnyTensor | TensorList | Scalar | Attr | Group | Each | None
