"""Turns the rows of a case file into cases for a spec: tensors by position, attrs by name."""

import contextlib
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from opgen.dtypes import DType
from opgen.formula.operator import Operator
from opgen.hardware.socs import Family
from opgen.spec.model import Attr, Spec
from opgen.verify.casefiles.row import Row, RowInput, RowTensor, Uncovered, entry, row_dtype
from opgen.verify.casefiles.translation import translated
from opgen.verify.cases.case import Case, Settled
from opgen.verify.cases.computation import Computation
from opgen.verify.forms import Form, has_lists, predict, with_ends
from opgen.verify.golden import (
    Call,
    InvalidCall,
    TensorInfo,
    as_members,
    ends_from,
    groups_input,
    owner,
)
from opgen.verify.golden.groups import uneven_ends
from opgen.verify.harness import Harness
from opgen.verify.layouts import Layout
from opgen.verify.outcomes import Outcome
from opgen.verify.standards import CannBenchStandard, Standard, TtkStandard
from opgen.verify.values import Given

# Each tensor is held by numpy and by the simulated device, and aclnn may add a converted copy.
_COPIES = 3
# Windows can make a value far larger than any tensor. One beyond this would take the simulator hours.
_MOST_VALUE_BITS = 34
# The attr in which the vendor's OpDefs repeat the length of a list.
_MEMBER_COUNT = "N"


def case_name(row: Row) -> str:
    name = re.sub(r"[\x00-\x1f\x7f]", "_", row.name)  # it goes to a terminal, into XML and onto a command line
    return f"line-{row.record.line}" + (f"/{name}" if name else "")


def row_case(row: Row, harness: Harness, *, max_elements: int | None, max_bytes: int) -> Case:
    try:
        if not row.enabled:
            raise Uncovered("the row is disabled")
        if {f"-{harness.family.name}", f"-{harness.chip.name.lower()}"} & {soc.lower() for soc in row.socs}:
            raise Uncovered(f"the row's soc_series excludes {harness.family.name}")
        row = translated(row, harness.spec)
        tensors = _tensors(row, harness.spec)
        form = _form(row, harness.operator, harness.family, tensors)
        _check_size(form, call := harness.predict(form), max_elements, max_bytes)
    except (Uncovered, InvalidCall) as reason:
        return Settled(case_name(row), f"{row.record.path}:{row.record.line}", Outcome("skipped", str(reason)))
    values = {name: tensor.values for name, tensor in tensors.items()}
    layouts = {name: each.layout for name, each in tensors.items() if each.layout is not Layout.CONTIGUOUS}
    standards = () if row.ranks else (_standard(row, call),)
    return Computation(case_name(row), form, values, layouts, row.is_inplace, standards=standards, seed=row.seed)


def row_form(row: Row, operator: Operator, family: Family) -> Form:
    """The row's call, without data. Raises an error at the row if the operator would not take it."""
    try:
        row = translated(row, operator.spec)
        form = _form(row, operator, family, _tensors(row, operator.spec))
        predict(operator, family, form)
    except (Uncovered, InvalidCall) as reason:
        raise row.record.error(str(reason)) from None
    return form


def _form(row: Row, operator: Operator, family: Family, tensors: Mapping[str, RowTensor]) -> Form:
    """Group ends are those that the row states, or else valid ones at random: a range cannot say that they rise."""
    spec, name = operator.spec, groups_input(operator.spec)
    inputs = {name: TensorInfo(tensor.shape, row_dtype(tensor.dtype)) for name, tensor in tensors.items()}
    outputs = _output_dtypes(row, spec)
    chosen = {spec.outputs[output].dtype: dtype for output, dtype in outputs.items() if row.ranks}
    attrs = {key: chosen[attr.of] for key, attr in spec.attrs.items() if attr.of and attr.of in chosen}
    form = Form(inputs, attrs | _attrs(row, spec), outputs, ranks=row.ranks)
    if name in row.attrs:
        return with_ends(spec, form, ends_from(spec, _converted(row, name, Attr(type="ints"), row.attrs[name])))
    even = predict(operator, family, form).ends if name else ()
    return with_ends(spec, form, uneven_ends(len(even), even[-1], row.record.line)) if even else form


def _standard(row: Row, call: Call) -> Standard:
    if row.tool == "cann-bench":
        return CannBenchStandard(quantises=any(step.op == "round" for step in call.steps))
    if row.absolute_tolerance is None:
        return TtkStandard(row.tolerances)
    return TtkStandard(row.tolerances, row.absolute_tolerance)


def _by_position(row: Row, spec: Spec) -> dict[str, RowInput]:
    # Where the OpDef takes an attr as a constant tensor, the row has that tensor, and its value among the attrs.
    constants = {attr.input for attr in spec.attrs.values()} if row.tool == "ttk" else set()
    # A row for opgen's own OpDef, which keeps such an attr an attr, has one tensor for each of the spec's inputs.
    if len(row.inputs) == len(spec.inputs):
        integers = {at for at, each in enumerate(row.inputs) if isinstance(each, RowTensor) and "int" in each.dtype}
        constants &= integers if list(spec.inputs.values())[-1].optional else set()
    given = [tensor for position, tensor in enumerate(row.inputs) if position not in constants]
    names = list(spec.inputs)
    if len(given) < len(names):
        names = [name for name in names if name not in row.attrs]
    if any(given[len(names) :]) or any(not spec.inputs[name].optional for name in names[len(given) :]):
        raise Uncovered(f"the row has {len(given)} input(s), but {spec.name} takes {', '.join(spec.inputs)}")
    return dict(zip(names, given, strict=False))


def _tensors(row: Row, spec: Spec) -> dict[str, RowTensor]:
    placed = _by_position(row, spec) if row.placed is None else row.placed
    tensors: dict[str, RowTensor] = {}
    for name in spec.inputs:
        tensor = placed.get(name)
        if spec.inputs[name].list:
            tensors |= as_members(name, tensor if isinstance(tensor, tuple) else [tensor] if tensor else [])
        elif isinstance(tensor, tuple):
            raise Uncovered(f"the row gives a list of tensors for '{name}'")
        elif name in row.attrs:
            tensors[name] = _fixed(row, spec, name, tensor, tensors)
        elif tensor is not None:
            tensors[name] = tensor
    return tensors


def _fixed(row: Row, spec: Spec, name: str, tensor: RowTensor | None, earlier: Mapping[str, RowTensor]) -> RowTensor:
    """An input whose value stands among the row's attrs."""
    numbers = _converted(row, name, Attr(type="floats"), row.attrs[name], keep_integers=True)
    if tensor is not None:
        return replace(tensor, values=Given(numbers))
    declared = spec.inputs[name]
    if declared.scalar:
        dtype = "int64" if isinstance(numbers[0], int) else "float32"
    else:
        alike = (each.dtype for other, each in earlier.items() if spec.inputs[owner(other)].dtype == declared.dtype)
        dtype = declared.dtype if isinstance(declared.dtype, DType) else next(alike, "float32")
    return RowTensor(() if declared.scalar else (len(numbers),), dtype, Given(numbers))


def _attrs(row: Row, spec: Spec) -> dict[str, Any]:
    attrs = {}
    for name, value in row.attrs.items():
        if name in spec.inputs or value is None:
            continue
        if name == _MEMBER_COUNT and name not in spec.attrs and has_lists(spec):
            continue
        if name not in spec.attrs:
            raise Uncovered(f"{spec.name} has no attr '{name}'")
        if spec.attrs[name].value is None:
            attrs[name] = _converted(row, name, spec.attrs[name], value)
    return attrs


def _converted(row: Row, name: str, attr: Attr, value: Any, *, keep_integers: bool = False) -> Any:
    match attr.type, value:
        case "float", int() if keep_integers:
            return value
        case "float", int() | float() | str():
            with contextlib.suppress(ValueError, OverflowError):
                return float(value)  # cann-bench quotes "1e-08" and "inf"
        case "int", int() | float() if value % 1 == 0 and -(2**63) <= value < 2**63:
            return int(value)
        case "bool", 0 | 1:
            return bool(value)
        case "str", str():
            return value
        case "ints" | "floats", _:
            member = Attr(type="int" if attr.type == "ints" else "float")
            items = value if isinstance(value, tuple) else (value,)
            return tuple(_converted(row, name, member, item, keep_integers=keep_integers) for item in items)
        case "dtype", int() | str():
            return row_dtype(next((dtype.value for dtype in DType if dtype.code == value), str(value)))
    raise row.record.error(f"the attr '{name}' must be of type {attr.type}, not {value!r}")


def _output_dtypes(row: Row, spec: Spec) -> dict[str, DType]:
    names = {name: entry(row.output_dtypes, at) for at, name in enumerate(spec.outputs) if row.output_dtypes}
    return {name: row_dtype(dtype) for name, dtype in names.items() if dtype}


def _check_size(form: Form, call: Call, max_elements: int | None, max_bytes: int) -> None:
    tensors = [*form.inputs.values(), *call.outputs.values()]
    if max_elements is not None and max(math.prod(info.shape) for info in tensors) > max_elements:
        raise Uncovered(f"a tensor has more than {max_elements} elements (--max-elements)")
    if _COPIES * sum(math.prod(info.shape) * info.dtype.size for info in tensors) > max_bytes:
        raise Uncovered("the machine's memory cannot hold it")
    if any(math.prod(step.shape) > 1 << _MOST_VALUE_BITS for step in call.steps):
        raise Uncovered(f"a value of the formula has more than 2^{_MOST_VALUE_BITS} elements")
