"""Runs a trace through the timing model in `cpp/`."""

import ctypes
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opgen.dtypes import DType
from opgen.hardware.cycles import cycles_per_repeat
from opgen.perf.machine import Machine
from opgen.sim import Launch, Trace, build_helper
from opgen.sim.traces import PIPE_CODES

PIPES = ("scalar", "vector", "MTE2", "MTE3")

_CORE_TIMES = np.dtype([("end", "f8"), ("busy", "f8", len(PIPES)), ("conflicts", "f8"), ("memory_bytes", "f8")])
_IS_NARROW = np.zeros(256, np.uint8)
_IS_NARROW[[dtype.code for dtype in DType if dtype.size < 4]] = 1
_IS_INTEGER = np.zeros(256, bool)
_IS_INTEGER[[dtype.code for dtype in DType if dtype.is_integer]] = True


@dataclass(frozen=True)
class Replayed:
    """Times are microseconds from when the cores start."""

    cores: NDArray[Any]  # for each: `end`, `busy` by pipe, `conflicts` and `memory_bytes`
    spans: NDArray[np.float64] | None  # for each event of the trace, its begin and end; both 0 unless it is work
    total_us: float  # with the launch


def vector_cycles(trace: Trace, machine: Machine) -> NDArray[np.float64]:
    """For each event, the cycles of its arithmetic alone: no call, and no bank conflict."""
    table = np.array([cycles_per_repeat(machine.chip.family.arch, name) for name in trace.names]).reshape(-1, 2)
    cycles: NDArray[np.float64] = table[trace.events["name"], _IS_NARROW[trace.events["dtype"]]]
    cycles *= trace.events["repeats"]
    return cycles


def index_cycles(trace: Trace, machine: Machine) -> NDArray[np.float64]:
    """For each event of a kernel that follows indices, the scalar arithmetic around it, which no trace shows.

    Each integer that is read is taken for an index. Finding, wrapping, testing and scaling it costs as much again as
    the access. Each copy has an address of its own, and holds the scalar unit as long as the shortest published copy.
    """
    events, timing = trace.events, machine.timing
    is_read = np.array([name == "GetValue" for name in trace.names], bool)[events["name"]]
    is_copy = np.isin(events["pipe"], PIPE_CODES[2:]) & (events["rows"] > 0)
    cycles: NDArray[np.float64] = (is_read & _IS_INTEGER[events["dtype"]]) * timing.scalar_access_cycles
    return cycles + is_copy * timing.copy_cycles


def replay(
    launch: Launch,
    machine: Machine,
    cycles: NDArray[np.float64] | None = None,
    *,
    spans: bool = False,
    has_indices: bool = False,
) -> Replayed:
    """`cycles` saves computing `vector_cycles` again."""
    assert launch.trace is not None, "the launch was made without `keep_trace`"
    events = launch.trace.events
    cycles = vector_cycles(launch.trace, machine) if cycles is None else cycles
    cycles = cycles + index_cycles(launch.trace, machine) if has_indices else cycles
    cores = np.zeros(launch.block_dim, _CORE_TIMES)
    times = np.zeros((len(events), 2)) if spans else None
    parameters = np.array(machine.parameters(), np.float64)
    _library().replay(
        events.ctypes,
        ctypes.c_uint64(len(events)),
        launch.block_dim,
        parameters.ctypes,
        cycles.ctypes,
        cores.ctypes,
        None if times is None else times.ctypes,
    )
    return Replayed(cores, times, machine.launch_us(launch.block_dim) + float(cores["end"].max()))


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(build_helper(Path(__file__).with_name("cpp"), "The cost model")))
