"""An operator as the back ends and the tests see it: its spec, typed, and where each signature runs."""

from dataclasses import dataclass
from pathlib import Path

from opgen.dtypes import DType
from opgen.formula.analysis import Analysis
from opgen.spec.model import Spec
from opgen.spec.signatures import Engine, Signature, Support


@dataclass(frozen=True)
class Operator:
    path: Path  # of the spec
    spec: Spec
    analysis: Analysis
    support: Support

    @property
    def served_signatures(self) -> tuple[Signature, ...]:
        """Those that at least one SoC runs, on either engine, in the spec's order."""
        return tuple(each for each in self.analysis.formulas if any(each in served for served in self.support.values()))

    def signatures_on(self, engine: Engine) -> tuple[Signature, ...]:
        """The signatures that need a kernel for this engine on at least one SoC, in the spec's order."""
        diverted = engine == "aicpu" and self.spec.fallback is not None
        return tuple(
            signature
            for signature in self.analysis.formulas
            if any(
                signature in served and (diverted or served[signature] == engine) for served in self.support.values()
            )
        )

    def kernel_variants(self, soc: str) -> list[dict[str, DType]]:
        """The dtype of each tensor, for each AI Core binary of a SoC family: one for each set of required dtypes."""
        tensors = self.spec.inputs | self.spec.outputs
        required = [name for name, tensor in tensors.items() if name in self.spec.outputs or not tensor.optional]
        variants: dict[tuple[DType, ...], dict[str, DType]] = {}
        for signature, engine in self.support[soc].items():
            if engine == "aicore":
                dtypes = {name: signature.dtype_of(tensor) for name, tensor in tensors.items()}
                variants.setdefault(tuple(dtypes[name] for name in required), dtypes)
        return list(variants.values())
