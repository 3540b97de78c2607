"""The spec, as frozen pydantic models. Short forms are already expanded."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from opgen.dtypes import DType

AttrType = Literal["float", "int", "bool", "str", "ints", "floats", "dtype"]
AttrValue = bool | int | float | str | DType | tuple[int, ...] | tuple[float, ...]
Auto = Literal["auto"]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class TypeVariable(_Model):
    aicore: tuple[DType, ...] = ()
    aicpu: tuple[DType, ...] = ()

    @property
    def choices(self) -> tuple[DType, ...]:
        return tuple(dict.fromkeys(self.aicore + self.aicpu))


class Tensor(_Model):
    dtype: DType | str  # a plain string is a type variable
    shape: tuple[str, ...] | str | None = None  # the text of each dim, or of a whole expression
    list: bool = False
    optional: bool = False
    scalar: bool = False
    ends: str | None = None
    doc: str = ""


class Attr(_Model):
    type: AttrType
    default: AttrValue | None = None  # of the attr's own type
    choices: tuple[str, ...] = ()
    of: str | None = None
    value: str | None = None
    input: int | None = None
    doc: str = ""


class Tiling(_Model):
    core_split: Literal["auto", "big_small", "even"] = "auto"
    buffers: Literal["auto", 1, 2] = "auto"
    tile_elements: Auto | int = "auto"
    max_cores: Auto | int = "auto"
    l2_bypass: Auto | bool = "auto"


class Fallback(_Model):
    when: str


class Aclnn(_Model):
    name: str | None = None
    args: tuple[str, ...] | None = None
    inplace: bool = False
    promote: bool | Literal["float"] = False


class Tests(_Model):
    ranges: dict[str, tuple[float, float]] = {}
    cases: tuple[dict[str, Any], ...] = ()
    tolerance: dict[str, float] | None = None
    golden: str | None = None


class Spec(_Model):
    spec: Literal[1]
    name: str
    summary: str = ""
    socs: tuple[str, ...] = ("ascend910b",)  # family names: a chip's full name has been replaced by its family's
    dtypes: dict[str, TypeVariable] = {}
    signatures: tuple[dict[str, tuple[DType, ...]], ...] = ()
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    attrs: dict[str, Attr] = {}
    require: tuple[str, ...] = ()
    compute: str
    tiling: Tiling = Tiling()
    fallback: Fallback | None = None
    ranks: tuple[int, ...] = ()
    aclnn: Aclnn = Aclnn()
    tests: Tests = Tests()
