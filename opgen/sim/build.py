"""Compiles an operator's folder, unchanged, against the simulator."""

import functools
import os
import posixpath
import re
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from opgen.cache.dependencies import precompiling
from opgen.cache.entries import cached, digest
from opgen.errors import UsageError
from opgen.hardware.socs import Chip
from opgen.sim.compiler import (
    CompileError,
    Compiler,
    Sources,
    aliases,
    find_compiler,
    folders_with_more,
    reachable,
    read_sources,
    write_sources,
)
from opgen.sim.kernel_entry import Entry, find_entry
from opgen.sim.kernel_parts import Variant, kernel_parts
from opgen.sim.parts import Part, for_family, host_parts
from opgen.sim.process import UndefinedSymbol, WorkerProcess, describe_chip
from opgen.sim.results import Definition
from opgen.sim.runtime import (
    COMMON_FLAGS,
    CPP,
    HOST_INCLUDES,
    KERNEL_INCLUDES,
    build_runtime,
    headers_digest,
    simulator_sources,
)
from opgen.sim.tiling_structs import why_no_struct
from opgen.sim.trees import Tree, only_operator, shared_host_sources, shared_kernel_headers

# Parsing these would take most of the time that host code needs to compile. CANN's own headers include them too.
_PRECOMPILED = {
    "host": ("cmath", "cstdint", "cstdio", "cstring", "vector"),
    "aicpu": ("cmath", "cstdint", "cstdio", "cstring", "limits", "memory", "string", "vector"),
    "hand-written": (
        *("algorithm", "array", "cinttypes", "cmath", "cstring", "functional", "iostream", "limits", "map", "memory"),
        *("set", "sstream", "string", "unordered_map", "unordered_set", "vector"),
    ),
}
# The vendor's source trees name CANN's headers from these folders too.
_TREE_INCLUDES = tuple(f"-I{CPP}/include/{name}" for name in ("op_common", "op_common/op_host", "exe_graph"))
# The library leaves the runtime's symbols undefined, so it outlives changes to the runtime. The standard library's
# come with those, which saves most of the time of linking. Its own names it binds to itself.
_LINK_PART = ("-shared", "-nodefaultlibs", "-Wl,-Bsymbolic", "-lm", "-lgcc", "-o", "part.so")
_ABOVE_THE_KERNEL = re.compile(r"(^|/)(op_api|op_kernel_aicpu|examples)/")
_IN_RUNTIME = "extern template class std::vector<int64_t>;\nextern template class std::vector<double>;\n"


@dataclass(frozen=True)
class BuiltOperator:
    chip: Chip
    sources: Sources
    folder: Path | None  # where the sources came from, if from disk
    runtime: Path
    libraries: tuple[Path, ...]
    entry: Entry | None = None  # of the kernel, if that was built after the OpDef

    @property
    def warnings(self) -> str:
        """What the compiler said about the operator's sources."""
        return "".join((library.parent / "warnings.txt").read_text() for library in self.libraries)


def build_operator(
    sources: Sources | Path,
    chip: Chip,
    variants: Sequence[Variant] | Callable[[Definition], Sequence[Variant]] = lambda definition: definition.variants,
    *,
    with_api: bool = True,
    tree: Tree | None = None,
) -> BuiltOperator:
    """Compiles whatever the cache lacks, with one kernel for each variant.

    If `variants` are chosen from the OpDef's, that must be compiled before the kernel, not beside it. Without the API,
    only tiling and the AI Core kernel are built, for `Simulator.launch`.
    """
    folder = None
    if isinstance(sources, Path):
        folder, sources = sources, read_sources(sources)
    if not any(path.startswith("op_host/") for path in sources):
        raise UsageError(f"{folder or 'This'} is not an operator's folder: it has no C++ sources in op_host.")
    sources = for_family(sources, chip.family)
    if not with_api:
        sources = {path: text for path, text in sources.items() if not _ABOVE_THE_KERNEL.search(path)}
    tree, only, shared = tree or Tree(), "", {}
    if folder is not None:
        sources, only = only_operator(sources, tree.op_type, folder)
        shared = shared_kernel_headers(sources, folder, tree.includes)
    compiler = find_compiler()
    build = functools.partial(_build_parts, compiler, folder, tree)
    kernels = functools.partial(kernel_parts, {**sources, **shared}, chip.family)
    hosts = functools.partial(host_parts, sources, separately=folder is not None, only=only)
    parts = kernels(() if callable(variants) else variants) + hosts()
    built = BuiltOperator(chip, sources, folder, build_runtime(compiler), build(parts))
    if not callable(variants):
        return built
    try:
        definition = _definition_of(built)
    except UndefinedSymbol:
        # Only now, since most of these files serve other chips, and may need what the simulator lacks.
        if folder is None or not (borrowed := shared_host_sources(sources, folder, tree.includes)):
            raise
        built = replace(built, libraries=build(hosts(borrowed=borrowed)))
        definition = _definition_of(built)
    chosen = variants(definition)
    try:
        built = replace(built, libraries=build(kernels(chosen, definition)) + built.libraries)
    except CompileError as error:
        if reason := why_no_struct(definition, sources, str(error)):
            raise CompileError(f"{folder or 'The operator'} does not compile:\n{reason}") from error
        raise
    return replace(built, entry=find_entry(sources, chip.family, definition) if chosen else None)


def _definition_of(built: BuiltOperator) -> Definition:
    with WorkerProcess(built.chip, built.runtime, built.libraries) as worker:
        return worker.definition


def with_part(built: BuiltOperator, part: Part) -> BuiltOperator:
    """The same operator with one more library."""
    return replace(built, libraries=(*built.libraries, _build_part(find_compiler(), built.folder, Tree(), part)))


def _build_parts(compiler: Compiler, origin: Path | None, tree: Tree, parts: Sequence[Part]) -> tuple[Path, ...]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return tuple(pool.map(functools.partial(_build_part, compiler, origin, tree), parts))


def _build_part(compiler: Compiler, origin: Path | None, tree: Tree, part: Part) -> Path:
    options = ["-std=c++17", *COMMON_FLAGS, *part.flags, *(f"-D{define}" for define in tree.defines)]
    searched = [f"-I{folder.absolute()}" for folder in tree.includes]
    if origin is not None:
        options += [f"-idirafter{folder}" for folder in folders_with_more(part.files, origin)]

    def produce(folder: Path) -> list[str]:
        units = {f"unit{number}.cpp": text for number, text in enumerate(part.units)}
        root = write_sources({**part.files, **aliases(part.files)}, folder)
        write_sources(units, folder)
        # A file is found from its includer, and else in any of the operator's folders.
        own = [
            f"-iquote{posixpath.join(root, name) or '.'}" for name in sorted({"", *map(posixpath.dirname, part.files)})
        ]
        if part.kind == "kernel":
            preludes, includes = [], [*KERNEL_INCLUDES, HOST_INCLUDES[0]]
        else:
            headers = "hand-written" if part.kind == "host" and origin is not None else part.kind
            preludes = [str(_precompile_standard_headers(compiler, headers))]
            includes = [*HOST_INCLUDES, *_TREE_INCLUDES, "-include", *preludes]
        subject = str(origin or "The operator")
        read = compiler.compile([*options, *own, *includes, *searched, *units], folder, subject)
        compiler.link(_LINK_PART, folder, subject)
        return read + preludes

    key = digest(compiler, options, searched, _LINK_PART, part, headers_digest(kernel=part.kind == "kernel"))
    return cached(part.kind, key, produce) / "part.so"


def _precompile_standard_headers(compiler: Compiler, kind: str) -> Path:
    options = ["-std=c++17", *COMMON_FLAGS]
    text = "".join(f"#include <{header}>\n" for header in _PRECOMPILED[kind]) + _IN_RUNTIME

    def produce(folder: Path) -> list[str]:
        (folder / "prelude.h").write_text(text)
        arguments = [*options, *precompiling("prelude.h", is_clang=compiler.is_clang)]
        return compiler.compile(arguments, folder, "The simulator", text)

    return cached("prelude", digest(compiler, options, text), produce) / "prelude.h"


def build_helper(folder: Path, subject: str) -> Path:
    """A shared library, from sources that may include the simulator's `device/device.h`."""
    compiler, sources = find_compiler(), read_sources(folder)
    units = [str(folder / path) for path in sources if path.endswith(".cpp")]
    options = ["-std=c++17", *COMMON_FLAGS, "-O2"]

    def produce(target: Path) -> list[str]:
        read = compiler.compile([*options, f"-I{CPP}", *units], target, subject)
        compiler.link(["-shared", "-o", "helper.so"], target, subject)
        return read

    key = digest(compiler, options, sources, simulator_sources()["device/device.h"])
    return cached("helper", key, produce) / "helper.so"


def run_example(built: BuiltOperator, timeout: float = 60) -> subprocess.CompletedProcess[str]:
    """Compiles the operator's example program, links it with the simulator and runs it."""
    programs = [path for path in built.sources if path.startswith("examples/test_aclnn_") and path.endswith(".cpp")]
    if not programs:
        raise CompileError("The operator has no examples/test_aclnn_*.cpp.")
    compiler = find_compiler()
    files = reachable(built.sources, programs[:1])
    options = ["-std=c++17", *COMMON_FLAGS, "-Werror", "-o", "example.o"]

    def compile_program(folder: Path) -> list[str]:
        root = write_sources(files, folder)
        own = ["-iquote", posixpath.join(root, "op_api"), posixpath.join(root, programs[0])]
        prelude = str(_precompile_standard_headers(compiler, "host"))
        return [*compiler.compile([*HOST_INCLUDES, "-include", prelude, *options, *own], folder, programs[0]), prelude]

    compiled = cached("example", digest(compiler, options, files, headers_digest(kernel=False)), compile_program)
    # Nothing names the kernels' libraries: they register themselves when they are loaded.
    inputs = [str(path) for path in (compiled / "example.o", *built.libraries, built.runtime)]

    def link(folder: Path) -> list[str]:
        compiler.link(["-Wl,--no-as-needed", *inputs, "-o", "example"], folder, programs[0])
        return inputs

    program = cached("program", digest(inputs), link) / "example"
    environment = {**os.environ, "OPGEN_SIM_CHIP": describe_chip(built.chip)}
    return subprocess.run([program], env=environment, capture_output=True, text=True, timeout=timeout)
