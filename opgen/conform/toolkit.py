"""Finds an installed toolkit, and the include folders in it for each kind of source."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from opgen.errors import MissingToolError

Part = Literal["op_kernel", "op_host", "op_api", "op_kernel_aicpu", "examples"]
"""The folders of an operator. Each is built with its own include path."""

_LANDMARK = "include/register/op_def_registry.h"
_SEARCH_DEPTH = 3  # from /usr/local to Ascend/ascend-toolkit/<version>

# Relative to <toolkit>/<arch>-linux. They cover the layouts of 8.1 and 9.x; a folder that is not there is left out.
INCLUDE_FOLDERS: dict[Part, tuple[str, ...]] = {
    "op_kernel": (
        "include",
        "asc",
        "asc/include",
        "asc/include/basic_api",
        "asc/include/simt_api",
        "asc/impl",
        "asc/impl/basic_api",
        "asc/impl/simt_api",
        "ascendc/include/basic_api",
        "ascendc/include/basic_api/impl",
        "ascendc/include/basic_api/interface",
        "ascendc/include/highlevel_api",
        "../tools/cpudebug/include",
        "../tools/tikicpulib/lib/include",
    ),
    "op_host": ("include", "ascendc/include/highlevel_api", "asc/include/utils", "pkg_inc", "pkg_inc/base"),
    "op_api": (
        "include",
        "include/aclnn",
        "include/experiment",
        "include/experiment/platform",
        "include/experiment/metadef",
        "include/experiment/runtime",
        "include/experiment/msprof",
        "pkg_inc",
        "pkg_inc/aicpu",
        "pkg_inc/base",
        "pkg_inc/runtime",
        "pkg_inc/profiling",
        "asc/include",
    ),
    "op_kernel_aicpu": (
        "include",
        "include/aicpu",
        "pkg_inc/aicpu_common/context/common",
        "pkg_inc/aicpu_common/context/cpu_proto",
    ),
    "examples": ("include", "include/aclnn"),
}
# 8.1's aicpu_task.h includes graph/ge_tensor.h, of which the toolkit has a copy only among its samples.
_SAMPLE_GRAPH_HEADERS = "tools/msopgen/template/custom_operator_sample/AICPU/Tensorflow/metadef/inc"


@dataclass(frozen=True)
class Toolkit:
    root: Path  # <toolkit>/<arch>-linux

    @property
    def path(self) -> Path:
        return self.root.parent

    @property
    def has_npu_arch(self) -> bool:
        """Whether the kernel headers choose a SoC by `__NPU_ARCH__`, as those of 9.x do."""
        return (self.root / "asc/include/kernel_operator.h").is_file()

    def include_folders(self, part: Part) -> list[Path]:
        folders = [self.root / folder for folder in INCLUDE_FOLDERS[part]]
        if part == "op_api":
            folders.append(self.path / _SAMPLE_GRAPH_HEADERS)
        return [folder for folder in folders if folder.is_dir()]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(folder for part in INCLUDE_FOLDERS for folder in self.include_folders(part))


def fingerprint_of(folders: Iterable[Path]) -> str:
    """Changes when a file does. It goes by size and time, since the files are too many to read on each run."""
    digest = hashlib.sha256()
    pending = list(map(str, folders))
    seen = set()
    while pending:
        folder = os.path.realpath(pending.pop())
        if folder in seen or folder.endswith("/__pycache__") or not os.access(folder, os.R_OK):
            continue
        seen.add(folder)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.is_dir():
                pending.append(entry.path)
            elif entry.is_file():
                status = entry.stat()
                digest.update(os.fsencode(f"{entry.path} {status.st_size} {status.st_mtime_ns}\n"))
    return digest.hexdigest()


def find_toolkit(folder: Path) -> Toolkit:
    """The toolkit in, or at most a few levels under, a folder. Of several, `latest` wins, then the highest version."""
    folder = folder.expanduser().absolute()
    if not folder.is_dir():
        raise MissingToolError(f"{folder}: no such folder; --cann takes the folder of an installed CANN toolkit")
    # A copied installation may have lost the links that make up `latest`, and still have the version beside it.
    start = folder.parent if folder.name == "latest" and not _roots(folder, 0) else folder
    if start.name.endswith("-linux") and (start / _LANDMARK).is_file():
        return Toolkit(start.resolve())
    for depth in range(_SEARCH_DEPTH + 1):
        if roots := _roots(start, depth):
            return Toolkit(max(roots, key=_preference).resolve())
    raise MissingToolError(
        f"{folder}: no CANN headers here (looked for <arch>-linux/{_LANDMARK}); "
        "install the CANN toolkit and pass its folder, such as /usr/local/Ascend/ascend-toolkit/latest"
    )


def _roots(folder: Path, depth: int) -> list[Path]:
    return [root for root in folder.glob("*/" * depth + "*-linux") if os.path.isfile(root / _LANDMARK)]


def _preference(root: Path) -> tuple[bool, list[int], str]:
    version = root.parent.name
    # 8.1.RC1 comes before 8.1.0.
    numbers = [int(number) - (1000 if early else 0) for early, number in re.findall(r"([A-Za-z]*)(\d+)", version)]
    return version == "latest", numbers, str(root)
