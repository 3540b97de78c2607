"""Case files: the tables of ttk, of cann-bench and of the vendor's QuantAllReduce demo."""

from pathlib import Path

from opgen.errors import UsageError
from opgen.verify.casefiles import all_reduce, cann_bench, ttk
from opgen.verify.casefiles.columns import refuse_misnamed_columns
from opgen.verify.casefiles.row import Row
from opgen.verify.casefiles.table import read_records

# By the column that marks each format. Where a header has several, the last one counts.
_FORMATS = {
    each.key_column: each for each in (ttk.OLD_KERNEL, ttk.API, ttk.KERNEL, cann_bench.FORMAT, all_reduce.FORMAT)
}


def read_rows(path: Path) -> list[Row]:
    """Every row of a case file. All bad rows are named in one error."""
    records = read_records(path, tuple(_FORMATS))
    if not records:
        return []
    found = next(each for column, each in reversed(_FORMATS.items()) if column in records[0].cells)
    refuse_misnamed_columns(records, found)
    rows: list[Row] = []
    errors: list[str] = []
    for record in records:
        try:
            rows.append(found.read_row(record))
        except UsageError as error:
            errors.append(str(error))
    if errors:
        raise UsageError("\n".join(errors))
    return rows
