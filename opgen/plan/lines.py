"""The formula's lines and names, which a stage passes on so that its kernel reads as the formula does."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from opgen.formula.analysis import Statement
from opgen.formula.graph import Host, Node, walk


class Lines:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self.naming: defaultdict[Node, list[int]] = defaultdict(list)  # the lines that give each value a name
        self._first: dict[Node, int] = {}
        for number, statement in enumerate(statements):
            for value in statement.value.args if statement.value.type is Host.TENSORS else (statement.value,):
                self.naming[value].append(number)
            for value in list(walk([statement.value], stop=self._first.__contains__)):
                self._first.setdefault(value, number)

    def number(self, value: Node) -> int:
        """Of the first line that needs a value. An output's own rounding goes with the value that it rounds."""
        while value not in self._first and value.op == "cast":
            value = value.args[0]
        return self._first.get(value, len(self.statements) - 1)

    def first_needing(self, value: Node) -> Statement:
        return self.statements[self.number(value)]

    def name_of(self, values: Iterable[Node]) -> str:
        """The first name that any of them is given, if there is one."""
        numbers = [number for value in values for number in self.naming.get(value, ())]
        return self.statements[min(numbers)].name if numbers else ""


class Namer:
    """Hands out names that differ: a hint as it is, and then with a number."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken, self._counts = set(taken), Counter[str]()

    def new(self, hint: str) -> str:
        name = hint
        while name in self._taken:
            self._counts[hint] += 1
            name = f"{hint}_{self._counts[hint] + 1}"
        self._taken.add(name)
        return name
