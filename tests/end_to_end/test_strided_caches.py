"""An input that is only gathered from or scattered into reaches the kernel with its own strides, on both engines."""

import numpy as np
import pytest

from opgen import api, pipeline, sim

SPEC = """\
spec: 1
name: Swap
dtypes: {T: {aicore: [float16], aicpu: [float64]}}
inputs:
  table: {dtype: T, shape: [V, H]}
  keys: {dtype: T, shape: [P, S, H]}
  values: {dtype: T, shape: [P, S, H]}
  slots: {dtype: int32, shape: [N]}
outputs: {keys: T, values: T}
compute: |
  page, row = slots // S, slots % S
  keys[page, row] = table[slots]
  values[page, row] = 7
"""
SLOTS = np.array([5, 46, 0, 5, 23], np.int32)
# The keys and the values, as views of one array of 12 * 2 * 4 * 48 elements.
LAYOUTS = {
    "pages take turns": lambda memory: (memory[:, 0], memory[:, 1]),
    "rows take turns": lambda memory: np.split(memory.reshape(12, 4, 96), 2, axis=-1),
    "backwards, with gaps": lambda memory: (memory[::-1, 0, :, 3:40], memory[:, 1, ::-1, 40:3:-1]),
    "elements take turns": lambda memory: memory.reshape(48, 4, 12, 2).T,
}
ENGINES = {"aicore": np.float16, "aicpu": np.float64}


@pytest.fixture(scope="module")
def harness(write_spec):
    compiled = pipeline.compile_spec(write_spec(SPEC))
    opened = api.open_harness(compiled, api.choose_chip(compiled.operator, None))
    yield opened
    opened.close()


def numbers(dtype, *shape):
    return (np.arange(np.prod(shape)) % 2039).astype(dtype).reshape(shape)


def call(harness, table, keys, values, **options):
    tensors = {"table": sim.Tensor(table), "keys": sim.Tensor(keys, "inout"), "values": sim.Tensor(values, "inout")}
    return harness.call(tensors | {"slots": sim.Tensor(SLOTS)}, **options).check()


def store(table, keys, values):
    places = np.divmod(SLOTS, keys.shape[1])
    keys[places], values[places] = table[SLOTS], 7


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_rows_change_and_nothing_is_copied(harness, layout, engine):
    memory, expected = (numbers(ENGINES[engine], 12, 2, 4, 48) for _ in range(2))
    keys, values = LAYOUTS[layout](memory)
    table = numbers(memory.dtype, 100, 50)[::-2, 1 : 1 + keys.shape[-1]]
    result = call(harness, table, keys, values)
    store(table, *LAYOUTS[layout](expected))
    np.testing.assert_array_equal(memory, expected)
    assert (result.builtins, [each.engine for each in result.launches]) == ((), [engine])


def test_traffic_is_in_proportion_to_the_rows(harness):
    memory, table = np.zeros((500, 2, 4, 256), np.float16), np.zeros((2000, 512), np.float16)
    (launch,) = call(harness, table[:, 256:], memory[:, 0], memory[:, 1], trace=True).launches
    moved = sum(each.moved_bytes for each in launch.gm_ranges if each.tensor != "slots")
    assert 3 * len(set(SLOTS)) * 512 <= moved <= 3 * len(SLOTS) * 512


@pytest.mark.parametrize("engine", ENGINES)
def test_one_that_shares_elements_is_copied_though_an_earlier_call_was_not(harness, engine):
    for shift, copies in ((48, ()), (47, ("Contiguous", "Contiguous", "ViewCopy"))):
        memory, expected = (numbers(ENGINES[engine], 48, 96) for _ in range(2))
        values = np.zeros((12, 4, 48), memory.dtype)
        result = call(harness, memory[:, shift:][:, :48], memory[:, :48].reshape(12, 4, 48), values)
        store(expected[:, shift:][:, :48].copy(), expected[:, :48].reshape(12, 4, 48), values.copy())
        np.testing.assert_array_equal(memory, expected)
        assert result.builtins == copies


def test_a_cached_executor_serves_other_memory(harness):
    for turn in range(2):
        memory, expected = (numbers(np.float16, 12, 2, 4, 40) + turn for _ in range(2))
        table = numbers(np.float16, 50, 40) - turn
        assert call(harness, table, memory[::-1, 1], memory[:, 0]).cached == bool(turn)
        store(table, expected[::-1, 1], expected[:, 0])
        np.testing.assert_array_equal(memory, expected)


def test_a_cache_whose_own_rows_overlap_is_copied(harness):
    keys = np.lib.stride_tricks.as_strided(np.zeros(1000, np.float16), (12, 4, 16), (64, 16, 2))
    result = call(harness, numbers(np.float16, 50, 16), keys, np.zeros(keys.shape, np.float16))
    assert result.builtins == ("Contiguous", "ViewCopy")


def test_tiling_refuses_a_layout_that_leaves_the_tensor(harness):
    cache = sim.Tensor(np.zeros((12, 4, 16), np.float16), "inout")
    inputs = [sim.Tensor(np.zeros(49 * 20 + 16, np.float16)), cache, cache, sim.Tensor(SLOTS)]
    for stride, is_refused in ((20, False), (21, True)):
        attrs = {"opgen_layouts": sim.IntArray((2, 50, 16, stride, 1, 0, 0))}
        assert bool(harness.simulator.launch(inputs, [cache, cache], attrs, plan=True).status) == is_refused
