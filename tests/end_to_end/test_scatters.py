"""The scatter strategy against numpy, on numbers for which every grouping of a sum gives the same result."""

from contextlib import ExitStack, closing

import numpy as np
import pytest

from opgen import api, pipeline, sim
from opgen.dtypes import DType
from opgen.schedule.scatter.layout import WORDS

SPEC = """
spec: 1
name: Subject
socs: [ascend910b, ascend950]
inputs: {{{inputs}}}
outputs: {{{output}}}
attrs: {{{attrs}}}
compute: |
  {compute}
"""
RANDOM = np.random.default_rng(0)
# The target, the indices, the axis, the indices' range if it is narrower than the axis, and how it is to run.
CALLS = [
    ((20, 300), (50, 1), 0, None, "ROWS"),
    ((200, 2100), (30, 1), 0, None, "ROWS"),  # the cores take turns
    ((6, 50, 70), (1, 20, 1), 1, None, "ROWS"),
    ((3000, 64), (9000, 1), 0, (0, 40), "ROWS"),  # one core has more updates than its list holds
    ((3000, 64), (6000, 1), 0, (5, 6), "ROWS"),  # and so has one row
    ((5, 700), (3, 700), 0, None, "SELECT"),
    ((100, 40), (60, 40), 0, None, "SORT"),
    ((3, 500), (3, 300), 1, None, "SORT"),
    ((4, 9, 5), (4, 6, 5), 1, None, "SORT"),
    ((7000,), (5000,), 0, None, "SORT"),
    ((300000,), (40,), 0, None, "SORT"),  # a few for each slab
    ((3,), (9000,), 0, None, "SORT"),  # a few places
    ((9000,), (9000,), 0, (0, 100), "SORT"),  # many duplicates, in several lists
    ((9, 9), (0, 9), 0, None, None),
]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def loaded(inputs, output, attrs, *lines, soc="ascend910b"):
        path = tmp_path_factory.mktemp("scatter") / "subject.yaml"
        path.write_text(SPEC.format(inputs=inputs, output=output, attrs=attrs, compute="\n  ".join(lines)))
        compiled = pipeline.compile_spec(path)
        return opened.enter_context(closing(api.open_harness(compiled, api.choose_chip(compiled.operator, soc))))

    with ExitStack() as opened:
        yield loaded


def launched(harness, **arguments):
    """The last array, or list of them, is the one that changes."""
    *_, changed = (name for name, value in arguments.items() if not isinstance(value, int))

    def passed(name, value):
        if isinstance(value, list):
            return sim.TensorList([passed(name, member) for member in value])
        mode = "in" if name != changed else "inout" if name == "x" else "out"
        return value if isinstance(value, int) else sim.Tensor(value, mode)

    (launch,) = (
        harness.call({name: passed(name, value) for name, value in arguments.items()}, trace=True).check().launches
    )
    return launch


@pytest.fixture(scope="module")
def adding(load):
    line = 'put_along_axis(y, i, v, axis=dim, reduce="add")'
    return load("x: float16, i: int32, v: float16", "y: float16", "dim: {type: int}", "y = x", line)


def indices_for(size, shape, dtype, bounds=None):
    """Some are negative, and some out of range by little or by much."""
    indices, limits = RANDOM.integers(*(bounds or (-size - 2, size + 2)), shape, dtype), np.iinfo(dtype)
    if indices.size > 9:
        indices.flat[3:8:2] = limits.max, limits.min, 1 << limits.bits // 2 + 4
    return indices


def places(target, indices, dim):
    """Of the updates that are in range: their elements of the target, and which they are."""
    size = target.shape[dim]
    indices = np.broadcast_to(indices, updates_shape(target.shape, indices.shape, dim))
    inside = (indices >= -size) & (indices < size)
    return tuple(indices[inside] if axis == dim else at for axis, at in enumerate(inside.nonzero())), inside


def updates_shape(target, indices, dim):
    return np.broadcast_shapes(indices, (*target[:dim], 1, *target[dim + 1 :]))


@pytest.mark.parametrize(("shape", "index_shape", "dim", "bounds", "method"), CALLS)
def test_narrow_floats_are_added_in_float32_and_rounded_once(adding, shape, index_shape, dim, bounds, method):
    x = RANDOM.integers(-2000, 2000, shape).astype(np.float16)
    indices = indices_for(shape[dim], index_shape, np.int32, bounds)
    values = (RANDOM.integers(-2000, 2000, updates_shape(shape, index_shape, dim)) / 8).astype(np.float16)
    expected, (where, inside) = x.astype(np.float32), places(x, indices, dim)
    np.add.at(expected, where, values[inside].astype(np.float32))
    launch = launched(adding, x=x, i=indices, v=values, dim=dim, y=(y := np.empty_like(x)))
    np.testing.assert_array_equal(y, expected.astype(np.float16))
    assert not method or adding.kernel_paths.strategies_of(launch.tiling_key, launch.tiling_data) == [WORDS[method]]
    assert moved(launch, "y") == x.nbytes  # with its first value


def moved(launch, tensor):
    return sum(each.moved_bytes for each in launch.gm_ranges if each.tensor == tensor)


def test_the_last_duplicate_wins_whatever_the_strides_of_the_operands(load):
    harness = load(
        "x: int64, i: int64, v: int64",
        "y: int64",
        "dim: {type: int}, step: {type: int}",
        "y = full(x.shape, -7, int64)",
        "put_along_axis(y, i[..., ::step], v[..., ::step], axis=dim)",
    )
    for (shape, index_shape, dim, bounds, _), step in zip(CALLS, [1, 2, -1, 1, 1, 5, -3] * 2, strict=True):
        x, indices = np.full(shape, -7), indices_for(shape[dim], index_shape, np.int64, bounds)
        values = RANDOM.integers(-(2**63), 2**63, updates_shape(shape, index_shape, dim))
        values = values[..., :1] if step == 5 else values
        i, v = (np.repeat(each[..., :: np.sign(step)], abs(step), -1) for each in (indices, values))
        launched(harness, x=x, i=i, v=v, dim=dim, step=step, y=(result := np.empty_like(x)))
        where, inside = places(x, indices, dim)
        x[where] = np.broadcast_to(values, inside.shape)[inside]
        np.testing.assert_array_equal(result, x, str((shape, step)))


def test_an_update_touches_only_its_rows_and_a_nan_stays(load):
    line = "maximum.at(x, (i[0], i[1] - 1), v + arange(len(v), dtype=int32)[:, None])"
    harness = load("x: float32, i: int32, v: float32", "x: float32", "", line, soc="ascend950")
    for shape, count in [((300, 70, 40), 200), ((4, 3, 5000), 30), ((50, 60, 1), 9000), ((2000, 900, 1), 20)]:
        x, values = (RANDOM.integers(-50, 50, own).astype(np.float32) for own in (shape, (count, shape[2])))
        values[::7, 0] = x[1, :, -1] = np.nan
        indices = np.stack([RANDOM.integers(0, size, count, np.int32) for size in shape[:2]])
        expected = x.copy()
        with np.errstate(invalid="ignore"):
            np.maximum.at(expected, (indices[0], indices[1] - 1), values + np.arange(count, dtype=np.float32)[:, None])
        launch = launched(harness, i=indices, v=values, x=x)
        np.testing.assert_array_equal(x, expected, str(shape))
        if count < 9000:
            assert moved(launch, "x") == 2 * len(np.unique(indices, axis=1).T) * x[0, 0].nbytes


def test_each_member_has_its_own_scatter(load):
    inputs = ", ".join(
        f"{name}: {{dtype: {dtype}, list: true}}" for name, dtype in zip("xiv", ["int8", "int32", "int8"], strict=True)
    )
    harness = load(inputs, "y: {dtype: int8, list: true}", "", "y = x", "multiply.at(y, i, v[:, None] | 1)")
    shapes, counts = [(9, 40), (700, 1), (3, 2), (50, 3000), (4, 4)], [20, 900, 1, 60, 0]
    targets = [RANDOM.integers(-128, 128, shape, np.int8) for shape in shapes]
    indices = [
        RANDOM.integers(-shape[0], shape[0], count, np.int32) for shape, count in zip(shapes, counts, strict=True)
    ]
    values = [RANDOM.integers(-128, 128, count, np.int8) for count in counts]
    launched(harness, x=targets, i=indices, v=values, y=(results := list(map(np.empty_like, targets))))
    for result, x, own, value in zip(results, targets, indices, values, strict=True):
        np.multiply.at(x, own, value[:, None] | 1)
        np.testing.assert_array_equal(result, x)


def test_an_axis_may_be_longer_than_int32_can_count(load):
    harness = load("x: uint8, i: int64, v: uint8", "x: uint8", "", "put_along_axis(x, i, v, axis=0)")
    size = 2**32 + 9
    x = sim.SparseTensor((size,), DType.UINT8)
    indices, values = np.array([2**32 + 3, -1, 2**31, 5, size, -size, -size - 1, 5]), np.arange(1, 9, dtype=np.uint8)
    harness.call({"x": x, "i": sim.Tensor(indices), "v": sim.Tensor(values)}).check()
    assert x.array[[2**32 + 3, size - 1, 2**31, 5, 0, 3, 8, 9]].tolist() == [1, 2, 3, 8, 6, 0, 0, 0]
