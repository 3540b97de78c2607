"""Types and constants in device code, where a scalar has exactly its instruction's type and nothing is a double."""

import math

from opgen.dtypes import DType
from opgen.formula.numbers import to_float32
from opgen.lower.machine import MOVED_ONLY

_LARGEST_DECIMAL = 0xFFFE  # anything larger is a pattern of bits


def element_type(dtype: DType, namespace: str = "") -> str:
    """The dtypes that are only moved have structs of `opgen_vector_ops.h`."""
    return namespace + dtype.value.capitalize() if dtype in MOVED_ONLY else dtype.device


def literal(value: float, dtype: DType) -> str:
    if dtype is DType.BOOL:
        return "true" if value else "false"
    if dtype.is_float:
        text = _float32(value)
        return text if dtype is DType.FLOAT32 else f"static_cast<{dtype.device}>({text})"
    whole = int(value)
    text = str(whole) if abs(whole) <= _LARGEST_DECIMAL else f"0x{whole % (1 << 8 * dtype.size):X}"
    is_plain_int = dtype is DType.INT32 and whole >= -_LARGEST_DECIMAL
    return text if is_plain_int else f"static_cast<{dtype.device}>({text})"


def _float32(value: float) -> str:
    if not math.isfinite(value):
        helper = "NotANumber" if math.isnan(value) else "Infinity"
        return f"{'-' if value < 0 else ''}{helper}()"
    shortest = next(near for digits in range(1, 10) if to_float32(near := float(f"{value:.{digits}g}")) == value)
    return f"{shortest!r}f"
