"""The files of `op_kernel_aicpu/`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit import host_expression
from opgen.emit.aicpu import context, elementwise, hand_written, staged
from opgen.emit.aicpu.types import Alias, BlankTypes, SharedTypes, Types, cpp_type, enumerator
from opgen.emit.host import list_rules
from opgen.emit.host.members import members_of
from opgen.emit.names import Scope, identifiers, names_of
from opgen.emit.templating import render_template
from opgen.formula.graph import Node
from opgen.formula.lists import Lists
from opgen.formula.operator import Operator
from opgen.spec.model import Tensor
from opgen.spec.signatures import Signature

_FOLDER = "op_kernel_aicpu"
_MOST_NAMED = 8  # signatures in a function's comment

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
    list_flags: tuple[list[bool], ...]  # for the inputs and for the outputs, if any is a list
    bundling: list_rules.Bundling | None


def files(operator: Operator) -> dict[str, str]:
    spec, names = operator.spec, names_of(operator.spec)
    # A scalar arrives widened, so signatures that differ only in its narrow float type look alike.
    distinct: dict[tuple[DType, ...], Signature] = {}
    for signature in operator.signatures_on("aicpu"):
        distinct.setdefault(context.selected_by(spec, signature), signature)
    if not distinct:
        return {}

    functions = _FunctionPrinter(operator).functions(list(distinct.values()))
    instances = {signature: name for function in functions for signature, name in function.instances.items()}
    call_headers = host_expression.includes([function.body for function in functions], "../op_host/")
    shared = _shared_headers(operator)
    body_files = hand_written.files(operator) if spec.body else {}
    code = [text for each in functions for text in (each.body, *each.instances.values(), *map(str, each.aliases))]
    has_complex = any(name.startswith("Complex") for name in identifiers("\n".join([*code, *body_files.values()])))
    scalars = ["aicpu_functions.h", "aicpu_complex.h"] if has_complex else ["aicpu_functions.h"]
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
        list_flags=tuple([each.list for each in side.values()] for side in (spec.inputs, spec.outputs) if Lists(spec)),
        bundling=list_rules.bundling(operator),
    )
    return {
        **{f"{_FOLDER}/{name}": text for name, text in body_files.items()},
        f"{_FOLDER}/{names.snake}_aicpu.cpp": render_template(f"{_FOLDER}/kernel.cpp", view),
        f"{_FOLDER}/{names.snake}.json": _description(operator, list(distinct.values())),
    }


class _FunctionPrinter:
    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        members = members_of(operator)
        self._leaves = members.variables("call.")
        self._shape = f"call.{members.output_shape}"

    def functions(self, signatures: Sequence[Signature]) -> list[Function]:
        """One for each set of signatures whose formulas differ in their types alone."""
        if self._operator.spec.body:
            return [Function("Evaluate", *hand_written.function(self._operator, signatures))]
        groups: dict[elementwise.Body | staged.Body, dict[Signature, list[DType]]] = {}
        for signature in signatures:
            blanks = BlankTypes()
            groups.setdefault(self._body(signature, blanks), {})[signature] = blanks.taken
        names = ["Evaluate"] if len(groups) == 1 else [f"Evaluate{index + 1}" for index in range(len(groups))]
        return [self._function(name, group) for name, group in zip(names, groups.values(), strict=True)]

    def _function(self, name: str, group: Mapping[Signature, list[DType]]) -> Function:
        signatures = list(group)
        types = SharedTypes(list(group.values()), signatures)
        body = self._body(signatures[0], types)
        text = render_template(staged.TEMPLATE if isinstance(body, staged.Body) else elementwise.TEMPLATE, body)
        used = identifiers(text)
        instances = {}
        for index, signature in enumerate(signatures):
            arguments = ", ".join(cpp_type(column[index]) for column in types.parameters)
            instances[signature] = f"{name}<{arguments}>" if arguments else name
        aliases = [alias for alias in types.aliases.values() if alias.name in used]
        parameters = list(types.parameters.values())
        return Function(name, _served(signatures), parameters, aliases, text, instances)

    def _body(self, signature: Signature, types: Types) -> elementwise.Body | staged.Body:
        spec, formula = self._operator.spec, self._operator.analysis.formulas[signature]
        if _is_staged(self._operator):
            return staged.body(spec, formula, types, self._host_code)
        targets = [f"ctx.Output({index})" for index in range(len(spec.outputs))]
        sources, names = elementwise.input_sources(spec), Scope(elementwise.OWN_NAMES)
        return elementwise.body(formula, types, self._host_code, self._shape, sources, targets, names)

    def _host_code(self, value: Node, variables: Mapping[Node, str]) -> str:
        return host_expression.host_code(value, {**self._leaves, **variables})


def _shared_headers(operator: Operator) -> tuple[str, ...]:
    if operator.spec.body:
        return ()
    headers = staged.HEADERS if _is_staged(operator) else elementwise.HEADERS
    return (*headers, "aicpu_lists.h") if Lists(operator.spec) else headers


def _is_staged(operator: Operator) -> bool:
    return operator.analysis.is_structural or bool(Lists(operator.spec))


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
