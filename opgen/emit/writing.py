"""Brings an output folder up to date: wholly, or not at all."""

import contextlib
import fcntl
import os
import shutil
import signal
import threading
from collections.abc import Collection, Iterator
from pathlib import Path

from opgen.emit.checking import Difference, Rendered, differences, header_of, is_generated
from opgen.emit.header import SUFFIXES_WITH_HEADER
from opgen.errors import UsageError
from opgen.replacing import link_above

_STAGING = ".opgen-staging"


def write_operators(out: Path, rendered: Rendered, obsolete: Collection[str] = ()) -> list[Difference]:
    """Writes the files that differ, removes the stale ones, and returns what it did.

    Whatever can go wrong does so before the first file is replaced: obstacles are looked for, and all of the new
    content is put on the disk. Only renames remain, and a signal waits for those.
    """
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is not a folder")
    out.mkdir(parents=True, exist_ok=True)
    with _locked(out):
        staging = out / _STAGING
        shutil.rmtree(staging, ignore_errors=True)  # left by a run that was killed outright
        changes = differences(out, rendered, obsolete)
        obstacles = dict.fromkeys(filter(None, (_obstacle(change, out) for change in changes)))
        if os.path.lexists(staging):
            obstacles[f"{staging} is in the way; move it"] = None
        if obstacles:
            raise UsageError("\n".join(["nothing was written:", *(f"  {obstacle}" for obstacle in obstacles)]))
        with _signals_deferred():
            try:
                _stage(changes, out, staging)
                _commit(changes, out, staging)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    return changes


def _obstacle(change: Difference, out: Path) -> str | None:
    path = change.path
    if link := link_above(path, out):
        return f"{link} is in the way: opgen does not write through a symbolic link; move it, or choose another --out"
    if change.wanted is not None and os.path.lexists(path) and not (path.is_file() and is_generated(path, out)):
        why = "is a copy of another generated file" if header_of(path) else "lacks opgen's header"
        return f"{path} is in the way and {why}; move it, or choose another --out"
    parent = next(parent for parent in path.parents if os.path.lexists(parent))
    if not parent.is_dir():
        return f"{parent} is in the way of a folder; move it, or choose another --out"
    return None if os.access(parent, os.W_OK) else f"{parent} is not writable"


def _stage(changes: list[Difference], out: Path, staging: Path) -> None:
    for change in changes:
        if change.wanted is not None:
            staged = staging / change.path.relative_to(out)
            staged.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(change.wanted)


def _commit(changes: list[Difference], out: Path, staging: Path) -> None:
    # A file without a header is known by its neighbour's, so it is the first to go and the last to arrive.
    changes = sorted(changes, key=lambda change: change.path.suffix in SUFFIXES_WITH_HEADER)
    stale = [change.path for change in changes if change.wanted is None]
    for path in stale:
        path.unlink()
    for path in (change.path for change in reversed(changes) if change.wanted is not None):
        # A new folder arrives in one rename, with all of its files.
        target = path
        while not target.parent.exists():
            target = target.parent
        if (staged := staging / target.relative_to(out)).exists():
            shutil.move(staged, target)
    for path in stale:
        with contextlib.suppress(OSError):  # a folder that still holds something stays
            for folder in path.relative_to(out).parents[:-1]:
                (out / folder).rmdir()


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Makes renders into one folder take turns, without leaving a lock file in it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _signals_deferred() -> Iterator[None]:
    received: list[int] = []
    # Python delivers signals to the main thread alone.
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
