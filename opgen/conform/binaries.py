"""Compares the binaries that CANN would build for an operator with those that the operator needs."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from opgen.conform.units import Variant
from opgen.emit.kernel.emitter import KernelEmitter
from opgen.hardware.socs import Family

_NAMED_TYPE = re.compile(r"KERNEL_TASK_TYPE_DEFAULT\((\w+)\)")
_PLAIN, _MIX = "KERNEL_TYPE_AIV_ONLY", "KERNEL_TYPE_MIX_AIV_1_0"


@dataclass(frozen=True)
class Reading:
    """What the operator compiler finds in a kernel's preprocessed text."""

    tiling_keys: Sequence[int]
    named_types: Sequence[str]
    syncs_cores: bool  # the text has a SyncAll, whether or not that ever runs
    tiling_struct: str

    @property
    def kernel_types(self) -> Sequence[str]:
        return self.named_types or [_MIX if self.syncs_cores else _PLAIN]


@dataclass(frozen=True)
class Binary:
    chosen_by: Sequence[str]  # the tensors by whose dtypes CANN picks it for a call
    macros: Mapping[str, str]
    reading: Reading | None = None

    @property
    def key(self) -> dict[str, str | None]:
        return {name: self.macros.get(f"ORIG_DTYPE_{name.upper()}") for name in self.chosen_by}

    def serves(self, variant: Variant) -> bool:
        wanted = {name: f"DT_{dtype.cann}" for name, dtype in variant.dtypes.items()}
        return all(wanted.get(name, dtype) == dtype for name, dtype in self.key.items())


@dataclass(frozen=True)
class Intent:
    """What an operator's tiling function takes its kernel for."""

    tiling_keys: Sequence[int]
    kernel_type: str
    tiling_struct: str


def intent_of(kernel: KernelEmitter, rendered: Mapping[str, str]) -> Intent:
    (kernel_type,) = _NAMED_TYPE.findall(rendered[f"op_kernel/{kernel.names.snake}.cpp"])
    return Intent(kernel.tiling_keys, kernel_type, kernel.tiling_struct().name)


def signature_problems(binaries: Sequence[Binary], variants: Sequence[Variant], used: Collection[str]) -> Iterator[str]:
    """Signatures may share a binary, if they agree in all the `used` macros: those that the kernel's text has."""
    for variant in variants:
        binary = next((each for each in binaries if each.serves(variant)), None)
        if binary is None:
            yield f"{variant.label} gets no binary"
            continue
        for name, value in variant.macros.items():
            # Where CANN has no type for a dtype, the kernel has to go by the dtype's number.
            goes_by_number = binary.macros.get(name) == "unknown" and f"ORIG_{name}" in used
            if name in used and binary.macros.get(name) != value and not goes_by_number:
                built = f"with {name}={binary.macros[name]}" if name in binary.macros else f"without {name}"
                yield f"{variant.label} would run a binary that is built {built}, and needs {value}"
    for binary in binaries:
        if not any(map(binary.serves, variants)):
            dtypes = ", ".join(f"{name}={dtype}" for name, dtype in binary.key.items())
            yield f"a binary is built for {dtypes}, which is no AI Core signature"


def reading_problems(reading: Reading, intent: Intent, family: Family) -> Iterator[str]:
    if sorted(reading.tiling_keys) != sorted(intent.tiling_keys):
        found, meant = (", ".join(map(str, sorted(keys))) for keys in (reading.tiling_keys, intent.tiling_keys))
        yield f"the kernel is built for the tiling keys {found}, but tiling chooses among {meant}"
    # Where cube and vector units share a core, there is one type of kernel.
    if family.has_hardware_sync and list(reading.kernel_types) != [intent.kernel_type]:
        cause = "" if reading.named_types else ", from its text, as it names no type"
        yield f"the kernel is taken for {' and '.join(reading.kernel_types)}{cause}; it must be {intent.kernel_type}"
    if reading.tiling_struct.rpartition("::")[2] != intent.tiling_struct:
        yield f"the tiling struct is taken for '{reading.tiling_struct}'; it must be {intent.tiling_struct}"
