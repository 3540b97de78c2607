"""Calls a compiled operator."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, Generic, Self, TypedDict, TypeVar, Unpack

from opgen.errors import UsageError
from opgen.hardware.socs import Chip
from opgen.sim.arguments import AnyTensor, Argument, Attr, FloatArray, IntArray, SparseTensor, Tensor, TensorList
from opgen.sim.build import BuiltOperator
from opgen.sim.encoding import element_count, encode, tensors_in
from opgen.sim.process import Worker, WorkerProcess
from opgen.sim.results import CallResult, Definition, Launch, SimulatorFault
from opgen.sim.shared_memory import SharedMemory
from opgen.sim.staging import Staging
from opgen.sim.traces import TraceFile

# Fresh pages cost more than the copies into them, so an arena up to this size serves the next call too.
_MOST_KEPT_BYTES = 256 << 20
_LEAST_ARENA_BYTES = 1 << 20

_ATTR_TYPES = {"bool": bool, "int": int, "float": float, "string": str, "ints": IntArray, "floats": FloatArray}

AnyWorker = TypeVar("AnyWorker", bound=Worker)


class _Mode(IntEnum):
    """simhost::Mode."""

    RUN = 0
    PLAN = 1
    TILING_ONLY = 2


class Options(TypedDict, total=False):
    """The keywords that every kind of call takes."""

    cores: Sequence[int]  # run only these; outputs then need not be complete
    core_count: int  # what the platform reports in place of the chip's number of vector cores
    trace: bool  # fill Launch.gm_ranges
    keep_trace: bool  # fill Launch.trace too
    auto_sync: bool  # take the device compiler to insert the barriers that it can
    padded_allocations: bool  # an access to the padding after a tensor is a warning, not a fault
    failing_step: int  # make this one of CallResult.steps fail, counted from 1
    repeats: int  # make the executor repeatable, and run the second phase this many times; not with ranks
    ranks: int  # make the call on this many devices, which form a group; the result has rank 0's launches
    window_mb: int  # the group's HCCL_BUFFSIZE
    seed: int  # of the order in which the simulated ranks take turns
    null_workspace_size: bool
    null_executor: bool
    timeout: float  # in CPU seconds; the default grows with the tensors


class Driver(ABC, Generic[AnyWorker]):
    """Makes aclnn calls in a worker process.

    A status other than success is a result. A fault, a crash or a hang raises SimulatorFault, and the next call works.
    """

    def __init__(self) -> None:
        self._worker: AnyWorker | None = None
        self._arena: SharedMemory | None = None
        self._lock = threading.RLock()

    @abstractmethod
    def _start_worker(self) -> AnyWorker: ...

    @abstractmethod
    def _read_reply(self, function: str, reply: dict[str, Any], trace_file: TraceFile | None) -> CallResult: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the worker and frees its memory. A later call starts another."""
        with self._lock:
            if self._worker is not None:
                self._worker.close()
            self._worker = self._arena = None

    def call(self, function: str, arguments: Sequence[Argument], **options: Unpack[Options]) -> CallResult:
        """Runs both phases of an aclnn function. `arguments` are those before `workspaceSize`."""
        return self._run(function, arguments, _Mode.RUN, options)

    def _running_worker(self) -> AnyWorker:
        if self._worker is None or not self._worker.usable:
            self.close()
            self._worker = self._start_worker()
        return self._worker

    def _run(
        self,
        function: str,
        arguments: Sequence[Argument],
        mode: _Mode,
        options: Options,
        tensor_counts: tuple[int, int] | None = None,
    ) -> CallResult:
        tensors = list(tensors_in(arguments))
        staging = Staging([tensor for tensor in tensors if isinstance(tensor, Tensor)])
        sparse = [tensor.memory for tensor in tensors if isinstance(tensor, SparseTensor)]
        core_count = int(options.get("core_count") or 0)
        ranks = options.get("ranks", 0)
        elements = max(ranks, 1) * sum(map(element_count, tensors))
        timeout = options.get("timeout", 5 + ranks + 2e-6 * elements + 1e-3 * core_count)
        trace_file = TraceFile() if options.get("keep_trace") else None
        with self._lock:
            worker = self._running_worker()
            arena = self._arena
            if arena is None or arena.size < staging.size:
                arena = SharedMemory(max(staging.size, _LEAST_ARENA_BYTES), populate=True)
            self._arena = arena if arena.size <= _MOST_KEPT_BYTES else None
            request = {
                "function": function,
                "arguments": [encode(argument, staging, arena.serial) for argument in arguments],
                "tensor_counts": tensor_counts,
                "memories": [memory.for_worker() for memory in (arena, *sparse)],
                "staged_bytes": staging.size,
                "keep": self._arena and self._arena.serial,
                "options": (
                    int(mode),
                    core_count,
                    [int(core) for core in options.get("cores") or ()],
                    options.get("trace", mode is _Mode.PLAN) or trace_file is not None,
                    options.get("auto_sync", False),
                    options.get("padded_allocations", False),
                    options.get("failing_step", 0),
                    options.get("seed", 0),
                    trace_file and trace_file.path.encode(),
                ),
                "repeats": options.get("repeats", 0),
                "group": (ranks, options.get("window_mb", 0)),
                "null_workspace_size": options.get("null_workspace_size", False),
                "null_executor": options.get("null_executor", False),
                "timeout": timeout,
            }
            staging.copy_in(arena)
            try:
                result = self._read_reply(function, worker.ask(request, timeout), trace_file)
            except SimulatorFault as fault:
                fault.message += f" (the limit was {timeout:.3g} CPU seconds)" if fault.kind == "hang" else ""
                raise
            if result.status == 0 and mode is _Mode.RUN:
                staging.copy_out(arena)
            return result


class Simulator(Driver[WorkerProcess]):
    """One device with one operator loaded. `chip` may be any chip of the architecture that it was built for."""

    def __init__(self, built: BuiltOperator, chip: Chip | None = None) -> None:
        super().__init__()
        self.built = built
        self.chip = chip or built.chip
        if self.chip.family.arch != built.chip.family.arch:
            raise UsageError(f"An operator built for {built.chip.name} cannot run on {self.chip.name}.")

    @property
    def definition(self) -> Definition:
        with self._lock:
            return self._running_worker().definition

    def plan(
        self, function: str, arguments: Sequence[Argument], *, run_kernels: bool = True, **options: Unpack[Options]
    ) -> CallResult:
        """Like `call`, but kernels only trace what they would do, so the tensors may be Placeholders of any size."""
        return self._run(function, arguments, _Mode.PLAN if run_kernels else _Mode.TILING_ONLY, options)

    def launch(
        self,
        inputs: Sequence[AnyTensor | TensorList | None],
        outputs: Sequence[AnyTensor | TensorList | None],
        attrs: Mapping[str, Attr] | None = None,
        *,
        plan: bool = False,
        run_kernels: bool = True,
        **options: Unpack[Options],
    ) -> CallResult:
        """Runs tiling and the AI Core kernel with no aclnn function. Tensors and attrs are the OpDef's."""
        arguments = [*inputs, *outputs, *_in_definition_order(self.definition, attrs or {})]
        mode = (_Mode.PLAN if run_kernels else _Mode.TILING_ONLY) if plan else _Mode.RUN
        return self._run("sim_launch", arguments, mode, options, (len(inputs), len(outputs)))

    def _start_worker(self) -> WorkerProcess:
        return WorkerProcess(self.chip, self.built.runtime, self.built.libraries)

    def _read_reply(self, function: str, reply: dict[str, Any], trace_file: TraceFile | None) -> CallResult:
        report = json.loads(reply["report"].decode(errors="replace"))
        if report["fault"] is not None:
            raise self._located(*report["fault"])
        message = reply["output"] + reply["log"].decode(errors="replace")
        return CallResult(
            function,
            reply["status"],
            message.strip() if reply["status"] != 0 else "",
            reply["workspace_size"],
            tuple(Launch.from_report(launch, trace_file) for launch in report["launches"]),
            tuple(report["builtins"]),
            tuple(self._located(*warning) for warning in report["warnings"]),
            report["steps"],
            report["cached"],
        )

    def _located(self, kind: str, message: str, file: str, line: int, core: int) -> SimulatorFault:
        if file and self.built.folder is not None:
            file = str(self.built.folder / file)
        return SimulatorFault(kind, message, file, line, core)


def _in_definition_order(definition: Definition, attrs: Mapping[str, Attr]) -> list[Attr | None]:
    """None stands for the OpDef's default."""
    if unknown := attrs.keys() - {attr.name for attr in definition.attrs}:
        raise UsageError(f"{definition.op_type} has no attr {', '.join(sorted(unknown))}.")
    values: list[Attr | None] = []
    for attr in definition.attrs:
        value = attrs.get(attr.name)
        if attr.kind == "float" and isinstance(value, int):
            value = float(value)
        if not isinstance(value, _ATTR_TYPES[attr.kind]) and (value is not None or attr.required):
            raise UsageError(f"The attr {attr.name} of {definition.op_type} needs a value of type {attr.kind}.")
        values.append(value)
    return values
