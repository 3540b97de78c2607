"""Compares rendered operators with an output folder. Nothing here writes."""

import difflib
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from opgen.emit.header import HEADER_BYTES, SUFFIXES_WITH_HEADER, Header, read_header

Rendered = Mapping[str, Mapping[str, str]]
"""For each operator's folder, the text of each file in it."""


@dataclass(frozen=True)
class Difference:
    path: Path
    wanted: bytes | None  # None for a file of opgen's that no spec renders any more
    found: bytes | None

    @property
    def kind(self) -> Literal["changed", "missing", "left over"]:
        return "left over" if self.wanted is None else "missing" if self.found is None else "changed"

    def diff(self) -> str:
        """A unified diff that would bring the file up to date."""
        old, new = ("/dev/null" if content is None else str(self.path) for content in (self.found, self.wanted))
        lines = difflib.unified_diff(_lines(self.found), _lines(self.wanted), old, new)
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def differences(out: Path, rendered: Rendered, obsolete: Collection[str] = ()) -> list[Difference]:
    """opgen's files in the `obsolete` folders of `out` are left over too."""
    found = []
    for folder in sorted({*rendered, *obsolete}):
        wanted = {out / folder / name: text.encode() for name, text in rendered.get(folder, {}).items()}
        for path in sorted(wanted.keys() | set(_own_files(out, folder, known=wanted))):
            content = path.read_bytes() if path.is_file() else None
            if content != wanted.get(path):
                found.append(Difference(path, wanted.get(path), content))
    return found


def header_of(path: Path) -> Header | None:
    """The header of a regular file, if it has one."""
    if path.suffix not in SUFFIXES_WITH_HEADER or path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return read_header(file.read(HEADER_BYTES).decode("utf-8-sig", errors="replace"))


def is_generated(path: Path, out: Path) -> bool:
    """Whether a file stands where its header says, or is named in the header of such a file beside it."""
    if path.suffix in SUFFIXES_WITH_HEADER:
        return _header_in_place(path, out) is not None
    headers = (_header_in_place(other, out) for other in path.parent.iterdir())
    return not path.is_symlink() and any(header and path.name in header.companions for header in headers)


def operators_in(out: Path) -> dict[str, str]:
    """Each folder that holds an operator's generated files, with the name of their spec."""
    entries = sorted(out.iterdir()) if out.is_dir() else ()
    found = {}
    for folder in (entry.name for entry in entries if entry.is_dir() and not entry.is_symlink()):
        if (header := next(filter(None, map(header_of, _own_files(out, folder, known={}))), None)) and header.spec:
            found[folder] = header.spec
    return found


def _header_in_place(path: Path, out: Path) -> Header | None:
    header = header_of(path) if os.access(path, os.R_OK) else None
    return header if header and header.path == path.relative_to(out).as_posix() else None


def _own_files(out: Path, folder: str, known: Mapping[Path, bytes]) -> Iterator[Path]:
    """The files that stand where opgen wrote them. A copy under another name is someone's own."""
    for parent, _, names in os.walk(out / folder):
        paths = [Path(parent, name) for name in names]
        if all(path in known for path in paths):
            continue
        for path in paths:
            if header := _header_in_place(path, out):
                yield path
                yield from (other for other in paths if other.name in header.companions and not other.is_symlink())


def _lines(content: bytes | None) -> list[str]:
    return [line.decode(errors="replace") for line in (content or b"").splitlines(keepends=True)]
