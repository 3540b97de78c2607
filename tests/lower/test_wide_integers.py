"""64-bit integers: in pairs of words on the simulated 910B, and mostly in native lanes on the 950."""

import ml_dtypes
import numpy as np
import pytest

from benchmarks import maths_sweep as sweep

UNARY = ("abs", "sign", "negative")
BINARY = (
    *("less", "less_equal", "greater", "greater_equal", "minimum", "maximum", "bitwise_xor"),
    *("left_shift", "right_shift", "floor_divide", "remainder", "fmod", "power"),
)
# As numpy reads them too. The constants are folded into the words, or leave one out.
FORMULAS = (
    *("a + b", "a - b", "a * b", "a == b", "a != b", "~a & b | 0xFF00000001", "where(a < b, a + 1, b)"),
    *("where(a > 0x100000000, 5, a - b)", "(a ^ b) * 0x100000000 + 0xFFFFFFFF", "7 - a ** 2"),
    *("(a << 1) ^ (a << 32) ^ (b << 63) ^ (b >> 31) ^ (a >> 32) ^ (b >> 45) ^ (a >> 64)",),
)
NARROWER = ("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32")
CONVERSIONS = {
    **{dtype: f"cast(a, {dtype})" for dtype in NARROWER},
    "to_float32": "view(cast(a, float32), uint32)",
    "to_bfloat16": "view(cast(a, bfloat16), uint32)",
    "to_float64": "view(cast(a, float64), T)",
    "to_complex64": "view(cast(a, complex64), T)",
    "from_float32": "view(cast(a, int32), float32)",
    "from_float64": "view(a, float64)",
    "from_complex64": "view(a, complex64)",
}
SAMPLE_SIZE = 4096


@pytest.fixture(scope="module", params=["ascend910b", "ascend950"])
def operator(tmp_path_factory, request):
    expressions = {name: sweep.expression(name, "a") for name in UNARY}
    expressions |= {name: sweep.expression(name, "ab") for name in BINARY} | CONVERSIONS
    expressions |= {f"formula{index}": text for index, text in enumerate(FORMULAS)}
    return sweep.load_choice(tmp_path_factory.mktemp("wide"), expressions, ["int64", "uint64"], request.param)


@pytest.fixture(scope="module", params=["int64", "uint64"])
def operands(request):
    """Every pair of edge values, random pairs of every width, every shift count, and near multiples."""
    random = np.random.default_rng(7)
    bits = (0, 1, 8, 16, 20, 24, 31, 32, 33, 40, 53, 54, 62, 63)
    near_powers = [(sign * 2**bit + step) % 2**64 for sign in (1, -1) for bit in bits for step in (-1, 0, 1)]
    edges = np.unique(np.array(near_powers, np.uint64)).view(np.int64)
    shape = (3, SAMPLE_SIZE)
    a, b, c = random.integers(-(2**63), 2**63, shape) >> random.integers(0, 64, shape)
    left, right = (grid.ravel() for grid in np.meshgrid(edges, edges))
    # Halfway between two floats of either width, and just beside that.
    ties = ((a >> 40 << 1 | 1) << 38, (a >> 10 << 1 | 1) << 9)
    step, count = random.integers(-1, 2, SAMPLE_SIZE), random.integers(-2, 67, SAMPLE_SIZE)
    lefts, rights = [left, a, b * c + step, a, *(tie + step for tie in ties)], [right, b, b, count, a, a ^ c << 32]
    return [np.concatenate(side).astype(request.param) for side in (lefts, rights)]


def integer_power(base, exponent):
    wrapped = np.power(base.view(np.uint64), exponent.view(np.uint64)).view(base.dtype)
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, wrapped)


def truncated(x, dtype):
    limits = np.iinfo(dtype)
    return np.array([0 if np.isnan(v) else int(min(max(v, limits.min), limits.max)) for v in x.tolist()], dtype)


@pytest.mark.parametrize("function", UNARY + BINARY)
def test_functions_equal_numpy(operator, operands, function):
    reference = integer_power if function == "power" else getattr(np, function)
    with np.errstate(all="ignore"):
        expected = reference(*operands[: 1 if function in UNARY else 2])
    np.testing.assert_array_equal(operator(*operands, function=function), expected)


@pytest.mark.parametrize("text", FORMULAS)
def test_formulas_equal_numpy(operator, operands, text):
    expected = eval(text, {"a": operands[0], "b": operands[1], "where": np.where})
    np.testing.assert_array_equal(operator(*operands, function=f"formula{FORMULAS.index(text)}"), expected)


@pytest.mark.parametrize("dtype", NARROWER)
def test_narrowing_wraps_and_widening_keeps_the_value(operator, operands, dtype):
    a = operands[0]
    np.testing.assert_array_equal(operator(*operands, function=dtype), a.astype(dtype).astype(a.dtype))


def test_conversions_to_floats_round_once(operator, operands):
    a = operands[0]
    single = a.astype(np.float32)
    for function, bits in {
        "to_float32": single.view(np.uint32),
        "to_bfloat16": single.astype(ml_dtypes.bfloat16).astype(np.float32).view(np.uint32),
        "to_float64": a.astype(np.float64).view(a.dtype),
        "to_complex64": single.astype(np.complex64).view(a.dtype),
    }.items():
        np.testing.assert_array_equal(operator(*operands, function=function), bits, function)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_conversions_from_floats_truncate_and_saturate(operator, dtype):
    random = np.random.default_rng(8)
    powers = np.array([sign * 2.0**bit for sign in (1, -1) for bit in (0, 31, 32, 53, 63, 64)])
    x = np.concatenate(
        [powers, np.nextafter(powers, 0), random.normal(size=2000) * 2.0 ** random.integers(-3, 67, 2000)]
    )
    single = np.concatenate([sweep.special_values(), x.astype(np.float32), np.nextafter(powers.astype(np.float32), 0)])
    double = np.concatenate([x, [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 5e-324, 1e308]])
    for function, values, bits in (
        ("from_float32", single, single.view(np.int32).astype(dtype)),
        ("from_complex64", single, np.stack([single, single[::-1]], -1).view(dtype).ravel()),
        ("from_float64", double, double.view(dtype)),
    ):
        np.testing.assert_array_equal(operator(bits, bits, function=function), truncated(values, dtype), function)
