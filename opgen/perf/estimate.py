"""One call's estimated time, beside the least time that any kernel could take for it."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from opgen import sim
from opgen.errors import UsageError
from opgen.perf.indexed import compulsory_bytes, follows_data, has_indices, traced_with_data
from opgen.perf.machine import Machine
from opgen.perf.replay import PIPES, Replayed, replay, vector_cycles
from opgen.verify.casefiles.binding import row_case
from opgen.verify.casefiles.row import Row
from opgen.verify.cases.case import Settled
from opgen.verify.cases.computation import Computation
from opgen.verify.forms import Form
from opgen.verify.golden.steps import STRUCTURAL, in_order
from opgen.verify.harness import Harness
from opgen.verify.values import Values

# The instructions in these only bring operands into place, which a better kernel might do for less.
_SCHEDULE_HEADERS = (
    "opgen_box_mover.h",
    "opgen_broadcast.h",
    "opgen_foreach_reductions.h",
    "opgen_groups.h",
    "opgen_lane_gather.h",
    "opgen_lane_tables.h",
    "opgen_lines.h",
    "opgen_ragged_mover.h",
    "opgen_rounds.h",
    "opgen_rows.h",
    "opgen_rows_movement.h",
    "opgen_runs.h",
    "opgen_sort_tile.h",
    "opgen_scatter_areas.h",
    "opgen_scatter_elements.h",
    "opgen_scatter_list.h",
    "opgen_scatter_loader.h",
    "opgen_scatter_picker.h",
    "opgen_scatter_placer.h",
    "opgen_scatter_rows.h",
    "opgen_source.h",
    "opgen_source_window.h",
    "opgen_staging.h",
    "opgen_target_window.h",
    "opgen_window_rows.h",
)
_MOST_TRACED_ELEMENTS = 1 << 31
_MOST_COMPUTED_BYTES = 1 << 32


class TooLarge(UsageError):
    """A call cannot be traced in the memory of an ordinary machine."""


@dataclass(frozen=True)
class Work:
    """What no kernel for the call can avoid."""

    read_bytes: int  # each input that the formula needs, once
    written_bytes: int
    vector_cycles: float  # of the formula's instructions, without the cost of calling them

    @property
    def gm_bytes(self) -> int:
        return self.read_bytes + self.written_bytes

    def floors_us(self, machine: Machine, cores: int) -> dict[str, float]:
        """The least time for each resource, with this many cores."""
        timing, clock = machine.timing, machine.chip.clock_mhz
        beyond_l2 = self.read_bytes + max(self.written_bytes - machine.chip.l2_bytes, 0)
        return {
            "memory": max(
                beyond_l2 / machine.bytes_per_us(timing.best_gm_tb_s),
                self.gm_bytes / machine.bytes_per_us(timing.l2_tb_s),
                max(self.read_bytes, self.written_bytes) / (cores * timing.link_bytes_per_cycle * clock),
            ),
            "vector": self.vector_cycles / (cores * clock),
        }

    def bytes_limit_us(self, machine: Machine) -> float:
        """The launch of all cores, and all its bytes at the best measured rate."""
        moving = self.gm_bytes / machine.bytes_per_us(machine.timing.best_gm_tb_s)
        return machine.launch_us(machine.chip.vector_cores) + moving

    def limit_us(self, machine: Machine) -> float:
        """With the number of cores that makes it least. One load and one store must be waited for."""
        return (
            machine.timing.load_latency_us * bool(self.read_bytes)
            + machine.timing.store_latency_us
            + min(
                machine.launch_us(cores) + max(self.floors_us(machine, cores).values())
                for cores in range(1, machine.chip.vector_cores + 1)
            )
        )


@dataclass(frozen=True)
class Profile:
    machine: Machine
    launch: sim.Launch
    replayed: Replayed
    work: Work
    builtins: tuple[str, ...]  # CANN's own kernels that aclnn also launches, which are not in the estimate

    @property
    def estimated_us(self) -> float:
        return self.replayed.total_us

    @property
    def limit_us(self) -> float:
        return self.work.limit_us(self.machine)

    @property
    def launch_us(self) -> float:
        return self.machine.launch_us(self.launch.block_dim)

    @property
    def gm_bytes(self) -> int:
        return sum(each.moved_bytes for each in self.launch.gm_ranges if each.tensor != "tiling")

    @property
    def busy_us(self) -> dict[str, float]:
        """For each pipe of the core that ends last."""
        return dict(zip(PIPES, self.replayed.cores["busy"][self.last_core].tolist(), strict=True))

    @property
    def conflicts_us(self) -> float:
        return float(self.replayed.cores["conflicts"][self.last_core])

    @property
    def last_core(self) -> int:
        return int(self.replayed.cores["end"].argmax())

    @property
    def bound(self) -> str:
        """What takes the longest: launch, memory, copies, vector or scalar; or latency, if all are mostly idle."""
        busy, timing = self.busy_us, self.machine.timing
        memory = max(
            self.replayed.cores["memory_bytes"].sum() / self.machine.bytes_per_us(timing.gm_tb_s),
            self.gm_bytes / self.machine.bytes_per_us(timing.l2_tb_s),
        )
        copies = max(busy["MTE2"], busy["MTE3"])
        # A copy that waits for memory keeps its pipe busy too.
        times = {"memory": memory} if memory > 0.75 * copies else {"copies": copies}
        times |= {"launch": self.launch_us, "vector": busy["vector"], "scalar": busy["scalar"]}
        name = max(times, key=lambda name: times[name])
        return name if times[name] > (self.estimated_us - self.launch_us) / 2 else "latency"


def row_forms(rows: Sequence[Row], harness: Harness) -> dict[int, Form | str]:
    """By line, the call of each row of a case file, or the reason why it has no estimate."""
    found: dict[int, Form | str] = {}
    for row in rows:
        case = row_case(row, harness, max_elements=_MOST_TRACED_ELEMENTS, max_bytes=sys.maxsize)
        if isinstance(case, Settled):
            found[row.record.line] = case.outcome.message
        elif isinstance(case, Computation):
            launches = harness.plan(case.form, run_kernels=False).check().launches
            found[row.record.line] = (
                case.form if launches and launches[0].engine == "aicore" else "it launches no AI Core kernel"
            )
    return found


def trace_call(harness: Harness, form: Form, values: Mapping[str, Values] | None = None) -> sim.CallResult:
    """Raises `UsageError` unless the call launches an AI Core kernel. `values` are as for `profile`."""
    call = harness.predict(form)
    tensors = [*form.inputs.values(), *call.outputs.values()]
    if has_indices(call) and sum(math.prod(info.shape) * info.dtype.size for info in tensors) > _MOST_COMPUTED_BYTES:
        raise TooLarge(
            "a call with indices is profiled on real data, and its tensors take over 4 GiB; use smaller ones"
        )
    if max(math.prod(info.shape) for info in tensors) > _MOST_TRACED_ELEMENTS:
        raise TooLarge("a tensor has over 2^31 elements, whose trace would not fit in memory; profile a part of it")
    computed = (math.prod(step.shape) for step in call.steps if step.op not in STRUCTURAL)
    if call.rounds and sum(computed) > _MOST_TRACED_ELEMENTS:
        raise TooLarge("its rounds compute over 2^31 elements, whose trace would not fit in memory; profile fewer")
    result = traced_with_data(harness, form, values) if follows_data(call) else harness.plan(form, keep_trace=True)
    result.check()
    if not result.launches:
        raise UsageError(f"the call is empty and launches nothing: {form}")
    if result.launches[0].engine != "aicore":
        raise UsageError(f"the call runs on the AI CPU, for which there is no cost model: {form}")
    return result


def profile(
    harness: Harness,
    form: Form,
    machine: Machine,
    work: Work | None = None,
    *,
    spans: bool = False,
    values: Mapping[str, Values] | None = None,
) -> Profile:
    """`work` is that of a generated kernel for the same call, for a harness whose sources are someone else's.

    `values` has a rule for each input. Without it, indices are valid, random, and as distinct as their axes allow.
    """
    result, call = trace_call(harness, form, values), harness.predict(form)
    (launch,) = result.launches
    assert launch.trace is not None
    cycles = vector_cycles(launch.trace, machine)
    if work is None:
        read = {step.value for step in call.steps if step.op == "input"}
        by_file = np.bincount(launch.trace.events["file"], cycles, len(launch.trace.names))
        read_bytes = sum(math.prod(info.shape) * info.dtype.size for name, info in form.inputs.items() if name in read)
        written_bytes = sum(math.prod(info.shape) * info.dtype.size for info in call.outputs.values())
        if has_indices(call):
            read_bytes, written_bytes = compulsory_bytes(call)
        elif call.only_moves:
            read_bytes = min(read_bytes, written_bytes)  # a slice need not read all
        # Each rank puts what it reduces into its window, and reads that from the other ranks' windows.
        reduced = in_order(step for step in call.steps if step.op == "all_reduce")
        sent = sum(math.prod(step.shape) * step.dtype.size for step in reduced if step.op == "input")
        read_bytes += sent * (form.rank_count(call.spec) - 1)
        written_bytes += sent
        work = Work(
            read_bytes,
            written_bytes,
            sum(
                float(amount)
                for file, amount in zip(launch.trace.names, by_file, strict=True)
                if PurePath(file).name not in _SCHEDULE_HEADERS
            ),
        )
    replayed = replay(launch, machine, cycles, spans=spans, has_indices=has_indices(call))
    return Profile(machine, launch, replayed, work, result.builtins)
