"""The rows of a CSV file, however a spreadsheet saved it, and the Python or JSON literals in its cells."""

import ast
import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from opgen.errors import UsageError

Parsed = TypeVar("Parsed")

_DELIMITERS = ",;\t"
_DATA = re.compile(r"[(\[]|[\d.]+$")
_WORDS = {"nan": math.nan, "inf": math.inf, "infinity": math.inf, "true": True, "false": False, "null": None}
# A spreadsheet curls the quotes and lengthens the minus signs of what is typed into it.
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u00a0", "''\"\"- ")


@dataclass(frozen=True)
class Record:
    """One row's cells, by column name."""

    path: Path
    line: int
    cells: Mapping[str, str]

    def text(self, column: str) -> str:
        text = self.cells.get(column, "")
        if "\ufffd" in text:
            raise self.error(f"{column}: the cell is not UTF-8; save the file as CSV in that encoding")
        return text

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.path}:{self.line}: {message}")

    def read(self, column: str, parse: Callable[[Any], Parsed]) -> Parsed:
        """Hands the cell's literal, or None if it is empty, to a function that raises ValueError for a bad one."""
        text = self.text(column)
        try:
            return parse(literal(text) if text else None)
        except ValueError as error:
            shown = text if len(text) <= 80 else f"{text[:77]}..."
            raise self.error(f"{column}: {error}, but the cell " + (f"is {shown}" if text else "is empty")) from None


def literal(text: str) -> Any:
    """A Python or JSON literal, with every sequence as a tuple. Bare `nan` and `inf` are numbers."""
    try:
        return _value(ast.parse(text.translate(_PLAIN_PUNCTUATION).strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError, TypeError, ValueError):
        raise ValueError("expected a Python or JSON literal") from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=bool() | int() | float() | str() | None as value):
            return value
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(_value(item) for item in items)
        case ast.Dict(keys=keys, values=values):
            return {_value(key): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return +_value(operand)
        case ast.Call(func=ast.Name(id="float"), args=[ast.Constant(value=str() as word)], keywords=[]):
            return float(word)
    raise ValueError(node)


def read_records(path: Path, key_columns: Sequence[str]) -> list[Record]:
    """The rows under the header, which is the first row that names one of the key columns."""
    try:
        # Notes are never read, so they may be in any encoding. `Record.text` refuses a cell that is read.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"{path}: cannot read the case file: {error.strerror}") from None
    for delimiter in _DELIMITERS:
        rows = _rows(path, text, delimiter)
        for line, cells in rows:
            header = [_column_name(cell) for cell in cells]
            if set(key_columns) & set(header):
                return list(_records(path, line, header, rows, key_columns))
    raise UsageError(
        f"{path}: no header row has a column named {', '.join(key_columns[:-1])} or {key_columns[-1]}; "
        "a case file is a ttk, cann-bench or QuantAllReduce table, saved as CSV in UTF-8"
    )


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.lower())


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}:{line}: {error}") from None


def _records(
    path: Path, header_line: int, header: list[str], rows: Iterator[tuple[int, list[str]]], key_columns: Sequence[str]
) -> Iterator[Record]:
    for name in header:
        if name and header.count(name) > 1:
            raise UsageError(f"{path}:{header_line}: two columns are named {name}")
    for line, cells in rows:
        if [_column_name(cell) for cell in cells] == header:
            continue  # files joined end to end repeat their header
        named = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
        if cells[0].startswith("#") and not any(_DATA.match(named.get(column, "")) for column in key_columns):
            continue  # a comment, and not a case whose name starts with that sign
        if any(cells[len(header) :]):
            raise UsageError(
                f"{path}:{line}: the row has {len(cells)} cells and the header {len(header)}; "
                "put double quotes around each cell that holds the separator"
            )
        yield Record(path, line, named)
