"""Builds a throw-away operator in a fraction of the usual time.

Most of an operator's code is the library's and CANN's headers, which are the same for all. clang can precompile
headers together with the machine code of their inline functions, so only what the spec decides is compiled each time.
Such a build cannot show that a file lacks an #include of the library, so a run builds some specs the usual way.
"""

import functools
import posixpath
import shutil
from collections.abc import Sequence
from pathlib import Path

from opgen import sim
from opgen.cache.entries import cached, digest
from opgen.emit.library import whole_library
from opgen.hardware.socs import Chip
from opgen.sim.compiler import Compiler, Sources, find_compiler, includes_of, write_sources
from opgen.sim.kernel_parts import Variant, kernel_parts
from opgen.sim.parts import Part, host_parts, include_all
from opgen.sim.runtime import COMMON_FLAGS, HOST_INCLUDES, KERNEL_INCLUDES, build_runtime, headers_digest

_LINK = ("-shared", "-nodefaultlibs", "-fuse-ld=gold", "-Wl,-Bsymbolic,--gc-sections", "-lm", "-lgcc")
_STRICT = ("-Werror", "-Wno-misleading-indentation")  # the sources are not formatted
_SHARED_CODE = ("-fvisibility-inlines-hidden", "-ffunction-sections", "-fdata-sections")


@functools.cache
def find_clang() -> Compiler | None:
    names = ("clang++", *(f"clang++-{version}" for version in range(20, 11, -1)))
    found = next(filter(None, map(shutil.which, names)), None)
    return (
        Compiler((found,), (found, 0, Path(found).stat().st_mtime_ns), ())
        if found and shutil.which("ld.gold")
        else None
    )


class QuickBuilder:
    """For one operator, in a folder of its own. All chips share the host's libraries."""

    def __init__(self, compiler: Compiler, sources: Sources, folder: Path) -> None:
        self._compiler, self._sources, self._folder = compiler, sources, folder
        write_sources(sources, folder)
        parts = host_parts(sources, separately=False)
        self._hosts = [self._library(part, f"host{number}") for number, part in enumerate(parts)]

    def build(self, chip: Chip, variants: Sequence[Variant]) -> sim.BuiltOperator:
        parts = kernel_parts(self._sources, chip.family, variants)
        kernels = [self._library(part, f"{chip.name}-{number}") for number, part in enumerate(parts)]
        return sim.BuiltOperator(chip, self._sources, None, _runtime(), (*kernels, *self._hosts))

    def _library(self, part: Part, name: str) -> Path:
        includes = (*KERNEL_INCLUDES, HOST_INCLUDES[0]) if part.kind == "kernel" else HOST_INCLUDES
        options = ("-std=c++17", *COMMON_FLAGS, *_SHARED_CODE, *part.flags, *includes)
        shared = _precompiled(self._compiler, options, _prelude(part), is_kernel=part.kind == "kernel")
        own = [f"-iquote{folder or '.'}" for folder in sorted({"", *map(posixpath.dirname, part.files)})]
        (unit,) = part.units
        (self._folder / f"{name}.cpp").write_text(unit)
        precompiled = ("-include-pch", str(shared / "prelude.pch"), "-Xclang", "-fno-validate-pch")
        files = (f"{name}.cpp", str(shared / "prelude.o"), "-o", f"{name}.so")
        self._compiler.run([*options, *_STRICT, *own, *precompiled, *files, *_LINK], self._folder, "The operator")
        return self._folder / f"{name}.so"


@functools.cache
def _runtime() -> Path:
    return build_runtime(find_compiler())


_library = functools.cache(whole_library)


def _prelude(part: Part) -> str:
    """The simulator's headers that the part names, and the library's whole folder for its side."""
    if part.kind == "kernel":
        opening = includes_of(part.units[0])
        folder, outside = "op_kernel", opening[: opening.index("kernel_operator.h") + 1]
    else:
        folder, own = includes_of(part.units[0])[0].partition("/")[0], set(map(posixpath.basename, part.files))
        named = (name for path, text in part.files.items() if path not in _library() for name in includes_of(text))
        outside = sorted({name for name in named if "/" in name and posixpath.basename(name) not in own})
    return include_all([*outside, *(path for path in _library() if path.startswith(f"{folder}/"))])


@functools.cache
def _precompiled(compiler: Compiler, options: tuple[str, ...], text: str, *, is_kernel: bool) -> Path:
    def produce(folder: Path) -> None:
        write_sources(_library(), folder)
        precompiling = ("-fpch-instantiate-templates", "-fpch-codegen", "-Xclang", "-fmodules-embed-all-files")
        compiler.run([*options, *precompiling, "-xc++-header", "-", "-o", "prelude.pch"], folder, "The library", text)
        compiler.run([*options, "-w", "-c", "prelude.pch", "-o", "prelude.o"], folder, "The library")

    return cached("prelude", digest(compiler, options, text, _library(), headers_digest(kernel=is_kernel)), produce)
