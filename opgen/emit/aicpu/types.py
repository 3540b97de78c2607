"""C++ types for a body of code that several signatures share.

A body is first printed for each signature alone, with its types left blank. Signatures whose text comes out the same
share a template, which is printed once more: each blank then has a dtype for each signature, and is named for that.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Protocol

from opgen.dtypes import DType
from opgen.spec.signatures import Signature

Column = tuple[DType, ...]
"""A dtype for each signature of a body. It is empty while the signatures are not known."""

_NAMES = {
    DType.FLOAT16: "Float16",
    DType.BFLOAT16: "BFloat16",
    DType.COMPLEX64: "Complex64",
    DType.COMPLEX128: "Complex128",
    DType.FLOAT8_E5M2: "Float8E5M2",
    DType.FLOAT8_E4M3FN: "Float8E4M3",
    DType.FLOAT8_E8M0: "Float8E8M0",
}
_SAFE_PARAMETER = re.compile(r"[A-HJ-Z]\d?")  # neither a helper's name nor a macro, as `I` is


def cpp_type(dtype: DType) -> str:
    return _NAMES.get(dtype, dtype.device)


def enumerator(dtype: DType) -> str:
    """The dtype as an `aicpu::DataType`. That of 8.1 has no names for fp8."""
    if dtype.is_float and dtype.size == 1:
        return f"static_cast<DataType>({dtype.code} /* {dtype} */)"
    return "DT_BFLOAT16" if dtype is DType.BFLOAT16 else f"DT_{dtype.cann}"


class Types(Protocol):
    def column(self, dtype: DType) -> Column:
        """Takes the next blank. Both printings must take the same blanks in the same order."""

    def name(self, column: Column) -> str: ...


class BlankTypes:
    def __init__(self) -> None:
        self.taken: list[DType] = []

    def column(self, dtype: DType) -> Column:
        self.taken.append(dtype)
        return ()

    def name(self, column: Column) -> str:
        return "?"


@dataclass(frozen=True)
class Alias:
    name: str
    type: str


class SharedTypes:
    def __init__(self, taken: Sequence[Sequence[DType]], signatures: Sequence[Signature]) -> None:
        self.parameters: dict[Column, str] = {}
        self.aliases: dict[Column, Alias] = {}
        self._columns: Iterator[Column] = zip(*taken, strict=True)
        self._variables: dict[Column, str] = {}
        for variable, _ in signatures[0].bindings:
            self._variables.setdefault(tuple(signature[variable] for signature in signatures), variable)

    def column(self, dtype: DType) -> Column:
        return next(self._columns)

    def name(self, column: Column) -> str:
        if len(set(column)) == 1:
            return cpp_type(column[0])
        if column not in self.parameters and column not in self._variables:
            for stored in (*self.parameters, *self._variables):
                if tuple(dtype.widened for dtype in stored) == column:
                    parameter = self.name(stored)
                    return self.aliases.setdefault(column, Alias(f"Wide{parameter}", f"Widened<{parameter}>")).name
        if column not in self.parameters:
            self.parameters[column] = self._parameter_name(self._variables.get(column, ""))
        return self.parameters[column]

    def _parameter_name(self, variable: str) -> str:
        if _SAFE_PARAMETER.fullmatch(variable):
            return variable
        return next(name for number in count(1) if (name := f"Type{number}") not in self.parameters.values())
