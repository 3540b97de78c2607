"""`opgen test`."""

import argparse
import json
import os
import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from opgen.cli.arguments import add_specs
from opgen.cli.device_options import add_device_options, device_chip, read_package
from opgen.cli.jobs import Job, Options, available_memory, run_jobs
from opgen.cli.progress import Progress
from opgen.cli.sharding import Shard, read_shard
from opgen.cli.source_options import add_source_options, read_source
from opgen.cli.targets import ALL_SOCS, Plan, Planner
from opgen.errors import UsageError
from opgen.package.functions import refuse_other_functions
from opgen.verify import reports
from opgen.verify.outcomes import Suite, succeeded


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected an integer of 0 or more, not {text!r}")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_specs(parser)
    add = parser.add_argument
    add("--soc", action="append", default=[], help=f"a chip, a family or '{ALL_SOCS}' (default: each spec's first)")
    add_source_options(parser)
    add_device_options(parser)
    add("--cases", action="append", default=[], type=Path, metavar="FILE", help="run the rows of this case file")
    add("--line", action="append", default=[], type=_natural, metavar="N", help="only the row on this line of it")
    add("--max-elements", type=_natural, metavar="N", help="skip rows that have a larger tensor")
    add("--case", action="append", default=[], metavar="NAME", help="only cases of this name; * matches anything")
    add("--quick", action="store_true", help="only the cases about values, one large call and the spec's own cases")
    add("--seed", type=_natural, default=0, help="of the test data (default: 0)")
    add("-j", "--jobs", nargs="?", const="0", default="1", metavar="N", help="use N processes, or else one per core")
    add(
        "--shard", type=read_shard, default=Shard(), metavar="I/N", help="run only the Ith of N shares of the operators"
    )
    add("-x", "--exit-first", action="store_true", help="stop at the first failure")
    add("-v", "--verbose", action="store_true", help="list every case")
    add("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    add("--save-inputs", type=Path, metavar="DIR", help="save the inputs of each failed case there, as .npy files")
    add("--json", action="store_true", help="print the results as JSON")


def run(arguments: argparse.Namespace) -> int:
    names, processes = _specs_and_processes(arguments)
    if not arguments.cases and (arguments.line or arguments.max_elements is not None):
        raise UsageError("--line and --max-elements choose among the rows of a case file; name one with --cases")
    if arguments.cases and arguments.quick:
        raise UsageError("--quick chooses among the generated cases, and --cases runs a file's in their place")
    options = Options(
        arguments.seed,
        read_source(arguments),
        tuple(arguments.case),
        arguments.max_elements,
        available_memory() // processes,
        arguments.exit_first,
        read_package(arguments),
        arguments.save_inputs,
        arguments.quick,
    )
    socs = [device_chip(options.package, arguments.soc)] if options.package else arguments.soc
    planner = Planner(names, socs, options)
    plan = planner.from_files(arguments.cases, arguments.line) if arguments.cases else planner.generated()
    has_work = bool(plan.jobs)
    plan = replace(plan, jobs=arguments.shard.of(plan.jobs), skipped=arguments.shard.of(plan.skipped))
    is_idle = has_work and not plan.jobs  # there are more shards than work
    if options.package:
        refuse_other_functions(options.package, [job.spec for job in plan.jobs])
    if arguments.junit:
        arguments.junit.parent.mkdir(parents=True, exist_ok=True)
        arguments.junit.open("a").close()  # so that a path that cannot be written stops the run now, not at its end
    if arguments.save_inputs:
        arguments.save_inputs.mkdir(parents=True, exist_ok=True)
    for note in plan.notes:
        print(f"opgen: {note}", file=sys.stderr)

    suites: list[Suite] = []
    progress = Progress(sum(len(job.rows) for job in plan.jobs) or None)
    with closing(progress), closing(_suites(plan, processes, progress)) as finished:
        for suite in finished:
            suites.append(suite)
            if not arguments.json:
                progress.print(reports.suite_text(suite, verbose=arguments.verbose))
            if arguments.exit_first and suite.count("failed"):
                break
    if arguments.case and not is_idle and not any(suite.results for suite in suites):
        raise UsageError(f"no case is named {' or '.join(arguments.case)}; --verbose lists the names")
    if arguments.junit:
        arguments.junit.write_bytes(reports.as_junit(suites))
    print(
        json.dumps(reports.as_json(suites, arguments.seed) | ({"ok": True} if is_idle else {}), indent=2)
        if arguments.json
        else "OK: the other shards have all the work"
        if is_idle
        else reports.verdict_text(suites)
    )
    return 0 if is_idle or succeeded(suites) else 1


def _specs_and_processes(arguments: argparse.Namespace) -> tuple[list[str], int]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if arguments.jobs.isdecimal():
        return arguments.specs, int(arguments.jobs) or cores
    return [arguments.jobs, *arguments.specs], cores  # `-j log` is a bare -j and a spec


def _shares(job: Job, count: int) -> list[Job]:
    """A job's rows, dealt out so that even one case file uses every process."""
    return [replace(job, rows=job.rows[first::count]) for first in range(min(count, len(job.rows)))] or [job]


def _suites(plan: Plan, processes: int, progress: Progress) -> Generator[Suite, None, None]:
    yield from plan.skipped
    shares = [_shares(job, -(-processes // len(plan.jobs))) for job in plan.jobs]
    with closing(run_jobs([share for each in shares for share in each], processes, progress.show)) as finished:
        for number, each in enumerate(shares):
            progress.subject = f"{plan.jobs[number].spec.stem} ({number + 1} of {len(shares)})"
            yield _joined([next(finished) for _ in each])


def _joined(parts: list[Suite]) -> Suite:
    """Undoes `_shares`."""
    rounds = zip_longest(*(part.results for part in parts))
    results = [result for each in rounds for result in each if result is not None]
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    return replace(parts[0], results=results, notes=notes, seconds=max(part.seconds for part in parts))
