"""The case files of ops-test-kit (ttk), and that tool's rules for drawing data."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify import values
from opgen.verify.casefiles.columns import Format
from opgen.verify.casefiles.row import (
    Range,
    Row,
    RowInput,
    RowTensor,
    attr_values,
    dtype_names,
    entry,
    read_inputs,
    value_ranges,
)
from opgen.verify.casefiles.table import Record
from opgen.verify.layouts import Layout
from opgen.verify.values import Array

_COMMON_COLUMNS = ("input_data_ranges", "precision_tolerances", "absolute_precision", "is_enabled", "soc_series")
_OLD_ATTR_COLUMNS = ("other_compilation_params", "other_runtime_params")
_API_ATTR_COLUMNS = ("attributes", *(f"attributes{number}" for number in range(1, 10)))
_DEFAULT_RANGE = (-2, 2)
_FORCED_SHARE = 0.25
# ttk's own entry among the attributes: the shapes with which it compiles a graph.
_NOT_AN_ATTR = "dynamic_shape"


@dataclass(frozen=True)
class TtkValues(values.Values):
    """Uniform over a closed range, with both bounds and any further values forced into a quarter of the data."""

    low: float
    high: float
    extras: tuple[float, ...] = ()

    def draw(self, random: np.random.Generator, count: int, dtype: DType) -> Array:
        forced = values.convert([self.low, self.high, *self.extras], dtype)
        if self.low == self.high or (math.isnan(self.low) and math.isnan(self.high)):
            drawn = np.full(count, forced[0])
        elif self._spans(dtype):
            drawn = values.every_magnitude(random, count, dtype)
        else:
            drawn = values.uniform(random, count, dtype, self.low, self.high)
        forced_count = max(int(count * _FORCED_SHARE), min(len(forced), count - 1))
        drawn[random.choice(count, forced_count, replace=False)] = np.resize(random.permutation(forced), forced_count)
        return drawn

    def _spans(self, dtype: DType) -> bool:
        """Whether the range is all of a narrow or single float, which ttk then covers exponent by exponent."""
        if dtype.widened is not DType.FLOAT32:
            return False
        return self.low < 0 < self.high and max(-self.low, self.high) >= 0.99 * values.finite_limits(dtype)[1]


def _kernel_row(record: Record) -> Row:
    inputs = _tensors(record, "input_shapes", "input_dtypes", "input_as_list_distribution")
    return _row(record, record.text("op_name"), inputs, ("attributes",))


def _old_kernel_row(record: Record) -> Row:
    """Its `dyn_` columns say how ttk compiles the same call for shapes that are not known."""
    inputs = _tensors(record, "stc_inputs", "stc_input_dtypes", "stc_input_as_list_distribution")
    return _row(record, record.text("op_name"), inputs, (*_OLD_ATTR_COLUMNS, "attributes"))


def _api_row(record: Record) -> Row:
    """A call of an aclnn function, or of a framework's, such as `torch.abs`."""
    name = record.text("api_name")
    tensors = _with_layouts(record, _tensors(record, "tensor_view_shapes", "tensor_dtypes", "tensor_list_distribution"))
    positions = record.read("output_tensor_indexes", _integers)
    if not all(-len(tensors) <= position < len(tensors) for position in positions):
        raise record.error(f"output_tensor_indexes: the row has only {len(tensors)} tensor(s)")
    if name and not name.lower().startswith("aclnn"):
        outputs = () if name.endswith("_") else [position % len(tensors) for position in positions]
        inputs = tuple(tensor for position, tensor in enumerate(tensors) if position not in outputs)
        return _row(record, name.rpartition(".")[2], inputs, _API_ATTR_COLUMNS)
    row = _row(record, name, tensors, _API_ATTR_COLUMNS)
    return replace(row, is_aclnn=True, output_positions=positions, scalars=_scalars(record))


KERNEL = Format("input_shapes", _kernel_row, (*_COMMON_COLUMNS, "op_name", "attributes", "output_dtypes"))
OLD_KERNEL = Format("stc_inputs", _old_kernel_row, (*KERNEL.optional_columns, *_OLD_ATTR_COLUMNS))
API = Format("tensor_view_shapes", _api_row, (*_COMMON_COLUMNS, "api_name", *_API_ATTR_COLUMNS, "scalar_dtypes"))


def _row(record: Record, operator: str, inputs: tuple[RowInput, ...], attr_columns: Sequence[str]) -> Row:
    attrs = {name: value for column in attr_columns for name, value in record.read(column, attr_values).items()}
    return Row(
        record,
        tool="ttk",
        name=record.text("testcase_name"),
        operator=operator,
        inputs=inputs,
        attrs={name: value for name, value in attrs.items() if name != _NOT_AN_ATTR},
        output_dtypes=record.read("output_dtypes", _output_dtypes),
        tolerances=record.read("precision_tolerances", _tolerances),
        absolute_tolerance=_absolute_tolerance(record),
        enabled=record.read("is_enabled", _flag),
        socs=record.read("soc_series", _socs),
    )


def _tensors(record: Record, shape_column: str, dtype_column: str, list_column: str) -> tuple[RowInput, ...]:
    """Older files do not nest a list. They give each list's length, and 0 for a plain tensor."""
    rest = read_inputs(record, shape_column, dtype_column, "input_data_ranges", _values)
    lengths = record.read(list_column, _integers)
    if any(isinstance(tensor, tuple) for tensor in rest):
        return rest
    if min(lengths, default=0) < 0 or sum(max(length, 1) for length in lengths) > len(rest):
        raise record.error(f"{list_column}: {shape_column} has {len(rest)} tensor(s), which cannot be divided so")
    inputs: list[RowInput] = []
    for length in lengths:
        inputs.append(tuple(each for each in rest[:length] if isinstance(each, RowTensor)) if length else rest[0])
        rest = rest[max(length, 1) :]
    return (*inputs, *rest)


def _with_layouts(record: Record, tensors: tuple[RowInput, ...]) -> tuple[RowInput, ...]:
    """A view with gaps, or with an offset, becomes opgen's own view of that kind."""

    def laid_out(tensor: Any, strides: Any, offset: Any) -> Any:
        if isinstance(tensor, tuple):
            return tuple(laid_out(each, _item(strides, at), _item(offset, at)) for at, each in enumerate(tensor))
        if tensor is None:
            return None
        dense = [math.prod(tensor.shape[axis + 1 :]) for axis in range(len(tensor.shape))]
        steps = zip(tensor.shape, _integers(strides), dense, strict=False)
        if any(dim > 1 and stride != usual for dim, stride, usual in steps):
            return replace(tensor, layout=Layout.STRIDED)
        return replace(tensor, layout=Layout.OFFSET) if offset else tensor

    offsets = record.read("tensor_view_offsets", lambda cell: cell)
    return record.read("tensor_view_strides", lambda strides: tuple(laid_out(tensors, strides, offsets)))


def _item(entries: Any, position: int) -> Any:
    return (entry(entries, position) if entries else None) if isinstance(entries, tuple) else entries


def _scalars(record: Record) -> tuple[RowInput, ...]:
    dtypes = record.read("scalar_dtypes", lambda cell: dtype_names(cell) if cell else ())
    ranges = record.read("scalar_data_ranges", value_ranges)

    def scalar(dtype: Any, position: int) -> Any:
        if isinstance(dtype, tuple):
            return tuple(scalar(each, position) for each in dtype)
        return dtype and RowTensor((), dtype, _values(entry(ranges, position)[0]))

    return tuple(scalar(dtype, position) for position, dtype in enumerate(dtypes))


def _integers(cell: Any) -> tuple[int, ...]:
    items = () if cell is None else cell if isinstance(cell, tuple) else (cell,)
    if not all(type(item) is int for item in items):
        raise ValueError("expected integers")
    return items


def _values(bounds: Range) -> TtkValues:
    low, high = (default if bound is None else bound for bound, default in zip(bounds, _DEFAULT_RANGE, strict=False))
    return TtkValues(low, high, tuple(extra for extra in bounds[2:] if extra is not None))


def _output_dtypes(cell: Any) -> tuple[str, ...]:
    if cell in (None, ()):
        return ()
    return tuple((item[0] if isinstance(item, tuple) else item) or "" for item in dtype_names(cell))


def _tolerances(cell: Any) -> tuple[tuple[float, float], ...]:
    match cell:
        case None | ():
            return ()
        case (int() | float() as relative, int() | float() as share, *_):  # ttk reads no more
            return ((_tolerance(relative), _tolerance(share)),)
        case tuple() if all(isinstance(item, tuple) and item for item in cell):
            return tuple(_tolerances(item)[0] for item in cell)
    raise ValueError("expected a pair of numbers for each output")


def _absolute_tolerance(record: Record) -> float | None:
    text = record.text("absolute_precision")
    try:
        return _tolerance(float(text.replace(",", "."))) if text else None  # a spreadsheet may write a decimal comma
    except ValueError:
        return record.read("absolute_precision", _least_number)


def _least_number(cell: Any) -> float:
    if isinstance(cell, tuple) and cell:
        return min(map(_least_number, cell))
    if isinstance(cell, int | float):
        return _tolerance(cell)
    raise ValueError("expected a number")


def _tolerance(number: float) -> float:
    if not 0 <= number <= sys.float_info.max:
        raise ValueError("expected a finite number of 0 or more")
    return number


def _flag(cell: Any) -> bool:
    word = str(cell).lower()
    if cell is None or word in ("true", "1", "1.0", "yes"):
        return True
    if word in ("false", "0", "0.0", "no"):
        return False
    raise ValueError("expected TRUE or FALSE")


def _socs(cell: Any) -> tuple[str, ...]:
    names = () if cell is None else cell if isinstance(cell, tuple) else (cell,)
    if not all(isinstance(name, str) for name in names):
        raise ValueError("expected names of SoCs")
    return names
