"""Build results: one folder for each, named by a hash of what is known to go into it.

What else went into it, the compiler tells afterwards. An entry's manifest has a stamp of each of those files, and of
each result. An entry that fails any of them is built again.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, get_args

from filelock import FileLock

from opgen.cache import cache_folder
from opgen.cache.stamps import Stamp, has_stamp, stamp
from opgen.errors import MissingToolError

SimKind = Literal["object", "runtime", "prelude", "host", "aicpu", "kernel", "helper", "example", "program"]
ConformKind = Literal["passed", "precompiled"]
Kind = SimKind | ConformKind

Produce = Callable[[Path], Iterable[str] | None]
"""Fills a folder, and returns the files that it read. Those in the folder itself must follow from the key."""

_MANIFEST = "manifest.json"
_PACKAGE = f"{Path(__file__).resolve().parents[1]}/"
# The folders may hold someone else's files as well.
_OWN_NAME = re.compile(
    rf"({'|'.join(get_args(SimKind) + get_args(ConformKind))})-[0-9a-f]{{24}}(\.lock|\.draft\d+|\.removed\d*)*"
)
_DAY = 24 * 3600
_UNUSED_DAYS = 30
_UNUSED_DAYS_IF_LARGE = 7  # a toolkit's precompiled headers take up to some hundreds of megabytes


def digest(*ingredients: object) -> str:
    return hashlib.sha256(repr(ingredients).encode()).hexdigest()[:24]


def is_cached(kind: Kind, key: str) -> bool:
    return _is_sound(_entry(kind, key))


def cached(kind: Kind, key: str, produce: Produce) -> Path:
    """The folder that `produce` filled for this key, now or earlier.

    A folder gets its name only when it is complete, so a build that is killed leaves nothing that looks finished.
    """
    entry = _entry(kind, key)
    try:
        if not _is_sound(entry):
            entry.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{entry}.lock"):
                if not _is_sound(entry):
                    _fill(entry, produce)
        os.utime(entry)
    except OSError as error:
        raise MissingToolError(
            f"Cannot write to the build cache {entry.parent}: {error.strerror}. Set OPGEN_CACHE to a folder with room."
        ) from error
    return entry


def remove_unused(section: Literal["sim", "conform"]) -> None:
    """Deletes the entries that no build has asked for in a long time."""
    for entry in (cache_folder() / section).glob("*"):
        if name := _OWN_NAME.fullmatch(entry.name):
            days = _UNUSED_DAYS_IF_LARGE if name[1] == "precompiled" else _UNUSED_DAYS
            with contextlib.suppress(OSError):  # another process got there first, or it is another user's
                if time.time() - entry.lstat().st_mtime > days * _DAY:
                    _remove(entry)


def _entry(kind: Kind, key: str) -> Path:
    return cache_folder() / ("conform" if kind in get_args(ConformKind) else "sim") / f"{kind}-{key}"


def _is_sound(entry: Path) -> bool:
    try:
        manifest = json.loads((entry / _MANIFEST).read_bytes())
        return all(has_stamp(f"{entry}/{name}", known) for name, known in manifest["results"].items()) and all(
            has_stamp(name if name[0] == "/" else _PACKAGE + name, known) for name, known in manifest["read"].items()
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def _fill(entry: Path, produce: Produce) -> None:
    # The compiler of a killed build may still be writing to that build's draft.
    draft = Path(f"{entry}.draft{os.getpid()}")
    _remove(draft)
    draft.mkdir()
    try:
        started = draft.stat().st_ctime_ns
        read = _stamps_of_read(produce(draft) or (), draft, started)
        results = {path.name: stamp(str(path)) for path in draft.iterdir() if path.is_file()}
        (draft / _MANIFEST).write_text(json.dumps({"results": results, "read": read}))
        _remove(entry)
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _stamps_of_read(names: Iterable[str], draft: Path, started: int) -> dict[str, Stamp]:
    """opgen's own files are named from its package, so that two installations can share an entry."""
    building, root = range(started + 1, time.time_ns()), draft.parent.resolve()
    stamps: dict[str, Stamp] = {}
    for name in names:
        # The draft will be gone, so a name must not lead through it.
        path = Path(name) if os.path.isabs(name) else (draft / name).resolve()
        if path.is_relative_to(root / draft.name):
            continue
        if path.parent.parent == draft.parent and _OWN_NAME.fullmatch(path.parent.name):
            # Another entry may be removed before this one, which then depends on what that was made from.
            stamps |= json.loads((path.parent / _MANIFEST).read_bytes())["read"]
        else:
            stamps[str(path).removeprefix(_PACKAGE)] = stamp(str(path), unchanged_during=building)
    return stamps


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path.rename(f"{path}.removed{os.getpid()}"))
    else:
        path.unlink(missing_ok=True)
