"""Joins ordered tasks and their storage into a program, with a name for each value."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from opgen.formula.graph import Node, walk
from opgen.lower import machine
from opgen.lower.allocation import Allocation
from opgen.lower.barriers import with_barriers
from opgen.lower.ordering import Line, Task, order, storage_owner
from opgen.lower.program import (
    Branch,
    Comment,
    Declaration,
    Instruction,
    Operand,
    Program,
    ScalarDefinition,
    ScratchSize,
    Step,
    Variable,
)

_NOUNS = {
    "Duplicate": "filled",
    "FillMask": "filled",
    machine.FILL_WIDE: "filled",
    machine.JOIN: "joined",
    "Select": "chosen",
    "SelectBits": "chosen",
    machine.TILE_TEST: "sizes",
}


class Assembler:
    """`names` are the formula's own, and each gets a variable. `hints` are for values that need one all the same."""

    def __init__(
        self,
        lines: list[Line],
        names: Mapping[Node, str],
        hints: Mapping[Node, str],
        routine: Callable[[Node], Program],
    ) -> None:
        self._names, self._hints, self._routine = names, hints, routine
        self._tasks = order(lines)
        self._allocation = Allocation(self._tasks)
        stored = [value for line in lines for value in line.outputs.values()]
        self._uses = Counter(arg for value in walk(stored) for arg in value.args)
        self._variables: dict[Node, Variable] = {}
        self._declared: set[Variable] = set()
        self._line = ""
        self._scratch = ScratchSize()
        self._lane_bytes = 4

    def assemble(self, inputs: Iterable[str]) -> Program:
        steps, edges = with_barriers(self._steps(self._tasks))
        return Program(steps, tuple(inputs), self._scratch, self._lane_bytes, edges)

    def _steps(self, tasks: list[Task]) -> tuple[Step, ...]:
        steps: list[Step] = []
        for task in tasks:
            if self._is_needed(task):
                if task.line != self._line:
                    self._line = task.line
                    steps.append(Comment(task.line))
                steps += self._task(task)
        return tuple(steps)

    def _is_needed(self, task: Task) -> bool:
        if machine.is_scalar(task.node):
            return task.node in self._names or self._uses[task.node] > 1  # any other is written where it is used
        return task.node.op != "Copy" or self._allocation.storage(task.reads[0]) != self._allocation.storage(
            task.result
        )

    def _task(self, task: Task) -> list[Step]:
        if machine.is_scalar(task.node):
            return [ScalarDefinition(self._name(task.node), task.node)]
        result = self._variable(task.result)
        steps = self._declaration(result)
        if task.branches:
            line, branches = self._line, []
            for branch in task.branches:
                self._line, outer = line, set(self._declared)
                branches.append(self._steps(branch))
                self._declared = outer
            return [*steps, Branch(task.node.args[0], *branches)]
        args = tuple(
            arg if machine.is_scalar(arg) else Operand(self._variable(storage_owner(arg)), arg.dtype)
            for arg in task.node.args
        )
        for arg in args:
            if isinstance(arg, Operand):
                steps += self._declaration(arg.variable)
        callee = self._routine(task.node) if task.node.op == "call" else None
        in_use = self._scratch_in_use(task)
        extra = callee.scratch if callee else ScratchSize(slots=machine.WORK_SLOTS.get(task.node.op, 0))
        self._scratch = ScratchSize(*(max(a, b + c) for a, b, c in zip(self._scratch, in_use, extra, strict=True)))
        if result.storage.kind == "slot":
            self._lane_bytes = max(self._lane_bytes, result.dtype.size)
        if callee:
            self._lane_bytes = max(self._lane_bytes, callee.lane_bytes)
        return [*steps, *_legal_form(Instruction(task.node, Operand(result, task.node.dtype), args, callee, in_use))]

    def _declaration(self, variable: Variable) -> list[Step]:
        if variable.is_parameter or variable in self._declared:
            return []
        self._declared.add(variable)
        return [Declaration(variable)]

    def _scratch_in_use(self, task: Task) -> ScratchSize:
        places = [self._allocation.storage(value) for value in self._allocation.alive[task]]
        return ScratchSize(
            *(
                max((int(place.key) + 1 for place in places if place.kind == kind), default=0)
                for kind in ("slot", "mask")
            )
        )

    def _variable(self, value: Node) -> Variable:
        chain = [value]
        while chain[-1] not in self._variables and (following := self._absorbed_by(chain[-1])):
            chain.append(following)
        last = chain[-1]
        if last not in self._variables:
            is_parameter = last.op in ("input", "output")
            name = last.value if is_parameter else self._name(last)
            self._variables[last] = Variable(name, last.dtype, self._allocation.storage(last), is_parameter)
        self._variables.update(dict.fromkeys(chain, self._variables[last]))
        return self._variables[last]

    def _absorbed_by(self, value: Node) -> Node | None:
        """The next value in the same storage, if this one can go by its name."""
        following = self._allocation.overwritten_by.get(value)
        if following is None or following.type is not value.type:
            return None
        own_name = self._names.get(value)
        if own_name is None:
            # A value with several readers is easier to follow under a name of its own.
            return following if self._uses[value] == 1 or following.op == "output" else None
        is_branch_end = following.op == "if" and self._uses[value] == 1
        return (
            following if following.op == "output" or is_branch_end or own_name == self._names.get(following) else None
        )

    def _name(self, value: Node) -> str:
        if known := self._names.get(value) or self._hints.get(value):
            return known
        if value.op == "BroadcastRows":
            return f"{value.args[0].value}_broadcast"
        if value.op in ("LowWords", "HighWords"):
            tile = value.args[0]
            return f"{tile.value if tile.op == 'input' else self._name(tile)}_{value.op.removesuffix('Words').lower()}"
        if value.op == "Cast":
            source = storage_owner(value.args[0])
            while source.op == "Cast" and source not in self._names:
                source = storage_owner(source.args[0])
            return f"{source.value if source.op == 'input' else self._name(source)}_{value.dtype.device.split('_')[0]}"
        return "mask" if value.type is machine.MASK else _NOUNS.get(value.op, "term")


def _legal_form(instruction: Instruction) -> list[Instruction]:
    """Axpy adds to its destination. Where the sum has another buffer, it takes two instructions."""
    node, result = instruction.node, instruction.result
    if node.op != "Axpy":
        return [instruction]
    total, *factors = instruction.args
    if isinstance(total, Operand) and total.variable.storage == result.variable.storage:
        return [replace(instruction, args=tuple(factors))]
    product = machine.commutative("Mul", *node.args[1:])
    return [
        replace(instruction, node=product, args=tuple(factors)),
        replace(instruction, node=machine.binary("Add", node.args[0], product), args=(total, result)),
    ]
