"""`opgen explain`: what the compiled operator does with one call."""

import argparse
import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import PurePath
from typing import Any

from opgen import pipeline, sim
from opgen.api import open_harness
from opgen.cli.arguments import add_spec
from opgen.cli.call_options import add_call_options, read_call
from opgen.spec.finding import find_spec
from opgen.verify.forms import Form
from opgen.verify.golden import TensorInfo
from opgen.verify.harness import Harness, Sources, choose_chip

_ENGINES = {"aicore": "AI Core", "aicpu": "AI CPU"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    add_call_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    compiled = pipeline.compile_spec(find_spec(arguments.spec))
    chip = choose_chip(compiled.operator, arguments.soc)
    form = read_call(arguments, compiled.operator, chip.family)
    with closing(open_harness(compiled, chip)) as harness:
        facts = _explain(compiled, harness, form)
    print(json.dumps(facts, indent=2) if arguments.json else "\n".join(_lines(facts)))
    return 0


def _explain(compiled: pipeline.Compiled, harness: Harness, form: Form) -> dict[str, Any]:
    call = harness.predict(form)
    result = harness.plan(form).check()
    launch = result.launches[0] if result.launches else None
    facts: dict[str, Any] = {
        "operator": harness.spec.name,
        "soc": harness.chip.name,
        "inputs": _tensors(form.inputs),
        "outputs": _tensors(call.outputs),
        # As text, since JSON has no NaN or infinity.
        "attrs": {
            name: str(form.attrs.get(name, harness.spec.attrs[name].default)) for name in harness.attr_arguments({})
        },
        "engine": launch.engine if launch else None,
        "fallback": harness.spec.fallback.when if harness.spec.fallback and call.falls_back else None,
        "workspace_bytes": result.workspace_size,
    }
    if launch is None or launch.engine != "aicore":
        return facts
    strategy, fields = compiled.describe_launch(launch.tiling_key, launch.tiling_data)
    return facts | {
        "tiling_key": launch.tiling_key,
        "strategy": strategy,
        "tiling": {name: _jsonable(value) for name, value in fields.items()},
        "block_dim": launch.block_dim,
        "available_cores": harness.chip.vector_cores,
        "core_split": list(_core_split(launch, *next(iter(call.outputs.items())))),
        "ub_bytes": max((buffer.offset + buffer.size * buffer.count for buffer in launch.ub_buffers), default=0),
        "available_ub_bytes": harness.chip.ub_reported,
        "ub_map": [_buffer(buffer, harness.sources) for buffer in launch.ub_buffers],
    }


def _jsonable(value: Any) -> Any:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _tensors(infos: Mapping[str, TensorInfo]) -> dict[str, Any]:
    return {name: {"dtype": info.dtype, "shape": list(info.shape)} for name, info in infos.items()}


def _core_split(launch: sim.Launch, output: str, info: TensorInfo) -> Iterator[dict[str, int]]:
    """Runs of neighbouring cores that store alike to the first output."""
    stores = sorted((each for each in launch.gm_ranges if each.written and each.tensor == output), key=lambda s: s.core)
    alike = itertools.groupby(stores, lambda each: (each.moved_bytes, each.transfers, each.largest_transfer))
    for (moved, transfers, largest), group in alike:
        cores = [each.core for each in group]
        yield {
            "first_core": cores[0],
            "last_core": cores[-1],
            "elements": moved // info.dtype.size,
            "tiles": transfers,
            "tile_elements": largest // info.dtype.size,
        }


def _buffer(buffer: sim.UbBuffer, sources: Sources) -> dict[str, Any]:
    """A buffer, under the name that the kernel gives it in its call of InitBuffer."""
    path = f"op_kernel/{PurePath(buffer.file).name}"
    lines = [] if isinstance(sources, PurePath) else sources.get(path, "").splitlines()
    named = re.search(r"InitBuffer\((\w+?)_?\b", "".join(lines[buffer.line - 1 : buffer.line]))
    return {
        "name": named[1] if named else "",
        "position": buffer.position,
        "offset": buffer.offset,
        "bytes": buffer.size,
        "count": buffer.count,
        "source": f"{path}:{buffer.line}",
    }


def _lines(facts: Mapping[str, Any]) -> Iterator[str]:
    def listed(tensors: Mapping[str, Any]) -> str:
        return ", ".join(f"{name}: {tensor['dtype']}{tensor['shape']}" for name, tensor in tensors.items())

    yield f"{facts['operator']} on {facts['soc']}"
    yield f"Call:       {listed(facts['inputs'])} -> {listed(facts['outputs'])}"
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
    yield f"Tiling key: {facts['tiling_key']} ({facts['strategy']})"
    yield f"\nCore split: {facts['block_dim']} of {facts['available_cores']} vector cores"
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
