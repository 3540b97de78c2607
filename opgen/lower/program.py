"""A lowered formula: the vector instructions for one tile, with their buffers and barriers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from opgen.dtypes import DType
from opgen.formula.graph import Node


class Storage(NamedTuple):
    """A tile's worth of UB: a buffer that the caller passes, or a numbered piece of the scratch area."""

    kind: Literal["input", "output", "slot", "mask"]
    key: str | int


class ScratchSize(NamedTuple):
    slots: int = 0
    masks: int = 0


@dataclass(frozen=True, eq=False)
class Variable:
    """A name for storage while it holds one value, or a chain of values that overwrite each other."""

    name: str  # a wish: it need not be unique
    dtype: DType
    storage: Storage
    is_parameter: bool = False


@dataclass(frozen=True)
class Operand:
    variable: Variable
    dtype: DType  # another than the variable's if the instruction reinterprets it


@dataclass(frozen=True)
class Instruction:
    node: Node  # the machine node, which has the instruction's name and mode
    result: Operand
    args: tuple[Operand | Node, ...]  # a node is a scalar
    callee: "Program | None"
    scratch_in_use: ScratchSize  # a callee's scratch starts above this


@dataclass(frozen=True)
class Declaration:
    variable: Variable


@dataclass(frozen=True)
class ScalarDefinition:
    name: str
    value: Node


@dataclass(frozen=True)
class Comment:
    text: str


@dataclass(frozen=True)
class Barrier:
    pass


@dataclass(frozen=True)
class Branch:
    condition: Node
    then: tuple["Step", ...]
    otherwise: tuple["Step", ...]


Step = Instruction | Declaration | ScalarDefinition | Comment | Barrier | Branch


@dataclass(frozen=True)
class Accesses:
    reads: frozenset[Storage] = frozenset()
    writes: frozenset[Storage] = frozenset()

    def __or__(self, other: "Accesses") -> "Accesses":
        return Accesses(self.reads | other.reads, self.writes | other.writes)

    def conflicts_with(self, other: "Accesses") -> bool:
        return bool(self.writes & (other.reads | other.writes) or self.reads & other.writes)


@dataclass(frozen=True)
class Edges:
    """What a program touches before its first barrier and after its last: all that its neighbours can race with."""

    head: Accesses
    tail: Accesses
    has_barrier: bool  # on every path


@dataclass(frozen=True, eq=False)
class Program:
    steps: tuple[Step, ...]
    inputs: tuple[str, ...]  # for a routine, its parameters in order
    scratch: ScratchSize
    lane_bytes: int  # the width of a slot's lanes
    edges: Edges

    def instructions(self) -> Iterator[Instruction]:
        return (step for step in flatten(self.steps) if isinstance(step, Instruction))

    def routines(self) -> dict[Node, "Program"]:
        """One call of each routine that this program reaches, callees first."""
        found: dict[Program, Node] = {}
        for instruction in self.instructions():
            if instruction.callee and instruction.callee not in found:
                for call, callee in (*instruction.callee.routines().items(), (instruction.node, instruction.callee)):
                    found.setdefault(callee, call)
        return {call: callee for callee, call in found.items()}


def flatten(steps: tuple[Step, ...]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Branch):
            yield from flatten(step.then)
            yield from flatten(step.otherwise)
