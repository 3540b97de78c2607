"""The layout of a tiling struct. The C++ declaration and the decoding of its bytes both come from here."""

import ctypes
from dataclasses import dataclass
from typing import Any

from opgen.dtypes import DType

_CTYPES: dict[DType, Any] = {
    DType.BOOL: ctypes.c_bool,
    DType.FLOAT32: ctypes.c_float,
    **{dtype: getattr(ctypes, f"c_{dtype}") for dtype in DType if dtype.is_integer},
}


@dataclass(frozen=True)
class Enumeration:
    name: str
    doc: str
    values: dict[str, str]  # each with its meaning


@dataclass(frozen=True)
class Member:
    name: str
    type: "DType | Enumeration | Struct"
    doc: str = ""
    length: int | None = None


@dataclass(frozen=True)
class Struct:
    name: str
    doc: str
    members: tuple[Member, ...]

    @property
    def size(self) -> int:
        return ctypes.sizeof(_ctype(self))

    def decode(self, data: bytes) -> dict[str, Any]:
        """The values by name; those of a nested struct go by a dotted name."""
        return _values(self, _ctype(self).from_buffer_copy(data))


def _ctype(type_: DType | Enumeration | Struct) -> Any:
    if isinstance(type_, Struct):
        fields = [
            (member.name, _ctype(member.type) * member.length if member.length else _ctype(member.type))
            for member in type_.members
        ]
        return type(type_.name, (ctypes.Structure,), {"_fields_": fields})
    return ctypes.c_uint32 if isinstance(type_, Enumeration) else _CTYPES[type_]


def _values(struct: Struct, record: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for member in struct.members:
        value = getattr(record, member.name)
        if isinstance(member.type, Struct):
            records = (
                {f"{member.name}[{at}]": item for at, item in enumerate(value)}
                if member.length
                else {member.name: value}
            )
            for prefix, each in records.items():
                values |= {f"{prefix}.{name}": inner for name, inner in _values(member.type, each).items()}
        elif isinstance(member.type, Enumeration):
            values[member.name] = list(member.type.values)[value]
        else:
            values[member.name] = list(value) if member.length else value
    return values
