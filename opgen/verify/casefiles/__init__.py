"""Case files: the tables of ttk and cann-bench."""

from pathlib import Path

from opgen.errors import UsageError
from opgen.verify.casefiles import cann_bench, ttk
from opgen.verify.casefiles.row import Row
from opgen.verify.casefiles.table import read_records


def read_rows(path: Path) -> list[Row]:
    """Every row of a case file. All bad rows are named in one error."""
    rows: list[Row] = []
    errors: list[str] = []
    for record in read_records(path, (ttk.KEY_COLUMN, cann_bench.KEY_COLUMN)):
        tool = cann_bench if cann_bench.KEY_COLUMN in record.cells else ttk
        try:
            rows.append(tool.read_row(record))
        except UsageError as error:
            errors.append(str(error))
    if errors:
        raise UsageError("\n".join(errors))
    return rows
