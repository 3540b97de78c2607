"""For each of cann-bench's tasks, the median over its rows of opgen's estimate over the published baseline.

    python -m benchmarks.cann_bench FOLDER [TASK...] [--spec FILE] [--max-elements N] [--lines N...] [--verbose]

The folder holds a case file for each task, and times_910b2.json. Without tasks, all run that the catalogue has.
A baseline is PyTorch's measured time, but at most ten times the hardware's limit or 10 us, whichever is more.
The column "uncapped" has only the rows whose baseline is under that cap.
"""

import argparse
import json
import math
import statistics
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from opgen import pipeline
from opgen.api import open_harness
from opgen.hardware.socs import find_chip
from opgen.perf.estimate import TooLarge, profile
from opgen.perf.machine import machine_of
from opgen.resources import CATALOGUE
from opgen.spec.finding import specs_in
from opgen.verify.casefiles import read_rows
from opgen.verify.casefiles.binding import row_case
from opgen.verify.casefiles.row import Row, name_key
from opgen.verify.cases.computation import Computation

Times = Mapping[str, Mapping[str, float]]
"""Of one task, by the number of the case."""

_ROUNDING_US = 0.11  # of the published figures


@dataclass(frozen=True)
class Comparison:
    line: int
    about: str
    us: float
    baseline_us: float
    hardware_us: float  # cann-bench's own limit for any kernel

    @property
    def ratio(self) -> float:
        return self.us / self.baseline_us

    @property
    def is_capped(self) -> bool:
        return abs(self.baseline_us - max(10 * self.hardware_us, 10)) <= _ROUNDING_US


def comparisons(spec: Path, rows: Sequence[Row], times: Times, max_elements: int | None) -> Iterator[Comparison]:
    """For the rows that launch an AI Core kernel, and that can be traced."""
    machine = machine_of(find_chip("ascend910b"))
    with closing(open_harness(pipeline.compile_spec(spec), machine.chip)) as harness:
        for row in rows:
            case = row_case(row, harness, max_elements=max_elements, max_bytes=sys.maxsize)
            if isinstance(case, Computation) and harness.engine(harness.predict(case.form)) == "aicore":
                with suppress(TooLarge):
                    result, published = profile(harness, case.form, machine, values=case.values), times[row.name]
                    figures = result.estimated_us, published["baseline_perf_us"], published["t_hw_us"]
                    yield Comparison(row.record.line, f"{result.bound:8}{case.form}", *figures)


def summary(title: str, found: Sequence[Comparison], rows: int) -> str:
    def median(chosen: Iterable[Comparison]) -> float:
        return statistics.median([each.ratio for each in chosen] or [math.nan])

    worst = max((each.ratio for each in found), default=math.nan)
    uncapped = [each for each in found if not each.is_capped]
    return (
        f"{title:28}{len(found):4} of{rows:4}{median(found):8.2f}{worst:8.2f}{median(uncapped):10.2f}{len(uncapped):5}"
        f"{sum(each.us < each.hardware_us for each in found):13}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--spec", type=Path, help="for one task, in place of the catalogue's")
    parser.add_argument("--max-elements", type=int, help="skip the rows with a larger tensor")
    parser.add_argument("--lines", type=int, nargs="+", help="only these lines of each file")
    parser.add_argument("--verbose", action="store_true", help="also print each row")
    arguments = parser.parse_args()
    levels = json.loads((arguments.folder / "times_910b2.json").read_text("utf-8"))
    times = {task: rows for level, tasks in levels.items() if level[0] != "_" for task, rows in tasks.items()}
    specs = {name_key(path.stem): path for path in specs_in(CATALOGUE)}
    if arguments.spec:
        if len(arguments.tasks) != 1:
            parser.error("--spec is for one task")
        specs = {name_key(arguments.tasks[0]): arguments.spec}
    known = sorted(task for task in times if name_key(task) in specs)
    if unknown := [task for task in arguments.tasks if task not in known]:
        parser.error(f"no task with a spec is called {', '.join(unknown)}")

    print(f"{'estimate over baseline':28}{'rows':>11}  median   worst  uncapped rows  under limit")
    found: list[Comparison] = []
    all_rows = 0
    for task in arguments.tasks or known:
        rows = read_rows(arguments.folder / f"{task}.csv")
        chosen = [row for row in rows if not arguments.lines or row.record.line in arguments.lines]
        own = []
        for each in comparisons(specs[name_key(task)], chosen, times[task], arguments.max_elements):
            own.append(each)
            if arguments.verbose:
                print(f"  line {each.line:2}{each.ratio:7.2f}{each.us:9.1f} us  {each.about}", flush=True)
        print(summary(task, own, len(rows)), flush=True)
        found += own
        all_rows += len(rows)
    print(summary("all", found, all_rows))


if __name__ == "__main__":
    main()
