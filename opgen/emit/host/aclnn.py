"""The two-phase C API: its checks, and the steps that it queues around the l0op."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host import dtype_checks
from opgen.emit.host.aliases import Aliases, ListOverlap, aliases_of, list_overlaps
from opgen.emit.host.dtype_checks import DtypeCheck
from opgen.emit.host.l0op import L0opView, l0op_view
from opgen.emit.host.members import Members
from opgen.emit.host.prototypes import CParameter, Function, c_functions
from opgen.emit.host.spelling import ge_dtype, handle_type
from opgen.emit.names import Names, Scope
from opgen.emit.templating import render_template
from opgen.formula.operator import Operator
from opgen.spec.model import Spec, Tensor


@dataclass(frozen=True)
class Step:
    """One intermediate tensor. Without a `source` it is always needed."""

    variable: str
    code: str
    source: str = ""  # the optional argument without which it is null
    type: str = "aclTensor"


@dataclass(frozen=True)
class Store:
    output: str
    is_optional: bool
    steps: Sequence[Step]


@dataclass(frozen=True)
class AclnnView:
    names: Names
    guard: str
    summary: str
    promotes: bool
    includes_promotion: bool
    l0op: L0opView
    function: Function
    inplace: Function | None
    inplace_arguments: Sequence[str]
    dtype_parameters: Sequence[CParameter]
    dtype_checks: Sequence[DtypeCheck]
    attr_checks: Mapping[str, str]
    scalar_dtypes: Mapping[str, str]  # the dtype that must hold each aclScalar
    assignments: Mapping[str, str]
    resolve_arguments: Sequence[str]
    output_shapes: Sequence[tuple[str, str]]  # an output, and the member with its shape
    sized_shapes: Sequence[str]  # the call has nothing to do if all of these are empty
    list_overlaps: Sequence[ListOverlap]
    aliases: Aliases
    sharing: str  # the variable that tells the executor cache how the tensors share memory
    loads: Sequence[Step]
    l0op_arguments: Sequence[str]
    results: Sequence[str]
    stores: Sequence[Store]

    @property
    def strings(self) -> list[CParameter]:
        return [parameter for parameter in self.function.parameters if parameter.type == "const char*"]

    @property
    def floats(self) -> list[CParameter]:
        return [parameter for parameter in self.function.parameters if parameter.type == "double"]

    @property
    def required(self) -> list[CParameter]:
        pointers = (each for each in self.function.parameters if each.is_pointer and not each.is_list)
        return [parameter for parameter in pointers if not parameter.is_optional and parameter not in self.strings]

    @property
    def lists(self) -> list[CParameter]:
        return [parameter for parameter in self.function.parameters if parameter.is_list]

    @property
    def tensors(self) -> list[CParameter]:
        return [parameter for parameter in self.function.parameters if parameter.is_tensor]

    @property
    def read(self) -> list[CParameter]:
        return [parameter for parameter in self.function.parameters if parameter.direction != "out"]

    @property
    def written(self) -> list[CParameter]:
        return [parameter for parameter in self.function.parameters if parameter.direction != "in"]

    @property
    def only_read(self) -> list[CParameter]:
        return [parameter for parameter in self.tensors if parameter.direction == "in"]


def files(operator: Operator, members: Members) -> dict[str, str]:
    view = _view(operator, members, l0op_view(operator, members))
    return {
        f"op_api/aclnn_{view.names.snake}.h": render_template("op_api/aclnn.h", view),
        f"op_api/aclnn_{view.names.snake}.cpp": render_template("op_api/aclnn.cpp", view),
    }


def _view(operator: Operator, members: Members, l0op: L0opView) -> AclnnView:
    spec, names = operator.spec, l0op.names
    function, *inplace = c_functions(spec)
    fields = {deduction.variable: deduction.field for deduction in l0op.variables}
    scope = names.scope(*fields.values())

    strided = {name: _unless_shared(function, name) for name in operator.analysis.strided}
    loads = {name: _load(spec, names, name, fields, scope, strided.get(name)) for name in spec.inputs}
    attrs = {names[name]: _narrowed(names[name], attr.type) for name, attr in spec.attrs.items()}
    passed = {names[name]: steps[-1].variable for name, steps in loads.items()} | attrs
    passed |= {field: f"signature->{field}" for field in fields.values()}
    item = "std::get<{}>(results)" if members.lists.outputs else "results[{}]"
    results = [scope.new("result")] if len(spec.outputs) == 1 else list(map(item.format, range(len(spec.outputs))))

    checks = list(dtype_checks.tensor_checks(spec, names, list(l0op.variables)))
    attr_checks = dtype_checks.attr_checks(spec, names, list(l0op.variables))
    deducing = " ".join(deduction.code for deduction in l0op.variables)
    mentioned = {*(check.name for check in checks), *attr_checks, *_identifiers(deducing)}
    asked = {name: member for name, member in members.presence.items() if name not in spec.inputs}
    first_input, first_output = next(iter(spec.inputs), ""), next(iter(spec.outputs))
    return AclnnView(
        names=names,
        guard=names.guard(f"op_api/aclnn_{names.snake}.h"),
        summary=spec.summary,
        promotes=bool(spec.aclnn.promote),
        includes_promotion=bool(spec.aclnn.promote) or any(tensor.scalar for tensor in spec.inputs.values()),
        l0op=l0op,
        function=function,
        inplace=inplace[0] if inplace else None,
        inplace_arguments=[
            names[first_input] if each.spec_name == first_output else each.name
            for each in function.parameters
            if inplace
        ],
        dtype_parameters=[parameter for parameter in function.parameters if parameter.name in mentioned],
        dtype_checks=checks,
        attr_checks=attr_checks,
        scalar_dtypes={
            names[name]: dtype_checks.signature_dtype(tensor, fields)
            for name, tensor in spec.inputs.items()
            if tensor.scalar
        },
        assignments={**l0op.assignments, **{member: f"{names[name]} != nullptr" for name, member in asked.items()}},
        resolve_arguments=[attrs.get(each.name, each.name) for each in l0op.resolution.parameters],
        output_shapes=[(names[name], members.shapes[name]) for name in spec.outputs if name not in spec.inputs],
        sized_shapes=[members.shapes[name] for name in spec.outputs],
        list_overlaps=list_overlaps(operator, members, function),
        aliases=aliases_of(operator, members, function, scope),
        sharing=scope.new("sharing"),
        loads=[step for steps in loads.values() for step in steps],
        l0op_arguments=[passed.get(parameter.name, parameter.name) for parameter in l0op.parameters],
        results=results,
        stores=[_store(spec, names, name, value, scope) for name, value in zip(spec.outputs, results, strict=True)],
    )


def _identifiers(code: str) -> list[str]:
    return re.findall(r"\w+", code)


def _narrowed(parameter: str, attr_type: str) -> str:
    """CANN stores a float attr as a float, so the checks must see it so too."""
    return f"static_cast<float>({parameter})" if attr_type == "float" else parameter


def _unless_shared(function: Function, name: str) -> str:
    """The code for an input that may stay strided. It must be apart from any tensor if one of the two is written."""
    own = next(each for each in function.parameters if each.spec_name == name)
    tensors = [each for each in function.parameters if each.is_tensor and each is not own]
    is_written = own.direction != "in"
    others = [each.name for each in tensors if is_written or each.direction != "in"]
    arguments = [own.name, f"/* isWritten */ {str(is_written).lower()}", "uniqueExecutor.get()", *others]
    return f"opapi::StridedOrContiguous({', '.join(arguments)})"


def _load(
    spec: Spec, names: Names, name: str, fields: Mapping[str, str], scope: Scope, strided: str | None
) -> list[Step]:
    """Brings an input into the form that the kernels take: mostly contiguous, and of the signature's dtype."""
    tensor, parameter = spec.inputs[name], names[name]
    source = parameter if tensor.optional else ""
    dtype = dtype_checks.signature_dtype(tensor, fields)
    if tensor.scalar:
        wide = ge_dtype(tensor.dtype.widened) if isinstance(tensor.dtype, DType) else f"opapi::Widened({dtype})"
        return [Step(scope.new(f"{name}_tensor"), f"uniqueExecutor->ConvertToTensor({parameter}, {wide})", source)]
    if strided and not dtype_checks.is_promoted(spec, tensor):
        return [Step(scope.new(f"{name}_operand"), strided, source)]
    steps = [_step(tensor, scope.new(f"{name}_contiguous"), "Contiguous", [parameter], source)]
    if dtype_checks.is_promoted(spec, tensor):
        steps.append(_step(tensor, scope.new(f"{name}_cast"), "Cast", [steps[0].variable, dtype], source))
    return steps


def _step(tensor: Tensor, variable: str, function: str, arguments: Sequence[str], source: str = "") -> Step:
    """One of CANN's l0ops, or what our headers put around it."""
    space = "opapi" if tensor.list or function == "CopyBack" else "l0op"
    code = f"{space}::{function}({', '.join(arguments)}, uniqueExecutor.get())"
    return Step(variable, code, source, handle_type(tensor))


def _store(spec: Spec, names: Names, name: str, value: str, scope: Scope) -> Store:
    parameter, tensor, steps = names[name], spec.outputs[name], []
    if spec.aclnn.promote:
        like = parameter if tensor.list else f"{parameter}->GetDataType()"
        steps.append(_step(tensor, scope.new(f"{name}_converted"), "Cast", [value, like]))
        value = steps[-1].variable
    copy = "CopyBack" if name in spec.inputs and not tensor.list else "ViewCopy"
    steps.append(_step(tensor, scope.new(f"{name}_copied"), copy, [value, parameter]))
    return Store(parameter, spec.inputs.get(name, spec.outputs[name]).optional, steps)
