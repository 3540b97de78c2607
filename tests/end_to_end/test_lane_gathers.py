"""Counters, and gathers whose indices are work on lanes: each way to read a source, at each width."""

import numpy as np
import pytest

import opgen

TAKE = """
spec: 1
name: TakeAndCount
socs: [ascend910b, ascend950]
dtypes:
  T: [uint8, float16, int64]
  I: [int32, int64]
signatures:
  - {T: [uint8, float16], I: int32}
  - {T: int64, I: int64}
inputs:
  x: {dtype: T, shape: [A, B, C]}
  index: {dtype: I, shape: [P, Q, R]}
outputs: {y: T}
attrs:
  axis: {type: int}
  steps: {type: ints, default: [1, 1, 1]}
require: [len(steps) == 3]
compute: y = take_along_axis(x[::steps[0], ::steps[1], ::steps[2]], index, axis=axis)
"""
IN_GROUPS = """
spec: 1
name: PairsInGroups
socs: [ascend910b]
inputs:
  x: {dtype: float32, shape: [M, H, W]}
  i: {dtype: int32, shape: [K]}
  j: {dtype: int64, shape: [K]}
  ends: {dtype: int32, shape: [G], ends: M}
outputs:
  y: {dtype: float32, shape: [M]}
compute: |
  y = zeros([M])
  for g, lo, hi in groups(ends):
      own = x[lo:hi]
      y[lo:hi] = sum((own[:, i, j] - own[:, i + 1, j]) * (arange(K)[::-1] - arange(hi - lo)[:, None]), axis=1)
"""
rng = np.random.default_rng(0)


def loaded(tmp_path_factory, text, soc=None):
    path = tmp_path_factory.mktemp("spec") / "op.yaml"
    path.write_text(text)
    return opgen.load(path, soc)


@pytest.fixture(scope="module", params=["ascend910b", "ascend950"])
def take(request, tmp_path_factory):
    with loaded(tmp_path_factory, TAKE, request.param) as op:
        yield op


def wild(shape, size, dtype):
    """Mostly in range, from either end."""
    index = rng.integers(-size, max(size, 1), shape).astype(dtype)
    info = np.iinfo(dtype)
    wrong = np.array([size, -size - 1, info.min, info.max, info.min // 2, info.max // 2 + 1], dtype)
    return np.where(rng.random(shape) < 0.1, rng.choice(wrong, shape), index)


def taken(x, index, axis):
    size = x.shape[axis]
    padded = np.pad(x, [(0, int(at == axis)) for at in range(x.ndim)])
    places = np.where((index >= -size) & (index < size), index % max(size, 1), size)
    return np.take_along_axis(padded, places, axis)


def bits(shape, dtype):
    return rng.integers(1, 256, (*shape, np.dtype(dtype).itemsize), np.uint8).view(dtype)[..., 0]


def loaded_bytes(run):
    return sum(each.moved_bytes for each in run.launches[0].gm_ranges if each.tensor == "x")


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.int64])
@pytest.mark.parametrize(
    ("shape", "axis", "count", "steps"),
    [
        ((5, 37, 301), 2, 77, (1, 1, 1)),
        ((5, 37, 301), 1, 50, (-1, -2, -1)),
        ((67, 9, 11), 0, 130, (-1, 2, -3)),
        ((1, 700, 75), 1, 900, (1, 1, 1)),
        ((2, 1, 300_000), 2, 20_000, (1, 1, 1)),  # slabs
        ((1, 12_000, 19), 1, 5000, (1, -1, -1)),
        ((3, 2, 900_000), 2, 5, (1, -1, -1)),  # single elements
        ((3, 0, 5), 1, 4, (1, 1, 1)),
        ((3, 1, 5), 1, 4, (1, 1, 1)),
    ],
)
def test_any_index_gives_its_element_or_zero(take, dtype, shape, axis, count, steps):
    x = bits(shape, dtype)
    view = x[:: steps[0], :: steps[1], :: steps[2]]
    dims = [count if at == axis else size for at, size in enumerate(view.shape)]
    index = wild(dims, view.shape[axis], np.int64 if dtype is np.int64 else np.int32)
    assert take(x, index, axis=axis, steps=steps).tobytes() == taken(view, index, axis).tobytes()


def test_a_source_stays_in_ub_from_tile_to_tile(take):
    x, index = bits((1, 500, 1024), np.float16), wild((1, 2000, 1024), 500, np.int32)
    assert loaded_bytes(take.run(x, index, axis=1)) <= 2 * x.nbytes


def test_slabs_that_no_index_touches_are_skipped(take):
    x = bits((1, 1, 8_000_000), np.float16)
    index = np.sort(rng.choice([0, 7_000_000], (1, 1, 400_000)) + rng.integers(0, 9000, 400_000)).astype(np.int32)
    run = take.run(x, index, axis=2)
    assert run.outputs[0].tobytes() == taken(x, index, 2).tobytes()
    assert sum(each.transfers for each in run.launches[0].gm_ranges if each.tensor == "x") < 200


def test_scattered_indices_into_a_huge_source_load_little_of_it(take):
    x, index = bits((1, 1, 8_000_000), np.float16), wild((1, 1, 3000), 8_000_000, np.int32)
    run = take.run(x, index, axis=2)
    assert run.outputs[0].tobytes() == taken(x, index, 2).tobytes()
    assert loaded_bytes(run) < x.nbytes / 10


def test_two_indices_and_counters_in_a_sum_that_the_kernel_tiles(tmp_path_factory):
    with loaded(tmp_path_factory, IN_GROUPS) as op:
        for shape, count, ends in (((40, 7, 9), 70, [3, 3, 37]), ((3, 300, 310), 5000, [1, 3]), ((4, 5, 6), 0, [4])):
            x = rng.integers(-2, 3, shape).astype(np.float32)
            i, j = wild([count], shape[1], np.int32), wild([count], shape[2], np.int64)
            padded = np.pad(x, [(0, 0), (0, 1), (0, 1)])

            def place(index, size):
                return np.where((index >= -size) & (index < size), index % size, size)

            a, b = (padded[:, place(each, shape[1]), place(j, shape[2])] for each in (i, i + 1))
            expected = np.zeros(len(x))
            for lo, hi in zip([0, *ends], ends, strict=False):
                expected[lo:hi] = ((a - b)[lo:hi] * (np.arange(count)[::-1] - np.arange(hi - lo)[:, None])).sum(1)
            np.testing.assert_array_equal(op(x, i, j, np.array(ends, np.int32)), expected)
