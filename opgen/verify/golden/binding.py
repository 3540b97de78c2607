"""From a call's arguments to its attr values, its signature, and a tracer that knows both."""

import math
from collections.abc import Mapping
from functools import reduce
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.spec.model import Attr, Spec
from opgen.spec.signatures import Signature, signatures
from opgen.verify.golden.casts import convert, describe, is_inexact, numpy_dtype
from opgen.verify.golden.groups import group_limit
from opgen.verify.golden.lists import Members
from opgen.verify.golden.names import by_owner, owner
from opgen.verify.golden.numbers import Numbers
from opgen.verify.golden.rounds import has_rounds
from opgen.verify.golden.steps import InvalidCall, Known, Shape, Step, TensorInfo, Value
from opgen.verify.golden.tracing import Tracer

AnyTracer = TypeVar("AnyTracer", bound=Tracer)
_KINDS = {"bool": 0, "unsigned": 1, "signed": 1, "float": 2, "complex": 3}


def read_attrs(spec: Spec, given: Mapping[str, Any], signature: Signature | None) -> dict[str, Any]:
    """The attrs that a caller passes, with their defaults, as the operator sees them."""
    passed = {name: attr for name, attr in spec.attrs.items() if attr.value is None}
    for name in given:
        if name not in spec.attrs:
            raise InvalidCall("attr", f"{spec.name} has no attr '{name}'")
    values = {}
    for name, attr in passed.items():
        bound = signature[attr.of] if attr.of and signature else None
        value = given.get(name, bound or attr.default)
        if value is None:
            raise InvalidCall("attr", f"the attr '{name}' is required")
        values[name] = attr_value(name, attr, value)
        if bound and values[name] is not bound:
            raise InvalidCall("dtype", f"the attr '{name}' is {values[name]}, but {attr.of} is {bound}")
    return values


def attr_value(name: str, attr: Attr, value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    match attr.type:
        case "float" if isinstance(value, Real):
            held = _to_float32(value)
            if held != value and (held == 0 or math.isinf(held)):
                raise InvalidCall("attr", f"the attr '{name}' is {value}, which float32 cannot hold")
            return held
        case "int" if isinstance(value, Integral) and -(2**63) <= int(value) < 2**63:
            return int(value)
        case "bool" if value in (False, True):
            return bool(value)
        case "str" if isinstance(value, str) and (not attr.choices or value in attr.choices):
            return value
        case "ints" | "floats" if isinstance(value, list | tuple | np.ndarray):
            member = attr.model_copy(update={"type": attr.type.removesuffix("s")})
            # An aclFloatArray holds float32, so its items are rounded before aclnn sees them.
            items = (_to_float32(item) if member.type == "float" and isinstance(item, Real) else item for item in value)
            return tuple(attr_value(name, member, item) for item in items)
        case "dtype":
            for spelling, dtype in DTYPE_NAMES.items():
                if value == spelling or value == dtype.code or value is numpy_dtype(dtype).type:
                    return dtype
    wanted = f"one of {', '.join(attr.choices)}" if attr.choices else f"of type {attr.type}"
    raise InvalidCall("attr", f"the attr '{name}' must be {wanted}, not {value!r}")


def _to_float32(value: Real) -> float:
    return float(convert(np.array(float(value)), DType.FLOAT32))


def promote(first: DType, second: DType) -> DType:
    """CANN's promotion table, which is PyTorch's."""
    if first is second:
        return first
    pair = {first, second}
    if pair & {DType.UINT16, DType.UINT32, DType.UINT64} or any(d.is_float and d.size == 1 for d in pair):
        raise InvalidCall("dtype", f"{first} and {second} have no common dtype")
    if is_inexact(first) != is_inexact(second):
        return first if is_inexact(first) else second
    return describe(np.empty(0, np.promote_types(numpy_dtype(first.widened), numpy_dtype(second.widened)))).dtype


def _from_inputs(spec: Spec, variable: str, inputs: Mapping[str, TensorInfo]) -> DType | None:
    users = [name for name in inputs if spec.inputs[owner(name)].dtype == variable]
    dtypes = [inputs[name].dtype for name in users if not spec.inputs[owner(name)].scalar]
    if not dtypes:
        return None
    if not spec.aclnn.promote:
        if len(set(dtypes)) > 1:
            raise InvalidCall("dtype", f"the inputs of type {variable} differ: {', '.join(dict.fromkeys(dtypes))}")
        return dtypes[0]
    dtype = reduce(promote, dtypes)
    for scalar in (inputs[name].dtype for name in users if spec.inputs[owner(name)].scalar):
        if _KINDS[scalar.category] > _KINDS[dtype.category]:
            dtype = DType.FLOAT32 if scalar.is_float else promote(dtype, scalar)
    return DType.FLOAT32 if spec.aclnn.promote == "float" and not is_inexact(dtype) else dtype


def find_signature(
    spec: Spec, inputs: Mapping[str, TensorInfo], attrs: Mapping[str, Any], output_dtypes: Mapping[str, DType]
) -> Signature:
    """The first signature that the inputs, the dtype attrs and the outputs allow."""
    bound = {attr.of: attrs[name] for name, attr in spec.attrs.items() if attr.of and name in attrs}
    for variable in spec.dtypes:
        dtype = _from_inputs(spec, variable, inputs)
        if dtype is not None and bound.setdefault(variable, dtype) is not dtype:
            raise InvalidCall("dtype", f"an input makes {variable} {dtype}, but an attr makes it {bound[variable]}")
    for name, dtype in output_dtypes.items():
        if spec.outputs[name].dtype in spec.dtypes:
            bound.setdefault(spec.outputs[name].dtype, dtype)
    allowed = [s for s in signatures(spec) if all(s[variable] is dtype for variable, dtype in bound.items())]
    if not allowed:
        raise InvalidCall("dtype", f"{spec.name} does not take {Signature(tuple(bound.items()))}")
    scalars = [(tensor, inputs[name].dtype) for name, tensor in spec.inputs.items() if tensor.scalar and name in inputs]
    return max(allowed, key=lambda signature: sum(signature.dtype_of(tensor) is dtype for tensor, dtype in scalars))


def input_step(spec: Spec, signature: Signature, name: str, shape: Shape) -> Step:
    """A scalar is never rounded to a narrow float."""
    tensor = spec.inputs[owner(name)]
    dtype = signature.dtype_of(tensor)
    return (
        Step("input", (), dtype.widened, (), name, from_host=True)
        if tensor.scalar
        else Step("input", (), dtype, shape, name)
    )


def check_scalars(spec: Spec, signature: Signature, inputs: Mapping[str, Any]) -> None:
    """Raises `InvalidCall` for a scalar that its dtype could hold only by more than rounding."""
    for name, array in inputs.items():
        if array is not None and owner(name) in spec.inputs and (tensor := spec.inputs[owner(name)]).scalar:
            dtype, given = signature.dtype_of(tensor).widened, np.asarray(array).reshape(1)
            value, held = given.item(), convert(given, dtype).item()
            if is_inexact(dtype):
                parts = ((value.real, held.real), (value.imag, held.imag))
                fits = all(math.isinf(a) == math.isinf(b) for a, b in parts)
                fits &= dtype.category == "complex" or value.imag == 0
            else:
                fits = value == held
            if not fits:
                raise InvalidCall("number", f"the scalar '{name}' is {value}, which {dtype} cannot hold")


def make_tracer(
    spec: Spec, signature: Signature, attrs: Mapping[str, Any], tensors: Mapping[str, Step], kind: type[AnyTracer]
) -> AnyTracer:
    input_dtypes = {name: signature.dtype_of(tensor) for name, tensor in spec.inputs.items()}
    dtypes = {*input_dtypes.values(), *(signature.dtype_of(tensor) for tensor in spec.outputs.values())}
    numbers = Numbers(
        DType.FLOAT64 if dtypes & {DType.FLOAT64, DType.COMPLEX128} else DType.FLOAT32,
        DType.INT64 if {DType.INT64, DType.UINT64} & set(input_dtypes.values()) else DType.INT32,
        has_rounds(spec.compute)
        or any(tensor.list or group_limit(tensor) for tensor in (*spec.inputs.values(), *spec.outputs.values())),
    )
    names: dict[str, Value | Members] = {variable: Known(dtype) for variable, dtype in signature.bindings}
    names |= {name: Known(value, constant=spec.attrs[name].of is not None) for name, value in attrs.items()}
    given = {name: Members(tuple(each)) if isinstance(each, list) else each for name, each in by_owner(tensors).items()}
    absent = {name: input_step(spec, signature, name, ()) for name in spec.inputs if name not in given}
    tracer = kind(numbers, names | given, absent)
    for name, attr in spec.attrs.items():
        if attr.value is not None:
            tracer.derive(name, attr.value, is_float=attr.type == "float")
    return tracer
