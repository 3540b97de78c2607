"""Runs a toolkit's own build tools: `op_build` on the OpDefs, and the operator compiler's front end on the kernel."""

import configparser
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from opgen.cache.dependencies import files_read
from opgen.cache.entries import cached, digest
from opgen.conform import front_end, preprocessor
from opgen.conform.binaries import Binary, Reading
from opgen.conform.code_gen import code_gen_of
from opgen.conform.compiler import Compiler, Failure, Refused
from opgen.conform.toolkit import Toolkit, fingerprint_of
from opgen.conform.units import Contents, Unit, read_source
from opgen.hardware.socs import FAMILIES

FRONT_END = "operator compiler"

_OP_BUILD = "tools/opbuild/op_build"
_SCRIPTS = "compiler/tikcpp/ascendc_kernel_cmake/fwk_modules/util"
_PACKAGES = "python/site-packages"
_OPC = f"{_PACKAGES}/asc_opc_tool"
_COMPILER = f"{_PACKAGES}/asc_op_compile_base"
_NEEDED = (_OP_BUILD, f"{_SCRIPTS}/ascendc_compile_kernel.py", f"{_OPC}/opc.py", _COMPILER)
_LIBRARIES = ("-lexe_graph", "-lregister", "-ltiling_api")  # as CANN's CMake links the OpDefs
_DEVICE_COMPILERS = ("bisheng", "ccec")  # the operator compiler looks for them on the PATH
_NOT_LOADED = 127
_CONDITION_ON_DTYPE = re.compile(rb"^[ \t]*#[ \t]*(?:el)?if\b(?:.*\\\r?\n)*.*DTYPE_", re.MULTILINE)
_MACRO_INCLUDE = re.compile(rb"^[ \t]*#[ \t]*include[ \t]+\w", re.MULTILINE)
_TRACEBACK_LINE = re.compile(r"(\[ERROR\] \S+ )?( {2}|Traceback \(most recent call last\))")


class BuildTools:
    """Safe to use from several threads and processes at once. A tool's refusal is raised as `Refused`."""

    def __init__(self, toolkit: Toolkit, compiler: Compiler) -> None:
        self._toolkit, self._compiler = toolkit, compiler

    @cached_property
    def obstacle(self) -> str | None:
        """Why the tools cannot run here, or None if they can."""
        processor = self._toolkit.root.name.removesuffix("-linux")
        if (sys.platform, platform.machine()) != ("linux", processor):
            return f"this toolkit's programs are for Linux on {processor}"
        if missing := [name for name in _NEEDED if not (self._toolkit.path / name).exists()]:
            return f"this toolkit has no {missing[0]}; CANN 9 has it"
        with tempfile.TemporaryDirectory(prefix="opgen-conform-") as scratch:
            started = self._run([self._toolkit.path / _OP_BUILD], Path(scratch))
            if started.returncode == _NOT_LOADED:
                return f"op_build does not start ({_last_line(started.stdout)})"
            loaded = self._run(_python(front_end.__file__), Path(scratch))
        return f"the operator compiler does not load ({_last_line(loaded.stdout)})" if loaded.returncode else None

    def describe(self, definitions: Unit, socs: Sequence[str]) -> dict[str, str]:
        """The text of each SoC's description of the op types, empty if none has a kernel there."""
        code_gen = code_gen_of(definitions.folder)
        option = [] if code_gen.joins_op_def else [f"--compute_unit={';'.join(socs)}"]
        libraries = [*code_gen.link_options, f"-L{self._toolkit.root / 'lib64'}", *_LIBRARIES]

        def produce(entry: Path) -> list[str]:
            with tempfile.TemporaryDirectory(prefix="opgen-conform-") as scratch:
                library = Path(scratch, "libascend_all_ops.so")
                read = self._compiler.link(definitions, library, libraries)
                command = [str(self._toolkit.path / _OP_BUILD), str(library), scratch, *option]
                result = self._run(command, Path(scratch), OPS_ACLNN_GEN="0", OPS_PRODUCT_NAME=";".join(socs))
                if result.returncode != 0:
                    raise Refused([Failure(definitions.file, "", _message(result), "op_build")])
                for path in Path(scratch).glob("aic-*-ops-info.ini"):
                    try:
                        kernel_files(path.read_text("utf-8", "surrogateescape"))
                    except configparser.Error as error:  # CANN's CMake reads it in the same way
                        output = f"it wrote a {path.name} that cannot be read: {error}"
                        raise Refused([Failure(definitions.file, "", output, "op_build")]) from None
                    shutil.copy(path, entry)
            return read

        key = digest(
            self._identity, definitions.options, _sources_key(definitions.folder, definitions.contents), socs, code_gen
        )
        entry = cached("passed", key, produce)
        paths = {soc: entry / _description(soc) for soc in socs}
        return {soc: path.read_text("utf-8", "surrogateescape") if path.exists() else "" for soc, path in paths.items()}

    def binaries(self, folder: Path, soc: str, description: str, op_type: str, file: str) -> list[Binary]:
        """Those that CANN would build from a kernel's file. The first has the operator compiler's reading of it."""
        contents = read_source(folder, file)[0] if (folder / file).is_file() else ()
        # The reading takes a second, and can differ between binaries only through the preprocessor.
        reads_each = any(_CONDITION_ON_DTYPE.search(content) for _, content in contents)

        def produce(entry: Path) -> list[str]:
            with tempfile.TemporaryDirectory(prefix="opgen-conform-") as name:
                scratch = Path(name).resolve()
                (scratch / _description(soc)).write_text(description, "utf-8", "surrogateescape")
                self._write_device_compiler(scratch, soc)
                request = {"op_type": op_type, "soc": soc, "ini": _description(soc), "source": str(folder / file)}
                command = _python(front_end.__file__, json.dumps(request | {"reads_each": reads_each}))
                result = self._run(command, scratch, PATH=f"{scratch}{os.pathsep}{os.environ.get('PATH', '')}")
                if result.returncode != 0:
                    output = _message(result).replace(f"{folder}/", "").replace(f"{scratch}/", "")
                    raise Refused([Failure(file, soc, output, FRONT_END)])
                shutil.copy(scratch / front_end.ANSWER, entry)
                own = {(folder / path).resolve() for path, _ in contents}
                read = {Path(path).resolve() for path in self._compiler.beyond_toolkit(files_read(scratch))}
                return [str(path) for path in read - own if not path.is_relative_to(scratch)]

        key = digest(self._identity, soc, description, op_type, file, _sources_key(folder, contents))
        entry = cached("passed", key, produce)
        return [
            Binary(each["chosen_by"], each["macros"], Reading(**each["reading"]) if "reading" in each else None)
            for each in json.loads((entry / front_end.ANSWER).read_bytes())
        ]

    @cached_property
    def _identity(self) -> str:
        folders = [self._toolkit.path / name for name in (os.path.dirname(_OP_BUILD), _SCRIPTS, _OPC, _COMPILER)]
        own = [Path(str(module.__file__)).read_bytes() for module in (front_end, preprocessor)]
        return digest(self._compiler.identity, fingerprint_of([*folders, self._toolkit.root / "lib64"]), own)

    def _write_device_compiler(self, scratch: Path, soc: str) -> None:
        request = {
            "compiler": self._compiler.program,
            "defines": FAMILIES[soc].kernel_defines,
            "folder": str(scratch),
            "refusal": str(scratch / front_end.ASKED_TO_COMPILE),
        }
        command = shlex.join([sys.executable, "-ISB", preprocessor.__file__, json.dumps(request)])
        for name in _DEVICE_COMPILERS:
            (scratch / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n', "utf-8", "surrogateescape")
            (scratch / name).chmod(0o700)

    def _run(self, command: Sequence[str | Path], folder: Path, **variables: str) -> subprocess.CompletedProcess[str]:
        """In the environment that the toolkit's set_env.sh would make, with its errors printed and not only logged."""
        toolkit = self._toolkit
        libraries = filter(None, [str(toolkit.root / "lib64"), os.environ.get("LD_LIBRARY_PATH")])
        environment = {
            "ASCEND_HOME_PATH": str(toolkit.path),
            "ASCEND_OPP_PATH": str(toolkit.path / "opp"),
            "ASCEND_SLOG_PRINT_TO_STDOUT": "1",
            "ASCEND_GLOBAL_LOG_LEVEL": "3",
            "LD_LIBRARY_PATH": os.pathsep.join(libraries),
            "PYTHONPATH": os.pathsep.join(str(toolkit.path / name) for name in (_SCRIPTS, _OPC, _PACKAGES)),
            "PYTHONUTF8": "1",
        }
        try:
            return subprocess.run(
                command,
                cwd=folder,
                env=self._compiler.environment | environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except OSError as error:
            return subprocess.CompletedProcess(command, _NOT_LOADED, str(error))


def kernel_files(description: str) -> dict[str, str]:
    """For each op type in a SoC's description, the file from which CANN builds its kernel."""
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(description)
    return {op_type: f"op_kernel/{parser.get(op_type, 'opFile.value')}.cpp" for op_type in parser.sections()}


def _sources_key(folder: Path, contents: Contents) -> tuple[Contents, Path | None]:
    """The same files mean the same in any folder, unless a macro names one that they include."""
    return contents, folder if any(_MACRO_INCLUDE.search(content) for _, content in contents) else None


def _description(soc: str) -> str:
    return f"aic-{soc}-ops-info.ini"


def _python(program: str, *arguments: str) -> list[str]:
    """Writes no bytecode into the toolkit, and keeps the program's neighbours from hiding the toolkit's modules."""
    return [sys.executable, "-PBu", program, *arguments]


def _message(result: subprocess.CompletedProcess[str]) -> str:
    """What a tool printed last, without the frames of its tracebacks."""
    lines = result.stdout.rpartition(front_end.NEXT_STEP)[2].splitlines()
    kept = dict.fromkeys(line for line in lines if line.strip() and not _TRACEBACK_LINE.match(line))
    return "\n".join(kept) or f"it ended with status {result.returncode} and no message"


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2]
