"""The build cache: one folder for each result, named by a hash of all that went into it."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock

from opgen.errors import MissingToolError

_UNUSED_SECONDS = 30 * 24 * 3600


def cache_root() -> Path:
    return Path(os.environ.get("OPGEN_CACHE") or platformdirs.user_cache_dir("opgen")).absolute() / "sim"


def digest(*ingredients: object) -> str:
    return hashlib.sha256(repr(ingredients).encode()).hexdigest()[:24]


def cached(name: str, key: str, produce: Callable[[Path], object]) -> Path:
    """The folder that `produce` filled for this key, now or earlier.

    A folder gets its name only when it is complete, so a build that is killed leaves nothing that looks finished.
    """
    root = cache_root()
    entry = root / f"{name}-{key}"
    try:
        if not entry.is_dir():
            root.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{entry}.lock"):
                if not entry.is_dir():
                    _fill(entry, produce)
        entry.touch()
    except OSError as error:
        raise MissingToolError(
            f"Cannot write to the build cache {root}: {error.strerror}. Set OPGEN_CACHE to a folder with room."
        ) from error
    return entry


def _fill(entry: Path, produce: Callable[[Path], object]) -> None:
    # The compiler of a killed build may still be writing to that build's draft.
    draft = Path(f"{entry}.draft{os.getpid()}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        produce(draft)
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_unused() -> None:
    """Deletes what no build has asked for in 30 days."""
    for entry in cache_root().iterdir():
        try:
            if time.time() - entry.stat().st_mtime < _UNUSED_SECONDS:
                continue
            if entry.is_dir():
                shutil.rmtree(entry.rename(f"{entry}.removed"))
            else:
                entry.unlink()
        except FileNotFoundError:
            continue  # another process got there first
