"""`opgen init-ci`."""

import argparse
import os
from pathlib import Path

from opgen.emit.templating import render_template
from opgen.errors import UsageError
from opgen.spec.settings import load_settings

_FILES = {".pre-commit-config.yaml": "ci/pre-commit.yaml", ".github/workflows/opgen.yml": "ci/workflow.yml"}
_MOST_SHARDS = 256  # the jobs that GitHub allows in one matrix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--install", required=True, metavar="REQUIREMENT", help="how pip gets this opgen: a git+https URL, or a path")
    add("--shards", type=int, default=4, metavar="N", help="the jobs among which the tests are split (default: 4)")


def run(arguments: argparse.Namespace) -> int:
    """A file that exists is left alone, and what it would have held is printed."""
    if not 1 <= arguments.shards <= _MOST_SHARDS:
        raise UsageError(f"--shards takes a number from 1 to {_MOST_SHARDS}")
    if "${{" in arguments.install:
        raise UsageError("--install: GitHub would evaluate '${{'; edit the workflow for that")
    project = load_settings().root.resolve()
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
    return 0
