"""Turns an operator's folder into the translation units that stand for its real builds."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen.conform.toolkit import Part, Toolkit
from opgen.dtypes import DType

# The compiler accepts many later features in C++11 with a mere warning.
_CPP11 = ("-std=c++11", "-Werror", "-Wno-deprecated-declarations")
_OPTIONS: dict[Part, tuple[str, ...]] = {
    "op_kernel": ("-std=c++17", "-DASCENDC_CPU_DEBUG=1", "-D__CCE_KT_TEST__=1"),
    "op_host": (*_CPP11, "-fPIC", "-D_GLIBCXX_USE_CXX11_ABI=0"),  # op_build loads the OpDefs
    "op_api": ("-std=c++17",),
    "op_kernel_aicpu": _CPP11,
    "examples": ("-std=c++17",),
}

# The tiling macros come from the operator compiler, not from a header. Its data is const in a build for static shapes.
KERNEL_PREAMBLE = """\
#include "tikicpulib.h"
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) const Struct name = *reinterpret_cast<Struct*>(address)
#define GET_TILING_DATA_MEMBER(Struct, part, name, address) const auto name = reinterpret_cast<Struct*>(address)->part
"""

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)
_STANDARD_INCLUDE = re.compile(r"^#include <\w+>$", re.MULTILINE)
_ENTRY = re.compile(rb"__global__[^;(){}]*?(\w+)\s*\(")
_DTYPE_MACRO = re.compile(rb"\b(?:ORIG_)?DTYPE_\w+")

Contents = tuple[tuple[str, bytes], ...]
"""Files, by their paths in an operator's folder."""


@dataclass(frozen=True)
class Variant:
    """One build of a kernel: the dtype of each tensor that is present, by its name in the OpDef."""

    label: str
    dtypes: Mapping[str, DType]

    @property
    def macros(self) -> dict[str, str]:
        macros = {}
        for name, dtype in self.dtypes.items():
            macros[f"DTYPE_{name.upper()}"] = dtype.device
            macros[f"ORIG_DTYPE_{name.upper()}"] = f"DT_{dtype.cann}"
        return macros


@dataclass(frozen=True)
class Unit:
    """One run of the compiler, in an operator's folder."""

    folder: Path
    file: str
    options: tuple[str, ...]
    preamble: str  # what the real build puts before the file
    includes: str  # the toolkit's headers that the file includes, which may be precompiled
    text: str
    contents: Contents  # the operator's own files that it reads
    label: str = ""
    # If this unit stands for several builds and fails, these give the verdict, and show which of them are at fault.
    parts: tuple["Unit", ...] = ()


def compiler_options(toolkit: Toolkit, part: Part, defines: Sequence[str] = ()) -> tuple[str, ...]:
    return (
        *_OPTIONS[part],
        "-Werror=return-type",
        *(f"-D{define}" for define in defines),
        *(f"-isystem{folder}" for folder in toolkit.include_folders(part)),
    )


def host_units(toolkit: Toolkit, folder: Path) -> list[Unit]:
    """A unit for each source but the kernel."""
    units = []
    for part in _OPTIONS:
        if part == "op_kernel":
            continue
        own = ("op_api",) if part == "examples" else ()  # as its installed package would supply
        options = (*compiler_options(toolkit, part), *(f"-iquote{name}" for name in own))
        # No source includes the graph prototype. It is built with the shape inference of op_host.
        prototypes = sorted(folder.glob("op_graph/*.h")) if part == "op_host" else []
        for path in sorted((folder / part).rglob("*.cpp")) + prototypes:
            file = path.relative_to(folder).as_posix()
            contents, includes = read_source(folder, file, own)
            if part == "examples":  # acl's headers are light, so the standard library's are what takes the time
                standard = _STANDARD_INCLUDE.findall(b"".join(text for _, text in contents).decode(errors="replace"))
                includes = "".join(f"{line}\n" for line in standard) + includes
            units.append(Unit(folder, file, options, "", includes, f'#include "{file}"\n', contents))
    return units


def kernel_units(
    toolkit: Toolkit, folder: Path, name: str, defines: Sequence[str], socs: str, variants: Sequence[Variant]
) -> list[Unit]:
    """The kernel for one architecture: all variants in one unit where that checks the same, otherwise one each."""
    file = f"op_kernel/{name}.cpp"
    contents, includes = read_source(folder, file)
    options = compiler_options(toolkit, "op_kernel", defines)
    used = macros_used(contents)
    entry = next((found[1].decode() for _, content in contents if (found := _ENTRY.search(content))), name)
    distinct: dict[tuple[tuple[str, str], ...], str] = {}
    for variant in variants:
        distinct.setdefault(tuple(item for item in variant.macros.items() if item[0] in used), variant.label)

    def unit(text: str, label: str, parts: tuple[Unit, ...] = ()) -> Unit:
        return Unit(folder, file, options, KERNEL_PREAMBLE, includes, text, contents, label, parts)

    alone = [unit(_inclusion(file, entry, 0, macros), f"{socs} {label}".strip()) for macros, label in distinct.items()]
    # A header is read only once in a unit, so it would see the macros of the first variant alone.
    if len(alone) < 2 or any(_DTYPE_MACRO.search(content) for path, content in contents if path != file):
        return alone
    joint = "".join(_inclusion(file, entry, index, macros) for index, macros in enumerate(distinct))
    return [unit(joint, socs, tuple(alone))]


def macros_used(contents: Contents) -> set[str]:
    """The `DTYPE_` and `ORIG_DTYPE_` macros in some files."""
    return {macro.decode() for _, content in contents for macro in _DTYPE_MACRO.findall(content)}


def _inclusion(file: str, entry: str, index: int, macros: Sequence[tuple[str, str]]) -> str:
    """The kernel's source under one variant's macros. The entry is renamed, as the operator compiler renames it."""
    include = f'#include "{file}"'
    lines = [
        *(f"#define {name} {value}" for name, value in macros),
        f"#define {entry}(...) {entry}_variant{index}(__VA_ARGS__)",
        f"namespace variant{index} {{\n{include}\n}}" if index else include,
        f"#undef {entry}",
        *(f"#undef {name}" for name, _ in macros),
    ]
    return "\n".join(lines) + "\n"


def read_source(folder: Path, file: str, search: Sequence[str] = ()) -> tuple[Contents, str]:
    """The operator's files that a source includes, itself first, and its includes of the toolkit's, in their order.

    Only these may be precompiled: any more would hide a missing include.
    """
    contents: dict[str, bytes] = {}
    external: dict[str, None] = {}

    def visit(name: str) -> None:
        contents[name] = (folder / name).read_bytes()
        for included in map(os.fsdecode, _INCLUDE.findall(contents[name])):
            candidates = [os.path.normpath(Path(place, included)) for place in (os.path.dirname(name), *search)]
            found = next((candidate for candidate in candidates if (folder / candidate).is_file()), None)
            if found is not None and found not in contents:
                visit(found)
            elif found is None and not included.startswith("../"):  # that is the operator's, in another layout
                external[f'#include "{included}"\n'] = None

    visit(file)
    return tuple(contents.items()), "".join(external)
