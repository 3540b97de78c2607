"""The numbers that the cost model runs on, for one chip."""

from dataclasses import dataclass, fields

from opgen.errors import UsageError
from opgen.hardware.socs import CHIPS, FAMILIES, Chip
from opgen.hardware.tables import read_table

_BYTES_PER_US = 1e6  # at 1 TB/s


@dataclass(frozen=True)
class Timing:
    """One row of `timing.csv`. `benchmarks/calibration.py` fits the fields from `gm_tb_s` on."""

    chip: str  # that the measurements come from
    line_bytes: float  # of L2
    bank_groups: float
    bank_ports: float  # accesses that a bank group serves in a cycle
    best_gm_tb_s: float  # the highest published measurement
    l2_tb_s: float
    link_bytes_per_cycle: float  # between one core and L2, each way
    issue_cycles: float  # of the scalar pipe, for each call that it hands to another
    launch_us: float
    launch_cores_us: float  # what starting every core adds
    store_latency_us: float
    gm_tb_s: float
    copy_cycles: float  # the least that a copy holds its pipe
    row_cycles: float  # the least that each row of a copy does
    load_latency_us: float
    scalar_access_cycles: float
    vector_call_cycles: float
    stall_share: float  # of the cycles lost to bank conflicts, how many also hold up the loads


TIMINGS = {
    int(row["arch"]): Timing(row["chip"], *(float(row[field.name]) for field in fields(Timing)[1:]))
    for row in read_table("timing")
}


@dataclass(frozen=True)
class Machine:
    chip: Chip
    timing: Timing

    @property
    def is_calibrated(self) -> bool:
        """Whether it has the cores, clock and cache of the chip that was measured."""
        return self._scale == 1 and self.chip.l2_bytes == CHIPS[self.timing.chip].l2_bytes

    @property
    def _scale(self) -> float:
        # CANN's platform files give bandwidths for each core and cycle.
        measured = CHIPS[self.timing.chip]
        return self.chip.vector_cores * self.chip.clock_mhz / (measured.vector_cores * measured.clock_mhz)

    def bytes_per_us(self, tb_per_second: float) -> float:
        return tb_per_second * _BYTES_PER_US * self._scale

    def launch_us(self, cores: int) -> float:
        return self.timing.launch_us + self.timing.launch_cores_us * cores / CHIPS[self.timing.chip].vector_cores

    def parameters(self) -> tuple[float, ...]:
        """The fields of `opgen::perf::Parameters`."""
        timing = self.timing
        return (
            *(self.chip.clock_mhz, self.chip.l2_bytes, timing.line_bytes),
            *(self.bytes_per_us(timing.gm_tb_s), self.bytes_per_us(timing.l2_tb_s), timing.link_bytes_per_cycle),
            *(timing.copy_cycles, timing.row_cycles, timing.load_latency_us, timing.store_latency_us),
            *(timing.issue_cycles, timing.scalar_access_cycles, timing.vector_call_cycles),
            *(timing.stall_share, timing.bank_groups, timing.bank_ports),
        )


def machine_of(chip: Chip) -> Machine:
    if chip.family.arch not in TIMINGS:
        modelled = ", ".join(name for name, family in FAMILIES.items() if family.arch in TIMINGS)
        raise UsageError(f"no times are published for {chip.family.name}; the cost model covers {modelled}")
    return Machine(chip, TIMINGS[chip.family.arch])
