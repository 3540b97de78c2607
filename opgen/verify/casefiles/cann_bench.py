"""The case files of cann-bench, and that tool's rules for drawing data."""

import math
from dataclasses import dataclass

import numpy as np

from opgen.dtypes import DType
from opgen.verify import values
from opgen.verify.casefiles.columns import Format
from opgen.verify.casefiles.row import Range, Row, attr_values, read_inputs
from opgen.verify.casefiles.table import Record
from opgen.verify.values import Array

KEY_COLUMN = "input_shape"

_INFINITE_SHARE = 0.05


@dataclass(frozen=True)
class CannBenchValues(values.Values):
    """Uniform over the part of a range that the dtype holds. A bound that is not finite asks for special values."""

    low: float | None
    high: float | None

    def draw(self, random: np.random.Generator, count: int, dtype: DType) -> Array:
        if self.low is None or self.high is None:
            return values.uniform(random, count, dtype, 0, 1 if dtype.is_float else 100, clip=True)
        if not dtype.is_float or (math.isfinite(self.low) and math.isfinite(self.high)):
            return values.uniform(random, count, dtype, self.low, self.high, clip=True)
        drawn = values.uniform(random, count, dtype, -1, 1)
        if math.isnan(self.low) and math.isnan(self.high):
            drawn[random.random(count) < 0.5] = np.nan
        return drawn

    def finish(self, flat: Array, dtype: DType) -> None:
        if dtype.is_float and (self.low == -math.inf or self.high == math.inf):
            count = max(1, int(flat.size * _INFINITE_SHARE))
            flat[:count] = -np.inf
            flat[-count:] = np.inf


def read_row(record: Record) -> Row:
    return Row(
        record,
        tool="cann-bench",
        name=record.text("case_id"),
        operator=record.text("operator"),
        inputs=read_inputs(record, KEY_COLUMN, "dtype", "value_range", _values),
        attrs=record.read("attrs", attr_values),
    )


def _values(bounds: Range) -> CannBenchValues:
    return CannBenchValues(bounds[0], bounds[1])


FORMAT = Format(KEY_COLUMN, read_row, ("operator", "attrs", "value_range"))
