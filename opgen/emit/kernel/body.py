"""A lowered program as lines of AscendC."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import assert_never

from opgen.dtypes import DType
from opgen.emit.escaping import cpp_comment
from opgen.emit.kernel.architectures import in_kernel
from opgen.emit.kernel.literals import element_type, literal
from opgen.emit.names import Scope
from opgen.formula.graph import Node
from opgen.lower import library, machine
from opgen.lower.lowering import routine_program
from opgen.lower.program import (
    Barrier,
    Branch,
    Comment,
    Declaration,
    Instruction,
    Operand,
    Program,
    ScalarDefinition,
    Step,
    Storage,
    Variable,
    Variants,
)
from opgen.schedule.rows.passes import TOTAL
from opgen.spec.naming import upper_camel_case

_SYMBOLS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "right_shift": ">>"}
_SUFFIXES = {machine.MASK: "mask", machine.F32: "float", machine.F16: "half"}
_BIT_HELPERS = {"BitAnd": "And", "BitOr": "Or", "BitNot": "Not", "Copy": "Copy"}
_ROW_METHODS = {
    "BroadcastRows": "Broadcast",
    "ReduceRows": "Reduce<Reduction::{}>",
    "ScanRows": "Scan<Reduction::{}>",
    "WithRows": "WithRows<Arithmetic::{}>",
}


@dataclass(frozen=True)
class Surroundings:
    """How the code around a body spells what the body uses."""

    scope: Scope
    buffers: Mapping[Storage, str]
    scalars: Mapping[Node, str] = field(default_factory=dict)  # fields and uniform inputs
    scratch: str = "scratch"
    nearest: str = "RoundMode::CAST_RINT"
    clear_padding: str = ""  # zeroes the lanes of the buffer {} that hold no element, if a tile has any
    runtime: str = ""  # the object that reduces and broadcasts rows


@dataclass(frozen=True)
class Body:
    lines: tuple[str, ...]
    buffers: frozenset[Storage] = frozenset()  # the inputs and outputs that it touches
    clears_padding: bool = False


@dataclass(frozen=True)
class RoutineView:
    name: str
    summary: str
    parameters: tuple[tuple[str, str], ...]  # the lane type and the name, the result's first
    has_scratch: bool
    may_ignore_scratch: bool  # on some target
    body: Body


def body_of(program: Program, surroundings: Surroundings) -> Body:
    writer = _Writer(surroundings)
    lines = writer.lines(program.steps)
    return Body(tuple(lines), frozenset(writer.buffers), writer.clears_padding)


def joined(parts: Iterable[Body | str]) -> Body:
    bodies = [Body((part,)) if isinstance(part, str) else part for part in parts]
    lines = tuple(line for body in bodies for line in body.lines)
    return Body(lines, clears_padding=any(body.clears_padding for body in bodies))


@cache
def routine_view(key: library.RoutineKey, nearest: str) -> RoutineView:
    routine, program = library.routine(key), routine_program(key)
    scope = Scope(["scratch", "result"])
    buffers = {Storage("output", "result"): "result"} | {Storage("input", n): scope.new(n) for n in routine.parameters}
    dtypes = (routine.results[0].dtype, *key[1])
    lanes = [lane_type(dtype if dtype is machine.MASK else machine.carrier(dtype)) for dtype in dtypes]
    body = body_of(program, Surroundings(scope, buffers, nearest=nearest))
    parameters = tuple(zip(lanes, buffers.values(), strict=True))
    ignores = any(not any(each.scratch) for each in program.variants)
    return RoutineView(_routine_name(key), routine.summary, parameters, any(program.scratch), ignores, body)


def _routine_name(key: library.RoutineKey) -> str:
    name, dtypes = key
    return upper_camel_case(f"{name}_{dtypes[0]}" if dtypes[0].is_integer and library.is_overloaded(name) else name)


def lane_type(dtype: DType) -> str:
    return "uint8_t" if dtype is machine.MASK else machine.lanes_of(dtype)[0].device


class _Writer:
    def __init__(self, surroundings: Surroundings) -> None:
        self._around = surroundings
        self._scope = surroundings.scope.child()
        self._variables: dict[Variable, str] = {}
        self._scalars = dict(surroundings.scalars)
        self.clears_padding = False
        self.buffers: set[Storage] = set()

    def lines(self, steps: tuple[Step, ...]) -> list[str]:
        lines: list[str] = []
        for step in steps:
            match step:
                case Comment() if not step.text:
                    continue
                case Comment():
                    lines += [*([""] if lines else []), cpp_comment(step.text)]
                case Barrier():
                    lines.append("PipeBarrier<PIPE_V>();")
                case Declaration(variable=variable):
                    lanes = lane_type(variable.dtype)
                    lines.append(f"const LocalTensor<{lanes}> {self._variable(variable)} = {self._place(variable)};")
                case ScalarDefinition(value=value):
                    code, self._scalars[value] = self._scalar(value), self._scope.new(step.name)
                    lines.append(f"const {element_type(value.dtype)} {self._scalars[value]} = {code};")
                case Instruction() if step.node.op == machine.TILE_TEST:
                    lines += self._tile_test(step)
                case Instruction():
                    lines.append(self._instruction(step))
                case Branch():
                    lines += self._branch(step)
                case Variants():
                    lines += self._variants(step)
                case _:
                    assert_never(step)
        return lines

    def _variants(self, variants: Variants) -> list[str]:
        bodies = [body_of(program, self._around) for program in variants.targets]
        self.clears_padding |= any(body.clears_padding for body in bodies)
        self.buffers.update(*(body.buffers for body in bodies))
        lines = []
        for body, targets in zip(bodies, variants.targets.values(), strict=True):
            test = in_kernel(target.arch for target in targets)
            lines.append(f"#if {test}" if body is bodies[0] else "#else" if body is bodies[-1] else f"#elif {test}")
            lines += [
                f"static_cast<void>({self._around.buffers[each]});" for each in sorted(self.buffers - body.buffers)
            ]
            lines += body.lines
        return [*lines, "#endif"]

    def _branch(self, branch: Branch) -> list[str]:
        then, otherwise = self.lines(branch.then), self.lines(branch.otherwise)
        if not then:
            return [f"if (!{self._term(branch.condition)}) {{", *otherwise, "}"]
        return [
            f"if ({self._scalar(branch.condition)}) {{",
            *then,
            *(["} else {", *otherwise] if otherwise else []),
            "}",
        ]

    def _tile_test(self, test: Instruction) -> list[str]:
        sizes, source = self._operand(test.result), self._operand(test.args[0])
        answer = self._scalars[test.node] = self._scope.new("has_large_value")
        limit = literal(test.node.value, machine.F32)
        lines = [f"Abs({sizes}, {source}, count);"]
        if self._around.clear_padding:
            self.clears_padding = True
            lines.append(self._around.clear_padding.format(sizes))
        call = f"{machine.TILE_TEST}({sizes}, {limit}, {self._free_scratch(test)}, count)"
        return [*lines, f"const bool {answer} = {call};"]

    def _free_scratch(self, instruction: Instruction) -> str:
        in_use = instruction.scratch_in_use
        return self._around.scratch + (f".Above({in_use.slots}, {in_use.masks})" if any(in_use) else "")

    def _place(self, variable: Variable) -> str:
        storage, lanes = variable.storage, lane_type(variable.dtype)
        if storage.kind == "mask":
            return f"{self._around.scratch}.Mask({storage.key})"
        if storage.kind == "slot":
            return f"{self._around.scratch}.Slot<{lanes}>({storage.key})"
        return f"As<{lanes}>({self._around.buffers[storage]})"

    def _variable(self, variable: Variable) -> str:
        if variable.storage in self._around.buffers:
            self.buffers.add(variable.storage)
        if variable.is_parameter:
            return self._around.buffers[variable.storage]
        if variable not in self._variables:
            hint = variable.name
            if any(storage.key == hint for storage in self._around.buffers):
                hint += "_" + _SUFFIXES.get(variable.dtype, variable.dtype.value)
            self._variables[variable] = self._scope.new(hint)
        return self._variables[variable]

    def _operand(self, operand: Operand | Node) -> str:
        if isinstance(operand, Node):
            return self._scalar(operand)
        name = self._variable(operand.variable)
        return name if operand.dtype is operand.variable.dtype else f"As<{lane_type(operand.dtype)}>({name})"

    def _instruction(self, instruction: Instruction) -> str:
        name, mode = instruction.node.op, instruction.node.value
        args = [self._operand(arg) for arg in (instruction.result, *instruction.args)]
        _, lanes = machine.lanes_of(instruction.node.dtype)
        count = "count" if lanes == 1 else f"{lanes} * count"
        ends_in_scalar = isinstance(instruction.args[-1], Node)
        if name in machine.ROW_OPS:
            method = "AddToTotal" if mode == TOTAL else _ROW_METHODS[name].format(str(mode).upper())
            if lanes > 1 and name == "BroadcastRows":
                args.append(f"/* words */ {instruction.node.dtype.size // machine.I32.size}")
            return f"{self._around.runtime}.{method}({', '.join(args)});"
        if name in machine.SOURCE_OPS:
            result, source, *indices = args
            axis = [] if mode is None else [f"/* axis */ {mode}"]
            return f"{source}.{name}({', '.join([result, *axis, *indices])});"
        if instruction.callee:
            name = f"routines::{_routine_name(mode)}"
            if any(instruction.callee.scratch):
                args.append(self._free_scratch(instruction))
        elif name == machine.JOIN:
            args.append(self._free_scratch(instruction))
        elif name == "Cast":
            args.append(self._around.nearest if mode == "NEAREST" else f"RoundMode::CAST_{mode}")
        elif name in ("Compare", "CompareScalar"):
            args.append(f"CMPMODE::{mode}")
            count = "WholeRepeats(count)"
        elif name == "Select":
            args.append(f"SELMODE::VSEL_TENSOR_{'SCALAR' if ends_in_scalar else 'TENSOR'}_MODE")
        elif name == "SelectBits":
            name = "SelectBitsScalar" if ends_in_scalar else name
        elif name in _BIT_HELPERS:
            name = ("Mask" if instruction.node.type is machine.MASK else "Bit") + _BIT_HELPERS[name]
        return f"{name}({', '.join([*args, count])});"

    def _scalar(self, value: Node) -> str:
        if value in self._scalars:
            return self._scalars[value]
        if value.op == "const":
            return literal(value.value, value.dtype)
        if value.op == "convert":
            return f"static_cast<{element_type(value.dtype)}>({self._scalar(value.args[0])})"
        terms = [self._term(arg) for arg in value.args]
        if value.value == "if":
            return "{} ? {} : {}".format(*terms)
        return f"-{terms[0]}" if value.value == "negative" else f" {_SYMBOLS[value.value]} ".join(terms)

    def _term(self, value: Node) -> str:
        code = self._scalar(value)
        return f"({code})" if code.startswith("-") or (value.op == "scalar" and value not in self._scalars) else code
