"""The SoC families and their chips."""

from dataclasses import dataclass, replace

from opgen.dtypes import DType
from opgen.errors import UsageError
from opgen.hardware.tables import read_table

BLOCK_BYTES = 32
REPEAT_BYTES = 256


@dataclass(frozen=True)
class Family:
    """Chips that run the same kernel binary. `name` is what an OpDef passes to `AddConfig`."""

    name: str
    arch: int  # __NPU_ARCH__
    default_chip: str
    dtypes: frozenset[DType]  # those that it can hold at all, on either engine
    kernel_defines: tuple[str, ...]  # what the device compiler predefines
    source_folders: tuple[str, ...]  # in which ops-math keeps sources that are for this architecture alone
    has_copy_pad: bool = True
    has_hardware_sync: bool = True  # SyncAll without a workspace
    saturates: bool = False  # float arithmetic gives the largest finite value in place of an infinity
    flushes_subnormals: bool = False  # in Exp, Ln, Sqrt, Rsqrt, Reciprocal and Div
    inexact_division: bool = False  # Div and Sqrt are within 1 ULP, not correctly rounded
    fuses_multiply_add: bool = False  # Axpy, MulAddDst and FusedMulAdd are documented to round once
    nan_is_unequal: bool = False  # what Compare with NE gives for a NaN
    reduces_on_scalar_pipe: bool = False  # ReduceSum, ReduceMax and ReduceMin wait for their result and write it there
    register_based: bool = False  # the 950's vector unit, with its own limits on counts, shifts and gaps
    event_ids: int = 8  # per pair of pipes, which is also the number of queue buffers per position


@dataclass(frozen=True)
class Chip:
    """One product. Sizes are in bytes."""

    name: str
    family_name: str
    vector_cores: int
    cube_cores: int
    ub_physical: int
    ub_reported: int  # what the platform tells a tiling function
    ub_safe: int  # where the scratch area of Select starts
    clock_mhz: int
    l2_bytes: int
    system_workspace: int

    @property
    def family(self) -> Family:
        if self.family_name not in FAMILIES:
            raise UsageError(
                f"{self.name} belongs to {self.family_name}, which opgen does not target. "
                f"The targets are {', '.join(FAMILIES)}."
            )
        return FAMILIES[self.family_name]


_FLOAT8 = frozenset({DType.FLOAT8_E5M2, DType.FLOAT8_E4M3FN, DType.FLOAT8_E8M0})
_ASCEND910B = Family(
    name="ascend910b",
    arch=2201,
    default_chip="Ascend910B1",
    dtypes=frozenset(DType) - _FLOAT8,
    kernel_defines=("__CCE_AICORE__=220", "__NPU_ARCH__=2201", "__DAV_C220__", "__DAV_C220_VEC__", "__DAV_VEC__"),
    source_folders=("arch22", "arch32"),
    reduces_on_scalar_pipe=True,
)

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        _ASCEND910B,
        replace(_ASCEND910B, name="ascend910_93", default_chip="Ascend910_9391"),
        Family(
            name="ascend950",
            arch=3510,
            default_chip="Ascend950PR_9599",
            dtypes=frozenset(DType),
            kernel_defines=("__CCE_AICORE__=310", "__NPU_ARCH__=3510", "__DAV_C310__", "__DAV_VEC__"),
            source_folders=("arch35",),
            flushes_subnormals=True,
            inexact_division=True,
            fuses_multiply_add=True,
            nan_is_unequal=True,
            register_based=True,
        ),
        Family(
            name="ascend310p",
            arch=2002,
            default_chip="Ascend310P3",
            dtypes=frozenset(DType) - _FLOAT8 - {DType.BFLOAT16},
            kernel_defines=("__CCE_AICORE__=200", "__NPU_ARCH__=2002", "__DAV_M200__"),
            source_folders=("arch20",),
            has_copy_pad=False,
            has_hardware_sync=False,
            saturates=True,
        ),
    )
}


def _chip(row: dict[str, str]) -> Chip:
    return Chip(row.pop("name"), row.pop("family"), **{key: int(value) for key, value in row.items()})


CHIPS: dict[str, Chip] = {chip.name: chip for chip in map(_chip, read_table("chips"))}
"""Every known chip, including those of families that opgen does not target."""

_CHIPS_BY_LOWER_NAME = {name.lower(): chip for name, chip in CHIPS.items()} | {
    family.name: CHIPS[family.default_chip] for family in FAMILIES.values()
}


def find_chip(name: str) -> Chip:
    """The chip of that name, or the default chip of the family of that name, in any case."""
    chip = _CHIPS_BY_LOWER_NAME.get(name.lower())
    if chip is None:
        chips = ", ".join(chip.name for chip in CHIPS.values() if chip.family_name in FAMILIES)
        raise UsageError(f"Unknown SoC {name!r}. The families are {', '.join(FAMILIES)}; their chips are {chips}.")
    return chip
