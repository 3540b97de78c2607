"""What the simulator reports. The fields come in the order in which cpp/host/report.cpp writes them."""

import itertools
from dataclasses import dataclass
from typing import Any, Literal, Self

from opgen.dtypes import DType
from opgen.errors import AclnnError, KernelFault
from opgen.sim.traces import Trace, TraceFile

_DTYPES = {dtype.code: dtype for dtype in DType}


class SimulatorFault(KernelFault):
    """A broken rule, a crash or a hang. `file` is empty, and `core` is -1, where the fault has none."""

    def __init__(self, kind: str, message: str, file: str = "", line: int = 0, core: int = -1) -> None:
        super().__init__(kind, message, file, line, core)
        self.kind, self.message, self.file, self.line, self.core = kind, message, file, line, core

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        core = f" on core {self.core}" if self.core >= 0 else ""
        return f"{place}{self.kind}{core}: {self.message}"


@dataclass(frozen=True)
class UbBuffer:
    """One call of InitBuffer: `count` buffers of `size` bytes each."""

    position: str
    offset: int
    size: int
    count: int
    file: str
    line: int


@dataclass(frozen=True)
class GmRange:
    """The loads, or the stores, of one core in one tensor. They lie from byte `begin` to just before `end`."""

    core: int
    tensor: str
    written: bool
    begin: int
    end: int
    moved_bytes: int
    transfers: int
    largest_transfer: int


@dataclass(frozen=True)
class Launch:
    """One launch of the operator's own kernel."""

    op_type: str
    engine: Literal["aicore", "aicpu"]
    block_dim: int
    tiling_key: int
    tiling_data: bytes
    workspace_sizes: tuple[int, ...]
    ub_buffers: tuple[UbBuffer, ...]
    gm_ranges: tuple[GmRange, ...]  # only in a plan, or a call with `trace`
    trace: Trace | None = None  # only with `keep_trace`

    @property
    def ub_bytes(self) -> int:
        return max((buffer.offset + buffer.size * buffer.count for buffer in self.ub_buffers), default=0)

    @classmethod
    def from_report(cls, fields: list[Any], trace_file: TraceFile | None) -> Self:
        op_type, engine, block_dim, key, data, workspaces, buffers, ranges, traced = fields
        trace = trace_file.read(*traced) if trace_file and traced else None
        ub_buffers = tuple(UbBuffer(*buffer) for buffer in buffers)
        gm_ranges = tuple(GmRange(*entry) for entry in ranges)
        return cls(op_type, engine, block_dim, key, bytes(data), tuple(workspaces), ub_buffers, gm_ranges, trace)


@dataclass(frozen=True)
class CallResult:
    """A call that ended without a fault."""

    function: str
    status: int
    message: str  # what a call that failed logged and printed
    workspace_size: int
    launches: tuple[Launch, ...]
    builtins: tuple[str, ...]  # CANN's own l0ops, where they had data to move
    warnings: tuple[SimulatorFault, ...]
    steps: int  # the allocations and launches of the first phase
    cached: bool = False  # the executor came from the cache, so the first phase returned at once

    def check(self) -> Self:
        """Raises AclnnError unless the call succeeded."""
        if self.status != 0:
            raise AclnnError(f"{self.function} returned {self.status}: {self.message}".removesuffix(": "), self.status)
        return self


@dataclass(frozen=True)
class AttrDefinition:
    name: str
    kind: str  # bool, int, float, string, ints or floats
    required: bool


@dataclass(frozen=True)
class TilingField:
    type: str
    name: str
    count: int  # 0 unless it is an array
    is_struct: bool


@dataclass(frozen=True)
class TilingLayout:
    """What BEGIN_TILING_DATA_DEF declares, with its padding as fields."""

    name: str
    fields: tuple[TilingField, ...]


@dataclass(frozen=True)
class Definition:
    """The OpDef, for the simulated SoC."""

    op_type: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    variants: tuple[dict[str, DType], ...]
    attrs: tuple[AttrDefinition, ...]
    settings: dict[str, str]  # from ExtendCfgInfo
    layouts: dict[str, TilingLayout]  # by the first argument of REGISTER_TILING_DATA_CLASS
    read_inputs: tuple[str, ...]  # those whose values inference or tiling asks for

    @classmethod
    def from_report(cls, report: dict[str, Any]) -> Self:
        names = tuple(name for name, *_ in report["tensors"])
        # A tensor has a dtype for each column, or else a list of them that goes with every column.
        paired = {name: codes for name, codes, free in report["tensors"] if not free}
        listed = {name: free for name, _, free in report["tensors"] if free}
        columns = list(zip(*paired.values(), strict=False)) if paired else [()]
        combinations = (
            dict(zip((*paired, *listed), (*column, *choice), strict=True))
            for column in dict.fromkeys(columns)
            for choice in itertools.product(*listed.values())
        )
        variants = tuple(
            {name: _DTYPES[codes[name]] for name in names}
            for codes in combinations
            if names and _DTYPES.keys() >= set(codes.values())
        )
        attrs = tuple(AttrDefinition(*attr) for attr in report["attrs"])
        layouts = {
            key: TilingLayout(name, tuple(TilingField(*field) for field in fields))
            for key, name, fields in report["layouts"]
        }
        inputs, outputs = names[: report["inputs"]], names[report["inputs"] :]
        settings, read_inputs = dict(report["settings"]), tuple(report["read"])
        return cls(report["type"], inputs, outputs, variants, attrs, settings, layouts, read_inputs)
