"""The tiling function, in `op_host/`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host.members import members_of
from opgen.emit.host.spelling import ge_dtype
from opgen.emit.host_expression import Local, host_code, host_locals, includes
from opgen.emit.kernel.dispatch import Key, conditions
from opgen.emit.kernel.interface import Argument, Interface, TypeParameter
from opgen.emit.names import Names, Scope
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Node
from opgen.formula.needs import absent
from opgen.hardware.socs import FAMILIES
from opgen.lower.effort import effort_of
from opgen.lower.program import Program

_TEMPLATE_WORDS = ("broadcast", "cores", "inputs", "machine", "path", "platform", "tiler", "workspaceBytes")
_SEGMENTS_PER_BROADCAST_INPUT = 3  # as loaded, as expanded, and its table of offsets


@dataclass(frozen=True)
class _Type:
    name: str
    desc: str
    getter: str
    index: int
    default: str  # for an optional input


@dataclass(frozen=True)
class _Operand:
    name: str
    element_bytes: str
    shape: str = ""
    condition: str = ""


@dataclass(frozen=True)
class _TilingView:
    names: Names
    broadcasts: bool
    has_block_copies: bool
    includes: list[str]
    segments: int
    choices: dict[str, str]
    types: list[_Type]
    scratch_parameters: list[str]
    scratch: list[tuple[str, str]]
    locals: list[Local]
    fields: dict[str, str]
    inputs: list[_Operand]
    outputs: list[_Operand]
    output_shape: str


def files(interface: Interface) -> dict[str, str]:
    headers = ["elementwise_tiler", *(["broadcast_tiler"] if interface.plan.broadcasts else [])]
    found = {f"op_host/opgen_{name}.h": render_template(f"op_host/{name}.h", None) for name in headers}
    return found | {
        f"op_host/{interface.names.snake}_tiling.cpp": render_template("op_host/tiling.cpp", _Tiling(interface).view())
    }


class _Tiling:
    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self.members = members_of(interface.operator)
        self.variables = self.members.variables("call.")
        self.scope = Scope(_TEMPLATE_WORDS)
        self.type_names = [self.scope.new(f"type_{parameter.variable}") for parameter in interface.types]
        self.used_types: set[int] = set()

    def view(self) -> _TilingView:
        interface, plan = self.interface, self.interface.plan
        scratch = self._scratch()
        scratch_parameters = [self.type_names[index] for index in sorted(self.used_types)]
        fields = {field.name: field.value for field in interface.fields.values()}
        fields |= {
            interface.inputs[name].variable: host.negation(absent(name)) for name in interface.guarded_uniforms()
        }
        shared = host_locals(fields.values(), self.variables, self.scope)
        code = {name: host_code(value, self.variables) for name, value in fields.items()}
        inputs = [self._input(interface.inputs[name]) for name in plan.streams]
        outputs = [_Operand(output.variable, self._element_bytes(output)) for output in interface.outputs.values()]
        return _TilingView(
            interface.names,
            plan.broadcasts,
            interface.has_block_copies,
            includes([*code.values(), *(local.code for local in shared), *(each.condition for each in inputs)]),
            segments=len(inputs) * (_SEGMENTS_PER_BROADCAST_INPUT if plan.broadcasts else 1) + len(outputs),
            choices=self._choices(),
            types=[self._type(index, interface.types[index]) for index in sorted(self.used_types)],
            scratch_parameters=scratch_parameters,
            scratch=scratch,
            locals=shared,
            fields=code,
            inputs=inputs,
            outputs=outputs,
            output_shape=self.members.output_shape,
        )

    def _choices(self) -> dict[str, str]:
        tiling = self.interface.operator.spec.tiling
        bypass = "AUTOMATIC" if tiling.l2_bypass == "auto" else "ALWAYS" if tiling.l2_bypass else "NEVER"
        return {
            "coreSplit": f"opgen::CoreSplit::{'EVEN' if tiling.core_split == 'even' else 'BIG_SMALL'}",
            "buffers": str(self.interface.plan.buffers),
            "tileElements": "opgen::AUTO" if tiling.tile_elements == "auto" else str(tiling.tile_elements),
            "maxCores": "opgen::AUTO" if tiling.max_cores == "auto" else str(tiling.max_cores),
            "l2Bypass": f"opgen::L2Bypass::{bypass}",
        }

    def _type(self, index: int, parameter: TypeParameter) -> _Type:
        source, default = parameter.source, ""
        getter = "GetOutputDesc" if source.is_output else "GetRequiredInputDesc"
        if source.tensor.optional and not source.is_output:
            getter = "GetOptionalInputDesc"
            default = ge_dtype(self.interface.key(next(iter(self.interface.programs)))[index])
        return _Type(self.type_names[index], self.scope.new(f"{source.variable}_desc"), getter, source.index, default)

    def _test(self, index: int, dtypes: Sequence[DType]) -> list[str]:
        self.used_types.add(index)
        return [f"{self.type_names[index]} == {ge_dtype(dtype)}" for dtype in dtypes]

    def _scratch(self) -> list[tuple[str, str]]:
        needs: dict[Key, str] = {}
        for signature, program in self.interface.programs.items():
            reserved = "opgen::SELECT_BYTES" if _selects(program) else "0"
            cycles, calls = effort_of(program.steps, FAMILIES[self.interface.operator.spec.socs[0]].arch)
            scratch = f"{program.scratch.slots}, {program.lane_bytes}, {program.scratch.masks}, {reserved}"
            need = f"{{{scratch}, {calls}, {math.ceil(cycles)}}}"
            needs.setdefault(self.interface.key(signature), need)
        groups: dict[str, list[Key]] = {}
        for key, need in needs.items():
            groups.setdefault(need, []).append(key)
        ordered = sorted(groups, key=lambda need: len(groups[need]))
        return list(zip(conditions([groups[need] for need in ordered], self._test), ordered, strict=True))

    def _element_bytes(self, argument: Argument) -> str:
        dtype = argument.tensor.dtype
        if isinstance(dtype, DType):
            return f"opgen::BytesOf({ge_dtype(dtype)})"
        index = next(index for index, parameter in enumerate(self.interface.types) if parameter.variable == dtype)
        self.used_types.add(index)
        return f"opgen::BytesOf({self.type_names[index]})"

    def _input(self, argument: Argument) -> _Operand:
        present = host.negation(absent(argument.name)) if argument.tensor.optional else host.TRUE
        groups: dict[Node, list[Key]] = {}
        for signature, read_when in self.interface.plan.read_when.items():
            read = host.conjunction(read_when.get(argument.name, host.FALSE), present)
            groups.setdefault(read, []).append(self.interface.key(signature))
        cases = zip(conditions(list(groups.values()), self._test), groups, strict=True)
        code = "".join(
            f"({test}) ? {host_code(read, self.variables)} : " if test else host_code(read, self.variables)
            for test, read in cases
        )
        shape = self.members.shapes[argument.name]
        return _Operand(argument.variable, self._element_bytes(argument), shape, "" if code == "true" else code)


def _selects(program: Program) -> bool:
    programs = (program, *program.routines().values())
    return any(instruction.node.op.startswith("Select") for each in programs for instruction in each.instructions())
