"""The structs that CANN's operator compiler gives a kernel for the tiling data that its host code registers."""

import re

from opgen.sim.compiler import CompileError, Sources
from opgen.sim.missing import is_undeclared
from opgen.sim.results import Definition, TilingLayout


def tiling_structs(definition: Definition, code: str) -> str:
    """The operator's default struct, and that of each tiling key which the kernel's code names."""
    layouts = definition.layouts
    if definition.op_type not in layouts:
        return ""
    default = layouts[definition.op_type]
    # A kernel that registers a struct gets none. But it may do so only for another chip, with a struct of another name.
    if "REGISTER_TILING_DEFAULT" in code and re.search(rf"\b(struct|class)\s+{default.name}\s*\{{", code):
        return ""
    keys = (f"{definition.op_type}_{number}" for number in re.findall(r"\b(\d+)[uUlL]*\b", code))
    structs: dict[str, str] = {}
    for layout in (default, *(layouts[key] for key in keys if key in layouts)):
        _declare(layout, layouts, structs)
    return "".join(structs.values()) + f"REGISTER_TILING_DEFAULT({default.name});\n"


def why_no_struct(definition: Definition, sources: Sources, errors: str) -> str:
    """The user's mistake, if the compiler's errors come from tiling data that the operator has not registered."""
    op_type = definition.op_type
    defined = re.findall(r"BEGIN_TILING_DATA_DEF\(\s*(\w+)", "".join(sources.values()))
    missed = [name for name in ("OpgenDefaultTiling", *defined) if is_undeclared(name, errors)]
    if op_type in definition.layouts or not missed:
        return ""
    struct = defined[0] if len(defined) == 1 else "YourStruct"
    others = ", ".join(key for key in definition.layouts if not key.endswith(("Op", "OpApi")))
    return (
        f"The kernel reads tiling data, but no struct is registered for {op_type}"
        + (f", only for {others}. " if others else ". ")
        + f"Write REGISTER_TILING_DATA_CLASS({op_type}, {struct}) after END_TILING_DATA_DEF in op_host. "
        "For a plain struct, write REGISTER_TILING_DEFAULT in the kernel, before GET_TILING_DATA."
    )


def _declare(layout: TilingLayout, layouts: dict[str, TilingLayout], structs: dict[str, str]) -> None:
    members = []
    for field in layout.fields:
        scope = ""
        if field.is_struct and f"{field.type}OpApi" in layouts:
            scope = "::AscendC::"
        elif field.is_struct and f"{field.type}Op" in layouts:
            _declare(layouts[f"{field.type}Op"], layouts, structs)
        elif field.is_struct:
            raise CompileError(
                f"{layout.name} holds a {field.type}, which the kernel cannot see. "
                f"Add REGISTER_TILING_DATA_CLASS({field.type}Op, {field.type})."
            )
        extent = f"[{field.count}]" if field.count else ""
        members.append(f"    {scope}{field.type} {field.name}{extent};\n")
    structs.setdefault(layout.name, f"class {layout.name} {{\npublic:\n{''.join(members)}}};\n")
