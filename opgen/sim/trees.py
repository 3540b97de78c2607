"""What an operator's folder takes from the source tree around it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen.errors import UsageError
from opgen.sim.compiler import Sources, includes_of, read_source, without_comments

_DEFINITION = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")


@dataclass(frozen=True)
class Tree:
    op_type: str = ""  # the one to build, if the folder defines several
    includes: tuple[Path, ...] = ()  # the folders of shared headers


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
        for name in includes_of(text):
            place = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if place in sources or place in found or place.startswith(("../", "/")):
                continue
            header = next((each for each in _candidates(name, on_disk, folder, includes) if each.is_file()), None)
            if header is None:
                continue
            header = header.resolve()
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


def _candidates(name: str, includer: Path, folder: Path, includes: Sequence[Path]) -> list[Path]:
    places = [includer.parent / name, *(each / name for each in includes)]
    if beside := re.fullmatch(r"(?:\.\./)+([^./][^/]*)/(.+)", name):
        places += [parent / beside[1] / "op_kernel" / beside[2] for parent in (folder.resolve().parent, *includes)]
    return places
