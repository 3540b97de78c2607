"""Writes a package into a folder that may hold an earlier one, builds and the user's own files.

A record in the folder has a hash of each file as opgen wrote it. A file that still has that hash is opgen's to replace
or remove. Any other is the user's.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from opgen.errors import UsageError
from opgen.replacing import link_above, replace_file

RECORD = ".opgen-package.json"

Record = dict[str, list[str]]
"""For each file, the hashes that it may have. There are two while a run is under way."""


@dataclass
class Changes:
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # edited or moved since opgen wrote them
    dropped: list[str] = field(default_factory=list)  # no longer part of the package, whether removed or not
    forced: list[str] = field(default_factory=list)  # in words, all that was done only because of `force`


@dataclass
class _Objections:
    """Each is a line of text."""

    blockers: list[str] = field(default_factory=list)  # force does not help
    replaced: list[str] = field(default_factory=list)  # the user's files that are in the way
    edited: list[str] = field(default_factory=list)  # those that are in nobody's way, but that force replaces too
    foreign: list[str] = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)

    def refusal(self, force: bool) -> str | None:
        if not self.blockers and (force or not (self.replaced or self.foreign or self.left_behind)):
            return None
        sections = {
            "These are in the way, even with --force": self.blockers,
            "--force would replace these files": self.replaced + self.edited,
            "--force would replace or remove these operators": self.foreign,
            "--force would leave these files where they are": self.left_behind,
        }
        text = "".join(
            f"{heading}:\n" + "".join(f"  {line}\n" for line in dict.fromkeys(lines))
            for heading, lines in sections.items()
            if lines
        )
        return f"nothing was written.\n{text}Move them, or choose another --out."

    def overruled(self) -> list[str]:
        actions = {
            "replaced a file": self.replaced + self.edited,
            "replaced or removed an operator": self.foreign,
            "left a file behind": self.left_behind,
        }
        return [f"--force {action}: {line}" for action, lines in actions.items() for line in dict.fromkeys(lines)]


def write_package(
    out: Path,
    files: Mapping[str, str],
    objection: Callable[[Path], str | None],
    *,
    force: bool,
    prune: bool,
    moves: Mapping[str, str] | None = None,
) -> Changes:
    """Changes nothing if a user's file is in the way, unless forced. Without `prune`, other folders stay.

    `objection` says why a file that opgen wrote is not this project's to change. `moves` gives the new place of
    each file or folder that has been renamed.
    """
    contents = {name: text.encode(errors="surrogateescape") for name, text in files.items()}
    wanted = {name: [_hash(content)] for name, content in contents.items()}
    known, damage = _read_record(out / RECORD)
    changes, objections = Changes(), _Objections(replaced=[damage] if damage else [])
    folders = {name.partition("/")[0] for name in wanted}
    others = {name: hashes for name, hashes in known.items() if not prune and name.partition("/")[0] not in folders}
    for name in sorted((wanted.keys() | known.keys()) - others.keys()):
        path, found = out / name, _hash_of(out / name)
        if name not in wanted:
            changes.dropped.append(name)
            if found is not None:
                is_own = found in known[name] and not link_above(path, out)
                (changes.removed if is_own else changes.kept).append(name)
        elif [found] == wanted[name]:
            continue
        elif blocker := _blocker(path, out):
            objections.blockers.append(blocker)
        elif found is None or found in known.get(name, ()):
            changes.written.append(name)
        elif known.get(name) == wanted[name]:
            objections.edited.append(f"{path} has been edited")
            (changes.written if force else changes.kept).append(name)
        else:
            unknown = "may have been edited" if damage else "was not written by opgen"
            why = "has been edited, and opgen has a new version" if name in known else unknown
            objections.replaced.append(f"{path} {why}")
            changes.written.append(name)
    objections.foreign += filter(None, (objection(out / name) for name in changes.written + changes.removed))
    objections.left_behind += _left_behind(out, moves or {}, known, changes.removed)
    if refusal := objections.refusal(force):
        raise UsageError(refusal)
    changes.forced = objections.overruled() if force else []

    # A run that is killed leaves old and new files, and the next must know both as its own.
    _write_record(out, known | {name: [*known.get(name, ()), *wanted[name]] for name in changes.written})
    for name in changes.written:
        _replace(out / name, contents[name])
    for name in changes.removed:
        (out / name).unlink()
        with contextlib.suppress(OSError):  # a folder that still holds something stays
            for folder in PurePosixPath(name).parents[:-1]:
                (out / folder).rmdir()
    _write_record(out, others | wanted)
    return changes


def _left_behind(out: Path, moves: Mapping[str, str], known: Record, removed: Collection[str]) -> Iterator[str]:
    """The user's work in a place that the build is about to leave."""
    for old, new in moves.items():
        if not any(f"{name}/".startswith(f"{old}/") for name in known):
            continue
        for path in sorted([out / old, *(out / old).rglob("*")]):
            name = path.relative_to(out).as_posix()
            if path.is_file() and name not in removed:
                why = "has been edited" if name in known else "was not written by opgen"
                yield f"{path} {why}, and would no longer be built: {old} is now {new}"


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _hash_of(path: Path) -> str | None:
    """None if nothing is there. What is not a regular file matches no hash."""
    if not os.path.lexists(path):
        return None
    return _hash(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""


def _blocker(path: Path, out: Path) -> str | None:
    if link := link_above(path, out):
        return f"{link} is a symbolic link, which opgen does not write through"
    parent = next(parent for parent in path.parents if os.path.lexists(parent))
    if not parent.is_dir():
        return f"{parent} is in the way of a folder"
    if path.is_dir():
        return f"{path} is a folder"
    return None if os.access(parent, os.W_OK) else f"{parent} is not writable"


def _read_record(path: Path) -> tuple[Record, str | None]:
    """A damaged one is empty, and comes with the reason."""
    if not path.is_file():
        return {}, None
    try:
        record = {name: list(hashes) for name, hashes in json.loads(path.read_bytes()).items()}
        if any(PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts for name in record):
            raise ValueError("it names a file outside its folder")
    except (ValueError, AttributeError, TypeError) as error:
        return {}, f"{path} is damaged ({error})"
    return record, None


def _write_record(out: Path, record: Record) -> None:
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(record[name])}" for name in sorted(record))
    _replace(out / RECORD, f"{{\n{lines}\n}}\n".encode())


def _replace(path: Path, content: bytes) -> None:
    replace_file(path, content, 0o777 if content.startswith(b"#!") else 0o666)
