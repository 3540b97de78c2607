"""The work of `opgen test`, in pieces that can run side by side."""

import itertools
import multiprocessing
import os
import shlex
import signal
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, ProcessPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from opgen import pipeline
from opgen.api import Source, open_harness
from opgen.cli.source_options import source_words
from opgen.errors import MissingToolError
from opgen.hardware.socs import find_chip
from opgen.sim import CompileError
from opgen.verify.casefiles.binding import row_case
from opgen.verify.casefiles.row import Row
from opgen.verify.cases.case import Case, Settled
from opgen.verify.cases.generated import generated_cases
from opgen.verify.cases.quick import quick_cases
from opgen.verify.cases.stated import stated_cases
from opgen.verify.handwritten import FolderHarness, KernelHarness
from opgen.verify.harness import Harness
from opgen.verify.outcomes import Outcome, Result, Suite
from opgen.verify.packaged import PackageHarness
from opgen.verify.running import run_case, with_saved_inputs

_POLL_SECONDS = 0.2
_QUICK = "a quick run: most sizes, views, attr values and refusals were not tried"
_AT_THE_KERNEL = "entered at the tiling and the kernel, so no aclnn function was tested"


@dataclass(frozen=True)
class Options:
    seed: int = 0
    source: Source | None = None
    patterns: tuple[str, ...] = ()  # of the names of the cases to run
    max_elements: int | None = None
    max_bytes: int = 0  # for one case
    stop_at_failure: bool = False
    package: Path | None = None  # a built libcust_opapi.so to call, in place of the simulator
    saved_inputs: Path | None = None  # the folder for the inputs of failed cases
    quick: bool = False


@dataclass(frozen=True)
class Job:
    """One operator on one chip, with some rows of a case file or else with its generated cases."""

    spec: Path
    chip: str
    options: Options
    rows: tuple[Row, ...] = ()

    def repeat_command(self, case: str) -> str:
        words = ["opgen", "test", str(self.spec), "--soc", self.chip]
        if self.options.source is not None:
            words += source_words(self.options.source)
        if self.options.package is not None:
            words += ["--device", "npu", "--package", str(self.options.package.parent)]
        if self.rows:
            words += ["--cases", str(self.rows[0].record.path)]
        if self.options.quick:
            words.append("--quick")
        if self.options.seed:
            words += ["--seed", str(self.options.seed)]
        return shlex.join([*words, "--case", case] if case else words)


def available_memory() -> int:
    """Bytes that this process could take: what the system can free, within a container's limit."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    system, container = Path("/proc/meminfo"), Path("/sys/fs/cgroup/memory.max")
    if system.exists():
        lines = system.read_text().splitlines()
        sizes += [int(line.split()[1]) * 1024 for line in lines if line.startswith("MemAvailable:")]
    if container.exists() and (limit := container.read_text().strip()).isdigit():
        sizes.append(int(limit))
    return min(sizes)


def run_job(job: Job, case_done: Callable[[], None]) -> Suite:
    started = time.perf_counter()
    compiled = pipeline.compile_spec(job.spec)
    suite = Suite(compiled.operator.spec.name, job.chip, str(job.rows[0].record.path) if job.rows else None)
    try:
        harness = _open(compiled, job)
    except CompileError as error:
        suite.results.append(Result("build", "", Outcome("failed", str(error)), repeat=job.repeat_command("")))
    else:
        with closing(harness):
            if not job.rows and not job.options.patterns and not job.options.quick:
                suite.paths, suite.outputs = harness.paths, tuple(harness.spec.outputs)
            for case in _chosen_cases(job, harness):
                result = run_case(case, harness, job.options.seed)
                if job.options.saved_inputs and result.outcome.status == "failed":
                    result = with_saved_inputs(result, harness, job.options.saved_inputs)
                suite.results.append(replace(result, repeat=job.repeat_command(case.name)))
                case_done()
                if job.options.stop_at_failure and result.outcome.status == "failed":
                    break
            if isinstance(harness, FolderHarness):
                _check_names(harness, job, suite)
            suite.notes += [_QUICK] if job.options.quick else []
            suite.notes += [_AT_THE_KERNEL] * isinstance(harness, KernelHarness)
            suite.notes += [harness.note] if isinstance(harness, PackageHarness) else []
            suite.notes += [f"warning: {text}" for text in harness.warnings.values()]
    suite.seconds = time.perf_counter() - started
    return suite


def _check_names(harness: FolderHarness, job: Job, suite: Suite) -> None:
    if mistake := harness.misnamed_function():
        suite.results.append(Result("build", "", Outcome("failed", mistake), repeat=job.repeat_command("")))
    if mistake := harness.misnamed_file():
        suite.notes.append(f"warning: {mistake}")


def _open(compiled: pipeline.Compiled, job: Job) -> Harness:
    if job.options.package is None:
        return open_harness(compiled, find_chip(job.chip), job.options.source)
    (files,) = pipeline.render([compiled]).values()
    return PackageHarness(compiled.operator, files, find_chip(job.chip), job.options.package)


def _chosen_cases(job: Job, harness: Harness) -> Iterator[Case]:
    options = job.options
    # Every row is read before the first runs, so that a bad one costs no time.
    rows = [row_case(row, harness, max_elements=options.max_elements, max_bytes=options.max_bytes) for row in job.rows]
    only_stated = options.patterns and all("/spec-" in pattern for pattern in options.patterns)  # they need no search
    cases = rows or (stated_cases if only_stated else quick_cases if options.quick else generated_cases)(harness)
    for case in harness.reachable(cases) if isinstance(harness, KernelHarness | PackageHarness) else cases:
        # A failure while making cases may be why the wanted one is missing.
        broken = isinstance(case, Settled) and case.outcome.status == "failed"
        named = any(pattern == case.name or fnmatchcase(case.name, pattern) for pattern in options.patterns)
        if named or broken or not options.patterns:
            yield case


def run_jobs(jobs: Sequence[Job], processes: int, progress: Callable[[int], None]) -> Generator[Suite, None, None]:
    """Each job's results, in order. `progress` is told, again and again, how many cases have run so far."""
    if processes == 1 or len(jobs) <= 1:
        counter = itertools.count(1)
        for job in jobs:
            yield run_job(job, lambda: progress(next(counter)))
        return
    context = multiprocessing.get_context("spawn")
    done = context.Value("q", 0)
    with ProcessPoolExecutor(min(processes, len(jobs)), context, _start_worker, (done,)) as pool:
        try:
            for future in [pool.submit(_run_in_worker, job) for job in jobs]:
                while not wait([future], _POLL_SECONDS).done:
                    progress(done.value)
                yield future.result()
        except BrokenExecutor:
            raise MissingToolError("a test process was killed, perhaps for lack of memory; try a smaller -j") from None
        finally:
            done.value = _STOP
            pool.shutdown(cancel_futures=True)


_STOP = -1
_cases_done: Any = None  # in a worker, the counter that it shares with the others


def _start_worker(counter: Any) -> None:
    global _cases_done
    _cases_done = counter
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports an interrupt, and stops the workers


def _run_in_worker(job: Job) -> Suite:
    def count(cases: int) -> None:
        with _cases_done.get_lock():
            if _cases_done.value == _STOP:
                raise CancelledError
            _cases_done.value += cases

    count(0)
    return run_job(job, lambda: count(1))
