"""From a spec file to the text of its operator's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgen.emit import example, host, readme, shared_headers
from opgen.emit.aicpu import kernel as aicpu
from opgen.emit.formatting import format_sources
from opgen.emit.header import add_headers
from opgen.emit.kernel.elementwise import ElementwiseKernel
from opgen.emit.kernel.hand_written import HandWrittenKernel
from opgen.emit.kernel.interface import Interface
from opgen.emit.kernel.rows import RowsKernel
from opgen.emit.names import name_problems
from opgen.formula import analyse
from opgen.formula.hand_written import analyse_body
from opgen.formula.lists import Lists
from opgen.formula.operator import Operator
from opgen.lower.hand_written import place_body
from opgen.lower.support import Placement, place
from opgen.schedule import elementwise, rows
from opgen.spec.loader import read_spec
from opgen.spec.model import Spec, Tiling
from opgen.spec.naming import snake_case
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.settings import Settings, load_settings


@dataclass(frozen=True)
class Compiled:
    operator: Operator
    kernel: Interface | None  # None if everything runs on the AI CPU

    def describe_launch(self, tiling_key: int, tiling_data: bytes) -> tuple[str, dict[str, Any]]:
        """The kernel's strategy in words, and the tiling data by field."""
        assert self.kernel, "an operator with no AI Core kernel has no tiling"
        fields = self.kernel.tiling_struct().decode(tiling_data)
        return self.kernel.strategy(tiling_key, fields), fields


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


def render(operators: Sequence[Compiled], settings: Settings | None = None) -> dict[str, dict[str, str]]:
    """Each operator's folder, and the text of each file in it. By default the settings are the working folder's."""
    settings = settings or load_settings()
    folders = {snake_case(compiled.operator.spec.name): compiled for compiled in operators}
    sources = {folder: _sources(compiled, settings) for folder, compiled in folders.items()}
    formatted = format_sources(
        {f"{folder}/{path}": text for folder in sources for path, text in sources[folder].items()}, settings.cpp_style
    )
    return {
        folder: add_headers(
            {path: formatted[f"{folder}/{path}"] for path in sources[folder]},
            compiled.operator.path.name,
            folder,
            settings.licence,
        )
        for folder, compiled in folders.items()
    }


def _compile(path: Path, spec: Spec) -> Compiled:
    if spec.body:
        operator = Operator(path, spec, analyse_body(spec), place_body(spec))
        return Compiled(operator, HandWrittenKernel.of(operator) if operator.signatures_on("aicore") else None)
    analysis = analyse(spec)
    if Lists(spec):
        misfit = Problem(Place(("compute",)), "no schedule of the AI Core fits; list the dtypes under 'aicpu'")
        placement = place(spec, analysis, dict.fromkeys(analysis.formulas, misfit))
        return Compiled(Operator(path, spec, analysis, placement.support), None)
    if not analysis.is_structural:
        placement = place(spec, analysis, {signature: [formula] for signature, formula in analysis.formulas.items()})
        operator = Operator(path, spec, analysis, placement.support)
        return Compiled(operator, _elementwise_kernel(operator, placement) if placement.programs else None)
    cuts = rows.schedule(spec, analysis)
    passes = {signature: cut for signature, cut in cuts.items() if not isinstance(cut, Problem)}
    placement = place(
        spec, analysis, {key: cut if isinstance(cut, Problem) else cut.stages for key, cut in cuts.items()}
    )
    operator = Operator(path, spec, analysis, placement.support)
    return Compiled(operator, RowsKernel.of(operator, passes, placement.programs) if placement.programs else None)


def _elementwise_kernel(operator: Operator, placement: Placement) -> Interface:
    plan = elementwise.schedule(operator)
    scratch = {key: program.scratch.slots * program.lane_bytes for key, (program,) in placement.programs.items()}
    if problems := elementwise.problems(operator, plan, scratch):
        raise SpecProblems(problems)
    return ElementwiseKernel.of(operator, plan, placement.programs)


def _unscheduled(spec: Spec) -> list[Problem]:
    """Keys of the format that no schedule serves."""
    paths: list[tuple[str, ...]] = [("ranks",)] if spec.ranks else []
    for section, tensors in (("inputs", spec.inputs), ("outputs", spec.outputs)):
        paths += [(section, name, key) for name, tensor in tensors.items() for key in ("ends",) if getattr(tensor, key)]
    return [Problem(Place(path, on_key=True), f"opgen cannot generate an operator with '{path[-1]}'") for path in paths]


def _sources(compiled: Compiled, settings: Settings) -> dict[str, str]:
    operator = compiled.operator
    files = host.files(operator) | aicpu.files(operator) | example.files(operator)
    files |= readme.files(operator, settings.readme_language)
    if compiled.kernel:
        files |= compiled.kernel.files()
    return files | shared_headers.files(files)
