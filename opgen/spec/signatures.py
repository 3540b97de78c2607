"""The dtype combinations that a spec allows, and where each of them runs."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from opgen.dtypes import DType
from opgen.spec.model import Spec, Tensor

Engine = Literal["aicore", "aicpu"]


@dataclass(frozen=True)
class Signature:
    """One dtype for each type variable."""

    bindings: tuple[tuple[str, DType], ...]

    def __getitem__(self, variable: str) -> DType:
        return dict(self.bindings)[variable]

    def __str__(self) -> str:
        return ", ".join(f"{variable}={dtype}" for variable, dtype in self.bindings)

    def dtype_of(self, tensor: Tensor) -> DType:
        """The dtype in which a tensor reaches the kernel. A scalar is never rounded to a narrow float on its way."""
        dtype = tensor.dtype if isinstance(tensor.dtype, DType) else self[tensor.dtype]
        return dtype.widened if tensor.scalar else dtype


Support = Mapping[str, Mapping[Signature, Engine]]
"""For each of a spec's SoCs, the signatures it serves and the engine of each, unless `fallback` diverts a call."""


def signatures(spec: Spec) -> tuple[Signature, ...]:
    """Every allowed combination, in the spec's order."""
    found: dict[Signature, None] = {}
    for allowed in spec.signatures or ({},):
        choices = [allowed.get(name, variable.choices) for name, variable in spec.dtypes.items()]
        for dtypes in itertools.product(*choices):
            found[Signature(tuple(zip(spec.dtypes, dtypes, strict=True)))] = None
    return tuple(found)


def allows_aicore(spec: Spec, signature: Signature) -> bool:
    return all(dtype in spec.dtypes[name].aicore for name, dtype in signature.bindings)


def allows_aicpu(spec: Spec, signature: Signature) -> bool:
    return any(dtype in spec.dtypes[name].aicpu for name, dtype in signature.bindings)


def body_engine(spec: Spec, signature: Signature) -> Engine:
    """Whose hand-written body runs a signature. Where the dtypes allow both, that is the AI Core's if there is one."""
    assert spec.body
    may_use_cpu = allows_aicpu(spec, signature) or not signature.bindings
    return "aicore" if allows_aicore(spec, signature) and (spec.body.aicore or not may_use_cpu) else "aicpu"
