"""Operands, references and operators for measuring the maths routines; the accuracy table and the tests share them."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import ml_dtypes
import mpmath
import numpy as np
import scipy.special
import yaml

import opgen
from opgen.api import LoadedOperator

UNARY = (
    *("sigmoid", "expm1", "log1p", "log2", "log10", "rsqrt", "erf", "erfc"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan"),
    *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
)
EXACT_UNARY = ("floor", "ceil", "trunc", "round", "sign", "signbit", "isnan", "isinf", "isfinite")
BINARY = ("arctan2", "power", "fmod", "remainder", "floor_divide")
TRIGONOMETRIC = ("sin", "cos", "tan")
ORDINARY_ANGLE = 65536  # a tile with a larger one takes a longer way
OPERATORS = {
    "power": "**",
    "remainder": "%",
    "floor_divide": "//",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "bitwise_xor": "^",
    "left_shift": "<<",
    "right_shift": ">>",
}
REFERENCES: dict[str, Callable[..., np.ndarray]] = {
    "sigmoid": scipy.special.expit,
    "erf": scipy.special.erf,
    "erfc": scipy.special.erfc,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
# The worst operands of sin, cos, sigmoid and erfc, found by trying every float32 of their hard ranges.
HARDEST = (15749.317, 63794.5, -6.931288, 0.021966161)
FLOAT32 = np.finfo(np.float32)


def expression(function: str, operands: str) -> str:
    """The formula's spelling of a numpy function applied to one-letter operands."""
    if function in OPERATORS:
        return f" {OPERATORS[function]} ".join(operands)
    return f"-{operands}" if function == "negative" else f"{function}({', '.join(operands)})"


def load_choice(folder: Path, expressions: dict[str, str], dtypes: Sequence[str], soc: str) -> LoadedOperator:
    """One operator, and so one compilation, whose attr `function` picks among expressions of a and b."""
    *others, (_, last) = expressions.items()
    branches = "".join(f"cast({text}, T) if function == '{name}' else " for name, text in others)
    spec = {
        "spec": 1,
        "name": "Sweep",
        "socs": [soc],
        "dtypes": {"T": list(dtypes)},
        "inputs": {"a": "T", "b": "T"},
        "outputs": {"y": "T"},
        "attrs": {"function": {"type": "str", "choices": list(expressions)}},
        "compute": f"y = {branches}cast({last}, T)",
    }
    path = folder / "sweep.yaml"
    path.write_text(yaml.safe_dump(spec, sort_keys=False), encoding="utf-8")
    return opgen.load(path, soc=soc)


def load_float_functions(folder: Path, dtypes: Sequence[str], soc: str) -> LoadedOperator:
    expressions = {name: expression(name, "a") for name in UNARY + EXACT_UNARY}
    expressions |= {name: expression(name, "ab") for name in BINARY}
    return load_choice(folder, expressions, dtypes, soc)


def reference(function: str, *operands: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        wide = [operand.astype(np.float64) for operand in operands]
        return np.asarray((REFERENCES.get(function) or getattr(np, function))(*wide), dtype=np.float64)


def ulp_errors(actual: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Errors in units of the last place of the true value; infinite for a wrong NaN, infinity, zero or sign."""
    precision = ml_dtypes.finfo(actual.dtype)  # type: ignore[no-untyped-call]
    with np.errstate(all="ignore"):
        actual = actual.astype(np.float64)
        # Infinity counts as the power of two after the largest value, so overflow is judged like any rounding.
        ceiling = 2.0**precision.maxexp
        octave = np.clip(np.frexp(true)[1] - 1, precision.minexp, precision.maxexp - 1)
        distance = np.abs(np.clip(actual, -ceiling, ceiling) - np.clip(true, -ceiling, ceiling))
        errors = distance / 2.0 ** (octave - precision.nmant)
    must_be_equal = (true == 0) | (np.abs(true) > 2 * ceiling)
    is_wrong = (must_be_equal & (distance != 0)) | (np.signbit(actual) != np.signbit(true)) | np.isnan(errors)
    return np.where(np.isnan(actual) & np.isnan(true), 0, np.where(is_wrong, np.inf, errors))


def is_subnormal(values: np.ndarray) -> np.ndarray:
    return np.asarray((values != 0) & (np.abs(values) < FLOAT32.smallest_normal))


def in_domain(function: str, operands: Sequence[np.ndarray], true: np.ndarray, soc: str) -> np.ndarray:
    """Where docs/maths.md promises the bound."""
    with np.errstate(invalid="ignore"):
        wide = [operand.astype(np.float64) for operand in operands]
    inside = np.ones(true.shape, dtype=bool)
    if soc == "ascend950" and function in ("log2", "log10", "rsqrt", "arctan2", "floor_divide"):
        inside &= ~np.any([is_subnormal(operand) for operand in wide], axis=0)
    if soc == "ascend950" and function in ("sigmoid", "erfc", "arctan2"):
        inside &= ~is_subnormal(true)
    return inside


def errors_in_domain(operator: LoadedOperator, function: str, operands: Sequence[np.ndarray], soc: str) -> np.ndarray:
    true = reference(function, *operands)
    errors = ulp_errors(operator(operands[0], operands[-1], function=function), true)
    return np.where(in_domain(function, operands, true, soc), errors, 0)


def every_value(dtype: type) -> np.ndarray:
    """All the values of a 16-bit float type."""
    return np.arange(2**16, dtype=np.uint16).view(dtype)


def special_values() -> np.ndarray:
    limits = [0, np.inf, np.nan, FLOAT32.smallest_subnormal, 1e-39, FLOAT32.smallest_normal, FLOAT32.max]
    near_one = [0.5, 1 - 2**-24, 1, 1 + 2**-23, 1.5, 2, 2.5, 3]
    large = [88.8, 89.4, 2**23 - 0.5, 2**23 + 1, 2**24, 2**31, 1e10]
    values = np.array(limits + near_one + large, dtype=np.float32)
    return np.concatenate([values, -values])


def random_bits(random: np.random.Generator, count: int) -> np.ndarray:
    return random.integers(0, 2**32, count, dtype=np.uint32).view(np.float32)


def random_octaves(random: np.random.Generator, low: int, high: int, count: int) -> np.ndarray:
    """Both signs, with sizes spread evenly over the octaves from 2^low to 2^high."""
    return np.asarray(2 ** random.uniform(low, high, count) * random.choice([-1, 1], count), dtype=np.float32)


@cache
def far_quarter_turns() -> np.ndarray:
    """In each octave of large angles, floats very near a multiple of pi / 2, the nearest of all among them.

    Their significands are small sums of the denominators that best approximate one ULP, counted in quarter turns.
    """
    angles = []
    for exponent in range(int(np.log2(ORDINARY_ANGLE)) - FLOAT32.nmant, FLOAT32.maxexp - FLOAT32.nmant):
        with mpmath.workdps(100):
            rest, denominators = mpmath.frac(mpmath.ldexp(2 / mpmath.pi, exponent)), [0, 1]
            while denominators[-1] < 2**24:
                denominators.append(int(1 / rest) * denominators[-1] + denominators[-2])
                rest = mpmath.frac(1 / rest)
        *_, coarse, fine, _ = denominators
        for start in range(0, 8 * coarse, coarse):
            first = start + -(-(2**23 - start) // fine) * fine
            angles += [np.ldexp(float(each), exponent) for each in range(first, 2**24, fine)[:8]]
    return np.array(angles, dtype=np.float32)


def unary_sample(function: str, random: np.random.Generator, count: int) -> np.ndarray:
    """The special values, about count random ones, and for trigonometry the floats nearest to each quarter turn."""
    eighth = count // 8
    parts = [
        special_values(),
        np.array(HARDEST),
        random_bits(random, eighth),
        random_octaves(random, -12, 16, 3 * eighth),
        random.uniform(-11, 11, 3 * eighth),
        1 + random_octaves(random, -24, 0, eighth),
    ]
    if function in TRIGONOMETRIC:
        nearest = np.arange(0, 2 * ORDINARY_ANGLE, np.pi / 2).astype(np.float32)
        parts += [nearest - np.spacing(nearest), nearest, nearest + np.spacing(nearest)]
        parts += [far_quarter_turns(), -far_quarter_turns(), random_octaves(random, 16, 128, 4 * eighth)]
    return np.concatenate(parts, dtype=np.float32)


def binary_sample(function: str, random: np.random.Generator, count: int) -> list[np.ndarray]:
    """Every pair of special values, and about count random pairs of the kinds that are hard for the function."""
    quarter = count // 4
    pairs = [
        tuple(grid.ravel() for grid in np.meshgrid(special_values(), special_values())),
        (random_bits(random, quarter), random_bits(random, quarter)),
    ]
    with np.errstate(all="ignore"):
        if function == "power":
            # Results from underflow to overflow, where the logarithm's error counts most.
            for bases in (np.abs(random_bits(random, quarter)), random.uniform(0.6, 1.5, quarter)):
                pairs.append((bases, random.uniform(-105, 90, quarter) / np.log(bases)))
            pairs.append((random_octaves(random, -4, 4, quarter), np.round(random_octaves(random, -1, 6, quarter))))
        else:
            divisors = random_octaves(random, -10, 10, quarter)
            pairs.append((divisors * np.round(random_octaves(random, 0, 25, quarter)), divisors))
            pairs.append((random_octaves(random, -3, 12, quarter), random_octaves(random, -3, 5, quarter)))
            pairs.append((random_bits(random, quarter), random_octaves(random, -149, -120, quarter)))
        return [np.concatenate(side, dtype=np.float32) for side in zip(*pairs, strict=True)]
