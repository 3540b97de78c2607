from pathlib import Path

import pytest

from opgen import batch
from opgen.cli import main
from opgen.spec.starter import starter_files

KERNEL = Path("generated/first/op_kernel/first.h")


def write_spec(stem, name):
    Path("op_specs").mkdir(exist_ok=True)
    path = Path("op_specs", f"{stem}.yaml")
    path.write_text(next(iter(starter_files(name).values())))
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def first(tmp_path, monkeypatch):
    """A project with one spec, already rendered."""
    monkeypatch.chdir(tmp_path)
    path = write_spec("first", "First")
    assert main(["render"]) == 0
    return path


def test_check_shows_a_diff_and_names_each_file_and_render_then_satisfies_it(first, capsys):
    assert main(["render", "--check"]) == 0
    Path("generated/first/examples/test_aclnn_first.cpp").unlink()
    edit(first, "    aicpu: [float64]\n", "")
    edit(first, "-1.0)", "-2.5)")
    before = contents("generated")
    capsys.readouterr()

    assert main(["render", "--check"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert contents("generated") == before
    assert any(line.startswith("+") and "-2.5" in line for line in lines)
    assert {
        f"--- {KERNEL}",
        f"changed: {KERNEL}",
        "missing: generated/first/examples/test_aclnn_first.cpp",
        "left over: generated/first/op_kernel_aicpu/first.json",
    } <= set(lines)

    assert main(["render"]) == main(["render", "--check"]) == 0
    assert not Path("generated/first/op_kernel_aicpu").exists()


def test_check_does_not_create_the_output_folder(first):
    assert main(["render", "--check", "--out", "absent"]) == 1
    assert not Path("absent").exists()


def test_the_errors_of_every_spec_come_in_one_run_and_nothing_is_written(first, capsys):
    before = contents("generated")
    edit(first, "-1.0)", "-2.5)")
    second, third = write_spec("second", "Second"), write_spec("third", "Third")
    edit(second, "summary:", "sumary:")
    edit(second, "maximum(", "maximun(")
    edit(third, "float32", "flaot32")
    assert main(["render"]) == 2
    headings = [line for line in capsys.readouterr().err.splitlines() if line.startswith("op_specs/")]
    assert [heading.split("'")[1] for heading in headings] == ["sumary", "maximun", "flaot32"]
    assert contents("generated") == before


@pytest.mark.parametrize("specs", [[], ["twin"]], ids=["together", "one after the other"])
def test_two_specs_with_one_name_are_refused(first, specs, capsys):
    before = contents("generated")
    write_spec("twin", "FIRST")
    assert main(["render", *specs]) == 2
    report = capsys.readouterr().err
    assert "op_specs/twin.yaml:3:7: two specs would render to the folder 'first'" in report
    assert "op_specs/first.yaml:3:7: note" in report
    assert contents("generated") == before


def test_a_renamed_operator_leaves_nothing_behind(first):
    edit(first, "name: First", "name: Renamed")
    assert main(["render"]) == 0
    assert sorted(path.name for path in Path("generated").iterdir()) == ["opgen_common", "renamed"]


def test_a_pool_of_processes_gives_the_same_files_and_errors(first, monkeypatch, capsys):
    second = write_spec("second", "Second")
    assert main(["render"]) == 0
    monkeypatch.setattr(batch, "_SPECS_PER_PROCESS", 1)
    monkeypatch.setattr(batch, "usable_cores", lambda: 2)
    assert main(["render", "--check"]) == 0
    edit(second, "summary:", "sumary:")
    assert main(["render"]) == 2
    assert "op_specs/second.yaml:4:1: unknown key 'sumary'" in capsys.readouterr().err
