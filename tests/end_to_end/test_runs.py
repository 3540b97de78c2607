"""Gathers and stores whose indices choose whole runs: their values, their duplicates, and what they cost."""

from contextlib import closing

import numpy as np
import pytest

from opgen import pipeline
from opgen.api import LoadedOperator, open_harness
from opgen.perf.estimate import profile
from opgen.perf.machine import machine_of
from opgen.perf.replay import replay
from opgen.verify.harness import choose_chip
from opgen.verify.sizes import form_with_shapes

MOVES = """
spec: 1
name: TakeAndPut
socs: [ascend910b]
dtypes:
  T: [uint8, float16, int64]
inputs:
  table: {dtype: T, shape: [A, B, C]}
  cache: {dtype: T, shape: [A, B, C]}
  index: {dtype: int64, shape: [P, Q]}
  rows: {dtype: T, shape: [A, P, Q, W]}
outputs: {y: T, cache: T}
attrs:
  step: {type: int, default: 1}
compute: |
  y = table[:, index, ::step]
  cache[:, index, ::step] = rows
"""
FUSED = """
spec: 1
name: TurnAndStore
socs: [ascend950]
inputs:
  x: {dtype: float32, shape: [M, 2 * K, D]}
  slots: {dtype: int32, shape: [M]}
  angles: {dtype: float32, shape: [S, D]}
  keys: {dtype: float32, shape: [Pages, Page, K, D]}
  values: {dtype: float32, shape: [Pages, Page, K, D]}
  peaks: {dtype: float32, shape: [S, K]}
outputs: {keys: float32, values: float32, peaks: float32}
require: [D > 0 and D % 2 == 0 and Page > 0]
compute: |
  k, v = split(x, [K], axis=1)
  a, b = split(k, 2, axis=-1)
  c, s = split(angles[(slots * 65537 >> 3) % -7][:, None], 2, axis=-1)
  peak = max(a, axis=-1, keepdims=True)
  page, row = where(slots < 0, Pages, slots // Page), slots % Page
  keys[page, row] = concatenate((a * c - peak, b * s + angles[slots, 0][:, None, None]), axis=-1)
  values[page, row] = concatenate(split(v, 2, axis=-1), axis=-1)
  peaks[slots] = peak[..., 0]
"""
LOOPS = """
spec: 1
name: RunsInLoops
socs: [ascend910b]
inputs:
  x: {dtype: float32, shape: [M, D]}
  state: {dtype: float32, shape: [S, D]}
  mask: {dtype: bool, shape: [M]}
  pick: {dtype: int64, shape: [G]}
  places: {dtype: int32, shape: [M]}
  ends: {dtype: int32, shape: [G], ends: M}
outputs:
  y: {dtype: float32, shape: [M, D]}
  masked: {dtype: float32, shape: [M, D]}
  chased: {dtype: float32, shape: [M, D]}
attrs:
  rounds: {type: int, default: 0}
compute: |
  masked = where(mask[:, None], state[cumsum(cast(mask, int32), axis=0) - 1], x)
  at, chased = places, x
  for i in range(rounds):
      chased = chased + state[at]
      at = at + 1
  y = zeros([M, D])
  for g, lo, hi in groups(ends):
      own = zeros([hi - lo, D])
      own[places[lo:hi] - lo] = x[lo:hi] + state[places[pick[g]] + arange(hi - lo) % 2]
      y[lo:hi] = own
"""
rng = np.random.default_rng(0)


class Operator(LoadedOperator):
    def __init__(self, path):
        self.compiled = pipeline.compile_spec(path)
        self.harness = open_harness(self.compiled, choose_chip(self.compiled.operator, None))
        super().__init__(self.harness)

    def fields(self, run, ending):
        (launch,) = run.launches
        fields = self.compiled.describe_launch(launch.tiling_key, launch.tiling_data)[1]
        return {value for name, value in fields.items() if name.endswith(ending)}


@pytest.fixture(scope="module")
def moves(write_spec):
    with closing(Operator(write_spec(MOVES))) as op:
        yield op


@pytest.fixture(scope="module")
def fused(write_spec):
    with closing(Operator(write_spec(FUSED))) as op:
        yield op


@pytest.fixture(scope="module")
def loops(write_spec):
    with closing(Operator(write_spec(LOOPS))) as op:
        yield op


def wild(shape, size, dtype):
    """Mostly in range, from either end."""
    info = np.iinfo(dtype)
    wrong = np.array([size, -size - 1, info.min, info.max, info.max // 2 + 1], dtype)
    return np.where(rng.random(shape) < 0.1, rng.choice(wrong, shape), rng.integers(-size, max(size, 1), shape, dtype))


def whole(*shape, dtype=np.float32):
    return rng.integers(1, 250, shape).astype(dtype)


def places(index, size):
    """With one more place, for what is out of range."""
    return np.where((index >= -size) & (index < size), index % max(size, 1), size)


def taken(table, index):
    return np.concatenate((table, np.zeros((1, *table.shape[1:]), table.dtype)))[places(index, len(table))]


def assigned(cache, index, rows):
    result = np.concatenate((cache, np.zeros((1, *cache.shape[1:]), cache.dtype)))
    for place, row in zip(places(index, len(cache)).ravel(), rows.reshape(index.size, *cache.shape[1:]), strict=True):
        result[place] = row
    return result[:-1]


def check_moves(op, shape, index, dtype, step=1):
    table, cache = whole(*shape, dtype=dtype), whole(*shape, dtype=dtype)
    wanted = np.moveaxis(taken(table[..., ::step].swapaxes(0, 1), index), 2, 0)
    rows, updated = whole(*wanted.shape, dtype=dtype), cache.copy()
    updated[..., ::step] = assigned(cache[..., ::step].swapaxes(0, 1), index, np.moveaxis(rows, 0, 2)).swapaxes(0, 1)
    run = op.run(table, cache, index, rows, step=step)
    np.testing.assert_array_equal(run.outputs[0], wanted)
    np.testing.assert_array_equal(cache, updated)
    return run


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.int64])
@pytest.mark.parametrize(
    ("shape", "count", "step"),
    [
        ((1, 50, 512), (3, 41), 1),
        ((3, 20, 67), (1, 90), -1),
        ((2, 9, 301), (5, 2), 3),
        ((1, 700, 1), (30, 30), 1),
        ((1, 3, 40001), (1, 4), 1),
        ((2, 0, 5), (2, 3), 1),
        ((2, 4, 5), (0, 3), 1),
    ],
)
def test_any_indices_into_any_view(moves, shape, count, step, dtype):
    check_moves(moves, shape, wild(count, shape[1], np.int64), dtype, step)


@pytest.mark.parametrize(
    ("count", "width", "method", "rounds"),
    [(12, 20000, "RECOMPUTED", 0), (5000, 8, "PUBLISHED", 1), (14000, 8, "PUBLISHED", 2)],
)
@pytest.mark.parametrize("share", [0.001, 0.7])
def test_the_last_duplicate_wins_by_each_method(moves, count, width, method, rounds, share):
    size = int(count * share) + 1
    run = check_moves(moves, (1, size, width), wild((1, count), size, np.int64), np.float16)
    assert method in moves.fields(run, "duplicates")
    assert max(moves.fields(run, "rounds")) == rounds


def test_scatter_nd_update_with_no_valid_index_stores_nothing(moves):
    run = check_moves(moves, (1, 7, 96), np.full((4, 50), 7), np.float16)
    assert not [each for each in run.launches[0].gm_ranges if each.tensor.startswith(("cache", "table"))]


def test_masked_scatter_reads_no_more_updates_than_there_are(loops):
    x, updates, mask = whole(4, 40), whole(1, 40), np.array([True, False, True, True])
    _, masked, _ = loops(x, updates, mask, np.zeros(1, np.int64), np.zeros(4, np.int32), np.zeros(1, np.int32))
    np.testing.assert_array_equal(masked, [updates[0], x[1], np.zeros(40), np.zeros(40)])


@pytest.mark.parametrize(("tokens", "heads", "width"), [(150, 8, 128), (700, 1, 6), (400, 1, 96), (3, 2, 9000)])
def test_halves_a_reduction_and_three_stores(fused, tokens, heads, width):
    x, slots, angles = whole(tokens, 2 * heads, width), wild(tokens, 60, np.int32), whole(40, width)
    keys, values, peaks = whole(5, 12, heads, width), whole(5, 12, heads, width), whole(40, heads)
    (a, b), v = np.split(x[:, :heads], 2, -1), x[:, heads:]
    c, s = np.split(taken(angles, (slots * np.int32(65537) >> 3) % -7)[:, None], 2, -1)
    added = taken(angles[:, 0], slots)[:, None, None]
    peak, paged = a.max(-1, keepdims=True), np.where(slots < 0, 60, slots)
    wanted = [
        assigned(keys.reshape(60, heads, width), paged, np.concatenate((a * c - peak, b * s + added), -1)),
        assigned(values.reshape(60, heads, width), paged, v),
        assigned(peaks, slots, peak),
    ]
    run = fused.run(x, slots, angles, keys, values, peaks)
    for got, expected in zip((keys, values, peaks), wanted, strict=True):
        np.testing.assert_array_equal(got.reshape(expected.shape), expected)
    assert "SHARED" in fused.fields(run, "duplicates")


@pytest.mark.parametrize(("rows", "width", "ends"), [(90, 33, [0, 7, 60, 88]), (300, 600, [290]), (2500, 16, [2500])])
def test_indices_in_groups(loops, rows, width, ends):
    x, state, pick = whole(rows, width), whole(rows, width), wild(len(ends), rows, np.int64)
    own = rng.integers(-3, rows + 3, rows, np.int32)
    wanted = np.zeros_like(x)
    for group, (lo, hi) in enumerate(zip([0, *ends], ends, strict=False)):
        added = taken(state, taken(own, pick[group]) + np.arange(hi - lo) % 2)
        wanted[lo:hi] = assigned(wanted[lo:hi], own[lo:hi] - lo, x[lo:hi] + added)
    y, _, _ = loops(x, state, np.zeros(rows, bool), pick, own, np.array(ends, np.int32))
    np.testing.assert_array_equal(y, wanted)


def test_indices_that_each_round_stores_are_read_afresh(loops):
    x, state, at = whole(50, 70), whole(9, 70), rng.integers(-9, 9, 50, np.int32)
    _, _, chased = loops(x, state, np.zeros(50, bool), np.zeros(1, np.int64), at, np.zeros(1, np.int32), rounds=3)
    np.testing.assert_array_equal(chased, x + sum(taken(state, at + step) for step in range(3)))


def profiled(op, size, count, width=64):
    shapes = {"table": (1, size, width), "index": (1, count), "rows": (1, 1, count, width)}
    signature = next(each for each in op.harness.support if each["T"] == "float16")
    return profile(op.harness, form_with_shapes(op.spec, signature, {}, shapes), machine_of(op.harness.chip))


def test_bytes_and_time_follow_the_rows_that_move(moves):
    small, large = profiled(moves, 1000, 500), profiled(moves, 50000, 500)
    assert small.work.gm_bytes == large.work.gm_bytes
    assert (large.work.read_bytes, large.work.written_bytes) == (500 * (2 * 128 + 8), 500 * 2 * 128)
    assert large.gm_bytes < 1.5 * large.work.gm_bytes
    assert large.estimated_us == pytest.approx(small.estimated_us, rel=0.1)


def test_time_grows_as_the_positions_do(moves):
    few, many = (profiled(moves, 60000, count, 8) for count in (12000, 48000))
    assert many.estimated_us - many.launch_us < 4.4 * (few.estimated_us - few.launch_us)


def test_the_scalar_unit_pays_for_each_run(moves):
    result = profiled(moves, 6000, 4800, 8)
    runs = 2 * 4800 / result.launch.block_dim
    unpriced = replay(result.launch, result.machine).cores["busy"][result.last_core][0]
    assert result.bound == "scalar"
    assert result.busy_us["scalar"] - unpriced > runs * 0.015
