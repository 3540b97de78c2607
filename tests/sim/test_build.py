"""The compiler, what it builds again, and the life of a worker."""

import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.errors import MissingToolError, UsageError
from opgen.hardware.socs import find_chip
from opgen.sim import CompileError, Simulator, Tensor, build_operator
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


@pytest.mark.parametrize("include", ['"{outside}"', '"../../my common/step.h"', "STEP_HEADER"])
def test_an_edit_to_a_header_outside_the_folder_is_built(tmp_path, include):
    folder, outside = shutil.copytree(SCALE, tmp_path / "scale"), tmp_path / "my common/step.h"
    kernel = folder / "op_kernel/scale.cpp"
    opening = f'#define STEP_HEADER "../../my common/step.h"\n#include {include.format(outside=outside)}\n'
    kernel.write_text(opening + kernel.read_text().replace("Muls(", "STEP("))
    outside.parent.mkdir()
    for instruction, expected in (("Muls", 3), ("Adds", 4)):
        outside.write_text(f"#define STEP {instruction}\n")
        os.utime(outside, (0, 0))  # as an archive would leave it: the same size, and the same time
        assert triple(build_operator(folder, CHIP, VARIANTS[:1])) == expected


def test_a_library_that_was_cut_short_is_built_again(tmp_path):
    def build():  # of an entry that nothing else uses
        return build_edited("op_kernel/scale.cpp", "Muls(", f"/* {tmp_path} */ Muls(")

    (own,) = set(build().libraries) - set(build_operator(read_sources(SCALE), CHIP, VARIANTS).libraries)
    own.write_bytes(own.read_bytes()[:100])
    assert triple(build()) == 3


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
