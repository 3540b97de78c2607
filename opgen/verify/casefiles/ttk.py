"""The kernel case files of ops-test-kit (ttk), and that tool's rules for drawing data."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.verify import values
from opgen.verify.casefiles.row import Range, Row, attr_values, dtype_names, read_inputs
from opgen.verify.casefiles.table import Record
from opgen.verify.values import Array

KEY_COLUMN = "input_shapes"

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


def read_row(record: Record) -> Row:
    attrs = record.read("attributes", attr_values)
    return Row(
        record,
        tool="ttk",
        name=record.text("testcase_name"),
        operator=record.text("op_name"),
        inputs=read_inputs(record, KEY_COLUMN, "input_dtypes", "input_data_ranges", _values),
        attrs={name: value for name, value in attrs.items() if name != _NOT_AN_ATTR},
        output_dtypes=record.read("output_dtypes", _output_dtypes),
        tolerances=record.read("precision_tolerances", _tolerances),
        absolute_tolerance=_absolute_tolerance(record),
        enabled=record.read("is_enabled", _flag),
        socs=record.read("soc_series", _socs),
    )


def _values(bounds: Range) -> TtkValues:
    low, high = (default if bound is None else bound for bound, default in zip(bounds, _DEFAULT_RANGE, strict=False))
    return TtkValues(low, high, tuple(extra for extra in bounds[2:] if extra is not None))


def _output_dtypes(cell: Any) -> tuple[str, ...]:
    if cell is None:
        return ()
    return tuple((item[0] if isinstance(item, tuple) else item) or "" for item in dtype_names(cell))


def _tolerances(cell: Any) -> tuple[tuple[float, float], ...]:
    match cell:
        case None | ():
            return ()
        case (int() | float() as relative, int() | float() as share):
            return ((relative, share),)
        case tuple() if all(isinstance(item, tuple) and item for item in cell):
            return tuple(_tolerances(item)[0] for item in cell)
    raise ValueError("expected a pair of numbers for each output")


def _absolute_tolerance(record: Record) -> float | None:
    text = record.text("absolute_precision")
    try:
        return float(text.replace(",", ".")) if text else None  # a spreadsheet may write a decimal comma
    except ValueError:
        return record.read("absolute_precision", _least_number)


def _least_number(cell: Any) -> float:
    if isinstance(cell, tuple) and cell:
        return min(map(_least_number, cell))
    if isinstance(cell, int | float):
        return cell
    raise ValueError("expected a number")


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
