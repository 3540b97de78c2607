"""Finds the function in op_kernel that a launch calls."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from opgen.hardware.socs import Family
from opgen.sim.compiler import CompileError, Sources, find_compiler, without_comments
from opgen.sim.parts import units_in
from opgen.sim.results import Definition

_ENTRY = re.compile(
    r"(?:template\s*<([^<>;]*)>\s*)?__global__[^;(){}]*?(\w+)\s*\(([^;(){}]*?(?:GM_ADDR|__gm__)[^;(){}]*)\)"
)
_BRACE = re.compile(r"\bnamespace\s+([\w:]+)\s*\{|[{}]")
_INCLUDE_LINE = re.compile(r"^[ \t]*#[ \t]*include.*", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    path: str
    scope: str  # its namespaces, as in `outer::inner::`
    name: str
    pointers: int
    takes_types: tuple[bool, ...]  # for each template parameter


def find_entry(sources: Sources, family: Family, definition: Definition | None) -> Entry:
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
    if len(entries) > 1:
        active = list(_entries_in(entries[0].path, _active_text(sources[entries[0].path], family)))
        entries = [entry for entry in entries if entry in active] or entries
    # A file with two forms keeps the plain one for ops-math's unit tests.
    return max(entries, key=lambda entry: bool(entry.takes_types))


def _entries_in(path: str, text: str) -> Iterator[Entry]:
    code = without_comments(text)
    for match in _ENTRY.finditer(code):
        parameters = match[1].split(",") if match[1] else []
        takes_types = tuple(parameter.split()[0] in ("typename", "class") for parameter in parameters)
        yield Entry(path, _scope_after(code[: match.start()]), match[2], match[3].count(",") + 1, takes_types)


def _scope_after(code: str) -> str:
    scopes: list[str] = []
    for brace in _BRACE.finditer(code):
        if brace[0] == "}":
            del scopes[-1:]
        else:
            scopes.append(f"{brace[1]}::" if brace[1] else "")
    return "".join(scopes)


def _active_text(text: str, family: Family) -> str:
    """Without the branches of `#if` that are for other chips. Only the macros of the device compiler are known."""
    command = [*find_compiler().command, "-E", "-P", "-x", "c++", *(f"-D{each}" for each in family.kernel_defines), "-"]
    alone = _INCLUDE_LINE.sub("", text).encode(errors="replace")
    return subprocess.run(command, input=alone, capture_output=True).stdout.decode(errors="replace")


def _named_by(definition: Definition, entries: list[Entry]) -> list[Entry]:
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
