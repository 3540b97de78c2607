"""opgen as users get it: from a wheel, in an empty folder, on a machine with no C++ compiler."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from opgen.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def python(site, tmp_path):
    def run(*arguments):
        nothing = tmp_path / "nothing"
        environment = {"PATH": str(nothing), "PYTHONPATH": str(site), "OPGEN_CACHE": str(site / "cache")}
        environment |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "TMPDIR") if name in os.environ}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


def test_the_wheel_holds_every_file_that_opgen_reads(site):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}

    assert files(ROOT / "opgen") <= files(site / "opgen")
    for folder in ("templates", "op_specs"):
        assert files(ROOT / folder) == files(site / "opgen/_bundled" / folder)


def test_render_needs_no_compiler_and_no_numpy_and_gives_the_checkouts_bytes(python, site, tmp_path, monkeypatch):
    assert python("-m", "opgen", "new-op", "MyOp").returncode == 0
    script = (
        "import sys, opgen.cli; status = opgen.cli.main(['render', 'my_op', 'log']);"
        "print(status, opgen.__file__, {'numpy', 'scipy', 'opgen.sim'} & set(sys.modules))"
    )
    result = python("-c", script)
    assert result.stdout.endswith(f"\n0 {site / 'opgen/__init__.py'} set()\n"), result.stderr
    monkeypatch.chdir(tmp_path)
    assert main(["render", "--check", "my_op", "log"]) == 0


def test_test_says_which_compiler_to_install(python):
    result = python("-m", "opgen", "test", "log")
    assert result.returncode == 3
    assert "g++" in result.stderr
    assert "Traceback" not in result.stderr
