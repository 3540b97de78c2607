"""Lays out C++ with the pinned clang-format."""

import importlib.util
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from opgen.errors import MissingToolError, OpgenError, UsageError
from opgen.resources import CPP_STYLE

Key = TypeVar("Key", bound=str | Path)

_CPP_SUFFIXES = (".cpp", ".h")
_FILES_PER_PROCESS = 4  # fewer than this do not repay starting one


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def format_sources(files: Mapping[Key, str], style: Path = CPP_STYLE) -> dict[Key, str]:
    """The same files with the C++ among them formatted. Equal texts are formatted once."""
    sources = {path: text for path, text in files.items() if str(path).endswith(_CPP_SUFFIXES)}
    distinct = list(dict.fromkeys(sources.values()))
    formatted = dict(zip(distinct, _format(distinct, style), strict=True)) if distinct else {}
    return {path: formatted[text] if path in sources else text for path, text in files.items()}


def clang_format() -> Path:
    """The binary inside the clang-format package. The package's own command would start Python first."""
    package = importlib.util.find_spec("clang_format")
    if package is None or package.origin is None:
        raise MissingToolError("the clang-format package is missing; reinstall opgen with its dependencies")
    return Path(package.origin).parent / "data" / "bin" / "clang-format"


def _format(texts: Sequence[str], style: Path) -> list[str]:
    # Naming the style file keeps clang-format from looking for one in the folders above.
    # A project's style may not reorder the includes: CANN's headers are not all self-contained.
    command = [str(clang_format()), "-i", f"--style=file:{style.absolute()}", "--sort-includes=false"]
    with tempfile.TemporaryDirectory(prefix="opgen-format-") as folder, ExitStack() as running:
        Path(folder, ".clang-format-ignore").touch()  # hides any such file above
        shutil.copyfile(CPP_STYLE, Path(folder, ".clang-format"))  # the parent, for `InheritParentConfig`
        paths = [Path(folder, f"{number}.cpp") for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        names = [path.name for path in sorted(paths, key=lambda path: path.stat().st_size)]
        count = max(1, min(usable_cores(), len(names) // _FILES_PER_PROCESS))
        processes = [
            running.enter_context(
                subprocess.Popen([*command, *names[first::count]], cwd=folder, stderr=subprocess.PIPE)
            )
            for first in range(count)
        ]
        for process in processes:
            _, complaint = process.communicate()
            if process.returncode != 0:
                reason = complaint.decode(errors="replace").strip()
                if style != CPP_STYLE:
                    raise UsageError(f"clang-format cannot use {style}, the style in [tool.opgen]:\n{reason}")
                raise OpgenError(f"clang-format failed: {reason}")
        return [path.read_bytes().decode().replace("\r\n", "\n") for path in paths]
