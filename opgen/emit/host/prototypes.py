"""The parameters of an operator's C functions."""

from collections.abc import Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host.spelling import ATTRS, POINTER_ATTRS, Parameter, handle_type
from opgen.emit.names import Names, names_of
from opgen.spec.arguments import Argument, aclnn_functions
from opgen.spec.model import AttrValue, Spec, Tensor

_DIRECTIONS = {"input": "in", "group": "in", "attr": "in", "output": "out", "ref": "in,out"}


@dataclass(frozen=True)
class CParameter(Parameter):
    spec_name: str
    direction: str
    doc: str
    is_tensor: bool
    is_optional: bool
    is_pointer: bool

    @property
    def is_list(self) -> bool:
        return "aclTensorList" in self.type


@dataclass(frozen=True)
class Function:
    name: str
    parameters: Sequence[CParameter]


def c_functions(spec: Spec) -> list[Function]:
    """The ordinary one, and then the in-place one if there is one."""
    names = names_of(spec)
    return [
        Function(function.name, [_parameter(spec, names, argument) for argument in function.arguments])
        for function in aclnn_functions(spec)
    ]


def _parameter(spec: Spec, names: Names, argument: Argument) -> CParameter:
    name, direction = argument.name, _DIRECTIONS[argument.role]
    if argument.role == "group":
        doc = f"From HcclGetCommName, for {' or '.join(map(str, spec.ranks))} ranks. Each makes the same call."
        return CParameter("const char*", names[name], name, direction, doc, False, False, True)
    if argument.role == "attr":
        attr = spec.attrs[name]
        facts = [f"One of: {', '.join(attr.choices)}."] if attr.choices else []
        facts += [f"The aclDataType of {attr.of}."] if attr.of else []
        facts += [f"The usual value is {attr_text(attr.default)}."] if attr.default is not None else []
        doc = " ".join([attr.doc, *facts]).strip() or "Required."
        is_pointer = attr.type in POINTER_ATTRS
        return CParameter(ATTRS[attr.type].aclnn, names[name], name, direction, doc, False, False, is_pointer)
    tensor = spec.outputs[name] if argument.role == "output" else spec.inputs[name]
    c_type = "const aclScalar*" if tensor.scalar else "const " * (direction == "in") + f"{handle_type(tensor)}*"
    return CParameter(
        c_type, names[name], name, direction, _doc(spec, tensor), not tensor.scalar, tensor.optional, True
    )


def attr_text(value: AttrValue) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(list(value) if isinstance(value, tuple) else value)


def _doc(spec: Spec, tensor: Tensor) -> str:
    if isinstance(tensor.dtype, DType):
        dtype = str(tensor.dtype)
    else:
        dtype = f"{tensor.dtype} ({', '.join(spec.dtypes[tensor.dtype].choices)})"
    shape = f"[{', '.join(tensor.shape)}]" if isinstance(tensor.shape, tuple) else tensor.shape
    noun = "scalar" if tensor.scalar else "list of tensors" if tensor.list else "tensor"
    kind = f"A {noun} of {dtype}{f', shaped {shape}' if shape else ''}."
    return " ".join(filter(None, [tensor.doc, kind, "May be null." if tensor.optional else ""]))
