"""Headers that declare tiling structs."""

from collections.abc import Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.templating import render_template
from opgen.schedule import parts
from opgen.schedule.tiling_data import Enumeration, Member, Struct


@dataclass(frozen=True)
class _StructView:
    name: str
    doc: str
    members: list[tuple[str, str]]


@dataclass(frozen=True)
class _HeaderView:
    doc: str
    guard: str
    includes: Sequence[str]
    enumerations: list[Enumeration]
    structs: list[_StructView]


def layout_header(
    name: str, doc: str, types: Sequence[Enumeration | Struct], includes: Sequence[str] = ()
) -> dict[str, str]:
    structs = [
        _StructView(struct.name, struct.doc, [(_declaration(member), member.doc) for member in struct.members])
        for struct in types
        if isinstance(struct, Struct)
    ]
    enumerations = [type_ for type_ in types if isinstance(type_, Enumeration)]
    view = _HeaderView(doc, f"OPGEN_{name.upper()}_H", includes, enumerations, structs)
    return {f"op_kernel/{name}.h": render_template("op_kernel/layout.h", view)}


def parts_header() -> dict[str, str]:
    doc = "The parts of the tiling data that several schedules have."
    return layout_header("opgen_parts_layout", doc, [parts.DEAL, parts.QUEUES, parts.MEMBERS])


def _declaration(member: Member) -> str:
    type_name = member.type.device if isinstance(member.type, DType) else member.type.name
    return f"{type_name} {member.name}" + (f"[{member.length}]" if member.length else "")
