"""A call without its data, and what the spec says must come of it on a SoC."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.formula.operator import Operator
from opgen.hardware.socs import Family
from opgen.spec.model import Spec, Tensor
from opgen.spec.signatures import Engine, Signature, signatures
from opgen.verify.golden import Call, InvalidCall, TensorInfo, fill_shapes, plan_call

Shape = tuple[int, ...]

# Two primes, so that no row or tensor is a whole number of blocks, with room for every pair of special values.
USUAL_SHAPE = (37, 67)


@dataclass(frozen=True)
class Form:
    inputs: Mapping[str, TensorInfo]  # those that are present
    attrs: Mapping[str, Any] = field(default_factory=dict)  # the others have their defaults
    output_dtypes: Mapping[str, DType] = field(default_factory=dict)  # the others follow from the inputs
    signature: Signature | None = None  # None leaves it to follow from the dtypes

    def __str__(self) -> str:
        tensors = [f"{name}: {info.dtype}{list(info.shape)}" for name, info in self.inputs.items()]
        return ", ".join(tensors + [f"{name}={value}" for name, value in self.attrs.items()])


def form_near(
    spec: Spec, signature: Signature, attrs: Mapping[str, Any], shape: Shape, absent: Collection[str] = ()
) -> Form:
    """The call with exactly the signature's dtypes whose inputs are as near to `shape` as their patterns allow."""
    attrs = {**attrs, **{name: signature[a.of] for name, a in spec.attrs.items() if a.of and a.value is None}}
    try:
        shapes = fill_shapes(spec, signature, attrs, shape)
    except InvalidCall:
        shapes = {name: () if tensor.scalar else shape for name, tensor in spec.inputs.items()}
    present = {name: tensor for name, tensor in spec.inputs.items() if name not in absent}
    inputs = {name: TensorInfo(shapes[name], signature.dtype_of(tensor)) for name, tensor in present.items()}
    return Form(inputs, attrs, signature=signature)


def form_with_shapes(
    spec: Spec, signature: Signature, attrs: Mapping[str, Any], shapes: Mapping[str, Shape | None]
) -> Form:
    """The call in which some inputs have these shapes, or are absent. The others follow the largest of them."""
    present = {name: shape for name, shape in shapes.items() if shape is not None}
    sized = [shape for name, shape in present.items() if not is_single(spec.inputs[name])]
    largest = max(sized, key=lambda shape: (len(shape), math.prod(shape)), default=USUAL_SHAPE)
    return reshaped(form_near(spec, signature, attrs, largest, shapes.keys() - present.keys()), present)


def reshaped(form: Form, shapes: Mapping[str, Shape]) -> Form:
    inputs = {name: TensorInfo(shapes.get(name, info.shape), info.dtype) for name, info in form.inputs.items()}
    return replace(form, inputs=inputs)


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
    """The outputs to pass with a call that is not valid, so that they are not what aclnn refuses."""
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
    dtypes = {
        name: out.dtype if isinstance(out.dtype, DType) else bound[out.dtype] for name, out in spec.outputs.items()
    }
    return {name: TensorInfo(shape, dtype) for name, dtype in (dtypes | dict(form.output_dtypes)).items()}
