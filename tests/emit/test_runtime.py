"""Generated code under what CANN's runtime keeps between calls, and under its choice of a binary."""

import functools
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from opgen import pipeline
from opgen.dtypes import DType
from opgen.hardware.socs import find_chip
from opgen.sim import Each, Group, IntArray, Scalar, Simulator, SimulatorFault, Tensor, TensorList, build_operator

INVALID, INNER, TILING_ERROR = 161002, 561000, 561002
SPECS, CATALOGUE = Path(__file__).parent / "specs", Path(__file__).parents[2] / "op_specs"
ONE = Scalar(1.0, DType.FLOAT32)


@functools.cache
def compiled(path):
    return pipeline.compile_spec(path)


def simulator(name, soc="ascend910b", folder=SPECS, edit=lambda text: text):
    sources = pipeline.render([compiled(folder / f"{name}.yaml")])[name]
    return Simulator(build_operator({path: edit(text) for path, text in sources.items()}, find_chip(soc)))


def ones(size=8):
    return np.ones(size, np.float32)


def test_a_cached_call_runs_on_its_own_tensors_and_scalars():
    with simulator("mix") as mix:
        for start, divisor, is_cached in [(0, 1.0, False), (1, 1.0, True), (1, 2.0, False)]:
            # The same layouts, at addresses that have changed places.
            buffers = [ones((3, 4)) for _ in range(3)]
            a, b, y = sorted(buffers, key=lambda each: each.ctypes.data, reverse=start == 1)
            a[...], b[...] = np.arange(12).reshape(3, 4) + start, 10
            arguments = [Tensor(a.reshape(4, 3).T), Tensor(b), Scalar(divisor, DType.FLOAT32), Tensor(y, "out")]
            assert mix.call("aclnnMix", arguments).check().cached == is_cached
            np.testing.assert_array_equal(y, (a.reshape(4, 3).T + b) / divisor)


def slice_of_own_buffer(start):
    return ones(9)[start : start + 8]


def test_an_overlap_is_refused_after_a_good_call_with_the_same_layouts():
    shared = ones(9)
    with simulator("mix") as mix:
        good = [Tensor(slice_of_own_buffer(0)), Tensor(ones()), ONE, Tensor(slice_of_own_buffer(1), "out")]
        assert [mix.call("aclnnMix", good).check().cached for _ in range(2)] == [False, True]
        result = mix.call("aclnnMix", [Tensor(shared[:8]), Tensor(ones()), ONE, Tensor(shared[1:], "out")])
    assert result.status == INVALID
    assert "overlaps an input in part" in result.message


def update_arguments(var, m):
    return [Tensor(var, "inout"), Tensor(m, "inout"), Tensor(ones(4)), Tensor(ones(1)), None, False]


def test_two_strided_outputs_may_not_start_together_after_a_good_call():
    with simulator("update") as update:
        update.call("aclnnUpdate", update_arguments(ones()[::2], ones()[::2])).check()
        shared = ones()[::2]
        assert update.call("aclnnUpdate", update_arguments(shared, shared)).status == INVALID


def members(arrays, role="in"):
    return TensorList([Tensor(each, role) for each in arrays])


@pytest.fixture(scope="module")
def foreach():
    with simulator("foreach_add", folder=CATALOGUE) as running:
        yield running


def test_members_may_not_cross_after_a_good_call(foreach):
    x1, x2 = [ones(), ones()], [ones(), ones()]
    for y, status in [([ones(), ones()], 0), (x1, 0), (x1[::-1], INVALID)]:
        assert foreach.call("aclnnForeachAdd", [members(x1), members(x2), ONE, members(y, "out")]).status == status


def test_contiguous_state_leaves_a_call_cached_and_repeatable():
    var, m = ones(4), ones(4)
    with simulator("update") as update:
        update.call("aclnnUpdate", update_arguments(var, m), repeats=2).check()
        assert (var.tolist(), m.tolist()) == ([-4] * 4, [3] * 4)
        assert [update.call("aclnnUpdate", update_arguments(var, m)).check().cached for _ in range(2)] == [False, True]
        assert (var.tolist(), m.tolist()) == ([-13] * 4, [5] * 4)
        assert update.call("aclnnUpdate", update_arguments(var, m), repeats=2).status == INNER  # as in CANN


def test_a_copy_onto_itself_is_neither_cached_nor_repeatable():
    def always_copy(text):
        return text.replace("opapi::CopyBack(", "l0op::ViewCopy(")

    with simulator("update", edit=always_copy) as update:
        arguments = update_arguments(ones(4), ones(4))
        assert not any(update.call("aclnnUpdate", arguments).check().cached for _ in range(2))
        assert update.call("aclnnUpdate", arguments, repeats=2).status == INNER


def test_an_hccl_context_may_not_be_cached():
    def keep(text):
        return text.replace("executor->AbandonCache();", "")

    x, y = (Each([Tensor(ones(), role) for _ in range(2)]) for role in ("in", "out"))
    with simulator("summed", "ascend950") as summed:
        summed.call("aclnnSummed", [x, Group(), y], ranks=2).check()
    with simulator("summed", "ascend950", edit=keep) as summed, pytest.raises(SimulatorFault, match="HCCL context"):
        summed.call("aclnnSummed", [x, Group(), y], ranks=2)


def test_a_call_in_place_is_cached_and_repeatable():
    data = ones()
    arguments = [Tensor(data, "inout"), Tensor(ones()), ONE]
    with simulator("mix") as mix:
        mix.call("aclnnInplaceMix", arguments, repeats=3).check()
        assert [mix.call("aclnnInplaceMix", arguments).check().cached for _ in range(2)] == [False, True]
    assert data.tolist() == [6] * 8


@pytest.mark.parametrize("in_graph", [False, True])
def test_members_after_one_of_rank_0_are_found_in_both_layouts(foreach, in_graph):
    shapes = [(3,), (), (40000,), (), (), (200, 300), (1,), (50000,)] * 5
    x1, x2, y = ([np.full(shape, index + step, np.float32) for index, shape in enumerate(shapes)] for step in range(3))
    if in_graph:
        result = foreach.launch([members(x1), members(x2), Tensor(ones(()))], [members(y, "out")])
    else:
        result = foreach.call("aclnnForeachAdd", [members(x1), members(x2), ONE, members(y, "out")])
    assert result.check().launches[0].block_dim > 8
    assert [set(each.flat) for each in y] == [{2 * index + 1} for index in range(len(shapes))]


@pytest.mark.parametrize(("soc", "first"), [("ascend910b", ml_dtypes.bfloat16), ("ascend310p", np.float16)])
def test_one_binary_serves_every_dtype_of_an_optional_input(soc, first):
    calls = [(np.float16, first, "bias"), (np.float16, np.float32, "bias"), (np.float16, np.float32, "gain")]
    # With neither input, the first signature that fits decides how x is rounded.
    calls += [(np.float16, first, ""), (np.float32, np.float32, "")]
    with simulator("optional_bias", soc) as running:
        for dtype, optional_dtype, given in calls:
            x, y, three = np.full(64, 257, dtype), np.empty(64, dtype), np.full(64, 3, optional_dtype)
            inputs = [Tensor(x), *(Tensor(three) if name == given else None for name in ("bias", "gain"))]
            rounded = float(optional_dtype(257))
            wanted = {"bias": rounded + 3, "gain": rounded * 3, "": rounded}[given]
            running.call("aclnnOptionalBias", [*inputs, Tensor(y, "out")]).check()
            assert set(y) == {wanted}
            running.launch(inputs, [Tensor(y, "out")]).check()
            assert set(y) == {wanted}


def test_one_binary_serves_every_dtype_that_an_attr_names():
    with simulator("round_via") as running:
        for via, wanted in [(DType.FLOAT16, 257), (DType.BFLOAT16, 256)]:
            y = ones()
            running.call("aclnnRoundVia", [Tensor(257 * ones()), via.code, Tensor(y, "out")]).check()
            assert set(y) == {wanted}
        assert running.launch([Tensor(ones())], [Tensor(y, "out")], {"via": DType.INT8.code}).status == TILING_ERROR


def test_a_body_gets_the_dtype_of_an_optional_input():
    with simulator("bias_bytes") as running:
        for bias, wanted in [(Tensor(ones()), 4), (Tensor(np.ones(8, np.int8)), 1), (None, 1)]:
            told = np.empty(8, np.int32)
            running.call("aclnnBiasBytes", [Tensor(ones()), bias, Tensor(told, "out")]).check()
            assert set(told) == {wanted}


def test_a_list_that_needs_bundles_is_updated_on_the_ai_cpu():
    x = [np.full(2, index, float) for index in range(300)]
    with simulator("step_all") as running:
        for factor in (None, Tensor(np.full(1, 2.0))):
            running.call("aclnnStepAll", [members(x, "inout"), factor]).check()
    assert [each.tolist() for each in x] == [[2 * index + 2] * 2 for index in range(300)]


def cpu_task(running, a=None, b=None, first=(0,), second=(0,)):
    y = np.empty(4)
    tensors = [None if value is None else Tensor(np.full(4, value, float)) for value in (2, a, b)]
    running.call("aclnnCpuTasks", [*tensors, IntArray(first), IntArray(second), Tensor(y, "out")]).check()
    return y[0]


CPU_TASK_PAIRS = [
    ({"a": 3}, {"b": 3}, [6, 5]),
    ({"first": [1, 2], "second": [3]}, {"first": [1], "second": [2, 3]}, [7, 6]),
    ({"second": [0] * 200 + [1]}, {"second": [0] * 200 + [2]}, [3, 4]),
]


def test_ai_cpu_calls_that_differ_get_tasks_of_their_own():
    with simulator("cpu_tasks") as running:
        for *calls, wanted in CPU_TASK_PAIRS:
            assert [cpu_task(running, **call) for call in calls] == wanted


def test_without_the_attrs_of_the_l0op_the_kernel_finds_its_inputs_but_tasks_are_mixed_up():
    def drop_attrs(text):
        text = re.sub(r'"opgen_\w+",\s*', "", text) if "OP_ATTR_NAMES" in text else text
        return re.sub(r"OP_ATTR\(.*?first,", "OP_ATTR(first,", text, flags=re.DOTALL)

    with simulator("cpu_tasks", edit=drop_attrs) as running:
        for earlier, later, (wanted, _) in CPU_TASK_PAIRS:
            assert cpu_task(running, **earlier) == wanted
            with pytest.raises(SimulatorFault, match="aicpu-task"):
                cpu_task(running, **later)
