"""Runs the tutorial's commands, with opgen from its wheel, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from opgen.cache import cache_folder

pytest.importorskip("torch")
TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def test_the_tutorial_works_as_written(site, tmp_path, build_environment):
    (folder := tmp_path / "empty").mkdir()
    environment = build_environment | {
        "PYTHONPATH": os.pathsep.join([str(site), str(tmp_path / "installed")]),
        "OPGEN_CACHE": str(cache_folder()),
        "PIP_TARGET": str(tmp_path / "installed"),
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one inverted; the build tools are installed already
        **{f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
    }
    printed = ""
    for language, code in re.findall(r"(?s)```(sh|python)\n(.*?)```", TUTORIAL.read_text()):
        command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert finished.returncode == 0, code + finished.stdout + finished.stderr
        printed += finished.stdout
    assert "| T=bfloat16 | ascend910b | not served | AI Core |" in printed
    assert printed.endswith("it matches\n")
