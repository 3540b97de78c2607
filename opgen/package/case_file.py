"""An operator's case file, in the format of ttk's kernel tests."""

import csv
import io
from collections.abc import Callable, Collection, Mapping
from typing import Any

from opgen.dtypes import DType
from opgen.hardware.socs import FAMILIES
from opgen.package.members import Member
from opgen.spec.model import Spec, Tensor
from opgen.spec.signatures import Engine, Signature
from opgen.verify.forms import Form
from opgen.verify.golden import Call, TensorInfo, by_owner, elements_for, groups_input
from opgen.verify.sample_forms import sample_forms

_LARGE = (257, 1024)
_USUAL_RANGE = (-5, 5)


def case_file(member: Member, engines: Collection[Engine], op_name: str = "") -> str:
    """A small and a large call for each signature. It is empty if none runs on these engines.

    The rows name the operator by its folder, unless `op_name` is given.
    """
    operator, op_name = member.operator, op_name or member.folder
    rows: list[dict[str, Any]] = []
    for signature in operator.analysis.formulas:
        socs = [soc for soc, served in operator.support.items() if served.get(signature) in engines]
        samples = sample_forms(operator, FAMILIES[socs[0]], signature, _LARGE) if socs else ()
        for form, call in samples:
            if "aicpu" in engines or not call.falls_back:
                name = f"{op_name}_{len(rows) + 1}"
                rows.append({"testcase_name": name, "op_name": op_name} | _cells(operator.spec, form, call))
    text = io.StringIO()
    if rows:
        writer = csv.DictWriter(text, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return text.getvalue()


def _cells(spec: Spec, form: Form, call: Call) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for side, tensors, infos in (("input", spec.inputs, form.inputs), ("output", spec.outputs, call.outputs)):
        shapes, formats = (_column(tensors, infos, cell) for cell in (lambda info: info.shape, lambda _: "ND"))
        cells |= {
            f"{side}_shapes": shapes,
            f"{side}_dtypes": tuple(_dtype_name(call.signature, tensor) for tensor in tensors.values()),
            f"{side}_formats": formats,
            f"{side}_ori_shapes": shapes,
            f"{side}_ori_formats": formats,
        }
    attrs = {name: _attr(value) for name, value in call.attrs.items()}
    cells["attributes"] = attrs | ({groups_input(spec): list(elements_for(spec, call.ends))} if call.ends else {})
    cells["input_data_ranges"] = tuple(tuple(spec.tests.ranges.get(name, _USUAL_RANGE)) for name in spec.inputs)
    return cells


def _column(
    tensors: Mapping[str, Tensor], infos: Mapping[str, TensorInfo], cell: Callable[[TensorInfo], Any]
) -> tuple[Any, ...]:
    present = map(by_owner(infos).get, tensors)
    return tuple(tuple(map(cell, each)) if isinstance(each, list) else each and cell(each) for each in present)


def _dtype_name(signature: Signature, tensor: Tensor) -> str:
    return signature.dtype_of(tensor).value.removesuffix("fnu")


def _attr(value: Any) -> Any:
    return value.code if isinstance(value, DType) else list(value) if isinstance(value, tuple) else value
