"""A row of a case file, in the terms that all formats share, before it meets a spec."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.verify.casefiles.table import Record
from opgen.verify.layouts import Layout
from opgen.verify.values import Values

Shape = tuple[int, ...]
Range = tuple[float | None, ...]

_ALIASES = {"c64": "complex64", "c128": "complex128"}
MOST_ELEMENTS = 1 << 58  # the bytes of more do not fit in a 64-bit size


class Uncovered(Exception):
    """The row cannot be run. The text says why, in words that other such rows share."""


@dataclass(frozen=True)
class RowTensor:
    shape: Shape
    dtype: str  # as written: it may be one that opgen lacks
    values: Values
    layout: Layout = Layout.CONTIGUOUS


RowInput = RowTensor | tuple[RowTensor, ...] | None
"""A tensor, a list of them, or an absent optional one."""


@dataclass(frozen=True)
class Row:
    record: Record
    tool: Literal["ttk", "cann-bench", "all-reduce"]
    name: str
    operator: str
    inputs: tuple[RowInput, ...]
    attrs: Mapping[str, Any]
    output_dtypes: tuple[str, ...] = ()
    tolerances: tuple[tuple[float, float], ...] = ()  # for each output: relative, and the share that may miss it
    absolute_tolerance: float | None = None
    enabled: bool = True
    socs: tuple[str, ...] = ()  # a leading minus excludes
    ranks: int = 0
    seed: int | None = None
    # A row for an aclnn function has all of its tensors in `inputs`, the outputs too.
    is_aclnn: bool = False
    output_positions: tuple[int, ...] = ()
    scalars: tuple[RowInput, ...] = ()
    placed: Mapping[str, RowInput] | None = None  # for each of a spec's inputs, unless they match by position

    @property
    def is_inplace(self) -> bool:
        return self.is_aclnn and self.operator.lower().startswith("aclnninplace")


def name_key(name: str) -> str:
    """The same for a name's camel case and snake_case, wherever the latter puts its underscores."""
    return name.replace("_", "").lower()


def row_dtype(name: str) -> DType:
    dtype = DTYPE_NAMES.get(_ALIASES.get(name.lower(), name.lower()))
    if dtype is None:
        raise Uncovered(f"opgen has no dtype {name}")
    return dtype


def read_inputs(
    record: Record, shape_column: str, dtype_column: str, range_column: str, values: Callable[[Range], Values]
) -> tuple[RowInput, ...]:
    """Joins three columns that each have an entry for each input, or one entry for all of them."""
    shapes = record.read(shape_column, _shapes)
    if not any(shapes) and record.read(dtype_column, lambda cell: cell == ()):
        return ()  # all that the operator takes is among the attrs
    dtypes = record.read(dtype_column, dtype_names)
    ranges = record.read(range_column, value_ranges)
    if len(dtypes) > len(shapes):
        raise record.error(f"{dtype_column} has {len(dtypes)} entries and {shape_column} has {len(shapes)}")

    def tensor(shape: Shape, dtype: Any, bounds: Range) -> RowTensor:
        if not isinstance(dtype, str):
            raise record.error(f"{dtype_column}: expected one dtype for the tensor of shape {list(shape)}")
        if math.prod(max(dim, 1) for dim in shape) >= MOST_ELEMENTS:
            raise record.error(f"{shape_column}: no address space holds a tensor of shape {list(shape)}")
        return RowTensor(shape, dtype, values(bounds))

    inputs: list[RowInput] = []
    for position, shape in enumerate(shapes):
        dtype, member_ranges = entry(dtypes, position), entry(ranges, position)
        if shape is None:
            inputs.append(None)
        elif _is_shape(shape):
            inputs.append(tensor(shape, dtype, member_ranges[0]))
        else:
            member_dtypes = dtype if isinstance(dtype, tuple) else (dtype,)
            inputs.append(
                tuple(
                    tensor(member, entry(member_dtypes, index), entry(member_ranges, index))
                    for index, member in enumerate(shape)
                )
            )
    return tuple(inputs)


def entry(entries: tuple[Any, ...], position: int) -> Any:
    """Both tools let the last entry of a short list stand for the rest."""
    return entries[min(position, len(entries) - 1)]


def dtype_names(cell: Any) -> tuple[Any, ...]:
    entries = cell if isinstance(cell, tuple) else (cell,)
    for item in entries:
        names = item if isinstance(item, tuple) else (item,)
        if not names or not all(isinstance(name, str | None) for name in names):
            raise ValueError("expected names of dtypes")
    if not any(entries):
        raise ValueError("expected names of dtypes")
    return entries


def attr_values(cell: Any) -> dict[str, Any]:
    if cell is None:
        return {}
    if not isinstance(cell, dict) or not all(isinstance(key, str) for key in cell):
        raise ValueError("expected a map from names to values")
    return cell


def _is_shape(value: Any) -> bool:
    return isinstance(value, tuple) and all(type(dim) is int and dim >= 0 for dim in value)


def _shapes(cell: Any) -> tuple[Any, ...]:
    # Without their trailing commas, ((2, 3),) reads as (2, 3) and (8,) as 8.
    entries = (cell,) if type(cell) is int or _is_shape(cell) else cell
    if isinstance(entries, tuple):
        shapes = tuple((item,) if type(item) is int else item for item in entries)
        if all(
            shape is None or _is_shape(shape) or (isinstance(shape, tuple) and all(map(_is_shape, shape)))
            for shape in shapes
        ):
            return shapes
    raise ValueError("expected a shape for each input, of integers that are 0 or more")


def _is_flat(value: Any) -> bool:
    return isinstance(value, tuple) and not any(isinstance(item, tuple) for item in value)


def value_ranges(cell: Any) -> tuple[tuple[Range, ...], ...]:
    """For each input, a range for each of its members."""
    entries = cell if isinstance(cell, tuple) and not _is_flat(cell) else (cell,)
    return tuple(
        tuple(map(_range, item)) if isinstance(item, tuple) and not _is_flat(item) else (_range(item),)
        for item in entries
    )


def _range(value: Any) -> Range:
    items = value if isinstance(value, tuple) else (value,)
    try:
        # Integers stay integers, since a double cannot hold every int64.
        bounds = tuple(item if item is None or isinstance(item, int) else float(item) for item in items)
        if any(isinstance(bound, int) and abs(bound) > sys.float_info.max for bound in bounds):
            raise ValueError(value)
    except (TypeError, ValueError):
        raise ValueError("expected a range of numbers for each input") from None
    return bounds if len(bounds) >= 2 else (bounds or (None,)) * 2
