"""Which dtypes each instruction takes, and which casts exist. Instructions go by their AscendC names."""

from opgen.dtypes import DType
from opgen.hardware.tables import read_table

INSTRUCTIONS: dict[tuple[int, str], frozenset[DType]] = {
    (int(row["arch"]), instruction): frozenset(map(DType, row["dtypes"].split()))
    for row in read_table("instructions")
    for instruction in row["instructions"].split()
}
"""(arch, instruction) -> its dtypes. On the 910B, Compare and CompareScalar take int32 only with EQ."""

CASTS: dict[tuple[int, DType, DType], frozenset[str]] = {
    (int(row["arch"]), DType(row["source"]), DType(target)): frozenset(row["modes"].split())
    for row in read_table("casts")
    for target in row["targets"].split()
}
"""(arch, source, target) -> its round modes. int32 to float16 is left out: it is a scaled dequantisation."""
