"""Prints a stage's lanes as C++ statements: those that run once, and those that run for each row or element."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from opgen.dtypes import DType
from opgen.emit.aicpu import functions
from opgen.emit.aicpu.types import Types
from opgen.emit.host_expression import Local
from opgen.emit.host_functions import Binding, Code, cpp_type
from opgen.emit.names import identifiers
from opgen.formula.analysis import Statement
from opgen.formula.graph import Host, Level, Node, walk
from opgen.formula.numbers import to_float32

HostPrinter = Callable[[Node, Mapping[Node, str]], str]
"""Prints a host value, given the variables that already hold some of its parts."""

_LOADED = ("input", "gather")  # their variables hold them widened

Guard = tuple[tuple[Node, bool], ...]
"""Host conditions, and the value that each has whenever a node is needed."""


@dataclass(frozen=True)
class Definition:
    name: str
    code: str
    comments: tuple[str, ...] = ()  # lines of the formula
    type: str = "auto"


Named = TypeVar("Named", Definition, Local)


def needed_by(code: list[str], definitions: Sequence[Named]) -> list[Named]:
    """The definitions that some code needs, whose own code is added to it. A compiler would warn of the others."""
    used, kept = identifiers("\n".join(code)), []
    for definition in reversed(definitions):
        if definition.name in used:
            used |= identifiers(definition.code)
            code.append(definition.code)
            kept.append(definition)
    return kept[::-1]


class StatementPrinter:
    """For each loop, a stage defines the inputs, calls `print_lines`, asks for what is `stored`, and calls `take`."""

    def __init__(
        self,
        statements: Sequence[Statement],
        outputs: Iterable[Node],
        types: Types,
        print_host: HostPrinter,
        new_name: Callable[[str], str],
    ) -> None:
        self.once: list[Definition] = []
        self._each: dict[Node, Definition] = {}
        self._statements = statements
        self._types = types
        self._print_host = print_host
        self._new_name = new_name
        self._guards = _guards(outputs)
        self._uses = Counter(arg for value in self._guards for arg in value.args)
        self._names: dict[Node, str] = {}
        self._spellings: dict[Node, str] = {}  # a value has one name in all loops
        self._elements: dict[Node, str] = {}  # of the inputs, as they are stored
        self.scans: dict[Node, str] = {}  # the state of each, in the loop that is being printed
        self._comments: list[str] = []
        self._shown: set[Statement] = set()

    def define_input(self, value: Node, element: str) -> None:
        """An input's variable holds it widened."""
        self.define(value, value.value, self._widened(element, value.dtype))
        if element.endswith("]"):
            self._elements[value] = element

    def print_lines(self, roots: Iterable[Node]) -> None:
        """The formula's lines that these values need, and that no outer loop has."""
        reached = set(walk(roots, stop=self._names.__contains__))
        for statement in (each for each in self._statements if each.value in reached):
            value = _unwidened(statement.value)
            if value.op != "const" and value not in self._names:
                self._note(statement.text)
                self.define(value, statement.name, self._guarded(value), self._noted())
            elif statement not in self._shown:
                self._note(statement.text)
            self._shown.add(statement)

    def hold(self, value: Node) -> None:
        """Gives it a variable, if it has none."""
        if value not in self._names:
            self.define(value, self._hint(value), self._guarded(value))

    def stored(self, value: Node, line: Statement | None = None) -> tuple[str, tuple[str, ...]]:
        """An element in the value's own dtype, and the formula's lines that no definition has shown."""
        if line:
            self._note(line.text)
            self._shown.add(line)
        if value in self._elements:
            return self._elements[value], self._noted()
        if value.op == "gather":
            return self._gathered(value), self._noted()
        source = value.args[0] if value.op == "cast" and value not in self._names else value
        return self._converted(source, value.dtype, per_element=True).text, self._noted()

    def index(self, value: Node) -> str:
        return self._operand(value, per_element=True).text

    def take(self, *, forget: bool = False) -> list[Definition]:
        """The definitions since the last call, but for those that run `once`. `forget` ends their scope."""
        taken, self._each = self._each, {}
        for value in taken if forget else ():
            del self._names[value]
            self._elements.pop(value, None)
        return list(taken.values())

    def host_condition(self, condition: Node) -> str:
        return self._operand(condition, per_element=True).text

    def define(self, value: Node, hint: str, code: str, comments: tuple[str, ...] = ()) -> None:
        name = self._names[value] = self._spellings[value] = self._spellings.get(value) or self._new_name(hint)
        # A host integer must not become an `int` for having been chosen among small literals.
        type_name = cpp_type(value.type) if value.type in (Host.INT, Host.FLOAT) else "auto"
        if value.level is Level.TENSOR:
            self._each[value] = Definition(name, code, comments, type_name)
        else:
            self.once.append(Definition(name, code, comments, type_name))

    def _note(self, line: str) -> None:
        if line not in self._comments:
            self._comments.append(line)

    def _noted(self) -> tuple[str, ...]:
        comments, self._comments = tuple(self._comments), []
        return comments

    def _guarded(self, value: Node) -> str:
        """A definition's code. A value that only one branch of an `if` needs is not computed for the other."""
        code = self._expression(value, per_element=value.level is Level.TENSOR)
        if value.level < Level.UNIFORM or not self._guards[value]:
            return code.text
        tests = [("" if holds else "!") + self.host_condition(test) for test, holds in self._guards[value]]
        return f"{' && '.join(tests)} ? {code.within(Binding.COMPARISON)} : {self._type(value.dtype)}()"

    def _operand(self, value: Node, per_element: bool) -> Code:
        value = _unwidened(value)
        # A scan must see each term once, whichever elements a `where` needs of it.
        is_shared = value.level >= Level.UNIFORM and (self._uses[value] > 1 or value.op == "scan")
        if is_shared or (per_element and value.level is not Level.TENSOR and value.op != "const"):
            self.hold(value)
        return Code(self._names[value]) if value in self._names else self._expression(value, per_element)

    def _hint(self, value: Node) -> str:
        match value.op:
            case "attr" | "dim":
                return str(value.value)
            case "absent":
                return f"{value.value}_absent"
            case "not" if value.args[0].op == "absent":
                return f"{value.args[0].value}_present"
            case "cast" if value.args[0] in self._names:
                return f"{self._names[value.args[0]]}_value"
            case "cast":
                return self._hint(value.args[0])
            case "scan":
                return f"cum{value.value}"
        return "condition" if value.type is Host.BOOL else "term" if value.level is Level.TENSOR else "uniform"

    def _expression(self, value: Node, per_element: bool) -> Code:
        if isinstance(value.type, Host):
            text = self._print_host(value, self._names)
            return Code(text, Binding.ATOM if re.fullmatch(r"[\w.]+", text) else Binding.CHOICE)
        if value.op == "const":
            return _constant(value, self._type(value.dtype))
        if value.op == "cast":
            return self._converted(value.args[0], value.dtype, per_element)
        if value.op == "gather":
            return Code(self._widened(self._gathered(value), value.dtype))
        args = [self._operand(arg, per_element) for arg in value.args]
        if value.op == "scan":
            return Code(f"{self.scans[value]}.Next({args[0].text})")
        if value.op == "view":
            source, bits = value.args[0].dtype, args[0].text
            bits = bits if source.widened is source else f"Convert<{self._type(source)}>({bits})"
            return Code(f"BitCast<{self._type(value.dtype)}>({bits})")
        if value.op in ("where", "if"):
            return Code("{} ? {} : {}".format(*(arg.within(Binding.COMPARISON) for arg in args)), Binding.CHOICE)
        return functions.call(value, args)

    def _gathered(self, value: Node) -> str:
        """The element as it is stored."""
        choices, *indices = map(self.index, value.args)
        return f"{choices}.At({', '.join(indices)})"

    def _widened(self, element: str, dtype: DType) -> str:
        column = self._types.column(dtype)
        is_narrow = not column or any(each.widened is not each for each in column)
        return f"Widen({element})" if is_narrow else element

    def _converted(self, value: Node, to: DType, per_element: bool) -> Code:
        from_integer = value.op == "cast" and _held_as(value.args[0]).category not in ("float", "complex")
        if from_integer and to.widened is not to and value.type is DType.FLOAT32 and value not in self._names:
            value = value.args[0]  # `Convert` goes through float32 by itself
        code = self._operand(value, per_element)
        source = _held_as(value)
        if source.category == "complex" and to.category not in ("complex", "bool"):
            code = Code(f"{code.within(Binding.ATOM)}.real()")
        sources, targets = self._types.column(source), self._types.column(to)
        if targets and sources == targets and isinstance(value.type, DType):
            return code
        return Code(f"Convert<{self._types.name(targets)}>({code.text})")

    def _type(self, dtype: DType) -> str:
        return self._types.name(self._types.column(dtype))


def _unwidened(value: Node) -> Node:
    """An input stands for its widening, so that float16 and float32 come out as the same text."""
    if value.op == "cast" and value.args[0].op in _LOADED and value.type is value.args[0].dtype.widened:
        return value.args[0]
    return value


def _held_as(value: Node) -> DType:
    if isinstance(value.type, Host):
        return DType.FLOAT64
    return value.dtype.widened if value.op in _LOADED else value.dtype


def _guards(outputs: Iterable[Node]) -> dict[Node, Guard]:
    """For each node under the outputs, the conditions that all of its uses have in common."""
    guards: dict[Node, Guard] = dict.fromkeys(outputs, ())
    for value in reversed(list(walk(guards))):
        for position, arg in enumerate(value.args):
            use = guards[value]
            if value.op == "if" and position > 0 and (branch := (value.args[0], position == 1)) not in use:
                use = (*use, branch)
            guards[arg] = tuple(test for test in guards.get(arg, use) if test in use)
    return guards


def _constant(value: Node, type_name: str) -> Code:
    number = value.value
    if value.type is DType.BOOL:
        return Code("true" if number else "false")
    if value.dtype.is_integer:
        # The least int64 has no literal, and a greater number than its greatest needs a suffix.
        return Code(f"{type_name}({'INT64_MIN' if number == -(1 << 63) else number}{'U' * (number >= 1 << 63)})")
    if math.isfinite(number):
        digits = _shortest(abs(number)) if value.type is DType.FLOAT32 else repr(abs(number))
        text = {"float": f"{digits}F", "double": digits}.get(type_name, f"{type_name}({digits})")
    else:
        text = f"{'NotANumber' if math.isnan(number) else 'Infinity'}<{type_name}>()"
    negative = math.copysign(1, number) < 0 and not math.isnan(number)
    return Code(f"-{text}", Binding.PREFIX) if negative else Code(text)


def _shortest(number: float) -> str:
    """The fewest digits that give this float32, which are mostly those that the formula has."""
    candidates = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    return repr(next(candidate for candidate in candidates if to_float32(candidate) == number))
