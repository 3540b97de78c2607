"""Reductions over sliding windows, in folded tiles and in plain ones."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import opgen

SPEC = """
spec: 1
name: Filters
socs: [ascend910b]
inputs:
  x: {dtype: float16, shape: [N, H, W, C]}
  w: {dtype: float32, shape: [A, D, Kh, Kw]}
outputs: {y: float16, peak: int8}
attrs:
  border: {type: int}
  step: {type: int}
compute: |
  padded = pad(x, ((0, 0), (border, border), (border, border), (0, 0)), constant_values=-2)
  windows = sliding_window_view(padded, (Kh, Kw), axis=(1, 2))[:, ::step, ::step]
  terms = windows * w[:, None, None]
  peak = cast(max(terms, axis=(-2, -1)), int8)
  y = sum(terms, axis=(-2, -1)) + w[:, None, None, :, 0, 0]
"""


@pytest.fixture(scope="module")
def op(tmp_path_factory):
    path = tmp_path_factory.mktemp("spec") / "filters.yaml"
    path.write_text(SPEC)
    with opgen.load(path) as loaded:
        yield loaded


@pytest.mark.parametrize(
    ("image", "weights", "border", "step", "is_folded"),
    [
        ((200, 31, 45, 1), (200, 1, 3, 3), 1, 1, True),
        ((97, 20, 64, 1), (97, 1, 2, 5), 2, 1, True),
        ((3, 41, 43, 63), (1, 63, 3, 3), 1, 1, True),
        ((2, 50, 51, 64), (1, 64, 3, 2), 3, 2, True),
        ((5, 40, 40, 1), (1, 1, 40, 39), 0, 1, False),
        ((2, 4, 5, 3), (1, 3, 3, 3), 1, 2, False),
    ],
)
def test_each_window_gives_its_results(op, image, weights, border, step, is_folded):
    rng = np.random.default_rng(0)
    x, w = rng.integers(-3, 4, image).astype(np.float16), rng.integers(-2, 3, weights).astype(np.float32)
    padded = np.pad(x, [(0, 0), (border, border), (border, border), (0, 0)], constant_values=-2)
    terms = sliding_window_view(padded, weights[2:], axis=(1, 2))[:, ::step, ::step] * w[:, None, None]
    run = op.run(x, w, border=border, step=step)
    y = terms.sum((-2, -1)) + w[:, None, None, :, 0, 0]
    np.testing.assert_array_equal(run.outputs[0], y.astype(np.float16))
    np.testing.assert_array_equal(run.outputs[1], terms.max((-2, -1)))
    launch = run.launches[0]
    strategies = op._harness.kernel_paths.strategies_of(launch.tiling_key, launch.tiling_data)
    assert strategies
    assert any("each window at a time" in name for name in strategies) == is_folded
