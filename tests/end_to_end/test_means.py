"""A mean that the formula goes on to cancel is exact on a constant row, wherever it runs."""

import json
import re

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import pipeline
from opgen.cli import main
from opgen.formula.graph import walk
from opgen.verify.golden import describe, plan_call
from opgen.verify.judge import judge

CONSTANTS = np.float32([30000.7, -0.1, 1e-30, 7e29, *np.random.default_rng(0).uniform(1, 2, 36)])


@pytest.fixture(scope="module")
def spec_for(write_spec):
    def write(compute, inputs, outputs, more=""):
        lines = ["spec: 1", "name: Subject", f"inputs: {inputs}", f"outputs: {outputs}", more]
        return write_spec("\n".join([*lines, f"compute: {json.dumps(compute)}"]))

    return write


@pytest.fixture(scope="module")
def centring(spec_for):
    types = "dtypes: {T: {aicore: [float32, float16, bfloat16], aicpu: [float64]}}\nattrs: {dim: {type: int}}"
    path = spec_for("y = x - mean(x, axis=dim, keepdims=True)", "{x: T}", "{y: float32}", types)
    return path, opgen.load(path)


def constant_rows(rows, length, dtype=np.float32):
    return np.repeat(np.resize(CONSTANTS, rows)[:, None], length, axis=1).astype(dtype)


def test_the_norms_give_zero():
    x = np.full((2, 768), 30000.7, np.float32)
    y, mean, _ = opgen.load("layer_norm")(x, normalized_shape=[768])
    assert not y.any() and (mean == x[:, :1]).all()
    ones, zeros = np.ones(6, np.float32), np.zeros(6, np.float32)
    assert not opgen.load("group_norm")(x.reshape(1, 6, 256), ones, zeros, num_groups=2).any()


@pytest.mark.parametrize(
    ("rows", "length", "dim", "words"),
    [
        (5000, 7, 1, "across rows"),
        (200, 768, 1, "along rows"),
        (48, 70001, 1, "streamed in each pass$"),
        (2, 300007, 1, "split across"),
        (40, 1003, 0, "across rows"),
    ],
)
def test_each_strategy(centring, capsys, rows, length, dim, words):
    path, op = centring
    x = np.ascontiguousarray(np.moveaxis(constant_rows(rows, length), 1, dim))
    call = ["--shape", f"x={x.shape[0]},{x.shape[1]}", "--attr", f"dim={dim}", "--json"]
    assert main(["explain", str(path), *call]) == 0
    assert re.search(words, json.loads(capsys.readouterr().out)["strategy"])
    assert not op(x, dim=dim).any()


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("length", [8191, 300007])
def test_narrow_floats_on_both_sides_of_the_length_that_adds_exactly(centring, dtype, length):
    x = np.repeat(np.array([[2047], [255], [-0.1]]).astype(dtype), length, axis=1)
    assert not centring[1](x, dim=1).any()


def test_the_ai_cpu(centring):
    run = centring[1].run(np.full((2, 1001), 30000.7), dim=1)
    assert run.engine == "aicpu" and not run.outputs[0].any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_special_values_are_as_in_numpy(centring, dtype):
    huge = np.finfo(dtype).max
    rows = [[np.inf, 1, 2], [-np.inf] * 3, [np.inf, -np.inf, 0], [1, np.nan, 1], [huge] * 3, [-huge, -huge, 0]]
    x = np.array(rows, dtype)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(centring[1](x, dim=1), x - x.mean(axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("quotient", "kind"),
    [
        ("sum(x, axis=-1, keepdims=True) / H", "mean"),
        ("sum(x * w, axis=-1, keepdims=True) / x.shape[-1]", "mean"),
        ("sum(x, axis=0) / len(x)", "mean"),
        ("sum(x) / x.size", "mean"),
        ("sum(x, axis=-1, keepdims=True) * (1.0 / H)", "mean"),
        ("(1 / R) * sum(x, axis=0)", "mean"),
        ("sum(x, axis=0) * R ** -1", "mean"),
        ("sum(x, axis=0) * (1 / cast(R, float32))", "mean"),
        ("sum(x, axis=0) / cast(R, int64)", "mean"),
        ("sum(reshape(x, (-1, 12)), axis=-1) / 12", "mean"),
        ("sum(reshape(x, (-1, 12)), axis=-1) * (1 / 12)", "mean"),
        ("sum(reshape(x, (100, H)), axis=0) * 0.01", "mean"),
        ("sum(reshape(x, (-1, H // 2)), axis=1) / (H // 2)", "mean"),
        ("sum(reshape(x, (R, H - 2)), axis=1) / (H - 2)", "sum"),  # which may be -1
        ("sum(reshape(x, (-1, 12)), axis=0) / -1", "sum"),
        ("sum(reshape(x, (-1, 12)), axis=0) * (1 / 12)", "sum"),
        ("sum(reshape(x, (-1, 12)), axis=1) * 0.0833", "sum"),
        ("sum(x, axis=0) * (1 / cast(R, float16))", "sum"),
        ("sum(x, axis=0) * (2 / R)", "sum"),
        ("sum(x, axis=0) * R", "sum"),
        ("sum(x, axis=0) / (1 / R)", "sum"),
        ("R / sum(x, axis=0)", "sum"),
        ("sum(x, axis=0) / H", "sum"),
        ("sum(x, axis=-1, keepdims=True) / (H - 1)", "sum"),
        ("sum(x * w, axis=0) / len(w)", "sum"),
    ],
)
def test_a_sum_over_its_own_length_is_a_mean(spec_for, quotient, kind):
    inputs = "{x: {dtype: float32, shape: [R, H]}, w: {dtype: float32, shape: [H]}}"
    operator = pipeline.compile_spec(spec_for(f"y = x * w - {quotient}", inputs, "{y: float32}")).operator
    (formula,) = operator.analysis.formulas.values()
    assert [value.value for value in walk(formula.outputs.values()) if value.op == "reduce"] == [kind]


@pytest.mark.parametrize(
    ("dim", "factor", "is_mean"),
    [("H", "1.0 / H", True), ("H", "1 / cast(H, float32)", True), ("41", "1 / 41", True), ("H", "scale", False)],
)
def test_a_sum_times_the_reciprocal_is_within_the_goldens_bounds(spec_for, dim, factor, is_mean):
    """Whole numbers add exactly, so the bounds are tight, and 41 * float32(1 / 41) is not 1."""
    compute = f"inv = {factor}\ny = x - sum(x, axis=-1, keepdims=True) * inv"
    inputs, attrs = (
        f"{{x: {{dtype: float32, shape: [M, {dim}]}}}}",
        f"attrs: {{scale: {{type: float, default: {1 / 41}}}}}",
    )
    op = opgen.load(spec_for(compute, inputs, "{y: float32}", attrs))
    x = np.concatenate([constant_rows(40, 41), np.ones((1, 41)), np.random.default_rng(0).integers(0, 99, (200, 41))])
    y = op(x := x.astype(np.float32))
    assert y[:41].any() != is_mean
    assert not judge(plan_call(op.spec, {"x": describe(x)}), {"x": x}, {"y": y}, None, ()).wrong


def test_other_ways_to_cancel_a_mean_in_the_members_of_a_list(spec_for):
    listed = "{{{}: {{dtype: float32, list: true}}}}".format
    op = opgen.load(spec_for("y = sum(x * x) / x.size + -mean(x) ** 2", listed("x"), listed("y")))
    assert not np.any(op([np.full(length, 30000.7, np.float32) for length in (7, 768, 100003)]))


def test_a_mean_over_a_list(spec_for):
    inputs = "{x: {dtype: float32, list: true, shape: [...]}, b: {dtype: float32, shape: [...]}}"
    op = opgen.load(spec_for("y = b - mean(stack(x), axis=0)", inputs, "{y: float32}"))
    b = np.random.default_rng(0).uniform(1, 30000, 100).astype(np.float32)
    assert not op([b] * 11, b).any()


def test_the_blocks_of_a_group(spec_for):
    path = spec_for(
        "for g, lo, hi in groups(ends):\n  b = blocks(x[lo:hi], 11)\n"
        "  y[lo:hi] = reshape(b - sum(b, axis=1, keepdims=True) / 11, (-1, N))[:hi - lo]",
        "{x: {dtype: float32, shape: [M, N]}, ends: {dtype: int32, shape: [G], ends: M}}",
        "{y: {dtype: float32, shape: [M, N]}}",
    )
    x = np.tile(np.random.default_rng(0).uniform(1, 30000, 100).astype(np.float32), (33, 1))
    assert not opgen.load(path)(x, np.int32([11, 33])).any()
