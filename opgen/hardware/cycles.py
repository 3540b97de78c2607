"""How long vector instructions take, by the vendor's tables."""

from opgen.hardware.tables import read_table

_CYCLES = {
    (int(row["arch"]), name): (float(row["for_32_bits"]), float(row["for_16_bits"]))
    for row in read_table("cycles")
    for name in row["instructions"].split()
}


def cycles_per_repeat(arch: int, instruction: str) -> tuple[float, float]:
    """On 32-bit lanes, and on narrower ones. Most instructions take one cycle."""
    return _CYCLES.get((arch, instruction), (1.0, 1.0))
