"""From a spec file to the text of its operator's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgen.emit import example, host, library, readme
from opgen.emit.aicpu import kernel as aicpu
from opgen.emit.formatting import format_sources
from opgen.emit.header import add_headers
from opgen.emit.kernel.emitter import KernelEmitter
from opgen.emit.library import Placement
from opgen.emit.names import name_problems
from opgen.emit.templating import render_template
from opgen.formula.operator import Operator
from opgen.resources import CPP_STYLE, SHARED_FOLDER
from opgen.scheduling import scheduled
from opgen.spec.arguments import with_prefix
from opgen.spec.loader import read_spec
from opgen.spec.model import Spec, Tiling
from opgen.spec.naming import snake_case
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.settings import Settings, load_settings


@dataclass(frozen=True)
class Compiled:
    operator: Operator
    kernel: KernelEmitter | None  # None if everything runs on the AI CPU

    def describe_launch(self, tiling_key: int, tiling_data: bytes) -> tuple[str, dict[str, Any]]:
        """The kernel's strategy in words, and the tiling data by field."""
        assert self.kernel, "an operator with no AI Core kernel has no tiling"
        fields = self.kernel.tiling_struct().decode(tiling_data)
        return self.kernel.describe(tiling_key, fields), fields


def compile_spec(path: Path | str, prefix: str = "") -> Compiled:
    """Raises `SpecError` with all that is wrong. A prefix goes before the op type and the aclnn functions' names."""
    file = read_spec(path)
    if file.spec is None:
        raise file.error()
    spec = with_prefix(file.spec, prefix) if prefix else file.spec
    problems = name_problems(spec)
    try:
        compiled = _compile(file.path, spec)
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


def render(
    operators: Sequence[Compiled],
    settings: Settings | None = None,
    *,
    placement: Placement = "scratch",
    is_formatted: bool = True,
) -> dict[str, dict[str, str]]:
    """Each operator's folder, and the text of each file in it. By default the settings are the working folder's."""
    settings = settings or load_settings()
    folders = {snake_case(compiled.operator.spec.name): compiled for compiled in operators}
    sources = {folder: _sources(compiled, settings, placement) for folder, compiled in folders.items()}
    return {
        folder: add_headers(files, folders[folder].operator.path.name, folder, settings.licence)
        for folder, files in (_formatted(sources, settings) if is_formatted else sources).items()
    }


def render_shared(settings: Settings) -> dict[str, str]:
    """The text of each file in the shared folder."""
    files = library.whole_library() | {"CMakeLists.txt": render_template("shared_CMakeLists.txt", SHARED_FOLDER)}
    return add_headers(_formatted({SHARED_FOLDER: files}, settings)[SHARED_FOLDER], "", SHARED_FOLDER, settings.licence)


def _formatted(folders: Mapping[str, Mapping[str, str]], settings: Settings) -> dict[str, dict[str, str]]:
    rough = {
        f"{folder}/{path}": text
        for folder, files in folders.items()
        for path, text in files.items()
        if settings.cpp_style != CPP_STYLE or not library.is_plain(path)
    }
    formatted = format_sources(rough, settings.cpp_style)
    return {
        folder: {path: formatted.get(f"{folder}/{path}", text) for path, text in files.items()}
        for folder, files in folders.items()
    }


def _compile(path: Path, spec: Spec) -> Compiled:
    return Compiled(*scheduled(path, spec))


def _sources(compiled: Compiled, settings: Settings, placement: Placement) -> dict[str, str]:
    operator = compiled.operator
    if operator.spec.body and operator.spec.body.is_golden_only:
        message = "'body' needs a file under 'aicore' or 'aicpu'; with only a golden, it serves `opgen test --source`"
        raise read_spec(operator.path).error([Problem(Place(("body",), on_key=True), message)])
    files = host.files(operator) | aicpu.files(operator) | example.files(operator)
    files |= readme.files(operator, settings.readme_language, shared=placement == "shared")
    if compiled.kernel:
        files |= compiled.kernel.files()
    return library.with_library(files, placement)
