"""The graph prototype: REG_OP, with the dtypes of both engines and the attrs' exact defaults."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from opgen.emit.host.members import layouts_attr
from opgen.emit.host.opdef import default_code
from opgen.emit.host.spelling import ATTRS
from opgen.emit.names import Names, names_of
from opgen.emit.templating import render_template
from opgen.formula.operator import Operator
from opgen.spec.cann_names import attr_names
from opgen.spec.model import Attr, Tensor

_BLANK = {"float": "0", "int": "0", "dtype": "0", "bool": "false", "str": '""', "ints": "{}", "floats": "{}"}
# ops-math copies REG_OP out of this header, so a default cannot count on <cmath>.
_WITHOUT_HEADERS = {"HUGE_VALF": "__builtin_inff()", "std::nanf": "__builtin_nanf"}


@dataclass(frozen=True)
class _Tensor:
    macro: str
    name: str
    dtypes: Sequence[str]


@dataclass(frozen=True)
class _Attr:
    name: str
    type: str
    default: str
    is_derived: bool


@dataclass(frozen=True)
class _View:
    names: Names
    guard: str
    summary: str
    tensors: Sequence[_Tensor]
    attrs: Sequence[_Attr]


def files(operator: Operator) -> dict[str, str]:
    spec, names = operator.spec, names_of(operator.spec)
    if spec.ranks:  # only the l0op can give tiling the group's context
        return {}

    def declared(macro: str, name: str, tensor: Tensor) -> _Tensor:
        dtypes = dict.fromkeys(f"DT_{signature.dtype_of(tensor).cann}" for signature in operator.served_signatures)
        kind = "DYNAMIC_" if tensor.list else "OPTIONAL_" if tensor.optional and macro == "INPUT" else ""
        return _Tensor(kind + macro, name, list(dtypes))

    path = f"op_graph/{names.snake}_proto.h"
    tensors = [declared("INPUT", *item) for item in spec.inputs.items()]
    tensors += [declared("OUTPUT", *item) for item in spec.outputs.items()]
    attrs = [_attr(given, spec.attrs[name]) for name, given in attr_names(spec).items()]
    if operator.analysis.strided:
        attrs.append(_Attr(layouts_attr(spec), ATTRS["ints"].opdef, _BLANK["ints"], is_derived=False))
    return {path: render_template("op_graph/proto.h", _View(names, names.guard(path), spec.summary, tensors, attrs))}


def _attr(name: str, attr: Attr) -> _Attr:
    default = default_code(attr) if attr.value is None else _BLANK[attr.type]
    if attr.type != "str":
        default = re.sub("|".join(_WITHOUT_HEADERS), lambda found: _WITHOUT_HEADERS[found[0]], default)
    return _Attr(name, ATTRS[attr.type].opdef, default, attr.value is not None)
