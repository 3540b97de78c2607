import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from opgen.cli import main, schema
from opgen.errors import KernelFault, MissingToolError, UsageError
from opgen.resources import CATALOGUE
from opgen.spec.finding import find_spec, find_specs

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KernelFault("read past the end"), 1, "read past the end"),
        (UsageError("bad shape"), 2, "bad shape"),
        (MissingToolError("install g++"), 3, "install g++"),
        (PermissionError(errno.EACCES, "Permission denied", "out"), 2, "out: Permission denied"),
        (OSError(errno.ENOSPC, "No space left on device"), 3, "No space left on device"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_an_error_becomes_one_line_and_a_status(error, status, message, monkeypatch, capsys):
    def fail(arguments):
        raise error

    monkeypatch.setattr(schema, "run", fail)
    assert main(["schema"]) == status
    assert capsys.readouterr().err == f"opgen: {message}\n"


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        result = subprocess.run(
            [sys.executable, "-m", "opgen", "schema"], cwd=ROOT, stdout=pipe, stderr=subprocess.PIPE
        )
    assert (result.returncode, result.stderr) == (141, b"")


def test_no_command_lists_the_commands(capsys):
    assert main([]) == 2
    assert "render" in capsys.readouterr().err


def test_schema_prints_json(capsys):
    assert main(["schema"]) == 0
    assert json.loads(capsys.readouterr().out)["required"] == ["spec", "name", "outputs"]


def test_a_spec_is_found_by_path_then_in_op_specs_then_in_the_catalogue(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="no specs in op_specs/"):
        find_specs([])
    assert find_spec("Log") == CATALOGUE / "log.yaml"

    log, mine = Path("op_specs/log.yaml"), Path("op_specs/my_op.yml")
    for path in (log, mine, Path("op_specs/.#log.yaml"), Path("op_specs/notes.md"), Path("log/README.md")):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert find_specs([]) == find_specs(["op_specs"]) == [log, mine]
    assert find_specs(["MyOp", "my_op", "log", str(log.absolute())]) == [mine, log]
    with pytest.raises(UsageError, match=r"did you mean 'my_op'\?"):
        find_spec("my_opp")
    with pytest.raises(UsageError, match=r"elsewhere/log\.yaml: no such file"):
        find_spec("elsewhere/log.yaml")
