"""Dtypes, SoCs and attr types as CANN's host APIs spell them."""

from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.spec.model import AttrType, Tensor


@dataclass(frozen=True)
class AttrSpelling:
    aclnn: str  # the parameter's type in the C API
    l0op: str  # a float must not be a double here: tiling reads the 4 bytes of a float
    opdef: str  # the method of OpAttrDef
    getter: str  # the method of gert::RuntimeAttrs


ATTRS: dict[AttrType, AttrSpelling] = {
    "float": AttrSpelling("double", "float", "Float", "GetFloat"),
    "int": AttrSpelling("int64_t", "int64_t", "Int", "GetInt"),
    "bool": AttrSpelling("bool", "bool", "Bool", "GetBool"),
    "str": AttrSpelling("const char*", "const char*", "String", "GetStr"),
    "ints": AttrSpelling("const aclIntArray*", "const aclIntArray*", "ListInt", "GetListInt"),
    "floats": AttrSpelling("const aclFloatArray*", "const aclFloatArray*", "ListFloat", "GetListFloat"),
    "dtype": AttrSpelling("int64_t", "int64_t", "Int", "GetInt"),
}
POINTER_ATTRS = ("str", "ints", "floats")


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def handle_type(tensor: Tensor) -> str:
    return "aclTensorList" if tensor.list else "aclTensor"


def ge_dtype(dtype: DType) -> str:
    return f"ge::DT_{dtype.cann}"


def soc_bit(family: str) -> str:
    """Its constant in api_checks.h."""
    return f"opapi::kAscend{family.removeprefix('ascend').upper()}"
