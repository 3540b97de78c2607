"""Headers that declare tiling structs."""

from collections.abc import Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.emit.templating import render_template
from opgen.schedule import broadcast, foreach, loop, outer, parts, resident, sort, streaming
from opgen.schedule.blocks import layout as blocks
from opgen.schedule.box import layout as box
from opgen.schedule.rows import layout as rows
from opgen.schedule.rows import runs_layout
from opgen.schedule.scatter import layout as scatter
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


def library_layouts() -> dict[str, str]:
    """The library's headers that are written from the structs that Python declares."""
    on_parts = ["opgen_parts_layout.h"]
    headers: tuple[tuple[str, str, Sequence[Enumeration | Struct], list[str]], ...] = (
        ("parts", "several schedules", [parts.CORE_SPLIT, parts.QUEUES, parts.MEMBERS], []),
        ("elementwise", "elementwise work", [streaming.SPLIT, streaming.OPERAND], on_parts),
        (
            "broadcast",
            "broadcasting",
            [broadcast.PATH, broadcast.EXPANSION, broadcast.AXES, broadcast.INPUT],
            ["opgen_elementwise_layout.h"],
        ),
        ("rows", "reductions and views", rows.TYPES, on_parts),
        ("runs", "runs that indices choose", runs_layout.TYPES, ["opgen_rows_layout.h"]),
        ("loop", "loops on the device", loop.TYPES, ["opgen_rows_layout.h"]),
        ("resident", "loops whose state stays in UB", resident.TYPES, ["opgen_loop_layout.h"]),
        ("movement", "moving elements", box.TYPES, on_parts),
        ("foreach", "work member by member", [foreach.OPERAND, foreach.FOREACH], on_parts),
        ("outer", "reductions over members or ranks", [outer.OPERAND, outer.OUTER], on_parts),
        ("sort", "sorting", sort.TYPES, on_parts),
        ("scatter", "scatters", scatter.TYPES, on_parts),
        ("grouped", "groups", blocks.TYPES, on_parts),
    )
    found: dict[str, str] = {}
    for name, subject, types, includes in headers:
        found |= layout_header(f"opgen_{name}_layout", f"The tiling data for {subject}.", types, includes)
    return found


def _declaration(member: Member) -> str:
    type_name = member.type.device if isinstance(member.type, DType) else member.type.name
    return f"{type_name} {member.name}" + (f"[{member.length}]" if member.length else "")
