"""Works out host expressions in Python, as the generated code does for a valid call."""

from collections.abc import Callable
from typing import Any

from opgen.dtypes import DType
from opgen.formula import host, shape_values
from opgen.formula.functions import FUNCTIONS
from opgen.formula.graph import Host, Node, walk
from opgen.formula.numbers import wrap

MOST_MEMBERS = 64  # of a list that is gone through
NO_VALUE = (ArithmeticError, ValueError, IndexError)
_MOST_ROUNDS = 4096  # that are gone through
_LOOPS = ("each", "joined_members", "most_in_rounds")
_DIVISIONS = ("floor_divide", "remainder", "fmod")


class HostValues:
    """The values for one call. `leaf` gives those of attrs, shapes and the like."""

    def __init__(self, leaf: Callable[[Node], Any], given: dict[Node, Any] | None = None) -> None:
        self._leaf, self._given = leaf, given or {}
        self._values = dict(self._given)  # or the error that it raises

    def __call__(self, value: Node) -> Any:
        """Each node is worked out once. An error is raised only on use, so that `if` and `or` can avoid it."""
        for part in walk([value], stop=lambda part: part in self._values or part.op in _LOOPS):
            if part not in self._values:
                try:
                    self._values[part] = self._computed(part)
                except NO_VALUE as error:
                    self._values[part] = error
        return self._known(value)

    def at(self, variable: Node, value: Any) -> "HostValues":
        """For one member of the lists, or one item of a comprehension."""
        return HostValues(self._leaf, self._given | {variable: value})

    def of_members(self, value: Node, count: int) -> list[Any]:
        if not 0 < count <= MOST_MEMBERS:
            raise ValueError("a list is empty, or too long to go through")
        return [self.at(host.MEMBER, member)(value) for member in range(count)]

    def _known(self, value: Node) -> Any:
        if isinstance(found := self._values[value], Exception):
            raise found.with_traceback(None)
        return found

    def _computed(self, value: Node) -> Any:
        args = map(self._known, value.args)
        match value.op:
            case "const":
                return value.value
            case "tuple":
                return tuple(args)
            case _ if not value.args:
                return self._leaf(value)
            case "if":
                return self._known(value.args[1 if next(args) else 2])
            case "and":
                return all(args)
            case "or":
                return any(args)
            case "cast":
                return (float if value.type is Host.FLOAT else int)(next(args))
            case "each":
                element, body = value.args
                return sum((self.at(element, item)(body) for item in self(element.args[0])), ())
            case "most_in_rounds":
                index, count, body = value.args
                if self(count) > _MOST_ROUNDS:
                    raise ValueError("a loop is too long to go through")
                return max([0, *(self.at(index, turn)(body) for turn in range(self(count)))])
            case "joined_members":
                axis, count = map(self, value.args[:2])
                return shape_values.OPERATIONS["joined"](axis, *self.of_members(value.args[2], count))
            case "overflows":
                return wrap(exact := FUNCTIONS[value.value].fold(*args), DType.INT64) != exact
            case op if op in _DIVISIONS and value.type is Host.INT and not self._known(value.args[1]):
                return 0
        result = (shape_values.OPERATIONS.get(value.op) or FUNCTIONS[value.op].fold)(*args)
        return wrap(result, DType.INT64) if value.type is Host.INT else result
