"""What an operator's folder takes from the source tree around it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen.errors import UsageError
from opgen.resources import SHARED_FOLDER
from opgen.sim.compiler import Sources, includes_of, read_source, without_comments
from opgen.sim.parts import units_in
from opgen.sim.runtime import simulator_sources

_DEFINITION = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")


@dataclass(frozen=True)
class Tree:
    op_type: str = ""  # the one to build, if the folder defines several
    includes: tuple[Path, ...] = ()  # the folders of shared headers
    defines: tuple[str, ...] = ()  # the macros that its build sets, as NAME or NAME=VALUE


def only_operator(sources: Sources, op_type: str, folder: Path) -> tuple[Sources, str]:
    """Without the host files of a project's other operators. The op type comes back if there was a choice."""
    defined = {
        path: set(_DEFINITION.findall(without_comments(text)))
        for path, text in sources.items()
        if path.startswith("op_host/") and path.endswith(".cpp")
    }
    types = sorted(set().union(*defined.values()))
    if len(types) < 2:
        return sources, ""
    if op_type not in types:
        raise UsageError(f"{folder} defines {', '.join(types)}. The spec's name must be one of them, not {op_type}.")
    others = {path for path, own in defined.items() if own and op_type not in own}
    return {path: text for path, text in sources.items() if path not in others}, op_type


def shared_kernel_headers(sources: Sources, folder: Path, includes: Sequence[Path]) -> dict[str, str]:
    """The headers that the kernel takes from other operators and from `includes`, each where its includer looks first.

    The vendor's build puts the `op_kernel` folders of a tree side by side, each under its operator's name. So a kernel
    writes `../norm_common/x.h` for `norm_common/op_kernel/x.h`.
    """
    found: dict[str, str] = {}
    first_name: dict[Path, str] = {}
    pending = [(path, text, folder / path) for path, text in sources.items() if path.startswith("op_kernel/")]
    while pending:
        path, text, on_disk = pending.pop()
        names = includes_of(text)
        for name in names:
            if _in_tree(name) in names:  # the file has both forms, and takes that one where it exists
                continue
            place = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if place in sources or place in found or place.startswith(("../", "/")):
                continue
            is_canns = f"include/kernel/{name}" in simulator_sources()  # as for host code, the simulator's comes first
            if (header := _find(name, on_disk, folder, () if is_canns else includes)) is None:
                continue
            if header.is_relative_to(folder.resolve()):
                first_name.setdefault(header, header.relative_to(folder.resolve()).as_posix())
            if header in first_name:  # a second copy would defeat `#pragma once`
                found[place] = f'#include "{posixpath.relpath(first_name[header], posixpath.dirname(place) or ".")}"\n'
                continue
            first_name[header] = place
            quoted = str(header).replace("\\", "\\\\").replace('"', '\\"')
            found[place] = f'#line 1 "{quoted}"\n{read_source(header)}'
            pending.append((place, found[place], header))
    return found


def shared_host_sources(sources: Sources, folder: Path, includes: Sequence[Path]) -> list[Path]:
    """The `x.cpp` of each `x.h` that op_host includes from outside the folder, or that those include in turn."""
    own = folder.resolve()
    pending = [own / path for path in units_in(sources, "op_host")]
    seen = set(pending)
    while pending:
        includer = pending.pop()
        for name in includes_of(read_source(includer)):
            if header := _find(name, includer, folder, includes):
                fresh = {path for path in (header, *_places_of_source(header)) if path.is_file()} - seen
                seen |= fresh
                pending += fresh
    return sorted(path for path in seen if path.suffix == ".cpp" and not path.is_relative_to(own))


def _in_tree(name: str) -> str | None:
    """How a kernel includes a header of opgen's shared folder before the vendor's build has moved them."""
    header = name.removeprefix(f"../{SHARED_FOLDER}/")
    return f"../../{SHARED_FOLDER}/op_kernel/{header}" if header != name else None


def _places_of_source(header: Path) -> list[Path]:
    """Beside the header, or in the same place under `src` as that has under `include` or `inc`."""
    source = header.with_suffix(".cpp")
    tops = [top for top in source.parents if top.name in ("include", "inc")]
    return [source, *(top.with_name("src") / source.relative_to(top) for top in tops)]


def _find(name: str, includer: Path, folder: Path, includes: Sequence[Path]) -> Path | None:
    places = [includer.parent / name, *(each / name for each in includes)]
    if beside := re.fullmatch(r"(?:\.\./)+([^./][^/]*)/(.+)", name):
        places += [parent / beside[1] / "op_kernel" / beside[2] for parent in (folder.resolve().parent, *includes)]
    return next((place.resolve() for place in places if place.is_file()), None)
