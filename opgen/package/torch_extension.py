"""The PyTorch extension of a project: a C++ file for each operator, and the Python package that loads them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.escaping import cpp_string
from opgen.emit.host.call import CallView, symbolic_view
from opgen.emit.host.members import members_of
from opgen.emit.host_functions import literal
from opgen.emit.names import Names, names_of
from opgen.emit.templating import render_template
from opgen.formula.graph import Host
from opgen.package.members import Member
from opgen.spec.arguments import GROUP, AclnnFunction, Argument, aclnn_functions
from opgen.spec.model import Attr, Spec, Tensor

FOLDER = "torch_extension"
_SHARED = (
    "CMakeLists.txt",
    "arguments.h",
    "autograd.h",
    "device.h",
    "device_ascend.cpp",
    "device_sim.cpp",
    "launch.h",
    "shapes.h",
)
_SCALAR_TYPES = {
    DType.BOOL: "Bool",
    DType.INT8: "Char",
    DType.INT16: "Short",
    DType.INT32: "Int",
    DType.INT64: "Long",
    DType.UINT8: "Byte",
    DType.UINT16: "UInt16",
    DType.UINT32: "UInt32",
    DType.UINT64: "UInt64",
    DType.FLOAT16: "Half",
    DType.BFLOAT16: "BFloat16",
    DType.FLOAT32: "Float",
    DType.FLOAT64: "Double",
    DType.COMPLEX64: "ComplexFloat",
    DType.COMPLEX128: "ComplexDouble",
    DType.FLOAT8_E5M2: "Float8_e5m2",
    DType.FLOAT8_E4M3FN: "Float8_e4m3fn",
    DType.FLOAT8_E8M0: "Float8_e8m0fnu",
}
# In the schema, and in C++.
_ATTR_TYPES = {
    "float": ("float", "double"),
    "int": ("int", "int64_t"),
    "bool": ("bool", "bool"),
    "str": ("str", "c10::string_view"),
    "ints": ("int[]", "at::IntArrayRef"),
    "floats": ("float[]", "at::ArrayRef<double>"),
    "dtype": ("ScalarType", "at::ScalarType"),
}


@dataclass(frozen=True)
class _Parameter:
    name: str
    variable: str
    schema_type: str
    cpp_type: str
    default: str = ""
    is_attr: bool = False
    late_default: str = ""  # in C++, for what a schema cannot spell; the schema's is then None

    @property
    def declaration(self) -> str:
        return f"{f'std::optional<{self.cpp_type}>' if self.late_default else self.cpp_type} {self.variable}"

    @property
    def value(self) -> str:
        return f"{self.variable}.value_or({self.late_default})" if self.late_default else self.variable


@dataclass(frozen=True)
class _Output:
    variable: str
    type: str
    shape: str  # the member of the call
    dtype: str


@dataclass(frozen=True)
class _Variant:
    name: str
    schema: str
    aclnn: str
    arguments: list[str]
    updated: list[str]
    outputs: list[_Output]  # those that it allocates and returns


@dataclass(frozen=True)
class _OperatorView:
    namespace: str
    spec_name: str
    names: Names
    parameters: list[_Parameter]
    device_source: str
    is_factory: bool  # it takes no tensor, and so is told its device
    signatures: list[list[str]]
    deductions: dict[str, str]  # for each type variable, what the arguments say of it
    assignments: dict[str, str]  # to the members of the call
    symbolic: CallView | None
    variants: list[_Variant]


def extension_files(members: Sequence[Member], namespace: str) -> dict[str, str]:
    shared = {"namespace": namespace, "members": members, "scalar_types": _SCALAR_TYPES}
    files = {f"{FOLDER}/{name}": render_template(f"package/torch/{name}", shared) for name in _SHARED}
    files[f"{FOLDER}/python/{namespace}/__init__.py"] = render_template("package/torch/init.py", shared)
    files["pyproject.toml"] = render_template("package/torch/pyproject.toml", shared)
    for member in members:
        view = _operator_view(member, namespace)
        files[f"{FOLDER}/operators/{member.folder}.cpp"] = render_template("package/torch/operator.cpp", view)
    return files


def _operator_view(member: Member, namespace: str) -> _OperatorView:
    operator, spec = member.operator, member.operator.spec
    names, members, functions = names_of(spec), members_of(operator), aclnn_functions(spec)
    taken = {each.name: each for each in functions[0].arguments if each.role != "output"}
    order = [*spec.inputs, *[GROUP] * bool(spec.ranks), *spec.attrs]
    parameters = {name: _parameter(spec, names, taken[name]) for name in order if name in taken}
    if is_factory := all(tensor.scalar for tensor in spec.inputs.values()):
        key = "device" if "device" not in parameters else names.scope().new("output_device")
        parameters[key] = _Parameter(key, "given_device_", "Device?", "std::optional<at::Device>", "None", True)
    values = {name: parameter.value for name, parameter in parameters.items()}
    columns = {variable: f"dtypes_[{at}]" for at, variable in enumerate(spec.dtypes)}

    def output(name: str) -> _Output:
        tensor = spec.outputs[name]
        dtype = _scalar_type(tensor.dtype) if isinstance(tensor.dtype, DType) else columns[tensor.dtype]
        return _Output(
            names[name], "std::vector<at::Tensor>" if tensor.list else "at::Tensor", members.shapes[name], dtype
        )

    def variant(name: str, function: AclnnFunction) -> _Variant:
        returned = [name for name in spec.outputs if Argument(name, "output") in function.arguments]
        arguments = [values.get(each.name, names[each.name]) for each in function.arguments]
        schema = _schema(spec, name, function, list(parameters.values()), returned)
        updated = [names[each.name] for each in function.arguments if each.role == "ref"]
        return _Variant(name, schema, function.name, arguments, updated, list(map(output, returned)))

    assignments = {member: values[name] for name, member in (*members.input_shapes.items(), *members.attrs.items())}
    assignments |= {
        member: f"{values[name]}.has_value()" for name, member in members.presence.items() if name in values
    }
    assignments |= {member: columns[variable] for variable, member in members.dtypes.items()}
    tensors = [values[name] for name, tensor in spec.inputs.items() if not tensor.scalar]
    return _OperatorView(
        namespace,
        member.spec_name,
        names,
        list(parameters.values()),
        "given_device_" if is_factory else ", ".join(tensors),
        is_factory,
        [[_scalar_type(dtype) for _, dtype in signature.bindings] for signature in operator.analysis.formulas],
        {variable: _deduction(spec, variable, values) for variable in spec.dtypes},
        assignments,
        symbolic_view(operator, members),
        [variant(member.name + suffix, function) for suffix, function in zip(("", "_"), functions, strict=False)],
    )


def _scalar_type(dtype: DType) -> str:
    return f"at::ScalarType::{_SCALAR_TYPES[dtype]}"


def _parameter(spec: Spec, names: Names, argument: Argument) -> _Parameter:
    name = argument.name
    if argument.role == "group":
        return _Parameter(name, names[name], *_ATTR_TYPES["str"], is_attr=True)
    if argument.role == "attr":
        attr = spec.attrs[name]
        schema_type, cpp_type = _ATTR_TYPES[attr.type]
        if late := _late_default(attr):
            return _Parameter(name, names[name], f"{schema_type}?", cpp_type, "None", True, late)
        return _Parameter(name, names[name], schema_type, cpp_type, _default(attr.default), True)
    return _Parameter(name, names[name], *_tensor_types(spec.inputs[name]))


def _tensor_types(tensor: Tensor) -> tuple[str, str, str]:
    kind = "Scalar" if tensor.scalar else "Tensor"
    if tensor.list:
        return "Tensor[]", "at::TensorList", ""
    return (
        (f"{kind}?", f"const std::optional<at::{kind}>&", "None")
        if tensor.optional
        else (kind, f"const at::{kind}&", "")
    )


def _late_default(attr: Attr) -> str:
    if isinstance(attr.default, DType):
        return _scalar_type(attr.default)
    items = attr.default if isinstance(attr.default, tuple) else (attr.default,)
    if all(math.isfinite(item) for item in items if isinstance(item, float)):
        return ""
    listed = ", ".join(literal(item, Host.FLOAT).text for item in items)
    return f"std::vector<double>{{{listed}}}" if attr.type == "floats" else listed


def _default(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_default, value))}]"
    return "" if value is None else cpp_string(value).replace("\\?", "?") if isinstance(value, str) else repr(value)


def _schema(spec: Spec, name: str, function: AclnnFunction, parameters: list[_Parameter], returned: list[str]) -> str:
    """What is updated is not returned as well, since torch.compile takes no custom operator that returns an alias."""
    updated = [each.name for each in function.arguments if each.role == "ref"]
    results = ["Tensor[]" if spec.outputs[name].list else "Tensor" for name in returned]
    result = results[0] if len(results) == 1 else f"({', '.join(map(' '.join, zip(results, returned, strict=True)))})"
    return f"{name}({', '.join(_formals(parameters, updated))}) -> {result}"


def _formals(parameters: list[_Parameter], updated: list[str]) -> Iterator[str]:
    """Only a keyword may lack a default after one that has."""
    last_required = max((at for at, each in enumerate(parameters) if not (each.is_attr or each.default)), default=0)
    has_defaults = are_keywords = False
    for at, each in enumerate(parameters):
        default = each.default if at >= last_required else ""
        if not are_keywords and (each.schema_type == "Device?" or (has_defaults and not default)):
            are_keywords = True
            yield "*"
        has_defaults |= bool(default)
        type_ = re.sub("^Tensor", f"Tensor(a{at}!)", each.schema_type) if each.name in updated else each.schema_type
        yield f"{type_} {each.name}{f'={default}' if default else ''}"


def _deduction(spec: Spec, variable: str, values: dict[str, str]) -> str:
    """The C++ for a type variable's dtype. It is Undefined if no argument decides."""
    own = {name: tensor for name, tensor in spec.inputs.items() if tensor.dtype == variable}
    tensors = [values[name] for name, tensor in own.items() if not tensor.scalar]
    if spec.aclnn.promote and tensors:
        code = f"Promoted({', '.join(tensors)})"
        for name in (name for name, tensor in own.items() if tensor.scalar):
            code = f"WithScalar({code}, {values[name]})"
        return f"ToFloat({code})" if spec.aclnn.promote == "float" else code
    stated = [values[name] for name, attr in spec.attrs.items() if attr.of == variable and name in values]
    return f"FirstDtype({', '.join(tensors + stated)})"
