"""A call without its data, and what the spec says must come of it on a SoC."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.formula.operator import Operator
from opgen.hardware.socs import Family
from opgen.spec.model import Spec, Tensor
from opgen.spec.signatures import Engine, Signature, signatures
from opgen.verify.golden import (
    Call,
    InvalidCall,
    TensorInfo,
    as_members,
    by_owner,
    groups_input,
    owner,
    plan_call,
)
from opgen.verify.golden.steps import ALONG_ROWS

Shape = tuple[int, ...]

# Two primes, so that no row or tensor is a whole number of blocks, with room for every pair of special values.
USUAL_SHAPE = (37, 67)
USUAL_MEMBERS = 3
_MOST_MEMBERS_SHOWN = 6


@dataclass(frozen=True)
class Form:
    inputs: Mapping[str, TensorInfo]  # those that are present; a list `x` is `x[0]`, `x[1]` and so on
    attrs: Mapping[str, Any] = field(default_factory=dict)  # the others have their defaults
    output_dtypes: Mapping[str, DType] = field(default_factory=dict)  # the others follow from the inputs
    signature: Signature | None = None  # None leaves it to follow from the dtypes
    ends: tuple[int, ...] | None = None  # of the groups; None makes them equal
    ranks: int = 0  # that each make this call; 0 is the fewest that the spec allows

    def rank_count(self, spec: Spec) -> int:
        return self.ranks or min(spec.ranks, default=1)

    def __str__(self) -> str:
        tensors = [f"{name}: {tensor_text(each)}" for name, each in by_owner(self.inputs).items()]
        attrs = [f"{name}={value}" for name, value in self.attrs.items()]
        return ", ".join(tensors + attrs + [f"{self.ranks} ranks"] * bool(self.ranks))


def tensor_text(tensor: TensorInfo | Sequence[TensorInfo]) -> str:
    if isinstance(tensor, TensorInfo):
        return f"{tensor.dtype}{list(tensor.shape)}"
    if len(set(tensor)) == 1:
        return f"{len(tensor)} of {tensor_text(tensor[0])}"
    more = [f"and {len(tensor) - _MOST_MEMBERS_SHOWN} more"] if len(tensor) > _MOST_MEMBERS_SHOWN else []
    return f"({', '.join([*map(tensor_text, tensor[:_MOST_MEMBERS_SHOWN]), *more])})"


def retyped(spec: Spec, form: Form, signature: Signature) -> Form:
    """The same shapes and attrs, with the dtypes of another signature."""
    inputs = {
        name: TensorInfo(info.shape, signature.dtype_of(spec.inputs[owner(name)])) for name, info in form.inputs.items()
    }
    attrs = {name: signature[attr.of] for name, attr in spec.attrs.items() if attr.of and name in form.attrs}
    return replace(form, inputs=inputs, attrs={**form.attrs, **attrs}, signature=signature)


def with_ends(spec: Spec, form: Form, ends: Sequence[int]) -> Form:
    """The call in which the groups end here. Other inputs with an entry for each group must have as many already."""
    return replace(reshaped(form, {groups_input(spec): (len(ends),)}), ends=tuple(ends))


def with_lists(form: Form, lists: Mapping[str, Sequence[Shape]]) -> Form:
    """The call in which these lists have members of these shapes."""
    inputs: dict[str, TensorInfo] = {}
    for name, each in by_owner(form.inputs).items():
        if isinstance(each, TensorInfo):
            inputs[name] = each
        else:
            members = [TensorInfo(shape, each[0].dtype) for shape in lists[name]] if name in lists else each
            inputs |= as_members(name, members)
    return replace(form, inputs=inputs)


def reshaped(form: Form, shapes: Mapping[str, Shape]) -> Form:
    inputs = {name: TensorInfo(shapes.get(name, info.shape), info.dtype) for name, info in form.inputs.items()}
    return replace(form, inputs=inputs)


def predict(operator: Operator, family: Family, form: Form, most_rounds: float = math.inf) -> Call:
    """The golden's view of a call. Raises `InvalidCall` if the operator must refuse it on this family."""
    spec = operator.spec
    call = plan_call(
        spec, form.inputs, form.attrs, form.signature, form.output_dtypes, form.ends, most_rounds=most_rounds
    )
    if call.signature not in operator.support[family.name]:
        raise InvalidCall("dtype", f"{spec.name} does not take {call.signature} on {family.name}")
    if form.ranks and form.ranks not in spec.ranks:
        raise InvalidCall("attr", f"{spec.name} does not run on {form.ranks} ranks")
    for name, info in form.inputs.items():
        if info.dtype not in family.dtypes:
            raise InvalidCall("dtype", f"{family.name} has no {info.dtype}, which is the dtype of '{name}'")
    is_elementwise = not (call.only_moves or has_lists(spec) or spec.body)
    if not family.has_copy_pad and is_elementwise and engine_of(operator, family, call) == "aicore":
        read = [step for step in call.steps if step.op == "input"]
        if any(step.shape != call.shape and not is_single(spec.inputs[owner(step.value)]) for step in read):
            raise InvalidCall("shape", f"the AI Core of {family.name} does not broadcast")
        if any(info.shape != call.shape for info in call.outputs.values()):
            raise InvalidCall("shape", f"on the AI Core of {family.name}, all outputs have one shape")
    return call


def engine_of(operator: Operator, family: Family, call: Call) -> Engine:
    return "aicpu" if call.falls_back else operator.support[family.name][call.signature]


def row_lengths(call: Call | None) -> set[int]:
    """Of the rows that the call reduces, scans or sorts."""
    reductions = (step for step in (call.steps if call else ()) if step.op in ALONG_ROWS)
    return {math.prod(step.args[0].shape[axis] for axis in step.value[1]) for step in reductions}


def row_length(call: Call | None) -> int:
    """Of the longest."""
    return max(row_lengths(call), default=0)


def has_lists(spec: Spec) -> bool:
    return any(tensor.list for tensor in (*spec.inputs.values(), *spec.outputs.values()))


def is_single(tensor: Tensor) -> bool:
    """Whether the spec itself says that a tensor has one element."""
    return tensor.scalar or (isinstance(tensor.shape, tuple) and all(dim == "1" for dim in tensor.shape))


def plausible_outputs(spec: Spec, form: Form, shapes: Mapping[str, Shape] | None = None) -> dict[str, TensorInfo]:
    """The outputs to pass with a call that is not valid, so that they are not what aclnn refuses."""
    bound = dict((form.signature or signatures(spec)[0]).bindings)
    if form.signature is None:
        for name, info in reversed(list(form.inputs.items())):
            if not (tensor := spec.inputs[owner(name)]).scalar:
                bound[tensor.dtype] = info.dtype
        bound |= {attr.of: form.attrs[name] for name, attr in spec.attrs.items() if attr.of and name in form.attrs}
    dtypes = {
        name: out.dtype if isinstance(out.dtype, DType) else bound[out.dtype] for name, out in spec.outputs.items()
    }
    dtypes |= form.output_dtypes
    return {name: TensorInfo(shape, dtypes[owner(name)]) for name, shape in (shapes or _broadcast(spec, form)).items()}


def _broadcast(spec: Spec, form: Form) -> dict[str, Shape]:
    """The outputs' shapes, if the formula were elementwise."""
    shapes = [info.shape for info in form.inputs.values()]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        shape = shapes[0]
    leading = next((each for each in by_owner(form.inputs).values() if isinstance(each, list)), None)
    members = [info.shape for info in leading] if leading else [shape]
    outputs: dict[str, Shape] = {}
    for name, tensor in spec.outputs.items():
        outputs |= as_members(name, members) if tensor.list else {name: shape}
    return outputs
