"""What lowering selects instructions for."""

from dataclasses import dataclass

from opgen.dtypes import DType
from opgen.hardware.instructions import CASTS, INSTRUCTIONS
from opgen.hardware.socs import FAMILIES

_NAMES = frozenset(instruction for _, instruction in INSTRUCTIONS)


@dataclass(frozen=True, order=True)
class Target:
    """The vector unit of one architecture. Several SoC families may share it."""

    arch: int  # __NPU_ARCH__

    @staticmethod
    def of(family: str) -> "Target":
        return Target(FAMILIES[family].arch)

    def has(self, instruction: str, dtype: DType) -> bool:
        if instruction not in _NAMES:
            raise KeyError(f"no SoC has an instruction named {instruction}")
        return dtype in INSTRUCTIONS.get((self.arch, instruction), ())

    def cast_modes(self, source: DType, result: DType) -> frozenset[str]:
        """The round modes (`NONE`, `RINT`, ...) of a cast; empty if it is lacking."""
        return CASTS.get((self.arch, source, result), frozenset())


TARGETS = tuple(sorted({Target.of(family) for family in FAMILIES}))
