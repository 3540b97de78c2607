"""How an AI CPU kernel reads a call from its `CpuKernelContext`."""

from collections.abc import Iterator
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.aicpu.statements import Definition
from opgen.emit.escaping import cpp_string
from opgen.emit.host.members import members_of, presence_attr
from opgen.emit.names import Scope
from opgen.formula.operator import Operator
from opgen.spec.cann_names import attr_names
from opgen.spec.model import Spec
from opgen.spec.signatures import Signature

_GETTERS = {
    "float": "GetFloat",
    "int": "GetInt",
    "bool": "GetBool",
    "str": "GetString",
    "ints": "GetListInt",
    "floats": "GetListFloat",
}


@dataclass(frozen=True)
class Field:
    """An assignment to a member of the call."""

    member: str
    code: str
    condition: str = ""
    holder: Definition | None = None  # a variable that `code` refers to


@dataclass(frozen=True)
class Selector:
    """A tensor or attr whose dtype chooses among the signatures."""

    name: str
    dtype: str
    presence: str = ""


def required(operator: Operator) -> list[str]:
    """The pointers that must not be null."""
    spec = operator.spec
    read = members_of(operator).attrs
    return [
        *(_input(spec, name) for name, tensor in spec.inputs.items() if not tensor.optional),
        *(_output(spec, name) for name in spec.outputs),
        *(_attr(spec, name) for name, attr in spec.attrs.items() if name in read or attr.of),
    ]


def fields(operator: Operator) -> Iterator[Field]:
    spec, members, scope = operator.spec, members_of(operator), Scope()
    for name in spec.inputs:
        condition = ""
        if name in members.presence:
            yield Field(members.presence[name], _is_present(spec, name))
            condition = f"call.{members.presence[name]}"
        if name in members.lists:
            yield Field(members.shapes[name], f"ctx.InputShapes({list(spec.inputs).index(name)})")
        elif name in members.shapes:
            yield Field(members.shapes[name], f"{_input(spec, name)}->GetTensorShape()->GetDimSizes()", condition)
    # The l0op allocates every output, even one that the caller did not ask for.
    yield from (Field(member, "true") for name, member in members.presence.items() if name not in spec.inputs)
    for name, member in members.attrs.items():
        kind = spec.attrs[name].type
        code = f"{_attr(spec, name)}->{_GETTERS[kind]}()"
        if kind == "str":
            holder = Definition(scope.new(f"{name}_text"), code)
            yield Field(member, f"{holder.name}.c_str()", holder=holder)
        elif kind == "floats":
            holder = Definition(scope.new(f"{name}_list"), code)
            yield Field(member, f"std::vector<double>({holder.name}.begin(), {holder.name}.end())", holder=holder)
        else:
            yield Field(member, code)
    for variable, member in members.dtypes.items():
        role, name = members.dtype_sources[variable]
        source = _selector(spec, role, name)
        yield Field(member, source.dtype, source.presence)


def selectors(spec: Spec) -> list[Selector]:
    return [
        *(_selector(spec, "input", name) for name in spec.inputs),
        *(_selector(spec, "output", name) for name in spec.outputs),
        *(_selector(spec, "attr", name) for name, attr in spec.attrs.items() if attr.of),
    ]


def selected_by(spec: Spec, signature: Signature) -> tuple[DType, ...]:
    """The dtype of each of the selectors."""
    tensors = (signature.dtype_of(tensor) for tensor in (*spec.inputs.values(), *spec.outputs.values()))
    return (*tensors, *(signature[attr.of] for attr in spec.attrs.values() if attr.of))


def _selector(spec: Spec, role: str, name: str) -> Selector:
    if role == "attr":
        return Selector(name, f"{_attr(spec, name)}->GetInt()")
    tensor = _input(spec, name) if role == "input" else _output(spec, name)
    optional = role == "input" and spec.inputs[name].optional
    return Selector(name, f"{tensor}->GetDataType()", _is_present(spec, name) if optional else "")


def _is_present(spec: Spec, name: str) -> str:
    return f"IsPresent({_input(spec, name)}, ctx.GetAttr({cpp_string(presence_attr(name))}))"


def _input(spec: Spec, name: str) -> str:
    return f"ctx.Input({list(spec.inputs).index(name)})"


def _output(spec: Spec, name: str) -> str:
    return f"ctx.Output({list(spec.outputs).index(name)})"


def _attr(spec: Spec, name: str) -> str:
    return f"ctx.GetAttr({cpp_string(attr_names(spec)[name])})"
