"""The 13-column case files of the vendor's QuantAllReduce demo."""

import math
import re
from dataclasses import dataclass

import numpy as np

from opgen.dtypes import DType
from opgen.spec.problems import suggestion
from opgen.verify import values
from opgen.verify.casefiles.columns import Format
from opgen.verify.casefiles.row import MOST_ELEMENTS, Row, RowTensor
from opgen.verify.casefiles.table import Record

KEY_COLUMN = "ranksize"
_DTYPES = {
    "int8_t": "int8",
    "fp8_e4m3fn_t": "float8_e4m3fn",
    "fp8_e5m2_t": "float8_e5m2",
    "fp8_e8m0_t": "float8_e8m0",
    "hifloat8_t": "hifloat8",
    "float16_t": "float16",
    "bfloat16_t": "bfloat16",
    "float32_t": "float32",
    "int32_t": "int32",
    "int": "int32",
}


@dataclass(frozen=True)
class _Uniform(values.Values):
    low: float
    high: float

    def draw(self, random: np.random.Generator, count: int, dtype: DType) -> values.Array:
        return values.uniform(random, count, dtype, self.low, self.high, clip=True)


def read_row(record: Record) -> Row:
    """`case_type` picks one of the demo's kernels, which the dtypes do here."""
    for column in ("bs", "hidden_size"):
        if re.fullmatch(r"\d{1,3}\.000", text := record.text(column)):
            raise record.error(f"{column}: {text} could be {text[:-4]} or {text[:-4]}000; write it without the point")
    rows, hidden, ranks = (record.read(column, _natural) for column in ("bs", "hidden_size", KEY_COLUMN))
    if record.text("reduce_op").lower() != "sum":
        raise record.error(f"reduce_op: expected sum, but the cell is '{record.text('reduce_op')}'")
    if ranks == 0:
        raise record.error(f"{KEY_COLUMN}: expected 1 or more")
    if max(rows, 1) * max(hidden, 1) >= MOST_ELEMENTS:
        raise record.error(f"bs and hidden_size: no address space holds a tensor of shape {[rows, hidden]}")
    scales = (rows, hidden // 64, 2) if record.read("mxfp", _switch) else (rows, hidden // 128)
    inputs = (
        RowTensor((rows, hidden), _dtype(record, "input_tensor_type"), _range(record, "input_tensor_range")),
        RowTensor(scales, _dtype(record, "scales_type"), _range(record, "scales_range")),
    )
    return Row(
        record,
        tool="all-reduce",
        name=record.text("case_name"),
        operator="QuantAllReduce",
        inputs=inputs,
        attrs={},
        output_dtypes=(_dtype(record, "output_type"),),
        ranks=ranks,
        seed=record.read("seed", _natural) if record.text("seed") else None,
    )


def _natural(value: object) -> int:
    if not isinstance(value, int | float) or value < 0 or value % 1 != 0:
        raise ValueError("expected an integer of 0 or more")
    return int(value)


def _switch(value: object) -> bool:
    if value not in (0, 1):
        raise ValueError("expected 0 or 1")
    return bool(value)


def _dtype(record: Record, column: str) -> str:
    name = record.text(column).lower()
    if name not in _DTYPES:
        raise record.error(f"{column}: unknown type '{name}'{suggestion(name, _DTYPES)}")
    return _DTYPES[name]


def _range(record: Record, column: str) -> _Uniform:
    try:
        low, high = map(float, record.text(column).split())
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise record.error(
            f"{column}: expected two rising numbers, as in -1 1, but the cell is '{record.text(column)}'"
        )
    return _Uniform(low, high)


FORMAT = Format(KEY_COLUMN, read_row, ("seed",))
