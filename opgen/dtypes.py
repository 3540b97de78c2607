"""Element types, and their names in numpy, CANN and C++."""

import math
from enum import StrEnum
from typing import Any, Literal, Self

Category = Literal["bool", "signed", "unsigned", "float", "complex"]


class DType(StrEnum):
    """An element type. Its value is its name in numpy or ml_dtypes."""

    category: Category
    size: int  # bytes
    cann: str  # follows DT_ in ge::DataType and ACL_ in aclDataType
    code: int  # its value in both of those enums
    device: str  # its AscendC type

    def __new__(cls, name: str, *facts: Any) -> Self:
        member = str.__new__(cls, name)
        member._value_ = name
        member.category, member.size, member.cann, member.code, member.device = facts
        return member

    BOOL = "bool", "bool", 1, "BOOL", 12, "bool"
    INT8 = "int8", "signed", 1, "INT8", 2, "int8_t"
    INT16 = "int16", "signed", 2, "INT16", 6, "int16_t"
    INT32 = "int32", "signed", 4, "INT32", 3, "int32_t"
    INT64 = "int64", "signed", 8, "INT64", 9, "int64_t"
    UINT8 = "uint8", "unsigned", 1, "UINT8", 4, "uint8_t"
    UINT16 = "uint16", "unsigned", 2, "UINT16", 7, "uint16_t"
    UINT32 = "uint32", "unsigned", 4, "UINT32", 8, "uint32_t"
    UINT64 = "uint64", "unsigned", 8, "UINT64", 10, "uint64_t"
    FLOAT16 = "float16", "float", 2, "FLOAT16", 1, "half"
    BFLOAT16 = "bfloat16", "float", 2, "BF16", 27, "bfloat16_t"
    FLOAT32 = "float32", "float", 4, "FLOAT", 0, "float"
    FLOAT64 = "float64", "float", 8, "DOUBLE", 11, "double"
    COMPLEX64 = "complex64", "complex", 8, "COMPLEX64", 16, "complex64"
    COMPLEX128 = "complex128", "complex", 16, "COMPLEX128", 17, "complex128"
    FLOAT8_E5M2 = "float8_e5m2", "float", 1, "FLOAT8_E5M2", 35, "fp8_e5m2_t"
    FLOAT8_E4M3FN = "float8_e4m3fn", "float", 1, "FLOAT8_E4M3FN", 36, "fp8_e4m3fn_t"
    FLOAT8_E8M0 = "float8_e8m0fnu", "float", 1, "FLOAT8_E8M0", 37, "fp8_e8m0_t"

    @property
    def is_integer(self) -> bool:
        return self.category in ("signed", "unsigned")

    @property
    def is_float(self) -> bool:
        return self.category == "float"

    @property
    def widened(self) -> "DType":
        """The type that a formula computes in: float32 for the narrow floats, otherwise the type itself."""
        return DType.FLOAT32 if self.is_float and self.size < 4 else self

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer type or of bool."""
        if self.category == "signed":
            return -(1 << (8 * self.size - 1)), (1 << (8 * self.size - 1)) - 1
        return 0, 1 if self is DType.BOOL else (1 << (8 * self.size)) - 1


def float32_holds(number: float) -> bool:
    """False if rounding to float32 turns the number into 0 or an infinity."""
    return not (0 < abs(number) <= 2.0**-150 or 2.0**128 - 2.0**103 <= abs(number) < math.inf)


DTYPE_NAMES: dict[str, DType] = {dtype.value: dtype for dtype in DType} | {
    "fp16": DType.FLOAT16,
    "half": DType.FLOAT16,
    "bf16": DType.BFLOAT16,
    "fp32": DType.FLOAT32,
    "float": DType.FLOAT32,
    "fp64": DType.FLOAT64,
    "double": DType.FLOAT64,
    "float8_e8m0": DType.FLOAT8_E8M0,
}
"""Every accepted spelling."""
