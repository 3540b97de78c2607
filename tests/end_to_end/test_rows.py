"""The rows strategy on users' own formulas: its variants, its views, and the stages that it shares a launch with."""

import json
import re

import numpy as np
import pytest

import opgen
from opgen import pipeline
from opgen.cli import main
from opgen.errors import AclnnError, SpecError


@pytest.fixture
def spec_for(write_spec):
    def write(compute, inputs="{x: T}", outputs="{y: T}", dtypes="[float16, float32]", more=""):
        lines = ["spec: 1", "name: Subject", f"dtypes: {{T: {dtypes}}}", f"inputs: {inputs}", f"outputs: {outputs}"]
        return write_spec("\n".join([*lines, f"compute: {json.dumps(compute)}", more]))

    return write


@pytest.mark.parametrize(
    ("shape", "dim", "words"),
    [
        ("1000000,7", -1, "across rows, [0-9]{3,} rows in a tile$"),
        ("4096,4096", -1, "along rows, (one row|. rows) in a tile(, . chunks in a row, resident in UB)?$"),
        ("96,300000", -1, "along rows.*streamed in each pass$"),
        ("64,100000", 0, "across rows"),
        ("3,5000000", -1, "each row split across [0-9]+ cores"),
    ],
)
def test_explain_shows_the_strategy(capsys, shape, dim, words):
    assert main(["explain", "softmax", "--shape", f"x={shape}", "--attr", f"dim={dim}", "--json"]) == 0
    assert re.search(words, json.loads(capsys.readouterr().out)["strategy"])


@pytest.mark.parametrize(
    "spec",
    [
        {"compute": "y = transpose(x) * 2", "dtypes": "[float32, int8]"},
        {"compute": "y = x[1:, ::3] - x[:-1, ::3]"},
        {
            "compute": "a, b, c = split(x, 3, axis=-1)\ny = concatenate((c, a + b, a), axis=-1)",
            "dtypes": "[float16, int8]",
        },
        {
            "compute": "y = reshape(stack((x, -x), axis=-1), (*x.shape[:-1], 2 * x.shape[-1]))",
            "inputs": "{x: {dtype: T, shape: [..., H]}}",
        },
        {"compute": "y = x - sum(x, axis=0)", "inputs": "{x: {dtype: T, shape: [R, H]}}"},
        {
            "compute": "y = sum(x * w, axis=-1) if w is not None else max(x, axis=0)",
            "inputs": "{x: {dtype: T, shape: [R, H]}, w: {dtype: T, shape: [H], optional: true}}",
        },
        {
            "compute": "y = x * s / max(abs(x))",
            "inputs": "{x: T, s: {dtype: T, scalar: true}}",
            "more": "aclnn: {inplace: true}",
        },
        {"compute": "y = sum(x, axis=-1) * b", "inputs": "{x: {dtype: T, shape: [R, H]}, b: {dtype: T, shape: [R]}}"},
        {"compute": "y = sum(max(x[::-1], axis=0, keepdims=True), axis=-1)", "dtypes": "{aicpu: [float16, int64]}"},
    ],
    ids=lambda spec: spec["compute"].splitlines()[-1],
)
def test_a_formula_passes_its_generated_cases(spec_for, opgen_test, spec):
    report = opgen_test(spec_for(**spec), "--case", "*/*")
    assert report["ok"], report["failures"]
    assert sum(case["elements"] for case in report["cases"]) > 1000


def test_the_310p_is_told_its_limit(spec_for):
    with pytest.raises(SpecError, match=r":7:\d+: .*same-shape elementwise"):
        pipeline.compile_spec(spec_for("y = sum(x)", more="socs: [ascend310p]"))


def test_a_result_may_meet_other_rows_than_its_own(spec_for):
    x = np.arange(25, dtype=np.float32).reshape(5, 5)
    with opgen.load(spec_for("y = x - sum(x, axis=1)", dtypes="[float32]")) as operator:
        np.testing.assert_array_equal(operator(x), x - x.sum(axis=1))


def test_an_empty_axis_needs_no_maximum_where_no_output_depends_on_one():
    empty = np.ones((3, 0), np.float32)
    assert opgen.load("softmax")(empty).shape == opgen.load("log_softmax")(empty).shape == (3, 0)
    assert opgen.load("log_sum_exp")(empty, axes=[1]).tolist() == [-np.inf] * 3
    assert opgen.load("cosine_similarity")(empty, empty).tolist() == [0] * 3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_formula_says_what_stands_in_for_a_missing_extreme(spec_for, dtype):
    lines = [
        "top = max(x, axis=-1, keepdims=True)",
        "y = x - top + argmin(x, axis=-1, keepdims=True) if T == float64 else x - top",
        "z = top * 2 if bare else where(isinf(top), 5.0, top) + minimum(min(x, axis=-1, keepdims=True), 2.0)",
    ]
    types, attrs = "{aicore: [float32], aicpu: [float64]}", "attrs: {bare: {type: bool}}"
    with opgen.load(spec_for("\n".join(lines), outputs="{y: T, z: T}", dtypes=types, more=attrs)) as operator:
        empty = np.ones((3, 0), dtype)
        for run in (operator, operator.golden):
            y, z = run(empty, bare=False)
            assert y.shape == (3, 0) and z.tolist() == [[7]] * 3
            with pytest.raises((AclnnError, ValueError), match="empty axis"):
                run(empty, bare=True)


def test_empty_axes_and_bad_axes():
    empty = np.ones((2, 0), np.float32)
    for name, identity in {"reduce_sum": 0, "reduce_prod": 1, "reduce_mean": np.nan}.items():
        with opgen.load(name) as operator:
            np.testing.assert_array_equal(operator(empty, axes=(1,)), [identity] * 2)
    with opgen.load("reduce_max") as operator:
        for axes, reason in {(1,): "empty axis", (2,): "out of range", (0, -2): "repeated"}.items():
            with pytest.raises(AclnnError, match=f"161002.*{reason}"):
                operator(empty, axes=axes)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_argmax_takes_the_first_of_equals_and_of_nans(dtype):
    x = np.zeros((3, 200001), dtype)
    x[0, [70000, 199999]] = 5
    x[1, [9, 123456, 123457]] = np.inf, np.nan, np.nan
    with opgen.load("arg_max") as operator:
        assert operator(x).tolist() == [70000, 123456, 0]
        assert operator(x.T.copy(), dim=0).tolist() == [70000, 123456, 0]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("opgen_lines.h", "FillLastBlock(src, lines);", ""),
        ("opgen_lines.h", "count % 2 != 0", "false"),
        ("opgen_rows_finish.h", "SyncAll();", ""),
        ("opgen_rows.h", "FirstTile(split, core + 1)", "firstItem_ + split.tilesPerCore"),
        ("log_softmax.h", "Reduce<Reduction::MAX>", "Reduce<Reduction::MIN>"),
    ],
)
def test_the_generated_cases_catch_a_broken_strategy(tmp_path, opgen_test, path, old, new):
    assert main(["render", "log_softmax", "--out", str(tmp_path)]) == 0
    broken = next(tmp_path.glob(f"*/op_kernel/{path}"))
    assert old in broken.read_text()
    broken.write_text(broken.read_text().replace(old, new))
    report = opgen_test("log_softmax", "--source", tmp_path / "log_softmax", "--exit-first", "--case", "float32/*")
    assert not report["ok"]
    assert report["cases"][0]["name"] != "build", report["failures"]
