"""The AI CPU kernel, called through aclnn on the simulator, against numpy and Python's integers."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
import scipy.special
import yaml

import opgen
from opgen import pipeline
from opgen.dtypes import DType
from opgen.emit import aicpu

INTEGERS = [str(dtype) for dtype in DType if dtype.is_integer]
EDGES = [
    0.0,
    1e-45,
    1e-20,
    1e-8,
    0.1,
    0.5,
    0.999,
    1.0,
    1.5,
    2.0,
    2.5,
    3.0,
    9.7,
    88.5,
    100.0,
    16777217.0,
    3e38,
    math.inf,
]
EDGES += [-edge for edge in EDGES] + [math.nan]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def write_spec(folder, name, dtypes, outputs, compute, inputs=None, **more):
    spec = {"spec": 1, "name": name, "socs": ["ascend950"], "dtypes": {"T": {"aicpu": dtypes}}}
    spec |= {"inputs": inputs or {"a": "T", "b": "T"}, "outputs": outputs, "compute": compute, **more}
    path = folder / "spec.yaml"
    path.write_text(yaml.safe_dump(spec, sort_keys=False))
    return path


def load_table(factory, name, dtypes, expressions, output_dtypes=None):
    """One operator with an output for each expression. A call gives {expression: result}."""
    outputs = {f"y{index}": (output_dtypes or {}).get(text, "T") for index, text in enumerate(expressions)}
    compute = "".join(f"{output} = {text}\n" for output, text in zip(outputs, expressions, strict=True))
    operator = opgen.load(write_spec(factory.mktemp(name), name, dtypes, outputs, compute), soc="ascend950")
    return lambda a, b: dict(zip(expressions, operator(a, b), strict=True))


def pairs(values, dtype):
    return np.array(list(itertools.product(values, repeat=2)), dtype).T.copy()


def assert_identical(actual, expected, what):
    np.testing.assert_array_equal(actual, expected, err_msg=what)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual)[numbers], np.signbit(expected)[numbers], err_msg=what)


EXACT = {
    "a + b": np.add,
    "a - b": np.subtract,
    "a * b": np.multiply,
    "a / b": np.divide,
    "a // b": np.floor_divide,
    "a % b": np.remainder,
    "fmod(a, b)": np.fmod,
    "a - (b - a) / (a * -b)": lambda a, b: a - (b - a) / (a * -b),
    "where(a < b, -a, inf)": lambda a, b: np.where(a < b, -a, np.inf),
    "(a != b) & ~(a >= b)": lambda a, b: (a != b) & ~(a >= b),
    "minimum(a, b) + 0.0": lambda a, b: np.minimum(a, b) + 0.0,
    "maximum(a, b) + 0.0": lambda a, b: np.maximum(a, b) + 0.0,
} | {
    f"{name}(a)": lambda a, _, name=name: getattr(np, name)(a)
    for name in ("abs", "sign", "signbit", "isnan", "isinf", "isfinite", "floor", "ceil", "trunc", "round", "sqrt")
}
LIBRARY = "exp expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh"
ROUNDED = {f"{name}(a)": lambda a, _, name=name: getattr(np, name)(a) for name in LIBRARY.split()} | {
    "a ** b": np.power,
    "arctan2(a, b)": np.arctan2,
    "rsqrt(a)": lambda a, _: 1 / np.sqrt(a),
    "sigmoid(a)": lambda a, _: scipy.special.expit(a),
    "erf(a)": lambda a, _: scipy.special.erf(a),
    "erfc(a)": lambda a, _: scipy.special.erfc(a),
}


@pytest.fixture(scope="module")
def floats(tmp_path_factory):
    return load_table(tmp_path_factory, "Floats", ["float32", "float64"], [*EXACT, *ROUNDED])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_arithmetic_is_numpys_to_the_bit(floats, dtype):
    a, b = pairs(EDGES, dtype)
    results = floats(a, b)
    for text, reference in EXACT.items():
        assert_identical(results[text], reference(a, b).astype(dtype), text)


def test_float32_functions_are_within_4_ulp(floats):
    chance = np.random.default_rng(0)
    spread = chance.standard_normal((2, 20000)) * 10 ** chance.uniform(-3, 2, (2, 20000))
    a, b = np.concatenate([pairs(EDGES, np.float32), spread.astype(np.float32)], axis=1)
    results = floats(a, b)
    for text, reference in ROUNDED.items():
        exact = reference(a.astype(np.float64), b.astype(np.float64))
        finite = np.isfinite(rounded := exact.astype(np.float32))
        np.testing.assert_array_equal(results[text][~finite], rounded[~finite], err_msg=text)
        assert np.max((np.abs(results[text] - exact) / np.spacing(np.abs(rounded)))[finite]) <= 4, text


def integer_power(a, b, bits):
    return pow(a, b, 1 << bits) if b >= 0 else a ** (b & 1) if abs(a) == 1 else 0


INTEGER_RULES = {
    "a + b": lambda a, b, _: a + b,
    "a - b": lambda a, b, _: a - b,
    "a * b": lambda a, b, _: a * b,
    "a // b": lambda a, b, _: a // b if b else 0,
    "a % b": lambda a, b, _: a % b if b else 0,
    "fmod(a, b)": lambda a, b, _: abs(a) % abs(b) * (-1 if a < 0 else 1) if b else 0,
    "a ** b": integer_power,
    "-a": lambda a, b, _: -a,
    "abs(a)": lambda a, b, _: abs(a),
    "sign(a)": lambda a, b, _: (a > 0) - (a < 0),
    "a << b": lambda a, b, bits: a << b if 0 <= b < bits else 0,
    "a >> b": lambda a, b, bits: a >> (b if 0 <= b < bits else bits),
    "(a & b) | (~a ^ 5)": lambda a, b, _: (a & b) | (~a ^ 5),
    "clip(a, 3, b)": lambda a, b, _: min(max(a, 3), b),
    "where((a < 0) | (b > 200), a, 7)": lambda a, b, _: a if a < 0 or b > 200 else 7,
}


@pytest.fixture(scope="module")
def integers(tmp_path_factory):
    return load_table(tmp_path_factory, "Integers", INTEGERS, list(INTEGER_RULES))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_exact_and_wrap(integers, dtype):
    info = np.iinfo(dtype)
    edges = {info.min, info.min + 1, -7, -2, -1, 0, 1, 2, 3, info.bits - 1, info.bits, info.max // 2, info.max}
    a, b = pairs(sorted(edge for edge in edges if edge >= info.min), dtype)
    results = integers(a, b)
    for text, rule in INTEGER_RULES.items():
        exact = [rule(x, y, info.bits) for x, y in zip(a.tolist(), b.tolist(), strict=True)]
        assert results[text].tolist() == [(value - info.min) % (1 << info.bits) + info.min for value in exact], text


COMPLEX_LIBRARY = "abs sqrt exp log sin cos tan sinh cosh tanh isnan isinf isfinite"
COMPLEX_RULES = {
    "a + b - 2": lambda a, b: a + b - 2,
    "a * b": np.multiply,
    "a / b": np.divide,
    "a ** b": np.power,
    "rsqrt(a)": lambda a, _: 1 / np.sqrt(a),
    "sigmoid(a)": lambda a, _: 1 / (1 + np.exp(-a)),
    "where(a == b, a, -b)": lambda a, b: np.where(a == b, a, -b),
} | {f"{name}(a)": lambda a, _, name=name: getattr(np, name)(a) for name in COMPLEX_LIBRARY.split()}


def test_complex_numbers_are_numpys(tmp_path_factory):
    operator = load_table(tmp_path_factory, "Complexes", ["complex64", "complex128"], list(COMPLEX_RULES))
    values = [0, 1, -1, 2, -3, 0.5, 1j, 3 - 4j, -2.5 + 0.125j, complex(-4, -0.0), complex(math.nan, 1), math.inf]
    for dtype, tolerance in ((np.complex64, 1e-6), (np.complex128, 1e-14)):
        a, b = pairs(values, dtype)
        results = operator(a, b)
        for text, reference in COMPLEX_RULES.items():
            expected = reference(a.astype(np.complex128), b.astype(np.complex128)).astype(dtype)
            np.testing.assert_allclose(results[text], expected, rtol=tolerance, atol=tolerance, err_msg=text)


def numpy_dtype(dtype):
    return np.dtype(getattr(ml_dtypes, str(dtype), str(dtype)))


NARROW = [dtype for dtype in DType if dtype.widened is not dtype]
TARGETS = [*NARROW, DType.BOOL, DType.INT8, DType.UINT32, DType.INT64, DType.UINT64, DType.FLOAT64]


@pytest.fixture(scope="module")
def cast_to(tmp_path_factory):
    targets = {f"cast(a, {dtype})": str(dtype) for dtype in TARGETS}
    sources = [*map(str, NARROW), "int64", "float32", "float64", "complex64"]
    table = load_table(tmp_path_factory, "Casts", sources, list(targets), targets)
    return lambda values, dtype: table(values, values)[f"cast(a, {dtype})"]


def every_value(dtype):
    return np.arange(1 << 8 * dtype.size, dtype=f"u{dtype.size}").view(numpy_dtype(dtype))


@pytest.mark.parametrize("dtype", NARROW)
def test_every_narrow_float_widens_exactly(cast_to, dtype):
    values = every_value(dtype)
    assert_identical(cast_to(values, DType.FLOAT64), values.astype(np.float64), dtype)


@pytest.mark.parametrize("dtype", NARROW)
def test_rounding_at_and_beside_every_tie(cast_to, dtype):
    values = every_value(dtype).astype(np.float64)
    values = np.unique(values[np.isfinite(values)])
    ties = ((values[:-1] + values[1:]) / 2).astype(np.float32)
    around = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), np.float32(EDGES), [65520]])
    around = around.astype(np.float32)
    saturated = np.where(np.isfinite(around), np.clip(around, values[0], values[-1]), around).astype(np.float32)
    expected = (saturated if dtype.size == 1 else around).astype(numpy_dtype(dtype))
    assert_identical(cast_to(around, dtype).astype(np.float32), expected.astype(np.float32), dtype)


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.BFLOAT16, DType.FLOAT8_E4M3FN])
def test_a_double_is_rounded_once(cast_to, dtype):
    values = every_value(dtype).astype(np.float64)
    values = np.unique(values[np.isfinite(values)])
    ties = (values[:-1] + values[1:]) / 2
    np.testing.assert_array_equal(cast_to(np.nextafter(ties, np.inf), dtype).astype(np.float64), values[1:])
    np.testing.assert_array_equal(cast_to(np.nextafter(ties, -np.inf), dtype).astype(np.float64), values[:-1])


@pytest.mark.parametrize("source", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("dtype", [dtype for dtype in TARGETS if dtype.is_integer])
def test_a_float_truncates_and_saturates(cast_to, source, dtype):
    low, high = dtype.limits
    values = np.array([*EDGES, low, high, high * 0.999, low - 0.9], source)
    expected = [0 if math.isnan(value) else int(max(low, min(high, value))) for value in values.real.tolist()]
    assert cast_to(values, dtype).tolist() == expected


def test_integers_wrap_and_bool_is_not_zero(cast_to):
    assert cast_to(np.int64([127, 128, -129, 1 << 40]), DType.INT8).tolist() == [127, -128, 127, 0]
    assert cast_to(np.int64([2049, 2051, 1 << 40]), DType.FLOAT16).tolist() == [2048, 2052, math.inf]
    assert cast_to(np.complex64([0, -0.0, 1j, math.nan]), DType.BOOL).tolist() == [False, False, True, True]


UPDATE = """\
gain = weights[0] * len(weights) + steps[-1]
decay = exp(-rate) * gain
slow = log(a) * a.size
g = b * decay if mode == "fast" else slow
a = a + (g if bias is None else g + bias)
"""


@pytest.fixture(scope="module")
def update_spec(tmp_path_factory):
    inputs = {"a": "T", "b": "T", "bias": {"dtype": "T", "optional": True}, "rate": {"dtype": "T", "scalar": True}}
    attrs = {
        "mode": {"type": "str", "choices": ["fast", "slow"], "default": "fast"},
        "weights": {"type": "floats", "default": [0.5, 9]},
        "steps": {"type": "ints", "default": [7, 2]},
    }
    dtypes = ["float16", "bfloat16", "float32", "float64"]
    return write_spec(tmp_path_factory.mktemp("update"), "Update", dtypes, {"a": "T"}, UPDATE, inputs, attrs=attrs)


@pytest.fixture(scope="module")
def update(update_spec):
    return opgen.load(update_spec, soc="ascend950")


@pytest.mark.parametrize(
    "shapes",
    [
        [(), (), ()],
        [(513,), (513,), (1,)],
        [(1000, 3), (3,), (1000, 1)],
        [(3, 700), (700,), (3, 1)],
        [(4, 256), (4, 1), (256,)],
        [(2, 3, 2, 3, 2, 3, 2, 3), (2, 1, 2, 1, 2, 1, 2, 1), (3, 1, 3, 1, 3, 1, 3)],
        [(5, 1, 6, 7, 8), (1, 6, 1, 1), (5, 1, 1, 7, 8)],
    ],
    ids=str,
)
def test_broadcasting_in_place(update, shapes):
    chance = np.random.default_rng(1)
    a, b, bias = (np.asarray(chance.integers(1, 1000, shape), np.float64) for shape in shapes)
    expected = a + (b * 3 + bias)
    np.testing.assert_array_equal(update(a, b, bias, 0.0), expected)


def test_only_the_branch_taken_reads_its_inputs(update):
    a = np.float64([1, 2, 3])
    expected = a + np.log(a) * 3
    np.testing.assert_allclose(update(a, np.zeros(7), None, 1.0, mode="slow"), expected, rtol=1e-15)


def test_a_narrow_float_is_rounded_only_when_it_is_stored(update):
    result = update(np.float16([-60000]), np.float16([30000]), None, 0.0)  # 90000 on the way
    assert result.tolist() == [30000]


def test_dtypes_with_one_formula_share_one_body(update_spec):
    kernel = aicpu.files(pipeline.compile_spec(update_spec).operator)
    assert kernel["op_kernel_aicpu/update_aicpu.cpp"].count("// slow = log(a) * a.size") == 1
    assert not any("<complex>" in text or "WrappingAdd" in text for text in kernel.values())
