"""`conform` with op_build and the operator compiler, for which the few lines in stand_ins/ stand."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

from opgen import pipeline
from opgen.cli import main
from opgen.conform import checking
from opgen.conform.binaries import Intent, intent_of
from opgen.conform.build_tools import BuildTools
from opgen.conform.checking import Checker, Subject
from opgen.conform.toolkit import find_toolkit
from opgen.spec.finding import find_spec

ROOT = f"{platform.machine()}-linux"
SCRIPTS = "compiler/tikcpp/ascendc_kernel_cmake/fwk_modules/util"
OP_BUILD = "tools/opbuild/op_build"
READER = "python/site-packages/asc_op_compile_base/asc_op_compiler/kernel_info_infer.py"
STAND_INS = {path.stem: path.read_text() for path in (Path(__file__).parent / "stand_ins").glob("*.py")}
TOOLKIT = {
    f"{ROOT}/include/register/op_def_registry.h": "",
    f"{ROOT}/asc/include/kernel_operator.h": "",
    "tools/cpudebug/include/tikicpulib.h": "struct half {};\n",
    **{f"{ROOT}/lib64/lib{name}.so": "/* a linker script */\n" for name in ("exe_graph", "register", "tiling_api")},
    OP_BUILD: f"#!/usr/bin/env -S '{sys.executable}' -S\n{STAND_INS['op_build']}",
    f"{SCRIPTS}/ascendc_compile_kernel.py": STAND_INS["ascendc_compile_kernel"],
    f"{SCRIPTS}/parse_ini_to_json.py": "",
    "python/site-packages/asc_opc_tool/opc.py": STAND_INS["opc"],
    READER: STAND_INS["kernel_info_infer"],
}
SPEC = """\
spec: 1
name: Shift
socs: [ascend910b]
dtypes: {T: [float16, float32], B: [float16, float32]}
inputs: {x: T, bias: {dtype: B, optional: true}}
outputs: {y: T}
compute: y = x if bias is None else cast(cast(x, float32) + cast(bias, float32), T)
"""
TENSORS = "x=FLOAT16,FLOAT16,FLOAT,FLOAT bias?=FLOAT16,FLOAT,FLOAT16,FLOAT y=FLOAT16,FLOAT16,FLOAT,FLOAT"
DEFINITION = f"Shift shift ascend910b {TENSORS}"
KERNEL = "REGISTER_TILING_DEFAULT(opgen::Data); TILING_KEY_IS(0) TILING_KEY_IS(1) DTYPE_X"
PLAIN, MIX = "KERNEL_TYPE_AIV_ONLY", "KERNEL_TYPE_MIX_AIV_1_0"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def install(folder):
    write(folder, TOOLKIT)
    (folder / OP_BUILD).chmod(0o755)
    return folder


def sources(kernel=KERNEL, definitions=DEFINITION):
    """The header check defines ASCENDC_CPU_DEBUG, so the kernel's text is for the operator compiler alone."""
    return {
        "op_host/shift_def.cpp": f'const char* definitions = R"({definitions})";\n',
        "op_kernel/shift.cpp": f"#ifndef ASCENDC_CPU_DEBUG\n{kernel}\n#endif\n",
    }


@pytest.fixture(scope="module", autouse=True)
def own_cache_and_one_compiler(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPGEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(checking, "find_clang", lambda: None)
        yield


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(tmp_path_factory.mktemp("toolkit") / "my cann")


@pytest.fixture(scope="module")
def checker(installed):
    return Checker(find_toolkit(installed))


@pytest.fixture(scope="module")
def shift(write_spec):
    return pipeline.compile_spec(write_spec(SPEC)).operator


@pytest.fixture
def check(checker, shift, tmp_path):
    def run(files, kernel_type=PLAIN, checker=checker):
        folder = write(tmp_path / "my op", files)
        (report,) = checker.check([Subject(shift, folder, [], Intent((0, 1), kernel_type, "Data"))])
        return report

    return run


def complaints(report):
    return "\n".join(failure.output for failure in report.failures)


def test_signatures_may_share_a_binary_whose_kernel_does_not_tell_them_apart(check):
    report = check(sources())
    assert (report.failures, report.signatures, report.binaries) == ([], {"ascend910b": 4}, {"ascend910b": 2})


@pytest.mark.parametrize(
    ("kernel", "complaint"),
    [
        (
            f"{KERNEL} DTYPE_BIAS",
            "T=float32, B=float32 would run a binary that is built with DTYPE_BIAS=half, and needs float",
        ),
        (f"{KERNEL} SyncAll();", f"taken for {MIX}, from its text, as it names no type; it must be {PLAIN}"),
        (f"{KERNEL} KERNEL_TASK_TYPE_DEFAULT({MIX});", f"taken for {MIX}; it must be {PLAIN}"),
        (KERNEL.replace("IS(1)", "IS(kSecond)"), "built for the tiling keys 0, but tiling chooses among 0, 1"),
        (KERNEL.replace("::Data", "::Other"), "taken for 'opgen::Other'; it must be Data"),
        (f"{KERNEL}\n#ifdef __DAV_C220_CUBE__\nTILING_KEY_IS(7)\n#endif", "tiling keys 0, 1, 7"),
        (f"#define DT_FLOAT 1\n{KERNEL}\n#if ORIG_DTYPE_X == 1\nTILING_KEY_IS(2)\n#endif", "tiling keys 0, 1, 2"),
        ("#error only on a device", "only on a device"),
    ],
    ids=["optional", "SyncAll", "named type", "key", "struct", "on the cube", "in the second binary", "preprocessing"],
)
def test_a_kernel_that_would_be_built_otherwise_than_it_is_meant_fails(check, kernel, complaint):
    report = check(sources(kernel))
    assert [(each.file, each.label) for each in report.failures] == [("op_kernel/shift.cpp", "ascend910b")]
    assert complaint in complaints(report)


def test_a_named_type_counts_and_not_the_text(check):
    assert check(sources(f"{KERNEL} KERNEL_TASK_TYPE_DEFAULT({PLAIN}); SyncAll();")).failures == []
    assert check(sources(f"{KERNEL} KERNEL_TASK_TYPE_DEFAULT({MIX});"), MIX).failures == []


@pytest.mark.parametrize(
    ("definitions", "expected"),
    [
        (
            "Shift shift ascend910b x=FLOAT16,INT8 y=FLOAT16,INT8",
            ["T=float32, B=float16 gets no binary", "built for x=DT_INT8, y=DT_INT8, which is no AI Core signature"],
        ),
        (f"Shift shift ascend950 {TENSORS}", ["the op type gets no AI Core kernel"]),
        ("Shift shift ascend910b", ["Shift has no tensors"]),
        (f"{DEFINITION}\n{DEFINITION}", ["aic-ascend910b-ops-info.ini that cannot be read"]),
        (f"{DEFINITION}\nLambda shift ascend910b x=FLOAT", ["invalid syntax"]),
    ],
    ids=["other dtypes", "another SoC", "op_build refuses", "unreadable", "the adapter is broken"],
)
def test_an_opdef_that_does_not_give_the_signatures_their_binaries_fails(check, definitions, expected):
    said = complaints(check(sources(definitions=definitions)))
    assert [each for each in expected if each not in said] == []
    assert "Traceback" not in said


@pytest.mark.parametrize(("option", "fails"), [("JOIN_OP_DEF True", False), ("# JOIN_OP_DEF True", True)])
def test_op_build_is_called_as_a_package_calls_it(installed, shift, tmp_path, capsys, option, fails):
    files = sources(definitions=f"{DEFINITION}\nHelper helper none x=FLOAT") | {"op_api/shift.h": ""}
    write(tmp_path / "operators/shift", files)
    write(tmp_path, {"cmake/ascend.cmake": f"npu_op_code_gen(SRC ${{definitions}}\n    {option}\n)\n"})
    main(["conform", str(shift.path), "--cann", str(installed), "--source", str(tmp_path)])
    output = capsys.readouterr().out
    assert "op_build, the operator compiler" in output
    assert "ascend910b 4 signatures in 2 binaries" in output
    assert ("FileNotFoundError: no kernel for Helper" in output) == fails


def test_the_opdefs_are_linked_with_a_package_s_options(checker, shift, tmp_path):
    write(tmp_path, {"cmake/ascend.cmake": "npu_op_code_gen(JOIN_OP_DEF True LINK_OPTIONS -Wl,--no-such-option)"})
    (report,) = checker.check([Subject(shift, write(tmp_path / "operators/shift", sources()), [], None)])
    assert "--no-such-option" in complaints(report)


def test_a_packaged_operator_is_checked_under_its_prefix(installed, tmp_path, capsys):
    assert main(["package", "log", "--prefix", "Mine", "--out", str(tmp_path)]) == 0
    main(["conform", "log", "--cann", str(installed), "--source", str(tmp_path), "--soc", "ascend910b"])
    output = capsys.readouterr().out
    assert "mine_log/op_host/mine_log_def.cpp" in output  # the stand-in's headers are empty
    assert "not found in" not in output


def test_answers_are_remembered_until_a_source_or_a_tool_changes(check, tmp_path, monkeypatch):
    toolkit = install(tmp_path / "cann")
    files = sources(f'{KERNEL}\n#define MORE "more.h"\n#include MORE') | {"op_kernel/more.h": ""}
    checker = Checker(find_toolkit(toolkit))
    assert check(files, checker=checker).failures == []
    with monkeypatch.context() as patch:
        patch.delattr(BuildTools, "_run")
        assert check({}, checker=checker).binaries == {"ascend910b": 2}
    assert MIX in complaints(check({"op_kernel/more.h": "SyncAll();"}, checker=checker))
    write(toolkit, {READER: TOOLKIT[READER].replace('"SyncAll();" in text', "False")})
    assert check({}, checker=Checker(find_toolkit(toolkit))).failures == []
    assert list(toolkit.rglob("__pycache__")) == []


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (f"mv {ROOT} riscv128-linux", "programs are for Linux on riscv128"),
        (f"rm {OP_BUILD}", f"has no {OP_BUILD}"),
        (f"chmod -x {OP_BUILD}", "op_build does not start"),
        (f"echo import closed_library > {READER}", "does not load (ModuleNotFoundError"),
        (f"echo 'class KernelInfoInfer: pass' > {READER}", "does not load (AttributeError"),
    ],
    ids=["another processor", "no op_build", "no permission", "no library", "another version"],
)
def test_tools_that_cannot_run_are_left_out_with_the_reason(check, tmp_path, damage, reason):
    subprocess.run(damage, shell=True, cwd=install(tmp_path / "cann"), check=True)
    checker = Checker(find_toolkit(tmp_path / "cann"))
    assert reason in checker.absent_judges["op_build and the operator compiler"]
    report = check(sources("SyncAll();"), checker=checker)
    assert (report.failures, report.binaries) == ([], {})


@pytest.mark.parametrize(("name", "keys", "kernel_type"), [("log", [0], PLAIN), ("foreach_norm", [0], MIX)])
def test_the_intent_is_that_of_the_generator(name, keys, kernel_type):
    compiled = pipeline.compile_spec(find_spec(name))
    intent = intent_of(compiled.kernel, compiled.kernel.files())
    assert (list(intent.tiling_keys), intent.kernel_type) == (keys, kernel_type)
