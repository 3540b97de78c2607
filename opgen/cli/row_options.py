"""The options that take one call from a case file."""

import argparse
from pathlib import Path

from opgen.cli.call_options import describes_call, read_call
from opgen.cli.targets import chosen_rows
from opgen.errors import UsageError
from opgen.formula.operator import Operator
from opgen.hardware.socs import Family
from opgen.verify.casefiles.binding import row_form
from opgen.verify.forms import Form


def add_row_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cases", type=Path, metavar="FILE", help="take the call from this case file")
    parser.add_argument("--line", type=int, metavar="N", help="the line of its row (default: the first row)")


def read_call_or_row(arguments: argparse.Namespace, operator: Operator, family: Family) -> Form:
    if arguments.cases is None:
        if arguments.line is not None:
            raise UsageError("--line chooses a row of a case file; name one with --cases")
        return read_call(arguments, operator, family)
    if describes_call(arguments):
        raise UsageError("--cases gives the whole call, so leave out --shape, --dtype, --attr, --ends and --ranks")
    rows = chosen_rows(arguments.cases, [] if arguments.line is None else [arguments.line])
    if not rows:
        raise UsageError(f"{arguments.cases} has no rows")
    return row_form(rows[0], operator, family)
