"""Decides what to compile for each operator, and gathers the verdicts."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from opgen.conform.compiler import Compiler, Failure
from opgen.conform.toolkit import Toolkit
from opgen.conform.units import (
    KERNEL_PREAMBLE,
    Unit,
    Variant,
    compiler_options,
    host_units,
    kernel_units,
)
from opgen.formula.operator import Operator
from opgen.hardware.socs import FAMILIES
from opgen.spec.naming import snake_case
from opgen.spec.signatures import Signature

_ARCHES_OF_EVERY_TOOLKIT = (2002, 2201)  # if the headers do not compile for one of these, that is a failure


@dataclass(frozen=True)
class Subject:
    """An operator and the folder that holds its sources."""

    operator: Operator
    folder: Path
    expected: Sequence[str]  # relative paths; a folder without one of them fails


@dataclass
class Report:
    name: str
    files: int = 0  # sources compiled, the kernel included
    signatures: dict[str, int] = field(default_factory=dict)  # of the kernel, for each SoC that was checked
    not_checked: dict[str, str] = field(default_factory=dict)  # why, for each SoC that was not
    failures: list[Failure] = field(default_factory=list)


class Checker:
    def __init__(self, toolkit: Toolkit) -> None:
        self._toolkit = toolkit
        self._compiler = Compiler(toolkit)
        self._obstacles: dict[int, str | None] = dict.fromkeys(_ARCHES_OF_EVERY_TOOLKIT)

    def obstacle(self, soc: str) -> str | None:
        """Why this toolkit cannot check kernels for a SoC, or None if it can."""
        arch = FAMILIES[soc].arch
        if arch not in self._obstacles:
            self._obstacles[arch] = self._probe(FAMILIES[soc].kernel_defines)
        return self._obstacles[arch]

    def check(self, subjects: Sequence[Subject], only_soc: str | None = None, jobs: int = 1) -> Iterator[Report]:
        """A report on each subject, in order, as soon as it is complete."""
        plans = [self._plan(subject, only_soc) for subject in subjects]
        self._compiler.expect([unit for _, units in plans for unit in units])
        pool = ThreadPoolExecutor(jobs)
        try:
            running = [[pool.submit(self._compiler.check, unit) for unit in units] for _, units in plans]
            for (report, _), futures in zip(plans, running, strict=True):
                report.failures += [failure for future in futures for failure in future.result()]
                yield report
        finally:
            pool.shutdown(cancel_futures=True)

    def _probe(self, defines: Sequence[str]) -> str | None:
        # Older headers do not refuse an architecture that they do not know: they leave out its instructions.
        if not self._toolkit.has_npu_arch:
            return "this toolkit's headers predate it; it needs CANN 9"
        options = compiler_options(self._toolkit, "op_kernel", defines)
        text = '#include "kernel_operator.h"\n'
        empty = Unit(self._toolkit.root, "", (*options, "-Wfatal-errors"), KERNEL_PREAMBLE, "", text, ())
        for failure in self._compiler.check(empty):
            errors = [line.partition("error: ")[2] for line in failure.output.splitlines() if "error: " in line]
            return f"the toolkit's own headers do not compile for it ({errors[0] if errors else failure.output})"
        return None

    def _plan(self, subject: Subject, only_soc: str | None) -> tuple[Report, list[Unit]]:
        operator, folder = subject.operator, subject.folder
        report = Report(snake_case(operator.spec.name))
        missing = [
            file for file in subject.expected if file.endswith((".cpp", ".json")) and not (folder / file).is_file()
        ]
        report.failures += [Failure(file, "", f"not found in {folder}") for file in missing]
        report.failures += _json_failures(folder)

        if operator.spec.ranks and not self._toolkit.has_npu_arch:  # even its host code needs the newer HCCL
            report.not_checked = {soc: self.obstacle(soc) or "" for soc in operator.support}
            return report, []

        by_defines: dict[tuple[str, ...], dict[str, list[Signature]]] = {}
        for soc, served in operator.support.items():
            signatures = [signature for signature, engine in served.items() if engine == "aicore"]
            if not signatures or only_soc not in (None, soc) or f"op_kernel/{report.name}.cpp" in missing:
                continue
            if obstacle := self.obstacle(soc):
                report.not_checked[soc] = obstacle
            else:
                report.signatures[soc] = len(signatures)
                by_defines.setdefault(FAMILIES[soc].kernel_defines, {})[soc] = signatures

        units = []
        for defines, socs in by_defines.items():
            distinct = dict.fromkeys(signature for signatures in socs.values() for signature in signatures)
            variants = [variant for signature in distinct for variant in _variants(operator, signature)]
            units += kernel_units(self._toolkit, folder, report.name, defines, ", ".join(socs), variants)
        units += host_units(self._toolkit, folder)
        report.files = len({unit.file for unit in units})
        return report, units


def _variants(operator: Operator, signature: Signature) -> Iterator[Variant]:
    """A signature with every tensor present, and then without the optional ones, which have no macro when absent."""
    tensors = operator.spec.inputs | operator.spec.outputs
    dtypes = {name: signature.dtype_of(tensor) for name, tensor in tensors.items()}
    yield Variant(str(signature), dtypes)
    if optional := [name for name, tensor in tensors.items() if tensor.optional]:
        required = {name: dtype for name, dtype in dtypes.items() if name not in optional}
        yield Variant(f"{signature} without {', '.join(optional)}", required)


def _json_failures(folder: Path) -> Iterator[Failure]:
    for path in sorted(folder.glob("op_kernel_aicpu/*.json")):
        try:
            json.loads(path.read_bytes())
        except ValueError as error:
            yield Failure(path.relative_to(folder).as_posix(), "", f"not JSON: {error}")
