"""The C++ headers that depend on no spec, and the two ways in which an operator gets them.

Templates include a header as if it stood in the operator's own folder. A self-contained folder then gets a copy of each
one that it reaches. Otherwise those includes are pointed at the shared folder, which holds the whole library.
"""

import functools
import hashlib
import posixpath
import re
from collections.abc import Mapping
from typing import Literal

from opgen.emit.kernel.layout import library_layouts
from opgen.resources import LIBRARY, SHARED_FOLDER, VERSION

_INCLUDE = re.compile(r'^#include "([^"\n]+)"', re.MULTILINE)
_SHARED_KERNEL_INCLUDES = re.compile(rf'(?:^#include "\.\./\.\./{SHARED_FOLDER}/op_kernel/.*\n)+', re.MULTILINE)
_NAMESPACE = re.compile(r"^namespace (opapi|opcall|opgen|opgraph) \{\n(.*?)^\} // namespace \1$", re.M | re.DOTALL)

Placement = Literal["shared", "copied", "scratch"]
"""In the shared folder; in the operator's own; or there too, but only to be compiled for the simulator."""


def whole_library() -> dict[str, str]:
    """The files of the shared folder."""
    return _in_namespace(_headers(), _namespace("shared"))


def with_library(files: Mapping[str, str], placement: Placement) -> dict[str, str]:
    """An operator's files, with copies of the headers that they reach, or pointed at the shared folder."""
    if placement == "shared":
        return {path: _pointed(path, text) if path.endswith((".cpp", ".h")) else text for path, text in files.items()}
    return {**files, **_in_namespace(_reached(files), _namespace(placement))}


def is_plain(path: str) -> bool:
    """Whether a header is written by hand, and so already has opgen's own style."""
    return path in _plain_headers()


@functools.cache
def _namespace(placement: Placement) -> str:
    """One process may load copies of any age and must not mix them, so theirs is named for the library's whole text.

    The others have the release's name. An edit to one header then changes one file, and rebuilds only what includes it.
    """
    if placement == "copied":
        return f"v{hashlib.sha256(repr(_headers()).encode()).hexdigest()[:12]}"
    return f"v{VERSION.replace('.', '_')}"


def _reached(files: Mapping[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    pending = list(files.items())
    while pending:
        path, text = pending.pop()
        for name in _INCLUDE.findall(text):
            if (header := _header(path, name)) and header not in found:
                found[header] = _headers()[header]
                pending.append((header, found[header]))
    return dict(sorted(found.items()))


def _pointed(path: str, text: str) -> str:
    def in_tree(include: re.Match[str]) -> str:
        header = _header(path, include[1])
        return f'#include "../../{SHARED_FOLDER}/{header}"' if header else include[0]

    text = _INCLUDE.sub(in_tree, text)
    return _SHARED_KERNEL_INCLUDES.sub(_in_either_place, text) if path.startswith("op_kernel/") else text


def _in_either_place(includes: re.Match[str]) -> str:
    """CANN's build copies each op_kernel folder to one of its operator's name. Host code reads it in the tree."""
    lines = includes[0]
    gathered = lines.replace(f"../{SHARED_FOLDER}/op_kernel/", f"{SHARED_FOLDER}/")
    first = lines.split()[1]
    return f"#if __has_include({first})\n{lines}#else // as CANN's build lays kernels out\n{gathered}#endif\n"


def _header(includer: str, name: str) -> str | None:
    path = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
    return path if path in _headers() else None


def _in_namespace(headers: Mapping[str, str], name: str) -> dict[str, str]:
    nested = rf"namespace \1 {{\ninline namespace {name} {{\n\2}} // namespace {name}\n}} // namespace \1"
    return {path: _NAMESPACE.sub(nested, text) for path, text in headers.items()}


@functools.cache
def _headers() -> dict[str, str]:
    return _plain_headers() | library_layouts()


@functools.cache
def _plain_headers() -> dict[str, str]:
    paths = sorted(LIBRARY.glob("*/*.h"))
    return {path.relative_to(LIBRARY).as_posix(): path.read_text(encoding="utf-8") for path in paths}
