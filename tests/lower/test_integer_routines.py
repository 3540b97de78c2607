"""The 32-bit integer routines on the simulated 950, whose inexact division is their hardest case, and the 910B."""

import numpy as np
import pytest

from benchmarks import maths_sweep as sweep

UNARY = ("abs", "sign", "negative")
BINARY = (
    *("less", "less_equal", "greater", "greater_equal", "minimum", "maximum", "bitwise_xor"),
    *("left_shift", "right_shift", "floor_divide", "remainder", "fmod", "power"),
)
CONVERSIONS = {"to_float": "view(cast(a, float32), T)", "from_float": "cast(view(a, float32), T)"}
SAMPLE_SIZE = 8192


@pytest.fixture(scope="module", params=["ascend910b", "ascend950"])
def operator(tmp_path_factory, request):
    expressions = {name: sweep.expression(name, "a") for name in UNARY}
    expressions |= {name: sweep.expression(name, "ab") for name in BINARY} | CONVERSIONS
    folder = tmp_path_factory.mktemp("integers")
    return sweep.load_choice(folder, expressions, ["int32", "uint32"], request.param)


@pytest.fixture(scope="module", params=["int32", "uint32"])
def operands(request):
    """Every pair of edge values, random pairs of every width, and exact multiples."""
    random = np.random.default_rng(5)
    near_powers = [sign * 2**bit + step for sign in (1, -1) for bit in range(33) for step in (-1, 0, 1)]
    edges = np.unique(np.array([*near_powers, *range(34)]).astype(np.int32))
    a, b, c = random.integers(-(2**31), 2**31, (3, SAMPLE_SIZE)) >> random.integers(0, 32, (3, SAMPLE_SIZE))
    left, right = (grid.ravel() for grid in np.meshgrid(edges, edges))
    return [np.concatenate(side).astype(request.param) for side in ([left, a, b * c], [right, b, b])]


def integer_power(base, exponent):
    wrapped = np.power(base.view(np.uint32), exponent.view(np.uint32)).view(base.dtype)
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, wrapped)


@pytest.mark.parametrize("function", UNARY + BINARY)
def test_equals_numpy(operator, operands, function):
    reference = integer_power if function == "power" else getattr(np, function)
    with np.errstate(all="ignore"):
        expected = reference(*operands[: 1 if function in UNARY else 2])
    np.testing.assert_array_equal(operator(*operands, function=function), expected)


def test_conversion_to_float_rounds_once(operator, operands):
    actual = operator(*operands, function="to_float").view(np.float32)
    np.testing.assert_array_equal(actual, operands[0].astype(np.float32))


def test_conversion_from_float_truncates_and_saturates(operator, operands):
    limits = np.iinfo(operands[0].dtype)
    x = np.concatenate([sweep.special_values(), sweep.random_octaves(np.random.default_rng(6), -2, 34, SAMPLE_SIZE)])
    expected = np.clip(np.nan_to_num(x.astype(np.float64)), limits.min, limits.max).astype(limits.dtype)
    bits = x.view(limits.dtype)
    np.testing.assert_array_equal(operator(bits, bits, function="from_float"), expected)
