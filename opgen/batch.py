"""Compiles and renders many specs, on every core when there are enough of them."""

import functools
import math
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opgen import pipeline
from opgen.emit.formatting import usable_cores
from opgen.emit.library import Placement
from opgen.errors import SpecError
from opgen.spec.loader import read_spec
from opgen.spec.naming import snake_case
from opgen.spec.problems import Place

_SPECS_PER_PROCESS = 4  # fewer than this do not repay starting one
_SPECS_PER_TASK = 32  # an interrupt waits for the tasks under way
_SPECS_FOR_PROGRESS = 100


@dataclass(frozen=True)
class RenderedSpec:
    path: Path
    folder: str
    files: dict[str, str]


def render_specs(paths: Sequence[Path], placement: Placement) -> list[RenderedSpec]:
    """The specs' files, in their order. Raises one `SpecError` with the errors of all of them."""
    rendered: dict[str, RenderedSpec] = {}
    errors = []
    for outcome in _outcomes(paths, placement):
        if isinstance(outcome, SpecError):
            errors.append(outcome)
        elif (first := rendered.setdefault(outcome.folder, outcome)) is not outcome:
            errors.append(name_conflict(outcome.path, first.path, outcome.folder))
    if errors:
        raise SpecError("\n".join(map(str, errors)))
    return list(rendered.values())


def compile_specs(paths: Sequence[Path], prefixes: Mapping[Path, str] | None = None) -> dict[Path, pipeline.Compiled]:
    """For callers that need more than the files. Raises one `SpecError` with the errors of all of them."""
    compiled: dict[Path, pipeline.Compiled] = {}
    errors = []
    for path in paths:
        try:
            compiled[path] = pipeline.compile_spec(path, prefixes[path] if prefixes else "")
        except SpecError as error:
            errors.append(str(error))
    if errors:
        raise SpecError("\n".join(errors))
    return compiled


def render_compiled(compiled: Mapping[Path, pipeline.Compiled]) -> list[RenderedSpec]:
    """Self-contained folders, in their order."""
    specs: dict[str, Path] = {}
    for path, each in compiled.items():
        if (first := specs.setdefault(folder := snake_case(each.operator.spec.name), path)) != path:
            raise name_conflict(path, first, folder)
    files = pipeline.render(list(compiled.values()), placement="copied")
    return [RenderedSpec(path, folder, files[folder]) for folder, path in specs.items()]


def name_conflict(path: Path, other: Path, folder: str) -> SpecError:
    name = Place(("name",))
    error = read_spec(path).message(name, f"two specs would render to the folder '{folder}'; rename one")
    return SpecError(f"{error}\n{read_spec(other).message(name, 'note: the other is here')}")


def _outcomes(paths: Sequence[Path], placement: Placement) -> Iterator[RenderedSpec | SpecError]:
    processes = min(usable_cores(), len(paths) // _SPECS_PER_PROCESS)
    if processes <= 1:
        yield from _render(paths, placement)
        return

    from concurrent.futures import ProcessPoolExecutor

    rounds = math.ceil(len(paths) / (processes * _SPECS_PER_TASK))
    size = math.ceil(len(paths) / (processes * rounds))
    pool = ProcessPoolExecutor(processes, initializer=_start_worker)
    try:
        shares = [paths[start : start + size] for start in range(0, len(paths), size)]
        tasks = pool.map(functools.partial(_render, placement=placement), shares)
        outcomes = (outcome for task in tasks for outcome in task)
        if len(paths) >= _SPECS_FOR_PROGRESS and sys.stderr.isatty():
            from tqdm import tqdm

            yield from tqdm(outcomes, total=len(paths), unit="spec", leave=False)
        else:
            yield from outcomes
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Leaves Ctrl-C to the parent, and ends the worker if the parent is killed."""
    import multiprocessing
    import threading

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _render(paths: Sequence[Path], placement: Placement) -> list[RenderedSpec | SpecError]:
    """One outcome for each path. Rendering the specs together lets them share one run of clang-format."""
    outcomes: dict[Path, RenderedSpec | SpecError] = {}
    compiled = {}
    folders = {}
    for path in paths:
        try:
            one = pipeline.compile_spec(path)
        except SpecError as error:
            outcomes[path] = error
        else:
            folders[path] = snake_case(one.operator.spec.name)
            compiled[folders[path]] = one
    files = pipeline.render(list(compiled.values()), placement=placement)
    return [outcomes.get(path) or RenderedSpec(path, folders[path], files[folders[path]]) for path in paths]
