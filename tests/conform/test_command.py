"""`opgen conform`. The tests that need a real toolkit find it through OPGEN_CANN."""

import os
import shutil
from pathlib import Path

import pytest

from opgen.cli import main
from opgen.conform.checking import Checker
from opgen.conform.toolkit import find_toolkit

CANN = os.environ.get("OPGEN_CANN", "")
needs_toolkit = pytest.mark.skipif(not CANN, reason="set OPGEN_CANN to the folder of an installed CANN toolkit")

SPEC = """\
spec: 1
name: Root
socs: [ascend910b, ascend950]
dtypes: {T: {aicore: [float16, float32], aicpu: [float64]}}
inputs: {x: T}
outputs: {y: T}
compute: y = sqrt(x)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "root.yaml").write_text(SPEC)
    assert main(["render", str(folder / "root.yaml"), "--out", str(folder / "generated")]) == 0
    return folder


@pytest.fixture
def empty_toolkit(tmp_path, monkeypatch):
    monkeypatch.setenv("OPGEN_CACHE", str(tmp_path / "cache"))
    landmark = tmp_path / "8.1.RC1/x86_64-linux/include/register/op_def_registry.h"
    landmark.parent.mkdir(parents=True)
    landmark.touch()
    return tmp_path


def conform(project, cann, *options):
    return main(["conform", str(project / "root.yaml"), "--cann", str(cann), *map(str, options)])


def test_a_folder_without_headers_is_exit_3(project, tmp_path, capsys):
    assert conform(project, tmp_path) == 3
    assert "no CANN headers" in capsys.readouterr().err


def test_our_own_headers_never_stand_in(project, empty_toolkit, capsys):
    assert conform(project, empty_toolkit) == 1
    output = capsys.readouterr().out
    assert "cpu_kernel.h: No such file" in output or "'cpu_kernel.h' file not found" in output
    assert "ascend950 not checked" in output
    assert "Not checked with op_build and the operator compiler: " in output
    assert "0 passed, 1 failed" in output


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--soc", "ascend950"], 3, "cannot be checked"),
        (["--soc", "Ascend310P3"], 2, "not among the socs of Root"),
        (["--source", "nowhere"], 2, "no sources of Root"),
        (["-j", "0"], 2, "at least 1"),
    ],
)
def test_what_cannot_be_checked_is_refused(project, empty_toolkit, capsys, options, status, message):
    assert conform(project, empty_toolkit, *options) == status
    assert message in capsys.readouterr().err


@needs_toolkit
def test_rendered_sources_pass(project, capsys):
    assert conform(project, CANN) == 0
    assert "ascend910b 2 signatures" in capsys.readouterr().out


@needs_toolkit
def test_a_fault_in_any_part_fails(project, tmp_path, capsys):
    folder = shutil.copytree(project / "generated", tmp_path / "mine") / "root"
    faults = {
        # The 910B has no integer logarithm. Only the second signature asks for one.
        "op_kernel/root.cpp": "using Bad = std::conditional_t<sizeof(DTYPE_X) == 4, int32_t, half>;\n"
        "__aicore__ inline void Use(AscendC::LocalTensor<Bad> t) { AscendC::Ln(t, t, 8); }",
        "op_host/root_tiling.cpp": "auto Cpp14() { return 1; }",
        "op_api/root.cpp": "int Use(aclOpExecutor* executor) { return executor->NoSuchMethod(); }",
        "op_kernel_aicpu/root_aicpu.cpp": "auto wrongSpelling = aicpu::DT_BF16;",
        "op_kernel_aicpu/root.json": ",",
        "examples/test_aclnn_root.cpp": "int tooFew = aclrtSetDevice();",
    }
    for name, fault in faults.items():
        (folder / name).write_text((folder / name).read_text() + fault + "\n")
    (folder / "op_host/root_def.cpp").unlink()
    assert conform(project, CANN, "--source", folder, "--soc", "ascend910b") == 1
    named = {line.strip() for line in capsys.readouterr().out.splitlines() if line.startswith("  root/")}
    expected = {f"root/{name}" for name in (*list(faults)[1:], "op_host/root_def.cpp")}
    assert named == expected | {"root/op_kernel/root.cpp (ascend910b T=float32)"}


@needs_toolkit
def test_the_toolkit_s_own_tools_find_what_the_headers_cannot(project, tmp_path, capsys):
    if absent := Checker(find_toolkit(Path(CANN))).absent_judges.get("op_build and the operator compiler"):
        pytest.skip(absent)
    folder = shutil.copytree(project / "generated", tmp_path / "mine") / "root"
    edits = {
        "op_kernel/root.cpp": ("kernel.Process();", "if (TILING_KEY_IS(3)) { kernel.Process(); }"),
        "op_host/root_def.cpp": ("ge::DT_FLOAT16", "ge::DT_INT16"),
    }
    for name, edit in edits.items():
        (folder / name).write_text((folder / name).read_text().replace(*edit))
    assert conform(project, CANN, "--source", folder, "--soc", "ascend910b") == 1
    output = capsys.readouterr().out
    assert "T=float16 gets no binary" in output
    assert "built for the tiling keys 3, but tiling chooses among 0" in output
