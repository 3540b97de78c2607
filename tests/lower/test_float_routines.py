"""The float32 routines on the simulator. The 950 stands for the SoCs whose division and square root are inexact too."""

import ml_dtypes
import numpy as np
import pytest

from benchmarks import maths_sweep as sweep

SAMPLE_SIZE = 16384


@pytest.fixture(scope="module", params=["ascend910b", "ascend950"])
def soc(request):
    return request.param


@pytest.fixture(scope="module")
def operator(tmp_path_factory, soc):
    return sweep.load_float_functions(tmp_path_factory.mktemp("floats"), ["float32"], soc)


def assert_within(bound, operator, function, operands, soc):
    errors = sweep.errors_in_domain(operator, function, operands, soc)
    worst = errors.argmax()
    assert errors[worst] <= bound, f"{function}{tuple(operand[worst] for operand in operands)}"


@pytest.mark.parametrize("function", sweep.UNARY + sweep.EXACT_UNARY)
def test_unary_function_over_all_narrow_floats_and_a_float32_sample(operator, soc, function):
    sample = sweep.unary_sample(function, np.random.default_rng(1), SAMPLE_SIZE)
    narrow = [sweep.every_value(dtype).astype(np.float32) for dtype in (np.float16, ml_dtypes.bfloat16)]
    bound = 0 if function in sweep.EXACT_UNARY else 4
    assert_within(bound, operator, function, [np.concatenate([sample, *narrow])], soc)


@pytest.mark.parametrize(
    ("function", "bound"), [("arctan2", 4), ("power", 4), ("fmod", 0), ("remainder", 0.5), ("floor_divide", 1)]
)
def test_binary_function(operator, soc, function, bound):
    assert_within(bound, operator, function, sweep.binary_sample(function, np.random.default_rng(2), SAMPLE_SIZE), soc)


def test_floor_divide_floors_the_exact_quotient(operator):
    random = np.random.default_rng(3)
    divisors = sweep.random_octaves(random, -10, 10, SAMPLE_SIZE)
    near_multiples = divisors * np.round(sweep.random_octaves(random, 0, 25, SAMPLE_SIZE))
    expected = sweep.reference("floor_divide", near_multiples, divisors).astype(np.float32)
    np.testing.assert_array_equal(operator(near_multiples, divisors, function="floor_divide"), expected)


@pytest.mark.parametrize("function", sweep.TRIGONOMETRIC)
def test_an_ordinary_angle_has_the_same_bits_beside_a_large_one(operator, function):
    sample = sweep.unary_sample(function, np.random.default_rng(4), SAMPLE_SIZE)
    ordinary = sample[np.abs(sample) <= sweep.ORDINARY_ANGLE]
    mixed = np.stack([ordinary, np.full_like(ordinary, 1e10)], axis=-1)
    alone, beside = (operator(x, x, function=function).view(np.uint32) for x in (ordinary, mixed))
    np.testing.assert_array_equal(alone, beside[:, 0])


def test_the_sample_has_the_float_nearest_to_a_quarter_turn():
    assert 16367173 * 2.0**72 in sweep.far_quarter_turns()


def test_powers_of_two_are_exact_both_ways(operator):
    exponents = np.arange(-126, 128, dtype=np.float32)
    powers = np.exp2(exponents.astype(np.float64)).astype(np.float32)
    np.testing.assert_array_equal(operator(np.full_like(powers, 2), exponents, function="power"), powers)
    np.testing.assert_array_equal(operator(powers, powers, function="log2"), exponents)


def test_whole_powers_of_small_integers_are_exact(operator):
    bases, exponents = (grid.ravel() for grid in np.meshgrid(np.arange(-300.0, 301), np.arange(25.0)))
    fits = np.abs(bases**exponents) < 2**24
    actual = operator(bases[fits].astype(np.float32), exponents[fits].astype(np.float32), function="power")
    np.testing.assert_array_equal(actual, (bases**exponents)[fits])


@pytest.mark.parametrize("function", ["sigmoid", "tanh", "erf", "erfc", "cos", "cosh"])
def test_limits_are_reached_exactly(operator, function):
    x = np.array([0, np.inf, -np.inf], dtype=np.float32)
    np.testing.assert_array_equal(operator(x, x, function=function), sweep.reference(function, x))


def test_the_measure_sees_wrong_special_values():
    actual = np.array([0.0, 1e-45, 1.0, np.nan, 3.4028235e38, 1 + 2**-22], dtype=np.float32)
    true = np.array([-0.0, 0.0, np.nan, 1.0, np.inf, 1.0])
    assert sweep.ulp_errors(actual, true).tolist() == [np.inf] * 5 + [2]
