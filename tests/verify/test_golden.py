import ml_dtypes
import numpy as np
import pytest

from opgen.dtypes import DType
from opgen.spec.model import Aclnn, Attr, Fallback, Spec, Tensor, TypeVariable
from opgen.verify.golden import InvalidCall, TensorInfo, describe, evaluate, plan_call

F32 = DType.FLOAT32
INF, NAN = np.inf, np.nan


def golden(formula, output, attrs=None, **inputs):
    attrs = attrs or {}
    spec = Spec.model_construct(
        name="Case",
        inputs={name: Tensor.model_construct(dtype=describe(array).dtype) for name, array in inputs.items()},
        outputs={"y": Tensor.model_construct(dtype=DType(output))},
        attrs={name: Attr(type=type(value).__name__) for name, value in attrs.items()},
        compute=f"y = {formula}",
    )
    return evaluate(plan_call(spec, {name: describe(array) for name, array in inputs.items()}, attrs), inputs)["y"]


@pytest.mark.parametrize(
    ("formula", "dtype", "x", "output", "expected"),
    [
        ("x * 2 / 4", "float16", [60000], "float16", [30000]),
        ("cast(x * 2, float16) / 4", "float16", [60000], "float16", [INF]),
        ("x + 1", "float16", [2048, 2050], "float16", [2048, 2052]),
        ("x == 0.1", "float32", [0.1], "bool", [True]),
        ("x + 0.0", "int32", [2**24 + 1], "float64", [2**24]),
        ("x / 2", "int8", [7], "float32", [3.5]),
        ("x * x", "int8", [100], "int32", [16]),
        ("x + 1", "int64", [2**63 - 1, 2**53], "int64", [-(2**63), 2**53 + 1]),
        ("x // 0 + x % 0 + fmod(x, 0)", "int32", [5, -5], "int32", [0, 0]),
        ("x // -1", "int32", [-(2**31)], "int32", [-(2**31)]),
        ("x % 3 * 10 + fmod(x, 3)", "int32", [-7], "int32", [19]),
        ("x ** -3", "int8", [1, -1, 2, 0, -128], "int8", [1, -1, 0, 0, 0]),
        ("x * 2 ** -1", "int8", [3], "float32", [1.5]),
        ("x * 1.0 + (1 << 63)", "int8", [0], "float32", [2.0**63]),
        ("x ** 0.5", "float32", [-INF, -0.0], "float32", [INF, 0.0]),
        ("64 << x", "int8", [1, 8, -1], "int8", [-128, 0, 0]),
        ("-64 >> x", "int8", [1, 8, -1], "int8", [-32, -1, -1]),
        ("x + x", "bool", [True], "int32", [1]),
        ("x + 1", "bool", [True], "int32", [2]),
        ("x << x", "bool", [True], "int32", [2]),
        ("x < 300", "int8", [127, 44], "bool", [True, True]),
        ("x == -1", "uint8", [255], "bool", [False]),
        ("where(x, 2 ** 40, 0)", "bool", [True], "int64", [2**40]),
        ("where(x > 0, 0.1, 0)", "float64", [1], "float64", [0.1]),
        ("x", "float32", [NAN, 1e30, -1e30, -1.9], "int64", [0, 2**63 - 1, -(2**63), -1]),
        ("x", "float32", [300, -5], "uint8", [255, 0]),
        ("x", "int32", [300], "uint8", [44]),
        ("x", "int32", [2**24 + 2**16 + 1], "bfloat16", [2**24]),
        ("x", "float32", [1e6, -1e6, INF], "float8_e5m2", [57344, -57344, INF]),
        ("x", "complex64", [1 + 2j], "float32", [1]),
        ("abs(x)", "complex64", [3 + 4j], "float32", [5]),
        ("view(x, int32)", "float16", [1], "int32", [0x3F800000]),
        ("round(x)", "float32", [0.5, 1.5, -0.5], "float32", [0, 2, -0.0]),
        ("clip(x, 0, 1)", "float32", [NAN, 2], "float32", [NAN, 1]),
        ("x * x.size + x.shape[-1] + len(x.shape)", "int32", [1, 2], "int32", [5, 7]),
    ],
)
def test_number_rules(formula, dtype, x, output, expected):
    result = golden(formula, output, x=np.array(x, dtype))
    assert result.dtype.name == output
    assert repr(result.tolist()) == repr(np.array(expected, result.dtype).tolist())


def test_float_attr_is_rounded_to_float32():
    assert golden("x * k", "float64", {"k": 0.1}, x=np.ones(1)) == float(np.float32(0.1))


def test_attr_that_does_not_fit_wraps_only_if_it_is_cast():
    assert golden("x + cast(k, int8)", "int32", {"k": 257}, x=np.ones(1, "int8")) == 2
    with pytest.raises(InvalidCall, match="257 does not fit in int8"):
        golden("x + k", "int32", {"k": 257}, x=np.ones(1, "int8"))


def test_branches_share_a_type_only_when_the_call_decides():
    x = np.array([2**24 + 1], "int32")
    assert golden("x if k else x / 2", "int32", {"k": True}, x=x) == 2**24
    assert golden("x if k or 1 in {1, 2} else x / 2", "int32", {"k": True}, x=x) == 2**24 + 1
    assert golden("x if 1 < 2 else x / 2", "int32", x=x) == 2**24 + 1


def test_large_strided_operands_broadcast():
    a = np.arange(3 * 70000, dtype="int32").reshape(70000, 3).T[:, None, :]
    b = np.array([[1], [2]], "int32")
    np.testing.assert_array_equal(golden("a * b", "int32", a=a, b=b), a * b)


SCALED = Spec.model_construct(
    name="Scaled",
    dtypes={"T": TypeVariable(aicore=(DType.FLOAT16, DType.BFLOAT16, F32))},
    inputs={
        "x": Tensor(dtype="T", shape=("...", "H")),
        "gain": Tensor(dtype="T", shape=("H",), optional=True),
        "pairs": Tensor(dtype="T", shape="[...rest, H // 2] if k > 0 else [1]", optional=True),
    },
    outputs={"y": Tensor(dtype="T")},
    attrs={"k": Attr(type="int", default=1), "rank": Attr(type="int", value="x.ndim")},
    require=("0 <= k < 5",),
    fallback=Fallback(when="H > 100"),
    compute="y = x if gain is None else x * gain",
)


def test_a_call_is_planned_without_data():
    call = plan_call(SCALED, {"x": TensorInfo((2**40, 128), F32), "pairs": TensorInfo((3, 64), F32)})
    assert call.outputs == {"y": TensorInfo((2**40, 128), F32)}
    assert call.dims == {"...": (2**40,), "H": 128, "rest": (3,)}
    assert call.attrs == {"k": 1, "rank": 2}
    assert call.falls_back
    assert call.branches == {(1, 9, True)}


@pytest.mark.parametrize(
    "lines",
    [
        "t = x + bias",
        "t = x\nt += bias",
        "u = x + bias\nt = u * 2",
        "x, t = x * 1, x + bias",
        "u, t = split(x + bias, 2)",
    ],
)
def test_a_line_makes_a_call_invalid_only_if_an_output_reads_it(lines):
    spec = Spec.model_construct(
        name="Case",
        inputs={"x": Tensor(dtype=F32), "bias": Tensor(dtype=F32, optional=True)},
        outputs={"y": Tensor(dtype=F32)},
        attrs={"biased": Attr(type="bool")},
        compute=f"{lines}\ny = t if biased else x",
    )
    x = TensorInfo((4,), F32)
    for bias, reason in [(None, "needs the optional input"), (TensorInfo((3,), F32), "do not broadcast")]:
        assert plan_call(spec, {"x": x, "bias": bias}, {"biased": False}).outputs == {"y": x}
        with pytest.raises(InvalidCall, match=reason):
            plan_call(spec, {"x": x, "bias": bias}, {"biased": True})


@pytest.mark.parametrize(
    ("inputs", "attrs", "kind", "reason"),
    [
        ({}, {}, "missing", "'x' is required"),
        ({"x": ((), F32)}, {}, "shape", "'x' has the shape"),
        ({"x": ((1,) * 9, F32)}, {}, "shape", "rank 9"),
        ({"x": ((2, 4), F32), "gain": ((1,), F32)}, {}, "shape", "'gain' has the shape"),
        ({"x": ((2, 4), F32), "pairs": ((2,), F32)}, {"k": 0}, "shape", "'pairs' has the shape"),
        ({"x": ((4,), DType.INT8)}, {}, "dtype", "T=int8"),
        ({"x": ((4,), F32), "gain": ((4,), DType.FLOAT16)}, {}, "dtype", "differ"),
        ({"x": ((4,), F32)}, {"k": 5}, "require", "0 <= k < 5"),
        ({"x": ((4,), F32)}, {"k": 0.5}, "attr", "of type int"),
        ({"x": ((4,), F32)}, {"kk": 1}, "attr", "no attr 'kk'"),
    ],
)
def test_an_invalid_call_says_why(inputs, attrs, kind, reason):
    with pytest.raises(InvalidCall, match=reason) as refusal:
        plan_call(SCALED, {name: TensorInfo(*info) for name, info in inputs.items()}, attrs)
    assert refusal.value.kind == kind


def test_promotion_rounds_an_input_to_the_common_dtype():
    spec = SCALED.model_copy(update={"aclnn": Aclnn(promote=True)})
    mixed = {"x": describe(np.ones(1, "float16")), "gain": describe(np.ones(1, ml_dtypes.bfloat16))}
    assert plan_call(spec, mixed).signature["T"] is F32
    inputs = {"x": np.array([2049], "int32"), "gain": np.array([3], "float16")}
    call = plan_call(spec, {name: describe(array) for name, array in inputs.items()})
    assert evaluate(call, inputs)["y"] == 6144
