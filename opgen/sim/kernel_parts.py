"""Wraps an operator's kernel so that it is compiled once for each dtype signature and template tiling key."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from opgen.dtypes import DType
from opgen.hardware.socs import Family
from opgen.sim.compiler import CompileError, Sources, includes_of, reachable, without_comments
from opgen.sim.parts import Part, include_all, units_in
from opgen.sim.results import Definition
from opgen.sim.tiling_structs import tiling_structs

Variant = Mapping[str, DType]
"""One AI Core signature: the dtype of each tensor, by its name in the OpDef."""

_ENTRY = re.compile(
    r"(?:template\s*<([^<>;]*)>\s*)?__global__[^;(){}]*?(\w+)\s*\(([^;(){}]*?(?:GM_ADDR|__gm__)[^;(){}]*)\)"
)
_STANDARD_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include[ \t]*<(\w+|std\w+\.h|math\.h|limits\.h)>", re.MULTILINE)


@dataclass(frozen=True)
class _Entry:
    path: str
    name: str
    pointers: int
    takes_types: tuple[bool, ...]  # for each template parameter


def kernel_parts(
    sources: Sources,
    family: Family,
    variants: Sequence[Variant],
    definition: Definition | None = None,
    op_type: str = "",
) -> list[Part]:
    """A kernel that opgen generated needs no `definition`, so it can be compiled beside its OpDef.

    `op_type` keeps the kernels apart where one process loads several operators.
    """
    if not variants:
        return []
    entry = _find_entry(sources, family, definition)
    files = reachable(sources, [entry.path])
    code = {path: without_comments(text) for path, text in files.items()}
    defines = (f"-D{define}" for define in family.kernel_defines)
    flags = ("-O0", "-fvisibility-inlines-hidden", "-Werror=double-promotion", *defines)
    all_code = "\n".join(code.values())
    opening = _opening(entry, all_code) + (tiling_structs(definition, all_code) if definition else "")
    inputs = definition.inputs if definition else ()
    source = include_all([entry.path])
    bodies = [_with_macros(each, source + _register(entry, each, inputs, op_type)) for each in variants]

    # The variants share a compiler run if the headers mean the same to all, and can be read outside their namespaces.
    included = [name for name in includes_of(code[entry.path]) if name != "kernel_operator.h"]
    headers = [posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), name)) for name in included]
    preamble = code[entry.path].rpartition("#include")[0]
    reads_macros = any(
        re.search(r"\b((ORIG_)?DTYPE|FORMAT)_", text) for path, text in code.items() if path != entry.path
    )
    if reads_macros or not files.keys() >= set(headers) or re.search(r"#\s*(if|define)", preamble):
        return [Part("kernel", (opening + body,), files, flags) for body in bodies]
    spaces = "".join(f"namespace simVariant{index} {{\n{body}}}\n" for index, body in enumerate(bodies))
    return [Part("kernel", (opening + include_all(headers) + spaces,), files, flags)]


def _find_entry(sources: Sources, family: Family, definition: Definition | None) -> _Entry:
    entries = [entry for path in units_in(sources, "op_kernel") for entry in _entries_in(path, sources[path])]
    if definition is not None:
        entries = _named_by(definition, entries)
    # ops-math names a kernel for its architecture, and `_apt` is that of the 950.
    own = (*family.source_folders, *["_apt."] * family.register_based)
    others = [entry for entry in entries if not re.search(r"arch\d+|_apt\.", entry.path)]
    if len(entries) > 1:
        entries = [entry for entry in entries if any(tag in entry.path for tag in own)] or others
    if (files := len({entry.path for entry in entries})) != 1:
        raise CompileError(
            f"op_kernel must have one .cpp file with a __global__ entry for {family.name}, but has {files}."
        )
    # A file with two forms keeps the plain one for ops-math's unit tests.
    return max(entries, key=lambda entry: bool(entry.takes_types))


def _entries_in(path: str, text: str) -> Iterator[_Entry]:
    for match in _ENTRY.finditer(without_comments(text)):
        parameters = match[1].split(",") if match[1] else []
        takes_types = tuple(parameter.split()[0] in ("typename", "class") for parameter in parameters)
        yield _Entry(path, match[2], match[3].count(",") + 1, takes_types)


def _named_by(definition: Definition, entries: list[_Entry]) -> list[_Entry]:
    """The OpDef may name the file and the function. Otherwise those of the operator's name come first."""
    plain = definition.op_type.replace("_", "").lower()
    for key, what, name_of in (
        ("opFile.value", "file", lambda entry: PurePosixPath(entry.path).stem),
        ("opInterface.value", "function", lambda entry: entry.name),
    ):
        if wanted := definition.settings.get(key):
            entries = [entry for entry in entries if name_of(entry) == PurePosixPath(wanted).name]
            if not entries:
                raise CompileError(f"The OpDef's {key} is {wanted}, but no __global__ entry's {what} has that name.")
    return [entry for entry in entries if entry.name.replace("_", "").lower() == plain] or entries


def _opening(entry: _Entry, code: str) -> str:
    # The standard library comes first, while `double` is still a type. The vendor's headers bring its traits.
    standard = _STANDARD_INCLUDE.findall(code) + ["limits", "type_traits"] * ("std::" in code)
    text = "".join(f"#include <{header}>\n" for header in dict.fromkeys(standard))
    text += "#define ASCENDC_CPU_DEBUG\n" * ("<<<" in code)  # such sources keep their launch from a CPU build by it
    text += include_all(["sim/registration.h", "kernel_operator.h"])
    if entry.takes_types:
        return text + include_all(["opgen_kernel/template_instances.h"])
    # A linkage specification inside `extern "C"` overrides it. That keeps an entry named `log` apart from libm's, and
    # lets each namespace have its own. clang takes the second `extern` for a repetition.
    text += '#ifdef __clang__\n#pragma clang diagnostic ignored "-Wduplicate-decl-specifier"\n#endif\n'
    return text + '#undef __global__\n#define __global__ extern "C++"\n'


def _register(entry: _Entry, variant: Variant, inputs: Sequence[str], op_type: str) -> str:
    signature = "".join(f" {name}={dtype.code}" for name, dtype in variant.items()) + " "
    key = f'"{op_type}", "{signature}"'
    pointers = ", ".join(f"arguments[{index}]" for index in range(entry.pointers))
    if not entry.takes_types:
        thunk = f"[](uint8_t* const* arguments) {{ {entry.name}({pointers}); }}"
        return f"static bool simRegistered = ::simhost::RegisterKernel({key}, {thunk}, {entry.pointers});\n"
    values = [f"::simkeys::Argument(simSelectedKeys, number, {index})" for index in range(len(entry.takes_types))]
    chosen = (f"::simkeys::Type<{v}>" if is_type else v for v, is_type in zip(values, entry.takes_types, strict=True))
    input_codes = ", ".join(str(variant[name].code) for name in inputs)
    output_codes = ", ".join(str(dtype.code) for name, dtype in variant.items() if name not in inputs)
    return f"""\
template <unsigned number>
struct SimInstance {{
    static constexpr bool fits =
        ::simkeys::Fits(simDeclaredKeys, simSelectedKeys, number, {{{input_codes}}}, {{{output_codes}}});
    static constexpr uint64_t key = simDeclaredKeys.Encode({{{", ".join(values)}}});
    static void Run(uint8_t* const* arguments) {{ {entry.name}<{", ".join(chosen)}>({pointers}); }}
}};
static bool simRegistered = ::simhost::RegisterKernel(
    {key}, ::simkeys::Dispatch<SimInstance, ::simkeys::CountInstances(simSelectedKeys)>, {entry.pointers});
"""


def _with_macros(variant: Variant, body: str) -> str:
    macros = {f"DTYPE_{name.upper()}": dtype.device for name, dtype in variant.items()}
    macros |= {f"FORMAT_{name.upper()}": "FORMAT_ND" for name in variant}
    macros |= {f"ORIG_DTYPE_{name.upper()}": f"DT_{dtype.cann}" for name, dtype in variant.items()}
    defines = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    return defines + body + "".join(f"#undef {name}\n" for name in macros)
