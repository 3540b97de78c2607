"""How the code in a tiling function spells a call's shapes, its dtypes, and what a kernel needs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from opgen.dtypes import DType
from opgen.emit.accesses import view_code
from opgen.emit.host.inference import input_getter, output_description
from opgen.emit.host.members import members_of
from opgen.emit.host.spelling import ge_dtype
from opgen.emit.host_expression import Local, cpp_type, host_code, host_locals
from opgen.emit.kernel.architectures import in_tiling
from opgen.emit.kernel.arguments import Argument, Arguments, TypeParameter
from opgen.emit.kernel.dispatch import Key, conditions
from opgen.emit.kernel.signature_choice import SignatureChoice
from opgen.emit.names import Scope
from opgen.emit.templating import render_template
from opgen.formula import shapes
from opgen.formula.graph import Host, Node, walk
from opgen.lower.effort import effort_of
from opgen.lower.machine import SOURCE_OPS
from opgen.lower.program import Program
from opgen.lower.target import Target
from opgen.plan.model import Access, Buffer
from opgen.plan.sizes import Sizes
from opgen.spec.signatures import Signature

Code = TypeVar("Code")
_TEMPLATE_WORDS = (
    *("broadcast", "inputs", "job", "key", "launch", "machine", "need", "path", "platform", "soc", "source", "space"),
    *("sources", "stage", "tiler", "workspaceBytes"),
)


@dataclass(frozen=True)
class TypeVariable:
    name: str
    code: str
    desc: str = ""  # the variable that the code needs, if any
    getter: str = ""


class Tiling:
    """Collects the dtypes that a tiling function comes to ask about."""

    def __init__(self, arguments: Arguments, choice: SignatureChoice | None) -> None:
        self.arguments, self.members, self._choice = arguments, members_of(arguments.operator), choice
        self.variables = self.members.variables("call.", index="0")
        self.scope = Scope(_TEMPLATE_WORDS)
        self.plainest = Sizes(arguments.operator.spec, arguments.operator.analysis).plainest
        self.asks_soc = False
        self.joins: list[Local] = []  # the shapes of lists that are joined
        self._type_names = [self.scope.new(f"type_{parameter.variable}") for parameter in arguments.types]
        self._used_types: set[int] = set()

    @cached_property
    def hints(self) -> dict[Node, str]:
        """The formula's names for shapes."""
        found: dict[Node, str] = {}
        for formula in self.arguments.operator.analysis.formulas.values():
            for statement in formula.statements:
                if isinstance(statement.value.type, DType):
                    found.setdefault(self.plainest(shapes.shape_of(statement.value)), f"{statement.name}_shape")
                elif statement.value.type is Host.INTS:
                    found.setdefault(statement.value, statement.name)
        return found

    def types(self) -> list[TypeVariable]:
        """Those that have been asked about."""
        return [self._type(index, self.arguments.types[index]) for index in sorted(self._used_types)]

    def name_joins(self, values: Iterable[Node]) -> dict[Node, str]:
        """A join goes through all members, so the function finds its shape once, at its start."""
        found = {}
        for join in (value for value in walk(values) if value.op == "joined_members"):
            if join not in self.variables:
                name = f"joined{len(self.joins) + 1}Shape"
                self.joins.append(Local(cpp_type(join.type), name, host_code(join, self.of_member(self.variables))))
                self.variables[join] = name
            found[join] = self.variables[join]
        return found

    def of_member(self, variables: Mapping[Node, str]) -> dict[Node, str]:
        """For `member`, where elsewhere the first member stands for all."""
        joins = {value: name for value, name in variables.items() if value.op == "joined_members"}
        return self.members.variables("call.") | joins

    def by_signature(self, codes: Mapping[Signature, Code], *, commonest_last: bool = True) -> list[tuple[str, Code]]:
        """The links of an if-else chain. The last has no condition."""
        by_key: dict[Key, Code] = {}
        for signature, code in codes.items():
            by_key.setdefault(self.arguments.key(signature), code)
        groups: dict[Code, list[Key]] = {}
        for key, code in by_key.items():
            groups.setdefault(code, []).append(key)
        ordered = sorted(groups, key=lambda code: len(groups[code])) if commonest_last else list(groups)
        return list(zip(conditions([groups[code] for code in ordered], self._test), ordered, strict=True))

    def choice_of(self, codes: Mapping[Signature, str]) -> str:
        """The same as one expression."""
        cases = self.by_signature(codes, commonest_last=False)
        return "".join(f"({test}) ? ({code}) : " if test else code for test, code in cases)

    def compute_need(self, programs: Sequence[Program], timed: Sequence[Program]) -> str:
        """A `ComputeNeed` with room for each program, and the work of those that are `timed`."""
        targets = sorted({target for program in programs for each in program.variants.values() for target in each})
        archs: dict[str, list[int]] = {}
        for target in targets or [Target.of(self.arguments.operator.spec.socs[0])]:
            archs.setdefault(_need(programs, timed, target), []).append(target.arch)
        *others, last = archs
        if not others:
            return last
        self.asks_soc = True
        tested = "".join(f"{in_tiling(archs[need])} ? {need} : " for need in others)
        return tested + last

    def element_bytes(self, tensor: Argument | Buffer, parameter: TypeParameter | None = None) -> str:
        """A temporary's dtype is its own, unless it follows the parameter."""
        argument = tensor if isinstance(tensor, Argument) else self.arguments.of(tensor)
        if parameter := self.arguments.parameter_of(argument) if argument else parameter:
            self._used_types.add(index := self.arguments.types.index(parameter))
            return f"opgen::BytesOf({self._type_names[index]})"
        dtype = tensor.dtype if isinstance(tensor, Buffer) else DType(tensor.tensor.dtype)
        return f"opgen::BytesOf({ge_dtype(dtype)})"

    def _type(self, index: int, parameter: TypeParameter) -> TypeVariable:
        source, spec = parameter.source, self.arguments.operator.spec
        if source is None or source.may_be_absent:
            assert self._choice is not None
            return TypeVariable(self._type_names[index], self._choice.dtype_of(parameter))
        getter = output_description(spec, source.name) if source.is_output else input_getter(spec, source.name, "Desc")
        desc = self.scope.new(f"{source.variable}_desc")
        return TypeVariable(self._type_names[index], f"{desc}->GetDataType()", desc, getter)

    def _test(self, index: int, dtypes: Sequence[DType]) -> list[str]:
        self._used_types.add(index)
        return [f"{self._type_names[index]} == {ge_dtype(dtype)}" for dtype in dtypes]


@dataclass(frozen=True)
class _DescribedView:
    tiler: str
    target: str
    cases: list[tuple[str, tuple[str, ...]]]


class StageTiling:
    """The block of one stage. `owner` goes before a member of its struct."""

    def __init__(self, function: Tiling, owner: str) -> None:
        self.function, self.owner = function, owner
        self.variables, self.scope = dict(function.variables), function.scope.child()

    def code(self, value: Node) -> str:
        return host_code(self._plain([value])[0], self.variables)

    def code_for_member(self, value: Node) -> str:
        return host_code(self._plain([value])[0], self.function.of_member(self.variables))

    def element_bytes(self, buffer: Buffer, parameter: TypeParameter | None) -> str:
        return self.function.element_bytes(buffer, parameter)

    def compute_need(self, programs: Sequence[Program], timed: Sequence[Program]) -> str:
        return self.function.compute_need(programs, timed)

    def view(self, access: Access) -> str:
        return f"opgen::{view_code(access, self.code)}"

    def described(self, tiler: str, member: str, calls: Mapping[Signature, Iterable[str]]) -> str:
        """The code for a tiler that is told of each signature in some statements."""
        cases = self.function.by_signature({signature: tuple(own) for signature, own in calls.items()})
        return render_template("op_host/described_tiler.cpp", _DescribedView(tiler, self.owner + member, cases))

    def share(self, values: Iterable[Node]) -> list[Local]:
        """Variables for what the values would print twice, under the formula's names where it has them."""
        return host_locals(self._plain(values), self.variables, self.scope, self.function.hints)

    def _plain(self, values: Iterable[Node]) -> list[Node]:
        plain = list(map(self.function.plainest, values))
        self.variables |= self.function.name_joins(plain)
        return plain


def named(struct: str, **numbers: object) -> str:
    """C++11 cannot name a struct's members in braces, so each that is not 0 is set by a method of its name."""
    calls = (f".{name[0].upper()}{name[1:]}({number})" for name, number in numbers.items() if number)
    return f"opgen::{struct}(){''.join(calls)}"


def compute_room(programs: Sequence[Program], **effort: int) -> str:
    """A `ComputeNeed` with room for each program."""
    slots, masks = map(max, zip(*(program.scratch for program in programs), strict=True))
    return named(
        "ComputeNeed",
        slots=slots,
        laneBytes=max(program.lane_bytes for program in programs),
        masks=masks,
        reservedBytes="opgen::SELECT_BYTES" if any(map(_selects, programs)) else 0,
        **effort,
    )


def _need(programs: Sequence[Program], timed: Sequence[Program], target: Target) -> str:
    if not programs:
        return named("ComputeNeed")
    cycles, calls = effort_of(tuple(step for program in timed for step in program.steps), target.arch)
    return compute_room([program.on(target) for program in programs], calls=calls, cyclesPerRepeat=math.ceil(cycles))


def _selects(program: Program) -> bool:
    programs = (program, *program.routines().values())
    return any(
        instruction.node.op.startswith(("Select", *SOURCE_OPS))
        for each in programs
        for instruction in each.instructions()
    )
