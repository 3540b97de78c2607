"""`opgen explain`: what the compiled operator does with one call, and the plan that it follows."""

import argparse
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

from opgen import pipeline
from opgen.api import open_harness
from opgen.cli.arguments import add_spec
from opgen.cli.call_options import add_call_options, read_call, read_signature
from opgen.cli.launch_facts import call_facts, call_line, core_and_ub_facts
from opgen.cli.plan_facts import plan_facts, plan_lines
from opgen.perf.indexed import has_indices, traced_with_data
from opgen.spec.finding import find_spec
from opgen.verify.forms import Form
from opgen.verify.harness import Harness, choose_chip

_MOST_COMPUTED_BYTES = 1 << 27
_ENGINES = {"aicore": "AI Core", "aicpu": "AI CPU"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    add_call_options(parser)
    parser.add_argument("--plan", action="store_true", help="show the stages and temporaries; needs no --shape")
    parser.add_argument("--tiling-data", action="store_true", help="show each field of the tiling data")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    compiled = pipeline.compile_spec(find_spec(arguments.spec))
    chip = choose_chip(compiled.operator, arguments.soc)
    facts: dict[str, Any] = {"operator": compiled.operator.spec.name, "soc": chip.name}
    lines = [f"{facts['operator']} on {facts['soc']}"]
    if arguments.shape or arguments.tiling_data or not arguments.plan:
        form = read_call(arguments, compiled.operator, chip.family)
        with closing(open_harness(compiled, chip)) as harness:
            facts |= _explain(compiled, harness, form)
        lines += _lines(facts, has_fields=arguments.tiling_data)
    if arguments.plan:
        facts |= plan_facts(compiled, chip.family, read_signature(arguments, compiled.operator, chip.family))
        lines += plan_lines(facts)
    print(json.dumps(facts, indent=2) if arguments.json else "\n".join(lines))
    return 0


def _explain(compiled: pipeline.Compiled, harness: Harness, form: Form) -> dict[str, Any]:
    call = harness.predict(form)
    size = sum(math.prod(info.shape) * info.dtype.size for info in (*form.inputs.values(), *call.outputs.values()))
    follows_data = has_indices(call) and size <= _MOST_COMPUTED_BYTES  # what each core stores depends on the indices
    result = (traced_with_data(harness, form, None) if follows_data else harness.plan(form)).check()
    launch = result.launches[0] if result.launches else None
    facts = call_facts(harness, form) | {
        "engine": launch.engine if launch else None,
        "fallback": harness.spec.fallback.when if harness.spec.fallback and call.falls_back else None,
        "workspace_bytes": result.workspace_size,
    }
    if launch is None or launch.engine != "aicore":
        return facts
    strategy, fields = compiled.describe_launch(launch.tiling_key, launch.tiling_data)
    return (
        facts
        | {
            "tiling_key": launch.tiling_key,
            "strategy": strategy,
            "tiling": {name: _jsonable(value) for name, value in fields.items()},
        }
        | core_and_ub_facts(harness, form, launch)
    )


def _jsonable(value: Any) -> Any:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _lines(facts: Mapping[str, Any], *, has_fields: bool) -> Iterator[str]:
    yield f"Call:       {call_line(facts)}"
    if facts["attrs"]:
        yield f"Attrs:      {', '.join(f'{name}={value}' for name, value in facts['attrs'].items())}"
    if facts["engine"] is None:
        yield "Engine:     none; an empty call launches nothing"
        return
    why = f", since {facts['fallback']}" if facts["fallback"] else ""
    yield f"Engine:     {_ENGINES[facts['engine']]} ({facts['engine']}){why}"
    yield f"Workspace:  {facts['workspace_bytes']} bytes"
    if facts["engine"] != "aicore":
        return
    head, *stages = re.split(r"(?:^|; )(?=stage \d)", facts["strategy"])
    yield f"Tiling key: {facts['tiling_key']}{f' ({head})' * bool(head)}"
    yield from (f"  {stage}" for stage in stages)
    stored = f"; these store {next(iter(facts['outputs']))}" if stages else ""
    yield f"\nCore split: {facts['block_dim']} of {facts['available_cores']} vector cores{stored}"
    yield from _table(
        ("cores", "elements each", "tiles each", "elements in the largest tile"),
        [
            (_span(s["first_core"], s["last_core"]), s["elements"], s["tiles"], s["tile_elements"])
            for s in facts["core_split"]
        ],
    )
    yield f"\nUB map: {facts['ub_bytes']} of {facts['available_ub_bytes']} bytes"
    yield from _table(
        ("buffer", "position", "offset", "bytes", "count", "source"),
        [(b["name"], b["position"], b["offset"], b["bytes"], b["count"], b["source"]) for b in facts["ub_map"]],
    )
    if has_fields:
        yield "\nTiling data"
        yield from _table(("field", "value"), [(name, str(value)) for name, value in facts["tiling"].items()])


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def _table(titles: Sequence[str], rows: Sequence[Sequence[str | int]]) -> Iterator[str]:
    """Numbers stand to the right of their columns."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(titles, *rows, strict=True)]
    sides = [">" if isinstance(cell, int) else "<" for cell in (rows[0] if rows else titles)]
    for row in (titles, *rows):
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True))
        yield f"  {'  '.join(cells)}".rstrip()
