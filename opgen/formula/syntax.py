"""Text to Python syntax trees, with the way back from a tree to its place in the spec."""

import ast
import warnings
from dataclasses import dataclass
from functools import cached_property

from opgen.spec.problems import KeyPath, Place, Problem, SpecProblems

MAX_DEPTH = 250
MAX_OPERATIONS = 2000


@dataclass(frozen=True)
class Source:
    """A text value of the spec."""

    text: str
    path: KeyPath

    def statements(self) -> list[ast.stmt]:
        return self._parse().body

    def expression(self) -> ast.expr:
        match self.statements():
            case [ast.Expr(value=value)]:
                return value
        raise SpecProblems([Problem(Place(self.path), "expected one expression")])

    def place(self, tree: ast.expr | ast.stmt | ast.keyword) -> Place:
        start = self._offset(tree.lineno, tree.col_offset)
        end = self._offset(tree.end_lineno or tree.lineno, tree.end_col_offset or tree.col_offset)
        return Place(self.path, start, max(end - start, 1))

    def excerpt(self, tree: ast.expr | ast.stmt) -> str:
        """What was written, on one line."""
        if tree.end_lineno != tree.lineno:
            return ast.unparse(tree)
        return self._lines[tree.lineno - 1].encode()[tree.col_offset : tree.end_col_offset].decode()

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        starts = [0]
        for line in self._lines:
            starts.append(starts[-1] + len(line) + 1)
        return starts

    def _offset(self, line: int, column_bytes: int) -> int:
        line = min(line, len(self._lines))
        return self._line_starts[line - 1] + len(self._lines[line - 1].encode()[:column_bytes].decode(errors="ignore"))

    def _parse(self) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(self.text)
        except SyntaxError as error:
            line = min(error.lineno or 1, len(self._lines))
            column = min(max((error.offset or 1) - 1, 0), len(self._lines[line - 1]))
            raise SpecProblems([Problem(Place(self.path, self._line_starts[line - 1] + column), error.msg)]) from None
        except ValueError as error:
            raise SpecProblems([Problem(Place(self.path), str(error))]) from None
        except (RecursionError, MemoryError):
            raise self._too_deep(Place(self.path)) from None
        self._check_size(module)
        return module

    def _check_size(self, module: ast.Module) -> None:
        operations = 0
        for statement in module.body:
            level: list[ast.AST] = [statement]
            for _ in range(MAX_DEPTH):
                level = [child for tree in level for child in ast.iter_child_nodes(tree)]
                if not level:
                    break
                operations += sum(isinstance(tree, _OPERATIONS) for tree in level)
            else:
                raise self._too_deep(self.place(statement))
            if operations > MAX_OPERATIONS:
                message = f"this passes the limit of {MAX_OPERATIONS} operations in one formula"
                raise SpecProblems([Problem(self.place(statement), message)])

    @staticmethod
    def _too_deep(place: Place) -> SpecProblems:
        return SpecProblems([Problem(place, f"nested more than {MAX_DEPTH} deep; split it into several assignments")])


_OPERATIONS = (ast.operator, ast.unaryop, ast.cmpop, ast.boolop, ast.Call, ast.IfExp, ast.Subscript)
