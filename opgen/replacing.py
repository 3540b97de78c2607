"""Replaces a file in one step, and never writes through a symbolic link."""

import os
import secrets
from pathlib import Path


def replace_file(path: Path, content: bytes, mode: int = 0o666) -> None:
    """The umask applies to `mode`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".opgen-draft-{secrets.token_hex(8)}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def link_above(path: Path, top: Path) -> Path | None:
    """A linked folder between `top`, which the user chose, and a file under it."""
    folders = (top / folder for folder in path.relative_to(top).parents[:-1])
    return next((folder for folder in folders if folder.is_symlink()), None)
