"""Host values in a kernel. Tiling passes what is the same for every iteration, and the kernel computes the rest."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from opgen.dtypes import DType
from opgen.emit.accesses import view_code
from opgen.emit.host_expression import host_statements, plain_code
from opgen.emit.kernel.arguments import Arguments, TypeParameter
from opgen.emit.kernel.literals import element_type
from opgen.emit.kernel.tiling import StageTiling, compute_room
from opgen.emit.names import Scope
from opgen.formula.graph import Host, Level, Node, walk
from opgen.formula.ranges import most_items
from opgen.lower.program import Program
from opgen.plan.model import Access, Buffer, Outer
from opgen.schedule import loop
from opgen.schedule.parts import MAX_VIEW_RANK
from opgen.schedule.tiling_data import Member, Struct


class PassedValues:
    """The members of a stage's struct from which the kernel computes some values."""

    def __init__(self, roots: Sequence[Node], outer: Outer | loop.Once, scope: Scope) -> None:
        self.evaluated = loop.evaluated(roots, outer)
        # Any other list is only indexed, and so may be longer than a kernel's shapes.
        self._whole = {*roots, *(arg for value in self.evaluated for arg in value.args[value.op == "item" :])}
        reached = walk(roots, stop=lambda value: value not in self.evaluated)
        self.members = {
            value: Member(scope.new(f"{outer.noun}_count" if value is outer.count else _hint(value)), self._type(value))
            for value in reached
            if value not in self.evaluated and (value.level > Level.CONST or value.type is Host.FLOATS)
        }

    @property
    def variables(self) -> dict[Node, str]:
        return {
            value: f"ShapeOf(tiling_->{member.name})" if member.type is loop.SHAPE else f"tiling_->{member.name}"
            for value, member in self.members.items()
        }

    def fill(self, tiling: StageTiling) -> Iterator[str]:
        for value, member in self.members.items():
            target, code = tiling.owner + member.name, tiling.code(value)
            yield (
                f"opgen::Pass(launch, {target}, {code});" if isinstance(member.type, Struct) else f"{target} = {code};"
            )

    def _type(self, value: Node) -> DType | Struct:
        if value.type is Host.INTS:
            return loop.SHAPE if value in self._whole or most_items(value) <= MAX_VIEW_RANK else loop.INTS
        return loop.FLOATS if value.type is Host.FLOATS else DType.BOOL if value.type is Host.BOOL else DType.INT64


class DeviceSpelling:
    """For the body of a loop, what `StageTiling` is for a block of the tiling function."""

    owner = "iteration."

    def __init__(
        self, arguments: Arguments, plainest: Callable[[Node], Node], variables: Mapping[Node, str], scope: Scope
    ) -> None:
        self._arguments, self._plainest, self.variables, self.scope = arguments, plainest, dict(variables), scope

    def declare(self, values: Sequence[Node]) -> list[str]:
        """The statements that must come before the code for these values."""
        return host_statements(list(map(self._plainest, values)), self.variables, self.scope)[0]

    def code(self, value: Node) -> str:
        return plain_code(self._plainest(value), self.variables)

    def factor(self, value: Node) -> str:
        """In parentheses, if it needs them."""
        code = self.code(value)
        return code if re.fullmatch(r"[\w.]+|tiling_->\w+", code) else f"({code})"

    def within(self, variables: Mapping[Node, str]) -> "DeviceSpelling":
        """For an inner block, whose declarations end with it."""
        return DeviceSpelling(self._arguments, self._plainest, {**self.variables, **variables}, self.scope.child())

    def view(self, access: Access) -> str:
        return view_code(access, self.code)

    def element_bytes(self, buffer: Buffer, parameter: TypeParameter | None) -> str:
        argument = self._arguments.of(buffer)
        parameter = self._arguments.parameter_of(argument) if argument else parameter
        return f"sizeof({parameter.name if parameter else element_type(buffer.dtype)})"

    def compute_need(self, programs: Sequence[Program], timed: Sequence[Program]) -> str:
        """The quick tiler compares no times."""
        return compute_room(programs)


def _hint(value: Node) -> str:
    if value.op in ("attr", "dim"):
        return str(value.value)
    names = [str(leaf.value) for leaf in walk([value]) if leaf.op in ("attr", "dim", "shape", "absent")]
    noun = "shape" if value.type is Host.INTS else "condition" if value.type is Host.BOOL else "term"
    return "_".join([*names[:1], *([value.op] if value.args and value.op.endswith("ed") else []), noun])
