"""How aclnn finds a call's signature from its arguments, and what it then asks of their dtypes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host.spelling import ge_dtype
from opgen.emit.names import Names
from opgen.spec.model import Spec, Tensor


@dataclass(frozen=True)
class Deduction:
    """One type variable."""

    variable: str  # in the spec
    field: str  # of the signature's struct
    code: str
    may_be_open: bool  # a call need not have any argument of this type
    promoted: tuple[str, ...]  # the inputs that could turn out to have no common dtype


@dataclass(frozen=True)
class DtypeCheck:
    name: str
    dtype: str
    converts: bool  # it is an output to which the result is cast


def deductions(spec: Spec, names: Names) -> list[Deduction]:
    scope = names.scope()
    found = []
    for variable in spec.dtypes:
        codes, certain = [], False
        for code, certain in _candidates(spec, names, variable):
            codes.append(code)
            if certain:
                break
        code = codes[0] if len(codes) == 1 else f"opapi::FirstKnown({{{', '.join(codes)}}})"
        tensors = tuple(name for name, tensor in _of_type(spec.inputs, variable).items() if not tensor.scalar)
        promoted = tensors if spec.aclnn.promote and (len(tensors) > 1 or _any_list(spec, tensors)) else ()
        found.append(Deduction(variable, scope.new(f"type_{variable}"), code, not certain, promoted))
    return found


def signature_dtype(tensor: Tensor, fields: Mapping[str, str]) -> str:
    """The C++ for a tensor's dtype, where `signature` is the call's."""
    return ge_dtype(tensor.dtype) if isinstance(tensor.dtype, DType) else f"signature->{fields[tensor.dtype]}"


def is_promoted(spec: Spec, tensor: Tensor) -> bool:
    return bool(spec.aclnn.promote) and not isinstance(tensor.dtype, DType) and not tensor.scalar


def tensor_checks(spec: Spec, names: Names, found: list[Deduction]) -> Iterator[DtypeCheck]:
    fields = {deduction.variable: deduction.field for deduction in found}
    sources = {deduction.code for deduction in found}
    for name in dict.fromkeys([*spec.inputs, *spec.outputs]):
        tensor = spec.inputs.get(name) or spec.outputs[name]
        converts = is_promoted(spec, tensor) if name in spec.inputs else bool(spec.aclnn.promote)
        takes_any = tensor.scalar or (converts and name not in spec.outputs)
        if not takes_any and (tensor.list or own_dtype(names[name], tensor) not in sources):
            yield DtypeCheck(names[name], signature_dtype(tensor, fields), converts)


def attr_checks(spec: Spec, names: Names, found: list[Deduction]) -> dict[str, str]:
    """The dtype attrs that a tensor outranks, and the field that each must equal."""
    by_variable = {deduction.variable: deduction for deduction in found}
    return {
        names[name]: by_variable[attr.of].field
        for name, attr in spec.attrs.items()
        if attr.of and attr.value is None and by_variable[attr.of].code != attr_dtype(names[name])
    }


def attr_dtype(parameter: str) -> str:
    return f"opapi::ToDtype({parameter})"


def _of_type(tensors: Mapping[str, Tensor], variable: str) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in tensors.items() if tensor.dtype == variable}


def own_dtype(parameter: str, tensor: Tensor) -> str:
    return f"opapi::DtypeIfPresent({parameter})" if tensor.optional or tensor.list else f"{parameter}->GetDataType()"


def _any_list(spec: Spec, inputs: Iterable[str]) -> bool:
    return any(spec.inputs[name].list for name in inputs)


def _candidates(spec: Spec, names: Names, variable: str) -> Iterator[tuple[str, bool]]:
    """The ways to learn a type variable, the best first, and whether each is open to every call."""
    inputs = _of_type(spec.inputs, variable)
    tensors = {name: tensor for name, tensor in inputs.items() if not tensor.scalar}
    scalars = {name: tensor for name, tensor in inputs.items() if tensor.scalar}
    if spec.aclnn.promote and tensors:
        (first, tensor), *others = tensors.items()
        listed = ", ".join(names[name] for name in tensors)
        code = f"opapi::PromoteTensors({{{listed}}})" if others else own_dtype(names[first], tensor)
        if _any_list(spec, tensors):
            code = f"opapi::PromoteTensors(opapi::AllMembers({listed}))"
        for name in scalars:
            code = f"opapi::PromoteWithScalar({code}, {names[name]})"
        code = f"opapi::PromoteToFloat({code})" if spec.aclnn.promote == "float" else code
        yield code, not all(tensor.optional for tensor in tensors.values())
    else:
        for name, tensor in sorted(tensors.items(), key=lambda item: item[1].optional):
            yield own_dtype(names[name], tensor), not tensor.optional
    for name, attr in spec.attrs.items():
        if attr.of == variable and attr.value is None:
            yield attr_dtype(names[name]), True
    for name, tensor in _of_type(spec.outputs, variable).items():
        if name not in spec.inputs:
            yield own_dtype(names[name], tensor), not tensor.optional
    choices = ", ".join(map(ge_dtype, spec.dtypes[variable].choices))
    for name, tensor in scalars.items():
        yield f"opapi::NearestDtype({names[name]}, {{{choices}}})", not tensor.optional
