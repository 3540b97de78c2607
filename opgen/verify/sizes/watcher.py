"""The golden's tracer, made to tell which sizes were at hand where a call went wrong."""

import ast
import math
from collections.abc import Iterator
from typing import Any

from opgen.verify.golden.lists import Members
from opgen.verify.golden.statements import Runner
from opgen.verify.golden.steps import InvalidCall, Known, Step, Value

# Of a long list, the first members stand for the rest.
_MOST_ITEMS = 9
_MOST_SIZES = 14


class Watcher(Runner):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._met: list[Value] = []
        self._operands: list[Value] = []  # of the expression under way
        self.pairs: list[tuple[int, int]] = []  # in the latest condition: numbers that were compared, or divided
        self.stops: dict[str, tuple[tuple[int, int], tuple[int, ...]]] = {}  # by message: the place, and the sizes

    def sizes(self) -> tuple[int, ...]:
        """The whole numbers and the dims in the latest condition or line, in the order in which they were met."""
        return tuple(size for value in self._met[-_MOST_SIZES:] for size in _sizes(value))[-_MOST_SIZES:]

    def holds_all(self, condition: ast.expr) -> bool:
        self._met.clear()
        self.pairs.clear()
        found = self.whole(condition)
        answers = found.values if isinstance(found, Members) else (found,)
        return all(isinstance(answer, Known) and answer.value for answer in answers)

    def value(self, expression: ast.expr) -> Value:
        before, siblings, self._operands = len(self._met), self._operands, []
        try:
            value = super().value(expression)
        except InvalidCall as fault:
            del self._met[:before]
            place = getattr(expression, "end_lineno", 0), getattr(expression, "end_col_offset", 0)
            self.stops.setdefault(str(fault), (place, self.sizes()))
            raise
        finally:
            operands, self._operands = self._operands, siblings
        siblings.append(value)
        is_pair = isinstance(expression, ast.Compare) or isinstance(getattr(expression, "op", None), ast.Mod)
        if is_pair and len(operands) == 2 and not self._types_only and len(self.pairs) < _MOST_ITEMS:
            self.pairs += zip(*(_sizes(each) for each in operands), strict=False)
        if isinstance(expression, ast.Attribute | ast.Subscript) and isinstance(value, Known):
            del self._met[before:]  # of a tensor, only what is asked for matters
        if not self._types_only:
            self._met.append(value)
        return value


def _sizes(value: object) -> Iterator[int]:
    if isinstance(value, Step):
        yield from value.shape
    elif isinstance(value, Known):
        yield from _sizes(value.value)
    elif isinstance(value, tuple):
        for item in value[:_MOST_ITEMS]:
            yield from _sizes(item)
        if len(value) > 1 and all(type(item) is int for item in value):
            yield abs(math.prod(value))
    elif type(value) is int:
        yield value
    elif isinstance(value, float) and math.isfinite(value):
        yield round(value)
