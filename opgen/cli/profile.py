"""`opgen profile`: the estimated time of one call."""

import argparse
import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from opgen import pipeline
from opgen.api import open_harness
from opgen.cli.arguments import add_spec
from opgen.cli.call_options import add_call_options
from opgen.cli.launch_facts import call_facts, call_line, core_and_ub_facts
from opgen.cli.row_options import add_row_options, read_call_or_row
from opgen.cli.source_options import add_source_options, read_source
from opgen.perf.estimate import Profile, profile
from opgen.perf.machine import machine_of
from opgen.perf.page import page
from opgen.perf.timeline import chrome_trace
from opgen.spec.finding import find_spec
from opgen.verify.harness import choose_chip

_BOUNDS = {
    "launch": "the launch",
    "memory": "memory bandwidth",
    "copies": "the copy pipes: too few cores, or copies that are too short",
    "vector": "the vector unit",
    "scalar": "the scalar unit",
    "latency": "latency: the pipes mostly wait for each other",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    add_call_options(parser)
    add_row_options(parser)
    add_source_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also draw the pipes, cores, UB and a roofline")
    parser.add_argument("--trace", type=Path, metavar="FILE", help="also write a Chrome trace, for Perfetto")


def run(arguments: argparse.Namespace) -> int:
    compiled = pipeline.compile_spec(find_spec(arguments.spec))
    chip, source = choose_chip(compiled.operator, arguments.soc), read_source(arguments)
    machine, form = machine_of(chip), read_call_or_row(arguments, compiled.operator, chip.family)
    work = None
    if source is not None:
        with closing(open_harness(compiled, chip)) as generated:
            work = profile(generated, form, machine).work
    with closing(open_harness(compiled, chip, source)) as harness:
        result = profile(harness, form, machine, work, spans=bool(arguments.html or arguments.trace))
        facts = call_facts(harness, form) | _facts(result) | core_and_ub_facts(harness, form, result.launch)
    summary = list(_summary(facts))
    for path in filter(None, (arguments.html, arguments.trace)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if arguments.html:
        arguments.html.write_text(page(result, facts, summary), "utf-8")
    if arguments.trace:
        arguments.trace.write_text(json.dumps(chrome_trace(result)), "utf-8")
    lines = [f"{facts['operator']} on {facts['soc']}", *(f"{title + ':':12}{text}" for title, text in summary)]
    print(json.dumps(facts, indent=2) if arguments.json else "\n".join(lines))
    return 0


def _facts(result: Profile) -> dict[str, Any]:
    assert result.launch.trace is not None
    return {
        "estimated_us": round(result.estimated_us, 3),
        "limit_us": round(result.limit_us, 3),
        "bytes_limit_us": round(result.work.bytes_limit_us(result.machine), 3),
        "launch_us": round(result.launch_us, 3),
        "bound": result.bound,
        "gm_bytes": result.gm_bytes,
        "compulsory_gm_bytes": result.work.gm_bytes,
        "busy_us": {pipe: round(time, 3) for pipe, time in result.busy_us.items()},
        "bank_conflict_us": round(result.conflicts_us, 3),
        "scaled_from": None if result.machine.is_calibrated else result.machine.timing.chip,
        "left_out": list(result.builtins),
        "underpriced": result.launch.trace.high_level_calls,
    }


def _summary(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    estimate, limit, moved, compulsory = (
        facts[key] for key in ("estimated_us", "limit_us", "gm_bytes", "compulsory_gm_bytes")
    )
    yield "Call", call_line(facts)
    yield "Estimate", f"{estimate:.1f} us by the cost model, of which {facts['launch_us']:.1f} us launch"
    yield "Limit", f"{limit:.1f} us; the estimate is {estimate / limit:.2f} times that"
    yield "Bound by", _BOUNDS[facts["bound"]]
    yield "GM traffic", f"{moved:,} bytes, {moved / compulsory:.2f} times the compulsory {compulsory:,}"
    yield "Cores", f"{facts['block_dim']} of {facts['available_cores']}"
    yield "Busy", ", ".join(f"{pipe} {time:.1f} us" for pipe, time in facts["busy_us"].items()) + " on the last to end"
    yield "Conflicts", f"{facts['bank_conflict_us']:.1f} us of that vector time are UB bank conflicts"
    if facts["ranks"]:
        yield "Note", f"this is one of {facts['ranks']} ranks; the links between them and all waiting are left out"
    if facts["scaled_from"]:
        yield "Note", f"bandwidths are scaled from {facts['scaled_from']}, since none are published for this chip"
    if facts["left_out"]:
        yield "Note", f"aclnn also launches CANN's {', '.join(facts['left_out'])}, which the estimate leaves out"
    if calls := ", ".join(facts["underpriced"]):
        yield "Note", f"the estimate is too low: it cannot price the high-level {calls}, and counts one pass for each"
