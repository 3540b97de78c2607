"""The files of a CMake project that builds the operators for CANN or for the simulator."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgen.conform.toolkit import INCLUDE_FOLDERS
from opgen.emit.formatting import format_sources
from opgen.emit.prefixed_sources import generated_folders
from opgen.emit.templating import render_template
from opgen.hardware.socs import CHIPS, FAMILIES, Chip, find_chip
from opgen.package import simulated, torch_extension
from opgen.package.case_file import case_file
from opgen.package.functions import functions_record
from opgen.package.licensing import licensed
from opgen.package.members import Member
from opgen.sim.npu import FUNCTION_NAMES
from opgen.spec.settings import Settings

_TEMPLATED = ("CMakeLists.txt", "README.md", "cmake/ascend.cmake", "cmake/builtin_names.cmake", "run.sh")
_SEARCH_PATH = "aicpu/search_path.cpp"


@dataclass(frozen=True)
class Project:
    members: Sequence[Member]
    vendor: str  # the package's folder under vendors/, and the name of the CMake project
    namespace: str  # of the PyTorch extension, if there is one
    command: str  # that writes it again
    replaces_builtins: bool = False  # whether its operators keep names that CANN has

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
        return [member.name for member in self.members if family in member.socs]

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
    def function_names_file(self) -> str:
        return FUNCTION_NAMES

    @property
    def aicpu_library(self) -> str:
        return f"lib{self.vendor}_aicpu_kernels.so"


def project_files(project: Project, settings: Settings) -> dict[str, str]:
    members, namespace = project.members, project.namespace
    files = {name: render_template(f"package/{name}", project) for name in _TEMPLATED}
    files |= simulated.build_files(members, project.chips) | _aicpu_descriptions(project)
    files[FUNCTION_NAMES] = functions_record(members)
    if any(path.startswith("aicpu/") for path in files):
        files |= format_sources({_SEARCH_PATH: render_template(f"package/{_SEARCH_PATH}", project)}, settings.cpp_style)
    if namespace:
        files |= format_sources(torch_extension.extension_files(members, namespace), settings.cpp_style)
    files = licensed(files, settings.licence) | simulated.runtime_files() | {".gitignore": "/build/\n/out/\n"}
    for member in members:
        files |= {f"operators/{member.folder}/{path}": text for path, text in member.files.items()}
        files |= {f"specs/{member.name}/{path}": text for path, text in _spec_files(member).items()}
        files[f"cases/{member.name}.csv"] = case_file(member, ["aicore", "aicpu"], member.name)
    return files


def former_folders(out: Path, members: Sequence[Member]) -> dict[str, Member]:
    """Those in an earlier package that hold a member under another prefix, or none."""
    current = {member.folder for member in members}
    return {
        folder.name: member
        for member in members
        for folder in generated_folders(out / "operators", member.operator.path, member.spec_name)
        if folder.name not in current
    }


def moved_paths(former: Mapping[str, Member]) -> dict[str, str]:
    places = ("operators/{}", f"{torch_extension.FOLDER}/operators/{{}}.cpp")
    return {place.format(old): place.format(member.folder) for old, member in former.items() for place in places}


def _spec_files(member: Member) -> dict[str, str]:
    """The spec and its body's files, against which run.sh tests the package."""
    path, spec = member.operator.path, member.operator.spec
    files, text = {}, path.read_text("utf-8")
    for name in spec.body.files if spec.body else ():
        inside = "/".join("parent" if part == ".." else part for part in name.split("/"))
        files[inside], text = (path.parent / name).read_text("utf-8", "surrogateescape"), text.replace(name, inside)
    return files | {f"{member.name}.yaml": text}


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
