"""From a spec file to the text of its operator's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgen.emit import example, host, readme, shared_headers
from opgen.emit.aicpu import kernel as aicpu
from opgen.emit.formatting import format_sources
from opgen.emit.header import add_headers
from opgen.emit.kernel import device, tiling
from opgen.emit.kernel.interface import Interface, interface_of
from opgen.emit.names import name_problems
from opgen.formula import analyse
from opgen.formula.graph import walk
from opgen.formula.operator import Operator
from opgen.formula.shapes import STRUCTURAL
from opgen.lower.support import place
from opgen.schedule import broadcast, elementwise
from opgen.spec.loader import read_spec
from opgen.spec.model import Spec, Tiling
from opgen.spec.naming import snake_case
from opgen.spec.problems import Place, Problem, SpecProblems


@dataclass(frozen=True)
class Compiled:
    operator: Operator
    kernel: Interface | None  # None if everything runs on the AI CPU

    def describe_launch(self, tiling_key: int, tiling_data: bytes) -> tuple[str, dict[str, Any]]:
        """The name of the kernel's path, and the tiling data by field."""
        assert self.kernel, "an operator with no AI Core kernel has no tiling"
        return list(broadcast.PATH.values.values())[tiling_key], self.kernel.tiling_struct().decode(tiling_data)


def compile_spec(path: Path | str) -> Compiled:
    """Raises `SpecError` with all that is wrong."""
    file = read_spec(path)
    if file.spec is None:
        raise file.error()
    problems = [*name_problems(file.spec), *_unscheduled(file.spec)]
    try:
        compiled = _compile(file.path, file.spec)
    except SpecProblems as error:
        raise file.error([*problems, *error.problems]) from None
    if problems or file.problems:
        raise file.error(problems)
    return compiled


def retiled(compiled: Compiled, tiling: Tiling) -> Compiled:
    """The same operator with another `tiling`. Raises `SpecError` if that cannot serve it."""
    operator = compiled.operator
    try:
        return _compile(operator.path, operator.spec.model_copy(update={"tiling": tiling}))
    except SpecProblems as error:
        raise read_spec(operator.path).error(error.problems) from None


def render(operators: Sequence[Compiled]) -> dict[str, dict[str, str]]:
    """Each operator's folder, and the text of each file in it."""
    folders = {snake_case(compiled.operator.spec.name): compiled for compiled in operators}
    sources = {folder: _sources(compiled) for folder, compiled in folders.items()}
    formatted = format_sources(
        {f"{folder}/{path}": text for folder in sources for path, text in sources[folder].items()}
    )
    return {
        folder: add_headers(
            {path: formatted[f"{folder}/{path}"] for path in sources[folder]}, compiled.operator.path.name, folder
        )
        for folder, compiled in folders.items()
    }


def _compile(path: Path, spec: Spec) -> Compiled:
    analysis = analyse(spec)
    for formula in analysis.formulas.values():
        for value in walk(formula.outputs.values()):
            if value.op in STRUCTURAL:
                where = formula.places.get(value, Place(("compute",)))
                raise SpecProblems([Problem(where, "no schedule fits a reduction or a view")])
    placement = place(spec, analysis)
    operator = Operator(path, spec, analysis, placement.support)
    if not placement.programs:
        return Compiled(operator, None)
    plan = elementwise.schedule(operator)
    scratch = {
        signature: program.scratch.slots * program.lane_bytes for signature, program in placement.programs.items()
    }
    if problems := elementwise.problems(operator, plan, scratch):
        raise SpecProblems(problems)
    return Compiled(operator, interface_of(operator, plan, placement.programs))


def _unscheduled(spec: Spec) -> list[Problem]:
    """Keys of the format that no schedule serves."""
    paths: list[tuple[str, ...]] = [("ranks",)] if spec.ranks else []
    for section, tensors in (("inputs", spec.inputs), ("outputs", spec.outputs)):
        paths += [
            (section, name, key) for name, tensor in tensors.items() for key in ("list", "ends") if getattr(tensor, key)
        ]
    return [Problem(Place(path, on_key=True), f"opgen cannot generate an operator with '{path[-1]}'") for path in paths]


def _sources(compiled: Compiled) -> dict[str, str]:
    operator = compiled.operator
    files = host.files(operator) | aicpu.files(operator) | example.files(operator) | readme.files(operator)
    if compiled.kernel:
        files |= device.files(compiled.kernel) | tiling.files(compiled.kernel)
    return files | shared_headers.files(files)
