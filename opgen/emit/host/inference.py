"""Reading a call from a graph's context, and the shape and dtype inference that graph mode asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host import list_rules
from opgen.emit.host.members import Members, dtype_source
from opgen.emit.host.spelling import ATTRS, ge_dtype
from opgen.emit.names import Names, Scope, names_of
from opgen.emit.templating import render_template
from opgen.formula.operator import Operator
from opgen.spec.model import Spec


@dataclass(frozen=True)
class Read:
    """A pointer that the context gives, and the members that it fills."""

    variable: str
    source: str
    is_required: bool
    assignments: Mapping[str, str]


@dataclass(frozen=True)
class ContextView:
    names: Names
    guard: str
    reads_attrs: bool
    reads: Sequence[Read]
    lists: Mapping[str, int]  # the member for each input list, and its position
    layouts: Mapping[str, str]  # the members for the shape and the strides of each input that may be strided
    layouts_position: int  # among the attrs


@dataclass(frozen=True)
class OutputShape:
    index: str
    code: str
    is_list: bool


@dataclass(frozen=True)
class OutputDtype:
    cases: Sequence[tuple[str, str]]  # a condition, and the dtype if it is the first to hold
    otherwise: str


@dataclass(frozen=True)
class InferenceView:
    names: Names
    input_shapes: Sequence[str]
    output_shapes: Sequence[OutputShape]
    output_members: str  # the length of the output lists, if there are any
    makes_lists: bool
    dtype_attrs: Mapping[str, int]  # the variable for each that the outputs' dtypes need, and its position
    output_dtypes: Sequence[OutputDtype]


def files(operator: Operator, members: Members) -> dict[str, str]:
    spec, names = operator.spec, names_of(operator.spec)
    context_path = f"op_host/{names.snake}_context.h"
    reads = _reads(members, names)
    reads_attrs = any(read.source.startswith("attrs->") for read in reads)
    dtype_attrs: dict[str, int] = {}
    output_dtypes = [_output_dtype(operator, index, dtype_attrs) for index in range(len(spec.outputs))]
    view = InferenceView(
        names,
        list(members.input_shapes.values()),
        [
            OutputShape(
                list_rules.flat_index(spec.outputs, name, "members"), _launched_shape(members, name), tensor.list
            )
            for name, tensor in spec.outputs.items()
        ],
        list_rules.output_members(spec.outputs) if members.lists.outputs else "",
        members.makes_lists,
        dtype_attrs,
        output_dtypes,
    )
    lists = {members.shapes[name]: list(spec.inputs).index(name) for name in members.lists.inputs}
    position = len(spec.attrs) + bool(spec.ranks)
    context = ContextView(names, names.guard(context_path), reads_attrs, reads, lists, members.layouts, position)
    return {
        context_path: render_template("op_host/context.h", context),
        f"op_host/{names.snake}_infershape.cpp": render_template("op_host/infershape.cpp", view),
    }


def _launched_shape(members: Members, name: str) -> str:
    shape = f"call.{members.shapes[name]}"
    return f"opcall::LaunchedShape({shape}, call.{members.strides[name]})" if name in members.strides else shape


def input_getter(spec: Spec, name: str, what: str) -> str:
    """By its position in the OpDef, which an absent input before it does not change."""
    if spec.inputs[name].list:
        return f"context->GetDynamicInput{what}({list(spec.inputs).index(name)}, 0)"
    kind = "Optional" if spec.inputs[name].optional else "Required"
    return f"context->Get{kind}Input{what}({list(spec.inputs).index(name)})"


def output_description(spec: Spec, name: str) -> str:
    return (
        f"context->GetOutputDesc({list_rules.flat_index(spec.outputs, name, list_rules.output_members(spec.outputs))})"
    )


def _reads(members: Members, names: Names) -> list[Read]:
    spec, scope = members.spec, names.scope()
    reads = []
    for name, tensor in spec.inputs.items():
        assignments = {members.presence[name]: "true"} if tensor.optional else {}
        if not tensor.scalar and not tensor.list:
            assignments[members.shapes[name]] = f"DimsOf(*{names[name]})"
        if assignments:
            reads.append(Read(names[name], input_getter(spec, name, "Shape"), not tensor.optional, assignments))
    getters = {name: f"attrs->{ATTRS[attr.type].getter}({at})" for at, (name, attr) in enumerate(spec.attrs.items())}
    for name, member in members.attrs.items():
        variable = names[name]
        items = f"{{{variable}->GetData(), {variable}->GetData() + {variable}->GetSize()}}"
        value = {"str": variable, "ints": items, "floats": items}.get(spec.attrs[name].type, f"*{variable}")
        reads.append(Read(variable, getters[name], True, {member: value}))
    for type_variable, (kind, name) in members.dtype_sources.items():
        member = members.dtypes[type_variable]
        if kind == "attr":
            reads.append(Read(names[name], getters[name], True, {member: f"static_cast<int32_t>(*{names[name]})"}))
        else:
            reads.append(_description(spec, scope, name, member))
    return reads


def _description(spec: Spec, scope: Scope, name: str, member: str) -> Read:
    variable = scope.new(f"{name}_desc")
    assignments = {member: f"{variable}->GetDataType()"}
    if name in spec.inputs:
        return Read(variable, input_getter(spec, name, "Desc"), not spec.inputs[name].optional, assignments)
    return Read(variable, output_description(spec, name), True, assignments)


def _output_dtype(operator: Operator, index: int, dtype_attrs: dict[str, int]) -> OutputDtype:
    spec = operator.spec
    output = list(spec.outputs.values())[index]
    if isinstance(output.dtype, DType):
        return OutputDtype((), ge_dtype(output.dtype))

    def from_attr(name: str) -> str:
        variable = names_of(spec)[name]
        dtype_attrs[variable] = list(spec.attrs).index(name)
        return f"static_cast<ge::DataType>(*{variable})"

    kind, name = dtype_source(spec, output.dtype)
    if kind != "output":
        return OutputDtype((), from_attr(name) if kind == "attr" else input_getter(spec, name, "DataType"))

    # Nothing states it, so it is that of the first signature that fits.
    cases: dict[str, str] = {}
    for signature in operator.analysis.formulas:
        tests = [f"{from_attr(name)} == {ge_dtype(signature[attr.of])}" for name, attr in spec.attrs.items() if attr.of]
        for name, tensor in spec.inputs.items():
            given = input_getter(spec, name, "DataType")
            test = f"{given} == {ge_dtype(signature.dtype_of(tensor))}"
            if not isinstance(tensor.dtype, DType):
                tests.append(f"({test} || {given} == ge::DT_UNDEFINED)" if tensor.optional else test)
        cases.setdefault(" && ".join(tests), ge_dtype(signature[output.dtype]))
    *earlier, (_, last) = cases.items()
    if all(dtype == last for _, dtype in earlier):
        return OutputDtype((), last)
    return OutputDtype(earlier, last)
