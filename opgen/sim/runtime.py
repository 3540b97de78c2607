"""Builds the simulator's own library, one cached object file at a time."""

import functools
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from opgen.cache.entries import cached, digest, remove_unused
from opgen.sim.compiler import Compiler, Sources, reachable, read_sources

CPP = Path(__file__).resolve().parent / "cpp"
COMMON_FLAGS = ("-fPIC", "-Wall", "-Wextra", "-ffp-contract=off", "-pipe")
HOST_INCLUDES = (f"-I{CPP}/include", f"-I{CPP}/include/aclnn", f"-I{CPP}/include/aicpu")
KERNEL_INCLUDES = (f"-I{CPP}/include/kernel",)

# The rest of the host half runs once for each call, and compiles three times as fast without optimisation.
_ELEMENT_LOOPS = ("host/ai_cpu.cpp", "host/builtins.cpp", "host/conversion.cpp", "host/report.cpp")


@functools.cache
def simulator_sources() -> Sources:
    return read_sources(CPP)


@functools.cache
def headers_digest(*, kernel: bool) -> str:
    """Stands for the headers that a kernel sees, or for those that the other parts of an operator see."""
    sources = simulator_sources()
    folders = ("include/kernel/", "include/sim/", "include/ascendc/") if kernel else ("include/",)
    roots = [path for path in sources if path.startswith(folders) and (kernel or "/kernel/" not in path)]
    return digest(reachable(sources, roots))


def unknown_includes(files: Sources, sources: Sources) -> set[str]:
    """The headers that some files name, and that are in neither their operator, the simulator nor the standard."""
    known = [f"/{path}" for path in (*sources, *simulator_sources())]
    names = {name for text in files.values() for name in re.findall(r'#\s*include\s*"[./]*([^"\n]+)"', text)}
    return {name for name in names if not any(path.endswith(f"/{name}") for path in known)}


def unit_flags(path: str) -> tuple[str, ...]:
    if path.startswith("device/"):
        return ("-O3", "-fno-math-errno", "-fno-trapping-math")
    return ("-O1",) if path in _ELEMENT_LOOPS else ("-O0",)


@functools.cache
def _unit_digests() -> dict[str, str]:
    sources = simulator_sources()
    units = [path for path in sources if path.endswith(".cpp")]
    return {path: digest(COMMON_FLAGS, unit_flags(path), reachable(sources, [path])) for path in units}


def _compile_unit(compiler: Compiler, path: str) -> Path:
    def produce(folder: Path) -> list[str]:
        includes = KERNEL_INCLUDES if path.startswith("device/") else HOST_INCLUDES
        options = ["-std=c++17", *COMMON_FLAGS, *unit_flags(path), f"-I{CPP}", *includes]
        return compiler.compile([*options, str(CPP / path), "-o", "unit.o"], folder, "The simulator")

    return cached("object", digest(compiler, _unit_digests()[path]), produce)


def build_runtime(compiler: Compiler) -> Path:
    """The shared library. `warnings.txt` beside it holds what the compiler said."""

    def produce(folder: Path) -> list[str]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            units = list(pool.map(functools.partial(_compile_unit, compiler), _unit_digests()))
        objects = [str(unit / "unit.o") for unit in units]
        options = ["-shared", "-pthread", "-Wl,--no-undefined", "-Wl,-Bsymbolic-functions"]
        compiler.link([*options, *objects, "-o", "runtime.so"], folder, "The simulator")
        (folder / "warnings.txt").write_text("".join((unit / "warnings.txt").read_text() for unit in units))
        remove_unused("sim")
        return objects

    return cached("runtime", digest(compiler, _unit_digests()), produce) / "runtime.so"
