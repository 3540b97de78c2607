"""`opgen init-ci`."""

import argparse
import os
import re
from pathlib import Path

from opgen.emit.templating import render_template
from opgen.errors import UsageError
from opgen.resources import SHARED_FOLDER
from opgen.spec.settings import load_settings

_FILES = {".pre-commit-config.yaml": "ci/pre-commit.yaml", ".github/workflows/opgen.yml": "ci/workflow.yml"}
_MOST_SHARDS = 256  # the jobs that GitHub allows in one matrix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--install", required=True, metavar="REQUIREMENT", help="how pip gets this opgen: a git+https URL, or a path")
    add("--shards", type=int, default=4, metavar="N", help="the jobs among which the tests are split (default: 4)")


def run(arguments: argparse.Namespace) -> int:
    """A hook or workflow that exists is left alone, and what it would have held is printed."""
    if not 1 <= arguments.shards <= _MOST_SHARDS:
        raise UsageError(f"--shards takes a number from 1 to {_MOST_SHARDS}")
    if "${{" in arguments.install:
        raise UsageError("--install: GitHub would evaluate '${{'; edit the workflow for that")
    settings = load_settings()
    project = settings.root.resolve()
    top = next((folder for folder in (project, *project.parents) if (folder / ".git").exists()), project)
    view = {"install": arguments.install, "shards": arguments.shards, "folder": project.relative_to(top).as_posix()}
    for name, template in _FILES.items():
        path, text = Path(os.path.relpath(top / name)), render_template(template, view)
        if not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
            print(f"wrote {path}")
        elif path.read_bytes() == text.encode():
            print(f"{path} is up to date")
        else:
            print(f"kept {path}; merge this into it:\n\n{text}")
    if not settings.self_contained and (out := settings.out.resolve()).is_relative_to(top):
        _fold(Path(os.path.relpath(top / ".gitattributes")), (out / SHARED_FOLDER).relative_to(top).as_posix())
    return 0


def _fold(path: Path, folder: str) -> None:
    """Adds the line with which GitHub and GitLab fold a folder's files in a review."""
    pattern = "/" + re.sub(r"[*?[\\]", r"\\\g<0>", folder) + "/**"
    if re.search(r'[\s"]', pattern):
        pattern = '"' + re.sub(r'["\\]', r"\\\g<0>", pattern) + '"'
    line = f"{pattern} linguist-generated gitlab-generated\n"
    if os.path.lexists(path) and (path.is_symlink() or not path.is_file()):  # git reads no link of this name
        print(f"kept {path}, which is not a plain file; add this line to git's attributes:\n\n{line}")
        return
    old = path.read_bytes() if path.exists() else b""
    if any(each.startswith(os.fsencode(f"{pattern} ")) for each in old.splitlines()):  # even one that says otherwise
        print(f"{path} is up to date")
        return
    gap = b"\n" if old and not old.endswith(b"\n") else b""
    with path.open("ab") as file:
        file.write(gap + os.fsencode(line))
    print(f"added a line to {path}" if old else f"wrote {path}")
