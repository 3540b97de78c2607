"""Defects that hand-written Ascend operators have shipped, each with its trigger and the right result."""

from contextlib import closing
from functools import cache

import ml_dtypes
import numpy as np
import pytest

import opgen
from opgen import pipeline
from opgen.api import open_harness
from opgen.dtypes import DType
from opgen.hardware.socs import find_chip
from opgen.resources import CATALOGUE
from opgen.sim import SparseTensor, Tensor, TensorList
from opgen.verify.sizes import form_with_shapes


@cache
def load(name):
    return opgen.load(CATALOGUE / f"{name}.yaml")


def f32(*values):
    return np.array(values, np.float32)


def f16(*values):
    return np.array(values, np.float16)


def test_log_does_not_multiply_by_its_base_marker():
    np.testing.assert_allclose(load("log")(f32(*[np.e] * 8)), 1, rtol=1e-6)


@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 9), (np.float16, 17)])
def test_log_touches_its_tail_and_no_more(dtype, size):
    """The sanitizer faults on a byte read or written beyond a tensor, and on one left unwritten."""
    x = np.arange(1, size + 1, dtype=dtype)
    np.testing.assert_allclose(load("log")(x), np.log(x.astype(np.float64)), rtol=1e-3)


def test_log_scales_and_shifts_in_float32():
    assert load("log")(f16(60000), scale=2.0) == f16(11.695)
    np.testing.assert_allclose(load("log")(f16(1e-4), shift=1.0), 1e-4, rtol=2e-3)


def test_log_of_nothing_is_nothing():
    assert load("log")(f32()).shape == (0,)


@pytest.mark.parametrize("base", [1.0, 0.0, -2.0])
def test_log_refuses_a_bad_base(base):
    with pytest.raises(opgen.AclnnError) as refusal:
        load("log")(f32(2), base=base)
    assert refusal.value.status == 161002


def test_log_of_a_transposed_input_is_that_of_its_copy():
    x = np.arange(1, 33, dtype=np.float32).reshape(8, 4).T
    np.testing.assert_array_equal(load("log")(x), load("log")(x.copy(order="C")))


def test_softplus_keeps_small_values():
    np.testing.assert_allclose(load("softplus")(f32(-16.619), beta=1.0, threshold=20.0), 6.06e-8, rtol=1e-3)


def test_atanh_does_not_cancel_near_zero():
    np.testing.assert_allclose(load("atanh")(f32(1e-8)), 1e-8, rtol=1e-6)


def test_dropout_drops_an_element_that_would_overflow():
    dropped = load("dropout_do_mask")(f32(3e38, 1), np.array([False, True]), p=0.5)
    assert dropped.tolist() == [0, 2]


def test_softshrink_keeps_nan():
    np.testing.assert_array_equal(load("softshrink")(f32(np.nan, 2, 0.25), lambd=0.5), [np.nan, 1.5, 0])


def test_selu_grad_takes_zero_for_the_negative_side():
    np.testing.assert_allclose(load("selu_grad")(f32(1), f32(0)), 1.7581, rtol=1e-4)


def test_signbit_sees_negative_zero():
    assert load("signbit")(f32(-0.0, 0.0)).tolist() == [True, False]


def test_a_scalar_divisor_is_not_rounded_to_float16():
    assert load("trunc_divs")(f16(3), 1.0001) == 2


def test_a_float32_scalar_is_not_read_as_bfloat16():
    x1, x2, x3 = ([np.array([value], ml_dtypes.bfloat16)] for value in (1, 2, 1))
    assert load("foreach_addcdiv_scalar")(x1, x2, x3, np.float32(1))[0].tolist() == [3]


def test_cosine_similarity_does_not_overflow():
    greatest = np.full((1, 1), np.finfo(np.float32).max, np.float32)
    assert load("cosine_similarity")(greatest, greatest, dim=1) == 1


def test_rms_norm_reads_no_more_than_gamma():
    run = load("rms_norm").run(np.full((1, 17), 3, np.float16), np.arange(17, dtype=np.float16), epsilon=0.0)
    np.testing.assert_array_equal(run.outputs[0], [np.arange(17)])
    with closing(open_harness(pipeline.compile_spec(CATALOGUE / "rms_norm.yaml"), find_chip("ascend910b"))) as harness:
        launch = plan(harness, "float16", {"x": (1, 17)})
    assert [each.moved_bytes for each in launch.gm_ranges if each.tensor == "gamma"] == [34]


def plan(harness, dtype, shapes, attrs=None, **options):
    signature = next(each for each in harness.support if each["T"] == dtype)
    return harness.plan(form_with_shapes(harness.spec, signature, attrs or {}, shapes), **options).check().launches[0]


@pytest.mark.parametrize("shape", [(1009, 200), (3, 1 << 16), (3, 3 << 15), (3, (1 << 16) + 1)])
def test_rms_norm_has_no_empty_or_overlong_last_tile(shape):
    """Rows that do not fill a core's last tile, and lengths that are and are not whole chunks."""
    x = np.ones(shape, np.float32) * np.arange(1, shape[0] + 1, dtype=np.float32)[:, None]
    _, rstd = load("rms_norm")(x, np.ones(shape[1], np.float32), epsilon=0.0)
    np.testing.assert_allclose(rstd, 1 / x[:, :1], rtol=1e-6)


def test_a_long_sum_needs_no_room_for_each_partial_sum():
    assert load("reduce_sum")(np.ones(1 << 26, np.float32), axes=()) == 1 << 26


def test_the_workspace_grows_with_the_cores():
    """The simulator faults on a byte beyond the workspace that tiling asked for."""
    with closing(open_harness(pipeline.compile_spec(CATALOGUE / "softmax.yaml"), find_chip("ascend910b"))) as harness:
        assert plan(harness, "float32", {"x": (1, 1 << 24)}, core_count=40).block_dim == 40
        assert plan(harness, "float32", {"x": (1, 1 << 24)}).block_dim == 48


def test_dynamic_quant_reaches_rows_past_two_to_the_32():
    with closing(
        open_harness(pipeline.compile_spec(CATALOGUE / "dynamic_quant.yaml"), find_chip("ascend910b"))
    ) as harness:
        rows, length = 1 << 21, 4096
        cores = plan(harness, "float16", {"x": (rows, length)}, core_count=4096, run_kernels=False).block_dim
        x, y = SparseTensor((rows, length), DType.FLOAT16), SparseTensor((rows, length), DType.INT8)
        scale = SparseTensor((rows,), DType.FLOAT32)
        x.array[-1] = np.resize([2.0, -1.0], length)
        harness.call({"x": x, "y": y, "scale": scale}, core_count=4096, cores=[cores - 1]).check()
        assert (y.array[-1, -2:].tolist(), scale.array[-1]) == ([127, -64], np.float32(2) / np.float32(127))


@pytest.mark.parametrize(
    ("shapes", "axis"), [([], 0), ([(2, 3)] * 2, 5), ([(2, 3)] * 2, -4), ([(2, 3), (2, 4)], 0)], ids=str
)
def test_pack_refuses_an_empty_list_a_bad_axis_and_unequal_members(shapes, axis):
    with pytest.raises(opgen.AclnnError) as refusal:
        load("pack")([np.ones(shape, np.float32) for shape in shapes], axis=axis)
    assert refusal.value.status == 161002


def test_pack_reports_a_failed_allocation_or_launch(opgen_test):
    report = opgen_test("pack", "--case", "*/failing-steps")
    assert [case["status"] for case in report["cases"]] == ["passed", "passed"]  # one for each engine


@pytest.mark.parametrize(("ends", "rows"), [([8], 4), ([-2, 4], 4), ([3, 1, 4], 4), ([2], 2)], ids=str)
def test_group_ends_are_not_trusted(ends, rows):
    """The sanitizer faults on any access outside a tensor."""
    y, _ = load("grouped_block_quant")(np.ones((4, 5), np.float32), np.array(ends, np.int32))
    assert (y[:rows] == 127).all()


def test_foreach_norm_has_room_for_any_number_of_partial_sums():
    """One core takes what each of 48 would of 2^30 elements, and more."""
    with closing(
        open_harness(pipeline.compile_spec(CATALOGUE / "foreach_norm.yaml"), find_chip("ascend910b"))
    ) as harness:
        y = np.empty((), np.float32)
        arguments = {"x[0]": Tensor(np.ones(1 << 26, np.float32)), "y[0]": Tensor(y, "out"), "scalar": 2.0}
        harness.call(arguments, core_count=1).check()
    assert y == 8192


def test_split_counts_rows_past_two_to_the_31():
    with closing(open_harness(pipeline.compile_spec(CATALOGUE / "split.yaml"), find_chip("ascend910b"))) as harness:
        shape, attrs = (65536, 32768, 2), {"split_dim": 2, "num_split": 2}
        cores = plan(harness, "int8", {"x": shape}, attrs, core_count=4096, run_kernels=False).block_dim
        x, *y = (SparseTensor((*shape[:2], width), DType.INT8) for width in (2, 1, 1))
        x.array[-1, -1] = 3, 4
        harness.call({"x": x, "y": TensorList(y), **attrs}, core_count=4096, cores=[cores - 1]).check()
        assert [each.array[-1, -1, 0] for each in y] == [3, 4]


def test_slice_takes_a_negative_axis():
    x = np.arange(16, dtype=np.float32).reshape(4, 4)
    np.testing.assert_array_equal(load("slice")(x, begin=[1], end=[3], axes=[-1], steps=[1]), x[:, 1:3])


def test_a_plain_copy_keeps_its_buffer_until_it_is_stored():
    """The sanitizer faults on a load into a buffer that a store still reads."""
    x = np.random.default_rng(0).random(1 << 23, np.float32)
    np.testing.assert_array_equal(load("pack")([x])[0], x)


def test_cores_that_wait_for_one_another_start_together():
    """The simulator faults on a SyncAll without the batch schedule mode."""
    run = load("foreach_norm").run([np.ones(1 << 22, np.float32)])
    assert (run.outputs[0], run.launches[0].block_dim > 1) == ([2048], True)


def test_a_descending_sort_keeps_the_order_of_equal_keys():
    values, indices = load("sort")(f32(0, -0.0, 1, 1, 0), descending=True)
    assert indices.tolist() == [2, 3, 0, 1, 4]
    assert np.signbit(values).tolist() == [False, False, False, True, False]
