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

_WORTH_PRECOMPILING = 3  # runs of the compiler; precompiling costs about two


@dataclass(frozen=True)
class Failure:
    file: str
    label: str  # the SoCs and signature of a kernel
    output: str


class _NotRemembered(Exception):
    """Ends the filling of a cache entry."""

    def __init__(self, failures: Sequence[Failure] = ()) -> None:
        self.failures = list(failures)


class Compiler:
    """Safe to use from several threads and processes at once."""

    def __init__(self, toolkit: Toolkit) -> None:
        wanted = os.environ.get("CXX")
        program = shutil.which(wanted) if wanted else shutil.which("g++") or shutil.which("c++")
        if program is None:
            missing = f"CXX names '{wanted}', which was not found" if wanted else "no C++ compiler was found"
            raise MissingToolError(f"{missing}; install g++ (on Debian or Ubuntu: apt install g++)")
        self._program = program
        version = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
        self._is_clang = b"clang" in version
        self._identity = digest(toolkit.root, toolkit.fingerprint, program, version)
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
        except _NotRemembered as verdict:
            return verdict.failures
        return []

    def _pass(self, unit: Unit, entry: Path) -> list[str]:
        """The files that a pass depends on, beside those that its key stands for."""
        header = self._precompiled(unit)
        precompiled = ["-include", str(header)] if header else []
        text = unit.text if header else unit.preamble + unit.text
        arguments = ["-fsyntax-only", "-MF", str(entry / "read.d"), *precompiled, "-x", "c++", "-"]
        result = self._run(unit, arguments, text, unit.folder)
        if result.returncode != 0:
            self.expect(unit.parts)
            failure = Failure(unit.file, unit.label, result.stderr.strip() or "the compiler ended without a message")
            raise _NotRemembered(
                [each for part in unit.parts for each in self.check(part)] if unit.parts else [failure]
            )
        own = {name for name, _ in unit.contents}
        others = [name for name in self._beyond_toolkit(entry) if os.path.normpath(name) not in own]
        if not all(map(os.path.isabs, others)):
            raise _NotRemembered  # in another folder, a unit with this key would read other files
        return [*others, *precompiled[1:]]

    def _run(self, unit: Unit, arguments: list[str], text: str, folder: Path) -> subprocess.CompletedProcess[str]:
        # These variables would add include folders, perhaps the simulator's.
        environment = {name: value for name, value in os.environ.items() if name not in ("CPATH", "CPLUS_INCLUDE_PATH")}
        return subprocess.run(
            [self._program, *unit.options, "-MD", *arguments],
            input=text,
            capture_output=True,
            cwd=folder,
            env=environment | {"LC_ALL": "C"},
            encoding="utf-8",
            errors="replace",
            check=False,
        )

    def _beyond_toolkit(self, entry: Path) -> list[str]:
        return [name for name in files_read(entry) if not os.path.normpath(name).startswith(self._fingerprinted)]

    def _key(self, unit: Unit) -> str:
        return digest(self._identity, unit.options, unit.preamble, unit.text, unit.contents)

    def _header_key(self, unit: Unit) -> str:
        return digest(self._identity, unit.options, unit.preamble, unit.includes)

    def _precompiled(self, unit: Unit) -> Path | None:
        key, text = self._header_key(unit), unit.preamble + unit.includes

        def produce(folder: Path) -> list[str]:
            (folder / "toolkit.h").write_text(text, encoding="utf-8", errors="surrogateescape")
            result = self._run(unit, precompiling("toolkit.h", is_clang=self._is_clang), text, folder)
            if result.returncode != 0:
                self._demand[key] = 0  # the unit itself will show the error, at its own line
                raise _NotRemembered
            return self._beyond_toolkit(folder)

        if unit.includes and (self._demand[key] >= _WORTH_PRECOMPILING or is_cached("precompiled", key)):
            with contextlib.suppress(_NotRemembered):
                return cached("precompiled", key, produce) / "toolkit.h"
        return None
