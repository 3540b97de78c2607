"""Divides an operator's folder into the libraries that are compiled, cached and loaded on their own."""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.hardware.socs import Family
from opgen.sim.compiler import CompileError, Sources, includes_of, reachable

Variant = Mapping[str, DType]
"""One AI Core signature: the dtype of each tensor, by its name in the OpDef."""

_JSON_DTYPES = {f"DT_{dtype.cann}": dtype for dtype in DType} | {"DT_BFLOAT16": DType.BFLOAT16}
_ENTRY = re.compile(r"__global__[^;(){}]*?(\w+)\s*\([^;(){}]*?(?:GM_ADDR|__gm__)")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)

# A linkage specification inside `extern "C"` overrides it. That keeps an entry named `log` apart from libm's, and lets
# each namespace have its own.
_KERNEL_OPENING = """\
#include "sim/registration.h"
#include "kernel_operator.h"
#undef __global__
#define __global__ extern "C++"
"""


@dataclass(frozen=True)
class Part:
    """One shared library."""

    kind: str  # host, aicpu or kernel
    unity: str  # the translation unit that includes the files
    files: Sources
    flags: tuple[str, ...]


def _units(sources: Sources, *folders: str) -> list[str]:
    return sorted(path for path in sources if path.endswith(".cpp") and path.split("/")[0] in folders)


def _include_all(paths: Sequence[str]) -> str:
    return "".join(f'#include "{path}"\n' for path in paths)


def host_parts(sources: Sources) -> list[Part]:
    """The API, the OpDef with inference and tiling, and the AI CPU kernel."""
    parts = []
    for folder in ("op_api", "op_host"):
        if units := _units(sources, folder):
            parts.append(Part("host", _include_all(units), reachable(sources, units), ("-O0",)))
    if units := _units(sources, "op_kernel_aicpu"):
        unity = _include_all(units) + _register_cpu_types(sources)
        parts.append(Part("aicpu", unity, reachable(sources, units), ("-O0",)))
    return parts


def _register_cpu_types(sources: Sources) -> str:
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
    return f'#include "sim/registration.h"\nbool simCpuTypes = {" && ".join(calls) or "false"};\n'


def kernel_parts(sources: Sources, family: Family, variants: Sequence[Variant]) -> list[Part]:
    """The kernel, once for each variant."""
    entries = [
        (path, match[1])
        for path in _units(sources, "op_kernel")
        if path.count("/") == 1 and (match := _ENTRY.search(_COMMENT.sub("", sources[path])))
    ]
    if not variants:
        return []
    if len(entries) != 1:
        raise CompileError(f"op_kernel must have one .cpp file with a __global__ entry, but has {len(entries)}.")
    path, entry = entries[0]
    files = reachable(sources, [path])
    flags = (
        "-O0",
        "-fvisibility-inlines-hidden",
        "-Werror=double-promotion",
        *(f"-D{d}" for d in family.kernel_defines),
    )

    # Headers that read the DTYPE_ macros mean something else for each variant, so they cannot be shared.
    if any("DTYPE_" in _COMMENT.sub("", text) for name, text in files.items() if name != path):
        bodies = [_with_macros(variant, _include_all([path]) + _register(entry, variant)) for variant in variants]
        return [Part("kernel", _KERNEL_OPENING + body, files, flags) for body in bodies]

    beside = (posixpath.normpath(f"op_kernel/{name}") for name in includes_of(_COMMENT.sub("", sources[path])))
    unity = _KERNEL_OPENING + _include_all([header for header in beside if header in files])
    for index, variant in enumerate(variants):
        body = _with_macros(variant, _include_all([path]) + _register(entry, variant))
        unity += f"namespace simVariant{index} {{\n{body}}}\n"
    return [Part("kernel", unity, files, flags)]


def _register(entry: str, variant: Variant) -> str:
    signature = "".join(f" {name}={dtype.code}" for name, dtype in variant.items())
    return f'bool simRegistered = ::simhost::RegisterEntry<{entry}>("{signature} ");\n'


def _with_macros(variant: Variant, body: str) -> str:
    macros = {f"DTYPE_{name.upper()}": dtype.device for name, dtype in variant.items()}
    macros |= {f"ORIG_DTYPE_{name.upper()}": f"DT_{dtype.cann}" for name, dtype in variant.items()}
    defines = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    return defines + body + "".join(f"#undef {name}\n" for name in macros)
