"""`--source` on a project in msopgen's layout, inside a tree whose other folders it takes files from."""

import shutil
from pathlib import Path

import pytest

from opgen.cli import main

TREE = Path(__file__).parent / "tree"
SPEC = TREE / "polynomial.yaml"


def options(tree=TREE):
    return ["--source", str(tree / "project"), f"-I{TREE / 'common'}", "-DTILE_ELEMENTS=128"]


@pytest.fixture
def edited(tmp_path):
    def edit(path, old, new):
        tree = shutil.copytree(TREE, tmp_path / "tree")
        assert old in (tree / path).read_text()
        (tree / path).write_text((tree / path).read_text().replace(old, new))
        return tree

    return edit


def test_each_tiling_key_gets_its_struct(opgen_test):
    report = opgen_test(SPEC, *options(), "--case", "*-cubic", "--case", "*-constant")
    assert (report["failures"], report["passed"]) == ("", 2)


def test_a_shared_folder_cannot_replace_the_simulators_headers(opgen_test, tmp_path):
    (tmp_path / "kernel_operator.h").write_text("#error this is for the device\n")
    assert opgen_test(SPEC, *options(), f"-I{tmp_path}", "--case", "*-constant")["passed"] == 1


def test_a_refusal_shows_the_log_and_how_to_repeat_it(opgen_test):
    failures = opgen_test(SPEC, *options(), "--case", "*-too-long")["failures"]
    assert "Invalid size; coefficients; 9; at most 8" in failures
    assert " ".join(options()) in failures


def test_dry_runs_are_skipped_if_tiling_reads_values(opgen_test, write_spec):
    spec = write_spec("""\
        spec: 1
        name: Polynomial
        inputs: {x: float32, coefficients: {dtype: float32, shape: [1]}}
        outputs: {y: float32}
        compute: y = 0 * x + coefficients
        """)
    (case,) = opgen_test(spec, *options(), "--case", "*/sizes")["cases"]
    assert (case["status"], "reads the values" in case["message"]) == ("skipped", True)


@pytest.mark.parametrize(("result", "failure"), [("x[::-1]", ""), ("x", "are wrong")])
def test_a_golden_takes_and_returns_lists(opgen_test, write_spec, result, failure):
    spec = write_spec("""\
        spec: 1
        name: Reverse
        inputs: {x: {dtype: float32, list: true, shape: [N]}}
        outputs: {y: {dtype: float32, list: true, shape: [N]}}
        body: {golden: "golden.py:reverse"}
        tests: {cases: [{shapes: {x: [[5], [5]]}}]}
        """)
    spec.with_name("golden.py").write_text(f"def reverse(x):\n    return {result}\n")
    report = opgen_test(spec, "--source", TREE.parents[1] / "sim/lists", "--entry", "kernel", "--case", "*/spec-1")
    assert report["passed"] == (0 if failure else 1)
    assert failure in report["failures"]


def test_a_fault_in_a_shared_header_names_that_file(opgen_test, edited):
    tree = edited("tiles/op_kernel/each_tile.h", "source[at]", "source[at + 8]")
    failures = opgen_test(SPEC, *options(tree), "--case", "*-constant")["failures"]
    assert f"{tree}/tiles/op_kernel/each_tile.h:26: gm-out-of-bounds" in failures


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("op_kernel/horner.cpp", "Adds(", "Polygamma(", "Not declared: Polygamma."),
        ("op_kernel/horner.cpp", "../tiles/", "../nowhere/", "Missing header: ../nowhere/each_tile.h."),
        ("op_host/polynomial.cpp", '"horner"', '"estrin"', "opFile.value is estrin, but no __global__ entry's file"),
        ("op_host/polynomial.cpp", '#include "shares.h"', "int ShareOf(int, int);", "symbol: ShareOf(int, int)."),
        ("op_host/polynomial_tiling.h", "(CoreSplitOp,", "(Split,", "Add REGISTER_TILING_DATA_CLASS(CoreSplitOp, "),
        ("op_host/polynomial_tiling.h", "(Polynomial,", "(Polynomal,", "for Polynomial, only for Polynomal"),
        ("op_host/polynomial.cpp", "data.SaveToBuffer(", "(void)std::make_pair(", "tiling data was never written"),
        ("op_host/polynomial.cpp", "SetDataSize(data.GetDataSize())", "GetData()", "tiling data has 0 bytes"),
    ],
)
def test_what_is_missing_is_named(opgen_test, edited, path, old, new, message):
    tree = edited(f"project/{path}", old, new)
    assert message in opgen_test(SPEC, *options(tree), "--case", "*-constant")["failures"]


def test_a_null_attr_is_traced_to_its_line(opgen_test, edited):
    tree = edited("project/op_host/polynomial.cpp", "cores(3)", "cores(*context->GetAttrs()->GetInt(0))")
    failures = opgen_test(SPEC, *options(tree), "--case", "*-constant")["failures"]
    assert "the tiling of Polynomial touched memory that is not its own, through a null pointer." in failures
    assert "op_host/polynomial.cpp:13 for attr 0" in failures


def test_a_kernel_that_cann_would_not_find_runs_but_fails(opgen_test, edited):
    tree = edited("project/op_kernel/horner.cpp", " polynomial", " Polynomial")
    report = opgen_test(SPEC, *options(tree), "--case", "*-constant")
    assert (report["ok"], report["passed"]) == (False, 1)
    assert "is named Polynomial, but CANN's compiler looks for polynomial" in report["failures"]


def test_the_name_of_the_spec_chooses_the_operator(opgen_test, edited, capsys):
    spec = edited("polynomial.yaml", "name: Polynomial", "name: Product") / "polynomial.yaml"
    assert "Missing header: tiling/matrix/matmul_tiling.h." in opgen_test(spec, *options())["failures"]
    spec.write_text(spec.read_text().replace("Product", "Quotient"))
    assert main(["test", str(spec), *options()]) == 2
    assert "defines Blank, Polynomial, Product. The spec's name must be one of them" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*options(), "-Inowhere"], "-I nowhere: there is no such folder"),
        ([*options(), "-D=1"], "write NAME or NAME=VALUE"),
        (["-I", str(TREE)], "name one with --source"),
        ([], "polynomial.yaml:8:1: 'body' needs a file under 'aicore' or 'aicpu'"),
    ],
)
def test_bad_options_are_refused(capsys, words, message):
    assert main(["test", str(SPEC), *words]) == 2
    assert message in capsys.readouterr().err
