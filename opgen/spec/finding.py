"""Finds the spec files that a user means."""

import os
from collections.abc import Iterable
from pathlib import Path

from opgen.errors import UsageError
from opgen.resources import CATALOGUE
from opgen.spec.naming import snake_case
from opgen.spec.problems import suggestion
from opgen.spec.settings import load_settings

_SUFFIXES = (".yaml", ".yml")


def find_spec(name: str | os.PathLike[str]) -> Path:
    """A path, or the name of a spec in the project's spec folder or else in the catalogue that ships with opgen."""
    path = Path(name)
    if path.exists() and not path.is_dir():
        return path
    if len(path.parts) != 1:
        raise UsageError(f"{name} is a folder, not a spec" if path.is_dir() else f"{name}: no such file")
    stem = path.stem if path.suffix.lower() in _SUFFIXES else path.name
    own = load_settings().specs
    for folder in (own, CATALOGUE):
        for spelling in (stem, snake_case(stem).replace("-", "_")):
            if found := specs_named(spelling, folder):
                return min(found, key=lambda spec: spec.name != path.name)
    known = [spec.stem for folder in (own, CATALOGUE) for spec in specs_in(folder)]
    hint = suggestion(snake_case(stem), known)
    raise UsageError(f"no spec '{name}': it is not a file, nor in {own}/ or the catalogue{hint}")


def find_specs(names: Iterable[str]) -> list[Path]:
    """Each named spec once. No names means all of the project's, and a folder of specs means all of those."""
    own = load_settings().specs
    found = [spec for name in names for spec in _expand(name)] or specs_in(own)
    if not found:
        raise UsageError(f"no specs in {own}/; name one, or start one with `opgen new-op NAME`")
    distinct: dict[Path, Path] = {}
    for path in found:
        distinct.setdefault(path.resolve(), path)
    return list(distinct.values())


def specs_in(folder: Path) -> list[Path]:
    """The YAML files in a folder, but for hidden ones such as an editor's."""
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in _SUFFIXES and not path.is_dir())


def specs_named(stem: str, folder: Path) -> list[Path]:
    return [path for path in specs_in(folder) if path.stem == stem]


def _expand(name: str) -> list[Path]:
    return specs_in(Path(name)) or [find_spec(name)]
