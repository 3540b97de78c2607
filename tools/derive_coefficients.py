"""Derives the constants of the maths routines and writes opgen/lower/routines/coefficients.formula.

Polynomials are minimax fits by the Remez exchange. Function values and linear systems use mpmath, so the result does
not depend on the machine's libm or BLAS.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp
import numpy as np

TARGET = Path(__file__).parents[1] / "opgen" / "lower" / "routines" / "coefficients.formula"
HEADER = "# Written by tools/derive_coefficients.py; do not edit. Coefficients run from the highest power down."
DIGITS = 40
GRID_POINTS = 400
MAX_EXCHANGES = 30
ORDINARY_ANGLE = 65536
SIGNIFICAND_BITS = 24
TURN_DIGITS = 100  # the largest float32 has 39 before the point, and its steps need 32 more

Function = Callable[[mp.mpf], mp.mpf]


@dataclass(frozen=True)
class Fit:
    """A polynomial in t that minimises the largest weight(t) * |polynomial(t) - function(t)| on an interval."""

    name: str
    meaning: str
    function: Function
    interval: tuple[float, float]
    degree: int
    weight: Function | None = None  # None minimises the relative error
    starts_at_one: bool = False  # holds the constant term at exactly 1


def odd_fit(name: str, function: Function, limit: float, degree: int, starts_at_one: bool = True) -> Fit:
    """For function(x) = x * polynomial(x^2), which keeps the sign of a zero."""
    return Fit(
        name,
        f"{name.lower()}(x) / x, t = x^2",
        lambda t: function(mp.sqrt(t)) / mp.sqrt(t),
        (0, limit * limit),
        degree,
        starts_at_one=starts_at_one,
    )


def odd_tail_fit(name: str, function: Function, limit: float, degree: int) -> Fit:
    """For function(x) = x + x^3 * polynomial(x^2), which costs one more instruction and rounds less."""
    return Fit(
        f"{name}_TAIL",
        f"({name.lower()}(x) - x) / x^3, t = x^2",
        lambda t: (function(mp.sqrt(t)) / mp.sqrt(t) - 1) / t,
        (0, limit * limit),
        degree,
        weight=lambda t: t * mp.sqrt(t) / function(mp.sqrt(t)),
    )


def lifted_sine(x: mp.mpf) -> mp.mpf:
    """Raised at its peak by one ULP, so that after rounding and the routine's clamp cos(0) is exactly 1."""
    return mp.sin(x) * (1 + 2**-24 * (2 * x / mp.pi) ** 8)


def erfc_exponent(t: mp.mpf) -> mp.mpf:
    x = 1.5 * (1 + t) / (1 - t)
    return (mp.log(mp.erfc(x) * (1 + 1.5 * x)) + x * x) / (t + 1)


FITS = (
    Fit("EXPM1", "expm1(t) / t", lambda t: mp.expm1(t) / t, (-0.41, 0.41), 5, starts_at_one=True),
    Fit(
        "EXP_TAIL",
        "(exp(t) - 1 - t) / t^2",
        lambda t: (mp.expm1(t) - t) / (t * t),
        (-0.35, 0.35),
        4,
        weight=lambda t: t * t / mp.exp(t),
    ),
    Fit(
        "LOG_TAIL",
        "(2 arctanh(x) - 2 x) / x^3, t = x^2",
        lambda t: 2 * (mp.atanh(mp.sqrt(t)) / mp.sqrt(t) - 1) / t,
        (0, 0.0295),
        3,
        weight=lambda t: t / 2,
    ),
    odd_fit("SIN", lifted_sine, 1.58, 4),
    odd_tail_fit("TAN", mp.tan, 0.795, 5),
    odd_tail_fit("ARCSIN", mp.asin, 0.56, 4),
    odd_tail_fit("ARCTAN", mp.atan, 1, 7),
    odd_fit("SINH", mp.sinh, 1, 3),
    odd_fit("TANH", mp.tanh, 0.55, 4),
    odd_fit("ARCSINH", mp.asinh, 0.55, 5),
    Fit(
        "ARCCOSH",
        "arccosh(1 + t) / sqrt(2 t)",
        lambda t: mp.acosh(1 + t) / mp.sqrt(2 * t),
        (0, 0.5),
        4,
        starts_at_one=True,
    ),
    odd_fit("ARCTANH", mp.atanh, 0.5, 5),
    odd_fit("ERF", mp.erf, 1, 5, starts_at_one=False),
    Fit("LOG_ERFC", "log(erfc(t))", lambda t: mp.log(mp.erfc(t)), (1, 4), 5, weight=mp.erfc),
    Fit(
        "ERFC_EXPONENT",
        "(log(erfc(x) (1 + 1.5 x)) + x^2) / (t + 1), t = (x - 1.5) / (x + 1.5)",
        erfc_exponent,
        (-1, 0.74),
        9,
        weight=lambda t: t + 1,
    ),
)


def alternating_peaks(errors: np.ndarray, count: int) -> list[int]:
    """The index of the largest error in each run of one sign, less the smaller ends if there are too many."""
    runs = np.split(np.arange(errors.size), np.flatnonzero(np.diff(np.signbit(errors))) + 1)
    peaks = [int(run[np.argmax(np.abs(errors[run]))]) for run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(grid: list[mp.mpf], values: list[mp.mpf], weights: list[mp.mpf], degree: int) -> tuple[list[float], float]:
    """The best polynomial on the grid, highest power first, and its largest weighted error."""
    count = degree + 2
    points, targets, scales = (np.array(column, dtype=np.float64) for column in (grid, values, weights))
    # Off centre, because a symmetric start can make the system singular.
    reference = [int((index + 0.4) * len(grid) / count) for index in range(count)]
    for _ in range(MAX_EXCHANGES):
        rows = [
            [grid[index] ** power for power in range(degree, -1, -1)] + [(-1) ** row / weights[index]]
            for row, index in enumerate(reference)
        ]
        solution = mp.lu_solve(rows, [values[index] for index in reference])
        coefficients = [float(value) for value in solution][:-1]
        errors = (np.polyval(coefficients, points) - targets) * scales
        peaks = alternating_peaks(errors, count)
        if peaks == reference:
            return coefficients, float(np.abs(errors).max())
        reference = peaks
    raise ArithmeticError("the Remez exchange did not settle")


def solve(fit: Fit) -> tuple[list[float], float]:
    low, high = fit.interval
    grid = [low + (high - low) * (1 - mp.cospi((mp.mpf(i) + 0.5) / GRID_POINTS)) / 2 for i in range(GRID_POINTS)]
    values = [fit.function(t) for t in grid]
    weights = [fit.weight(t) for t in grid] if fit.weight else [1 / abs(value) for value in values]
    if not fit.starts_at_one:
        return remez(grid, values, weights, fit.degree)
    slopes = [(value - 1) / t for t, value in zip(grid, values, strict=True)]
    weights = [weight * abs(t) for t, weight in zip(grid, weights, strict=True)]
    coefficients, error = remez(grid, slopes, weights, fit.degree - 1)
    return [*coefficients, 1.0], error


def exact_parts(value: mp.mpf, largest_factor: int, count: int) -> list[mp.mpf]:
    """Positive parts that sum to value; float32 holds each but the last times any integer to largest_factor."""
    largest_significand = 2**24 // largest_factor
    parts = []
    for _ in range(count - 1):
        unit = 2 ** mp.ceil(mp.log(value / (largest_significand + 1), 2))
        parts.append(mp.floor(value / unit) * unit)
        value -= parts[-1]
    return [*parts, value]


def literal(value: float) -> str:
    """The shortest decimal that reads back as the same float32."""
    return str(np.float32(float(value)))


def polynomial_section(fit: Fit) -> str:
    coefficients, error = solve(fit)
    low, high = fit.interval
    numbers = textwrap.fill(", ".join(map(literal, coefficients)), 116, break_on_hyphens=False)
    return (
        f"# {fit.meaning}, for t in [{low:.4g}, {high:.4g}]; error {error * 2**24:.2f} * 2^-24\n"
        f"{fit.name} = (\n{textwrap.indent(numbers, '    ')}\n)"
    )


def parts_section(name: str, meaning: str, parts: list[mp.mpf]) -> str:
    lines = [f"# {meaning}, as a sum whose terms but the last have few bits, so that their multiples are exact"]
    for number, part in enumerate(parts, start=1):
        lines.append(f"{name}_PART_{number} = {literal(part)}")
    return "\n".join(lines)


def window(exponent: int) -> dict[str, str]:
    """For the angles from 2^exponent: the steps, of 2^32 to a turn, in the ULP of the first, less whole turns."""
    unit = mp.mpf(2) ** SIGNIFICAND_BITS
    steps = mp.ldexp(1, exponent - SIGNIFICAND_BITS + 1 + 32) / (2 * mp.pi)
    whole = mp.nint(steps)
    middle = mp.nint((steps - whole) * unit) / unit
    below = (steps - whole - middle) * unit
    low = mp.nint(below * unit) / unit
    return {
        "STARTS": literal(mp.ldexp(1, exponent)),
        "SCALES": literal(mp.ldexp(1, -exponent)),
        "WHOLES": f"0x{int(whole) % 2**32:08X}",
        "MIDDLES": literal(middle),
        "LOWS": literal(low),
        "RESTS": literal(below - low),
    }


def windows_section() -> str:
    with mp.workdps(TURN_DIGITS):
        windows = [window(exponent) for exponent in range(int(np.log2(ORDINARY_ANGLE)), 128, SIGNIFICAND_BITS)]
    lines = [
        f"# The larger angles, in windows of {SIGNIFICAND_BITS} octaves. The scale is 1 / start. With 2^32 steps to a",
        f"# turn, the ULP of a start is whole + middle + (low + rest) / 2^{SIGNIFICAND_BITS} steps and some turns.",
    ]
    return "\n".join(lines + [f"WINDOW_{key} = ({', '.join(each[key] for each in windows)})" for key in windows[0]])


def derive() -> str:
    """The text of coefficients.formula."""
    with mp.workdps(DIGITS):
        constants = {
            "PI": mp.pi,
            "HALF_PI": mp.pi / 2,
            "ORDINARY_ANGLE": ORDINARY_ANGLE,
            "INVERSE_PI": 1 / mp.pi,
            "INVERSE_HALF_PI": 2 / mp.pi,
            "LN2": mp.ln2,
            "INVERSE_LN2": 1 / mp.ln2,
            "INVERSE_LN10": 1 / mp.ln10,
            "HALF_E_SQUARED": mp.exp(2) / 2,
        }
        quarter_turns = int(ORDINARY_ANGLE * 2 / mp.pi) + 2
        pi_parts = exact_parts(+mp.pi, quarter_turns, 5)
        constants["PI_AFTER_PART_1"] = mp.pi - pi_parts[0]
        sections = [
            HEADER,
            "\n".join(f"{name} = {literal(value)}" for name, value in constants.items()),
            parts_section("PI", "pi", pi_parts),
            parts_section("PI_REST", "The last part of pi", exact_parts(pi_parts[-1], quarter_turns, 2)),
            windows_section(),
            parts_section("LN2", "log(2)", exact_parts(+mp.ln2, 256, 2)),
            *map(polynomial_section, FITS),
        ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    TARGET.write_text(derive(), encoding="utf-8")
