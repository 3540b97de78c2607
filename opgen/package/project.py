"""The files of a CMake project that builds the operators for CANN or for the simulator."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.conform.toolkit import INCLUDE_FOLDERS
from opgen.emit.templating import render_template
from opgen.hardware.socs import CHIPS, FAMILIES, Chip, find_chip
from opgen.package import simulated
from opgen.package.members import Member, refuse_shared_functions

_TEMPLATED = ("CMakeLists.txt", "cmake/ascend.cmake")


@dataclass(frozen=True)
class Project:
    members: Sequence[Member]
    vendor: str  # the package's folder under vendors/, and the name of the CMake project
    subdirectories: Sequence[str]  # further CMake folders, added after the operators' library

    @property
    def families(self) -> list[str]:
        """Those that most operators list come first."""
        listed = [soc for member in self.members for soc in member.socs]
        return sorted(dict.fromkeys(listed), key=lambda soc: -listed.count(soc))

    @property
    def chips(self) -> list[Chip]:
        families = self.families
        return [chip for chip in CHIPS.values() if chip.family_name in families]

    @property
    def chips_by_name(self) -> dict[str, Chip]:
        """Every name that chooses a SoC, in lower case."""
        return {name.lower(): find_chip(name) for name in (*self.families, *(chip.name for chip in self.chips))}

    @property
    def default_chip(self) -> str:
        return FAMILIES[self.families[0]].default_chip

    @property
    def toolkit_folders(self) -> dict[str, tuple[str, ...]]:
        """The include folders with which `opgen conform` checks each part. CANN finds a kernel's by itself."""
        return {part: folders for part, folders in INCLUDE_FOLDERS.items() if part != "op_kernel"}

    @property
    def aicpu_library(self) -> str:
        return f"lib{self.vendor}_aicpu_kernels.so"


def project_files(
    members: Sequence[Member], vendor: str, subdirectories: Mapping[str, Mapping[str, str]]
) -> dict[str, str]:
    """`subdirectories` has the files of each further folder that the project is to build."""
    refuse_shared_functions(members)
    project = Project(members, vendor, list(subdirectories))
    files = {name: render_template(f"package/{name}", project) for name in _TEMPLATED}
    files |= simulated.build_files(members, project.chips) | simulated.runtime_files() | _aicpu_descriptions(project)
    for member in members:
        files |= {f"operators/{member.folder}/{path}": text for path, text in member.files.items()}
    for folder, contents in subdirectories.items():
        files |= {f"{folder}/{path}": text for path, text in contents.items()}
    return files


def _aicpu_descriptions(project: Project) -> dict[str, str]:
    """For each family, the one file in which CANN looks up a package's AI CPU kernels and their library."""
    files = {}
    for soc in project.families:
        merged: dict[str, Any] = {}
        for member in project.members:
            for path, text in member.files.items():
                if soc in member.socs and path.startswith("op_kernel_aicpu/") and path.endswith(".json"):
                    merged |= json.loads(text)
        for entry in merged.values():
            entry["opInfo"]["kernelSo"] = project.aicpu_library
        if merged:
            files[f"aicpu/{soc}/cust_aicpu_kernel.json"] = json.dumps(merged, indent=4) + "\n"
    return files
