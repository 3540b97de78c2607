"""The files of `op_kernel_aicpu/`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit import host_expression
from opgen.emit.aicpu import context, hand_written
from opgen.emit.aicpu.plans import may_read_what_it_stored, plan_code
from opgen.emit.aicpu.types import Alias, BlankTypes, SharedTypes, Types, cpp_type, enumerator
from opgen.emit.host import list_rules
from opgen.emit.host.members import layouts_attr, members_of
from opgen.emit.names import identifiers, names_of
from opgen.emit.templating import render_template
from opgen.formula.lists import Lists
from opgen.formula.operator import Operator
from opgen.plan import general_plan, plans_of
from opgen.plan.model import Plan
from opgen.plan.sizes import Sizes
from opgen.spec.model import Tensor
from opgen.spec.signatures import Signature

_FOLDER = "op_kernel_aicpu"
_MOST_NAMED = 8  # signatures in a function's comment

# Each of the library's headers that only some kernels need, with names that it declares.
_HEADERS = {
    "aicpu_elementwise.h": ("Reader", "Writer", "OutputData"),
    "aicpu_reductions.h": ("Rows",),
    "aicpu_complex_reductions.h": ("ComplexMean", "ComplexProd", "ComplexMultiplication"),
    "aicpu_indexing.h": ("Counter", "IndirectReader", "IndirectWriter"),
    "aicpu_ordering.h": ("Scan", "Sorter"),
    "aicpu_groups.h": ("GroupReader",),
    "aicpu_operands.h": ("Operands",),
}

# As ops-math describes the AI CPU kernels of a custom package.
_OP_INFO = {
    "computeCost": "100",
    "engine": "DNN_VM_AICPU",
    "flagAsync": "False",
    "flagPartial": "False",
    "functionName": "RunCpuKernel",
    "kernelSo": "libmath_aicpu_kernels.so",
    "opKernelLib": "CUSTAICPUKernel",
    "userDefined": "True",
}


@dataclass(frozen=True)
class Function:
    name: str
    served: str
    parameters: list[str]
    aliases: list[Alias]
    body: str
    instances: Mapping[Signature, str]

    @property
    def reads_call(self) -> bool:
        return "call" in identifiers(self.body)


@dataclass(frozen=True)
class Variant:
    dtypes: list[str]
    function: str


@dataclass(frozen=True)
class KernelView:
    title: str
    headers: list[str]
    op_type: str
    op_type_constant: str
    class_name: str
    call_type: str
    functions: list[Function]
    selectors: list[context.Selector]
    variants: list[Variant]
    has_optional_inputs: bool
    required: list[str]
    fields: list[context.Field]
    list_flags: tuple[list[bool], ...]  # for the inputs and for the outputs, if the kernel has `Operands`
    bundling: list_rules.Bundling | None
    layouts: Mapping[str, str]  # see `Members`
    layouts_attr: str


def files(operator: Operator) -> dict[str, str]:
    spec, names = operator.spec, names_of(operator.spec)
    # A scalar arrives widened, so signatures that differ only in its narrow float type look alike.
    distinct: dict[tuple[DType, ...], Signature] = {}
    for signature in operator.signatures_on("aicpu"):
        distinct.setdefault(context.selected_by(spec, signature), signature)
    if not distinct:
        return {}

    plans = {} if spec.body else {signature: _plans(operator, signature) for signature in distinct.values()}
    if spec.body:
        functions = [Function("Evaluate", *hand_written.function(operator, list(distinct.values())))]
    else:
        functions = _FunctionPrinter(operator, plans).functions()
    has_operands = bool(Lists(spec)) or any(may_read_what_it_stored(plan) for own in plans.values() for plan in own)
    instances = {signature: name for function in functions for signature, name in function.instances.items()}
    call_headers = host_expression.includes([function.body for function in functions], "../op_host/")
    body_files = hand_written.files(operator) if spec.body else {}
    code = [text for each in functions for text in (each.body, *each.instances.values(), *map(str, each.aliases))]
    used = identifiers("\n".join([*code, "Operands" if has_operands else ""]))
    shared = [header for header, declared in _HEADERS.items() if not used.isdisjoint(declared)]
    has_complex = any(name.startswith("Complex") for name in used | identifiers("\n".join(body_files.values())))
    scalars = ["aicpu_functions.h", "aicpu_complex.h"] if has_complex else ["aicpu_functions.h"]
    shared += ["../op_host/host_layouts.h"] if operator.analysis.strided else []
    own_headers = ["cpu_kernel.h", f"../op_host/{names.snake}_call.h", *shared, *scalars, *body_files]
    view = KernelView(
        title=f"The AI CPU kernel of {spec.name}.",
        headers=[*call_headers, *(f'"{header}"' for header in own_headers)],
        op_type=spec.name,
        op_type_constant=f"k{spec.name}OpType",
        class_name=f"{spec.name}GeneratedKernel",
        call_type=names.call_type,
        functions=functions,
        selectors=context.selectors(spec),
        variants=[Variant([enumerator(each) for each in dtypes], instances[one]) for dtypes, one in distinct.items()],
        has_optional_inputs=any(tensor.optional for tensor in spec.inputs.values()),
        required=context.required(operator),
        fields=list(context.fields(operator)),
        list_flags=tuple([each.list for each in side.values()] for side in (spec.inputs, spec.outputs) if has_operands),
        bundling=list_rules.bundling(operator),
        layouts=members_of(operator).layouts,
        layouts_attr=layouts_attr(spec),
    )
    return {
        **{f"{_FOLDER}/{name}": text for name, text in body_files.items()},
        f"{_FOLDER}/{names.snake}_aicpu.cpp": render_template(f"{_FOLDER}/kernel.cpp", view),
        f"{_FOLDER}/{names.snake}.json": _description(operator, list(distinct.values())),
    }


def _plans(operator: Operator, signature: Signature) -> tuple[Plan, ...]:
    """The general plan. An elementwise formula of several stages first has one loop, for the usual call."""
    planned = operator.spec, operator.analysis, operator.analysis.formulas[signature]
    general = general_plan(*planned)
    if len(general.stages) == 1 or operator.analysis.is_structural or Lists(operator.spec):
        return (general,)
    plans = plans_of(*planned)
    return plans if len(plans[0].stages) == 1 else (general,)


class _FunctionPrinter:
    def __init__(self, operator: Operator, plans: Mapping[Signature, Sequence[Plan]]) -> None:
        self._spec, self._plans = operator.spec, plans
        self._leaves = members_of(operator).variables("call.")
        self._sizes = Sizes(operator.spec, operator.analysis)

    def functions(self) -> list[Function]:
        """One for each set of signatures whose formulas differ in their types alone."""
        groups: dict[tuple[str, int], dict[Signature, list[DType]]] = {}
        for signature in self._plans:
            blanks = BlankTypes()
            groups.setdefault((self._body(signature, blanks), len(blanks.taken)), {})[signature] = blanks.taken
        names = ["Evaluate"] if len(groups) == 1 else [f"Evaluate{index + 1}" for index in range(len(groups))]
        return [self._function(name, group) for name, group in zip(names, groups.values(), strict=True)]

    def _function(self, name: str, group: Mapping[Signature, list[DType]]) -> Function:
        signatures = list(group)
        types = SharedTypes(list(group.values()), signatures)
        text = self._body(signatures[0], types)
        used = identifiers(text)
        instances = {}
        for index, signature in enumerate(signatures):
            arguments = ", ".join(cpp_type(column[index]) for column in types.parameters)
            instances[signature] = f"{name}<{arguments}>" if arguments else name
        aliases = [alias for alias in types.aliases.values() if alias.name in used]
        parameters = list(types.parameters.values())
        return Function(name, _served(signatures), parameters, aliases, text, instances)

    def _body(self, signature: Signature, types: Types) -> str:
        plans = self._plans[signature]
        return "".join(plan_code(self._spec, signature, plan, types, self._leaves, self._sizes) for plan in plans)


def _served(signatures: Sequence[Signature]) -> str:
    if not signatures[0].bindings:
        return "The formula."
    if len(signatures) > _MOST_NAMED and len(signatures[0].bindings) > 1:
        return f"The formula for {signatures[0]}, and for the {len(signatures) - 1} signatures that read the same."
    return f"The formula for {'; '.join(map(str, signatures))}."


def _description(operator: Operator, signatures: Sequence[Signature]) -> str:
    def entry(name: str, tensor: Tensor) -> dict[str, str]:
        dtypes = dict.fromkeys(f"DT_{signature.dtype_of(tensor).cann}" for signature in signatures)
        return {"name": name, "type": ",".join(dtypes)}

    spec = operator.spec
    inputs = {f"input{index}": entry(*item) for index, item in enumerate(spec.inputs.items())}
    outputs = {f"output{index}": entry(*item) for index, item in enumerate(spec.outputs.items())}
    # Without this, a graph leaves an absent input out, and the later ones move up.
    keeps_places = {"optionalInputPlaceholder": "True"} if any(each.optional for each in spec.inputs.values()) else {}
    described = {spec.name: {"opInfo": _OP_INFO | keeps_places, **inputs, **outputs}}
    if types := list_rules.bundling(operator):
        dtypes = ",".join(f"DT_{dtype.cann}" for dtype in list_rules.member_dtypes(operator))
        copied = {"input0": {"name": "members", "type": dtypes}, "output0": {"name": "bundle", "type": dtypes}}
        described |= {types.bundler: {"opInfo": _OP_INFO, **copied}, types.of_bundles: described[spec.name]}
    return json.dumps(described, indent=4) + "\n"
