"""Runs the host's C++ compiler on units, with precompiled headers and a cache of what has passed."""

import hashlib
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs

from opgen.conform.toolkit import Toolkit
from opgen.conform.units import Unit
from opgen.errors import MissingToolError

_WORTH_PRECOMPILING = 3  # runs of the compiler; precompiling costs about two
_UNUSED_SECONDS = 7 * 24 * 3600  # a precompiled header takes up to some hundreds of megabytes


@dataclass(frozen=True)
class Failure:
    file: str
    label: str  # the SoCs and signature of a kernel
    output: str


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
        cache = Path(os.environ.get("OPGEN_CACHE") or platformdirs.user_cache_dir("opgen")).absolute() / "conform"
        self._cache = cache / _digest(toolkit.root, toolkit.fingerprint, program, version)
        (self._cache / "passed").mkdir(parents=True, exist_ok=True)
        _evict_unused_headers(cache)
        self._demand: Counter[Path] = Counter()
        self._demand_lock = threading.Lock()

    def expect(self, units: Sequence[Unit]) -> None:
        """Announces work, so that headers are precompiled only if enough units need them."""
        with self._demand_lock:
            self._demand.update(self._header(unit) for unit in units if not self._mark(unit).exists())

    def check(self, unit: Unit) -> list[Failure]:
        if self._mark(unit).exists():
            return []
        header = self._precompiled(unit)
        text = unit.text if header else unit.preamble + unit.text
        result = self._run(
            unit, ["-fsyntax-only", *(["-include", str(header)] if header else []), "-x", "c++", "-"], text
        )
        if result.returncode == 0:
            failures = []
        elif unit.parts:
            self.expect(unit.parts)
            failures = [failure for part in unit.parts for failure in self.check(part)]
        else:
            failures = [Failure(unit.file, unit.label, result.stdout.strip() or "the compiler ended without a message")]
        if not failures:
            self._mark(unit).touch()
        return failures

    def _run(self, unit: Unit, arguments: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
        # These variables would add include folders, perhaps the simulator's.
        environment = {name: value for name, value in os.environ.items() if name not in ("CPATH", "CPLUS_INCLUDE_PATH")}
        return subprocess.run(
            [self._program, *unit.options, *arguments],
            input=text,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=unit.folder,
            env=environment | {"LC_ALL": "C"},
            encoding="utf-8",
            errors="replace",
            check=False,
        )

    def _mark(self, unit: Unit) -> Path:
        return self._cache / "passed" / _digest(unit.options, unit.preamble, unit.text, unit.contents)

    def _header(self, unit: Unit) -> Path:
        return self._cache / f"{_digest(unit.options, unit.preamble, unit.includes)}.h"

    def _precompiled(self, unit: Unit) -> Path | None:
        header = self._header(unit)
        compiled = header.with_suffix(".h.gch")
        if not unit.includes or not (compiled.exists() or self._demand[header] >= _WORTH_PRECOMPILING):
            return None
        with filelock.FileLock(header.with_suffix(".lock")):
            if not compiled.exists():
                header.write_text(unit.preamble + unit.includes, encoding="utf-8", errors="surrogateescape")
                with tempfile.TemporaryDirectory(dir=self._cache) as scratch:
                    partial = Path(scratch, compiled.name)
                    if self._run(unit, ["-x", "c++-header", str(header), "-o", str(partial)]).returncode != 0:
                        self._demand[header] = 0  # the unit itself will show the error, at its own line
                        return None
                    partial.replace(compiled)
            compiled.touch()
        return header


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _evict_unused_headers(cache: Path) -> None:
    for compiled in cache.glob("*/*.h.gch"):
        with filelock.FileLock(compiled.with_suffix("").with_suffix(".lock")):
            if compiled.exists() and time.time() - compiled.stat().st_mtime > _UNUSED_SECONDS:
                compiled.unlink()
