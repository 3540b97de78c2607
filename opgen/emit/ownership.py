"""Which project wrote each operator of an output folder.

Generated files cannot say, since they are the same wherever their project stands. So two records do. One travels with
the project and covers its own output folder. The other is in this machine's cache, and covers every folder written to.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from opgen.cache import cache_folder
from opgen.replacing import replace_file
from opgen.spec.settings import Settings

PROJECT_RECORD = ".opgen-rendered.json"


class Ownership:
    """An operator is given by its folder's name, and by the name of the spec file in its headers."""

    def __init__(self, out: Path, settings: Settings) -> None:
        self._out, self._specs = out.resolve(), settings.specs
        self._project = str(settings.root.resolve())
        self.is_in_project = self._out.is_relative_to(self._project)
        self.is_projects_out = self._out == settings.out.resolve()
        self._record_path = settings.specs / PROJECT_RECORD
        self._claims_path = cache_folder() / "written" / f"{hashlib.sha256(bytes(self._out)).hexdigest()[:24]}.json"

        record = _read(self._record_path) if self.is_projects_out else {}
        self._recorded = {folder: name for folder, name in record.items() if isinstance(name, str)}
        self._claims: dict[str, tuple[str, str]] = {}  # the project's folder, and the path of the spec
        for folder, claim in _read(self._claims_path).items():
            match claim:
                case [str(project), str(spec)]:
                    self._claims[folder] = project, spec

    def is_ours(self, folder: str, spec_name: str) -> bool:
        """Whether it can be shown that this project wrote the operator."""
        if self.foreign_spec(folder):
            return False
        project, spec = self._claims.get(folder, ("", ""))
        return (
            (project, os.path.basename(spec)) == (self._project, spec_name)
            or self._recorded.get(folder) == spec_name
            or (self.is_in_project and os.path.isfile(self._specs / spec_name))
        )

    def foreign_spec(self, folder: str) -> Path | None:
        """The spec that another project rendered there, if it still exists."""
        project, spec = self._claims.get(folder, (self._project, ""))
        return Path(spec) if project != self._project and os.path.isfile(spec) else None

    def rival(self, folder: str, spec_name: str, spec: Path) -> str | None:
        """The operator's source, if that is another project's and `spec` must therefore not replace it."""
        if foreign := self.foreign_spec(folder):
            return None if foreign.samefile(spec) else f"{foreign}, of another project"
        if self.is_in_project or self.is_ours(folder, spec_name) or Path(spec_name).stem == spec.stem:
            return None
        return f"{spec_name}, which this project is not known to have had"

    def claim(self, specs: Mapping[str, Path], removed: Collection[str] = ()) -> None:
        """Tells this machine's record of the operators that were just written from these specs."""
        for folder in removed:
            self._claims.pop(folder, None)
        for folder, spec in specs.items():
            self._claims[folder] = self._project, str(spec.parent.resolve() / spec.name)
        _write(self._claims_path, self._claims)

    def record(self, present: Mapping[str, str]) -> None:
        """Tells the project's record which of the operators in its output folder are its own."""
        if self.is_projects_out and self._specs.is_dir() and not self._record_path.is_symlink():
            _write(self._record_path, {folder: name for folder, name in present.items() if self.is_ours(folder, name)})


def _read(path: Path) -> dict[str, object]:
    """A record that is missing or damaged shows nothing."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def _write(path: Path, record: Mapping[str, object]) -> None:
    text = json.dumps(record, indent=2, sort_keys=True) + "\n"
    if json.loads(text) != _read(path):
        with contextlib.suppress(OSError):  # without a record, less is deleted
            replace_file(path, text.encode())
