"""A call without its data, and what the spec says must come of it on a SoC."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.formula.operator import Operator
from opgen.hardware.socs import Family
from opgen.spec.model import Spec, Tensor
from opgen.spec.signatures import Engine, Signature, signatures
from opgen.verify.golden import Call, InvalidCall, TensorInfo, plan_call

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Form:
    inputs: Mapping[str, TensorInfo]  # those that are present
    attrs: Mapping[str, Any] = field(default_factory=dict)  # the others have their defaults
    output_dtypes: Mapping[str, DType] = field(default_factory=dict)  # the others follow from the inputs
    signature: Signature | None = None  # None leaves it to follow from the dtypes

    def __str__(self) -> str:
        tensors = [f"{name}: {info.dtype}{list(info.shape)}" for name, info in self.inputs.items()]
        return ", ".join(tensors + [f"{name}={value}" for name, value in self.attrs.items()])


def form_of(spec: Spec, signature: Signature, shapes: Mapping[str, Shape], attrs: Mapping[str, Any]) -> Form:
    """The call whose tensors have exactly the signature's dtypes."""
    inputs = {name: TensorInfo(shape, signature.dtype_of(spec.inputs[name])) for name, shape in shapes.items()}
    dtype_attrs = {name: signature[attr.of] for name, attr in spec.attrs.items() if attr.of and attr.value is None}
    return Form(inputs, {**attrs, **dtype_attrs}, signature=signature)


def predict(operator: Operator, family: Family, form: Form) -> Call:
    """The golden's view of a call. Raises `InvalidCall` if the operator must refuse it on this family."""
    spec = operator.spec
    call = plan_call(spec, form.inputs, form.attrs, form.signature, form.output_dtypes)
    if call.signature not in operator.support[family.name]:
        raise InvalidCall("dtype", f"{spec.name} does not take {call.signature} on {family.name}")
    for name, info in form.inputs.items():
        if info.dtype not in family.dtypes:
            raise InvalidCall("dtype", f"{family.name} has no {info.dtype}, which is the dtype of '{name}'")
    if not family.has_copy_pad and engine_of(operator, family, call) == "aicore":
        read = [step for step in call.steps if step.op == "input"]
        if any(step.shape != call.shape and not is_single(spec.inputs[step.value]) for step in read):
            raise InvalidCall("shape", f"the AI Core of {family.name} does not broadcast")
    return call


def engine_of(operator: Operator, family: Family, call: Call) -> Engine:
    return "aicpu" if call.falls_back else operator.support[family.name][call.signature]


def is_single(tensor: Tensor) -> bool:
    """Whether the spec itself says that a tensor has one element."""
    return tensor.scalar or (isinstance(tensor.shape, tuple) and all(dim == "1" for dim in tensor.shape))


def plausible_outputs(spec: Spec, form: Form) -> dict[str, TensorInfo]:
    """The outputs that a caller would pass with a call that is not valid, so that aclnn has just one thing to refuse."""
    shapes = [info.shape for info in form.inputs.values()]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        shape = shapes[0]
    bound = dict((form.signature or signatures(spec)[0]).bindings)
    if form.signature is None:
        for name, info in reversed(list(form.inputs.items())):
            if not spec.inputs[name].scalar:
                bound[spec.inputs[name].dtype] = info.dtype
        bound |= {attr.of: form.attrs[name] for name, attr in spec.attrs.items() if attr.of and name in form.attrs}
    dtypes = {name: out.dtype if isinstance(out.dtype, DType) else bound[out.dtype] for name, out in spec.outputs.items()}
    return {name: TensorInfo(shape, dtype) for name, dtype in (dtypes | dict(form.output_dtypes)).items()}
