"""A format's columns. Any other is a note, unless it was plainly meant as one of them."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from opgen.verify.casefiles.row import Row
from opgen.verify.casefiles.table import Record

_NAMES_OF_ONE_THING = (
    {"attributes", "attrs", "attr", "params", "other_compilation_params", "other_runtime_params"},
    {"input_data_ranges", "value_range", "range", "ranges", "data_range", "input_range", "input_ranges"},
    {"input_dtypes", "stc_input_dtypes", "tensor_dtypes", "dtype", "dtypes"},
    {"op_name", "api_name", "operator", "op", "op_type"},
    {"precision_tolerances", "tolerance", "tolerances", "rtol"},
    {"absolute_precision", "atol"},
    {"is_enabled", "enabled", "enable"},
    {"soc_series", "soc", "socs"},
    {"output_dtypes", "out_dtype", "out_dtypes"},
)
_LIKENESS = 0.88  # a letter or two, but not `input_dtypes` for `output_dtypes`


@dataclass(frozen=True)
class Format:
    key_column: str
    read_row: Callable[[Record], Row]
    optional_columns: Sequence[str]  # those whose absence is no error, so that their cells could be lost in silence


def refuse_misnamed_columns(records: Sequence[Record], found: Format) -> None:
    missing = [column for column in found.optional_columns if column not in records[0].cells]
    for column in records[0].cells:
        if column in found.optional_columns:
            continue
        alike = [name for names in _NAMES_OF_ONE_THING if column in names for name in missing if name in names]
        alike += difflib.get_close_matches(column, missing, cutoff=_LIKENESS)
        if alike and (record := next((each for each in records if each.cells[column]), None)):
            raise record.error(
                f"a file with the column {found.key_column} has no column {column}, so this row's cell in it would "
                f"be ignored; did you mean {alike[0]}?"
            )
