"""The system's C++ compiler."""

import os
import posixpath
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen.cache.dependencies import files_read
from opgen.errors import MissingToolError, OpgenError, UsageError
from opgen.resources import SHARED_FOLDER
from opgen.sim.missing import what_is_missing

Sources = Mapping[str, str]
"""The text of each file, by its relative path."""

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
_MACRO_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include[ \t]+\w", re.MULTILINE)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_SHOWN_LINES = 40
_LINES_BEFORE = 4  # the first error, which say how the compiler came to it


class CompileError(OpgenError):
    """Sources that the compiler, or the loader, refused."""


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    identity: tuple[str, int, int]  # changes when the compiler is replaced, and is cheaper than asking for its version
    environment: tuple[str, ...]  # the variables that add to its search paths

    @property
    def is_clang(self) -> bool:
        return b"clang" in subprocess.run([*self.command, "--version"], capture_output=True, check=False).stdout

    def compile(self, arguments: Sequence[str], folder: Path, subject: str, text: str = "") -> list[str]:
        """Compiles without linking. Returns the files that it read, and leaves what it said in `warnings.txt`."""
        (folder / "warnings.txt").write_text(self.run(["-c", "-MD", *arguments], folder, subject, text))
        return files_read(folder)

    def link(self, arguments: Sequence[str], folder: Path, subject: str) -> None:
        """Links the objects in the folder, and deletes them."""
        objects = sorted(folder.glob("*.o"))
        self.run([*(path.name for path in objects), *arguments], folder, subject)
        for path in objects:
            path.unlink()

    def run(self, arguments: Sequence[str], folder: Path, subject: str, text: str = "") -> str:
        """Returns the warnings."""
        done = subprocess.run(
            [*self.command, *arguments],
            cwd=folder,
            input=text,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if done.returncode != 0:
            lines = done.stdout.splitlines()
            first_error = next((number for number, line in enumerate(lines) if " error: " in line), 0)
            shown = "\n".join(lines[max(first_error - _LINES_BEFORE, 0) :][:_SHOWN_LINES])
            raise CompileError(f"{subject} does not compile:\n{shown}{what_is_missing(done.stdout)}")
        return done.stdout


def find_compiler() -> Compiler:
    if sys.platform != "linux":
        raise MissingToolError("The simulator runs on Linux only. Use a container, or WSL on Windows.")
    name, *options = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    found = shutil.which(name)
    if found is None:
        raise MissingToolError(
            f"The simulator needs a C++17 compiler, and {name!r} was not found. Install g++ "
            "(`apt install g++` or `dnf install gcc-c++`), or name another compiler in CXX."
        )
    status = os.stat(found)
    return Compiler(
        (os.path.abspath(found), *options),
        (os.path.realpath(found), status.st_size, status.st_mtime_ns),
        tuple(os.environ.get(name, "") for name in ("CPATH", "CPLUS_INCLUDE_PATH")),
    )


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def includes_of(text: str) -> list[str]:
    return _INCLUDE.findall(text)


def reachable(sources: Sources, roots: Iterable[str]) -> dict[str, str]:
    """The roots and every file that they may include: the one beside the includer, or else all of that name."""
    found: set[str] = set()
    pending = list(roots)
    while pending:
        path = pending.pop()
        if path in found:
            continue
        found.add(path)
        for name in includes_of(sources[path]):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            ending = "/" + posixpath.basename(name)
            pending += [beside] if beside in sources else [other for other in sources if f"/{other}".endswith(ending)]
    return {path: sources[path] for path in sorted(found)}


def aliases(sources: Sources) -> dict[str, str]:
    """Headers that forward to an operator's own, for includes that name those from the top of a repository."""
    names = {name for text in sources.values() for name in includes_of(text) if not name.startswith((".", "/"))}
    return {
        name: f'#include "{posixpath.relpath(path, posixpath.dirname(name))}"\n'
        for name in sorted(names)
        for path in sources
        if name.endswith(f"/{path}") and ".." not in name
    }


def folders_with_more(files: Sources, origin: Path) -> list[Path]:
    """The folders on disk of those files that include something there which is not among the sources."""
    folders = set()
    for path, text in files.items():
        folder = posixpath.dirname(path)
        names = [name for name in includes_of(text) if posixpath.normpath(posixpath.join(folder, name)) not in files]
        if _MACRO_INCLUDE.search(text) or any(os.path.isfile(origin / folder / name) for name in names):
            folders.add(origin.absolute() / folder)
    return sorted(folders)


def read_source(path: Path) -> str:
    """Bytes that are not UTF-8 stay as they are."""
    return path.read_text("utf-8-sig", "surrogateescape")


def read_sources(folder: Path) -> dict[str, str]:
    """The C++ and JSON files under a folder, but for its tests, and what those take from opgen's shared folder."""
    sources = {
        path.relative_to(folder).as_posix(): read_source(path)
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".cpp", ".h", ".hpp", ".inc", ".json")
        and path.is_file()
        and path.relative_to(folder).parts[0] != "tests"
    }
    return with_shared_headers(sources, folder)


def with_shared_headers(sources: Sources, folder: Path) -> dict[str, str]:
    """An operator's files, and the headers that they reach in the shared folder, by their paths from `folder`."""
    found, pending = dict(sources), list(sources)
    while pending:
        includer = pending.pop()
        for name in includes_of(found[includer]):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
            if path in found or not path.startswith(f"../{SHARED_FOLDER}/"):
                continue
            if (folder / path).is_file():
                found[path] = read_source(folder / path)
                pending.append(path)
            elif not includer.startswith("../"):  # the library's own includes may be CANN's
                raise UsageError(
                    f"{folder / includer} includes {name}, which is not there. Keep {SHARED_FOLDER} beside the "
                    "operator's folder, or render with `self-contained = true` in [tool.opgen]."
                )
    return found


def write_sources(sources: Sources, folder: Path) -> str:
    """Returns where in the folder they start: one level down, if some belong beside the operator's own folder."""
    root = "operator" if any(name.startswith("../") for name in sources) else ""
    for name, text in sources.items():
        path = folder / posixpath.normpath(posixpath.join(root, name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "surrogateescape")
    return root
