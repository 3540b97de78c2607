"""Trigonometry branches on each tile's angles, so every schedule must show it all of its elements and no other lanes.

The simulator faults if a lane that nothing wrote decides the branch.
"""

import json

import numpy as np
import pytest

import opgen
from benchmarks import maths_sweep as sweep

FAR = 1e10


@pytest.fixture
def load(write_spec):
    def write(inputs, outputs, compute):
        text = f"spec: 1\nname: Subject\ninputs: {inputs}\noutputs: {outputs}\ncompute: {json.dumps(compute)}"
        return opgen.load(write_spec(text))

    return write


def angles(*shape):
    """Ordinary ones, and then with a single large one in each of a few places."""
    ordinary = np.random.default_rng(0).uniform(-9, 9, shape).astype(np.float32)
    yield ordinary
    for place in (0, ordinary.size // 2, ordinary.size - 1):
        x = ordinary.copy()
        x.flat[place] = FAR
        yield x


def assert_sine(actual, x):
    assert sweep.ulp_errors(actual, np.sin(x.astype(np.float64))).max(initial=0) <= 4


@pytest.mark.parametrize("function", ["sin", "cos"])
def test_the_310p_keeps_the_bound(function):
    x = np.concatenate([np.float32([5e5, 2e7, FAR, 3.4e38]), sweep.far_quarter_turns()])
    assert sweep.ulp_errors(opgen.load(function, soc="ascend310p")(x), sweep.reference(function, x)).max() <= 4


def test_rows_with_padding_and_an_input_that_is_not_loaded(load):
    op = load(
        "{x: float32, w: {dtype: float32, optional: true}}",
        "{y: float32, z: float32}",
        "y = sin(x)\nz = max(x, axis=-1) if w is None else max(sin(w), axis=-1)",
    )
    for shape in [(7, 13), (300, 3), (3, 2101)]:
        for x in angles(*shape):
            assert_sine(op(x)[0], x)
            y, z = op(x, x)
            np.testing.assert_array_equal(z, y.max(axis=-1))


def test_members_of_a_list(load):
    op = load("{x: {dtype: float32, list: true}}", "{y: {dtype: float32, list: true}}", "y = sin(x)")
    for x in angles(300):
        assert_sine(np.concatenate(op(np.split(x, [5, 5, 150, 299]))), x)


def test_a_concatenation(load):
    op = load("{x: {dtype: float32, list: true}}", "{y: float32}", "y = sin(concatenate(x, axis=-1))")
    for x in angles(5, 903):
        for parts in (3, [2, 601]):
            assert_sine(op([np.ascontiguousarray(each) for each in np.split(x, parts, axis=-1)]), x)


def test_groups_that_end_inside_a_block(load):
    op = load(
        "{x: {dtype: float32, shape: [M, N]}, ends: {dtype: int32, shape: [G], ends: M}}",
        "{y: {dtype: float32, shape: [M, N]}}",
        "for g, lo, hi in groups(ends):\n  y[lo:hi] = reshape(blocks(sin(x[lo:hi]), 8), (-1, N))[:hi - lo]",
    )
    for x in angles(21, 13):
        assert_sine(op(x, np.int32([3, 21])), x)
