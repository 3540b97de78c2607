"""Runs the host's C++ compiler on units, with precompiled headers and a cache of what has passed."""

import contextlib
import os
import shutil
import subprocess
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen.cache.dependencies import files_read, precompiling
from opgen.cache.entries import cached, digest, is_cached, remove_unused
from opgen.conform.toolkit import INCLUDE_FOLDERS, Toolkit
from opgen.conform.units import Unit
from opgen.errors import MissingToolError

_CLANGS = ("clang++-15", "clang++")  # the device compiler is based on the first
_WORTH_PRECOMPILING = 3  # runs of the compiler; precompiling costs about two


@dataclass(frozen=True)
class Failure:
    file: str
    label: str  # the SoCs and signature of a kernel
    output: str
    tool: str = ""  # that refused, if not a C++ compiler


class Refused(Exception):
    """Ends the filling of a cache entry. Without failures, it is a pass that cannot be remembered."""

    def __init__(self, failures: Sequence[Failure] = ()) -> None:
        self.failures = list(failures)


class Compiler:
    """Safe to use from several threads and processes at once."""

    def __init__(self, toolkit: Toolkit, program: str | None = None) -> None:
        self.program = os.path.abspath(program or _default_program())
        version = subprocess.run([self.program, "--version"], capture_output=True, check=False).stdout
        self.is_clang = b"clang" in version
        self.identity = digest(toolkit.root, toolkit.fingerprint, self.program, version)
        # These variables would add include folders, perhaps the simulator's.
        self.environment = {
            name: value for name, value in os.environ.items() if name not in ("CPATH", "CPLUS_INCLUDE_PATH")
        } | {"LC_ALL": "C"}
        self._fingerprinted = tuple(
            f"{os.path.normpath(folder)}/" for part in INCLUDE_FOLDERS for folder in toolkit.include_folders(part)
        )
        remove_unused("conform")
        self._demand: Counter[str] = Counter()
        self._demand_lock = threading.Lock()

    def expect(self, units: Sequence[Unit]) -> None:
        """Announces work, so that headers are precompiled only if enough units need them."""
        with self._demand_lock:
            self._demand.update(self._header_key(unit) for unit in units if not is_cached("passed", self._key(unit)))

    def check(self, unit: Unit) -> list[Failure]:
        try:
            cached("passed", self._key(unit), lambda entry: self._pass(unit, entry))
        except Refused as verdict:
            return verdict.failures
        return []

    def link(self, unit: Unit, library: Path, options: Sequence[str]) -> list[str]:
        """Builds a shared library. Returns the files that it depends on, beside the toolkit's and the unit's own."""
        read = self._compile(unit, library.parent, ["-shared", "-o", str(library)], options)
        return [str(unit.folder / name) for name in read]

    def beyond_toolkit(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if not os.path.normpath(name).startswith(self._fingerprinted)]

    def _pass(self, unit: Unit, entry: Path) -> list[str]:
        """The files that a pass depends on, beside those that its key stands for."""
        try:
            read = self._compile(unit, entry, ["-fsyntax-only"])
        except Refused:
            if not unit.parts:
                raise
            self.expect(unit.parts)
            raise Refused([each for part in unit.parts for each in self.check(part)]) from None
        if not all(map(os.path.isabs, read)):
            raise Refused  # in another folder, a unit with this key would read other files
        return read

    def _compile(self, unit: Unit, scratch: Path, action: Sequence[str], libraries: Sequence[str] = ()) -> list[str]:
        header = self._precompiled(unit)
        precompiled = ["-include", str(header)] if header else []
        text = unit.text if header else unit.preamble + unit.text
        arguments = [*action, "-MF", str(scratch / "read.d"), *precompiled, "-x", "c++", "-", *libraries]
        result = self._run(unit, arguments, text, unit.folder)
        if result.returncode != 0:
            output = result.stderr.strip() or "the compiler ended without a message"
            raise Refused([Failure(unit.file, unit.label, output)])
        own = {name for name, _ in unit.contents}
        others = [name for name in self.beyond_toolkit(files_read(scratch)) if os.path.normpath(name) not in own]
        return [*others, *precompiled[1:]]

    def _run(self, unit: Unit, arguments: list[str], text: str, folder: Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.program, *unit.options, "-MD", *arguments],
            input=text,
            capture_output=True,
            cwd=folder,
            env=self.environment,
            encoding="utf-8",
            errors="replace",
            check=False,
        )

    def _key(self, unit: Unit) -> str:
        return digest(self.identity, unit.options, unit.preamble, unit.text, unit.contents)

    def _header_key(self, unit: Unit) -> str:
        return digest(self.identity, unit.options, unit.preamble, unit.includes)

    def _precompiled(self, unit: Unit) -> Path | None:
        key, text = self._header_key(unit), unit.preamble + unit.includes

        def produce(folder: Path) -> list[str]:
            (folder / "toolkit.h").write_text(text, encoding="utf-8", errors="surrogateescape")
            # Without this, clang instantiates the headers' own templates again for each unit, in thrice the time.
            once = ["-fpch-instantiate-templates"] if self.is_clang else []
            result = self._run(unit, [*once, *precompiling("toolkit.h", is_clang=self.is_clang)], text, folder)
            if result.returncode != 0:
                self._demand[key] = 0  # the unit itself will show the error, at its own line
                raise Refused
            return self.beyond_toolkit(files_read(folder))

        if unit.includes and (self._demand[key] >= _WORTH_PRECOMPILING or is_cached("precompiled", key)):
            with contextlib.suppress(Refused):
                return cached("precompiled", key, produce) / "toolkit.h"
        return None


def find_clang() -> str | None:
    return next(filter(None, map(shutil.which, _CLANGS)), None)


def _default_program() -> str:
    wanted = os.environ.get("CXX")
    program = shutil.which(wanted) if wanted else shutil.which("g++") or shutil.which("c++")
    if program is None:
        missing = f"CXX names '{wanted}', which was not found" if wanted else "no C++ compiler was found"
        raise MissingToolError(f"{missing}; install g++ (on Debian or Ubuntu: apt install g++)")
    return program
