"""The example program: one valid call through the public acl API."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from opgen.dtypes import DType
from opgen.emit.aicpu.types import cpp_type
from opgen.emit.escaping import cpp_string
from opgen.emit.names import Scope, names_of
from opgen.emit.sample_call import SampleCall, Shape, sample_call
from opgen.emit.templating import render_template
from opgen.formula.operator import Operator
from opgen.spec.arguments import Argument, aclnn_functions
from opgen.spec.model import Spec

_SCALAR_HELPER = re.compile(r"\b(B?Float\d\w*|Infinity|NotANumber)\b")  # of host_scalars.h
_STEPS = (1, 3, 5, 7, 2, 6, 4)  # eighths of an input's range; seven, so that rows differ
_PLAIN_ATTRS = {"float": "double", "int": "int64_t", "bool": "bool", "str": "char*", "dtype": "int64_t"}


@dataclass(frozen=True)
class ExampleArgument:
    kind: Literal["tensor", "absent", "scalar", "array", "plain", "group"]
    name: str
    variable: str
    type: str
    values: tuple[str, ...] = ()
    shape: Shape = ()
    dtype: str = ""
    holder: str = ""  # the variable from which a handle is made
    handle: str = ""  # follows aclCreate and aclDestroy
    members: int = 0  # of a list
    member_shapes: tuple[Shape, ...] = ()  # if they differ


@dataclass(frozen=True)
class ExampleView:
    snake: str
    aclnn: str
    is_valid: bool
    ranks: int
    headers: list[str]
    has_scalar_helpers: bool
    arguments: list[ExampleArgument]
    shown_before: list[ExampleArgument]
    shown_after: list[ExampleArgument]


def files(operator: Operator) -> dict[str, str]:
    spec, names, call = operator.spec, names_of(operator.spec), sample_call(operator)
    scope = names.scope()
    arguments = [_argument(spec, call, each, names[each.name], scope) for each in aclnn_functions(spec)[0].arguments]
    code = " ".join(text for argument in arguments for text in (argument.type, *argument.values))
    headers = {"<complex>": "std::complex" in code, "<cstdint>": True, "<thread>": bool(spec.ranks), "<vector>": True}
    tensors = [argument for argument in arguments if argument.kind == "tensor"]
    view = ExampleView(
        snake=names.snake,
        aclnn=names.aclnn,
        is_valid=call.is_valid,
        ranks=min(spec.ranks, default=0),
        headers=[header for header, is_needed in headers.items() if is_needed],
        has_scalar_helpers=bool(_SCALAR_HELPER.search(code)),
        arguments=arguments,
        shown_before=[argument for argument in tensors if argument.name in spec.inputs],
        shown_after=[argument for argument in tensors if argument.name in spec.outputs],
    )
    return {f"examples/test_aclnn_{names.snake}.cpp": render_template("examples/test_aclnn.cpp", view)}


def _argument(spec: Spec, call: SampleCall, argument: Argument, variable: str, scope: Scope) -> ExampleArgument:
    name = argument.name
    if argument.role == "group":
        return ExampleArgument("group", name, variable, "char*")
    if argument.role == "attr":
        return _attr(name, variable, spec.attrs[name].type, call.attrs[name], scope)
    tensor = spec.inputs.get(name) or spec.outputs[name]
    dtype, shape = call.signature.dtype_of(tensor), call.inputs.get(name, call.outputs.get(name, ()))
    if shape is None:
        return ExampleArgument("absent", name, variable, "aclScalar" if tensor.scalar else "aclTensor")
    type_name = "uint8_t" if dtype is DType.BOOL else _element_type(dtype)  # a vector of bool has no bytes to copy
    values = () if argument.role == "output" else _elements(spec, name, dtype)[: math.prod(shape)]
    if tensor.ends:
        values = tuple(str((group + 1) * call.last_end // shape[0]) for group in range(shape[0]))
    if tensor.counts:
        values = (str(call.last_end // shape[0]),) * shape[0]
    if tensor.scalar:
        holder = scope.new(f"{name}_value")
        return ExampleArgument("scalar", name, variable, type_name, values, (), _acl_dtype(dtype), holder, "Scalar")
    whole = ExampleArgument("tensor", name, variable, type_name, values, shape, _acl_dtype(dtype))
    return replace(whole, members=call.members.get(name, 0), member_shapes=tuple(call.unlike_members.get(name, ())))


def _attr(name: str, variable: str, kind: str, value: Any, scope: Scope) -> ExampleArgument:
    if kind in _PLAIN_ATTRS:
        return ExampleArgument("plain", name, variable, _PLAIN_ATTRS[kind], (_literal(value),))
    item, handle = ("int64_t", "IntArray") if kind == "ints" else ("float", "FloatArray")
    holder = scope.new(f"{name}_values")
    return ExampleArgument("array", name, variable, item, tuple(map(_literal, value)), holder=holder, handle=handle)


def _elements(spec: Spec, name: str, dtype: DType) -> tuple[str, ...]:
    """Values within the input's test range, in another order for each input."""
    turn = list(spec.inputs).index(name) % len(_STEPS)
    steps = _STEPS[turn:] + _STEPS[:turn]
    exact = dtype.category not in ("float", "complex")
    low, high = spec.tests.ranges.get(name, (0, 8) if exact else (0, 1))
    least, greatest = dtype.limits if exact else (-1e38, 1e38)
    low, high = (max(least, min(greatest, end)) for end in (low, high))
    if exact:
        low, high = math.ceil(low), max(math.ceil(low), math.floor(high))
        return tuple(_literal(low + (high - low + 1) * step // 8) for step in steps)
    numbers = [_literal(float(f"{low + (high - low) * step / 8:.6g}")) for step in steps]
    if dtype.category == "complex":
        return tuple(f"{_element_type(dtype)}({real}, {numbers[index - 1]})" for index, real in enumerate(numbers))
    return tuple(number if dtype.widened is dtype else f"Convert<{cpp_type(dtype)}>({number})" for number in numbers)


def _element_type(dtype: DType) -> str:
    if dtype.category == "complex":
        return "std::complex<float>" if dtype is DType.COMPLEX64 else "std::complex<double>"
    return cpp_type(dtype)


def _acl_dtype(dtype: DType) -> str:
    """The `aclDataType` of 8.1 has no names for fp8."""
    if dtype.is_float and dtype.size == 1:
        return f"static_cast<aclDataType>({dtype.code} /* {dtype} */)"
    return f"ACL_{dtype.cann}"


def _literal(value: object) -> str:
    match value:
        case DType():
            return _acl_dtype(value)
        case bool():
            return "true" if value else "false"
        case str():
            return cpp_string(value)
        case float() if not math.isfinite(value):
            return "NotANumber<float>()" if math.isnan(value) else "-" * (value < 0) + "Infinity<float>()"
        case int() if value == -(1 << 63):
            return "INT64_MIN"
        case int() if value >= 1 << 63:
            return f"{value}U"
    return repr(value)
