"""Defects that operators with indices, scans and windows have shipped. The sanitizer faults on any stray access."""

from functools import cache

import numpy as np
import pytest

import opgen
from opgen.resources import CATALOGUE

# What the catalogue lacks, in one operator so that it is compiled once.
OTHERS = """
    spec: 1
    name: Others
    inputs:
      mask: {dtype: bool, shape: [N]}
      updates: {dtype: float32, shape: [U]}
    outputs:
      counts: int64
      scattered: float32
      falling: float32
      pool_grad: {dtype: float32, shape: [N]}
    compute: |
      counts = cumsum(mask, axis=0)
      scattered = where(mask, updates[counts - 1], -1)
      falling = flip(cumsum(broadcast_to(updates[0], (32,)), axis=0), 0)
      windows = sliding_window_view(arange(N + 1), 3)[::2]
      add.at(pool_grad, windows, 1 / sum(windows < N, axis=1, keepdims=True))
"""


@cache
def load(name):
    return opgen.load(CATALOGUE / f"{name}.yaml")


@pytest.fixture(scope="module")
def others(write_spec):
    with opgen.load(write_spec(OTHERS)) as operator:
        outputs = operator(np.array([1, 0, 1, 1], bool), np.array([2.5], np.float32))
        return dict(zip(operator.spec.outputs, outputs, strict=True))


@pytest.mark.parametrize("coordinates", [[[4], [-5], [2**40]], [[0, 3], [4, 0], [-(2**63), 0]]])
def test_scatter_with_no_valid_index_changes_nothing(coordinates):
    var, indices = np.zeros((4, 3, 20), np.float32), np.array(coordinates)
    updates = np.ones((len(indices), *var.shape[indices.shape[1] :]), np.float32)
    assert not load("scatter_nd_update")(var, indices, updates).any()


def test_masked_scatter_does_not_read_past_its_updates(others):
    assert others["scattered"].tolist() == [2.5, -1, 0, 0]


def test_cumsum_of_bools_counts(others):
    assert others["counts"].tolist() == [1, 1, 2, 3]


def test_flipped_cumsum_of_a_broadcast_scalar_falls(others):
    assert others["falling"].tolist() == [2.5 * count for count in range(32, 0, -1)]


def test_cummin_points_at_each_new_nan():
    values, indices = load("cummin")(np.full(3, np.nan, np.float32))
    assert np.isnan(values).all() and indices.tolist() == [0, 1, 2]


def test_an_overhanging_window_is_divided_by_what_it_holds(others):
    x = np.array([[[[1, 2, 3, 4]]]], np.float32)
    assert load("avg_pool")(x, kernel_size=[1, 3], stride=[1, 2], ceil_mode=True).ravel().tolist() == [2, 3.5]
    np.testing.assert_allclose(others["pool_grad"], [1 / 3, 1 / 3, 5 / 6, 1 / 2], 1e-6)


def test_no_window_lies_wholly_in_the_padding():
    x = np.arange(5, dtype=np.float32).reshape(1, 1, 1, 5)
    y = load("max_pool")(x, kernel_size=[1, 3], stride=[1, 3], pads=[0, 0, 1, 1], ceil_mode=True)
    assert y.ravel().tolist() == [1, 4]
