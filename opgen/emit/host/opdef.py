"""The OpDef: an operator's tensors, attrs and dtypes, and those for which each SoC's AI Core kernels are compiled."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.host import graph_engine, list_rules
from opgen.emit.host.members import layouts_attr
from opgen.emit.host.spelling import ATTRS, ge_dtype
from opgen.emit.host_functions import literal
from opgen.emit.names import Names, Scope, names_of
from opgen.emit.templating import render_template
from opgen.formula.graph import Host
from opgen.formula.numbers import to_float32
from opgen.formula.operator import Operator
from opgen.spec.arguments import HCCL_CONTEXT
from opgen.spec.cann_names import attr_names
from opgen.spec.model import Attr, Spec
from opgen.spec.signatures import Signature


@dataclass(frozen=True)
class TensorDef:
    is_input: bool
    name: str
    param_type: str
    dtypes: tuple[str, ...]  # entry i of every tensor makes signature i


@dataclass(frozen=True)
class AttrDef:
    name: str
    is_optional: bool
    method: str
    default: str


@dataclass(frozen=True)
class Config:
    variable: str
    socs: Sequence[str]
    tensors: Sequence[TensorDef]  # none if these SoCs run every signature on the AI Core
    checks_support: bool


@dataclass(frozen=True)
class Companion:
    """An op type that only the l0op launches, on the AI CPU."""

    name: str
    doc: str
    tensors: Sequence[TensorDef]
    attrs: Sequence[AttrDef]


@dataclass(frozen=True)
class OpDefView:
    names: Names
    checks_support: bool
    tensors: Sequence[TensorDef]
    attrs: Sequence[AttrDef]
    configs: Sequence[Config]
    companions: Sequence[Companion]


def files(operator: Operator) -> dict[str, str]:
    spec, names = operator.spec, names_of(operator.spec)
    tensors = _tensors(spec, operator.served_signatures)
    checked = graph_engine.checked_socs(operator)
    socs_with: dict[tuple[tuple[TensorDef, ...], bool], list[str]] = {}
    for soc, served in operator.support.items():
        if on_core := [signature for signature in operator.analysis.formulas if served.get(signature) == "aicore"]:
            socs_with.setdefault((_tensors(spec, on_core), soc in checked), []).append(soc)
    scope = Scope()
    configs = [
        Config(
            scope.new("config" if own == tensors or len(socs_with) == 1 else f"{socs[0]}_config"),
            socs,
            () if own == tensors else own,
            is_checked,
        )
        for (own, is_checked), socs in socs_with.items()
    ]
    attrs = [_attr(given, spec.attrs[name]) for name, given in attr_names(spec).items()]
    attrs += [AttrDef(HCCL_CONTEXT, False, ATTRS["int"].opdef, "")] if spec.ranks else []
    attrs += [AttrDef(layouts_attr(spec), True, ATTRS["ints"].opdef, "{}")] if operator.analysis.strided else []
    view = OpDefView(names, bool(checked), tensors, attrs, configs, _companions(operator, attrs))
    return {f"op_host/{names.snake}_def.cpp": render_template("op_host/def.cpp", view)}


def _companions(operator: Operator, attrs: Sequence[AttrDef]) -> list[Companion]:
    types = list_rules.bundling(operator)
    if types is None:
        return []
    dtypes = tuple(map(ge_dtype, list_rules.member_dtypes(operator)))
    copied = [TensorDef(True, "members", "DYNAMIC", dtypes), TensorDef(False, "bundle", "REQUIRED", dtypes)]
    own = _tensors(operator.spec, operator.signatures_on("aicpu"))
    return [
        Companion(
            types.bundler, "Copies members of a list that is too long for the AI CPU into one tensor.", copied, ()
        ),
        Companion(types.of_bundles, f"{operator.spec.name} on the AI CPU, with such bundles in its lists.", own, attrs),
    ]


def _tensors(spec: Spec, signatures: Iterable[Signature]) -> tuple[TensorDef, ...]:
    declared = [*spec.inputs.items(), *spec.outputs.items()]
    # Signatures that differ only in a scalar's narrow float make one row.
    rows = dict.fromkeys(tuple(signature.dtype_of(tensor) for _, tensor in declared) for signature in signatures)
    return tuple(
        TensorDef(
            is_input := position < len(spec.inputs),
            name,
            "DYNAMIC" if tensor.list else "OPTIONAL" if is_input and tensor.optional else "REQUIRED",
            tuple(ge_dtype(row[position]) for row in rows),
        )
        for position, (name, tensor) in enumerate(declared)
    )


def _attr(name: str, attr: Attr) -> AttrDef:
    """A default that op_build would garble is left to the prototype."""
    values = attr.default if isinstance(attr.default, tuple) else (attr.default,)
    is_optional = attr.default is not None and all(map(_survives_op_build, values))
    return AttrDef(name, is_optional, ATTRS[attr.type].opdef, default_code(attr) if is_optional else "")


def _survives_op_build(value: object) -> bool:
    """It prints a default into C++, Python and an INI file: a float with six digits, and a str with no escapes."""
    match value:
        case float():
            return math.isfinite(single := to_float32(value)) and to_float32(float(f"{single:.6g}")) == single
        case DType():
            return True
        case str():
            return re.fullmatch("[A-Za-z0-9_.+-]+", value) is not None
    return value != -(1 << 63)  # which C++ cannot write as a literal


def default_code(attr: Attr) -> str:
    item_type = DType.FLOAT32 if attr.type in ("float", "floats") else Host.INT
    match attr.default:
        case None:
            return ""
        case DType():
            return ge_dtype(attr.default)
        case tuple():
            return "{" + ", ".join(literal(item, item_type).text for item in attr.default) + "}"
    return literal(attr.default, item_type).text
