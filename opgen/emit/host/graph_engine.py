"""The function that keeps a graph's node off the AI Core, where the l0op would choose the AI CPU."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host.members import Members
from opgen.emit.host.spelling import ge_dtype
from opgen.emit.names import Names, Scope, names_of
from opgen.emit.templating import render_template
from opgen.formula.operator import Operator
from opgen.spec.cann_names import attr_names
from opgen.spec.model import Spec, Tensor
from opgen.spec.signatures import Signature

_CAST_FREELY = {DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32}  # by the graph compiler, in some precision mode


@dataclass(frozen=True)
class _View:
    names: Names
    guard: str
    descriptions: Sequence[str]  # of each tensor
    rows: Mapping[tuple[str, ...], bool]  # their dtypes, and whether those run on the AI Core
    fallback: str
    reads: Sequence[str]
    makes_lists: bool


def checked_socs(operator: Operator) -> list[str]:
    """Those on which the dtypes in the OpDef are not enough to choose the engine."""
    return [
        soc
        for soc, served in operator.support.items()
        if "aicore" in served.values() and (operator.spec.fallback or _mistakable(operator, soc))
    ]


def files(operator: Operator, members: Members) -> dict[str, str]:
    spec, names, fallback = operator.spec, names_of(operator.spec), operator.analysis.fallback
    if not checked_socs(operator):
        return {}
    path = f"op_host/{names.snake}_support.h"
    view = _View(
        names,
        names.guard(path),
        [_description("Input", *item) for item in spec.inputs.items()]
        + [_description("Output", *item) for item in spec.outputs.items()],
        _rows(operator),
        fallback.text if fallback else "",
        list(_reads(members)),
        members.makes_lists,
    )
    return {
        path: render_template("op_host/support.h", view),
        f"op_host/{names.snake}_support_tiling.cpp": render_template("op_host/support_tiling.cpp", view),
    }


def _tensors(spec: Spec) -> list[Tensor]:
    return [*spec.inputs.values(), *spec.outputs.values()]


def _mistakable(operator: Operator, soc: str) -> list[Signature]:
    """Signatures of the AI CPU that the graph compiler gives to the AI Core, since it asks of each tensor alone."""
    served, tensors = operator.support[soc], _tensors(operator.spec)
    on_core = [{each.dtype_of(tensor) for each in served if served[each] == "aicore"} for tensor in tensors]
    taken = [dtypes | _CAST_FREELY if dtypes & _CAST_FREELY else dtypes for dtypes in on_core]
    return [
        signature
        for signature, engine in served.items()
        if engine == "aicpu" and all(signature.dtype_of(each) in own for each, own in zip(tensors, taken, strict=True))
    ]


def _rows(operator: Operator) -> dict[tuple[str, ...], bool]:
    """The function is not told the SoC, so it declines a signature that any of them must decline."""
    spec = operator.spec
    declined = {signature for soc in operator.support for signature in _mistakable(operator, soc)}
    listed = set(declined)
    if declined and any(tensor.optional for tensor in spec.inputs.values()):
        listed |= set(operator.signatures_on("aicore"))  # a call without that input fits these too
    rows: dict[tuple[str, ...], bool] = {}
    for signature in filter(listed.__contains__, operator.analysis.formulas):
        rows.setdefault(tuple(ge_dtype(signature.dtype_of(each)) for each in _tensors(spec)), signature not in declined)
    return rows


def _description(side: str, name: str, tensor: Tensor) -> str:
    return f'op.GetDynamic{side}Desc("{name}", 0)' if tensor.list else f'op.Get{side}DescByName("{name}")'


def _reads(members: Members) -> Iterator[str]:
    """The statements that fill a call from a ge::Operator."""
    spec, given, scope = members.spec, attr_names(members.spec), Scope()
    singles = {name: tensor for name, tensor in spec.inputs.items() if not tensor.list}
    for name, tensor in singles.items():
        if tensor.optional:
            yield f"call.{members.presence[name]} = IsPresent({_description('Input', name, tensor)});"
        if not tensor.scalar:
            yield f"call.{members.shapes[name]} = {_description('Input', name, tensor)}.GetShape().GetDims();"
    if lists := members.lists.inputs:
        present = [f"call.{members.presence[name]}" if each.optional else "1" for name, each in singles.items()]
        count = f"op.GetInputsSize(), {' + '.join(present) or 0}, {len(lists)}"
        yield f"const size_t members = opcall::MembersAmong({count});"
        yield from (f'call.{members.shapes[name]} = MemberShapes(op, "{name}", members);' for name in lists)

    def read(name: str, target: str) -> str:
        return f'if (!ReadAttr(op, "{given[name]}", {target})) {{ return ge::GRAPH_FAILED; }}'

    for name, member in members.attrs.items():
        if spec.attrs[name].type == "str":
            text = scope.new(f"{name}_text")
            yield from (f"ge::AscendString {text};", read(name, text), f"call.{member} = {text}.GetString();")
        else:
            yield read(name, f"call.{member}")
    for variable, (kind, name) in members.dtype_sources.items():
        target = f"call.{members.dtypes[variable]}"
        if kind == "attr":
            yield read(name, target)
        else:
            tensor = (spec.inputs if kind == "input" else spec.outputs)[name]
            yield f"{target} = {_description(kind.title(), name, tensor)}.GetDataType();"
