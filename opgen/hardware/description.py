"""A chip as the text that configures the simulator's device."""

from opgen.hardware.instructions import CASTS, INSTRUCTIONS
from opgen.hardware.socs import Chip

_CHIP_FIELDS = ("vector_cores", "ub_physical", "ub_reported", "ub_safe", "system_workspace")
_FAMILY_FIELDS = (
    "event_ids",
    "has_copy_pad",
    "has_hardware_sync",
    "saturates",
    "flushes_subnormals",
    "inexact_division",
    "fuses_multiply_add",
    "nan_is_unequal",
    "reduces_on_scalar_pipe",
    "register_based",
)


def describe(chip: Chip) -> str:
    """One fact a line: `name NAME`, `FIELD NUMBER`, `instruction NAME DTYPE...` or `cast SOURCE TARGET MODE...`."""
    family = chip.family
    lines = [f"name {chip.name}"]
    lines += [f"{field} {getattr(chip, field)}" for field in _CHIP_FIELDS]
    lines += [f"{field} {getattr(family, field):d}" for field in _FAMILY_FIELDS]
    for (arch, instruction), dtypes in INSTRUCTIONS.items():
        if arch == family.arch:
            lines.append(f"instruction {instruction} {' '.join(sorted(dtypes))}")
    for (arch, source, target), modes in CASTS.items():
        if arch == family.arch:
            lines.append(f"cast {source} {target} {' '.join(sorted(modes))}")
    return "\n".join(lines) + "\n"
