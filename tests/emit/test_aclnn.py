"""The generated aclnn functions on the simulator: their checks and status codes, and the steps around the kernel."""

import functools
from pathlib import Path

import numpy as np
import pytest

from opgen import pipeline
from opgen.dtypes import DType
from opgen.hardware.socs import find_chip
from opgen.sim import FloatArray, IntArray, Placeholder, Scalar, Simulator, Tensor, TensorList, build_operator
from opgen.sim.arguments import FORMAT_FRACTAL_NZ

NULL, INVALID, INNER_NULL, NO_EXECUTOR = 161001, 161002, 561103, 561101
SPECS = Path(__file__).parent / "specs"
F16, F32 = DType.FLOAT16, DType.FLOAT32
ONE = Scalar(1.0, F32)


@functools.cache
def build(name, soc):
    return build_operator(pipeline.render([pipeline.compile_spec(SPECS / f"{name}.yaml")])[name], find_chip(soc))


def simulator(name, soc="ascend910b"):
    return Simulator(build(name, soc), find_chip(soc))


@pytest.fixture(scope="module")
def mix():
    with simulator("mix") as running:
        yield running


@pytest.fixture(scope="module")
def update():
    with simulator("update") as running:
        yield running


@pytest.fixture(scope="module")
def cast():
    with simulator("cast") as running:
        yield running


def blank(shape=(4,), dtype=F32, **more):
    return Placeholder(shape, dtype, **more)


def assert_refused(result, status, cause):
    assert (result.status, result.launches) == (status, ())
    assert cause in result.message


@pytest.mark.parametrize(
    ("changes", "status", "cause"),
    [
        ({"a": None}, NULL, "a"),
        ({"divisor": None}, NULL, "divisor"),
        ({"y": None, "a": blank(dtype=DType.UINT16)}, NULL, "y"),
        ({"a": blank(dtype=DType.UINT16)}, INVALID, "no common dtype: a is DT_UINT16, b is DT_FLOAT"),
        ({"a": blank((3,), DType.COMPLEX64)}, INVALID, "no kernel for T = DT_COMPLEX64"),
        ({"y": blank(dtype=DType.INT32)}, INVALID, "cannot be cast"),
        ({"a": blank((1,) * 9)}, INVALID, "a has 9 dims"),
        ({"b": blank(format=FORMAT_FRACTAL_NZ)}, INVALID, "b has the private format"),
        ({"a": blank((3,))}, INVALID, "the shapes of a and b do not broadcast"),
        ({"y": blank((1, 4))}, INVALID, "y must have the shape"),
        ({"a": blank((0, 4)), "y": blank((0, 4), DType.INT32)}, INVALID, "cannot be cast"),
    ],
)
def test_a_bad_call_is_refused_in_canns_order_with_its_cause(mix, changes, status, cause):
    arguments = {"a": blank(), "b": blank(), "divisor": ONE, "y": blank()} | changes
    assert_refused(mix.call("aclnnMix", list(arguments.values())), status, cause)


@pytest.mark.parametrize("null", ["null_workspace_size", "null_executor"])
def test_the_two_results_may_not_be_null(mix, null):
    assert mix.call("aclnnMix", [blank(), blank(), ONE, blank()], **{null: True}).status == NULL
    assert mix.call("aclnnInplaceMix", [blank(), blank(), ONE], **{null: True}).status == NULL


def test_in_place_checks_for_null_before_it_looks_at_the_tensor(mix):
    assert mix.call("aclnnInplaceMix", [None, blank(), ONE]).status == NULL


def test_in_place_cannot_grow_its_tensor(mix):
    assert_refused(mix.call("aclnnInplaceMix", [blank((1,)), blank(), ONE]), INVALID, "must have the shape")


def test_an_empty_call_succeeds_without_a_launch(mix):
    result = mix.call("aclnnMix", [blank((0, 1)), blank(), ONE, blank((0, 4))])
    assert (result.status, result.workspace_size, result.launches) == (0, 0, ())


@pytest.mark.parametrize(
    ("a", "b", "divisor", "out", "engine", "expected"),
    [
        # Rounded to float16 the divisor would be 1, and the result 3.
        (np.float16(3), np.float16(0), Scalar(1.0004, DType.FLOAT64), "float16", "aicore", 3 - 2**-9),
        (np.float16(2048), np.float32(1), ONE, "float32", "aicore", 2049),
        # A double scalar does not widen float16, which holds 2049 as 2048.
        (np.float16(2048), np.float16(1), Scalar(1, DType.FLOAT64), "float64", "aicore", 2048),
        (np.int8(100), np.uint8(200), Scalar(1, DType.INT64), "int32", "aicpu", 300),
        (np.int8(100), np.int8(100), Scalar(0.5, DType.FLOAT64), "float32", "aicore", 400),
    ],
)
def test_promotion_follows_canns_tables(mix, a, b, divisor, out, engine, expected):
    y = np.empty(3, out)
    result = mix.call("aclnnMix", [Tensor(np.full(3, a)), Tensor(np.full(3, b)), divisor, Tensor(y, "out")]).check()
    assert (result.launches[0].engine, y.tolist()) == (engine, [expected] * 3)


def test_every_failed_allocation_or_launch_is_reported(mix):
    def run(**options):
        a, b, y = np.ones((2, 3), np.float16).T, np.ones(2, np.float32), np.empty((2, 3), np.float64).T
        return mix.call("aclnnMix", [Tensor(a), Tensor(b), ONE, Tensor(y, "out")], **options)

    steps = run().check().steps
    assert steps >= 7
    assert {run(failing_step=step).status for step in range(1, steps + 1)} <= {INNER_NULL, NO_EXECUTOR}


def test_an_output_may_be_an_input_but_not_part_of_one(mix):
    data = np.arange(9, dtype=np.float32)
    shifted = [Tensor(data[:8]), Tensor(np.ones(8, np.float32)), ONE, Tensor(data[1:], "out")]
    assert_refused(mix.call("aclnnMix", shifted), INVALID, "overlaps an input in part")
    assert_refused(mix.call("aclnnInplaceMix", [Tensor(data, "inout"), Tensor(data[:1]), ONE]), INVALID, "overlaps")
    mix.call("aclnnInplaceMix", [Tensor(data, "inout"), Tensor(data), ONE]).check()
    assert data.tolist() == list(range(0, 18, 2))


def test_a_strided_input_may_overlap_the_output(mix):
    data = np.arange(4, dtype=np.float32).reshape(2, 2)
    mix.call("aclnnInplaceMix", [Tensor(data, "inout"), Tensor(data.T), ONE]).check()
    assert data.tolist() == [[0, 3], [3, 6]]


def test_the_310p_has_its_own_dtypes_and_broadcasts_only_on_the_ai_cpu():
    def arguments(dtype, shape):
        return [blank((64,), dtype), blank(shape, dtype), ONE, blank((64,), dtype)]

    with simulator("mix", "ascend310p") as running:
        assert_refused(running.call("aclnnMix", arguments(DType.BFLOAT16, (64,))), INVALID, "no kernel for T = DT_B")
        assert_refused(running.call("aclnnMix", arguments(F32, (1,))), INVALID, "cannot broadcast")
        assert running.plan("aclnnMix", arguments(F32, (64,))).check().launches[0].engine == "aicore"
        assert running.plan("aclnnMix", arguments(DType.FLOAT64, (1,))).check().launches[0].engine == "aicpu"


def test_an_output_may_be_an_input_only_in_a_call_of_one_stage():
    def call(running, size):
        a, b, z = np.ones(8, np.float32), np.full(size, 3, np.float32), np.empty(size, np.float32)
        result = running.call("aclnnTwoShapes", [Tensor(a), Tensor(b), Tensor(b), Tensor(a, "out"), Tensor(z, "out")])
        return result, a.tolist(), z.tolist()

    apart = [blank((8,)), blank((3,)), blank((3,)), blank((8,)), blank((3,))]
    with simulator("two_shapes") as running:
        result, y, z = call(running, 8)
        assert (result.status, y, z) == (0, [2] * 8, [9] * 8)
        assert_refused(call(running, 3)[0], INVALID, "pass a copy")
        running.plan("aclnnTwoShapes", apart).check()
    with simulator("two_shapes", "ascend310p") as running:
        assert_refused(running.call("aclnnTwoShapes", apart), INVALID, "give all inputs and outputs one shape")


def test_with_a_view_only_the_declared_list_may_be_updated():
    x, b = np.arange(3, dtype=np.float32), np.full(3, 10, np.float32)
    with simulator("mirror_all") as running:
        over_b = [TensorList([Tensor(x)]), TensorList([Tensor(b)]), TensorList([Tensor(b, "out")])]
        assert_refused(running.call("aclnnMirrorAll", over_b), INVALID, "overlaps an input")
        running.call("aclnnInplaceMirrorAll", [TensorList([Tensor(x, "inout")]), TensorList([Tensor(b[:1])])]).check()
    assert x.tolist() == [12, 11, 10]


@pytest.mark.parametrize(("capped", "expected"), [(False, -5.0), (True, -1.0)])
def test_state_is_updated_in_place_even_through_a_strided_view(update, capped, expected):
    storage, m = np.ones((3, 8), np.float32), np.ones((3, 4), np.float32)
    limit = Tensor(np.ones((3, 4), np.float32)) if capped else None
    constants = [Tensor(np.full(size, 2, np.float32)) for size in (4, 1)]
    update.call(
        "aclnnUpdate", [Tensor(storage[:, ::2], "inout"), Tensor(m, "inout"), *constants, limit, capped]
    ).check()
    assert storage.tolist() == [[expected, 1.0] * 4] * 3
    assert m.tolist() == [[3.0] * 4] * 3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lr": blank((1,), F16)}, "lr must be DT_FLOAT, but is DT_FLOAT16"),
        ({"limit": blank((3, 4), F16)}, "limit must be DT_FLOAT"),
        ({"m": blank((1, 4))}, "m must have the shape [..., H]"),
        ({"limit": blank((4,))}, "limit must have the shape [..., H]"),
        ({"lr": blank(())}, "lr must have the shape [1]"),
        ({"capped": True}, "not capped or limit is not None"),
    ],
)
def test_dtypes_patterns_and_conditions_are_exact(update, changes, cause):
    arguments = {"var": blank((3, 4)), "m": blank((3, 4)), "gain": blank(), "lr": blank((1,)), "limit": None}
    assert_refused(update.call("aclnnUpdate", list((arguments | {"capped": False} | changes).values())), INVALID, cause)


def cast_arguments(**changes):
    arguments = {
        "errno": blank(),
        "workspace": None,
        "x_shape": None,
        "I": 'a"b',
        "new": F16.code,
        "linux": 0.0,
        "LINUX": IntArray([1, 20]),
        "call": FloatArray([0.5]),
        "executor": blank(dtype=F16),
        "x": None,
    }
    return list((arguments | changes).values())


@pytest.mark.parametrize(
    ("changes", "status", "cause"),
    [
        ({"I": None}, NULL, "must not be null"),
        ({"LINUX": None}, NULL, "linux"),
        ({"I": "%n"}, INVALID, 'I must be one of: a"b, %s*/??/'),
        ({"new": DType.INT8.code}, INVALID, "half_ = DT_INT8"),
        ({"new": F16.code + 2**32}, INVALID, "no kernel"),
        ({"new": F32.code}, INVALID, "must be DT_FLOAT, but is DT_FLOAT16"),
        ({"LINUX": IntArray([1])}, INVALID, "len(LINUX) % 2 == 0"),
        ({"linux": 16777217.0}, INVALID, "linux != 16777216"),  # once it is a float32
        ({"x": blank(dtype=F32)}, INVALID, "x must be DT_BOOL"),
        ({"I": "%s*/??/", "new": F32.code, "executor": blank()}, INVALID, "half_ == float16"),
    ],
)
def test_attrs_of_every_type_are_checked(cast, changes, status, cause):
    assert_refused(cast.call("aclnnCast", cast_arguments(**changes)), status, cause)


@pytest.mark.parametrize(
    ("size", "dtype", "engine"), [(8, "float32", "aicore"), (7, "float32", "aicpu"), (8, "int64", "aicpu")]
)
@pytest.mark.parametrize("with_optionals", [False, True])
def test_hostile_names_run_on_the_engine_that_the_spec_asks_for(cast, size, dtype, engine, with_optionals):
    data, y, positive = np.arange(size, dtype=dtype), np.empty(size, np.float16), np.empty(size, bool)
    changes = {"errno": Tensor(data), "I": "%s*/??/", "executor": Tensor(y, "out")}
    if with_optionals:
        changes |= {"workspace": Tensor(data), "x_shape": Scalar(4, DType.INT32), "x": Tensor(positive, "out")}
    result = cast.call("aclnnCast", cast_arguments(**changes)).check()
    assert result.launches[0].engine == engine
    assert y.tolist() == ((2 * data + 4 if with_optionals else data) * 0.5 + 3 + 20).tolist()
    assert not with_optionals or positive.tolist() == (data > 0).tolist()


@pytest.mark.parametrize("name", ["cast", "mix", "update"])
def test_the_sources_compile_without_a_warning(name):
    assert build(name, "ascend910b").warnings == ""
