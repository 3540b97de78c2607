"""Operators on groups of rows."""

import json

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import pipeline
from opgen.cli import main

HEAD = """\
spec: 1
name: ByGroup
dtypes: {T: [float16, float32]}
inputs:
  x: {dtype: T, shape: [M, N]}
  ends: {dtype: int64, shape: [G], ends: M}
  w: {dtype: float32, shape: [G, N]}
  bias: {dtype: T, shape: [N]}
outputs:
  y: {dtype: T, shape: [M, N]}
compute: |
  for g, lo, hi in groups(ends):
"""


def mx_quantised(x, ends, dtype):
    """The MX rule written out block by block, and which scales it writes."""
    emax, largest = (15, 57344) if dtype is ml_dtypes.float8_e5m2 else (8, 448)
    y = np.zeros(x.shape, dtype)
    scales = np.zeros((len(x) // 64 + len(ends), x.shape[1], 2), np.uint8)
    written = np.zeros(len(scales), bool)
    for group, (first, end) in enumerate(zip([0, *ends], ends, strict=False)):
        for block, row in enumerate(range(first, end, 32)):
            rows = slice(row, min(row + 32, end))
            values = x[rows].astype(np.float64)
            exponent = np.frexp(np.abs(values).max(0))[1] - 1 - emax
            y[rows] = np.clip(np.ldexp(values, -exponent), -largest, largest)
            at = first // 64 + group + block // 2
            scales[at, :, block % 2], written[at] = exponent + 127, True
    return y, scales, written


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fn])
def test_mx_quantisation_matches_byte_for_byte(dtype):
    random = np.random.default_rng(0)
    with opgen.load("grouped_dynamic_mx_quant") as op:
        for trial in range(24):
            ends = np.cumsum(random.choice([0, 1, 31, 32, 33, 64, 100], random.integers(1, 7)))
            shape = ends[-1], random.choice([1, 7, 128, 300])
            x = (random.standard_normal(shape) * 10 ** random.uniform(-2, 3, shape[1])).astype(
                [np.float16, ml_dtypes.bfloat16][trial % 2]
            )
            inputs = x, ends.astype([np.int32, np.int64][trial // 2 % 2])
            y, scales, written = mx_quantised(x, ends.tolist(), dtype)
            for found in op(*inputs, dst_type=dtype), op.golden(*inputs, dst_type=dtype):
                assert found[0].tobytes() == y.tobytes()
                assert found[1][written].tobytes() == scales[written].tobytes()


@pytest.mark.parametrize("name", ["grouped_dynamic_mx_quant", "grouped_block_quant"])
def test_a_thousand_one_tile_groups_load_the_cores_evenly(name, capsys):
    assert main(["explain", name, "--shape=x=32000,64", "--shape=group_index=1000", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    loads = [each["tiles"] for each in facts["core_split"] for _ in range(each["first_core"], each["last_core"] + 1)]
    assert (len(loads), sum(loads)) == (facts["available_cores"], 1000)
    assert max(loads) - min(loads) == 1


@pytest.mark.parametrize(
    "body",
    [
        "y[lo:hi] = x[lo:hi] * w[g] + bias",
        "b = blocks(x[lo:hi], 8)\n    y[lo:hi] = reshape(b - mean(b, axis=1, keepdims=True), (-1, N))[:hi - lo] * w[g]",
    ],
    ids=["per-group-weights", "block-mean"],
)
def test_another_formula_on_groups_passes_its_cases(body, write_spec, opgen_test):
    used = HEAD if "bias" in body else HEAD.replace("  bias: {dtype: T, shape: [N]}\n", "")
    report = opgen_test(write_spec(f"{used}    {body}\n"), "--case", "*/*")
    assert report["ok"], report["failures"]
    assert {case["engine"] for case in report["cases"]} == {"aicore", None}


@pytest.mark.parametrize(
    ("value", "strategy"),
    [
        ("reshape(b / max(b, axis=1, keepdims=True), (-1, N))[:hi - lo]", "blocks"),
        ("reshape(b / max(b, axis=2, keepdims=True), (-1, N))[:hi - lo]", "loop"),
        ("reshape(b / max(b, axis=0, keepdims=True), (-1, N))[:hi - lo]", "loop"),
        ("reshape(flip(b, 1), (-1, N))[:hi - lo]", "loop"),
        ("reshape(swapaxes(b, 0, 1), (-1, N))[:hi - lo]", "loop"),
        ("reshape(b, (-1, N))[:hi - lo] + g", "loop"),
        ("reshape(blocks(x[lo:hi], 4096) * 2, (-1, N))[:hi - lo]", "loop"),
    ],
)
def test_the_loop_strategy_runs_what_the_blocks_strategy_cannot(value, strategy, write_spec):
    spec = write_spec(f"{HEAD}    b = blocks(x[lo:hi], 8)\n    y[lo:hi] = {value} * w[g] + bias\n")
    assert {stage.strategy for stage in pipeline.compile_spec(spec).kernel.stages} == {strategy}


MIXED = """\
spec: 1
name: MixedByGroup
dtypes: {T: {aicore: [float32], aicpu: [float64]}}
inputs:
  x: {dtype: T, shape: [M, N]}
  sizes: {dtype: int64, shape: [G], counts: M}
  w: {dtype: T, shape: [K]}
outputs:
  y: {dtype: T, shape: [M, N]}
  first: {dtype: int64, shape: [G]}
  total: T
compute: |
  for g, lo, hi in groups(sizes):
    pairs = reshape(x[lo:hi], (-1, 2, N))
    y[lo:hi] = reshape(pairs - max(pairs) + g, (hi - lo, N))
    first[g] = argmax(x[lo:hi] * w)
  total = sum(first) + sum(x)
"""


@pytest.fixture(scope="module")
def mixed(write_spec):
    with opgen.load(write_spec(MIXED)) as op:
        yield op


@pytest.mark.parametrize("dtype", [np.float32, np.float64], ids=["aicore", "aicpu"])
@pytest.mark.parametrize(
    ("sizes", "ends"),
    [
        ([4, 0, 6], [4, 4, 10]),
        ([2, 3, 4], [2, 5, 9]),
        ([-5, 2, 2**63 - 1, 2**63 - 1, -(2**63)], [0, 2, 12, 12, 12]),
        ([], []),
    ],
    ids=["rows-left-over", "an-odd-group", "hostile", "no-groups"],
)
def test_rows_of_no_group_and_of_a_group_that_does_not_suit_are_zeros(mixed, dtype, sizes, ends):
    x = np.random.default_rng(0).permutation(12 * 5).reshape(12, 5).astype(dtype)
    y, first = np.zeros_like(x), np.zeros(len(ends), np.int64)
    for group, (lo, hi) in enumerate(zip([0, *ends], ends, strict=False)):
        first[group] = x[lo:hi].argmax() if hi > lo else 0
        if hi > lo and (hi - lo) % 2 == 0:
            y[lo:hi] = x[lo:hi] - x[lo:hi].max() + group
    for found, expected in zip(
        mixed(x, np.int64(sizes), np.ones(5, dtype)), (y, first, first.sum() + x.sum()), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


def test_columns_that_suit_no_group_are_refused(mixed):
    with pytest.raises(opgen.AclnnError, match="161002: in the loop over groups, shapes do not broadcast"):
        mixed(np.ones((4, 5), np.float32), np.int64([2, 2]), np.ones(3, np.float32))


def test_such_columns_are_refused_where_no_shape_states_them(write_spec):
    path = write_spec("""
        spec: 1
        name: BiasByGroup
        dtypes: {T: {aicpu: [float32]}}
        inputs: {x: {dtype: T, shape: [M, ...]}, bias: T, ends: {dtype: int64, shape: [G], ends: M}}
        outputs: {y: {dtype: T, shape: [M, ...]}}
        compute: |
          for g, lo, hi in groups(ends):
            y[lo:hi] = x[lo:hi] + bias[g]
    """)
    x, ends = np.ones((4, 5), np.float32), np.int64([2, 4])
    with opgen.load(path) as op:
        assert op(x, np.ones((2, 2, 5), np.float32), ends).tolist() == (x + 1).tolist()  # suits groups of two rows
        with pytest.raises(opgen.AclnnError, match="161002: in the loop over groups"):
            op(x, np.ones((2, 3), np.float32), ends)
