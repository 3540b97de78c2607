import errno
import json
import shutil
import signal
from pathlib import Path

import pytest

from opgen.emit.checking import differences, operators_in
from opgen.emit.header import add_headers, read_header
from opgen.emit.writing import write_operators
from opgen.errors import UsageError

CORE = {"CMakeLists.txt": "project()\n", "README.md": "# Op\n", "op_kernel/op.cpp": "int version = 1;\n"}
CPU = {"op_kernel_aicpu/op_aicpu.cpp": "int cpu;\n", "op_kernel_aicpu/op.json": "{}\n"}
EDITED = {name: text + "\n" for name, text in (CORE | CPU).items()}


def operators(**folders):
    return {folder: add_headers(files, f"{folder}.yaml", folder) for folder, files in folders.items()}


def contents(out):
    """Everything in a folder, with None for each folder."""
    return {str(path.relative_to(out)): path.read_text() if path.is_file() else None for path in out.rglob("*")}


def fresh(tmp_path_factory, rendered):
    out = tmp_path_factory.mktemp("fresh")
    write_operators(out, rendered)
    return contents(out)


@pytest.fixture
def out(tmp_path):
    write_operators(tmp_path, operators(one=CORE | CPU, two=CORE))
    return tmp_path


def test_only_changed_files_are_touched(out):
    def identities():
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in out.rglob("*.*")}

    before = identities()
    write_operators(out, operators(one=CORE | CPU | {"op_kernel_aicpu/op.json": "[]"}, two=CORE))
    assert [path.name for path, identity in identities().items() if identity != before[path]] == ["op.json"]
    assert json.loads((out / "one/op_kernel_aicpu/op.json").read_text()) == []


def test_stale_files_go_with_their_folder(out, tmp_path_factory):
    write_operators(out, operators(one=CORE))
    assert contents(out) == fresh(tmp_path_factory, operators(one=CORE, two=CORE))


def test_an_operator_without_a_spec_goes_only_when_it_is_obsolete(out, tmp_path_factory):
    assert write_operators(out, operators(two=CORE)) == []
    write_operators(out, operators(two=CORE), obsolete=["one"])
    assert contents(out) == fresh(tmp_path_factory, operators(two=CORE))


def test_other_files_stay_even_if_they_are_copies_of_generated_ones(out):
    shutil.copytree(out / "one", out / "one_tuned")
    shutil.copy(out / "one/op_kernel/op.cpp", out / "one/op_kernel/op_backup.cpp")
    for name in ("notes.txt", "one/op_kernel/mine.cpp", "one/op_kernel_aicpu/mine.json"):
        (out / name).write_text("mine")
    (out / "link").symlink_to(out / "one_tuned")
    before = contents(out)
    write_operators(out, operators(two=CORE), obsolete=operators_in(out))
    assert before.keys() - contents(out).keys() == {f"one/{name}" for name in CORE | CPU}


@pytest.mark.parametrize(
    "name", ["three/README.md", "three/op_kernel_aicpu/op.json", "three/op_kernel", "three/README.md/inside", "three"]
)
def test_nothing_is_written_if_someone_elses_file_is_in_the_way(out, name):
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_text("mine")
    before = contents(out)
    with pytest.raises(UsageError, match=r"three\S* is in the way"):
        write_operators(out, operators(one=EDITED, three=CORE | CPU), obsolete=["two"])
    assert contents(out) == before


def test_a_generated_file_is_still_known_after_an_editor_has_saved_it(out):
    before = contents(out)
    path = out / "one/op_kernel/op.cpp"
    path.write_text(path.read_text() + "// edit\n", encoding="utf-8-sig", newline="\r\n")
    write_operators(out, operators(one=CORE | CPU))
    assert contents(out) == before


def test_a_full_disk_changes_nothing(out, monkeypatch):
    write_bytes = Path.write_bytes

    def fill_up(path, content):
        if path.name == "op.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        write_bytes(path, content)

    before = contents(out)
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OSError, match="No space"):
        write_operators(out, operators(one=EDITED), obsolete=["two"])
    assert contents(out) == before


def test_an_interrupt_waits_until_the_operators_are_whole(out, tmp_path_factory, monkeypatch):
    rendered = operators(one=EDITED, three=CORE)
    expected = fresh(tmp_path_factory, rendered)
    move = shutil.move
    monkeypatch.setattr(shutil, "move", lambda *paths: (move(*paths), signal.raise_signal(signal.SIGINT)))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        with pytest.raises(KeyboardInterrupt):
            write_operators(out, rendered, obsolete=["two"])
    finally:
        signal.signal(signal.SIGINT, handler)
    assert contents(out) == expected


def test_differences_name_each_kind_and_write_nothing(out):
    (out / "two/README.md").unlink()
    before = contents(out)
    found = differences(out, operators(one=CORE | {"op_kernel/op.cpp": "int version = 2;\n"}, two=CORE))
    assert [(change.kind, change.path.name) for change in found] == [
        ("changed", "op.cpp"),
        ("left over", "op.json"),
        ("left over", "op_aicpu.cpp"),
        ("missing", "README.md"),
    ]
    assert found[0].diff().endswith("-int version = 1;\n+int version = 2;\n")
    assert contents(out) == before


@pytest.mark.parametrize("spec", ["log.yaml", "对数 v2.yaml", "a-->b*/\n%41\\.yaml"])
def test_a_header_holds_any_file_name_as_text(spec):
    for name, text in add_headers(CORE, spec, "op").items():
        header = read_header(text)
        assert (header.spec, header.path) == (spec, f"op/{name}")
        assert text.split("\n", 3)[3] == CORE[name]
        assert text.count("-->") == (2 if name == "README.md" else 0)


@pytest.mark.parametrize("link", ["one", "one/op_kernel", "one/op_kernel/op.cpp", ".opgen-staging"])
def test_nothing_is_written_or_removed_through_a_link(out, tmp_path_factory, link):
    target = tmp_path_factory.mktemp("elsewhere") / "target"
    (out / ".opgen-staging").mkdir()
    shutil.move(out / link, target)
    (out / link).symlink_to(target)
    before = contents(target.parent)
    with pytest.raises(UsageError, match=f"{link} is in the way"):
        write_operators(out, operators(one={name: EDITED[name] for name in CORE}))
    assert contents(target.parent) == before


def test_a_copy_of_an_operator_is_not_replaced_by_a_new_one_of_its_name(out):
    shutil.copytree(out / "two", out / "tuned")
    before = contents(out)
    with pytest.raises(UsageError, match="is a copy of another generated file"):
        write_operators(out, operators(tuned=CORE))
    assert contents(out) == before
