"""`opgen tune`: searches a spec's `tiling`."""

import argparse
import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from opgen import pipeline
from opgen.api import open_harness
from opgen.cli.arguments import add_spec
from opgen.cli.call_options import add_call_options, describes_call, read_call
from opgen.cli.progress import Progress
from opgen.errors import UsageError
from opgen.hardware.socs import Chip
from opgen.perf.estimate import row_forms
from opgen.perf.machine import machine_of
from opgen.perf.tuning import LEAST_GAIN, tune
from opgen.resources import CATALOGUE
from opgen.spec.editing import spelled, write_tiling
from opgen.spec.finding import find_spec
from opgen.verify.casefiles import read_rows
from opgen.verify.forms import Form
from opgen.verify.harness import choose_chip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    add_call_options(parser)
    add = parser.add_argument
    add("--cases", action="append", default=[], type=Path, metavar="FILE", help="tune for this ttk or cann-bench file")
    add("--write", action="store_true", help="put the result in the spec's `tiling`")
    add("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    path = find_spec(arguments.spec)
    if arguments.write and path.parent == CATALOGUE and Path(arguments.spec) != path:
        raise UsageError(f"{path} ships with opgen; copy it with `opgen new-op NAME --like {path.stem}` to edit it")
    compiled = pipeline.compile_spec(path)
    chip = choose_chip(compiled.operator, arguments.soc)
    machine, forms = machine_of(chip), _calls(arguments, compiled, chip)
    with closing(Progress(None, "tilings")) as progress:
        progress.subject = path.stem
        before, after = tune(compiled, forms, machine, progress.show)
    changes = {key: value for key, value in after.tiling if value != getattr(before.tiling, key)}
    if arguments.write and changes:
        write_tiling(path, after.tiling)
    times = list(zip(forms, before.times_us, after.times_us, strict=True))
    if arguments.json:
        calls = [{"call": str(form), "before_us": old, "after_us": new} for form, old, new in times]
        means = {"before_us": before.mean_us, "after_us": after.mean_us}
        print(json.dumps({"changes": changes, "tiling": dict(after.tiling), **means, "calls": calls}, indent=2))
        return 0
    print(f"{compiled.operator.spec.name} on {chip.name}, estimated us\n{'before':>10}{'after':>10}")
    for subject, old, new in [*times, *[("geometric mean", before.mean_us, after.mean_us)] * (len(times) > 1)]:
        print(f"{old:10.1f}{new:10.1f}  {subject}")
    if not changes:
        print(f"No change to `tiling` gains {LEAST_GAIN:.0%}.")
        return 0
    print(f"{1 - after.mean_us / before.mean_us:.1%} less with\ntiling:")
    print("\n".join(f"  {key}: {spelled(value)}" for key, value in changes.items()))
    print(f"Wrote it to {path}; run `opgen render`." if arguments.write else "--write puts it in the spec.")
    return 0


def _calls(arguments: argparse.Namespace, compiled: pipeline.Compiled, chip: Chip) -> list[Form]:
    if arguments.cases and describes_call(arguments) and not arguments.shape:
        raise UsageError("--dtype, --attr, --ends and --ranks go with --shape; the rows of --cases are whole calls")
    described = describes_call(arguments) or not arguments.cases
    forms = [read_call(arguments, compiled.operator, chip.family)] if described else []
    for path in arguments.cases:
        with closing(open_harness(compiled, chip)) as harness:
            rows = row_forms(read_rows(path), harness).values()
        forms += [form for form in rows if isinstance(form, Form)]
        for reason, count in Counter(reason for reason in rows if isinstance(reason, str)).items():
            print(f"opgen: {path}: {count} left out: {reason}", file=sys.stderr)
    if not forms:
        raise UsageError("no row of the case files runs on the AI Core")
    return forms
