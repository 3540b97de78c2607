"""The project's `ascend` branch, configured against a stand-in for the toolkit."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from opgen.cli import main
from opgen.sim.compiler import find_compiler

pytestmark = pytest.mark.xdist_group("ascend_build")  # one build folder serves all
STAND_INS = Path(__file__).with_name("toolkit")
BUILT_IN = "opp/built-in"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ascend")
    assert main(["package", "pack", "crc32", "block_mean", "--vendor", "acme", "--torch", "--out", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def toolkit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toolkit")
    shutil.copytree(STAND_INS, folder / "lib64/cmake")
    (folder / "lib64/libopapi_math.so").write_bytes(b"\0aclnnBlockMeanV2GetWorkspaceSize\0")
    return folder


def configure(project, toolkit):
    command = ["cmake", "-S", project, "-B", project / "build", "-G", "Unix Makefiles"]
    command += ["-DRUNTIME_ENVIRONMENT=ascend", "-DBUILD_TORCH=OFF"]
    environment = os.environ | {"ASCEND_HOME_PATH": str(toolkit), "ASCEND_OPP_PATH": ""}
    finished = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    finished.stdout = " ".join(finished.stdout.split())  # CMake wraps its messages
    return finished


def test_kernels_are_built_for_the_ai_core_types_alone_and_none_is_left_from_before(project, toolkit):
    (kernels := project / "build/ascendc_kernels").mkdir(parents=True)
    (kernels / "Pack.o").touch()
    finished = configure(project, toolkit)
    assert finished.returncode == 0, finished.stdout
    assert sorted(path.name for path in kernels.iterdir()) == ["AcmePack.o", "BlockMean.o"]
    assert "describes no operators" in finished.stdout


def test_our_headers_are_installed_in_place_of_those_that_cann_generates(project, toolkit):
    assert configure(project, toolkit).returncode == 0
    assert not list(project.glob("build/autogen/aclnn_*.h"))
    prototypes = (project / "build/autogen/op_proto.h").read_text()
    assert sorted(re.findall(r"REG_OP\((\w+)\)", prototypes)) == ["AcmePack", "BlockMean", "Crc32"]


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        (f"{BUILT_IN}/op_impl/ai_core/tbe/config/ascend910b/nn.json", '{"A":{"b":[1]},"BlockMean":{}}', "BlockMean"),
        (f"{BUILT_IN}/op_impl/aicpu/config/math.json", '{\n  "AcmePackBundler": {\n  }\n}', "AcmePackBundler"),
        (f"{BUILT_IN}/op_graph/inc/ops_proto_nn.h", "REG_OP(Crc32)\n    .INPUT(x, T);", "Crc32"),
        (f"{BUILT_IN}/op_impl/ai_core/tbe/kernel/config/ascend910b/ops_nn/block_mean.json", "{}", "block_mean"),
        (f"{platform.machine()}-linux/include/aclnnop/a.h", "int aclnnAcmeStackGetWorkspaceSize(", "aclnnAcmeStack"),
        ("lib64/libopapi_nn.so", "\0\1aclnnBlockMeanGetWorkspaceSize\0", "aclnnBlockMean"),
    ],
)
def test_a_name_that_only_the_toolkit_has_stops_the_build(project, toolkit, file, text, name, tmp_path):
    newer = shutil.copytree(toolkit, tmp_path / "newer")
    (newer / file).parent.mkdir(parents=True, exist_ok=True)
    (newer / file).write_text(text)
    finished = configure(project, newer)
    assert finished.returncode != 0
    assert f"under these names: {name}, in {newer / file} Run" in finished.stdout


def test_replace_builtin_lets_it_go_on(toolkit, tmp_path):
    assert main(["package", "abs", "--replace-builtin", "--out", str(tmp_path / "project")]) == 0
    newer = shutil.copytree(toolkit, tmp_path / "newer")
    (newer / "lib64/libopapi_nn.so").write_text("aclnnAbsGetWorkspaceSize")
    finished = configure(tmp_path / "project", newer)
    assert (finished.returncode, "aclnnAbs, in" in finished.stdout) == (0, True), finished.stdout


def test_the_library_leads_cann_to_its_ai_cpu_kernels_after_a_default_install(project, toolkit, tmp_path):
    assert configure(project, toolkit).returncode == 0
    assert "aicpu/search_path.cpp" in (project / "build/CMakeFiles/cust_opapi.dir/build.make").read_text()
    library = tmp_path / "libcust_opapi.so"
    flags = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run([*find_compiler().command, *flags, project / "aicpu/search_path.cpp", "-o", library], check=True)

    def seen(**variables):
        environment = {"LD_PRELOAD": str(library), "ASCEND_OPP_PATH": str(tmp_path), **variables}
        command = [shutil.which("printenv"), "ASCEND_CUSTOM_OPP_PATH"]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.strip()

    assert seen() == ""
    installed = tmp_path / "vendors/acme"
    shutil.copytree(project / "aicpu/ascend910b", installed / "op_impl/cpu/config")
    assert seen() == seen(ASCEND_CUSTOM_OPP_PATH=str(installed)) == str(installed)
    assert seen(ASCEND_CUSTOM_OPP_PATH="/mine") == f"/mine:{installed}"


def test_the_binding_keeps_to_a_streams_core_limit_when_it_tiles_and_when_it_launches(project, tmp_path):
    source = project / "torch_extension/device_ascend.cpp"
    text = source.read_text() + source.with_name("device.h").read_text()
    for header in re.findall(r'#include [<"](\w+/[\w/.]+)', text):
        (tmp_path / header).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / header).write_text(f'#include "{STAND_INS / "torch_npu.h"}"\n')
    (tmp_path / "main.cpp").write_text(f"""
        #include "{source}"
        int main() {{
            int streams[2], limited = 0;
            for (int& stream : streams) {{
                currentStream = &stream;
                const auto entered = opgen_torch::Enter({{}});
                limited += limitedBy == &stream;
                opgen_torch::Submit("", [&](void*) {{ return limited += limitedBy == &stream; }});
            }}
            return limited;
        }}""")
    flags = ["-std=c++20", "-pthread", "-DSTREAMS_HAVE_CORE_LIMITS", "-I."]
    subprocess.run([*find_compiler().command, *flags, "main.cpp"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 4
