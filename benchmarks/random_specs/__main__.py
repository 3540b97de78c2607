"""Draws random specs, runs each on the simulator against the golden, and groups the failures by kind."""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from tqdm import tqdm

from benchmarks.random_specs.generator import FEATURES, random_spec
from benchmarks.random_specs.trial import spec_text, try_spec
from opgen.hardware.socs import FAMILIES

Record = dict[str, Any]

_USUAL_BUILDS = 25  # one spec in this many is built as `opgen test` builds it
_SHOWN_SEEDS = 12


def try_seed(seed: int, socs: Sequence[str], without: Sequence[str], thoroughly: bool) -> Record | None:
    spec = random_spec(seed, socs)
    if not set(without).isdisjoint(spec.features):
        return None
    report = try_spec(spec.document, spec.doubtful, quickly=seed % _USUAL_BUILDS != 0, thoroughly=thoroughly)
    return {"seed": seed, "socs": socs, "features": spec.features} | asdict(report)


def summary(first: Mapping[int, Record], latest: Mapping[int, Record]) -> str:
    def table(title: str, counts: Counter[str]) -> str:
        return f"| {title} | specs |\n|---|---|\n" + "".join(f"| {a} | {b} |\n" for a, b in counts.most_common())

    records, kinds = latest.values(), defaultdict[str, list[int]](list)
    for record in records:
        for kind in dict.fromkeys(failure["kind"] for failure in record["failures"]):
            kinds[kind].append(record["seed"])
    paths = (f"{soc}: {path}" for each in records for soc, taken in each["paths"].items() for path in taken)
    failed_first, failed = (sum(bool(each["failures"]) for each in run.values()) for run in (first, latest))
    return "\n".join(
        [
            table("feature", Counter(feature for each in records for feature in each["features"])),
            table("path", Counter(paths)),
            table("refusal", Counter(refusal for each in records for refusal in each["refusals"])),
            *(f"{len(seeds)} failed, {seeds[:_SHOWN_SEEDS]}: {kind}" for kind, seeds in kinds.items()),
            f"{len(latest)} specs; {failed_first} failed at their first run, and {failed} at their latest.",
            f"{sum(sum(each['passed'].values()) for each in records)} cases passed. In "
            f"{sum(each['is_telling'] for each in records)} specs, every output could have shown a wrong kernel.",
            f"{sum(each['cpu_seconds'] for each in records) / max(len(latest), 1):.1f} CPU-seconds for each.",
        ]
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.random_specs", description=__doc__)
    parser.add_argument("--specs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="of the first spec; each has the next")
    parser.add_argument("--socs", nargs="+", choices=FAMILIES, default=["ascend910b", "ascend950"], metavar="SOC")
    parser.add_argument("--without", nargs="+", choices=FEATURES, default=[], help="skip the specs that have these")
    parser.add_argument("--thorough", action="store_true", help="also run every case that `opgen test` derives")
    parser.add_argument("--log", type=Path, help="append a line of JSON for each seed, and skip those that it has")
    parser.add_argument("--again", action="store_true", help="run the seeds of the log that failed at their latest run")
    parser.add_argument("--print", action="store_true", help="print the first spec, and run nothing")
    parser.add_argument("--file", type=Path, help="run a spec that was printed, and perhaps cut down")
    parser.add_argument("-j", "--jobs", type=int, default=None)
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.print:
        print(spec_text(random_spec(arguments.seed, arguments.socs).document), end="")
        return 0
    if arguments.file:
        report = try_spec(yaml.safe_load(arguments.file.read_text()), quickly=True, thoroughly=arguments.thorough)
        for failure in report.failures:
            print(f"{failure.soc} {failure.case}: {failure.message}\n")
        print(f"{sum(report.passed.values())} passed, {len(report.failures)} failed")
        return int(bool(report.failures))

    log: Path | None = arguments.log
    records = [json.loads(line) for line in log.read_text().splitlines()] if log and log.exists() else []
    latest = {each["seed"]: each for each in records}
    if arguments.again:
        wanted = [(seed, each["socs"]) for seed, each in latest.items() if each["failures"]]
    else:
        seeds = range(arguments.seed, arguments.seed + arguments.specs)
        wanted = [(seed, arguments.socs) for seed in seeds if seed not in latest]
    with ProcessPoolExecutor(arguments.jobs) as pool:
        trial = partial(try_seed, without=arguments.without, thoroughly=arguments.thorough)
        found = pool.map(trial, [seed for seed, _ in wanted], [socs for _, socs in wanted])
        for record in filter(None, tqdm(found, total=len(wanted), disable=None)):
            records.append(record)
            if log:
                with log.open("a") as file:
                    print(json.dumps(record), file=file)
    first, latest = ({each["seed"]: each for each in order} for order in (reversed(records), records))
    print(summary(first, latest))
    return int(any(each["failures"] for each in latest.values()))


if __name__ == "__main__":
    sys.exit(main())
