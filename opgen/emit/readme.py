"""An operator's README.md and CMakeLists.txt. The view holds facts only: the words are in the template."""

from dataclasses import dataclass, replace
from typing import Literal

from opgen.dtypes import DType
from opgen.emit.builtin_names import builtin_clash
from opgen.emit.host.prototypes import Function, attr_text, c_functions
from opgen.emit.names import names_of
from opgen.emit.templating import render_template
from opgen.formula.operator import Operator
from opgen.formula.scope import is_uniform
from opgen.hardware.socs import FAMILIES
from opgen.resources import SHARED_FOLDER
from opgen.spec.arguments import Argument, aclnn_functions
from opgen.spec.model import Spec


@dataclass(frozen=True)
class SupportRow:
    dtypes: tuple[tuple[DType, ...], ...]  # for each type variable; they combine freely
    engines: tuple[str, ...]  # for each SoC; empty where it is left out


@dataclass(frozen=True)
class Parameter:
    name: str
    role: str
    type: str
    doc: str
    optional: bool = False
    scalar: bool = False
    is_list: bool = False
    shape: str = ""
    default: str = ""
    choices: tuple[str, ...] = ()
    sets: str = ""  # a type variable


@dataclass(frozen=True)
class InPlace:
    input: str
    output: str


@dataclass(frozen=True)
class ReadmeView:
    name: str
    snake: str
    aclnn: str
    is_builtin: bool  # whether CANN has one of its names
    summary: str
    formula: str
    golden: str  # of a hand-written body, which has no formula
    variables: list[str]
    socs: list[str]
    all_socs: list[str]
    support: list[SupportRow]
    fallback: str
    left_out: dict[str, list[DType]]
    saturating: list[str]
    flushing: list[str]
    same_shape_socs: list[str]
    parameters: list[Parameter]
    requires: list[str]
    promote: bool | Literal["float"]
    functions: list[Function]
    ranks: tuple[int, ...]
    in_place: InPlace | None
    broadcasts: bool
    has_narrow_floats: bool
    has_integers: bool
    has_float_attrs: bool
    has_defaults: bool
    has_optionals: bool
    has_patterns: bool
    has_output_patterns: bool
    has_several_outputs: bool
    shared: str = ""  # the folder of headers beside the operator's, if it needs one


def files(operator: Operator, language: str = "en", *, shared: bool = False) -> dict[str, str]:
    view = replace(_view(operator), shared=SHARED_FOLDER if shared else "")
    return {
        "README.md": render_template("README.md" if language == "en" else f"README.{language}.md", view),
        "CMakeLists.txt": render_template("CMakeLists.txt", view),
    }


def api_doc(operator: Operator, language: str) -> str:
    """The page for the aclnn functions, under the headings of ops-math's."""
    return render_template("package/ops_math/api.md", (_view(operator), language))


def _view(operator: Operator) -> ReadmeView:
    spec, analysis, names = operator.spec, operator.analysis, names_of(operator.spec)
    tensors = [*spec.inputs.values(), *spec.outputs.values()]
    dtypes = {signature.dtype_of(tensor) for signature in analysis.formulas for tensor in tensors}
    on_core = [FAMILIES[soc] for soc, served in operator.support.items() if "aicore" in served.values()]
    has_floats = any(dtype.is_float for dtype in dtypes)
    parameters = [_parameter(operator, each) for each in aclnn_functions(spec)[0].arguments if each.role != "group"]
    lacking = {soc: sorted(dtypes - FAMILIES[soc].dtypes) for soc in spec.socs}
    return ReadmeView(
        name=spec.name,
        snake=names.snake,
        aclnn=names.aclnn,
        is_builtin=builtin_clash(operator) is not None,
        summary=spec.summary,
        formula=spec.compute,
        golden=spec.body.golden if spec.body else "",
        variables=list(spec.dtypes),
        socs=list(spec.socs),
        all_socs=list(FAMILIES),
        support=_support(operator),
        fallback=analysis.fallback.text if analysis.fallback else "",
        left_out={soc: missing for soc, missing in lacking.items() if missing},
        saturating=[family.name for family in on_core if family.saturates and has_floats],
        flushing=[family.name for family in on_core if family.flushes_subnormals and has_floats],
        same_shape_socs=[family.name for family in on_core if not family.has_copy_pad],
        parameters=parameters,
        requires=[condition.text for condition in analysis.requires],
        promote=spec.aclnn.promote,
        functions=c_functions(spec),
        ranks=spec.ranks,
        in_place=InPlace(next(iter(spec.inputs)), next(iter(spec.outputs))) if spec.aclnn.inplace else None,
        broadcasts=_broadcasts(spec) and not analysis.is_structural,
        has_narrow_floats=any(dtype.widened is not dtype for dtype in dtypes),
        has_integers=any(dtype.is_integer for dtype in dtypes),
        has_float_attrs=any(attr.type in ("float", "floats") for attr in spec.attrs.values()),
        has_defaults=any(parameter.default for parameter in parameters),
        has_optionals=any(tensor.optional for tensor in tensors),
        has_patterns=bool(analysis.input_shapes),
        has_output_patterns=bool(analysis.output_shapes),
        has_several_outputs=len(spec.outputs) > 1,
    )


def _broadcasts(spec: Spec) -> bool:
    shapes = [tensor.shape for name, tensor in spec.inputs.items() if not is_uniform(spec, name)]
    return len(shapes) > 1 and (None in shapes or len(set(shapes)) > 1)


def _support(operator: Operator) -> list[SupportRow]:
    """Rows that differ in one variable alone are merged, a variable at a time, so that each stays a full product."""
    rows = [
        SupportRow(
            tuple((dtype,) for _, dtype in signature.bindings),
            tuple(operator.support.get(soc, {}).get(signature, "") for soc in operator.spec.socs),
        )
        for signature in operator.analysis.formulas
    ]
    for column in reversed(range(len(operator.spec.dtypes))):
        merged: dict[SupportRow, tuple[DType, ...]] = {}
        for row in rows:
            rest = SupportRow(row.dtypes[:column] + row.dtypes[column + 1 :], row.engines)
            merged[rest] = merged.get(rest, ()) + row.dtypes[column]
        rows = [
            SupportRow((*rest.dtypes[:column], dtypes, *rest.dtypes[column:]), rest.engines)
            for rest, dtypes in merged.items()
        ]
    return rows


def _parameter(operator: Operator, argument: Argument) -> Parameter:
    spec, name = operator.spec, argument.name
    if argument.role == "attr":
        attr = spec.attrs[name]
        default = "" if attr.default is None else attr_text(attr.default) or '""'
        return Parameter(name, "attr", attr.type, attr.doc, default=default, choices=attr.choices, sets=attr.of or "")
    tensor = spec.inputs.get(name) or spec.outputs[name]
    shape = f"[{', '.join(tensor.shape)}]" if isinstance(tensor.shape, tuple) else tensor.shape or ""
    return Parameter(
        name, argument.role, str(tensor.dtype), tensor.doc, tensor.optional, tensor.scalar, tensor.list, shape
    )
