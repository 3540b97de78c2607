"""Finding a toolkit, and the compiler's caches, on a made-up toolkit of a few lines."""

import shutil

import pytest

from opgen import pipeline
from opgen.conform.checking import Checker, Subject
from opgen.conform.compiler import Compiler, find_clang
from opgen.conform.toolkit import find_toolkit
from opgen.conform.units import Variant, host_units, kernel_units
from opgen.dtypes import DType
from opgen.errors import MissingToolError
from opgen.spec.finding import find_spec

HEADERS = {
    "x86_64-linux/include/register/op_def_registry.h": "#pragma once\nint Register();\n",
    "x86_64-linux/include/other.h": "#pragma once\nint Other();\n",
    "x86_64-linux/ascendc/include/basic_api/kernel_operator.h": "#pragma once\nvoid Ln(float*);\nvoid Ln(half*);\n",
    "tools/tikicpulib/lib/include/tikicpulib.h": "#pragma once\n#include <stdint.h>\nstruct half {};\n",
}
KERNEL = '#include "kernel_operator.h"\nextern "C" void op(DTYPE_X* x) { Ln(x); }\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPGEN_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def installed(tmp_path):
    return write(tmp_path / "my Ascend/ascend-toolkit/8.1.RC1", HEADERS)


def failures(installed, units_of):
    toolkit = find_toolkit(installed)
    compiler, units = Compiler(toolkit), units_of(toolkit)
    compiler.expect(units)
    return [failure for unit in units for failure in compiler.check(unit)]


def host_failures(installed, folder):
    return failures(installed, lambda toolkit: host_units(toolkit, folder))


def kernel_failures(installed, folder, dtypes):
    variants = [Variant(str(dtype), {"x": dtype}) for dtype in dtypes]
    return failures(installed, lambda toolkit: kernel_units(toolkit, folder, "op", (), "soc", variants))


def test_the_toolkit_is_found_from_any_folder_around_it(installed):
    (installed.parent / "latest").mkdir()  # as in a copy that has lost its links
    for folder in (installed / "x86_64-linux", installed, installed.parent / "latest", *list(installed.parents)[:3]):
        assert find_toolkit(folder).path == installed


def test_latest_wins_and_then_the_highest_version(installed):
    for version in ("8.0.0", "8.1.0", "8.1.RC2"):
        write(installed.parent / version, HEADERS)
    assert find_toolkit(installed.parent).path.name == "8.1.0"
    (installed.parent / "latest").symlink_to("8.0.0")
    assert find_toolkit(installed.parent).path.name == "8.0.0"


@pytest.mark.parametrize(("name", "message"), [(".", "no CANN headers"), ("nowhere", "no such folder")])
def test_a_folder_without_headers_is_something_missing(tmp_path, name, message):
    with pytest.raises(MissingToolError, match=message):
        find_toolkit(tmp_path / name)


def test_a_missing_compiler_is_named(installed, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(MissingToolError, match="no-such-compiler"):
        Compiler(find_toolkit(installed))


def test_a_pass_is_forgotten_when_an_own_header_or_the_toolkit_changes(installed, tmp_path):
    source = '#include "../op_kernel/data.h"\n#include "other.h"\nint value = Other() + kSize;\n'
    folder = write(tmp_path / "op", {"op_host/a.cpp": source, "op_kernel/data.h": "const int kSize = 1;\n"})
    assert host_failures(installed, folder) == []
    write(folder, {"op_kernel/data.h": "const int kLength = 1;\n"})
    assert "kSize" in host_failures(installed, folder)[0].output
    write(folder, {"op_kernel/data.h": "const int kSize = 1;\n"})
    write(installed, {"x86_64-linux/include/other.h": "int Renamed();\n"})
    assert "Other" in host_failures(installed, folder)[0].output


def test_a_precompiled_header_does_not_hide_a_missing_include(installed, tmp_path):
    sources = {f"op_host/{name}.cpp": f'#include "other.h"\nint {name} = Other();\n' for name in "abc"}
    folder = write(tmp_path / "op", sources | {"op_host/d.cpp": "int d = Other();\n"})
    assert [failure.file for failure in host_failures(installed, folder)] == ["op_host/d.cpp"]
    assert list((tmp_path / "cache").rglob("*.gch"))


def test_headers_from_the_environment_are_not_used(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("CPATH", str(write(tmp_path / "ours", {"only_ours.h": ""})))
    folder = write(tmp_path / "op", {"op_host/a.cpp": '#include "only_ours.h"\n'})
    assert "only_ours.h" in host_failures(installed, folder)[0].output


def test_op_host_must_be_cpp11_and_op_api_need_not(installed, tmp_path):
    source = "int F() { if constexpr (true) { return 1; } }\n"
    folder = write(tmp_path / "op", {"op_host/a.cpp": source, "op_api/a.cpp": source})
    assert [failure.file for failure in host_failures(installed, folder)] == ["op_host/a.cpp"]


@pytest.mark.parametrize(
    "files",
    [
        {"op_kernel/op.cpp": KERNEL},
        {"op_kernel/op.cpp": '#include "op.h"\n', "op_kernel/op.h": "#pragma once\n" + KERNEL},
    ],
    ids=["macro in the source", "macro in a header"],
)
def test_each_signature_of_a_kernel_is_checked(installed, tmp_path, files):
    folder = write(tmp_path / "op", files)
    assert kernel_failures(installed, folder, [DType.FLOAT16, DType.FLOAT32]) == []
    found = kernel_failures(installed, folder, [DType.FLOAT16, DType.INT8, DType.FLOAT32])
    assert [failure.label for failure in found] == ["soc int8"]


def test_a_soc_that_the_headers_cannot_check_has_a_reason(installed):
    assert Checker(find_toolkit(installed)).obstacle("ascend910b") is None
    assert "needs CANN 9" in Checker(find_toolkit(installed)).obstacle("ascend950")
    header = "x86_64-linux/asc/include/kernel_operator.h"
    write(installed, {header: "#if __NPU_ARCH__ == 3510\nint x = missing_intrinsic();\n#endif\n"})
    assert "missing_intrinsic" in Checker(find_toolkit(installed)).obstacle("ascend950")
    write(installed, {header: "int intrinsic();\n"})
    assert Checker(find_toolkit(installed)).obstacle("ascend950") is None


@pytest.mark.parametrize("include", ["<{outside}>", "HEADER"])
def test_a_pass_is_forgotten_when_any_other_file_that_was_read_changes(installed, tmp_path, include):
    source = f'#define HEADER "../../data.h"\n#include {include.format(outside=tmp_path / "data.h")}\nint a = kSize;\n'
    write(tmp_path, {"op/op_host/a.cpp": source, "data.h": "const int kSize = 1;\n"})
    assert host_failures(installed, tmp_path / "op") == []
    write(tmp_path, {"data.h": "const int kSpan = 1;\n"})
    assert "kSize" in host_failures(installed, tmp_path / "op")[0].output


def test_a_pass_is_remembered_and_a_damaged_precompiled_header_is_made_again(installed, tmp_path, monkeypatch):
    def sources(value):
        return {f"op_host/{name}.cpp": f'#include "other.h"\nint {name} = Other() + {value};\n' for name in "abc"}

    assert host_failures(installed, write(tmp_path / "op", sources(1))) == []
    (header,) = (tmp_path / "cache").rglob("*.gch")
    header.write_bytes(header.read_bytes()[:1000])
    assert host_failures(installed, write(tmp_path / "op", sources(2))) == []
    monkeypatch.delattr(Compiler, "_run")
    assert host_failures(installed, write(tmp_path / "elsewhere", sources(2))) == []


def test_a_graph_prototype_is_compiled_though_nothing_includes_it(installed, tmp_path):
    folder = write(tmp_path / "op", {"op_graph/op_proto.h": '#include "other.h"\nint a = Other();\n'})
    assert host_failures(installed, folder) == []
    write(folder, {"op_graph/op_proto.h": "float limit = inf;\n"})
    assert [failure.file for failure in host_failures(installed, folder)] == ["op_graph/op_proto.h"]


@pytest.mark.skipif(not (find_clang() and shutil.which("g++")), reason="needs both g++ and clang")
def test_kernels_are_checked_with_clang_too_if_it_takes_the_headers(installed, tmp_path, monkeypatch):
    def report(kernel):
        subject = Subject(operator, write(tmp_path / "log", {"op_kernel/log.cpp": kernel}), [], None)
        return next(Checker(find_toolkit(installed)).check([subject], "ascend910b"))

    monkeypatch.delenv("CXX", raising=False)
    operator = pipeline.compile_spec(find_spec("log")).operator
    narrowing = "int Narrow(long wide) { return int{wide}; }\n"  # g++ only warns
    assert ["narrow" in failure.output for failure in report(narrowing).failures] == [True]
    assert len(report("both refuse this").failures) == 1
    write(installed, {"tools/tikicpulib/lib/include/tikicpulib.h": "#ifdef __clang__\n#error not for clang\n#endif\n"})
    without = report(narrowing)
    assert without.failures == []
    assert "not for clang" in without.not_checked["ascend910b with clang"]
