"""What runs in a user's CI: the hook, the workflow, shards and the pytest plugin."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from opgen.cli import main
from opgen.resources import CATALOGUE

ROOT = Path(__file__).parents[2]
WORKFLOW = Path(".github/workflows/opgen.yml")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / ".git/pre-commit"))
    subprocess.run(["git", "init", "-q"], check=True)
    Path("op_specs").mkdir()
    shutil.copy(CATALOGUE / "log.yaml", "op_specs")


def run(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_the_hook_fails_until_the_sources_are_rendered():
    assert main(["init-ci", "--install", "."]) == 0
    stale = run("pre-commit", "run", "--all-files")
    assert (stale.returncode, "aclnn_log.cpp" in stale.stdout) == (1, True)
    assert main(["render"]) == 0
    assert run("pre-commit", "run", "--all-files").returncode == 0


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("folder", [".", "my ops"])
def test_the_workflow_passes_actionlint(folder, monkeypatch):
    Path(folder).mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    assert main(["init-ci", "--install", "opgen @ git+https://example.com/o'pgen.git#main", "--shards", "3"]) == 0
    finished = run("actionlint")
    assert finished.returncode == 0, finished.stdout


def test_the_workflow_holds_the_requirement_as_text_and_existing_files_stay(capsys):
    Path(".pre-commit-config.yaml").write_text("mine")
    assert main(["init-ci", "--install", 'a: "b" #c', "--shards", "3"]) == 0
    workflow = yaml.safe_load(WORKFLOW.read_text())
    assert workflow["env"] == {"OPGEN_REQUIREMENT": 'a: "b" #c'}
    assert workflow["jobs"]["test"]["strategy"]["matrix"] == {"shard": [1, 2, 3]}
    assert Path(".pre-commit-config.yaml").read_text() == "mine"
    assert "opgen render --check" in capsys.readouterr().out


@pytest.mark.parametrize("out", ["generated", "my ops/[a]*", '#"b"'])
def test_git_folds_the_shared_folder_alone_and_the_users_attributes_stay(out):
    def attributes(path):
        return subprocess.check_output(["git", "check-attr", "-az", path], text=True).split("\0")[1::3]

    Path("pyproject.toml").write_text(f"[tool.opgen]\nout = '{out}'\n")
    Path(".gitattributes").write_bytes(b"# caf\xe9\n*.bin -text")
    assert main(["init-ci", "--install", "."]) == 0
    written = Path(".gitattributes").read_bytes()
    assert written.startswith(b"# caf\xe9\n*.bin -text\n")
    assert attributes(f"{out}/opgen_common/op_host/a.h") == ["linguist-generated", "gitlab-generated"]
    assert attributes(f"{out}/log/op_host/a.h") == attributes("my ops/ab/opgen_common/op_host/a.h") == []
    assert main(["init-ci", "--install", "."]) == 0
    assert Path(".gitattributes").read_bytes() == written


def test_this_repository_uses_todays_hook_and_workflow():
    assert main(["init-ci", "--install", "."]) == 0
    for path in (WORKFLOW, Path(".pre-commit-config.yaml"), Path(".gitattributes")):
        assert (ROOT / path).read_text() == path.read_text()


def test_shards_run_each_soc_once_and_a_spare_one_passes(opgen_test):
    reports = [opgen_test("--soc", "all", "--case", "float32/typical", "--shard", f"{at}/5") for at in range(1, 6)]
    assert all(report["ok"] and report["status"] == 0 for report in reports)
    socs = [suite["soc"] for report in reports for suite in report["suites"]]
    assert len(socs) == len(set(socs)) == len(yaml.safe_load(Path("op_specs/log.yaml").read_text())["socs"])


def test_pytest_collects_a_test_for_each_operator_and_soc():
    Path("op_specs/log.yaml").unlink()
    spec = "spec: 1\nname: Twice\nsocs: [ascend910b, ascend950]\n"
    spec += "inputs: {x: float32}\noutputs: {y: float32}\ncompute: y = x + x\n"
    Path("op_specs/twice.yaml").write_text(spec)
    Path("op_specs/broken.yaml").write_text(spec.replace("x + x", "lgo(x)").replace(", ascend950", ""))
    wrong = spec.replace(", ascend950", "") + "tests: {golden: 'other.py:thrice'}\n"
    Path("op_specs/wrong.yaml").write_text(wrong)
    Path("op_specs/other.py").write_text("def thrice(x):\n    return 3 * x\n")
    Path("unrelated.yaml").write_text("a: 1")
    finished = run("pytest", "-n", "2", "-rA")
    for line in (
        "PASSED op_specs/twice.yaml::ascend910b",
        "PASSED op_specs/twice.yaml::ascend950",
        "FAILED op_specs/wrong.yaml::ascend910b",
        "broken.yaml:6:14: unknown function 'lgo'",
        "2 failed, 2 passed",
    ):
        assert line in finished.stdout
