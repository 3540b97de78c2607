"""Decides what to run for each operator, and gathers the verdicts."""

import functools
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from opgen.conform.binaries import Intent, reading_problems, signature_problems
from opgen.conform.build_tools import FRONT_END, BuildTools, kernel_files
from opgen.conform.compiler import Compiler, Failure, Refused, find_clang
from opgen.conform.toolkit import Toolkit
from opgen.conform.units import (
    KERNEL_PREAMBLE,
    Unit,
    Variant,
    compiler_options,
    host_units,
    kernel_units,
    macros_used,
    read_source,
)
from opgen.formula.operator import Operator
from opgen.hardware.socs import FAMILIES
from opgen.spec.naming import snake_case
from opgen.spec.signatures import Signature

_ARCHES_OF_EVERY_TOOLKIT = (2002, 2201)  # if the headers do not compile for one of these, that is a failure

_Job = Callable[[], list[Failure]]


@dataclass(frozen=True)
class Subject:
    """An operator and the folder that holds its sources."""

    operator: Operator
    folder: Path
    expected: Sequence[str]  # relative paths; a folder without one of them fails
    intent: Intent | None  # None without an AI Core kernel

    @property
    def name(self) -> str:
        return snake_case(self.operator.spec.name)


@dataclass
class Report:
    name: str
    files: int = 0  # sources compiled, the kernel included
    signatures: dict[str, int] = field(default_factory=dict)  # of the kernel, for each SoC that was checked
    binaries: dict[str, int] = field(default_factory=dict)  # that CANN would build, for each SoC where it said so
    not_checked: dict[str, str] = field(default_factory=dict)  # why, for each SoC that was not, or not with clang
    failures: list[Failure] = field(default_factory=list)


class Checker:
    def __init__(self, toolkit: Toolkit) -> None:
        self._toolkit = toolkit
        self._compiler = Compiler(toolkit)
        clang = None if self._compiler.is_clang else find_clang()
        self._clang = Compiler(toolkit, clang) if clang else None
        self._tools = BuildTools(toolkit, self._compiler)
        self._obstacles: dict[tuple[Compiler, int], str | None] = {
            (self._compiler, arch): None for arch in _ARCHES_OF_EVERY_TOOLKIT
        }

    @property
    def judges(self) -> list[str]:
        """The programs that take part."""
        compilers = [os.path.basename(each.program) for each in (self._compiler, self._clang) if each]
        return compilers if self._tools.obstacle else [*compilers, "op_build", f"the {FRONT_END}"]

    @property
    def absent_judges(self) -> dict[str, str]:
        """Those that do not, each with the reason."""
        absent = {}
        if not (self._clang or self._compiler.is_clang):
            absent["clang"] = "it is not installed (on Debian or Ubuntu: apt install clang-15)"
        if self._tools.obstacle:
            absent[f"op_build and the {FRONT_END}"] = self._tools.obstacle
        return absent

    def obstacle(self, soc: str) -> str | None:
        """Why this toolkit cannot check kernels for a SoC, or None if it can."""
        return self._obstacle(self._compiler, soc)

    def check(self, subjects: Sequence[Subject], only_soc: str | None = None, jobs: int = 1) -> Iterator[Report]:
        """A report on each subject, in order, as soon as it is complete."""
        plans = [self._plan(subject, only_soc) for subject in subjects]
        pool = ThreadPoolExecutor(jobs)
        try:
            running = [[pool.submit(job) for job in work] for _, work in plans]
            for (report, _), futures in zip(plans, running, strict=True):
                distinct: dict[tuple[str, str, str], Failure] = {}  # two compilers mostly refuse the same
                for failure in (failure for future in futures for failure in future.result()):
                    distinct.setdefault((failure.file, failure.label, failure.tool), failure)
                report.failures += distinct.values()
                yield report
        finally:
            pool.shutdown(cancel_futures=True)

    def _obstacle(self, compiler: Compiler, soc: str) -> str | None:
        key = compiler, FAMILIES[soc].arch
        if key not in self._obstacles:
            self._obstacles[key] = self._probe(compiler, soc)
        return self._obstacles[key]

    def _probe(self, compiler: Compiler, soc: str) -> str | None:
        # Older headers do not refuse an architecture that they do not know: they leave out its instructions.
        if not self._toolkit.has_npu_arch and FAMILIES[soc].arch not in _ARCHES_OF_EVERY_TOOLKIT:
            return "this toolkit's headers predate it; it needs CANN 9"
        options = compiler_options(self._toolkit, "op_kernel", FAMILIES[soc].kernel_defines)
        text = '#include "kernel_operator.h"\n'
        empty = Unit(self._toolkit.root, "", (*options, "-Wfatal-errors"), KERNEL_PREAMBLE, "", text, ())
        for failure in compiler.check(empty):
            errors = [line.partition("error: ")[2] for line in failure.output.splitlines() if "error: " in line]
            return f"the toolkit's own headers do not compile for it ({errors[0] if errors else failure.output})"
        return None

    def _plan(self, subject: Subject, only_soc: str | None) -> tuple[Report, list[_Job]]:
        operator, folder = subject.operator, subject.folder
        report = Report(subject.name)
        missing = [
            file
            for file in subject.expected
            if file.endswith((".cpp", ".json", "_proto.h")) and not (folder / file).is_file()
        ]
        report.failures += [Failure(file, "", f"not found in {folder}") for file in missing]
        report.failures += _json_failures(folder)

        if operator.spec.ranks and not self._toolkit.has_npu_arch:  # even its host code needs the newer HCCL
            report.not_checked = {soc: self.obstacle(soc) or "" for soc in operator.support}
            return report, []

        socs = {
            soc: [signature for signature, engine in served.items() if engine == "aicore"]
            for soc, served in operator.support.items()
            if only_soc in (None, soc)
        }
        kernel_socs = {} if f"op_kernel/{subject.name}.cpp" in missing else socs
        kernels = self._kernel_units(subject, kernel_socs, report)
        hosts = host_units(self._toolkit, folder)
        report.files = len({unit.file for unit in hosts}) + bool(kernels)
        jobs: list[_Job] = []
        for compiler, unit in [*kernels, *((self._compiler, unit) for unit in hosts)]:
            compiler.expect([unit])
            jobs.append(functools.partial(compiler.check, unit))
        for unit in hosts:
            if unit.file == f"op_host/{subject.name}_def.cpp" and not self._tools.obstacle:
                jobs.append(functools.partial(self._build, subject, unit, socs, report))
        return report, jobs

    def _kernel_units(
        self, subject: Subject, socs: Mapping[str, Sequence[Signature]], report: Report
    ) -> list[tuple[Compiler, Unit]]:
        builds: dict[tuple[Compiler, tuple[str, ...]], list[str]] = {}
        for soc in filter(socs.get, socs):
            defines = FAMILIES[soc].kernel_defines
            if obstacle := self.obstacle(soc):
                report.not_checked[soc] = obstacle
                continue
            report.signatures[soc] = len(socs[soc])
            builds.setdefault((self._compiler, defines), []).append(soc)
            if self._clang and (obstacle := self._obstacle(self._clang, soc)):
                report.not_checked[f"{soc} with clang"] = obstacle
            elif self._clang:
                builds.setdefault((self._clang, defines), []).append(soc)

        found = []
        for (compiler, defines), alike in builds.items():
            distinct = dict.fromkeys(signature for soc in alike for signature in socs[soc])
            variants = [variant for signature in distinct for variant in _variants(subject.operator, signature)]
            units = kernel_units(self._toolkit, subject.folder, subject.name, defines, ", ".join(alike), variants)
            found += [(compiler, unit) for unit in units]
        return found

    def _build(
        self, subject: Subject, definitions: Unit, socs: Mapping[str, Sequence[Signature]], report: Report
    ) -> list[Failure]:
        """What CANN's own tools object to, and what they would build otherwise than it is meant."""
        try:
            descriptions = self._tools.describe(definitions, list(socs))
        except Refused as refusal:
            return refusal.failures
        failures = []
        for soc, description in descriptions.items():
            files = kernel_files(description)
            if socs[soc] and subject.operator.spec.name not in files:
                failures.append(Failure(definitions.file, soc, "the op type gets no AI Core kernel", "op_build"))
            for op_type, file in files.items():
                try:
                    binaries = self._tools.binaries(subject.folder, soc, description, op_type, file)
                except Refused as refusal:
                    failures += refusal.failures
                    continue
                report.binaries[soc] = report.binaries.get(soc, 0) + len(binaries)
                signatures = socs[soc] if op_type == subject.operator.spec.name else []
                variants = [_variant(subject.operator, signature) for signature in signatures]
                problems = [*signature_problems(binaries, variants, macros_used(read_source(subject.folder, file)[0]))]
                for binary in binaries:
                    if binary.reading and subject.intent:
                        problems += reading_problems(binary.reading, subject.intent, FAMILIES[soc])
                if problems:
                    failures.append(Failure(file, soc, "\n".join(dict.fromkeys(problems)), FRONT_END))
        return failures


def _variant(operator: Operator, signature: Signature) -> Variant:
    tensors = operator.spec.inputs | operator.spec.outputs
    return Variant(str(signature), {name: signature.dtype_of(tensor) for name, tensor in tensors.items()})


def _variants(operator: Operator, signature: Signature) -> Iterator[Variant]:
    """A signature with every tensor present, and then without the optional ones, which have no macro when absent."""
    tensors = operator.spec.inputs | operator.spec.outputs
    whole = _variant(operator, signature)
    yield whole
    if optional := [name for name, tensor in tensors.items() if tensor.optional]:
        required = {name: dtype for name, dtype in whole.dtypes.items() if name not in optional}
        yield Variant(f"{signature} without {', '.join(optional)}", required)


def _json_failures(folder: Path) -> Iterator[Failure]:
    for path in sorted(folder.glob("op_kernel_aicpu/*.json")):
        try:
            json.loads(path.read_bytes())
        except ValueError as error:
            yield Failure(path.relative_to(folder).as_posix(), "", f"not JSON: {error}")
