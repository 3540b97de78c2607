"""Tells whether a file is still what it was, mostly without reading it."""

import functools
import hashlib
import os
from collections.abc import Sequence

Stamp = Sequence[int | str]
"""A file's size, its two times of change, and a hash of its content."""

UNKNOWN: Stamp = (-1, 0, 0, "")  # no file has it


def stamp(path: str, unchanged_during: range = range(0)) -> Stamp:
    """A file that changed in that span of nanoseconds may not be what a compiler read then, so it is `UNKNOWN`."""
    try:
        status = _status(path)
        return UNKNOWN if status[2] in unchanged_during else (*status, _hash(path, status))
    except OSError:
        return UNKNOWN


def has_stamp(path: str, known: Sequence[int | str]) -> bool:
    """Only the content counts: a checkout, or a cache that CI restores, has new times."""
    try:
        status = _status(path)
        return status[0] == known[0] and (status == tuple(known[:3]) or _hash(path, status) == known[3])
    except OSError:
        return False


def _status(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@functools.cache
def _hash(path: str, _status: tuple[int, int, int]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
