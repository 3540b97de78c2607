"""What a kernel and its tiling function must agree on: type parameters, operands and the tiling struct."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.dtypes import DType
from opgen.emit.kernel.dispatch import Key
from opgen.emit.kernel.fields import Field, fields_of, scalars_of
from opgen.emit.names import Names, Scope, dtype_macro, names_of
from opgen.formula.graph import Node
from opgen.formula.operator import Operator
from opgen.hardware.socs import FAMILIES
from opgen.lower.program import Program, Storage
from opgen.schedule.tiling_data import Member, Struct
from opgen.spec.model import Tensor
from opgen.spec.naming import upper_camel_case
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class Argument:
    """A tensor of the kernel."""

    name: str
    variable: str
    tensor: Tensor
    index: int
    is_output: bool

    @property
    def constant(self) -> str:
        """Its name among a kernel's operands."""
        return f"{'OUT' if self.is_output else 'IN'}_{self.name.upper()}"

    @property
    def may_be_absent(self) -> bool:
        return self.tensor.optional and not self.is_output

    @property
    def storage(self) -> Storage:
        return Storage("output" if self.is_output else "input", self.name)


@dataclass(frozen=True)
class TypeParameter:
    variable: str
    name: str
    source: Argument | None  # the tensor whose dtype it is; without one, a dtype attr tells it

    @property
    def macro(self) -> str:
        """The one that CANN's build defines for it, if it is the same throughout a binary."""
        return dtype_macro(self.source.name) if self.source and not self.source.may_be_absent else ""

    def dtype_in(self, signature: Signature) -> DType:
        return signature.dtype_of(self.source.tensor) if self.source else signature[self.variable]


@dataclass(frozen=True)
class Interface(ABC):
    operator: Operator
    names: Names
    programs: Mapping[Signature, tuple[Program, ...]]  # one for each stage
    scope: Scope
    inputs: Mapping[str, Argument]
    outputs: Mapping[str, Argument]
    types: tuple[TypeParameter, ...]
    fields: Mapping[Node, Field]

    @property
    def has_block_copies(self) -> bool:
        return not all(FAMILIES[soc].has_copy_pad for soc in self.operator.spec.socs)

    @property
    def template_parameters(self) -> tuple[TypeParameter, ...]:
        return self.types

    @property
    def chooses_signature(self) -> bool:
        """Whether a type variable is one that only optional inputs or attrs tell."""
        return not all(parameter.macro for parameter in self.types)

    def signature_members(self) -> list[Member]:
        return [Member("signature", DType.UINT32, "its row in tiling's table")] if self.chooses_signature else []

    def key(self, signature: Signature) -> Key:
        return tuple(parameter.dtype_in(signature) for parameter in self.types)

    def all_programs(self) -> list[Program]:
        return [program for stages in self.programs.values() for program in stages]

    def uniforms(self) -> list[Argument]:
        """The inputs of one element, which each core reads once."""
        read = {each.value for program in self.all_programs() for each in scalars_of(program) if each.op == "uniform"}
        return [argument for name, argument in self.inputs.items() if name in read]

    def guarded_uniforms(self) -> list[Argument]:
        return [argument for argument in self.uniforms() if argument.tensor.optional]

    def tiling_struct(self) -> Struct:
        members = self.schedule_members() + self.signature_members()
        members += [Member(each.variable, DType.BOOL, "whether it is there") for each in self.guarded_uniforms()]
        members += [Member(field.name, node.dtype, field.doc) for node, field in self.fields.items()]
        return Struct(f"{self.names.op_type}TilingData", "", tuple(members))

    @abstractmethod
    def schedule_members(self) -> list[Member]: ...

    @abstractmethod
    def files(self) -> dict[str, str]:
        """Those of `op_kernel/`, and the tiling function."""

    @abstractmethod
    def strategy(self, tiling_key: int, fields: Mapping[str, Any]) -> str:
        """How a launch runs, in words."""

    @property
    def tiling_keys(self) -> Sequence[int]:
        return (0,)

    @property
    def strategies(self) -> Sequence[str]:
        """The ways in which a launch can run, for tests to cover. One launch may combine several."""
        return ()

    def strategies_of(self, tiling_key: int, fields: Mapping[str, Any]) -> Sequence[str]:
        return ()


def common_parts(
    operator: Operator, programs: Mapping[Signature, tuple[Program, ...]], words: Iterable[str]
) -> dict[str, Any]:
    """The fields of `Interface`. `words` are the identifiers that the kernel's template spells out."""
    spec, scope = operator.spec, Scope(words)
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
        # A scalar arrives widened, so it tells less than any tensor, or than an attr.
        if any(attr.of == variable for attr in spec.attrs.values()):
            typed = [each for each in typed if not each.tensor.scalar]
        source = min(typed, key=lambda each: (each.tensor.scalar, each.may_be_absent), default=None)
        is_plain = re.fullmatch("[A-HJ-Z][0-9]?", variable)
        name = variable if is_plain else f"{upper_camel_case(variable)}Type{len(types)}"
        types.append(TypeParameter(variable, name, source))
    formulas = operator.analysis.formulas
    lowered = [(formulas[signature], program) for signature, stages in programs.items() for program in stages]
    return {
        "operator": operator,
        "names": names_of(spec),
        "programs": programs,
        "scope": scope,
        "inputs": inputs,
        "outputs": outputs,
        "types": tuple(types),
        "fields": fields_of(lowered, spec.compute, scope.child()),
    }
