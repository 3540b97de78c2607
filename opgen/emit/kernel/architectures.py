"""How tiling and the device compiler test for an architecture."""

from collections.abc import Iterable

from opgen.hardware.socs import FAMILIES

# CANN 8 has no name for the 950 in tiling.
_IN_TILING = {
    2002: "soc == SocVersion::ASCEND310P",
    2201: "soc == SocVersion::ASCEND910B",
    3510: "(soc != SocVersion::ASCEND310P && soc != SocVersion::ASCEND910B)",
}
_IN_KERNEL = {
    family.arch: define.replace("=", " == ")
    for family in FAMILIES.values()
    for define in family.kernel_defines
    if define.startswith("__CCE_AICORE__=")
}


def in_tiling(archs: Iterable[int]) -> str:
    """A condition on the variable `soc`."""
    return " || ".join(_IN_TILING[arch] for arch in sorted(archs))


def in_kernel(archs: Iterable[int]) -> str:
    """A condition for `#if`."""
    return " || ".join(_IN_KERNEL[arch] for arch in sorted(archs))
