"""Fits the cost model to the kernel times that Huawei publishes in asc-devkit's best-practice examples.

`published/` is an operator that makes the same copies and instructions as those kernels, and `measurements.csv` in it
has their tilings and times. With `--fit` this prints the fitted row of `opgen/hardware/timing.csv` and the
leave-one-out errors; without, the errors of the committed row.
"""

import argparse
import csv
import functools
import itertools
import statistics
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from opgen import sim
from opgen.dtypes import DType
from opgen.hardware.socs import find_chip
from opgen.perf.machine import Machine, Timing, machine_of
from opgen.perf.replay import replay

FOLDER = Path(__file__).with_name("published")
SOCS = ("ascend910b", "ascend950")
PATTERNS = ("ADD", "SCALAR_ADD", "GELU", "READ", "READ_ALL", "TO_NZ", "ADD_IN_UB")
FITTED = (
    "gm_tb_s",
    "copy_cycles",
    "row_cycles",
    "load_latency_us",
    "scalar_access_cycles",
    "vector_call_cycles",
    "stall_share",
)
MOST_MEDIAN_ERROR = 0.10


@dataclass(frozen=True, eq=False)
class Measurement:
    name: str
    microseconds: float
    shrunk: int  # a run whose time is linear in its size is traced this many times smaller
    has_launch: bool
    launch: sim.Launch

    @functools.cache  # noqa: B019  (every fit starts from the same values)
    def estimate(self, machine: Machine) -> float:
        running = float(replay(self.launch, machine).cores["end"].max())
        return running * self.shrunk + (machine.launch_us(self.launch.block_dim) if self.has_launch else 0)

    def error(self, machine: Machine) -> float:
        return self.estimate(machine) / self.microseconds - 1


def measurements(soc: str) -> list[Measurement]:
    chip = find_chip(soc)
    chip = replace(chip, ub_reported=chip.ub_physical)  # the published kernels lay out UB themselves, and use all of it
    tensor = sim.Placeholder((12288, 12288), DType.FLOAT32)
    found = []
    with (FOLDER / "measurements.csv").open() as file, sim.Simulator(sim.build_operator(FOLDER, chip)) as simulator:
        for row_soc, name, time, shrunk, pattern, *numbers in csv.reader(file):
            if row_soc == soc:
                fields = sim.IntArray([PATTERNS.index(pattern), *map(int, numbers)])
                result = simulator.launch([tensor] * 2, [tensor], {"fields": fields}, plan=True, keep_trace=True)
                found.append(
                    Measurement(name, float(time), int(shrunk), pattern != "ADD_IN_UB", result.check().launches[0])
                )
    return found


def fit(rows: list[Measurement], machine: Machine, start: Timing) -> Machine:
    """A robust fit in logarithms, so that a row with a cause that the model lacks cannot bend the others."""

    def with_values(logarithms: np.ndarray) -> Machine:
        return replace(machine, timing=replace(start, **dict(zip(FITTED, np.exp(logarithms), strict=True))))

    # The solver sizes its first step, and its differences, by where it starts.
    origin = np.full(len(FITTED), 0.15)
    first = np.log([getattr(start, name) for name in FITTED]) - origin
    result = least_squares(
        lambda shift: np.log1p([row.error(with_values(first + shift)) for row in rows]),
        origin,
        loss="soft_l1",
        f_scale=0.03,
        diff_step=0.15,
        max_nfev=6,
    )
    return with_values(first + result.x)


def neutral(timing: Timing) -> Timing:
    """Round numbers to start from, so that a fit knows nothing of the row that it leaves out."""
    return replace(timing, **dict(zip(FITTED, (1.5, 30, 6, 0.3, 10, 25, 0.5), strict=True)))


def ladder_is_in_order(rows: list[Measurement], machine: Machine) -> bool:
    times = [row.estimate(machine) for row in rows if row.name.startswith("ladder")]
    return all(earlier > later for earlier, later in itertools.pairwise(times))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="fit again, once for each row left out; takes minutes")
    refits = parser.parse_args().fit
    met = True
    for soc in SOCS:
        rows, machine = measurements(soc), machine_of(find_chip(soc))
        if refits:
            machine = fit(rows, machine, neutral(machine.timing))
            print(", ".join(f"{name} {getattr(machine.timing, name):.3g}" for name in FITTED))
        errors = []
        print(f"{soc:32} {'measured':>10} {'estimate':>10}   error{'  left out' if refits else ''}")
        for row in rows:
            line = f"{row.name:32} {row.microseconds:10.1f} {row.estimate(machine):10.1f} {row.error(machine):+7.1%}"
            others = [other for other in rows if other is not row]
            errors.append(row.error(fit(others, machine, neutral(machine.timing)) if refits else machine))
            print(f"{line}   {errors[-1]:+7.1%}" if refits else line, flush=True)
        median, ordered = statistics.median(map(abs, errors)), ladder_is_in_order(rows, machine)
        print(f"median error {median:.1%} (target {MOST_MEDIAN_ERROR:.0%}); ladder in order: {ordered}\n")
        met &= median <= MOST_MEDIAN_ERROR and ordered
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
