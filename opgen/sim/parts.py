"""Divides an operator's folder into the libraries that are compiled, cached and loaded on their own."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from opgen.dtypes import DType
from opgen.hardware.socs import Family
from opgen.sim.compiler import CompileError, Sources, reachable

_JSON_DTYPES = {f"DT_{dtype.cann}": dtype for dtype in DType} | {"DT_BFLOAT16": DType.BFLOAT16}
_ARCH_FOLDER = re.compile(r"(?:^|/)(arch\d+)/")


@dataclass(frozen=True)
class Part:
    """One shared library."""

    kind: Literal["host", "aicpu", "kernel"]
    units: tuple[str, ...]  # the text of each translation unit, which includes some of the files
    files: Sources
    flags: tuple[str, ...]


def units_in(sources: Sources, *folders: str) -> list[str]:
    return sorted(path for path in sources if path.endswith(".cpp") and path.split("/")[0] in folders)


def include_all(paths: Sequence[str]) -> str:
    return "".join(f'#include "{path}"\n' for path in paths)


def for_family(sources: Sources, family: Family) -> Sources:
    """Without the folders that ops-math keeps for other architectures, such as `op_host/arch35`."""
    return {
        path: text
        for path, text in sources.items()
        if not path.endswith(".cpp") or not (match := _ARCH_FOLDER.search(path)) or match[1] in family.source_folders
    }


def host_parts(sources: Sources, *, separately: bool, only: str = "", borrowed: Sequence[Path] = ()) -> list[Part]:
    """The API, the OpDef with inference and tiling, and the AI CPU kernel.

    One translation unit for a folder compiles sooner, but its files must not share a file-local name.
    `only` is the OpDef to keep, where there are several. `borrowed` are files on disk to add to op_host.
    """
    parts = []
    for folder in ("op_api", "op_host"):
        if units := units_in(sources, folder):
            texts = [include_all([unit]) for unit in units] if separately else [include_all(units)]
            if folder == "op_host":
                texts += [include_all([str(path)]) for path in borrowed]
            if only:
                keep = f'[[maybe_unused]] static bool simKept = simhost::KeepOnlyDefinition("{only}");\n'
                texts = [text + include_all(["sim/registration.h"]) + keep for text in texts]
            parts.append(Part("host", tuple(texts), reachable(sources, units), ("-O0",)))
    if units := units_in(sources, "op_kernel_aicpu"):
        unity = include_all(units) + register_cpu_types(sources)
        parts.append(Part("aicpu", (unity,), reachable(sources, units), ("-O0",)))
    return parts


def register_cpu_types(sources: Sources) -> str:
    calls = []
    for path, text in sources.items():
        if not (path.startswith("op_kernel_aicpu/") and path.endswith(".json")):
            continue
        try:
            for op_type, entries in json.loads(text).items():
                for name, entry in entries.items():
                    names = {name.strip() for name in entry.get("type", "").split(",")}
                    mask = sum({1 << _JSON_DTYPES[name].code for name in names & _JSON_DTYPES.keys()})
                    calls.append(f"simhost::RegisterCpuTypes({json.dumps(op_type)}, {json.dumps(name)}, {mask}ULL)")
        except (ValueError, AttributeError) as error:
            raise CompileError(f"{path} does not describe an AI CPU kernel: {error}") from error
    registered = " && ".join(calls) or "false"
    return f'#include "sim/registration.h"\n[[maybe_unused]] static bool simCpuTypes = {registered};\n'
