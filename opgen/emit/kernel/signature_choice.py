"""Signatures that share a binary. CANN builds and chooses binaries by the dtypes of the required tensors alone.

Where only an optional input or an attr tells a dtype, tiling finds the signature, and the entry runs its kernel.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host.inference import input_getter, output_description
from opgen.emit.host.spelling import ge_dtype
from opgen.emit.kernel.architectures import in_kernel, in_tiling
from opgen.emit.kernel.arguments import Argument, Arguments, TypeParameter
from opgen.emit.kernel.dispatch import Key
from opgen.emit.kernel.literals import element_type
from opgen.hardware.socs import FAMILIES
from opgen.schedule.tiling_data import Member
from opgen.spec.signatures import Signature

SIGNATURE = Member("signature", DType.UINT32, "its row in tiling's table")


@dataclass(frozen=True)
class Column:
    """A tensor or a dtype attr that tells a type variable."""

    name: str
    code: str  # its dtype, in tiling
    variable: str
    tensor: Argument | None

    def dtype_in(self, signature: Signature) -> DType:
        return signature.dtype_of(self.tensor.tensor) if self.tensor else signature[self.variable]


@dataclass(frozen=True)
class Row:
    dtypes: list[str]  # for each column
    types: list[str]  # for each parameter of the kernel's template
    in_tiling: str  # the test for the SoCs that have it, unless all do
    in_kernel: str


@dataclass(frozen=True)
class SignatureChoice:
    table: str
    columns: list[Column]
    rows: list[Row]
    parameters: tuple[TypeParameter, ...]

    def dtype_of(self, parameter: TypeParameter) -> str:
        """In the tiling function."""
        sources = [(column.variable, column.tensor) for column in self.columns]
        return f"{self.table}[signature][{sources.index((parameter.variable, parameter.source))}]"


def signature_choice(arguments: Arguments, parameters: tuple[TypeParameter, ...]) -> SignatureChoice | None:
    """None unless one of a kernel's parameters is a type that only optional inputs or attrs tell."""
    if all(parameter.macro for parameter in parameters):
        return None
    operator = arguments.operator
    columns = [column for parameter in arguments.types for column in _columns(arguments, parameter)]
    # In the spec's order, since aclnn too takes the first signature that fits.
    archs: dict[Key, set[int]] = {}
    types: dict[Key, list[str]] = {}
    for signature in operator.signatures_on("aicore"):
        key = tuple(column.dtype_in(signature) for column in columns)
        types.setdefault(key, [element_type(parameter.dtype_in(signature), "opgen::") for parameter in parameters])
        socs = (soc for soc, served in operator.support.items() if served.get(signature) == "aicore")
        archs.setdefault(key, set()).update(FAMILIES[soc].arch for soc in socs)
    every = set().union(*archs.values())

    def test(condition: Callable[[set[int]], str], key: Key) -> str:
        return "" if archs[key] == every else condition(archs[key])

    rows = [Row(list(map(ge_dtype, key)), types[key], test(in_tiling, key), test(in_kernel, key)) for key in types]
    return SignatureChoice(f"k{arguments.names.op_type}Signatures", columns, rows, parameters)


def _columns(arguments: Arguments, parameter: TypeParameter) -> Iterator[Column]:
    """A source that is always there speaks for all else of its variable."""
    spec, variable = arguments.operator.spec, parameter.variable
    for each in arguments.all:
        if each.tensor.dtype == variable and (each == parameter.source or not parameter.macro):
            desc = output_description(spec, each.name) if each.is_output else input_getter(spec, each.name, "Desc")
            yield Column(each.variable, f"ofTensor({desc})", variable, each)
    for index, (name, attr) in enumerate(spec.attrs.items()):
        if attr.of == variable and not parameter.macro:
            yield Column(arguments.names[name], f"ofAttr({index})", variable, None)
