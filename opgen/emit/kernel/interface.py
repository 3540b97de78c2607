"""What a kernel and its tiling function must agree on: type parameters, operands and the tiling struct."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.kernel.dispatch import Key
from opgen.emit.kernel.fields import Field, fields_of
from opgen.emit.names import Names, Scope, names_of
from opgen.formula.graph import Node
from opgen.formula.operator import Operator
from opgen.hardware.socs import FAMILIES
from opgen.lower.program import Program
from opgen.schedule import broadcast, elementwise
from opgen.schedule.elementwise import Elementwise
from opgen.schedule.tiling_data import Member, Struct
from opgen.spec.model import Tensor
from opgen.spec.naming import upper_camel_case
from opgen.spec.signatures import Signature

_TEMPLATE_WORDS = "area axes buffers in inQueue kernel out outQueue routines scratch scratchBuffer split tiles".split()  # noqa: SIM905


@dataclass(frozen=True)
class Argument:
    """A tensor of the kernel."""

    name: str
    variable: str
    tensor: Tensor
    index: int
    is_output: bool


@dataclass(frozen=True)
class TypeParameter:
    variable: str
    name: str
    source: Argument  # the tensor whose dtype it is


@dataclass(frozen=True)
class Interface:
    operator: Operator
    names: Names
    plan: Elementwise
    programs: Mapping[Signature, Program]
    scope: Scope
    inputs: Mapping[str, Argument]
    outputs: Mapping[str, Argument]
    types: tuple[TypeParameter, ...]
    fields: Mapping[Node, Field]

    @property
    def has_block_copies(self) -> bool:
        return not all(FAMILIES[soc].has_copy_pad for soc in self.operator.spec.socs)

    def key(self, signature: Signature) -> Key:
        return tuple(signature.dtype_of(parameter.source.tensor) for parameter in self.types)

    def guarded_uniforms(self) -> list[str]:
        return [name for name in self.plan.uniforms if self.inputs[name].tensor.optional]

    def tiling_struct(self) -> Struct:
        members = [Member("split", elementwise.SPLIT), Member("buffers", elementwise.BUFFERS)]
        if self.plan.broadcasts:
            members.append(Member("axes", broadcast.AXES))
        stream = broadcast.INPUT if self.plan.broadcasts else elementwise.OPERAND
        members += [Member(self.inputs[name].variable, stream) for name in self.plan.streams]
        members += [Member(output.variable, elementwise.OPERAND) for output in self.outputs.values()]
        members += [
            Member(self.inputs[name].variable, DType.BOOL, "whether it is there") for name in self.guarded_uniforms()
        ]
        members += [Member(field.name, node.dtype, field.doc) for node, field in self.fields.items()]
        return Struct(f"{self.names.op_type}TilingData", "", tuple(members))


def interface_of(operator: Operator, plan: Elementwise, programs: Mapping[Signature, Program]) -> Interface:
    spec, scope = operator.spec, Scope(_TEMPLATE_WORDS)
    inputs = {
        name: Argument(name, scope.new(name), tensor, index, is_output=False)
        for index, (name, tensor) in enumerate(spec.inputs.items())
    }
    outputs = {
        name: Argument(name, scope.new(f"{name}_ref" if name in inputs else name), tensor, index, is_output=True)
        for index, (name, tensor) in enumerate(spec.outputs.items())
    }
    types: list[TypeParameter] = []
    for variable in spec.dtypes:
        typed = [argument for argument in (*inputs.values(), *outputs.values()) if argument.tensor.dtype == variable]
        if typed:
            source = min(typed, key=lambda each: (each.tensor.optional and not each.is_output, each.tensor.scalar))
            is_plain = re.fullmatch("[A-HJ-Z][0-9]?", variable)
            name = variable if is_plain else f"{upper_camel_case(variable)}Type{len(types)}"
            types.append(TypeParameter(variable, name, source))
    lowered = [(operator.analysis.formulas[signature], program) for signature, program in programs.items()]
    fields = fields_of(lowered, spec.compute, scope.child())
    return Interface(operator, names_of(spec), plan, programs, scope, inputs, outputs, tuple(types), fields)
