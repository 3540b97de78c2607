"""The `sim/` folder of a project: the simulator's sources, and the units that `opgen test` would compile for it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from opgen.emit.templating import render_template
from opgen.hardware.socs import FAMILIES, Chip
from opgen.package.members import Member
from opgen.sim.kernel_parts import kernel_parts
from opgen.sim.parts import Part, host_parts
from opgen.sim.process import describe_chip
from opgen.sim.runtime import COMMON_FLAGS, simulator_sources, unit_flags


@dataclass(frozen=True)
class _View:
    common_flags: Sequence[str]
    runtime_units: dict[tuple[str, ...], list[str]]  # by their flags
    kernel_flags: dict[str, tuple[str, ...]]  # by SoC family


def runtime_files() -> dict[str, str]:
    return {f"sim/runtime/{path}": text for path, text in simulator_sources().items()}


def build_files(members: Sequence[Member], chips: Sequence[Chip]) -> dict[str, str]:
    files = {f"sim/chips/{chip.name}.cpp": render_template("package/chip.cpp", describe_chip(chip)) for chip in chips}
    kernel_flags = {}
    for member in members:
        files |= _units(f"sim/units/{member.folder}/host", host_parts(member.files, separately=False))
        for soc in member.aicore_socs:
            parts = kernel_parts(
                member.files, FAMILIES[soc], member.operator.kernel_variants(soc), op_type=member.op_type
            )
            files |= _units(f"sim/units/{member.folder}/{soc}", parts)
            kernel_flags[soc] = parts[0].flags
    runtime_units = defaultdict(list)
    for path in simulator_sources():
        if path.endswith(".cpp"):
            runtime_units[unit_flags(path)].append(path)
    view = _View(COMMON_FLAGS, runtime_units, kernel_flags)
    return files | {"cmake/sim.cmake": render_template("package/cmake/sim.cmake", view)}


def _units(stem: str, parts: Sequence[Part]) -> dict[str, str]:
    units = [unit for part in parts for unit in part.units]
    return {f"{stem}.{number}.cpp": unit for number, unit in enumerate(units)}
