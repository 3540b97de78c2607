"""Prints, for each kind of mutant, the share that `opgen test` kills of those that change behaviour."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from benchmarks.mutation.trial import Finding, try_spec

TARGET = 0.98


def report(findings: Sequence[Finding]) -> float:
    for finding in (each for each in findings if each.verdict in ("survived", "broken")):
        print(f"{finding.verdict}, seed {finding.seed}: {finding.change}\n{finding.spec}{finding.evidence}\n")
    print("| mutants | killed | survived | no change found |\n|---|---|---|---|")
    kinds = sorted({each.kind for each in findings if each.kind})
    for kind in (*kinds, "all"):
        counts = Counter(each.verdict for each in findings if kind in (each.kind, "all"))
        print(f"| {kind} | {counts['killed']} | {counts['survived']} | {counts['unchanged']} |")
    share = counts["killed"] / max(counts["killed"] + counts["survived"], 1)
    specs = len({each.seed for each in findings if each.kind})
    print(f"\n{share:.1%} killed (target {TARGET:.0%}), on {specs} specs; {counts['broken']} also failed unmutated")
    return share


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutation", description=__doc__)
    parser.add_argument("--specs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first spec; each has the next")
    parser.add_argument("-j", "--jobs", type=int, default=None)
    parser.add_argument("--log", type=Path, help="write each mutant there, as a line of JSON")
    arguments = parser.parse_args()
    findings: list[Finding] = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        seeds = range(arguments.seed, arguments.seed + arguments.specs)
        for found in tqdm(pool.map(try_spec, seeds), total=len(seeds), disable=None):
            findings += found
            if arguments.log:
                arguments.log.write_text("".join(json.dumps(asdict(each)) + "\n" for each in findings))
    return int(report(findings) < TARGET or any(each.verdict == "broken" for each in findings))


if __name__ == "__main__":
    sys.exit(main())
