"""int64 index arithmetic runs in int32 where that gives the same result, and only there."""

import numpy as np
import pytest

import opgen
from opgen import pipeline

HEAD = """
spec: 1
name: Narrowed
socs: [ascend910b]
inputs:
  x: {dtype: int64, shape: [N]}
outputs: {y: %s}
attrs:
  k: {type: int}
compute: |
  i = arange(N)
  %s
"""
FAR = np.iinfo(np.int64)


def spec_of(tmp_path, line, dtype="float32"):
    path = tmp_path / "narrowed.yaml"
    path.write_text(HEAD % (dtype, line))
    return path


@pytest.mark.parametrize(
    ("line", "plans"),
    [
        ("y = where((x == i) | (x < 0) | (i < k), 1.0, 0.0)", 1),
        ("y = cast(i - i[::-1], float32) + cast(clip(x, -5, 5) // 2, float32)", 1),
        ("y = cast(cast(x * k + i, int32), float32)", 1),
        ("y = cast((i * k + 1) // N, float32)", 2),
    ],
)
def test_the_first_plan_has_no_arithmetic_on_wide_lanes(tmp_path, line, plans):
    kernel = pipeline.compile_spec(spec_of(tmp_path, line)).kernel
    assert len(kernel.plans) == plans
    programs = (program for stage in kernel.plans[0].stages for program in stage.all_programs)
    assert not [each.node for program in programs for each in program.instructions() if each.node.dtype.size == 8]


def test_values_beyond_32_bits_keep_their_results(tmp_path):
    line = "y = (i * k + 1) // N + (x == i) + 2 * (x < 0) + 4 * (i < k) + 8 * clip(x, -5, k) + cast(x * k + i, int16)"
    x = np.array([0, 2**32 + 1, 2, -(2**32) + 3, 2**31, -(2**31) - 1, FAR.min, FAR.max, 2**31 - 1, -1] * 30)
    i = np.arange(len(x))
    with opgen.load(spec_of(tmp_path, line, "int64")) as op:
        for k, key in ((3, 0), (-70_000, 0), (2**31 // 299, 1), (2**32 + 5, 1), (-(2**40), 1)):
            run = op.run(x, k=k)
            clipped = np.minimum(np.maximum(x, -5), k)
            expected = (i * k + 1) // len(x) + (x == i) + 2 * (x < 0) + 4 * (i < k) + 8 * clipped
            np.testing.assert_array_equal(run.outputs[0], expected + (x * k + i).astype(np.int16))
            assert run.launches[0].tiling_key == key
