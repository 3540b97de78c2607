"""The compiler, the cache and the life of a worker."""

import os
import select
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.errors import MissingToolError, UsageError
from opgen.hardware.socs import find_chip
from opgen.sim import CompileError, Simulator, Tensor, build_operator
from opgen.sim.cache import cached, remove_unused
from opgen.sim.compiler import read_sources

SCALE = Path(__file__).parent / "scale"
CHIP = find_chip("ascend910b")
VARIANTS = [{"x": dtype, "y": dtype} for dtype in (DType.FLOAT32, DType.FLOAT16)]


def build_edited(path, old, new):
    sources = read_sources(SCALE)
    assert old in sources[path]
    return build_operator(sources | {path: sources[path].replace(old, new)}, CHIP, VARIANTS)


def triple(built, dtype="float32"):
    y = np.zeros(1, dtype)
    with Simulator(built) as simulator:
        simulator.call("aclnnScale", [Tensor(np.ones(1, dtype)), 3.0, "", Tensor(y, "out")]).check()
    return y[0]


def test_an_edit_rebuilds_only_its_part_and_shows_its_warning():
    original = build_operator(read_sources(SCALE), CHIP, VARIANTS)
    edited = build_edited("op_kernel/scale.cpp", "Muls(", "int spare; Adds(")
    assert len(set(edited.libraries) - set(original.libraries)) == 1
    assert "op_kernel/scale.cpp:" in edited.warnings
    assert "unused variable" in edited.warnings
    assert (triple(original), triple(edited)) == (3, 4)


def test_a_header_may_read_the_dtype_macros():
    built = build_edited("op_kernel/scale_tiling_data.h", "4096;", "4096;\n#ifdef DTYPE_X\nusing T = DTYPE_X;\n#endif")
    assert (triple(built), triple(built, "float16")) == (3, 3)


def test_a_compile_error_names_the_line():
    with pytest.raises(CompileError, match=r"op_host/scale_def.cpp:\d+.*AddConfgi"):
        build_edited("op_host/scale_def.cpp", "AddConfig", "AddConfgi")


def test_an_undefined_function_is_named():
    built = build_edited("op_api/aclnn_scale.cpp", "aclnnEcho() {}", "aclnnEcho() { void Missing(); Missing(); }")
    with pytest.raises(CompileError, match=r"undefined symbol.*Missing"):
        triple(built)


def test_no_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(MissingToolError, match=r"Install g\+\+"):
        build_operator(SCALE, CHIP)


def test_a_folder_that_holds_no_operator(tmp_path):
    with pytest.raises(UsageError, match="op_host"):
        build_operator(tmp_path, CHIP)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPGEN_CACHE", str(tmp_path))


def test_concurrent_builds_produce_once(empty_cache):
    runs = []

    def produce(folder):
        runs.append(folder)
        time.sleep(0.05)
        (folder / "result").touch()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: (cached("entry", "key", produce) / "result").exists(), range(4)))
    assert len(runs) == 1


def test_a_killed_build_leaves_nothing_that_looks_finished(empty_cache):
    script = "import os; from opgen.sim.cache import cached; cached('entry', 'key', lambda folder: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", script], cwd=SCALE.parents[2]).returncode == 9
    assert (cached("entry", "key", lambda folder: (folder / "result").touch()) / "result").exists()


def test_only_long_unused_entries_are_removed(empty_cache):
    old, recent = (cached("entry", key, lambda folder: None) for key in ("old", "recent"))
    os.utime(old, (0, 0))
    remove_unused()
    assert (old.exists(), recent.exists()) == (False, True)


def test_a_busy_worker_dies_with_its_parent():
    script = f"""
import numpy as np, pathlib
from opgen.hardware.socs import find_chip
from opgen.sim import *
simulator = Simulator(build_operator(pathlib.Path({str(SCALE)!r}), find_chip("ascend910b")))
print(simulator._running_worker()._process.pid, flush=True)
x = Tensor(np.ones(1, "float32"), "inout")
simulator.call("aclnnScale", [x, 2.0, "kernel hangs", x], timeout=60)
"""
    with (
        subprocess.Popen([sys.executable, "-c", script], cwd=SCALE.parents[2], stdout=subprocess.PIPE) as parent,
        open(os.pidfd_open(int(parent.stdout.readline()))) as worker,
    ):
        time.sleep(0.1)
        parent.kill()
        assert select.select([worker], [], [], 20)[0] == [worker]
