"""The C++ headers that depend on no spec, and the two ways in which an operator gets them.

Templates include a header as if it stood in the operator's own folder. A self-contained folder then gets a copy of each
one that it reaches. Otherwise those includes are pointed at the shared folder, which holds the whole library.
"""

import functools
import hashlib
import posixpath
import re
from collections.abc import Mapping

from opgen.emit.kernel.layout import library_layouts
from opgen.resources import LIBRARY, SHARED_FOLDER, VERSION

_INCLUDE = re.compile(r'^#include "([^"\n]+)"', re.MULTILINE)
_SHARED_KERNEL_INCLUDES = re.compile(rf'(?:^#include "\.\./\.\./{SHARED_FOLDER}/op_kernel/.*\n)+', re.MULTILINE)
_NAMESPACE = re.compile(r"^namespace (opapi|opcall|opgen|opgraph) \{\n(.*?)^\} // namespace \1$", re.M | re.DOTALL)


def whole_library() -> dict[str, str]:
    """The files of the shared folder. Its namespace is named for the release, so that an edit changes one file."""
    return _in_namespace(_headers(), f"v{VERSION.replace('.', '_')}")


def copies_for(files: Mapping[str, str]) -> dict[str, str]:
    """The headers that an operator's files reach.

    Their namespace is named for their text: one process may load copies of any age, and must not mix them.
    """
    found: dict[str, str] = {}
    pending = list(files.items())
    while pending:
        path, text = pending.pop()
        for name in _INCLUDE.findall(text):
            if (header := _header(path, name)) and header not in found:
                found[header] = _headers()[header]
                pending.append((header, found[header]))
    found = dict(sorted(found.items()))
    return _in_namespace(found, f"v{hashlib.sha256(repr(found).encode()).hexdigest()[:12]}")


def using_shared_folder(files: Mapping[str, str]) -> dict[str, str]:
    """An operator's files, with their includes of the library pointed at the folder beside the operator's."""
    return {path: _pointed(path, text) if path.endswith((".cpp", ".h")) else text for path, text in files.items()}


def is_plain(path: str) -> bool:
    """Whether a header is written by hand, and so already has opgen's own style."""
    return path in _plain_headers()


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
