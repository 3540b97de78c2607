"""`--source` on a folder that is written by hand in the manner of ops-math, with no aclnn function."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import opgen
from opgen.cli import main

FOLDER = Path(__file__).parent / "square_plus"
LENIENT = ("--auto-sync", "--padded-allocations")
SPEC = """\
spec: 1
name: SquarePlus
dtypes: {T: [float32, bfloat16]}
inputs: {x: T}
outputs: {y: T}
attrs: {offset: {type: float, default: 1.0}}
compute: y = x * x + offset
"""


def test_it_passes_as_it_would_on_a_device_and_warns_of_the_tail(write_spec, opgen_test):
    report = opgen_test(write_spec(SPEC), "--source", FOLDER, *LENIENT)
    assert report["ok"], report["failures"]
    assert report["passed"] > 30
    assert {case["name"].split("/")[0] for case in report["cases"]} == {"float32"}
    entry, *warnings = report["suites"][0]["notes"]
    assert "no aclnn function" in entry
    assert [warning.split(": ")[1:3] for warning in warnings] == [
        [f"{FOLDER}/op_kernel/square_plus.cpp:{line}", f"gm-padding on core {core}"]
        for line, core in ((28, 2), (37, 2))
    ]


@pytest.mark.parametrize(("option", "fault"), [(LENIENT[0], "gm-out-of-bounds"), (LENIENT[1], "missing-barrier")])
def test_each_option_forgives_only_its_own_fault(write_spec, opgen_test, option, fault):
    report = opgen_test(write_spec(SPEC), "--source", FOLDER, option, "--case", "float32/typical")
    assert fault in report["failures"]
    assert report["failures"].endswith(f"--source {FOLDER} {option} --case float32/typical")


def test_a_kernel_that_computes_something_else_fails(write_spec, opgen_test):
    report = opgen_test(write_spec(SPEC.replace("+ offset", "- offset")), "--source", FOLDER, *LENIENT, "-x")
    assert "elements are wrong" in report["failures"]


def test_arithmetic_in_float16_is_found(write_spec, opgen_test):
    report = opgen_test(write_spec(SPEC.replace("float32", "float16")), "--source", FOLDER, *LENIENT, "-x")
    assert "elements are wrong" in report["failures"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{x: T}", "{x: T, z: T}", "the OpDef has (self) -> (out), but the spec has (x, z) -> (y)"),
        ("float32, ", "", "none of the spec's dtypes"),
    ],
)
def test_a_spec_that_does_not_fit_the_folder_is_named(write_spec, capsys, old, new, message):
    assert main(["test", str(write_spec(SPEC.replace(old, new))), "--source", str(FOLDER)]) == 2
    assert message in capsys.readouterr().err


def test_load_is_strict(write_spec):
    with opgen.load(write_spec(SPEC), source=FOLDER) as op, pytest.raises(opgen.KernelFault, match="missing-barrier"):
        op(np.ones(64, np.float32))


def test_load_warns_of_names_that_cann_would_not_find(write_spec, tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "copy")
    kernel = (folder / "op_kernel/square_plus.cpp").rename(folder / "op_kernel/main.cpp")
    kernel.write_text(kernel.read_text().replace("void square_plus(", "void squared("))
    with pytest.warns(UserWarning, match="looks for square_plus") as caught:
        opgen.load(write_spec(SPEC), source=folder).close()
    function, file = (str(each.message) for each in caught)
    assert "named squared" in function
    assert "is in op_kernel/main.cpp" in file


def test_profile_holds_it_to_the_same_limit_as_ours(write_spec, capsys):
    def profile(*options):
        assert main(["profile", str(write_spec(SPEC)), "--shape", "x=8192,8192", "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    ours, theirs = profile(), profile("--source", str(FOLDER))
    assert theirs["limit_us"] == ours["limit_us"]
    assert theirs["estimated_us"] > 1.2 * ours["estimated_us"]  # its loads push its stores out of L2
