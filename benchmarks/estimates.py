"""Records the catalogue's estimates, and compares two records.

    python -m benchmarks.estimates record OUT.json FILE... [--only SPEC...] [--rows N]
    python -m benchmarks.estimates compare BEFORE.json AFTER.json [--rise PERCENT]

A case file is for the spec that has its name, or that names its operator under `case_files`. The calls of
`benchmarks.movement` and `benchmarks.traffic` are recorded too. `record` keeps what OUT.json has for other specs.
"""

import argparse
import json
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks import movement, traffic
from opgen import pipeline
from opgen.api import open_harness
from opgen.dtypes import DType
from opgen.hardware.socs import find_chip
from opgen.perf.estimate import profile, row_forms
from opgen.perf.machine import machine_of
from opgen.resources import CATALOGUE
from opgen.spec.finding import find_spec, specs_in
from opgen.spec.loader import load_spec
from opgen.verify.casefiles import read_rows
from opgen.verify.casefiles.row import name_key
from opgen.verify.casefiles.translation import operator_names
from opgen.verify.forms import Form
from opgen.verify.harness import Harness, choose_chip
from opgen.verify.sizes import form_with_shapes

Record = dict[str, dict[str, float]]  # microseconds, by spec and by call
SOC = "ascend910b"


def calls(name: str, files: Sequence[Path], most_rows: int | None, harness: Harness) -> Iterator[tuple[str, Form]]:
    for path in files:
        rows = read_rows(path)
        step = -(-len(rows) // most_rows) if most_rows else 1
        for line, form in row_forms(rows[::step], harness).items():
            if isinstance(form, Form):
                yield f"{path.parent.name}/{path.name}:{line}", form
    for number, (operator, _, dtype, shape, attrs) in enumerate(movement.CALLS):
        if operator == name:
            signature = next(each for each in harness.support if each["T"] is DType(dtype))
            yield f"movement:{number}", form_with_shapes(harness.spec, signature, attrs, {"x": shape})
    for number, (operator, shapes, ranks) in enumerate(traffic.CALLS):
        if operator == name:
            form = form_with_shapes(harness.spec, next(iter(harness.support)), {}, shapes)
            yield f"traffic:{number}", replace(form, ranks=ranks)


def record(out: Path, files: Sequence[Path], only: Sequence[str], most_rows: int | None) -> None:
    found: Record = json.loads(out.read_text()) if out.exists() else {}
    listed = {call[0] for call in (*movement.CALLS, *traffic.CALLS)}
    for path in map(find_spec, only) if only else specs_in(CATALOGUE):
        spec = load_spec(path)
        names = {name_key(name) for name in (path.stem, *operator_names(spec))}
        own = [file for file in files if name_key(file.stem) in names]
        if not own and path.stem not in listed:
            continue
        compiled = pipeline.compile_spec(path)
        chip = find_chip(SOC) if SOC in spec.socs else choose_chip(compiled.operator, None)
        with closing(open_harness(compiled, chip)) as harness:
            found[path.stem] = {
                label: round(profile(harness, form, machine_of(chip)).estimated_us, 3)
                for label, form in calls(path.stem, own, most_rows, harness)
            }
        out.write_text(json.dumps(found, indent=1, sort_keys=True) + "\n")
        print(f"{path.stem}: {len(found[path.stem])} calls", flush=True)


def compare(before: Record, after: Record, most_rise: float) -> bool:
    """Over the calls that both have. Returns whether none rose by more than this many percent."""
    passes = True
    for name in sorted(before.keys() & after.keys()):
        changes = {call: 100 * (after[name][call] / us - 1) for call, us in before[name].items() if call in after[name]}
        if changes:
            least, median, most = min(changes.values()), statistics.median(changes.values()), max(changes.values())
            counts = f"{len(changes)} of {len(before[name])} calls"
            print(f"{name:28}{counts:>18}: least {least:+.1f}%, median {median:+.1f}%, most {most:+.1f}%")
        for call, change in changes.items():
            if change > most_rise:
                passes = False
                print(f"  {call}: {before[name][call]} us -> {after[name][call]} us ({change:+.1f}%)")
    return passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    recording = commands.add_parser("record")
    recording.add_argument("out", type=Path)
    recording.add_argument("files", nargs="*", type=Path)
    recording.add_argument("--only", nargs="+", default=[], metavar="SPEC")
    recording.add_argument("--rows", type=int, metavar="N", help="at most this many of each file, evenly spaced")
    comparing = commands.add_parser("compare")
    comparing.add_argument("records", nargs=2, type=Path)
    comparing.add_argument("--rise", type=float, default=3.0, metavar="PERCENT", help="fail above this (default: 3)")
    arguments = parser.parse_args()
    if arguments.command == "record":
        record(arguments.out, arguments.files, arguments.only, arguments.rows)
    else:
        before, after = (json.loads(path.read_text()) for path in arguments.records)
        sys.exit(0 if compare(before, after, arguments.rise) else 1)


if __name__ == "__main__":
    main()
