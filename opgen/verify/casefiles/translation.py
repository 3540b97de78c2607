"""Puts a row into a spec's own terms, by its `tests.case_files` or by the order of its aclnn function's arguments."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opgen.dtypes import DType
from opgen.spec import row_expressions
from opgen.spec.arguments import aclnn_functions
from opgen.spec.model import CaseFile, Spec
from opgen.verify.casefiles.row import Row, RowInput, RowTensor, Uncovered, entry, name_key, row_dtype


@dataclass(frozen=True)
class _Tensor:
    """A row's tensor, as an expression sees it."""

    tensor: RowTensor
    seed: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tensor.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __float__(self) -> float:
        return float(self._element())

    def __int__(self) -> int:
        return int(self._element())

    def _element(self) -> Any:
        if self.size != 1:
            raise ValueError(f"a tensor of shape {list(self.shape)} is not one number")
        return self.tensor.values.make(np.random.default_rng(self.seed), (), row_dtype(self.tensor.dtype)).item()


def operator_names(spec: Spec) -> list[str]:
    """What a row may call the operator, beside the names of the spec and its file."""
    stated = [name for mapping in spec.tests.case_files for name in mapping.operator]
    return [*(function.name for function in aclnn_functions(spec)), *stated]


def translated(row: Row, spec: Spec) -> Row:
    """Raises `Uncovered` for a row that asks for something that the spec does not do."""
    mapping = next((each for each in spec.tests.case_files if _applies(each, row)), CaseFile())
    names = mapping.inputs or (_aclnn_tensors(row, spec) if row.is_aclnn else None)
    tensors = dict(zip(names or spec.inputs, row.inputs, strict=False))
    attrs, read = _mapped_attrs(row, spec, mapping, tensors)
    row = replace(row, attrs=attrs)
    if mapping.outputs and row.output_dtypes:
        dtypes = {name: entry(row.output_dtypes, position) for position, name in enumerate(mapping.outputs)}
        row = replace(row, output_dtypes=tuple(dtypes.get(name, "") for name in spec.outputs))
        if row.tolerances:
            stated = {name: entry(row.tolerances, position) for position, name in enumerate(mapping.outputs)}
            row = replace(row, tolerances=tuple(stated.get(name, row.tolerances[-1]) for name in spec.outputs))
    if names is None:
        return row
    for name, tensor in tensors.items():
        if tensor is not None and name not in (*spec.inputs, *spec.outputs, *spec.attrs, *read):
            raise Uncovered(f"{spec.name} has no input '{name}'")
    if row.is_aclnn:
        row = _with_aclnn_outputs_and_scalars(row, spec, tensors)
    return replace(row, placed={name: tensors.get(name) for name in spec.inputs})


def _applies(mapping: CaseFile, row: Row) -> bool:
    """A file for the spec's own OpDef may name the same operator. It differs in its number of tensors."""
    return (
        (not mapping.operator or name_key(row.operator) in map(name_key, mapping.operator))
        and (not mapping.inputs or len(mapping.inputs) == len(row.inputs))
        and (not mapping.outputs or len(row.output_dtypes) in (0, 1, len(mapping.outputs)))
    )


def _mapped_attrs(
    row: Row, spec: Spec, mapping: CaseFile, tensors: Mapping[str, RowInput]
) -> tuple[dict[str, Any], set[str]]:
    """The attrs under the spec's names, and the row's names that the mapping accounts for."""
    known: dict[str, Any] = {name: _operand(tensor, row) for name, tensor in tensors.items()}
    known |= {name: value for name, value in row.attrs.items() if value is not None}

    def is_stated(text: str) -> bool:
        """An attr that the row leaves out has its default, which the spec is taken to share."""
        return row_expressions.names_in(text) <= known.keys()

    def value(text: str) -> Any:
        try:
            return row_expressions.evaluate(text, known)
        except ValueError as error:
            raise Uncovered(f"`{text}` in tests.case_files does not suit the row: {error}") from None

    for condition in filter(is_stated, mapping.when):
        if not value(condition):
            raise Uncovered(f"{spec.name} covers only rows with `{condition}`")
    computed = {name: value(text) for name, text in mapping.attrs.items() if is_stated(text)}
    used = filter(is_stated, (*mapping.when, *mapping.attrs.values()))
    read = {*mapping.ignore, *(name for text in used for name in row_expressions.names_in(text))}
    # aclnn spells a name in lowerCamelCase.
    own = {name_key(name): name for name in (*spec.inputs, *spec.attrs)} if row.is_aclnn else {}
    kept = {
        own.get(name_key(name), name): value
        for name, value in row.attrs.items()
        if name not in read or (name not in mapping.ignore and (name in spec.attrs or name in spec.inputs))
    }
    return kept | computed, read


def _operand(tensor: RowInput, row: Row) -> object:
    if isinstance(tensor, tuple):
        return tuple(_operand(member, row) for member in tensor)
    return tensor and _Tensor(tensor, row.record.line)


def _aclnn_tensors(row: Row, spec: Spec) -> Sequence[str]:
    ordinary, *in_place = aclnn_functions(spec)
    if row.is_inplace and not in_place:
        raise Uncovered(f"{spec.name} has no aclnnInplace function")
    function = in_place[0] if row.is_inplace else ordinary
    declared = spec.outputs | spec.inputs
    arguments = [each for each in function.arguments if each.name in declared and not declared[each.name].scalar]
    names = [each.name for each in arguments]
    if len(row.inputs) != len(arguments):
        raise Uncovered(f"the row has {len(row.inputs)} tensor(s), but {function.name} takes {', '.join(names)}")
    for position in row.output_positions:
        if arguments[position].role == "input":
            raise Uncovered(f"the row has an output where {function.name} takes the input '{names[position]}'")
    return names


def _with_aclnn_outputs_and_scalars(row: Row, spec: Spec, tensors: dict[str, RowInput]) -> Row:
    """Adds the scalar inputs to `tensors`."""
    scalars = [each.name for each in aclnn_functions(spec)[0].arguments if each.name in spec.inputs]
    scalars = [name for name in scalars if spec.inputs[name].scalar]
    if len(row.scalars) > len(scalars) + sum(name in spec.attrs for name in row.attrs):
        raise Uncovered(f"the row draws {len(row.scalars)} scalar(s), but {spec.name} takes {len(scalars)}")
    if len(row.scalars) == len(scalars):
        tensors |= zip(scalars, row.scalars, strict=True)
    elif scalars and row.scalars:
        raise Uncovered(f"the row has {len(row.scalars)} scalar(s), but {spec.name} takes {', '.join(scalars)}")

    def dtype(tensor: RowInput) -> DType | str:
        member = next(iter(tensor), None) if isinstance(tensor, tuple) else tensor
        return member.dtype if member else ""

    outputs = [tensors.get(name) for name in spec.outputs]
    if row.is_inplace:
        outputs[0] = tensors.get(next(iter(spec.inputs)))
    return replace(row, output_dtypes=tuple(map(dtype, outputs)))
