"""`render`, `package` and `new-op` change only what they can show that this project wrote."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from opgen.cli import main
from opgen.emit.ownership import PROJECT_RECORD


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("opgen.emit.ownership.cache_folder", lambda: tmp_path / "cache")


def write_spec(path, name, formula="x + 1"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(
        f"spec: 1\nname: {name}\ndtypes: {{T: {{aicpu: [float64]}}}}\ninputs: {{x: T}}\noutputs: {{y: T}}\n"
        f"compute: y = {formula}\n"
    )


def run(project, command):
    with chdir(project):
        return main(command.split())


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir() if path.name != "opgen_common")


def forget():
    """As on another machine, with a tree from a release that kept no records."""
    shutil.rmtree("cache")
    for record in Path().rglob(PROJECT_RECORD):
        record.unlink()


@pytest.fixture
def projects():
    for project, name in (("a", "Aa"), ("a", "Ab"), ("b", "Ba"), ("b", "Bb")):
        write_spec(f"{project}/op_specs/{name.lower()}.yaml", name)


@pytest.mark.parametrize("out", ["../ops", "../a/generated"])
def test_two_projects_share_a_folder_and_each_removes_only_its_own(projects, out):
    assert run("a", f"render --out {out}") == run("b", f"render --out {out}") == 0
    assert names(f"a/{out}") == ["aa", "ab", "ba", "bb"]
    assert run("a", f"render --out {out} --check") == run("b", f"render --out {out} --check") == 0
    Path("a/op_specs/ab.yaml").unlink()
    Path("b/op_specs/bb.yaml").unlink()
    assert run("b", f"render --out {out}") == 0
    assert names(f"a/{out}") == ["aa", "ab", "ba"]
    assert run("a", f"render --out {out}") == 0
    assert names(f"a/{out}") == ["aa", "ba"]


@pytest.mark.parametrize(("file", "records"), [("aa.yaml", True), ("other.yaml", True), ("other.yaml", False)])
def test_another_projects_operator_of_the_same_name_is_not_replaced(projects, capsys, file, records):
    assert run("a", "render --out ../ops") == 0
    if not records:
        forget()
    before = contents("ops")
    write_spec(f"b/op_specs/{file}", "Aa", "x + 2")
    assert run("b", "render --out ../ops") == 2
    assert "../ops/aa was rendered from" in capsys.readouterr().err
    assert contents("ops") == before


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_project_that_is_moved_or_cloned_has_the_same_files_and_still_knows_its_own(projects, relocate):
    assert run("a", "render") == run("a", "render --out ../ops") == 0
    before = contents("a")
    assert contents("ops") == contents("a/generated")
    relocate("a", "deeper/clone")
    shutil.rmtree("cache")
    assert run("deeper/clone", "render") == 0
    assert contents("deeper/clone") == before
    shutil.rmtree("cache")
    Path("deeper/clone/op_specs/ab.yaml").unlink()
    assert run("deeper/clone", "render") == 0
    assert names("deeper/clone/generated") == ["aa"]


def test_without_records_an_operator_is_updated_but_none_is_removed(projects, capsys):
    assert run("a", "render") == run("a", "render --out ../ops") == 0
    forget()
    assert run("b", "render --out ../ops") == 0
    Path("a/op_specs/ab.yaml").unlink()
    write_spec("a/op_specs/aa.yaml", "Aa", "x + 2")
    assert run("a", "render") == run("a", "render --out ../ops") == 0
    assert "kept generated/ab, from ab.yaml" in capsys.readouterr().out
    assert (names("a/generated"), names("ops")) == (["aa", "ab"], ["aa", "ab", "ba", "bb"])
    assert run("a", "render --out ../ops --check") == 0
    assert run("a", "render --check") == 1
    shutil.rmtree("a/generated/ab")
    assert run("a", "render --check") == 0


def test_a_suffix_in_capitals_is_a_spec_too(projects):
    assert run("b", "render") == 0
    Path("b/op_specs/bb.yaml").rename("b/op_specs/bb.YAML")
    assert run("b", "render") == run("b", "render bb --check") == 0
    assert "from bb.YAML" in Path("b/generated/bb/CMakeLists.txt").read_text()
    assert run("b", "new-op bb") == 2


@pytest.mark.parametrize("records", [True, False])
def test_a_package_does_not_replace_another_projects_unless_forced(projects, capsys, records):
    write_spec("a/op_specs/abs.yaml", "Abs")  # that the catalogue has this name too shows nothing
    assert run("a", "package --out ../pkg") == 0
    if not records:
        forget()
    before = contents("pkg")
    assert run("b", "package --out ../pkg") == 2
    assert capsys.readouterr().err.count("were packaged from") == 3
    assert contents("pkg") == before
    assert run("a", "package aa --out ../pkg") == run("b", "package --out ../pkg --force") == 0
    assert not list(Path("pkg").rglob("a[ab]*"))


def test_a_package_neither_writes_nor_removes_through_a_linked_folder(projects):
    assert run("a", "package --out ../pkg") == 0
    folder = next(Path("pkg").rglob("ab_def.cpp")).parent
    folder.rename("mine")
    folder.symlink_to(Path("mine").absolute())
    before = contents("mine")
    write_spec("a/op_specs/ab.yaml", "Ab", "x + 2")
    Path("a/op_specs/ab.yaml").rename("a/op_specs/renamed.yaml")
    assert run("a", "package --out ../pkg --force") == 2
    run("a", "package aa --out ../pkg")
    assert contents("mine") == before


@pytest.mark.parametrize(("name", "command"), [(".opgen.schema.json", "new-op Ac"), (PROJECT_RECORD, "render")])
def test_the_target_of_a_link_beside_the_specs_is_left_alone(projects, name, command):
    Path("mine.json").write_text("{}")
    Path("a/op_specs", name).symlink_to("../../mine.json")
    assert run("a", command) == 0
    assert Path("a/op_specs", name).is_symlink()
    assert Path("mine.json").read_text() == "{}"


def test_only_opgens_own_schema_is_brought_up_to_date(projects):
    schema = Path("a/op_specs/.opgen.schema.json")
    assert run("a", "new-op Ac") == 0
    current = schema.read_text()
    for name, found, expected in (("Ad", current.replace("distinct", "older"), current), ("Ae", "mine", "mine")):
        schema.write_text(found)
        assert run("a", f"new-op {name}") == 0
        assert schema.read_text() == expected
