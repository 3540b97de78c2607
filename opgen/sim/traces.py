"""The record of what a kernel executed, as `opgen::device::TraceEvent` lays it out."""

import mmap
import os
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

EVENT = np.dtype(
    [
        ("gm_offset", "u8"),  # from the start of its region
        ("gm_stride", "i8"),
        ("rows", "u4"),
        ("row_bytes", "u4"),
        ("repeats", "u4"),
        ("elements", "u4"),
        ("ub_address", "i4", 3),
        ("block_stride", "u4", 3),
        ("repeat_stride", "u4", 3),
        ("line", "u4"),
        ("core", "u4"),
        ("file", "u2"),
        ("name", "u2"),
        ("region", "i2"),
        ("kind", "u1"),
        ("pipe", "u1"),
        ("other_pipe", "u1"),
        ("event_id", "u1"),
        ("dtype", "u1"),
        ("source_dtype", "u1"),
        ("bypasses_l2", "u1"),
        ("atomic", "u1"),
        ("high_level", "u1"),
        ("reserved", "u1", 5),
    ]
)
PIPE_CODES = (0, 1, 4, 5)
"""The values of `pipe` for the scalar, vector, MTE2 and MTE3 pipes."""


@dataclass(frozen=True, eq=False)
class Trace:
    events: NDArray[Any]  # each core's in its program order
    names: tuple[str, ...]  # what `file` and `name` index

    @property
    def high_level_calls(self) -> list[str]:
        """The calls that have one event for all their instructions."""
        return sorted({self.names[name] for name in np.unique(self.events["name"][self.events["high_level"] != 0])})


class TraceFile:
    """An anonymous file that the worker appends events to."""

    def __init__(self) -> None:
        self._descriptor = os.memfd_create("opgen-trace")
        weakref.finalize(self, os.close, self._descriptor)
        self.path = f"/proc/{os.getpid()}/fd/{self._descriptor}"

    def read(self, first: int, count: int, names: list[str]) -> Trace:
        if count == 0:
            return Trace(np.zeros(0, EVENT), tuple(names))
        memory = mmap.mmap(self._descriptor, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ)
        return Trace(np.frombuffer(memory, EVENT, count, first * EVENT.itemsize), tuple(names))
