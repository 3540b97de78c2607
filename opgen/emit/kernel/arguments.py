"""The tensors and type parameters of an operator's kernel, as all of its stages and its tiling function name them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import assert_never

from opgen.dtypes import DType
from opgen.emit.kernel.dispatch import Key
from opgen.emit.names import Names, Scope, dtype_macro, names_of
from opgen.formula.operator import Operator
from opgen.hardware.socs import FAMILIES
from opgen.lower.program import Storage
from opgen.plan.model import Buffer, Role
from opgen.spec.model import Tensor
from opgen.spec.naming import upper_camel_case
from opgen.spec.signatures import Signature

# The identifiers that the templates of kernels, and the fixed members of their tiling structs, spell out.
_TEMPLATE_WORDS = (
    *("outer", "area", "axes", "buffers", "groups", "in", "inQueue", "kept", "kernel", "lists", "mover", "operands"),
    *("out", "outQueue", "routines", "rows", "runs", "scratch", "scratchBuffer", "slices", "split", "tiles"),
    *(
        "group",
        "held",
        "parts",
        "places",
        "rounds",
        "strides",
        "iteration",
        "loop",
        "rotation",
        "sort",
        "sorter",
        "sources",
        "tiler",
        "indexing",
        "indirect",
        "lookups",
    ),
)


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
class Arguments:
    operator: Operator
    names: Names
    signatures: tuple[Signature, ...]  # that some SoC runs on the AI Core
    scope: Scope
    inputs: Mapping[str, Argument]
    outputs: Mapping[str, Argument]
    types: tuple[TypeParameter, ...]

    @property
    def all(self) -> list[Argument]:
        return [*self.inputs.values(), *self.outputs.values()]

    @property
    def has_block_copies(self) -> bool:
        engines = self.operator.support
        return any(not FAMILIES[soc].has_copy_pad and "aicore" in engines[soc].values() for soc in engines)

    @property
    def nearest(self) -> str:
        """How the kernel spells rounding to nearest."""
        return "ROUND_NEAREST" if self.has_block_copies else "RoundMode::CAST_RINT"

    def key(self, signature: Signature) -> Key:
        return tuple(parameter.dtype_in(signature) for parameter in self.types)

    def of(self, buffer: Buffer) -> Argument | None:
        """A temporary is none, and nor is a counter."""
        match buffer.role:
            case Role.INPUT:
                return self.inputs[buffer.name]
            case Role.OUTPUT:
                return self.outputs[buffer.name]
            case Role.TEMPORARY | Role.HELD | Role.COUNTER:
                return None
            case _:
                assert_never(buffer.role)

    def parameter_of(self, argument: Argument) -> TypeParameter | None:
        return next((each for each in self.types if each.variable == argument.tensor.dtype), None)


def arguments_of(operator: Operator) -> Arguments:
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
        # A scalar arrives widened, so it tells less than any tensor, or than an attr.
        if any(attr.of == variable for attr in spec.attrs.values()):
            typed = [each for each in typed if not each.tensor.scalar]
        source = min(typed, key=lambda each: (each.tensor.scalar, each.may_be_absent), default=None)
        is_plain = re.fullmatch("[A-HJ-Z][0-9]?", variable)
        name = variable if is_plain else f"{upper_camel_case(variable)}Type{len(types)}"
        types.append(TypeParameter(variable, name, source))
    return Arguments(operator, names_of(spec), operator.signatures_on("aicore"), scope, inputs, outputs, tuple(types))
