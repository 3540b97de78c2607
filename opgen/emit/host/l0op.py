"""The l0op: it allocates the outputs and queues the kernel, on the AI Core or the AI CPU."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host import dtype_checks, rules
from opgen.emit.host.dtype_checks import Deduction
from opgen.emit.host.list_rules import Bundling, bundling
from opgen.emit.host.members import Members, dtype_source, layouts_attr, presence_attr
from opgen.emit.host.spelling import ATTRS, POINTER_ATTRS, Parameter, ge_dtype, handle_type, soc_bit
from opgen.emit.host_expression import host_code, includes
from opgen.emit.names import Names, Scope, names_of
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.operator import Operator
from opgen.hardware.socs import FAMILIES
from opgen.spec.arguments import GROUP, HCCL_CONTEXT
from opgen.spec.cann_names import attr_names
from opgen.spec.model import Spec

_TENSOR, _LIST = "const aclTensor*", "const aclTensorList*"
_FORMATS = {"float": "%g", "int": "%ld", "bool": "%d", "str": "'%s'"}
_DERIVED = {
    "float": "static_cast<float>({})",
    "ints": "opapi::ToArray({}, executor)",
    "floats": "opapi::ToArray({}, executor)",
}


@dataclass(frozen=True)
class Row:
    dtypes: Sequence[str]
    socs: str
    aicore_socs: str


@dataclass(frozen=True)
class Output:
    type: str
    variable: str
    shape: str
    dtype: str
    updates: str  # the input whose memory it is, if any
    is_optional: bool  # that input may be absent

    @property
    def is_list(self) -> bool:
        return self.type == _LIST


@dataclass(frozen=True)
class Derived:
    parameter: Parameter
    code: str
    is_allocated: bool


@dataclass(frozen=True)
class Resolution:
    """The function that fills the call from aclTensors, and logs why it is refused."""

    parameters: Sequence[Parameter]
    optional_shapes: Sequence[tuple[str, str, str]]  # the parameter, its presence member and its shape member
    assignments: Mapping[str, str]
    log_format: str
    log_arguments: Sequence[str]


@dataclass(frozen=True)
class L0opView:
    names: Names
    guard: str
    includes: Sequence[str]
    variables: Sequence[Deduction]
    rows: Sequence[Row]
    has_aicore: bool
    has_aicpu: bool
    fallback: str
    fallback_text: str
    narrow_socs: str  # those whose AI Core kernel cannot broadcast
    broadcasts: str
    resolution: Resolution
    inputs: Sequence[Parameter]
    parameters: Sequence[Parameter]
    dtype_arguments: Sequence[str]
    assignments: Mapping[str, str]
    derived: Sequence[Derived]
    attrs: Mapping[str, Parameter]  # as the kernels get them, by their names in the OpDef
    outputs: Sequence[Output]
    input_lists: Mapping[str, str]  # each with the dtype that its members must have
    bundling: Bundling | None
    ranks: Sequence[int]
    spec: Spec
    spans: Mapping[str, str]  # for each input that may be strided, the variable with what the kernel is given

    @property
    def output_lists(self) -> list[str]:
        return [output.variable for output in self.outputs if output.is_list]

    @property
    def has_lists(self) -> bool:
        return bool(self.input_lists or self.output_lists)

    @property
    def dispatches(self) -> bool:
        return self.has_aicore and self.has_aicpu

    @property
    def result_type(self) -> str:
        if len(self.outputs) == 1:
            return self.outputs[0].type
        types = ", ".join(output.type for output in self.outputs)
        return f"std::tuple<{types}>" if self.output_lists else f"std::array<{_TENSOR}, {len(self.outputs)}>"

    @property
    def failure(self) -> str:
        return "nullptr" if len(self.outputs) == 1 else "{}"

    @property
    def launch_parameters(self) -> list[Parameter]:
        fresh = [output for output in self.outputs if output.variable != output.updates]
        return [*self.inputs, *self.attrs.values(), *(Parameter(output.type, output.variable) for output in fresh)]

    @property
    def launch_arguments(self) -> list[str]:
        return [self.spans.get(parameter.name, parameter.name) for parameter in self.launch_parameters]

    @property
    def bundles(self) -> dict[str, str]:
        """For each input list, the variable with its bundles. An updated list is still written member by member."""
        scope = Scope(parameter.name for parameter in self.launch_parameters)
        return {name: scope.new(f"{name}_bundles") for name in self.input_lists}

    @property
    def task_attrs(self) -> dict[str, Derived]:
        """What a launch on the AI CPU has before the OpDef's attrs, by name."""
        spec, scope = self.spec, Scope(parameter.name for parameter in self.launch_parameters)
        if not self.has_aicpu or not (self.spans or _may_share_tasks(spec)):
            return {}
        key = f"opapi::TaskKey({', '.join(parameter.name for parameter in self.launch_parameters)})"
        found = {"opgen_task_key": Derived(Parameter("int64_t", scope.new("task_key")), key, False)}
        for name, tensor in spec.inputs.items():
            if tensor.optional:
                flag = Parameter("bool", scope.new(f"has_{name}"))
                found[presence_attr(name)] = Derived(flag, f"{self.names[name]} != nullptr", False)
        return found


def files(operator: Operator, members: Members) -> dict[str, str]:
    view = l0op_view(operator, members)
    return {
        f"op_api/{view.names.snake}.h": render_template("op_api/l0op.h", view),
        f"op_api/{view.names.snake}.cpp": render_template("op_api/l0op.cpp", view),
    }


def l0op_view(operator: Operator, members: Members) -> L0opView:
    spec, names, analysis = operator.spec, names_of(operator.spec), operator.analysis
    variables = dtype_checks.deductions(spec, names)
    fields = {deduction.variable: deduction.field for deduction in variables}
    dtype_arguments = [_dtype_argument(spec, names, variable) or field for variable, field in fields.items()]
    inputs = [Parameter(f"const {handle_type(tensor)}*", names[name]) for name, tensor in spec.inputs.items()]
    attrs = {name: Parameter(ATTRS[attr.type].l0op, names[name]) for name, attr in spec.attrs.items()}
    leaves = members.variables("call.")
    derived = [
        Derived(attrs[name], _DERIVED.get(kind, "{}").format(host_code(value, leaves)), kind in ("ints", "floats"))
        for name, value in analysis.derived_attrs.items()
        for kind in [spec.attrs[name].type]
    ]
    outputs = _outputs(members, names, fields)
    scope = names.scope(*fields.values(), *(output.variable for output in outputs))
    spans = {names[name]: scope.new(f"{name}_span") for name in analysis.strided}
    added = {HCCL_CONTEXT: Parameter("int64_t", names[HCCL_CONTEXT])} if spec.ranks else {}
    if spans:
        layouts = added[layouts_attr(spec)] = Parameter(ATTRS["ints"].l0op, scope.new("layouts"))
        derived.append(Derived(layouts, f"opapi::Layouts({{{', '.join(spans)}}}, executor)", is_allocated=True))
    has_aicore = bool(operator.signatures_on("aicore"))
    fallback = analysis.fallback if has_aicore else None
    stays = host_code(host.negation(fallback.value), leaves) if fallback else ""
    narrow = [soc for soc in operator.support if has_aicore and not members.lists and not FAMILIES[soc].has_copy_pad]
    broadcasts = rules.broadcasts(operator, members) if narrow else host.FALSE
    broadcast_test = host_code(broadcasts, leaves) if broadcasts is not host.FALSE else ""
    return L0opView(
        names=names,
        guard=names.guard(f"op_api/{names.snake}.h"),
        includes=includes([stays, broadcast_test, *(each.code for each in derived)], "../op_host/"),
        variables=variables,
        rows=_rows(operator),
        has_aicore=has_aicore,
        has_aicpu=bool(operator.signatures_on("aicpu")),
        fallback=stays,
        fallback_text=fallback.text if fallback else "",
        narrow_socs=_socs(narrow),
        broadcasts=broadcast_test,
        resolution=_resolution(members, names),
        inputs=inputs,
        parameters=[
            *inputs,
            *([Parameter("const char*", names[GROUP])] if spec.ranks else []),
            *(parameter for name, parameter in attrs.items() if name not in analysis.derived_attrs),
            *(Parameter("op::DataType", field) for field in fields.values() if field in dtype_arguments),
        ],
        dtype_arguments=dtype_arguments,
        assignments=assignments(members, names, fields),
        derived=derived,
        attrs={given: attrs[name] for name, given in attr_names(spec).items()} | added,
        outputs=outputs,
        input_lists={
            names[name]: dtype_checks.signature_dtype(spec.inputs[name], fields) for name in members.lists.inputs
        },
        bundling=bundling(operator),
        ranks=spec.ranks,
        spec=spec,
        spans=spans,
    )


def assignments(members: Members, names: Names, fields: Mapping[str, str]) -> dict[str, str]:
    """The members of the call that aclnn and the l0op each fill themselves, since a scalar is a tensor to only one."""
    scalars = [name for name in members.presence if name not in members.shapes]
    found = {members.presence[name]: f"{names[name]} != nullptr" for name in scalars}
    return found | {member: f"signature->{fields[variable]}" for variable, member in members.dtypes.items()}


def _dtype_argument(spec: Spec, names: Names, variable: str) -> str | None:
    """A type variable in terms of the l0op's tensors and attrs. Failing that, it is a parameter of its own."""
    for name, tensor in spec.inputs.items():
        if tensor.dtype == variable and not tensor.optional and not tensor.scalar:
            return dtype_checks.own_dtype(names[name], tensor)
    stating = (name for name, attr in spec.attrs.items() if attr.of == variable and attr.value is None)
    return next((dtype_checks.attr_dtype(names[name]) for name in stating), None)


def _may_share_tasks(spec: Spec) -> bool:
    """Whether two launches on the AI CPU can differ in what CANN's key for a task leaves out."""
    variables = (tensor.dtype for tensor in spec.outputs.values() if not isinstance(tensor.dtype, DType))
    return (
        any(tensor.optional for tensor in spec.inputs.values())
        or any(tensor.list for tensor in spec.outputs.values())
        or any(dtype_source(spec, variable)[0] == "output" for variable in variables)
        or any(attr.type in POINTER_ATTRS for attr in spec.attrs.values())
    )


def _socs(families: Sequence[str]) -> str:
    return " | ".join(map(soc_bit, families)) or "opapi::kNoSoc"


def _rows(operator: Operator) -> list[Row]:
    rows = []
    for signature in operator.analysis.formulas:
        engines = {soc: served[signature] for soc, served in operator.support.items() if signature in served}
        if engines:
            on_core = [soc for soc, engine in engines.items() if engine == "aicore"]
            rows.append(Row([ge_dtype(dtype) for _, dtype in signature.bindings], _socs(list(engines)), _socs(on_core)))
    return rows


def _resolution(members: Members, names: Names) -> Resolution:
    spec = members.spec
    parameters, optional_shapes, values, logged = [], [], {}, {}
    for name, member in members.input_shapes.items():
        parameters.append(Parameter(f"const {handle_type(spec.inputs[name])}*", names[name]))
        logged[f"{name} is %s"] = f"opapi::Describe({names[name]}).GetString()"
        if spec.inputs[name].optional:
            optional_shapes.append((names[name], members.presence[name], member))
        else:
            values[member] = f"opapi::ViewDims({names[name]})"
    for name, member in members.attrs.items():
        kind = spec.attrs[name].type
        parameters.append(Parameter(ATTRS[kind].l0op, names[name]))
        values[member] = names[name] if kind in _FORMATS else f"opapi::ToVector({names[name]})"
        if kind in _FORMATS:
            logged[f"{name} is {_FORMATS[kind]}"] = names[name]
    log_format = f"%s ({', '.join(logged)})." if logged else "%s."
    return Resolution(parameters, optional_shapes, values, log_format, list(logged.values()))


def _outputs(members: Members, names: Names, fields: Mapping[str, str]) -> list[Output]:
    spec, scope = members.spec, names.scope(*fields.values())
    outputs = []
    for name, tensor in spec.outputs.items():
        updates = names[name] if name in spec.inputs else ""
        is_optional = name in spec.inputs and spec.inputs[name].optional
        variable = scope.new(f"{name}_out") if is_optional else names[name]
        dtype = dtype_checks.signature_dtype(tensor, fields)
        outputs.append(
            Output(f"const {handle_type(tensor)}*", variable, members.shapes[name], dtype, updates, is_optional)
        )
    return outputs
