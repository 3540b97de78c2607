"""The files of a CMake project that builds the operators for CANN or for the simulator."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opgen.conform.toolkit import INCLUDE_FOLDERS
from opgen.emit.formatting import format_sources
from opgen.emit.templating import render_template
from opgen.hardware.socs import CHIPS, FAMILIES, Chip, find_chip
from opgen.package import simulated, torch_extension
from opgen.package.case_file import case_file
from opgen.package.licensing import licensed
from opgen.package.members import Member, refuse_shared_functions
from opgen.spec.settings import Settings

_TEMPLATED = ("CMakeLists.txt", "README.md", "cmake/ascend.cmake", "run.sh")


@dataclass(frozen=True)
class Project:
    members: Sequence[Member]
    vendor: str  # the package's folder under vendors/, and the name of the CMake project
    namespace: str  # of the PyTorch extension, if there is one

    @property
    def subdirectories(self) -> list[str]:
        return [torch_extension.FOLDER] if self.namespace else []

    @property
    def rank_operators(self) -> list[str]:
        return [member.folder for member in self.members if member.operator.spec.ranks]

    @property
    def names_by_family(self) -> dict[str, list[str]]:
        chips = self.chips_by_name
        return {family: [name for name in chips if chips[name].family_name == family] for family in self.families}

    def served_by(self, family: str) -> list[str]:
        return [member.folder for member in self.members if family in member.socs]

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


def project_files(members: Sequence[Member], vendor: str, namespace: str, settings: Settings) -> dict[str, str]:
    refuse_shared_functions(members)
    project = Project(members, vendor, namespace)
    files = {name: render_template(f"package/{name}", project) for name in _TEMPLATED}
    files |= simulated.build_files(members, project.chips) | _aicpu_descriptions(project)
    if namespace:
        files |= format_sources(torch_extension.extension_files(members, namespace), settings.cpp_style)
    files = licensed(files, settings.licence) | simulated.runtime_files() | {".gitignore": "/build/\n/out/\n"}
    for member in members:
        files |= {f"operators/{member.folder}/{path}": text for path, text in member.files.items()}
        files |= {f"specs/{member.folder}/{path}": text for path, text in _spec_files(member).items()}
        files[f"cases/{member.folder}.csv"] = case_file(member, ["aicore", "aicpu"])
    return files


def _spec_files(member: Member) -> dict[str, str]:
    """The spec and its body's files, against which run.sh tests the package."""
    path, spec = member.operator.path, member.operator.spec
    files, text = {}, path.read_text("utf-8")
    for name in spec.body.files if spec.body else ():
        inside = "/".join("parent" if part == ".." else part for part in name.split("/"))
        files[inside], text = (path.parent / name).read_text("utf-8", "surrogateescape"), text.replace(name, inside)
    return files | {f"{member.folder}.yaml": text}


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
