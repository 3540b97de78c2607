"""Decides whether a render may write the shared folder. An operator fits only the library that it was rendered with."""

from collections.abc import Mapping
from pathlib import Path

from opgen.emit.checking import differences, header_of
from opgen.errors import UsageError
from opgen.pipeline import render_shared
from opgen.resources import SHARED_FOLDER
from opgen.spec.settings import Settings

_MOST_NAMED = 3


class SharedFolder:
    def __init__(self, out: Path, settings: Settings, staying: Mapping[str, bool]) -> None:
        """`staying` has the operators that the render leaves as they are, and whether each is this project's."""
        self.path = out / SHARED_FOLDER
        self.files = {} if settings.self_contained else render_shared(settings)
        self.users = [folder for folder in sorted(staying) if _uses_shared_folder(out / folder)]
        changes = differences(out, {SHARED_FOLDER: self.files}) if self.users and self.files else []
        would_break = any(change.found is not None for change in changes)  # a missing file can only be added
        self.is_taken = would_break and not all(staying[folder] for folder in self.users)
        self._leaves_behind = would_break and not self.is_taken

    def refuse_to_leave_users_behind(self) -> None:
        if self._leaves_behind:
            more = f" and {len(self.users) - _MOST_NAMED} more" if len(self.users) > _MOST_NAMED else ""
            raise UsageError(
                f"nothing was written: {self.path} would change under operators that are not being rendered "
                f"({', '.join(self.users[:_MOST_NAMED])}{more}); name their specs too, or name no spec to render all"
            )


def _uses_shared_folder(folder: Path) -> bool:
    sources = (path.read_bytes() for path in folder.glob("op_host/*.h") if header_of(path))
    return any(f'#include "../../{SHARED_FOLDER}/'.encode() in source for source in sources)
