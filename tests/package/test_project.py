"""The CMake project and its run.sh, on the simulator."""

import shutil
import subprocess
from pathlib import Path

import pytest

from opgen.cache import cache_folder
from opgen.cli import main
from opgen.resources import CATALOGUE

pytestmark = pytest.mark.xdist_group("project")  # one build serves all
ALL_REDUCE = Path(__file__).parents[1] / "end_to_end/cases/quant_all_reduce.csv"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "my operators"
    assert main(["package", "sqrt", "crc32", "quant_all_reduce", "--vendor", "acme", "--out", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def run_sh(project, build_environment, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")

    def run(*arguments, **variables):
        environment = build_environment | {"OPGEN_CACHE": str(cache_folder()), "HOME": str(home)} | variables
        command = [project / "run.sh", *map(str, arguments)]
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    return run


@pytest.fixture(scope="module")
def built(run_sh):
    finished = run_sh("-v", "ascend950pr_9599", "-b", "Release", "-c", "ON", "-r", "OFF")
    assert finished.returncode == 0, finished.stdout
    return finished.stdout


def test_it_builds_without_a_warning_and_its_examples_run(project, built, build_environment):
    assert "warning" not in built.lower()
    assert (project / "out/vendors/acme/op_api/include/aclnn_acme_sqrt.h").is_file()
    (build,) = (project / "build").iterdir()
    finished = subprocess.run(["ctest"], cwd=build, env=build_environment, capture_output=True, text=True)
    assert (finished.returncode, finished.stdout.count(" Passed ")) == (0, 3), finished.stdout


def test_run_sh_checks_a_line_for_each_operator(run_sh, built):
    finished = run_sh("--soc-version", "Ascend950", "--cmake-rebuild", "off", "--target-line", 3)
    assert (finished.returncode, finished.stdout.count("OK: 1 passed")) == (0, 3), finished.stdout


@pytest.mark.parametrize("flag", ["-f", "--profing-type", "--profiling-type"])
def test_run_sh_runs_and_profiles_several_ranks(run_sh, built, flag):
    finished = run_sh("-v", "ascend950", "-c", "OFF", "-o", "quant_all_reduce", "-t", ALL_REDUCE, "-n", 3, flag, "ON")
    assert finished.returncode == 0, finished.stdout
    assert all(text in finished.stdout for text in ("OK: 1 passed", "by the cost model", "one of 4 ranks"))


def test_the_generated_cases_pass_through_the_built_library(project, built, opgen_test):
    report = opgen_test("sqrt", "crc32", "--device", "npu", "--package", project)
    assert report["ok"], report["failures"]
    assert report["passed"] > 100
    reasons = {reason for suite in report["suites"] for reason in suite["skip_reasons"]}
    assert {reason for reason in reasons if not reason.startswith("found no call")} == {"only the simulator can run it"}


def test_a_package_from_before_prefixes_has_no_record(project, built, opgen_test, write_spec, tmp_path, capsys):
    libraries = shutil.copytree(project / "out/vendors/acme/op_api/lib", tmp_path / "lib")
    (libraries / "aclnn_names.json").unlink()
    spec = write_spec((project / "specs/sqrt/sqrt.yaml").read_text().replace("name: Sqrt", "name: AcmeSqrt"))
    row = ("--cases", project / "cases/sqrt.csv", "--line", 2)
    assert opgen_test(spec, *row, "--device", "npu", "--package", libraries)["passed"] == 1
    assert main(["test", "sqrt", "--device", "npu", "--package", str(libraries)]) == 2
    assert "lacks Sqrt's function aclnnSqrt" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "inputs: {x: float32}\nattrs: {gain: {type: float, default: 1}}\ncompute: y = x * gain",
            "built for (const aclTensor* x, aclTensor* y), but the spec gives (const aclTensor* x, double gain, ",
        ),
        ("inputs: {x: float32}\naclnn: {args: [y, x]}\ncompute: y = x", "the spec gives (aclTensor* y, const"),
    ],
)
def test_a_package_is_not_called_with_other_functions_than_it_has(project, built, write_spec, capsys, text, message):
    spec = write_spec(f"spec: 1\nname: Sqrt\nsocs: [ascend950]\noutputs: {{y: float32}}\n{text}\n")
    absent = spec.with_name("absent.yaml")
    absent.write_text(spec.read_text().replace("Sqrt", "Log"))
    assert main(["test", str(spec), str(absent), "--device", "npu", "--package", str(project)]) == 2
    printed = capsys.readouterr()
    assert [printed.err.count(each) for each in (message, "lacks Log's function aclnnLog", str(project))] == [1] * 3
    assert not printed.out


def test_run_sh_removes_only_what_it_installed_and_keeps_to_the_parallel_level(
    project, run_sh, built, build_environment, tmp_path
):
    out = project / "out"
    stale, changed, mine = out / "vendors/old/lib/stale.so", out / "vendors/changed.h", out / "vendors/mine.h"
    stale.parent.mkdir(parents=True)
    for path in (stale, changed, mine, elsewhere := tmp_path / "elsewhere.h"):
        path.touch()
    (manifest,) = project.glob("build/*/install_manifest_operators.txt")
    installed = manifest.read_text().splitlines()
    manifest.write_text("\n".join(map(str, [*installed, changed, elsewhere, stale])))
    while changed.stat().st_ctime_ns <= manifest.stat().st_mtime_ns:
        changed.write_text("mine")
    cmake = shutil.which("cmake", path=build_environment["PATH"])
    (tmp_path / "cmake").write_text(f'#!/bin/sh\necho "cmake $*"\n[ "$1" != --install ] || exec "{cmake}" "$@"')
    (tmp_path / "cmake").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{build_environment['PATH']}", "CMAKE_BUILD_PARALLEL_LEVEL": "37"}
    finished = run_sh("-v", "ascend950pr_9599", "-r", "OFF", **variables)
    assert (finished.returncode, "--parallel 37\n" in finished.stdout) == (0, True), finished.stdout
    assert not (out / "vendors/old").exists()
    assert all(Path(path).is_file() for path in (*installed, changed, mine, elsewhere))


def test_a_package_that_differs_from_its_spec_fails(project, built, opgen_test, write_spec):
    other = write_spec((project / "specs/sqrt/sqrt.yaml").read_text().replace("sqrt(x)", "sqrt(x + 1)"))
    assert opgen_test(other, "--device", "npu", "--package", project, "--case", "float32/typical")["failed"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-v", "Ascend999"], 2, "cannot be built for 'Ascend999'"),
        (["-c", "maybe"], 2, "-c takes ON or OFF"),
        (["-n", "two"], 2, "takes a number"),
        (["--bogus"], 2, "--bogus"),
        (["-v", "ascend910b", "-o", "quant_all_reduce"], 2, "choose from: sqrt crc32"),
        (["-i", "/no/such/toolkit"], 2, "is not a folder"),
    ],
)
def test_run_sh_refuses_what_it_cannot_do(run_sh, arguments, status, message):
    finished = run_sh(*arguments)
    assert (finished.returncode, message in finished.stdout) == (status, True), finished.stdout


def test_run_sh_finds_the_toolkit_by_flag_then_variable_then_home(run_sh, tmp_path):
    flag, variable, usual = (tmp_path / name for name in ("flag", "variable", "Ascend/cann"))
    for folder in (flag, variable, usual):
        folder.mkdir(parents=True)
        (folder / "set_env.sh").write_text(f"echo sourced {folder.name} $UNSET_VARIABLE")
    idle, home = ("-c", "OFF", "-r", "OFF"), {"HOME": str(tmp_path), "RUNTIME_ENVIRONMENT": ""}
    assert "sourced flag" in run_sh(*idle, "-i", flag, ASCEND_HOME_PATH=str(variable), **home).stdout
    assert "sourced variable" in run_sh(*idle, ASCEND_HOME_PATH=str(variable), **home).stdout
    assert "sourced cann" in run_sh(*idle, **home).stdout


def test_run_sh_hands_a_device_run_to_msprof(run_sh, tmp_path, build_environment):
    (tmp_path / "msprof").write_text('#!/bin/sh\necho "msprof $*"')
    (tmp_path / "msprof").chmod(0o755)
    path = f"{tmp_path}:{build_environment['PATH']}"
    finished = run_sh("-e", "ascend", "-i", tmp_path, "-c", "OFF", "-r", "OFF", "-f", "ON", "-o", "sqrt", PATH=path)
    assert "/out/profiles/sqrt opgen test " in finished.stdout


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_run_sh_passes_shellcheck(project):
    finished = subprocess.run(["shellcheck", project / "run.sh"], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout


def test_packaging_again_keeps_the_users_files_and_removes_its_own(tmp_path, capsys):
    out = ["--out", str(tmp_path)]
    assert main(["package", "log", "abs", *out]) == 0
    (tmp_path / "cases/log.csv").write_text("mine")
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["package", "log", *out]) == 0
    assert [(tmp_path / name).read_text() for name in ("cases/log.csv", "notes.txt")] == ["mine", "mine"]
    assert not list(tmp_path.glob("operators/*abs"))
    (tmp_path / "run.sh").write_text("mine")
    assert main(["package", "log", "abs", *out]) == 2
    assert "run.sh has been edited" in capsys.readouterr().err
    assert not list(tmp_path.glob("operators/*abs"))


def test_a_body_from_outside_the_specs_folder_comes_along(tmp_path, opgen_test):
    (tmp_path / "specs").mkdir()
    (tmp_path / "specs/crc32.yaml").write_text((CATALOGUE / "crc32.yaml").read_text().replace(" crc32_", " ../crc32_"))
    for name in ("crc32_aicpu.h", "crc32_golden.py"):
        shutil.copy(CATALOGUE / name, tmp_path)
    assert main(["package", str(tmp_path / "specs"), "--out", str(out := tmp_path / "out")]) == 0
    assert opgen_test(out / "specs/crc32/crc32.yaml", "--cases", out / "cases/crc32.csv", "--line", 2)["passed"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["log", "--torch", "--namespace", "aten"], "already uses the name"),
        (["log", "--vendor", "a b"], "expected letters"),
        (["log", "--layout", "ops-math", "--torch"], "not for --layout ops-math"),
        (["quant_all_reduce", "--layout", "ops-math"], "does not link HCCL"),
    ],
)
def test_bad_options_write_nothing(arguments, message, tmp_path, capsys):
    assert main(["package", *arguments, "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
