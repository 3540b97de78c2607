"""A lowered formula: the vector instructions for one tile, with their buffers and barriers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from opgen.dtypes import DType
from opgen.formula.graph import Node
from opgen.lower.target import Target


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


@dataclass(frozen=True)
class Variants:
    """The one step of a program that differs between targets. The device compiler keeps its own target's."""

    targets: Mapping["Program", tuple[Target, ...]]


Step = Instruction | Declaration | ScalarDefinition | Comment | Barrier | Branch | Variants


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

    @property
    def variants(self) -> Mapping["Program", tuple[Target, ...]]:
        """Empty if it is the same for all of its targets."""
        return next((step.targets for step in self.steps if isinstance(step, Variants)), {})

    def on(self, target: Target) -> "Program":
        """What one target runs. One that it was not lowered for gets the whole."""
        return next((program for program, targets in self.variants.items() if target in targets), self)

    def instructions(self) -> Iterator[Instruction]:
        """Those of every variant."""
        return (step for step in flatten(self.steps) if isinstance(step, Instruction))

    def routines(self) -> dict[Node, "Program"]:
        """One call of each routine that this program reaches, callees first."""
        found: dict[Program, Node] = {}
        for instruction in self.instructions():
            if instruction.callee and instruction.callee not in found:
                for call, callee in (*instruction.callee.routines().items(), (instruction.node, instruction.callee)):
                    found.setdefault(callee, call)
        return {call: callee for callee, call in found.items()}


def for_targets(programs: Mapping[Target, Program]) -> Program:
    """One program that is each of these on its target, and has room for any of them."""
    targets: dict[Program, tuple[Target, ...]] = {}
    for target, program in sorted(programs.items(), reverse=True):
        targets[program] = (*targets.get(program, ()), target)
    first, *others = targets
    if not others:
        return first
    head, tail = first.edges.head, first.edges.tail
    for other in others:
        head, tail = head | other.edges.head, tail | other.edges.tail
    return Program(
        (Variants(targets),),
        first.inputs,
        ScratchSize(*map(max, zip(*(program.scratch for program in targets), strict=True))),
        max(program.lane_bytes for program in targets),
        Edges(head, tail, all(program.edges.has_barrier for program in targets)),
    )


def flatten(steps: tuple[Step, ...]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Branch):
            yield from flatten(step.then)
            yield from flatten(step.otherwise)
        elif isinstance(step, Variants):
            for program in step.targets:
                yield from flatten(program.steps)
