"""Calls of the hand-written operator in scale/, which breaks a rule of the host on request."""

import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.errors import AclnnError, UsageError
from opgen.hardware.socs import find_chip
from opgen.sim import (
    FORMAT_FRACTAL_NZ,
    POISON_BYTE,
    FloatArray,
    IntArray,
    Placeholder,
    Scalar,
    Simulator,
    SimulatorFault,
    SparseTensor,
    Tensor,
    TensorList,
    build_operator,
    run_example,
)

SCALE = Path(__file__).parent / "scale"


@pytest.fixture(scope="module")
def simulator():
    with Simulator(build_operator(SCALE, find_chip("ascend910b"))) as simulator:
        yield simulator


def scale(simulator, x, y, mistake="", **options):
    return simulator.call("aclnnScale", [Tensor(x), 2.0, mistake, Tensor(y, "out")], **options)


def test_the_simulator_and_the_operator_compile_clean(simulator):
    assert simulator.built.warnings == ""
    assert (simulator.built.runtime.parent / "warnings.txt").read_text() == ""


@pytest.mark.parametrize(("dtype", "engine"), [("float32", "aicore"), ("float16", "aicore"), ("float64", "aicpu")])
@pytest.mark.parametrize("shape", [(), (3, 3001)])
def test_a_contiguous_call_copies_nothing(simulator, dtype, engine, shape):
    x = np.random.default_rng(0).normal(size=shape).astype(dtype)
    y = np.empty_like(x)
    result = scale(simulator, x, y).check()
    np.testing.assert_array_equal(y, x * 2)
    assert [launch.engine for launch in result.launches] == [engine]
    assert result.builtins == ()


VIEWS = {
    "offset": lambda base: base.reshape(-1)[3:27].reshape(4, 6),
    "transposed": lambda base: base[:6, :4].T,
    "stepped": lambda base: base[1:9:2, ::2],
    "reversed": lambda base: base[3::-1, :5:-1],
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("output_view", VIEWS)
@pytest.mark.parametrize("input_view", [*VIEWS, "broadcast"])
def test_views_keep_their_layout(simulator, input_view, output_view, dtype):
    source, target, expected = np.arange(144, dtype=dtype).reshape(12, 12), *np.ones((2, 12, 12), dtype)
    x = np.broadcast_to(source[2, :6], (4, 6)) if input_view == "broadcast" else VIEWS[input_view](source)
    result = scale(simulator, x, VIEWS[output_view](target)).check()
    VIEWS[output_view](expected)[...] = x * 2
    np.testing.assert_array_equal(target, expected)
    assert ("Contiguous" in result.builtins) == (input_view != "offset")
    assert ("ViewCopy" in result.builtins) == (output_view != "offset")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_in_place(simulator, dtype):
    x = np.arange(9000, dtype=dtype)
    scale(simulator, x, x).check()
    np.testing.assert_array_equal(x, np.arange(9000) * 2)


@pytest.mark.parametrize(
    ("mistake", "dtype", "kind", "file"),
    [
        ("double attr", "float32", "attr-type", "op_host/scale_tiling.cpp"),
        ("missing attr", "float32", "launch-arguments", "op_api/aclnn_scale.cpp"),
        ("infer shape", "float32", "inference", "op_api/aclnn_scale.cpp"),
        ("infer dtype", "float64", "inference", "op_api/aclnn_scale.cpp"),
        ("no blocks", "float32", "tiling", "op_api/aclnn_scale.cpp"),
        ("not contiguous", "float32", "not-contiguous", "op_api/aclnn_scale.cpp"),
        ("no launch", "float32", "unwritten-tensor", ""),
        ("no release", "float32", "executor", ""),
        ("small workspace", "float32", "workspace", ""),
        ("ignores strides", "float32", "outside-view", ""),
        ("kernel overruns", "float32", "gm-out-of-bounds", "op_kernel/scale.cpp"),
        ("kernel hangs", "float32", "hang", ""),
        ("cpu skips", "float64", "output-unwritten", "op_api/aclnn_scale.cpp"),
        ("cpu overruns", "float64", "aicpu-out-of-bounds", ""),
        ("cpu underruns", "float64", "aicpu-out-of-bounds", "op_api/aclnn_scale.cpp"),
        ("cpu writes input", "float64", "aicpu-out-of-bounds", ""),
    ],
)
def test_a_mistake_is_a_fault_and_the_next_call_works(simulator, mistake, dtype, kind, file):
    x, y = np.ones(20, dtype)[::2], np.zeros(20, dtype)[::2]
    with pytest.raises(SimulatorFault) as caught:
        scale(simulator, x, y, mistake, timeout=0.2)
    assert (caught.value.kind, caught.value.file) == (kind, file and str(SCALE / file))
    assert (caught.value.line > 0) == bool(file)
    scale(simulator, x, y).check()
    assert (y == 2).all()


def test_a_crash_is_a_fault(simulator):
    with pytest.raises(SimulatorFault, match="crash: the aclnn function touched memory"):
        simulator.call("aclnnScale", [None, 2.0, "no null check", Placeholder((1,), DType.FLOAT32)])


def test_a_result_that_looks_like_poison_is_no_fault(simulator):
    poison = np.frombuffer(bytes([POISON_BYTE]) * 8)
    y = np.zeros(1)
    scale(simulator, poison / 2, y).check()
    assert y == poison


@pytest.mark.parametrize(
    ("x", "mistake", "options", "status", "text"),
    [
        (None, "", {}, 161001, "x is null"),
        (Placeholder((2,), DType.FLOAT32), "", {"null_executor": True}, 161001, "executor"),
        (Placeholder((2,), DType.FLOAT32), "", {"null_workspace_size": True}, 161001, "workspaceSize"),
        (Placeholder((1,) * 9, DType.FLOAT32), "", {}, 161002, "at most 8 dims"),
        (Placeholder((2,), DType.FLOAT32), "tiling fails", {}, 561002, "no tiling today"),
        (Placeholder((2,), DType.INT32), "", {}, 561003, "x DT_INT32"),
        (Placeholder((2,), DType.INT64), "", {}, 561003, "JSON"),
        (Placeholder((2,), DType.FLOAT32, FORMAT_FRACTAL_NZ), "", {}, 561003, "formats"),
        (Placeholder((2,), DType.FLOAT32), "", {"failing_step": 2}, 561103, "Step 2"),
        (Placeholder((2,), DType.FLOAT32), "", {"failing_step": 4}, 561000, "Step 4"),
    ],
)
def test_a_refusal_has_a_status_and_a_reason(simulator, x, mistake, options, status, text):
    result = simulator.call("aclnnScale", [x, 2.0, mistake, Placeholder((2,), DType.FLOAT32)], **options)
    with pytest.raises(AclnnError, match=text) as caught:
        result.check()
    assert caught.value.status == status


def test_a_soc_that_the_definition_lacks_has_no_kernel(simulator):
    with Simulator(simulator.built, find_chip("ascend910_93")) as other:
        assert scale(other, np.ones(1, "float32"), np.ones(1, "float32")).status == 561003


@pytest.mark.parametrize(
    ("left", "right", "promoted"),
    [
        ("float16", "bfloat16", "DT_FLOAT"),
        ("int8", "uint8", "DT_INT16"),
        ("int64", "float16", "DT_FLOAT16"),
        ("complex64", "float64", "DT_COMPLEX128"),
        ("uint16", "int32", "DT_UNDEFINED"),
    ],
)
def test_every_kind_of_argument_arrives(simulator, left, right, promoted):
    members = TensorList([Placeholder((), DType(left)), Tensor(np.zeros(2, right))])
    arguments = [Scalar(1.5, DType.BFLOAT16), IntArray([0, -(2**40)]), FloatArray([0.25]), members, True, 2**62]
    assert simulator.call("aclnnEcho", arguments).message == f"1.5 {-(2**40)} 0.25 {promoted} 1 {2**62}"


@pytest.mark.parametrize("narrow", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fn])
def test_the_built_in_cast_rounds_as_numpy_does(simulator, narrow):
    size = np.dtype(narrow).itemsize
    every = np.arange(256**size, dtype=f"u{size}").view(narrow)
    with np.errstate(all="ignore"):
        wide = every.astype(np.float32)
        ties = wide[:-1] / 2 + wide[1:] / 2
        for x, dtype in [(every, np.float32), (np.concatenate([wide, ties, wide * 1.3, wide * 0.7]), narrow)]:
            y = np.empty(x.shape, dtype)
            simulator.call("aclnnConvert", [Tensor(x), Tensor(y, "out")]).check()
            np.testing.assert_array_equal(y.astype(np.float32), x.astype(dtype).astype(np.float32))


def test_the_built_in_cast_saturates_floats_and_wraps_integers(simulator):
    y = np.empty(4, np.int8)
    simulator.call("aclnnConvert", [Tensor(np.array([-1.9, 300, -np.inf, np.nan])), Tensor(y, "out")]).check()
    assert y.tolist() == [-1, 127, -128, 0]
    simulator.call("aclnnConvert", [Tensor(np.array([-1, 300, 2**62 + 1, 128])), Tensor(y, "out")]).check()
    assert y.tolist() == [-1, 44, 1, -128]


def test_a_plan_shows_the_tiling_without_memory(simulator):
    tensor = Placeholder((10_000,), DType.FLOAT32)
    (launch,) = simulator.plan("aclnnScale", [tensor, 2.0, "", tensor], core_count=2).check().launches
    assert (launch.block_dim, launch.tiling_key, launch.workspace_sizes) == (2, 7, (16 << 20,))
    assert struct.unpack("QQfI", launch.tiling_data) == (10_000, 8192, 2.0, 0)
    buffers = [(buffer.position, buffer.offset, buffer.size, buffer.count) for buffer in launch.ub_buffers]
    assert buffers == [("VECIN", 0, 16384, 2), ("VECOUT", 32768, 16384, 1)]
    stores = [(r.core, r.tensor, r.begin, r.end, r.transfers) for r in launch.gm_ranges if r.written]
    assert stores == [(0, "y", 0, 32768, 2), (1, "y", 32768, 40_000, 1)]


def test_one_core_runs_past_four_billion_elements(simulator):
    x, y = (SparseTensor((2**32 + 100_000,), DType.FLOAT16) for _ in range(2))
    arguments = [x, 2.0, "", y]
    (launch,) = simulator.plan("aclnnScale", arguments, run_kernels=False, core_count=65535).launches
    x.array[-10:] = np.arange(10)
    simulator.call("aclnnScale", arguments, core_count=65535, cores=[launch.block_dim - 1]).check()
    assert y.array[-10:].tolist() == list(range(0, 20, 2))


def test_a_direct_launch_takes_the_defaults_of_the_definition(simulator):
    x, y = np.ones(6, np.float32)[1:], np.zeros(5, np.float32)
    simulator.launch([Tensor(x)], [Tensor(y, "out")]).check()
    assert (y == 3).all()
    simulator.launch([Tensor(x)], [Tensor(y, "out")], {"factor": 5, "mistake": "none"}).check()
    assert (y == 5).all()
    assert len(simulator.launch([Tensor(x[:0])], [Tensor(y[:0], "out")]).check().launches) == 1
    with pytest.raises(UsageError, match="no attr scale"):
        simulator.launch([Tensor(x)], [Tensor(y, "out")], {"scale": 1.0})


def test_the_example_program_runs(simulator):
    done = run_example(simulator.built)
    assert (done.returncode, done.stdout) == (0, "2.5 5\n")
