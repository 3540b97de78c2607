"""The spec, as frozen pydantic models. Short forms are already expanded.

Each field is checked here by itself. `checks` holds the rules that relate one field to another.
"""

import contextlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from opgen.dtypes import DType
from opgen.spec import kinds
from opgen.spec.values import AttrType, AttrValue, Auto, attr_value, expected

__all__ = [
    "Aclnn",
    "Attr",
    "AttrType",
    "AttrValue",
    "Auto",
    "Body",
    "Case",
    "CaseFile",
    "Fallback",
    "Spec",
    "Tensor",
    "Tests",
    "Tiling",
    "TypeVariable",
]


def _about(description: str) -> Any:
    return Field(description=description)


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _long_form(cls, written: object) -> object:
        if not isinstance(written, dict):
            return cls._expand(written)
        # A section whose lines are all commented out is as good as absent.
        fields = cls.model_fields
        return {
            key: value
            for key, value in written.items()
            if value is not None or key not in fields or fields[key].is_required()
        }

    @classmethod
    def _expand(cls, short: object) -> object:
        return short


class TypeVariable(_Model):
    """The dtypes that a type variable can take. A plain list is short for `aicore`."""

    aicore: Annotated[kinds.OneOrMore[kinds.DTypeName], _about("Dtypes that run on the AI Core.")] = ()
    aicpu: Annotated[kinds.OneOrMore[kinds.DTypeName], _about("Dtypes that run on the AI CPU.")] = ()

    @property
    def choices(self) -> tuple[DType, ...]:
        return tuple(dict.fromkeys(self.aicore + self.aicpu))

    @classmethod
    def _expand(cls, short: object) -> object:
        return short if isinstance(short, cls) else {"aicore": short}


class Tensor(_Model):
    """An input or an output. A dtype or a type variable alone is short for `dtype`."""

    # A plain string is a type variable.
    dtype: Annotated[kinds.DTypeOrVariable, _about("A dtype, or a type variable from `dtypes`.")]
    # The text of each dim, or of a whole expression.
    shape: Annotated[kinds.Shape | None, _about("Dims, as in [..., H]. One name is one size throughout.")] = None
    list: Annotated[kinds.Flag, _about("A list of tensors.")] = False
    optional: Annotated[kinds.Flag, _about("A call may leave it out.")] = False
    scalar: Annotated[kinds.Flag, _about("An input that aclnn takes as an aclScalar.")] = False
    ends: Annotated[kinds.Expression | None, _about("An input of cumulative group ends, up to this dim.")] = None
    counts: Annotated[kinds.Expression | None, _about("An input of group sizes, which add up to at most this dim.")] = (
        None
    )
    doc: Annotated[kinds.Text, _about("What it is, for the README and the aclnn header.")] = ""

    @property
    def groups_key(self) -> str | None:
        """`ends` or `counts`, if this input gives the groups."""
        return "ends" if self.ends else "counts" if self.counts else None

    @classmethod
    def _expand(cls, short: object) -> object:
        return short if isinstance(short, cls) else {"dtype": short}


class Attr(_Model):
    """A value that the host knows before the kernel starts."""

    type: Annotated[kinds.AttrTypeName, _about("The attr's type.")]
    # Of the attr's own type.
    default: Annotated[kinds.AnyAttrValue | None, _about("Without one, the attr is required.")] = None
    choices: Annotated[kinds.OneOrMore[kinds.Text], _about("The values that a str attr accepts.")] = ()
    of: Annotated[kinds.Text | None, _about("The type variable that a dtype attr sets.")] = None
    value: Annotated[kinds.Expression | None, _about("An expression that derives it. aclnn then hides it.")] = None
    input: Annotated[kinds.Position | None, _about("Its position among the inputs of case files, as a constant.")] = (
        None
    )
    doc: Annotated[kinds.Text, _about("What it is, for the README and the aclnn header.")] = ""

    @field_validator("default")
    @classmethod
    def _of_own_type(cls, default: AttrValue | None, info: ValidationInfo) -> AttrValue | None:
        return attr_value(info.data["type"], default) if default is not None and "type" in info.data else default

    @classmethod
    def _expand(cls, short: object) -> object:
        if isinstance(short, cls):
            return short
        raise expected("a mapping such as {type: float, default: 1.0}", short)


class Body(_Model):
    """Hand-written C++ in place of `compute`. Its files are named from the spec's folder."""

    aicore: Annotated[kinds.FileName | None, _about("The file with the AI Core's Compute function.")] = None
    aicpu: Annotated[kinds.FileName | None, _about("The file with the AI CPU's Compute function.")] = None
    golden: Annotated[kinds.Golden, _about("What the body must compute, as file.py:function.")]
    cores: Annotated[kinds.Expression | None, _about("The most AI Cores that a call has work for.")] = None
    workspace: Annotated[kinds.Expression | None, _about("The bytes of global memory that the AI Cores share.")] = None

    _folder: Path = PrivateAttr(default_factory=Path)

    def place_in(self, folder: Path) -> None:
        self._folder = folder

    @property
    def is_golden_only(self) -> bool:
        """Such a spec renders nothing. It says what the C++ in some folder must compute."""
        return not self.aicore and not self.aicpu

    @property
    def files(self) -> tuple[str, ...]:
        """The names of the files that go with the spec."""
        return tuple(dict.fromkeys(filter(None, (self.aicore, self.aicpu, self.golden.rpartition(":")[0]))))

    def path(self, name: str) -> Path:
        return self._folder / name


class Tiling(_Model):
    """How the work is cut up. It changes an operator's speed, never its results."""

    core_split: Annotated[
        kinds.CoreSplit,
        _about("big_small: the first cores take one block more. even: equal shares, and the last takes the rest."),
    ] = "auto"
    buffers: Annotated[kinds.Buffers, _about("2 overlaps copying with computing.")] = "auto"
    tile_elements: Annotated[kinds.TileElements, _about("The most elements in one tile.")] = "auto"
    max_cores: Annotated[kinds.CoreCount, _about("The most cores that one call uses.")] = "auto"
    l2_bypass: Annotated[kinds.AutoOrFlag, _about("Whether copies bypass the L2 cache.")] = "auto"


class Fallback(_Model):
    """Which calls go to the AI CPU although their dtypes could run on the AI Core."""

    when: Annotated[kinds.Expression, _about("A condition on what the host knows.")]


class Aclnn(_Model):
    """The C entry points."""

    name: Annotated[kinds.OpType | None, _about("What follows 'aclnn' in their names. By default, the op type.")] = None
    args: Annotated[tuple[kinds.Text, ...] | None, _about("Their order. By default: inputs, attrs, outputs.")] = None
    inplace: Annotated[kinds.Flag, _about("Adds aclnnInplaceXxx: the first output goes to the first input.")] = False
    promote: Annotated[
        kinds.Promotion, _about("Lets inputs of one type variable differ. 'float' also sends integers to float32.")
    ] = False


class Case(_Model):
    """One call to test. What it leaves out is chosen as for the generated cases."""

    name: Annotated[kinds.Text, _about("Its name in the report.")] = ""
    shapes: Annotated[
        dict[str, kinds.CaseShape], _about("For each input its shape, a list's shapes, or null if it is absent.")
    ] = {}
    dtypes: Annotated[dict[str, kinds.DTypeName], _about("The dtype of each type variable.")] = {}
    attrs: Annotated[dict[str, kinds.AnyAttrValue], _about("The value of each attr.")] = {}
    values: Annotated[dict[str, kinds.Elements], _about("The elements of each input, repeated to fill its shape.")] = {}


class CaseFile(_Model):
    """How the rows of a case file that was written for another signature map onto this one."""

    operator: Annotated[kinds.OneOrMore[kinds.Text], _about("What those rows call it. By default, anything.")] = ()
    inputs: Annotated[tuple[kinds.Text, ...] | None, _about("A name for each of a row's inputs, in order.")] = None
    outputs: Annotated[tuple[kinds.Text, ...] | None, _about("A name for each of a row's outputs, in order.")] = None
    attrs: Annotated[
        dict[str, kinds.Expression], _about("For an attr or an input, its value from the row's attrs and inputs.")
    ] = {}
    when: Annotated[kinds.OneOrMore[kinds.Expression], _about("Conditions. A row that breaks one is skipped.")] = ()
    ignore: Annotated[kinds.OneOrMore[kinds.Text], _about("A row's attrs and inputs that change no result.")] = ()


class Tests(_Model):
    """Additions to the tests that follow from the rest of the spec."""

    ranges: Annotated[dict[str, kinds.Range], _about("For each input, [low, high] of its random values.")] = {}
    distinct: Annotated[kinds.OneOrMore[kinds.Text], _about("Integer inputs whose random values all differ.")] = ()
    cases: Annotated[tuple[Case, ...], _about("Extra calls.")] = ()
    case_files: Annotated[tuple[CaseFile, ...], _about("How other signatures' case files map onto this one.")] = ()
    tolerance: Annotated[
        dict[kinds.ToleranceKey, kinds.Tolerance] | None, _about("Relative and absolute error to accept.")
    ] = None
    golden: Annotated[kinds.Golden | None, _about("A second reference, as file.py:function beside the spec.")] = None


class Spec(_Model):
    """One Ascend operator."""

    spec: Annotated[kinds.Version, _about("The version of this format.")]
    name: Annotated[kinds.OpType, _about("The op type. Files and the kernel entry use its snake_case.")]
    summary: Annotated[kinds.Text, _about("One sentence for the docs.")] = ""
    # Family names: a chip's full name has been replaced by its family's.
    socs: Annotated[kinds.OneOrMore[kinds.Soc], _about("SoC families, or chips by their full names.")] = ("ascend910b",)
    dtypes: Annotated[dict[str, TypeVariable], _about("Type variables.")] = {}
    signatures: Annotated[
        tuple[dict[str, kinds.OneOrMore[kinds.DTypeName]], ...],
        _about("The allowed combinations of type variables. An omitted variable is free."),
    ] = ()
    inputs: Annotated[dict[str, Tensor], _about("The inputs, in order.")] = {}
    outputs: Annotated[dict[str, Tensor], _about("The outputs, in order. One with an input's name updates it.")]
    attrs: Annotated[dict[str, Attr], _about("The attrs, in order.")] = {}
    require: Annotated[kinds.OneOrMore[kinds.Expression], _about("Conditions. A false one gives status 161002.")] = ()
    compute: Annotated[kinds.Text, _about("The formula: assignments in Python syntax with numpy's names.")]
    body: Body | None = Field(default=None, description=Body.__doc__)
    tiling: Tiling = Field(default_factory=Tiling.model_construct, description=Tiling.__doc__)
    fallback: Fallback | None = Field(default=None, description=Fallback.__doc__)
    ranks: Annotated[tuple[kinds.WorldSize, ...], _about("The world sizes of a multi-device operator.")] = ()
    aclnn: Aclnn = Field(default_factory=Aclnn.model_construct, description=Aclnn.__doc__)
    tests: Tests = Field(default_factory=Tests.model_construct, description=Tests.__doc__)

    @model_validator(mode="before")
    @classmethod
    def _no_formula_beside_a_body(cls, written: object) -> object:
        if isinstance(written, dict) and written.get("body") is not None and written.get("compute") is None:
            return {**written, "compute": ""}
        return written

    @field_validator("socs")
    @classmethod
    def _each_family_once(cls, socs: tuple[str, ...]) -> tuple[str, ...]:
        if not socs:
            raise ValueError("list at least one SoC")
        return tuple(dict.fromkeys(socs))

    @field_validator("tests")
    @classmethod
    def _case_attrs_of_own_type(cls, tests: Tests, info: ValidationInfo) -> Tests:
        declared = info.data.get("attrs", {})
        cases = []
        for case in tests.cases:
            attrs = dict(case.attrs)
            for name in attrs.keys() & declared.keys():
                with contextlib.suppress(ValueError):  # `checks` reports it, at its own place
                    attrs[name] = attr_value(declared[name].type, attrs[name])
            cases.append(case.model_copy(update={"attrs": attrs}))
        return tests.model_copy(update={"cases": tuple(cases)})
