"""Estimates for the catalogue's kernels on the rows of case files, against their limits.

    python -m benchmarks.kernels FILE... [--tune] [--verbose]

Each file is named for a spec of the catalogue.
"""

import argparse
import math
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from opgen import pipeline
from opgen.api import open_harness
from opgen.hardware.socs import find_chip
from opgen.perf.estimate import profile, row_forms
from opgen.perf.machine import Machine, machine_of
from opgen.perf.tuning import tune
from opgen.spec.finding import find_spec
from opgen.verify.casefiles import read_rows
from opgen.verify.forms import Form

LARGE_ELEMENTS = 1_000_000
PEAK_TB_S = 1.8  # of the 910B's memory, by its data sheet


@dataclass(frozen=True)
class Estimate:
    operator: str
    form: Form
    us: float
    limit_us: float
    peak_limit_us: float  # with all compulsory bytes at the data sheet's rate, in place of what L2 cannot absorb
    traffic: float  # over the compulsory bytes
    bound: str
    seconds: float  # that it took to estimate

    @property
    def is_large(self) -> bool:
        return max(math.prod(info.shape) for info in self.form.inputs.values()) >= LARGE_ELEMENTS


def estimates(path: Path, machine: Machine) -> Iterator[Estimate]:
    with closing(open_harness(pipeline.compile_spec(find_spec(path.stem)), machine.chip)) as harness:
        for form in row_forms(read_rows(path), harness).values():
            if isinstance(form, Form):
                started = time.perf_counter()
                result = profile(harness, form, machine)
                seconds = time.perf_counter() - started
                at_peak = machine.launch_us(machine.chip.vector_cores) + max(
                    result.work.gm_bytes / machine.bytes_per_us(PEAK_TB_S),
                    result.work.floors_us(machine, machine.chip.vector_cores)["vector"],
                )
                figures = result.estimated_us, result.limit_us, at_peak, result.gm_bytes / result.work.gm_bytes
                yield Estimate(path.stem, form, *figures, result.bound, seconds)


def summary(title: str, found: list[Estimate]) -> str:
    large = [each for each in found if each.is_large] or found
    ratios = [each.us / each.limit_us for each in large]
    shares = [sum(ratio <= bound for ratio in ratios) / len(ratios) for bound in (1.15, 1.3)]
    loose = [each.us / each.peak_limit_us for each in large]
    at_peak = [sum(ratio <= bound for ratio in loose) / len(loose) for bound in (1.15, 1.3)]
    return (
        f"{title:28}{len(found):5}{len(large):6}{statistics.median(ratios):8.2f}{max(ratios):7.2f}{shares[0]:8.0%}"
        f"{shares[1]:7.0%}{at_peak[0]:17.0%}{at_peak[1]:7.0%}{max(loose):7.2f}"
        f"{max(each.traffic for each in found):9.3f}"
        f"{max(each.seconds for each in found):9.2f}"
    )


def tuning_gains(found: list[Estimate], machine: Machine) -> None:
    gains = []
    for each in found:
        before, after = tune(pipeline.compile_spec(find_spec(each.operator)), [each.form], machine, lambda _: None)
        gains.append(1 - after.mean_us / before.mean_us)
        if gains[-1] >= 0.05:
            changes = {key: value for key, value in after.tiling if value != "auto"}
            print(f"tune gains {gains[-1]:.0%} on {each.operator} {each.form} with {changes}", flush=True)
    print(f"tune gains under 5% on {sum(gain < 0.05 for gain in gains)} of {len(gains)}; at most {max(gains):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--soc", default="ascend910b")
    parser.add_argument("--tune", type=int, nargs="?", const=1, metavar="N", help="also tune every Nth row on its own")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    machine = machine_of(find_chip(arguments.soc))
    against_limit, at_peak = "median  worst  <=1.15  <=1.3", "at peak: <=1.15  <=1.3  worst"
    print(f"{'estimate over limit':28} rows large  {against_limit}  {at_peak}  traffic  seconds")
    found: list[Estimate] = []
    for path in arguments.files:
        own = list(estimates(path, machine))
        for each in own if arguments.verbose else ():
            print(f"  {each.us / each.limit_us:5.2f} {each.us:8.1f} us {each.traffic:5.2f} {each.bound:8}{each.form}")
        print(summary(path.stem, own) if own else f"{path.stem}: no row runs on the AI Core", flush=True)
        found += own
    print(summary("all", found))
    if arguments.tune:
        tuning_gains(found[:: arguments.tune], machine)


if __name__ == "__main__":
    main()
