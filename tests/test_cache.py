"""The build cache: what it builds again, and what it deletes."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from opgen.cache.dependencies import files_read
from opgen.cache.entries import cached, digest, remove_unused

ROOT = Path(__file__).parents[1]
KEY = digest("key")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPGEN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def header(tmp_path):
    (tmp_path / "header.h").write_text("first")
    return tmp_path / "header.h"


def copying(source, runs):
    def produce(folder):
        runs.append(folder)
        shutil.copyfile(source, folder / "part.so")
        return [str(source)]

    return produce


def test_concurrent_builds_produce_once(header):
    runs = []

    def slowly(folder):
        time.sleep(0.05)
        return copying(header, runs)(folder)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: (cached("host", KEY, slowly) / "part.so").exists(), range(4)))
    assert len(runs) == 1


def test_a_killed_build_leaves_nothing_that_looks_finished(header):
    script = f"import os; from opgen.cache.entries import cached; cached('host', '{KEY}', lambda folder: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 9
    assert (cached("host", KEY, copying(header, [])) / "part.so").exists()


@pytest.mark.parametrize("name", ["part.so", "manifest.json"])
@pytest.mark.parametrize("left", [None, b"", b"fi", b"\0" * 5, b"[]"])
def test_a_damaged_entry_is_built_again(header, name, left):
    path = cached("host", KEY, copying(header, [])) / name
    path.unlink()
    if left is not None:
        time.sleep(0.02)  # the clock of a file system is coarse
        path.write_bytes(left)
    assert (cached("host", KEY, copying(header, [])) / "part.so").read_text() == "first"


def test_new_times_alone_rebuild_nothing(header, cache):
    runs = []
    cached("host", KEY, copying(header, runs))
    for path in (header, *cache.rglob("*")):
        os.utime(path, (1, 1))
    cached("host", KEY, copying(header, runs))
    assert len(runs) == 1


def test_an_entry_made_from_another_depends_on_what_that_read(header):
    def linked():
        def link(folder):
            return copying(cached("object", KEY, copying(header, [])) / "part.so", [])(folder)

        return (cached("runtime", KEY, link) / "part.so").read_text()

    assert linked() == "first"
    header.write_text("second")
    assert linked() == "second"


def test_an_edit_during_the_build_is_not_taken_as_built(header):
    def overtaken(folder):
        read = copying(header, [])(folder)
        time.sleep(0.02)
        header.write_text("second")
        return read

    cached("host", KEY, overtaken)
    assert (cached("host", KEY, copying(header, [])) / "part.so").read_text() == "second"


@pytest.mark.parametrize(("section", "kind"), [("sim", "kernel"), ("conform", "precompiled")])
def test_only_opgens_long_unused_entries_are_removed(cache, tmp_path, section, kind):
    old, recent = (cached(kind, digest(key), lambda folder: None) for key in ("old", "recent"))
    names = ["results/run.csv", "notes.txt", "mine/big.h.gch", "kernel-2024/a.cpp", f"run-{KEY}/a.cpp", "job.lock"]
    mine = [*(cache / section / name for name in names), tmp_path / "target/a.cpp"]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    (cache / section / f"{kind}-{KEY}").symlink_to(tmp_path / "target")
    for path in {*tmp_path.rglob("*")} - {recent}:
        os.utime(path, (0, 0), follow_symlinks=False)
    remove_unused(section)
    assert (old.exists(), recent.exists()) == (False, True)
    assert [path.read_text() for path in mine] == ["mine"] * len(mine)


def test_the_files_in_make_rules(tmp_path):
    (tmp_path / "a.d").write_text("a.o: a.cpp /my\\ ops/\\#1.h \\\n /cost$$.h\n")
    (tmp_path / "b.d").write_text("-: /usr/include/c.h a.cpp\n")
    assert files_read(tmp_path) == ["a.cpp", "/my ops/#1.h", "/cost$.h", "/usr/include/c.h"]


def test_a_compiled_template_that_was_cut_short_is_compiled_again(cache, tmp_path):
    script = "from opgen.emit.templating import _environment; _environment().get_template('body_copy.h.j2')"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
    (compiled,) = (cache / "templates").iterdir()
    whole = compiled.read_bytes()
    compiled.write_bytes(whole[:30])
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
    assert compiled.stat().st_size == len(whole)
