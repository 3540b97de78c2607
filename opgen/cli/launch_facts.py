"""What `explain` and `profile` both say of a call and its launch."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from opgen import sim
from opgen.verify.forms import Form, tensor_text
from opgen.verify.golden import TensorInfo, by_owner, owner
from opgen.verify.harness import Harness


def call_facts(harness: Harness, form: Form) -> dict[str, Any]:
    return {
        "operator": harness.spec.name,
        "soc": harness.chip.name,
        "ranks": form.rank_count(harness.spec) if harness.spec.ranks else None,
        "inputs": _tensors(form.inputs),
        "outputs": _tensors(harness.predict(form).outputs),
        # As text, since JSON has no NaN or infinity.
        "attrs": {
            name: str(form.attrs.get(name, attr.default))
            for name, attr in harness.spec.attrs.items()
            if attr.value is None
        },
    }


def call_line(facts: Mapping[str, Any]) -> str:
    def listed(tensors: Mapping[str, Any]) -> str:
        infos = {name: TensorInfo(tuple(each["shape"]), each["dtype"]) for name, each in tensors.items()}
        return ", ".join(f"{name}: {tensor_text(each)}" for name, each in by_owner(infos).items())

    return f"{listed(facts['inputs'])} -> {listed(facts['outputs'])}"


def core_and_ub_facts(harness: Harness, form: Form, launch: sim.Launch) -> dict[str, Any]:
    return {
        "block_dim": launch.block_dim,
        "available_cores": harness.chip.vector_cores,
        "core_split": list(_core_split(launch, *next(iter(harness.predict(form).outputs.items())))),
        "ub_bytes": launch.ub_bytes,
        "available_ub_bytes": harness.chip.ub_reported,
        "ub_map": [_buffer(buffer, harness.built.sources) for buffer in launch.ub_buffers],
    }


def _tensors(infos: Mapping[str, TensorInfo]) -> dict[str, Any]:
    return {name: {"dtype": info.dtype, "shape": list(info.shape)} for name, info in infos.items()}


def _core_split(launch: sim.Launch, output: str, info: TensorInfo) -> Iterator[dict[str, int]]:
    """Runs of neighbouring cores that store alike to the first output, or to all of its members."""
    loads: dict[int, tuple[int, int, int]] = {}
    for each in launch.gm_ranges:
        if each.written and owner(each.tensor) == owner(output):
            moved, transfers, largest = loads.get(each.core, (0, 0, 0))
            loads[each.core] = moved + each.moved_bytes, transfers + each.transfers, max(largest, each.largest_transfer)
    for (moved, transfers, largest), group in itertools.groupby(sorted(loads), loads.__getitem__):
        cores = list(group)
        yield {
            "first_core": cores[0],
            "last_core": cores[-1],
            "elements": moved // info.dtype.size,
            "tiles": transfers,
            "tile_elements": largest // info.dtype.size,
        }


def _buffer(buffer: sim.UbBuffer, sources: Mapping[str, str]) -> dict[str, Any]:
    """A buffer, under the name that the kernel gives it in its call of InitBuffer."""
    path = buffer.file.removeprefix("./")
    lines = sources.get(path, "").splitlines()
    named = re.search(r"InitBuffer\((?:this->)?(\w+?)_?\b", "".join(lines[buffer.line - 1 : buffer.line]))
    return {
        "name": named[1] if named else "",
        "position": buffer.position,
        "offset": buffer.offset,
        "bytes": buffer.size,
        "count": buffer.count,
        "source": f"{path}:{buffer.line}",
    }
