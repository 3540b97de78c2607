"""What `opgen package` says when a folder already holds a package."""

import re
import shlex
from pathlib import Path

import pytest

from opgen.cli import main
from opgen.package.functions import _is_same_call
from opgen.package.repackaging import repeat_command


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pyproject.toml").write_text("[tool.opgen]\n")
    for name, path in (("Neg", Path("op_specs/neg.yaml")), ("Plus", Path("my specs/plus.yaml"))):
        path.parent.mkdir()
        path.write_text(
            f"spec: 1\nname: {name}\ndtypes: {{T: {{aicpu: [float64]}}}}\ninputs: {{x: T}}\noutputs: {{y: T}}\n"
            "compute: y = -x\n"
        )


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_refusal_and_a_forced_run_name_every_file_that_force_replaces(capsys, is_damaged):
    assert main(["package", "neg", "--out", "p", "--prefix", "Aa"]) == 0
    edited = [Path("p/run.sh"), Path("p/cases/neg.csv"), Path("p/README.md"), *sorted(Path("p/sim").rglob("*.h"))[:25]]
    foreign, left = Path("p/operators/bb_neg/README.md"), Path("p/operators/aa_neg/README.md")
    foreign.parent.mkdir()
    for path in (*edited, foreign, left):
        path.write_text("mine")
    if is_damaged:
        Path("p/.opgen-package.json").write_text("{")
    again = ["package", "neg", "--out", "p", "--prefix", "Bb"]
    assert main(again) == 2
    refusal = capsys.readouterr().err
    assert all(path.read_text() == "mine" for path in (*edited, foreign))
    assert main([*again, "--force"]) == 0
    report = capsys.readouterr().out
    for path in (*edited, foreign):
        assert path.read_text() != "mine"
        assert f"  {path} " in refusal
        assert f"--force replaced a file: {path} " in report
    assert left.read_text() == "mine"
    assert all(("is damaged" if is_damaged else f"{left} has been edited") in text for text in (refusal, report))


def test_the_readme_has_the_command_and_another_command_says_what_it_drops(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir("my specs")
    assert main(["package", "neg", "plus.yaml", "--vendor", "my_ops", "--torch", "--out", str(tmp_path / "p")]) == 0
    monkeypatch.chdir(tmp_path)
    (command,) = re.findall("(?m)^    opgen (.*)", Path("p/README.md").read_text())
    assert command == "package neg 'my specs/plus.yaml' --out p --torch --vendor my_ops"
    capsys.readouterr()
    assert main(shlex.split(command)) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["p: 2 operators; up to date"]
    assert main(["package", "--out", "p"]) == 0
    assert capsys.readouterr().out.splitlines()[1:-1] == [
        "the vendor was my_ops, and is now customize; --vendor chooses it",
        "dropped the operator plus, which is not among the specs",
        "dropped the PyTorch extension my_ops, since --torch was not given",
        "Neg has new names: operators/my_ops_neg is now operators/customize_neg",
    ]


def test_the_command_does_not_spell_out_a_far_folder():
    assert repeat_command([], Path("/far/away/p"), [], Path()) == "opgen package --out PATH/TO/p"


def test_a_parameter_may_be_renamed_but_not_moved():
    built = {"low": "double", "high": "double"}
    assert _is_same_call({"least": "double", "high": "double"}, built)
    assert not _is_same_call({"high": "double", "low": "double"}, built)
