"""Scans against numpy, on whole numbers, so that every order of summation gives the same result."""

import numpy as np
import pytest

import opgen

SPEC = """
spec: 1
name: Subject
socs: [ascend910b, ascend950]
dtypes: {{T: [{dtype}]}}
inputs: {{x: T}}
outputs: {{{outputs}}}
attrs: {{dim: {{type: int}}}}
compute: |
  {compute}
"""
# Within a block, a few blocks, whole repeats, several chunks, and rows that cores share.
SHAPES = [(1, 1), (0, 4), (301, 7), (50, 9), (33, 100), (9, 1000), (3, 9001), (100, 40, 3), (2, 150001), (70001, 3)]
CALLS = [(shape, dim) for shape in SHAPES for dim in (0, 1)]
RANDOM = np.random.default_rng(0)


@pytest.fixture
def load(write_spec):
    def loaded(dtype, outputs, *lines, soc="ascend910b"):
        listed = ", ".join(f"{name}: T" for name in outputs)
        return opgen.load(write_spec(SPEC.format(dtype=dtype, outputs=listed, compute="\n  ".join(lines))), soc=soc)

    return loaded


@pytest.mark.parametrize("soc", ["ascend910b", "ascend950"])
def test_floats_are_scanned_along_any_axis(load, soc):
    op = load(
        "float32", "sm", "s = cumsum(x, axis=dim)", "m = cummax(s, axis=dim) - max(s, axis=dim, keepdims=True)", soc=soc
    )
    for shape, dim in CALLS:
        x = RANDOM.integers(-3, 4, shape).astype(np.float32)
        sums, margins = op(x, dim=dim)
        np.testing.assert_array_equal(sums, x.cumsum(dim), str((shape, dim)))
        np.testing.assert_array_equal(
            margins, np.maximum.accumulate(sums, dim) - sums.max(dim, keepdims=True, initial=-1e9)
        )


def test_64_bit_integers_wrap_exactly(load):
    op = load("int64", "spm", "s = cumsum(x, axis=dim)", "p = cumprod(x | 1, axis=dim)", "m = cummin(x, axis=dim)")
    for shape, dim in [*CALLS[:-4], ((1, 40001), 1), ((20001, 3), 0)]:
        x = RANDOM.integers(-(2**63), 2**63, shape)
        expected = x.cumsum(dim), (x | 1).cumprod(dim), np.minimum.accumulate(x, dim)
        np.testing.assert_array_equal(op(x, dim=dim), expected, str((shape, dim)))


def test_a_nan_reaches_only_what_follows(load):
    op = load("float16", "sm", "s = cumsum(x, axis=dim)", "m = cummin(x, axis=dim)")
    for shape, dim in [((3, 1000), 1), ((1000, 3), 0)]:
        x = np.zeros(shape, np.float16)
        np.moveaxis(x, dim, 0)[517] = np.nan
        for result in op(x, dim=dim):
            along = np.moveaxis(result, dim, 0)
            assert np.isnan(along[517:]).all()
            assert (along[:517] == 0).all()
