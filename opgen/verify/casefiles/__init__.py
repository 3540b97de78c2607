"""Case files: the tables of ttk, of cann-bench and of the vendor's QuantAllReduce demo."""

from pathlib import Path

from opgen.errors import UsageError
from opgen.verify.casefiles import all_reduce, cann_bench, ttk
from opgen.verify.casefiles.row import Row
from opgen.verify.casefiles.table import read_records

_READERS = {tool.KEY_COLUMN: tool.read_row for tool in (ttk, cann_bench, all_reduce)}


def read_rows(path: Path) -> list[Row]:
    """Every row of a case file. All bad rows are named in one error."""
    rows: list[Row] = []
    errors: list[str] = []
    for record in read_records(path, tuple(_READERS)):
        read_row = next(reader for column, reader in reversed(_READERS.items()) if column in record.cells)
        try:
            rows.append(read_row(record))
        except UsageError as error:
            errors.append(str(error))
    if errors:
        raise UsageError("\n".join(errors))
    return rows
